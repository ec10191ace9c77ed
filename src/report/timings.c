#include "report/timings.h"

#include "report/printable.h"

enum { FUNCTIONS_SHOWN = 10 };

static int by_name(const void *left, const void *right) {
    return strcmp(((const Timing *)left)->name, ((const Timing *)right)->name);
}

static int by_falling_time(const void *left, const void *right) {
    const Timing *first = left, *second = right;
    if (first->seconds > second->seconds) return -1;
    return first->seconds < second->seconds ? 1 : by_name(left, right);
}

// One row for all the copies of each.
static TimingList costliest_first(Arena *arena, TimingList copies) {
    TimingList functions = {};
    VEC_UNSHARE(arena, &copies);
    VEC_SORT(copies, by_name);
    VEC_EACH (copy, copies) {
        Timing *last = functions.len ? &functions.items[functions.len - 1] : nullptr;
        if (last && by_name(last, copy) == 0)
            last->seconds += copy->seconds;
        else
            VEC_PUSH(arena, &functions, *copy);
    }
    VEC_SORT(functions, by_falling_time);
    return functions;
}

static void write_row(Buffer *out, Timing row, double total) {
    buffer_format(out, "%9.1f %4.0f%%  %s\n", 1000 * row.seconds, total > 0 ? 100 * row.seconds / total : 0,
                  printable(out->arena, row.name));
}

void timings_text(Buffer *out, const Timings *timings) {
    buffer_string(out, "   CPU ms share  stage\n");
    VEC_EACH (stage, timings->stages)
        write_row(out, *stage, timings->accounted);
    write_row(out, (Timing){"total", timings->accounted}, timings->accounted);
    TimingList functions = costliest_first(out->arena, timings->functions);
    if (functions.len)
        buffer_string(out, "\n   CPU ms share  function (estimated from its part of its unit)\n");
    for (uint32_t i = 0; i < functions.len && i < FUNCTIONS_SHOWN; i++)
        write_row(out, functions.items[i], timings->accounted);
    if (timings->units)
        buffer_format(out, "\nunits: %u compiled, %u from the cache\n",
                      timings->units - timings->reused_units, timings->reused_units);
}
