#include "driver/session.h"

#include "syntax/container.h"
#include "syntax/parse.h"
#include "syntax/token.h"
#include "types/instance.h"

#include <ctype.h>
#include <string.h>

// It is a function of `()`, so that the compiler does not compute it as it would a constant.
#define EXPRESSION "expression'"

static const Source *input_source(Context *context, const char *text) {
    return source_add(context->sources, "<input>", text_of(text), false);
}

// Reading

enum : uint32_t { PARSES = UINT32_MAX };

// The offset of the first syntax error. A signature that lacks its equations fails at the end of the text.
static uint32_t first_fault(const char *text, InputKind kind) {
    Context *context = context_create();
    if (kind == INPUT_EXPRESSION)
        parse_expression(context, input_source(context, text));
    else
        parse_module(context, input_source(context, text));
    uint32_t first = PARSES;
    VEC_EACH (diag, context->diags->items) {
        bool is_open = strcmp((*diag)->code, "missing-definition") == 0;
        uint32_t at = is_open ? (uint32_t)strlen(text) : (*diag)->primary.span.start;
        if ((*diag)->severity == SEVERITY_ERROR && at < first) first = at;
    }
    context_destroy(context);
    return first;
}

// The same, but the length of the text where one more line would put the error off.
static uint32_t reach(Arena *arena, const char *text, InputKind kind) {
    uint32_t fault = first_fault(text, kind), length = (uint32_t)strlen(text);
    if (fault >= length) return fault;
    return first_fault(arena_format(arena, "%s\n%*s x", text, (int)length, ""), kind) > fault ? length
                                                                                              : fault;
}

// The `x` of a text that starts `x <-`, which is then blanked so that columns stay; or null.
static const char *take_bound_name(Arena *arena, const char **text) {
    Context *context = context_create();
    const Source *source = input_source(context, *text);
    const Token *tokens = lex(context, context->arena, source->id, source->text, &(SpanList){});
    const char *name = nullptr;
    if (tokens[0].kind == TOKEN_LOWER && !tokens[0].qualifier && tokens[1].kind == TOKEN_LEFT_ARROW) {
        name = arena_format(arena, "%s", tokens[0].symbol->text);
        *text = arena_format(arena, "%*s%s", (int)tokens[1].end, "", source->text.bytes + tokens[1].end);
    }
    context_destroy(context);
    return name;
}

bool input_ends_within_text(const char *text) {
    Context *context = context_create();
    const Source *source = input_source(context, text);
    const Token *token = lex(context, context->arena, source->id, source->text, &(SpanList){});
    while (token->kind != TOKEN_END && token->kind != TOKEN_ERROR)
        token++;
    bool is_open = token->kind == TOKEN_ERROR && strcmp(token->fault->code, "unterminated") == 0
                   && has_prefix(source->text.bytes + token->start, "\"\"\"");
    context_destroy(context);
    return is_open;
}

Input input_read(Arena *arena, const char *text) {
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text = arena_format(arena, "%.*s", (int)length, text);
    const char *bound = take_bound_name(arena, &text), *start = text + strspn(text, " \t");
    uint32_t as_expression = reach(arena, text, INPUT_EXPRESSION);
    if (bound) return (Input){INPUT_EXPRESSION, text, as_expression == strlen(text), bound};
    if (as_expression != PARSES && has_prefix(start, "let ")) {
        const char *bare = arena_format(arena, "%*s%s", (int)(start - text) + 4, "", start + strlen("let "));
        if (reach(arena, bare, INPUT_DEFINITIONS) >= as_expression) text = bare;
    }
    uint32_t as_definitions = reach(arena, text, INPUT_DEFINITIONS);
    bool is_signature = first_fault(text, INPUT_DEFINITIONS) == length;
    bool defines = is_signature || as_definitions >= as_expression;
    uint32_t fault = defines ? as_definitions : as_expression;
    if (has_prefix(start, "var ") || (fault < length && has_prefix(text + fault, "<-")))
        return (Input){INPUT_STATEMENT, text};
    bool opens_block = length > strlen(" where") && strcmp(text + length - strlen(" where"), " where") == 0;
    return (Input){defines ? INPUT_DEFINITIONS : INPUT_EXPRESSION, text, opens_block || fault == length};
}

// Merging

typedef enum { KEY_VALUE, KEY_TYPE, KEY_FIXITY, KEY_REWRITE, KEY_INSTANCE, KEY_CONTAINER } KeySpace;

// The parts are visited newest first, and each keeps the names that no newer one has claimed.
typedef struct {
    Arena *arena;
    Map claims; // To the part.
    const AstModule *part;
} Merger;

static uint64_t key_of(KeySpace space, Symbol name) {
    return map_key_pair(space, name ? name->id : 0);
}

static bool is_superseded(const Merger *merger, uint64_t key) {
    const AstModule *owner = map_get(&merger->claims, key);
    return owner && owner != merger->part;
}

static bool claim(Merger *merger, uint64_t key) {
    if (is_superseded(merger, key)) return false;
    map_put(merger->arena, &merger->claims, key, merger->part);
    return true;
}

// An instance goes with the type or the signature that it was written for.
static bool claim_instance(Merger *merger, const AstInstance *instance) {
    if (instance->head.arguments.len == 0) return true;
    const AstType *type = instance->head.arguments.items[0];
    if (type->kind == AST_TYPE_APPLY) type = type->as.apply.head;
    uint64_t of_type = key_of(KEY_TYPE, type->kind == AST_TYPE_NAME ? type->as.name.symbol : nullptr);
    Symbol signature = instance->head.signature.symbol;
    return !is_superseded(merger, of_type) && !is_superseded(merger, key_of(KEY_TYPE, signature))
           && claim(merger, hash_combine(key_of(KEY_INSTANCE, signature), of_type));
}

#define MERGE(list, keeps)      \
    VEC_EACH (item, part->list) \
        if (keeps) VEC_PUSH(merger->arena, &merged->list, *item)

static void merge_values(Merger *merger, AstModule *merged, const AstModule *part) {
    MERGE(bindings, claim(merger, key_of(KEY_VALUE, (*item)->name.symbol)));
    MERGE(foreign_imports, claim(merger, key_of(KEY_VALUE, (*item)->name.symbol)));
    MERGE(foreign_exports, claim(merger, key_of(KEY_VALUE, (*item)->name.symbol)));
    MERGE(globals, claim(merger, key_of(KEY_VALUE, (*item)->name.symbol)));
}

static void merge(Merger *merger, AstModule *merged, const AstModule *part) {
    merger->part = part;
    merged->incomplete |= part->incomplete;
    merge_values(merger, merged, part);
    MERGE(imports, true);
    MERGE(fixities, claim(merger, key_of(KEY_FIXITY, item->name.symbol)));
    MERGE(types, claim(merger, key_of(KEY_TYPE, (*item)->name.symbol)));
    MERGE(signatures, claim(merger, key_of(KEY_TYPE, (*item)->name.symbol)));
    MERGE(instances, claim_instance(merger, *item));
    MERGE(containers, claim(merger, key_of(KEY_CONTAINER, (*item)->name.symbol)));
    MERGE(rewrites, claim(merger, key_of(KEY_REWRITE, (*item)->name.symbol)));
}

// Opening

static const AstModule *expression_module(Context *context, const Source *source) {
    Arena *arena = context->arena;
    Span span = {source->id, 0, (uint32_t)source->text.len};
    AstClause clause = {.span = span};
    VEC_PUSH(arena, &clause.patterns, ARENA_NEW(arena, AstPattern, AST_PATTERN_TUPLE, span));
    VEC_PUSH(arena, &clause.guards, (AstGuard){.body = parse_expression(context, source), .span = span});
    AstName name = {.symbol = symbol_of(context->symbols, EXPRESSION), .span = span};
    AstBinding *binding = ARENA_NEW(arena, AstBinding, name, .is_public = true, .span = span);
    VEC_PUSH(arena, &binding->clauses, clause);
    AstModule *module = ARENA_NEW(arena, AstModule, source->id);
    VEC_PUSH(arena, &module->bindings, binding);
    return module;
}

static const Source *write_root(Context *context, Symbol module, const Input *input, const char *sink) {
    Buffer root = {.arena = context->arena};
    buffer_format(&root, "module Cinch.Prompt where\nimport qualified %s as Session\n", module->text);
    if (input && input->kind == INPUT_EXPRESSION)
        buffer_format(&root, "main :: IO ()\nmain = %s (Session." EXPRESSION " ())\n", sink);
    return source_add(context->sources, "<prompt>", buffer_text(&root), false);
}

int session_open(Compilation *compilation, const Session *session, const Input *input, const char *sink,
                 SessionSources *sources) {
    Context *context = compilation->context;
    Loader *loader = &compilation->loader;
    int error = session->file ? loader_open(loader, context, session->file) : 0;
    if (error) return error;
    if (!session->file) {
        loader_open_project(loader, context, project_read(context, ""));
        if (!loader->project.path) VEC_PUSH(context->arena, &loader->folders, "");
    }

    const Source *newest = input_source(context, input ? input->text : "");
    const AstModule *file = loader->root;
    AstModule *merged = ARENA_NEW(context->arena, AstModule, file ? file->source : newest->id);
    Merger merger = {context->arena};
    bool is_expression = input && input->kind == INPUT_EXPRESSION;
    merge(&merger, merged,
          is_expression ? expression_module(context, newest) : parse_module(context, newest));
    for (uint32_t i = session->definitions.len; i-- > 0;)
        merge(&merger, merged, parse_module(context, input_source(context, session->definitions.items[i])));
    if (file) merge(&merger, merged, file);
    VEC_EACH (container, merged->containers)
        map_put(context->arena, &merged->containers_by_name, (*container)->name.symbol->id, *container);

    Symbol name = file && file->name.symbol ? file->name.symbol : symbol_of(context->symbols, "Main");
    map_put(context->arena, &loader->parsed, name->id, merged);
    const Source *root = write_root(context, name, input, sink);
    loader->root = parse_module(context, root);
    *sources = (SessionSources){input ? newest->id : merged->source, root->id, merged};
    return 0;
}

Scheme session_expression_type(const Compilation *compilation) {
    VEC_EACH (definition, compilation->program->root->imports.items[0]->definitions) {
        if (strcmp((*definition)->name->text, EXPRESSION) != 0) continue;
        Scheme scheme = (*definition)->scheme;
        scheme.effect = function_effect(scheme.type);
        scheme.type = function_result(scheme.type);
        return scheme;
    }
    internal_error("the session has no expression");
}

// Keeping a value

static bool has_literals(const Program *program, const Type *type) {
    Builtin builtin = type->data->builtin;
    return builtin == BUILTIN_INTEGER || builtin == BUILTIN_FLOAT || builtin == BUILTIN_CHAR
           || builtin == BUILTIN_STRING || type->data->is_tuple || type->data == program->items.list
           || type == types_builtin(program->types)->boolean || type == types_builtin(program->types)->unit;
}

// A type's parameters are passed over, since its arguments are visited.
static const Type *unwritable_part(const Program *program, Map *seen, const Type *type) {
    if (type->kind == TYPE_PARAM) return nullptr;
    if (type->kind != TYPE_DATA) return type;
    const Type *part = nullptr;
    VEC_EACH (arg, type->args)
        if (!part) part = unwritable_part(program, seen, *arg);
    if (part || has_literals(program, type) || map_get(seen, map_key(type->data))) return part;
    map_put(program->context->arena, seen, map_key(type->data), type);
    const Class *show = program->items.text_append->scheme.constraints.items[0].class;
    InstanceList shows = class_instances(show, type->data);
    if (shows.len != 1 || !shows.items[0]->derived || class_instances(program->items.drop, type->data).len)
        return type;
    VEC_EACH (constructor, type->data->constructors)
        VEC_EACH (field, constructor->fields)
            if (!part) part = unwritable_part(program, seen, field->type);
    return part;
}

const Type *session_unwritable_part(const Program *program, const Type *type) {
    return unwritable_part(program, &(Map){}, type);
}
