#include "check/glue.h"

#include "core/cfg.h"

#include <inttypes.h>
#include <string.h>

static Function *find_release(const CoreProgram *program, Reference release) {
    VEC_EACH (function, program->written) {
        TypeList args = (*function)->type_args;
        if ((*function)->definition != release.definition || (*function)->is_lifted) continue;
        if (args.len == 0 || memcmp(args.items, release.type_args.items, args.len * sizeof *args.items) == 0)
            return *function;
    }
    internal_error("`%s` was not specialised", release.definition->name->text);
}

static void call_release(Builder *builder, Function *release, VarId value) {
    if (release->params.len == 1) {
        build_call(builder, release, CORE_VARS(value));
        return;
    }
    Instr get = {.op = release->kind == FUNCTION_CONSTANT ? OP_GLOBAL : OP_CALL, .callee = release};
    VarId function = build_instr(builder, release->result, get);
    build_op(builder, OP_APPLY, function_result(release->result), CORE_VARS(function, value));
}

// The last drop is a tail call, so a chain of any length takes constant stack.
static void finish(Builder *builder) {
    InstrList instrs = core_block(builder->function, builder->block)->instrs;
    bool ends_in_call = instrs.len > 0 && VEC_LAST(instrs).op == OP_CALL;
    build_return(builder, ends_in_call ? VEC_LAST(instrs).result : build_unit(builder));
}

static void drop_fields(Glue *glue, Builder *builder, VarId value) {
    const Type *type = core_var_type(builder->function, value);
    BlockId dispatch = builder->block;
    build_switch(builder, value);
    VEC_EACH (constructor, type->data->constructors) {
        builder->block = dispatch;
        builder->block = build_arm(builder, constructor->tag, build_block(builder))->target;
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            if (type_needs_drop(glue->traits, type_field(glue->program->types, type, constructor->tag, i)))
                build_drop(glue, builder, build_field(builder, value, constructor->tag, i));
        finish(builder);
    }
}

static void drop_elements(Glue *glue, Builder *builder, VarId value) {
    const BuiltinTypes *builtin = types_builtin(glue->program->types);
    const Type *type = core_var_type(builder->function, value), *integer = builtin->integer;
    VarId length = build_length(builder, value);
    BlockId header = build_block(builder), round = build_block(builder), done = build_block(builder);
    VarId index = build_block_param(builder, header, integer);
    build_jump(builder, header, CORE_VARS(build_bits(builder, integer, 0)));
    builder->block = header;
    build_branch(builder,
                 build_primitive(builder, PRIM_LESS, integer, builtin->boolean, CORE_VARS(index, length)),
                 round, done);
    builder->block = round;
    build_drop(glue, builder, build_op(builder, OP_INDEX, type_element(type), CORE_VARS(value, index)));
    VarId next = build_primitive(builder, PRIM_ADD, integer, integer,
                                 CORE_VARS(index, build_bits(builder, integer, 1)));
    build_jump(builder, header, CORE_VARS(next));
    builder->block = done;
    finish(builder);
}

static void fill(Glue *glue, Function *function, const Type *type) {
    CoreProgram *program = glue->program;
    Builder builder = {program, function, core_add_block(program, function), function->span};
    VarId value = function->params.items[0];
    Reference release = type_release(program->source, type);
    if (release.definition) call_release(&builder, find_release(program, release), value);
    if (type_builtin(type) == BUILTIN_CELL) {
        const Type *content = type->args.items[0];
        build_drop(glue, &builder,
                   build_primitive(&builder, PRIM_CELL_GET, content, content, CORE_VARS(value)));
        finish(&builder);
    } else if (type_element(type)) {
        drop_elements(glue, &builder, value);
    } else if (type->data->constructors.len > 0) {
        drop_fields(glue, &builder, value);
    }
}

static Function *dropper_of(Glue *glue, const Type *type) {
    Function *function = map_get(&glue->functions, type->id);
    if (function) return function;
    CoreProgram *program = glue->program;
    Context *context = program->context;
    const char *name =
        arena_format(context->arena, "drop.%s__%016" PRIx64, type->data->name->text, type_stable_hash(type));
    function = core_add_function(program, FUNCTION_BODY, symbol_of(context->symbols, name), type->data->span);
    function->is_dropper = true;
    function->result = types_builtin(program->types)->unit;
    core_add_param(program, function, (Var){.type = type, .span = function->span});
    map_put(context->arena, &glue->functions, type->id, function);
    fill(glue, function, type);
    function_compact(function);
    return function;
}

void build_drop(Glue *glue, Builder *builder, VarId value) {
    const Type *type = core_var_type(builder->function, value);
    if (type_needs_drop(glue->traits, type)) build_call(builder, dropper_of(glue, type), CORE_VARS(value));
}
