// What may reach a static unseen while it is lent: a `release`, or a call back from C.
#include "core/build.h"
#include "core/lower.h"
#include "prove/machine.h"
#include "types/instance.h"

typedef enum { BY_RELEASE, BY_CALLBACK, INTRUDERS } Intruder;

// The statics that one kind of intruder writes, or else names; and the slots that may stand for them.
typedef struct {
    Map statics;
    bool takes_any;      // It runs a function that is not in sight.
    Map slots;           // By function and slot.
    bool lends_anywhere; // One is lent to a function that is not in sight.
    TypeList types;      // Of those that are reached.
} Access;

typedef struct {
    bool may_run[INTRUDERS];
} Intrusions;

struct Exposure {
    Access written[INTRUDERS], named[INTRUDERS];
    bool imports_c;
    Map intrusions; // By Callable.
};

typedef struct {
    Function *function;
    VarId slot;
} Loan;

typedef Vec(Loan) LoanList;

static bool is_unseen(const Callable *callable) {
    return callable->is_runaway || callable->function->kind == FUNCTION_METHOD;
}

// The library gives C nothing to call.
static bool may_call_back(const Function *function) {
    return function && function->kind == FUNCTION_FOREIGN && !function->definition->is_entry
           && !function->definition->module->standard;
}

static bool may_have_effects(const Callable *callable) {
    return callable->function->is_lifted || !callable_is_pure(callable);
}

// A type parameter may stand for a type that has a Drop.
static bool may_run(Prover *prover, Callable *callable, Intruder intruder) {
    struct Exposure *exposure = prover->exposure;
    Intrusions *known = map_get(&exposure->intrusions, map_key(callable));
    if (known) return known->may_run[intruder];
    known = ARENA_NEW(prover->arena, Intrusions);
    map_put(prover->arena, &exposure->intrusions, map_key(callable), known);
    VEC_EACH (type, callable->types)
        known->may_run[BY_RELEASE] |= (*type)->has_param;
    CallableList reached = callable_closure(&prover->callables, callable, false);
    VEC_EACH (it, reached) {
        bool is_open = is_unseen(*it) || function_has_op((*it)->function, OP_APPLY);
        known->may_run[BY_RELEASE] |= is_open || (*it)->may_release;
        known->may_run[BY_CALLBACK] |=
            may_have_effects(*it) && (may_call_back((*it)->function) || (is_open && exposure->imports_c));
    }
    known->may_run[BY_CALLBACK] &= may_have_effects(callable);
    return known->may_run[intruder];
}

// What the intruders reach

static void note_statics(Prover *prover, const Callable *callable, Intruder intruder) {
    struct Exposure *exposure = prover->exposure;
    VEC_EACH (block, callable->function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            VEC_EACH (arg, instr->args) {
                const Instr *origin = callable->outline->definition[arg->var];
                if (!origin || origin->op != OP_STATIC) continue;
                uint64_t key = map_key(origin->callee);
                map_put(prover->arena, &exposure->named[intruder].statics, key, origin);
                if (instr->op != OP_READ && instr->op != OP_CUT)
                    map_put(prover->arena, &exposure->written[intruder].statics, key, origin);
            }
}

// It can come by a function that is not in sight only in its arguments: no static holds one.
static void note_intruder(Prover *prover, Callable *root, Intruder intruder) {
    Callables *all = &prover->callables;
    bool holds_function = false, applies = false, takes_any = false;
    VEC_EACH (param, root->function->params)
        holds_function |= type_holds_function(callables_traits(all), core_var_type(root->function, *param));
    CallableList reached = callable_closure(all, root, false);
    VEC_EACH (it, reached) {
        takes_any |= is_unseen(*it);
        applies |= function_has_op((*it)->function, OP_APPLY);
        if ((*it)->outline) note_statics(prover, *it, intruder);
    }
    takes_any |= holds_function && applies;
    prover->exposure->written[intruder].takes_any |= takes_any;
    prover->exposure->named[intruder].takes_any |= takes_any;
}

static void find_intruders(Prover *prover, FunctionList functions, CallableList roots[INTRUDERS]) {
    Callables *all = &prover->callables;
    VEC_EACH (function, functions) {
        const Definition *definition = (*function)->definition;
        if (definition->instance && definition->instance->head.class == prover->program->source->items.drop)
            VEC_PUSH(prover->arena, &roots[BY_RELEASE], callable_generic(all, definition));
        if (definition->symbol && !definition->implicit_export && (*function)->kind != FUNCTION_FOREIGN)
            VEC_PUSH(prover->arena, &roots[BY_CALLBACK], callable_generic(all, definition));
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                prover->exposure->imports_c |= may_call_back(instr->callee);
                if (instr->op == OP_FUN_PTR)
                    VEC_PUSH(prover->arena, &roots[BY_CALLBACK],
                             callable_of(all, instr->callee, instr->type_args));
            }
    }
}

// Each kind may run the other.
static void note_intruders(Prover *prover, CallableList roots[INTRUDERS], Intruder intruder) {
    Intruder other = intruder == BY_RELEASE ? BY_CALLBACK : BY_RELEASE;
    bool runs_other = false;
    VEC_EACH (root, roots[intruder]) {
        note_intruder(prover, *root, intruder);
        runs_other |= may_run(prover, *root, other);
    }
    for (uint32_t i = 0; runs_other && i < roots[other].len; i++)
        note_intruder(prover, roots[other].items[i], intruder);
}

// Where those statics are lent

static void lend(Prover *prover, Access *access, LoanList *queue, Loan loan) {
    uint64_t key = map_key_pair(loan.function->id, loan.slot);
    if (map_get(&access->slots, key)) return;
    map_put(prover->arena, &access->slots, key, loan.function);
    VEC_PUSH(prover->arena, queue, loan);
}

static void follow(Prover *prover, Access *access, LoanList *queue, Loan loan) {
    VEC_EACH (block, loan.function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++) {
                if (instr->args.items[i].var != loan.slot) continue;
                Function *callee = instr->callee;
                if (instr->op == OP_APPLY || (callee && callee->kind == FUNCTION_METHOD))
                    access->lends_anywhere = true;
                else if (callee && lower_body(prover->program, callee) && i < callee->params.len)
                    lend(prover, access, queue, (Loan){callee, callee->params.items[i]});
            }
}

static void find_loans(Prover *prover, FunctionList functions, Access *access) {
    LoanList queue = {};
    VEC_EACH (function, functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                if (instr->op != OP_STATIC
                    || !(access->takes_any || map_get(&access->statics, map_key(instr->callee))))
                    continue;
                lend(prover, access, &queue, (Loan){*function, instr->result});
                VEC_PUSH(prover->arena, &access->types, instr->callee->result);
            }
    while (queue.len > 0)
        follow(prover, access, &queue, VEC_POP(&queue));
}

static struct Exposure *exposure_of(Prover *prover) {
    if (prover->exposure) return prover->exposure;
    struct Exposure *exposure = prover->exposure = ARENA_NEW(prover->arena, struct Exposure);
    FunctionList functions = prover->program->functions;
    bool has_statics = false;
    VEC_EACH (function, functions)
        has_statics |= (*function)->kind == FUNCTION_STATIC;
    if (!has_statics) return exposure;
    CallableList roots[INTRUDERS] = {};
    find_intruders(prover, functions, roots);
    for (Intruder intruder = 0; intruder < INTRUDERS; intruder++) {
        note_intruders(prover, roots, intruder);
        find_loans(prover, functions, &exposure->written[intruder]);
        find_loans(prover, functions, &exposure->named[intruder]);
    }
    return exposure;
}

// Questions

static bool may_stand_for(const Access *access, const Function *function, VarId slot) {
    return map_get(&access->slots, map_key_pair(function->id, slot))
           || (access->lends_anywhere && core_var(function, slot)->mode == MODE_INOUT);
}

static bool call_may_run(Prover *prover, const Callable *caller, const Instr *instr, Intruder intruder) {
    if (instr->op == OP_APPLY)
        return intruder == BY_RELEASE || (prover->exposure->imports_c && may_have_effects(caller));
    return instr->op == OP_CALL
           && may_run(prover, callable_named(&prover->callables, caller, instr), intruder);
}

bool parameter_is_exposed(Prover *prover, Callable *callable, VarId var) {
    return core_var(callable->function, var)->mode == MODE_INOUT
           && may_stand_for(&exposure_of(prover)->written[BY_RELEASE], callable->function, var)
           && may_run(prover, callable, BY_RELEASE);
}

bool callback_may_change(Prover *prover, const Callable *caller, const Instr *instr, VarId param) {
    return core_var(caller->function, param)->is_slot
           && may_stand_for(&exposure_of(prover)->written[BY_CALLBACK], caller->function, param)
           && call_may_run(prover, caller, instr, BY_CALLBACK);
}

static bool may_lie_in_any(Prover *prover, const Type *part, TypeList wholes) {
    VEC_EACH (whole, wholes)
        if (part->has_param || type_may_hold(callables_traits(&prover->callables), *whole, part)) return true;
    return false;
}

bool loan_is_watched(Prover *prover, const Callable *caller, const Instr *instr, VarId slot) {
    for (Intruder intruder = 0; intruder < INTRUDERS; intruder++) {
        const Access *access = &exposure_of(prover)->named[intruder];
        if (may_stand_for(access, caller->function, slot)
            && may_lie_in_any(prover, core_var_type(caller->function, slot), access->types)
            && call_may_run(prover, caller, instr, intruder))
            return true;
    }
    return false;
}
