// The words that safety assertions take, such as the `tail` of `#[recursion("tail")]`.
#include "syntax/attribute_table.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BOUND_DIGITS = 9 };

typedef struct {
    AssertionKind kind;
    const char *word;
    AssertionForm claim;
} ClaimWord;

static const ClaimWord WORDS[] = {
    {ASSERT_RECURSION, "none", ASKS_NONE},     {ASSERT_RECURSION, "tail", ASKS_TAIL},
    {ASSERT_STACK, "constant", ASKS_CONSTANT}, {ASSERT_ALLOC, "once", ASKS_ONCE},
    {ASSERT_PROFILE, "jpl", ASKS_JPL},
};

static const char *const CHOICES[] = {
    [ASSERT_RECURSION] = "\"none\", \"tail\" or \"bounded(b)\"",
    [ASSERT_STACK] = "\"constant\" or \"bounded(b)\"",
    [ASSERT_ALLOC] = "\"once\"",
    [ASSERT_PROFILE] = "\"jpl\"",
};

bool assertion_takes_word(AssertionKind kind) {
    return kind <= ASSERT_PROFILE && CHOICES[kind];
}

// The `b` of `bounded(b)`, with or without quotes around it all; or null.
static const char *bound_text(Arena *arena, const AttributeArgument *argument) {
    static const char PREFIX[] = "bounded(";
    const AttributeArgument *inner = argument->arguments.items;
    if (argument->arguments.len > 0) {
        if (strcmp(argument->word, "bounded") != 0 || argument->arguments.len > 1 || inner->arguments.len > 0)
            return nullptr;
        if (inner->kind == ARGUMENT_NUMBER)
            return arena_format(arena, "%llu", (unsigned long long)inner->number);
        return inner->kind == ARGUMENT_WORD ? arena_format(arena, "%s", inner->word) : nullptr;
    }
    size_t length = strlen(argument->word), skipped = strlen(PREFIX);
    if (strncmp(argument->word, PREFIX, skipped) != 0 || argument->word[length - 1] != ')') return nullptr;
    return arena_format(arena, "%.*s", (int)(length - skipped - 1), argument->word + skipped);
}

static bool decode_bound(const char *bound, AstAssertion *assertion) {
    if (!bound || !*bound || strpbrk(bound, " \t\n()+-*/,.")) return false;
    size_t digits = strspn(bound, "0123456789");
    assertion->claim = digits ? ASKS_BOUNDED_BY_NUMBER : ASKS_BOUNDED_BY_NAME;
    if (digits == 0) {
        assertion->name = bound;
        return true;
    }
    assertion->number = strtoull(bound, nullptr, 10);
    return digits <= MAX_BOUND_DIGITS && !bound[digits] && assertion->number > 0;
}

static bool decode_word(Arena *arena, const AttributeArgument *argument, AstAssertion *assertion) {
    for (const ClaimWord *word = WORDS; word < WORDS + sizeof WORDS / sizeof *WORDS; word++) {
        if (word->kind != assertion->kind || strcmp(word->word, argument->word) != 0) continue;
        assertion->claim = word->claim;
        return argument->arguments.len == 0;
    }
    return assertion->kind <= ASSERT_STACK && decode_bound(bound_text(arena, argument), assertion);
}

bool claim_decode(Diags *diags, const WrittenAttribute *attribute, AstAssertion *assertion) {
    const AttributeArgument *argument = attribute->arguments.items;
    if (attribute->arguments.len == 1 && argument->kind == ARGUMENT_WORD
        && decode_word(diags->arena, argument, assertion))
        return true;
    Diag *diag = diag_error(diags, "attribute-argument", attribute->span, "`%s` takes %s", attribute->name,
                            CHOICES[assertion->kind]);
    if (assertion->kind <= ASSERT_STACK)
        diag_help(diag, "`b` is the name of a parameter, or a number of frames from 1 to 999999999");
    return false;
}
