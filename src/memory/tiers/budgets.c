// Budgets: proves an upper bound on the bytes that a region holds.
//
// The bound of a piece of code is that of its costliest path, where a loop counts as all of its body times
// the most rounds that it can take. Constants are followed into callees and decide their branches, which
// bounds a recursion that is called with a literal. So are the ranges of numbers, which start from what the
// prover knows of parameters, and bound counted loops and the lengths of arrays.
#include "memory/tiers/plan.h"

#include "analysis/ranges.h"
#include "core/build.h"
#include "core/eval.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_DEPTH = 1100, MAX_STEPS = 1000000, FLOAT_DIGITS_ROOM = 32 };

typedef struct {
    uint64_t bytes;
    Label unbounded; // Its text is null where there is a bound.
    const Constant *result;
} Bound;

typedef struct {
    Arena *scratch;
    const TierPlan *plan;
    Map known; // To a Known, from a hash of its call.
    uint32_t depth;
    uint64_t steps;
} Prover;

// One function, called with some constants; or one region of it.
typedef struct {
    Prover *prover;
    const Flow *flow;
    Kinds routed;
    ScopeId scope;
    const Constant **values; // By VarId, where it is known.
    Interval *ranges;        // By VarId, of an integer.
    AstAmount *rounds;       // By BlockId.
    uint32_t *entries;       // By BlockId: how many edges into it can be taken.
    uint64_t *bytes;         // By BlockId.
    Bound bound;
} Frame;

typedef struct {
    const Flow *flow;
    Kinds routed;
    const Constant **arguments;
    Bound bound;
    const Interval *ranges; // Of the arguments, or null.
} Known;

static Bound bound_of_call(Prover *prover, Known call, Span span);

static uint64_t add(uint64_t left, uint64_t right) {
    return left > UINT64_MAX - right ? UINT64_MAX : left + right;
}

static void give_up(Frame *frame, Label why) {
    if (!frame->bound.unbounded.text) frame->bound.unbounded = why;
}

// What the standard library does is best shown at the user's call of it.
static void adopt_failure(Frame *frame, Label why, Span call) {
    if (!why.text) return;
    give_up(frame, is_standard(frame->prover->plan->program, why.span) ? (Label){call, why.text} : why);
}

// A block that comes before some test of the loop runs once more than the body does.
static bool runs_once_more(const Flow *flow, BlockId loop, BlockId block) {
    const Cfg *cfg = &flow->lives.cfg;
    for (BlockId id = block; id < flow->function->blocks.len; id++) {
        const Terminator *end = &core_block(flow->function, id)->end;
        if (flow->loops.innermost[id] != loop) continue;
        for (uint32_t i = 0; i < successor_count(end); i++) {
            BlockId next = successor_at(end, i);
            if (flow->loops.innermost[next] != loop && flow->loops.outer[next] != loop
                && cfg_dominates(cfg, loop, id))
                return true;
        }
    }
    return false;
}

// What is allocated in a loop is charged to the header of the outermost one.
static void charge(Frame *frame, BlockId block, uint64_t bytes, Span span) {
    const Flow *flow = frame->flow;
    BlockId start = flow->scopes.items[frame->scope].start.block;
    for (BlockId loop = flow->loops.innermost[block]; bytes && loop != NO_BLOCK && loop > start;
         loop = flow->loops.outer[loop]) {
        AstAmount rounds = frame->rounds[loop];
        if (!rounds.present) give_up(frame, (Label){span, "this allocates in a loop of unknown length"});
        if (__builtin_mul_overflow(bytes, add(rounds.value, runs_once_more(flow, loop, block)), &bytes))
            bytes = UINT64_MAX;
        block = loop;
    }
    frame->bytes[block] = add(frame->bytes[block], bytes);
}

static const Constant **arguments_of(const Frame *frame, const Instr *instr, bool *all_known) {
    const Constant **arguments = ARENA_ARRAY(frame->prover->scratch, const Constant *, instr->args.len);
    *all_known = true;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        arguments[i] = frame->values[instr->args.items[i].var];
        *all_known &= arguments[i] != nullptr;
    }
    return arguments;
}

static bool is_scalar(const Constant *constant) {
    return constant
           && (constant->kind == CONSTANT_BITS
               || (constant->kind == CONSTANT_CONSTRUCT && !constant->items.len));
}

static uint64_t scalar_of(const Constant *constant) {
    return constant->kind == CONSTANT_BITS ? constant->value.bits : constant->tag;
}

static const Constant *value_of(const Frame *frame, const Instr *instr) {
    CoreProgram *program = frame->prover->plan->program;
    const Type *type = core_var_type(frame->flow->function, instr->result);
    if (instr->op == OP_CONSTANT) return instr->constant;
    if (instr->op == OP_GLOBAL) return instr->callee->value;
    if (instr->op == OP_COPY) return frame->values[first_operand(instr)];
    if (instr->op == OP_CONSTRUCT && !instr->args.len) return constant_tag(program, type, instr->tag);
    if (instr->op != OP_PRIMITIVE) return nullptr;
    bool all_known;
    const Constant **arguments = arguments_of(frame, instr, &all_known);
    return all_known ? eval_fold(program, instr, type, arguments) : nullptr;
}

static bool is_counted(const Frame *frame, const Site *site) {
    if (!frame->scope) return site->routable && site->kind & frame->routed;
    return site->scope == frame->scope
           || (site->on_stack && frame->flow->region_at[position_of(frame->flow, site->at)] == frame->scope);
}

static void charge_site(Frame *frame, const Site *site) {
    const Instr *instr = site->instr;
    uint64_t elements = is_primitive(instr, PRIM_FLOAT_DIGITS) ? FLOAT_DIGITS_ROOM : instr->args.len;
    if (is_primitive(instr, PRIM_ARRAY_FILLED) && frame->values[first_operand(instr)])
        elements = scalar_of(frame->values[first_operand(instr)]);
    else if (is_primitive(instr, PRIM_ARRAY_FILLED) && frame->ranges[first_operand(instr)].most <= UINT32_MAX)
        elements = (uint64_t)MAX(frame->ranges[first_operand(instr)].most, 0);
    else if (changes_buffer(instr))
        give_up(frame, (Label){site->span, "this grows an array or a string, which has no bound"});
    else if (instr->op == OP_PRIMITIVE && instr->primitive != PRIM_FLOAT_DIGITS)
        give_up(frame, (Label){site->span, "the length of this is not a constant"});
    uint64_t bytes = site_bytes(frame->prover->plan, site, elements);
    // A site on the stack has one instance at a time.
    if (site->on_stack)
        frame->bound.bytes = add(frame->bound.bytes, bytes);
    else
        charge(frame, site->at.block, bytes, site->span);
}

static void visit_call(Frame *frame, const Instr *call, Point at) {
    const TierPlan *plan = frame->prover->plan;
    Kinds routed = 0;
    SiteRun run = sites_at(frame->flow, at);
    VEC_EACH (site, run)
        routed |= is_counted(frame, site) ? site->kind : 0;
    bool all_known;
    const Constant **arguments = arguments_of(frame, call, &all_known);
    bool may_fold = all_known && !graph_is_recursive(&plan->graph, call->callee);
    if (call->callee->kind != FUNCTION_BODY || !(routed || may_fold)) return;
    // A recursion would never come back to the same ranges.
    Interval *ranges = graph_is_recursive(&plan->graph, call->callee)
                           ? nullptr
                           : ARENA_ARRAY(frame->prover->scratch, Interval, call->args.len);
    for (uint32_t i = 0; ranges && i < call->args.len; i++)
        ranges[i] = call->args.items[i].steps.len ? (Interval){} : frame->ranges[call->args.items[i].var];
    Bound bound = bound_of_call(
        frame->prover, (Known){&plan->flows[call->callee->id], routed, arguments, {}, ranges}, call->span);
    frame->values[call->result] = is_scalar(bound.result) ? bound.result : nullptr;
    if (!routed) return;
    adopt_failure(frame, bound.unbounded, call->span);
    charge(frame, at.block, bound.bytes, call->span);
}

static bool arm_matches(const Arm *arm, uint64_t key) {
    VEC_EACH (candidate, arm->keys) {
        if (*candidate == key) return true;
    }
    return arm->keys.len == 0;
}

static bool is_integer(const Function *function, VarId var) {
    return !core_var(function, var)->is_slot && type_builtin(core_var_type(function, var)) == BUILTIN_INTEGER;
}

static void note_range(Frame *frame, const Instr *instr) {
    const Function *function = frame->flow->function;
    const Constant *value = frame->values[instr->result];
    if (!is_integer(function, instr->result)) return;
    bool has_integers = instr->args.len == 1 || instr->args.len == 2;
    VEC_EACH (arg, instr->args)
        has_integers &= is_integer(function, arg->var);
    Interval *range = &frame->ranges[instr->result];
    if (value)
        range->least = range->most = range_key(core_var_type(function, instr->result), scalar_of(value));
    else if (has_integers && instr->op == OP_COPY)
        *range = frame->ranges[first_operand(instr)];
    else if (has_integers && instr->op == OP_PRIMITIVE)
        *range = range_of_result(function, instr, frame->ranges[first_operand(instr)],
                                 frame->ranges[VEC_LAST(instr->args).var]);
}

// The header of a `for` over a range has the counter, and does nothing but test it against the end.
static void note_rounds(Frame *frame, const Terminator *entry) {
    const Block *header = core_block(frame->flow->function, entry->target);
    if (frame->rounds[entry->target].present || header->params.len != 1 || header->instrs.len != 1) return;
    const Instr *test = header->instrs.items;
    bool includes_end = is_primitive(test, PRIM_LESS_EQUAL);
    if (!(includes_end || is_primitive(test, PRIM_LESS)) || first_operand(test) != header->params.items[0])
        return;
    Whole rounds = frame->ranges[test->args.items[1].var].most - frame->ranges[entry->args.items[0].var].least
                   + includes_end;
    if (rounds <= UINT32_MAX) frame->rounds[entry->target] = (AstAmount){true, (uint64_t)MAX(rounds, 0)};
}

static void visit_end(Frame *frame, const Terminator *end, uint32_t *returns) {
    const Flow *flow = frame->flow;
    const Constant *value = end->args.len ? frame->values[end->args.items[0].var] : nullptr;
    if (end->kind == END_RETURN) frame->bound.result = (*returns)++ ? nullptr : value;
    if (end->kind == END_JUMP) {
        if (!frame->entries[end->target] && cfg_is_loop_header(&flow->lives.cfg, end->target))
            note_rounds(frame, end);
        bool is_only = !frame->entries[end->target]++ && !cfg_is_loop_header(&flow->lives.cfg, end->target);
        for (uint32_t i = 0; i < end->args.len; i++)
            frame->values[core_block(flow->function, end->target)->params.items[i]] =
                is_only ? frame->values[end->args.items[i].var] : nullptr;
    }
    for (uint32_t i = 0; end->kind == END_SWITCH && i < end->arms.len; i++) {
        if (value && !arm_matches(&end->arms.items[i], scalar_of(value))) continue;
        frame->entries[end->arms.items[i].target]++;
        if (value) return;
    }
}

static void visit_instr(Frame *frame, const Instr *instr, Point at) {
    frame->prover->steps++;
    if (instr->op == OP_CALL) {
        visit_call(frame, instr, at);
        note_range(frame, instr);
        return;
    }
    const Constant *value = value_of(frame, instr);
    frame->values[instr->result] = is_scalar(value) ? value : nullptr;
    note_range(frame, instr);
    SiteRun run = sites_at(frame->flow, at);
    if (run.len && is_counted(frame, run.items)) charge_site(frame, run.items);
}

static uint64_t costliest_path(const Frame *frame) {
    const Function *function = frame->flow->function;
    for (BlockId id = function->blocks.len; id-- > 0;) {
        const Terminator *end = &core_block(function, id)->end;
        uint64_t most = 0;
        for (uint32_t i = 0; i < successor_count(end); i++) {
            BlockId next = successor_at(end, i);
            if (next > id && frame->bytes[next] > most) most = frame->bytes[next];
        }
        frame->bytes[id] = frame->entries[id] ? add(frame->bytes[id], most) : 0;
    }
    return frame->bytes[0];
}

static Bound bound_of(Prover *prover, Known call, ScopeId scope) {
    const Function *function = call.flow->function;
    Frame frame = {
        .prover = prover,
        .flow = call.flow,
        .routed = call.routed,
        .scope = scope,
        .values = ARENA_ARRAY(prover->scratch, const Constant *, function->vars.len),
        .ranges = ARENA_ARRAY(prover->scratch, Interval, function->vars.len),
        .rounds = ARENA_ARRAY(prover->scratch, AstAmount, function->blocks.len),
        .entries = ARENA_ARRAY(prover->scratch, uint32_t, function->blocks.len),
        .bytes = ARENA_ARRAY(prover->scratch, uint64_t, function->blocks.len),
    };
    for (uint32_t i = 0; call.arguments && i < function->params.len; i++)
        frame.values[function->params.items[i]] = call.arguments[i];
    for (VarId var = 1; var < function->vars.len; var++) {
        uint32_t limit = 0;
        VEC_EACH (param, function->params)
            if (*param == var) limit = core_var(function, var)->limit;
        if (is_integer(function, var))
            frame.ranges[var] =
                limit ? (Interval){0, limit - 1} : range_of_type(core_var_type(function, var));
    }
    for (uint32_t i = 0; call.ranges && i < function->params.len; i++) {
        VarId param = function->params.items[i];
        if (is_integer(function, param))
            frame.ranges[param] = interval_meet(frame.ranges[param], call.ranges[i]);
    }
    for (BlockId id = 0; id < function->blocks.len; id++)
        frame.rounds[id] = core_block(function, id)->rounds;
    frame.entries[0] = 1;
    uint32_t returns = 0;
    for (BlockId id = 0; id < function->blocks.len; id++) {
        const Block *block = core_block(function, id);
        if (!frame.entries[id]) continue;
        for (uint32_t i = 0; i < block->instrs.len; i++) {
            visit_instr(&frame, &block->instrs.items[i], (Point){id, i});
            if (frame.bound.unbounded.text) return (Bound){.unbounded = frame.bound.unbounded};
        }
        visit_end(&frame, &block->end, &returns);
    }
    frame.bound.bytes = add(frame.bound.bytes, costliest_path(&frame));
    return frame.bound;
}

static uint64_t hash_call(Known call) {
    uint64_t hash = hash_combine(call.flow->function->id, call.routed);
    for (uint32_t i = 0; i < call.flow->function->params.len; i++)
        if (call.arguments[i]) hash = hash_combine(hash_combine(hash, i), scalar_of(call.arguments[i]));
    return call.ranges ? hash_combine(hash, hash_bytes(call.ranges,
                                                       call.flow->function->params.len * sizeof *call.ranges))
                       : hash;
}

static bool same_call(const Known *left, const Known *right) {
    if (left->flow != right->flow || left->routed != right->routed) return false;
    for (uint32_t i = 0; i < left->flow->function->params.len; i++) {
        const Constant *one = left->arguments[i], *other = right->arguments[i];
        if (one && other ? scalar_of(one) != scalar_of(other) : one != other) return false;
        if (left->ranges && memcmp(&left->ranges[i], &right->ranges[i], sizeof(Interval)) != 0) return false;
    }
    return true;
}

static Bound bound_of_call(Prover *prover, Known call, Span span) {
    uint64_t hash = hash_call(call);
    Known *known = map_get(&prover->known, hash);
    if (known && same_call(known, &call)) return known->bound;
    if (prover->depth == MAX_DEPTH || prover->steps > MAX_STEPS)
        return (Bound){.unbounded = {span, "this recursion is too long to follow to its end"}};
    // This is what a call finds that comes back here with nothing changed.
    call.bound.unbounded = (Label){span, "this allocates in a recursion of unknown depth"};
    known = arena_copy(prover->scratch, &call, sizeof call);
    map_put(prover->scratch, &prover->known, hash, known);
    prover->depth++;
    known->bound = bound_of(prover, call, 0);
    prover->depth--;
    return known->bound;
}

// Returns whether it reported anything.
static bool judge(const TierPlan *plan, const Flow *flow, ScopeId id) {
    const Scope *scope = &flow->scopes.items[id];
    Prover prover = {.scratch = arena_create(), .plan = plan};
    Bound bound = bound_of(&prover, (Known){.flow = flow}, id);
    arena_destroy(prover.scratch);
    AstAmount budget = scope->region->budget;
    if (bound.bytes == UINT64_MAX)
        bound.unbounded = (Label){scope->enter->span, "its bound is too large to count"};
    if (!bound.unbounded.text && bound.bytes <= budget.value) return false;
    Diags *diags = plan->program->context->diags;
    const char *name = scope->region->name->text;
    if (bound.unbounded.text) {
        Diag *diag =
            diag_error(diags, "region-budget", budget.span,
                       "region `%s` cannot be proved to stay within %" PRIu64 " bytes", name, budget.value);
        diag_label(diag, bound.unbounded.span, "%s", bound.unbounded.text);
        diag_help(diag, "bound each loop and array, by a constant, `#[bound(n)]` or a refinement such as `n "
                        "<= 10`, and give each recursion a constant depth; or remove the budget");
    } else {
        Diag *diag = diag_error(diags, "region-budget", budget.span,
                                "region `%s` may need %" PRIu64 " bytes, but its budget is %" PRIu64, name,
                                bound.bytes, budget.value);
        diag_help(diag, "allocate less in it, or write `pin(%" PRIu64 ")`", bound.bytes);
    }
    return true;
}

void budgets_judge(const TierPlan *plan) {
    Map reported = {}; // The clones of a function share its regions.
    for (const Flow *flow = plan->flows; flow < plan->flows + plan->flow_count; flow++) {
        for (ScopeId id = 1; id < flow->scopes.len; id++) {
            AstAmount budget = flow->scopes.items[id].region->budget;
            uint64_t place = map_key_pair(budget.span.source, budget.span.start);
            if (budget.present && !map_get(&reported, place) && judge(plan, flow, id))
                map_put(plan->arena, &reported, place, flow);
        }
    }
}
