#include "types/editor/mentions.h"

#include "types/editor/probing.h"

#include <ctype.h>
#include <string.h>

static bool is_sought(const Mentions *mentions, Symbol symbol) {
    return mentions && symbol && (symbol == mentions->symbols[0] || symbol == mentions->symbols[1]);
}

// A name's span may also hold its qualifier, and parentheses or backticks.
static bool narrow_to_name(const Sources *sources, Span *span, Symbol symbol) {
    const char *text = source_get(sources, span->source)->text.bytes;
    uint32_t start = span->start, end = span->end;
    while (start < end && strchr("(` ", text[start]))
        start++;
    while (start < end && strchr(")` ", text[end - 1]))
        end--;
    if (end - start < symbol->len || memcmp(text + end - symbol->len, symbol->text, symbol->len) != 0)
        return false;
    uint32_t name = end - symbol->len;
    if (name > start && text[name - 1] != '.') return false;
    for (uint32_t at = start; at < name; at++)
        if (!isalnum((unsigned char)text[at]) && !(text[at] & 0x80) && !strchr("._'", text[at])) return false;
    *span = (Span){span->source, name, end};
    return true;
}

static void note(const Checker *checker, Mention mention) {
    if (!is_sought(checker->mentions, mention.symbol) || !mention.span.source) return;
    const Sources *sources = checker->program->context->sources;
    mention.is_written = narrow_to_name(sources, &mention.span, mention.symbol);
    if (mention.declared.source && !narrow_to_name(sources, &mention.declared, mention.symbol))
        mention.fixture = "the compiler or a macro declares it";
    mention.is_declaring |=
        mention.span.source == mention.declared.source && mention.span.start == mention.declared.start;
    VEC_PUSH(checker->arena, &checker->mentions->found, mention);
}

void mention_entity(const Checker *checker, const AstName *name, const Entity *entity) {
    if (entity) note(checker, (Mention){MENTION_GLOBAL, name->symbol, name->span, entity->span});
}

// `#[recursion("bounded(n)")]` names a parameter where the checker does not look.
static const char *fixture_of_local(const Infer *infer, const Local *local) {
    if (!infer->definition) return nullptr;
    VEC_EACH (assertion, infer->definition->attributes.assertions)
        if (assertion->claim == ASKS_BOUNDED_BY_NAME && symbol_is(local->name, assertion->name))
            return "an assertion of its function names it";
    return nullptr;
}

void mention_local(const Infer *infer, Span span, const Local *local) {
    if (!is_sought(infer->checker->mentions, local->name)) return;
    note(infer->checker,
         (Mention){MENTION_LOCAL, local->name, span, local->span, .fixture = fixture_of_local(infer, local)});
}

void mention_binding(const Checker *checker, MentionKind kind, const AstBinding *binding, Span declared) {
    if (!is_sought(checker->mentions, binding->name.symbol)) return;
    Mention mention = {kind, binding->name.symbol, binding->name.span, declared, .is_declaring = true};
    note(checker, mention);
    VEC_EACH (repeat, binding->repeats) {
        mention.span = *repeat;
        note(checker, mention);
    }
}

// The constructors of a type share a field that they name alike.
void mention_field(const Checker *checker, const DataDecl *data, const AstName *name) {
    if (!is_sought(checker->mentions, name->symbol) || !data->written) return;
    VEC_EACH (constructor, data->written->constructors)
        VEC_EACH (field, constructor->fields) {
            if (field->name.symbol != name->symbol) continue;
            note(checker, (Mention){MENTION_FIELD, name->symbol, name->span, field->name.span});
            return;
        }
}

// Declarations, whose names the checker has no need to resolve

static void note_own(const Checker *checker, const Module *module, Symbol symbol, Span span,
                     const char *fixture) {
    const Entity *entity = names_get(&module->scope->names, SPACE_VALUES, symbol);
    if (entity) note(checker, (Mention){MENTION_GLOBAL, symbol, span, entity->span, .fixture = fixture});
}

static void note_foreign(const Checker *checker, const Module *module, const AstForeign *foreign) {
    bool is_symbol = span_text(checker->program->context->sources, foreign->symbol_span).bytes[0] != '"';
    note_own(checker, module, foreign->name.symbol, foreign->name.span,
             is_symbol ? "it is also the name of a foreign symbol; write that in quotes before it" : nullptr);
}

static void note_declarations(const Checker *checker, const Module *module) {
    const ModuleScope *scope = module->scope;
    for (Space space = 0; space < SPACE_COUNT; space++) {
        VEC_EACH (entity, scope->names.in_order[space])
            mention_entity(checker, &(AstName){.symbol = (*entity)->name, .span = (*entity)->span}, *entity);
        VEC_EACH (import, scope->imports) {
            if (!import->module) continue;
            VEC_EACH (name, import->written->names) {
                // A constructor that is named after its type comes with the type.
                const Entity *listed = names_offered(import->module, space, name->symbol);
                if (listed && listed->owner != name->symbol) mention_entity(checker, name, listed);
            }
            VEC_EACH (listed, import->written->members) {
                const AstName *name = &listed->name;
                const Entity *member = names_offered(import->module, space, name->symbol);
                if (member && member->owner) mention_entity(checker, name, member);
            }
        }
    }
    VEC_EACH (binding, scope->ast->bindings)
        mention_binding(checker, MENTION_GLOBAL, *binding, (*binding)->name.span);
    VEC_EACH (class, scope->ast->signatures)
        VEC_EACH (method, (*class)->methods)
            mention_binding(checker, MENTION_GLOBAL, *method, (*method)->name.span);
    VEC_EACH (fixity, scope->ast->fixities)
        note_own(checker, module, fixity->name.symbol, fixity->name.span, nullptr);
    VEC_EACH (foreign, scope->ast->foreign_imports)
        note_foreign(checker, module, *foreign);
    VEC_EACH (foreign, scope->ast->foreign_exports)
        note_foreign(checker, module, *foreign);
    VEC_EACH (data, module->data)
        VEC_EACH (constructor, (*data)->written->constructors)
            VEC_EACH (field, constructor->fields)
                mention_field(checker, *data, &field->name);
}

Mentions *mentions_declare(Context *context, const Target *target, const AstModule *root, ModuleLoader loader,
                           Symbol first, Symbol second) {
    Mentions *mentions = ARENA_NEW(context->arena, Mentions, .symbols = {first, second});
    mentions->program = program_declare_probed(context, target, root, loader, nullptr, mentions);
    VEC_EACH (module, mentions->program->modules)
        if (first && (!(*module)->standard || *module == mentions->program->root))
            note_declarations(mentions->program->checker, *module);
    return mentions;
}

// Bodies

// Nowhere if it has none.
static Span extent_of(const Definition *definition) {
    const DefinitionState *state = definition->state;
    if (state->global) return state->global->span;
    return state->binding ? state->binding->span : (Span){};
}

static bool overlaps(Span one, Span other) {
    return one.source == other.source && one.start <= other.end && other.start <= one.end;
}

static bool may_hold(const Mentions *mentions, const Definition *definition, Span within) {
    Span extent = extent_of(definition);
    // The text of generated code is elsewhere, or nowhere.
    if (definition->expansion || definition->is_generated
        || (definition->instance && definition->instance->derived))
        return true;
    if (!overlaps(extent, within)) return false;
    Text text = span_text(mentions->program->context->sources, extent);
    for (int i = 0; i < 2; i++)
        if (mentions->symbols[i]
            && memmem(text.bytes, text.len, mentions->symbols[i]->text, mentions->symbols[i]->len))
            return true;
    return false;
}

void mentions_check(Mentions *mentions, const Module *module, Span within) {
    Checker *checker = mentions->program->checker;
    VEC_EACH (definition, module->definitions)
        if (may_hold(mentions, *definition, within)) definition_check(checker, *definition);
    VEC_EACH (proof, module->proofs)
        definition_check(checker, *proof);
    contracts_check(checker, module);
}

// Inferred types

static bool is_given_by_signature(const Definition *definition, Span name) {
    const AstBinding *binding = definition->state->binding;
    if (!binding || !binding->signature) return false;
    VEC_EACH (clause, binding->clauses)
        if (clause->patterns.len && name.start >= clause->span.start
            && name.end <= VEC_LAST(clause->patterns)->span.end)
            return true;
    return name.start < binding->span.start;
}

// A signature may name several, as in `a, b :: Int`.
static bool is_annotated(const char *after) {
    while (*after == ' ' || *after == ',' || isalnum((unsigned char)*after))
        after++;
    return has_prefix(after, "::");
}

void mention_body(const Infer *infer) {
    Mentions *mentions = infer->checker->mentions;
    const Definition *definition = infer->definition;
    if (!mentions) return;
    VEC_EACH (local, infer->locals)
        mention_local(infer, (*local)->span, *local);
    if (mentions->symbols[0] || !definition || definition->purpose) return;
    const Sources *sources = mentions->program->context->sources;
    VEC_EACH (it, infer->locals) {
        const Local *local = *it;
        Span name = local->span;
        if (!local->name || local->name->text[0] == '_' || local->kind == LOCAL_FUNCTION
            || name.source != mentions->program->root->source || local->type->has_error
            || local->type->has_unknown || !narrow_to_name(sources, &name, local->name)
            || is_given_by_signature(definition, name)
            || is_annotated(source_get(sources, name.source)->text.bytes + name.end))
            continue;
        VEC_PUSH(infer->arena, &mentions->inferred,
                 (Inferred){name, type_show(infer->arena, local->type, definition->scheme.params)});
    }
}

static int compare_inferred(const void *left, const void *right) {
    return compare_numbers(((const Inferred *)left)->name.start, ((const Inferred *)right)->name.start);
}

InferredList mentions_infer(Mentions *mentions, Span within) {
    Checker *checker = mentions->program->checker;
    VEC_EACH (it, mentions->program->root->definitions) {
        Definition *definition = *it;
        const AstBinding *binding = definition->state->binding;
        if (!overlaps(extent_of(definition), within)) continue;
        definition_check(checker, definition);
        if (binding && !binding->signature && !definition->instance && !definition->expansion
            && !binding->clauses.items[0].patterns.len && !definition->scheme.type->has_error)
            VEC_PUSH(checker->arena, &mentions->inferred,
                     (Inferred){binding->name.span, scheme_show(checker->arena, definition->scheme)});
    }
    // A body may be inferred twice, and then the second time counts.
    InferredList distinct = {};
    Map seen = {};
    for (uint32_t i = mentions->inferred.len; i-- > 0;) {
        Inferred *inferred = &mentions->inferred.items[i];
        if (!overlaps(inferred->name, within) || map_get(&seen, inferred->name.start)) continue;
        map_put(checker->arena, &seen, inferred->name.start, inferred);
        VEC_PUSH(checker->arena, &distinct, *inferred);
    }
    VEC_SORT(distinct, compare_inferred);
    return distinct;
}
