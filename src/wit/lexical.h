// WIT's rules for characters, names and versions.
#pragma once

#include "base/text.h"

// The offset of the first character that no WIT file may hold, even in a comment, or else the text's length.
size_t wit_find_forbidden(Text text);

// Words of one case, joined by hyphens. The first starts with a letter.
bool wit_is_label(Text name);

bool wit_is_keyword(Text name);

// By Semantic Versioning 2.0.0.
bool wit_is_version(const char *text);

// Whether the first version's three numbers are past the second's.
bool wit_version_is_later(const char *version, const char *other);
