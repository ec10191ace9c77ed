// Text in columns, and places as reports show them.
#pragma once

#include "base/source.h"
#include "base/vec.h"

// Start one with `(Table){arena}`.
typedef struct {
    Arena *arena;
    Vec(const char *const *) rows;
    size_t columns;
} Table;

// Every row has the same number of cells, which may hold users' text.
#define TABLE_ROW(table, ...) \
    table_add((table), (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

void table_add(Table *table, const char *const *cells, size_t count);
void table_print(Buffer *out, const Table *table);

// `file:line:column`, or empty where it is nowhere.
const char *place_text(Arena *arena, const Sources *sources, Span span);
