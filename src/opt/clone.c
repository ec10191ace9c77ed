#include "opt/clone.h"

#include "core/cfg.h"

CloneNames clone_names(CoreProgram *program) {
    CloneNames names = {.program = program};
    VEC_EACH (function, program->functions)
        map_put(program->context->arena, &names.taken, (*function)->name->id, *function);
    return names;
}

Symbol clone_name(CloneNames *names, Symbol name, uint64_t hash) {
    Context *context = names->program->context;
    for (;; hash = hash_combine(hash, 1)) {
        const char *text = arena_format(context->arena, "%s__%06x", name->text, (unsigned)(hash >> 40));
        Symbol candidate = symbol_of(context->symbols, text);
        if (map_get(&names->taken, candidate->id)) continue;
        map_put(context->arena, &names->taken, candidate->id, candidate);
        return candidate;
    }
}

Function *clone_function(CoreProgram *program, const Function *original, Symbol name) {
    Function *clone = function_copy(program->context->arena, original);
    clone->name = name;
    clone->id = program->functions.len;
    clone->export_symbol = nullptr;
    VEC_PUSH(program->context->arena, &program->functions, clone);
    return clone;
}

static const Constant *map_constant(Arena *arena, const Constant *constant, TypeMap *map, void *user) {
    if (!constant || map(user, constant->type) == constant->type) return constant;
    Constant *image = arena_copy(arena, constant, sizeof *constant);
    image->type = map(user, constant->type);
    VEC_UNSHARE(arena, &image->items);
    VEC_EACH (item, image->items)
        *item = map_constant(arena, *item, map, user);
    return image;
}

void function_map_types(CoreProgram *program, Function *function, TypeMap *map, void *user) {
    Arena *arena = program->context->arena;
    function->result = map(user, function->result);
    function->value = map_constant(arena, function->value, map, user);
    VEC_EACH (var, function->vars)
        if (var->type) var->type = map(user, var->type);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            instr->constant = map_constant(arena, instr->constant, map, user);
            VEC_EACH (type, instr->type_args)
                *type = map(user, *type);
        }
}

void build_application(Builder *builder, Function *callee, OperandList args, VarId result) {
    Arena *arena = builder->program->context->arena;
    uint32_t arity = callee->params.len;
    Op op = callee->kind == FUNCTION_CONSTANT ? OP_GLOBAL : args.len < arity ? OP_CLOSURE : OP_CALL;
    Instr last = {.op = op, .callee = callee, .args = args, .span = builder->span};
    if (args.len > arity) {
        last.args.len = last.args.cap = arity;
        VarId function = build_instr(builder, callee->result, last);
        last = (Instr){.op = OP_APPLY, .span = builder->span};
        VEC_PUSH(arena, &last.args, core_operand(function, builder->span));
        for (uint32_t i = arity; i < args.len; i++)
            VEC_PUSH(arena, &last.args, args.items[i]);
    }
    last.result = result;
    build_append(builder, last);
}
