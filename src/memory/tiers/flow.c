// The graph of where one function's allocations may go.
#include "analysis/escape.h"
#include "analysis/threads.h"
#include "memory/tiers/plan.h"

enum { MAX_NESTING = 12, MAX_JUMPS = 64 };

typedef struct {
    Arena *arena;
    const TierPlan *plan;
    Flow *flow;
    Point at;
    const Instr *instr; // Null at a terminator.
    Span span;
    LiveSet live;          // After the point in hand.
    LiveSet given;         // The operands that it has passed on so far.
    bool *was_copied;      // By VarId: what it was read from was still live afterwards.
    uint32_t *fields_read; // By VarId: how many of its fields that hold allocations are read.
} Tracing;

static Seed seed_here(const Tracing *tracing, VarId var, Fate fate, Kinds kinds, uint32_t operand) {
    return (Seed){
        var,    fate, kinds & tracing->flow->holds[var], tracing->at.block, tracing->span, tracing->instr,
        operand};
}

static void add_seed(Tracing *tracing, Seed seed) {
    if (seed.kinds) VEC_PUSH(tracing->arena, &tracing->flow->seeds, seed);
}

static void meets(Tracing *tracing, VarId var, Fate fate, Kinds kinds) {
    add_seed(tracing, seed_here(tracing, var, fate, kinds, 0));
}

static void flows(Tracing *tracing, uint32_t from, VarId to, Kinds kinds) {
    Flow *flow = tracing->flow;
    kinds &= flow->holds[to] & (from < flow->function->vars.len ? flow->holds[from] : ALL_KINDS);
    if (kinds && from != to) VEC_PUSH(tracing->arena, &flow->edges, (Edge){from, to, kinds, tracing->instr});
}

// Whether the value, or one that it was read from, is still wanted once it has been passed on here.
static bool is_used_again(const Tracing *tracing, VarId var) {
    const Lives *lives = &tracing->flow->lives;
    if (live_set_has(&tracing->given, var)) return true;
    for (uint32_t i = 0; i < MAX_NESTING; i++) {
        bool is_replaced =
            tracing->instr && writes_whole(tracing->instr) && first_operand(tracing->instr) == var;
        if (live_set_has(&tracing->live, var) && !is_replaced) return true;
        const Instr *origin = lives->definitions.instr[var];
        if (!origin || part_of(lives->program, lives->function, origin) == PART_NONE) break;
        var = first_operand(origin);
        // A slot that has been read whole may since have been given another value.
        if (origin->op == OP_READ && passes_whole(lives->function, origin)
            && !tracing->was_copied[origin->result])
            break;
    }
    return false;
}

static void note_given(Tracing *tracing, VarId var) {
    live_set_add(&tracing->given, var);
}

// Puts the value in `to`, which takes an owner's share.
static void moves(Tracing *tracing, VarId var, VarId to, bool is_stored) {
    if (!tracing->flow->holds[var]) return;
    flows(tracing, var, to, ALL_KINDS);
    if (is_stored) meets(tracing, var, FATE_STORED, ALL_KINDS);
    Seed shared = seed_here(tracing, var, FATE_SHARED, ALL_KINDS, 0);
    if (is_used_again(tracing, var))
        VEC_PUSH(tracing->arena, &tracing->flow->forks, (Fork){shared, is_stored ? NO_VAR : to});
    note_given(tracing, var);
}

static void escapes(Tracing *tracing, VarId var) {
    meets(tracing, var, FATE_GLOBAL, ALL_KINDS);
    meets(tracing, var, FATE_SHARED, ALL_KINDS);
}

static void is_stranger(Tracing *tracing, VarId var) {
    if (tracing->flow->holds[var]) VEC_PUSH(tracing->arena, &tracing->flow->strangers, var);
}

static Site *add_site(Tracing *tracing, Product made) {
    Flow *flow = tracing->flow;
    const KindTable *kinds = tracing->plan->kinds;
    made.fixed |= type_builtin(made.type) == BUILTIN_CELL || cycle_through(kinds, made.type);
    Site site = {.instr = tracing->instr,
                 .at = tracing->at,
                 .span = tracing->span,
                 .callee = tracing->instr->callee,
                 .vertex = vertex_count(flow),
                 .kind = kind_of(kinds, made.type),
                 .made = made};
    VEC_PUSH(tracing->arena, &flow->sites, site);
    return &VEC_LAST(flow->sites);
}

static void allocates(Tracing *tracing, const Type *type, VarId into, bool fixed) {
    if (!kind_of(tracing->plan->kinds, type)) return;
    const Site *site = add_site(tracing, (Product){.type = type, .fixed = fixed});
    flows(tracing, site->vertex, into, site->kind);
}

static const Type *result_type(const Tracing *tracing) {
    return core_var_type(tracing->flow->function, tracing->instr->result);
}

static const Type *operand_type(const Tracing *tracing, uint32_t index) {
    return core_operand_type(tracing->plan->program, tracing->flow->function,
                             &tracing->instr->args.items[index]);
}

// A write in place may copy, to the heap, and is cheap only with one owner.
static void is_changed(Tracing *tracing, VarId slot) {
    is_stranger(tracing, slot);
    meets(tracing, slot, FATE_STORED,
          kinds_direct(tracing->plan->kinds, core_var_type(tracing->flow->function, slot)));
}

static void trace_construct(Tracing *tracing, const Instr *instr) {
    bool is_site = instr->args.len && kind_of(tracing->plan->kinds, result_type(tracing));
    if (is_site) allocates(tracing, result_type(tracing), instr->result, false);
    VEC_EACH (field, instr->args)
        moves(tracing, field->var, instr->result, is_site);
}

static void trace_write(Tracing *tracing, const Instr *instr) {
    VarId slot = first_operand(instr), value = instr->args.items[1].var;
    moves(tracing, value, slot, !writes_whole(instr));
    if (writes_whole(instr)) return;
    is_changed(tracing, slot);
    meets(tracing, slot, FATE_DROPPED, tracing->flow->holds[value]);
}

static void trace_operand(Tracing *tracing, const Instr *instr, uint32_t index) {
    VarId var = instr->args.items[index].var;
    bool has_place = use_of(instr, 0) == USE_MUTATE;
    if (use_of(instr, index) == USE_CONSUME) {
        moves(tracing, var, has_place ? first_operand(instr) : instr->result, true);
    } else if (appends_operand(instr) && index > 0) {
        const Type *element = buffer_element(tracing->plan->program->types, operand_type(tracing, index));
        Kinds elements = kinds_within(tracing->plan->kinds, element);
        flows(tracing, var, has_place ? first_operand(instr) : instr->result, elements);
        meets(tracing, var, FATE_SHARED, elements);
    } else {
        flows(tracing, var, instr->result, ALL_KINDS);
        if (repeats_operand(instr)) meets(tracing, var, FATE_SHARED, ALL_KINDS);
    }
}

// It reads a place and writes it, and so stores nothing if the place is a whole slot.
static void trace_exchange(Tracing *tracing, const Instr *instr) {
    VarId slot = first_operand(instr);
    bool is_partial = instr->args.items[0].steps.len > 0;
    flows(tracing, slot, instr->result, ALL_KINDS);
    moves(tracing, instr->args.items[1].var, slot, is_partial);
    if (is_partial) is_changed(tracing, slot);
}

static bool fills_synchronised_cell(const Tracing *tracing, const Instr *instr) {
    if (instr->primitive == PRIM_CELL_NEW) return result_type(tracing)->data->is_synchronised;
    return instr->primitive == PRIM_CELL_EXCHANGE && operand_type(tracing, 0)->data->is_synchronised;
}

static void trace_primitive(Tracing *tracing, const Instr *instr) {
    const PrimitiveInfo *info = primitive_info(instr->primitive);
    bool has_place = info->params[0] == 'i';
    if (info->flags & PRIM_ALLOCATES)
        allocates(tracing, has_place ? operand_type(tracing, 0) : result_type(tracing),
                  has_place ? first_operand(instr) : instr->result, false);
    if (has_place) is_changed(tracing, first_operand(instr));
    if (instr->primitive == PRIM_RAW_ADDRESS || instr->primitive == PRIM_RAW_ELEMENTS) {
        meets(tracing, first_operand(instr), FATE_GLOBAL, ALL_KINDS);
    } else if (info->flags & PRIM_EFFECT) {
        is_stranger(tracing, instr->result);
        for (uint32_t i = 0; i < instr->args.len; i++)
            if (use_of(instr, i) == USE_CONSUME) escapes(tracing, instr->args.items[i].var);
        if (fills_synchronised_cell(tracing, instr))
            meets(tracing, VEC_LAST(instr->args).var, FATE_CROSSES, ALL_KINDS);
    } else {
        for (uint32_t i = 0; i < instr->args.len; i++)
            trace_operand(tracing, instr, i);
    }
}

static void trace_foreign_call(Tracing *tracing, const Instr *call) {
    bool may_alias = call->callee->definition->foreign.result == FOREIGN_ALIAS;
    for (uint32_t i = 0; i < call->args.len; i++) {
        if (import_may_keep(call->callee, i)) escapes(tracing, call->args.items[i].var);
        if (may_alias) meets(tracing, call->args.items[i].var, FATE_GLOBAL, ALL_KINDS);
    }
    is_stranger(tracing, call->result);
    allocates(tracing, result_type(tracing), call->result, true);
}

bool call_is_blind(const TierPlan *plan, const Instr *instr) {
    if (instr->op != OP_CALL) return false;
    if (instr->callee->kind != FUNCTION_FOREIGN) return plan->flows[instr->callee->id].summary.calls_blindly;
    if (plan->has_entries && import_may_call_back(instr->callee)) return true;
    const ForeignSignature *signature = &instr->callee->definition->foreign;
    VEC_EACH (contract, signature->params) {
        if (*contract != FOREIGN_UNSTATED) return false;
    }
    return signature->result == FOREIGN_UNSTATED;
}

// Whether the call takes no stack by the rules of the language: nothing but constructors lies between it and
// a return.
static bool is_tail_call(const Tracing *tracing) {
    const Function *function = tracing->flow->function;
    if (!graph_same_group(&tracing->plan->graph, function, tracing->instr->callee)) return false;
    const Block *block = core_block(function, tracing->at.block);
    for (uint32_t jumps = 0, next = tracing->at.index + 1; jumps < MAX_JUMPS; jumps++, next = 0) {
        for (; next < block->instrs.len; next++) {
            Op op = block->instrs.items[next].op;
            if (op != OP_CONSTANT && op != OP_CONSTRUCT && op != OP_FIELD && op != OP_COPY) return false;
        }
        if (block->end.kind != END_JUMP) return block->end.kind == END_RETURN;
        block = core_block(function, block->end.target);
    }
    return true;
}

static void flows_to_places(Tracing *tracing, uint32_t from, Kinds kinds) {
    const Instr *call = tracing->instr;
    for (uint32_t i = 0; kinds && i < call->args.len; i++)
        if (use_of(call, i) == USE_MUTATE) flows(tracing, from, call->args.items[i].var, kinds);
}

// Returns the kinds that the callee takes apart and that nothing here needs afterwards.
static Kinds trace_argument(Tracing *tracing, uint32_t index, const Fates *fates, bool is_tail) {
    const Instr *call = tracing->instr;
    VarId var = call->args.items[index].var;
    bool is_place = use_of(call, index) == USE_MUTATE, is_used = !is_place && is_used_again(tracing, var);
    flows(tracing, var, call->result, fates->of[FATE_RETURNED]);
    flows_to_places(tracing, var, fates->of[FATE_HANDED_BACK]);
    for (Fate fate = FATE_GLOBAL; fate <= FATE_DROPPED; fate++)
        if (fate != FATE_DROPPED || !is_used)
            add_seed(tracing, seed_here(tracing, var, fate, fates->of[fate], index));
    if (is_tail) meets(tracing, var, FATE_TAIL_CALLED, ALL_KINDS);
    if (is_place) is_stranger(tracing, var);
    note_given(tracing, var);
    if (!is_used) return fates->of[FATE_DROPPED] & tracing->flow->holds[var];
    Kinds kept = fates->of[FATE_STORED] | fates->of[FATE_HANDED_BACK];
    Seed returned = seed_here(tracing, var, FATE_SHARED, fates->of[FATE_RETURNED], UINT32_MAX);
    add_seed(tracing, seed_here(tracing, var, FATE_SHARED, kept, UINT32_MAX));
    VEC_PUSH(tracing->arena, &tracing->flow->forks, (Fork){returned, call->result});
    return 0;
}

// Whether the callee could build a `made` in the nodes of a `given`, as a `List b` in those of a `List a`.
static bool fits_in(const Tracing *tracing, const Type *made, const Type *given) {
    Layouts *layouts = tracing->plan->layouts;
    return type_is_boxed(made) && type_is_boxed(given)
           && node_sizes(layouts, made) & node_sizes(layouts, given);
}

// The kind of the argument's own nodes, if the callee could build any of its products in them.
static Kinds kind_that_fits(const Tracing *tracing, const Summary *summary, const Type *given) {
    VEC_EACH (product, summary->products)
        if (fits_in(tracing, product->type, given)) return kind_of(tracing->plan->kinds, given);
    return 0;
}

// Whether the call takes apart an argument in whose nodes it could build a `made`.
static bool replaces_argument(const Tracing *tracing, const Type *made, Kinds taken_apart) {
    for (uint32_t i = 0; i < tracing->instr->args.len; i++) {
        const Type *given = operand_type(tracing, i);
        if (kind_of(tracing->plan->kinds, given) & taken_apart && made->data != given->data
            && fits_in(tracing, made, given))
            return true;
    }
    return false;
}

// A thread outlasts its call, and owns what it is given. A task only borrows, so it counts what it keeps.
static void trace_launched(Tracing *tracing, uint32_t index, const Fates *fates) {
    const Function *callee = tracing->instr->callee;
    VarId var = tracing->instr->args.items[index].var;
    const Type *shared = launch_shared_type(callee, index);
    Kinds kinds = shared ? kinds_within(tracing->plan->kinds, shared) : 0;
    if (function_is_split(callee)) {
        kinds &= fates->of[FATE_SHARED] | fates->of[FATE_STORED] | fates->of[FATE_HANDED_BACK];
        meets(tracing, var, FATE_GLOBAL, kinds);
    } else {
        escapes(tracing, var);
    }
    meets(tracing, var, FATE_CROSSES, kinds);
}

static void trace_call(Tracing *tracing, const Instr *call) {
    const Summary *summary = &tracing->plan->flows[call->callee->id].summary;
    bool is_tail = is_tail_call(tracing);
    Kinds made = 0, taken_apart = 0;
    VEC_EACH (product, summary->products)
        made |= kind_of(tracing->plan->kinds, product->type);
    for (uint32_t i = 0; i < call->args.len; i++) {
        if (!tracing->flow->holds[call->args.items[i].var]) continue;
        Kinds ended = trace_argument(tracing, i, &summary->params[i], is_tail);
        if (instr_launches(call)) trace_launched(tracing, i, &summary->params[i]);
        Kinds fitting = kind_that_fits(tracing, summary, operand_type(tracing, i));
        meets(tracing, call->args.items[i].var, FATE_REBUILT, ended & (made | fitting));
        taken_apart |= ended;
    }
    VEC_EACH (product, summary->products) {
        Site *site = add_site(tracing, *product);
        site->made.fixed |= instr_launches(call); // No other thread can allocate in this one's arenas.
        site->replaces = site->kind & taken_apart || replaces_argument(tracing, product->type, taken_apart);
        if (product->returned) flows(tracing, site->vertex, call->result, site->kind);
        if (product->handed_back) flows_to_places(tracing, site->vertex, site->kind);
    }
}

static void trace_part(Tracing *tracing, const Instr *instr) {
    VarId whole = first_operand(instr);
    flows(tracing, whole, instr->result, ALL_KINDS);
    if (instr->op == OP_SHARE) meets(tracing, whole, FATE_SHARED, ALL_KINDS);
    tracing->was_copied[instr->result] = live_set_has(&tracing->live, whole);
    if (instr->op == OP_COPY || instr->op == OP_SHARE || passes_whole(tracing->flow->function, instr))
        note_given(tracing, whole);
}

static void trace_instr(Tracing *tracing, const Instr *instr) {
    if (part_of(tracing->plan->program, tracing->flow->function, instr) != PART_NONE) {
        trace_part(tracing, instr);
    } else if (instr->op == OP_CONSTRUCT || instr->op == OP_ELEMENTS) {
        trace_construct(tracing, instr);
    } else if (instr->op == OP_SLOT) {
        moves(tracing, first_operand(instr), instr->result, false);
    } else if (instr->op == OP_WRITE) {
        trace_write(tracing, instr);
    } else if (is_primitive(instr, PRIM_EXCHANGE)) {
        trace_exchange(tracing, instr);
    } else if (instr->op == OP_PRIMITIVE) {
        trace_primitive(tracing, instr);
    } else if (instr->op == OP_CALL) {
        (instr->callee->kind == FUNCTION_FOREIGN ? trace_foreign_call : trace_call)(tracing, instr);
    } else if (instr->op == OP_GLOBAL || instr->op == OP_STATIC) {
        is_stranger(tracing, instr->result);
        if (instr->op == OP_STATIC) escapes(tracing, instr->result);
    }
}

// Whether it is flat, and each of its fields that holds an allocation goes on under a name of its own.
static bool is_unpacked(const Tracing *tracing, VarId var) {
    const Type *type = core_var_type(tracing->flow->function, var);
    if (only_tag(type) == NO_TAG || type_is_boxed(type) || !tracing->fields_read[var]) return false;
    uint32_t holding = 0;
    for (uint32_t i = 0; i < type_field_count(type, 0); i++)
        holding +=
            kinds_within(tracing->plan->kinds, type_field(tracing->plan->program->types, type, 0, i)) != 0;
    return tracing->fields_read[var] >= holding;
}

static void trace_deaths(Tracing *tracing, VarList deaths) {
    VEC_EACH (var, deaths) {
        if (!live_set_has(&tracing->given, *var) && !is_unpacked(tracing, *var))
            meets(tracing, *var, FATE_DROPPED, ALL_KINDS);
    }
    tracing->given.stamp++;
}

static void trace_end(Tracing *tracing, const Terminator *end, VarList deaths) {
    const Function *function = tracing->flow->function;
    VEC_EACH (var, deaths) {
        if (!core_var(function, *var)->is_slot) live_set_remove(&tracing->live, *var);
    }
    if (end->kind == END_RETURN) {
        VarId value = end->args.items[0].var;
        meets(tracing, value, FATE_RETURNED, ALL_KINDS);
        if (is_used_again(tracing, value)) meets(tracing, value, FATE_SHARED, ALL_KINDS);
    }
    for (uint32_t i = 0; end->kind == END_JUMP && i < end->args.len; i++)
        moves(tracing, end->args.items[i].var, core_block(function, end->target)->params.items[i], false);
    tracing->given.stamp++;
}

static void trace_block(Tracing *tracing, BlockId id) {
    const Block *block = core_block(tracing->flow->function, id);
    const BlockLives *lives = &tracing->flow->lives.blocks[id];
    tracing->at = (Point){id, 0};
    tracing->instr = nullptr;
    tracing->span = block->instrs.len ? block->instrs.items[0].span : block->end.span;
    live_set_enter(&tracing->live, lives);
    // What a block that ends the program drops is no garbage.
    if (block->end.kind != END_UNREACHABLE) trace_deaths(tracing, lives->lost);
    VEC_EACH (param, block->params) {
        if (!live_set_has(&tracing->live, *param)) meets(tracing, *param, FATE_DROPPED, ALL_KINDS);
    }
    for (; tracing->at.index < block->instrs.len; tracing->at.index++) {
        tracing->instr = &block->instrs.items[tracing->at.index];
        tracing->span = tracing->instr->span;
        live_set_step(&tracing->live, lives, tracing->instr, tracing->at.index);
        trace_instr(tracing, tracing->instr);
        trace_deaths(tracing, lives->deaths[tracing->at.index]);
    }
    tracing->instr = nullptr;
    tracing->span = block->end.span;
    trace_end(tracing, &block->end, lives->deaths[block->instrs.len]);
}

static void index_edges(Arena *arena, Flow *flow) {
    flow->incoming = ARENA_ARRAY(arena, NodeList, vertex_count(flow));
    flow->outgoing = ARENA_ARRAY(arena, NodeList, vertex_count(flow));
    for (uint32_t i = 0; i < flow->edges.len; i++) {
        VEC_PUSH(arena, &flow->incoming[flow->edges.items[i].to], i);
        VEC_PUSH(arena, &flow->outgoing[flow->edges.items[i].from], i);
    }
}

void flow_build(Arena *arena, const TierPlan *plan, Flow *flow) {
    const Function *function = flow->function;
    *flow =
        (Flow){flow->function, flow->lives, flow->loops, flow->holds, flow->starts, .summary = flow->summary};
    Tracing tracing = {
        .arena = arena,
        .plan = plan,
        .flow = flow,
        .live = live_set_create(arena, function),
        .given = live_set_create(arena, function),
        .was_copied = ARENA_ARRAY(arena, bool, function->vars.len),
        .fields_read = ARENA_ARRAY(arena, uint32_t, function->vars.len),
    };
    for (VarId var = 1; var < function->vars.len; var++) {
        const Instr *origin = flow->lives.definitions.instr[var];
        if (origin && origin->op == OP_FIELD && flow->holds[var])
            tracing.fields_read[first_operand(origin)]++;
    }
    VEC_EACH (param, function->params) {
        tracing.span = core_var(function, *param)->span;
        if (core_var(function, *param)->is_slot) meets(&tracing, *param, FATE_HANDED_BACK, ALL_KINDS);
    }
    for (BlockId id = 0; id < function->blocks.len; id++)
        trace_block(&tracing, id);
    index_edges(arena, flow);
}
