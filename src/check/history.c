#include "check/history.h"

#include "core/build.h"

History history_new(Arena *arena, const CoreProgram *program, const Function *function) {
    return (History){arena,
                     {arena, program},
                     ARENA_ARRAY(arena, Root *, function->vars.len),
                     {},
                     cfg_build(arena, function),
                     .first_serial = ARENA_ARRAY(arena, uint32_t, function->blocks.len),
                     .end_serial = ARENA_ARRAY(arena, uint32_t, function->blocks.len)};
}

void history_enter(History *history, BlockId block) {
    history->now.block = block;
    history->first_serial[block] = history_tick(history).serial;
}

Moment history_tick(History *history) {
    history->end_serial[history->now.block] = ++history->now.serial + 1;
    return history->now;
}

void history_record(History *history, Event event) {
    Root *root = event.path ? history_root(history, event.path) : nullptr;
    event.point = history_tick(history);
    VEC_PUSH(history->arena, root ? &root->events : &history->runs, event);
    if (!root || event.kind != EVENT_MOVE || history_is_moved(history, event.path)) return;
    map_put(history->arena, &history->moved, event.path->id, event.path);
    VEC_PUSH(history->arena, &root->moved, event.path);
}

bool history_is_moved(const History *history, const Path *path) {
    return map_get(&history->moved, path->id);
}

uint32_t history_new_memo(History *history) {
    return ++history->ids;
}

Path *history_add_root(History *history, Path *path, Holding holding) {
    if (!history->roots[path->var])
        history->roots[path->var] = ARENA_NEW(history->arena, Root, holding, path);
    return path;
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
        return holds && event->path->depth < query->path->depth ? VERDICT_FOUND : VERDICT_PASS;
    }
    internal_error("corrupt query %d", (int)query->kind);
}

static uint32_t events_before(EventList events, uint32_t serial) {
    uint32_t low = 0, high = events.len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (events.items[middle].point.serial < serial)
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

typedef struct {
    History *history;
    Query query;
    EventList events;
    RunTest *test; // Null where they are the events of a root.
    void *user;
} Search;

static const Event *search_before(const Search *search, Moment point) {
    History *history = search->history;
    const Query *query = &search->query;
    uint32_t first = history->first_serial[point.block];
    bool starts_here = query->start >= first && query->start < point.serial;
    for (uint32_t i = events_before(search->events, point.serial); i-- > 0;) {
        const Event *event = &search->events.items[i];
        if (event->point.serial < (starts_here ? query->start : first)) break;
        if (!is_first_visit(history, query, event->point.serial)) return nullptr;
        if (search->test && search->test(search->user, query, event)) return event;
        Verdict verdict = search->test ? VERDICT_PASS : judge(query, event);
        if (verdict != VERDICT_PASS) return verdict == VERDICT_FOUND ? event : nullptr;
    }
    if (starts_here || !is_first_visit(history, query, first)) return nullptr;
    VEC_EACH (block, history->cfg.predecessors[point.block]) {
        const Event *found = search_before(search, (Moment){*block, history->end_serial[*block]});
        if (found) return found;
    }
    return nullptr;
}

const Event *history_find(History *history, Query query, Moment point) {
    return search_before(&(Search){history, query, history_root(history, query.path)->events}, point);
}

const Event *history_find_run(History *history, Query query, Moment point, RunTest *test, void *user) {
    query.memo = ~query.memo;
    return search_before(&(Search){history, query, history->runs, test, user}, point);
}
