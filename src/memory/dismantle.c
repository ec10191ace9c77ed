#include "memory/dismantle.h"

static void take_apart(const Dismantler *dismantler, VarId var, VarList heirs, TokenList *tokens);

void build_retain(Builder *builder, VarId var) {
    build_statement(builder, (Instr){.op = OP_RETAIN}, CORE_VARS(var));
}

void build_release(Builder *builder, VarId var) {
    if (core_var(builder->function, var)->is_slot)
        var = build_read(builder, core_operand(var, builder->span));
    build_statement(builder, (Instr){.op = OP_RELEASE}, CORE_VARS(var));
}

// The child of `var` that `heir` is, or lies within.
static VarId child_toward(const Dismantler *dismantler, VarId var, VarId heir) {
    while (dismantler->parent[heir] != var)
        heir = dismantler->parent[heir];
    return heir;
}

// Whether it had a child that stands for all of it, which then takes its place.
static bool pass_on_whole(const Dismantler *dismantler, VarId var, VarList heirs, TokenList *tokens) {
    VarId successor = NO_VAR;
    VEC_EACH (heir, heirs) {
        const Instr *origin = dismantler->lives->definitions.instr[child_toward(dismantler, var, *heir)];
        if (origin && passes_whole(dismantler->lives->function, origin)) successor = origin->result;
    }
    if (!successor) return false;
    VarList within = {};
    VEC_EACH (heir, heirs) {
        if (child_toward(dismantler, var, *heir) == successor)
            VEC_PUSH(dismantler->arena, &within, *heir);
        else
            build_retain(dismantler->builder, *heir);
    }
    take_apart(dismantler, successor, within, tokens);
    return true;
}

// A value of a known constructor, and its heirs.
typedef struct {
    VarId var;
    const Type *type;
    Shape shape;
    VarList heirs;
    VarList *by_field;
} Whole;

// An heir that is not known to lie in one field is retained at once.
static Whole sort_heirs(const Dismantler *dismantler, VarId var, Shape shape, VarList heirs) {
    Whole whole = {.var = var, .type = core_var_type(dismantler->lives->function, var), .shape = shape};
    if (shape.fields)
        whole.by_field = ARENA_ARRAY(dismantler->arena, VarList, type_field_count(whole.type, shape.tag));
    VEC_EACH (heir, heirs) {
        const Instr *read = dismantler->lives->definitions.instr[child_toward(dismantler, var, *heir)];
        if (shape.fields && read && read->op == OP_FIELD && read->tag == shape.tag
            && shape.fields[read->field] == read->result) {
            VEC_PUSH(dismantler->arena, &whole.by_field[read->field], *heir);
            VEC_PUSH(dismantler->arena, &whole.heirs, *heir);
        } else {
            build_retain(dismantler->builder, *heir);
        }
    }
    return whole;
}

static void hand_down(const Dismantler *dismantler, const Whole *whole, TokenList *tokens) {
    Builder *builder = dismantler->builder;
    uint32_t tag = whole->shape.tag;
    for (uint32_t i = 0; i < type_field_count(whole->type, tag); i++) {
        if (!layout_of(dismantler->layouts, type_field(builder->program->types, whole->type, tag, i))
                 ->counted)
            continue;
        VarId field = whole->shape.fields ? whole->shape.fields[i] : NO_VAR;
        if (!field)
            build_release(builder, build_field(builder, whole->var, tag, i));
        else if (whole->by_field[i].len || dismantler->parent[field] == whole->var)
            take_apart(dismantler, field, whole->by_field[i], tokens);
        else
            build_release(builder, field);
    }
}

static const Type *token_type(const CoreProgram *program) {
    const BuiltinTypes *builtin = types_builtin(program->types);
    return type_data_of(program->types, builtin->raw_ptr, builtin->unit);
}

static TokenList take_unique(const Dismantler *dismantler, const Whole *whole) {
    Builder *builder = dismantler->builder;
    TokenList tokens = {};
    hand_down(dismantler, whole, &tokens);
    VarId memory = build_op(builder, OP_TOKEN, token_type(builder->program), CORE_VARS(whole->var));
    Token token = {memory, whole->type, whole->shape.tag, whole->shape.fields};
    if (reuse_wants(dismantler->reuse, token.type, token.tag))
        VEC_PUSH(dismantler->arena, &tokens, token);
    else
        build_free(builder, token, true);
    return tokens;
}

static void leave_shared(const Dismantler *dismantler, const Whole *whole) {
    VEC_EACH (heir, whole->heirs)
        build_retain(dismantler->builder, *heir);
    Op op = map_get(dismantler->off_heap, whole->type->id) ? OP_RELEASE : OP_DECREMENT;
    build_statement(dismantler->builder, (Instr){.op = op}, CORE_VARS(whole->var));
}

static void take_node_apart(const Dismantler *dismantler, const Whole *whole, TokenList *tokens) {
    Builder *builder = dismantler->builder;
    const Type *boolean = types_builtin(builder->program->types)->boolean;
    BlockId unique = build_block(builder), shared = build_block(builder), join = build_block(builder);
    build_branch(builder, build_op(builder, OP_IS_UNIQUE, boolean, CORE_VARS(whole->var)), unique, shared);

    builder->block = unique;
    TokenList found = take_unique(dismantler, whole);
    VarList memories = {}, nulls = {};
    VEC_EACH (token, found) {
        VEC_PUSH(dismantler->arena, &memories, token->memory);
        token->memory = build_block_param(builder, join, token_type(builder->program));
        VEC_PUSH(dismantler->arena, tokens, *token);
    }
    build_jump(builder, join, memories);

    builder->block = shared;
    leave_shared(dismantler, whole);
    while (nulls.len < found.len)
        VEC_PUSH(dismantler->arena, &nulls, build_bits(builder, token_type(builder->program), 0));
    build_jump(builder, join, nulls);
    builder->block = join;
}

static void take_apart(const Dismantler *dismantler, VarId var, VarList heirs, TokenList *tokens) {
    if (heirs.len == 1 && heirs.items[0] == var) return;
    if (pass_on_whole(dismantler, var, heirs, tokens)) return;
    bool is_slot = core_var(dismantler->lives->function, var)->is_slot;
    Shape shape = is_slot ? (Shape){.tag = NO_TAG} : shape_known(dismantler->shapes, var);
    Whole whole = sort_heirs(dismantler, var, shape, heirs);
    if (shape.tag != NO_TAG && type_field_count(whole.type, shape.tag) == 0) return;
    bool is_node = shape.tag != NO_TAG && type_is_boxed(whole.type);
    if (is_node && (whole.heirs.len || reuse_wants(dismantler->reuse, whole.type, shape.tag)))
        take_node_apart(dismantler, &whole, tokens);
    else if (whole.heirs.len)
        hand_down(dismantler, &whole, tokens);
    else
        build_release(dismantler->builder, var);
}

void dismantle(const Dismantler *dismantler, VarId var, VarList heirs) {
    TokenList tokens = {};
    take_apart(dismantler, var, heirs, &tokens);
    VEC_EACH (token, tokens)
        reuse_offer(dismantler->reuse, *token);
}
