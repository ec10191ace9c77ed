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
    bool is_byte;             // It stands for one byte past 7F, and not for a character.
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
    return (Escape){value, .is_byte = in_string && value >= 0x80};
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

// The names that `show` gives control characters, so that what it writes reads back. `SOH` is tried before
// `SO`.
static bool scan_control_name(Lexer *lexer, uint32_t *code) {
    static const char *const NAMES[] = {"NUL", "SOH", "STX", "ETX", "EOT", "ENQ", "ACK", [14] = "SO",  "SI",
                                        "DLE", "DC1", "DC2", "DC3", "DC4", "NAK", "SYN", "ETB",        "CAN",
                                        "EM",  "SUB", "ESC", "FS",  "GS",  "RS",  "US",  [127] = "DEL"};
    for (*code = 0; *code < sizeof NAMES / sizeof *NAMES; ++*code) {
        if (!NAMES[*code] || !has_prefix(lexer->at, NAMES[*code])) continue;
        lexer->at += strlen(NAMES[*code]);
        return true;
    }
    return false;
}

// From just after the backslash.
static Escape scan_escape(Lexer *lexer, bool in_string) {
    static const char LETTERS[] = "abefnrtv\\\"'", MEANINGS[] = "\a\b\x1B\f\n\r\t\v\\\"'";
    char c = *lexer->at;
    if (is_digit(c)) return scan_decimal_escape(lexer);
    uint32_t control;
    if (c >= 'A' && c <= 'Z' && scan_control_name(lexer, &control)) return (Escape){control};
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

static const char TRIPLE_QUOTE[] = "\"\"\"";

// A string, or the part of one between its interpolations.
typedef struct {
    Buffer text;
    Text margin;   // See Interpolation.
    Escape faulty; // The first fault, if any.
    bool is_binary;
} Piece;

static void note_fault(Piece *piece, const char *fault, const char *help) {
    if (!piece->faulty.fault) piece->faulty = (Escape){.fault = fault, .help = help};
}

static bool at_closing_quote(const Lexer *lexer, const Piece *piece) {
    return has_prefix(lexer->at, piece->margin.bytes ? TRIPLE_QUOTE : "\"");
}

// Decodes up to the closing quote, a `\{` or the end of the line.
static void scan_line(Lexer *lexer, Piece *piece) {
    while (!at_closing_quote(lexer, piece) && !at_interpolation(lexer) && !is_line_end(*lexer->at)) {
        if (skip_gap(lexer)) continue;
        const char *start = lexer->at;
        Escape character = scan_character(lexer, true);
        if (character.fault)
            note_fault(
                piece,
                arena_format(lexer->scratch, "`%.*s`: %s", (int)(lexer->at - start), start, character.fault),
                character.help);
        utf8proc_uint8_t bytes[4] = {(utf8proc_uint8_t)character.code_point};
        size_t length =
            character.is_byte ? 1 : (size_t)utf8proc_encode_char((int32_t)character.code_point, bytes);
        buffer_append(&piece->text, (Text){(const char *)bytes, length});
        piece->is_binary |= character.is_byte;
    }
}

// The white space before the first `"""` that starts a later line. Its bytes are null if there is none.
static Text find_margin(const char *at) {
    while ((at = strchr(at, '\n'))) {
        size_t blanks = strspn(++at, " \t");
        if (has_prefix(at + blanks, TRIPLE_QUOTE)) return (Text){at, blanks};
    }
    return (Text){};
}

// Passes a line break and the margin after it. False if that is the line of the closing quotes.
static bool enter_line(Lexer *lexer, Piece *piece) {
    lexer->at += has_prefix(lexer->at, "\r\n") ? 2 : 1;
    const char *start = lexer->at, *word = start + strspn(start, " \t");
    bool has_margin = strncmp(start, piece->margin.bytes, piece->margin.len) == 0;
    lexer->at = has_margin ? start + piece->margin.len : word;
    if (!has_margin && !is_line_end(*word))
        note_fault(piece, "a line of this text is indented less than its closing `\"\"\"`",
                   "start every line with the white space that stands before the closing `\"\"\"`");
    return start != piece->margin.bytes;
}

// The line breaks next to the quotes are not part of the text.
static void scan_lines(Lexer *lexer, Piece *piece, bool opens) {
    if (opens && !enter_line(lexer, piece)) return;
    for (scan_line(lexer, piece); *lexer->at && is_line_end(*lexer->at); scan_line(lexer, piece)) {
        if (!enter_line(lexer, piece)) return;
        buffer_byte(&piece->text, '\n');
    }
    if (at_closing_quote(lexer, piece))
        note_fault(piece, "the closing `\"\"\"` must start its line",
                   "move it to the next line; within the text, write `\\\"\"\"`");
}

// From just after the opening quotes. False after a fault.
static bool open_lines(Lexer *lexer, Token *token, Piece *piece) {
    lexer->at += strspn(lexer->at, " \t");
    piece->margin = find_margin(lexer->at);
    if (!is_line_end(*lexer->at)) {
        lexer->at += strcspn(lexer->at, "\r\n");
        lexer_fault(lexer, token, "bad-literal", "the opening `\"\"\"` must end its line",
                    "start the text on the next line, or write a string of one line between single `\"`");
    } else if (!piece->margin.bytes) {
        lexer_fault(lexer, token, "unterminated", "this text is never closed",
                    "end it with `\"\"\"` at the start of a line");
    }
    return token->kind != TOKEN_ERROR;
}

void lex_string(Lexer *lexer, Token *token) {
    Piece piece = {{.arena = lexer->context->arena}};
    bool resumes = *lexer->at == '}', opens_lines = has_prefix(lexer->at, TRIPLE_QUOTE);
    lexer->at += opens_lines ? strlen(TRIPLE_QUOTE) : 1;
    if (resumes) piece.margin = VEC_POP(&lexer->interpolations).margin;
    if (opens_lines && !open_lines(lexer, token, &piece)) return;
    if (piece.margin.bytes)
        scan_lines(lexer, &piece, opens_lines);
    else
        scan_line(lexer, &piece);
    token->string = buffer_text(&piece.text);
    token->is_binary = piece.is_binary;
    if (at_interpolation(lexer)) {
        lexer->at += 2;
        VEC_PUSH(lexer->scratch, &lexer->interpolations, (Interpolation){.margin = piece.margin});
        token->kind = resumes ? TOKEN_STRING_MIDDLE : TOKEN_STRING_HEAD;
    } else if (at_closing_quote(lexer, &piece)) {
        lexer->at += piece.margin.bytes ? strlen(TRIPLE_QUOTE) : 1;
        token->kind = resumes ? TOKEN_STRING_TAIL : TOKEN_STRING;
    } else {
        lexer_fault(lexer, token, "unterminated", "this string is not closed on its line",
                    lexer->interpolations.len ? "close the `\\{` before it with `}`"
                                              : "end it with `\"`, and write a line break as `\\n`");
        return;
    }
    if (piece.faulty.fault) lexer_fault(lexer, token, "bad-literal", piece.faulty.fault, piece.faulty.help);
}
