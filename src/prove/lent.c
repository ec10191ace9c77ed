// What a callee leaves alone in a variable that it is lent, or that it captures.
#include "core/build.h"
#include "prove/machine.h"

typedef struct {
    Callables *all;
    Kept kept;
    Map assumed;
} Question;

static bool keeps(Question *question, Callable *callable, uint32_t param);

static bool use_keeps(Question *question, const Callable *caller, const Instr *instr, uint32_t index) {
    if (instr->op == OP_READ || instr->op == OP_CUT) return true;
    if (question->kept == KEPT_LENGTH && instr->args.items[index].steps.len > 0) return true;
    if (instr->op == OP_PRIMITIVE)
        return question->kept == KEPT_LENGTH
               && (instr->primitive == PRIM_ARRAY_SWAP || instr->primitive == PRIM_LANES_STORE);
    return (instr->op == OP_CALL || instr->op == OP_CLOSURE)
           && keeps(question, callable_named(question->all, caller, instr), index);
}

// A recursion keeps it unless some step does not. What is declared `inout` is taken to be written.
static bool keeps(Question *question, Callable *callable, uint32_t param) {
    uint64_t key = hash_combine(map_key(callable), param);
    if (map_get(&question->assumed, key)) return true;
    map_put(question->all->arena, &question->assumed, key, callable);
    const Function *function = callable->function;
    if (!callable->outline || callable->is_runaway || param >= function->params.len
        || (question->kept == KEPT_VALUE && param >= function->capture_count))
        return false;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++)
                if (instr->args.items[i].var == function->params.items[param]
                    && !use_keeps(question, callable, instr, i))
                    return false;
    return true;
}

bool callable_keeps(Callables *all, Kept kept, Callable *callable, uint32_t param) {
    return keeps(&(Question){all, kept}, callable, param);
}

bool instr_keeps(Callables *all, Kept kept, const Callable *caller, const Instr *instr, uint32_t index) {
    return use_keeps(&(Question){all, kept}, caller, instr, index);
}
