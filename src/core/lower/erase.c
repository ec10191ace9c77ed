// Erasing what a body says only to the prover: ghost code, and citations of lemmas; and the checks of a total
// function.
#include "core/build.h"
#include "core/cfg.h"
#include "core/lower.h"

static void remove_checks(Instr *instr) {
    VEC_EACH (operand, instr->args)
        VEC_EACH (step, operand->steps)
            step->unchecked |= step->kind != STEP_FIELD;
    instr->unchecked |=
        instr->op == OP_INDEX || instr->op == OP_CUT || instr->op == OP_CALL
        || (instr->op == OP_PRIMITIVE && primitive_info(instr->primitive)->flags & PRIM_TRAPS);
}

static bool names_ghost(const bool *is_ghost, const Instr *instr) {
    VEC_EACH (arg, instr->args)
        if (is_ghost[arg->var]) return true;
    return false;
}

// Ghost code loses them too, so that its calls of local functions stay well formed.
static void remove_ghost_arguments(Arena *arena, Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (!instr->callee || instr->callee->ghost_params.len == 0) continue;
            OperandList kept = {};
            for (uint32_t i = 0; i < instr->args.len; i++)
                if (!param_is_ghost(instr->callee, i)) VEC_PUSH(arena, &kept, instr->args.items[i]);
            instr->args = kept;
        }
}

static void remove_ghost_params(Function *function, bool *is_ghost) {
    uint32_t kept = 0, captures = function->capture_count;
    for (uint32_t i = 0; i < function->params.len; i++) {
        VarId param = function->params.items[i];
        is_ghost[param] = param_is_ghost(function, i);
        if (!is_ghost[param]) function->params.items[kept++] = param;
        function->capture_count -= is_ghost[param] && i < captures;
    }
    function->params.len = kept;
}

// Only the pattern of a `ghost let` branches on a ghost value. It cannot fail, so any way leads on. True if
// it did.
static bool erase_branch(Function *function, Terminator *end, bool *is_ghost) {
    if (end->kind == END_SWITCH && is_ghost[end->args.items[0].var]) {
        *end = (Terminator){END_JUMP, .span = end->span, .target = end->arms.items[0].target};
        return true;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; end->kind == END_JUMP && i < end->args.len; i++) {
        if (is_ghost[end->args.items[i].var])
            is_ghost[core_block(function, end->target)->params.items[i]] = true;
        else
            end->args.items[kept++] = end->args.items[i];
    }
    if (end->kind == END_JUMP) end->args.len = kept;
    return false;
}

static void remove_ghost_joins(Function *function, const bool *is_ghost) {
    VEC_EACH (block, function->blocks) {
        VarList *params = &(*block)->params;
        uint32_t kept = 0;
        VEC_EACH (param, *params)
            if (!is_ghost[*param]) params->items[kept++] = *param;
        params->len = kept;
    }
}

// Ordinary code never reads a ghost value, so all that depends on one goes with it. Only a () may be left
// over.
void lower_erase_proofs(CoreProgram *program, Function *function) {
    if (function->definition->purpose || function->is_erased || function->blocks.len == 0) return;
    function->is_erased = true;
    remove_ghost_arguments(program->context->arena, function);
    if (function->is_ghost) return;
    bool is_total = program->trusts_totals && function->definition->attributes.total.present;
    const Type *unit = types_builtin(program->types)->unit;
    Arena *scratch = arena_create();
    bool *is_ghost = ARENA_ARRAY(scratch, bool, function->vars.len);
    remove_ghost_params(function, is_ghost);
    bool had_branch = false;
    VEC_EACH (block, function->blocks) {
        InstrList *instrs = &(*block)->instrs;
        uint32_t kept = 0;
        VEC_EACH (it, *instrs) {
            Instr instr = *it;
            bool is_erased = names_ghost(is_ghost, &instr)
                             || (instr.callee
                                 && (instr.callee->is_lifted ? instr.callee->is_ghost
                                                             : instr.callee->definition->purpose));
            const Var *result = core_var(function, instr.result);
            is_ghost[instr.result] = is_erased && (result->type != unit || result->is_slot);
            if (is_ghost[instr.result]) continue;
            if (is_erased)
                instr = (Instr){OP_CONSTANT, instr.result, instr.span,
                                .constant = constant_tag(program, unit, 0)};
            if (is_total) remove_checks(&instr);
            instrs->items[kept++] = instr;
        }
        instrs->len = kept;
        had_branch |= erase_branch(function, &(*block)->end, is_ghost);
    }
    remove_ghost_joins(function, is_ghost);
    if (had_branch) function_compact(function);
    arena_destroy(scratch);
}
