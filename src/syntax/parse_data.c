// Declarations of types: `data`, `record`, `union`, `type` and `opaque type`.
#include "base/map.h"
#include "syntax/grammar.h"

static AstAmount parse_constructor_attributes(Parser *p) {
    return decode_attributes(p, parse_leading_attributes(p), PLACE_CONSTRUCTOR).value;
}

static void add_positional_field(Parser *p, AstConstructor *constructor, AstType *type) {
    VEC_PUSH(p->arena, &constructor->fields, (AstField){.type = type, .span = type->span});
}

static bool at_context(const Parser *p) {
    enum { LONGEST = 200 };
    for (uint32_t i = 0; i < LONGEST; i++) {
        TokenKind kind = peek_ahead(p, i);
        if (kind == TOKEN_FAT_ARROW) return true;
        if (kind == TOKEN_BAR || kind == TOKEN_BOUNDARY || kind == TOKEN_END) break;
    }
    return false;
}

static void parse_field(Parser *p, AstConstructor *constructor, bool in_braces);

// A brace that holds a `|` of its own is a refinement: the type of one field.
static bool at_named_fields(const Parser *p) {
    if (!at(p, TOKEN_LEFT_BRACE)) return false;
    int depth = 1;
    for (const Token *token = p->token + 1; depth > 0 && token->kind != TOKEN_END; token++) {
        if (depth == 1 && (token->kind == TOKEN_BAR || token->kind == TOKEN_COMMA))
            return token->kind == TOKEN_COMMA;
        depth += token_nesting(token->kind);
    }
    return true;
}

// named_fields = "{" [field {"," field}] "}"
static void parse_named_fields(Parser *p, AstConstructor *constructor) {
    Bracket bracket = bracket_open(p);
    for (bool more = !at(p, TOKEN_RIGHT_BRACE); more; more = bracket_continues(p, TOKEN_RIGHT_BRACE))
        parse_field(p, constructor, true);
    bracket_close(p, bracket, TOKEN_RIGHT_BRACE);
}

// constructor = {attribute} [forall {context "=>"}] Upper (named_fields | {type_atom})
static void parse_constructor(Parser *p, AstTypeDecl *decl) {
    AstAmount value = parse_constructor_attributes(p);
    const Token *start = p->token;
    AstConstructor constructor = {.hidden = parse_forall(p)->variables};
    while (!p->failed && at_context(p)) {
        if (constructor.hidden.len == 0)
            diag_help(
                fail(p, "syntax", token_span(p, p->token),
                     "a constructor constrains only a type that it hides"),
                "write `forall a. Show a => Shown a`, or put the constraint on the functions that need it");
        add_constraints(p, &constructor.context, parse_type(p));
        expect(p, TOKEN_FAT_ARROW);
    }
    constructor.name = expect_name(p, TOKEN_UPPER, "a constructor, which starts with a capital");
    bool is_named = at_named_fields(p);
    if (is_named) parse_named_fields(p, &constructor);
    while (!is_named && at_type_atom(p) && !at_named_fields(p))
        add_positional_field(p, &constructor, parse_type_atom(p));
    const char *help =
        at(p, TOKEN_LEFT_BRACE) || at_type_atom(p)
            ? "name all of a constructor's fields or none, as in `Rect { width :: Int, height :: Int }`"
        : at_word(p, "!")       ? "every field is already strict; leave out the `!`"
        : at(p, TOKEN_OPERATOR) ? "a constructor is a name, followed by its fields"
        : at(p, TOKEN_ARROW)    ? "put a field that is a function in parentheses"
                                : nullptr;
    if (help)
        diag_help(fail(p, "syntax", token_span(p, p->token), "expected the type of a field, or `|`"), "%s",
                  help);
    constructor.value = value;
    constructor.span = span_from(p, start);
    if (!p->failed) VEC_PUSH(p->arena, &decl->constructors, constructor);
}

// Constructors by their signatures

typedef struct {
    Map names; // From each variable of the result to the declaration's parameter in that position.
    bool changes_names, has_predicate;
} Renaming;

static bool match_result(Parser *p, const AstTypeDecl *decl, const AstType *result, Renaming *renaming) {
    bool applied = result->kind == AST_TYPE_APPLY;
    const AstType *head = applied ? result->as.apply.head : result;
    AstTypeList arguments = applied ? result->as.apply.arguments : (AstTypeList){};
    if (head->kind != AST_TYPE_NAME || head->as.name.qualifier || head->as.name.symbol != decl->name.symbol
        || arguments.len != decl->parameters.len)
        return false;
    for (uint32_t i = 0; i < arguments.len; i++) {
        const AstType *argument = arguments.items[i];
        if (argument->kind != AST_TYPE_VARIABLE || map_get(&renaming->names, argument->as.name.symbol->id))
            return false;
        map_put(p->scratch, &renaming->names, argument->as.name.symbol->id, decl->parameters.items[i].symbol);
    }
    return true;
}

static void report_result(Parser *p, const AstTypeDecl *decl, const AstType *result) {
    Buffer wanted = {.arena = p->scratch};
    buffer_string(&wanted, decl->name.symbol->text);
    VEC_EACH (parameter, decl->parameters)
        buffer_format(&wanted, " %s", parameter->symbol->text);
    Diag *diag = fail(p, "constructor-result", result->span, "a constructor of this type must return `%s`",
                      buffer_text(&wanted).bytes);
    diag_note(diag, "the variables may have other names, but must be distinct variables");
}

static void rename_variable(Parser *p, AstName *name, Renaming *renaming) {
    Symbol renamed = map_get(&renaming->names, name->symbol->id);
    if (renamed) {
        renaming->changes_names |= name->symbol != renamed;
        name->symbol = renamed;
        return;
    }
    Diag *diag = fail(p, "constructor-result", name->span,
                      "the type variable `%s` is not in the constructor's result", name->symbol->text);
    diag_help(diag, "make it a parameter of the type; or hide it, as in `data Any = forall a. Any a`");
}

static void rename_variables(Parser *p, AstType *type, Renaming *renaming) {
    switch (type->kind) {
    case AST_TYPE_VARIABLE:
        rename_variable(p, &type->as.name, renaming);
        break;
    case AST_TYPE_APPLY:
        rename_variables(p, type->as.apply.head, renaming);
        VEC_EACH (argument, type->as.apply.arguments)
            rename_variables(p, *argument, renaming);
        break;
    case AST_TYPE_FUNCTION:
        rename_variables(p, type->as.function.parameter, renaming);
        rename_variables(p, type->as.function.result, renaming);
        break;
    case AST_TYPE_TUPLE:
        VEC_EACH (item, type->as.tuple)
            rename_variables(p, *item, renaming);
        break;
    case AST_TYPE_LIST:
        rename_variables(p, type->as.element, renaming);
        break;
    case AST_TYPE_MODE:
        rename_variables(p, type->as.mode.type, renaming);
        break;
    case AST_TYPE_REFINED:
    case AST_TYPE_NAMED:
        rename_variables(p, type->as.refined.type, renaming);
        renaming->has_predicate |= type->kind == AST_TYPE_REFINED;
        break;
    case AST_TYPE_ERROR:
    case AST_TYPE_NAME:
    case AST_TYPE_NUMBER:
    case AST_TYPE_ELLIPSIS:
        break;
    }
}

// name {"," name} "::"
static AstNameList parse_declared_names(Parser *p, TokenKind kind) {
    AstNameList names = {};
    do
        VEC_PUSH(p->scratch, &names,
                 kind == TOKEN_LOWER ? expect_field_name(p)
                                     : expect_name(p, kind, "a constructor, which starts with a capital"));
    while (accept(p, TOKEN_COMMA));
    outline_mark(p, ROLE_SEPARATOR);
    expect(p, TOKEN_HAS_TYPE);
    return names;
}

// {attribute} Upper {"," Upper} "::" scheme
static void parse_constructor_signature(Parser *p, AstTypeDecl *decl) {
    AstAmount value = parse_constructor_attributes(p);
    AstNameList names = parse_declared_names(p, TOKEN_UPPER);
    AstScheme *scheme = parse_scheme(p);
    if (scheme->context.len)
        diag_help(fail(p, "syntax", scheme->context.items[0].span, "a constructor cannot have a constraint"),
                  "put it on the functions that need it; or hide the type, as in `data Shown = forall a. "
                  "Show a => Shown a`");
    AstConstructor constructor = {.value = value, .result = scheme->type};
    for (; constructor.result->kind == AST_TYPE_FUNCTION;
         constructor.result = constructor.result->as.function.result)
        add_positional_field(p, &constructor, constructor.result->as.function.parameter);
    Renaming renaming = {};
    if (!match_result(p, decl, constructor.result, &renaming)) report_result(p, decl, constructor.result);
    rename_variables(p, scheme->type, &renaming);
    if (renaming.changes_names && renaming.has_predicate)
        fail(p, "constructor-result", constructor.result->span,
             "a constructor with a refinement must name its variables as the declaration does");
    if (p->failed) return;
    VEC_EACH (name, names) {
        constructor.name = *name;
        constructor.span = span_join(name->span, scheme->span);
        VEC_PUSH(p->arena, &decl->constructors, constructor);
    }
}

// data = ["=" constructor {"|" constructor} | "where" block(constructor_signature)]
static void parse_data(Parser *p, AstTypeDecl *decl) {
    if (at(p, TOKEN_EQUALS)) outline_mark(p, ROLE_CASE);
    if (accept(p, TOKEN_EQUALS)) {
        do
            parse_constructor(p, decl);
        while (accept(p, TOKEN_BAR));
    } else if (accept(p, TOKEN_WHERE)) {
        for (Block block = block_open(p, BLOCK_PLAIN); block_next(p, &block);)
            parse_constructor_signature(p, decl);
    }
}

// Records

// field = {attribute} lower {"," lower} "::" {attribute} type
static void parse_field(Parser *p, AstConstructor *constructor, bool in_braces) {
    Preamble preamble = parse_preamble(p);
    refuse_public(p, &preamble, "a field", "fields are as public as their record");
    AstNameList names = parse_declared_names(p, TOKEN_LOWER);
    WrittenAttributes on_type = parse_attributes(p);
    VEC_EACH (attribute, on_type)
        VEC_PUSH(p->scratch, &preamble.attributes, *attribute);
    AstType *type = parse_type(p);
    if (!in_braces && at(p, TOKEN_COMMA))
        diag_help(fail_expected(p, "the end of the field"), "put each field on its own line, without commas");
    AstAttributes attributes = decode_attributes(p, preamble.attributes, PLACE_FIELD);
    if (p->failed) return;
    VEC_EACH (name, names)
        VEC_PUSH(p->arena, &constructor->fields,
                 (AstField){*name, type, attributes, span_join(name->span, type->span)});
}

// record = "where" block(field)
static void parse_record(Parser *p, AstTypeDecl *decl) {
    AstConstructor constructor = {decl->name, .span = decl->name.span};
    if (!accept(p, TOKEN_WHERE)) fail_expected(p, "`where`, and then one `field :: Type` on each line,");
    for (Block block = block_open(p, BLOCK_PLAIN); block_next(p, &block);)
        parse_field(p, &constructor, false);
    VEC_PUSH(p->arena, &decl->constructors, constructor);
}

// deriving = {"deriving" (Upper | "(" [Upper {"," Upper}] ")")}
static void parse_deriving(Parser *p, AstTypeDecl *decl) {
    while (accept(p, TOKEN_DERIVING)) {
        if (!at(p, TOKEN_LEFT_PAREN)) {
            VEC_PUSH(p->arena, &decl->deriving, expect_qualified(p, TOKEN_UPPER, "the name of a type class"));
            continue;
        }
        Bracket bracket = bracket_open(p);
        for (bool more = !at(p, TOKEN_RIGHT_PAREN); more; more = bracket_continues(p, TOKEN_RIGHT_PAREN))
            VEC_PUSH(p->arena, &decl->deriving, expect_qualified(p, TOKEN_UPPER, "the name of a type class"));
        bracket_close(p, bracket, TOKEN_RIGHT_PAREN);
    }
}

// ["unique"] ("data" | "record") | "union" | ["opaque"] "type"
static AstTypeDeclKind parse_kind(Parser *p, bool *is_unique) {
    *is_unique = accept_word(p, "unique");
    if (accept_word(p, "data")) return AST_DATA;
    if (accept_word(p, "record") || (!*is_unique && accept_word(p, "union"))) return AST_RECORD;
    if (*is_unique) fail_expected(p, "`data` or `record`");
    bool opaque = accept_word(p, "opaque");
    if (!accept_word(p, "type")) fail_expected(p, "`type`");
    return opaque ? AST_OPAQUE : AST_ALIAS;
}

static void parse_definition(Parser *p, AstTypeDecl *decl) {
    switch (decl->kind) {
    case AST_DATA:
        parse_data(p, decl);
        parse_deriving(p, decl);
        break;
    case AST_RECORD:
        parse_record(p, decl);
        parse_deriving(p, decl);
        break;
    case AST_ALIAS:
        expect(p, TOKEN_EQUALS);
        decl->aliased = parse_type(p);
        if (at(p, TOKEN_BAR))
            diag_help(fail_expected(p, "the end of the alias"),
                      "a type with constructors is declared with `data`");
        break;
    case AST_OPAQUE:
        break;
    }
}

// type_declaration = ["abstract"] kind Upper {lower} definition
void parse_type_declaration(Parser *p, const Block *block, const Preamble *preamble) {
    const Token *start = p->token;
    AstTypeDecl *decl = ARENA_NEW(p->arena, AstTypeDecl, .is_public = preamble->public.present);
    decl->is_abstract = accept_word(p, "abstract");
    bool is_union = at_word(p, "union");
    decl->kind = parse_kind(p, &decl->is_unique);
    if (decl->is_abstract && (!decl->is_public || (decl->kind != AST_DATA && decl->kind != AST_RECORD)))
        diag_help(
            fail(p, "syntax", token_span(p, start), "only a public `data` or `record` can be `abstract`"),
            "write `pub abstract record` or `pub abstract data`; without `pub`, the whole type is private");
    decl->name = expect_name(p, TOKEN_UPPER, "the type's name, which starts with a capital");
    if (p->failed) {
        p->module->incomplete = true;
        return;
    }
    bool has_layout = decl->kind == AST_DATA || decl->kind == AST_RECORD;
    decl->attributes = decode_attributes(p, preamble->attributes, has_layout ? PLACE_TYPE : PLACE_OTHER);
    if (decl->attributes.ghost.present && !source_get(p->context->sources, decl->name.span.source)->standard)
        diag_help(fail(p, "syntax", decl->attributes.ghost.span, "`ghost` marks a function"),
                  "ghost code may use any type as it is");
    while (at_plain(p, TOKEN_LOWER))
        VEC_PUSH(p->arena, &decl->parameters, take_name(p));
    parse_definition(p, decl);
    decl->span = span_from(p, start);
    decl->broken = !block_end_item(p, block);
    if (decl->broken) {
        decl->attributes.repr = (AstRepr){};
        decl->deriving = (AstNameList){};
        if (decl->aliased) decl->aliased = ARENA_NEW(p->arena, AstType, AST_TYPE_ERROR, decl->span);
        p->module->incomplete |= decl->kind == AST_DATA;
    }
    repr_check_shape(parser_diags(p), decl);
    if (is_union && !decl->broken) repr_make_union(parser_diags(p), decl);
    VEC_PUSH(p->arena, &p->module->types, decl);
}
