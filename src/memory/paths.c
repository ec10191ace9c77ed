#include "memory/paths.h"

enum { FIELD_BITS = 8, MAX_DEPTH = 7 };

bool path_starts_with(Path path, Path prefix) {
    uint64_t mask = ((uint64_t)1 << prefix.depth * FIELD_BITS) - 1;
    return prefix.root && path.root == prefix.root && path.depth >= prefix.depth
           && (path.fields & mask) == prefix.fields;
}

Path path_move(Path path, Path from, Path to) {
    uint32_t depth = path.depth - from.depth + to.depth;
    if (depth > MAX_DEPTH) return (Path){};
    return (Path){to.root, depth,
                  to.fields | path.fields >> from.depth * FIELD_BITS << to.depth * FIELD_BITS};
}

Path path_field(Path path, const Type *type, uint32_t field) {
    if (only_tag(type) == NO_TAG || type_is_boxed(type) || field >> FIELD_BITS || path.depth == MAX_DEPTH)
        return (Path){};
    return (Path){path.root, path.depth + 1, path.fields | (uint64_t)field << path.depth * FIELD_BITS};
}

static Path follow(const CoreProgram *program, const Function *function, Path path, const Operand *operand) {
    const Type *type = core_var_type(function, operand->var);
    VEC_EACH (step, operand->steps) {
        if (step->kind != STEP_FIELD) return (Path){};
        path = path_field(path, type, step->field);
        type = core_step_type(program, type, step);
    }
    return path;
}

Path path_of_operand(const Aliases *aliases, const Operand *operand) {
    if (!aliases->sources[operand->var].root) return (Path){};
    return follow(aliases->program, aliases->function, (Path){.root = operand->var}, operand);
}

static Path source_of(const Aliases *aliases, const Instr *instr) {
    const Function *function = aliases->function;
    if (instr->args.len == 0) return (Path){};
    Path whole = aliases->sources[first_operand(instr)];
    if (instr->op == OP_FIELD)
        return path_field(whole, core_var_type(function, first_operand(instr)), instr->field);
    if (instr->op == OP_READ || instr->op == OP_CUT || passes_whole(function, instr))
        return follow(aliases->program, function, whole, &instr->args.items[0]);
    return (Path){};
}

Aliases aliases_build(Arena *arena, const CoreProgram *program, const Borrows *borrows,
                      const Function *function) {
    Aliases aliases = {program, borrows, function, ARENA_ARRAY(arena, Path, function->vars.len)};
    for (VarId var = 1; var < function->vars.len; var++)
        aliases.sources[var].root = var;
    BlockList order = cfg_order(arena, function);
    VEC_EACH (id, order) {
        VEC_EACH (instr, core_block(function, *id)->instrs) {
            Path source = source_of(&aliases, instr);
            if (source.root || instr->op == OP_STATIC) aliases.sources[instr->result] = source;
        }
    }
    return aliases;
}

static Path path_changed(const Aliases *aliases, const Instr *instr, Operand place) {
    if (instr->op == OP_UNSHARE || changes_buffer(instr)) return (Path){};
    if (place.steps.len && VEC_LAST(place.steps).kind == STEP_CUT) place.steps.len--;
    return path_of_operand(aliases, &place);
}

Path path_disturbed(const Aliases *aliases, const Instr *instr, uint32_t index) {
    const Operand *operand = &instr->args.items[index];
    Use use = use_of(instr, index);
    if (use == USE_MUTATE) return path_changed(aliases, instr, *operand);
    bool shares = use == USE_CONSUME || instr->op == OP_RETAIN || repeats_operand(instr)
                  || (instr->op == OP_CALL && borrows_may_keep(aliases->borrows, instr->callee, index));
    return shares ? aliases->sources[operand->var] : (Path){};
}
