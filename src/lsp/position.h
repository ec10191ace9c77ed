// The protocol's positions: lines from 0, and characters counted in UTF-16 code units.
#pragma once

#include "base/source.h"

#include <jansson.h>

// A position past the end of its line, or of the text, means that end. False if it is malformed.
bool position_offset(Text text, const json_t *position, size_t *offset);
bool range_offsets(Text text, const json_t *range, size_t *start, size_t *end);

json_t *range_json(const Sources *sources, Span span);
