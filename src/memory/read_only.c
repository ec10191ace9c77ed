#include "memory/read_only.h"

#include "analysis/place.h"
#include "analysis/threads.h"

typedef Vec(Var *) Params;

// A cut may be copied back, whatever the callee does with it.
static bool passes_place(const Instr *instr, uint32_t index) {
    return instr->op == OP_CALL && !operand_cut(&instr->args.items[index]);
}

static Var *receiver_of(const Instr *call, uint32_t index) {
    return &call->callee->vars.items[call->callee->params.items[index]];
}

bool lends_for_reading(const Instr *instr, uint32_t index) {
    return passes_place(instr, index) && receiver_of(instr, index)->is_only_read;
}

typedef struct {
    Arena *arena;
    Map lenders;    // From a parameter to the Params that are passed on to it.
    Params written; // Those whose lenders have yet to hear of it.
} Marking;

static void note_written(Marking *marking, Var *param) {
    if (param->is_only_read) VEC_PUSH(marking->arena, &marking->written, param);
    param->is_only_read = false;
}

static void visit_instr(Marking *marking, Function *function, const Instr *instr) {
    for (uint32_t i = 0; i < instr->args.len; i++) {
        Var *param = &function->vars.items[instr->args.items[i].var];
        if (!param->is_only_read) continue;
        if (lends_for_reading(instr, i)) {
            uint64_t key = map_key(receiver_of(instr, i));
            Params *lenders = map_get(&marking->lenders, key);
            if (!lenders)
                map_put(marking->arena, &marking->lenders, key, lenders = ARENA_NEW(marking->arena, Params));
            VEC_PUSH(marking->arena, lenders, param);
        } else if (changes_place(function, instr, i) || instr->op == OP_DROP || instr->op == OP_FORGET) {
            note_written(marking, param);
        }
    }
}

// The runtime cuts the first argument of a split into pieces.
static void suppose_read_only(Function *function) {
    bool is_known = function->kind == FUNCTION_BODY && function->blocks.len > 0;
    for (uint32_t i = 0; i < function->params.len; i++) {
        Var *param = &function->vars.items[function->params.items[i]];
        param->is_only_read = param->is_slot && is_known && (i > 0 || !function_is_split(function));
    }
}

void mark_read_only_params(CoreProgram *program) {
    Marking marking = {arena_create()};
    VEC_EACH (function, program->functions)
        suppose_read_only(*function);
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                visit_instr(&marking, *function, instr);
    while (marking.written.len > 0) {
        const Params *lenders = map_get(&marking.lenders, map_key(VEC_POP(&marking.written)));
        for (uint32_t i = 0; lenders && i < lenders->len; i++)
            note_written(&marking, lenders->items[i]);
    }
    arena_destroy(marking.arena);
}
