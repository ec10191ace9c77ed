// Expressions, from operator chains down to atoms. parse_control.c has those that start with a keyword.
#include "syntax/grammar.h"
#include "syntax/parse.h"

AstExpr *ast_expr_new(Parser *p, AstExprKind kind, const Token *start) {
    return ARENA_NEW(p->arena, AstExpr, kind, token_span(p, start));
}

AstExpr *ast_expr_finish(Parser *p, AstExpr *expr) {
    if (!p->failed) expr->span = span_join(expr->span, token_span(p, p->token - 1));
    return expr;
}

AstName made_up_variable(Parser *p, const char *word, Span span) {
    return (AstName){.symbol = symbol_of(p->context->symbols, word), .span = span, .generated = true};
}

AstExpr *name_expr(Parser *p, AstName name, bool is_constructor) {
    return ARENA_NEW(p->arena, AstExpr, is_constructor ? AST_EXPR_CONSTRUCTOR : AST_EXPR_VARIABLE, name.span,
                     .as.name = name);
}

bool starts_atom(TokenKind kind) {
    return (kind >= TOKEN_LOWER && kind <= TOKEN_STRING_HEAD && kind != TOKEN_OPERATOR)
           || kind == TOKEN_LEFT_PAREN || kind == TOKEN_LEFT_BRACKET;
}

// `&` is also free to be an operator, written with a space on both sides or on neither.
static bool at_inout(const Parser *p) {
    if (!at_word(p, "&") || p->token[1].spaced || !starts_atom(peek_ahead(p, 1))) return false;
    TokenKind before = p->token[-1].kind;
    return p->token->spaced || before == TOKEN_LEFT_PAREN || before == TOKEN_LEFT_BRACKET
           || before == TOKEN_COMMA;
}

bool at_expr(const Parser *p) {
    TokenKind kind = peek(p);
    return starts_atom(kind) || at_word(p, "-") || at_inout(p) || kind == TOKEN_BACKSLASH || kind == TOKEN_IF
           || kind == TOKEN_CASE || kind == TOKEN_LET || kind == TOKEN_DO || kind == TOKEN_TRY;
}

bool at_operator(const Parser *p) {
    return at(p, TOKEN_OPERATOR) || at(p, TOKEN_BACKTICK);
}

// operator = symbol | "`" name "`"
AstOperator parse_operator(Parser *p) {
    if (!accept(p, TOKEN_BACKTICK)) {
        AstName name = expect_qualified(p, TOKEN_OPERATOR, "an operator");
        return (AstOperator){name, name.symbol->text[0] == ':'};
    }
    outline_mark(p, ROLE_TIGHT);
    bool is_constructor = at(p, TOKEN_UPPER);
    AstName name = expect_qualified(p, is_constructor ? TOKEN_UPPER : TOKEN_LOWER, "the name of a function");
    outline_mark(p, ROLE_TIGHT);
    if (!accept(p, TOKEN_BACKTICK)) fail_expected(p, "a closing backtick");
    return (AstOperator){name, is_constructor};
}

// Atoms

static AstExpr *parse_literal(Parser *p) {
    AstExpr *expr = ast_expr_new(p, AST_EXPR_LITERAL, p->token);
    expr->as.literal = take_literal(p);
    return expr;
}

static void take_string_piece(Parser *p, AstExpr *interpolation) {
    AstExpr *piece = parse_literal(p);
    if (piece->as.literal.as.string.len) VEC_PUSH(p->arena, &interpolation->as.items, piece);
}

// string_head expr {string_middle expr} string_tail
static AstExpr *parse_interpolation(Parser *p) {
    AstExpr *expr = ast_expr_new(p, AST_EXPR_INTERPOLATION, p->token);
    do {
        take_string_piece(p, expr);
        VEC_PUSH(p->arena, &expr->as.items, parse_expr(p));
    } while (at(p, TOKEN_STRING_MIDDLE));
    if (at(p, TOKEN_STRING_TAIL))
        take_string_piece(p, expr);
    else
        fail_expected(p, "the `}` that ends `\\{`");
    return ast_expr_finish(p, expr);
}

// list = "[" [expr {"," expr}] "]"
static AstExpr *parse_list(Parser *p) {
    Bracket bracket = bracket_open(p);
    AstExpr *list = ast_expr_new(p, AST_EXPR_LIST, bracket.opener);
    for (bool more = !at(p, TOKEN_RIGHT_BRACKET); more; more = bracket_continues(p, TOKEN_RIGHT_BRACKET))
        VEC_PUSH(p->arena, &list->as.items, parse_expr(p));
    if (at(p, TOKEN_BAR))
        diag_help(fail_expected(p, "`,` or `]`"),
                  "there are no list comprehensions: use `List.map` and `List.filter`, or a `for` loop");
    if (at(p, TOKEN_SEMICOLON))
        diag_help(fail_expected(p, "`,` or `]`"), "to repeat a value, write `Array.replicate count value`");
    bracket_close(p, bracket, TOKEN_RIGHT_BRACKET);
    return ast_expr_finish(p, list);
}

static AstExpr *parse_chain(Parser *p, bool *is_section);
static AstExpr *parse_expr_tail(Parser *p, AstExpr *expr);
static bool at_field(const Parser *p);

// The operator of a left section is the last thing before its `)`.
static bool at_section_end(const Parser *p) {
    return peek_ahead(p, at(p, TOKEN_BACKTICK) ? 3 : 1) == TOKEN_RIGHT_PAREN;
}

// operator | operator chain
static AstExpr *parse_right_section(Parser *p, const Token *opener) {
    if (at_field(p) && !p->token[2].spaced)
        diag_help(fail(p, "syntax", token_span(p, p->token), "a field is not a function"),
                  "write a lambda such as `\\r -> r.name`, or put a space after the `.` to compose");
    AstOperator op = parse_operator(p);
    if (at(p, TOKEN_RIGHT_PAREN)) return name_expr(p, op.name, op.is_constructor);
    AstExpr *section = ast_expr_new(p, AST_EXPR_RIGHT_SECTION, opener);
    section->as.section.op = op;
    section->as.section.operand = parse_chain(p, nullptr);
    return section;
}

// chain operator | expr {"," expr}
static AstExpr *parse_left_section_or_tuple(Parser *p, const Token *opener) {
    bool is_section = false;
    AstExpr *first = parse_chain(p, &is_section);
    if (is_section) {
        AstExpr *section = ast_expr_new(p, AST_EXPR_LEFT_SECTION, opener);
        section->as.section.op = parse_operator(p);
        section->as.section.operand = first;
        return section;
    }
    first = parse_expr_tail(p, first);
    if (!at(p, TOKEN_COMMA)) return first;
    AstExpr *tuple = ast_expr_new(p, AST_EXPR_TUPLE, opener);
    VEC_PUSH(p->arena, &tuple->as.items, first);
    unnest(p);
    while (accept(p, TOKEN_COMMA))
        VEC_PUSH(p->arena, &tuple->as.items, parse_expr(p));
    nest(p);
    return tuple;
}

// "(" [right_section | left_section_or_tuple] ")".
static AstExpr *parse_parenthesised(Parser *p) {
    Bracket bracket = bracket_open(p);
    nest(p);
    bool is_prefix = (at_word(p, "-") && !at_section_end(p)) || at_inout(p);
    AstExpr *expr = at(p, TOKEN_RIGHT_PAREN)       ? ast_expr_new(p, AST_EXPR_TUPLE, bracket.opener)
                    : at_operator(p) && !is_prefix ? parse_right_section(p, bracket.opener)
                                                   : parse_left_section_or_tuple(p, bracket.opener);
    unnest(p);
    bracket_close(p, bracket, TOKEN_RIGHT_PAREN);
    expr->span = span_from(p, bracket.opener);
    return expr;
}

// atom = name | literal | interpolation | list | parenthesised
static AstExpr *parse_atom(Parser *p) {
    TokenKind kind = peek(p);
    if (kind == TOKEN_LOWER || kind == TOKEN_UPPER) return name_expr(p, take_name(p), kind == TOKEN_UPPER);
    if (kind == TOKEN_STRING_HEAD) return parse_interpolation(p);
    if (kind == TOKEN_LEFT_BRACKET) return parse_list(p);
    if (kind == TOKEN_LEFT_PAREN) return parse_parenthesised(p);
    if (starts_atom(kind)) return parse_literal(p);
    fail_expected(p, "an expression");
    return ast_expr_new(p, AST_EXPR_ERROR, p->token);
}

// Suffixes

// `a.b = value`
typedef struct {
    AstNameList path;
    AstExpr *value;
} PathValue;

typedef Vec(PathValue) PathValueList;

// field = lower ["=" expr] | lower "." lower {"." lower} "=" expr
static PathValue parse_path_value(Parser *p) {
    PathValue field = {};
    VEC_PUSH(p->scratch, &field.path, expect_field_name(p));
    while (at_field(p)) {
        nest(p);
        outline_mark(p, ROLE_TIGHT);
        advance(p);
        outline_mark(p, ROLE_TIGHT);
        VEC_PUSH(p->scratch, &field.path, expect_field_name(p));
    }
    if (field.path.len > 1 && !at(p, TOKEN_EQUALS)) fail_expected(p, "`=` and the field's new value");
    field.value = accept_field_value(p) ? parse_expr(p) : name_expr(p, field.path.items[0], false);
    for (uint32_t i = 1; i < field.path.len; i++)
        unnest(p);
    return field;
}

// Takes the paths from `first` on that lead into the same field as it does, and gives the rest of each.
static PathValueList take_inner_paths(Parser *p, PathValue *first, const PathValue *end) {
    PathValueList inner = {};
    Symbol field = first->path.items[0].symbol;
    for (PathValue *it = first; it < end; it++) {
        if (it->path.len < 2 || it->path.items[0].symbol != field) continue;
        VEC_PUSH(p->scratch, &inner, (PathValue){{it->path.items + 1, it->path.len - 1}, it->value});
        it->path.len = 0;
    }
    return inner;
}

// `r { a.b = 1 }` is `r { a = r.a { b = 1 } }`.
static AstExpr *update_of(Parser *p, AstExpr *record, PathValueList fields) {
    AstExpr *update = ARENA_NEW(p->arena, AstExpr, AST_EXPR_UPDATE, record->span, .as.update.record = record);
    VEC_EACH (it, fields) {
        if (!it->path.len) continue;
        AstFieldValue field = {it->path.items[0], it->value};
        if (it->path.len > 1)
            field.value = update_of(p,
                                    ARENA_NEW(p->arena, AstExpr, AST_EXPR_FIELD, field.name.span,
                                              .as.field = {record, field.name}),
                                    take_inner_paths(p, it, fields.items + fields.len));
        VEC_PUSH(p->arena, &update->as.update.fields, field);
    }
    return update;
}

// The record is named first, so that it is computed once. A pattern does so without moving it, and the new
// values may still read it.
static AstExpr *nested_update(Parser *p, AstExpr *base, PathValueList fields) {
    AstName old = made_up_variable(p, "0record", base->span);
    AstExpr *update = ast_expr_finish(p, update_of(p, name_expr(p, old, false), fields));
    AstClause clause = {.span = update->span};
    VEC_PUSH(p->arena, &clause.patterns, variable_pattern(p, old));
    VEC_PUSH(p->arena, &clause.guards, (AstGuard){.body = update, .span = update->span});
    AstExpr *match = ARENA_NEW(p->arena, AstExpr, AST_EXPR_CASE, base->span, .as.match.scrutinee = base);
    VEC_PUSH(p->arena, &match->as.match.alternatives, clause);
    return match;
}

// "{" [field {"," field}] "}"
static AstExpr *parse_record(Parser *p, AstExpr *base) {
    PathValueList fields = {};
    bool builds = base->kind == AST_EXPR_CONSTRUCTOR, is_nested = false;
    Bracket bracket = bracket_open(p);
    for (bool more = !builds || !at(p, TOKEN_RIGHT_BRACE); more;
         more = bracket_continues(p, TOKEN_RIGHT_BRACE)) {
        PathValue field = parse_path_value(p);
        VEC_PUSH(p->scratch, &fields, field);
        is_nested |= field.path.len > 1;
        if (builds && is_nested)
            diag_help(fail(p, "syntax", field.path.items[0].span, "a new value is given each field whole"),
                      "write `%s = ...`; only an update, as in `old { a.b = 1 }`, reaches within a field",
                      field.path.items[0].symbol->text);
    }
    bracket_close(p, bracket, TOKEN_RIGHT_BRACE);
    if (p->failed) return base;
    if (is_nested) return nested_update(p, base, fields);
    AstExpr *update = update_of(p, base, fields);
    if (!builds) return update;
    return ARENA_NEW(p->arena, AstExpr, AST_EXPR_RECORD, base->span,
                     .as.record = {base->as.name, update->as.update.fields});
}

// The links from `first` up to `end`, as an expression of their own.
static AstExpr *subchain(Parser *p, AstLink *first, const AstLink *end) {
    uint32_t count = (uint32_t)(end - first);
    if (count == 1 && !first->minus.present) return first->operand;
    Span span =
        span_join(first->minus.present ? first->minus.span : first->operand->span, end[-1].operand->span);
    first->op = (AstOperator){};
    return ARENA_NEW(p->arena, AstExpr, AST_EXPR_CHAIN, span, .as.chain = {first, count, count});
}

// Null if the expression is not of the form `a ..< b` or `a ..= b`.
static AstLink *range_link(AstExpr *expr) {
    if (expr->kind != AST_EXPR_CHAIN) return nullptr;
    VEC_EACH (link, expr->as.chain)
        if (link->op.name.symbol
            && (symbol_is(link->op.name.symbol, "..<") || symbol_is(link->op.name.symbol, "..=")))
            return link;
    return nullptr;
}

static AstExpr *plus_one(Parser *p, AstExpr *number) {
    Symbols *symbols = p->context->symbols;
    AstName plus = {symbol_of(symbols, "Prelude"), symbol_of(symbols, "+"), number->span, true};
    AstExpr *one = ARENA_NEW(p->arena, AstExpr, AST_EXPR_LITERAL, number->span,
                             .as.literal = {AST_LITERAL_INTEGER, .as.magnitude = 1});
    return ARENA_NEW(p->arena, AstExpr, AST_EXPR_BINARY, number->span, .as.binary = {{plus}, number, one});
}

// "[" expr [("..<" | "..=") expr] "]"
static AstExpr *parse_index(Parser *p, AstExpr *collection) {
    outline_mark(p, ROLE_TIGHT);
    Bracket bracket = bracket_open(p);
    AstExpr *index = at(p, TOKEN_RIGHT_BRACKET) ? nullptr : parse_expr(p);
    if (!index || at(p, TOKEN_COMMA))
        diag_help(fail_expected(p, index ? "`]`" : "an index"),
                  "without a space before it, `[` indexes; put a space before a list");
    bracket_close(p, bracket, TOKEN_RIGHT_BRACKET);
    AstLink *range = index ? range_link(index) : nullptr;
    if (!range)
        return ARENA_NEW(p->arena, AstExpr, AST_EXPR_INDEX, collection->span,
                         .as.index = {collection, index});
    AstLink *links = index->as.chain.items;
    bool is_closed = symbol_is(range->op.name.symbol, "..=");
    AstExpr *from = subchain(p, links, range), *to = subchain(p, range, links + index->as.chain.len);
    return ARENA_NEW(p->arena, AstExpr, AST_EXPR_SLICE, collection->span,
                     .as.slice = {collection, from, is_closed ? plus_one(p, to) : to});
}

// "." lower
static AstExpr *parse_field(Parser *p, AstExpr *record) {
    outline_mark(p, ROLE_TIGHT);
    advance(p);
    outline_mark(p, ROLE_TIGHT);
    if (at(p, TOKEN_INTEGER))
        diag_help(fail_expected(p, "the name of a field"),
                  "take a tuple apart with a pattern, as in `let (a, b) = pair`");
    AstName name = expect_field_name(p);
    return ARENA_NEW(p->arena, AstExpr, AST_EXPR_FIELD, record->span, .as.field = {record, name});
}

static bool at_field(const Parser *p) {
    if (!at_word(p, ".") || p->token->spaced || p->token[1].spaced) return false;
    const Token *name = p->token + 1;
    return (name->kind == TOKEN_LOWER && !name->qualifier) || name->kind == TOKEN_INTEGER
           || token_is_reserved_word(name->kind);
}

// Any other brace is more likely meant to open a body, as in `if ready {`, and is better reported there.
static bool at_record(const Parser *p, const AstExpr *base) {
    if (!at(p, TOKEN_LEFT_BRACE)) return false;
    if (base->kind == AST_EXPR_CONSTRUCTOR) return true;
    if (base->kind == AST_EXPR_LITERAL || p->token[1].kind != TOKEN_LOWER) return false;
    TokenKind after = p->token[2].kind;
    return after == TOKEN_EQUALS || after == TOKEN_COMMA || after == TOKEN_RIGHT_BRACE
           || token_is(p->token + 2, ":") || token_is(p->token + 2, ".");
}

// Null if no suffix follows.
static AstExpr *parse_suffix(Parser *p, AstExpr *base) {
    if (at_record(p, base)) return parse_record(p, base);
    if (at_field(p)) return parse_field(p, base);
    bool indexes = at(p, TOKEN_LEFT_BRACKET) && !p->token->spaced && base->kind != AST_EXPR_CONSTRUCTOR;
    return indexes ? parse_index(p, base) : nullptr;
}

// postfix = atom {record | index | field}
static AstExpr *parse_postfix(Parser *p) {
    uint32_t outer_deepest = p->deepest;
    p->deepest = p->depth;
    AstExpr *expr = parse_atom(p);
    for (AstExpr *longer; (longer = parse_suffix(p, expr)); nest_above(p))
        expr = ast_expr_finish(p, longer);
    if (outer_deepest > p->deepest) p->deepest = outer_deepest;
    return expr;
}

// Applications and chains

static AstExpr *parse_place_after_prefix(Parser *p, AstExprKind kind) {
    outline_open(p, FORM_EXPR, p->token);
    AstExpr *expr = ast_expr_new(p, kind, advance(p));
    if (kind == AST_EXPR_INOUT) outline_mark(p, ROLE_TIGHT);
    expr->as.operand = parse_postfix(p);
    outline_close(p);
    return ast_expr_finish(p, expr);
}

// argument = ["&"] postfix | lambda
static AstExpr *parse_argument(Parser *p) {
    if (at(p, TOKEN_BACKSLASH)) return parse_lambda(p);
    if (at_quantifier(p)) return parse_quantifier(p);
    return at_inout(p) ? parse_place_after_prefix(p, AST_EXPR_INOUT) : parse_postfix(p);
}

static bool at_argument(const Parser *p) {
    return (starts_atom(peek(p)) && !at_proof_option(p)) || at(p, TOKEN_BACKSLASH) || at_inout(p);
}

// {argument}
AstExprList parse_call_arguments(Parser *p) {
    AstExprList arguments = {};
    while (at_argument(p))
        VEC_PUSH(p->arena, &arguments, parse_argument(p));
    return arguments;
}

// application = "borrow" postfix | argument {argument}
AstExpr *parse_application(Parser *p) {
    if (at_word(p, "borrow") && starts_atom(peek_ahead(p, 1))
        && (p->token[1].spaced || p->token[1].kind == TOKEN_LEFT_PAREN))
        return parse_place_after_prefix(p, AST_EXPR_BORROW);
    AstExpr *function = parse_argument(p);
    if (!at_argument(p)) return function;
    AstExpr *call =
        ARENA_NEW(p->arena, AstExpr, AST_EXPR_APPLY, function->span, .as.apply.function = function);
    call->as.apply.arguments = parse_call_arguments(p);
    return ast_expr_finish(p, call);
}

// link = ["-"] (keyword_expr | application)
static AstLink parse_link(Parser *p, AstOperator op) {
    AstLink link = {op};
    if (at_word(p, "-")) link.minus = (AstFlag){true, token_span(p, advance(p))};
    if (link.minus.present) outline_mark(p, ROLE_TIGHT);
    link.operand = parse_keyword_expr(p);
    if (!link.operand) link.operand = parse_application(p);
    return link;
}

// chain = link {operator link}
// Where `is_section` is given, the chain may stop before an operator that ends the parentheses.
static AstExpr *parse_chain(Parser *p, bool *is_section) {
    const Token *start = p->token;
    AstLink first = parse_link(p, (AstOperator){});
    if (!first.minus.present && !at_operator(p)) return first.operand;
    AstExpr *chain = ast_expr_new(p, AST_EXPR_CHAIN, start);
    VEC_PUSH(p->arena, &chain->as.chain, first);
    while (at_operator(p)) {
        if (is_section && (*is_section = at_section_end(p))) break;
        if (chain->as.chain.len == SYNTAX_MAX_CHAIN)
            diag_help(fail(p, "nesting-limit", token_span(p, p->token),
                           "this expression has more than %d operands", SYNTAX_MAX_CHAIN),
                      "give parts of it names of their own");
        VEC_PUSH(p->arena, &chain->as.chain, parse_link(p, parse_operator(p)));
    }
    return chain->as.chain.len == 1 && !first.minus.present ? first.operand : ast_expr_finish(p, chain);
}

// ["::" type] [(":=" | "+=" | ...) expr]
static AstExpr *parse_expr_tail(Parser *p, AstExpr *expr) {
    if (accept(p, TOKEN_HAS_TYPE)) {
        AstType *type = parse_type(p);
        expr = ast_expr_finish(
            p, ARENA_NEW(p->arena, AstExpr, AST_EXPR_ANNOTATED, expr->span, .as.annotated = {expr, type}));
    }
    if (!at(p, TOKEN_ASSIGN) && !at(p, TOKEN_UPDATE)) return expr;
    AstExpr *assignment = ARENA_NEW(p->arena, AstExpr, AST_EXPR_ASSIGN, expr->span, .as.assign.place = expr);
    if (!accept(p, TOKEN_ASSIGN)) assignment->as.assign.op = take_name(p);
    assignment->as.assign.value = parse_expr(p);
    return ast_expr_finish(p, assignment);
}

// expr = chain expr_tail
AstExpr *parse_expr(Parser *p) {
    nest(p);
    outline_open(p, FORM_EXPR, p->token);
    AstExpr *expr = parse_expr_tail(p, parse_chain(p, nullptr));
    outline_close(p);
    unnest(p);
    return expr;
}
