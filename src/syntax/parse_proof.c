// Claims: the signatures of proofs and assumptions, and rewrite rules.
#include "syntax/grammar.h"

// The token after the brackets that open here, or the one at which the item ends.
static const Token *after_brackets(const Parser *p) {
    const Token *token = p->token;
    int depth = 0;
    do
        depth += token_nesting(token++->kind);
    while (depth > 0 && token->kind != TOKEN_END && !layout_cuts(p, token));
    return token;
}

static bool at_context(const Parser *p) {
    for (const Token *token = p->token; token->kind != TOKEN_END && !layout_cuts(p, token); token++) {
        if (token->kind == TOKEN_FAT_ARROW) return true;
        if (token->kind == TOKEN_HAS_TYPE || token->kind == TOKEN_WHERE || token->kind == TOKEN_SEMICOLON)
            break;
    }
    return false;
}

static void parse_contexts(Parser *p, AstScheme *scheme) {
    while (!p->failed && (at_using(p) || at_context(p))) {
        bool is_using = at_using(p);
        if (is_using)
            parse_using(p, scheme);
        else
            add_constraints(p, &scheme->context, parse_type(p));
        if (!is_using || !at(p, TOKEN_WHERE)) expect(p, TOKEN_FAT_ARROW);
    }
}

// The type of a function from the binders to `()`.
static AstType *claim_type(Parser *p, const AstScheme *scheme, AstTypeList binders, Span result) {
    AstType *type = ARENA_NEW(p->arena, AstType, AST_TYPE_TUPLE, result);
    for (uint32_t left = binders.len + (scheme->capability != nullptr); left > 0; left--) {
        AstType *binder = binders.len ? VEC_POP(&binders) : scheme->capability;
        type = ARENA_NEW(p->arena, AstType, AST_TYPE_FUNCTION, span_join(binder->span, result),
                         .as.function = {binder, type});
    }
    return type;
}

// Each binder makes the type one level deeper.
static void take_binder(Parser *p, AstTypeList *binders) {
    p->depth += binders->len;
    AstType *binder = parse_type_atom(p);
    p->depth -= binders->len;
    VEC_PUSH(p->scratch, binders, binder);
}

// {"decreasing" expr | "trigger" expr}
static void parse_proof_options(Parser *p, AstProof *proof) {
    while (at_proof_option(p)) {
        AstExpr **option = at_word(p, "trigger") ? &proof->trigger : &proof->decreasing;
        if (*option)
            fail(p, "syntax", token_span(p, p->token), "`%s` is written twice", p->token->symbol->text);
        advance(p);
        *option = parse_expr(p);
    }
}

bool at_proof_option(const Parser *p) {
    return p->in_claim && (at_word(p, "decreasing") || at_word(p, "trigger"));
}

// claim = [forall] [context "=>"] {binder "->"} expr options
AstScheme *parse_claim(Parser *p, AstProof *proof) {
    const Token *start = p->token;
    AstScheme *scheme = parse_forall(p);
    parse_contexts(p, scheme);
    AstTypeList binders = {};
    while (at_binder(p) && (at(p, TOKEN_LEFT_BRACE) || after_brackets(p)->kind == TOKEN_ARROW)) {
        take_binder(p, &binders);
        expect(p, TOKEN_ARROW);
    }
    p->in_claim = true;
    proof->claim = parse_expr(p);
    if (at(p, TOKEN_ARROW))
        diag_help(
            fail_expected(p, "the end of the claim"),
            "name each parameter, as in `(n :: Int) ->`, and write a premise as `{n :: Int | n > 0} ->`");
    scheme->type = claim_type(p, scheme, binders, proof->claim->span);
    scheme->span = span_from(p, start);
    parse_proof_options(p, proof);
    p->in_claim = false;
    return scheme;
}

// ["forall" {lower | binder} "."] [context "=>"]
static AstScheme *parse_rewrite_head(Parser *p, AstName name) {
    AstScheme *scheme = ARENA_NEW(p->arena, AstScheme);
    AstTypeList binders = {};
    if (accept_word(p, "forall")) {
        while (at_binder(p) || at_plain(p, TOKEN_LOWER))
            if (!accept(p, TOKEN_LOWER)) take_binder(p, &binders);
        outline_mark(p, ROLE_TIGHT);
        if (!accept_word(p, ".")) fail_expected(p, "a type variable, `(name :: Type)` or `.`");
    }
    parse_contexts(p, scheme);
    scheme->span = span_join(name.span, token_span(p, p->token - 1));
    scheme->type = claim_type(p, scheme, binders, token_span(p, p->token - 1));
    return scheme;
}

static AstExpr *parse_rewrite_line(Parser *p, Block *block, const char *keyword, const char *help) {
    if (!block_next(p, block) || !accept_word(p, keyword))
        diag_help(fail_expected(p, arena_format(p->scratch, "`%s`", keyword)), "%s", help);
    return parse_expr(p);
}

static void check_using(Parser *p, const AstRewrite *rewrite, bool is_for_target) {
    if (is_for_target == (rewrite->signature->capability != nullptr)) return;
    diag_help(
        fail(p, "syntax", rewrite->name.span, "a rule has a `using` exactly when it is a `target rewrite`"),
        is_for_target ? "add `using (vectors :: VecU32Target t w)` before `where`"
                      : "start it with `target rewrite`");
}

// ["target"] "rewrite" lower rewrite_head "where"
//     block("match" expr ";" "replace" expr ";" ["require" expr ";"] "justify" expr)
void parse_rewrite(Parser *p, const Block *block, const Preamble *preamble) {
    static const char ORDER[] = "a rule has three lines: `match`, `replace` and `justify`";
    refuse_public(p, preamble, "a rewrite", "rewrites are always public");
    const Token *start = p->token;
    bool is_for_target = accept_word(p, "target");
    advance(p);
    AstRewrite *rewrite = ARENA_NEW(p->arena, AstRewrite, take_name(p));
    rewrite->attributes = decode_attributes(p, preamble->attributes, PLACE_OTHER);
    rewrite->signature = parse_rewrite_head(p, rewrite->name);
    check_using(p, rewrite, is_for_target);
    expect(p, TOKEN_WHERE);
    Block lines = block_open(p, BLOCK_PLAIN);
    rewrite->match = parse_rewrite_line(p, &lines, "match", ORDER);
    rewrite->replace = parse_rewrite_line(p, &lines, "replace", ORDER);
    if (is_for_target)
        rewrite->require = parse_rewrite_line(p, &lines, "require", "write `require Available vectors`");
    rewrite->justify = parse_rewrite_line(p, &lines, "justify", "cite a proof, or write `justify auto`");
    while (block_next(p, &lines))
        diag_help(fail_expected(p, "the end of the rule"), "%s", ORDER);
    rewrite->span = span_from(p, start);
    if (block_end_item(p, block)) VEC_PUSH(p->arena, &p->module->rewrites, rewrite);
}
