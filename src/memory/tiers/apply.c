// Writes the plan into Core. A function gets one version for each set of kinds that callers route.
#include "memory/tiers/plan.h"

#include "opt/clone.h"

typedef struct {
    Kinds routed;
    Function *function;
} Version;

typedef Vec(Version) VersionList;

typedef struct {
    Arena *scratch;
    const TierPlan *plan;
    CloneNames names;
    VersionList *versions; // By the id of the original.
} Applying;

static Function *find_version(VersionList versions, Kinds routed) {
    VEC_EACH (version, versions) {
        if (version->routed == routed) return version->function;
    }
    return nullptr;
}

// The original serves those that route nothing, if there are any.
static void make_versions(Applying *applying, const Flow *flow) {
    Function *original = flow->function;
    VersionList *versions = &applying->versions[original->id];
    if (flow->settings.len == 0) return;
    Kinds first = flow->settings.items[0]->routed;
    VEC_EACH (setting, flow->settings) {
        if (!(*setting)->routed) first = 0;
    }
    VEC_PUSH(applying->scratch, versions, (Version){first, original});
    VEC_EACH (setting, flow->settings) {
        if (find_version(*versions, (*setting)->routed)) continue;
        Symbol name = clone_name(&applying->names, original->name, hash_combine(TIER_ARENA, versions->len));
        VEC_PUSH(applying->scratch, versions,
                 (Version){(*setting)->routed, clone_function(applying->plan->program, original, name)});
    }
}

typedef struct {
    const Applying *applying;
    const Flow *flow;
    Kinds routed;
    Builder builder;
    Kinds *in_frame; // By vertex: the kinds on the stack that it may hold.
    VarId *marks;    // By ScopeId.
    uint32_t brackets_done;
} Editing;

// The operands of an OP_LEAVE at `at`.
static OperandList ending_values(const Editing *editing, ScopeId scope, Point at, VarId mark) {
    const Flow *flow = editing->flow;
    Arena *arena = editing->builder.program->context->arena;
    OperandList operands = {};
    VEC_PUSH(arena, &operands, core_operand(mark, editing->builder.span));
    VEC_EACH (call, flow->scopes.items[scope].wholes) {
        if (!editing->applying->plan->widened && position_of(flow, (*call)->at) < position_of(flow, at)
            && cfg_dominates(&flow->lives.cfg, (*call)->at.block, at.block))
            VEC_PUSH(arena, &operands, core_operand((*call)->instr->result, (*call)->span));
    }
    return operands;
}

static void build_brackets(Editing *editing, Point at) {
    const Flow *flow = editing->flow;
    Builder *builder = &editing->builder;
    for (; editing->brackets_done < flow->brackets.len; editing->brackets_done++) {
        Bracket bracket = flow->brackets.items[editing->brackets_done];
        const Scope *scope = &flow->scopes.items[bracket.scope];
        if (position_of(flow, bracket.at) != position_of(flow, at)) return;
        if (scope->sites.len == 0) continue;
        builder->span = scope->sites.items[0]->span;
        VarId *mark = &editing->marks[bracket.scope];
        if (bracket.opens)
            *mark = build_instr(builder, types_builtin(builder->program->types)->usize,
                                (Instr){.op = OP_ENTER, .region = scope->region});
        else
            build_statement(builder,
                            (Instr){.op = OP_LEAVE, .args = ending_values(editing, bracket.scope, at, *mark)},
                            (VarList){});
    }
}

static void edit_call(const Editing *editing, Instr *call, Kinds routed) {
    VersionList versions = editing->applying->versions[call->callee->id];
    Function *version = find_version(versions, routed);
    if (version) call->callee = version;
    VEC_EACH (argument, call->args)
        call->keeps_frame |= editing->in_frame[argument->var] != 0;
}

static Instr edited(const Editing *editing, Instr instr, Point at) {
    const Flow *flow = editing->flow;
    CoreProgram *program = editing->builder.program;
    SiteRun run = sites_at(flow, at);
    Kinds routed = run.len ? routed_at(flow, editing->routed, at) : 0;
    if (instr.op == OP_PIN) {
        const Constant *unit = constant_tag(program, types_builtin(program->types)->unit, 0);
        return (Instr){.op = OP_CONSTANT, .result = instr.result, .span = instr.span, .constant = unit};
    }
    if (instr.op == OP_LEAVE)
        instr.args =
            ending_values(editing, flow->region_at[position_of(flow, at)], at, first_operand(&instr));
    else if (instr.op == OP_CALL)
        edit_call(editing, &instr, routed);
    else if (run.len)
        instr.home = run.items[0].on_stack ? HOME_STACK : routed ? HOME_ARENA : HOME_HEAP;
    return instr;
}

static void edit_block(Editing *editing, BlockId id) {
    editing->builder.block = id;
    InstrList instrs = builder_take_instrs(&editing->builder);
    for (uint32_t i = 0; i < instrs.len; i++) {
        build_brackets(editing, (Point){id, i});
        editing->builder.span = instrs.items[i].span;
        build_append(&editing->builder, edited(editing, instrs.items[i], (Point){id, i}));
    }
    build_brackets(editing, (Point){id, instrs.len});
}

static void edit_versions(const Applying *applying, const Flow *flow) {
    VersionList versions = applying->versions[flow->function->id];
    if (versions.len == 0) return;
    Flood in_frame = flood_create(applying->scratch, flow, true);
    VEC_EACH (site, flow->sites) {
        if (site->on_stack) flood_from(&in_frame, site->vertex, site->kind);
    }
    VEC_EACH (version, versions) {
        Editing editing = {
            .applying = applying,
            .flow = flow,
            .routed = version->routed,
            .builder = {.program = applying->plan->program, .function = version->function},
            .in_frame = in_frame.reached,
            .marks = ARENA_ARRAY(applying->scratch, VarId, flow->scopes.len),
        };
        for (BlockId id = 0; id < version->function->blocks.len; id++)
            edit_block(&editing, id);
    }
}

void tiers_apply(const TierPlan *plan) {
    Arena *scratch = arena_create();
    uint32_t count = plan->program->functions.len;
    Applying applying = {scratch, plan, clone_names(plan->program), ARENA_ARRAY(scratch, VersionList, count)};
    for (uint32_t id = 0; id < count; id++)
        make_versions(&applying, &plan->flows[id]);
    for (uint32_t id = 0; id < count; id++)
        edit_versions(&applying, &plan->flows[id]);
    arena_destroy(scratch);
}
