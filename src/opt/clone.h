// What the passes that clone functions share.
#pragma once

#include "base/map.h"
#include "core/build.h"

// The names that one pass has given out, beside those that the program had.
typedef struct {
    CoreProgram *program;
    Map taken;
} CloneNames;

CloneNames clone_names(CoreProgram *program);

// `name__xxxxxx`, with six digits of `hash`, or of a later hash where that name is taken.
Symbol clone_name(CloneNames *names, Symbol name, uint64_t hash);

// Adds a copy of `original` to the program. C cannot call it by name.
Function *clone_function(CoreProgram *program, const Function *original, Symbol name);

// Puts the image of each type in its place. A type that maps to itself must hold only such types.
typedef const Type *TypeMap(void *user, const Type *type);
void function_map_types(CoreProgram *program, Function *function, TypeMap *map, void *user);

// Appends what applies `callee` to any number of arguments, and defines `result`: a closure if they are too
// few, and a call and an application if they are too many.
void build_application(Builder *builder, Function *callee, OperandList args, VarId result);
