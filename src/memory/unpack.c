#include "memory/unpack.h"

// A point from which a value is known to have the tag `tag`.
typedef struct {
    BlockId block;
    uint32_t tag;
    InstrList *reads; // The instructions to put there. Null if there is no such point.
    VarId *fields;    // Those read so far; null before the first.
} Point;

typedef struct {
    Arena *arena;
    Function *function;
    Cfg cfg;
    bool *counted;
    Point *points;      // By VarId. It is good wherever its block dominates.
    InstrList **births; // By VarId: the instructions to put just after its definition.
    VarId *renamed;     // By VarId.
    InstrList **reads;  // By BlockId, then by the instruction that they go before.
} Unpacking;

static Point *point_for(Unpacking *unpacking, VarId var, uint32_t tag, BlockId block, InstrList *reads) {
    Point *point = &unpacking->points[var];
    if (!point->reads || point->tag != tag || !cfg_dominates(&unpacking->cfg, point->block, block))
        *point = (Point){.block = block, .tag = tag, .reads = reads};
    return point;
}

static void note_definition(Unpacking *unpacking, VarId var, BlockId block, InstrList *reads) {
    unpacking->births[var] = reads;
    if (unpacking->counted[var] && only_tag(core_var_type(unpacking->function, var)) == 0)
        point_for(unpacking, var, 0, block, reads);
}

// Moves the read to its value's point, or drops it for the one that is there.
static void hoist(Unpacking *unpacking, const Instr *read, BlockId block, InstrList *here) {
    VarId value = first_operand(read);
    Point *point = point_for(unpacking, value, read->tag, block, here);
    if (!point->fields) {
        uint32_t count = type_field_count(core_var_type(unpacking->function, value), read->tag);
        point->fields = ARENA_ARRAY(unpacking->arena, VarId, count);
    }
    if (point->fields[read->field]) {
        unpacking->renamed[read->result] = point->fields[read->field];
        return;
    }
    point->fields[read->field] = read->result;
    VEC_PUSH(unpacking->arena, point->reads, *read);
    note_definition(unpacking, read->result, point->block, point->reads);
}

static bool keeps_value_alive(const Unpacking *unpacking, const Instr *instr) {
    return instr->op == OP_FIELD
           && (unpacking->counted[instr->result]
               || type_is_boxed(core_var_type(unpacking->function, first_operand(instr))));
}

static bool reads_length(const Instr *instr) {
    return is_primitive(instr, PRIM_ARRAY_LENGTH) || is_primitive(instr, PRIM_SLICE_LENGTH);
}

static bool is_renaming(const Instr *instr) {
    return instr->op == OP_COPY || instr->op == OP_SHARE;
}

static void visit_block(Unpacking *unpacking, BlockId id) {
    Block *block = core_block(unpacking->function, id);
    InstrList *reads = unpacking->reads[id] = ARENA_ARRAY(unpacking->arena, InstrList, block->instrs.len + 1);
    VarId subject = NO_VAR;
    uint32_t tag = entry_tag(unpacking->function, &unpacking->cfg, id, &subject);
    if (tag != NO_TAG) point_for(unpacking, subject, tag, id, &reads[0]);
    VarList params = id == 0 ? unpacking->function->params : block->params;
    VEC_EACH (param, params)
        note_definition(unpacking, *param, id, &reads[0]);
    for (uint32_t i = 0; i < block->instrs.len; i++) {
        Instr *instr = &block->instrs.items[i];
        operands_rename(instr->args, unpacking->renamed);
        if (is_renaming(instr))
            unpacking->renamed[instr->result] = first_operand(instr);
        else if (reads_length(instr))
            VEC_PUSH(unpacking->arena, unpacking->births[first_operand(instr)], *instr);
        else if (keeps_value_alive(unpacking, instr))
            hoist(unpacking, instr, id, &reads[i]);
        else
            note_definition(unpacking, instr->result, id, &reads[i + 1]);
    }
    operands_rename(block->end.args, unpacking->renamed);
}

static void rebuild_block(const Unpacking *unpacking, Builder *builder) {
    InstrList instrs = builder_take_instrs(builder);
    for (uint32_t i = 0; i <= instrs.len; i++) {
        VEC_EACH (read, unpacking->reads[builder->block][i])
            build_append(builder, *read);
        if (i < instrs.len && !is_renaming(&instrs.items[i]) && !reads_length(&instrs.items[i])
            && !keeps_value_alive(unpacking, &instrs.items[i]))
            build_append(builder, instrs.items[i]);
    }
}

// Brings a call under a constructor next to its return, where destination passing looks for it.
static void return_directly(CoreProgram *program, Function *function) {
    for (BlockId id = function->blocks.len; id-- > 0;) {
        Terminator *end = &core_block(function, id)->end;
        if (end->kind != END_JUMP || end->args.len != 1) continue;
        const Block *target = core_block(function, end->target);
        if (target->instrs.len || target->end.kind != END_RETURN
            || target->end.args.items[0].var != target->params.items[0])
            continue;
        build_return(&(Builder){program, function, id, end->span}, end->args.items[0].var);
    }
}

// A debugger still finds a name whose variable has given way to another.
static void pass_names_on(Arena *arena, Function *function, const VarId *renamed) {
    for (VarId id = 1; id < function->vars.len; id++) {
        Var *heir = &function->vars.items[renamed[id]];
        for (const VarName *name = core_var(function, id)->names; name && renamed[id]; name = name->next)
            heir->names = ARENA_NEW(arena, VarName, name->name, name->span, name->scope, heir->names);
    }
}

void unpack_fields(CoreProgram *program, Layouts *layouts, Function *function) {
    function_compact(function);
    return_directly(program, function);
    split_edges(program, function);
    Arena *arena = arena_create();
    Unpacking unpacking = {
        .arena = arena,
        .function = function,
        .cfg = cfg_build(arena, function),
        .counted = counted_variables(arena, layouts, function),
        .points = ARENA_ARRAY(arena, Point, function->vars.len),
        .births = ARENA_ARRAY(arena, InstrList *, function->vars.len),
        .renamed = ARENA_ARRAY(arena, VarId, function->vars.len),
        .reads = ARENA_ARRAY(arena, InstrList *, function->blocks.len),
    };
    BlockList order = dominator_order(arena, &unpacking.cfg);
    VEC_EACH (id, order)
        visit_block(&unpacking, *id);
    pass_names_on(program->context->arena, function, unpacking.renamed);
    VEC_EACH (id, order)
        rebuild_block(&unpacking, &(Builder){program, function, *id, function->span});
    arena_destroy(arena);
}
