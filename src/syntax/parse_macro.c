// The grammar of `macro`.
#include "syntax/grammar.h"
#include "syntax/macro.h"

#include <string.h>

const AstMacro *macro_declared(Symbols *symbols, const AstModule *module, const char *name) {
    return module->macros.len ? map_get(&module->macros_by_name, symbol_of(symbols, name)->id) : nullptr;
}

const char *parameter_kind_name(MacroParameterKind kind) {
    return (const char *[]){"Int", "String", "Name"}[kind];
}

bool parameter_admits(MacroParameterKind kind, const Token *value) {
    if (kind == PARAMETER_NAME) return value->kind == TOKEN_LOWER || value->kind == TOKEN_UPPER;
    return value->kind == (kind == PARAMETER_INT ? TOKEN_INTEGER : TOKEN_STRING);
}

// From `first` to the last token taken, beyond the life of the parser.
static TokenRun keep_tokens(Parser *p, const Token *first) {
    size_t count = (size_t)(p->token - first);
    const Token *copy = count ? arena_copy(p->arena, first, count * sizeof *first) : first;
    return (TokenRun){copy, copy + count};
}

// Parameters

static const MacroParameter *find_parameter(const AstMacro *macro, Symbol name) {
    VEC_EACH (parameter, macro->parameters)
        if (parameter->name.symbol == name) return parameter;
    return nullptr;
}

static AstName expect_new_name(Parser *p, const AstMacro *macro, TokenKind kind) {
    AstName name = expect_name(p, kind, kind == TOKEN_UPPER ? "a name that starts with a capital" : "a name");
    if (find_parameter(macro, name.symbol) || name.symbol == macro->subject)
        fail(p, "duplicate-name", name.span, "this macro has the name `%s` already", name.symbol->text);
    return name;
}

// parameter = "(" lower "::" ("Int" | "String" | "Name") ["=" (literal | name)] ")"
static MacroParameter parse_parameter(Parser *p, const AstMacro *macro) {
    Bracket bracket = bracket_open(p);
    MacroParameter parameter = {expect_new_name(p, macro, TOKEN_LOWER)};
    expect(p, TOKEN_HAS_TYPE);
    while (parameter.kind < PARAMETER_NAME && !at_word(p, parameter_kind_name(parameter.kind)))
        parameter.kind++;
    if (!accept_word(p, parameter_kind_name(parameter.kind))) fail_expected(p, "`Int`, `String` or `Name`");
    if (accept(p, TOKEN_EQUALS)) {
        if (!parameter_admits(parameter.kind, p->token)) fail_expected(p, "a default of that type");
        parameter.fallback = keep_tokens(p, advance(p)).first;
    }
    bracket_close(p, bracket, TOKEN_RIGHT_PAREN);
    return parameter;
}

// Requirements

static MacroParameterKind parse_operand(Parser *p, const AstMacro *macro, Token *operand) {
    const MacroParameter *parameter =
        at_plain(p, TOKEN_LOWER) ? find_parameter(macro, p->token->symbol) : nullptr;
    if (parameter ? parameter->kind == PARAMETER_NAME : !at(p, TOKEN_INTEGER) && !at(p, TOKEN_STRING))
        fail_expected(p, "a number, a string, or a parameter that is one");
    *operand = *advance(p);
    return parameter ? parameter->kind : operand->kind == TOKEN_INTEGER ? PARAMETER_INT : PARAMETER_STRING;
}

// comparison = operand ("==" | "/=" | "<" | "<=" | ">" | ">=") operand
static MacroComparison parse_comparison(Parser *p, const AstMacro *macro) {
    const Token *start = p->token;
    MacroComparison comparison;
    MacroParameterKind kind = parse_operand(p, macro, &comparison.left);
    bool orders = at_word(p, "<") || at_word(p, "<=") || at_word(p, ">") || at_word(p, ">=");
    if (!at_word(p, "==") && !at_word(p, "/=") && !(orders && kind == PARAMETER_INT))
        fail_expected(p, kind == PARAMETER_INT ? "a comparison" : "`==` or `/=`");
    comparison.op = *advance(p);
    if (parse_operand(p, macro, &comparison.right) != kind)
        fail(p, "type-mismatch", span_from(p, start), "this compares a number with a string");
    return comparison;
}

// comparison {("&&" | "||") comparison} ["else" string]
static void parse_requirement(Parser *p, const AstMacro *macro, MacroStep *step) {
    do {
        VEC_PUSH(p->arena, &step->alternatives, (MacroConjunction){});
        do
            VEC_PUSH(p->arena, &VEC_LAST(step->alternatives), parse_comparison(p, macro));
        while (accept_word(p, "&&"));
    } while (accept_word(p, "||"));
    if (!accept(p, TOKEN_ELSE)) return;
    if (at(p, TOKEN_STRING))
        step->message = advance(p)->string;
    else
        fail_expected(p, "a message in quotes");
}

// Templates

static WrittenAttributes expect_attributes(Parser *p) {
    if (!at(p, TOKEN_ATTRIBUTE)) fail_expected(p, "an attribute");
    return parse_attributes(p);
}

static TokenRun parse_attribute_template(Parser *p) {
    const Token *first = p->token;
    expect_attributes(p);
    return keep_tokens(p, first);
}

// "#[" name ["(" lower {"," lower} ")"] "]"
static void parse_attribute_pattern(Parser *p, MacroStep *step) {
    WrittenAttributes patterns = expect_attributes(p);
    if (patterns.len > 1)
        fail(p, "syntax", patterns.items[1].span, "each attribute needs a line of its own here");
    if (p->failed) return;
    step->attribute = arena_format(p->arena, "%s", patterns.items[0].name);
    VEC_EACH (argument, patterns.items[0].arguments) {
        const Token *token = argument->tokens.first;
        if (token->kind == TOKEN_LOWER && argument->tokens.end == token + 1)
            VEC_PUSH(p->arena, &step->binders, (AstName){.symbol = token->symbol, .span = argument->span});
        else
            fail(p, "syntax", argument->span, "expected a name for this argument");
    }
}

static void introduce(Parser *p, AstMacro *macro, AstName name) {
    if (name.symbol) map_put(p->arena, &macro->introduced, name.symbol->id, macro);
}

static void introduce_all(Parser *p, AstMacro *macro, const AstModule *emitted, BindingParts parts) {
    VEC_EACH (part, parts)
        introduce(p, macro, part->name);
    VEC_EACH (foreign, emitted->foreign_imports)
        introduce(p, macro, (*foreign)->name);
    VEC_EACH (global, emitted->globals)
        introduce(p, macro, (*global)->name);
    VEC_EACH (type, emitted->types) {
        introduce(p, macro, (*type)->name);
        VEC_EACH (constructor, (*type)->constructors)
            introduce(p, macro, constructor->name);
    }
    VEC_EACH (signature, emitted->signatures) {
        introduce(p, macro, (*signature)->name);
        VEC_EACH (method, (*signature)->methods)
            introduce(p, macro, (*method)->name);
    }
}

// block(declaration)
static void parse_emitted(Parser *p, AstMacro *macro, MacroStep *step) {
    const Token *first = p->token;
    if (at(p, TOKEN_LEFT_BRACE) || at(p, TOKEN_BOUNDARY) || at(p, TOKEN_END))
        fail_expected(p, "indented declarations");
    AstModule *module = p->module, emitted = {.source = module->source};
    BindingParts parts = {};
    p->module = &emitted;
    nest(p);
    for (Block block = block_open(p, BLOCK_PLAIN); block_next(p, &block);) {
        const Token *start = p->token;
        parse_declaration(p, &block, &parts);
        if (emitted.imports.len || emitted.macros.len || emitted.containers.len)
            fail(p, "syntax", token_span(p, start),
                 "a macro cannot emit an `import`, a `macro`, an `fsm`, a `sup` or an `app`");
    }
    unnest(p);
    p->module = module;
    introduce_all(p, macro, &emitted, parts);
    step->template = keep_tokens(p, first);
    step->column = first->column;
}

// step = "require" requirement | "add" attributes | "consume" pattern | "rewrite" pattern "to" attributes
//      | "wrap" expr | "emit" declarations
static MacroStep parse_step(Parser *p, AstMacro *macro) {
    const Token *start = p->token;
    MacroStep step = {.column = start->column};
    if (accept_word(p, "require")) {
        parse_requirement(p, macro, &step);
    } else if (accept_word(p, "add")) {
        step.kind = MACRO_ADD;
        step.template = parse_attribute_template(p);
    } else if (accept_word(p, "consume") || accept_word(p, "rewrite")) {
        step.kind = MACRO_REWRITE;
        parse_attribute_pattern(p, &step);
        if (token_is(start, "rewrite") && !accept_word(p, "to")) fail_expected(p, "`to` and what it becomes");
        if (token_is(start, "rewrite")) step.template = parse_attribute_template(p);
    } else if (!macro->is_for_types && accept_word(p, "wrap")) {
        step.kind = MACRO_WRAP;
        parse_expr(p);
        step.template = keep_tokens(p, p->failed ? p->token : start + 1);
    } else if (accept_word(p, "emit")) {
        step.kind = MACRO_EMIT;
        parse_emitted(p, macro, &step);
    } else {
        fail_expected(p, macro->is_for_types ? "`require`, `add`, `consume`, `rewrite` or `emit`"
                                             : "`require`, `add`, `consume`, `rewrite`, `wrap` or `emit`");
    }
    step.span = span_from(p, start);
    return step;
}

// The declaration

// With a `where` before any `=`, it cannot be an equation of a function named `macro`.
bool at_macro(const Parser *p) {
    const Token *token = p->token + at_word(p, "repeatable");
    if (!token_is(token, "macro") || (token[1].kind != TOKEN_LOWER && !token_is_reserved_word(token[1].kind)))
        return false;
    token++;
    for (int depth = 0; (++token)->kind != TOKEN_WHERE; depth += token_nesting(token->kind))
        if (token->kind == TOKEN_END || layout_cuts(p, token) || (depth == 0 && token->kind == TOKEN_EQUALS))
            return false;
    return true;
}

static void declare_macro(Parser *p, AstMacro *macro) {
    const AstMacro *first = macro_declared(p->context->symbols, p->module, macro->name);
    if (!first && !attribute_is_builtin(macro->name)) {
        VEC_PUSH(p->arena, &p->module->macros, macro);
        map_put(p->arena, &p->module->macros_by_name, symbol_of(p->context->symbols, macro->name)->id, macro);
        return;
    }
    Diag *diag = diag_error(
        p->context->diags, "duplicate-name", macro->name_span,
        first ? "the macro `%s` is defined twice" : "`%s` is an attribute of the compiler's", macro->name);
    if (first) diag_label(diag, first->name_span, "first defined here");
    diag_help(diag, "give this macro another name");
}

// ["repeatable"] "macro" name {parameter} "on" ("function" [lower] | "type" [Upper]) "where" block(step)
void parse_macro(Parser *p, const Block *block, const Preamble *preamble) {
    decode_attributes(p, preamble->attributes, PLACE_OTHER);
    const Token *start = p->token;
    AstMacro *macro = ARENA_NEW(p->arena, AstMacro, .home = p->module, .is_public = preamble->public.present,
                                .is_repeatable = accept_word(p, "repeatable"));
    const Token *name = advance(p) + 1;
    macro->name = arena_format(p->arena, "%s", parse_attribute_name(p));
    macro->name_span = span_from(p, name);
    if (strchr(macro->name, '.')) fail(p, "syntax", macro->name_span, "a macro's name cannot hold a dot");
    while (at(p, TOKEN_LEFT_PAREN))
        VEC_PUSH(p->arena, &macro->parameters, parse_parameter(p, macro));
    bool has_place = accept_word(p, "on") && (at_word(p, "function") || at_word(p, "type"));
    if (!has_place) fail_expected(p, "`on function` or `on type`");
    macro->is_for_types = token_is(advance(p), "type");
    if (!at(p, TOKEN_WHERE))
        macro->subject = expect_new_name(p, macro, macro->is_for_types ? TOKEN_UPPER : TOKEN_LOWER).symbol;
    expect(p, TOKEN_WHERE);

    uint32_t errors = p->context->diags->errors;
    bool was_in_template = p->in_template;
    p->in_template = true;
    for (Block steps = block_open(p, BLOCK_PLAIN); block_next(p, &steps);)
        VEC_PUSH(p->arena, &macro->steps, parse_step(p, macro));
    p->in_template = was_in_template;
    macro->span = span_from(p, start);
    macro->broken = !block_end_item(p, block) || p->context->diags->errors > errors;
    declare_macro(p, macro);
}
