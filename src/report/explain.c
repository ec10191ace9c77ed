#include "report/explain.h"

#include <string.h>

typedef struct {
    const char *path;
    const unsigned char *text;
} Page;

static const Page PAGES[] = {
#include "diagnostic_pages.inc"
    {},
};

static const char HEADING[] = "\n## ", EXAMPLE[] = "```haskell", FENCE[] = "```";

static void add_page(Arena *arena, ExplainedList *list, const char *page) {
    const char *title = page + strlen("# ");
    const char *topic = arena_format(arena, "%.*s", (int)strcspn(title, "\n"), title);
    for (const char *heading = strstr(page, HEADING), *next; heading; heading = next) {
        const char *body = strchrnul(heading + 1, '\n');
        next = strstr(body, HEADING);
        Text entry = {body, next ? (size_t)(next - body) : strlen(body)};
        for (const char *quote = strchr(heading, '`'); quote && quote < body;) {
            size_t length = strcspn(++quote, "`");
            VEC_PUSH(arena, list, (Explained){arena_format(arena, "%.*s", (int)length, quote), topic, entry});
            quote = strchr(quote + length + 1, '`');
        }
    }
}

ExplainedList explanations_list(Arena *arena) {
    ExplainedList list = {};
    for (const Page *page = PAGES; page->path; page++)
        add_page(arena, &list, (const char *)page->text);
    return list;
}

// The rest of the line after `prefix`, or null if it starts otherwise.
static const char *after(const char *line, const char *prefix) {
    return has_prefix(line, prefix) ? line + strlen(prefix) : nullptr;
}

// A link leaves its words.
static void write_prose(Buffer *out, const char *line) {
    for (const char *middle; (middle = strstr(line, "]("));) {
        const char *start = memrchr(line, '[', (size_t)(middle - line)), *end = strchr(middle, ')');
        if (!start || !end) break;
        buffer_format(out, "%.*s%.*s", (int)(start - line), line, (int)(middle - start - 1), start + 1);
        line = end + 1;
    }
    buffer_format(out, "%s\n", line);
}

// `code  --^ error some-code words` becomes `code  -- error[some-code]`.
static void write_source(Buffer *out, const char *line) {
    const char *mark = strstr(line, "--^");
    if (!mark) {
        buffer_format(out, "%s%s\n", *line ? "    " : "", line);
    } else if (mark[strlen("--^")] == ' ') {
        const char *severity = mark + strlen("--^ "), *code = strchr(severity, ' ') + 1;
        buffer_format(out, "    %.*s-- %.*s[%.*s]\n", (int)(mark - line), line, (int)(code - severity - 1),
                      severity, (int)strcspn(code, " "), code);
    }
}

// docs/testing.md describes the directives.
static void write_example(Buffer *out, const char *line) {
    static const char *const HIDDEN[] = {"-- ? ", "-- ~ ", "-- ! ", "-- native: "};
    for (size_t i = 0; i < sizeof HIDDEN / sizeof HIDDEN[0]; i++)
        if (after(line, HIDDEN[i])) return;
    if (after(line, "-- $ "))
        buffer_format(out, "    $ %s\n", after(line, "-- $ "));
    else if (after(line, "-- > "))
        buffer_format(out, "    -- prints: %s\n", after(line, "-- > "));
    else
        write_source(out, line);
}

void explanation_write(Buffer *out, const Explained *explained) {
    char *rest = arena_format(out->arena, "%.*s", (int)explained->entry.len, explained->entry.bytes);
    buffer_string(out, explained->code);
    bool in_example = false;
    while (rest && *rest) {
        const char *line = strsep(&rest, "\n");
        if (after(line, EXAMPLE)) buffer_string(out, strstr(rest, EXAMPLE) ? "Wrong:\n\n" : "Right:\n\n");
        if (after(line, FENCE))
            in_example = !in_example;
        else
            (in_example ? write_example : write_prose)(out, line);
    }
}
