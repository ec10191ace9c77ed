#include "doc/items.h"

#include "syntax/container.h"
#include "syntax/macro.h"
#include "types/names.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const Sources *sources;
    const Module *module;
    bool with_private;
    Map definitions; // By name.
    ItemList items;
} Lister;

// From the start of the line, but without `pub`; and with a comment that ends the last line.
static const char *written(const Lister *lister, Span first, uint32_t end) {
    const char *text = source_get(lister->sources, first.source)->text.bytes, *start = text + first.start;
    while (start > text && start[-1] != '\n')
        start--;
    start += strspn(start, " \t");
    if (has_prefix(start, "pub ")) start += strlen("pub ");
    const char *stop = text + end;
    if (has_prefix(stop + strspn(stop, " \t"), "--")) stop += strcspn(stop, "\r\n");
    return arena_format(lister->arena, "%.*s", (int)(stop - start), start);
}

static void add(Lister *lister, Item item, bool is_public) {
    item.is_private = !is_public;
    if (is_public || lister->with_private) VEC_PUSH(lister->arena, &lister->items, item);
}

// A container or a macro may have written it instead.
static bool is_as_written(const Lister *lister, AstName name) {
    Text text = span_text(lister->sources, name.span);
    return name.span.source == lister->module->source
           && memmem(text.bytes, text.len, name.symbol->text, name.symbol->len);
}

// Without an `end`, the signature is the inferred one.
static Item value_item(const Lister *lister, AstName name, Span end) {
    Item item = {name.symbol, name.span, .definition = map_get(&lister->definitions, name.symbol->id)};
    if (is_as_written(lister, name) && end.source == name.span.source && end.end > name.span.start) {
        item.code = written(lister, name.span, end.end);
    } else {
        bool is_operator = ispunct((unsigned char)name.symbol->text[0]) && name.symbol->text[0] != '_';
        item.code = arena_format(lister->arena, is_operator ? "(%s) :: %s" : "%s :: %s", name.symbol->text,
                                 scheme_show(lister->arena, item.definition->scheme));
    }
    return item;
}

static Item binding_item(const Lister *lister, const AstBinding *binding) {
    Span end = binding->signature ? binding->signature->span : (Span){};
    if (binding->proof && binding->proof->claim) end = binding->proof->claim->span;
    return value_item(lister, binding->name, end);
}

static const char *with_parameters(const Lister *lister, const char *head, AstNameList parameters) {
    VEC_EACH (parameter, parameters)
        head = arena_format(lister->arena, "%s %s", head, parameter->symbol->text);
    return head;
}

static void add_type(Lister *lister, const AstTypeDecl *type, const DataDecl *data) {
    Item item = {type->name.symbol, type->name.span, .is_type = true};
    if ((type->is_abstract && !lister->with_private) || !is_as_written(lister, type->name)) {
        const char *head =
            arena_format(lister->arena, "%stype %s", type->is_unique ? "unique " : "", item.name->text);
        item.code = with_parameters(lister, head, type->parameters);
    } else {
        item.code = written(lister, type->name.span, type->span.end);
        item.data = data;
        Span repr = type->attributes.repr.span;
        if (repr.source
            && memchr(span_text(lister->sources, span_join(repr, type->name.span)).bytes, '\n',
                      type->name.span.start - repr.start)) {
            Text text = span_text(lister->sources, repr);
            item.code = arena_format(lister->arena, "%.*s\n%s", (int)text.len, text.bytes, item.code);
        }
    }
    add(lister, item, type->is_public);
}

static void add_signature(Lister *lister, const AstSignatureDecl *signature) {
    uint32_t end =
        signature->parameters.len ? VEC_LAST(signature->parameters).span.end : signature->name.span.end;
    if (signature->dependencies.len) end = VEC_LAST(VEC_LAST(signature->dependencies).to).span.end;
    Item item = {signature->name.symbol, signature->name.span, written(lister, signature->name.span, end),
                 true};
    VEC_EACH (method, signature->methods)
        VEC_PUSH(lister->arena, &item.members, binding_item(lister, *method));
    add(lister, item, signature->is_public);
}

static int compare_items(const void *first, const void *second) {
    const Item *left = first, *right = second;
    if (left->span.start != right->span.start) return left->span.start < right->span.start ? -1 : 1;
    return strcmp(left->name->text, right->name->text);
}

static void add_values(Lister *lister, const AstModule *ast) {
    VEC_EACH (binding, ast->bindings)
        add(lister, binding_item(lister, *binding), (*binding)->is_public);
    VEC_EACH (import, ast->foreign_imports)
        add(lister,
            value_item(lister, (*import)->name, lister->module->standard ? (Span){} : (*import)->span),
            (*import)->is_public);
    VEC_EACH (global, ast->globals)
        add(lister,
            value_item(lister, (*global)->name,
                       (*global)->kind == AST_GLOBAL_STATIC ? (*global)->type->span : (*global)->span),
            (*global)->is_public);
}

// The functions that a container makes have its place, and become its members.
static void add_containers(Lister *lister, const AstModule *ast) {
    Map by_place = {};
    ItemList others = lister->items;
    lister->items = (ItemList){};
    VEC_EACH (it, ast->containers) {
        AstName name = (*it)->name;
        const char *code =
            arena_format(lister->arena, "%s %s", container_keyword((*it)->kind), name.symbol->text);
        map_put(lister->arena, &by_place, name.span.start,
                ARENA_NEW(lister->arena, Item, name.symbol, name.span, code, true, .container = *it));
    }
    VEC_EACH (item, others) {
        Item *owner = item->span.source == ast->source ? map_get(&by_place, item->span.start) : nullptr;
        if (!owner)
            VEC_PUSH(lister->arena, &lister->items, *item);
        else if (!item->is_private || !owner->container->is_public)
            VEC_PUSH(lister->arena, &owner->members,
                     (Item){item->name, .code = item->code, .definition = item->definition});
    }
    VEC_EACH (it, ast->containers)
        add(lister, *(Item *)map_get(&by_place, (*it)->name.span.start), (*it)->is_public);
}

ItemList items_of(const Program *program, const Module *module, bool with_private) {
    Context *context = program->context;
    Lister lister = {context->arena, context->sources, module, with_private && !module->standard};
    VEC_EACH (definition, module->proofs)
        map_put(lister.arena, &lister.definitions, (*definition)->name->id, *definition);
    VEC_EACH (entity, module->scope->names.in_order[SPACE_VALUES])
        if ((*entity)->kind == ENTITY_DEFINITION)
            map_put(lister.arena, &lister.definitions, (*entity)->name->id, (*entity)->as.definition);
    const AstModule *ast = module->scope->ast;
    for (uint32_t i = 0; i < ast->types.len; i++)
        add_type(&lister, ast->types.items[i], module->scope->data.items[i]);
    VEC_EACH (signature, ast->signatures)
        add_signature(&lister, *signature);
    add_values(&lister, ast);
    VEC_EACH (import, ast->imports)
        if (import->is_public)
            add(&lister,
                (Item){import->module.symbol, import->module.span,
                       written(&lister, import->module.span, import->span.end)},
                true);
    add_containers(&lister, ast);
    VEC_EACH (it, ast->macros)
        add(&lister,
            (Item){symbol_of(context->symbols, (*it)->name), (*it)->name_span,
                   written(&lister, (*it)->name_span, (*it)->span.end)},
            (*it)->is_public);
    VEC_SORT(lister.items, compare_items);
    return lister.items;
}

const char *instances_of(const Program *program, const Module *module) {
    Buffer out = {.arena = program->context->arena};
    VEC_EACH (instance, module->scope->instances) {
        if ((*instance)->derived) continue;
        buffer_format(&out, "%sinstance %s%s", out.len ? "\n" : "",
                      context_show(out.arena, (*instance)->context, (*instance)->params),
                      constraint_show(out.arena, (*instance)->head, (*instance)->params));
    }
    return buffer_text(&out).bytes;
}
