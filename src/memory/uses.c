#include "memory/uses.h"

// These only change a buffer's type.
static bool is_conversion(const Instr *instr) {
    return is_primitive(instr, PRIM_ARRAY_FREEZE) || is_primitive(instr, PRIM_STRING_BYTES)
           || is_primitive(instr, PRIM_BYTES_STRING);
}

static Use use_by_call(const Instr *instr, uint32_t index) {
    const Var *param = core_var(instr->callee, instr->callee->params.items[index]);
    if (param->mode == MODE_INOUT) return USE_MUTATE;
    return param->owned ? USE_CONSUME : USE_BORROW;
}

static Use use_by_primitive(const Instr *instr, uint32_t index) {
    char letter = primitive_info(instr->primitive)->params[index];
    if (letter == 'i') return USE_MUTATE;
    return letter == 'o' && !is_conversion(instr) ? USE_CONSUME : USE_BORROW;
}

Use use_of(const Instr *instr, uint32_t index) {
    switch (instr->op) {
    case OP_CONSTRUCT:
    case OP_ELEMENTS:
    case OP_SLOT:
        return USE_CONSUME;
    case OP_WRITE:
        return index == 0 ? USE_MUTATE : USE_CONSUME;
    case OP_UNSHARE:
        return USE_MUTATE;
    case OP_LEAVE:
    case OP_REUSE:
        return index == 0 ? USE_BORROW : USE_CONSUME;
    case OP_CALL:
        return use_by_call(instr, index);
    case OP_PRIMITIVE:
        return use_by_primitive(instr, index);
    default:
        return USE_BORROW;
    }
}

static Part part_by_step(const Type *type, StepKind kind) {
    if (kind == STEP_FIELD) return type_is_boxed(type) ? PART_NODE : PART_INLINE;
    return type_has_buffer(type) ? PART_ELEMENT : PART_INLINE;
}

static Part part_of_place(const CoreProgram *program, const Function *function, const Operand *place) {
    const Type *type = core_var_type(function, place->var);
    Part deepest = PART_WHOLE;
    VEC_EACH (step, place->steps) {
        Part part = part_by_step(type, step->kind);
        if (part > deepest) deepest = part;
        type = core_step_type(program, type, step);
    }
    return deepest;
}

bool cuts_fixed(const CoreProgram *program, const Function *function, const Instr *instr) {
    return instr->op == OP_CUT
           && !type_has_buffer(core_operand_type(program, function, &instr->args.items[0]));
}

bool gives_unowned(const CoreProgram *program, const Function *function, const Instr *instr) {
    return instr->op == OP_CONSTANT || instr->op == OP_GLOBAL
           || (instr->op == OP_CONSTRUCT && instr->args.len == 0) || cuts_fixed(program, function, instr);
}

bool passes_whole(const Function *function, const Instr *instr) {
    if (instr->op != OP_READ && instr->op != OP_CUT) return is_conversion(instr);
    return instr->args.items[0].steps.len == 0
           && (instr->op == OP_READ || type_has_buffer(core_var_type(function, first_operand(instr))));
}

bool repeats_operand(const Instr *instr) {
    return is_primitive(instr, PRIM_ARRAY_FILLED) || is_primitive(instr, PRIM_FIXED_FILLED);
}

Part part_of(const CoreProgram *program, const Function *function, const Instr *instr) {
    switch (instr->op) {
    case OP_COPY:
    case OP_SHARE:
        return PART_WHOLE;
    case OP_FIELD:
        return part_by_step(core_var_type(function, first_operand(instr)), STEP_FIELD);
    case OP_INDEX:
        return part_by_step(core_var_type(function, first_operand(instr)), STEP_INDEX);
    case OP_READ:
        return part_of_place(program, function, &instr->args.items[0]);
    case OP_CUT: {
        Part part = part_of_place(program, function, &instr->args.items[0]);
        return part == PART_WHOLE ? PART_INLINE : part;
    }
    default:
        return is_conversion(instr) ? PART_WHOLE : PART_NONE;
    }
}

bool has_operand(OperandList operands, VarId var) {
    VEC_EACH (operand, operands) {
        if (operand->var == var) return true;
    }
    return false;
}

bool type_has_buffer(const Type *type) {
    Builtin builtin = type_builtin(type);
    return builtin == BUILTIN_ARRAY || builtin == BUILTIN_SLICE || builtin == BUILTIN_STRING;
}

const Type *buffer_element(const Types *types, const Type *type) {
    return type_element(type) ? type_element(type) : types_builtin(types)->u8;
}

bool builds_node(const Function *function, const Instr *instr) {
    return instr->op == OP_CONSTRUCT && instr->args.len > 0
           && type_is_boxed(core_var_type(function, instr->result));
}

NodeSizes node_size_bit(Layouts *layouts, const Type *type, uint32_t tag) {
    enum { LAST_BIT = 63, SIZE_STEP = 4 };
    uint64_t bit = layout_node(layouts, type, tag, true)->size / SIZE_STEP;
    return (NodeSizes)1 << (bit < LAST_BIT ? bit : LAST_BIT);
}

NodeSizes node_sizes(Layouts *layouts, const Type *type) {
    NodeSizes sizes = 0;
    for (uint32_t tag = 0; tag < type->data->constructors.len; tag++)
        if (type_field_count(type, tag)) sizes |= node_size_bit(layouts, type, tag);
    return sizes;
}

uint32_t only_tag(const Type *type) {
    return type->kind == TYPE_DATA && type->data->constructors.len == 1 ? 0 : NO_TAG;
}

// A default arm stands for one constructor where the other arms name all the rest.
static uint32_t remaining_tag(const Terminator *end, uint64_t constructors) {
    uint64_t named = 0, sum = 0;
    VEC_EACH (arm, end->arms) {
        named += arm->keys.len;
        VEC_EACH (key, arm->keys)
            sum += *key;
    }
    return named + 1 == constructors ? (uint32_t)(constructors * named / 2 - sum) : NO_TAG;
}

uint32_t entry_tag(const Function *function, const Cfg *cfg, BlockId block, VarId *subject) {
    if (cfg->predecessors[block].len != 1) return NO_TAG;
    const Terminator *end = &core_block(function, cfg->predecessors[block].items[0])->end;
    if (end->kind != END_SWITCH) return NO_TAG;
    *subject = end->args.items[0].var;
    const Type *type = core_var_type(function, *subject);
    if (type_builtin(type) != BUILTIN_NONE) return NO_TAG;
    VEC_EACH (arm, end->arms) {
        if (arm->target != block) continue;
        if (arm->keys.len == 0) return remaining_tag(end, type->data->constructors.len);
        return arm->keys.len == 1 ? (uint32_t)arm->keys.items[0] : NO_TAG;
    }
    return NO_TAG;
}

bool *counted_variables(Arena *arena, Layouts *layouts, const Function *function) {
    bool *counted = ARENA_ARRAY(arena, bool, function->vars.len);
    for (VarId var = 1; var < function->vars.len; var++)
        counted[var] = layout_of(layouts, core_var_type(function, var))->counted;
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op == OP_STATIC) counted[instr->result] = false;
        }
    }
    return counted;
}

BlockList dominator_order(Arena *arena, const Cfg *cfg) {
    BlockList order = {}, pending = {};
    VEC_PUSH(arena, &pending, 0);
    while (pending.len) {
        BlockId block = VEC_POP(&pending);
        VEC_PUSH(arena, &order, block);
        for (uint32_t i = cfg->dominated[block].len; i-- > 0;)
            VEC_PUSH(arena, &pending, cfg->dominated[block].items[i]);
    }
    return order;
}

void split_edges(CoreProgram *program, Function *function) {
    Arena *scratch = arena_create();
    Cfg cfg = cfg_build(scratch, function);
    VEC_EACH (id, cfg.order) {
        Terminator *end = &core_block(function, *id)->end;
        if (end->kind != END_SWITCH) continue;
        VEC_EACH (arm, end->arms) {
            if (cfg.predecessors[arm->target].len == 1) continue;
            Builder builder = {program, function, core_add_block(program, function), end->span};
            build_jump(&builder, arm->target, (VarList){});
            arm->target = builder.block;
        }
    }
    arena_destroy(scratch);
    function_compact(function);
}

InstrList builder_take_instrs(Builder *builder) {
    Block *block = core_block(builder->function, builder->block);
    InstrList instrs = block->instrs;
    block->instrs = (InstrList){};
    return instrs;
}

void build_statement(Builder *builder, Instr instr, VarList args) {
    if (args.len) instr.args = core_operands(builder->program, args, builder->span);
    build_instr(builder, types_builtin(builder->program->types)->unit, instr);
}
