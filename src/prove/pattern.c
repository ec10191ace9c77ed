// The patterns of rewrite rules: the tree of instructions that a function returns.
#include "core/build.h"
#include "prove/machine.h"

VarId pattern_root(const Callable *pattern) {
    return outline_origin(pattern->outline, core_block(pattern->function, 0)->end.args.items[0].var);
}

uint32_t param_position(const Function *function, VarId var) {
    uint32_t position = 0;
    while (position < function->params.len && function->params.items[position] != var)
        position++;
    return position;
}

static bool collect_parameters(const Callable *pattern, VarId var, bool *named) {
    var = outline_origin(pattern->outline, var);
    const Instr *instr = pattern->outline->definition[var];
    if (!instr) {
        named[param_position(pattern->function, var)] = true;
        return true;
    }
    if (instr->op > OP_APPLY || (instr->callee && instr->callee->is_lifted)) return false;
    VEC_EACH (arg, instr->args)
        if (!collect_parameters(pattern, arg->var, named)) return false;
    return true;
}

// Each of its instructions is used exactly once, so its function does nothing that the tree does not show.
static bool is_tree(const Callable *pattern) {
    const Function *function = pattern->function;
    if (function->blocks.len != 1 || core_block(function, 0)->end.kind != END_RETURN) return false;
    const uint32_t *uses = pattern->outline->uses;
    VEC_EACH (instr, core_block(function, 0)->instrs)
        if (instr->op != OP_COPY && uses[instr->result] != 1) return false;
    const Instr *head = pattern->outline->definition[pattern_root(pattern)];
    return head && head->op != OP_CONSTANT;
}

// A rule that writes matches one call, so firing it moves no read past a write.
static bool lends_plainly(const Callable *pattern) {
    const Function *function = pattern->function;
    const Instr *head = pattern->outline->definition[pattern_root(pattern)];
    const uint32_t *uses = pattern->outline->uses;
    bool writes = false, is_plain = head->op == OP_CALL || head->op == OP_PRIMITIVE;
    VEC_EACH (param, function->params) {
        if (!core_var(function, *param)->is_slot) continue;
        writes = true;
        is_plain &= uses[*param] <= 1;
    }
    VEC_EACH (instr, core_block(function, 0)->instrs)
        VEC_EACH (arg, instr->args)
            is_plain &= instr == head ? arg->steps.len == 0
                                      : instr->op == OP_COPY && !core_var(function, arg->var)->is_slot;
    return !writes || is_plain;
}

bool rewrite_is_sound_pattern(Prover *prover, const Rewrite *rule) {
    const Callable *pattern = callable_generic(&prover->callables, rule->pattern);
    if (!pattern->outline) return false;
    bool *named = ARENA_ARRAY(prover->arena, bool, pattern->function->params.len);
    if (!is_tree(pattern) || !collect_parameters(pattern, pattern_root(pattern), named)) {
        Diag *diag =
            diag_error(prover->diags, "bad-rewrite", rule->pattern->span, "this cannot be a pattern");
        diag_help(diag, "a pattern is a call, made of calls, constructors, literals and the rule's binders; "
                        "it has no lambda, `let` or branch");
        return false;
    }
    if (!lends_plainly(pattern)) {
        Diag *diag = diag_error(prover->diags, "bad-rewrite", rule->pattern->span,
                                "this cannot be a pattern that writes");
        diag_help(diag, "write one call, whose arguments are literals and binders, and lend each `inout` "
                        "binder to it whole, as `&xs`");
        return false;
    }
    for (uint32_t i = rule->is_for_target; i < pattern->function->params.len; i++) {
        if (named[i]) continue;
        diag_error(prover->diags, "bad-rewrite", rule->pattern->span, "the pattern gives `%s` no value",
                   rule->binders->names.items[i]->text);
        return false;
    }
    return true;
}
