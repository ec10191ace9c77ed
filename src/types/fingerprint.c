#include "types/assertion.h"
#include "types/boundary.h"
#include "types/checker.h"
#include "types/visit.h"

#include <ctype.h>
#include <string.h>

// A type that holds itself at ever larger types reaches this.
enum { MAX_TYPE_NODES = 200 };

typedef struct {
    Program *program;
    Arena *arena;
    Fingerprint print;
    Map types; // To one more than the number of those that were met before.
    Map definitions;
} Taking;

static uint64_t with_word(uint64_t hash, const char *word) {
    return hash_combine(hash, hash_bytes(word, strlen(word)));
}

uint64_t text_fingerprint(const Program *program, Span span) {
    Text text = span_text(program->context->sources, span);
    uint64_t hash = 1;
    bool in_string = false;
    for (size_t i = 0; i < text.len; i++) {
        in_string ^= text.bytes[i] == '"';
        if (in_string || !isspace((unsigned char)text.bytes[i]))
            hash = hash_combine(hash, (unsigned char)text.bytes[i]);
    }
    return hash;
}

uint64_t definition_fingerprint(const Program *program, const Definition *definition) {
    const DefinitionState *state = definition->state;
    uint64_t hash = text_fingerprint(program, definition_body_span(definition));
    if (state->signature) hash = hash_combine(hash, text_fingerprint(program, state->signature->span));
    if (state->proof && state->proof->claim)
        hash = hash_combine(hash, text_fingerprint(program, state->proof->claim->span));
    return hash;
}

static void take_called(void *user, const Expr *expr);

static void take_body(Taking *taking, const Definition *definition) {
    const Lambda *body =
        definition->kind == DEFINITION_FUNCTION ? program_body(taking->program, definition) : nullptr;
    if (body) clauses_visit(body->clauses, (Visitor){take_called, taking});
}

static void take_called(void *user, const Expr *expr) {
    Taking *taking = user;
    const Definition *named = expr->kind == EXPR_GLOBAL ? expr->as.global.definition : nullptr;
    if (named && !named->module->standard && !map_get(&taking->definitions, map_key(named))) {
        map_put(taking->arena, &taking->definitions, map_key(named), named);
        taking->print.facts =
            hash_combine(taking->print.facts, definition_fingerprint(taking->program, named));
        take_body(taking, named);
    }
    expr_visit_children(expr, (Visitor){take_called, taking});
}

// The shape so far tells where the refinements stand.
static void take_contract(Taking *taking, const Contract *contract) {
    if (!contract) return;
    VEC_EACH (condition, contract->conditions) {
        uint64_t place = hash_combine(taking->print.shape, condition->position);
        taking->print.facts = hash_combine(
            taking->print.facts, hash_combine(place, text_fingerprint(taking->program, condition->span)));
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

// Closures are numbered, and cells linked, by what the whole of one program does.
static const char *obstacle_in(const Type *type) {
    if (type->kind == TYPE_FUNCTION) return "a function";
    if (type->has_param) return "a type variable";
    if (type->nodes > MAX_TYPE_NODES) return "too large a type";
    if (type->kind != TYPE_DATA) return nullptr;
    if (type->data->builtin == BUILTIN_CELL) return "a `Cell`";
    return type->data->is_unique ? "a `unique` type" : nullptr;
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
