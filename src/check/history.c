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

// What a search learned of a point that it passed.
typedef struct {
    const Event *found; // Some path leads back from the point to it.
    bool is_void;       // The search ended early, and so left the point undecided.
} Mark;

typedef struct {
    History *history;
    Query query;
    EventList events;
    RunTest *test; // Null where they are the events of a root.
    void *user;
    Map *marks;
    Mark *passed, *reached; // For each point, and for those on the way to an event; the second may be null.
} Search;

static uint64_t mark_key(const Search *search, uint32_t serial) {
    return map_key_pair(search->query.memo, serial);
}

// Returns the mark of an earlier visit, if there was one.
static const Mark *visit(const Search *search, uint32_t serial) {
    const Mark *mark = map_get(search->marks, mark_key(search, serial));
    if (mark && !mark->is_void) return mark;
    map_put(search->history->arena, search->marks, mark_key(search, serial), search->passed);
    return nullptr;
}

static const Event *search_before(const Search *search, Moment point);

static const Event *search_predecessors(const Search *search, BlockId id) {
    History *history = search->history;
    const Mark *mark = visit(search, history->first_serial[id]);
    if (mark) return mark->found;
    VEC_EACH (block, history->cfg.predecessors[id]) {
        const Event *found = search_before(search, (Moment){*block, history->end_serial[*block]});
        if (!found) continue;
        if (search->reached)
            map_put(history->arena, search->marks, mark_key(search, history->first_serial[id]),
                    search->reached);
        return found;
    }
    return nullptr;
}

static const Event *search_before(const Search *search, Moment point) {
    const Query *query = &search->query;
    uint32_t first = search->history->first_serial[point.block];
    bool starts_here = query->start >= first && query->start < point.serial;
    for (uint32_t i = events_before(search->events, point.serial); i-- > 0;) {
        const Event *event = &search->events.items[i];
        if (event->point.serial < (starts_here ? query->start : first)) break;
        if (visit(search, event->point.serial)) return nullptr;
        if (search->test && search->test(search->user, query, event)) return event;
        Verdict verdict = search->test ? VERDICT_PASS : judge(query, event);
        if (verdict != VERDICT_PASS) return verdict == VERDICT_FOUND ? event : nullptr;
    }
    return starts_here ? nullptr : search_predecessors(search, point.block);
}

static Search search_of(History *history, Query query, EventList events) {
    return (Search){history, query, events, .marks = &history->visited,
                    .passed = ARENA_NEW(history->arena, Mark)};
}

const Event *history_find(History *history, Query query, Moment point) {
    Search search = search_of(history, query, history_root(history, query.path)->events);
    return search_before(&search, point);
}

bool history_happened(History *history, QueryKind kind, const Path *path, Moment point) {
    Search search = search_of(history, (Query){kind, path}, history_root(history, path)->events);
    uint64_t key = map_key_pair(kind, path->id);
    search.marks = map_get(&history->settled, key);
    if (!search.marks)
        map_put(history->arena, &history->settled, key, search.marks = ARENA_NEW(history->arena, Map));
    search.reached = ARENA_NEW(history->arena, Mark);
    search.reached->found = search_before(&search, point);
    search.passed->is_void = search.reached->found != nullptr;
    return search.passed->is_void;
}

const Event *history_find_run(History *history, Query query, Moment point, RunTest *test, void *user) {
    query.memo = ~query.memo;
    Search search = search_of(history, query, history->runs);
    search.test = test;
    search.user = user;
    return search_before(&search, point);
}
