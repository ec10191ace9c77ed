// `no-alloc` and `alloc("once")`: the sites that a function reaches, and how many can run on one path.
#include "analysis/copies.h"
#include "analysis/effects.h"
#include "analysis/threads.h"
#include "core/build.h"
#include "safety/judge.h"

// How a function allocates: not at all, at one site at most, or more.
typedef struct {
    const Violation *first;
    const Violation *again; // A second site on the same path, or `first` where that can be repeated.
    bool is_known;
} Count;

struct Allocations {
    Copies *copies;
    Count *counts; // By function.
};

static bool is_literal(const Function *function, VarId var) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->result == var) return instr->op == OP_CONSTANT;
    return false;
}

static const char *foreign_site(Calls *calls, const Function *function, const Instr *instr) {
    const Function *callee = instr->callee;
    if (!assertion_find(callee->attributes.assertions, ASSERT_NO_ALLOC))
        return arena_format(calls->arena,
                            "calls the C function `%s`, whose import does not assert `no-alloc`",
                            callee->definition->symbol->text);
    if (type_is_movable(calls->traits, callee->result) && !type_is_move_only(calls->traits, callee->result))
        return "copies what C returns";
    for (uint32_t i = 0; i < callee->params.len; i++) {
        const Type *type = core_var_type(callee, callee->params.items[i]);
        bool is_consumed = import_contract(callee, i) == FOREIGN_CONSUME;
        bool is_static = i < instr->args.len && type_builtin(type) == BUILTIN_STRING
                         && is_literal(function, instr->args.items[i].var);
        if (is_consumed || (type_builtin(type) == BUILTIN_STRING && !is_static))
            return "copies an argument for C";
    }
    return nullptr;
}

static const char *allocation_by(Calls *calls, const Function *function, const Instr *instr) {
    const Type *type = core_var_type(function, instr->result);
    if (instr->callee && core_is_address(instr->callee)) return nullptr;
    if (instr->callee && instr->callee->kind == FUNCTION_FOREIGN) return foreign_site(calls, function, instr);
    if (instr_launches(instr) && program_may_have_threads(calls->program)) return "may start a thread";
    if (instr->op == OP_APPLY && type->kind == TYPE_FUNCTION)
        return "may allocate a closure, for the arguments so far";
    if (!(instr_own_effects(function, instr) & EFFECT_ALLOCATES))
        return unknown_function(calls, function, instr);
    if (instr->op == OP_CONSTRUCT)
        return arena_format(calls->arena, "allocates a node of `%s`", type->data->name->text);
    if (instr->op == OP_ELEMENTS) return "allocates an array";
    if (instr->op == OP_CLOSURE) return "allocates a closure, for what it captures";
    return instr->primitive == PRIM_CELL_NEW ? "allocates a cell" : "allocates or grows a buffer";
}

static const char *site_of(Calls *calls, const Function *function, const Instr *instr) {
    const char *site = allocation_by(calls, function, instr);
    if (site || !may_copy(calls->allocations->copies, function, instr)) return site;
    return "changes storage that may be shared, and would copy it first";
}

static const Rule NO_ALLOC = {site_of, .spares_traps = true};

static const Violation *violation_at(Calls *calls, const Function *function, const Instr *instr,
                                     const char *what, const Violation *next) {
    return ARENA_NEW(calls->arena, Violation, function, instr, what, next);
}

static Count count_function(Calls *calls, const Function *function);

static Count then(Count before, Count after) {
    if (before.again || !after.first) return before;
    return before.first ? (Count){before.first, after.first} : after;
}

static bool is_trusted_once(const Instr *instr) {
    return instr->callee && instr->callee->kind == FUNCTION_FOREIGN
           && assertion_find(instr->callee->attributes.assertions, ASSERT_ALLOC);
}

// What cannot be seen into may allocate any number of times, and so may a closure, which can be applied
// again.
static Count count_instr(Calls *calls, const Function *function, const Instr *instr) {
    const char *site = site_of(calls, function, instr);
    Count own = {site ? violation_at(calls, function, instr, site, nullptr) : nullptr};
    bool is_unseen = instr->callee && instr->callee->kind == FUNCTION_FOREIGN
                     && !assertion_find(instr->callee->attributes.assertions, ASSERT_NO_ALLOC);
    if ((is_unseen && !is_trusted_once(instr)) || unknown_function(calls, function, instr))
        own.again = own.first;

    const Function *target = instr_target(calls, instr);
    const Violation *reached = target ? trace(calls, &NO_ALLOC, target) : nullptr;
    if (!reached) return own;
    bool repeats = graph_same_group(&calls->graph, function, target) || instr->op == OP_CLOSURE
                   || instr->op == OP_FUN_PTR;
    Count inner = repeats ? (Count){reached, reached} : count_function(calls, target);
    Count through = {violation_at(calls, function, instr, nullptr, inner.first)};
    if (inner.again)
        through.again = inner.again == inner.first
                            ? through.first
                            : violation_at(calls, function, instr, nullptr, inner.again);
    return then(own, through);
}

static Count count_paths(Calls *calls, const Function *function) {
    const bool *in_loop = blocks_in_loops(calls->arena, function);
    Count *entries = ARENA_ARRAY(calls->arena, Count, function->blocks.len), most = {};
    BlockList order = cfg_order(calls->arena, function);
    VEC_EACH (id, order) {
        const Block *block = core_block(function, *id);
        if (calls->doomed[function->id][*id]) continue;
        Count count = entries[*id];
        VEC_EACH (instr, block->instrs) {
            Count added = count_instr(calls, function, instr);
            count = then(count, in_loop[*id] ? (Count){added.first, added.first} : added);
        }
        if (count.again) return count;
        if (count.first) most = count;
        for (uint32_t i = 0; i < successor_count(&block->end) && count.first; i++)
            entries[successor_at(&block->end, i)] = count;
    }
    return most;
}

static Count count_function(Calls *calls, const Function *function) {
    Count *count = &calls->allocations->counts[function->id];
    if (!count->is_known) *count = count_paths(calls, function);
    count->is_known = true;
    return *count;
}

static bool judge_once(Judge *judge) {
    Count count = count_function(judge->calls, judge->function);
    judge->fact.detail = count.first ? "one site on any path" : "no site";
    if (!count.first || !count.again) return true;
    Diag *diag = judge_fail_by(judge, count.again);
    if (count.again == count.first)
        diag_note(diag, "it may happen more than once in a call");
    else if (count.again->instr == count.first->instr)
        diag_note(diag, "it is the second site on its path");
    else
        diag_label(diag, count.first->instr->span, "this has allocated already");
    diag_help(diag, "make all that is needed in one allocation, such as `Array.replicate`, outside any loop "
                    "or recursion");
    return false;
}

// Under jpl, `main` may allocate by calling initialisers.
static const Violation *violation_of_main(Calls *calls, const Function *main) {
    const bool *in_loop = blocks_in_loops(calls->arena, main);
    for (BlockId id = 0; id < main->blocks.len; id++) {
        if (calls->doomed[main->id][id]) continue;
        VEC_EACH (instr, core_block(main, id)->instrs) {
            const Violation *first = count_instr(calls, main, instr).first;
            bool initialises = first && (first->next || is_trusted_once(instr)) && !in_loop[id]
                               && instr->op != OP_CLOSURE
                               && assertion_find(instr->callee->attributes.assertions, ASSERT_ALLOC);
            if (first && !initialises) return first;
        }
    }
    return nullptr;
}

// A `pub` function is a C symbol only in a library's root, so that is no ground for a verdict.
static bool judge_entry_from_c(Judge *judge) {
    const Definition *definition = judge->fact.definition;
    VEC_EACH (param, judge->function->params) {
        if (!definition->symbol || type_builtin(core_var_type(judge->function, *param)) != BUILTIN_STRING)
            continue;
        judge->fact.detail = "but for the copy of a `String` that C passes";
        if (definition->implicit_export) return true;
        diag_help(judge_fail(judge, definition->span, "a `String` that C passes to it is copied"),
                  "take a `Ref` to a `Fixed`, or a `RawPtr U8`");
        return false;
    }
    return true;
}

bool judge_allocation(Judge *judge) {
    Calls *calls = judge->calls;
    if (!calls->allocations)
        calls->allocations =
            ARENA_NEW(calls->arena, struct Allocations,
                      copies_find(calls->arena, calls->program, &calls->graph, calls->doomed),
                      ARENA_ARRAY(calls->arena, Count, calls->program->functions.len));
    judge->fact.basis = BASIS_CALL_GRAPH;
    if (judge->fact.assertion.kind == ASSERT_ALLOC) return judge_once(judge);

    const Violation *violation = trace(calls, &NO_ALLOC, judge->function);
    bool is_implied = judge->fact.assertion.is_implied;
    if (violation && is_implied && judge->fact.definition == judge->source->main) {
        violation = violation_of_main(calls, judge->function);
        judge->fact.detail = "but for the initialisers that it calls";
    }
    if (!violation) return judge_entry_from_c(judge);
    Diag *diag = judge_fail_by(judge, violation);
    if (is_implied)
        diag_note(
            diag,
            "only an `alloc(\"once\")` function may allocate, and `main` by calling one outside any loop");
    diag_help(diag, "work in storage that the caller lends, such as an `inout Array` or a `Fixed`");
    return false;
}
