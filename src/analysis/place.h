// Places as paths: a root, and the steps that lead from it to one of its parts. Here is the one test of
// whether two places overlap.
//
// A table holds one Path for each place that it has been asked for, so within a table equal paths are equal
// pointers. The tests compare steps, and so work across tables too.
#pragma once

#include "core/core.h"

typedef enum {
    PATH_ROOT,
    PATH_FIELD,    // Field `index` of constructor `tag`.
    PATH_LITERAL,  // The element at `index`.
    PATH_ELEMENT,  // Any element.
    PATH_ANYWHERE, // Its parent, or any part of that at any depth. Further steps lead back to it.
} PathKind;

typedef struct Path Path;

struct Path {
    PathKind kind;
    uint32_t tag;
    uint64_t index;
    Path *parent;
    VarId var;                // The root.
    const Function *variable; // The static that the root stands for, or null.
    const Type *type;         // Null where it is not known.
    uint32_t depth, id;       // Ids are dense within a table.
    bool within_element;      // Some step of it is no field.
    Vec(Path *) children;
};

typedef struct {
    Arena *arena;
    const CoreProgram *program;
    uint32_t count;
    Map roots, steps;
} Paths;

// `type` may be null.
Path *path_root(Paths *paths, VarId var, const Type *type);

// Every mention of one static is the same root, which keeps the first `mention` as its variable.
Path *path_static(Paths *paths, const Function *variable, VarId mention);

Path *path_field(Paths *paths, Path *whole, uint32_t tag, uint32_t field);
Path *path_element(Paths *paths, Path *whole);
Path *path_anywhere(Paths *paths, Path *whole);

// `index` is the instruction that defines the step's index, or null. A cut stands for any element.
Path *path_step(Paths *paths, Path *whole, const Step *step, const Instr *index);

// The steps that lead from `from` to `path`, taken from `to` instead.
Path *path_move(Paths *paths, const Path *path, const Path *from, Path *to);

const Path *path_prefix(const Path *path, uint32_t depth);

// Whether `inner` may be `outer`, or lie within it.
bool path_contains(const Path *outer, const Path *inner);
bool paths_overlap(const Path *left, const Path *right);

// An array, a slice, a string or a boxed value: its parts lie in memory that it may share with others.
bool type_is_storage(const Type *type);

// Whether operand `index` is a place that the instruction writes to, or lends for writing.
bool changes_place(const Function *function, const Instr *instr, uint32_t index);

// Whether such a change first copies the value of type `type` that `depth` steps of the place lead to, if
// that has another owner. A Cinch function that is lent a slice asks for itself, at each write.
bool write_needs_exclusive(const Instr *instr, const Operand *place, uint32_t depth, const Type *type);

// Whether it is a primitive that works within the buffer of an inout array or slice.
bool changes_buffer(const Instr *instr);
