#include "check/cuts.h"

#include "core/build.h"

static void mark_call(Escapes *escapes, const Function *function, Instr *instr, const bool *in_frame) {
    for (uint32_t i = 0; i < instr->args.len; i++) {
        Step *cut = operand_cut(&instr->args.items[i]);
        if (cut) cut->is_kept = loan_is_kept(escapes, function, instr, i);
        if (instr->op == OP_CALL || instr->op == OP_APPLY)
            instr->keeps_frame |= in_frame[instr->args.items[i].var];
    }
}

void mark_cuts(Escapes *escapes, const Function *function) {
    Arena *scratch = arena_create();
    bool *is_local = ARENA_ARRAY(scratch, bool, function->vars.len);
    bool *in_frame = ARENA_ARRAY(scratch, bool, function->vars.len);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            is_local[instr->result] = instr->op == OP_SLOT;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op != OP_CUT || !is_local[instr->args.items[0].var]) continue;
            VarList holders = escape_of(escapes, function, instr->result).holders;
            VEC_EACH (holder, holders)
                in_frame[*holder] = true;
        }
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            mark_call(escapes, function, instr, in_frame);
    arena_destroy(scratch);
}
