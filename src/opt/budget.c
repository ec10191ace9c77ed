#include "opt/budget.h"

#include "base/map.h"

typedef struct {
    const Definition *definition;
    uint32_t instances, kept, shared;
} Family;

typedef struct {
    Family *family;
    uint32_t number;
    uint64_t cost;
    bool settled, shared;
} Member;

struct Budget {
    Arena *arena;
    CoreProgram *program;
    uint32_t clones;
    Vec(Family *) families;
    Member **members; // By Function.id; null for a function that is no instance.
    bool *reached;    // Likewise.
};

typedef Vec(Member *) MemberList;

bool function_is_instance(const Function *function) {
    // A copy for each vector profile is the point of such code.
    VEC_EACH (type, function->type_args)
        if ((*type)->target) return false;
    return function->kind == FUNCTION_BODY && function->definition && function->type_args.len > 0;
}

static Family *family_of(Budget *budget, Map *families, const Definition *definition) {
    Family *family = map_get(families, definition->id);
    if (family) return family;
    family = ARENA_NEW(budget->arena, Family, definition);
    map_put(budget->arena, families, definition->id, family);
    VEC_PUSH(budget->arena, &budget->families, family);
    return family;
}

// A local function's own type parameters come after those of its definition. A collision would only make two
// instances share one fate.
static uint64_t instance_key(const Function *function) {
    uint64_t key = hash_combine(0, function->definition->id);
    for (uint32_t i = 0; i < function->type_args.len && i < function->definition->scheme.params.len; i++)
        key = hash_combine(key, function->type_args.items[i]->id);
    return key;
}

Budget *budget_create(Arena *arena, CoreProgram *program, uint32_t clones) {
    Budget *budget = ARENA_NEW(arena, Budget, arena, program, clones,
                               .members = ARENA_ARRAY(arena, Member *, program->functions.len),
                               .reached = ARENA_ARRAY(arena, bool, program->functions.len));
    Map families = {};
    Map members = {};
    VEC_EACH (function, program->functions) {
        if (!function_is_instance(*function)) continue;
        Member *member = map_get(&members, instance_key(*function));
        if (!member) {
            member =
                ARENA_NEW(arena, Member, family_of(budget, &families, (*function)->definition), members.len);
            member->family->instances++;
            map_put(arena, &members, instance_key(*function), member);
        }
        member->cost += (*function)->usage.cost;
        budget->members[(*function)->id] = member;
    }
    return budget;
}

bool budget_may_exceed(const Budget *budget, const Function *function) {
    const Member *member = budget->members[function->id];
    return member && member->family->instances > budget->clones;
}

static void reach_callees(Budget *budget, const Function *function, FunctionList *found);

static void reach(Budget *budget, Function *function, FunctionList *found) {
    if (budget->reached[function->id]) return;
    budget->reached[function->id] = true;
    if (budget_may_exceed(budget, function)) VEC_PUSH(budget->arena, found, function);
    reach_callees(budget, function, found);
}

static void reach_callees(Budget *budget, const Function *function, FunctionList *found) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->callee) reach(budget, instr->callee, found);
}

static int compare_claims(const void *left, const void *right) {
    const Member *first = *(Member *const *)left;
    const Member *second = *(Member *const *)right;
    if (first->cost != second->cost) return first->cost > second->cost ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

FunctionList budget_settle(Budget *budget, FunctionList from) {
    FunctionList found = {};
    VEC_EACH (function, from)
        reach_callees(budget, *function, &found);
    MemberList claims = {};
    VEC_EACH (function, found) {
        Member *member = budget->members[(*function)->id];
        if (!member->settled) VEC_PUSH(budget->arena, &claims, member);
        member->settled = true;
    }
    VEC_SORT(claims, compare_claims);
    VEC_EACH (member, claims) {
        Family *family = (*member)->family;
        (*member)->shared = family->kept == budget->clones;
        ++*((*member)->shared ? &family->shared : &family->kept);
    }
    FunctionList shared = {};
    VEC_EACH (function, found) {
        (*function)->is_shared = budget->members[(*function)->id]->shared;
        if ((*function)->is_shared) VEC_PUSH(budget->arena, &shared, *function);
    }
    return shared;
}

static void report_family(const Budget *budget, const Family *family) {
    const Definition *definition = family->definition;
    const Module *module = definition->module;
    const char *name =
        module->standard ? definition_qualified_name(budget->arena, definition) : definition->name->text;
    Diag *diag = (module->standard ? diag_remark : diag_warning)(
        budget->program->context->diags, "monomorph-budget", module->standard ? (Span){} : definition->span,
        "E064 Monomorphisation Budget Exhausted: %u %s fell back to shared code for `%s`", family->shared,
        family->shared == 1 ? "instance" : "instances", name);
    diag_note(diag,
              "it is called at %u types, and its budget is %u; shared code computes the same, more slowly",
              family->kept + family->shared, budget->clones);
    diag_help(diag, "raise the budget with `--monomorph-budget=%u`, or let `--pgo` spend it on the hottest",
              family->kept + family->shared);
}

void budget_report(const Budget *budget, bool of_library_too) {
    VEC_EACH (family, budget->families)
        if ((*family)->shared > 0 && (of_library_too || !(*family)->definition->module->standard))
            report_family(budget, *family);
}
