#include "opt/loops/version.h"

#include "analysis/effects.h"
#include "opt/loops/copy.h"
#include "opt/loops/overlap.h"
#include "opt/loops/storage.h"
#include "opt/loops/vectors.h"

#include <sys/param.h>

// The fewest rounds that repay the tests before them, and a scan of their data.
enum { FEWEST_ROUNDS = 6, FEWEST_SCANNED_ROUNDS = 16 };
// A kernel for a wider target takes so many bytes of each array at a time, and repays its call from there
// on.
enum { WIDE_BYTES = 128 };
// A scalar loop must lose this many tests in each round.
enum { LEAST_GAIN = 2 };
// Rounds whose data is scanned at once, and is then still in the nearest cache.
enum { CHUNK_ROUNDS = 1024 };
static const Whole MANY_ROUNDS = (Whole)1 << 31;

// Where a check is made in the copy's stead.
typedef enum { KEPT, BEFORE_LOOP, BEFORE_CHUNK } Timing;

// The check of an instruction, or of a step of its first operand.
typedef struct {
    const Instr *instr;
    const Step *step;
    Guard whole; // What could stand for it before the loop.
    Timing timing;
} Check;

// An element whose value the copy also keeps in a slot.
typedef struct {
    const Operand *place;
    VarId slot;
} Carried;

typedef struct {
    CountedLoop *loop;
    Vec(Carried) carried;
    Vec(Check) checks;
    Map timings;         // By instruction or step.
    Bounds whole, chunk; // The rehearsals.
    bool vectorises, is_chunked, keeps_checks, is_outlined;
    bool only_widens; // The original loop has no test to lose, and vectorises as it stands.
} Plan;

static Guard guard_check(Bounds *bounds, const Check *check) {
    const Operand *place = &check->instr->args.items[0];
    return check->step ? guard_step(bounds, place, (uint32_t)(check->step - place->steps.items))
                       : guard_instr(bounds, check->instr);
}

static bool is_hoisted(const CountedLoop *loop, const Instr *instr) {
    return loop_is_invariant(loop, instr->result) || loop_reads_length(loop, instr->result);
}

// After `if i > 0`, the range of `i` says too little about `xs[i - 1]`.
static bool branches_on_counter(Plan *plan) {
    const CountedLoop *loop = plan->loop;
    VEC_EACH (id, loop->blocks) {
        const Terminator *end = &core_block(loop->nest->function, *id)->end;
        if (*id == loop->header || end->kind != END_SWITCH || loop_way_unless_last(loop, *id) != NO_BLOCK)
            continue;
        const Instr *test = loop_definition(loop, end->args.items[0].var);
        for (uint32_t i = 0; test && test->op == OP_PRIMITIVE && i < test->args.len; i++) {
            VarId var = test->args.items[i].var;
            const Range *range = loop_is_invariant(loop, var) ? nullptr : bounds_of(&plan->whole, var);
            if (range && !range->is_loose) return true;
        }
    }
    return false;
}

static void find_checks(Plan *plan) {
    CountedLoop *loop = plan->loop;
    Arena *arena = loop->nest->arena;
    VEC_EACH (it, loop->instrs) {
        const Instr *instr = *it;
        if (is_hoisted(loop, instr) || instr->args.len == 0) continue;
        VEC_EACH (step, instr->args.items[0].steps)
            if (step->kind == STEP_INDEX && !step->unchecked)
                VEC_PUSH(arena, &plan->checks, (Check){instr, step});
        if (!instr->unchecked && instr_has_check(loop, instr)) VEC_PUSH(arena, &plan->checks, (Check){instr});
    }
    bool spares_branches = branches_on_counter(plan);
    VEC_EACH (check, plan->checks)
        if (!spares_branches || loop_always_runs(loop, check->instr->result))
            check->whole = guard_check(&plan->whole, check);
}

// Whether no check need stay. Only that repays a guard that rests on the data.
static bool plan_for_vectors(Plan *plan) {
    CountedLoop *loop = plan->loop;
    Whole stride;
    bool may_chunk = loop_stride(loop, loop->counter, false, &stride) && stride == 1;
    VEC_EACH (instr, loop->instrs)
        if ((*instr)->op == OP_PRIMITIVE && (*instr)->primitive == PRIM_ARRAY_PUSH
            && !pushes_per_round(loop, *instr))
            return false;
    VEC_EACH (check, plan->checks) {
        bool is_access = check->step || check->instr->op == OP_INDEX;
        if (!check->whole && (is_access || !may_chunk || guard_check(&plan->chunk, check) != GUARD_LOOSE))
            return false;
    }
    VEC_EACH (scanned, plan->chunk.scans)
        if (!guard_scan(&plan->whole, *scanned)) return false;
    VEC_EACH (check, plan->checks) {
        check->timing = check->whole ? BEFORE_LOOP : BEFORE_CHUNK;
        plan->is_chunked |= !check->whole;
    }
    return true;
}

// Returns how many tests each round is spared.
static uint32_t plan_for_scalars(Plan *plan) {
    CountedLoop *loop = plan->loop;
    uint32_t gain = 0;
    VEC_EACH (check, plan->checks) {
        check->timing = check->whole == GUARD_TIGHT ? BEFORE_LOOP : KEPT;
        gain += check->timing == BEFORE_LOOP;
        plan->keeps_checks |= check->timing == KEPT;
    }
    VEC_EACH (it, loop->instrs) {
        const Instr *instr = *it;
        if (loop_is_invariant(loop, instr->result))
            gain += instr->op == OP_GLOBAL || instr_own_effects(loop->nest->function, instr) & EFFECT_TRAPS;
        else
            gain += (pushes_per_round(loop, instr) > 0) + (exclusive_depth(loop, instr) > 1);
    }
    return gain;
}

static bool has_tests(Plan *plan) {
    CountedLoop *loop = plan->loop;
    VEC_EACH (instr, loop->instrs)
        if ((*instr)->op == OP_GLOBAL || !instr_has_only(loop->nest->function, *instr, EFFECT_READS))
            return true;
    return false;
}

static Whole fewest_wide_rounds(const Plan *plan) {
    return MAX(WIDE_BYTES / loop_widest_element(plan->loop), FEWEST_SCANNED_ROUNDS);
}

static Whole fewest_rounds(const Plan *plan) {
    return plan->only_widens ? 1 : plan->is_chunked ? FEWEST_SCANNED_ROUNDS : FEWEST_ROUNDS;
}

static bool is_spared(const Plan *plan, const void *check) {
    return map_get(&plan->timings, map_key(check));
}

static bool may_trap_in_copy(const Plan *plan, const Instr *instr) {
    VEC_EACH (check, plan->checks)
        if (check->instr == instr
            && (check->timing != BEFORE_LOOP
                || plan->loop->nest->definitions.block[instr->result] == plan->loop->header))
            return true;
    return false;
}

// A value is computed before the loop only if the first round would have come to it, with nothing in the way.
static bool may_hoist_lazy_values(const Plan *plan) {
    const CountedLoop *loop = plan->loop;
    // The step is needed to tell whether there is a first round.
    bool is_step_known = !loop_defines(loop, loop->step) || loop_constant(loop, loop->step, &(Whole){0});
    bool is_clear = !loop->has_side_exit && is_step_known;
    VEC_EACH (instr, loop->instrs) {
        bool is_lazy = (*instr)->op == OP_GLOBAL && !(*instr)->callee->value;
        if (is_lazy && (!is_clear || !loop_always_runs(loop, (*instr)->result))) return false;
        is_clear &= !may_trap_in_copy(plan, *instr);
    }
    return true;
}

// Before the loop

// The copy omits the check, so it must not run if the rehearsal's guard cannot be made after all.
static void write_guard(Bounds *bounds, const Check *check) {
    if (!guard_check(bounds, check)) bounds_require(bounds, bound_constant(1), bound_constant(0));
}

typedef struct {
    Plan *plan;
    Builder builder;
    Bounds whole;
} Writer;

static void hoist(Writer *writer, const Instr *instr) {
    CountedLoop *loop = writer->plan->loop;
    if (!loop_is_invariant(loop, instr->result) || loop->nest->names[instr->result]) return;
    writer->builder.span = instr->span;
    hoist_instr(&writer->whole, instr);
}

static VarId hoist_with_operands(void *user, VarId var) {
    Writer *writer = user;
    CountedLoop *loop = writer->plan->loop;
    const Instr *instr =
        loop_defines(loop, var) && !loop->nest->names[var] ? loop_definition(loop, var) : nullptr;
    if (!instr) return var;
    operands_visit(instr->args, hoist_with_operands, writer);
    hoist(writer, instr);
    return var;
}

static VarId carrier_of(const Plan *plan, const Instr *instr) {
    VEC_EACH (carried, plan->carried)
        if ((instr->op == OP_READ || instr->op == OP_WRITE)
            && is_same_place(carried->place, &instr->args.items[0]))
            return carried->slot;
    return NO_VAR;
}

// Otherwise each round would wait for the last one's store to be loaded again.
static void carry_elements(Writer *writer) {
    Plan *plan = writer->plan;
    CountedLoop *loop = plan->loop;
    VEC_EACH (read, loop->instrs) {
        if (!may_carry(loop, *read) || carrier_of(plan, *read)) continue;
        const Operand *place = &(*read)->args.items[0];
        guard_step(&writer->whole, place, place->steps.len - 1);
        VarId first = build_read(&writer->builder, steady_place(loop, place, place->steps.len));
        VEC_PUSH(loop->nest->arena, &plan->carried, (Carried){place, build_slot(&writer->builder, first)});
    }
}

static void write_guards(Writer *writer) {
    Plan *plan = writer->plan;
    CountedLoop *loop = plan->loop;
    VEC_EACH (instr, core_block(writer->builder.function, loop->header)->instrs)
        hoist(writer, instr);
    hoist_with_operands(writer, loop->step);
    guard_counter(&writer->whole, fewest_rounds(plan));
    // What a round adds to a sum may be computed after that is used.
    for (uint32_t i = 0; !loop->has_lazy_value && i < loop->instrs.len; i++)
        hoist(writer, loop->instrs.items[i]);
    const Check *check = plan->checks.items;
    VEC_EACH (instr, loop->instrs) {
        hoist(writer, *instr);
        for (; check < plan->checks.items + plan->checks.len && check->instr == *instr; check++)
            if (check->timing == BEFORE_LOOP) write_guard(&writer->whole, check);
    }
    for (uint32_t i = 0; plan->is_chunked && i < plan->chunk.scans.len; i++)
        guard_scan(&writer->whole, plan->chunk.scans.items[i]);
    if (!plan->vectorises) carry_elements(writer);
    claim_storage(&writer->whole, !plan->keeps_checks && !plan->is_chunked && !loop->has_side_exit);
    clip_to_held_reads(&writer->whole);
}

// The copy

static void copy_instr(void *user, Builder *builder, const Instr *instr) {
    Plan *plan = user;
    CountedLoop *loop = plan->loop;
    if (is_hoisted(loop, instr)) return;
    Instr copy = copy_renamed(loop, instr);
    VarId carrier = carrier_of(plan, instr);
    if (carrier && instr->op == OP_READ) {
        copy.args.items[0] = core_operand(carrier, instr->span);
        copy_append(loop, builder, instr, copy);
        return;
    }
    if (carrier) build_write(builder, core_operand(carrier, instr->span), copy.args.items[1].var);
    copy.unchecked |= is_spared(plan, instr);
    if (instr->args.len > 0) {
        Operand *place = &copy.args.items[0];
        for (uint32_t i = 0; i < place->steps.len; i++)
            place->steps.items[i].unchecked |= is_spared(plan, &instr->args.items[0].steps.items[i]);
        place->exclusive = exclusive_depth(loop, instr);
    }
    if (pushes_per_round(loop, instr)) copy.primitive = PRIM_ARRAY_PUT;
    copy_append(loop, builder, instr, copy);
}

static VarList params_of(const Builder *builder, BlockId block) {
    return core_block(builder->function, block)->params;
}

// A block that goes on to `target` with the parameters of `state`.
static BlockId build_leave(Builder builder, BlockId state, BlockId target) {
    builder.block = build_block(&builder);
    build_jump(&builder, target, params_of(&builder, state));
    return builder.block;
}

// Runs the rounds of the counter's range, from the parameters of `state` on.
static void write_rounds(Plan *plan, Bounds *bounds, BlockId state, BlockId done) {
    CountedLoop *loop = plan->loop;
    Builder *builder = bounds->builder;
    BlockId header = copy_header(loop, builder), round = build_block(builder);
    build_jump(builder, header, params_of(builder, state));
    BlockId leave = build_leave(*builder, header, done);
    copy_bind(loop, builder->block = header);
    build_count_test(bounds, copy_name(loop, loop->counter), round, leave);
    builder->block = round;
    copy_round(loop, builder, (Round){header, leave, copy_instr, plan});
}

// Each chunk scans its data, and is left to the original loop if that could overflow.
static void write_chunks(Writer *writer, BlockId entry, BlockId done) {
    Plan *plan = writer->plan;
    CountedLoop *loop = plan->loop;
    Builder *builder = &writer->builder;
    BlockId start = copy_header(loop, builder), scan = build_block(builder);
    build_jump(builder, start, params_of(builder, entry));
    Bounds chunk = {loop, writer->whole.intervals, builder, build_leave(*builder, start, done), &plan->chunk};
    copy_bind(loop, builder->block = start);
    build_count_test(&writer->whole, copy_name(loop, loop->counter), scan, chunk.fail);
    builder->block = scan;
    Bound first = bound_of_value(&chunk, copy_name(loop, loop->counter));
    chunk.further_rounds =
        bound_least(&chunk, bound_compute(&chunk, PRIM_SUBTRACT, writer->whole.counter.most, first),
                    bound_constant(CHUNK_ROUNDS - 1));
    chunk.counter = (Range){first, bound_compute(&chunk, PRIM_ADD, first, chunk.further_rounds)};
    if (plan->chunk.scans.len > 0) build_scan(&chunk, plan->chunk.scans);
    VEC_EACH (check, plan->checks)
        if (check->timing == BEFORE_CHUNK) write_guard(&chunk, check);
    write_rounds(plan, &chunk, start, start);
}

// After a copy that was stopped for its held reads, the tests are made again for the rounds that are left.
static void write_sequel(Writer *writer, BlockId before, BlockId done) {
    CountedLoop *loop = writer->plan->loop;
    Builder builder = writer->builder;
    builder.block = done;
    if (loop->held.len == 0) {
        build_jump(&builder, loop->header, params_of(&builder, done));
        return;
    }
    Bounds bounds = writer->whole;
    bounds.builder = &builder;
    copy_bind(loop, done);
    build_count_test(&bounds, copy_name(loop, loop->counter), build_leave(builder, done, loop->header),
                     build_leave(builder, done, before));
    copy_bind(loop, before);
}

static VarId build_is_long(Writer *writer) {
    Builder *builder = &writer->builder;
    const BuiltinTypes *builtin = types_builtin(builder->program->types);
    if (fewest_rounds(writer->plan) >= fewest_wide_rounds(writer->plan)) return build_bool(builder, true);
    VarId fewest = bound_var(&writer->whole, bound_constant(fewest_wide_rounds(writer->plan) - 1));
    VarId further = bound_var(&writer->whole, writer->whole.further_rounds);
    return build_primitive(builder, PRIM_LESS_EQUAL, builtin->integer, builtin->boolean,
                           CORE_VARS(fewest, further));
}

static Kernel write_version(Plan *plan, const Interval *intervals) {
    CountedLoop *loop = plan->loop;
    Nest *nest = loop->nest;
    Writer writer = {
        plan, {nest->program, nest->function, .span = core_block(nest->function, loop->header)->end.span}};
    Builder *builder = &writer.builder;
    BlockId before = copy_header(loop, builder), done = copy_header(loop, builder);
    copy_redirect_entries(loop, before);
    writer.whole =
        (Bounds){loop, intervals, builder, build_leave(*builder, before, loop->header), &plan->whole};
    copy_bind(loop, builder->block = before);
    write_guards(&writer);

    builder->span = core_block(nest->function, loop->header)->end.span;
    write_sequel(&writer, before, done);
    VarId is_long = plan->is_outlined ? build_is_long(&writer) : NO_VAR;
    BlockId entry = copy_header(loop, builder);
    build_jump(builder, entry, params_of(builder, before));
    builder->block = entry;
    if (plan->is_chunked)
        write_chunks(&writer, entry, done);
    else
        write_rounds(plan, &writer.whole, entry, done);
    copy_forget_names(loop);
    Kernel kernel = {entry, nest->function->blocks.len, done, is_long};
    VEC_EACH (arm, core_block(nest->function, loop->header)->end.arms)
        if (arm->measured > kernel.measured) kernel.measured = arm->measured;
    return kernel;
}

// Whether the loop is sure to end before its copy would be entered.
static bool is_too_short(const Plan *plan, const Interval *intervals) {
    const CountedLoop *loop = plan->loop;
    if (loop->offset) return false;
    Interval counter = intervals[loop->counter], limit = intervals[loop->limit];
    Whole most =
        (loop->descends ? counter.most - limit.least : limit.most - counter.least) + loop->includes_limit;
    return most < (plan->only_widens ? fewest_wide_rounds(plan) : fewest_rounds(plan));
}

bool version_loop(CountedLoop *loop, const Interval *intervals, KernelList *kernels) {
    Nest *nest = loop->nest;
    hold_reads(loop);
    Plan plan = {loop, .whole = bounds_rehearse(loop, intervals, MANY_ROUNDS),
                 .chunk = bounds_rehearse(loop, intervals, CHUNK_ROUNDS)};
    plan.chunk.may_scan = may_scan;
    find_checks(&plan);
    plan.vectorises = loop_suits_vectors(loop) && plan_for_vectors(&plan);
    plan.is_outlined = plan.vectorises && kernels;
    plan.only_widens = plan.vectorises && !has_tests(&plan);
    if (plan.only_widens && !kernels) return false;
    if (!plan.vectorises && plan_for_scalars(&plan) < LEAST_GAIN) return false;
    if (is_too_short(&plan, intervals) || !may_hoist_lazy_values(&plan)) return false;
    VEC_EACH (check, plan.checks)
        if (check->timing)
            map_put(nest->arena, &plan.timings, check->step ? map_key(check->step) : map_key(check->instr),
                    check);
    Kernel kernel = write_version(&plan, intervals);
    core_block(nest->function, loop->header)->is_remainder = plan.vectorises;
    if (plan.is_outlined) VEC_PUSH(nest->arena, kernels, kernel);
    return true;
}
