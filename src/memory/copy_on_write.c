#include "memory/copy_on_write.h"

#include "analysis/definitions.h"
#include "analysis/loops.h"
#include "memory/aliases.h"
#include "memory/read_only.h"

static void build_unshare(Builder *builder, Operand place, uint32_t steps) {
    place.steps.len = steps;
    OperandList args = operands_copy(builder->program->context->arena, (OperandList){&place, 1, 1});
    build_statement(builder, (Instr){.op = OP_UNSHARE, .args = args}, (VarList){});
}

static bool unshare_place(Builder *builder, const Instr *instr, const Operand *place) {
    const Block *block = core_block(builder->function, builder->block);
    uint32_t before = block->instrs.len;
    const Type *type = core_var_type(builder->function, place->var);
    for (uint32_t depth = 0; depth <= place->steps.len; depth++) {
        if (write_needs_exclusive(instr, place, depth, type)) build_unshare(builder, *place, depth);
        if (depth < place->steps.len)
            type = core_step_type(builder->program, type, &place->steps.items[depth]);
    }
    return block->instrs.len > before;
}

static bool unshare_block(Builder *builder) {
    bool any = false;
    InstrList instrs = builder_take_instrs(builder);
    VEC_EACH (instr, instrs) {
        builder->span = instr->span;
        for (uint32_t i = 0; i < instr->args.len; i++)
            if (use_of(instr, i) == USE_MUTATE && !lends_for_reading(instr, i))
                any |= unshare_place(builder, instr, &instr->args.items[i]);
        build_append(builder, *instr);
    }
    return any;
}

typedef Vec(Path *) PathList;

typedef struct {
    Arena *arena;
    CoreProgram *program;
    Function *function;
    Cfg cfg;
    Loops loops;
    const Instr **definitions;
    Aliases aliases;
    Map disturbed, hoisted; // From a loop and a variable to a PathList.
} Hoisting;

static PathList *paths_in(const Hoisting *hoisting, Map *map, BlockId loop, VarId root) {
    PathList *paths = map_get(map, map_key_pair(loop, root));
    if (!paths)
        map_put(hoisting->arena, map, map_key_pair(loop, root), paths = ARENA_NEW(hoisting->arena, PathList));
    return paths;
}

static bool covers(const PathList *paths, Path *path) {
    VEC_EACH (prefix, *paths) {
        if (path_contains(*prefix, path)) return true;
    }
    return false;
}

static void disturb(Hoisting *hoisting, BlockId loop, Path *path) {
    if (!path || !core_var(hoisting->function, path->var)->is_slot) return;
    for (; loop != NO_BLOCK; loop = hoisting->loops.outer[loop]) {
        PathList *paths = paths_in(hoisting, &hoisting->disturbed, loop, path->var);
        if (covers(paths, path)) return;
        VEC_PUSH(hoisting->arena, paths, path);
    }
}

// Nearly every callee gives an array back as exclusive as it got it.
static bool lends_array(const Hoisting *hoisting, const Instr *instr, uint32_t index) {
    if (instr->op != OP_CALL || use_of(instr, index) != USE_MUTATE) return false;
    const Type *type = core_operand_type(hoisting->program, hoisting->function, &instr->args.items[index]);
    return type_builtin(type) == BUILTIN_ARRAY;
}

static void find_disturbances(Hoisting *hoisting, BlockId id) {
    BlockId loop = hoisting->loops.innermost[id];
    if (loop == NO_BLOCK) return;
    VEC_EACH (instr, core_block(hoisting->function, id)->instrs) {
        disturb(hoisting, loop, alias_root(&hoisting->aliases, instr->result));
        for (uint32_t i = 0; i < instr->args.len; i++)
            if (!lends_array(hoisting, instr, i))
                disturb(hoisting, loop, alias_disturbed(&hoisting->aliases, instr, i));
    }
}

// Whether the variable starts as a value that was there before, and so may well have another owner.
static bool starts_shared(const Hoisting *hoisting, VarId slot) {
    const Instr *start = hoisting->definitions[slot];
    if (!start || start->op != OP_SLOT) return false;
    const Instr *value = hoisting->definitions[start->args.items[0].var];
    return !value || value->op == OP_COPY || value->op == OP_FIELD || value->op == OP_INDEX
           || value->op == OP_GLOBAL;
}

static void hoist(Hoisting *hoisting, BlockId block, const Instr *unshare) {
    const Operand *place = &unshare->args.items[0];
    Path *path = alias_of_operand(&hoisting->aliases, place);
    if (!path) return;
    BlockId header = NO_BLOCK;
    for (BlockId loop = hoisting->loops.innermost[block]; loop != NO_BLOCK;
         loop = hoisting->loops.outer[loop]) {
        if (covers(paths_in(hoisting, &hoisting->disturbed, loop, path->var), path)) break;
        // A write that may never come must not copy.
        if (starts_shared(hoisting, path->var)
            && !loop_always_reaches(&hoisting->cfg, loop, header == NO_BLOCK ? block : header))
            break;
        header = loop;
    }
    if (header == NO_BLOCK) return;
    PathList *hoisted = paths_in(hoisting, &hoisting->hoisted, header, path->var);
    if (covers(hoisted, path)) return;
    VEC_PUSH(hoisting->arena, hoisted, path);
    VEC_EACH (before, hoisting->cfg.predecessors[header]) {
        if (cfg_dominates(&hoisting->cfg, header, *before)) continue;
        build_unshare(&(Builder){hoisting->program, hoisting->function, *before, unshare->span}, *place,
                      place->steps.len);
    }
}

static void hoist_unshares(CoreProgram *program, const Borrows *borrows, Function *function) {
    Arena *arena = arena_create();
    Hoisting hoisting = {
        .arena = arena,
        .program = program,
        .function = function,
        .cfg = cfg_build(arena, function),
        .definitions = definitions_find(arena, function),
        .aliases = aliases_build(arena, &(Paths){arena, program}, borrows, function),
    };
    hoisting.loops = loops_build(arena, function, &hoisting.cfg);
    VEC_EACH (id, hoisting.cfg.order)
        find_disturbances(&hoisting, *id);
    VEC_EACH (id, hoisting.cfg.order) {
        VEC_EACH (instr, core_block(function, *id)->instrs) {
            if (instr->op == OP_UNSHARE) hoist(&hoisting, *id, instr);
        }
    }
    arena_destroy(arena);
}

void insert_unshares(CoreProgram *program, const Borrows *borrows, Function *function) {
    bool any = false;
    for (BlockId id = 0; id < function->blocks.len; id++)
        any |= unshare_block(&(Builder){program, function, id, function->span});
    if (any) hoist_unshares(program, borrows, function);
}
