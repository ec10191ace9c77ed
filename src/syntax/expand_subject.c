// The declaration that macros stand on: taking it apart, wrapping it, and writing it out again.
#include "syntax/expander.h"

#include <string.h>

static Token name_token(const Declaration *declaration) {
    const Token *token = declaration->body;
    Span span = declaration->name.span;
    while (token + 1 < declaration->end
           && (token->start != span.start || token->symbol != declaration->name.symbol))
        token++;
    return *token;
}

// A weight before an equation is that equation's own.
static bool is_shared(const MacroSubject *subject, const Declaration *declaration,
                      const WrittenAttribute *attribute) {
    return declaration == subject->head
           || (declaration == subject->equations.items[0] && !attribute_is_weight(attribute));
}

const Declaration *subject_gather(Expander *expander, MacroSubject *subject, const Declaration *first,
                                  const Declaration *end) {
    subject->name = name_token(first);
    const Declaration *next = first;
    if (first->kind != DECLARATION_EQUATION) subject->head = next++;
    for (; first->kind != DECLARATION_TYPE && next < end && next->kind == DECLARATION_EQUATION
           && next->name.symbol == first->name.symbol;
         next++)
        VEC_PUSH(expander->arena, &subject->equations, next);
    for (const Declaration *declaration = first; declaration < next; declaration++)
        VEC_EACH (attribute, declaration->attributes)
            if (is_shared(subject, declaration, attribute))
                VEC_PUSH(expander->arena, &subject->attributes, *attribute);
    return next;
}

// Wrapping

static AstMode mode_of(const AstType *type) {
    while (type->kind == AST_TYPE_NAMED || type->kind == AST_TYPE_REFINED)
        type = type->as.refined.type;
    if (type->kind == AST_TYPE_MODE) return type->as.mode.mode;
    const AstType *head = type->kind == AST_TYPE_APPLY ? type->as.apply.head : type;
    if (head->kind != AST_TYPE_NAME) return AST_MODE_SINK;
    return symbol_is(head->as.name.symbol, "Mut")   ? AST_MODE_INOUT
           : symbol_is(head->as.name.symbol, "Ref") ? AST_MODE_BORROW
                                                    : AST_MODE_SINK;
}

static void add_parameter(const Expander *expander, MacroSubject *subject, AstMode mode,
                          AstPatternList patterns) {
    uint32_t index = subject->parameters.len;
    const AstPattern *pattern = index < patterns.len ? patterns.items[index] : nullptr;
    Token name =
        token_near(subject->name, TOKEN_LOWER,
                   marked_name(expander, symbol_of(expander->context->symbols, "argument"), index + 1));
    bool is_named = pattern && pattern->kind == AST_PATTERN_VARIABLE
                    && pattern->as.variable.symbol != subject->name.symbol;
    VEC_PUSH(expander->arena, &subject->parameters,
             (WrapperParameter){name, is_named ? pattern->as.variable.symbol : nullptr, mode});
}

// A capability is passed from scope, so it needs no name.
static void find_parameters(const Expander *expander, MacroSubject *subject) {
    AstPatternList patterns = subject->equations.items[0]->patterns;
    const AstScheme *scheme = subject->head ? subject->head->signature : nullptr;
    const AstType *type = !scheme              ? nullptr
                          : scheme->capability ? scheme->type->as.function.result
                                               : scheme->type;
    if (scheme && scheme->capability) patterns.len = 0;
    for (; type && type->kind == AST_TYPE_FUNCTION; type = type->as.function.result)
        add_parameter(expander, subject, mode_of(type->as.function.parameter), patterns);
    while (subject->parameters.len < patterns.len)
        add_parameter(expander, subject, AST_MODE_SINK, patterns);
}

TokenList *subject_wrap(const MacroUse *use, const MacroStep *step) {
    Expander *expander = use->expander;
    MacroSubject *subject = use->subject;
    if (subject->equations.len == 0) {
        Diag *diag = diag_error(expander->context->diags, "misplaced-attribute", use->attribute.span,
                                "`%s` wraps a function, but the equations of `%s` do not follow",
                                use->macro->name, subject->name.symbol->text);
        diag_label(diag, step->span, "it wraps here");
        diag_help(diag, "put the equations directly after the signature");
        return nullptr;
    }
    if (subject->wrappers.len == 0) find_parameters(expander, subject);
    if (subject->head) expander->tokens_left -= subject->head->end - subject->head->body;
    VEC_PUSH(expander->arena, &subject->inner_names,
             marked_name(expander, subject->name.symbol, ++expander->marks));
    VEC_PUSH(expander->arena, &subject->wrappers, (TokenList){});
    return &VEC_LAST(subject->wrappers);
}

// Writing

void append_run(const Expander *expander, TokenList *out, TokenRun run) {
    for (const Token *token = run.first; token < run.end; token++)
        VEC_PUSH(expander->arena, out, *token);
}

static void start_line(const Expander *expander, Token *token) {
    token->starts_line = token->spaced = true;
    token->column = expander->column;
}

static void write_attribute(const Expander *expander, const WrittenAttribute *attribute, TokenList *out) {
    uint32_t first = out->len;
    append_run(expander, out, attribute->tokens);
    for (uint32_t i = first; i < out->len; i++)
        out->items[i].starts_line = false;
    start_line(expander, &out->items[first]);
}

// These would be true of any wrapper, or of none.
static bool speaks_of_equations(const WrittenAttribute *attribute) {
    static const char *const NAMES[] = {"recursion",      "max-complexity", "max-lines", "assert-min",
                                        "checked-params", "deny-warnings",  "move-only"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (strcmp(attribute->name, NAMES[i]) == 0) return true;
    return false;
}

static void write_declaration(const Expander *expander, const MacroSubject *subject,
                              const Declaration *declaration, Symbol name, TokenList *out) {
    VEC_EACH (attribute, declaration->attributes)
        if (!is_shared(subject, declaration, attribute)) write_attribute(expander, attribute, out);
    uint32_t first = out->len;
    bool is_renamed = name != subject->name.symbol;
    append_run(expander, out,
               (TokenRun){declaration->body + (is_renamed && declaration->is_public), declaration->end});
    start_line(expander, &out->items[first]);
    Token own = name_token(declaration), *token = &out->items[first];
    while (token->start != own.start || token->symbol != own.symbol)
        token++;
    token->symbol = name;
}

static bool is_variable(const Token *token, Symbol name, SourceId source) {
    return token->kind == TOKEN_LOWER && token->symbol == name && token->source == source && !token->qualifier
           && !token->is_field;
}

// A parameter has the name that the first equation gives it, for debuggers and for assertions that name it,
// unless it would then hide a name that the macro was given or has joined.
static void name_parameter(const WrapperParameter *parameter, Token *first, const Token *end) {
    SourceId source = parameter->name.source;
    if (!parameter->written) return;
    for (const Token *token = first; token < end; token++)
        if (is_variable(token, parameter->written, source)) return;
    for (Token *token = first; token < end; token++)
        if (is_variable(token, parameter->name.symbol, source)) token->symbol = parameter->written;
}

static void write_wrapper(const Expander *expander, const MacroSubject *subject, TokenList body, Symbol name,
                          TokenList *out) {
    uint32_t first = out->len;
    append_name(expander, out, token_near(subject->name, subject->name.kind, name));
    start_line(expander, &out->items[first]);
    VEC_EACH (parameter, subject->parameters)
        VEC_PUSH(expander->arena, out, parameter->name);
    VEC_PUSH(expander->arena, out, token_near(subject->name, TOKEN_EQUALS, nullptr));
    append_run(expander, out, (TokenRun){body.items, body.items + body.len});
    VEC_EACH (parameter, subject->parameters)
        name_parameter(parameter, out->items + first, out->items + out->len);
}

// Layer 0 is the equations, and the last has the subject's own name.
void subject_write(const Expander *expander, const MacroSubject *subject, TokenList *out) {
    uint32_t outermost = subject->wrappers.len;
    for (uint32_t layer = outermost + 1; layer-- > 0;) {
        Symbol name = layer == outermost ? subject->name.symbol : subject->inner_names.items[layer];
        VEC_EACH (attribute, subject->attributes)
            if (layer == (speaks_of_equations(attribute) ? 0 : outermost))
                write_attribute(expander, attribute, out);
        if (subject->head) write_declaration(expander, subject, subject->head, name, out);
        if (layer > 0) {
            write_wrapper(expander, subject, subject->wrappers.items[layer - 1], name, out);
            continue;
        }
        VEC_EACH (equation, subject->equations)
            write_declaration(expander, subject, *equation, name, out);
    }
}
