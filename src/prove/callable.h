// Functions at given types, and what follows from the graph of their calls.
//
// Which instance a method means depends on the types, and so does whether a function comes back to itself. So
// the graph is of instantiations, and is explored as far as a question needs.
#pragma once

#include "core/cfg.h"
#include "core/traits.h"
#include "types/contract.h"

typedef struct Callable Callable;
typedef Vec(Callable *) CallableList;

typedef enum { FINDING_UNASKED, FINDING_PENDING, FINDING_NO, FINDING_YES } Finding;

// Those that reach each other.
typedef struct {
    CallableList members;
    bool is_recursive;
    bool is_plain;         // Nothing that it reaches loops or recurses.
    bool is_deterministic; // Nothing that it reaches tells one NaN from another.
    bool may_trap;         // Something that it reaches may trap, break a contract, or loop without a count.
    Finding is_founded;    // Its own recursion ends.
    Finding terminates;    // So does all that it reaches.
    Finding is_total;      // Asked only of ghost functions.
} CallableGroup;

typedef struct {
    BlockId header;
    BlockList blocks;
    bool is_bounded;
    VarId counter,
        limit; // The header's parameter if it counts up by itself, and its end. Either may be NO_VAR.
    bool includes_limit, has_invariant;
    const Instr *measure; // Its `decreasing`, or null.
} NaturalLoop;

// What is worked out once for a function, whatever its types.
typedef struct {
    Cfg cfg;
    const Instr **definition; // By variable; null for a parameter.
    BlockId *home;            // By variable: the block that defines it.
    const uint32_t *uses;     // By variable.
    uint32_t *slot;           // By variable: its number among the slots.
    uint32_t slot_count, size;
    Vec(NaturalLoop) loops;
    BlockId *innermost; // By block: the header of its loop, or NO_BLOCK.
    uint32_t instantiations;
} Outline;

struct Callable {
    Function *function; // A method only where the types do not tell its instance.
    TypeList types;
    const Contract *contract; // May be null.
    Outline *outline;         // Null where it has no body.
    uint64_t givens_key;      // Of the constraints under which its calls are resolved; 0 if it needs none.
    bool is_runaway;          // Its types keep growing, or one is hidden, so it was not looked into.
    bool takes_witnesses; // What it does depends on which types are hidden, and its arguments may not tell.
    bool is_broken;
    bool may_release;             // It owns a value that has Drop, whose release Core does not yet show.
    CallableList calls, mentions; // In its body; and in contracts.
    CallableGroup *group;         // Null until callable_group is asked.
    Finding is_circular;          // See paradox.h.
    uint32_t number;
};

typedef struct {
    CoreProgram *program;
    Arena *arena;
    Map by_hash, outlines;
    Traits *traits;        // Null until it is needed.
    Map *tied;             // Likewise. See paradox.c.
    ConstraintList givens; // The closed signatures that the type parameters are known to belong to.
    uint64_t givens_key;
} Callables;

// Sets what is known of the type parameters of the callables that are asked for next.
void callables_give(Callables *all, ConstraintList constraints);

Callable *callable_of(Callables *all, Function *function, TypeList types);
Callable *callable_of_reference(Callables *all, Reference reference, TypeList outer_types);
Callable *callable_generic(Callables *all, const Definition *definition);

// What an instruction of `caller` names; null if it names no function.
Callable *callable_named(Callables *all, const Callable *caller, const Instr *instr);

CallableGroup *callable_group(Callables *all, Callable *callable);

// All that it reaches through bodies and contracts, itself included, each after those that it reaches.
CallableList callable_closure(Callables *all, Callable *callable, bool through_contracts);

Traits *callables_traits(Callables *all);

// A type argument such as `Maybe` has no fields until it is applied, so this gives it parameters.
const Type *callables_saturate(Callables *all, const Type *type);
bool callables_need_drop(Callables *all, const Type *type);

// Whether calling it does no input or output, by its type.
bool callable_is_pure(const Callable *callable, bool is_pure_instance);

// termination.c

// Whether it is shown to end, given that what has no body does.
bool callable_terminates(Callables *all, Callable *callable);

// pattern.c

VarId pattern_root(const Callable *pattern);

// The count of parameters, if it is none of them.
uint32_t param_position(const Function *function, VarId var);

// outline.c

static inline ProverForm form_of(const Instr *instr) {
    return instr->op == OP_CALL && !instr->callee->is_lifted ? instr->callee->definition->form : FORM_NONE;
}

Outline *outline_of(Callables *all, const Function *function);
const NaturalLoop *outline_loop(const Outline *outline, BlockId header); // Null if the block heads none.

// Follows copies.
VarId outline_origin(const Outline *outline, VarId var);

// Calls `visit` with each constructor of a refined type that an instruction makes, reads or changes.
typedef void RefinedVisitor(void *user, const Type *type, uint32_t tag);
void instr_visit_refined(const CoreProgram *program, const Function *function, const Instr *instr,
                         RefinedVisitor *visit, void *user);
