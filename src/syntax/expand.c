#include "syntax/expander.h"

#include <string.h>

// What an expansion is charged besides its tokens.
enum { TOKENS_PER_USE = 10, MAX_NAMED_USES = 6 };

// A parser of tokens that will be parsed again, and so keeps its errors to itself.
static Parser silent_parser(const Expander *expander, const Token *tokens) {
    Arena *arena = expander->arena;
    Context *context = arena_copy(arena, expander->context, sizeof *context);
    context->diags = ARENA_NEW(arena, Diags, arena);
    return (Parser){context,
                    arena,
                    arena,
                    ARENA_NEW(arena, AstModule, .source = expander->module->source),
                    tokens,
                    tokens,
                    .unheard = context->diags,
                    .declarations = ARENA_NEW(arena, struct Declarations)};
}

static const Token *terminated(const Expander *expander, TokenList *tokens) {
    VEC_PUSH(expander->arena, tokens, token_near(VEC_LAST(*tokens), TOKEN_END, nullptr));
    return tokens->items;
}

static uint32_t name_id(const Expander *expander, const char *name) {
    return symbol_of(expander->context->symbols, name)->id;
}

// Attributes

static Text token_text(const Expander *expander, const Token *token) {
    SourceId source = token->source ? token->source : expander->module->source;
    return span_text(expander->context->sources, (Span){source, token->start, token->end});
}

static bool is_repetition(const Expander *expander, const MacroSubject *subject, TokenRun added) {
    VEC_EACH (attribute, subject->attributes) {
        const Token *old = attribute->tokens.first, *new = added.first;
        while (old < attribute->tokens.end && new < added.end && !old->is_made && !new->is_made
               && text_equal(token_text(expander, old), token_text(expander, new)))
            old++, new++;
        if (new == added.end && attribute_is_builtin(attribute->name)) return true;
    }
    return false;
}

static void add_attributes(const MacroUse *use, const MacroStep *step) {
    Expander *expander = use->expander;
    TokenList tokens = {};
    instantiate(use, step, &tokens);
    if (tokens.len == 0) return;
    VEC_EACH (token, tokens)
        token->starts_line = false;
    Parser parser = silent_parser(expander, terminated(expander, &tokens));
    WrittenAttributes added = parse_attributes(&parser);
    VEC_EACH (attribute, added) {
        if (is_repetition(expander, use->subject, attribute->tokens)) continue;
        VEC_PUSH(expander->arena, &use->subject->attributes, *attribute);
        map_put(expander->arena, &use->subject->written, name_id(expander, attribute->name), use->macro);
    }
}

// An attribute that is not the compiler's belongs to one macro.
static bool may_claim(const MacroUse *use, const MacroStep *step) {
    Expander *expander = use->expander;
    uint32_t id = name_id(expander, step->attribute);
    if (attribute_is_builtin(step->attribute) || !map_get(&use->subject->written, id)) return true;
    const AstMacro *rival = map_get(&use->subject->consumed, id);
    if (!rival) rival = find_macro(expander, step->attribute, use->attribute.span);
    map_put(expander->arena, &use->subject->consumed, id, use->macro);
    if (!rival || rival == use->macro || rival->broken) return true;
    Diag *diag = diag_error(expander->context->diags, "ambiguous-name", use->attribute.span,
                            "the macros `%s` and `%s` both claim the attribute `%s`", use->macro->name,
                            rival->name, step->attribute);
    diag_label(diag, step->span, "this takes it");
    diag_label(diag, rival->name_span, "and so does this");
    diag_help(diag, "rename the attribute in one of them");
    return false;
}

static void rewrite_attribute(MacroUse use, const MacroStep *step, const WrittenAttribute *attribute) {
    Expander *expander = use.expander;
    uint32_t wanted = step->binders.len;
    if (wanted > 0 && wanted != attribute->arguments.len) {
        Diag *diag = diag_error(expander->context->diags, "attribute-argument", attribute->span,
                                "`%s` takes %u argument%s", attribute->name, wanted, plural(wanted));
        diag_label(diag, step->span, "as the macro `%s` says here", use.macro->name);
        return;
    }
    VEC_UNSHARE(expander->arena, &use.arguments);
    for (uint32_t i = 0; i < wanted; i++)
        VEC_PUSH(expander->arena, &use.arguments,
                 (MacroArgument){step->binders.items[i].symbol, attribute->arguments.items[i].tokens});
    add_attributes(&use, step);
}

static void rewrite_attributes(const MacroUse *use, const MacroStep *step) {
    Expander *expander = use->expander;
    if (strcmp(step->attribute, "no-macros") == 0) return; // It is there to refuse this very use.
    WrittenAttributes kept = {}, taken = {};
    VEC_EACH (attribute, use->subject->attributes)
        VEC_PUSH(expander->arena, strcmp(attribute->name, step->attribute) == 0 ? &taken : &kept, *attribute);
    use->subject->attributes = kept;
    if (!may_claim(use, step)) return;
    VEC_EACH (attribute, taken)
        rewrite_attribute(*use, step, attribute);
}

// Uses

static bool run_step(const MacroUse *use, const MacroStep *step) {
    TokenList *out = &use->subject->emitted;
    uint32_t first = out->len;
    switch (step->kind) {
    case MACRO_REQUIRE:
        return meets_requirement(use, step);
    case MACRO_ADD:
        add_attributes(use, step);
        break;
    case MACRO_REWRITE:
        rewrite_attributes(use, step);
        break;
    case MACRO_WRAP:
        if (!(out = subject_wrap(use, step))) return false;
        instantiate(use, step, out);
        break;
    case MACRO_EMIT:
        instantiate(use, step, out);
        out->items[first].starts_line = true;
        break;
    }
    return true;
}

static void give_up(const MacroUse *use, bool is_too_deep) {
    Expander *expander = use->expander;
    const Sources *sources = expander->context->sources;
    Vec(const char *) names = {};
    for (const MacroExpansion *at = source_get(sources, use->source)->expansion; at;
         at = source_get(sources, at->use.source)->expansion)
        VEC_PUSH(expander->arena, &names, at->macro);
    Buffer chain = {.arena = expander->arena};
    for (uint32_t i = 0; i < names.len && i <= MAX_NAMED_USES; i++)
        buffer_format(&chain, "%s%s", i ? " -> " : "",
                      i < MAX_NAMED_USES ? names.items[names.len - 1 - i] : "...");
    Diag *diag = diag_error(expander->context->diags, "macro-limit", use->attribute.span,
                            is_too_deep ? "macros lead to macros more than %d levels deep"
                                        : "the macros of this module make more than %d tokens",
                            is_too_deep ? MACRO_MAX_DEPTH : MACRO_MAX_TOKENS);
    diag_note(diag, "the chain of macros: %s", buffer_text(&chain).bytes);
    diag_help(diag, is_too_deep ? "a macro must not add or emit itself, directly or through others"
                                : "let the macros call shared functions, or split the module");
    expander->has_given_up = true;
}

static bool suits_subject(const MacroUse *use) {
    Expander *expander = use->expander;
    const AstMacro *macro = use->macro;
    const Declaration *head = use->subject->head;
    const Span *earlier = macro->is_repeatable ? nullptr : map_get(&use->subject->applied, map_key(macro));
    bool is_placed = macro->is_for_types == (head && head->kind == DECLARATION_TYPE);
    map_put(expander->arena, &use->subject->applied, map_key(macro),
            arena_copy(expander->arena, &use->attribute.span, sizeof(Span)));
    if (is_placed && !earlier) return true;
    Diag *diag = is_placed ? diag_error(expander->context->diags, "duplicate-attribute", use->attribute.span,
                                        "`%s` is given twice", macro->name)
                           : diag_error(expander->context->diags, "misplaced-attribute", use->attribute.span,
                                        "the macro `%s` stands on a %s", macro->name,
                                        macro->is_for_types ? "type" : "function");
    if (is_placed) diag_label(diag, *earlier, "also given here");
    diag_label(diag, macro->name_span, is_placed ? "it is not declared `repeatable`" : "declared here");
    return false;
}

// False if the use has an error, so that what it would have declared is missing.
static bool apply(Expander *expander, MacroSubject *subject, const AstMacro *macro,
                  WrittenAttribute attribute) {
    MacroUse use = {expander, macro, attribute, subject, .mark = ++expander->marks};
    if (macro->broken || expander->has_given_up || !suits_subject(&use)) return false;
    const Source *source =
        source_add_expansion(expander->context->sources, macro->home->source, macro->name, attribute.span);
    use.source = source->id;
    map_put(expander->arena, &expander->macros, use.source, macro);
    AstModule *module = expander->module;
    map_put(expander->context->arena, &module->expanded,
            map_key_pair(subject->name.source ? subject->name.source : module->source, subject->name.start),
            source->expansion);
    module->uses_imported_macros |= macro->home != expander->draft;
    expander->tokens_left -= TOKENS_PER_USE + subject->attributes.len;
    bool is_too_deep = source->expansion->depth > MACRO_MAX_DEPTH;
    if (is_too_deep || expander->tokens_left < 0) give_up(&use, is_too_deep);
    if (expander->has_given_up || !bind_arguments(&use)) return false;
    VEC_EACH (step, macro->steps)
        if (!run_step(&use, step)) return false;
    return true;
}

// The macro that is nearest to the declaration goes first, so the one that is written first is outermost.
static bool apply_nearest(Expander *expander, MacroSubject *subject) {
    WrittenAttributes *attributes = &subject->attributes;
    for (uint32_t i = attributes->len; i-- > 0;) {
        WrittenAttribute attribute = attributes->items[i];
        const AstMacro *macro = find_macro(expander, attribute.name, attribute.name_span);
        if (!macro) continue;
        memmove(&attributes->items[i], &attributes->items[i + 1], (--attributes->len - i) * sizeof attribute);
        if (!apply(expander, subject, macro, attribute))
            expander->module->incomplete |= macro->introduced.len > 0;
        return true;
    }
    return false;
}

// Declarations

static void expand_declarations(Expander *expander, const Parser *parsed, TokenList *out);

// Returns false, and writes nothing, if no macro stands on it.
static bool expand_subject(Expander *expander, MacroSubject *subject, TokenList *out) {
    VEC_EACH (attribute, subject->attributes)
        map_put(expander->arena, &subject->written, name_id(expander, attribute->name), subject);
    if (!apply_nearest(expander, subject)) return false;
    while (apply_nearest(expander, subject)) {
    }
    subject_write(expander, subject, out);
    if (subject->emitted.len == 0) return true;
    Parser parser = silent_parser(expander, terminated(expander, &subject->emitted));
    parse_declarations(&parser);
    expand_declarations(expander, &parser, out);
    return true;
}

// Appends all the tokens but the end.
static void expand_declarations(Expander *expander, const Parser *parsed, TokenList *out) {
    const Token *copied = parsed->first;
    const Declaration *end = parsed->declarations->list.items + parsed->declarations->list.len;
    for (const Declaration *first = parsed->declarations->list.items, *next; first < end; first = next) {
        next = first + 1;
        if (first->kind == DECLARATION_OTHER || !first->start->starts_line) continue;
        MacroSubject subject = {};
        next = subject_gather(expander, &subject, first, end);
        append_run(expander, out, (TokenRun){copied, first->start});
        copied = expand_subject(expander, &subject, out) ? next[-1].end : first->start;
    }
    for (; copied->kind != TOKEN_END; copied++)
        VEC_PUSH(expander->arena, out, *copied);
}

static bool opens_attribute(const Token *token) {
    return token->kind == TOKEN_ATTRIBUTE
           && (token[1].kind == TOKEN_LOWER || token[1].kind == TOKEN_UPPER
               || token_is_reserved_word(token[1].kind));
}

// The token after the attribute, if that is a macro; otherwise null.
static const Token *report_misplaced(Expander *expander, Parser *parser, const Token *opener) {
    const Token *after = opener + 1;
    for (int depth = 1; depth > 0; depth += token_nesting(after++->kind))
        if (after->kind == TOKEN_END || after->starts_line) return nullptr;
    parser->token = opener + 1;
    const char *name = parse_attribute_name(parser);
    Span span = span_from(parser, opener + 1);
    const AstMacro *macro = find_macro(expander, name, span);
    if (!macro || macro->broken) return macro ? after : nullptr;
    Diag *diag = diag_error(expander->context->diags, "misplaced-attribute", span,
                            "the macro `%s` can stand only on a top-level %s", macro->name,
                            macro->is_for_types ? "type" : "function");
    diag_label(diag, macro->name_span, "declared here");
    if (!macro->is_for_types)
        diag_help(diag, "put it on one, which a method or a local function can call, and which can call a "
                        "foreign import");
    expander->module->incomplete |= macro->introduced.len > 0;
    return after;
}

// The macros that are left, outside the templates, stand on what none can.
static void remove_misplaced(Expander *expander, TokenList *tokens) {
    Parser parser = silent_parser(expander, tokens->items);
    TokenList kept = {};
    bool in_macro = false;
    for (Token *token = tokens->items; token < tokens->items + tokens->len;) {
        parser.token = token + token_is(token, "pub");
        if (token->starts_line && token->column <= expander->column) in_macro = at_macro(&parser);
        Token *after = !in_macro && opens_attribute(token)
                           ? (Token *)report_misplaced(expander, &parser, token)
                           : nullptr;
        if (!after) VEC_PUSH(expander->arena, &kept, *token);
        if (after && !after->starts_line) {
            after->starts_line = token->starts_line;
            after->column = token->column;
        }
        token = after ? after : token + 1;
    }
    *tokens = kept;
}

static bool may_use_macros(const Expander *expander, const Token *tokens) {
    Parser parser = {};
    for (; tokens->kind != TOKEN_END; tokens++) {
        if (!opens_attribute(tokens)) continue;
        if (!parser.context) parser = silent_parser(expander, tokens);
        parser.token = tokens + 1;
        if (!attribute_is_builtin(parse_attribute_name(&parser))) return true;
    }
    return false;
}

const Token *expand_macros(Context *context, Arena *scratch, AstModule *module, const Token *tokens,
                           MacroHost host) {
    Expander expander = {context, scratch, host, module, .tokens_left = MACRO_MAX_TOKENS};
    if (!may_use_macros(&expander, tokens)) return tokens;
    Parser parser = silent_parser(&expander, tokens);
    parse_declarations(&parser);
    if (parser.declarations->list.len == 0) return tokens;
    expander.draft = parser.module;
    expander.column = parser.declarations->list.items[0].start->column;
    TokenList out = {};
    expand_declarations(&expander, &parser, &out);
    while (tokens->kind != TOKEN_END)
        tokens++;
    VEC_PUSH(scratch, &out, *tokens);
    remove_misplaced(&expander, &out);
    if (module->expanded.len)
        module->expanded_tokens = arena_copy(context->arena, out.items, out.len * sizeof(Token));
    return out.items;
}
