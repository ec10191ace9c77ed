// `cinch explain`.
#include "cli/cli.h"

#include "base/suggest.h"
#include "report/explain.h"

#include <string.h>

static void write_index(Buffer *out, ExplainedList all) {
    VEC_EACH (explained, all) {
        bool starts_page = explained == all.items || explained[-1].topic != explained->topic;
        if (starts_page) buffer_format(out, "%s%s\n", out->len ? "\n" : "", explained->topic);
        buffer_format(out, "  %s\n", explained->code);
    }
}

// A code may be pasted as it is printed, in `error[...]`.
static const char *bare_code(Arena *arena, const char *word) {
    const char *bracket = strchr(word, '[');
    return bracket ? arena_format(arena, "%.*s", (int)strcspn(bracket + 1, "]"), bracket + 1) : word;
}

// The entry of a diagnostic whose message has a number, such as E064, opens with that.
static bool has_number(Arena *arena, const Explained *explained, const char *word) {
    const char *entry = explained->entry.bytes + strspn(explained->entry.bytes, "\n");
    return strpbrk(word, "0123456789") && has_prefix(entry, arena_format(arena, "%s,", word));
}

// False if it printed a complaint.
static bool write_one(Buffer *out, ExplainedList all, const char *code) {
    Suggestion suggestion = {.wanted = code};
    VEC_EACH (explained, all) {
        suggestion_offer(&suggestion, explained->code);
        if (strcmp(explained->code, code) != 0 && !has_number(out->arena, explained, code)) continue;
        if (out->len) buffer_byte(out, '\n');
        explanation_write(out, explained);
        return true;
    }
    if (suggestion.best)
        return complain(out->arena, "there is no code `%s`; did you mean `%s`?", code, suggestion.best);
    return complain(out->arena, "there is no code `%s`; `cinch explain` lists them", code);
}

int run_explain(Compilation *compilation, const Request *request) {
    Buffer out = {.arena = compilation->context->arena};
    ExplainedList all = explanations_list(out.arena);
    if (request->words.len == 0) write_index(&out, all);
    VEC_EACH (word, request->words) {
        if (!write_one(&out, all, bare_code(out.arena, *word))) return STATUS_USAGE;
    }
    return print_report(compilation, request, &out);
}
