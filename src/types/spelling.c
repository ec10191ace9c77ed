#include "types/spelling.h"

#include "syntax/expand.h"
#include "types/checker.h"

typedef struct {
    Checker *checker;
    Map imported, hidden; // The modules and the private entities that the preface has named.
    Buffer preface;
} Spelling;

static bool is_imported(const Module *importer, const Module *module) {
    VEC_EACH (import, importer->imports)
        if (*import == module) return true;
    return module == importer || module->standard;
}

static bool is_first_mention(Arena *arena, Map *mentioned, const void *thing) {
    bool is_first = !map_get(mentioned, map_key(thing));
    map_put(arena, mentioned, map_key(thing), thing);
    return is_first;
}

static const char *qualified(Spelling *spelling, const TemplateName *name) {
    Arena *arena = spelling->checker->arena;
    const Module *root = spelling->checker->program->root, *owner = name->owner;
    const char *text =
        arena_format(arena, "%s.%s", owner ? owner->name->text : "Prelude", name->entity->name->text);
    if (!owner || owner == root) return text;
    if (!is_imported(root, owner) && is_first_mention(arena, &spelling->imported, owner))
        buffer_format(&spelling->preface, "import qualified %s\n", owner->name->text);
    if (!name->entity->is_public && is_first_mention(arena, &spelling->hidden, name->entity))
        buffer_format(&spelling->preface, "-- Only a macro can name `%s`, which is not `pub`.\n", text);
    return text;
}

static const char *spell(void *user, const Token *token, bool is_contested) {
    Spelling *spelling = user;
    Checker *checker = spelling->checker;
    const TemplateName *name = map_get(&checker->template_names, map_key_pair(token->source, token->start));
    if (name && name->symbol == token->symbol) {
        AstName plain = {.qualifier = token->qualifier, .symbol = token->symbol};
        bool is_same = names_find(checker, checker->program->root, name->space, &plain) == name->entity;
        return is_same && !(is_contested && token->kind != TOKEN_UPPER) ? nullptr : qualified(spelling, name);
    }
    if (!is_contested || !map_get(&checker->template_locals, map_key_pair(token->source, token->symbol->id)))
        return nullptr;
    return arena_format(checker->arena, "%s'local%u", token->symbol->text, token->source);
}

Text expansion_text(Program *program) {
    Spelling spelling = {program->checker, .preface.arena = program->context->arena};
    return tokens_text(program->context, program->root->scope->ast,
                       (Speller){spell, &spelling, &spelling.preface});
}
