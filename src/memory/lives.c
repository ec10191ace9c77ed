#include "memory/lives.h"

#include "memory/lenders.h"

typedef struct {
    Arena *arena;
    Lives *lives;
    VarList inouts;
    VarList named; // What the instruction in hand reads.
} Analysis;

static bool is_raw_pointer(const Function *function, VarId var) {
    return type_builtin(core_var_type(function, var)) == BUILTIN_RAW_PTR;
}

static VarId base_of_result(const Lives *lives, const Instr *instr) {
    const Function *function = lives->function;
    if (instr->op == OP_FIELD_ADDRESS || instr->args.len == 0) return NO_VAR;
    if (!is_raw_pointer(function, instr->result) || (instr->op != OP_PRIMITIVE && instr->op != OP_CALL))
        return part_of(lives->program, function, instr) != PART_NONE ? lives->base[first_operand(instr)]
                                                                     : NO_VAR;
    VEC_EACH (operand, instr->args) {
        if (lives->base[operand->var]) return lives->base[operand->var];
        if (lives->counted[operand->var]) return operand->var;
    }
    return NO_VAR;
}

static void find_bases(Lives *lives) {
    VEC_EACH (id, lives->cfg.order) {
        const Block *block = core_block(lives->function, *id);
        VEC_EACH (instr, block->instrs)
            lives->base[instr->result] = base_of_result(lives, instr);
        if (block->end.kind != END_JUMP) continue;
        BlockId target = block->end.target;
        if (lives->cfg.position[target] <= lives->cfg.position[*id]) continue;
        for (uint32_t i = 0; i < block->end.args.len; i++) {
            VarId held = lives->base[block->end.args.items[i].var];
            if (held && cfg_dominates(&lives->cfg, lives->definitions.block[held], target))
                lives->base[core_block(lives->function, target)->params.items[i]] = held;
        }
    }
}

static void name_operands(Analysis *analysis, OperandList operands, uint32_t first) {
    const Lives *lives = analysis->lives;
    analysis->named.len = 0;
    for (uint32_t i = first; i < operands.len; i++) {
        VarId var = operands.items[i].var;
        if (lives->counted[var]) VEC_PUSH(analysis->arena, &analysis->named, var);
        if (lives->base[var]) VEC_PUSH(analysis->arena, &analysis->named, lives->base[var]);
    }
}

static VarList read_by_instr(Analysis *analysis, const Instr *instr) {
    const Lives *lives = analysis->lives;
    // The plain fields of a flat value are still there when its allocations have gone.
    bool reads_bits = instr->op == OP_FIELD && !lives->counted[instr->result]
                      && !type_is_boxed(core_var_type(lives->function, first_operand(instr)));
    name_operands(analysis, instr->args, reads_bits || writes_whole(instr) ? 1 : 0);
    return analysis->named;
}

static VarList read_by_end(Analysis *analysis, BlockId id) {
    const Terminator *end = &core_block(analysis->lives->function, id)->end;
    name_operands(analysis, end->args, 0);
    VEC_EACH (slot, analysis->lives->lenders[id])
        VEC_PUSH(analysis->arena, &analysis->named, *slot);
    if (successor_count(end) == 0)
        VEC_EACH (slot, analysis->inouts)
            VEC_PUSH(analysis->arena, &analysis->named, *slot);
    return analysis->named;
}

static VarId defined_by(const Instr *instr) {
    return writes_whole(instr) ? first_operand(instr) : instr->result;
}

// For one variable: the blocks that define it, and those that read it before they do.
typedef struct {
    BlockList defined, exposed;
} Mentions;

static bool ends_with(BlockList blocks, BlockId block) {
    return blocks.len && VEC_LAST(blocks) == block;
}

static void note_reads(Analysis *analysis, Mentions *mentions, VarList vars, BlockId block) {
    VEC_EACH (var, vars) {
        Mentions *own = &mentions[*var];
        if (!ends_with(own->defined, block) && !ends_with(own->exposed, block))
            VEC_PUSH(analysis->arena, &own->exposed, block);
    }
}

static void note_definition(Analysis *analysis, Mentions *mentions, VarId var, BlockId block) {
    if (analysis->lives->counted[var] && !ends_with(mentions[var].defined, block))
        VEC_PUSH(analysis->arena, &mentions[var].defined, block);
}

static Mentions *find_mentions(Analysis *analysis) {
    const Function *function = analysis->lives->function;
    Mentions *mentions = ARENA_ARRAY(analysis->arena, Mentions, function->vars.len);
    VEC_EACH (param, function->params)
        note_definition(analysis, mentions, *param, 0);
    VEC_EACH (id, analysis->lives->cfg.order) {
        const Block *block = core_block(function, *id);
        VEC_EACH (param, block->params)
            note_definition(analysis, mentions, *param, *id);
        VEC_EACH (instr, block->instrs) {
            note_reads(analysis, mentions, read_by_instr(analysis, instr), *id);
            note_definition(analysis, mentions, defined_by(instr), *id);
        }
        note_reads(analysis, mentions, read_by_end(analysis, *id), *id);
    }
    return mentions;
}

// By BlockId: the variables that some successor needs.
static VarList *find_live_out(Analysis *analysis) {
    const Lives *lives = analysis->lives;
    Arena *arena = analysis->arena;
    uint32_t blocks = lives->function->blocks.len;
    Mentions *mentions = find_mentions(analysis);
    VarList *live_out = ARENA_ARRAY(arena, VarList, blocks);
    VarId *stops = ARENA_ARRAY(arena, VarId, blocks); // The walk for this variable goes no further back.
    for (VarId var = 1; var < lives->function->vars.len; var++) {
        BlockList pending = mentions[var].exposed;
        VEC_EACH (block, mentions[var].defined)
            stops[*block] = var;
        VEC_EACH (block, pending)
            stops[*block] = var;
        while (pending.len) {
            BlockId block = VEC_POP(&pending);
            VEC_EACH (before, lives->cfg.predecessors[block]) {
                if (live_out[*before].len && VEC_LAST(live_out[*before]) == var) continue;
                VEC_PUSH(arena, &live_out[*before], var);
                if (stops[*before] != var) VEC_PUSH(arena, &pending, *before);
                stops[*before] = var;
            }
        }
    }
    return live_out;
}

// A backward walk through a block. `seen` has every variable that has been in `live`.
typedef struct {
    Arena *arena;
    LiveSet live;
    VarList seen;
} Scan;

static void scan_reads(Scan *scan, VarList vars, VarList *deaths) {
    VEC_EACH (var, vars) {
        if (live_set_has(&scan->live, *var)) continue;
        live_set_add(&scan->live, *var);
        VEC_PUSH(scan->arena, &scan->seen, *var);
        if (deaths) VEC_PUSH(scan->arena, deaths, *var);
    }
}

static void scan_block(Analysis *analysis, Scan *scan, BlockId id, VarList live_out) {
    const Block *block = core_block(analysis->lives->function, id);
    BlockLives *lives = &analysis->lives->blocks[id];
    lives->deaths = ARENA_ARRAY(scan->arena, VarList, block->instrs.len + 1);
    scan->live.stamp++;
    scan->seen.len = 0;
    scan_reads(scan, live_out, nullptr);
    scan_reads(scan, read_by_end(analysis, id), &lives->deaths[block->instrs.len]);
    for (uint32_t i = block->instrs.len; i-- > 0;) {
        const Instr *instr = &block->instrs.items[i];
        VarId defined = defined_by(instr);
        if (analysis->lives->counted[defined] && !live_set_has(&scan->live, defined))
            VEC_PUSH(scan->arena, &lives->deaths[i], defined);
        live_set_remove(&scan->live, defined);
        scan_reads(scan, read_by_instr(analysis, instr), &lives->deaths[i]);
    }
    VEC_EACH (var, scan->seen) {
        if (live_set_has(&scan->live, *var)) VEC_PUSH(scan->arena, &lives->entry, *var);
        live_set_remove(&scan->live, *var);
    }
}

static void find_lost(Analysis *analysis, LiveSet *live, BlockId id, VarList before) {
    BlockLives *block = &analysis->lives->blocks[id];
    live_set_enter(live, block);
    VEC_EACH (var, before) {
        if (analysis->lives->counted[*var] && !live_set_has(live, *var)) {
            VEC_PUSH(analysis->arena, &block->lost, *var);
            live_set_add(live, *var);
        }
    }
}

// What a switch reads dies on the way to each arm, where its tag is known, rather than at the switch.
static void find_lost_by_arms(Analysis *analysis, LiveSet *live, BlockId id, VarList live_out) {
    const Block *block = core_block(analysis->lives->function, id);
    VarList *read = &analysis->lives->blocks[id].deaths[block->instrs.len];
    VEC_EACH (var, *read)
        VEC_PUSH(analysis->arena, &live_out, *var);
    *read = (VarList){};
    VEC_EACH (arm, block->end.arms)
        find_lost(analysis, live, arm->target, live_out);
}

Lives lives_build(Arena *arena, const CoreProgram *program, Layouts *layouts, Function *function) {
    Lives lives = {
        .program = program,
        .layouts = layouts,
        .function = function,
        .cfg = cfg_build(arena, function),
        .definitions = definitions_locate(arena, function),
        .counted = counted_variables(arena, layouts, function),
        .base = ARENA_ARRAY(arena, VarId, function->vars.len),
        .blocks = ARENA_ARRAY(arena, BlockLives, function->blocks.len),
    };
    find_bases(&lives);
    lives.lenders = lenders_find(arena, &lives);
    Analysis analysis = {.arena = arena, .lives = &lives};
    VEC_EACH (param, function->params) {
        if (lives.counted[*param] && core_var(function, *param)->is_slot)
            VEC_PUSH(arena, &analysis.inouts, *param);
    }
    VarList *live_out = find_live_out(&analysis);
    Scan scan = {.arena = arena, .live = live_set_create(arena, function)};
    VEC_EACH (id, lives.cfg.order)
        scan_block(&analysis, &scan, *id, live_out[*id]);
    find_lost(&analysis, &scan.live, 0, function->params);
    VEC_EACH (id, lives.cfg.order) {
        if (core_block(function, *id)->end.kind == END_SWITCH)
            find_lost_by_arms(&analysis, &scan.live, *id, live_out[*id]);
    }
    return lives;
}

LiveSet live_set_create(Arena *arena, const Function *function) {
    return (LiveSet){.stamps = ARENA_ARRAY(arena, uint32_t, function->vars.len), .stamp = 1};
}

void live_set_enter(LiveSet *set, const BlockLives *block) {
    set->stamp++;
    VEC_EACH (var, block->entry)
        live_set_add(set, *var);
}

void live_set_step(LiveSet *set, const BlockLives *block, const Instr *instr, uint32_t index) {
    live_set_add(set, defined_by(instr));
    VEC_EACH (var, block->deaths[index])
        live_set_remove(set, *var);
}
