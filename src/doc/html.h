// Text, comments and code as HTML.
#pragma once

#include "types/program.h"

// For an element's content or a quoted attribute.
const char *html_escape(Arena *arena, const char *text);

// A doc comment is CommonMark. Any HTML in it is shown as text, and links that would run code are dropped.
void html_comment(Buffer *out, Text comment);

// Its first paragraph, without the tags around that.
void html_summary(Buffer *out, Text comment);

// Gives the address of a type's or a signature's entry, or null.
typedef struct {
    void *user;
    const char *(*find)(void *user, const AstName *name);
} TypeLinks;

// A highlighted block. The code must be valid UTF-8.
void html_code(Buffer *out, Context *context, const char *code, TypeLinks links);

// The fragment that names an entry within its page.
const char *html_anchor(Arena *arena, Symbol name);
