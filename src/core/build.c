#include "core/build.h"

#include "types/hidden.h"

#include "core/vector.h"

#include <assert.h>

static Arena *arena_of(const CoreProgram *program) {
    return program->context->arena;
}

Function *core_add_function(CoreProgram *program, FunctionKind kind, Symbol name, Span span) {
    Arena *arena = arena_of(program);
    Function *function =
        ARENA_NEW(arena, Function, .kind = kind, .name = name, .span = span, .id = program->functions.len);
    VEC_PUSH(arena, &function->vars, (Var){}); // NO_VAR.
    VEC_PUSH(arena, &program->functions, function);
    return function;
}

VarId core_add_var(CoreProgram *program, Function *function, Var var) {
    VEC_PUSH(arena_of(program), &function->vars, var);
    return function->vars.len - 1;
}

VarId core_add_param(CoreProgram *program, Function *function, Var var) {
    var.is_slot = var.mode == MODE_INOUT;
    var.is_generic = var.type->has_param;
    VEC_PUSH(arena_of(program), &function->params, core_add_var(program, function, var));
    return VEC_LAST(function->params);
}

BlockId core_add_block(CoreProgram *program, Function *function) {
    Arena *arena = arena_of(program);
    VEC_PUSH(arena, &function->blocks, ARENA_NEW(arena, Block, .end = {.span = function->span}));
    return function->blocks.len - 1;
}

OperandList core_operands(CoreProgram *program, VarList vars, Span span) {
    OperandList operands = {ARENA_ARRAY(arena_of(program), Operand, vars.len), vars.len, vars.len};
    for (uint32_t i = 0; i < vars.len; i++)
        operands.items[i] = core_operand(vars.items[i], span);
    return operands;
}

Operand core_extend_place(CoreProgram *program, Operand place, Step step) {
    place.steps.cap = place.steps.len; // A full vector is copied by the next push.
    VEC_PUSH(arena_of(program), &place.steps, step);
    return place;
}

const Type *core_step_type(const CoreProgram *program, const Type *type, const Step *step) {
    if (step->kind == STEP_FIELD) return type_field(program->types, type, step->tag, step->field);
    if (step->kind == STEP_INDEX) return type_element(type);
    return type_data_of(program->types, types_builtin(program->types)->slice, type_element(type));
}

const Type *core_operand_type(const CoreProgram *program, const Function *function, const Operand *operand) {
    const Type *type = core_var_type(function, operand->var);
    VEC_EACH (step, operand->steps)
        type = core_step_type(program, type, step);
    return type;
}

const Type *core_function_type(const CoreProgram *program, const Function *function, uint32_t supplied) {
    const Type *type = function->result;
    for (uint32_t i = function->params.len; i-- > supplied;) {
        const Var *param = core_param(function, i);
        type = type_function(program->types, param->mode, param->type, type,
                             types_builtin(program->types)->pure);
    }
    return type;
}

static Mode applied_mode(const Type *type, uint32_t index) {
    for (uint32_t i = 0; i < index && type->kind == TYPE_FUNCTION; i++)
        type = function_result(type);
    return type->kind == TYPE_FUNCTION ? type->mode : MODE_BORROW;
}

bool function_takes_witnesses(const Function *function) {
    if (function->is_lifted) return !function->is_ghost;
    return function->definition && definition_takes_witnesses(function->definition);
}

bool function_has_op(const Function *function, Op op) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == op) return true;
    return false;
}

bool core_overwrites_slice(const Instr *instr) {
    if (instr->op == OP_PRIMITIVE)
        return primitive_stores_lanes(instr->primitive) || instr->primitive == PRIM_OWN;
    return instr->op == OP_CALL && instr->callee->kind == FUNCTION_FOREIGN;
}

Mode core_argument_mode(const Function *function, const Instr *instr, uint32_t index) {
    if (instr->op == OP_CALL || instr->op == OP_CLOSURE) return core_param(instr->callee, index)->mode;
    if (instr->op == OP_APPLY && index > 0)
        return applied_mode(core_var_type(function, instr->args.items[0].var), index - 1);
    if (instr->op != OP_PRIMITIVE) return MODE_BORROW;
    char letter = primitive_info(instr->primitive)->params[index];
    return letter == 'i' ? MODE_INOUT : letter == 'o' ? MODE_SINK : MODE_BORROW;
}

static const Constant *constant_bits(CoreProgram *program, const Type *type, uint64_t bits) {
    return ARENA_NEW(arena_of(program), Constant, .kind = CONSTANT_BITS, .type = type, .value.bits = bits);
}

const Constant *constant_literal(CoreProgram *program, const Type *type, Literal value) {
    Builtin builtin = type_builtin(type);
    ConstantKind kind = CONSTANT_BITS;
    if (builtin == BUILTIN_FLOAT) kind = CONSTANT_REAL;
    if (builtin == BUILTIN_STRING || builtin == BUILTIN_SLICE) kind = CONSTANT_TEXT;
    return ARENA_NEW(arena_of(program), Constant, .kind = kind, .type = type, .value = value);
}

const Constant *constant_tag(CoreProgram *program, const Type *type, uint32_t tag) {
    return ARENA_NEW(arena_of(program), Constant, .kind = CONSTANT_CONSTRUCT, .type = type, .tag = tag);
}

const Constant *constant_undefined(CoreProgram *program, const Type *type) {
    return ARENA_NEW(arena_of(program), Constant, .kind = CONSTANT_UNDEFINED, .type = type);
}

static const BuiltinTypes *builtin_types(const Builder *builder) {
    return types_builtin(builder->program->types);
}

static Block *current_block(const Builder *builder) {
    return core_block(builder->function, builder->block);
}

static OperandList operands_of(const Builder *builder, VarList vars) {
    return core_operands(builder->program, vars, builder->span);
}

VarId build_instr(Builder *builder, const Type *type, Instr instr) {
    if (!instr.span.source) instr.span = builder->span;
    Var result = {.type = type, .span = instr.span, .is_slot = instr.op == OP_SLOT || instr.op == OP_STATIC};
    if (instr.op == OP_STATIC && instr.callee->kind == FUNCTION_REGISTER) result.aliasing = ALIASING_VOLATILE;
    instr.result = core_add_var(builder->program, builder->function, result);
    VEC_PUSH(arena_of(builder->program), &current_block(builder)->instrs, instr);
    return instr.result;
}

void build_append(Builder *builder, Instr instr) {
    VEC_PUSH(arena_of(builder->program), &current_block(builder)->instrs, instr);
}

VarId build_op(Builder *builder, Op op, const Type *type, VarList args) {
    return build_instr(builder, type, (Instr){.op = op, .args = operands_of(builder, args)});
}

VarId build_constant(Builder *builder, const Constant *constant) {
    return build_instr(builder, constant->type, (Instr){.op = OP_CONSTANT, .constant = constant});
}

VarId build_bits(Builder *builder, const Type *type, uint64_t bits) {
    return build_constant(builder, constant_bits(builder->program, type, bits));
}

VarId build_bool(Builder *builder, bool value) {
    const Type *boolean = builtin_types(builder)->boolean;
    return build_constant(builder, constant_tag(builder->program, boolean, value ? TAG_TRUE : TAG_FALSE));
}

VarId build_unit(Builder *builder) {
    return build_constant(builder, constant_tag(builder->program, builtin_types(builder)->unit, 0));
}

VarId build_construct(Builder *builder, const Type *type, uint32_t tag, VarList fields) {
    if (fields.len == 0) return build_constant(builder, constant_tag(builder->program, type, tag));
    return build_instr(builder, type,
                       (Instr){.op = OP_CONSTRUCT, .tag = tag, .args = operands_of(builder, fields)});
}

VarId build_field(Builder *builder, VarId value, uint32_t tag, uint32_t field) {
    const Type *type =
        type_field(builder->program->types, core_var_type(builder->function, value), tag, field);
    OperandList args = operands_of(builder, CORE_VARS(value));
    return build_instr(builder, type, (Instr){.op = OP_FIELD, .tag = tag, .field = field, .args = args});
}

VarId build_call(Builder *builder, Function *callee, VarList args) {
    assert(args.len == callee->params.len);
    Instr call = {.op = OP_CALL, .callee = callee, .args = operands_of(builder, args)};
    return build_instr(builder, callee->result, call);
}

VarId build_primitive(Builder *builder, Primitive primitive, const Type *type_arg, const Type *result,
                      VarList args) {
    Instr instr = {.op = OP_PRIMITIVE, .primitive = primitive, .args = operands_of(builder, args)};
    if (type_arg) VEC_PUSH(arena_of(builder->program), &instr.type_args, type_arg);
    return build_instr(builder, result, instr);
}

VarId build_length(Builder *builder, VarId sequence) {
    const Type *type = core_var_type(builder->function, sequence);
    Builtin builtin = type_builtin(type);
    Instr length = {.op = OP_PRIMITIVE,
                    .primitive = builtin == BUILTIN_ARRAY   ? PRIM_ARRAY_LENGTH
                                 : builtin == BUILTIN_SLICE ? PRIM_SLICE_LENGTH
                                                            : PRIM_FIXED_LENGTH,
                    .type_args = type_list_copy(arena_of(builder->program), type->args),
                    .args = operands_of(builder, CORE_VARS(sequence))};
    return build_instr(builder, builtin_types(builder)->integer, length);
}

VarId build_wrap(Builder *builder, VarId integer, const Type *to) {
    TypeList types = TYPE_LIST(core_var_type(builder->function, integer), to);
    return build_instr(builder, to,
                       (Instr){.op = OP_PRIMITIVE,
                               .primitive = PRIM_WRAP,
                               .type_args = type_list_copy(arena_of(builder->program), types),
                               .args = operands_of(builder, CORE_VARS(integer))});
}

VarId build_slot(Builder *builder, VarId first_value) {
    return build_op(builder, OP_SLOT, core_var_type(builder->function, first_value), CORE_VARS(first_value));
}

static OperandList place_operands(const Builder *builder, Operand place) {
    OperandList operands = {};
    VEC_PUSH(arena_of(builder->program), &operands, place);
    return operands;
}

VarId build_read(Builder *builder, Operand place) {
    const Type *type = core_operand_type(builder->program, builder->function, &place);
    return build_instr(builder, type, (Instr){.op = OP_READ, .args = place_operands(builder, place)});
}

void build_write(Builder *builder, Operand place, VarId value) {
    OperandList args = place_operands(builder, place);
    VEC_PUSH(arena_of(builder->program), &args, core_operand(value, builder->span));
    build_instr(builder, builtin_types(builder)->unit, (Instr){.op = OP_WRITE, .args = args});
}

BlockId build_block(Builder *builder) {
    return core_add_block(builder->program, builder->function);
}

VarId build_block_param(Builder *builder, BlockId block, const Type *type) {
    VarId param =
        core_add_var(builder->program, builder->function, (Var){.type = type, .span = builder->span});
    VEC_PUSH(arena_of(builder->program), &core_block(builder->function, block)->params, param);
    return param;
}

static void end_block(Builder *builder, EndKind kind, BlockId target, VarList args) {
    current_block(builder)->end = (Terminator){
        .kind = kind, .span = builder->span, .target = target, .args = operands_of(builder, args)};
}

void build_return(Builder *builder, VarId value) {
    end_block(builder, END_RETURN, 0, CORE_VARS(value));
}

void build_jump(Builder *builder, BlockId target, VarList args) {
    end_block(builder, END_JUMP, target, args);
}

void build_switch(Builder *builder, VarId value) {
    end_block(builder, END_SWITCH, 0, CORE_VARS(value));
}

void build_branch(Builder *builder, VarId condition, BlockId if_true, BlockId if_false) {
    build_switch(builder, condition);
    build_arm(builder, TAG_TRUE, if_true);
    build_arm(builder, TAG_FALSE, if_false);
}

Arm *build_default_arm(Builder *builder, BlockId target) {
    Terminator *end = &current_block(builder)->end;
    assert(end->kind == END_SWITCH);
    VEC_PUSH(arena_of(builder->program), &end->arms, (Arm){.target = target, .span = builder->span});
    return &VEC_LAST(end->arms);
}

Arm *build_arm(Builder *builder, uint64_t key, BlockId target) {
    Arm *arm = build_default_arm(builder, target);
    VEC_PUSH(arena_of(builder->program), &arm->keys, key);
    return arm;
}

bool operands_name_any(OperandList operands, VarList vars) {
    VEC_EACH (operand, operands)
        VEC_EACH (var, vars)
            if (operand->var == *var) return true;
    return false;
}

bool function_is_standard(const CoreProgram *program, const Function *function) {
    return function->span.source && source_get(program->context->sources, function->span.source)->standard;
}
