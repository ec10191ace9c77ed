#include "prove/script.h"

#include "prove/vector.h"

#include <inttypes.h>

enum { SEQUENCE_ROUNDS = 2, MAX_SEQUENCE_FACTS = 2000, LITERAL_INDICES = 16 };

#define FORMAT(...) arena_format(script->arena, __VA_ARGS__)

// Sorts

static bool is_data(const Script *script, const Type *type) {
    return type->kind == TYPE_DATA && type->data->builtin == BUILTIN_NONE
           && type != script->terms->builtin->boolean && !type_is_unbounded(type);
}

// SMT-LIB declares no datatype without a finite value. A type that is being asked about counts as having
// none.
static bool is_inhabited(Script *script, const Type *type, bool is_outermost) {
    static const bool no = false, yes = true;
    if (!is_data(script, type)) return true;
    const bool *known = map_get(&script->inhabited, type->id);
    if (known) return *known;
    map_put(script->arena, &script->inhabited, type->id, &no);
    bool found = false;
    for (uint32_t tag = 0; tag < type->data->constructors.len && !found; tag++) {
        found = true;
        for (uint32_t i = 0; i < type->data->constructors.items[tag].fields.len && found; i++)
            found = is_inhabited(script, type_field(script->terms->types, type, tag, i), false);
    }
    map_put(script->arena, &script->inhabited, type->id, found ? &yes : is_outermost ? &no : nullptr);
    return found;
}

bool script_has_constructors(Script *script, const Type *type) {
    return is_data(script, type) && is_inhabited(script, type, true);
}

static void declare_datatype(Script *script, const Type *type, const char *sort) {
    Buffer list = {.arena = script->arena};
    for (uint32_t tag = 0; tag < type->data->constructors.len; tag++) {
        buffer_format(&list, "(%s.%u", sort, tag);
        for (uint32_t i = 0; i < type->data->constructors.items[tag].fields.len; i++)
            buffer_format(&list, " (%s.%u.%u %s)", sort, tag, i,
                          script_sort(script, type_field(script->terms->types, type, tag, i)));
        buffer_string(&list, ")");
    }
    buffer_format(&script->datatypes, "(%s 0)", sort);
    buffer_format(&script->constructors, "\n  (%s)", buffer_text(&list).bytes);
}

static void declare_sort(Script *script, const Type *type, const char *sort) {
    if (script_has_constructors(script, type)) {
        declare_datatype(script, type, sort);
        return;
    }
    buffer_format(&script->sorts, "(declare-sort %s 0)\n", sort);
    script->is_loose |= is_data(script, type); // It has no values, but its sort does.
    if (!sequence_element(script->terms, type)) return;
    const char *index = script_sort(script, script->terms->builtin->integer),
               *element = script_sort(script, sequence_element(script->terms, type));
    buffer_format(&script->functions, "(declare-fun %s.length (%s) %s)\n(declare-fun %s.at (%s %s) %s)\n",
                  sort, sort, index, sort, sort, index, element);
}

const char *script_sort(Script *script, const Type *type) {
    Terms *terms = script->terms;
    Builtin builtin = type_builtin(type);
    if (type == terms->builtin->boolean) return "Bool";
    if (type_is_unbounded(type)) return "Int";
    if (builtin == BUILTIN_FLOAT)
        return type->data->bits == 32 ? "(_ FloatingPoint 8 24)" : "(_ FloatingPoint 11 53)";
    if (builtin == BUILTIN_INTEGER || builtin == BUILTIN_CHAR)
        return !script_uses_bits(script, type) ? "Int" : FORMAT("(_ BitVec %u)", type->data->bits);
    if (builtin == BUILTIN_STRING || builtin == BUILTIN_ARRAY)
        type = type_data_of(terms->types, terms->builtin->slice, sequence_element(terms, type));
    const char *sort = map_get(&script->sort_names, type->id);
    if (sort) return sort;
    map_put(script->arena, &script->sort_names, type->id, sort = FORMAT("S%u", script->count++));
    declare_sort(script, type, sort);
    return sort;
}

// Terms

static const char *application(Script *script, const char *head, TermList args) {
    if (args.len == 0) return head;
    Buffer out = {.arena = script->arena};
    buffer_format(&out, "(%s", head);
    VEC_EACH (arg, args)
        buffer_format(&out, " %s", script_term(script, *arg));
    buffer_byte(&out, ')');
    return buffer_text(&out).bytes;
}

static const char *symbol_name(Script *script, Term term) {
    const char *name = map_get(&script->symbol_names, map_key(term->symbol));
    if (name) return name;
    map_put(script->arena, &script->symbol_names, map_key(term->symbol),
            name = FORMAT("f%u", script->count++));
    Buffer params = {.arena = script->arena};
    VEC_EACH (arg, term->args)
        buffer_format(&params, "%s%s", params.len ? " " : "", script_sort(script, (*arg)->type));
    const char *result = script_sort(script, term->type);
    buffer_format(&script->functions, "(declare-fun %s (%s) %s)\n", name, buffer_text(&params).bytes, result);
    SymbolKind kind = term->symbol->kind;
    script->is_loose |= kind < SYMBOL_NUMBER && kind != SYMBOL_APPLIED && kind != SYMBOL_APPLIED_FAILS;
    return name;
}

static const char *of_data(Script *script, Term term) {
    const Type *type = term->kind == TERM_CONSTRUCT ? term->type : term->args.items[0]->type;
    if (!script_has_constructors(script, type)) return nullptr;
    const char *constructor = FORMAT("%s.%" PRIu64, script_sort(script, type), term->bits);
    if (term->kind == TERM_IS) return application(script, FORMAT("(_ is %s)", constructor), term->args);
    return application(script,
                       term->kind == TERM_FIELD ? FORMAT("%s.%u", constructor, term->field) : constructor,
                       term->args);
}

static const char *of_sequence(Script *script, Term term) {
    const char *sort = script_sort(script, term->args.items[0]->type);
    return application(script, FORMAT("%s.%s", sort, term->kind == TERM_AT ? "at" : "length"), term->args);
}

// Null where the term is written as an unknown constant.
static const char *expression(Script *script, Term term) {
    switch (term->kind) {
    case TERM_APPLY:
        return application(script, symbol_name(script, term), term->args);
    case TERM_NOT:
        return application(script, "not", term->args);
    case TERM_AND:
        return application(script, "and", term->args);
    case TERM_IF:
        return application(script, "ite", term->args);
    case TERM_SAME:
        return application(script, "=", term->args);
    case TERM_CONSTRUCT:
    case TERM_IS:
    case TERM_FIELD:
        return of_data(script, term);
    case TERM_NUMERIC:
        return script_numeric(script, term);
    case TERM_LENGTH:
    case TERM_AT:
        return of_sequence(script, term);
    default:
        return nullptr;
    }
}

// Facts

static void add_fact(Script *script, Term fact) {
    VEC_PUSH(script->arena, &script->pending, fact);
}

static void add_index(Script *script, Term sequence, Term index) {
    Terms *terms = script->terms;
    VEC_PUSH(script->arena, &script->indices,
             term_sequence(terms, TERM_AT, sequence_element(terms, sequence->type), TERMS(sequence, index)));
}

// A mask or a right shift cannot exceed an operand that is not negative, nor a count of bits their number.
static void bound_approximation(Script *script, Term term) {
    Terms *terms = script->terms;
    if (term->bits >= PRIM_COUNT_ONES && term->bits <= PRIM_TRAILING_ZEROS) {
        add_fact(script, term_at_most(terms, term_int(terms, 0), term));
        add_fact(script, term_at_most(terms, term, term_int(terms, term->args.items[0]->type->data->bits)));
    }
    uint32_t count = term->bits == PRIM_AND ? 2 : term->bits == PRIM_SHIFT_RIGHT ? 1 : 0;
    for (uint32_t i = 0; i < count; i++) {
        Term zero = term_bits(terms, term->type, 0), operand = term->args.items[i];
        add_fact(script, term_implies(terms, term_at_most(terms, zero, operand),
                                      term_and(terms, term_at_most(terms, zero, term),
                                               term_at_most(terms, term, operand))));
    }
}

static bool is_given_integral(const Script *script, const Type *type) {
    VEC_EACH (given, script->givens)
        if (given->class->closed == CLOSED_INTEGRAL && given->args.items[0] == type) return true;
    return false;
}

static void note_generic_operation(Script *script, Term term) {
    if (!term->symbol || term->symbol->kind != SYMBOL_PRIMITIVE || term->args.len == 0) return;
    const Type *operand = term->args.items[0]->type;
    if (!is_given_integral(script, operand) && !is_given_integral(script, term->type)) return;
    VEC_PUSH(script->arena, &script->generic_operations, term);
    if (!type_is_unbounded(term->type) || term->symbol->index != PRIM_CONVERT) return;
    VEC_EACH (known, script->widenings)
        if ((*known)->symbol == term->symbol) return;
    VEC_PUSH(script->arena, &script->widenings, term);
}

static bool compares_integers(const Script *script, Term term) {
    const TermSymbol *symbol = term->symbol;
    return symbol && symbol->kind == SYMBOL_PRIMITIVE && symbol->index >= PRIM_EQUAL
           && symbol->index <= PRIM_LESS_EQUAL && is_given_integral(script, term->args.items[0]->type);
}

static bool works_on_bits(Term term, bool is_unknown) {
    return term->kind == TERM_NUMERIC
           && (is_unknown || (term->bits >= PRIM_AND && term->bits <= PRIM_SHIFT_RIGHT));
}

static bool encodes_float(Term term) {
    const TermSymbol *symbol = term->symbol;
    return symbol && symbol->kind == SYMBOL_PRIMITIVE && symbol->index == PRIM_FLOAT_BITS
           && type_is_float(term->args.items[0]->type);
}

// Floats that have the same bits are the same.
static Term decodes_again(Terms *terms, Term bits) {
    Term real = bits->args.items[0];
    return term_same(terms, term_numeric(terms, PRIM_BITS_FLOAT, real->type, TERMS(bits)), real);
}

static void note_facts(Script *script, Term term, const char *name, bool is_unknown) {
    Terms *terms = script->terms;
    Builtin builtin = type_builtin(term->type);
    bool is_leaf = is_unknown || term->kind == TERM_APPLY || term->kind == TERM_FIELD
                   || term->kind == TERM_LENGTH || term->kind == TERM_AT;
    if (is_leaf && (builtin == BUILTIN_INTEGER || builtin == BUILTIN_CHAR)
        && !script_uses_bits(script, term->type))
        buffer_format(&script->facts, " %s", script_in_range(script, term->type, name));
    if (is_leaf && builtin == BUILTIN_CHAR) add_fact(script, term_is_scalar_value(terms, term));
    if (term->kind == TERM_LENGTH || (term->symbol && term->symbol->kind == SYMBOL_NUMBER))
        add_fact(script, term_at_most(terms, term_int(terms, 0), term));
    if (term->symbol && term->symbol->kind == SYMBOL_WIDTH) add_fact(script, vector_width_facts(terms, term));
    if (encodes_float(term)) add_fact(script, decodes_again(terms, term));
    if (compares_integers(script, term)) add_fact(script, term_order_facts(terms, term));
    note_generic_operation(script, term);
    if (term->kind == TERM_LENGTH) VEC_PUSH(script->arena, &script->lengths, term);
    for (uint32_t i = 0; term->symbol && term->symbol->kind == SYMBOL_RESULT && i < term->args.len; i++)
        if (term->args.items[i]->kind == TERM_CUT)
            add_fact(script, cut_simplifies(terms, term->args.items[i]));
    if (term->kind == TERM_AT) VEC_PUSH(script->arena, &script->indices, term);
    if (term->kind == TERM_SAME && sequence_element(terms, term->args.items[0]->type))
        VEC_PUSH(script->arena, &script->equated, term);
    if (term->kind >= TERM_ELEMENTS) VEC_PUSH(script->arena, &script->made, term);
    for (uint32_t i = 0; term->kind == TERM_ELEMENTS && i < term->args.len && i < LITERAL_INDICES; i++)
        add_index(script, term, term_int(terms, i));
    if (is_unknown && term->kind == TERM_NUMERIC) bound_approximation(script, term);
    script->approximates |= is_unknown && term->kind == TERM_NUMERIC;
    script->has_narrow_bits |= works_on_bits(term, is_unknown) && type_is_narrow(term->args.items[0]->type);
    script->is_loose |= is_unknown && term->kind != TERM_VARIABLE;
}

// An `Integer` literal is the conversion of a constant.
static bool is_literal(Term term) {
    return term->is_constant
           || (type_is_unbounded(term->type) && term->kind == TERM_NUMERIC && term->bits == PRIM_CONVERT
               && term->args.items[0]->is_constant);
}

static bool is_nonlinear(Term term) {
    if (term->kind == TERM_NUMERIC && type_is_float(term->type))
        return term->bits <= PRIM_DIVIDE || term->bits == PRIM_FMA || term->bits == PRIM_SQRT;
    if (term->kind != TERM_NUMERIC || term->args.len != 2 || is_literal(term->args.items[1])
        || (type_builtin(term->args.items[0]->type) != BUILTIN_INTEGER && !type_is_unbounded(term->type)))
        return false;
    bool multiplies = term->bits == PRIM_MULTIPLY || term->bits == PRIM_WRAPPING_MULTIPLY
                      || term->bits == PRIM_MULTIPLY_HIGH || term->bits == PRIM_MULTIPLY_OVERFLOWS;
    return multiplies ? !is_literal(term->args.items[0])
                      : term->bits == PRIM_DIVIDE || term->bits == PRIM_REMAINDER;
}

// Two cuts at equal places are equal. But equal sequences that were made in different ways may differ beyond
// their ends, where a cut on a branch that is not taken reads.
static const char *as_cut(Script *script, Term term) {
    TypeList types = TYPE_LIST(term->type, term->args.items[0]->type);
    Terms *terms = script->terms;
    Term cut = term_apply(terms, (TermSymbol){SYMBOL_CUT, nullptr, types}, term->type, term->args);
    TermKind source = term->args.items[0]->kind;
    if (source < TERM_ELEMENTS && source != TERM_IF) return expression(script, cut);
    return script_term(script,
                       term_if(terms, cut_fits(terms, term->args.items), cut, term_fresh(terms, term->type)));
}

// An operation that is left unknown still gives equal results for equal operands.
static const char *as_unknown_function(Script *script, Term term) {
    TypeList types = TYPE_LIST(term->type, term->args.items[0]->type, VEC_LAST(term->args)->type);
    TermSymbol symbol = {SYMBOL_PRIMITIVE, nullptr, types, (uint32_t)term->bits};
    return expression(script, term_apply(script->terms, symbol, term->type, term->args));
}

const char *script_term(Script *script, Term term) {
    if (term->kind <= TERM_REAL) return script_constant(script, term);
    if (script->hides_products && is_nonlinear(term)) {
        script->has_hidden = true;
        TermSymbol hidden = {SYMBOL_PRIMITIVE, nullptr, TYPE_LIST(term->args.items[0]->type),
                             (uint32_t)term->bits};
        term = term_apply(script->terms, hidden, term->type, term->args);
    }
    const char *name = map_get(&script->names, term->id);
    if (name) return name;
    const char *sort = script_sort(script, term->type), *definition = expression(script, term);
    bool is_unknown = !definition;
    if (is_unknown && term->kind == TERM_NUMERIC) definition = as_unknown_function(script, term);
    if (term->kind == TERM_CUT) definition = as_cut(script, term);
    map_put(script->arena, &script->names, term->id, name = FORMAT("t%u", script->count++));
    script->binding_count += definition != nullptr;
    if (definition)
        buffer_format(&script->bindings, "(let ((%s %s))\n", name, definition);
    else
        buffer_format(&script->functions, "(declare-fun %s () %s)\n", name, sort);
    note_facts(script, term, name, is_unknown);
    return name;
}

const char *script_in_scope(Script *script, const char *expression) {
    Buffer out = {.arena = script->arena};
    buffer_format(&out, "%s%s", buffer_text(&script->bindings).bytes, expression);
    for (uint32_t i = 0; i < script->binding_count; i++)
        buffer_byte(&out, ')');
    return buffer_text(&out).bytes;
}

static void assert_pending(Script *script) {
    for (uint32_t i = 0; i < script->pending.len; i++) {
        const char *fact = script_term(script, script->pending.items[i]);
        buffer_format(&script->facts, " %s", fact);
    }
    script->pending.len = 0;
}

// Sequences

// Two that have one length, and agree where they would differ, are the same.
static void add_extensionality(Script *script, Term same) {
    Terms *terms = script->terms;
    Term left = same->args.items[0], right = same->args.items[1];
    Term index = term_difference(terms, same);
    Term agree = term_implies(terms, term_has_index(terms, left, index),
                              term_same(terms, term_at(terms, left, index), term_at(terms, right, index)));
    add_fact(
        script,
        term_implies(
            terms,
            term_and(terms, term_same(terms, term_length(terms, left), term_length(terms, right)), agree),
            same));
    add_index(script, left, index);
}

// Ties a sequence that was made from others to its own length and elements, at the indices that are read.
static void describe(Script *script, Term made, Map *described) {
    Terms *terms = script->terms;
    const char *sort = script_sort(script, made->type);
    if (type_builtin(made->type) != BUILTIN_FIXED && !type_lane(made->type))
        add_fact(script,
                 term_same(terms, term_sequence(terms, TERM_LENGTH, terms->builtin->integer, TERMS(made)),
                           term_length(terms, made)));
    // Only an equation could tie its elements to what is read elsewhere.
    bool is_told = script->has_instances && made->kind != TERM_EACH && !type_lane(made->type);
    if ((is_told || script->equated.len == 0) && script->datatypes.len == 0) return;
    VEC_EACH (read, script->indices) {
        Term index = (*read)->args.items[1];
        if (described->len >= MAX_SEQUENCE_FACTS) return;
        if (script_sort(script, (*read)->args.items[0]->type) != sort
            || map_get(described, map_key_pair(made->id, index->id)))
            continue;
        map_put(script->arena, described, map_key_pair(made->id, index->id), made);
        Term plain = term_sequence(terms, TERM_AT, sequence_element(terms, made->type), TERMS(made, index));
        add_fact(script, term_implies(terms, term_has_index(terms, made, index),
                                      term_same(terms, plain, term_at(terms, made, index))));
    }
}

static void add_sequence_facts(Script *script) {
    Map described = {};
    uint32_t equated = 0;
    for (int round = 0; round < SEQUENCE_ROUNDS; round++) {
        for (uint32_t known = script->equated.len; equated < known; equated++)
            add_extensionality(script, script->equated.items[equated]);
        assert_pending(script);
        VEC_EACH (made, script->made)
            describe(script, *made, &described);
        assert_pending(script);
    }
}

Text script_write(Script *script, Term formula) {
    script->sorts = script->datatypes = script->constructors = script->functions = script->bindings =
        script->facts = (Buffer){.arena = script->arena};
    add_fact(script, formula);
    assert_pending(script);
    add_sequence_facts(script);
    VEC_EACH (widening, script->widenings)
        VEC_EACH (operation, script->generic_operations)
            add_fact(script, term_widened_facts(script->terms, *operation, *widening));
    assert_pending(script);

    Buffer out = {.arena = script->arena};
    buffer_format(&out, "(set-logic ALL)\n%s", buffer_text(&script->sorts).bytes);
    if (script->datatypes.len > 0)
        buffer_format(&out, "(declare-datatypes (%s) (%s))\n", buffer_text(&script->datatypes).bytes,
                      buffer_text(&script->constructors).bytes);
    buffer_append(&out, buffer_text(&script->functions));
    buffer_format(&out, "(assert\n%s)\n(check-sat)\n",
                  script_in_scope(script, FORMAT("(and true%s)", buffer_text(&script->facts).bytes)));
    return buffer_text(&out);
}
