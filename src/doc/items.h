// What a module's page lists.
#pragma once

#include "types/program.h"

typedef struct Item Item;
typedef Vec(Item) ItemList;

struct Item {
    Symbol name;
    Span span;        // Its name, or nowhere for a member of a container.
    const char *code; // Its declaration, without a body.
    bool is_type, is_private;
    const Definition *definition;  // May be null.
    const DataDecl *data;          // Null unless its constructors are shown.
    const AstContainer *container; // May be null.
    ItemList members;              // Of a signature or a container.
};

// In source order.
ItemList items_of(const Program *program, const Module *module, bool with_private);

// As each is written up to its `where`, in source order.
const char *instances_of(const Program *program, const Module *module);
