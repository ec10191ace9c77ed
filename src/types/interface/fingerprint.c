// The fingerprints of types/interface/boundary.h, by which two versions of a module are compared.
#include "syntax/token.h"
#include "types/assertion.h"
#include "types/checker.h"
#include "types/hidden.h"
#include "types/instance.h"
#include "types/interface/boundary.h"
#include "types/visit.h"

// A type that holds itself at ever larger types reaches this.
enum { MAX_TYPE_NODES = 200 };

// A definition that is reached at more types than this is followed once more, for all types.
enum { MAX_USES = 64 };

typedef struct {
    Program *program;
    Arena *arena;
    Fingerprint print;
    Map types; // To one more than the number of those that were met before.
    Map references, keys;
    Map uses; // By definition: at how many types it has been followed.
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

static uint64_t repr_fingerprint(const AstRepr *repr) {
    return hash_combine(repr->c | repr->transparent << 1 | repr->reorder << 2 | repr->tag_bits << 3
                            | repr->is_union << 16,
                        map_key_pair(repr->packed, repr->align));
}

// The hash of some code.
typedef struct {
    Arena *arena;
    uint64_t hash;
    Map declarations; // To one more than the number of the user's types that were met before.
} Code;

static void code_add(Code *code, uint64_t number) {
    code->hash = hash_combine(code->hash, number);
}

static void code_add_type(Code *code, const Type *type);

static void code_add_declaration(Code *code, const DataDecl *data) {
    if (!data->module || data->module->standard) {
        code_add(code, hash_string(data->name->text));
        return;
    }
    uintptr_t seen = (uintptr_t)map_get(&code->declarations, map_key(data));
    code_add(code, seen);
    if (seen || data->broken) return;
    map_put(code->arena, &code->declarations, map_key(data), (void *)(uintptr_t)(code->declarations.len + 1));
    code_add(code, repr_fingerprint(&data->attributes.repr));
    VEC_EACH (constructor, data->constructors) {
        code_add(code, data->constructors.len > 1 ? hash_string(constructor->name->text) : 0);
        if (constructor->value.present) code_add(code, constructor->value.value);
        VEC_EACH (field, constructor->fields) {
            code_add(code, with_word(repr_fingerprint(&field->attributes.repr),
                                     field->name ? field->name->text : ""));
            code_add_type(code, field->type);
            if (field->bit_count) code_add(code, field->bit_count);
        }
    }
}

static void code_add_type(Code *code, const Type *type) {
    code_add(code, type->kind);
    if (type->kind == TYPE_PARAM || type->kind == TYPE_NUMBER) code_add(code, type->index);
    if (type->kind == TYPE_DATA) code_add_declaration(code, type->data);
    VEC_EACH (arg, type->args)
        code_add_type(code, *arg);
}

// The tree has what tokens lack: how the layout groups them, what their names and types mean, and what macros
// made.
static void code_add_tree(void *user, const Expr *expr) {
    Code *code = user;
    code_add(code, expr->kind + 1);
    code_add_type(code, expr->type);
    if (expr->kind == EXPR_LITERAL) code_add(code, literal_fingerprint(expr));
    if (expr->kind == EXPR_LOCAL) code_add(code, expr->as.local.local->id);
    if (expr->kind == EXPR_CONSTRUCT) code_add(code, expr->as.construct.tag);
    if (expr->kind == EXPR_FIELD) code_add(code, expr->as.part.field);
    const Definition *named = expr->kind == EXPR_GLOBAL ? expr->as.global.definition : nullptr;
    if (named && !named->purpose) code_add(code, hash_string(named->name->text));
    if (named && named->module->standard) code_add(code, hash_string(named->module->name->text));
    expr_visit_children(expr, (Visitor){code_add_tree, code});
    code_add(code, 0);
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
    if (definition->kind == DEFINITION_FOREIGN)
        hash = with_word(hash + definition->foreign.is_address, definition->symbol->text);
    Code code = {arena_create(), hash};
    visit_body(program, definition, (Visitor){code_add_tree, &code});
    if (definition->scheme.type) code_add_type(&code, definition->scheme.type);
    arena_destroy(code.arena);
    return code.hash;
}

// What a refinement reaches

static void take_fact(Taking *taking, uint64_t fact) {
    taking->print.facts = hash_combine(taking->print.facts, fact);
}

static void take_type_args(Taking *taking, TypeList args) {
    Code code = {taking->arena};
    VEC_EACH (arg, args)
        code_add_type(&code, *arg);
    take_fact(taking, code.hash);
}

static Reference reference_at(const Taking *taking, Reference reference, TypeList args) {
    reference.type_args = type_list_copy(taking->arena, reference.type_args);
    VEC_EACH (arg, reference.type_args)
        *arg = type_substitute(taking->program->types, *arg, args);
    return reference;
}

// A body that is being followed at some types.
typedef struct {
    Taking *taking;
    TypeList args;
} Following;

static void take_reference(Taking *taking, Reference reference);

static void take_named(void *user, const Expr *expr) {
    const Following *following = user;
    if (expr->kind == EXPR_GLOBAL || expr->kind == EXPR_FUN_PTR)
        take_reference(following->taking, reference_at(following->taking, expr->as.global, following->args));
    if (expr->kind == EXPR_ASSIGN && expr->as.assign.combine) take_named(user, expr->as.assign.combine);
    if (expr->kind == EXPR_FOR && expr->as.loop.start) take_named(user, expr->as.loop.start);
    if (expr->kind == EXPR_FOR && expr->as.loop.next) take_named(user, expr->as.loop.next);
    expr_visit_children(expr, (Visitor){take_named, user});
}

static void take_body(Taking *taking, Reference reference) {
    visit_body(taking->program, reference.definition,
               (Visitor){take_named, &(Following){taking, reference.type_args}});
}

static Reference for_all_types(const Taking *taking, const Definition *definition) {
    return (Reference){definition, type_params(taking->program->types, definition->scheme.params.len)};
}

// Where the types do not tell the instance, as in a generic local function, it may be any.
static void take_method(Taking *taking, Reference method) {
    const Definition *declared = method.definition;
    bool is_ground = true;
    for (uint32_t i = 0; i < declared->class->params.len; i++)
        is_ground &= !method.type_args.items[i]->has_param;
    if (is_ground) {
        take_reference(taking, instance_resolve(taking->program->types, method));
        return;
    }
    if (declared->default_method) take_reference(taking, for_all_types(taking, declared->default_method));
    VEC_EACH (instance, declared->class->all_instances) {
        const Definition *own = (*instance)->methods.items[declared->method_index];
        if (own && !own->module->standard) take_reference(taking, for_all_types(taking, own));
    }
}

// The library's code is fixed, but through its constraints it may run the user's. A derived method means what
// its type says.
static void take_reference(Taking *taking, Reference reference) {
    const Definition *definition = reference.definition;
    bool is_method = definition && definition->kind == DEFINITION_METHOD;
    if (!definition
        || (definition->module->standard && !is_method && !definition->scheme.constraints.len
            && !definition->implements.definition))
        return;
    uintptr_t uses = (uintptr_t)map_get(&taking->uses, map_key(definition));
    bool is_runaway = uses >= MAX_USES && !definition->module->standard;
    VEC_EACH (arg, reference.type_args)
        is_runaway |= (*arg)->nodes > MAX_TYPE_NODES;
    if (is_runaway) reference = for_all_types(taking, definition);
    uint64_t key = map_key(definition);
    VEC_EACH (arg, reference.type_args)
        key = hash_combine(key, (*arg)->id);
    if (map_get(&taking->references, key)) return;
    map_put(taking->arena, &taking->references, key, definition);
    map_put(taking->arena, &taking->uses, map_key(definition), (void *)(uses + 1));

    if (is_method) {
        take_method(taking, reference);
        return;
    }
    if (!definition->module->standard && !(definition->instance && definition->instance->derived)) {
        take_fact(taking, definition_fingerprint(taking->program, definition));
        take_type_args(taking, reference.type_args);
    }
    take_body(taking, reference);
}

// Types

// Closures are numbered, and cells linked, by what the whole of one program does.
static const char *obstacle_in(const Type *type) {
    if (type->kind == TYPE_FUNCTION) return "a function";
    if (type->has_param) return "a type variable";
    if (type->nodes > MAX_TYPE_NODES) return "too large a type";
    if (type->kind != TYPE_DATA) return nullptr;
    if (type->data->builtin == BUILTIN_CELL) return "a `Cell`";
    if (type_is_hidden(type)) return "a hidden type";
    return type->data->is_unique ? "a `unique` type" : nullptr;
}

static void take_instance(Taking *taking, const char *class_name, const Type *type) {
    const Program *program = taking->program;
    for (uint32_t i = 0; i < program->modules.len; i++) {
        const Module *module = program->modules.items[i];
        if (module->standard) continue;
        VEC_EACH (instance, module->scope->instances) {
            const Class *class = (*instance)->head.class;
            TypeList args;
            if ((*instance)->derived || !class->module->standard || !symbol_is(class->name, class_name)
                || instance_find(program->types, class, TYPE_LIST(type), &args) != *instance)
                continue;
            VEC_EACH (method, (*instance)->methods)
                take_reference(taking, (Reference){*method, args});
        }
    }
}

// A collection of the library's has put its keys where their instances said, and would lose them under
// others.
static void take_arrangement(Taking *taking, const Type *type) {
    if (type->kind != TYPE_DATA || obstacle_in(type) || map_get(&taking->keys, type->id)) return;
    map_put(taking->arena, &taking->keys, type->id, type);
    VEC_EACH (arg, type->args)
        take_arrangement(taking, *arg);
    take_instance(taking, "Eq", type);
    take_instance(taking, "Ord", type);
    take_instance(taking, "Hash", type);
    const DataDecl *data = type->data;
    if (!data->module || data->module->standard || data->broken || type->args.len < data->params.len) return;
    VEC_EACH (constructor, data->constructors)
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            take_arrangement(taking, type_field(taking->program->types, type, constructor->tag, i));
}

// The shape so far tells where the refinements stand. An alias's predicate is one for all its uses, so what
// it is given counts too.
static void take_contract(Taking *taking, const Contract *contract, TypeList args) {
    if (!contract) return;
    VEC_EACH (condition, contract->conditions) {
        Reference predicate = reference_at(taking, condition->function, args);
        Code code = {taking->arena, hash_combine(taking->print.shape, condition->position)};
        code_add(&code, text_fingerprint(taking->program, condition->span));
        VEC_EACH (subject, condition->args) {
            code_add(&code, map_key_pair(subject->kind, subject->index));
            if (subject->number)
                code_add_type(&code, type_substitute(taking->program->types, subject->number, args));
        }
        visit_body(taking->program, predicate.definition, (Visitor){code_add_tree, &code});
        take_fact(taking, code.hash);
        take_type_args(taking, predicate.type_args);
        take_body(taking, predicate);
    }
}

static void take_number(Taking *taking, uint64_t number) {
    taking->print.shape = hash_combine(taking->print.shape, number);
}

static void take_name(Taking *taking, Symbol name) {
    taking->print.shape = with_word(taking->print.shape, name ? name->text : "");
}

static void take_type(Taking *taking, const Type *type);

static void take_constructors(Taking *taking, const Type *type) {
    const DataDecl *data = type->data;
    bool is_users = data->module && !data->module->standard;
    if (!is_users) take_name(taking, data->name);
    if (!is_users && data->module && (!data->is_public || data->is_abstract) && type->args.len)
        take_arrangement(taking, type->args.items[0]);
    take_number(taking, repr_fingerprint(&data->attributes.repr));
    take_number(taking, map_key_pair(data->constructors.len, data->boxed));
    VEC_EACH (constructor, data->constructors) {
        if (data->constructors.len > 1) take_name(taking, constructor->name);
        take_number(taking, constructor->fields.len);
        for (uint32_t i = 0; i < constructor->fields.len; i++) {
            take_name(taking, constructor->fields.items[i].name);
            take_number(taking, repr_fingerprint(&constructor->fields.items[i].attributes.repr));
            take_type(taking, type_field(taking->program->types, type, constructor->tag, i));
            if (type_is_bits(type)) take_number(taking, constructor->fields.items[i].bit_count);
        }
        if (is_users)
            take_contract(taking, contract_of_constructor(taking->program, constructor), type->args);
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
    take_contract(&taking, contract_of(program, function), (TypeList){});
    take_number(&taking, function->attributes.no_return.present);
    AstAssertionList assertions = assertions_of(taking.arena, program, function);
    VEC_EACH (assertion, assertions)
        taking.print.facts += with_word(0, assertion_text(taking.arena, assertion));
    return taking.print;
}
