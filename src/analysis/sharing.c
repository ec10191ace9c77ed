#include "analysis/sharing.h"

#include "analysis/place.h"
#include "core/build.h"
#include "core/lower.h"

// How many instructions are searched from one use, which keeps the analysis linear.
enum { SEARCH_LIMIT = 400 };

// How many calls deep a slice is followed.
enum { CALL_LIMIT = 3 };

typedef struct {
    Arena *arena;
    const Function *function;
    CoreProgram *program;
    Cfg cfg;
    Loops loops;
    Definitions definitions;
    const Instr **reads;   // By VarId: the read whose buffer it holds, or null.
    const Instr **holders; // Likewise: the last cut or node that it is made from, or else the read.
    uint32_t *seen, stamp; // By BlockId.
    SharedWriteList found;
} Sharing;

typedef enum { CHANGE_NONE, CHANGE_IN_PLACE, CHANGE_OTHER } Change;

static bool is_sequence(const Type *type) {
    return type_is_storage(type) && !type_is_boxed(type);
}

static Change change_by(const Sharing *sharing, const Instr *instr, const Instr *read) {
    const Operand *place = &read->args.items[0];
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *changed = &instr->args.items[i];
        if (!changes_place(sharing->function, instr, i)) continue;
        if (place_holds(&sharing->definitions, place, changed)) {
            const Type *type = core_var_type(sharing->function, read->result);
            return write_needs_exclusive(instr, changed, place->steps.len, type) ? CHANGE_IN_PLACE
                                                                                 : CHANGE_OTHER;
        }
        if (place_holds(&sharing->definitions, changed, place)) return CHANGE_OTHER;
    }
    return CHANGE_NONE;
}

static BlockId block_of(const Sharing *sharing, const Instr *instr) {
    return sharing->definitions.block[instr->result];
}

static bool comes_before(const Sharing *sharing, const Instr *one, const Instr *other) {
    BlockId first = block_of(sharing, one), second = block_of(sharing, other);
    return first == second ? one < other : sharing->cfg.position[first] < sharing->cfg.position[second];
}

static bool loop_holds(const Sharing *sharing, BlockId loop, BlockId block) {
    BlockId inner = sharing->loops.innermost[block];
    while (inner != NO_BLOCK && inner != loop)
        inner = sharing->loops.outer[inner];
    return inner != NO_BLOCK;
}

// Whether the block `to` is reached from `from` whichever way the branches between them go.
static bool always_reaches(const Sharing *sharing, BlockId from, BlockId to, uint32_t *steps) {
    if (from == to) return true;
    const Terminator *end = &core_block(sharing->function, from)->end;
    if (++*steps > SEARCH_LIMIT || end->kind == END_RETURN) return false;
    for (uint32_t i = 0; i < successor_count(end); i++) {
        BlockId next = successor_at(end, i);
        if (sharing->cfg.position[next] <= sharing->cfg.position[from]
            || !always_reaches(sharing, next, to, steps))
            return false;
    }
    return true;
}

static bool follows(const Sharing *sharing, BlockId from, BlockId to) {
    BlockId loop = sharing->loops.innermost[to];
    if (loop != NO_BLOCK && !loop_holds(sharing, loop, from) && loop_always_reaches(&sharing->cfg, loop, to))
        to = loop;
    return always_reaches(sharing, from, to, &(uint32_t){0});
}

static void note(Sharing *sharing, SharedWrite shared) {
    if (!shared.write || change_by(sharing, shared.write, shared.read) != CHANGE_IN_PLACE) return;
    BlockId written = block_of(sharing, shared.write);
    shared.repeats = loop_holds(sharing, sharing->loops.innermost[block_of(sharing, shared.read)], written);
    shared.follows = follows(sharing, block_of(sharing, shared.holder), written);
    VEC_PUSH(sharing->arena, &sharing->found, shared);
}

// Only the first change after the read can copy, so this walks back from instruction `end` of a block.
static const Instr *first_change(Sharing *sharing, const Instr *read, BlockId start, uint32_t end) {
    const Instr *first = nullptr;
    BlockList pending = {};
    uint32_t steps = 0;
    sharing->stamp++;
    for (BlockId id = start;; id = VEC_POP(&pending), end = core_block(sharing->function, id)->instrs.len) {
        const Instr *instrs = core_block(sharing->function, id)->instrs.items;
        for (; end > 0 && &instrs[end - 1] != read; end--) {
            const Instr *instr = &instrs[end - 1];
            if (++steps > SEARCH_LIMIT) return nullptr;
            if (change_by(sharing, instr, read) && (!first || comes_before(sharing, instr, first)))
                first = instr;
        }
        VEC_EACH (before, sharing->cfg.predecessors[id]) {
            if (end > 0 || sharing->seen[*before] == sharing->stamp) continue;
            sharing->seen[*before] = sharing->stamp;
            VEC_PUSH(sharing->arena, &pending, *before);
        }
        if (pending.len == 0 || ++steps > SEARCH_LIMIT) return pending.len ? nullptr : first;
    }
}

// The nearest change of the place after `store`, before its slot is made anew.
static const Instr *next_change(Sharing *sharing, const Instr *read, const Instr *store) {
    BlockList queue = {};
    VEC_PUSH(sharing->arena, &queue, block_of(sharing, store));
    sharing->stamp++;
    for (uint32_t next = 0, steps = 0; next < queue.len; next++) {
        const Block *block = core_block(sharing->function, queue.items[next]);
        uint32_t i = next ? 0 : (uint32_t)(store - block->instrs.items) + 1;
        for (; i < block->instrs.len && block->instrs.items[i].result != read->args.items[0].var; i++) {
            if (++steps > SEARCH_LIMIT) return nullptr;
            if (change_by(sharing, &block->instrs.items[i], read)) return &block->instrs.items[i];
        }
        for (uint32_t arm = 0; i == block->instrs.len && arm < successor_count(&block->end); arm++) {
            BlockId successor = successor_at(&block->end, arm);
            if (sharing->seen[successor] != sharing->stamp) VEC_PUSH(sharing->arena, &queue, successor);
            sharing->seen[successor] = sharing->stamp;
        }
    }
    return nullptr;
}

static bool is_primitive(const Instr *instr, Primitive primitive) {
    return instr->op == OP_PRIMITIVE && instr->primitive == primitive;
}

// Whether its result holds the buffer that its operand does.
static bool passes_on(const Function *function, const Instr *instr) {
    return instr->op == OP_COPY || instr->op == OP_SHARE || instr->op == OP_CUT
           || (instr->op == OP_CONSTRUCT && type_is_boxed(core_var_type(function, instr->result)))
           || is_primitive(instr, PRIM_STRING_BYTES) || is_primitive(instr, PRIM_BYTES_STRING)
           || is_primitive(instr, PRIM_ARRAY_FREEZE);
}

static bool cuts_by_call(const Sharing *sharing, const Function *caller, const Instr *call, uint32_t index,
                         uint32_t calls);

static bool is_part_of(const Sharing *sharing, const Function *function, const Instr **definitions, VarId var,
                       VarId whole, uint32_t calls) {
    for (const Instr *instr; (instr = definitions[var]);) {
        uint32_t i = 0;
        while (instr->op != OP_CUT && instr->op != OP_COPY && i < instr->args.len
               && !cuts_by_call(sharing, function, instr, i, calls))
            i++;
        if (i == instr->args.len) return false;
        var = instr->args.items[i].var;
    }
    return var == whole;
}

// Whether it is a call that always gives back a part of the slice `index`. Generic code is judged by itself
// and by the library, so that its verdict can be cached.
static bool cuts_by_call(const Sharing *sharing, const Function *caller, const Instr *call, uint32_t index,
                         uint32_t calls) {
    const Type *type = core_var_type(caller, call->result);
    Function *callee = call->callee;
    if (call->op != OP_CALL || calls == 0 || callee->kind != FUNCTION_BODY
        || type_builtin(type) != BUILTIN_SLICE || type != core_var_type(caller, call->args.items[index].var))
        return false;
    if (sharing->program->stage == STAGE_GENERIC) {
        if (!function_is_standard(sharing->program, callee)) return false;
        lower_body(sharing->program, callee);
    }
    const Instr **definitions = definitions_find(sharing->arena, callee);
    bool returns = false;
    VEC_EACH (block, callee->blocks) {
        const Terminator *end = &(*block)->end;
        if (end->kind != END_RETURN) continue;
        if (!is_part_of(sharing, callee, definitions, end->args.items[0].var, callee->params.items[index],
                        calls - 1))
            return false;
        returns = true;
    }
    return returns;
}

// A `unique` variable is held to more: its cuts are also followed into flat values and other variables.
static bool wraps_unique_cut(const Sharing *sharing, const Instr *instr, VarId var) {
    const Operand *place = &sharing->reads[var]->args.items[0];
    return (instr->op == OP_CONSTRUCT || instr->op == OP_SLOT) && holder_is_cut(sharing->holders[var])
           && place->steps.len == 0 && core_var(sharing->function, place->var)->is_unique;
}

static void visit_use(Sharing *sharing, VarId var, BlockId block, const Instr *user) {
    InstrList instrs = core_block(sharing->function, block)->instrs;
    SharedWrite shared = {sharing->reads[var], sharing->holders[var], user};
    // A write takes its value before it lets go of the old one.
    uint32_t end = user ? (uint32_t)(user - instrs.items) + (user->op != OP_WRITE) : instrs.len;
    shared.write = first_change(sharing, shared.read, block, end);
    if (user && !shared.write && !change_by(sharing, user, shared.read)) {
        bool stores = is_primitive(user, PRIM_ARRAY_PUSH)
                      || (user->op == OP_WRITE && shared.holder->op == OP_CONSTRUCT);
        if (stores) shared.write = next_change(sharing, shared.read, user);
        shared.is_stored = true;
    }
    note(sharing, shared);
}

static void visit_instr(Sharing *sharing, BlockId block, const Instr *instr) {
    if (instr->op == OP_READ && is_sequence(core_var_type(sharing->function, instr->result)))
        sharing->reads[instr->result] = sharing->holders[instr->result] = instr;
    // Counting reads a length early, and a drop only ends a scope.
    if (instr->op == OP_DROP || is_primitive(instr, PRIM_ARRAY_LENGTH)
        || is_primitive(instr, PRIM_SLICE_LENGTH))
        return;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        VarId var = instr->args.items[i].var;
        if (!sharing->reads[var]) continue;
        // A variable that is changed may hold anything from then on.
        if (changes_place(sharing->function, instr, i)) {
            sharing->reads[var] = nullptr;
            continue;
        }
        bool is_sure = passes_on(sharing->function, instr)
                       || cuts_by_call(sharing, sharing->function, instr, i, CALL_LIMIT);
        if (is_sure || wraps_unique_cut(sharing, instr, var)) {
            bool is_new = is_sure && (holder_is_cut(instr) || instr->op == OP_CONSTRUCT);
            sharing->reads[instr->result] = sharing->reads[var];
            sharing->holders[instr->result] = is_new ? instr : sharing->holders[var];
        }
        bool picks_other =
            instr->op == OP_FIELD && !is_sequence(core_var_type(sharing->function, instr->result));
        if (instr->op != OP_COPY && !picks_other) visit_use(sharing, var, block, instr);
    }
}

static bool changes_any_storage(const CoreProgram *program, const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++) {
                const Operand *place = &instr->args.items[i];
                if (changes_place(function, instr, i)
                    && (place->steps.len || is_sequence(core_operand_type(program, function, place))))
                    return true;
            }
    return false;
}

SharedWriteList shared_writes_find(Arena *arena, CoreProgram *program, const Function *function) {
    if (!changes_any_storage(program, function)) return (SharedWriteList){};
    Sharing sharing = {
        .arena = arena,
        .function = function,
        .program = program,
        .holders = ARENA_ARRAY(arena, const Instr *, function->vars.len),
        .cfg = cfg_build(arena, function),
        .definitions = definitions_locate(arena, function),
        .reads = ARENA_ARRAY(arena, const Instr *, function->vars.len),
        .seen = ARENA_ARRAY(arena, uint32_t, function->blocks.len),
    };
    sharing.loops = loops_build(arena, function, &sharing.cfg);
    VEC_EACH (id, sharing.cfg.order) {
        const Block *block = core_block(function, *id);
        VEC_EACH (instr, block->instrs)
            visit_instr(&sharing, *id, instr);
        VEC_EACH (operand, block->end.args)
            if (sharing.reads[operand->var]) visit_use(&sharing, operand->var, *id, nullptr);
    }
    return sharing.found;
}
