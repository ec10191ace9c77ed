#include "syntax/parse.h"

#include "syntax/contained.h"
#include "syntax/derive.h"
#include "syntax/expand.h"
#include "syntax/grammar.h"
#include "syntax/lookalikes.h"

#include <string.h>
#include <utf8proc.h>

// What is wrong with the bytes at `at`, or null. `length` becomes that of the character there.
static const char *encoding_fault(const char *at, const char *end, size_t *length) {
    *length = 1;
    if (*at == '\0') return "this file holds a zero byte, so it is not UTF-8 text";
    if (*at == '\r' && at + 1 < end && at[1] != '\n') return "this line ends in a carriage return alone";
    if ((unsigned char)*at < 0x80) return nullptr;
    utf8proc_int32_t code_point;
    utf8proc_ssize_t decoded = utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &code_point);
    if (decoded < 0) return "this file is not valid UTF-8";
    *length = (size_t)decoded;
    return nullptr;
}

static bool check_encoding(Context *context, const Source *source) {
    const char *text = source->text.bytes, *end = text + source->text.len;
    size_t length;
    for (const char *at = text; at < end; at += length) {
        const char *fault = encoding_fault(at, end, &length);
        if (!fault) continue;
        if (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0)
            fault = "this file is in UTF-16";
        uint32_t offset = (uint32_t)(at - text);
        Diag *diag = diag_error(context->diags, "source-encoding", (Span){source->id, offset, offset + 1},
                                "%s", fault);
        diag_help(diag, "save it as UTF-8, with LF or CRLF line endings");
        return false;
    }
    return true;
}

// Adds the declarations to `module`.
static void parse_tokens(Context *context, Arena *scratch, AstModule *module, const Token *tokens,
                         Span origin) {
    Parser parser = {context, context->arena, scratch,          module,
                     tokens,  tokens,         .origin = origin, .unheard = &(Diags){.arena = scratch}};
    parse_declarations(&parser);
}

static void name_members(Context *context, Arena *scratch, Token *token, Symbol container) {
    for (; token->kind != TOKEN_END; token++) {
        if ((token->kind != TOKEN_LOWER && token->kind != TOKEN_UPPER) || !token->qualifier) continue;
        bool is_case = symbol_is(token->qualifier, "Case");
        if (!is_case && !symbol_is(token->qualifier, "Self")) continue;
        if (is_case) token->kind = TOKEN_UPPER;
        token->qualifier = nullptr;
        token->symbol =
            symbol_of(context->symbols, arena_format(scratch, "%s.%s", container->text, token->symbol->text));
    }
}

// Text that the compiler wrote, perhaps for a container.
static AstModule parse_generated(Context *context, Arena *scratch, SourceId source, Text text, Span origin,
                                 Symbol container) {
    AstModule generated = {.source = source};
    Token *tokens = lex(context, scratch, source, text, &(SpanList){});
    if (container) name_members(context, scratch, tokens, container);
    parse_tokens(context, scratch, &generated, tokens, origin);
    return generated;
}

static void adopt(Arena *arena, AstModule *module, const AstModule *generated) {
    VEC_EACH (type, generated->types)
        VEC_PUSH(arena, &module->types, *type);
    VEC_EACH (binding, generated->bindings)
        VEC_PUSH(arena, &module->bindings, *binding);
    VEC_EACH (instance, generated->instances) {
        (*instance)->derived = true;
        VEC_PUSH(arena, &module->instances, *instance);
    }
}

static void expand_container(Context *context, Arena *scratch, AstModule *module,
                             const AstContainer *container) {
    bool is_machine = container->kind == CONTAINER_FSM;
    if (is_machine) machine_check(context->diags, scratch, container);
    Text text = (is_machine ? machine_text : supervision_text)(scratch, container);
    AstModule generated =
        parse_generated(context, scratch, module->source, text, container->name.span, container->name.symbol);
    if (!is_machine) supervision_fill(context, container, generated.bindings);
    adopt(context->arena, module, &generated);
}

bool parse_outline(Context *context, const Source *source, Outline *outline) {
    if (!check_encoding(context, source)) return false;
    Arena *arena = context->arena;
    uint32_t errors = context->diags->errors;
    *outline = (Outline){};
    const Token *tokens = outline->tokens = lex(context, arena, source->id, source->text, &outline->comments);
    while (tokens[outline->token_count++].kind != TOKEN_END) {
    }
    outline->roles = ARENA_ARRAY(arena, Role, outline->token_count);
    Parser parser = {context,
                     arena,
                     arena,
                     ARENA_NEW(arena, AstModule, .source = source->id),
                     tokens,
                     tokens,
                     .unheard = &(Diags){.arena = arena},
                     .outline = outline};
    outline_open(&parser, FORM_MODULE, tokens);
    parse_declarations(&parser);
    outline_close(&parser);
    return context->diags->errors == errors;
}

static void expand_deriving(Context *context, Arena *scratch, AstModule *module, const AstTypeDecl *type) {
    VEC_EACH (signature, type->deriving) {
        Text text = derive_instance(scratch, context->diags, type, *signature);
        if (!text.len) continue;
        AstModule generated =
            parse_generated(context, scratch, module->source, text, signature->span, nullptr);
        adopt(context->arena, module, &generated);
    }
}

AstModule *parse_module_with(Context *context, const Source *source, MacroHost host) {
    AstModule *module = ARENA_NEW(context->arena, AstModule, .source = source->id);
    module->incomplete = !check_encoding(context, source);
    if (module->incomplete) return module;
    Arena *scratch = arena_create();
    SpanList comments = {};
    const Token *tokens = lex(context, scratch, source->id, source->text, &comments);
    VEC_EACH (comment, comments)
        VEC_PUSH(context->arena, &module->comments, *comment);
    lookalikes_check(context->diags, scratch, source, tokens);
    tokens = expand_macros(context, scratch, module, tokens, host);
    parse_tokens(context, scratch, module, tokens, (Span){});
    supervision_check(context->diags, scratch, module);
    VEC_EACH (container, module->containers)
        expand_container(context, scratch, module, *container);
    VEC_EACH (type, module->types)
        expand_deriving(context, scratch, module, *type);
    arena_destroy(scratch);
    return module;
}

AstModule *parse_module(Context *context, const Source *source) {
    return parse_module_with(context, source, (MacroHost){});
}

AstExpr *parse_expression(Context *context, const Source *source) {
    AstExpr *error = ARENA_NEW(context->arena, AstExpr, AST_EXPR_ERROR, {source->id});
    if (!check_encoding(context, source)) return error;
    Arena *scratch = arena_create();
    const Token *tokens = lex(context, scratch, source->id, source->text, &(SpanList){});
    Parser parser = {context,
                     context->arena,
                     scratch,
                     &(AstModule){source->id},
                     tokens,
                     tokens,
                     .unheard = &(Diags){.arena = scratch}};
    AstExpr *expr = parse_expr(&parser);
    if (!at(&parser, TOKEN_END)) fail_expected(&parser, "the end of the expression");
    arena_destroy(scratch);
    return parser.failed ? error : expr;
}
