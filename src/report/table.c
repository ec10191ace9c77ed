#include "report/table.h"

#include "report/printable.h"

// A longer cell pushes its own row out of line, rather than widening all the others.
enum { WIDEST_COLUMN = 60, GUTTER = 2 };

void table_add(Table *table, const char *const *cells, size_t count) {
    table->columns = count;
    VEC_PUSH(table->arena, &table->rows,
             (const char *const *)arena_copy(table->arena, (const void *)cells, count * sizeof *cells));
}

static size_t column_width(const Table *table, size_t column) {
    size_t widest = 0;
    VEC_EACH (row, table->rows) {
        size_t width = printable_append(nullptr, text_of((*row)[column]));
        if (width > widest && width <= WIDEST_COLUMN) widest = width;
    }
    return widest;
}

void table_print(Buffer *out, const Table *table) {
    size_t *widths = ARENA_ARRAY(table->arena, size_t, table->columns);
    for (size_t column = 0; column < table->columns; column++)
        widths[column] = column_width(table, column);
    VEC_EACH (row, table->rows) {
        size_t owed = 0; // Spaces wait for a cell that is not empty, so that no line ends in one.
        for (size_t column = 0; column < table->columns; column++) {
            Text cell = text_of((*row)[column]);
            if (cell.len) buffer_repeat(out, ' ', owed);
            size_t width = printable_append(out, cell);
            owed = (cell.len ? 0 : owed) + (width < widths[column] ? widths[column] - width : 0) + GUTTER;
        }
        buffer_byte(out, '\n');
    }
}

const char *place_text(Arena *arena, const Sources *sources, Span span) {
    if (!span.source) return "";
    Position position = source_position(sources, span.source, span.start);
    return arena_format(arena, "%s:%u:%u", source_get(sources, span.source)->path, position.line,
                        position.column);
}
