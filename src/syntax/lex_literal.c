// Numbers, characters and strings.
#include "syntax/lexer.h"

#include <stdckdint.h>
#include <string.h>
#include <utf8proc.h>

enum { NOT_A_DIGIT = 36 };

static unsigned digit_value(char c) {
    if (is_digit(c)) return (unsigned)(c - '0');
    char lower = c | 0x20;
    return lower >= 'a' && lower <= 'z' ? (unsigned)(lower - 'a' + 10) : NOT_A_DIGIT;
}

// Numbers

typedef struct {
    uint64_t value;
    size_t count;
    bool overflowed;
} Digits;

static Digits scan_digits(Lexer *lexer, unsigned base, bool underscores) {
    Digits digits = {};
    for (;; lexer->at++) {
        if (underscores && *lexer->at == '_') continue;
        unsigned digit = digit_value(*lexer->at);
        if (digit >= base) return digits;
        digits.overflowed |= ckd_mul(&digits.value, digits.value, base);
        digits.overflowed |= ckd_add(&digits.value, digits.value, digit);
        digits.count++;
    }
}

static unsigned scan_base(Lexer *lexer) {
    if (*lexer->at != '0') return 10;
    char letter = lexer->at[1] | 0x20;
    unsigned base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
    if (base != 10) lexer->at += 2;
    return base;
}

// ["." digits] [("e" | "E") ["+" | "-"] digits]. Whether there was either.
static bool scan_float_tail(Lexer *lexer) {
    const char *start = lexer->at;
    if (*lexer->at == '.' && is_digit(lexer->at[1])) {
        lexer->at++;
        scan_digits(lexer, 10, true);
    }
    if ((*lexer->at | 0x20) == 'e') {
        const char *digits = lexer->at + 1 + (lexer->at[1] == '+' || lexer->at[1] == '-');
        if (is_digit(*digits)) {
            lexer->at = digits;
            scan_digits(lexer, 10, true);
        }
    }
    return lexer->at != start;
}

static const char *without_underscores(Lexer *lexer, const char *start) {
    char *copy = arena_alloc(lexer->context->arena, (size_t)(lexer->at - start) + 1), *end = copy;
    for (; start < lexer->at; start++)
        if (*start != '_') *end++ = *start;
    return copy;
}

static void reject_number(Lexer *lexer, Token *token, unsigned base) {
    for (int length; (length = lexer_name_character(lexer->at));)
        lexer->at += length;
    const char *help = base == 16  ? "`0x` is followed by the digits 0 to 9 and a to f"
                       : base == 8 ? "`0o` is followed by the digits 0 to 7"
                       : base == 2
                           ? "`0b` is followed by the digits 0 and 1"
                           : "a number takes no suffix: it has the type expected, or write `(1 :: U8)`";
    lexer_fault(lexer, token, "bad-literal", "this is not a number", help);
}

void lex_number(Lexer *lexer, Token *token) {
    const char *start = lexer->at;
    unsigned base = scan_base(lexer);
    Digits digits = scan_digits(lexer, base, true);
    bool is_float = base == 10 && scan_float_tail(lexer);
    if (!digits.count || lexer_name_character(lexer->at)) {
        reject_number(lexer, token, base);
    } else if (is_float) {
        token->kind = TOKEN_FLOAT;
        token->digits = without_underscores(lexer, start);
    } else if (digits.overflowed) {
        lexer_fault(lexer, token, "literal-range", "this number does not fit in 64 bits",
                    base == 10 ? "if it is meant as a float, end it with `.0`" : nullptr);
    } else {
        token->kind = TOKEN_INTEGER;
        token->integer = digits.value;
    }
}

// Escapes

typedef struct {
    uint32_t code_point;
    const char *fault, *help; // Null for a valid escape.
} Escape;

static Escape checked_code_point(Digits digits) {
    if (digits.overflowed || digits.value > LAST_CHAR || !utf8proc_codepoint_valid((int32_t)digits.value))
        return (Escape){.fault = "this escape is not a Unicode character",
                        .help = "characters run up to `\\u{10FFFF}`, leaving out D800 to DFFF"};
    return (Escape){(uint32_t)digits.value};
}

// "\x" hex hex
static Escape scan_hex_escape(Lexer *lexer, bool in_string) {
    const char *at = lexer->at;
    if (digit_value(at[0]) >= 16 || digit_value(at[1]) >= 16)
        return (Escape){.fault = "`\\x` needs two hexadecimal digits", .help = "write it as in `\\x0A`"};
    lexer->at += 2;
    uint32_t value = digit_value(at[0]) * 16 + digit_value(at[1]);
    if (in_string && value >= 0x80)
        return (Escape){
            .fault = "in a string, `\\x` goes up to `\\x7F`",
            .help =
                "a string is UTF-8: write `\\u{E9}` for a character, and a list of numbers for other bytes"};
    return (Escape){value};
}

// "\u{" hex {hex} "}"
static Escape scan_unicode_escape(Lexer *lexer) {
    Escape malformed = {.fault = "`\\u` needs hexadecimal digits in braces",
                        .help = "write it as in `\\u{20AC}`"};
    if (*lexer->at != '{') return malformed;
    lexer->at++;
    Digits digits = scan_digits(lexer, 16, false);
    if (!digits.count || *lexer->at != '}') return malformed;
    lexer->at++;
    return checked_code_point(digits);
}

// "\" digit {digit}. Read as decimal, C's `\033` would silently be another character.
static Escape scan_decimal_escape(Lexer *lexer) {
    bool leading_zero = *lexer->at == '0';
    Digits digits = scan_digits(lexer, 10, false);
    if (leading_zero && digits.count > 1)
        return (Escape){.fault = "there are no octal escapes",
                        .help = "write it in hexadecimal, as in `\\x1B`, or in decimal, as in `\\27`"};
    return checked_code_point(digits);
}

// From just after the backslash.
static Escape scan_escape(Lexer *lexer, bool in_string) {
    static const char LETTERS[] = "abefnrtv\\\"'", MEANINGS[] = "\a\b\x1B\f\n\r\t\v\\\"'";
    char c = *lexer->at;
    if (is_digit(c)) return scan_decimal_escape(lexer);
    if (!is_line_end(c)) {
        int length;
        lexer_decode(lexer->at, &length);
        lexer->at += length;
        const char *letter = strchr(LETTERS, c);
        if (letter) return (Escape){(uint32_t)MEANINGS[letter - LETTERS]};
        if (c == 'x') return scan_hex_escape(lexer, in_string);
        if (c == 'u') return scan_unicode_escape(lexer);
    }
    return (Escape){.fault = "unknown escape",
                    .help = "write `\\\\` for a backslash; the usual escapes are `\\n`, `\\t`, `\\\"`, "
                            "`\\x1B`, `\\u{20AC}` and `\\{value}`"};
}

static Escape scan_character(Lexer *lexer, bool in_string) {
    int length;
    uint32_t code_point = lexer_decode(lexer->at, &length);
    lexer->at += length;
    return code_point == '\\' ? scan_escape(lexer, in_string) : (Escape){code_point};
}

// Characters and strings

void lex_character(Lexer *lexer, Token *token) {
    lexer->at++;
    bool empty = *lexer->at == '\'' || is_line_end(*lexer->at);
    Escape character = empty ? (Escape){} : scan_character(lexer, false);
    bool single = !empty && *lexer->at == '\'';
    const char *close = lexer->at + strcspn(lexer->at, "'\r\n");
    if (*close == '\'') lexer->at = close + 1;
    if (character.fault) {
        lexer_fault(lexer, token, "bad-literal", character.fault, character.help);
    } else if (!single) {
        lexer_fault(lexer, token, "bad-literal", "single quotes must hold exactly one character",
                    "write a string in double quotes, and the quote itself as `'\\''`");
    } else {
        token->kind = TOKEN_CHAR;
        token->code_point = character.code_point;
    }
}

// Skips what stands for no character: `\&`, or white space and line breaks between two backslashes.
static bool skip_gap(Lexer *lexer) {
    if (*lexer->at != '\\') return false;
    size_t blanks = strspn(lexer->at + 1, " \t\r\n");
    if (lexer->at[1 + blanks] != (blanks ? '\\' : '&')) return false;
    lexer->at += blanks + 2;
    return true;
}

static bool at_interpolation(const Lexer *lexer) {
    return lexer->at[0] == '\\' && lexer->at[1] == '{';
}

// Decodes up to a quote, a `\{` or the end of the line. The result is the first faulty escape, if any.
static Escape scan_string_text(Lexer *lexer, Buffer *text) {
    Escape faulty = {};
    while (*lexer->at != '"' && !at_interpolation(lexer) && !is_line_end(*lexer->at)) {
        if (skip_gap(lexer)) continue;
        const char *start = lexer->at;
        Escape character = scan_character(lexer, true);
        if (character.fault && !faulty.fault) {
            faulty = character;
            faulty.fault =
                arena_format(lexer->scratch, "`%.*s`: %s", (int)(lexer->at - start), start, character.fault);
        }
        utf8proc_uint8_t bytes[4];
        size_t length = (size_t)utf8proc_encode_char((int32_t)character.code_point, bytes);
        buffer_append(text, (Text){(const char *)bytes, length});
    }
    return faulty;
}

void lex_string(Lexer *lexer, Token *token) {
    bool resumes = *lexer->at++ == '}';
    if (resumes) lexer->open_braces.len--;
    Buffer text = {.arena = lexer->context->arena};
    Escape faulty = scan_string_text(lexer, &text);
    token->string = buffer_text(&text);
    if (at_interpolation(lexer)) {
        lexer->at += 2;
        VEC_PUSH(lexer->scratch, &lexer->open_braces, 0);
        token->kind = resumes ? TOKEN_STRING_MIDDLE : TOKEN_STRING_HEAD;
    } else if (*lexer->at == '"') {
        lexer->at++;
        token->kind = resumes ? TOKEN_STRING_TAIL : TOKEN_STRING;
    } else {
        lexer_fault(lexer, token, "unterminated", "this string is not closed on its line",
                    lexer->open_braces.len ? "close the `\\{` before it with `}`"
                                           : "end it with `\"`, and write a line break as `\\n`");
        return;
    }
    if (faulty.fault) lexer_fault(lexer, token, "bad-literal", faulty.fault, faulty.help);
}
