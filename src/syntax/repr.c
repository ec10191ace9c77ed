// `#[repr(...)]`: its arguments, which of them go together, and which declarations they suit.
#include "base/suggest.h"
#include "syntax/attribute_table.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_ALIGNMENT = 1 << 28 }; // As in GCC, so that a header can state it.

typedef enum {
    REPR_C,
    REPR_TRANSPARENT,
    REPR_REORDER,
    REPR_PACKED,
    REPR_ALIGN,
    REPR_TAG,
    REPR_BITS,
    REPR_KINDS
} ReprKind;

typedef struct {
    const char *word;
    ReprKind kind;
    uint32_t bits;
} ReprWord;

static const ReprWord WORDS[] = {
    {"C", REPR_C},
    {"transparent", REPR_TRANSPARENT},
    {"reorder", REPR_REORDER},
    {"packed", REPR_PACKED},
    {"align", REPR_ALIGN},
    {"bits", REPR_BITS},
    {"u8", REPR_TAG, 8},
    {"u16", REPR_TAG, 16},
    {"u32", REPR_TAG, 32},
    {"u64", REPR_TAG, 64},
};

static const ReprWord *find_word(Diags *diags, const AttributeArgument *argument) {
    bool is_word = argument->kind == ARGUMENT_WORD;
    Suggestion suggestion = {.wanted = argument->word};
    for (size_t i = 0; is_word && i < sizeof WORDS / sizeof *WORDS; i++) {
        if (strcmp(WORDS[i].word, argument->word) == 0) return &WORDS[i];
        suggestion_offer(&suggestion, WORDS[i].word);
    }
    Diag *diag = diag_error(diags, "attribute-argument", argument->span, "this is not a representation");
    diag_note(diag, "they are `C`, `transparent`, `reorder`, `packed`, `packed(N)`, `align(N)`, `bits(U32)` "
                    "and `u8` to `u64`");
    diag_suggest(diag, argument->span, suggestion.best);
    return nullptr;
}

// 0 after a report.
static uint32_t decode_alignment(Diags *diags, const AttributeArgument *argument) {
    const AttributeArgument *amount = argument->arguments.items;
    uint64_t value = argument->arguments.len == 1 && amount->kind == ARGUMENT_NUMBER ? amount->number : 0;
    if (value && !(value & (value - 1)) && value <= LARGEST_ALIGNMENT) return (uint32_t)value;
    Diag *diag = diag_error(diags, "attribute-argument", argument->span,
                            "`%s` takes a power of two, up to %d", argument->word, LARGEST_ALIGNMENT);
    diag_help(diag, "write the number of bytes, as in `%s(4)`", argument->word);
    return 0;
}

// 0 after a report.
static uint32_t decode_word(Diags *diags, const AttributeArgument *argument) {
    const AttributeArgument *type = argument->arguments.items;
    for (uint32_t bits = 8; argument->arguments.len == 1 && type->kind == ARGUMENT_WORD && bits <= 64;
         bits *= 2)
        if (strcmp(type->word, arena_format(diags->arena, "U%u", bits)) == 0) return bits;
    diag_help(
        diag_error(diags, "attribute-argument", argument->span, "`bits` takes `U8`, `U16`, `U32` or `U64`"),
        "name the word that holds the fields, as in `#[repr(bits(U32))]`");
    return 0;
}

static bool apply_word(Diags *diags, const ReprWord *word, const AttributeArgument *argument, AstRepr *repr) {
    if (word->kind == REPR_BITS) return (repr->word_bits = decode_word(diags, argument));
    if (word->kind == REPR_ALIGN) return (repr->align = decode_alignment(diags, argument));
    if (word->kind == REPR_PACKED)
        return (repr->packed = argument->arguments.len ? decode_alignment(diags, argument) : 1);
    if (argument->arguments.len) {
        diag_error(diags, "attribute-argument", argument->span, "`%s` takes no arguments", word->word);
        return false;
    }
    repr->c |= word->kind == REPR_C;
    repr->transparent |= word->kind == REPR_TRANSPARENT;
    repr->reorder |= word->kind == REPR_REORDER;
    repr->tag_bits |= word->bits;
    return true;
}

// Why the two cannot be combined, or null if they can.
static const char *conflict_between(ReprKind a, ReprKind b) {
    unsigned both = 1U << a | 1U << b;
    if (a == b) return "they set the same thing";
    if (both & 1 << REPR_TRANSPARENT) return "a `transparent` type has exactly its field's layout";
    if (both & 1 << REPR_BITS) return "a record of bit-fields is laid out as its word";
    if (both & 1 << REPR_TAG)
        return "an enumeration is laid out as the integer alone, which already crosses to C";
    if (both == (1 << REPR_C | 1 << REPR_REORDER)) return "C keeps fields in the order written";
    if (both == (1 << REPR_PACKED | 1 << REPR_REORDER))
        return "a packed type keeps its fields in the order written";
    return nullptr;
}

static bool fits_earlier(Diags *diags, const AttributeArgument *const *earlier, ReprKind kind,
                         const AttributeArgument *argument) {
    for (ReprKind other = 0; other < REPR_KINDS; other++) {
        const char *reason = earlier[other] ? conflict_between(kind, other) : nullptr;
        if (!reason) continue;
        Diag *diag = diag_error(diags, "repr-conflict", argument->span, "`%s` conflicts with `%s`",
                                argument->word, earlier[other]->word);
        diag_note(diag, "%s", reason);
        diag_help(diag, "keep one of them");
        return false;
    }
    return true;
}

bool repr_decode(Diags *diags, const WrittenAttribute *attribute, AttributePlace place, AstRepr *repr) {
    if (!attribute->arguments.len) {
        Diag *diag =
            diag_error(diags, "attribute-argument", attribute->span, "`repr` needs a representation");
        diag_help(diag, "write it as in `#[repr(C)]`");
        return false;
    }
    AstRepr decoded = {.span = attribute->span};
    const AttributeArgument *earlier[REPR_KINDS] = {};
    VEC_EACH (argument, attribute->arguments) {
        const ReprWord *word = find_word(diags, argument);
        if (!word || !fits_earlier(diags, earlier, word->kind, argument)
            || !apply_word(diags, word, argument, &decoded))
            return false;
        if (place == PLACE_FIELD && word->kind != REPR_ALIGN) {
            Diag *diag = diag_error(diags, "misplaced-attribute", argument->span,
                                    "a field takes only `repr(align(N))`");
            diag_help(diag, "put `%s` on the declaration of a type", word->word);
            return false;
        }
        earlier[word->kind] = argument;
    }
    *repr = decoded;
    return true;
}

// Shapes

static bool suits_tag(Diags *diags, const AstTypeDecl *type) {
    const AstRepr *repr = &type->attributes.repr;
    const char *name = type->name.symbol->text;
    VEC_EACH (constructor, type->constructors) {
        if (!constructor->fields.len && type->kind == AST_DATA) continue;
        Diag *diag = diag_error(diags, "repr-conflict", repr->span,
                                "`repr(u%u)` is for enumerations, and `%s` is not one", repr->tag_bits, name);
        if (constructor->fields.len)
            diag_label(diag, constructor->fields.items[0].span, "`%s` has this field",
                       constructor->name.symbol->text);
        diag_help(diag,
                  "use it on a `data` type whose constructors have no fields, and keep that in a record");
        return false;
    }
    uint64_t count = type->constructors.len;
    if (count && (repr->tag_bits == 64 || count <= 1ULL << repr->tag_bits)) return true;
    Diag *diag = diag_error(diags, "repr-conflict", repr->span,
                            "`repr(u%u)` cannot number the %u constructors of `%s`", repr->tag_bits,
                            type->constructors.len, name);
    diag_help(diag, count ? "use a wider integer" : "give it a constructor");
    return false;
}

static bool suits_fields(Diags *diags, const AstTypeDecl *type) {
    const AstRepr *repr = &type->attributes.repr;
    const char *name = type->name.symbol->text;
    if (type->constructors.len != 1) {
        Diag *diag =
            diag_error(diags, "repr-conflict", repr->span,
                       "this `repr` lays out one constructor, but `%s` has %u", name, type->constructors.len);
        diag_help(diag, "for an enumeration, write `#[repr(u32)]` or another width");
        return false;
    }
    const AstConstructor *only = type->constructors.items;
    if (repr->word_bits && (type->kind != AST_RECORD || !only->fields.len)) {
        diag_help(
            diag_error(diags, "repr-conflict", repr->span, "`repr(bits(...))` is for a `record` with fields"),
            "for an enumeration, write `#[repr(u32)]` or another width");
        return false;
    }
    if (!repr->transparent || only->fields.len == 1) return true;
    Diag *diag = diag_error(diags, "repr-conflict", repr->span,
                            "a `transparent` type has one field, but `%s` has %u", name, only->fields.len);
    if (only->fields.len) diag_label(diag, only->fields.items[1].span, "this is the second");
    diag_help(diag, "write `#[repr(C)]` to lay out fields as C does");
    return false;
}

static void check_field(Diags *diags, const AstTypeDecl *type, AstField *field) {
    AstRepr *repr = &field->attributes.repr;
    if (field->attributes.bits.present && !type->attributes.repr.word_bits)
        diag_help(diag_error(diags, "repr-conflict", field->attributes.bits.span,
                             "`bits` needs a record of bit-fields"),
                  "put `#[repr(bits(U32))]` or another word before `%s`", type->name.symbol->text);
    if (!repr->align || type->attributes.repr.c) return;
    Diag *diag =
        diag_error(diags, "repr-conflict", repr->span,
                   "`align` on the field `%s` needs `repr(C)` on its record", field->name.symbol->text);
    diag_label(diag, type->name.span, "declared without it here");
    diag_help(diag, "put `#[repr(C)]` before `%s`", type->name.symbol->text);
    *repr = (AstRepr){};
}

// A constructor without `#[value(n)]` has one more than the one before it. False after a report.
static bool number_constructors(Diags *diags, AstTypeDecl *type, Span written) {
    uint32_t bits = type->attributes.repr.tag_bits;
    if (!bits) {
        Diag *diag =
            diag_error(diags, "repr-conflict", written, "`value` needs an enumeration of a stated width");
        diag_help(diag, "put `#[repr(u8)]` or another width before `%s`, and give its constructors no fields",
                  type->name.symbol->text);
        return false;
    }
    uint64_t next = 0, largest = bits < 32 ? (1ULL << bits) - 1 : UINT32_MAX;
    Map taken = {};
    VEC_EACH (constructor, type->constructors) {
        AstAmount *value = &constructor->value;
        if (!value->present) *value = (AstAmount){true, next, constructor->name.span};
        next = value->value + 1;
        const AstConstructor *rival = map_get(&taken, value->value);
        map_put(diags->arena, &taken, value->value, constructor);
        if (!rival && value->value <= largest) continue;
        Diag *diag =
            diag_error(diags, "repr-conflict", value->span, "`%s` has the value %" PRIu64 ", which %s",
                       constructor->name.symbol->text, value->value, rival ? "is taken" : "is too large");
        if (rival) diag_label(diag, rival->value.span, "`%s` has it too", rival->name.symbol->text);
        diag_help(diag, "give each constructor a value of its own, from 0 to %" PRIu64, largest);
        return false;
    }
    return true;
}

static void check_values(Diags *diags, AstTypeDecl *type) {
    Span written = {};
    VEC_EACH (constructor, type->constructors)
        if (constructor->value.present && !written.source) written = constructor->value.span;
    if (!written.source || (!type->broken && number_constructors(diags, type, written))) return;
    VEC_EACH (constructor, type->constructors)
        constructor->value = (AstAmount){};
}

void repr_check_shape(Diags *diags, AstTypeDecl *type) {
    AstRepr *repr = &type->attributes.repr;
    if (repr->span.source && !(repr->tag_bits ? suits_tag(diags, type) : suits_fields(diags, type)))
        *repr = (AstRepr){};
    check_values(diags, type);
    VEC_EACH (constructor, type->constructors)
        VEC_EACH (field, constructor->fields)
            check_field(diags, type, field);
}

void repr_make_union(Diags *diags, AstTypeDecl *type) {
    const char *name = type->name.symbol->text;
    Span span = type->name.span;
    type->attributes.repr.is_union = true;
    if (!type->attributes.repr.c)
        diag_help(diag_error(diags, "union", span, "the union `%s` needs `#[repr(C)]`", name),
                  "put that before it; for a value that knows which case it holds, write `data`");
    else if (!type->constructors.items[0].fields.len)
        diag_help(diag_error(diags, "union", span, "the union `%s` has no fields", name), "give it one");
    else if (type->parameters.len)
        diag_help(diag_error(diags, "union", type->parameters.items[0].span, "a union takes no parameters"),
                  "declare one for each type that C needs");
    else if (type->deriving.len)
        diag_help(diag_error(diags, "union", type->deriving.items[0].span,
                             "nothing can be derived for a union, since nothing tells which field it holds"),
                  "write the instance");
    else
        return;
    type->broken = true;
    type->attributes.repr = (AstRepr){};
    type->deriving = (AstNameList){};
}
