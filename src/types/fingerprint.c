// The fingerprints of types/boundary.h, by which two versions of a module are compared.
#include "syntax/token.h"
#include "types/assertion.h"
#include "types/boundary.h"
#include "types/checker.h"
#include "types/visit.h"

// A type that holds itself at ever larger types reaches this.
enum { MAX_TYPE_NODES = 200 };

typedef struct {
    Program *program;
    Arena *arena;
    Fingerprint print;
    Map types; // To one more than the number of those that were met before.
    Map definitions, keys;
} Taking;

static uint64_t with_word(uint64_t hash, const char *word) {
    return hash_combine(hash, hash_string(word));
}

// Of the tokens, without the braces and semicolons for which indentation can stand.
static uint64_t text_fingerprint(const Program *program, Span span) {
    Arena *scratch = arena_create();
    Text text = span_text(program->context->sources, span);
    text = text_of(arena_format(scratch, "%.*s", (int)text.len, text.bytes));
    uint64_t hash = 1;
    for (const Token *token = lex(program->context, scratch, span.source, text, &(SpanList){});
         token->kind != TOKEN_END; token++)
        if (token->kind != TOKEN_SEMICOLON && token->kind != TOKEN_LEFT_BRACE
            && token->kind != TOKEN_RIGHT_BRACE)
            hash = hash_combine(hash, hash_bytes(text.bytes + token->start, token->end - token->start));
    arena_destroy(scratch);
    return hash;
}

static uint64_t literal_fingerprint(const Expr *literal) {
    Builtin builtin = type_builtin(literal->type);
    Literal value = literal->as.literal;
    bool is_text = builtin == BUILTIN_STRING || builtin == BUILTIN_SLICE;
    return is_text ? hash_bytes(value.text.bytes, value.text.len) : value.bits;
}

// The tree has what tokens lack: how the layout groups them, what their names mean, and what macros made.
static void take_tree(void *user, const Expr *expr) {
    uint64_t *hash = user, own = expr->kind + 1;
    if (expr->kind == EXPR_LITERAL) own = hash_combine(own, literal_fingerprint(expr));
    if (expr->kind == EXPR_LOCAL) own = hash_combine(own, expr->as.local.local->id);
    if (expr->kind == EXPR_CONSTRUCT) own = hash_combine(own, expr->as.construct.tag);
    if (expr->kind == EXPR_FIELD) own = hash_combine(own, expr->as.part.field);
    const Definition *named = expr->kind == EXPR_GLOBAL ? expr->as.global.definition : nullptr;
    if (named && !named->purpose) own = with_word(own, named->name->text);
    expr_visit_children(expr, (Visitor){take_tree, &own});
    *hash = hash_combine(*hash, own);
}

static void visit_body(Program *program, const Definition *definition, Visitor visitor) {
    const Lambda *body =
        definition->kind == DEFINITION_FUNCTION ? program_body(program, definition) : nullptr;
    if (body) clauses_visit(body->clauses, visitor);
}

uint64_t rule_fingerprint(Program *program, Span span, const Definition *proof) {
    return hash_combine(text_fingerprint(program, span), definition_fingerprint(program, proof));
}

uint64_t definition_fingerprint(Program *program, const Definition *definition) {
    const DefinitionState *state = definition->state;
    uint64_t hash = text_fingerprint(program, definition_body_span(definition));
    if (state->signature) hash = hash_combine(hash, text_fingerprint(program, state->signature->span));
    if (state->proof && state->proof->claim)
        hash = hash_combine(hash, text_fingerprint(program, state->proof->claim->span));
    visit_body(program, definition, (Visitor){take_tree, &hash});
    return hash;
}

static void take_called(void *user, const Expr *expr);

static void take_body(Taking *taking, const Definition *definition) {
    visit_body(taking->program, definition, (Visitor){take_called, taking});
}

static void take_definition(Taking *taking, const Definition *definition) {
    if (!definition || definition->module->standard || map_get(&taking->definitions, map_key(definition)))
        return;
    map_put(taking->arena, &taking->definitions, map_key(definition), definition);
    taking->print.facts =
        hash_combine(taking->print.facts, definition_fingerprint(taking->program, definition));
    take_body(taking, definition);
}

static void take_called(void *user, const Expr *expr) {
    if (expr->kind == EXPR_GLOBAL) take_definition(user, expr->as.global.definition);
    expr_visit_children(expr, (Visitor){take_called, user});
}

// Closures are numbered, and cells linked, by what the whole of one program does.
static const char *obstacle_in(const Type *type) {
    if (type->kind == TYPE_FUNCTION) return "a function";
    if (type->has_param) return "a type variable";
    if (type->nodes > MAX_TYPE_NODES) return "too large a type";
    if (type->kind != TYPE_DATA) return nullptr;
    if (type->data->builtin == BUILTIN_CELL) return "a `Cell`";
    return type->data->is_unique ? "a `unique` type" : nullptr;
}

static bool arranges_values(const Class *class) {
    return class->module->standard
           && (symbol_is(class->name, "Eq") || symbol_is(class->name, "Ord")
               || symbol_is(class->name, "Hash"));
}

// A collection of the library's has put its keys where their instances said, and would lose them under
// others.
static void take_arrangement(Taking *taking, const Type *type) {
    if (type->kind != TYPE_DATA || obstacle_in(type) || map_get(&taking->keys, type->id)) return;
    map_put(taking->arena, &taking->keys, type->id, type);
    VEC_EACH (arg, type->args)
        take_arrangement(taking, *arg);
    const DataDecl *data = type->data;
    if (!data->module || data->module->standard || data->broken || type->args.len < data->params.len) return;
    VEC_EACH (method, data->module->definitions) {
        const Instance *instance = (*method)->instance;
        if (!instance || instance->derived || !arranges_values(instance->head.class)) continue;
        const Type *subject = instance->head.args.items[0];
        if (subject->kind == TYPE_DATA && subject->data == data) take_definition(taking, *method);
    }
    VEC_EACH (constructor, data->constructors)
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            take_arrangement(taking, type_field(taking->program->types, type, constructor->tag, i));
}

// The shape so far tells where the refinements stand.
static void take_contract(Taking *taking, const Contract *contract) {
    if (!contract) return;
    VEC_EACH (condition, contract->conditions) {
        uint64_t place = hash_combine(taking->print.shape, condition->position);
        taking->print.facts = hash_combine(
            taking->print.facts, hash_combine(place, text_fingerprint(taking->program, condition->span)));
        visit_body(taking->program, condition->function.definition,
                   (Visitor){take_tree, &taking->print.facts});
        take_body(taking, condition->function.definition);
    }
}

static void take_number(Taking *taking, uint64_t number) {
    taking->print.shape = hash_combine(taking->print.shape, number);
}

static void take_name(Taking *taking, Symbol name) {
    taking->print.shape = with_word(taking->print.shape, name ? name->text : "");
}

static void take_repr(Taking *taking, const AstRepr *repr) {
    take_number(taking, repr->c | repr->transparent << 1 | repr->reorder << 2 | repr->tag_bits << 3);
    take_number(taking, map_key_pair(repr->packed, repr->align));
}

static void take_type(Taking *taking, const Type *type);

static void take_constructors(Taking *taking, const Type *type) {
    const DataDecl *data = type->data;
    bool is_users = data->module && !data->module->standard;
    if (!is_users) take_name(taking, data->name);
    if (!is_users && data->module && !data->is_public && type->args.len)
        take_arrangement(taking, type->args.items[0]);
    take_repr(taking, &data->attributes.repr);
    take_number(taking, map_key_pair(data->constructors.len, data->boxed));
    VEC_EACH (constructor, data->constructors) {
        if (data->constructors.len > 1) take_name(taking, constructor->name);
        take_number(taking, constructor->fields.len);
        for (uint32_t i = 0; i < constructor->fields.len; i++) {
            take_name(taking, constructor->fields.items[i].name);
            take_repr(taking, &constructor->fields.items[i].attributes.repr);
            take_type(taking, type_field(taking->program->types, type, constructor->tag, i));
        }
        if (is_users) take_contract(taking, contract_of_constructor(taking->program, constructor));
    }
}

static void take_type(Taking *taking, const Type *type) {
    if (!taking->print.obstacle) taking->print.obstacle = obstacle_in(type);
    uintptr_t seen = (uintptr_t)map_get(&taking->types, type->id);
    take_number(taking, seen);
    if (seen || taking->print.obstacle || type->has_error) return;
    map_put(taking->arena, &taking->types, type->id, (void *)(uintptr_t)(taking->types.len + 1));
    if (type->kind != TYPE_DATA) {
        take_number(taking, type->index);
    } else if (type->data->builtin || type->data->broken || type->args.len < type->data->params.len) {
        take_name(taking, type->data->name);
        VEC_EACH (arg, type->args)
            take_type(taking, *arg);
    } else {
        take_constructors(taking, type);
    }
}

Fingerprint type_fingerprint(Program *program, const Type *type) {
    Taking taking = {program, program->context->arena};
    take_type(&taking, type);
    return taking.print;
}

Fingerprint function_fingerprint(Program *program, const Definition *function) {
    Taking taking = {program, program->context->arena};
    const Type *type = function->scheme.type;
    for (uint32_t i = 0; i < function->arity && type->kind == TYPE_FUNCTION;
         i++, type = function_result(type)) {
        take_number(&taking, type->mode);
        take_type(&taking, function_param(type));
    }
    take_type(&taking, type);
    take_contract(&taking, contract_of(program, function));
    take_number(&taking, function->attributes.no_return.present);
    AstAssertionList assertions = assertions_of(taking.arena, program, function);
    VEC_EACH (assertion, assertions)
        taking.print.facts += with_word(0, assertion_text(taking.arena, assertion));
    return taking.print;
}
