#include "types/editor/recall.h"

#include "types/checker.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const Source *source;
    Map faces; // From the hash of a function's name to the hash of what its callers know.
} Recall;

static bool is_in_name(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '\'' || byte & 0x80;
}

// Null unless it is a function of the top level, written out under a name that is a word.
static const AstBinding *plain_binding(const Recall *recall, const Definition *definition) {
    const AstBinding *binding = definition->state->binding;
    bool is_plain = binding && definition->kind == DEFINITION_FUNCTION && !definition->implements.definition
                    && !definition->is_generated && !definition->is_upgrade && !definition->expansion
                    && definition->span.source == recall->source->id && is_in_name(*definition->name->text);
    return is_plain ? binding : nullptr;
}

static Span signature_span(const AstBinding *binding) {
    return binding->signature ? span_join(binding->name.span, binding->signature->span) : (Span){};
}

static void add_face(Recall *recall, Checker *checker, Definition *definition, const AstBinding *binding) {
    if (!binding->signature) definition_check(checker, definition);
    Text type = binding->signature ? span_text(checker->program->context->sources, signature_span(binding))
                                   : text_of(scheme_show(recall->arena, definition->scheme));
    uint64_t face = hash_combine(hash_bytes(type.bytes, type.len), definition->arity);
    const char *name = definition->name->text;
    map_put(recall->arena, &recall->faces, hash_string(name), arena_copy(recall->arena, &face, sizeof face));
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (is_in_name(text[length]))
        length++;
    return length;
}

// Null unless the text starts with the name of a function.
static const uint64_t *face_at(const Recall *recall, const char *text) {
    return is_in_name(*text) ? map_get(&recall->faces, hash_bytes(text, name_length(text))) : nullptr;
}

// It goes by lines, since a function that does not parse has no span. Empty lines and comments are left out.
static uint64_t hash_all_but_functions(const Recall *recall) {
    uint64_t hash = 0;
    bool is_in_function = false;
    for (const char *line = recall->source->text.bytes; *line;) {
        size_t length = strcspn(line, "\n"), indent = strspn(line, " \t\r");
        if (indent < length && !has_prefix(line + indent, "-- ")) {
            bool is_public = has_prefix(line, "pub ");
            if (indent == 0) is_in_function = face_at(recall, is_public ? line + strlen("pub ") : line);
            if (!is_in_function) hash = hash_combine(hash, hash_bytes(line, length));
        }
        line += length + (line[length] == '\n');
    }
    return hash;
}

static uint64_t hash_imports(const Program *program) {
    uint64_t hash = 0;
    VEC_EACH (module, program->modules) {
        if ((*module)->standard || *module == program->root) continue;
        Text text = source_get(program->context->sources, (*module)->source)->text;
        hash = hash_combine(hash, hash_bytes(text.bytes, text.len));
    }
    return hash;
}

// Its own name is among its words, and so its own signature is in the hash.
static uint64_t hash_equations(const Recall *recall, Span span) {
    const char *text = recall->source->text.bytes;
    uint64_t hash = hash_bytes(text + span.start, span.end - span.start);
    for (size_t at = span.start; at < span.end; at += name_length(text + at) + 1) {
        const uint64_t *face = face_at(recall, text + at);
        if (face) hash = hash_combine(hash, *face);
    }
    return hash;
}

KeyedBodyList recall_bodies(Program *program, const Map *passed) {
    const Module *root = program->root;
    // The library's modules are loaded on demand, so no key could cover them.
    if (root->standard) return (KeyedBodyList){};
    Recall recall = {arena_create(), source_get(program->context->sources, root->source)};
    VEC_EACH (definition, root->definitions) {
        const AstBinding *binding = plain_binding(&recall, *definition);
        if (binding) add_face(&recall, program->checker, *definition, binding);
    }
    uint64_t rest = hash_combine(hash_all_but_functions(&recall), hash_imports(program));
    KeyedBodyList bodies = {};
    VEC_EACH (definition, root->definitions) {
        const AstBinding *binding = plain_binding(&recall, *definition);
        if (!binding || !binding->signature || binding->broken || binding->span.source != root->source)
            continue;
        KeyedBody body = {hash_combine(rest, hash_equations(&recall, binding->span)), signature_span(binding),
                          binding->span};
        (*definition)->is_recalled = map_get(passed, body.key);
        VEC_PUSH(program->context->arena, &bodies, body);
    }
    arena_destroy(recall.arena);
    return bodies;
}
