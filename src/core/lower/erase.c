// Erasing what a body says only to the prover: invariants, and citations of lemmas; and the checks of a total
// function.
#include "core/build.h"
#include "core/lower.h"

static void remove_checks(Instr *instr) {
    VEC_EACH (operand, instr->args)
        VEC_EACH (step, operand->steps)
            step->unchecked |= step->kind != STEP_FIELD;
    instr->unchecked |=
        instr->op == OP_INDEX || instr->op == OP_CUT || instr->op == OP_CALL
        || (instr->op == OP_PRIMITIVE && primitive_info(instr->primitive)->flags & PRIM_TRAPS);
}

void lower_erase_proofs(CoreProgram *program, Function *function) {
    if (function->definition->purpose) return;
    bool is_total = program->trusts_totals && function->definition->attributes.total.present;
    const Type *unit = types_builtin(program->types)->unit;
    VEC_EACH (block, function->blocks) {
        InstrList *instrs = &(*block)->instrs;
        uint32_t kept = 0;
        VEC_EACH (it, *instrs) {
            Instr instr = *it;
            const Definition *callee =
                instr.callee && !instr.callee->is_lifted ? instr.callee->definition : nullptr;
            // An invariant's closure comes just before it.
            if (callee == program->source->items.invariant) kept--;
            if (callee && callee->purpose)
                instr = (Instr){OP_CONSTANT, instr.result, instr.span,
                                .constant = constant_tag(program, unit, 0)};
            if (is_total) remove_checks(&instr);
            instrs->items[kept++] = instr;
        }
        instrs->len = kept;
    }
}
