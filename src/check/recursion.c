#include "check/recursion.h"

#include "analysis/effects.h"
#include "analysis/graph.h"

// Every recursive function starts as a suspect. One is cleared by a path that calls no suspect of its group.
typedef struct {
    Arena *arena;
    CallGraph graph;
    const Instr **calls; // By function: a call of a suspect, on which it waits. Null once it is cleared.
    bool *is_suspect;
    FunctionList *callers; // Within its group.
} Search;

static bool is_pure(const Function *function) {
    if (!function->definition || function->is_lifted) return false;
    const Scheme *scheme = &function->definition->scheme;
    for (const Type *type = scheme->type; type->kind == TYPE_FUNCTION; type = function_result(type))
        if (function_effect(type)->has_io) return false;
    return !scheme->effect->has_io;
}

static bool may_act(const Function *function, const Instr *instr) {
    if (instr->op == OP_CALL) return !is_pure(instr->callee);
    return instr->op == OP_APPLY || instr->op == OP_STATIC
           || instr_own_effects(function, instr) & EFFECT_ACTS;
}

static bool waits_for_suspect(const Search *search, const Function *function, const Instr *instr) {
    return (instr->op == OP_CALL || instr->op == OP_GLOBAL) && search->is_suspect[instr->callee->id]
           && graph_same_group(&search->graph, function, instr->callee);
}

// One of the calls that every path meets, or null if some path meets none.
static const Instr *unavoidable_call(const Search *search, const Function *function, Arena *scratch) {
    bool *seen = ARENA_ARRAY(scratch, bool, function->blocks.len), pure = is_pure(function);
    const Instr *found = nullptr;
    Vec(BlockId) pending = {};
    VEC_PUSH(scratch, &pending, 0);
    while (pending.len > 0) {
        BlockId id = VEC_POP(&pending);
        if (seen[id]) continue;
        seen[id] = true;
        const Block *block = function->blocks.items[id];
        const Instr *call = nullptr;
        VEC_EACH (instr, block->instrs) {
            if (waits_for_suspect(search, function, instr)) {
                call = instr;
                break;
            }
            if (!pure && may_act(function, instr)) return nullptr;
        }
        if (call) {
            if (!found) found = call;
        } else if (block->end.kind == END_JUMP) {
            VEC_PUSH(scratch, &pending, block->end.target);
        } else if (block->end.kind == END_SWITCH) {
            VEC_EACH (arm, block->end.arms)
                VEC_PUSH(scratch, &pending, arm->target);
        } else {
            return nullptr;
        }
    }
    return found;
}

// `halt = halt` in `IO` waits for ever, and `absurd v = absurd v` has no value to give.
static bool may_be_endless(const Function *function) {
    const Definition *definition = function->definition;
    if (!definition || definition->module->standard || definition->purpose != PURPOSE_CODE) return true;
    if (definition->is_generated) return true;
    if (function->blocks.len == 0 || function->attributes.no_return.present) return true;
    if (function->kind == FUNCTION_CONSTANT) return false;
    if (!is_pure(function) && function->params.len == 0) return true;
    if (function->result->kind != TYPE_PARAM) return false;
    VEC_EACH (param, function->params)
        if (function->vars.items[*param].type->has_param) return false;
    return true;
}

static void clear_suspects(Search *search, FunctionList pending) {
    VEC_UNSHARE(search->arena, &pending);
    while (pending.len > 0) {
        const Function *function = VEC_POP(&pending);
        if (!search->is_suspect[function->id]) continue;
        Arena *scratch = arena_create();
        search->calls[function->id] = unavoidable_call(search, function, scratch);
        arena_destroy(scratch);
        if (search->calls[function->id]) continue;
        search->is_suspect[function->id] = false;
        VEC_EACH (caller, search->callers[function->id])
            VEC_PUSH(search->arena, &pending, *caller);
    }
}

static void report(const Search *search, Diags *diags, const Function *member) {
    // The calls lead into a cycle, on which a top-level value is the likeliest fault.
    for (; search->is_suspect[member->id]; member = search->calls[member->id]->callee)
        search->is_suspect[member->id] = false;
    for (const Function *next = search->calls[member->id]->callee;
         next != member && member->kind != FUNCTION_CONSTANT; next = search->calls[next->id]->callee)
        if (next->kind == FUNCTION_CONSTANT) member = next;

    const Instr *call = search->calls[member->id];
    bool is_value = member->kind == FUNCTION_CONSTANT;
    const char *name = member->is_lifted
                           ? "this function"
                           : arena_format(search->arena, "`%s`", member->definition->name->text);
    Diag *diag = diag_warning(diags, "endless-recursion", call->span,
                              is_value ? "%s depends on itself, so using it traps"
                                       : "%s calls itself on every path, so it never returns",
                              name);
    if (call->callee != member) diag_primary(diag, "this leads back to it");
    diag_note(diag, "evaluation is strict: an argument or a field is computed before it is passed on");
    diag_help(diag, is_value ? "delay this use, by putting it within a lambda"
                             : "add a case that does not recurse; for an endless sequence, use a loop");
}

void check_recursion(const CoreProgram *program) {
    Arena *arena = arena_create();
    uint32_t count = program->functions.len;
    Search search = {arena, graph_build(arena, program), ARENA_ARRAY(arena, const Instr *, count),
                     ARENA_ARRAY(arena, bool, count), ARENA_ARRAY(arena, FunctionList, count)};
    VEC_EACH (group, search.graph.groups) {
        if (!group->recursive) continue;
        VEC_EACH (member, group->members) {
            search.is_suspect[(*member)->id] = !may_be_endless(*member);
            VEC_EACH (callee, search.graph.callees[(*member)->id])
                if (graph_same_group(&search.graph, *member, *callee))
                    VEC_PUSH(arena, &search.callers[(*callee)->id], *member);
        }
        clear_suspects(&search, group->members);
        VEC_EACH (member, group->members)
            if (search.is_suspect[(*member)->id]) {
                report(&search, program->context->diags, *member);
                break;
            }
    }
    arena_destroy(arena);
}
