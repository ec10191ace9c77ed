#include "check/check.h"

#include "analysis/graph.h"
#include "check/copies.h"
#include "check/cuts.h"
#include "check/drops.h"
#include "check/no_return.h"
#include "check/recursion.h"

static Checks checks_new(Arena *arena, CoreProgram *program) {
    Traits *traits = traits_create(arena, program->source);
    CallSites *sites = call_sites_create(arena, program);
    return (Checks){program, traits, sites, escapes_create(arena, program, traits, sites),
                    layouts_create(arena, program->types, program->target)};
}

static bool is_users(const Function *function) {
    if (function->blocks.len == 0 || !function->definition || function->lends) return false;
    if (function->is_ghost || function->definition->attributes.ghost.present) return false;
    return !function->definition->module->standard || function->definition->module->examined;
}

static void check_ownership(const Checks *checks, Function *function, Diags *diags) {
    Arena *scratch = arena_create();
    Ownership *ownership = ownership_record(checks, function, scratch, diags);
    check_moves(ownership);
    check_loans(ownership);
    arena_destroy(scratch);
}

void check_program(CoreProgram *program) {
    Arena *arena = arena_create();
    Checks checks = checks_new(arena, program);
    // Looking into the library adds functions.
    FunctionList functions = program->functions;
    VEC_UNSHARE(arena, &functions);
    VEC_EACH (function, functions) {
        if (!is_users(*function)) continue;
        check_no_return(program, *function);
        uint32_t errors = program->context->diags->errors;
        check_ownership(&checks, *function, program->context->diags);
        if (program->context->diags->errors == errors) check_shared_writes(program, *function);
    }
    check_recursion(program);
    arena_destroy(arena);
}

// The second check, of the specialised program.
typedef struct {
    Checks checks;
    Arena *arena;
    bool has_move_only;
    const Instr **entries; // By function: the user's call through which a generic one is first reached.
    Map reported;          // By place.
} Instances;

static const Type *move_only_argument(const Instances *instances, const Function *function) {
    VEC_EACH (type, function->type_args)
        if (type_is_move_only(instances->checks.traits, *type)) return *type;
    return nullptr;
}

static bool handles_move_only(const Instances *instances, const Function *function) {
    if (!instances->has_move_only || function->blocks.len == 0 || function->lends) return false;
    VEC_EACH (var, function->vars)
        if (var->type && type_is_move_only(instances->checks.traits, var->type)) return true;
    return false;
}

static bool is_checked(const Instances *instances, const Function *function) {
    return is_users(function) || handles_move_only(instances, function);
}

static void call_constants(const Instances *instances) {
    FunctionList functions = instances->checks.program->functions;
    VEC_EACH (function, functions)
        if ((*function)->kind == FUNCTION_CONSTANT && is_made_anew(*function)
            && type_is_move_only(instances->checks.traits, (*function)->result))
            (*function)->kind = FUNCTION_BODY;
    VEC_EACH (function, functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_GLOBAL && instr->callee->kind == FUNCTION_BODY) instr->op = OP_CALL;
}

static bool takes_over_more(const Instances *instances, Function *function) {
    if (function->type_args.len == 0 || !handles_move_only(instances, function)) return false;
    Arena *scratch = arena_create();
    bool took_over =
        ownership_record(&instances->checks, function, scratch, &(Diags){.arena = scratch})->took_over;
    arena_destroy(scratch);
    return took_over;
}

static void infer_takeovers(const Instances *instances) {
    CallGraph graph = graph_build(instances->arena, instances->checks.program);
    VEC_EACH (group, graph.groups)
        for (bool changed = true; changed;) {
            changed = false;
            VEC_EACH (function, group->members)
                changed |= takes_over_more(instances, *function);
        }
}

static void find_entries(Instances *instances, const Function *caller, const Instr *entry) {
    VEC_EACH (block, caller->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            const Function *callee = instr->callee;
            if (!callee || callee->type_args.len == 0 || instances->entries[callee->id]) continue;
            instances->entries[callee->id] = entry ? entry : instr;
            find_entries(instances, callee, instances->entries[callee->id]);
        }
}

static bool is_new_place(Instances *instances, Span span) {
    uint64_t key = map_key_pair(span.source, span.start);
    if (map_get(&instances->reported, key)) return false;
    map_put(instances->arena, &instances->reported, key, instances);
    return true;
}

static void report_once(Instances *instances, Diag *fault) {
    Context *context = instances->checks.program->context;
    if (!is_new_place(instances, fault->primary.span)) return;
    VEC_PUSH(context->arena, &context->diags->items, fault);
    context->diags->errors++;
}

// The generic function is right as it was written, so the fault is that of the call which chose the type.
static void report_instance(Instances *instances, const Instr *entry, const Type *type, const Diag *fault) {
    if (!is_new_place(instances, entry->span)) return;
    const Function *callee = entry->callee;
    const char *name = callee->is_lifted
                           ? "this local function"
                           : arena_format(instances->arena, "`%s`",
                                          definition_qualified_name(instances->arena, callee->definition));
    Diag *diag = diag_error(instances->checks.program->context->diags, "not-unique", entry->span,
                            "%s would give a `%s` a second owner", name,
                            type_show(instances->arena, type, (NameList){}));
    diag_label(diag, fault->primary.span, "%s", fault->message);
    diag_note(diag, "the type is move-only");
    diag_help(diag, "use a function that only reads or moves its values, such as a `for` loop, `Array.pop` "
                    "or `exchange`");
}

static void check_instance(Instances *instances, Function *function) {
    Context *context = instances->checks.program->context;
    Diags faults = {.arena = context->arena};
    check_ownership(&instances->checks, function, &faults);
    const Type *type = move_only_argument(instances, function);
    const Instr *entry = instances->entries[function->id];
    VEC_EACH (fault, faults.items)
        if (type && entry)
            report_instance(instances, entry, type, *fault);
        else
            report_once(instances, *fault);
}

static void make_drops_explicit(const Instances *instances) {
    CoreProgram *program = instances->checks.program;
    Glue glue = {program, instances->checks.traits};
    FunctionList checked = program->functions;
    // Elaborating a function outdates what is known of it, so every history is recorded first.
    Vec(Ownership *) histories = {};
    VEC_EACH (function, checked)
        if (handles_move_only(instances, *function))
            VEC_PUSH(instances->arena, &histories,
                     ownership_record(&instances->checks, *function, instances->arena,
                                      &(Diags){.arena = instances->arena}));
    VEC_EACH (history, histories)
        elaborate_drops(&glue, *history);
    VEC_EACH (function, checked)
        remove_scope_ends(*function);
}

// Only now is every call in sight. Drops have become calls only if nothing else was wrong.
static void check_hidden_calls(Instances *instances) {
    CoreProgram *program = instances->checks.program;
    Checks checks = checks_new(instances->arena, program);
    VEC_EACH (function, program->functions)
        checks.drops_are_calls |= (*function)->is_dropper;
    VEC_EACH (function, program->functions) {
        bool has_static = function_has_op(*function, OP_STATIC);
        bool is_judged_again =
            checks.drops_are_calls && !(*function)->is_dropper && is_checked(instances, *function);
        if (!has_static && !is_judged_again) continue;
        if (has_static && !checks.statics)
            checks.statics = statics_find(instances->arena, program, checks.sites);
        Arena *scratch = arena_create();
        Diags faults = {.arena = program->context->arena};
        Ownership *ownership = ownership_record(&checks, *function, scratch,
                                                is_judged_again ? &faults : &(Diags){.arena = scratch});
        if (is_judged_again) {
            check_moves(ownership);
            check_loans(ownership);
        }
        if (has_static) check_static_loans(ownership, &faults);
        VEC_EACH (fault, faults.items)
            report_once(instances, *fault);
        arena_destroy(scratch);
    }
}

bool check_instances(CoreProgram *program) {
    Arena *arena = arena_create();
    Instances instances = {checks_new(arena, program), arena, declares_move_only(program->source),
                           ARENA_ARRAY(arena, const Instr *, program->functions.len)};
    if (instances.has_move_only) {
        call_constants(&instances);
        infer_takeovers(&instances);
    }
    VEC_EACH (function, program->functions)
        if (is_users(*function) && (*function)->type_args.len == 0)
            find_entries(&instances, *function, nullptr);
    VEC_EACH (function, program->functions)
        if (is_checked(&instances, *function)) check_instance(&instances, *function);
    if (instances.has_move_only && program->context->diags->errors == 0) make_drops_explicit(&instances);
    check_hidden_calls(&instances);
    VEC_EACH (function, program->functions)
        VEC_EACH (var, (*function)->vars)
            if (var->is_taken_over) var->mode = MODE_BORROW;
    arena_destroy(arena);
    if (program->context->diags->errors) return false;
    end_loans(program);
    return true;
}
