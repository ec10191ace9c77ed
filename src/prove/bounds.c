#include "prove/bounds.h"

#include "analysis/ranges.h"
#include "core/build.h"
#include "types/assertion.h"

#include <sys/param.h>

enum { BOUND_STEPS = 1000000, LARGEST_BOUND = 1 << 24 };

// A number that is to be bounded where `known` holds: the end of a loop's range, or a parameter.
typedef struct {
    Term known, start, end;
    Block *header;
    Var *param;
    bool includes_end;
} Extent;

struct Bounds {
    Vec(Extent) extents;
    DescentList rounds; // Each leads from its header to itself.
};

static bool opens_budget(const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_ENTER && instr->region->budget.present) return true;
    return false;
}

static bool must_end(const CoreProgram *program, const Function *function, const Block *header) {
    return header->loop.source && module_is_jpl(program->source, function->definition->module);
}

bool bounds_are_wanted(const CoreProgram *program, const Function *function) {
    VEC_EACH (block, function->blocks)
        if (must_end(program, function, *block)) return true;
    return opens_budget(function);
}

static bool has_budgets(Prover *prover) {
    if (!prover->has_budgets) {
        prover->has_budgets = FINDING_NO;
        VEC_EACH (function, prover->program->functions)
            if (opens_budget(*function)) prover->has_budgets = FINDING_YES;
    }
    return prover->has_budgets == FINDING_YES;
}

// Null unless the frame runs the audited definition's own code.
static struct Bounds *bounds_of(const Frame *frame) {
    Attempt *attempt = frame->attempt;
    if (!frame->is_audited || !attempt->claim
        || frame->callable->function->definition != attempt->root->function->definition)
        return nullptr;
    if (!attempt->bounds) attempt->bounds = ARENA_NEW(frame->terms->arena, struct Bounds);
    return attempt->bounds;
}

// A local function is run once for each place that names it, so only the definition's own are bounded.
static void note_extent(Frame *frame, Extent extent) {
    struct Bounds *bounds = bounds_of(frame);
    if (!bounds || frame->callable != frame->attempt->root
        || type_builtin(extent.end->type) != BUILTIN_INTEGER || !has_budgets(frame->attempt->prover))
        return;
    extent.known = frame_known(frame);
    VEC_PUSH(frame->terms->arena, &bounds->extents, extent);
}

void bounds_note_params(Frame *frame, TermList args) {
    for (uint32_t i = 0; frame->callable->contract && i < args.len; i++)
        if (!core_param(frame->callable->function, i)->is_slot)
            note_extent(frame, (Extent){.start = args.items[i],
                                        .end = args.items[i],
                                        .param = core_param(frame->callable->function, i)});
}

void bounds_note_entry(Frame *frame, const NaturalLoop *loop, Term start) {
    Block *header = core_block(frame->callable->function, loop->header);
    if (start && loop->limit && frame->values[loop->limit] && !header->rounds.present)
        note_extent(frame, (Extent){.start = start,
                                    .end = frame->values[loop->limit],
                                    .header = header,
                                    .includes_end = loop->includes_limit});
}

void bounds_note_round(Frame *frame, const NaturalLoop *loop, Descent round) {
    struct Bounds *bounds = bounds_of(frame);
    const Block *header = core_block(frame->callable->function, loop->header);
    if (!bounds || !must_end(frame->attempt->prover->program, frame->callable->function, header)) return;
    round.from = round.to = header;
    VEC_PUSH(frame->terms->arena, &bounds->rounds, round);
}

static bool always(Prover *prover, Term known, Term fact) {
    Term violation = term_and(prover->terms, known, term_not(prover->terms, fact));
    return oracle_ask(&prover->oracle,
                      (Query){violation, .steps = BOUND_STEPS, .givens = prover->callables.givens})
               .kind
           == ANSWER_NEVER;
}

static bool is_at_most(Prover *prover, const Extent *extent, uint64_t most) {
    return always(
        prover, extent->known,
        term_at_most(prover->terms, extent->end, term_bits(prover->terms, extent->end->type, most)));
}

// The greatest that its end may be, or -1.
static int64_t bound_of(Prover *prover, const Extent *extent) {
    const Type *type = extent->end->type;
    uint64_t least = 0, most = (uint64_t)MIN(range_of_type(type).most, LARGEST_BOUND);
    if (!is_at_most(prover, extent, most)
        || !always(prover, extent->known,
                   term_at_most(prover->terms, term_bits(prover->terms, type, 0), extent->start)))
        return -1;
    while (least < most) {
        uint64_t middle = (least + most) / 2;
        if (is_at_most(prover, extent, middle))
            most = middle;
        else
            least = middle + 1;
    }
    return (int64_t)most;
}

// A loop within an unrolled one is entered several times, and its bound must cover them all.
static void settle_extent(Prover *prover, const struct Bounds *bounds, const Extent *extent) {
    int64_t most = 0;
    VEC_EACH (other, bounds->extents) {
        if (other->header != extent->header || other->param != extent->param) continue;
        if (other < extent) return; // It was settled with the first.
        int64_t own = bound_of(prover, other);
        if (own < 0) return;
        most = MAX(most, own);
    }
    if (extent->param)
        extent->param->limit = (uint32_t)most + 1;
    else
        extent->header->rounds = (AstAmount){true, (uint64_t)most + extent->includes_end};
}

void bounds_settle(Attempt *attempt) {
    Prover *prover = attempt->prover;
    if (!attempt->bounds) return;
    VEC_EACH (extent, attempt->bounds->extents)
        settle_extent(prover, attempt->bounds, extent);
    DescentList endless = descents_unfounded(prover, attempt->bounds->rounds);
    VEC_EACH (round, attempt->bounds->rounds) {
        const Block *header = round->from;
        bool ends = true;
        VEC_EACH (other, endless)
            ends &= other->from != header;
        if (ends)
            map_put(prover->program->context->arena, &prover->program->source->ending_loops,
                    map_key_pair(header->loop.source, header->loop.start), header);
    }
}
