// The cycle collector, by trial deletion.
//
// Values cannot point back at themselves but through a cell, so the cells that may lie on a cycle are kept in
// a list, and releasing a value costs nothing extra. A collection walks from those cells and takes off each
// object's count the owners that it meets. What has owners left is held from outside, and so is all that it
// reaches. Every other cell is garbage: emptying it breaks its cycles, and counting frees the rest.
//
// The next collection waits for as many new cells as this one found living objects, or for some bytes of new
// memory for each, since a few cycles may hold much. So collections take time in proportion to allocation.
#include "runtime.h"

#include <stdlib.h>
#include <sys/param.h>

// Under --verify even a short run meets the collector.
#ifdef CINCH_VERIFY
enum { LEAST_INTERVAL = 2 };
#elifdef CINCH_BARE
enum { LEAST_INTERVAL = 8 };
#else
enum { LEAST_INTERVAL = 1024 };
#endif
enum { BYTES_PER_OBJECT = 256, FIRST_CAPACITY = 256 };

typedef struct {
    void *object;
    Tracer *trace;
    int32_t outside; // Its owners that the walk has not met.
    bool held;
} Visit;

typedef struct {
    bool is_enrolled;
    CellLink *cells;
    size_t cell_count, due, bytes_due;
    bool marking;
    Visit *visits;
    size_t *table; // Open addressing, at twice the capacity: one more than an index of `visits`, or 0.
    size_t *to_mark;
    size_t visit_count, capacity, marks_waiting;
} Collector;

static thread_local Collector state = {.due = LEAST_INTERVAL,
                                       .bytes_due = (size_t)LEAST_INTERVAL * BYTES_PER_OBJECT};

static void *resized(void *items, size_t count, size_t size) {
    items = reallocarray(items, count, size);
    if (!items) cinch_fail(TRAP_MEMORY);
    return items;
}

static size_t *slot_of(const void *object) {
    size_t mask = 2 * state.capacity - 1;
    size_t at = ((uintptr_t)object * 0x9E3779B97F4A7C15) >> 24 & mask;
    while (state.table[at] && state.visits[state.table[at] - 1].object != object)
        at = (at + 1) & mask;
    return &state.table[at];
}

static void grow_table(void) {
    state.capacity = MAX(2 * state.capacity, (size_t)FIRST_CAPACITY);
    state.visits = resized(state.visits, state.capacity, sizeof(Visit));
    free(state.table);
    state.table = calloc(2 * state.capacity, sizeof(size_t));
    if (!state.table) cinch_fail(TRAP_MEMORY);
    for (size_t i = 0; i < state.visit_count; i++)
        *slot_of(state.visits[i].object) = i + 1;
}

static Visit *visit(void *object, int32_t count, Tracer *trace) {
    if (state.visit_count == state.capacity) grow_table();
    size_t *slot = slot_of(object);
    if (!*slot) {
        state.visits[state.visit_count] = (Visit){object, trace, count < 0 ? INT32_MAX : count / COUNT_OWNER};
        *slot = ++state.visit_count;
    }
    return &state.visits[*slot - 1];
}

static void mark(size_t index) {
    if (state.visits[index].held) return;
    state.visits[index].held = true;
    state.to_mark[state.marks_waiting++] = index;
}

// A tracer calls this for each object that its own object owns.
void cinch_trace(void *object, int32_t count, Tracer *trace) {
    if (state.marking)
        mark(*slot_of(object) - 1);
    else
        visit(object, count, trace)->outside--;
}

static size_t mark_held(void) {
    size_t held = 0;
    state.marking = true;
    state.to_mark = resized(nullptr, state.visit_count, sizeof(size_t));
    for (size_t i = 0; i < state.visit_count; i++)
        if (state.visits[i].outside > 0) mark(i);
    for (; state.marks_waiting > 0; held++) {
        Visit next = state.visits[state.to_mark[--state.marks_waiting]];
        next.trace(next.object);
    }
    free(state.to_mark);
    state.marking = false;
    return held;
}

static CellLink *link_of(void *cell) {
    return (CellLink *)cell - 1;
}

// The cells come first among the visits. Each is immortal until all are empty, so that none is freed twice.
static void free_garbage(size_t cells) {
    for (size_t i = 0; i < cells; i++)
        if (!state.visits[i].held) *(int32_t *)state.visits[i].object = COUNT_IMMORTAL;
    for (size_t i = 0; i < cells; i++)
        if (!state.visits[i].held) link_of(state.visits[i].object)->class->empty(state.visits[i].object);
    for (size_t i = 0; i < cells; i++)
        if (!state.visits[i].held) cinch_cell_free(state.visits[i].object);
}

void cinch_collect(void) {
    if (!state.cells) return;
    KEEP_ERRNO;
    for (CellLink *link = state.cells; link; link = link->next)
        visit(link + 1, *(int32_t *)(link + 1), link->class->trace);
    for (size_t i = 0; i < state.visit_count; i++)
        state.visits[i].trace(state.visits[i].object);
    size_t held = mark_held(), interval = MAX(held, (size_t)LEAST_INTERVAL);
    free_garbage(state.cell_count);
    free(state.visits);
    free(state.table);
    state = (Collector){.is_enrolled = state.is_enrolled,
                        .cells = state.cells,
                        .cell_count = state.cell_count,
                        .due = state.cell_count + interval,
                        .bytes_due = cinch_bytes_taken + interval * BYTES_PER_OBJECT};
}

static size_t link_room(const CellClass *class) {
    return roundup(sizeof(CellLink), class->align);
}

static void collect_at_end(void *ended);

static void enrol(void) {
    if (!state.is_enrolled) cinch_at_thread_end(ENDS_CYCLES, collect_at_end, &state);
    state.is_enrolled = true;
}

static void add_cell(CellLink *link) {
    link->previous = nullptr;
    link->next = state.cells;
    if (state.cells) state.cells->previous = link;
    state.cells = link;
    state.cell_count++;
}

// A cell that outlives its thread, in a static, links to itself and is in no list. Where a library is
// unloaded, this thread takes over the cells of the other.
static void collect_at_end(void *ended) {
    Collector *other = ended;
    if (other == &state)
        cinch_collect();
    else
        enrol();
    while (other->cells) {
        CellLink *link = other->cells;
        other->cells = link->next;
        link->previous = link->next = link;
        if (other != &state) add_cell(link);
    }
    other->cell_count = 0;
    other->is_enrolled = false;
}

void *cinch_cell_new(const CellClass *class) {
    if (state.cell_count >= state.due || cinch_bytes_taken >= state.bytes_due) cinch_collect();
    enrol();
    char *cell = (char *)cinch_allocate(link_room(class) + class->size, class->align) + link_room(class);
    link_of(cell)->class = class;
    add_cell(link_of(cell));
    return cell;
}

void cinch_cell_free(void *cell) {
    CellLink link = *link_of(cell);
    *(link.previous ? &link.previous->next : &state.cells) = link.next;
    if (link.next) link.next->previous = link.previous;
    if (link.next != link_of(cell)) state.cell_count--;
    cinch_free((char *)cell - link_room(link.class), link_room(link.class) + link.class->size,
               link.class->align);
}
