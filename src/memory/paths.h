// Paths: names for the buffers and nodes that lie directly in a variable, such as `bag.items`.
//
// A path steps only through the fields of flat types that have one constructor, so it is good wherever its
// variable is. Nothing in a static has one, since any call may share or replace what it holds.
#pragma once

#include "memory/borrow.h"
#include "memory/uses.h"

typedef struct {
    VarId root; // NO_VAR where there is no such path.
    uint32_t depth;
    uint64_t fields; // A byte each, the first lowest.
} Path;

static inline bool path_equal(Path left, Path right) {
    return left.root == right.root && left.depth == right.depth && left.fields == right.fields;
}

bool path_starts_with(Path path, Path prefix);

// `path`, which starts with `from`, with `to` in place of that.
Path path_move(Path path, Path from, Path to);

// A field of `path`, whose type is `type`.
Path path_field(Path path, const Type *type, uint32_t field);

// What the variables of one function stand for.
typedef struct {
    const CoreProgram *program;
    const Borrows *borrows;
    const Function *function;
    Path *sources; // By VarId: where it was read from, or else the variable itself.
} Aliases;

Aliases aliases_build(Arena *arena, const CoreProgram *program, const Borrows *borrows,
                      const Function *function);

// The path of a place, or of a value under its own name.
Path path_of_operand(const Aliases *aliases, const Operand *operand);

// The path under which the instruction may add an owner or put another value, by way of operand `index`.
Path path_disturbed(const Aliases *aliases, const Instr *instr, uint32_t index);
