// Histories: what happens to each variable of one function, and to each part of it, in order.
//
// A question about a point of the function is answered by walking back from it along every path, looking at
// the events of one variable alone.
#pragma once

#include "analysis/place.h"
#include "core/cfg.h"

typedef struct {
    BlockId block;
    uint32_t serial; // Rises through each block, and from block to block in reverse postorder.
} Moment;

typedef enum {
    EVENT_USE,
    EVENT_INSPECT, // A use of its constructor alone.
    EVENT_MOVE,
    EVENT_WRITE, // Its definition too.
    EVENT_LEND,  // It may be changed.
    EVENT_RUN,   // Other code runs, which may reach any static. It has no path.
} EventKind;

// Why a value moves.
typedef enum {
    MOVE_TRANSFER, // To a `sink` parameter.
    MOVE_TAKEOVER, // To a generic function that keeps it.
    MOVE_DROP,     // Or `forget`.
    MOVE_STORE,    // It is stored or returned, and may not be shared.
    MOVE_UNIQUE,   // The same, because of a name that is declared `unique`.
    MOVE_SCOPE_END,
} MoveCause;

typedef struct {
    EventKind kind;
    MoveCause cause;
    Path *path;
    Moment point;
    Span span;
    const Instr *instr; // Of EVENT_RUN, and of what is captured; null at the end of a block.
    bool is_captured;   // What `span` names is a closure that captures the path, or holds one that does.
} Event;

typedef Vec(Event) EventList;

typedef enum {
    HOLDING_OWNED,
    HOLDING_BORROWED,
    HOLDING_INOUT, // It may be moved, if it is filled again before the function returns.
} Holding;

typedef struct {
    Holding holding;
    Path *path;
    EventList events;
    Vec(Path *) moved;
} Root;

typedef struct {
    Arena *arena;
    Paths paths;
    Root **roots; // By variable.
    EventList runs;
    Cfg cfg;
    Moment now;
    uint32_t *first_serial, *end_serial; // By block.
    uint32_t ids;
    Map visited, moved;
    Map settled; // Of history_happened: by kind and path, and then by serial.
} History;

History history_new(Arena *arena, const CoreProgram *program, const Function *function);

// Blocks are recorded in the order of the graph.
void history_enter(History *history, BlockId block);
Moment history_tick(History *history);
void history_record(History *history, Event event); // At the next point.

// Starts the history of a path that is a root, unless it has one.
Path *history_add_root(History *history, Path *path, Holding holding);

static inline Root *history_root(const History *history, const Path *path) {
    return history->roots[path->var];
}

// Somewhere in the function.
bool history_is_moved(const History *history, const Path *path);

typedef enum {
    QUERY_MOVED,    // A move of this very path, since it was last written.
    QUERY_FILLED,   // A write of it or of what holds it, since one of those was last moved.
    QUERY_CHANGED,  // A write or a loan that overlaps it, since `start`.
    QUERY_REPLACED, // A write, a loan or a move of what holds it, since `start`.
} QueryKind;

// Queries with one `memo` share their work, so after one has found an event the others may miss it.
typedef struct {
    QueryKind kind;
    const Path *path;
    uint32_t start; // A serial.
    uint32_t memo;
} Query;

// A memo that no query has had.
uint32_t history_new_memo(History *history);

// An event of the kind asked for, on some path that leads to `point`; or null.
const Event *history_find(History *history, Query query, Moment point);

// Whether there is such an event. Questions about one path share their work, and every answer is exact.
bool history_happened(History *history, QueryKind kind, const Path *path, Moment point);

// Like history_find, for an EVENT_RUN of which `test` holds.
typedef bool RunTest(void *user, const Query *query, const Event *run);
const Event *history_find_run(History *history, Query query, Moment point, RunTest *test, void *user);
