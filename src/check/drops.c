#include "check/drops.h"

// A path that is sometimes full and sometimes not, where it is dropped.
typedef struct {
    const Path *path;
    VarId slot;
} Flag;

typedef struct {
    uint32_t serial;
    VarId slot;
    bool is_full;
} FlagChange;

typedef struct {
    Glue *glue;
    Ownership *ownership;
    RootList *owners; // By block: those defined there that need Drop.
    BlockId *owning;  // By block: the nearest that has any, among it and its dominators; or NO_BLOCK.
    Builder builder;
    Moment point;
    Map flag_of; // By Path.id.
    Vec(Flag *) flags;
    Vec(FlagChange) changes;
    uint32_t changes_made;
} Elaborator;

static bool happened(Elaborator *elaborator, QueryKind kind, const Path *path) {
    return history_happened(&elaborator->ownership->history, kind, path, elaborator->point);
}

static bool may_be_moved(Elaborator *elaborator, const Path *path) {
    return history_is_moved(&elaborator->ownership->history, path) && happened(elaborator, QUERY_MOVED, path);
}

static bool may_be_incomplete(Elaborator *elaborator, const Path *path) {
    VEC_EACH (child, path->children)
        if (may_be_moved(elaborator, *child) || may_be_incomplete(elaborator, *child)) return true;
    return false;
}

static VarId read_flag(Elaborator *elaborator, const Path *path) {
    Arena *arena = elaborator->ownership->arena;
    Builder *builder = &elaborator->builder;
    Flag *flag = map_get(&elaborator->flag_of, path->id);
    if (!flag) {
        flag = ARENA_NEW(arena, Flag, path, build_slot(builder, build_bool(builder, false)));
        map_put(arena, &elaborator->flag_of, path->id, flag);
        VEC_PUSH(arena, &elaborator->flags, flag);
    }
    return build_read(builder, core_operand(flag->slot, builder->span));
}

static VarId read_path(Elaborator *elaborator, const Path *path) {
    Builder *builder = &elaborator->builder;
    if (path->parent)
        return build_field(builder, read_path(elaborator, path->parent), path->tag, (uint32_t)path->index);
    VarId root = path->var;
    return core_var(builder->function, root)->is_slot ? build_read(builder, core_operand(root, builder->span))
                                                      : root;
}

static void drop_path(Elaborator *elaborator, Path *path);

static void drop_fields(Elaborator *elaborator, Path *path, uint32_t tag) {
    for (uint32_t i = 0; i < path->type->data->constructors.items[tag].fields.len; i++)
        drop_path(elaborator, path_field(&elaborator->ownership->history.paths, path, tag, i));
}

// A field that is gone on every path tells the constructor, and then no switch spoils a tail call.
static void drop_remaining_fields(Elaborator *elaborator, Path *path) {
    VEC_EACH (child, path->children) {
        if (!history_is_moved(&elaborator->ownership->history, *child)
            || happened(elaborator, QUERY_FILLED, *child))
            continue;
        drop_fields(elaborator, path, (*child)->tag);
        return;
    }
    Builder *builder = &elaborator->builder;
    build_switch(builder, read_path(elaborator, path));
    BlockId dispatch = builder->block, after = build_block(builder);
    for (uint32_t tag = 0; tag < path->type->data->constructors.len; tag++) {
        builder->block = dispatch;
        builder->block = build_arm(builder, tag, build_block(builder))->target;
        drop_fields(elaborator, path, tag);
        build_jump(builder, after, (VarList){});
    }
    builder->block = after;
}

static void drop_contents(Elaborator *elaborator, Path *path) {
    if (may_be_incomplete(elaborator, path))
        drop_remaining_fields(elaborator, path);
    else
        build_drop(elaborator->glue, &elaborator->builder, read_path(elaborator, path));
}

static void drop_path(Elaborator *elaborator, Path *path) {
    if (!type_needs_drop(elaborator->glue->traits, path->type) || !happened(elaborator, QUERY_FILLED, path))
        return;
    if (!may_be_moved(elaborator, path)) {
        drop_contents(elaborator, path);
        return;
    }
    Builder *builder = &elaborator->builder;
    BlockId full = build_block(builder), after = build_block(builder);
    build_branch(builder, read_flag(elaborator, path), full, after);
    builder->block = full;
    drop_contents(elaborator, path);
    build_jump(builder, after, (VarList){});
    builder->block = after;
}

static void drop_operand(Elaborator *elaborator, Operand operand) {
    Builder *builder = &elaborator->builder;
    if (!type_needs_drop(elaborator->glue->traits, core_var_type(builder->function, operand.var))) return;
    bool is_place = core_var(builder->function, operand.var)->is_slot;
    build_drop(elaborator->glue, builder, is_place ? build_read(builder, operand) : operand.var);
}

// The old value is out of its place before it is dropped, since its `release` may look into a static. Returns
// whether that has done the write.
static bool replace_and_drop(Elaborator *elaborator, const Instr *write) {
    Builder *builder = &elaborator->builder;
    Arena *arena = builder->program->context->arena;
    const Type *type = core_var_type(builder->function, write->args.items[1].var);
    if (!type_needs_drop(elaborator->glue->traits, type)) return false;
    Instr exchange = {.op = OP_PRIMITIVE,
                      .primitive = PRIM_EXCHANGE,
                      .args = operands_copy(arena, write->args),
                      .type_args = type_list_copy(arena, TYPE_LIST(type))};
    build_drop(elaborator->glue, builder, build_instr(builder, type, exchange));
    const Constant *unit = constant_tag(builder->program, core_var_type(builder->function, write->result), 0);
    build_append(builder, (Instr){OP_CONSTANT, write->result, write->span, .constant = unit});
    return true;
}

static void change_flags(Elaborator *elaborator, uint32_t until) {
    Builder *builder = &elaborator->builder;
    for (; elaborator->changes_made < elaborator->changes.len; elaborator->changes_made++) {
        FlagChange change = elaborator->changes.items[elaborator->changes_made];
        if (change.serial > until) break;
        build_write(builder, core_operand(change.slot, builder->span), build_bool(builder, change.is_full));
    }
}

static bool is_scope_end(const Instr *instr) {
    return instr->op == OP_DROP && instr->tag == DROP_SCOPE_END;
}

// Returns whether the instruction is still needed.
static bool drop_before(Elaborator *elaborator, const Instr *instr) {
    const Operand *operand = &instr->args.items[0];
    Path *path = operand_path(elaborator->ownership, operand);
    Holding holding = history_root(&elaborator->ownership->history, path)->holding;
    elaborator->point = elaborator->ownership->origins[instr->result].before_write;
    change_flags(elaborator, elaborator->point.serial);
    if (is_scope_end(instr)) {
        if (path->var == operand->var && holding == HOLDING_OWNED) drop_path(elaborator, path);
        return false;
    }
    if (instr->op == OP_DROP)
        drop_operand(elaborator, *operand);
    else if (holding == HOLDING_BORROWED || path->within_element)
        return !replace_and_drop(elaborator, instr);
    else
        drop_path(elaborator, path);
    return true;
}

static BlockId owning_from(const Elaborator *elaborator, BlockId block) {
    return block == NO_BLOCK ? NO_BLOCK : elaborator->owning[block];
}

// A return ends every scope, and a jump those of the variables that do not exist at its target.
static void drop_leaving(Elaborator *elaborator, BlockId from, const Terminator *end) {
    const History *history = &elaborator->ownership->history;
    if (end->kind != END_RETURN && end->kind != END_JUMP) return;
    BlockId surviving = end->kind == END_JUMP ? history->cfg.dominator[end->target] : NO_BLOCK;
    elaborator->point = (Moment){from, history->end_serial[from]};
    for (BlockId block = owning_from(elaborator, from); block != owning_from(elaborator, surviving);
         block = owning_from(elaborator, history->cfg.dominator[block]))
        for (uint32_t i = elaborator->owners[block].len; i-- > 0;)
            drop_path(elaborator, elaborator->owners[block].items[i]->path);
}

// Flags change before their instruction, so that nothing new follows a tail call.
static void elaborate_block(Elaborator *elaborator, BlockId id, Block original) {
    Builder *builder = &elaborator->builder;
    builder->block = id;
    VEC_EACH (instr, original.instrs) {
        builder->span = instr->span;
        bool stays = (instr->op != OP_DROP && instr->op != OP_WRITE) || drop_before(elaborator, instr);
        change_flags(elaborator, elaborator->ownership->origins[instr->result].defined.serial);
        if (stays) build_append(builder, *instr);
    }
    builder->span = original.end.span;
    change_flags(elaborator, elaborator->ownership->history.end_serial[id] - 1);
    drop_leaving(elaborator, id, &original.end);
    core_block(builder->function, builder->block)->end = original.end;
}

static int compare_changes(const void *left, const void *right) {
    const FlagChange *a = left, *b = right;
    if (a->serial != b->serial) return a->serial < b->serial ? -1 : 1;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

static void declare_flags(Elaborator *elaborator) {
    VEC_EACH (flag, elaborator->flags) {
        const Path *path = (*flag)->path;
        VarId slot = (*flag)->slot =
            build_slot(&elaborator->builder, build_bool(&elaborator->builder, false));
        VEC_EACH (event, history_root(&elaborator->ownership->history, path)->events) {
            bool fills = event->kind == EVENT_WRITE && path_contains(event->path, path);
            if (fills || (event->kind == EVENT_MOVE && event->path == path))
                VEC_PUSH(elaborator->ownership->arena, &elaborator->changes,
                         (FlagChange){event->point.serial, slot, fills});
        }
    }
    VEC_SORT(elaborator->changes, compare_changes);
}

static void elaborate(Elaborator *elaborator, Function *function) {
    CoreProgram *program = elaborator->glue->program;
    elaborator->builder = (Builder){program, function, 0, function->span};
    VEC_EACH (id, elaborator->ownership->history.cfg.order) {
        Block *block = core_block(function, *id), original = *block;
        *block = (Block){.params = original.params, .rounds = original.rounds};
        if (*id == 0) declare_flags(elaborator);
        elaborate_block(elaborator, *id, original);
    }
}

void elaborate_drops(Glue *glue, Ownership *ownership) {
    Function *function = ownership->function;
    Elaborator elaborator = {glue, ownership, ARENA_ARRAY(ownership->arena, RootList, function->blocks.len)};
    VEC_EACH (root, ownership->roots)
        if ((*root)->holding == HOLDING_OWNED && type_needs_drop(glue->traits, (*root)->path->type))
            VEC_PUSH(ownership->arena,
                     &elaborator.owners[ownership->origins[(*root)->path->var].defined.block], *root);
    const Cfg *cfg = &ownership->history.cfg;
    elaborator.owning = ARENA_ARRAY(ownership->arena, BlockId, function->blocks.len);
    VEC_EACH (id, cfg->order)
        elaborator.owning[*id] =
            elaborator.owners[*id].len > 0 ? *id : owning_from(&elaborator, cfg->dominator[*id]);
    // A rehearsal on a copy finds which flags are needed.
    elaborate(&elaborator, function_copy(ownership->arena, function));
    elaborate(&elaborator, function);
    function_compact(function);
}

void remove_scope_ends(Function *function) {
    VEC_EACH (block, function->blocks) {
        uint32_t kept = 0;
        VEC_EACH (instr, (*block)->instrs)
            if (!is_scope_end(instr)) (*block)->instrs.items[kept++] = *instr;
        (*block)->instrs.len = kept;
    }
}
