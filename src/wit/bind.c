// Matching a world with a program. WIT's `word-count` is Cinch's `wordCount`, or `WordCount` for a
// constructor.
#include "syntax/token.h"
#include "wit/wit.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    World *world;
    Program *program;
    Arena *arena;
    Diags *diags;
} Binder;

// Case and hyphens do not count, nor does the prime that a reserved word needs.
static bool names_agree(const char *label, Symbol name) {
    if (!name) return false;
    const char *letter = name->text;
    for (; *label; label++) {
        if (*label == '-') continue;
        if (!*letter || tolower((unsigned char)*label) != tolower((unsigned char)*letter)) return false;
        letter++;
    }
    return *letter == '\0' || strcmp(letter, "'") == 0;
}

static bool is_reserved(const char *word) {
    for (TokenKind kind = TOKEN_UNDERSCORE; kind <= TOKEN_WHILE; kind++)
        if (strcmp(word, token_spelling(kind)) == 0) return true;
    return false;
}

static const char *camel_case(Arena *arena, const char *label) {
    Buffer name = {.arena = arena};
    for (const char *letter = label; *letter; letter++) {
        bool starts_word = letter > label && letter[-1] == '-';
        if (*letter != '-')
            buffer_byte(&name, (char)(starts_word ? toupper : tolower)((unsigned char)*letter));
    }
    if (is_reserved(buffer_text(&name).bytes)) buffer_byte(&name, '\'');
    return buffer_text(&name).bytes;
}

uint32_t wit_position(const WitType *wit, uint32_t member, const Type *type) {
    const char *label = wit->members.items[member].name;
    const Constructor *constructors = type->data->constructors.items;
    uint32_t position = 0;
    if (wit->kind == WIT_TUPLE || wit->kind == WIT_OPTION) return member;
    while (position < wit->members.len
           && !names_agree(label, wit_has_cases(wit) ? constructors[position].name
                                                     : constructors->fields.items[position].name))
        position++;
    return position;
}

static bool has_shape(const Binder *binder, const WitType *wit, const Type *type) {
    const DataDecl *data = type->data;
    const LanguageItems *items = &binder->program->items;
    if (wit->kind == WIT_OPTION || wit->kind == WIT_RESULT)
        return data == (wit->kind == WIT_OPTION ? items->maybe : items->result);
    // The host would be trusted to keep a refinement, and a node would have no allocation site.
    if (data->builtin || data->boxed || data->is_unique || data->is_refined) return false;
    if (wit_has_cases(wit)) return data->constructors.len == wit->members.len;
    return data->constructors.len == 1 && data->constructors.items[0].fields.len == wit->members.len;
}

static bool fits(const Binder *binder, const WitType *wit, const Type *type);

static bool members_fit(const Binder *binder, const WitType *wit, const Type *type) {
    Types *types = binder->program->types;
    Map seen = {};
    for (uint32_t i = 0; i < wit->members.len; i++) {
        const WitType *member = wit->members.items[i].type;
        uint32_t position = wit_position(wit, i, type);
        if (position == wit->members.len || map_get(&seen, position)) return false;
        map_put(binder->arena, &seen, position, wit);
        if (!wit_has_cases(wit)) {
            if (!fits(binder, member, type_field(types, type, 0, position))) return false;
            continue;
        }
        uint32_t fields = type->data->constructors.items[position].fields.len;
        if (fields > 1
            || !fits(binder, member,
                     fields ? type_field(types, type, position, 0) : types_builtin(types)->unit))
            return false;
    }
    return true;
}

static bool fits(const Binder *binder, const WitType *wit, const Type *type) {
    const BuiltinTypes *builtin = types_builtin(binder->program->types);
    if (!wit || type->kind != TYPE_DATA) return !wit && type == builtin->unit;
    Builtin kind = type->data->builtin;
    switch (wit->kind) {
    case WIT_BOOL:
        return type == builtin->boolean;
    case WIT_INTEGER:
        return kind == BUILTIN_INTEGER && type->data->bits == 8 * wit->bytes
               && type->data->is_signed == wit->is_signed;
    case WIT_FLOAT:
        return kind == BUILTIN_FLOAT && type->data->bits == 8 * wit->bytes;
    case WIT_CHAR:
        return kind == BUILTIN_CHAR;
    case WIT_STRING:
        return kind == BUILTIN_STRING;
    case WIT_LIST:
        return (kind == BUILTIN_ARRAY || kind == BUILTIN_SLICE)
               && fits(binder, wit->members.items[0].type, type_element(type));
    default:
        return has_shape(binder, wit, type) && members_fit(binder, wit, type);
    }
}

// The part of the definition's type that does not fit, or null.
static const char *misfit(const Binder *binder, const WitFunction *function, const Scheme *scheme) {
    const Type *type = scheme->type;
    uint32_t arrows = scheme->effect->has_io ? 0 : type_arrows(type), wanted = function->params->members.len;
    if (scheme->params.len) return "it is generic";
    // With no parameters, it may still take a `()`.
    if (arrows != wanted && (wanted > 0 || arrows > 1)) return "the number of parameters differs";
    for (uint32_t i = 0; i < arrows; i++, type = function_result(type)) {
        if (type->mode == MODE_INOUT) return "a component cannot lend a place";
        if (!fits(binder, wanted ? function->params->members.items[i].type : nullptr, function_param(type)))
            return arena_format(binder->arena, "parameter %u differs", i + 1);
    }
    return fits(binder, function->result, type) ? nullptr : "the result differs";
}

static bool check_type(const Binder *binder, const WitFunction *function, const Definition *definition) {
    if (definition->scheme.type->has_error) return false;
    const char *problem = misfit(binder, function, &definition->scheme);
    if (!problem) return true;
    Diag *diag = diag_error(binder->diags, "world-type", definition->span,
                            "`%s` does not have the type that the world gives it", definition->name->text);
    diag_primary(diag, "%s", problem);
    diag_label(diag, function->span, "%s", wit_signature(binder->arena, function));
    diag_help(diag,
              "a list is an `Array` or a `Slice`, an option a `Maybe`, and `result<T, E>` a `Result E T`; a "
              "record or a variant has the same names, with no refinement");
    return false;
}

static Definition *find_public(const Binder *binder, const char *label) {
    const char *name = camel_case(binder->arena, label);
    VEC_EACH (it, binder->program->root->definitions) {
        Definition *definition = *it;
        bool is_for_c = definition->symbol && !definition->implicit_export
                        && !has_prefix(definition->symbol->text, WORLD_MODULE ".");
        if (definition->is_public && definition->kind == DEFINITION_FUNCTION && !is_for_c
            && symbol_is(definition->name, name))
            return definition;
    }
    return nullptr;
}

// In an interface, `add` of `math` may be `mathAdd`.
static void bind_export(const Binder *binder, const WitItem *item, const WitFunction *function,
                        bool admitted) {
    Definition *definition =
        item->name ? find_public(binder, arena_format(binder->arena, "%s-%s", item->name, function->name))
                   : nullptr;
    if (!definition) definition = find_public(binder, function->name);
    if (!definition && admitted) {
        Diag *diag = diag_error(binder->diags, "world-export-missing", function->span,
                                "the world exports `%s`, which has no implementation", function->name);
        diag_help(diag, "define `pub %s` in the root module", camel_case(binder->arena, function->name));
    }
    if (!definition || !check_type(binder, function, definition)) return;
    program_export(binder->program, definition,
                   arena_format(binder->arena, WORLD_MODULE ".%s", definition->name->text));
    VEC_PUSH(binder->arena, &binder->world->implemented,
             (WitBinding){function, wit_symbol(binder->arena, item, function), definition});
}

static void bind_import(const Binder *binder, const Definition *definition) {
    Buffer offered = {.arena = binder->arena};
    VEC_EACH (item, binder->world->imports)
        VEC_EACH (function, item->functions) {
            const char *name = item->name ? arena_format(binder->arena, "%s.%s", item->name, function->name)
                                          : function->name;
            buffer_format(&offered, " \"%s\"", name);
            if (!symbol_is(definition->symbol, name)) continue;
            if (check_type(binder, function, definition))
                VEC_PUSH(binder->arena, &binder->world->imported,
                         (WitBinding){function, wit_symbol(binder->arena, item, function), definition});
            return;
        }
    Diag *diag =
        diag_error(binder->diags, "world-import", definition->span, "the world `%s` does not import `%s`",
                   binder->world->name, definition->symbol->text);
    if (offered.len) diag_help(diag, "it imports%s", buffer_text(&offered).bytes);
}

void wit_bind(World *world, Program *program, bool admitted) {
    Binder binder = {world, program, program->context->arena, program->context->diags};
    program->world = world;
    program->main = nullptr;
    VEC_EACH (item, world->exports)
        VEC_EACH (function, item->functions)
            bind_export(&binder, item, function, admitted);
    VEC_EACH (module, program->modules)
        VEC_EACH (definition, (*module)->definitions)
            if ((*definition)->foreign.is_from_world) bind_import(&binder, *definition);
}
