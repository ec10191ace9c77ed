// Pins: a claim about the tier of what a binding's own expression allocates.
#include "memory/tiers/plan.h"

#include "syntax/ast.h"

typedef struct {
    Arena *arena;
    Flow *flow;
    uint32_t *seen, stamp; // By vertex.
} Search;

// Without `through_names`, it stops at other bindings.
static void find_sites(Search *search, Pin *pin, Kinds kinds, bool through_names) {
    Flow *flow = search->flow;
    const Function *function = flow->function;
    NodeList pending = {};
    VarId pinned = first_operand(pin->instr);
    VEC_PUSH(search->arena, &pending, pinned);
    search->seen[pinned] = ++search->stamp;
    while (pending.len) {
        uint32_t vertex = VEC_POP(&pending);
        if (vertex >= function->vars.len) {
            VEC_PUSH(search->arena, &pin->sites, &flow->sites.items[vertex - function->vars.len]);
            continue;
        }
        if (vertex != pinned && core_var(function, vertex)->name && !through_names) continue;
        const Instr *origin = flow->lives.definitions.instr[vertex];
        bool is_built =
            origin && (origin->op == OP_CONSTRUCT || origin->op == OP_ELEMENTS || origin->op == OP_CONSTANT);
        pin->from_elsewhere |= through_names && !is_built && flow->incoming[vertex].len == 0;
        VEC_EACH (index, flow->incoming[vertex]) {
            const Edge *edge = &flow->edges.items[*index];
            if (!(edge->kinds & kinds) || search->seen[edge->from] == search->stamp) continue;
            search->seen[edge->from] = search->stamp;
            VEC_PUSH(search->arena, &pending, edge->from);
        }
    }
}

static void bind(Search *search, const TierPlan *plan, const Instr *instr) {
    Flow *flow = search->flow;
    if (!search->seen) search->seen = ARENA_ARRAY(search->arena, uint32_t, vertex_count(flow));
    Pin pin = {.instr = instr, .tier = (Tier)(instr->tag - AST_PIN_T0)};
    Kinds kinds = kinds_direct(plan->kinds, core_var_type(flow->function, first_operand(instr)));
    if (!kinds) return;
    find_sites(search, &pin, kinds, false);
    if (pin.sites.len == 0) find_sites(search, &pin, kinds, true);
    VEC_EACH (site, pin.sites) {
        if (!(*site)->is_pinned || (*site)->pin < pin.tier) (*site)->pin = pin.tier;
        (*site)->is_pinned = true;
    }
    VEC_PUSH(search->arena, &flow->pins, pin);
}

void pins_bind(Arena *arena, const TierPlan *plan, Flow *flow) {
    Search search = {.arena = arena, .flow = flow};
    VEC_EACH (block, flow->function->blocks) {
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op == OP_PIN) bind(&search, plan, instr);
        }
    }
}

static Diag *reject(const TierPlan *plan, const Flow *flow, const Pin *pin) {
    Symbol name = core_var(flow->function, first_operand(pin->instr))->name;
    return diag_error(
        plan->program->context->diags, "pin-rejected", pin->instr->span, "%s cannot be pinned to %s",
        name ? arena_format(plan->arena, "`%s`", name->text) : "this value", tier_name(pin->tier));
}

static void report_costlier(const TierPlan *plan, const Setting *setting, const Pin *pin, const Site *site) {
    Explanation why = explain_site(plan, setting, site, pin->tier);
    const char *needed = tier_name(site_tier(plan, setting, site));
    Diag *diag = reject(plan, setting->flow, pin);
    diag_primary(diag, "it needs %s", needed);
    diag_note(diag, "%s", why.verdict);
    VEC_EACH (cause, why.causes) {
        if (!is_standard(plan->program, cause->span)) diag_label(diag, cause->span, "%s", cause->text);
    }
    if (why.declined.text && pin->tier == TIER_ARENA) diag_note(diag, "no arena: %s", why.declined.text);
    VEC_EACH (repair, why.repairs)
        diag_help(diag, "%s", *repair);
    diag_help(diag, "remove the pin, or write `pin(%s)`", needed);
}

// Returns whether it reported anything.
static bool judge(const TierPlan *plan, const Flow *flow, const Pin *pin) {
    if (pin->from_elsewhere && pin->tier < TIER_COUNTED) {
        Diag *diag = reject(plan, flow, pin);
        diag_primary(diag, "its value is allocated outside this function");
        diag_help(diag, "put the pin on the binding that makes the value");
        return true;
    }
    VEC_EACH (setting, flow->settings) {
        VEC_EACH (site, pin->sites) {
            if (site_tier(plan, *setting, *site) <= pin->tier) continue;
            report_costlier(plan, *setting, pin, *site);
            return true;
        }
    }
    return false;
}

void pins_judge(const TierPlan *plan) {
    Map reported = {}; // The clones of a function share its pins.
    VEC_EACH (function, plan->program->functions) {
        const Flow *flow = &plan->flows[(*function)->id];
        VEC_EACH (pin, flow->pins) {
            uint64_t place = map_key_pair(pin->instr->span.source, pin->instr->span.start);
            if (!map_get(&reported, place) && judge(plan, flow, pin))
                map_put(plan->arena, &reported, place, pin);
        }
    }
}
