#include "opt/specialise.h"

#include "analysis/graph.h"
#include "core/cfg.h"
#include "core/lower.h"
#include "core/traits.h"
#include "opt/clone.h"
#include "opt/dispatch.h"
#include "opt/rewrite.h"
#include "opt/splice.h"
#include "opt/witness.h"
#include "types/hidden.h"
#include "types/instance.h"

#include <assert.h>

enum {
    // How often a function or a data type may come back to itself at larger types than before.
    MAX_GROWTH = 64,
    MAX_CLONES = 20000, // Of one function.
};

// The innermost use of a generic function or data type that is still being worked on.
typedef struct {
    uint32_t nodes, growth;
    uint32_t clones;
} Expansion;

// The types that are packed as one hidden type, whatever its arguments.
typedef struct {
    TypeList types;
    Map tags; // By type: one more than its place in `types`.
    Map uses; // By the hidden type with its arguments, and the tag.
} Packed;

typedef struct {
    CoreProgram *program;
    Arena *arena, *scratch;
    CloneNames names;
    Map clones;     // By the generic function and its types.
    Map expansions; // By the generic function or the data type.
    Map finished;   // The clones that call no generic function any more.
    Map seen_types;
    Map packed; // By hidden DataDecl.
    Vec(Dispatcher) dispatchers;
    Witnesses witnesses;
    Map witness_makers; // By hidden type.
    uint32_t packings;  // How many entries the maps `uses` have.
    Span site;          // The last place in the user's source on the way here.
    Symbol growing; // The innermost function on the way here that has come back to itself at larger types.
    uint32_t relocations;
    bool is_open; // Roots keep their type parameters.
    Traits *traits;
    bool lends; // What is called here is called for a `for` that lends.
    bool failed;
} Specialiser;

static Expansion *expansion_of(Specialiser *specialiser, const void *generic) {
    Expansion *expansion = map_get(&specialiser->expansions, map_key(generic));
    if (expansion) return expansion;
    expansion = ARENA_NEW(specialiser->scratch, Expansion);
    map_put(specialiser->scratch, &specialiser->expansions, map_key(generic), expansion);
    return expansion;
}

static void report_runaway(Specialiser *specialiser, Symbol name, const char *verb) {
    Diag *diag = diag_error(specialiser->program->context->diags, "polymorphic-recursion", specialiser->site,
                            "`%s` %s itself at ever larger types", name->text, verb);
    diag_note(diag, "each type gets code of its own, and here the types never end");
    diag_help(diag, "recurse at the same types, keeping what grows in a list or a tree");
}

static void report_too_large(Specialiser *specialiser, Symbol name) {
    Diag *diag = diag_error(specialiser->program->context->diags, "type-too-large", specialiser->site,
                            "`%s` is used at a type of more than %d nodes", name->text, TYPE_MAX_NODES);
    diag_help(diag, "give a part of the type a name of its own, with `data` or `record`");
}

static void report_too_many(Specialiser *specialiser, Symbol name) {
    Diag *diag = diag_error(specialiser->program->context->diags, "too-many-clones", specialiser->site,
                            "`%s` is used at more than %d different types", name->text, MAX_CLONES);
    diag_help(diag, "look for a chain of generic functions that each call the next at several types");
}

// Notes that `name` is now being expanded at types of `nodes` nodes. False if that must stop.
static bool expansion_enter(Specialiser *specialiser, Expansion *expansion, uint32_t nodes, Symbol name,
                            const char *verb) {
    if (expansion->nodes > 0 && nodes > expansion->nodes) expansion->growth++;
    expansion->nodes = nodes;
    if (expansion->growth <= MAX_GROWTH && nodes <= TYPE_MAX_NODES) return true;
    if (expansion->growth > 0)
        report_runaway(specialiser, name, verb);
    else if (specialiser->growing)
        report_runaway(specialiser, specialiser->growing, "calls");
    else
        report_too_large(specialiser, name);
    specialiser->failed = true;
    return false;
}

static void expansion_leave(Expansion *expansion, Expansion outer) {
    outer.clones = expansion->clones;
    *expansion = outer;
}

static Function *specialise_at(Specialiser *specialiser, Function *generic, Passed passed);

static Function *specialise(Specialiser *specialiser, Function *generic, TypeList type_args) {
    return specialise_at(specialiser, generic, (Passed){type_args, type_args});
}

// No call is written where a value is dropped, so no type checker has asked for the instance's context.
static bool meets_drop_context(Specialiser *specialiser, const Type *type) {
    CoreProgram *program = specialiser->program;
    Constraint drop = {program->source->items.drop, TYPE_LIST(type)};
    if (type->has_param || constraint_holds(program->types, drop, (ConstraintList){})) return true;
    TypeList args = {};
    const Instance *instance = instance_find(program->types, drop.class, drop.args, &args);
    Diag *diag = diag_error(program->context->diags, "missing-instance", specialiser->site,
                            "a `%s` cannot be dropped: it does not meet the context of its `Drop`",
                            type_show(specialiser->scratch, type, (NameList){}));
    VEC_EACH (needed, instance->context) {
        Constraint constraint = constraint_substitute(program->types, *needed, args);
        if (!constraint_holds(program->types, constraint, (ConstraintList){}))
            diag_label(diag, instance->span, "this needs `%s`",
                       constraint_show(specialiser->scratch, constraint, (NameList){}));
    }
    diag_help(diag, "give the type that instance, or write a `release` that does without it");
    specialiser->failed = true;
    return false;
}

// Nothing calls a `release` until Drop is made explicit. The user's own are kept anyway, unless they are
// generic.
static void keep_release(Specialiser *specialiser, const Type *type) {
    CoreProgram *program = specialiser->program;
    Reference release = type_release(program->source, type);
    if (!release.definition || !meets_drop_context(specialiser, type)) return;
    if (release.type_args.len == 0 && !release.definition->module->standard && !specialiser->is_open) return;
    VEC_PUSH(specialiser->arena, &program->written,
             specialise(specialiser, lower_declare(program, release.definition), release.type_args));
}

// Later stages walk every type that a value can hold, so there must be an end to them.
static void check_type(Specialiser *specialiser, const Type *type) {
    if (specialiser->failed || map_get(&specialiser->seen_types, type->id)) return;
    map_put(specialiser->scratch, &specialiser->seen_types, type->id, type);
    VEC_EACH (arg, type->args)
        check_type(specialiser, *arg);
    if (specialiser->failed || type->kind != TYPE_DATA || type->args.len < type->data->params.len) return;

    Expansion *expansion = expansion_of(specialiser, type->data);
    Expansion outer = *expansion;
    if (!expansion_enter(specialiser, expansion, type->nodes, type->data->name, "holds")) return;
    VEC_EACH (constructor, type->data->constructors)
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            check_type(specialiser, type_field(specialiser->program->types, type, constructor->tag, i));
    keep_release(specialiser, type);
    expansion_leave(expansion, outer);
}

typedef struct {
    Specialiser *specialiser;
    TypeList args;
} Substitution;

static const Type *substitute(void *user, const Type *type) {
    Substitution *substitution = user;
    return type->has_param
               ? type_substitute(substitution->specialiser->program->types, type, substitution->args)
               : type;
}

// Hidden types

static Packed *packed_as(Specialiser *specialiser, const DataDecl *hidden) {
    Packed *packed = map_get(&specialiser->packed, map_key(hidden));
    if (packed) return packed;
    map_put(specialiser->scratch, &specialiser->packed, map_key(hidden),
            packed = ARENA_NEW(specialiser->scratch, Packed));
    if (specialiser->is_open)
        VEC_PUSH(specialiser->scratch, &packed->types, hidden->constructors.items[0].fields.items[0].type);
    return packed;
}

static void check_packable(Specialiser *specialiser, const Type *type, const Type *hidden) {
    const Constructor *hider = hidden->data->hider;
    if (type->nodes > 4 * MAX_GROWTH && packed_as(specialiser, hidden->data)->types.len > MAX_GROWTH) {
        report_runaway(specialiser, hider->name, "packs");
        specialiser->failed = true;
    }
    if (hidden->data->is_unique || !type_is_move_only(specialiser->traits, type)) return;
    Diag *diag = diag_error(specialiser->program->context->diags, "not-unique", specialiser->site,
                            "a `%s` has one owner, but a `%s` may have many",
                            type_show(specialiser->scratch, type, (NameList){}), hider->data->name->text);
    diag_label(diag, hider->data->span, "declared here");
    diag_help(diag, "declare it as `unique data %s`", hider->data->name->text);
    specialiser->failed = true;
}

static void specialise_pack(Specialiser *specialiser, const Function *function, Instr *pack) {
    const Type *type = core_var_type(function, pack->args.items[0].var),
               *hidden = core_var_type(function, pack->result);
    pack->op = type == hidden ? OP_COPY : OP_CONSTRUCT;
    pack->primitive = 0;
    if (type == hidden) return;
    Packed *packed = packed_as(specialiser, hidden->data);
    if (!map_get(&packed->tags, type->id)) {
        check_packable(specialiser, type, hidden);
        VEC_PUSH(specialiser->scratch, &packed->types, type);
        map_put(specialiser->scratch, &packed->tags, type->id, (void *)(uintptr_t)packed->types.len);
    }
    pack->tag = (uint32_t)(uintptr_t)map_get(&packed->tags, type->id) - 1;
    specialiser->packings += !map_get(&packed->uses, map_key_pair(hidden->id, pack->tag));
    map_put(specialiser->scratch, &packed->uses, map_key_pair(hidden->id, pack->tag), packed);
}

static void specialise_witness_of(Specialiser *specialiser, const Function *caller, Instr *instr) {
    CoreProgram *program = specialiser->program;
    const Type *hidden = core_var_type(caller, instr->args.items[0].var);
    Function *function = map_get(&specialiser->witness_makers, hidden->id);
    if (!function) {
        Symbol name = clone_name(&specialiser->names, hidden->data->name, type_stable_hash(hidden));
        function = core_add_function(program, FUNCTION_BODY, name, instr->span);
        function->definition = caller->definition;
        function->is_lifted = true;
        function->result = core_var_type(caller, instr->result);
        core_add_param(program, function, (Var){.type = hidden, .span = instr->span});
        map_put(specialiser->scratch, &specialiser->witness_makers, hidden->id, function);
        VEC_PUSH(specialiser->scratch, &specialiser->dispatchers,
                 (Dispatcher){DISPATCH_TO_WITNESS, function, .hidden = hidden});
    }
    *instr = (Instr){OP_CALL, instr->result, instr->span, instr->args, .callee = function};
}

static void report_no_witness(Specialiser *specialiser, const Definition *method, const Type *hidden) {
    Diag *diag = diag_error(specialiser->program->context->diags, "hidden-type", specialiser->site,
                            "`%s` cannot be called at the type that `%s` hides", method->name->text,
                            hidden->data->hider->name->text);
    diag_label(diag, method->span, "it is given no value from which to tell that type");
    diag_note(diag,
              "the pattern that opens the type tells it to the functions that it calls, but not to a "
              "`release`, nor to the methods of a value that is packed again or that has a hidden type");
    diag_help(diag, "give the method a parameter of the type");
    specialiser->failed = true;
}

// A generic function, and the types at which it is wanted. They may be marked: see witness.h.
typedef struct {
    Function *function;
    TypeList type_args;
} Wanted;

// Of the witnesses, a dispatcher takes only one that it decides on.
static Wanted resolve_hidden_method(Specialiser *specialiser, Wanted method, const Type *hidden) {
    const Definition *declared = method.function->definition;
    DispatchKind kind = dispatch_kind(declared, method.type_args, hidden);
    if (kind == DISPATCH_NEVER
        || (kind == DISPATCH_BY_WITNESS && !hidden->data->opened && !specialiser->is_open)) {
        if (declared->default_method && declared->module->standard)
            return (Wanted){lower_declare(specialiser->program, declared->default_method), method.type_args};
        if (!specialiser->failed) report_no_witness(specialiser, declared, hidden);
        return method;
    }
    Types *types = specialiser->program->types;
    method.type_args = type_list_copy(specialiser->arena, method.type_args);
    VEC_EACH (arg, method.type_args) {
        const Type *plain = without_marks(types, *arg);
        *arg = kind == DISPATCH_BY_WITNESS && *arg == hidden ? type_data(types, hidden->data, plain->args)
                                                             : plain;
    }
    return method;
}

static Wanted resolve_method(Specialiser *specialiser, Wanted method) {
    CoreProgram *program = specialiser->program;
    Reference reference = {method.function->definition, method.type_args};
    const Type *hidden = method_hidden_type(program->types, reference);
    if (hidden) return resolve_hidden_method(specialiser, method, hidden);
    Reference found = instance_resolve(program->types, reference);
    if (!found.definition) internal_error("no instance for `%s`", method.function->name->text);
    return (Wanted){lower_declare(program, found.definition), found.type_args};
}

// Leaves the instruction with the clone, and with the arguments that that takes.
static void specialise_callee(Specialiser *specialiser, Instr *instr, Wanted wanted) {
    Passed passed = witnesses_passed(&specialiser->witnesses, wanted.function, wanted.type_args);
    instr->callee = specialise_at(specialiser, wanted.function, passed);
    instr->type_args = (TypeList){};
    if (passed.vars.len == 0) return;
    OperandList own = instr->args;
    instr->args = core_operands(specialiser->program, passed.vars, instr->span);
    VEC_EACH (arg, own)
        VEC_PUSH(specialiser->arena, &instr->args, *arg);
    if (instr->op == OP_GLOBAL) instr->op = OP_CALL;
}

// A copy of a `#[track-caller]` function for one place at which it cannot be spliced.
static Function *relocated(Specialiser *specialiser, const Function *function, Span span) {
    Symbol name =
        clone_name(&specialiser->names, function->name, hash_combine(0, ++specialiser->relocations));
    Function *copy = clone_function(specialiser->program, function, name);
    function_relocate(copy, span);
    VEC_EACH (block, copy->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->callee == function) instr->callee = copy;
    map_put(specialiser->scratch, &specialiser->finished, map_key(copy), copy);
    return copy;
}

static bool tracks_caller(void *user, const Instr *instr) {
    const Specialiser *specialiser = user;
    return instr->callee && instr->callee->kind == FUNCTION_BODY
           && instr->callee->attributes.track_caller.present
           && map_get(&specialiser->finished, map_key(instr->callee));
}

static bool is_spliced(void *user, const Instr *instr) {
    return tracks_caller(user, instr) && !function_calls_itself(instr->callee);
}

static void track_callers(Specialiser *specialiser, Function *function) {
    if (splice_calls(specialiser->program, function, is_spliced, specialiser)) function_compact(function);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (tracks_caller(specialiser, instr))
                instr->callee = relocated(specialiser, instr->callee, instr->span);
}

// Whether the instruction names a method at types that are too generic to choose an instance.
static bool is_undecided(const Specialiser *specialiser, const Instr *instr) {
    return specialiser->is_open && instr->callee && instr->callee->kind == FUNCTION_METHOD
           && !method_hidden_type(specialiser->program->types,
                                  (Reference){instr->callee->definition, instr->type_args})
           && !instance_resolve(specialiser->program->types,
                                (Reference){instr->callee->definition, instr->type_args})
                   .definition;
}

static bool starts_lending(const Specialiser *specialiser, const Instr *instr) {
    const CoreProgram *program = specialiser->program;
    return instr->op == OP_CALL && instr->tag == CALL_OF_FOR && instr->callee->kind == FUNCTION_METHOD
           && instance_find(program->types, program->source->items.lending,
                            TYPE_LIST(instr->type_args.items[0]), &(TypeList){});
}

static void specialise_instr(Specialiser *specialiser, Builder *builder, Instr instr) {
    Span outer_site = specialiser->site;
    specialiser->lends = builder->function->lends || starts_lending(specialiser, &instr);
    if (instr.span.source && !source_get(specialiser->program->context->sources, instr.span.source)->standard)
        specialiser->site = instr.span;

    if (instr.op == OP_PRIMITIVE && instr.primitive == PRIM_PACK)
        specialise_pack(specialiser, builder->function, &instr);
    if (instr.op == OP_PRIMITIVE && instr.primitive == PRIM_WITNESS_OF) {
        specialise_witness_of(specialiser, builder->function, &instr);
        build_append(builder, instr);
    } else if (is_undecided(specialiser, &instr)) {
        build_append(builder, instr);
    } else if (instr.callee && instr.callee->kind == FUNCTION_METHOD && instr.op != OP_FUN_PTR) {
        specialise_callee(specialiser, &instr,
                          resolve_method(specialiser, (Wanted){instr.callee, instr.type_args}));
        Function *callee = instr.callee;
        builder->span = instr.span;
        if (callee) build_application(builder, callee, instr.args, instr.result);
        if (callee && instr.unchecked && callee->params.len == instr.args.len)
            VEC_LAST(core_block(builder->function, builder->block)->instrs).unchecked = true;
    } else {
        if (instr.callee) specialise_callee(specialiser, &instr, (Wanted){instr.callee, instr.type_args});
        build_append(builder, instr);
    }
    specialiser->lends = false;
    check_type(specialiser, core_var_type(builder->function, instr.result));
    specialiser->site = outer_site;
}

static void specialise_body(Specialiser *specialiser, Function *clone) {
    VEC_EACH (param, clone->params)
        check_type(specialiser, core_var_type(clone, *param));
    check_type(specialiser, clone->result);
    Arena *scratch = arena_create();
    for (BlockId id = 0; id < clone->blocks.len && !specialiser->failed; id++) {
        Builder builder = {.program = specialiser->program, .function = clone, .block = id};
        InstrList instrs = block_borrow_instrs(scratch, core_block(clone, id));
        VEC_EACH (instr, instrs)
            specialise_instr(specialiser, &builder, *instr);
    }
    arena_destroy(scratch);
    if (specialiser->failed) return;
    track_callers(specialiser, clone);
    map_put(specialiser->scratch, &specialiser->finished, map_key(clone), clone);
}

// C calls a method through a function of the method's own arity.
static void wrap_method(Specialiser *specialiser, Function *clone, Function *method) {
    clone->kind = FUNCTION_BODY;
    Builder builder = {.program = specialiser->program, .function = clone, .span = clone->span};
    builder.block = build_block(&builder);
    OperandList args = core_operands(specialiser->program, clone->params, clone->span);
    Instr call = {.op = OP_CALL, .callee = method, .args = args, .type_args = clone->type_args};
    build_return(&builder, build_instr(&builder, clone->result, call));
}

static Function *make_clone(Specialiser *specialiser, Function *generic, Passed passed) {
    TypeList type_args = passed.plain;
    uint64_t hash = 0;
    VEC_EACH (arg, type_args)
        hash = hash_combine(hash, type_stable_hash(*arg));
    Symbol name = type_args.len ? clone_name(&specialiser->names, generic->name, hash) : generic->name;

    Function *clone = clone_function(specialiser->program,
                                     rewrite_version_at(specialiser->program, generic, type_args), name);
    clone->export_symbol = generic->export_symbol;
    clone->type_params = (NameList){};
    clone->type_args = type_args;
    function_compact(clone);
    witnesses_receive(&specialiser->witnesses, clone, passed, specialiser->is_open);
    function_map_types(specialiser->program, clone, substitute, &(Substitution){specialiser, type_args});
    if (generic->kind != FUNCTION_METHOD) return clone;
    const Type *hidden =
        method_hidden_type(specialiser->program->types, (Reference){generic->definition, type_args});
    if (hidden)
        VEC_PUSH(
            specialiser->scratch, &specialiser->dispatchers,
            (Dispatcher){dispatch_kind(generic->definition, type_args, hidden), clone, type_args, hidden});
    else
        wrap_method(specialiser, clone, generic);
    return clone;
}

// Null once anything has failed.
static Function *specialise_at(Specialiser *specialiser, Function *generic, Passed passed) {
    if (specialiser->failed) return nullptr;
    // Types are interned, so a chain of arrows identifies the list.
    Types *types = specialiser->program->types;
    const Type *chain = types_builtin(types)->unit;
    uint32_t nodes = 0;
    bool lends = false;
    VEC_EACH (arg, passed.numbered) {
        lends |= specialiser->lends && type_is_move_only(specialiser->traits, without_marks(types, *arg));
        chain = type_function(types, MODE_BORROW, *arg, chain, types_builtin(types)->pure);
        nodes += (*arg)->nodes;
    }
    specialiser->lends = false;
    uint64_t key = map_key_pair(2 * generic->id + lends, chain->id);
    Function *clone = map_get(&specialiser->clones, key);
    if (clone) return clone;

    Expansion *expansion = expansion_of(specialiser, generic);
    Expansion outer = *expansion;
    if (!expansion_enter(specialiser, expansion, nodes, generic->name, "calls")) return nullptr;
    if (++expansion->clones > MAX_CLONES) report_too_many(specialiser, generic->name);
    specialiser->failed = expansion->clones > MAX_CLONES || !lower_body(specialiser->program, generic);
    if (specialiser->failed) return nullptr;

    clone = make_clone(specialiser, generic, passed);
    clone->lends = lends;
    map_put(specialiser->scratch, &specialiser->clones, key, clone);
    Symbol outer_growing = specialiser->growing;
    if (expansion->growth > 0) specialiser->growing = generic->name;
    specialise_body(specialiser, clone);
    specialiser->growing = outer_growing;
    expansion_leave(expansion, outer);
    return clone;
}

static void find_targets(Specialiser *specialiser, uint32_t index) {
    Dispatcher dispatcher = specialiser->dispatchers.items[index];
    const Packed *packed = packed_as(specialiser, dispatcher.hidden->data);
    const Definition *method = dispatcher.function->definition;
    for (uint32_t tag = 0; tag < packed->types.len && !specialiser->failed; tag++) {
        if (tag == dispatcher.targets.len) VEC_PUSH(specialiser->scratch, &dispatcher.targets, nullptr);
        if (dispatcher.targets.items[tag] || dispatcher.kind == DISPATCH_TO_WITNESS
            || !map_get(&packed->uses, map_key_pair(dispatcher.hidden->id, tag)))
            continue;
        TypeList args = type_list_copy(specialiser->arena, dispatcher.method_args);
        for (uint32_t i = 0; i < method->class->params.len; i++)
            if (args.items[i] == dispatcher.hidden) args.items[i] = packed->types.items[tag];
        Instr call = {.callee = lower_declare(specialiser->program, method), .type_args = args};
        if (is_undecided(specialiser, &call)) continue;
        Wanted target = resolve_method(specialiser, (Wanted){call.callee, args});
        dispatcher.targets.items[tag] = specialise(specialiser, target.function, target.type_args);
    }
    specialiser->dispatchers.items[index] = dispatcher;
}

static bool has_tracking_target(const Dispatcher *dispatcher) {
    VEC_EACH (target, dispatcher->targets)
        if (*target && (*target)->attributes.track_caller.present) return true;
    return false;
}

// A trap in the `+` of a hidden number names the user's line, so each such call has a dispatcher of its own.
static void track_dispatching_callers(Specialiser *specialiser) {
    const CoreProgram *program = specialiser->program;
    Map tracking = {};
    VEC_EACH (dispatcher, specialiser->dispatchers)
        if (has_tracking_target(dispatcher))
            map_put(specialiser->scratch, &tracking, map_key(dispatcher->function), dispatcher);
    for (uint32_t i = 0, count = program->functions.len; tracking.len > 0 && i < count; i++)
        VEC_EACH (block, program->functions.items[i]->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->callee && instr->op != OP_FUN_PTR && map_get(&tracking, map_key(instr->callee))
                    && instr->span.source
                    && !source_get(program->context->sources, instr->span.source)->standard)
                    instr->callee = relocated(specialiser, instr->callee, instr->span);
}

// An instance's method may pack further types, and call further methods on hidden ones.
static void finish_hidden_types(Specialiser *specialiser) {
    CoreProgram *program = specialiser->program;
    for (uint32_t before = UINT32_MAX; before != specialiser->packings && !specialiser->failed;) {
        before = specialiser->packings;
        for (uint32_t i = 0; i < specialiser->dispatchers.len; i++)
            find_targets(specialiser, i);
    }
    if (specialiser->failed) return;
    VEC_EACH (hidden, program->source->hidden)
        if (packed_as(specialiser, *hidden)->types.len > 0)
            hidden_set_constructors(program, *hidden, packed_as(specialiser, *hidden)->types);
    VEC_EACH (dispatcher, specialiser->dispatchers) {
        dispatcher_build(program, dispatcher, specialiser->is_open);
        track_callers(specialiser, dispatcher->function);
    }
    if (!specialiser->is_open) track_dispatching_callers(specialiser);
}

static FunctionList specialise_entries(Specialiser *specialiser, FunctionList generics) {
    FunctionList clones = {};
    VEC_EACH (generic, generics) {
        uint32_t count = (*generic)->type_params.len;
        if (count > 0 && !specialiser->is_open) continue;
        specialiser->site = (*generic)->span;
        VEC_PUSH(specialiser->arena, &clones,
                 specialise(specialiser, *generic, type_params(specialiser->program->types, count)));
    }
    return clones;
}

static FunctionList written_functions(Arena *arena, const CoreProgram *program) {
    FunctionList written = {};
    VEC_EACH (function, program->functions) {
        const Definition *definition = (*function)->definition;
        if (definition && !definition->module->standard && !definition->purpose && !(*function)->is_lifted
            && (*function)->blocks.len)
            VEC_PUSH(arena, &written, *function);
    }
    return written;
}

static bool specialise_program(CoreProgram *program, bool is_open) {
    assert(program->stage == STAGE_GENERIC);
    Specialiser specialiser = {
        .program = program,
        .arena = program->context->arena,
        .scratch = arena_create(),
        .names = clone_names(program),
        .is_open = is_open,
    };
    VEC_EACH (hidden, program->source->hidden)
        hidden_forget(program->types, *hidden);
    specialiser.witnesses = (Witnesses){program, specialiser.scratch};
    specialiser.traits = traits_create(specialiser.scratch, program->source);
    FunctionList written = is_open ? (FunctionList){} : written_functions(specialiser.scratch, program);
    program->roots = specialise_entries(&specialiser, program->roots);
    written = specialise_entries(&specialiser, written);
    VEC_EACH (function, written)
        VEC_PUSH(specialiser.arena, &program->written, *function);
    if (program->main) program->main = specialise(&specialiser, program->main, (TypeList){});
    finish_hidden_types(&specialiser);
    arena_destroy(specialiser.scratch);
    if (specialiser.failed) return false;

    program->stage = STAGE_SPECIALISED;
    graph_prune(program);
    return true;
}

bool specialise_types(CoreProgram *program) {
    return specialise_program(program, false);
}

bool specialise_open(CoreProgram *program) {
    return specialise_program(program, true);
}
