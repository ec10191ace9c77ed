// Making Core: functions, variables, blocks, constants and instructions. Everything lives in the context's
// arena.
#pragma once

#include "core/core.h"

// Appends a function with no parameters and no blocks. `name` must be unique in the program.
Function *core_add_function(CoreProgram *program, FunctionKind kind, Symbol name, Span span);
VarId core_add_var(CoreProgram *program, Function *function, Var var);
VarId core_add_param(CoreProgram *program, Function *function, Var var);
BlockId core_add_block(CoreProgram *program, Function *function); // Empty, and ends in END_UNREACHABLE.

// The pointer is good until the next variable is added.
static inline Var *core_var(const Function *function, VarId var) {
    return &function->vars.items[var];
}

static inline Var *core_param(const Function *function, uint32_t index) {
    return core_var(function, function->params.items[index]);
}

static inline const Type *core_var_type(const Function *function, VarId var) {
    return function->vars.items[var].type;
}

static inline Block *core_block(const Function *function, BlockId block) {
    return function->blocks.items[block];
}

static inline Operand core_operand(VarId var, Span span) {
    return (Operand){.var = var, .span = span};
}

// CORE_VARS(a, b) is a VarList that lasts as long as the enclosing C block.
#define CORE_VARS(...) \
    ((VarList){.items = (VarId[]){__VA_ARGS__}, .len = sizeof((VarId[]){__VA_ARGS__}) / sizeof(VarId)})

OperandList core_operands(CoreProgram *program, VarList vars, Span span);
bool operands_name_any(OperandList operands, VarList vars);

// `place` followed by `step`. The two share nothing.
Operand core_extend_place(CoreProgram *program, Operand place, Step step);

// The type that `step` leads to from `type`, and the type of a value or of what a place holds.
const Type *core_step_type(const CoreProgram *program, const Type *type, const Step *step);
const Type *core_operand_type(const CoreProgram *program, const Function *function, const Operand *operand);

// The curried type of a function without its first `supplied` parameters, in terms of its own type
// parameters.
const Type *core_function_type(const CoreProgram *program, const Function *function, uint32_t supplied);

// How OP_CALL, OP_CLOSURE, OP_APPLY or OP_PRIMITIVE takes operand `index`; a primitive's owned one is
// MODE_SINK. MODE_BORROW for every other instruction.
Mode core_argument_mode(const Function *function, const Instr *instr, uint32_t index);

// Whether it writes to the elements of a slice that it is lent without asking who else owns them, as a
// vector's store and a C function do. A Cinch function asks at each write.
bool core_overwrites_slice(const Instr *instr);

bool function_takes_witnesses(const Function *function); // Of a generic one: see types/hidden.h.
bool function_has_op(const Function *function, Op op);
bool function_is_standard(const CoreProgram *program, const Function *function); // By its span.

const Constant *constant_literal(CoreProgram *program, const Type *type,
                                 Literal value); // Of a built-in type.
const Constant *constant_tag(CoreProgram *program, const Type *type,
                             uint32_t tag); // A constructor with no fields.
const Constant *constant_undefined(CoreProgram *program, const Type *type);

// Appends to the end of `block`. Every instruction that it makes has the span `span`.
typedef struct {
    CoreProgram *program;
    Function *function;
    BlockId block;
    Span span;
} Builder;

// Gives `instr` a new result of type `type`, and the builder's span unless it has one. Its lists are not
// copied.
VarId build_instr(Builder *builder, const Type *type, Instr instr);

// Appends `instr` as it is, with the result that it already has.
void build_append(Builder *builder, Instr instr);

// These copy their lists.
VarId build_op(Builder *builder, Op op, const Type *type, VarList args);
VarId build_constant(Builder *builder, const Constant *constant);
VarId build_bits(Builder *builder, const Type *type, uint64_t bits);
VarId build_bool(Builder *builder, bool value);
VarId build_unit(Builder *builder);
VarId build_construct(Builder *builder, const Type *type, uint32_t tag, VarList fields);
VarId build_field(Builder *builder, VarId value, uint32_t tag, uint32_t field);
VarId build_call(Builder *builder, Function *callee, VarList args); // Of a function without type parameters.
// `type_arg` is its only type argument, or null for none.
VarId build_primitive(Builder *builder, Primitive primitive, const Type *type_arg, const Type *result,
                      VarList args);
VarId build_length(Builder *builder, VarId sequence); // Of an array, a slice or a Fixed.
VarId build_wrap(Builder *builder, VarId integer, const Type *to);
VarId build_slot(Builder *builder, VarId first_value);
VarId build_read(Builder *builder, Operand place);
void build_write(Builder *builder, Operand place, VarId value);

BlockId build_block(Builder *builder); // A new block; the builder stays where it is.
VarId build_block_param(Builder *builder, BlockId block, const Type *type);

// Each of these ends the current block.
void build_return(Builder *builder, VarId value);
void build_jump(Builder *builder, BlockId target, VarList args);
void build_switch(Builder *builder, VarId value); // With no arms yet.
// A switch on a Bool, with the arm for True first and no weights.
void build_branch(Builder *builder, VarId condition, BlockId if_true, BlockId if_false);

// Add an arm to the switch that ends the current block. The pointer is good until the next arm is added.
Arm *build_arm(Builder *builder, uint64_t key, BlockId target);
Arm *build_default_arm(Builder *builder, BlockId target);
