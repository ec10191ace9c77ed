// Defunctionalisation.
//
// Closures and applications are rewritten first, while types still have their arrows. A dispatcher may itself
// make a closure or apply one, so this goes on until neither kind has a new member. Then the types are
// replaced.
#include "opt/closures.h"

#include "analysis/graph.h"
#include "opt/clone.h"

#include <assert.h>

// A constructor of a closure type: a function with some of its parameters supplied.
typedef struct {
    Function *callee;
    uint32_t supplied, tag;
} Variant;

// All that is known of one function type.
typedef struct {
    Vec(Variant *) variants;
    FunctionList dispatchers; // One for each number of arguments.
} Family;

// An arm that a dispatcher still lacks.
typedef struct {
    Function *dispatcher;
    const Variant *variant;
} Pending;

typedef struct {
    CoreProgram *program;
    Arena *arena, *scratch;
    CloneNames names;
    Map families;   // By function type.
    Map variants;   // By callee and count.
    Map images;     // By type.
    Map arrow_free; // The declarations known to spell no arrow.
    Vec(Pending) pending;
} Defunctionaliser;

static Family *family_of(Defunctionaliser *pass, const Type *type) {
    Family *family = map_get(&pass->families, type->id);
    if (family) return family;
    family = ARENA_NEW(pass->scratch, Family);
    map_put(pass->scratch, &pass->families, type->id, family);
    return family;
}

static uint32_t tag_of(Defunctionaliser *pass, const Type *type, Function *callee, uint32_t supplied) {
    uint64_t key = map_key_pair(callee->id, supplied);
    Variant *variant = map_get(&pass->variants, key);
    if (variant) return variant->tag;
    Family *family = family_of(pass, type);
    variant = ARENA_NEW(pass->scratch, Variant, callee, supplied, family->variants.len);
    map_put(pass->scratch, &pass->variants, key, variant);
    VEC_PUSH(pass->scratch, &family->variants, variant);
    VEC_EACH (dispatcher, family->dispatchers)
        VEC_PUSH(pass->scratch, &pass->pending, (Pending){*dispatcher, variant});
    return variant->tag;
}

// Its body is unreachable until the type has a closure.
static Function *dispatcher_of(Defunctionaliser *pass, const Type *type, uint32_t count, Span span) {
    Family *family = family_of(pass, type);
    VEC_EACH (dispatcher, family->dispatchers)
        if ((*dispatcher)->params.len == count + 1) return *dispatcher;

    CoreProgram *program = pass->program;
    Symbol stem = symbol_of(program->context->symbols, arena_format(pass->scratch, "apply%u", count));
    Symbol name = clone_name(&pass->names, stem, type_stable_hash(type));
    Function *dispatcher = core_add_function(program, FUNCTION_BODY, name, span);
    core_add_param(program, dispatcher, (Var){.type = type, .span = span});
    for (uint32_t i = 0; i < count; i++, type = function_result(type))
        core_add_param(program, dispatcher,
                       (Var){.type = function_param(type), .span = span, .mode = type->mode});
    dispatcher->result = type;
    dispatcher->dispatches_on = 1;
    core_add_block(program, dispatcher);

    VEC_PUSH(pass->scratch, &family->dispatchers, dispatcher);
    VEC_EACH (variant, family->variants)
        VEC_PUSH(pass->scratch, &pass->pending, (Pending){dispatcher, *variant});
    return dispatcher;
}

static void rewrite_block(Defunctionaliser *pass, const Function *function, Block *block) {
    VEC_EACH (instr, block->instrs) {
        if (instr->op == OP_APPLY) {
            const Type *type = core_var_type(function, instr->args.items[0].var);
            instr->op = OP_CALL;
            instr->callee = dispatcher_of(pass, type, instr->args.len - 1, instr->span);
        } else if (instr->op == OP_CLOSURE) {
            const Type *type = core_var_type(function, instr->result);
            instr->tag = tag_of(pass, type, instr->callee, instr->args.len);
            instr->op = instr->args.len ? OP_CONSTRUCT : OP_CONSTANT;
            instr->callee = nullptr;
            if (instr->op == OP_CONSTANT) instr->constant = constant_tag(pass->program, type, instr->tag);
        }
    }
}

static const Type *capture_type(const Variant *variant, uint32_t index) {
    return core_var_type(variant->callee, variant->callee->params.items[index]);
}

static void add_arm(Defunctionaliser *pass, Function *dispatcher, const Variant *variant) {
    Builder builder = {.program = pass->program, .function = dispatcher, .span = dispatcher->span};
    VarId closure = dispatcher->params.items[0];
    if (core_block(dispatcher, 0)->end.kind != END_SWITCH) build_switch(&builder, closure);
    BlockId arm = build_block(&builder);
    build_arm(&builder, variant->tag, arm);
    builder.block = arm;

    VarList args = {};
    for (uint32_t i = 0; i < variant->supplied; i++) {
        Instr field = {.op = OP_FIELD, .tag = variant->tag, .field = i};
        field.args = core_operands(pass->program, CORE_VARS(closure), builder.span);
        VEC_PUSH(pass->scratch, &args, build_instr(&builder, capture_type(variant, i), field));
    }
    for (uint32_t i = 1; i < dispatcher->params.len; i++)
        VEC_PUSH(pass->scratch, &args, dispatcher->params.items[i]);
    VarId result = core_add_var(pass->program, dispatcher, (Var){.type = dispatcher->result});
    build_application(&builder, variant->callee, core_operands(pass->program, args, builder.span), result);
    build_return(&builder, result);
    rewrite_block(pass, dispatcher, core_block(dispatcher, arm));
}

// Whether a type as written holds an arrow, or an application that may become one. A declaration that is met
// is put in `met`, and not looked into again.
static bool spells_arrow(Defunctionaliser *pass, const Type *type, Map *met, TypeList *declarations);

static bool declaration_spells_arrow(Defunctionaliser *pass, const Type *type, Map *met,
                                     TypeList *declarations) {
    uint64_t key = map_key(type->data);
    if (map_get(&pass->arrow_free, key) || map_get(met, key)) return false;
    map_put(pass->scratch, met, key, type);
    VEC_PUSH(pass->scratch, declarations, type);
    VEC_EACH (constructor, type->data->constructors)
        VEC_EACH (field, constructor->fields)
            if (spells_arrow(pass, field->type, met, declarations)) return true;
    return false;
}

static bool spells_arrow(Defunctionaliser *pass, const Type *type, Map *met, TypeList *declarations) {
    if (type->kind == TYPE_FUNCTION || type->kind == TYPE_APPLY) return true;
    if (type->kind != TYPE_DATA || type_builtin(type) == BUILTIN_FUN_PTR) return false;
    VEC_EACH (arg, type->args)
        if (spells_arrow(pass, *arg, met, declarations)) return true;
    return declaration_spells_arrow(pass, type, met, declarations);
}

// Replacing a data type's arguments is not enough where its fields spell arrows of their own.
static bool needs_own_declaration(Defunctionaliser *pass, const Type *type) {
    if (type->args.len < type->data->params.len) return false;
    TypeList declarations = {};
    if (declaration_spells_arrow(pass, type, &(Map){}, &declarations)) return true;
    VEC_EACH (met, declarations)
        map_put(pass->scratch, &pass->arrow_free, map_key((*met)->data), *met);
    return false;
}

static const Type *image_of(void *user, const Type *type);

static const Type *remember(Defunctionaliser *pass, const Type *type, const Type *image) {
    map_put(pass->scratch, &pass->images, type->id, image);
    return image;
}

static const Type *closure_type(Defunctionaliser *pass, const Type *type) {
    Symbols *symbols = pass->program->context->symbols;
    const char *name = arena_format(pass->scratch, "(%s)", type_show(pass->scratch, type, (NameList){}));
    DataDecl *data = ARENA_NEW(pass->arena, DataDecl, .name = symbol_of(symbols, name));
    const Type *image = remember(pass, type, type_data(pass->program->types, data, (TypeList){}));

    VEC_EACH (variant, family_of(pass, type)->variants) {
        const Function *callee = (*variant)->callee;
        Constructor constructor = {
            .name = callee->name, .span = callee->span, .data = data, .tag = (*variant)->tag};
        for (uint32_t i = 0; i < (*variant)->supplied; i++) {
            Field capture = {.span = callee->span, .type = image_of(pass, capture_type(*variant, i))};
            VEC_PUSH(pass->arena, &constructor.fields, capture);
        }
        data->boxed |= constructor.fields.len > 0;
        VEC_PUSH(pass->arena, &data->constructors, constructor);
    }
    // No value of the type is ever made, but later stages need not know of empty types.
    if (data->constructors.len == 0)
        VEC_PUSH(pass->arena, &data->constructors, (Constructor){.name = data->name, .data = data});
    return image;
}

static const Type *redeclared_type(Defunctionaliser *pass, const Type *type, TypeList args) {
    DataDecl *data = arena_copy(pass->arena, type->data, sizeof *data);
    const Type *image = remember(pass, type, type_data(pass->program->types, data, args));
    VEC_UNSHARE(pass->arena, &data->constructors);
    VEC_EACH (constructor, data->constructors) {
        constructor->data = data;
        VEC_UNSHARE(pass->arena, &constructor->fields);
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            constructor->fields.items[i].type =
                image_of(pass, type_field(pass->program->types, type, constructor->tag, i));
    }
    return image;
}

static const Type *image_of(void *user, const Type *type) {
    Defunctionaliser *pass = user;
    const Type *image = map_get(&pass->images, type->id);
    if (image) return image;
    if (type->kind == TYPE_FUNCTION) return closure_type(pass, type);
    if (type->kind != TYPE_DATA || type_builtin(type) == BUILTIN_FUN_PTR) return type;

    TypeList args = {};
    VEC_EACH (arg, type->args)
        VEC_PUSH(pass->scratch, &args, image_of(pass, *arg));
    // An argument's fields or captures may have led back here.
    if ((image = map_get(&pass->images, type->id))) return image;
    if (needs_own_declaration(pass, type)) return redeclared_type(pass, type, args);
    return remember(pass, type, type_data(pass->program->types, type->data, args));
}

void defunctionalise(CoreProgram *program) {
    assert(program->stage == STAGE_SPECIALISED);
    Defunctionaliser pass = {
        .program = program,
        .arena = program->context->arena,
        .scratch = arena_create(),
        .names = clone_names(program),
    };
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            rewrite_block(&pass, *function, *block);
    for (uint32_t i = 0; i < pass.pending.len; i++)
        add_arm(&pass, pass.pending.items[i].dispatcher, pass.pending.items[i].variant);

    // Every image is found before any function changes, because captures take their types from parameters.
    VEC_EACH (function, program->functions)
        VEC_EACH (var, (*function)->vars)
            if (var->type) image_of(&pass, var->type);
    VEC_EACH (function, program->functions)
        function_map_types(program, *function, image_of, &pass);
    arena_destroy(pass.scratch);
    program->stage = STAGE_FIRST_ORDER;
    graph_prune(program);
}
