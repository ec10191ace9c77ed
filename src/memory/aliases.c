#include "memory/aliases.h"

Path *alias_field(const Aliases *aliases, Path *path, const Type *type, uint32_t field) {
    if (!path || only_tag(type) == NO_TAG || type_is_boxed(type)) return nullptr;
    return path_field(aliases->paths, path, 0, field);
}

static Path *follow(const Aliases *aliases, Path *path, const Operand *operand) {
    const Type *type = core_var_type(aliases->function, operand->var);
    VEC_EACH (step, operand->steps) {
        if (step->kind != STEP_FIELD) return nullptr;
        path = alias_field(aliases, path, type, step->field);
        type = core_step_type(aliases->paths->program, type, step);
    }
    return path;
}

Path *alias_of_operand(const Aliases *aliases, const Operand *operand) {
    return aliases->sources[operand->var] ? follow(aliases, alias_root(aliases, operand->var), operand)
                                          : nullptr;
}

static Path *source_of(const Aliases *aliases, const Instr *instr) {
    const Function *function = aliases->function;
    if (instr->args.len == 0) return nullptr;
    Path *whole = aliases->sources[first_operand(instr)];
    if (instr->op == OP_FIELD)
        return alias_field(aliases, whole, core_var_type(function, first_operand(instr)), instr->field);
    if (instr->op == OP_READ || instr->op == OP_CUT || passes_whole(function, instr))
        return follow(aliases, whole, &instr->args.items[0]);
    return nullptr;
}

Aliases aliases_build(Arena *arena, Paths *paths, const Borrows *borrows, const Function *function) {
    Aliases aliases = {paths, borrows, function, ARENA_ARRAY(arena, Path *, function->vars.len)};
    for (VarId var = 1; var < function->vars.len; var++)
        aliases.sources[var] = alias_root(&aliases, var);
    BlockList order = cfg_order(arena, function);
    VEC_EACH (id, order) {
        VEC_EACH (instr, core_block(function, *id)->instrs) {
            Path *source = source_of(&aliases, instr);
            if (source || instr->op == OP_STATIC) aliases.sources[instr->result] = source;
        }
    }
    return aliases;
}

static Path *path_changed(const Aliases *aliases, const Instr *instr, Operand place) {
    if (instr->op == OP_UNSHARE || changes_buffer(instr)) return nullptr;
    if (operand_cut(&place)) place.steps.len--;
    return alias_of_operand(aliases, &place);
}

Path *alias_disturbed(const Aliases *aliases, const Instr *instr, uint32_t index) {
    const Operand *operand = &instr->args.items[index];
    Use use = use_of(instr, index);
    if (use == USE_MUTATE) return path_changed(aliases, instr, *operand);
    bool shares = use == USE_CONSUME || instr->op == OP_RETAIN || repeats_operand(instr)
                  || (instr->op == OP_CALL && borrows_may_keep(aliases->borrows, instr->callee, index));
    return shares ? aliases->sources[operand->var] : nullptr;
}
