// The boundary of a replaceable module.
//
// Such a module is compiled as a program of its own. Its importers see each of its `pub` functions as a
// foreign one that does input and output, since the code behind it may change between two calls. So no pass
// needs to be told not to inline or unfold it, or to keep its arguments on the heap.
//
// Reports: not-replaceable, idle-upgrade.
#pragma once

#include "types/contract.h"

// For a program that is declared: finds its replaceable modules, and makes what stands for their functions.
void boundaries_declare(Program *program);

// Makes a declared program one version of its root module.
void boundary_enclose(Program *program);

// The user's modules that `module` imports at any depth, and itself, in `found`. It stops at a replaceable
// one.
void modules_reached(Arena *arena, const Module *module, Map *found);

// Equal where values mean the same in two programs. The names of the user's types do not count.
typedef struct {
    uint64_t shape;
    uint64_t facts;       // Of the refinements, the instances of keys, and all that they reach; or 0.
    const char *obstacle; // Null, or what it holds that cannot pass from one version to another.
} Fingerprint;

Fingerprint type_fingerprint(Program *program, const Type *type);

// Of its type, its refinements and its assertions.
Fingerprint function_fingerprint(Program *program, const Definition *function);

// Of the code. Comments and white space count only where they change its meaning.
uint64_t rule_fingerprint(Program *program, Span span, const Definition *proof);
uint64_t definition_fingerprint(Program *program, const Definition *definition);
