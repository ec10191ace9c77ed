// The `inout` parameters that can change unseen: they may be lent a static, which a `release` may write.
#include "core/build.h"
#include "core/lower.h"
#include "prove/machine.h"
#include "types/instance.h"

typedef struct {
    Function *function;
    VarId slot;
} Loan;

struct Exposure {
    Map written;         // The statics that a release may write.
    bool writes_any;     // A release runs a function that is not in sight.
    Map lent;            // By function and slot.
    bool lends_anywhere; // One is lent to a function that is not in sight.
    Map releases;        // From a Callable to whether a release may run within it.
    Vec(Loan) queue;
};

static bool has_op(const Function *function, Op op) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == op) return true;
    return false;
}

static bool is_unseen(const Callable *callable) {
    return callable->is_runaway || callable->function->kind == FUNCTION_METHOD;
}

static void note_writes(Prover *prover, const Callable *callable) {
    VEC_EACH (block, callable->function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; instr->op != OP_READ && instr->op != OP_CUT && i < instr->args.len; i++) {
                const Instr *origin = callable->outline->definition[instr->args.items[i].var];
                if (origin && origin->op == OP_STATIC)
                    map_put(prover->arena, &prover->exposure->written, map_key(origin->callee), origin);
            }
}

static void note_release(Prover *prover, const Definition *release) {
    Callables *all = &prover->callables;
    bool holds_function = type_holds_function(callables_traits(all), release->instance->head.args.items[0]);
    CallableList reached = callable_closure(all, callable_generic(all, release), false);
    VEC_EACH (it, reached) {
        prover->exposure->writes_any |=
            is_unseen(*it) || (holds_function && has_op((*it)->function, OP_APPLY));
        if ((*it)->outline) note_writes(prover, *it);
    }
}

static void lend(Prover *prover, Function *function, VarId slot) {
    uint64_t key = map_key_pair(function->id, slot);
    if (map_get(&prover->exposure->lent, key)) return;
    map_put(prover->arena, &prover->exposure->lent, key, function);
    VEC_PUSH(prover->arena, &prover->exposure->queue, (Loan){function, slot});
}

static void follow(Prover *prover, Loan loan) {
    VEC_EACH (block, loan.function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++) {
                if (instr->args.items[i].var != loan.slot) continue;
                Function *callee = instr->callee;
                if (instr->op == OP_APPLY || (callee && callee->kind == FUNCTION_METHOD))
                    prover->exposure->lends_anywhere = true;
                else if (callee && lower_body(prover->program, callee) && i < callee->params.len)
                    lend(prover, callee, callee->params.items[i]);
            }
}

static void find_exposure(Prover *prover) {
    struct Exposure *exposure = prover->exposure = ARENA_NEW(prover->arena, struct Exposure);
    FunctionList functions = prover->program->functions;
    bool has_statics = false;
    VEC_EACH (function, functions)
        has_statics |= (*function)->kind == FUNCTION_STATIC;
    if (!has_statics) return;
    const Program *source = prover->program->source;
    VEC_EACH (function, functions) {
        const Definition *definition = (*function)->definition;
        if (definition->instance && definition->instance->head.class == source->items.drop)
            note_release(prover, definition);
    }
    VEC_EACH (function, functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_STATIC
                    && (exposure->writes_any || map_get(&exposure->written, map_key(instr->callee))))
                    lend(prover, *function, instr->result);
    while (exposure->queue.len > 0)
        follow(prover, VEC_POP(&exposure->queue));
}

// A type parameter may stand for a type that has a Drop.
static bool may_run_release(Prover *prover, Callable *callable) {
    bool *known = map_get(&prover->exposure->releases, map_key(callable));
    if (known) return *known;
    known = ARENA_NEW(prover->arena, bool);
    map_put(prover->arena, &prover->exposure->releases, map_key(callable), known);
    VEC_EACH (type, callable->types)
        *known |= (*type)->has_param;
    CallableList reached = callable_closure(&prover->callables, callable, false);
    VEC_EACH (it, reached)
        *known |= (*it)->may_release || is_unseen(*it) || has_op((*it)->function, OP_APPLY);
    return *known;
}

bool parameter_is_exposed(Prover *prover, Callable *callable, VarId var) {
    if (core_var(callable->function, var)->mode != MODE_INOUT) return false;
    if (!prover->exposure) find_exposure(prover);
    return (prover->exposure->lends_anywhere
            || map_get(&prover->exposure->lent, map_key_pair(callable->function->id, var)))
           && may_run_release(prover, callable);
}
