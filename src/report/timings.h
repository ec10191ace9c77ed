// The report of `cinch build --timings`.
#pragma once

#include "base/text.h"
#include "base/timings.h"

void timings_text(Buffer *out, const Timings *timings);
