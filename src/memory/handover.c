#include "memory/handover.h"

#include "analysis/sharing.h"
#include "memory/stand_in.h"
#include "memory/uses.h"

static const Type *element_of(const Builder *builder, VarId sequence) {
    return buffer_element(builder->program->types, core_var_type(builder->function, sequence));
}

// Appends a primitive that has the result of `replaced`.
static void build_in_place_of(Builder *builder, const Instr *replaced, Primitive primitive, VarList args) {
    CoreProgram *program = builder->program;
    TypeList element = type_list_copy(program->context->arena, TYPE_LIST(element_of(builder, args.items[0])));
    build_append(builder, (Instr){.op = OP_PRIMITIVE,
                                  .primitive = primitive,
                                  .result = replaced->result,
                                  .span = replaced->span,
                                  .args = core_operands(program, args, replaced->span),
                                  .type_args = element,
                                  .unchecked = replaced->unchecked && primitive == PRIM_ARRAY_TAKE});
}

void detach_cuts(CoreProgram *program, Function *function) {
    if (program->source->is_freestanding) return;
    Arena *arena = arena_create();
    SharedWriteList writes = shared_writes_find(arena, program, function);
    bool *is_detached = ARENA_ARRAY(arena, bool, function->vars.len);
    VEC_EACH (shared, writes)
        is_detached[shared->holder->result] |= shared_write_is_spared(shared);
    for (BlockId id = 0; writes.len && id < function->blocks.len; id++) {
        Builder builder = {program, function, id};
        InstrList instrs = builder_take_instrs(&builder);
        VEC_EACH (instr, instrs) {
            if (!is_detached[instr->result]) {
                build_append(&builder, *instr);
                continue;
            }
            VarId cut = build_instr(&builder, core_var_type(function, instr->result), *instr);
            build_in_place_of(&builder, instr, PRIM_SLICE_COPY, CORE_VARS(cut));
        }
    }
    arena_destroy(arena);
}

// Whether nothing has touched the array since it was made empty, earlier in the block.
static bool is_still_empty(const Instr *const *definitions, InstrList instrs, const Instr *append) {
    VarId slot = first_operand(append);
    for (const Instr *instr = append; instr > instrs.items;) {
        instr--;
        if (has_operand(instr->args, slot)) return false;
        if (instr->result != slot) continue;
        const Instr *first = instr->op == OP_SLOT ? definitions[first_operand(instr)] : nullptr;
        return first && is_primitive(first, PRIM_ARRAY_EMPTY);
    }
    return false;
}

static bool may_adopt(Layouts *layouts, const Function *function, const Instr *const *definitions,
                      InstrList instrs, const Instr *instr) {
    if (!is_primitive(instr, PRIM_ARRAY_APPEND) || instr->home != HOME_HEAP || instr->args.items[0].steps.len)
        return false;
    return !known_constant(definitions[instr->args.items[1].var])
           && !layout_of(layouts, type_element(core_var_type(function, first_operand(instr))))->counted
           && is_still_empty(definitions, instrs, instr);
}

static void build_adoption(Builder *builder, const Instr *append) {
    Types *types = builder->program->types;
    VarId slice = append->args.items[1].var;
    const Type *element = element_of(builder, slice);
    builder->span = append->span;
    if (type_builtin(core_var_type(builder->function, slice)) == BUILTIN_STRING)
        slice = build_primitive(builder, PRIM_STRING_BYTES, nullptr,
                                type_data_of(types, types_builtin(types)->slice, element), CORE_VARS(slice));
    VarId array = build_primitive(builder, PRIM_SLICE_ADOPT, element,
                                  core_var_type(builder->function, first_operand(append)), CORE_VARS(slice));
    OperandList args = core_operands(builder->program, CORE_VARS(first_operand(append), array), append->span);
    build_append(builder,
                 (Instr){.op = OP_WRITE, .result = append->result, .span = append->span, .args = args});
}

void adopt_buffers(CoreProgram *program, Layouts *layouts, Function *function) {
    Arena *arena = arena_create();
    const Instr **definitions = definitions_find(arena, function);
    for (BlockId id = 0; id < function->blocks.len; id++) {
        InstrList instrs = core_block(function, id)->instrs;
        bool any = false;
        VEC_EACH (instr, instrs)
            any |= may_adopt(layouts, function, definitions, instrs, instr);
        if (!any) continue;
        Builder builder = {program, function, id};
        builder_take_instrs(&builder);
        VEC_EACH (instr, instrs) {
            if (may_adopt(layouts, function, definitions, instrs, instr))
                build_adoption(&builder, instr);
            else
                build_append(&builder, *instr);
        }
    }
    arena_destroy(arena);
}

typedef struct {
    Arena *arena;
    Builder builder;
    Layouts *layouts;
    Cfg cfg;
    Loops loops;
    Definitions definitions;
} Draining;

static bool is_successor(const Draining *draining, VarId next, VarId counter) {
    const Instr *sum = draining->definitions.instr[next];
    if (!sum || !is_primitive(sum, PRIM_ADD) || first_operand(sum) != counter) return false;
    const Constant *step = known_constant(draining->definitions.instr[sum->args.items[1].var]);
    return step && step->value.bits != 0 && step->value.bits <= INT32_MAX;
}

// Whether it is a parameter of the loop's header that grows in every round.
static bool counts_up(const Draining *draining, BlockId loop, VarId index) {
    const Function *function = draining->builder.function;
    VarList params = core_block(function, loop)->params;
    uint32_t position = 0;
    while (position < params.len && params.items[position] != index)
        position++;
    if (position == params.len) return false;
    VEC_EACH (before, draining->cfg.predecessors[loop])
        if (cfg_dominates(&draining->cfg, loop, *before)
            && !is_successor(draining, core_block(function, *before)->end.args.items[position].var, index))
            return false;
    return true;
}

// A cycle that is no natural loop could read one element twice.
static bool has_only_natural_loops(const Draining *draining) {
    const Cfg *cfg = &draining->cfg;
    VEC_EACH (id, cfg->order)
        VEC_EACH (before, cfg->predecessors[*id])
            if (cfg->position[*before] >= cfg->position[*id] && !cfg_dominates(cfg, *id, *before))
                return false;
    return true;
}

static bool reads_each_once(const Draining *draining, const Instr *index) {
    VarId array = first_operand(index);
    BlockId loop = draining->loops.innermost[draining->definitions.block[index->result]];
    return loop != NO_BLOCK
           && cfg_dominates(&draining->cfg, draining->definitions.block[array], draining->cfg.dominator[loop])
           && core_block(draining->builder.function, draining->cfg.dominator[loop])->end.kind == END_JUMP
           && counts_up(draining, loop, index->args.items[1].var);
}

// The slot gives the loop a count of its own, so that one owner means that nothing else sees the elements.
static void drain(Draining *draining, BlockId block, VarId element) {
    Builder *builder = &draining->builder;
    const Instr *index = draining->definitions.instr[element];
    builder->span = index->span;
    builder->block = draining->cfg.dominator[draining->loops.innermost[block]];
    VarId slot = build_slot(builder, first_operand(index));
    builder->block = block;
    InstrList instrs = builder_take_instrs(builder);
    VEC_EACH (instr, instrs) {
        if (instr->result != element) {
            build_append(builder, *instr);
            continue;
        }
        VarId stand_in = build_stand_in(builder, draining->layouts, element_of(builder, slot));
        build_in_place_of(builder, instr, PRIM_ARRAY_TAKE,
                          CORE_VARS(slot, instr->args.items[1].var, stand_in));
    }
}

static VarList find_changed_elements(const Draining *draining, const Borrows *borrows) {
    const Function *function = draining->builder.function;
    VarList elements = {};
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_INDEX && borrows_is_rebuilt(borrows, function, instr->result)
                && type_builtin(core_var_type(function, first_operand(instr))) == BUILTIN_ARRAY
                && has_stand_in(draining->builder.program, draining->layouts,
                                core_var_type(function, instr->result)))
                VEC_PUSH(draining->arena, &elements, instr->result);
    return elements;
}

static void survey(Draining *draining) {
    const Function *function = draining->builder.function;
    draining->cfg = cfg_build(draining->arena, function);
    draining->loops = loops_build(draining->arena, function, &draining->cfg);
    draining->definitions = definitions_locate(draining->arena, function);
}

bool drain_arrays(CoreProgram *program, Layouts *layouts, const Borrows *borrows, Function *function) {
    Draining draining = {arena_create(), {program, function}, layouts};
    VarList elements = find_changed_elements(&draining, borrows), drained = {};
    if (elements.len) survey(&draining);
    if (elements.len && has_only_natural_loops(&draining))
        VEC_EACH (element, elements)
            if (reads_each_once(&draining, draining.definitions.instr[*element]))
                VEC_PUSH(draining.arena, &drained, *element);
    VEC_EACH (element, drained)
        drain(&draining, draining.definitions.block[*element], *element);
    arena_destroy(draining.arena);
    return drained.len > 0;
}
