// What every report in JSON needs beyond jansson.
#pragma once

#include "base/source.h"

#include <jansson.h>

// A JSON string of any bytes: those that are not UTF-8 become U+FFFD. A null `text` gives JSON's null.
json_t *json_text(const char *text);

// Sets `file`, `line` and `column` of `object` to where `span` starts.
void json_set_place(json_t *object, const Sources *sources, Span span);

// Appends `value` and a newline, and releases it. `flags` are those of json_dumps.
void json_write(Buffer *out, json_t *value, size_t flags);
