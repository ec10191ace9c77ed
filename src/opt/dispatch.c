#include "opt/dispatch.h"

#include "core/cfg.h"
#include "opt/clone.h"
#include "types/hidden.h"

// The signature's parameter that stands for the hidden type.
static uint32_t hidden_param(TypeList type_args, const Type *hidden) {
    uint32_t param = 0;
    while (type_args.items[param] != hidden)
        param++;
    return param;
}

DispatchKind dispatch_kind(const Definition *method, TypeList type_args, const Type *hidden) {
    uint32_t param = hidden_param(type_args, hidden);
    if (!method_has_whole(method, param)) return DISPATCH_NEVER;
    return method_deciding_position(method, param) < method->arity ? DISPATCH_BY_VALUE : DISPATCH_BY_WITNESS;
}

void hidden_set_constructors(CoreProgram *program, DataDecl *hidden, TypeList packed) {
    Arena *arena = program->context->arena;
    hidden->constructors = (typeof(hidden->constructors)){};
    VEC_EACH (type, packed) {
        Symbol name = symbol_of(program->context->symbols, type_show(arena, *type, (NameList){}));
        Constructor constructor = {name, hidden->span, hidden, hidden->constructors.len};
        VEC_PUSH(arena, &constructor.fields, (Field){.span = hidden->span, .type = *type});
        VEC_PUSH(arena, &hidden->constructors, constructor);
    }
}

// As `case &place of` has it, the parts of a place are lent under the number of the read that decides on it.
enum { DECIDING_LOAN = 1 };

static VarId build_deciding_value(Builder *builder, const Dispatcher *dispatcher) {
    const Definition *method = builder->function->definition;
    if (dispatcher->kind != DISPATCH_BY_VALUE) return builder->function->params.items[0];
    uint32_t position =
        method_deciding_position(method, hidden_param(dispatcher->method_args, dispatcher->hidden));
    VarId param = builder->function->params.items[position];
    builder->function->dispatches_on = position + 1;
    if (!core_var(builder->function, param)->is_slot) return param;
    VarId value = build_read(builder, core_operand(param, builder->span));
    VEC_LAST(core_block(builder->function, builder->block)->instrs).tag = DECIDING_LOAN;
    return value;
}

// Values that have one hidden type came from one pattern, so they all have the constructor of the first.
static void build_target_call(Builder *builder, const Dispatcher *dispatcher, uint32_t tag) {
    Function *function = builder->function;
    const Definition *method = function->definition;
    uint32_t param = hidden_param(dispatcher->method_args, dispatcher->hidden);
    OperandList args = core_operands(builder->program, function->params, builder->span);
    if (args.len > method->arity) args = (OperandList){args.items + 1, method->arity};
    for (uint32_t i = 0; i < args.len; i++) {
        Operand *arg = &args.items[i];
        if (!method_is_whole_at(method, i, param)) continue;
        if (!core_var(function, arg->var)->is_slot) {
            arg->var = build_field(builder, arg->var, tag, 0);
            continue;
        }
        *arg = core_extend_place(builder->program, *arg, (Step){STEP_FIELD, tag, .span = builder->span});
        if (i == method_deciding_position(method, param)) arg->loan = DECIDING_LOAN;
    }
    bool packs = method_is_whole_at(method, args.len, param);
    const Type *type =
        packs ? type_field(builder->program->types, dispatcher->hidden, tag, 0) : function->result;
    VarId result = core_add_var(builder->program, function, (Var){.type = type, .span = builder->span});
    build_application(builder, dispatcher->targets.items[tag], args, result);
    build_return(builder,
                 packs ? build_construct(builder, dispatcher->hidden, tag, CORE_VARS(result)) : result);
}

// Whatever the instance does, its box is written to where it is lent, and a new one holds what it gives.
static void build_unknown_call(Builder *builder, const Dispatcher *dispatcher, VarId decided) {
    CoreProgram *program = builder->program;
    const Function *function = builder->function;
    uint32_t param = hidden_param(dispatcher->method_args, dispatcher->hidden);
    VarId unknown = build_field(builder, decided, 0, 0);
    build_op(builder, OP_APPLY, types_builtin(program->types)->unit, CORE_VARS(unknown, build_unit(builder)));
    for (uint32_t i = 0; i < function->params.len; i++) {
        if (!core_param(function, i)->is_slot || !method_is_whole_at(function->definition, i, param))
            continue;
        Operand box = core_operand(function->params.items[i], builder->span);
        build_write(builder, core_extend_place(program, box, (Step){STEP_FIELD, .span = builder->span}),
                    unknown);
    }
    build_return(builder, method_is_whole_at(function->definition, function->params.len, param)
                              ? build_construct(builder, dispatcher->hidden, 0, CORE_VARS(unknown))
                              : build_constant(builder, constant_undefined(program, function->result)));
}

void dispatcher_build(CoreProgram *program, const Dispatcher *dispatcher, bool is_open) {
    dispatcher->function->kind = FUNCTION_BODY;
    Builder builder = {program, dispatcher->function, .span = dispatcher->function->span};
    builder.block = build_block(&builder);
    if (dispatcher->targets.len == 0) return;
    bool is_by_witness = dispatcher->kind == DISPATCH_BY_WITNESS;
    VarId decided = is_open && is_by_witness
                        ? build_constant(&builder, constant_undefined(program, dispatcher->hidden))
                        : build_deciding_value(&builder, dispatcher);
    build_switch(&builder, decided);
    for (uint32_t tag = 0; tag < dispatcher->targets.len; tag++) {
        Builder arm = builder;
        arm.block = build_block(&arm);
        if (is_by_witness && tag + 1 == dispatcher->targets.len)
            build_default_arm(&builder, arm.block);
        else
            build_arm(&builder, tag, arm.block);
        if (dispatcher->kind == DISPATCH_TO_WITNESS)
            build_return(&arm, build_bits(&arm, dispatcher->function->result, tag));
        else if (is_open && tag == 0)
            build_unknown_call(&arm, dispatcher, decided);
        if (dispatcher->targets.items[tag]) build_target_call(&arm, dispatcher, tag);
    }
    function_compact(dispatcher->function);
}
