// Which buffer or node each variable of a function stands for, as a path such as `bag.items`.
//
// These paths step only through the fields of flat types that have one constructor, so each is good wherever
// its variable is. Nothing in a static has one, since any call may share or replace what it holds. Null is no
// path.
#pragma once

#include "analysis/place.h"
#include "memory/borrow.h"
#include "memory/uses.h"

typedef struct {
    Paths *paths;
    const Borrows *borrows;
    const Function *function;
    Path **sources; // By VarId: where it was read from, or else the variable itself.
} Aliases;

Aliases aliases_build(Arena *arena, Paths *paths, const Borrows *borrows, const Function *function);

static inline Path *alias_root(const Aliases *aliases, VarId var) {
    return path_root(aliases->paths, var, nullptr);
}

// A field of `path`, whose type is `type`.
Path *alias_field(const Aliases *aliases, Path *path, const Type *type, uint32_t field);

// The path of a place, or of a value under its own name.
Path *alias_of_operand(const Aliases *aliases, const Operand *operand);

// The path under which the instruction may add an owner or put another value, by way of operand `index`.
Path *alias_disturbed(const Aliases *aliases, const Instr *instr, uint32_t index);
