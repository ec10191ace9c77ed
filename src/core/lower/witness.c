#include "core/lower/witness.h"

#include <inttypes.h>

enum { MAX_SHOWN = 200 };

typedef struct {
    const Match *match;
    Buffer text;
} Witness;

static uint64_t first_untested_key(const Witness *witness, const Decision *test, uint64_t from) {
    Map tested = {};
    VEC_EACH (branch, test->branches)
        VEC_EACH (head, branch->heads)
            map_put(witness->match->arena, &tested, pattern_key(*head), *head);
    while (map_get(&tested, from))
        from++;
    return from;
}

static void show_untested_literal(Witness *witness, const Part *part) {
    Builtin builtin = type_builtin(part->type);
    uint64_t key = first_untested_key(witness, part->test, builtin == BUILTIN_CHAR ? 'a' : 0);
    const DataDecl *data = part->type->data;
    if (builtin == BUILTIN_INTEGER && key >> (data->bits - 1) >> !data->is_signed == 0)
        buffer_format(&witness->text, "%" PRIu64, key);
    else if (builtin == BUILTIN_CHAR && key <= 'z')
        buffer_format(&witness->text, "'%c'", (char)key);
    else
        buffer_byte(&witness->text, '_');
}

static void show_key(Witness *witness, const Type *type, uint64_t key) {
    if (type_builtin(type) != BUILTIN_CHAR)
        buffer_format(&witness->text, type->data->is_signed ? "%" PRId64 : "%" PRIu64, key);
    else if (key >= ' ' && key <= '~' && key != '\'' && key != '\\')
        buffer_format(&witness->text, "'%c'", (char)key);
    else
        buffer_format(&witness->text, "'\\u{%" PRIX64 "}'", key);
}

static void show_literal(Witness *witness, const Part *part) {
    const Branch *branch = &part->test->branches.items[part->branch];
    if (part->test->has_ranges)
        show_key(witness, part->type,
                 branch->heads.len ? branch->heads.items[0]->literal.bits : part->test->gap);
    else if (branch->heads.len == 0)
        show_untested_literal(witness, part);
    else
        buffer_append(&witness->text,
                      span_text(witness->match->source->context->sources, branch->heads.items[0]->span));
}

static const Part *known_field(const Part *part, uint32_t tag, uint32_t field) {
    return map_get(&part->fields, map_key_pair(tag, field));
}

static bool is_constrained(const Part *part) {
    if (!part || part->test) return part != nullptr;
    if (part->type->kind != TYPE_DATA || part->type->data->constructors.len != 1) return false;
    for (uint32_t i = 0; i < part->type->data->constructors.items[0].fields.len; i++)
        if (is_constrained(known_field(part, 0, i))) return true;
    return false;
}

static const Constructor *constructor_of(const Witness *witness, const Part *part) {
    const Constructor *constructors = part->type->data->constructors.items;
    if (!part->test) return constructors;
    const Branch *branch = &part->test->branches.items[part->branch];
    return &constructors[branch->heads.len ? branch->heads.items[0]->tag
                                           : first_untested_key(witness, part->test, 0)];
}

static void show_part(Witness *witness, const Part *part, bool is_argument);

static void show_fields(Witness *witness, const Part *part, const Constructor *constructor,
                        const char *separator, bool are_arguments) {
    for (uint32_t i = 0; i < constructor->fields.len; i++) {
        if (i > 0) buffer_string(&witness->text, separator);
        show_part(witness, known_field(part, constructor->tag, i), are_arguments);
    }
}

static void show_record(Witness *witness, const Part *part, const Constructor *constructor) {
    const char *separator = " { ";
    buffer_string(&witness->text, constructor->name->text);
    for (uint32_t i = 0; i < constructor->fields.len; i++) {
        if (!is_constrained(known_field(part, 0, i))) continue;
        buffer_format(&witness->text, "%s%s = ", separator, constructor->fields.items[i].name->text);
        show_part(witness, known_field(part, 0, i), false);
        separator = ", ";
    }
    buffer_string(&witness->text, " }");
}

static void show_constructor(Witness *witness, const Part *part, bool is_argument) {
    const Constructor *constructor = constructor_of(witness, part);
    const DataDecl *data = constructor->data;
    bool is_list = data == witness->match->source->items.list;
    if (constructor->fields.len == 0) {
        buffer_string(&witness->text, is_list ? "[]" : constructor->name->text);
        return;
    }
    bool needs_parentheses = is_argument || data->is_tuple;
    if (needs_parentheses) buffer_byte(&witness->text, '(');
    if (data->is_record) {
        show_record(witness, part, constructor);
    } else if (is_list) {
        show_part(witness, known_field(part, constructor->tag, 0), true);
        buffer_string(&witness->text, " : ");
        show_part(witness, known_field(part, constructor->tag, 1), false);
    } else if (data->is_tuple) {
        show_fields(witness, part, constructor, ", ", false);
    } else {
        buffer_format(&witness->text, "%s ", constructor->name->text);
        show_fields(witness, part, constructor, " ", true);
    }
    if (needs_parentheses) buffer_byte(&witness->text, ')');
}

static void show_part(Witness *witness, const Part *part, bool is_argument) {
    if (witness->text.len > MAX_SHOWN)
        buffer_string(&witness->text, "...");
    else if (!is_constrained(part))
        buffer_byte(&witness->text, '_');
    else if (type_builtin(part->type) != BUILTIN_NONE)
        show_literal(witness, part);
    else
        show_constructor(witness, part, is_argument);
}

static const char *missing_value(const Match *match) {
    Witness witness = {match, {.arena = match->arena}};
    for (uint32_t i = 0; i < match->subjects.len; i++) {
        if (i > 0) buffer_byte(&witness.text, ' ');
        show_part(&witness, match->subjects.items[i], match->subjects.len > 1);
    }
    return buffer_text(&witness.text).bytes;
}

static void report_failing_guards(const Match *match) {
    Diag *diag = diag_error(match->errors, "non-exhaustive", match->span, "every guard here may fail");
    diag_help(diag, "end the guards with `| otherwise`");
}

void report_missing_value(const Match *match) {
    bool has_guards = false, has_tests = false, has_literals = false;
    VEC_EACH (clause, match->clauses) {
        has_guards |= clause_may_fail(clause) && !clause->guards_literal;
        has_literals |= clause->guards_literal;
    }
    VEC_EACH (subject, match->subjects)
        has_tests |= is_constrained(*subject);
    if (has_guards && !has_tests) {
        report_failing_guards(match);
        return;
    }
    const char *value = missing_value(match);
    const char *subject = match->kind == MATCH_EQUATIONS ? "these equations do"
                          : match->kind == MATCH_CASE    ? "this `case` does"
                                                         : "this pattern does";
    Diag *diag =
        diag_error(match->errors, "non-exhaustive", match->span, "%s not cover `%s`", subject, value);
    if (has_guards) diag_note(diag, "a guard is taken to fail, unless it is `otherwise`");
    if (has_literals) diag_note(diag, "literals never cover a type that may be any number");
    if (match->kind == MATCH_BINDING)
        diag_help(
            diag,
            "say what to do with the other values: in a `case`, or with `let ... = ... else return ...`");
    else
        diag_help(diag, "add %s for `%s`", match->kind == MATCH_CASE ? "an alternative" : "an equation",
                  value);
}
