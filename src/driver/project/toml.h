// TOML documents, read by toml++, as a flat list of their keys.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { TOML_TABLE, TOML_ARRAY, TOML_INTEGER, TOML_STRING, TOML_OTHER } TomlKind;

// Both count from 1; a column counts code points.
typedef struct {
    uint32_t line, column;
} TomlPlace;

// Its strings last only as long as the visit.
typedef struct {
    const char *table; // The dotted name of the table that holds it; empty at the top.
    const char *key;
    TomlPlace key_start, key_end, value_start, value_end;
    TomlKind kind;
    int64_t integer;
    const char *string;
    bool is_item; // One of the values in the array that the key holds.
} TomlEntry;

typedef struct {
    void *user;
    bool (*entry)(void *user,
                  const TomlEntry *entry); // Returns whether to visit what a table or an array holds.
    void (*error)(void *user, TomlPlace place, const char *message);
} TomlVisitor;

// Visits the first error, or else each entry.
void toml_visit(const char *text, size_t length, TomlVisitor visitor);

#ifdef __cplusplus
}
#endif
