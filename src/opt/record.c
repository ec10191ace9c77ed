#include "opt/record.h"

#include "analysis/graph.h"
#include "core/build.h"
#include "core/cfg.h"
#include "core/recording.h"
#include "opt/counters.h"

typedef struct {
    Function *function;
    Symbol module;
    Counters counters;
    uint32_t first_tally; // The `tag` of its first counter's instruction.
} Counted;

struct Recorder {
    CoreProgram *program;
    Arena *arena;
    Vec(Counted) functions;
    uint32_t tallies;
    Recording *recording;
    Vec(ProfileTransfer) to_tallies; // Each `to` is a tally, whose cell is not known yet.
};

static void prepend_tally(CoreProgram *program, Function *function, BlockId block, uint32_t tag) {
    Builder builder = {program, function, block, function->span};
    InstrList rest = block_take_instrs(program->context->arena, core_block(function, block));
    build_instr(&builder, types_builtin(program->types)->unit,
                (Instr){OP_PRIMITIVE, .primitive = PRIM_TALLY, .tag = tag});
    VEC_EACH (instr, rest)
        build_append(&builder, *instr);
}

static void instrument(Recorder *recorder, Function *function) {
    CoreProgram *program = recorder->program;
    const Module *module = function->definition ? function->definition->module : program->source->root;
    Counted counted = {function, module->name, counters_find(recorder->arena, function), recorder->tallies};
    VEC_PUSH(recorder->arena, &recorder->functions, counted);
    prepend_tally(program, function, 0, recorder->tallies++);
    VEC_EACH (arm, counted.counters.arms) {
        Builder builder = {program, function, core_add_block(program, function), (*arm)->span};
        build_jump(&builder, (*arm)->target, (VarList){});
        (*arm)->target = builder.block;
        prepend_tally(program, function, builder.block, recorder->tallies++);
    }
}

Recorder *record_begin(CoreProgram *program) {
    Arena *arena = program->context->arena;
    Recorder *recorder = ARENA_NEW(arena, Recorder, program, arena, .recording = ARENA_NEW(arena, Recording));
    graph_prune(program);
    VEC_EACH (function, program->functions)
        if (function_is_counted(*function)) instrument(recorder, *function);
    return recorder;
}

// The choice of cells for one optimised function.
typedef struct {
    Recorder *recorder;
    Function *function;
    Cfg cfg;
    uint32_t *cells;  // By block: one more than the cell that will hold its count, or 0.
    BlockId *busiest; // By block: the arm whose count is what the others leave, or 0.
} Flow;

static uint32_t add_cell(Recorder *recorder, uint64_t value) {
    VEC_PUSH(recorder->arena, &recorder->recording->cells, value);
    return recorder->recording->cells.len - 1;
}

static bool has_own_blocks(const Flow *flow, const Terminator *decision) {
    VEC_EACH (arm, decision->arms)
        if (flow->cfg.predecessors[arm->target].len > 1) return false;
    return true;
}

// The arm that is best not counted: the heaviest, or else one that stays in the loop that the decision heads.
static BlockId busiest_target(const Flow *flow, BlockId block) {
    const Terminator *decision = &core_block(flow->function, block)->end;
    BlockId latch = cfg_is_loop_header(&flow->cfg, block) ? VEC_LAST(flow->cfg.predecessors[block]) : block;
    const Arm *busiest = decision->arms.items;
    VEC_EACH (arm, decision->arms)
        if (arm->weight.value > busiest->weight.value
            || (arm->weight.value == busiest->weight.value && cfg_dominates(&flow->cfg, arm->target, latch)))
            busiest = arm;
    return busiest->target;
}

static bool is_only_jumped_to(const Flow *flow, BlockId block) {
    VEC_EACH (from, flow->cfg.predecessors[block])
        if (core_block(flow->function, *from)->end.kind != END_JUMP) return false;
    return block != 0 && !cfg_is_loop_header(&flow->cfg, block);
}

static uint32_t cell_of(Flow *flow, BlockId block);

static void transfer(Flow *flow, uint32_t to, BlockId from, bool subtracts) {
    ProfileTransfer step = {to, cell_of(flow, from), subtracts};
    VEC_PUSH(flow->recorder->arena, &flow->recorder->recording->transfers, step);
}

static uint32_t cell_of(Flow *flow, BlockId block) {
    if (flow->cells[block]) return flow->cells[block] - 1;
    uint32_t cell = add_cell(flow->recorder, 0);
    flow->cells[block] = cell + 1;
    BlockList from = flow->cfg.predecessors[block];
    const Terminator *above = from.len == 1 ? &core_block(flow->function, from.items[0])->end : nullptr;
    if (is_only_jumped_to(flow, block)) {
        VEC_EACH (jump, from)
            transfer(flow, cell, *jump, false);
    } else if (above && flow->busiest[from.items[0]] == block) {
        transfer(flow, cell, from.items[0], false);
        VEC_EACH (arm, above->arms)
            if (arm->target != block) transfer(flow, cell, arm->target, true);
    } else {
        prepend_tally(flow->recorder->program, flow->function, block, cell);
    }
    return cell;
}

typedef struct {
    BlockId block;
    uint32_t tally;
} Site;

static void place_counters(Recorder *recorder, Function *function) {
    Arena *scratch = arena_create();
    Flow flow = {recorder, function, cfg_build(scratch, function),
                 ARENA_ARRAY(scratch, uint32_t, function->blocks.len),
                 ARENA_ARRAY(scratch, BlockId, function->blocks.len)};
    Vec(Site) sites = {};
    for (BlockId id = 0; id < function->blocks.len; id++) {
        Block *block = core_block(function, id);
        InstrList instrs = block->instrs;
        block->instrs.len = 0;
        VEC_EACH (instr, instrs) {
            if (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_TALLY)
                VEC_PUSH(scratch, &sites, (Site){id, instr->tag});
            else
                block->instrs.items[block->instrs.len++] = *instr;
        }
        if (block->end.arms.len > 0 && has_own_blocks(&flow, &block->end))
            flow.busiest[id] = busiest_target(&flow, id);
    }
    VEC_EACH (site, sites)
        VEC_PUSH(recorder->arena, &recorder->to_tallies,
                 (ProfileTransfer){site->tally, cell_of(&flow, site->block)});
    function_compact(function);
    arena_destroy(scratch);
}

static uint32_t add_bytes(Recorder *recorder, const void *bytes, size_t size) {
    uint32_t first = recorder->recording->cells.len;
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        add_cell(recorder, 0);
    memcpy(recorder->recording->cells.items + first, bytes, size);
    return first;
}

static void add_record(Recorder *recorder, const Counted *counted, uint32_t *cell_of_tally) {
    Symbol name = counted->function->name;
    uint32_t length = counters_length(&counted->counters);
    Usage usage = counted->function->usage;
    ProfileRecord record = {name->len, length, counted->counters.hash, usage.definition_hash,
                            usage.solver_steps};
    add_bytes(recorder, &record, sizeof record);
    add_bytes(recorder, name->text, name->len + 1);
    add_bytes(recorder, counted->counters.prices, length * sizeof(uint64_t));
    for (uint32_t i = 0; i < length; i++)
        cell_of_tally[counted->first_tally + i] = add_cell(recorder, 0);
}

static int compare_counted(const void *left, const void *right) {
    const Counted *first = left;
    const Counted *second = right;
    int order = strcmp(first->module->text, second->module->text);
    return order ? order : strcmp(first->function->name->text, second->function->name->text);
}

static void add_files(Recorder *recorder) {
    Recording *recording = recorder->recording;
    recording->first_file = recording->cells.len;
    VEC_SORT(recorder->functions, compare_counted);
    uint32_t *cell_of_tally = ARENA_ARRAY(recorder->arena, uint32_t, recorder->tallies);
    uint32_t header = 0;
    VEC_EACH (counted, recorder->functions) {
        if (recording->modules.len == 0 || VEC_LAST(recording->modules) != counted->module) {
            ProfileHeader empty = {.version = PROFILE_VERSION};
            memcpy(empty.magic, PROFILE_MAGIC, sizeof empty.magic);
            header = add_bytes(recorder, &empty, sizeof empty);
            VEC_PUSH(recorder->arena, &recording->modules, counted->module);
        }
        add_record(recorder, counted, cell_of_tally);
        ((ProfileHeader *)&recording->cells.items[header])->size =
            (recording->cells.len - header) * sizeof(uint64_t);
    }
    VEC_EACH (step, recorder->to_tallies)
        VEC_PUSH(recorder->arena, &recording->transfers,
                 (ProfileTransfer){cell_of_tally[step->to], step->from});
}

void record_finish(Recorder *recorder, const char *folder) {
    VEC_EACH (function, recorder->program->functions)
        if (function_is_counted(*function)) place_counters(recorder, *function);
    add_files(recorder);
    recorder->recording->folder = folder;
    recorder->program->recording = recorder->recording;
}
