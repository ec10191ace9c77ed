#include "syntax/mistakes.h"

typedef struct {
    const char *word, *advice;
} Habit;

#define FIND_HABIT(table, token) find_habit((table), sizeof(table) / sizeof *(table), (token))

static const char FUNCTION_ADVICE[] =
    "a function is a signature and equations: `add :: Int -> Int -> Int`, then `add a b = a + b`";
static const char COMMENT_ADVICE[] = "a comment starts with `--`, or stands between `{-` and `-}`";
static const char BLOCK_ADVICE[] =
    "a block is indented, without braces: `if c then do`, `while c do`, `for x in xs do`, `case x of`";

// Words that are followed by a capitalised name.
static const Habit TYPE_HABITS[] = {
    {"class", "a type class is declared with `signature`"},
    {"trait", "write `signature Name a where`"},
    {"impl", "write `instance Signature Type where`; functions on a type are ordinary functions"},
    {"newtype", "write `data`: a constructor with one field costs nothing"},
    {"struct", "write `record Name where`, with one `field :: Type` on each line"},
    {"enum", "write `data Name = A | B`"},
    {"module", "the `module` line comes first in its file, and there is only one"},
};

// Words that start a line that cannot be parsed.
static const Habit LINE_HABITS[] = {
    {"fn", FUNCTION_ADVICE},
    {"func", FUNCTION_ADVICE},
    {"function", FUNCTION_ADVICE},
    {"def", FUNCTION_ADVICE},
    {"int", FUNCTION_ADVICE},
    {"void", FUNCTION_ADVICE},
    {"use", "write `import Module`; a standard module needs no import when its names are qualified"},
    {"#", "there is no preprocessor: a comment starts with `--`, and `foreign import` declares a C function"},
    {"extern", "write `foreign import ccall \"symbol\" name :: Type`"},
    {"const", "a constant is an ordinary definition: `limit = 10`"},
    {"match", "write `case value of`, with one `pattern -> result` on each line"},
    {"switch", "write `case value of`, with one `pattern -> result` on each line"},
    {"loop", "write `while True do`"},
    {"elif", "write `else if`"},
};

// Operators of other languages that stand where the error was found.
static const Habit OPERATOR_HABITS[] = {
    {"!", "write `not x` to negate a condition"},
    {"~", "write `complement x` to flip bits"},
    {"++", "write `x += 1` to add one; `++` joins two lists or strings"},
    {"..", "a range has both ends, and leaves out the last: `0 ..< n`"},
    {"..=", "a range has both ends: `xs[0 ..= last]`"},
    {"..<", "a range has both ends: `xs[0 ..< n]`"},
    {":", "a type follows `::`, and a field's value follows `=`"},
    {"?", "write `try e` to pass a failure on"},
    {".", "a float has digits on both sides of its point, and a field follows its record without spaces"},
};

static const char *find_habit(const Habit *habits, size_t count, const Token *token) {
    for (size_t i = 0; i < count; i++)
        if (token_is(token, habits[i].word)) return habits[i].advice;
    return nullptr;
}

static const Token *line_start(const Token *token) {
    while (!token->starts_line)
        token--;
    return token;
}

static bool starts_foreign_comment(const Token *token) {
    if (token->kind != TOKEN_OPERATOR) return false;
    return has_prefix(token->symbol->text, "//") || has_prefix(token->symbol->text, "/*");
}

// The line of the error, up to the token at which it was found.
typedef struct {
    const Token *first, *last;
} Line;

static bool line_has(Line line, TokenKind kind) {
    for (const Token *token = line.first; token <= line.last; token++)
        if (token->kind == kind) return true;
    return false;
}

// Whether a brace was taken for a record's where it was meant to open the body of a statement.
static bool opens_braced_body(Line line) {
    bool awaits_body = false;
    for (const Token *token = line.first; token <= line.last; token++) {
        TokenKind kind = token->kind;
        if (kind == TOKEN_LEFT_BRACE && awaits_body) return true;
        if (token_is_reserved_word(kind) && kind != TOKEN_IN && kind != TOKEN_UNDERSCORE)
            awaits_body = kind == TOKEN_IF || kind == TOKEN_WHILE || kind == TOKEN_FOR || kind == TOKEN_CASE;
    }
    return false;
}

static const char *advice_for_line(Line line) {
    for (const Token *token = line.first; token <= line.last; token++)
        if (starts_foreign_comment(token)) return COMMENT_ADVICE;
    const char *habit =
        FIND_HABIT(LINE_HABITS, line.first + (token_is(line.first, "pub") && line.first != line.last));
    if (habit) return habit;
    for (const Token *token = line.first + 1; token <= line.last; token++)
        if (token_is(token, ":") && token[1].starts_line && !token->spaced)
            return "a block opens with `do`, not `:`, as in `if c then do`, `while c do` and `for x in xs "
                   "do`";
    if (line.first->kind == TOKEN_FOR && !line_has(line, TOKEN_IN)) return "write `for i in 0 ..< n do`";
    return opens_braced_body(line) ? BLOCK_ADVICE : nullptr;
}

static const char *advice_for_equals(Line line) {
    if (line_has(line, TOKEN_IF) || line_has(line, TOKEN_WHILE))
        return "write `==` to compare, or `:=` to assign";
    if (line.first->kind != TOKEN_LOWER && line.first->kind != TOKEN_LEFT_PAREN) return nullptr;
    return "if this line starts a definition, line it up with the definitions around it";
}

static const char *advice_for_token(Line line) {
    const Token *token = line.last;
    switch (token->kind) {
    case TOKEN_EQUALS:
        return advice_for_equals(line);
    case TOKEN_FAT_ARROW:
        return "write `->`; `=>` follows only the constraints of a type";
    case TOKEN_LEFT_ARROW:
        return "`x <- e` is a statement of a `do` block; to compare with a negative number, write `x < -1`";
    case TOKEN_ASSIGN:
        return "a definition is written with `=`; `:=` assigns to a `var`";
    case TOKEN_BAR:
        return "a lambda is `\\x -> e`, bitwise or is `.|.`, and an or-pattern stands in parentheses";
    case TOKEN_BACKSLASH:
    case TOKEN_IF:
    case TOKEN_CASE:
    case TOKEN_TRY:
        return token->starts_line ? "statements need a `do` before them, and must line up"
                                  : "to pass this as an argument, put it in parentheses";
    case TOKEN_DO:
        return line_has(line, TOKEN_IF) && !line_has(line, TOKEN_THEN)
                   ? "write `if condition then do`"
                   : "to pass a block as an argument, write `$ do`";
    case TOKEN_LET:
    case TOKEN_FOR:
    case TOKEN_WHILE:
    case TOKEN_RETURN:
        return token->starts_line ? "statements need a `do` before them, and must line up" : nullptr;
    case TOKEN_ELSE:
        return "an `else` needs an `if ... then` before it, and stands no further left than that line";
    case TOKEN_UNDERSCORE:
        return "`_` stands only in a pattern";
    case TOKEN_RIGHT_PAREN:
    case TOKEN_RIGHT_BRACKET:
    case TOKEN_RIGHT_BRACE:
        return token == line.first ? nullptr : FIND_HABIT(OPERATOR_HABITS, token - 1);
    default:
        return FIND_HABIT(OPERATOR_HABITS, token);
    }
}

static bool indented_with_tab(const Parser *p, const Token *first) {
    const char *text = source_get(p->context->sources, p->module->source)->text.bytes;
    for (uint32_t i = first->start; i > 0 && text[i - 1] != '\n'; i--)
        if (text[i - 1] == '\t') return true;
    return false;
}

void mistakes_advise(const Parser *p, Diag *diag, bool cut_short) {
    if (p->origin.source) return;
    const Token *token = p->token - cut_short;
    Line line = {line_start(token), token};
    bool has_previous = line.first != p->first;
    Line previous = has_previous ? (Line){line_start(line.first - 1), line.first - 1} : line;

    const char *advice = advice_for_line(line);
    if (!advice && (previous.last->kind == TOKEN_LEFT_BRACE || token_is(previous.last, ":")))
        advice = advice_for_line(previous);
    if (!advice) advice = cut_short ? FIND_HABIT(OPERATOR_HABITS, token) : advice_for_token(line);
    if (!advice && !cut_short && token->starts_line && token->column > 1)
        advice = "check that this line is indented like the others of its block";
    if (advice) diag_help(diag, "%s", advice);

    bool is_tabbed = indented_with_tab(p, line_start(p->token));
    if (is_tabbed != indented_with_tab(p, cut_short ? line.first : previous.first) && line.first->column > 1
        && previous.first->column > 1)
        diag_note(diag, "these lines mix tabs and spaces; a tab reaches the next multiple of 8 columns");
}

bool mistakes_refuse_declaration(Parser *p) {
    const char *advice = nullptr;
    if (peek_ahead(p, 1) == TOKEN_UPPER || (at_word(p, "class") && peek_ahead(p, 1) == TOKEN_LEFT_PAREN))
        advice = FIND_HABIT(TYPE_HABITS, p->token);
    if (at(p, TOKEN_LET)) advice = "a top-level definition needs no `let`";
    if (at(p, TOKEN_DERIVING)) advice = "indent `deriving` under its type";
    if (at(p, TOKEN_WHERE) || at(p, TOKEN_BAR)) advice = "indent it under its equation";
    if (at_word(p, "var") && peek_ahead(p, 1) == TOKEN_LOWER && peek_ahead(p, 2) == TOKEN_HAS_TYPE)
        advice = "a global variable is written `static var name :: Type = value`";
    if (!advice) return false;
    diag_help(fail(p, "syntax", token_span(p, p->token), "a declaration cannot start with `%s`",
                   p->token->symbol->text),
              "%s", advice);
    p->module->incomplete = true;
    return true;
}

bool mistakes_may_hide_definitions(const Parser *p) {
    const Token *token = p->token;
    if (token->kind == TOKEN_ERROR) return token[1].kind == TOKEN_END;
    return token->kind == TOKEN_EQUALS || token->kind == TOKEN_HAS_TYPE;
}
