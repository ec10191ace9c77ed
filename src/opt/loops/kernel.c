#include "opt/loops/kernel.h"

#include "opt/clone.h"
#include "opt/simplify.h"

// The making of one kernel.
typedef struct {
    Arena *arena;
    Builder caller, entry;
    Kernel blocks;
    const Definitions *definitions;
    Map images;       // From the caller's variables, and from statics.
    Map written;      // Likewise: the slots that it writes to.
    OperandList args; // For its parameters so far.
} Outliner;

// Every mention of a static is one place, which must not become two exclusive parameters.
static uint64_t key_of(const Outliner *outliner, VarId var) {
    const Instr *definition = outliner->definitions->instr[var];
    return definition && definition->op == OP_STATIC ? map_key_pair(1, definition->callee->id) : var;
}

static VarId add_parameter(Outliner *outliner, VarId argument, Mode mode) {
    const Var *var = core_var(outliner->caller.function, argument);
    VEC_PUSH(outliner->caller.program->context->arena, &outliner->args,
             core_operand(argument, outliner->caller.span));
    return core_add_param(outliner->entry.program, outliner->entry.function,
                          (Var){.type = var->type, .name = var->name, .span = var->span, .mode = mode});
}

// To lend an array is to make it exclusive, so one that is only read goes as a value.
static VarId import(Outliner *outliner, VarId var) {
    const Instr *definition = outliner->definitions->instr[var];
    const Var *declared = core_var(outliner->caller.function, var);
    if (definition && definition->op == OP_CONSTANT)
        return build_constant(&outliner->entry, definition->constant);
    if (!declared->is_slot) return add_parameter(outliner, var, MODE_BORROW);
    if (map_get(&outliner->written, key_of(outliner, var)) || type_builtin(declared->type) != BUILTIN_ARRAY)
        return add_parameter(outliner, var, MODE_INOUT);
    VarId value = build_read(&outliner->caller, core_operand(var, outliner->caller.span));
    return build_slot(&outliner->entry, add_parameter(outliner, value, MODE_BORROW));
}

static VarId image_of(void *user, VarId var) {
    Outliner *outliner = user;
    VarId image = (VarId)(uintptr_t)map_get(&outliner->images, key_of(outliner, var));
    if (image) return image;
    BlockId home = outliner->definitions->block[var];
    image = home >= outliner->blocks.first && home < outliner->blocks.end
                ? core_add_var(outliner->entry.program, outliner->entry.function,
                               *core_var(outliner->caller.function, var))
                : import(outliner, var);
    map_put(outliner->arena, &outliner->images, key_of(outliner, var), (void *)(uintptr_t)image);
    return image;
}

// The kernel's entry comes first, then the blocks in their order, and then its exit.
static void move_block(Outliner *outliner, const Block *original) {
    Builder builder = outliner->entry;
    Block *block = core_block(builder.function, build_block(&builder));
    *block = *block_copy(builder.program->context->arena, original);
    VEC_EACH (param, block->params)
        *param = image_of(outliner, *param);
    VEC_EACH (instr, block->instrs) {
        operands_visit(instr->args, image_of, outliner);
        instr->result = image_of(outliner, instr->result);
    }
    operands_visit(block->end.args, image_of, outliner);
    Kernel blocks = outliner->blocks;
    for (uint32_t i = 0; i < successor_count(&block->end); i++) {
        BlockId next = successor_at(&block->end, i);
        successor_set(&block->end, i, (next == blocks.exit ? blocks.end : next) - blocks.first + 1);
    }
}

static void find_written(Outliner *outliner) {
    const Function *function = outliner->caller.function;
    for (BlockId id = outliner->blocks.first; id < outliner->blocks.end; id++)
        VEC_EACH (instr, core_block(function, id)->instrs)
            if (instr->args.len > 0 && changes_place(function, instr, 0))
                map_put(outliner->arena, &outliner->written, key_of(outliner, instr->args.items[0].var),
                        instr);
}

// The loop's counter and sums go in and come out through slots. Returns the caller's.
static VarList fill_kernel(Outliner *outliner, const Block *first) {
    Function *function = outliner->caller.function;
    Builder *entry = &outliner->entry;
    VarList slots = {}, state = {}, values = {};
    VEC_EACH (param, first->params) {
        VEC_PUSH(outliner->arena, &slots, build_slot(&outliner->caller, *param));
        VEC_PUSH(outliner->arena, &state, add_parameter(outliner, VEC_LAST(slots), MODE_INOUT));
        VEC_PUSH(outliner->arena, &values, build_read(entry, core_operand(VEC_LAST(state), entry->span)));
    }
    move_block(outliner, first);
    for (BlockId id = outliner->blocks.first + 1; id < outliner->blocks.end; id++)
        move_block(outliner, core_block(function, id));
    build_jump(entry, 1, values);
    entry->block = build_block(entry);
    VEC_EACH (slot, state)
        build_write(entry, core_operand(*slot, entry->span),
                    build_block_param(entry, entry->block, core_var_type(entry->function, *slot)));
    build_return(entry, build_unit(entry));
    return slots;
}

static Symbol name_of(CoreProgram *program, const Function *function, const char *suffix) {
    return symbol_of(program->context->symbols,
                     arena_format(program->context->arena, "%s.%s", function->name->text, suffix));
}

static void build_dispatch(Outliner *outliner, Function *kernel) {
    Builder *builder = &outliner->caller;
    CoreProgram *program = builder->program;
    const BuiltinTypes *builtin = types_builtin(program->types);
    BlockId dispatch = builder->block, after = build_block(builder);
    build_switch(builder,
                 build_primitive(builder, PRIM_VECTOR_LEVEL, nullptr, builtin->integer, (VarList){}));
    uint32_t level = program->target->level;
    while (target_at_level(program->target, level + 1))
        level++;
    for (; level + 1 > program->target->level; level--) {
        const Target *profile = target_at_level(program->target, level);
        bool is_own = level == program->target->level;
        Function *copy =
            is_own ? kernel : clone_function(program, kernel, name_of(program, kernel, profile->name));
        copy->profile = is_own ? nullptr : profile;
        builder->block = dispatch;
        BlockId arm = build_block(builder);
        builder->block = (is_own ? build_default_arm(builder, arm) : build_arm(builder, level, arm))->target;
        build_instr(
            builder, builtin->unit,
            (Instr){OP_CALL, .callee = copy, .args = operands_copy(program->context->arena, outliner->args)});
        build_jump(builder, after, (VarList){});
    }
    builder->block = after;
}

void outline_kernels(CoreProgram *program, Layouts *layouts, Function *function, KernelList kernels) {
    Arena *arena = arena_create();
    Definitions definitions = definitions_locate(arena, function);
    for (uint32_t i = 0; i < kernels.len; i++) {
        Block *first = core_block(function, kernels.items[i].first), original = *first;
        Span span = original.end.span;
        Function *kernel = core_add_function(
            program, FUNCTION_BODY, name_of(program, function, arena_format(arena, "loop%u", i + 1)), span);
        kernel->result = types_builtin(program->types)->unit;
        kernel->definition = function->definition;
        kernel->is_lifted = true;
        kernel->usage = function->usage;
        Outliner outliner = {arena,
                             {program, function, kernels.items[i].first, span},
                             {program, kernel, core_add_block(program, kernel), span},
                             kernels.items[i],
                             &definitions};
        find_written(&outliner);
        *first = (Block){.params = original.params};
        VarList state = fill_kernel(&outliner, &original);
        function_compact(kernel);
        simplify(program, layouts, kernel);
        build_dispatch(&outliner, kernel);
        VEC_EACH (slot, state)
            *slot = build_read(&outliner.caller, core_operand(*slot, span));
        build_jump(&outliner.caller, kernels.items[i].exit, state);
    }
    arena_destroy(arena);
}
