#include "syntax/attribute_table.h"

#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

// Attributes that share a slot say the same kind of thing, so a construct takes at most one of them.
typedef enum {
    SLOT_WEIGHT,
    SLOT_INLINE,
    SLOT_COLD,
    SLOT_REPR,
    SLOT_NAKED,
    SLOT_NO_RETURN,
    SLOT_NO_CALLBACK,
    SLOT_TOTAL,
    SLOT_GHOST,
    SLOT_MOVE_ONLY,
    SLOT_TRACK_CALLER,
    SLOT_LAUNCH,
    SLOT_BOUND,
    SLOT_VALUE,
    SLOT_TEST,
    SLOT_FOREVER,
    SLOT_BITS,
    SLOT_HANDLER,
    SLOT_ON_TRAP,
    SLOT_SECTION,
    SLOT_META,
    SLOT_ASSERTION, // The first of them: each kind has its own.
    SLOT_COUNT = SLOT_ASSERTION + ASSERT_LOOP_BOUNDS,
} Slot;

typedef enum {
    TAKES_NOTHING,
    TAKES_NUMBER,
    TAKES_INLINE_MODE,
    TAKES_REPRESENTATIONS,
    TAKES_CLAIM,
    TAKES_BOUND,
    TAKES_INTERRUPT,
    TAKES_SECTION,
    TAKES_ANYTHING
} Takes;

typedef struct {
    const char *name;
    AttributeClass class;
    unsigned places;
    Slot slot;
    Takes takes;
    uint64_t value; // What it means without an argument, or the largest number that it takes.
} AttributeRule;

enum { DEFINITION = PLACE_FUNCTION | PLACE_METHOD, ANY_FUNCTION = DEFINITION | PLACE_LOCAL };

#define ASSERTION(name, KIND, places) \
    {name, ATTRIBUTE_ASSERTION, places, SLOT_ASSERTION + ASSERT_##KIND, TAKES_CLAIM}

// A name has one row for each of its meanings.
static const AttributeRule RULES[] = {
    {"weight", ATTRIBUTE_HINT, PLACE_ALTERNATIVE, SLOT_WEIGHT, TAKES_NUMBER, UINT32_MAX},
    {"likely", ATTRIBUTE_HINT, PLACE_ALTERNATIVE, SLOT_WEIGHT, TAKES_NOTHING, AST_WEIGHT_LIKELY},
    {"unlikely", ATTRIBUTE_HINT, PLACE_ALTERNATIVE, SLOT_WEIGHT, TAKES_NOTHING, AST_WEIGHT_UNLIKELY},
    {"cold", ATTRIBUTE_HINT, PLACE_ALTERNATIVE, SLOT_WEIGHT, TAKES_NOTHING, AST_WEIGHT_COLD},
    {"cold", ATTRIBUTE_HINT, ANY_FUNCTION | PLACE_FOREIGN, SLOT_COLD, TAKES_NOTHING},
    {"inline", ATTRIBUTE_HINT, ANY_FUNCTION, SLOT_INLINE, TAKES_INLINE_MODE, AST_INLINE_HINT},
    {"noinline", ATTRIBUTE_HINT, ANY_FUNCTION, SLOT_INLINE, TAKES_NOTHING, AST_INLINE_NEVER},
    {"repr", ATTRIBUTE_SEMANTIC, PLACE_TYPE | PLACE_FIELD, SLOT_REPR, TAKES_REPRESENTATIONS},
    {"naked", ATTRIBUTE_SEMANTIC, PLACE_FUNCTION, SLOT_NAKED, TAKES_NOTHING},
    {"bound", ATTRIBUTE_SEMANTIC, PLACE_LOOP, SLOT_BOUND, TAKES_BOUND, INT64_MAX},
    {"forever", ATTRIBUTE_ASSERTION, PLACE_LOOP, SLOT_FOREVER, TAKES_NOTHING},
    {"bits", ATTRIBUTE_SEMANTIC, PLACE_FIELD, SLOT_BITS, TAKES_NUMBER, 64},
    {"interrupt", ATTRIBUTE_SEMANTIC, PLACE_FUNCTION, SLOT_HANDLER, TAKES_INTERRUPT},
    {"on-trap", ATTRIBUTE_SEMANTIC, PLACE_FUNCTION, SLOT_ON_TRAP, TAKES_NOTHING},
    {"section", ATTRIBUTE_SEMANTIC, PLACE_FUNCTION | PLACE_STATIC, SLOT_SECTION, TAKES_SECTION},
    {"value", ATTRIBUTE_SEMANTIC, PLACE_CONSTRUCTOR, SLOT_VALUE, TAKES_NUMBER, UINT32_MAX},
    {"track-caller", ATTRIBUTE_SEMANTIC, ANY_FUNCTION | PLACE_FOREIGN, SLOT_TRACK_CALLER, TAKES_NOTHING},
    {"tasks", ATTRIBUTE_SEMANTIC, PLACE_FUNCTION, SLOT_LAUNCH, TAKES_NOTHING, LAUNCH_TASKS},
    {"runs-once", ATTRIBUTE_SEMANTIC, PLACE_FUNCTION, SLOT_LAUNCH, TAKES_NOTHING, LAUNCH_ONCE},
    {"splits", ATTRIBUTE_SEMANTIC, PLACE_FUNCTION, SLOT_LAUNCH, TAKES_NOTHING, LAUNCH_SPLIT},
    {"fills", ATTRIBUTE_SEMANTIC, PLACE_FUNCTION, SLOT_LAUNCH, TAKES_NOTHING, LAUNCH_FILL},
    {"no-return", ATTRIBUTE_ASSERTION, PLACE_FUNCTION | PLACE_FOREIGN, SLOT_NO_RETURN, TAKES_NOTHING},
    {"no_return", ATTRIBUTE_ASSERTION, PLACE_FUNCTION | PLACE_FOREIGN, SLOT_NO_RETURN, TAKES_NOTHING},
    {"no-callback", ATTRIBUTE_ASSERTION, PLACE_FOREIGN, SLOT_NO_CALLBACK, TAKES_NOTHING},
    {"ghost", ATTRIBUTE_SEMANTIC, PLACE_FUNCTION | PLACE_TYPE, SLOT_GHOST, TAKES_NOTHING},
    {"total", ATTRIBUTE_ASSERTION, PLACE_FUNCTION, SLOT_TOTAL, TAKES_NOTHING},
    {"move-only", ATTRIBUTE_ASSERTION, PLACE_MODULE | PLACE_FUNCTION | PLACE_METHOD, SLOT_MOVE_ONLY,
     TAKES_NOTHING},
    ASSERTION("recursion", RECURSION, ANY_FUNCTION | PLACE_FOREIGN),
    ASSERTION("stack", STACK, DEFINITION | PLACE_FOREIGN),
    ASSERTION("no-alloc", NO_ALLOC, DEFINITION | PLACE_FOREIGN),
    ASSERTION("alloc", ALLOC, DEFINITION | PLACE_FOREIGN),
    ASSERTION("max-complexity", MAX_COMPLEXITY, DEFINITION),
    ASSERTION("max-lines", MAX_LINES, DEFINITION),
    ASSERTION("assert-min", ASSERT_MIN, DEFINITION),
    ASSERTION("checked-params", CHECKED_PARAMS, DEFINITION),
    ASSERTION("no-macros", NO_MACROS, DEFINITION),
    ASSERTION("no-raw-ptr", NO_RAW_PTR, DEFINITION | PLACE_FOREIGN | PLACE_MODULE),
    ASSERTION("deny-warnings", DENY_WARNINGS, DEFINITION | PLACE_MODULE),
    ASSERTION("profile", PROFILE, PLACE_MODULE),
    {"test", ATTRIBUTE_TOOLING, PLACE_FUNCTION, SLOT_TEST, TAKES_NOTHING},
    {"meta", ATTRIBUTE_TOOLING, ~0U, SLOT_META, TAKES_ANYTHING},
};

static const AttributeRule *const RULES_END = RULES + sizeof RULES / sizeof *RULES;

// In the order of AttributePlace's bits.
static const char *const PLACE_NAMES[] = {
    "a module",
    "a `data` or `record` declaration",
    "a field",
    "a top-level function",
    "a method",
    "a local function",
    "a foreign import",
    "an alternative, an equation with patterns, a guard or a branch of `if`",
    "a `while` loop",
    "a constructor",
    "any other declaration",
    "a `static var`",
};

static const char *const CLASS_NAMES[] = {
    [ATTRIBUTE_SEMANTIC] = "semantic attribute",
    [ATTRIBUTE_HINT] = "hint",
    [ATTRIBUTE_ASSERTION] = "assertion",
    [ATTRIBUTE_TOOLING] = "annotation",
};

typedef struct {
    Diags *diags;
    AttributePlace place;
    bool standard;
    const WrittenAttribute *filled[SLOT_COUNT];
    AstAttributes result;
} Decoder;

static bool rule_names(const AttributeRule *rule, const char *name) {
    if (rule->slot == SLOT_META && has_prefix(name, "meta.")) return true;
    return strcmp(rule->name, name) == 0;
}

static bool rule_visible(const Decoder *decoder, const AttributeRule *rule) {
    return decoder->standard || (rule->slot != SLOT_TRACK_CALLER && rule->slot != SLOT_LAUNCH);
}

// No macro stands on a constructor, so the attributes that only a constructor takes leave their names free.
bool attribute_is_builtin(const char *name) {
    for (const AttributeRule *rule = RULES; rule < RULES_END; rule++)
        if (rule->places != PLACE_CONSTRUCTOR && rule_names(rule, name)) return true;
    return false;
}

bool attribute_is_weight(const WrittenAttribute *attribute) {
    for (const AttributeRule *rule = RULES; rule < RULES_END; rule++)
        if (rule->slot == SLOT_WEIGHT && rule_names(rule, attribute->name)) return true;
    return false;
}

static void report_unknown(const Decoder *decoder, const WrittenAttribute *attribute) {
    const char *name = attribute->name;
    Diag *diag = diag_error(decoder->diags, "unknown-attribute", attribute->name_span,
                            "there is no attribute `%s`", name);
    Suggestion suggestion = {.wanted = name};
    for (const AttributeRule *rule = RULES; rule < RULES_END; rule++)
        if (rule_visible(decoder, rule)) suggestion_offer(&suggestion, rule->name);
    if (strcmp(name, "derive") == 0)
        diag_help(diag, "write `deriving (Eq, Show)` at the end of the declaration");
    else if (strcmp(name, "packed") == 0 || strcmp(name, "reorder") == 0 || strcmp(name, "align") == 0)
        diag_help(diag, "it is a representation: write it inside `#[repr(...)]`");
    else if (suggestion.best)
        diag_suggest(diag, attribute->name_span, suggestion.best);
    else
        diag_help(diag, "a macro must be declared or imported; "
                        "a note for other tools goes in `#[meta(...)]`");
}

static void report_misplaced(const Decoder *decoder, const WrittenAttribute *attribute, AttributeClass class,
                             unsigned places) {
    Diag *diag = diag_error(decoder->diags, "misplaced-attribute", attribute->span,
                            "the %s `%s` cannot stand here", CLASS_NAMES[class], attribute->name);
    Buffer list = {.arena = decoder->diags->arena};
    for (size_t bit = 0; bit < sizeof PLACE_NAMES / sizeof *PLACE_NAMES; bit++) {
        if (!(places >> bit & 1)) continue;
        if (list.len) buffer_string(&list, places >> bit == 1 ? " or " : ", ");
        buffer_string(&list, PLACE_NAMES[bit]);
    }
    diag_help(diag, "it belongs on %s", buffer_text(&list).bytes);
}

// Null, after a report, if the attribute means nothing in this place.
static const AttributeRule *find_rule(const Decoder *decoder, const WrittenAttribute *attribute) {
    const AttributeRule *named = nullptr;
    unsigned places = 0;
    for (const AttributeRule *rule = RULES; rule < RULES_END; rule++) {
        if (!rule_names(rule, attribute->name) || !rule_visible(decoder, rule)) continue;
        if (rule->places & decoder->place) return rule;
        named = rule;
        places |= rule->places;
    }
    if (named)
        report_misplaced(decoder, attribute, named->class, places);
    else
        report_unknown(decoder, attribute);
    return nullptr;
}

static bool claim_slot(Decoder *decoder, const AttributeRule *rule, const WrittenAttribute *attribute) {
    const WrittenAttribute *earlier = decoder->filled[rule->slot];
    if (!earlier || rule->slot == SLOT_META) {
        decoder->filled[rule->slot] = attribute;
        return true;
    }
    const char *what = rule->slot == SLOT_WEIGHT   ? "a weight"
                       : rule->slot == SLOT_INLINE ? "an inline hint"
                                                   : arena_format(decoder->diags->arena, "`%s`", rule->name);
    Diag *diag =
        diag_error(decoder->diags, "duplicate-attribute", attribute->span, "%s is given twice", what);
    diag_label(diag, earlier->span, "first given here");
    diag_help(diag,
              rule->slot == SLOT_REPR ? "join them, as in `#[repr(C, align(16))]`" : "keep one of them");
    return false;
}

// Arguments

static Span arguments_span(const WrittenAttribute *attribute) {
    AttributeArguments arguments = attribute->arguments;
    return arguments.len ? span_join(arguments.items[0].span, VEC_LAST(arguments).span) : attribute->span;
}

static bool decode_nothing(Diags *diags, const WrittenAttribute *attribute) {
    if (!attribute->arguments.len) return true;
    Diag *diag = diag_error(diags, "attribute-argument", arguments_span(attribute), "`%s` takes no arguments",
                            attribute->name);
    diag_help(diag, "write `#[%s]`", attribute->name);
    return false;
}

static bool decode_number(Diags *diags, const WrittenAttribute *attribute, uint64_t *value) {
    const AttributeArgument *argument = attribute->arguments.items;
    if (attribute->arguments.len == 1 && argument->kind == ARGUMENT_NUMBER && argument->number <= *value) {
        *value = argument->number;
        return true;
    }
    Diag *diag =
        diag_error(diags, "attribute-argument", arguments_span(attribute),
                   "`%s` takes one whole number from 0 to %llu", attribute->name, (unsigned long long)*value);
    diag_help(diag, "write it as in `#[%s(100)]`", attribute->name);
    return false;
}

static bool decode_inline_mode(Diags *diags, const WrittenAttribute *attribute, uint64_t *value) {
    if (!attribute->arguments.len) return true;
    const AttributeArgument *argument = attribute->arguments.items;
    if (attribute->arguments.len == 1 && argument->kind == ARGUMENT_WORD && !argument->arguments.len) {
        bool always = strcmp(argument->word, "always") == 0;
        *value = always ? AST_INLINE_ALWAYS : AST_INLINE_NEVER;
        if (always || strcmp(argument->word, "never") == 0) return true;
    }
    Diag *diag = diag_error(diags, "attribute-argument", arguments_span(attribute),
                            "`inline` takes `always`, `never` or nothing");
    diag_help(diag, "write `#[inline]`, `#[inline(always)]` or `#[inline(never)]`");
    return false;
}

static bool is_plain_word(const AttributeArgument *argument) {
    return argument->kind == ARGUMENT_WORD && !argument->arguments.len;
}

static bool decode_bound(Decoder *decoder, const WrittenAttribute *attribute, uint64_t *value) {
    if (attribute->arguments.len != 1 || !is_plain_word(attribute->arguments.items))
        return decode_number(decoder->diags, attribute, value);
    decoder->result.bound_name = arena_format(decoder->diags->arena, "%s", attribute->arguments.items->word);
    return true;
}

static bool decode_interrupt(Decoder *decoder, const WrittenAttribute *attribute) {
    const AttributeArgument *number = attribute->arguments.items, *priority = nullptr;
    bool is_valid =
        attribute->arguments.len - 1 <= 1 && number->kind == ARGUMENT_NUMBER && number->number <= UINT16_MAX;
    if (is_valid && attribute->arguments.len == 2) {
        priority = number[1].arguments.items;
        is_valid = number[1].kind == ARGUMENT_WORD && strcmp(number[1].word, "priority") == 0
                   && number[1].arguments.len == 1 && priority->kind == ARGUMENT_NUMBER
                   && priority->number <= MOST_URGENT_PRIORITY;
    }
    if (is_valid) {
        decoder->result.interrupt = (AstInterrupt){
            true, (uint32_t)number->number, priority ? (uint32_t)priority->number : 0, attribute->span};
        return true;
    }
    Diag *diag =
        diag_error(decoder->diags, "attribute-argument", arguments_span(attribute),
                   "`interrupt` takes a number, and perhaps a priority from 0 to %d", MOST_URGENT_PRIORITY);
    diag_help(diag, "write it as in `#[interrupt(15)]` or `#[interrupt(16, priority = 1)]`");
    return false;
}

// The name goes into a linker script, which has sections of its own.
static bool is_section_name(const char *name) {
    static const char *const TAKEN[] = {".text", ".rodata", ".data", ".bss", ".stack", ".heap", ".vectors"};
    for (size_t i = 0; i < sizeof TAKEN / sizeof *TAKEN; i++)
        if (strcmp(name, TAKEN[i]) == 0) return false;
    static const char *const SPECIAL[] = {".bss.",  ".sbss", ".tbss", ".tdata",
                                          ".debug", ".note", ".ARM.", ".cinch."};
    for (size_t i = 0; i < sizeof SPECIAL / sizeof *SPECIAL; i++)
        if (has_prefix(name, SPECIAL[i])) return false;
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '.' && *at != '_') return false;
    return name[0] == '.' && name[1];
}

static bool decode_section(Decoder *decoder, const WrittenAttribute *attribute) {
    const AttributeArgument *name = attribute->arguments.items;
    if (attribute->arguments.len == 1 && is_plain_word(name) && is_section_name(name->word)) {
        decoder->result.section = arena_format(decoder->diags->arena, "%s", name->word);
        decoder->result.section_span = attribute->span;
        return true;
    }
    Diag *diag =
        diag_error(decoder->diags, "attribute-argument", arguments_span(attribute),
                   "`section` takes a name of your own: a dot, and then letters, digits, dots and `_`");
    diag_help(diag, "write it as in `#[section(\".settings\")]`");
    return false;
}

static bool decode_assertion(Decoder *decoder, AssertionKind kind, const WrittenAttribute *attribute) {
    Diags *diags = decoder->diags;
    AstAssertion assertion = {kind, .span = attribute->span};
    if (kind == ASSERT_MAX_COMPLEXITY || kind == ASSERT_MAX_LINES || kind == ASSERT_ASSERT_MIN) {
        assertion = (AstAssertion){kind, ASKS_NUMBER, UINT32_MAX, .span = attribute->span};
        if (!decode_number(diags, attribute, &assertion.number)) return false;
    } else if (!(assertion_takes_word(kind) ? claim_decode(diags, attribute, &assertion)
                                            : decode_nothing(diags, attribute))) {
        return false;
    }
    VEC_PUSH(diags->arena, &decoder->result.assertions, assertion);
    return true;
}

static bool decode_arguments(Decoder *decoder, const AttributeRule *rule, const WrittenAttribute *attribute,
                             uint64_t *value) {
    switch (rule->takes) {
    case TAKES_NOTHING:
        return decode_nothing(decoder->diags, attribute);
    case TAKES_NUMBER:
        return decode_number(decoder->diags, attribute, value);
    case TAKES_INLINE_MODE:
        return decode_inline_mode(decoder->diags, attribute, value);
    case TAKES_REPRESENTATIONS:
        return repr_decode(decoder->diags, attribute, decoder->place, &decoder->result.repr);
    case TAKES_CLAIM:
        return decode_assertion(decoder, (AssertionKind)(rule->slot - SLOT_ASSERTION), attribute);
    case TAKES_BOUND:
        return decode_bound(decoder, attribute, value);
    case TAKES_INTERRUPT:
        return decode_interrupt(decoder, attribute);
    case TAKES_SECTION:
        return decode_section(decoder, attribute);
    case TAKES_ANYTHING:
        break;
    }
    return true;
}

static void store(AstAttributes *result, Slot slot, uint64_t value, Span span) {
    AstFlag flag = {true, span};
    switch (slot) {
    case SLOT_WEIGHT:
        result->weight = (AstWeight){true, (uint32_t)value, span};
        break;
    case SLOT_INLINE:
        result->inline_hint = (AstInline)value;
        result->inline_span = span;
        break;
    case SLOT_COLD:
        result->cold = flag;
        break;
    case SLOT_NAKED:
        result->naked = flag;
        break;
    case SLOT_NO_RETURN:
        result->no_return = flag;
        break;
    case SLOT_NO_CALLBACK:
        result->no_callback = flag;
        break;
    case SLOT_GHOST:
        result->ghost = flag;
        break;
    case SLOT_TOTAL:
        result->total = flag;
        break;
    case SLOT_MOVE_ONLY:
        result->move_only = flag;
        break;
    case SLOT_TRACK_CALLER:
        result->track_caller = flag;
        break;
    case SLOT_LAUNCH:
        result->launch = (AstLaunch)value;
        break;
    case SLOT_TEST:
        result->test = flag;
        break;
    case SLOT_BOUND:
        result->bound = (AstAmount){true, value, span};
        break;
    case SLOT_VALUE:
        result->value = (AstAmount){true, value, span};
        break;
    case SLOT_FOREVER:
        result->forever = flag;
        break;
    case SLOT_BITS:
        result->bits = (AstAmount){true, value, span};
        break;
    case SLOT_ON_TRAP:
        result->on_trap = flag;
        break;
    case SLOT_HANDLER:
    case SLOT_SECTION:
    case SLOT_REPR:
    case SLOT_META:
    case SLOT_ASSERTION:
    case SLOT_COUNT:
        break;
    }
}

AstAttributes attributes_decode(Diags *diags, WrittenAttributes written, AttributePlace place,
                                bool standard) {
    Decoder decoder = {diags, place, standard};
    VEC_EACH (attribute, written) {
        const AttributeRule *rule = find_rule(&decoder, attribute);
        if (!rule || !claim_slot(&decoder, rule, attribute)) continue;
        uint64_t value = rule->value;
        if (decode_arguments(&decoder, rule, attribute, &value))
            store(&decoder.result, rule->slot, value, attribute->span);
    }
    return decoder.result;
}
