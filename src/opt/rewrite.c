#include "opt/rewrite.h"

#include "analysis/effects.h"
#include "analysis/escape.h"
#include "core/build.h"
#include "opt/clone.h"
#include "opt/splice.h"
#include "prove/callable.h"
#include "types/instance.h"

// A replacement may match another rule, or the same one.
enum { MAX_ROUNDS = 8 };

typedef struct {
    Rewrite rule;
    TypeList types;
} Firing;

typedef struct Rewritten {
    Function *original;
    Vec(Firing) firings;
} Rewritten;

typedef struct {
    Callables *all;
    const Rewrite *rule;
    Callable *pattern;
    Function *function;
    Rewritten *rewritten;     // Null unless the function is generic.
    const TypeList *cuts;     // The types of the borrowed cuts of a Fixed that it may see; or null.
    const Instr **definition; // By variable, within the block.
    uint32_t *uses;
    VarId capability; // The last that is defined on every way here, if any.
    VarId *args;
    const Operand **places; // For the inout binders, which have no entry in `args`.
    const Type **types;
    Vec(const Instr *) matched;
} Matching;

static bool same_constant(Types *types, const Constant *pattern, const Constant *found, const Type **bound) {
    if (pattern->kind != found->kind || pattern->tag != found->tag || pattern->items.len != found->items.len
        || !type_match(types, pattern->type, found->type, bound))
        return false;
    for (uint32_t i = 0; i < pattern->items.len; i++)
        if (!same_constant(types, pattern->items.items[i], found->items.items[i], bound)) return false;
    return pattern->kind == CONSTANT_TEXT ? text_equal(pattern->value.text, found->value.text)
                                          : pattern->value.bits == found->value.bits;
}

static bool same_operation(const Matching *matching, const Instr *pattern, const Instr *found) {
    Types *types = matching->all->program->types;
    if (pattern->op != found->op || pattern->callee != found->callee || pattern->primitive != found->primitive
        || pattern->tag != found->tag || pattern->field != found->field
        || pattern->is_pure_instance != found->is_pure_instance || pattern->args.len != found->args.len
        || pattern->type_args.len != found->type_args.len)
        return false;
    for (uint32_t i = 0; i < pattern->type_args.len; i++)
        if (!type_match(types, pattern->type_args.items[i], found->type_args.items[i], matching->types))
            return false;
    return pattern->op != OP_CONSTANT
           || same_constant(types, pattern->constant, found->constant, matching->types);
}

static bool match_place(Matching *matching, VarId binder, const Operand *place) {
    const CoreProgram *program = matching->all->program;
    const Function *source = matching->pattern->function;
    matching->places[param_position(source, binder)] = place;
    return type_match(program->types, core_var_type(source, binder),
                      core_operand_type(program, matching->function, place), matching->types);
}

static bool match(Matching *matching, VarId pattern, VarId found, bool is_root) {
    const Function *source = matching->pattern->function;
    pattern = outline_origin(matching->pattern->outline, pattern);
    if (core_var(matching->function, found)->is_slot
        || !type_match(matching->all->program->types, core_var_type(source, pattern),
                       core_var_type(matching->function, found), matching->types))
        return false;
    uint32_t position = param_position(source, pattern);
    if (position < source->params.len) {
        if (!matching->args[position]) matching->args[position] = found;
        return matching->args[position] == found;
    }
    const Instr *wanted = matching->pattern->outline->definition[pattern],
                *instr = matching->definition[found];
    if (!instr || !same_operation(matching, wanted, instr)) return false;
    if (instr->op == OP_CONSTANT) return true;
    if (!is_root && matching->uses[found] != 1) return false;
    VEC_PUSH(matching->all->arena, &matching->matched, instr);
    for (uint32_t i = 0; i < wanted->args.len; i++) {
        VarId part = wanted->args.items[i].var;
        const Operand *given = &instr->args.items[i];
        if (core_var(source, part)->is_slot ? !match_place(matching, part, given)
                                            : !match(matching, part, given->var, false))
            return false;
    }
    return true;
}

static bool is_matched(const Matching *matching, const Instr *instr) {
    VEC_EACH (matched, matching->matched)
        if (*matched == instr) return true;
    return false;
}

// Whether it may have been proved safe because the calls before it returned. A rule would run it before them.
// Which checks were really removed depends on `-O`, so that is not asked.
static bool may_rest_on_earlier(const Function *function, const Instr *instr) {
    bool has_check = instr->op == OP_INDEX || instr->op == OP_CUT || instr->op == OP_CLOSURE
                     || (instr->op == OP_PRIMITIVE && primitive_info(instr->primitive)->flags & PRIM_TRAPS);
    VEC_EACH (arg, instr->args)
        VEC_EACH (step, arg->steps)
            has_check |= step->kind != STEP_FIELD;
    return function->is_audited && has_check;
}

static bool is_undisturbed(const Matching *matching, const Instr *root) {
    const Instr *first = root;
    VEC_EACH (matched, matching->matched)
        if (*matched < first) first = *matched;
    for (const Instr *instr = first; instr < root; instr++)
        if (!is_matched(matching, instr)
            && (!instr_has_only(matching->function, instr, EFFECT_TRAPS | EFFECT_ALLOCATES | EFFECT_READS)
                || may_rest_on_earlier(matching->function, instr)))
            return false;
    return true;
}

// Whether values of the type hold no function, and are shared like any other.
static bool is_ordinary(Callables *all, const Type *type, Map *seen) {
    if (type->kind != TYPE_DATA) return type->kind != TYPE_FUNCTION;
    if (type->data->is_unique) return false;
    type = callables_saturate(all, type);
    if (map_get(seen, type->id)) return true;
    map_put(all->arena, seen, type->id, type);
    VEC_EACH (arg, type->args)
        if (!is_ordinary(all, *arg, seen)) return false;
    for (uint32_t tag = 0; tag < type->data->constructors.len; tag++)
        for (uint32_t i = 0; i < type->data->constructors.items[tag].fields.len; i++)
            if (!is_ordinary(all, type_field(all->program->types, type, tag, i), seen)) return false;
    return true;
}

// A function that is given itself can recurse out of the call graph's sight.
static bool gives_function_to_unknown(Callables *all, const Callable *callable) {
    const Function *function = callable->function;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 1; instr->op == OP_APPLY && i < instr->args.len; i++) {
                const Type *type = core_operand_type(all->program, function, &instr->args.items[i]);
                if (type_holds_function(callables_traits(all),
                                        type_substitute(all->program->types, type, callable->types)))
                    return true;
            }
    return false;
}

// No proof tells when or how often a `release` runs, nor a trap from a run without end.
static bool does_more_than_proved(Callables *all, Callable *callable) {
    CallableList reached = callable_closure(all, callable, false);
    VEC_EACH (it, reached)
        if ((*it)->may_release || (*it)->is_runaway || gives_function_to_unknown(all, *it)) return true;
    return false;
}

// A generic function on the way may be cloned as it was written, or as it was rewritten.
static bool reaches_definition(Callables *all, Callable *from, const Definition *definition, Map *seen) {
    CallableList reached = callable_closure(all, from, false);
    VEC_EACH (it, reached) {
        const Rewritten *rewritten = (*it)->function->rewritten;
        if ((*it)->function->definition == definition) return true;
        if (!rewritten || map_get(seen, map_key(*it))) continue;
        map_put(all->arena, seen, map_key(*it), *it);
        VEC_EACH (firing, rewritten->firings)
            if (reaches_definition(all,
                                   callable_of_reference(
                                       all, (Reference){firing->rule.pattern, firing->types}, (*it)->types),
                                   definition, seen))
                return true;
    }
    return false;
}

// The rule was proved of methods that end and that do not come back to where it fires. Its instances must
// bear that out.
static bool holds_at(Callables *all, Firing firing, TypeList outer_types, const Definition *within) {
    const Definition *sides[] = {firing.rule.pattern, firing.rule.replacement};
    for (size_t i = 0; i < 2; i++) {
        Callable *side = callable_of_reference(all, (Reference){sides[i], firing.types}, outer_types);
        if (does_more_than_proved(all, side)) return false;
        if (sides[i] == firing.rule.replacement && reaches_definition(all, side, within, &(Map){}))
            return false;
        if (firing.rule.pattern->scheme.constraints.len > 0 && !callable_terminates(all, side)
            && callable_terminates(all, callable_generic(all, sides[i])))
            return false;
    }
    return true;
}

// The proof is about functions that have no state and that end, so a function argument must be seen to be
// one.
static bool is_safe_argument(Matching *matching, VarId var) {
    const Type *type = core_var_type(matching->function, var);
    if (type->kind != TYPE_FUNCTION)
        return !core_var(matching->function, var)->is_slot && is_ordinary(matching->all, type, &(Map){});
    const Instr *closure = matching->definition[var];
    if (!closure || closure->op != OP_CLOSURE) return false;
    VEC_EACH (captured, closure->args)
        if (!is_safe_argument(matching, captured->var)) return false;
    Callables *all = matching->all;
    Callable *callee = callable_of(all, closure->callee, closure->type_args);
    CallableList reached = callable_closure(all, callee, false);
    VEC_EACH (it, reached)
        if ((*it)->function->kind == FUNCTION_METHOD) return false;
    return callee->group->is_plain && !does_more_than_proved(all, callee);
}

static bool keeps_more(Matching *matching, Function *replacement, uint32_t index) {
    Escapes *escapes = escapes_create_generic(matching->all->arena, matching->all->program);
    return parameter_is_kept(escapes, replacement, index)
           && !parameter_is_kept(escapes, matching->pattern->function, index);
}

// The loan was judged by what the pattern does with it.
static bool is_safe_place(Matching *matching, Function *replacement, uint32_t index) {
    const Type *type = core_operand_type(matching->all->program, matching->function, matching->places[index]);
    return is_ordinary(matching->all, type, &(Map){}) && !keeps_more(matching, replacement, index);
}

// A rule that proves a copy needless would leave a borrowed cut where it may not be kept.
static bool keeps_borrowed_cut(Matching *matching, Function *replacement, uint32_t index) {
    if (!matching->cuts) return false;
    Callables *all = matching->all;
    const Type *type = core_var_type(matching->function, matching->args[index]);
    bool may_be_cut = type->has_param;
    VEC_EACH (cut, *matching->cuts)
        may_be_cut |= type_may_hold(callables_traits(all), type, *cut);
    return may_be_cut && keeps_more(matching, replacement, index);
}

static bool is_capability(const Function *function, VarId var) {
    return var && type_builtin(core_var_type(function, var)) == BUILTIN_CAPABILITY
           && !core_var(function, var)->is_slot;
}

// A target rule takes the capability in scope. Failing that it takes the deployment target's, and its first
// argument stays NO_VAR.
static bool find_capability(Matching *matching) {
    const CoreProgram *program = matching->all->program;
    const Function *source = matching->pattern->function;
    if (!matching->rule->is_for_target || matching->args[0]) return true;
    const Type *held = nullptr;
    if (matching->capability) {
        held = core_var_type(matching->function, matching->args[0] = matching->capability);
    } else if (program->target->vectors.bytes) {
        const Type *marker = type_of_target(program->types, program->target);
        held =
            type_data(program->types, types_builtin(program->types)->capability, TYPE_LIST(marker, marker));
    }
    return held
           && type_match(program->types, core_var_type(source, source->params.items[0]), held,
                         matching->types);
}

// The library's code serves every package, so a dependency's rule fires there only if they all heed it.
static bool is_in_reach(const Program *program, const Module *rule, const Module *code) {
    if (!rule->package) return true;
    if (code->package) return package_heeds(code->package, rule->package);
    VEC_EACH (module, program->modules)
        if (rule->package->index && (*module)->package && !package_heeds((*module)->package, rule->package))
            return false;
    return true;
}

// Ownership is judged again once the rules have fired, and a replacement may give a value a second owner.
static bool forbids_sharing(const Function *function) {
    bool forbids = function->attributes.move_only.present;
    VEC_EACH (var, function->vars)
        forbids |= var->is_unique;
    return forbids;
}

static bool may_fire(Matching *matching, const Instr *root) {
    if (!matching->rule->is_for_target && forbids_sharing(matching->function)) return false;
    if (!is_in_reach(matching->all->program->source, matching->rule->pattern->module,
                     matching->function->definition->module))
        return false;
    const Function *source = matching->pattern->function;
    Types *types = matching->all->program->types;
    TypeList type_args = {matching->types, source->type_params.len, 0};
    VEC_EACH (type, type_args) {
        if (!*type) *type = types_builtin(types)->unit;
        if (!is_ordinary(matching->all, *type, &(Map){})) return false;
    }
    for (uint32_t i = 0; i < source->params.len; i++)
        if (matching->args[i] && !is_safe_argument(matching, matching->args[i])) return false;
    VEC_EACH (constraint, matching->rule->pattern->scheme.constraints)
        if (!constraint_holds(types, constraint_substitute(types, *constraint, type_args),
                              matching->function->definition->scheme.constraints))
            return false;
    Callable *replacement = callable_of_reference(
        matching->all, (Reference){matching->rule->replacement, type_args}, (TypeList){});
    for (uint32_t i = 0; i < source->params.len; i++)
        if (matching->places[i] ? !is_safe_place(matching, replacement->function, i)
                                : matching->args[i] && keeps_borrowed_cut(matching, replacement->function, i))
            return false;
    return is_undisturbed(matching, root)
           && holds_at(matching->all, (Firing){*matching->rule, type_args}, (TypeList){},
                       matching->function->definition);
}

static void note_firing(const Matching *matching) {
    Rewritten *rewritten = matching->rewritten;
    if (!rewritten) return;
    Arena *arena = matching->all->program->context->arena;
    if (!rewritten->original) rewritten->original = function_copy(arena, matching->function);
    TypeList types = type_list_copy(arena, (TypeList){matching->types, matching->pattern->types.len});
    VEC_PUSH(arena, &rewritten->firings, (Firing){*matching->rule, types});
    matching->function->rewritten = rewritten;
}

static const Type *at_matched_types(void *user, const Type *type) {
    const Matching *matching = user;
    return type_substitute(matching->all->program->types, type,
                           (TypeList){matching->types, matching->pattern->types.len});
}

// Turns the first parameter into a capability that the function makes for itself.
static void supply_capability(CoreProgram *program, Function *template) {
    Block *entry = core_block(template, 0);
    InstrList instrs = {};
    VEC_PUSH(program->context->arena, &instrs,
             (Instr){OP_PRIMITIVE, template->params.items[0], template->span, .primitive = PRIM_CAPABILITY});
    VEC_EACH (instr, entry->instrs)
        VEC_PUSH(program->context->arena, &instrs, *instr);
    entry->instrs = instrs;
    template->params = (VarList){template->params.items + 1, template->params.len - 1};
}

// A place such as a cut cannot stand for a parameter, so the template becomes a function of the program.
static void keep_as_call(CoreProgram *program, const Function *caller, Instr *call) {
    CloneNames names = clone_names(program);
    Symbol name = clone_name(&names, call->callee->name, hash_string(caller->name->text));
    call->callee = clone_function(program, call->callee, name);
    call->callee->type_params = caller->type_params;
    for (uint32_t i = 0; i < caller->type_params.len; i++)
        VEC_PUSH(program->context->arena, &call->type_args, type_param(program->types, i));
}

static void replace(Matching *matching, Instr *root) {
    CoreProgram *program = matching->all->program;
    const Function *source = matching->pattern->function;
    VEC_EACH (matched, matching->matched) {
        Instr *instr = (Instr *)*matched;
        matching->definition[instr->result] = nullptr;
        if (instr != root) instr->result = NO_VAR;
    }
    Function *template = function_copy(
        program->context->arena, callable_generic(matching->all, matching->rule->replacement)->function);
    template->kind = FUNCTION_BODY;
    function_map_types(program, template, at_matched_types, matching);
    if (matching->rule->is_for_target && !matching->args[0]) supply_capability(program, template);
    VEC_EACH (block, template->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->callee && instr->callee->attributes.track_caller.present
                && function_is_standard(program, source))
                instr->span = root->span;
    uint32_t first = source->params.len - template->params.len;
    Instr call = {OP_CALL, root->result, root->span,
                  core_operands(program, (VarList){matching->args + first, template->params.len}, root->span),
                  .callee = template};
    for (uint32_t i = 0; i < call.args.len; i++)
        if (matching->places[first + i]) call.args.items[i] = *matching->places[first + i];
    if (!splice_is_possible(program, matching->function, &call))
        keep_as_call(program, matching->function, &call);
    *root = call;
}

static const Instr *head_of(const Callable *pattern) {
    return pattern->outline->definition[pattern_root(pattern)];
}

static bool try_rule(Matching matching, const ProvedRule *proved, Instr *instr) {
    Arena *arena = matching.all->arena;
    matching.rule = &proved->rule;
    matching.pattern = callable_generic(matching.all, proved->rule.pattern);
    const Instr *head = head_of(matching.pattern);
    matching.args = ARENA_ARRAY(arena, VarId, matching.pattern->function->params.len);
    matching.places = ARENA_ARRAY(arena, const Operand *, matching.pattern->function->params.len);
    matching.types = ARENA_ARRAY(arena, const Type *, matching.pattern->types.len);
    if (!match(&matching, head->result, instr->result, true) || !find_capability(&matching)
        || !may_fire(&matching, instr))
        return false;
    note_firing(&matching);
    replace(&matching, instr);
    proved->claim->fired++;
    return true;
}

static bool fire_in(Callables *all, Function *function, Rewritten *rewritten, ProvedRuleList rules,
                    const Instr *heads, const TypeList *cuts) {
    Matching matching = {all,
                         .function = function,
                         .rewritten = rewritten,
                         .cuts = cuts,
                         .definition = ARENA_ARRAY(all->arena, const Instr *, function->vars.len),
                         .uses = function_count_uses(all->arena, function)};
    bool has_fired = false;
    VarId from_entry = NO_VAR;
    VEC_EACH (param, function->params)
        if (is_capability(function, *param)) from_entry = *param;
    VEC_EACH (block, function->blocks) {
        InstrList *instrs = &(*block)->instrs;
        matching.capability = from_entry;
        VEC_EACH (instr, *instrs) {
            if (is_capability(function, instr->result)) matching.capability = instr->result;
            matching.definition[instr->result] = instr;
            for (uint32_t i = 0; i < rules.len && matching.definition[instr->result]; i++)
                if (heads[i].op == instr->op && heads[i].callee == instr->callee)
                    has_fired |= try_rule(matching, &rules.items[i], instr);
        }
        if (block == function->blocks.items) from_entry = matching.capability;
        uint32_t kept = 0;
        VEC_EACH (instr, *instrs) {
            matching.definition[instr->result] = nullptr;
            if (instr->result) instrs->items[kept++] = *instr;
        }
        instrs->len = kept;
    }
    return has_fired;
}

static bool is_template(void *, const Instr *call) {
    return call->callee->definition->is_replacement && !call->callee->is_lifted;
}

static void note_cut(Arena *arena, Map *cuts, const Function *function, const Type *type) {
    TypeList *types = map_get(cuts, map_key(function));
    if (!types) map_put(arena, cuts, map_key(function), types = ARENA_NEW(arena, TypeList));
    VEC_EACH (known, *types)
        if (*known == type) return;
    VEC_PUSH(arena, types, type);
}

// Whether it may give a value that holds the cut to a function value, or to an instance that is not yet
// chosen.
static bool may_pass_to_unknown(Callables *all, const Function *function, const Type *cut) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 1; instr->op == OP_APPLY && i < instr->args.len; i++) {
                const Type *type = core_operand_type(all->program, function, &instr->args.items[i]);
                if (type->has_param || type_may_hold(callables_traits(all), type, cut)) return true;
            }
    return function->kind == FUNCTION_METHOD;
}

// Returns whether it may also come to functions that cannot be named.
static bool follow_cut(Callables *all, Escapes *escapes, Map *cuts, const Function *function, VarId cut) {
    const Type *type = core_var_type(function, cut);
    bool is_lost = may_pass_to_unknown(all, function, type);
    note_cut(all->arena, cuts, function, type);
    VarList holders = escape_of(escapes, function, cut).holders;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (!instr->callee || !operands_name_any(instr->args, holders)) continue;
            CallableList reached =
                callable_closure(all, callable_of(all, instr->callee, instr->type_args), false);
            VEC_EACH (it, reached) {
                note_cut(all->arena, cuts, (*it)->function, type);
                is_lost = is_lost || may_pass_to_unknown(all, (*it)->function, type);
            }
        }
    return is_lost;
}

// From a function to Matching.cuts.
static Map find_borrowed_cuts(Callables *all, FunctionList functions) {
    Map cuts = {};
    Escapes *escapes = escapes_create_generic(all->arena, all->program);
    VEC_EACH (function, functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_CUT && core_var(*function, instr->args.items[0].var)->is_slot
                    && core_var(*function, instr->result)->is_lent
                    && follow_cut(all, escapes, &cuts, *function, instr->result))
                    VEC_EACH (any, functions)
                        note_cut(all->arena, &cuts, *any, core_var_type(*function, instr->result));
    return cuts;
}

void rewrite_program(CoreProgram *program, ProvedRuleList rules) {
    if (rules.len == 0) return;
    Callables all = {program, arena_create()};
    FunctionList functions = program->functions;
    Instr *heads = ARENA_ARRAY(all.arena, Instr, rules.len);
    for (uint32_t i = 0; i < rules.len; i++)
        heads[i] = *head_of(callable_generic(&all, rules.items[i].rule.pattern));
    Map cuts = find_borrowed_cuts(&all, functions);
    VEC_EACH (it, functions) {
        Function *function = *it;
        const Definition *definition = function->definition;
        if (function->blocks.len == 0 || definition->purpose || definition->is_replacement
            || definition->module->standard)
            continue;
        Rewritten *rewritten =
            function->type_params.len ? ARENA_NEW(program->context->arena, Rewritten) : nullptr;
        const TypeList *seen = map_get(&cuts, map_key(function));
        // The template's own decisions, with their weights, take the place of the target's.
        for (int round = 0; round < MAX_ROUNDS && fire_in(&all, function, rewritten, rules, heads, seen);
             round++) {
            splice_calls(program, function, is_template, nullptr);
            function_compact(function);
            all = (Callables){program, all.arena};
        }
    }
    arena_destroy(all.arena);
}

Function *rewrite_version_at(CoreProgram *program, Function *generic, TypeList types) {
    if (!generic->rewritten) return generic;
    Callables all = {program, arena_create()};
    bool differs = false;
    VEC_EACH (type, types)
        differs |= callables_need_drop(&all, *type) || !is_ordinary(&all, *type, &(Map){});
    VEC_EACH (firing, generic->rewritten->firings)
        differs = differs || !holds_at(&all, *firing, types, generic->definition);
    arena_destroy(all.arena);
    return differs ? generic->rewritten->original : generic;
}
