// Targets, as `cinch targets` and the manifest show them.
#pragma once

#include "base/text.h"
#include "target/target.h"

#include <jansson.h>

// Every field of the target. For the caller to release.
json_t *target_json(const Target *target);

// A table of them all, or every field of `only` if that is not null.
void targets_report(Buffer *out, const Target *only);
void targets_report_json(Buffer *out, const Target *only);
