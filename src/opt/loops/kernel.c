#include "opt/loops/kernel.h"

#include "opt/clone.h"
#include "opt/loops/stores.h"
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

// The loop's counter and sums go in and come out through slots, which are its first parameters.
static void fill_kernel(Outliner *outliner, const Block *first) {
    Function *function = outliner->caller.function;
    Builder *entry = &outliner->entry;
    VarList state = {}, values = {};
    VEC_EACH (param, first->params) {
        VEC_PUSH(outliner->arena, &state, add_parameter(outliner, *param, MODE_INOUT));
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
}

static Symbol name_of(CoreProgram *program, const Function *function, const char *suffix) {
    return symbol_of(program->context->symbols,
                     arena_format(program->context->arena, "%s.%s", function->name->text, suffix));
}

static VarId build_vector_level(Builder *builder) {
    return build_primitive(builder, PRIM_VECTOR_LEVEL, nullptr,
                           types_builtin(builder->program->types)->integer, (VarList){});
}

static void build_call_with(Builder *builder, Function *callee, OperandList args) {
    build_instr(builder, callee->result, (Instr){OP_CALL, .callee = callee, .args = args});
}

// Calls the copy for the widest target that the machine has, which is above the program's own. It stays out
// of the caller, which is then still small enough to be inlined.
static Function *add_chooser(CoreProgram *program, Function *kernel) {
    Function *chooser = clone_function(program, kernel, name_of(program, kernel, "wide"));
    chooser->attributes.inline_hint = AST_INLINE_NEVER;
    chooser->blocks = (typeof(chooser->blocks)){};
    Builder choice = {program, chooser, core_add_block(program, chooser), kernel->span};
    build_switch(&choice, build_vector_level(&choice));
    uint32_t lowest = program->target->level + 1, level = lowest;
    while (target_at_level(program->target, level + 1))
        level++;
    for (; level >= lowest; level--) {
        const Target *target = target_at_level(program->target, level);
        Function *copy = clone_function(program, kernel, name_of(program, kernel, target->name));
        copy->target = target;
        Builder arm = choice;
        arm.block = build_block(&arm);
        if (level == lowest)
            build_default_arm(&choice, arm.block);
        else
            build_arm(&choice, level, arm.block);
        build_call_with(&arm, copy, core_operands(program, chooser->params, arm.span));
        build_return(&arm, build_unit(&arm));
    }
    function_compact(chooser);
    return chooser;
}

// Each way has slots of its own, so that the short one keeps its state in registers.
static void build_run(Outliner *outliner, BlockId block, Function *callee, VarList state) {
    Builder builder = outliner->caller;
    builder.block = block;
    OperandList args = operands_copy(builder.program->context->arena, outliner->args);
    VarList after = {};
    for (uint32_t i = 0; i < state.len; i++)
        args.items[i].var = build_slot(&builder, state.items[i]);
    build_call_with(&builder, callee, args);
    for (uint32_t i = 0; i < state.len; i++)
        VEC_PUSH(outliner->arena, &after,
                 build_read(&builder, core_operand(args.items[i].var, builder.span)));
    build_jump(&builder, outliner->blocks.exit, after);
}

static void build_dispatch(Outliner *outliner, Function *kernel, VarList state) {
    Builder *builder = &outliner->caller;
    CoreProgram *program = builder->program;
    const BuiltinTypes *builtin = types_builtin(program->types);
    BlockId is_long = build_block(builder), wide = build_block(builder), own = build_block(builder);
    BlockId ways_to_own[] = {build_block(builder), build_block(builder)};
    build_branch(builder, outliner->blocks.is_long, is_long, ways_to_own[0]);
    builder->block = is_long;
    VarId lowest = build_bits(builder, builtin->integer, program->target->level);
    VarId has_wider = build_primitive(builder, PRIM_LESS, builtin->integer, builtin->boolean,
                                      CORE_VARS(lowest, build_vector_level(builder)));
    build_branch(builder, has_wider, wide, ways_to_own[1]);
    for (uint32_t i = 0; i < 2; i++) {
        builder->block = ways_to_own[i];
        build_jump(builder, own, (VarList){});
    }
    build_run(outliner, wide, add_chooser(program, kernel), state);
    build_run(outliner, own, kernel, state);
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
        // LLVM keeps code small, and so scalar, if its function is seldom entered.
        if (kernels.items[i].measured > kernel->usage.calls) kernel->usage.calls = kernels.items[i].measured;
        Outliner outliner = {arena,
                             {program, function, kernels.items[i].first, span},
                             {program, kernel, core_add_block(program, kernel), span},
                             kernels.items[i],
                             &definitions};
        find_written(&outliner);
        *first = (Block){.params = original.params};
        fill_kernel(&outliner, &original);
        function_compact(kernel);
        simplify(program, layouts, kernel);
        blend_stores(program, kernel);
        function_compact(kernel);
        build_dispatch(&outliner, kernel, original.params);
    }
    arena_destroy(arena);
}
