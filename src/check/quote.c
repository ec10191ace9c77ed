#include "check/ownership.h"

#include <string.h>

enum { MAX_QUOTED = 40 };

const char *quote(const Ownership *ownership, Span span) {
    const Context *context = ownership->checks->program->context;
    Text text = span.source ? span_text(context->sources, span) : (Text){};
    if (text.len == 0 || text.len > MAX_QUOTED || memchr(text.bytes, '\n', text.len)) return "this value";
    return arena_format(ownership->arena, "`%.*s`", (int)text.len, text.bytes);
}
