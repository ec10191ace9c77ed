// The protocol's positions: lines from 0, and characters counted in UTF-16 code units.
#pragma once

#include "base/source.h"
#include "lsp/document.h"

#include <jansson.h>

// A position past the end of its line, or of the text, means that end. False if it is malformed.
bool position_offset(Text text, const json_t *position, size_t *offset);
bool range_offsets(Text text, const json_t *range, size_t *start, size_t *end);

json_t *text_range_json(Text text, size_t start, size_t end);

// In the text as the editor has it, if the span's file is among the open `documents`.
json_t *range_json(const Document *documents, const Sources *sources, Span span);
