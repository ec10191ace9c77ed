#include "syntax/lexer.h"

#include <string.h>
#include <utf8proc.h>

enum { TAB_WIDTH = 8 };

static const char *const SPELLINGS[] = {
    [TOKEN_LEFT_PAREN] = "(",
    [TOKEN_RIGHT_PAREN] = ")",
    [TOKEN_LEFT_BRACKET] = "[",
    [TOKEN_RIGHT_BRACKET] = "]",
    [TOKEN_LEFT_BRACE] = "{",
    [TOKEN_RIGHT_BRACE] = "}",
    [TOKEN_ATTRIBUTE] = "#[",
    [TOKEN_COMMA] = ",",
    [TOKEN_SEMICOLON] = ";",
    [TOKEN_BACKTICK] = "`",
    [TOKEN_EQUALS] = "=",
    [TOKEN_HAS_TYPE] = "::",
    [TOKEN_ARROW] = "->",
    [TOKEN_LEFT_ARROW] = "<-",
    [TOKEN_FAT_ARROW] = "=>",
    [TOKEN_BAR] = "|",
    [TOKEN_BACKSLASH] = "\\",
    [TOKEN_AT] = "@",
    [TOKEN_ASSIGN] = ":=",
    [TOKEN_UNDERSCORE] = "_",
    [TOKEN_BREAK] = "break",
    [TOKEN_CASE] = "case",
    [TOKEN_CONTINUE] = "continue",
    [TOKEN_DERIVING] = "deriving",
    [TOKEN_DO] = "do",
    [TOKEN_ELSE] = "else",
    [TOKEN_FOR] = "for",
    [TOKEN_IF] = "if",
    [TOKEN_IN] = "in",
    [TOKEN_LET] = "let",
    [TOKEN_OF] = "of",
    [TOKEN_RETURN] = "return",
    [TOKEN_THEN] = "then",
    [TOKEN_TRY] = "try",
    [TOKEN_WHERE] = "where",
    [TOKEN_WHILE] = "while",
};

// `/=` is absent because it compares.
static const char *const UPDATES[] = {"+=", "-=", "*=", "%=", "++=", ".&.=", ".|.=", ".^.="};

const char *token_spelling(TokenKind kind) {
    return SPELLINGS[kind];
}

uint32_t lexer_decode(const char *at, int *length) {
    utf8proc_int32_t code_point;
    *length = (int)utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &code_point);
    return (uint32_t)code_point;
}

void lexer_fault(Lexer *lexer, Token *token, const char *code, const char *message, const char *help) {
    token->kind = TOKEN_ERROR;
    token->fault = ARENA_NEW(lexer->scratch, TokenFault, code, message, help);
}

// Characters

static bool is_ascii(char c) {
    return (unsigned char)c < 0x80;
}

static utf8proc_category_t category_at(const char *at, int *length) {
    return utf8proc_category((utf8proc_int32_t)lexer_decode(at, length));
}

static bool starts_upper(const char *at) {
    if (is_ascii(*at)) return *at >= 'A' && *at <= 'Z';
    int length;
    utf8proc_category_t category = category_at(at, &length);
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LT;
}

// Letters of scripts that have no case count as lower.
static bool starts_lower(const char *at) {
    if (is_ascii(*at)) return (*at >= 'a' && *at <= 'z') || *at == '_';
    int length;
    utf8proc_category_t category = category_at(at, &length);
    return category == UTF8PROC_CATEGORY_LL || category == UTF8PROC_CATEGORY_LO;
}

int lexer_name_character(const char *at) {
    if (is_ascii(*at)) return starts_lower(at) || starts_upper(at) || is_digit(*at) || *at == '\'';
    int length;
    utf8proc_category_t category = category_at(at, &length);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO ? length : 0;
}

static bool continues_operator(const char *at) {
    return *at && strchr("!#$%&*+./<=>?@^|-~:", *at) && !has_prefix(at, "--") && !has_prefix(at, "#[");
}

// Places

static uint32_t offset_of(const Lexer *lexer, const char *at) {
    return (uint32_t)(at - lexer->text);
}

static uint32_t current_column(Lexer *lexer) {
    for (; lexer->measured < lexer->at; lexer->measured++) {
        char c = *lexer->measured;
        if (c == '\n')
            lexer->column = 1;
        else if (c == '\t')
            lexer->column += TAB_WIDTH - (lexer->column - 1) % TAB_WIDTH;
        else if ((c & 0xC0) != 0x80)
            lexer->column++;
    }
    return lexer->column;
}

// White space and comments

// Null if the comment is never closed.
static const char *block_comment_end(const char *at) {
    size_t depth = 0;
    do {
        if (!*at) return nullptr;
        int change = has_prefix(at, "{-") - has_prefix(at, "-}");
        depth += change;
        at += change ? 2 : 1;
    } while (depth);
    return at;
}

// Null if no complete comment starts at the lexer's place.
static const char *comment_end(const Lexer *lexer) {
    const char *at = lexer->at;
    if (has_prefix(at, "--") || (at == lexer->text && has_prefix(at, "#!/"))) return at + strcspn(at, "\r\n");
    return has_prefix(at, "{-") ? block_comment_end(at) : nullptr;
}

static void skip_blanks(Lexer *lexer) {
    for (;;) {
        const char *end = lexer->at + strspn(lexer->at, " \t\r\n\f");
        if (end == lexer->at) {
            if (!(end = comment_end(lexer))) return;
            Span span = {lexer->source, offset_of(lexer, lexer->at), offset_of(lexer, end)};
            VEC_PUSH(lexer->scratch, lexer->comments, span);
        }
        if (memchr(lexer->at, '\n', (size_t)(end - lexer->at))) {
            // A line break ends any unfinished string, so that its fault stays on its line.
            lexer->interpolations.len = 0;
            lexer->starts_line = true;
        }
        lexer->at = end;
    }
}

// Names and operators

static Symbol intern(Lexer *lexer, const char *from, const char *to) {
    return symbol_intern(lexer->context->symbols, (Text){from, (size_t)(to - from)});
}

static void classify(Lexer *lexer, Token *token, TokenKind ordinary) {
    uintptr_t reserved = token->qualifier ? 0 : (uintptr_t)map_get(&lexer->reserved, token->symbol->id);
    token->kind = reserved ? (TokenKind)reserved : ordinary;
}

static void lex_operator(Lexer *lexer, Token *token) {
    const char *start = lexer->at;
    while (continues_operator(lexer->at))
        lexer->at++;
    token->symbol = intern(lexer, start, lexer->at);
    classify(lexer, token, TOKEN_OPERATOR);
    if (token->kind == TOKEN_UPDATE) token->symbol = intern(lexer, start, lexer->at - 1);
}

// Whether the dot at `at` makes a qualifier of the name before it. `Low..<High` is a range.
static bool is_qualifying_dot(const char *at) {
    if (*at != '.' || has_prefix(at, "..")) return false;
    return starts_upper(at + 1) || starts_lower(at + 1) || continues_operator(at + 1);
}

// name = {Upper "."} (lower | Upper | operator)
static void lex_name(Lexer *lexer, Token *token) {
    const char *start = lexer->at, *last = start;
    for (;;) {
        for (int length; (length = lexer_name_character(lexer->at));)
            lexer->at += length;
        if (!starts_upper(last) || !is_qualifying_dot(lexer->at)) break;
        last = ++lexer->at;
    }
    if (last != start) token->qualifier = intern(lexer, start, last - 1);
    if (last == lexer->at) {
        lex_operator(lexer, token);
        return;
    }
    if (lexer->at == last + 2 && has_prefix(last, "IO?")) lexer->at++;
    token->symbol = intern(lexer, last, lexer->at);
    classify(lexer, token, starts_upper(last) ? TOKEN_UPPER : TOKEN_LOWER);
}

// Characters that word processors and web pages put in place of the ones meant.
static const char *advice_for_character(uint32_t code_point) {
    static const struct {
        uint32_t first, last;
        const char *advice;
    } LOOKALIKES[] = {
        {0x00A0, 0x00A0, "this is a no-break space; write an ordinary one"},
        {0x00D7, 0x00D7, "write `*`"},
        {0x2000, 0x200A, "this is a typographic space; write an ordinary one"},
        {0x200B, 0x200F, "this character is invisible; delete it"},
        {0x2010, 0x2015, "this is a typographic dash; write `-`, or `--` for a comment"},
        {0x2018, 0x2019, "this is a typographic quote; write `'`"},
        {0x201C, 0x201E, "this is a typographic quote; write `\"`"},
        {0x2190, 0x2190, "write `<-`"},
        {0x2192, 0x2192, "write `->`"},
        {0x21D2, 0x21D2, "write `=>`"},
        {0x2212, 0x2212, "write `-`"},
        {0x2237, 0x2237, "write `::`"},
        {0x3000, 0x3000, "this is a full-width space; write an ordinary one"},
        {0xFEFF, 0xFEFF, "this is an invisible byte-order mark; delete it"},
        {0xFF01, 0xFF5E, "this is a full-width character; write its ASCII form"},
    };
    for (size_t i = 0; i < sizeof LOOKALIKES / sizeof *LOOKALIKES; i++)
        if (code_point >= LOOKALIKES[i].first && code_point <= LOOKALIKES[i].last)
            return LOOKALIKES[i].advice;
    return "it may stand only in a string or a comment";
}

static void lex_stray(Lexer *lexer, Token *token) {
    int length;
    uint32_t code_point = lexer_decode(lexer->at, &length);
    lexer->at += length;
    lexer_fault(lexer, token, "syntax",
                arena_format(lexer->scratch, "unexpected character U+%04X", code_point),
                advice_for_character(code_point));
}

static void lex_open_comment(Lexer *lexer, Token *token) {
    lexer->at += strlen("{-");
    lexer_fault(lexer, token, "unterminated", "this comment is never closed",
                "end it with `-}`; comments nest, so each `{-` within it needs one too");
}

static bool lex_punctuation(Lexer *lexer, Token *token, TokenKind kind) {
    if (*lexer->at != *SPELLINGS[kind] || !has_prefix(lexer->at, SPELLINGS[kind])) return false;
    lexer->at += strlen(SPELLINGS[kind]);
    token->kind = kind;
    if (lexer->interpolations.len)
        VEC_LAST(lexer->interpolations).open_braces +=
            (kind == TOKEN_LEFT_BRACE) - (kind == TOKEN_RIGHT_BRACE);
    return true;
}

static void lex_symbol(Lexer *lexer, Token *token) {
    for (TokenKind kind = TOKEN_LEFT_PAREN; kind <= TOKEN_BACKTICK; kind++)
        if (lex_punctuation(lexer, token, kind)) return;
    if (continues_operator(lexer->at))
        lex_operator(lexer, token);
    else if (!lex_punctuation(lexer, token, TOKEN_BACKSLASH))
        lex_stray(lexer, token);
}

static void lex_token(Lexer *lexer, Token *token) {
    const char *at = lexer->at;
    bool ends_interpolation =
        *at == '}' && lexer->interpolations.len && !VEC_LAST(lexer->interpolations).open_braces;
    if (starts_lower(at) || starts_upper(at))
        lex_name(lexer, token);
    else if (is_digit(*at))
        lex_number(lexer, token);
    else if (*at == '"' || ends_interpolation)
        lex_string(lexer, token);
    else if (*at == '\'')
        lex_character(lexer, token);
    else if (has_prefix(at, "{-"))
        lex_open_comment(lexer, token);
    else if (*at)
        lex_symbol(lexer, token);
}

static void reserve(Lexer *lexer, const char *spelling, TokenKind kind) {
    Symbol symbol = symbol_of(lexer->context->symbols, spelling);
    map_put(lexer->scratch, &lexer->reserved, symbol->id, (const void *)(uintptr_t)kind);
}

Token *lex(Context *context, Arena *scratch, SourceId source, Text text, SpanList *comments) {
    Lexer lexer = {context,
                   scratch,
                   source,
                   text.bytes,
                   text.bytes,
                   comments,
                   .measured = text.bytes,
                   .column = 1,
                   .starts_line = true};
    for (TokenKind kind = TOKEN_EQUALS; kind <= TOKEN_WHILE; kind++)
        if (SPELLINGS[kind]) reserve(&lexer, SPELLINGS[kind], kind);
    for (size_t i = 0; i < sizeof UPDATES / sizeof *UPDATES; i++)
        reserve(&lexer, UPDATES[i], TOKEN_UPDATE);

    Vec(Token) tokens = {};
    do {
        const char *before = lexer.at;
        skip_blanks(&lexer);
        Token token = {.starts_line = lexer.starts_line,
                       .spaced = lexer.at != before,
                       .column = current_column(&lexer),
                       .start = offset_of(&lexer, lexer.at)};
        bool swallows_rest = has_prefix(lexer.at, "{-");
        lex_token(&lexer, &token);
        token.end = offset_of(&lexer, lexer.at);
        VEC_PUSH(scratch, &tokens, token);
        lexer.starts_line = false;
        if (swallows_rest) lexer.at = text.bytes + text.len;
    } while (VEC_LAST(tokens).kind != TOKEN_END);
    return tokens.items;
}
