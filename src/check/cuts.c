#include "check/cuts.h"

#include "analysis/definitions.h"
#include "analysis/escape.h"
#include "core/build.h"
#include "core/cfg.h"

// An OP_END_LOAN that goes before instruction `index` of a block, or on the way to its arm `arm`.
typedef struct {
    uint32_t index, arm;
    Instr cut;
} End;

#define NO_ARM UINT32_MAX

typedef Vec(End) EndList;

typedef struct {
    Arena *arena;
    Escapes *escapes;
    Function *function;
    Cfg cfg;
    const Instr **definitions;
    BlockList *users; // By variable.
    VarId *live_in;   // By block: the last cut that was found to be live at its start.
    EndList *ends;    // By block.
} Ending;

static void note_users(const Ending *ending, BlockId id, OperandList operands) {
    VEC_EACH (operand, operands) {
        BlockList *users = &ending->users[operand->var];
        if (users->len == 0 || VEC_LAST(*users) != id) VEC_PUSH(ending->arena, users, id);
    }
}

static bool uses_cut(const Ending *ending, const Instr *instr, VarId cut, VarList holders) {
    return operands_name_any(instr->args, holders)
           && instr_may_see(ending->escapes, ending->function, instr, cut);
}

static bool block_uses_cut(const Ending *ending, BlockId id, VarId cut, VarList holders) {
    const Block *block = core_block(ending->function, id);
    VEC_EACH (instr, block->instrs)
        if (uses_cut(ending, instr, cut, holders)) return true;
    return operands_name_any(block->end.args, holders);
}

// The cut's own block, and those at whose start it is live.
static BlockList find_extent(const Ending *ending, VarId cut, BlockId home, VarList holders) {
    BlockList extent = {}, pending = {};
    VEC_PUSH(ending->arena, &extent, home);
    VEC_EACH (holder, holders)
        VEC_EACH (user, ending->users[*holder])
            if (block_uses_cut(ending, *user, cut, holders)) VEC_PUSH(ending->arena, &pending, *user);
    while (pending.len > 0) {
        BlockId id = VEC_POP(&pending);
        if (id == home || ending->live_in[id] == cut || !cfg_dominates(&ending->cfg, home, id)) continue;
        ending->live_in[id] = cut;
        VEC_PUSH(ending->arena, &extent, id);
        VEC_EACH (before, ending->cfg.predecessors[id])
            VEC_PUSH(ending->arena, &pending, *before);
    }
    return extent;
}

static void end_in_block(const Ending *ending, const Instr *cut, VarList holders, BlockId id) {
    const Block *block = core_block(ending->function, id);
    bool goes_on = block->end.kind == END_SWITCH && operands_name_any(block->end.args, holders);
    for (uint32_t i = 0; i < successor_count(&block->end); i++)
        goes_on |= ending->live_in[successor_at(&block->end, i)] == cut->result;
    for (uint32_t i = 0; goes_on && i < block->end.arms.len; i++)
        if (ending->live_in[block->end.arms.items[i].target] != cut->result)
            VEC_PUSH(ending->arena, &ending->ends[id], (End){block->instrs.len, i, *cut});
    if (goes_on) return;
    uint32_t index = block->instrs.len;
    while (index > 0 && &block->instrs.items[index - 1] != cut
           && !uses_cut(ending, &block->instrs.items[index - 1], cut->result, holders))
        index--;
    const Instr *root = ending->definitions[cut->args.items[0].var];
    if (root && root->op == OP_STATIC && index == block->instrs.len && block_tail_call(block)) return;
    VEC_PUSH(ending->arena, &ending->ends[id], (End){index, NO_ARM, *cut});
}

static bool starts_loan(const Function *function, const Instr *instr) {
    return instr->op == OP_CUT && core_var(function, instr->args.items[0].var)->is_slot;
}

// By block; null if the function has no loan.
static EndList *find_ends(Arena *arena, Escapes *escapes, Function *function) {
    bool has_loan = false;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            has_loan |= starts_loan(function, instr);
    if (!has_loan) return nullptr;
    Ending ending = {arena,
                     escapes,
                     function,
                     cfg_build(arena, function),
                     definitions_find(arena, function),
                     ARENA_ARRAY(arena, BlockList, function->vars.len),
                     ARENA_ARRAY(arena, VarId, function->blocks.len),
                     ARENA_ARRAY(arena, EndList, function->blocks.len)};
    VEC_EACH (id, ending.cfg.order) {
        VEC_EACH (instr, core_block(function, *id)->instrs)
            note_users(&ending, *id, instr->args);
        note_users(&ending, *id, core_block(function, *id)->end.args);
    }
    VEC_EACH (home, ending.cfg.order)
        VEC_EACH (instr, core_block(function, *home)->instrs) {
            if (!starts_loan(function, instr)) continue;
            VarList holders = escape_of(escapes, function, instr->result).holders;
            BlockList extent = find_extent(&ending, instr->result, *home, holders);
            VEC_EACH (id, extent)
                end_in_block(&ending, instr, holders, *id);
        }
    return ending.ends;
}

static void build_end(Builder *builder, const Instr *cut) {
    Arena *arena = builder->program->context->arena;
    Operand operands[] = {core_operand(cut->result, cut->span), cut->args.items[0]};
    OperandList args = operands_copy(arena, (OperandList){operands, 2});
    VEC_EACH (step, args.items[1].steps)
        step->unchecked = true;
    builder->span = cut->span;
    build_instr(builder, types_builtin(builder->program->types)->unit,
                (Instr){.op = OP_END_LOAN, .args = args});
}

static int compare_ends(const void *left, const void *right) {
    const End *a = left, *b = right;
    return a->index != b->index ? compare_numbers(a->index, b->index)
                                : compare_numbers(b->cut.result, a->cut.result);
}

static void insert_ends(CoreProgram *program, Function *function, BlockId id, EndList ends) {
    Builder builder = {program, function, id};
    InstrList instrs = block_take_instrs(program->context->arena, core_block(function, id));
    VEC_SORT(ends, compare_ends);
    uint32_t next = 0;
    VEC_EACH (end, ends) {
        builder.block = id;
        for (; next < end->index; next++)
            build_append(&builder, instrs.items[next]);
        if (end->arm != NO_ARM) builder.block = build_block(&builder);
        build_end(&builder, &end->cut);
        if (end->arm == NO_ARM) continue;
        Arm *arm = &core_block(function, id)->end.arms.items[end->arm];
        build_jump(&builder, arm->target, (VarList){});
        arm->target = builder.block;
    }
    for (builder.block = id; next < instrs.len; next++)
        build_append(&builder, instrs.items[next]);
}

static Escapes *escapes_of(Arena *arena, const CoreProgram *program) {
    return escapes_create(arena, program, traits_create(arena, program->source),
                          call_sites_create(arena, program));
}

void end_loans(CoreProgram *program) {
    Arena *arena = arena_create();
    Escapes *escapes = escapes_of(arena, program);
    // Changing a function outdates what is known of it, so all are looked at first.
    EndList **ends = ARENA_ARRAY(arena, EndList *, program->functions.len);
    VEC_EACH (function, program->functions)
        ends[(*function)->id] = find_ends(arena, escapes, *function);
    VEC_EACH (function, program->functions) {
        const EndList *own = ends[(*function)->id];
        if (!own) continue;
        for (BlockId id = 0, count = (*function)->blocks.len; id < count; id++)
            if (own[id].len > 0) insert_ends(program, *function, id, own[id]);
        function_compact(*function);
    }
    arena_destroy(arena);
}

void mark_kept_cuts(CoreProgram *program) {
    Arena *arena = arena_create();
    Escapes *escapes = escapes_of(arena, program);
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                for (uint32_t i = 0; i < instr->args.len; i++) {
                    Step *cut = operand_cut(&instr->args.items[i]);
                    if (cut) cut->is_kept = loan_is_kept(escapes, *function, instr, i);
                }
    arena_destroy(arena);
}
