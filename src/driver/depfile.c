#include "driver/depfile.h"

// Make takes a first word that holds `=` for an assignment, and Ninja knows no escape for it. Both accept
// this file, which never changes, in front.
static const char NEUTRAL[] = "/dev/null";

bool depfile_can_name(const char *path) {
    return !strpbrk(path, "\r\n");
}

static void append_name(Buffer *out, const char *path, bool is_target) {
    size_t backslashes = 0;
    for (; *path; path++) {
        if (strchr(is_target ? " \t#:%" : " \t#:|", *path)) buffer_repeat(out, '\\', backslashes + 1);
        if (*path == '$') buffer_byte(out, '$');
        // Make has no escape for `;`, but matches wildcards.
        if (*path == ';')
            buffer_string(out, "?");
        else if (*path == '=' && is_target)
            buffer_string(out, "$(strip =)");
        else
            buffer_byte(out, *path);
        backslashes = *path == '\\' ? backslashes + 1 : 0;
    }
}

// Each input but the root also gets an empty rule, so that Make carries on when a module has been deleted.
// One that Make spells otherwise as a target gets none, since Ninja would take it for a second output.
Text depfile_write(Arena *arena, const char *output, StringList inputs) {
    Buffer out = {.arena = arena};
    append_name(&out, output, true);
    buffer_byte(&out, ':');
    if (inputs.len && strchr(inputs.items[0], '=')) buffer_format(&out, " %s", NEUTRAL);
    VEC_EACH (input, inputs) {
        buffer_byte(&out, ' ');
        append_name(&out, *input, false);
    }
    buffer_byte(&out, '\n');
    for (uint32_t i = 1; i < inputs.len; i++) {
        if (strpbrk(inputs.items[i], "=%|")) continue;
        append_name(&out, inputs.items[i], true);
        buffer_string(&out, ":\n");
    }
    return buffer_text(&out);
}

void depfile_read_headers(Arena *arena, const char *text, StringList *headers) {
    for (uint32_t words = 0; *(text += strspn(text, " \n"));) {
        if (has_prefix(text, "\\\n")) {
            text++;
            continue;
        }
        Buffer word = {.arena = arena};
        for (; *text && !strchr(" \n", *text); text++) {
            text += has_prefix(text, "\\ ") || has_prefix(text, "\\#") || has_prefix(text, "$$");
            buffer_byte(&word, *text);
        }
        if (++words > 2) VEC_PUSH(arena, headers, buffer_text(&word).bytes);
    }
}
