// Types, contexts and schemes.
#include "syntax/grammar.h"

static AstType *type_new(Parser *p, AstTypeKind kind, const Token *start) {
    return ARENA_NEW(p->arena, AstType, kind, span_from(p, start));
}

static AstType *type_finish(Parser *p, AstType *type, const Token *start) {
    type->span = span_from(p, start);
    return type;
}

static bool starts_type_atom(TokenKind kind) {
    return kind == TOKEN_LOWER || kind == TOKEN_UPPER || kind == TOKEN_INTEGER || kind == TOKEN_LEFT_PAREN
           || kind == TOKEN_LEFT_BRACKET;
}

bool at_binder(const Parser *p) {
    bool is_name = peek_ahead(p, 1) == TOKEN_LOWER || peek_ahead(p, 1) == TOKEN_UNDERSCORE;
    return (at(p, TOKEN_LEFT_PAREN) || at(p, TOKEN_LEFT_BRACE)) && is_name
           && peek_ahead(p, 2) == TOKEN_HAS_TYPE;
}

static bool at_measure(const Parser *p) {
    return at_word(p, "decreasing") && starts_atom(peek_ahead(p, 1));
}

bool at_type_atom(const Parser *p) {
    return (starts_type_atom(peek(p)) && !at_measure(p)) || at_binder(p);
}

// binder = "(" lower "::" type ")" | "{" lower "::" type "|" expr "}"
static AstType *parse_binder(Parser *p) {
    bool refines = at(p, TOKEN_LEFT_BRACE);
    Bracket bracket = bracket_open(p);
    AstType *type = type_new(p, refines ? AST_TYPE_REFINED : AST_TYPE_NAMED, bracket.opener);
    outline_mark(p, ROLE_TIGHT);
    type->as.refined.name = at(p, TOKEN_UNDERSCORE) ? take_name(p) : expect_name(p, TOKEN_LOWER, "a name");
    expect(p, TOKEN_HAS_TYPE);
    type->as.refined.type = parse_type(p);
    if (refines && !accept(p, TOKEN_BAR))
        diag_help(fail(p, "syntax", token_span(p, bracket.opener),
                       "braces in a type hold a refinement, as in `{n :: Int | n > 0}`"),
                  "named fields belong to a `record`, or follow a constructor's name at once");
    if (refines) type->as.refined.predicate = parse_expr(p);
    outline_mark(p, ROLE_TIGHT);
    bracket_close(p, bracket, refines ? TOKEN_RIGHT_BRACE : TOKEN_RIGHT_PAREN);
    return type_finish(p, type, bracket.opener);
}

// "(" [type {"," type}] ")"
static AstType *parse_tuple_type(Parser *p) {
    Bracket bracket = bracket_open(p);
    AstType *type = type_new(p, AST_TYPE_TUPLE, bracket.opener);
    for (bool more = !at(p, TOKEN_RIGHT_PAREN); more; more = accept(p, TOKEN_COMMA))
        VEC_PUSH(p->arena, &type->as.tuple, parse_type(p));
    bracket_close(p, bracket, TOKEN_RIGHT_PAREN);
    return type->as.tuple.len == 1 ? type->as.tuple.items[0] : type_finish(p, type, bracket.opener);
}

// "[" type "]"
static AstType *parse_list_type(Parser *p) {
    Bracket bracket = bracket_open(p);
    AstType *type = type_new(p, AST_TYPE_LIST, bracket.opener);
    type->as.element = parse_type(p);
    if (at(p, TOKEN_SEMICOLON))
        diag_help(fail_expected(p, "`]`"), "an array of fixed length is written `Fixed 4 Int`");
    bracket_close(p, bracket, TOKEN_RIGHT_BRACKET);
    return type_finish(p, type, bracket.opener);
}

// type_atom = lower | Upper | integer | binder | tuple | list
AstType *parse_type_atom(Parser *p) {
    if (at_binder(p)) return parse_binder(p);
    if (at(p, TOKEN_LEFT_PAREN)) return parse_tuple_type(p);
    if (at(p, TOKEN_LEFT_BRACKET)) return parse_list_type(p);
    AstType *type = type_new(p, AST_TYPE_ERROR, p->token);
    if (at(p, TOKEN_INTEGER)) {
        type->kind = AST_TYPE_NUMBER;
        type->as.number = advance(p)->integer;
    } else if (at(p, TOKEN_UPPER) || at_plain(p, TOKEN_LOWER)) {
        type->kind = at(p, TOKEN_UPPER) ? AST_TYPE_NAME : AST_TYPE_VARIABLE;
        if (p->in_template && at(p, TOKEN_LOWER)) ((Token *)p->token)->is_generic = true;
        type->as.name = take_name(p);
    } else {
        bool reference = at_word(p, "&"), pointer = at_word(p, "*");
        Diag *diag = fail_expected(p, "a type");
        if (reference)
            diag_help(diag, "a parameter is borrowed without a sign; write `inout T` to change it");
        if (pointer) diag_help(diag, "a C pointer is written `RawPtr T`");
    }
    return type;
}

static bool at_mode(const Parser *p, AstMode *mode) {
    static const char *const WORDS[] = {
        [AST_MODE_INOUT] = "inout",   [AST_MODE_SINK] = "sink",       [AST_MODE_UNIQUE] = "unique",
        [AST_MODE_BORROW] = "borrow", [AST_MODE_CONSUME] = "consume", [AST_MODE_RETAIN] = "retain",
        [AST_MODE_ALIAS] = "alias",   [AST_MODE_PRODUCE] = "produce",
    };
    TokenKind next = peek_ahead(p, 1);
    if (!at(p, TOKEN_LOWER) || !(starts_type_atom(next) || next == TOKEN_LEFT_BRACE)) return false;
    for (*mode = AST_MODE_INOUT; *mode <= (p->in_foreign ? AST_MODE_PRODUCE : AST_MODE_UNIQUE); ++*mode)
        if (at_word(p, WORDS[*mode])) return true;
    return false;
}

static AstType *parse_type_application(Parser *p);

// (mode | "produce" "(" lower ")") type_application
static AstType *parse_mode_type(Parser *p, AstMode mode) {
    const Token *start = advance(p);
    AstType *type = type_new(p, AST_TYPE_MODE, start);
    type->as.mode.mode = mode;
    if (mode == AST_MODE_PRODUCE) {
        outline_mark(p, ROLE_TIGHT);
        if (!accept(p, TOKEN_LEFT_PAREN))
            fail_expected(p, "the function that frees the result, as in `produce(free)`");
        type->as.mode.release = expect_qualified(p, TOKEN_LOWER, "the function that frees the result");
        expect(p, TOKEN_RIGHT_PAREN);
    }
    nest(p);
    type->as.mode.type = parse_type_application(p);
    unnest(p);
    return type_finish(p, type, start);
}

// type_application = mode_type | "..." | type_atom {type_atom} [mode_type]
static AstType *parse_type_application(Parser *p) {
    const Token *start = p->token;
    AstMode mode;
    if (at_mode(p, &mode)) return parse_mode_type(p, mode);
    if (p->in_foreign && accept_word(p, "...")) return type_new(p, AST_TYPE_ELLIPSIS, start);
    AstType *type = parse_type_atom(p);
    if (at_type_atom(p) && type->kind != AST_TYPE_APPLY)
        type = ARENA_NEW(p->arena, AstType, AST_TYPE_APPLY, .as.apply.head = type);
    while (at_type_atom(p)) {
        // A contract needs no parentheses after `IO`.
        bool contract = p->in_foreign && at_mode(p, &mode);
        VEC_PUSH(p->arena, &type->as.apply.arguments,
                 contract ? parse_mode_type(p, mode) : parse_type_atom(p));
        type_finish(p, type, start);
    }
    if (at_word(p, "<") && !p->token->spaced)
        diag_help(fail_expected(p, "the end of the type"),
                  "a type's arguments follow it without brackets: `Array Int`");
    return type;
}

// type = type_application ["->" type]
AstType *parse_type(Parser *p) {
    const Token *start = p->token;
    nest(p);
    if (at_word(p, "forall"))
        fail(p, "syntax", token_span(p, start), "`forall` can stand only at the start of a signature");
    AstType *type = parse_type_application(p);
    if (accept(p, TOKEN_ARROW)) {
        AstType *result = parse_type(p);
        type = ARENA_NEW(p->arena, AstType, AST_TYPE_FUNCTION, span_from(p, start),
                         .as.function = {type, result});
    }
    unnest(p);
    return type;
}

// A constraint looks like a type until the `=>` after it.
static AstConstraint constraint_of(Parser *p, const AstType *type) {
    const AstType *head = type->kind == AST_TYPE_APPLY ? type->as.apply.head : type;
    if (head == type || head->kind != AST_TYPE_NAME) {
        Diag *diag = fail(p, "syntax", type->span, "expected the name of a type class and its arguments");
        diag_help(diag, "write it as in `Ord a` or `Show (Tree a)`");
        return (AstConstraint){.span = type->span};
    }
    return (AstConstraint){head->as.name, type->as.apply.arguments, type->span};
}

// context = constraint | "(" [constraint {"," constraint}] ")"
void add_constraints(Parser *p, AstContext *context, AstType *type) {
    AstTypeList constraints = type->kind == AST_TYPE_TUPLE ? type->as.tuple : (AstTypeList){&type, 1, 1};
    VEC_EACH (constraint, constraints)
        VEC_PUSH(p->arena, context, constraint_of(p, *constraint));
}

// {context "=>"} type
static AstType *parse_qualified_type(Parser *p, AstContext *context) {
    AstType *type = parse_type(p);
    for (; accept(p, TOKEN_FAT_ARROW); type = parse_type(p))
        add_constraints(p, context, type);
    return type;
}

AstConstraint parse_head(Parser *p, AstContext *context) {
    return constraint_of(p, parse_qualified_type(p, context));
}

// forall = "forall" {lower} "."
AstScheme *parse_forall(Parser *p) {
    AstScheme *scheme =
        ARENA_NEW(p->arena, AstScheme, .has_forall = !at_quantifier(p) && accept_word(p, "forall"));
    if (scheme->has_forall) {
        while (at_plain(p, TOKEN_LOWER))
            VEC_PUSH(p->arena, &scheme->variables, take_name(p));
        outline_mark(p, ROLE_TIGHT);
        if (!accept_word(p, ".")) fail_expected(p, "a type variable or `.`");
    }
    return scheme;
}

bool at_using(const Parser *p) {
    return at_word(p, "using") && peek_ahead(p, 1) == TOKEN_LEFT_PAREN;
}

// using = "using" "(" lower "::" type ")"
void parse_using(Parser *p, AstScheme *scheme) {
    Span word = token_span(p, advance(p));
    if (scheme->capability) fail(p, "syntax", word, "a signature has at most one `using`");
    if (at_binder(p))
        scheme->capability = parse_binder(p);
    else
        diag_help(fail_expected(p, "a name and its type"), "write `using (vectors :: VecU32Target t w)`");
}

// scheme = [forall] {(context | using) "=>"} type ["decreasing" expr]
AstScheme *parse_scheme(Parser *p) {
    const Token *start = p->token;
    AstScheme *scheme = parse_forall(p);
    while (!scheme->type) {
        if (!p->failed && at_using(p)) {
            parse_using(p, scheme);
            expect(p, TOKEN_FAT_ARROW);
            continue;
        }
        AstType *type = parse_type(p);
        if (accept(p, TOKEN_FAT_ARROW))
            add_constraints(p, &scheme->context, type);
        else
            scheme->type = type;
    }
    if (scheme->capability)
        scheme->type = ARENA_NEW(p->arena, AstType, AST_TYPE_FUNCTION,
                                 span_join(scheme->capability->span, scheme->type->span),
                                 .as.function = {scheme->capability, scheme->type});
    scheme->span = span_from(p, start);
    if (!p->failed && at_measure(p) && accept_word(p, "decreasing")) scheme->decreasing = parse_expr(p);
    return scheme;
}
