// The plan as a table, in the terms of the source.
#include "memory/tiers/plan.h"

#include <stdlib.h>
#include <string.h>

enum { CLONE_DIGITS = 6 };

const char *written_name(Arena *arena, const Function *function) {
    Buffer name = {.arena = arena};
    for (const char *next = function->name->text; *next && *next != '$';) {
        if (strncmp(next, "__", 2) == 0 && strspn(next + 2, "0123456789abcdef") == CLONE_DIGITS)
            next += 2 + CLONE_DIGITS;
        else
            buffer_byte(&name, *next++);
    }
    return buffer_text(&name).bytes;
}

static const char *placement_of(Arena *arena, const Setting *setting, const Site *site, Tier tier) {
    if (tier != TIER_ARENA)
        return (const char *[TIER_COUNT]){
            "stack", "", "heap", "heap:counted", "heap:atomic", "heap:cyclic"}[tier];
    Symbol name = site_region(setting, site)->name;
    return arena_format(arena, "region:%s", name ? name->text : "auto");
}

// A call is a row only where the user's code calls something that has no rows among the user's.
static bool has_row(const CoreProgram *program, const Flow *flow, const Site *site) {
    if (!site->callee || site->callee->kind == FUNCTION_FOREIGN) return true;
    return !is_standard(program, flow->function->span) && is_standard(program, site->callee->span);
}

static void add_rows(const TierPlan *plan, const Flow *flow, TierRows *rows) {
    Arena *arena = plan->arena;
    const char *function = flow->sites.len ? written_name(arena, flow->function) : nullptr;
    VEC_EACH (site, flow->sites) {
        if (!has_row(plan->program, flow, site)) continue;
        TierRow row = {
            .function = function,
            .span = site->span,
            .imported = is_standard(plan->program, flow->function->span),
            .type = type_show(arena, site->made.type, (NameList){}),
            .callee = site->callee ? written_name(arena, site->callee) : nullptr,
            .pinned = site->is_pinned,
            .site = site,
        };
        VEC_EACH (setting, flow->settings) {
            row.setting = *setting;
            row.tier = site_tier(plan, *setting, site);
            row.placement = placement_of(arena, *setting, site, row.tier);
            row.number = rows->len;
            VEC_PUSH(arena, rows, row);
        }
    }
}

static int compare_sites(const TierRow *left, const TierRow *right) {
    int order = compare_numbers(left->imported, right->imported);
    if (!order) order = strcmp(left->function, right->function);
    if (!order) order = compare_numbers(left->span.source, right->span.source);
    if (!order) order = compare_numbers(left->span.start, right->span.start);
    return order ? order : compare_numbers(right->span.end, left->span.end);
}

static int compare_contents(const TierRow *left, const TierRow *right) {
    int order = compare_sites(left, right);
    if (!order) order = compare_numbers(left->tier, right->tier);
    if (!order) order = strcmp(left->placement, right->placement);
    return order ? order : strcmp(left->type, right->type);
}

// Until they are sorted, the rows' numbers are the order in which they were found.
static int compare_rows(const void *left, const void *right) {
    int order = compare_contents(left, right);
    return order ? order : compare_numbers(((const TierRow *)left)->number, ((const TierRow *)right)->number);
}

TierRows tiers_rows(const TierPlan *plan) {
    TierRows found = {}, rows = {};
    for (uint32_t id = 0; id < plan->flow_count; id++)
        add_rows(plan, &plan->flows[id], &found);
    if (found.len) qsort(found.items, found.len, sizeof(TierRow), compare_rows);
    VEC_EACH (row, found) {
        const TierRow *last = rows.len ? &VEC_LAST(rows) : nullptr;
        if (last && compare_contents(last, row) == 0) continue;
        bool continues = last && strcmp(last->function, row->function) == 0;
        row->number = continues ? last->number + (compare_sites(last, row) != 0) : 0;
        VEC_PUSH(plan->arena, &rows, *row);
    }
    return rows;
}
