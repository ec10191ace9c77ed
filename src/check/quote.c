#include "check/ownership.h"
#include "core/build.h"

#include <string.h>

enum { MAX_QUOTED = 40 };

const char *quote(const Ownership *ownership, Span span) {
    const Context *context = ownership->checks->program->context;
    Text text = span.source ? span_text(context->sources, span) : (Text){};
    if (text.len == 0 || text.len > MAX_QUOTED || memchr(text.bytes, '\n', text.len)) return "this value";
    return arena_format(ownership->arena, "`%.*s`", (int)text.len, text.bytes);
}

const char *quote_subject(const Ownership *ownership, const Event *event) {
    if (!event->is_captured) return quote(ownership, event->span);
    Symbol name = event->path->variable ? event->path->variable->definition->name
                                        : core_var(ownership->function, event->path->var)->name;
    return name ? arena_format(ownership->arena, "`%s`", name->text) : "a captured value";
}
