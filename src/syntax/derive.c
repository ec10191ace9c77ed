#include "syntax/derive.h"

#include "base/map.h"
#include "base/suggest.h"

// Fields are bound to `a0`, `a1`, ... and, in a second argument, `b0`, `b1`, ...
static void write_pattern(Buffer *out, const AstConstructor *constructor, char letter) {
    buffer_format(out, " (%s", constructor->name.symbol->text);
    for (uint32_t i = 0; i < constructor->fields.len; i++)
        buffer_format(out, " %c%u", letter, i);
    buffer_byte(out, ')');
}

static void write_comparison_head(Buffer *out, const char *method, const AstConstructor *constructor) {
    buffer_format(out, "  %s", method);
    write_pattern(out, constructor, 'a');
    write_pattern(out, constructor, 'b');
    buffer_string(out, " =");
}

static void write_position(Buffer *out, const AstTypeDecl *type, char argument) {
    buffer_format(out, " (case %c of {", argument);
    for (uint32_t i = 0; i < type->constructors.len; i++) {
        write_pattern(out, &type->constructors.items[i], '_');
        buffer_format(out, " -> %u;", i);
    }
    buffer_string(out, " } :: Prelude.Int)");
}

// A pair that no equation for fields has matched is compared by the positions of its constructors.
static void write_last_equation(Buffer *out, const AstTypeDecl *type, const char *method,
                                const char *function) {
    if (type->constructors.len == 1 && type->constructors.items[0].fields.len) return;
    buffer_format(out, "  %s a b = %s", method, function);
    write_position(out, type, 'a');
    write_position(out, type, 'b');
    buffer_byte(out, '\n');
}

static void write_equality(Buffer *out, const AstTypeDecl *type, const char *method, const char *function) {
    VEC_EACH (constructor, type->constructors) {
        if (!constructor->fields.len) continue;
        write_comparison_head(out, method, constructor);
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            buffer_format(out, "%s a%u %s b%u", i ? " Prelude.&&" : "", i, function, i);
        buffer_byte(out, '\n');
    }
}

static bool has_fields(const AstTypeDecl *type) {
    VEC_EACH (constructor, type->constructors)
        if (constructor->fields.len) return true;
    return false;
}

static void write_eq(Buffer *out, const AstTypeDecl *type) {
    write_equality(out, type, "(==)", "Prelude.==");
    write_last_equation(out, type, "(==)", "(Prelude.==)");
    if (!has_fields(type)) return;
    write_equality(out, type, "equalKeys", "`Prelude.equalKeys`");
    if (type->constructors.len > 1) buffer_string(out, "  equalKeys a b = a Prelude.== b\n");
}

// The last field is compared by a tail call, so that a long list takes no stack.
static void write_ord(Buffer *out, const AstTypeDecl *type) {
    VEC_EACH (constructor, type->constructors) {
        if (!constructor->fields.len) continue;
        write_comparison_head(out, "compare", constructor);
        buffer_string(out, " do\n");
        uint32_t last = constructor->fields.len - 1;
        for (uint32_t i = 0; i < last; i++)
            buffer_format(out,
                          "    case Prelude.compare a%u b%u of { Prelude.EQ -> (); order -> return order }\n",
                          i, i);
        buffer_format(out, "    Prelude.compare a%u b%u\n", last, last);
    }
    write_last_equation(out, type, "compare", "Prelude.compare");
}

// Feeds the fields to `h`: the last by a tail call of `last`, so that a long chain takes no stack.
static void write_hashed_fields(Buffer *out, const AstConstructor *constructor, const char *each,
                                const char *last) {
    uint32_t count = constructor->fields.len;
    for (uint32_t i = 0; i + 1 < count; i++)
        buffer_format(out, "    h <- Prelude.%s h a%u\n", each, i);
    if (count)
        buffer_format(out, "    Prelude.%s h a%u\n", last, count - 1);
    else
        buffer_string(out, "    h\n");
}

static void write_running_hash(Buffer *out, const AstTypeDecl *type, const char *method, const char *each) {
    for (uint32_t tag = 0; tag < type->constructors.len; tag++) {
        const AstConstructor *constructor = &type->constructors.items[tag];
        buffer_format(out, "  %s h", method);
        write_pattern(out, constructor, 'a');
        buffer_string(out, " = do\n");
        if (type->constructors.len > 1)
            buffer_format(out, "    h <- Prelude.%s h (%u :: Prelude.U64)\n", each, tag);
        write_hashed_fields(out, constructor, each, method);
    }
}

static void write_hash(Buffer *out, const AstTypeDecl *type) {
    for (uint32_t tag = 0; tag < type->constructors.len; tag++) {
        const AstConstructor *constructor = &type->constructors.items[tag];
        buffer_string(out, "  hash");
        write_pattern(out, constructor, 'a');
        buffer_format(out, " = do\n    h <- (%u :: Prelude.U64)\n", tag);
        write_hashed_fields(out, constructor, "hashCombine", "hashLast");
    }
    if (!has_fields(type)) return;
    write_running_hash(out, type, "hashInto", "hashInto");
    write_running_hash(out, type, "hashLast", "hashCombine");
}

// The last field is shown by a tail call, and the brackets that follow it are left to the first caller.
static void write_shown_fields(Buffer *out, const AstConstructor *constructor) {
    bool named = constructor->fields.items[0].name.symbol != nullptr;
    buffer_format(out, "    Prelude.showCloseLater &brackets precedence Prelude.%s\n",
                  named ? "True" : "False");
    for (uint32_t i = 0; i < constructor->fields.len; i++) {
        if (named)
            buffer_format(out, "    Prelude.showText &out \"%s%s = \"\n", i ? ", " : " {",
                          constructor->fields.items[i].name.symbol->text);
        else
            buffer_string(out, "    Prelude.showText &out \" \"\n");
        buffer_format(out, "    Prelude.%s %d a%u\n",
                      i + 1 < constructor->fields.len ? "showTo &out" : "showLast &out &brackets",
                      named ? 0 : 11, i);
    }
}

static void write_show(Buffer *out, const AstTypeDecl *type) {
    bool nests = has_fields(type);
    if (nests) buffer_string(out, "  showTo out precedence a = Prelude.showClosed &out precedence a\n");
    VEC_EACH (constructor, type->constructors) {
        const char *name = constructor->name.symbol->text;
        buffer_string(out, nests ? "  showLast out brackets precedence" : "  showTo out precedence");
        write_pattern(out, constructor, 'a');
        if (!constructor->fields.len) {
            buffer_format(out, " = Prelude.showText &out \"%s\"\n", name);
            continue;
        }
        buffer_format(out, " = do\n    Prelude.showOpen &out precedence \"%s\"\n", name);
        write_shown_fields(out, constructor);
    }
}

// The head

static void collect_variables(Arena *arena, const AstType *type, Map *found) {
    if (type->kind == AST_TYPE_VARIABLE) map_put(arena, found, type->as.name.symbol->id, type);
    if (type->kind == AST_TYPE_REFINED || type->kind == AST_TYPE_NAMED)
        collect_variables(arena, type->as.refined.type, found);
    if (type->kind == AST_TYPE_LIST) collect_variables(arena, type->as.element, found);
    if (type->kind != AST_TYPE_APPLY && type->kind != AST_TYPE_TUPLE) return;
    AstTypeList parts = type->kind == AST_TYPE_APPLY ? type->as.apply.arguments : type->as.tuple;
    VEC_EACH (part, parts)
        collect_variables(arena, *part, found);
}

static void write_head(Buffer *out, const AstTypeDecl *type, const char *signature) {
    Map mentioned = {};
    VEC_EACH (constructor, type->constructors)
        VEC_EACH (field, constructor->fields)
            collect_variables(out->arena, field->type, &mentioned);
    buffer_string(out, "instance");
    for (uint32_t i = 0; i < type->parameters.len; i++)
        if (map_get(&mentioned, type->parameters.items[i].symbol->id))
            buffer_format(out, " Prelude.%s t%u =>", signature, i);
    buffer_format(out, " Prelude.%s (%s", signature, type->name.symbol->text);
    for (uint32_t i = 0; i < type->parameters.len; i++)
        buffer_format(out, " t%u", i);
    buffer_string(out, ") where\n");
}

static const struct {
    const char *signature;
    void (*write_methods)(Buffer *out, const AstTypeDecl *type);
} DERIVABLE[] = {{"Eq", write_eq}, {"Ord", write_ord}, {"Show", write_show}, {"Hash", write_hash}};

Text derive_instance(Arena *arena, Diags *diags, const AstTypeDecl *type, AstName signature) {
    if (!type->constructors.len) {
        diag_error(diags, "cannot-derive", signature.span, "`%s` has no constructors to derive anything from",
                   type->name.symbol->text);
        return (Text){};
    }
    Suggestion suggestion = {.wanted = signature.symbol->text};
    for (size_t i = 0; i < sizeof DERIVABLE / sizeof *DERIVABLE; i++) {
        suggestion_offer(&suggestion, DERIVABLE[i].signature);
        if (!symbol_is(signature.symbol, DERIVABLE[i].signature)) continue;
        Buffer out = {.arena = arena};
        write_head(&out, type, DERIVABLE[i].signature);
        DERIVABLE[i].write_methods(&out, type);
        return buffer_text(&out);
    }
    Diag *diag =
        diag_error(diags, "cannot-derive", signature.span, "`%s` cannot be derived", signature.symbol->text);
    diag_note(diag, "`Eq`, `Ord`, `Show` and `Hash` can; write any other as an `instance`");
    diag_suggest(diag, signature.span, suggestion.best);
    return (Text){};
}
