// Specialisation by known function argument.
//
// A clone takes the captures of a closure in place of the closure, and begins by rebuilding it. There the
// closure is known in turn, so applying it becomes a call, and what was rebuilt is left unused and removed.
#include "opt/closures.h"

#include "analysis/graph.h"
#include "base/components.h"
#include "core/cfg.h"
#include "opt/clone.h"

#include <assert.h>

// How deeply closures nest in one clone, and how many clones with nested closures one function gets.
enum { MAX_NESTING = 4, MAX_NESTED_CLONES = 64 };
// The same, where a closure captures a slot and passing it unspecialised is not possible.
enum { MAX_FORCED_NESTING = 32, MAX_FORCED_CLONES = 4096 };

typedef struct Facts {
    const Function *pristine; // Its body before this pass, where it has a parameter that is a function.
    struct Facts *origin;     // Of the function that it is a clone of, or its own.
    Vec(bool) keeps;          // For each parameter, whether it may be needed as a value.
    uint32_t nesting, nested_clones;
    bool visited;
} Facts;

typedef struct {
    CoreProgram *program;
    Arena *arena, *scratch;
    CloneNames names;
    Vec(Facts *) facts; // By Function.id.
    Map clones;         // By the symbol that spells the callee and what it is given.
    Symbols *shapes;
    bool failed;
} Closures;

static Facts *facts_of(const Closures *closures, const Function *function) {
    return closures->facts.items[function->id];
}

static bool is_function_value(const Var *var) {
    return var->type->kind == TYPE_FUNCTION && !var->is_slot;
}

static bool takes_function(const Function *function) {
    VEC_EACH (param, function->params)
        if (is_function_value(core_var(function, *param))) return function->kind == FUNCTION_BODY;
    return false;
}

static Facts *add_facts(Closures *closures, const Function *function) {
    Facts *facts = ARENA_NEW(closures->scratch, Facts);
    facts->origin = facts;
    if (takes_function(function)) facts->pristine = function_copy(closures->scratch, function);
    VEC_PUSH(closures->scratch, &closures->facts, facts);
    return facts;
}

static bool keeps_operand(const Closures *closures, const Instr *instr, uint32_t index, const bool *kept) {
    if (instr->op == OP_APPLY) return index > 0;
    if (instr->op == OP_COPY) return kept[instr->result];
    if (instr->op == OP_CLOSURE && kept[instr->result]) return true;
    if (instr->op != OP_CLOSURE && instr->op != OP_CALL) return true;
    return facts_of(closures, instr->callee)->keeps.items[index];
}

// Returns whether it found a parameter newly kept. Blocks are in reverse postorder, so uses are met first.
static bool find_kept(Closures *closures, const Function *function) {
    Facts *facts = facts_of(closures, function);
    if (!facts->pristine) return false;
    bool *kept = ARENA_ARRAY(closures->scratch, bool, function->vars.len);
    for (BlockId id = function->blocks.len; id-- > 0;) {
        const Block *block = core_block(function, id);
        VEC_EACH (arg, block->end.args)
            kept[arg->var] = true;
        for (uint32_t i = block->instrs.len; i-- > 0;) {
            const Instr *instr = &block->instrs.items[i];
            for (uint32_t a = 0; a < instr->args.len; a++)
                kept[instr->args.items[a].var] |= keeps_operand(closures, instr, a, kept);
        }
    }
    bool changed = false;
    for (uint32_t i = 0; i < function->params.len; i++) {
        changed |= kept[function->params.items[i]] && !facts->keeps.items[i];
        facts->keeps.items[i] |= kept[function->params.items[i]];
    }
    return changed;
}

// Where function values go. Each variable of a function that takes one is a node.
typedef struct {
    uint32_t *first; // By Function.id: the node of its variable 0.
    NodeList *edges;
    bool *is_wrapper; // By node: a closure, which holds what leads to it.
} Passing;

static void note_passing(const Closures *closures, Passing *passing, const Function *function,
                         const Instr *instr) {
    uint32_t own = passing->first[function->id];
    bool enters =
        (instr->op == OP_CALL || instr->op == OP_CLOSURE) && facts_of(closures, instr->callee)->pristine;
    passing->is_wrapper[own + instr->result] = instr->op == OP_CLOSURE;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        VarId var = instr->args.items[i].var;
        if (!is_function_value(core_var(function, var))) continue;
        NodeList *edges = &passing->edges[own + var];
        if (instr->op == OP_CLOSURE || instr->op == OP_COPY)
            VEC_PUSH(closures->scratch, edges, own + instr->result);
        if (enters)
            VEC_PUSH(closures->scratch, edges,
                     passing->first[instr->callee->id] + instr->callee->params.items[i]);
    }
}

// A parameter that comes back to itself within a new closure, as a continuation does, has no last clone. Some
// closure must be built in any case, so it gets none.
static void keep_rewrapped(Closures *closures) {
    Arena *scratch = closures->scratch;
    Passing passing = {ARENA_ARRAY(scratch, uint32_t, closures->program->functions.len)};
    FunctionList takers = {};
    uint32_t count = 0;
    VEC_EACH (function, closures->program->functions) {
        if (!facts_of(closures, *function)->pristine) continue;
        VEC_PUSH(scratch, &takers, *function);
        passing.first[(*function)->id] = count;
        count += (*function)->vars.len;
    }
    passing.edges = ARENA_ARRAY(scratch, NodeList, count);
    passing.is_wrapper = ARENA_ARRAY(scratch, bool, count);
    VEC_EACH (function, takers)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                note_passing(closures, &passing, *function, instr);
    bool *is_rewrapped = ARENA_ARRAY(scratch, bool, count);
    ComponentList components = components_find(scratch, passing.edges, count);
    VEC_EACH (component, components) {
        bool wraps = false;
        VEC_EACH (node, component->nodes)
            wraps |= passing.is_wrapper[*node];
        VEC_EACH (node, component->nodes)
            is_rewrapped[*node] = wraps;
    }
    VEC_EACH (function, takers)
        for (uint32_t i = 0; i < (*function)->params.len; i++)
            facts_of(closures, *function)->keeps.items[i] =
                is_rewrapped[passing.first[(*function)->id] + (*function)->params.items[i]];
}

static void find_facts(Closures *closures) {
    VEC_EACH (function, closures->program->functions) {
        Facts *facts = add_facts(closures, *function);
        for (uint32_t i = 0; i < (*function)->params.len; i++)
            VEC_PUSH(closures->scratch, &facts->keeps, !facts->pristine);
    }
    keep_rewrapped(closures);
    CallGraph graph = graph_build(closures->scratch, closures->program);
    VEC_EACH (group, graph.groups)
        for (bool changed = true; changed;) {
            changed = false;
            VEC_EACH (function, group->members)
                changed |= find_kept(closures, *function) && group->recursive;
        }
}

// The rewriting of one function.
typedef struct {
    Closures *closures;
    Builder builder;
    Map known; // The OP_CLOSURE that each variable stands for.
} Rewrite;

static bool is_slot(const Rewrite *rewrite, const Operand *operand) {
    return core_var(rewrite->builder.function, operand->var)->is_slot;
}

static bool captures_slot(const Rewrite *rewrite, const Instr *closure) {
    VEC_EACH (arg, closure->args)
        if (is_slot(rewrite, arg)) return true;
    return false;
}

// The closure at operand `index` of a call or a closure, if the callee is to be cloned for it.
static const Instr *absorbed(const Rewrite *rewrite, const Instr *instr, uint32_t index) {
    const Instr *closure = map_get(&rewrite->known, instr->args.items[index].var);
    const Facts *callee = facts_of(rewrite->closures, instr->callee);
    if (!closure || !callee->pristine) return nullptr;
    uint32_t nesting = facts_of(rewrite->closures, closure->callee)->nesting;
    uint32_t clones = nesting > 0 ? callee->origin->nested_clones : 0;
    if (captures_slot(rewrite, closure))
        return nesting < MAX_FORCED_NESTING && clones < MAX_FORCED_CLONES ? closure : nullptr;
    return !callee->keeps.items[index] && nesting < MAX_NESTING && clones < MAX_NESTED_CLONES ? closure
                                                                                              : nullptr;
}

// What a call passes once its closures are taken apart.
typedef struct {
    const Instr **closures; // For each of its operands; null where that is passed as it is.
    OperandList args;
    Vec(uint32_t) positions; // In `args`, of each operand or capture in turn.
} Flattening;

// Two closures may capture one slot, which must not reach the clone as two exclusive parameters.
static void flatten_operand(const Rewrite *rewrite, Flattening *flat, Operand operand) {
    uint32_t position = flat->args.len;
    if (is_slot(rewrite, &operand) && operand.steps.len == 0)
        for (uint32_t i = 0; i < flat->args.len; i++)
            if (flat->args.items[i].var == operand.var && flat->args.items[i].steps.len == 0) position = i;
    VEC_PUSH(rewrite->closures->scratch, &flat->positions, position);
    if (position < flat->args.len) return;
    VEC_UNSHARE(rewrite->closures->arena, &operand.steps);
    VEC_PUSH(rewrite->closures->arena, &flat->args, operand);
}

static Flattening flatten(const Rewrite *rewrite, const Instr *instr) {
    Flattening flat = {.closures = ARENA_ARRAY(rewrite->closures->scratch, const Instr *, instr->args.len)};
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Instr *closure = flat.closures[i] = absorbed(rewrite, instr, i);
        if (!closure) {
            flatten_operand(rewrite, &flat, instr->args.items[i]);
            continue;
        }
        VEC_EACH (capture, closure->args)
            flatten_operand(rewrite, &flat, *capture);
    }
    return flat;
}

// Spells everything that the clone depends on, in names that are the same in every run.
static Symbol shape_of(const Closures *closures, const Instr *instr, const Flattening *flat) {
    Buffer shape = {.arena = closures->scratch};
    buffer_string(&shape, instr->callee->name->text);
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (flat->closures[i])
            buffer_format(&shape, " %u=%s/%u", i, flat->closures[i]->callee->name->text,
                          flat->closures[i]->args.len);
    for (uint32_t i = 0, fresh = 0; i < flat->positions.len; i++) {
        if (flat->positions.items[i] == fresh)
            fresh++;
        else
            buffer_format(&shape, " %u~%u", i, flat->positions.items[i]);
    }
    return symbol_intern(closures->shapes, buffer_text(&shape));
}

// The making of one clone's parameters.
typedef struct {
    Closures *closures;
    Function *clone;
    const Flattening *flat;
    uint32_t taken; // Of `flat->positions`.
    Facts facts;
} Signature;

// The parameter for the next operand or capture: `var`, unless an earlier one is the same slot.
static VarId next_param(Signature *signature, VarId var, bool keeps) {
    VarList *params = &signature->clone->params;
    const Flattening *flat = signature->flat;
    uint32_t position =
        signature->taken < flat->positions.len ? flat->positions.items[signature->taken++] : params->len;
    if (position < params->len) return params->items[position];
    VEC_PUSH(signature->closures->arena, params, var);
    VEC_PUSH(signature->closures->scratch, &signature->facts.keeps, keeps);
    return var;
}

static Instr rebuild_closure(Signature *signature, const Instr *closure, VarId param) {
    Closures *closures = signature->closures;
    const Facts *facts = facts_of(closures, closure->callee);
    if (facts->nesting >= signature->facts.nesting) signature->facts.nesting = facts->nesting + 1;

    Instr rebuilt = {.op = OP_CLOSURE, .result = param, .span = closure->span, .callee = closure->callee};
    for (uint32_t i = 0; i < closure->args.len; i++) {
        Var capture = *core_param(closure->callee, i);
        VarId fresh = core_add_var(closures->program, signature->clone, capture);
        VarId var = next_param(signature, fresh, facts->keeps.items[i]);
        VEC_PUSH(closures->arena, &rebuilt.args, core_operand(var, closure->span));
    }
    core_var(signature->clone, param)->mode = MODE_BORROW;
    return rebuilt;
}

static Function *make_clone(Closures *closures, const Instr *instr, const Flattening *flat, Symbol shape) {
    const Facts *original = facts_of(closures, instr->callee);
    Symbol name = clone_name(&closures->names, instr->callee->name, hash_bytes(shape->text, shape->len));
    Function *clone = clone_function(closures->program, original->pristine, name);
    Signature signature = {closures, clone, flat, .facts.nesting = original->nesting};
    VarList params = clone->params;
    clone->params = (VarList){};
    clone->takes_closure = true;

    InstrList entry = {};
    VarId *alias = ARENA_ARRAY(closures->scratch, VarId, clone->vars.len); // Where two slots have become one.
    for (uint32_t i = 0; i < params.len; i++) {
        VarId param = params.items[i];
        if (i < instr->args.len && flat->closures[i])
            VEC_PUSH(closures->arena, &entry, rebuild_closure(&signature, flat->closures[i], param));
        else
            alias[param] = next_param(&signature, param, original->keeps.items[i]);
    }
    function_rename_uses(clone, alias);
    VEC_EACH (rest, core_block(clone, 0)->instrs)
        VEC_PUSH(closures->arena, &entry, *rest);
    core_block(clone, 0)->instrs = entry;

    Facts *facts = add_facts(closures, clone);
    facts->origin = original->origin;
    facts->keeps = signature.facts.keeps;
    facts->nesting = signature.facts.nesting;
    facts->origin->nested_clones += facts->nesting > 1;
    return clone;
}

static void absorb_closures(Rewrite *rewrite, Instr *instr) {
    bool any = false;
    for (uint32_t i = 0; i < instr->args.len; i++)
        any |= absorbed(rewrite, instr, i) != nullptr;
    if (!any) return;

    Closures *closures = rewrite->closures;
    Flattening flat = flatten(rewrite, instr);
    Symbol shape = shape_of(closures, instr, &flat);
    Function *clone = map_get(&closures->clones, shape->id);
    if (!clone) clone = make_clone(closures, instr, &flat, shape);
    map_put(closures->scratch, &closures->clones, shape->id, clone);
    instr->callee = clone;
    instr->args = flat.args;
}

static void apply_known(Rewrite *rewrite, const Instr *application, const Instr *closure) {
    OperandList args = operands_copy(rewrite->closures->arena, closure->args);
    for (uint32_t i = 1; i < application->args.len; i++)
        VEC_PUSH(rewrite->closures->arena, &args, application->args.items[i]);
    rewrite->builder.span = application->span;
    build_application(&rewrite->builder, closure->callee, args, application->result);
}

static void rewrite_instr(Rewrite *rewrite, const Instr *original) {
    Arena *scratch = rewrite->closures->scratch;
    InstrList *instrs = &core_block(rewrite->builder.function, rewrite->builder.block)->instrs;
    uint32_t first = instrs->len;
    bool reads_function = original->op == OP_APPLY || original->op == OP_COPY;
    const Instr *closure = reads_function ? map_get(&rewrite->known, original->args.items[0].var) : nullptr;
    if (closure && original->op == OP_APPLY)
        apply_known(rewrite, original, closure);
    else
        build_append(&rewrite->builder, *original);

    Instr *instr = &instrs->items[first];
    if (instr->op == OP_CALL || instr->op == OP_CLOSURE) absorb_closures(rewrite, instr);
    if (instr->op == OP_CLOSURE)
        map_put(scratch, &rewrite->known, instr->result, arena_copy(scratch, instr, sizeof *instr));
    if (instr->op == OP_COPY && closure) map_put(scratch, &rewrite->known, instr->result, closure);
}

static void report_escape(Closures *closures, const Instr *closure) {
    Diag *diag = diag_error(closures->program->context->diags, "escaping-borrow", closure->span,
                            "this function captures a `var`, but is passed where that cannot be followed");
    diag_note(diag,
              "it may be called, or passed to named functions that call it; it may not be stored, as a stage "
              "of `Iter` does, chosen at run time, or wrapped anew in each round of a recursion");
    diag_help(diag, "if it only reads the variable, let it capture a copy made with `let`");
    diag_help(diag, "to change the variable, pass it as an `inout` parameter, or keep it in a `Cell`");
    closures->failed = true;
}

static void remove_unused_closures(Rewrite *rewrite) {
    Function *function = rewrite->builder.function;
    uint32_t *uses = function_count_uses(rewrite->closures->scratch, function);
    for (BlockId id = function->blocks.len; id-- > 0;) {
        InstrList *instrs = &core_block(function, id)->instrs;
        uint32_t first = instrs->len;
        for (uint32_t i = instrs->len; i-- > 0;) {
            Instr instr = instrs->items[i];
            if (uses[instr.result] == 0 && map_get(&rewrite->known, instr.result)) {
                VEC_EACH (arg, instr.args)
                    uses[arg->var]--;
                continue;
            }
            if (instr.op == OP_CLOSURE && captures_slot(rewrite, &instr) && !rewrite->closures->failed)
                report_escape(rewrite->closures, &instr);
            instrs->items[--first] = instr;
        }
        if (first > 0) *instrs = (InstrList){instrs->items + first, instrs->len - first, instrs->len - first};
    }
}

static bool makes_closure(const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_CLOSURE) return true;
    return false;
}

static void visit(Closures *closures, Function *function) {
    if (closures->failed || facts_of(closures, function)->visited) return;
    facts_of(closures, function)->visited = true;
    if (makes_closure(function)) {
        Rewrite rewrite = {.closures = closures, .builder = {closures->program, function}};
        for (BlockId id = 0; id < function->blocks.len; id++) {
            rewrite.builder.block = id;
            InstrList instrs = block_take_instrs(closures->arena, core_block(function, id));
            VEC_EACH (instr, instrs)
                rewrite_instr(&rewrite, instr);
        }
        remove_unused_closures(&rewrite);
        function_compact(function);
    }
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->callee) visit(closures, instr->callee);
}

bool specialise_closures(CoreProgram *program) {
    assert(program->stage == STAGE_SPECIALISED);
    Arena *scratch = arena_create();
    Closures closures = {
        .program = program,
        .arena = program->context->arena,
        .scratch = scratch,
        .names = clone_names(program),
        .shapes = symbols_create(scratch),
    };
    find_facts(&closures);
    VEC_EACH (root, program->roots)
        visit(&closures, *root);
    VEC_EACH (function, program->written)
        visit(&closures, *function);
    arena_destroy(scratch);
    graph_prune(program);
    return !closures.failed;
}
