// Erasing what a body says only to the prover: invariants, and citations of lemmas.
#include "core/build.h"
#include "core/lower.h"

void lower_erase_proofs(CoreProgram *program, Function *function) {
    if (function->definition->purpose) return;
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
            instrs->items[kept++] = instr;
        }
        instrs->len = kept;
    }
}
