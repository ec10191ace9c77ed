// Histories: what happens to each variable of one function, and to each part of it, in order.
//
// A question about a point of the function is answered by walking back from it along every path, looking at
// the events of one variable alone.
#pragma once

#include "core/cfg.h"

typedef struct Path Path;
typedef struct Root Root;

// A variable, or a part of one. There is one Path for each.
struct Path {
    Root *root;
    Path *parent;
    const Type *type;
    uint32_t tag, field;
    bool is_element;     // It stands for every element of its parent.
    bool within_element; // It is an element, or a part of one.
    uint32_t depth, id;
    bool is_moved; // Somewhere in the function.
    Vec(Path *) children;
};

typedef struct {
    BlockId block;
    uint32_t serial; // Rises through each block, and from block to block in reverse postorder.
} Point;

typedef enum {
    EVENT_USE,
    EVENT_INSPECT, // A use of its constructor alone.
    EVENT_MOVE,
    EVENT_WRITE, // Its definition too.
    EVENT_LEND,  // It may be changed.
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
    Point point;
    Span span;
} Event;

typedef enum {
    HOLDING_OWNED,
    HOLDING_BORROWED,
    HOLDING_INOUT, // It may be moved, if it is filled again before the function returns.
} Holding;

struct Root {
    VarId var;
    Holding holding;
    Path *path;
    Vec(Event) events;
    Vec(Path *) moved;
};

typedef struct {
    Arena *arena;
    const CoreProgram *program;
    const Function *function;
    Cfg cfg;
    Point now;
    uint32_t *first_serial, *end_serial; // By block.
    uint32_t ids;
    Map visited;
} History;

History history_new(Arena *arena, const CoreProgram *program, const Function *function);

// Blocks are recorded in the order of the graph.
void history_enter(History *history, BlockId block);
Point history_tick(History *history);
void history_record(History *history, Event event); // At the next point.

Path *history_add_root(History *history, VarId var, Holding holding);
Path *path_step(History *history, Path *path, const Step *step);

// Whether `inner` is `outer` or lies within it.
bool path_contains(const Path *outer, const Path *inner);
bool paths_overlap(const Path *left, const Path *right);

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
const Event *history_find(History *history, Query query, Point point);
