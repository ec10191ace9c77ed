#include "core/cfg.h"

uint32_t successor_count(const Terminator *end) {
    if (end->kind == END_SWITCH) return end->arms.len;
    return end->kind == END_JUMP ? 1 : 0;
}

BlockId successor_at(const Terminator *end, uint32_t index) {
    return end->kind == END_SWITCH ? end->arms.items[index].target : end->target;
}

void successor_set(Terminator *end, uint32_t index, BlockId target) {
    *(end->kind == END_SWITCH ? &end->arms.items[index].target : &end->target) = target;
}

// A depth-first search from the entry. Preorder numbers count from 1, so that 0 is "not reached".
typedef struct {
    const Function *function;
    uint32_t *number; // By block.
    BlockId *block;   // By number.
    uint32_t *parent; // By number.
    uint32_t reached;
    BlockId *next_in_order; // The order is filled from its end.
} Search;

static void search_from(Search *search, BlockId block, uint32_t parent) {
    uint32_t number = ++search->reached;
    search->number[block] = number;
    search->block[number] = block;
    search->parent[number] = parent;
    // The last arm is searched first, which puts the first arm first in the order.
    const Terminator *end = &search->function->blocks.items[block]->end;
    for (uint32_t i = successor_count(end); i-- > 0;)
        if (!search->number[successor_at(end, i)]) search_from(search, successor_at(end, i), number);
    *--search->next_in_order = block;
}

static Search search_function(Arena *arena, const Function *function) {
    uint32_t count = function->blocks.len;
    Search search = {
        .function = function,
        .number = ARENA_ARRAY(arena, uint32_t, count),
        .block = ARENA_ARRAY(arena, BlockId, count + 1),
        .parent = ARENA_ARRAY(arena, uint32_t, count + 1),
        .next_in_order = ARENA_ARRAY(arena, BlockId, count) + count,
    };
    search_from(&search, 0, 0);
    return search;
}

static BlockList search_order(const Search *search) {
    return (BlockList){search->next_in_order, search->reached, search->reached};
}

BlockList cfg_order(Arena *arena, const Function *function) {
    Search search = search_function(arena, function);
    return search_order(&search);
}

// Lengauer and Tarjan's method, over preorder numbers. The simpler iterative one is quadratic on a long chain
// of guards that all reach one join point.
typedef struct {
    uint32_t semi, ancestor, least, dominator, bucket, next_in_bucket;
} Vertex;

static uint32_t least_on_path(Vertex *vertices, uint32_t number) {
    Vertex *vertex = &vertices[number];
    if (vertex->ancestor && vertices[vertex->ancestor].ancestor) {
        uint32_t above = least_on_path(vertices, vertex->ancestor);
        if (vertices[above].semi < vertices[vertex->least].semi) vertex->least = above;
        vertex->ancestor = vertices[vertex->ancestor].ancestor;
    }
    return vertex->least;
}

static void find_dominators(Arena *arena, const Search *search, Cfg *cfg) {
    Vertex *vertices = ARENA_ARRAY(arena, Vertex, search->reached + 1);
    for (uint32_t n = 1; n <= search->reached; n++)
        vertices[n] = (Vertex){.semi = n, .least = n};

    for (uint32_t n = search->reached; n > 1; n--) {
        Vertex *vertex = &vertices[n];
        VEC_EACH (from, cfg->predecessors[search->block[n]]) {
            uint32_t semi = vertices[least_on_path(vertices, search->number[*from])].semi;
            if (semi < vertex->semi) vertex->semi = semi;
        }
        vertex->next_in_bucket = vertices[vertex->semi].bucket;
        vertices[vertex->semi].bucket = n;

        uint32_t parent = vertex->ancestor = search->parent[n];
        for (uint32_t v = vertices[parent].bucket; v; v = vertices[v].next_in_bucket) {
            uint32_t least = least_on_path(vertices, v);
            vertices[v].dominator = vertices[least].semi < vertices[v].semi ? least : parent;
        }
        vertices[parent].bucket = 0;
    }
    for (uint32_t n = 2; n <= search->reached; n++) {
        Vertex *vertex = &vertices[n];
        if (vertex->dominator != vertex->semi) vertex->dominator = vertices[vertex->dominator].dominator;
        cfg->dominator[search->block[n]] = search->block[vertex->dominator];
    }
}

static uint32_t number_subtree(Cfg *cfg, BlockId block, uint32_t next) {
    cfg->enter[block] = next++;
    VEC_EACH (child, cfg->dominated[block])
        next = number_subtree(cfg, *child, next);
    return cfg->leave[block] = next;
}

Cfg cfg_build(Arena *arena, const Function *function) {
    uint32_t count = function->blocks.len;
    Search search = search_function(arena, function);
    Cfg cfg = {
        .order = search_order(&search),
        .position = ARENA_ARRAY(arena, uint32_t, count),
        .predecessors = ARENA_ARRAY(arena, BlockList, count),
        .dominator = ARENA_ARRAY(arena, BlockId, count),
        .dominated = ARENA_ARRAY(arena, BlockList, count),
        .enter = ARENA_ARRAY(arena, uint32_t, count),
        .leave = ARENA_ARRAY(arena, uint32_t, count),
    };
    for (BlockId block = 0; block < count; block++)
        cfg.position[block] = cfg.dominator[block] = NO_BLOCK;
    for (uint32_t i = 0; i < cfg.order.len; i++) {
        BlockId block = cfg.order.items[i];
        cfg.position[block] = i;
        const Terminator *end = &function->blocks.items[block]->end;
        for (uint32_t s = 0; s < successor_count(end); s++)
            VEC_PUSH(arena, &cfg.predecessors[successor_at(end, s)], block);
    }
    find_dominators(arena, &search, &cfg);
    VEC_EACH (block, cfg.order)
        if (*block != 0) VEC_PUSH(arena, &cfg.dominated[cfg.dominator[*block]], *block);
    number_subtree(&cfg, 0, 0);
    return cfg;
}

bool cfg_dominates(const Cfg *cfg, BlockId above, BlockId below) {
    return cfg->enter[above] <= cfg->enter[below] && cfg->enter[below] < cfg->leave[above];
}

bool cfg_is_loop_header(const Cfg *cfg, BlockId block) {
    BlockList from = cfg->predecessors[block];
    return from.len > 0 && cfg->position[VEC_LAST(from)] >= cfg->position[block];
}

// It writes only what changes, since threads may read one function at once.
static void visit_use(VarId *use, UseVisitor *visit, void *user) {
    VarId name = visit(user, *use);
    if (name != *use) *use = name;
}

void operands_visit(OperandList operands, UseVisitor *visit, void *user) {
    VEC_EACH (operand, operands) {
        visit_use(&operand->var, visit, user);
        VEC_EACH (step, operand->steps) {
            if (step->kind != STEP_FIELD) visit_use(&step->index, visit, user);
            if (step->kind == STEP_CUT) visit_use(&step->end, visit, user);
        }
    }
}

void function_visit_uses(const Function *function, UseVisitor *visit, void *user) {
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs)
            operands_visit(instr->args, visit, user);
        operands_visit((*block)->end.args, visit, user);
    }
}

static VarId rename_use(void *names, VarId use) {
    VarId name = ((VarId *)names)[use];
    return name != NO_VAR ? name : use;
}

void operands_rename(OperandList operands, VarId *names) {
    operands_visit(operands, rename_use, names);
}

void function_rename_uses(Function *function, VarId *names) {
    function_visit_uses(function, rename_use, names);
}

uint32_t function_length(const Function *function) {
    uint32_t length = 0;
    VEC_EACH (block, function->blocks)
        length += (*block)->instrs.len + 1;
    return length;
}

static VarId count_use(void *counts, VarId use) {
    ((uint32_t *)counts)[use]++;
    return use;
}

uint32_t *function_count_uses(Arena *arena, const Function *function) {
    uint32_t *counts = ARENA_ARRAY(arena, uint32_t, function->vars.len);
    function_visit_uses(function, count_use, counts);
    return counts;
}

Instr *block_tail_call(const Block *block) {
    if (block->end.kind != END_RETURN || block->instrs.len == 0) return nullptr;
    Instr *last = &VEC_LAST(block->instrs);
    bool is_call = (last->op == OP_CALL || last->op == OP_APPLY) && !last->keeps_frame;
    return is_call && last->result == block->end.args.items[0].var ? last : nullptr;
}

InstrList block_take_instrs(Arena *arena, Block *block) {
    InstrList taken = block->instrs;
    block->instrs = (InstrList){ARENA_ARRAY(arena, Instr, taken.len), 0, taken.len};
    return taken;
}

OperandList operands_copy(Arena *arena, OperandList operands) {
    VEC_UNSHARE(arena, &operands);
    VEC_EACH (operand, operands)
        VEC_UNSHARE(arena, &operand->steps);
    return operands;
}

Instr instr_copy(Arena *arena, const Instr *instr) {
    Instr copy = *instr;
    copy.args = operands_copy(arena, instr->args);
    VEC_UNSHARE(arena, &copy.type_args);
    return copy;
}

Terminator terminator_copy(Arena *arena, const Terminator *end) {
    Terminator copy = *end;
    copy.args = operands_copy(arena, end->args);
    VEC_UNSHARE(arena, &copy.arms);
    VEC_EACH (arm, copy.arms)
        VEC_UNSHARE(arena, &arm->keys);
    return copy;
}

Block *block_copy(Arena *arena, const Block *block) {
    Block *copy = arena_copy(arena, block, sizeof *block);
    VEC_UNSHARE(arena, &copy->params);
    VEC_UNSHARE(arena, &copy->instrs);
    VEC_EACH (instr, copy->instrs)
        *instr = instr_copy(arena, instr);
    copy->end = terminator_copy(arena, &block->end);
    return copy;
}

Function *function_copy(Arena *arena, const Function *function) {
    Function *copy = arena_copy(arena, function, sizeof *function);
    VEC_UNSHARE(arena, &copy->params);
    VEC_UNSHARE(arena, &copy->vars);
    VEC_UNSHARE(arena, &copy->blocks);
    VEC_EACH (block, copy->blocks)
        *block = block_copy(arena, *block);
    return copy;
}

static void compact_blocks(Arena *scratch, Function *function) {
    BlockList order = cfg_order(scratch, function);
    BlockId *renumbered = ARENA_ARRAY(scratch, BlockId, function->blocks.len);
    Block **old = arena_copy(scratch, function->blocks.items, function->blocks.len * sizeof *old);
    for (uint32_t i = 0; i < order.len; i++) {
        renumbered[order.items[i]] = i;
        function->blocks.items[i] = old[order.items[i]];
    }
    function->blocks.len = order.len;
    VEC_EACH (block, function->blocks) {
        Terminator *end = &(*block)->end;
        for (uint32_t i = 0; i < successor_count(end); i++)
            successor_set(end, i, renumbered[successor_at(end, i)]);
    }
}

typedef struct {
    Function *function;
    const Var *old;
    VarId *renumbered;
} Renumbering;

static void renumber_definition(Renumbering *renumbering, VarId *var) {
    Function *function = renumbering->function;
    function->vars.items[function->vars.len] = renumbering->old[*var];
    *var = renumbering->renumbered[*var] = function->vars.len++;
}

static VarId renumber_use(void *user, VarId use) {
    Renumbering *renumbering = user;
    use = renumbering->renumbered[use];
    if (use == NO_VAR) internal_error("`%s` uses an undefined variable", renumbering->function->name->text);
    return use;
}

static void compact_vars(Arena *scratch, Function *function) {
    Renumbering renumbering = {
        .function = function,
        .old = arena_copy(scratch, function->vars.items, function->vars.len * sizeof(Var)),
        .renumbered = ARENA_ARRAY(scratch, VarId, function->vars.len),
    };
    function->vars.len = 1;
    VEC_EACH (param, function->params)
        renumber_definition(&renumbering, param);
    VEC_EACH (block, function->blocks) {
        VEC_EACH (param, (*block)->params)
            renumber_definition(&renumbering, param);
        VEC_EACH (instr, (*block)->instrs)
            renumber_definition(&renumbering, &instr->result);
    }
    function_visit_uses(function, renumber_use, &renumbering);
}

void function_compact(Function *function) {
    if (function->blocks.len == 0) return;
    Arena *scratch = arena_create();
    compact_blocks(scratch, function);
    compact_vars(scratch, function);
    arena_destroy(scratch);
}
