#include "check/history.h"

#include "core/build.h"

History history_new(Arena *arena, const CoreProgram *program, const Function *function) {
    return (History){arena,
                     program,
                     function,
                     cfg_build(arena, function),
                     .first_serial = ARENA_ARRAY(arena, uint32_t, function->blocks.len),
                     .end_serial = ARENA_ARRAY(arena, uint32_t, function->blocks.len)};
}

void history_enter(History *history, BlockId block) {
    history->now.block = block;
    history->first_serial[block] = history_tick(history).serial;
}

Point history_tick(History *history) {
    history->end_serial[history->now.block] = ++history->now.serial + 1;
    return history->now;
}

void history_record(History *history, Event event) {
    Root *root = event.path->root;
    event.point = history_tick(history);
    VEC_PUSH(history->arena, &root->events, event);
    if (event.kind != EVENT_MOVE || event.path->is_moved) return;
    event.path->is_moved = true;
    VEC_PUSH(history->arena, &root->moved, event.path);
}

uint32_t history_new_memo(History *history) {
    return ++history->ids;
}

Path *history_add_root(History *history, VarId var, Holding holding) {
    Root *root = ARENA_NEW(history->arena, Root, var, holding);
    return root->path = ARENA_NEW(history->arena, Path, root, .type = core_var_type(history->function, var),
                                  .id = ++history->ids);
}

Path *path_step(History *history, Path *path, const Step *step) {
    bool is_element = step->kind != STEP_FIELD;
    VEC_EACH (child, path->children)
        if (is_element
                ? (*child)->is_element
                : !(*child)->is_element && (*child)->tag == step->tag && (*child)->field == step->field)
            return *child;
    // An element may stand for a part at any depth, and then has no type of its own.
    const Type *type =
        is_element || !path->type ? nullptr : core_step_type(history->program, path->type, step);
    if (is_element && path->type) type = type_element(path->type);
    Path *child = ARENA_NEW(history->arena, Path, path->root, path, type, step->tag, step->field, is_element,
                            is_element || path->within_element, path->depth + 1, ++history->ids);
    VEC_PUSH(history->arena, &path->children, child);
    return child;
}

bool path_contains(const Path *outer, const Path *inner) {
    while (inner->depth > outer->depth)
        inner = inner->parent;
    return inner == outer;
}

bool paths_overlap(const Path *left, const Path *right) {
    return path_contains(left, right) || path_contains(right, left);
}

typedef enum { VERDICT_PASS, VERDICT_STOP, VERDICT_FOUND } Verdict;

static Verdict judge(const Query *query, const Event *event) {
    if (event->kind == EVENT_USE || event->kind == EVENT_INSPECT) return VERDICT_PASS;
    bool holds = path_contains(event->path, query->path);
    switch (query->kind) {
    case QUERY_MOVED:
        if (event->kind == EVENT_MOVE && event->path == query->path) return VERDICT_FOUND;
        return event->kind == EVENT_WRITE && holds ? VERDICT_STOP : VERDICT_PASS;
    case QUERY_FILLED:
        if (!holds || event->kind == EVENT_LEND) return VERDICT_PASS;
        return event->kind == EVENT_WRITE ? VERDICT_FOUND : VERDICT_STOP;
    case QUERY_CHANGED:
        return event->kind != EVENT_MOVE && paths_overlap(event->path, query->path) ? VERDICT_FOUND
                                                                                    : VERDICT_PASS;
    case QUERY_REPLACED:
        return holds && event->path != query->path ? VERDICT_FOUND : VERDICT_PASS;
    }
    internal_error("corrupt query %d", (int)query->kind);
}

static uint32_t events_before(const Root *root, uint32_t serial) {
    uint32_t low = 0, high = root->events.len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (root->events.items[middle].point.serial < serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_first_visit(History *history, const Query *query, uint32_t serial) {
    uint64_t key = map_key_pair(query->memo, serial);
    if (map_get(&history->visited, key)) return false;
    map_put(history->arena, &history->visited, key, history);
    return true;
}

const Event *history_find(History *history, Query query, Point point) {
    const Root *root = query.path->root;
    uint32_t first = history->first_serial[point.block];
    bool starts_here = query.start >= first && query.start < point.serial;
    for (uint32_t i = events_before(root, point.serial); i-- > 0;) {
        const Event *event = &root->events.items[i];
        if (event->point.serial < (starts_here ? query.start : first)) break;
        if (!is_first_visit(history, &query, event->point.serial)) return nullptr;
        Verdict verdict = judge(&query, event);
        if (verdict != VERDICT_PASS) return verdict == VERDICT_FOUND ? event : nullptr;
    }
    if (starts_here || !is_first_visit(history, &query, first)) return nullptr;
    VEC_EACH (block, history->cfg.predecessors[point.block]) {
        const Event *found = history_find(history, query, (Point){*block, history->end_serial[*block]});
        if (found) return found;
    }
    return nullptr;
}
