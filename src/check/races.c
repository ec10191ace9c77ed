#include "check/races.h"

#include "analysis/definitions.h"
#include "analysis/statics.h"
#include "analysis/threads.h"
#include "core/build.h"
#include "core/cfg.h"
#include "core/traits.h"

enum { MAX_CALLS_SHOWN = 6 };

typedef Vec(const Instr *) InstrRefs;
typedef Vec(const Path *) PathList;

// By node of the run graph: a shortest chain to some instruction that is looked for, or null.
typedef const Access **Chains;

typedef struct {
    const CoreProgram *program;
    Arena *arena;
    Diags *diags;
    CallSites *sites;
    const RunGraph *graph;
    Statics *statics;
    Traits *traits;
    PathList variables; // The statics, each as a whole.
    Chains spawns, forks, impure_releases;
    Map reported;
} Races;

// One side of a race: what an instruction does to a variable, by itself or in what it runs.
typedef struct {
    const Instr *instr;
    const Access *chain; // Null if it does nothing.
} Touch;

static void prepare(Races *races) {
    if (races->sites) return;
    races->sites = call_sites_create(races->arena, races->program);
    races->graph = call_run_graph(races->sites);
    races->traits = traits_create(races->arena, races->program->source);
}

static bool is_users(const Races *races, Span span) {
    return span.source && !source_get(races->program->context->sources, span.source)->standard;
}

static bool is_new(Races *races, Span span, const void *subject) {
    uint64_t key = hash_combine(map_key_pair(span.source, span.start), map_key(subject));
    if (map_get(&races->reported, key)) return false;
    map_put(races->arena, &races->reported, key, races);
    return true;
}

static const Function *function_at(const Races *races, uint32_t node) {
    return node < races->program->functions.len ? races->program->functions.items[node] : nullptr;
}

static const Access *extend(const Races *races, const Function *function, const Instr *instr,
                            const Access *next) {
    return next ? ARENA_NEW(races->arena, Access, function, instr, nullptr, next, next->writes) : nullptr;
}

// Chains of calls

typedef bool InstrTest(const Instr *instr);

static void spread_chains(const Races *races, Chains chains) {
    NodeList queue = {};
    for (uint32_t node = 0; node < races->graph->count; node++)
        if (chains[node]) VEC_PUSH(races->arena, &queue, node);
    for (uint32_t i = 0; i < queue.len; i++)
        VEC_EACH (caller, races->graph->callers[queue.items[i]]) {
            if (chains[caller->node]) continue;
            chains[caller->node] =
                extend(races, function_at(races, caller->node), caller->instr, chains[queue.items[i]]);
            VEC_PUSH(races->arena, &queue, caller->node);
        }
}

static Chains chains_to(const Races *races, InstrTest *is_wanted) {
    Chains chains = ARENA_ARRAY(races->arena, const Access *, races->graph->count);
    VEC_EACH (function, races->program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (!chains[(*function)->id] && is_wanted(instr))
                    chains[(*function)->id] = ARENA_NEW(races->arena, Access, *function, instr);
    spread_chains(races, chains);
    return chains;
}

static bool spawns(const Instr *instr) {
    return call_launch(instr) == LAUNCH_THREAD;
}

static bool forks(const Instr *instr) {
    return instr->op == OP_PRIMITIVE && instr->primitive == PRIM_OS_FORK;
}

static bool does_io(const Instr *instr) {
    if (instr->op == OP_PRIMITIVE)
        return primitive_info(instr->primitive)->flags & PRIM_EFFECT && instr->primitive != PRIM_VECTOR_LEVEL;
    if (instr->op != OP_CALL || instr->callee->kind != FUNCTION_FOREIGN)
        return instr->op == OP_STATIC || instr->op == OP_ASM;
    const Scheme *scheme = &instr->callee->definition->scheme;
    return scheme->type->has_io || (scheme->effect && scheme->effect->has_io);
}

// Pure code can come to IO only by way of a `release`.
static Chains find_impure_releases(const Races *races) {
    Chains chains = chains_to(races, does_io);
    for (uint32_t node = 0; node < races->graph->count; node++)
        if (!function_at(races, node) || !function_at(races, node)->is_dropper) chains[node] = nullptr;
    spread_chains(races, chains);
    return chains;
}

// Reports

static Span span_of(const Access *access) {
    if (access->place && access->place->span.source) return access->place->span;
    return access->instr ? access->instr->span : (Span){};
}

// The last place on the chain that is in the user's code.
static Span end_of(const Races *races, const Access *chain, Span otherwise) {
    for (; chain; chain = chain->next)
        if (is_users(races, span_of(chain)) && !(chain->function && chain->function->is_dropper))
            otherwise = span_of(chain);
    return otherwise;
}

static const char *describe_step(const Races *races, const Instr *instr) {
    const Function *callee = instr->callee;
    if (spawns(instr)) return "a thread starts here";
    if (callee->is_dropper) return "a value is dropped here, and its `release` runs";
    if (!callee->definition || callee->is_lifted) return "by way of the function that is called here";
    return arena_format(races->arena, instr->op == OP_GLOBAL ? "by computing `%s`" : "by way of `%s`",
                        definition_qualified_name(races->arena, callee->definition));
}

static void label_once(Diag *diag, Span span, const char *text) {
    if (span.source == diag->primary.span.source && span.start == diag->primary.span.start) return;
    VEC_EACH (label, diag->labels)
        if (label->span.source == span.source && label->span.start == span.start) return;
    diag_label(diag, span, "%s", text);
}

static void label_calls(const Races *races, Diag *diag, const Access *chain) {
    for (uint32_t shown = 0; chain && chain->next && shown < MAX_CALLS_SHOWN; chain = chain->next) {
        if (!chain->instr || !chain->function->definition || !is_users(races, chain->instr->span)) continue;
        label_once(diag, chain->instr->span, describe_step(races, chain->instr));
        shown++;
    }
}

// The user's call by which a function of the library is reached; otherwise `span`.
static Span blame(const Races *races, const Function *function, Span span) {
    if (is_users(races, span)) return span;
    bool *seen = ARENA_ARRAY(races->arena, bool, races->graph->count);
    NodeList queue = {};
    VEC_PUSH(races->arena, &queue, function->id);
    for (uint32_t i = 0; i < queue.len; i++)
        VEC_EACH (caller, races->graph->callers[queue.items[i]]) {
            if (caller->instr && is_users(races, caller->instr->span)) return caller->instr->span;
            if (!seen[caller->node]) VEC_PUSH(races->arena, &queue, caller->node);
            seen[caller->node] = true;
        }
    return span;
}

static const char *verb_of(const Access *chain) {
    return chain->writes ? "writes" : "reads";
}

static void report_race(Races *races, Symbol name, Touch thread, Touch other) {
    Span first = end_of(races, thread.chain, thread.instr->span);
    Span second = end_of(races, other.chain, other.instr->span);
    if (!is_new(races, second, (const void *)(uintptr_t)first.start)) return;
    Diag *diag = diag_error(races->diags, "data-race", second, "two threads reach `%s`, and one writes it",
                            name ? name->text : "a variable");
    bool is_same = first.source == second.source && first.start == second.start;
    if (is_same) {
        diag_primary(diag, "each %s it here", verb_of(other.chain));
    } else {
        diag_primary(diag, "%s %s it here",
                     spawns(other.instr) ? "another thread" : "the thread that started it",
                     verb_of(other.chain));
        diag_label(diag, first, "one thread %s it here", verb_of(thread.chain));
    }
    label_calls(races, diag, thread.chain);
    label_calls(races, diag, other.chain);
    if (thread.instr == other.instr)
        diag_note(diag, "the `spawn` may run more than once within its `threads`");
    diag_help(diag, "keep it in a `Mutex` or an `Atomic`, or give each thread a variable of its own and "
                    "combine them after `threads`");
}

// Slots

static const Access *operand_access(const Races *races, const Function *function, const Instr *instr,
                                    uint32_t index, bool must_write, Map *seen);

static const Access *parameter_access(const Races *races, const Function *function, uint32_t index,
                                      bool must_write, Map *seen) {
    if (map_get(seen, map_key_pair(function->id, index))) return nullptr;
    map_put(races->arena, seen, map_key_pair(function->id, index), function);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++) {
                if (instr->args.items[i].var != function->params.items[index]) continue;
                const Access *access = operand_access(races, function, instr, i, must_write, seen);
                if (access) return access;
            }
    return nullptr;
}

// To lend a part of a place is to write it, since whatever is shared on the way is copied first.
static const Access *operand_access(const Races *races, const Function *function, const Instr *instr,
                                    uint32_t index, bool must_write, Map *seen) {
    const Operand *place = &instr->args.items[index];
    if (instr->op == OP_CALL && instr->callee->kind == FUNCTION_BODY && place->steps.len == 0)
        return extend(races, function, instr,
                      parameter_access(races, instr->callee, index, must_write, seen));
    bool writes = changes_place(function, instr, index) || instr->op == OP_DROP || instr->op == OP_FORGET;
    return writes || !must_write ? ARENA_NEW(races->arena, Access, function, instr, place, .writes = writes)
                                 : nullptr;
}

// A write, if there is one.
static const Access *strongest_access(const Races *races, const Function *function, const Instr *instr,
                                      uint32_t index) {
    const Access *write = operand_access(races, function, instr, index, true, &(Map){});
    return write ? write : operand_access(races, function, instr, index, false, &(Map){});
}

// Threads

// A function that starts threads.
typedef struct {
    Races *races;
    const Function *function;
    const Instr **definitions;
} Parent;

static const Function *static_named(const Parent *parent, VarId slot) {
    const Instr *definition = parent->definitions[slot];
    return definition && definition->op == OP_STATIC ? definition->callee : nullptr;
}

// `variable` is a static's path, or else null and it is `slot`.
static Touch touch_of(const Parent *parent, const Instr *instr, const Path *variable, VarId slot) {
    Races *races = parent->races;
    Touch touch = {instr};
    if (call_launch(instr) == LAUNCH_JOIN) return touch;
    for (uint32_t i = 0; i < instr->args.len && !(touch.chain && touch.chain->writes); i++) {
        VarId var = instr->args.items[i].var;
        if (variable ? static_named(parent, var) != variable->variable : var != slot) continue;
        const Access *access = strongest_access(races, parent->function, instr, i);
        if (access) touch.chain = access;
    }
    if (!variable || (touch.chain && touch.chain->writes)) return touch;
    uint32_t node = call_target(races->sites, parent->function, instr);
    const Access *inner = statics_access(races->statics, node, variable, ACCESS_WRITE);
    if (!inner) inner = statics_access(races->statics, node, variable, ACCESS_ANY);
    if (inner) touch.chain = extend(races, parent->function, instr, inner);
    return touch;
}

typedef struct {
    BlockId block;
    uint32_t index, depth; // Of the `threads` blocks that have begun since.
} Resumption;

// What may run after instruction `index` of the block, before the innermost `threads` there has ended.
static InstrRefs until_join(const Parent *parent, BlockId id, uint32_t index) {
    Arena *arena = parent->races->arena;
    InstrRefs instrs = {};
    bool *seen = ARENA_ARRAY(arena, bool, parent->function->blocks.len);
    Vec(Resumption) pending = {};
    VEC_PUSH(arena, &pending, (Resumption){id, index + 1});
    for (uint32_t next = 0; next < pending.len; next++) {
        Resumption at = pending.items[next];
        const Block *block = core_block(parent->function, at.block);
        for (; at.index < block->instrs.len; at.index++) {
            const Instr *instr = &block->instrs.items[at.index];
            if (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_THREADS_END && at.depth-- == 0) break;
            at.depth += instr->op == OP_PRIMITIVE && instr->primitive == PRIM_THREADS_BEGIN;
            VEC_PUSH(arena, &instrs, instr);
        }
        for (uint32_t i = 0; at.index == block->instrs.len && i < successor_count(&block->end); i++) {
            BlockId target = successor_at(&block->end, i);
            if (!seen[target]) VEC_PUSH(arena, &pending, (Resumption){target, 0, at.depth});
            seen[target] = true;
        }
    }
    return instrs;
}

static void judge_variable(const Parent *parent, const Instr *spawn, InstrRefs meanwhile,
                           const Path *variable, VarId slot) {
    Touch thread = touch_of(parent, spawn, variable, slot);
    Touch other = {};
    for (uint32_t i = 0; thread.chain && i < meanwhile.len && !(other.chain && other.chain->writes); i++) {
        Touch next = touch_of(parent, meanwhile.items[i], variable, slot);
        if (next.chain && (next.chain->writes || (thread.chain->writes && !other.chain))) other = next;
    }
    if (!other.chain) return;
    Symbol name = variable ? variable->variable->definition->name : core_var(parent->function, slot)->name;
    report_race(parent->races, name, thread, other);
}

static void refuse_fork(const Parent *parent, const Instr *spawn, const Instr *instr) {
    Races *races = parent->races;
    uint32_t node = call_target(races->sites, parent->function, instr);
    const Access *chain =
        node == NO_NODE ? nullptr : extend(races, parent->function, instr, races->forks[node]);
    if (!chain || !is_new(races, instr->span, nullptr)) return;
    Diag *diag = diag_error(races->diags, "unsupported-threads", instr->span,
                            "a supervisor cannot start while other threads run");
    label_once(diag, spawn->span, "a thread starts here");
    label_calls(races, diag, chain);
    diag_note(diag, "its children are copies of this process, which would lack those threads");
    diag_help(diag, "start the supervisor outside `threads`; each child may have threads of its own");
}

static void judge_spawn(const Parent *parent, BlockId id, uint32_t index) {
    const Instr *spawn = &core_block(parent->function, id)->instrs.items[index];
    InstrRefs meanwhile = until_join(parent, id, index);
    VEC_EACH (operand, spawn->args)
        if (core_var(parent->function, operand->var)->is_slot && !static_named(parent, operand->var))
            judge_variable(parent, spawn, meanwhile, nullptr, operand->var);
    VEC_EACH (variable, parent->races->variables)
        judge_variable(parent, spawn, meanwhile, *variable, NO_VAR);
    refuse_fork(parent, spawn, spawn);
    VEC_EACH (instr, meanwhile)
        refuse_fork(parent, spawn, *instr);
}

// The callee knows it as a parameter, and a `release` or a call back may read it by name meanwhile.
static void judge_lent_static(Races *races, const StaticUse *use) {
    if (use->instr->op != OP_CALL || use->path->variable->kind != FUNCTION_STATIC) return;
    uint32_t node = use->instr->callee->id;
    const Access *by_name = statics_access(races->statics, node, use->path, ACCESS_ANY);
    if (!races->spawns[node] || !by_name) return;
    const Access *lent = strongest_access(races, use->function, use->instr, use->index);
    if (lent && lent->writes)
        report_race(races, use->path->variable->definition->name, (Touch){use->instr, lent},
                    (Touch){use->instr, extend(races, use->function, use->instr, by_name)});
}

// Tasks

static bool has_one_task(const Function *split, VarId slot) {
    const Instr *user = nullptr;
    VEC_EACH (block, split->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (!operands_name_any(instr->args, CORE_VARS(slot))) continue;
            if (user || call_launch(instr) != LAUNCH_ONCE) return false;
            user = instr;
        }
    return true;
}

static void judge_split(Races *races, const Function *split) {
    Span call = blame(races, split, split->span);
    for (uint32_t i = 1; i < split->params.len; i++) {
        const Var *param = core_param(split, i);
        const Access *write = param->is_slot ? parameter_access(races, split, i, true, &(Map){}) : nullptr;
        if (!write || has_one_task(split, split->params.items[i])) continue;
        Span span = end_of(races, write, call);
        if (!is_new(races, span, param->name)) continue;
        Diag *diag = diag_error(races->diags, "data-race", span, "several tasks write `%s`",
                                param->name ? param->name->text : "one variable");
        diag_primary(diag, "each writes it here");
        label_once(diag, call, "the tasks start here");
        label_calls(races, diag, write);
        diag_help(diag, "let each task give a value, and combine those, as `Parallel.reduce` does");
    }
    const Access *release = races->impure_releases[split->id];
    if (!release || !is_new(races, call, nullptr)) return;
    Diag *diag =
        diag_error(races->diags, "data-race", call, "a task may drop a value whose `release` does IO");
    diag_primary(diag, "the tasks start here");
    label_once(diag, end_of(races, release, call), "this would run in any order, and at once");
    label_calls(races, diag, release);
    diag_help(diag, "give the value back as the task's result, or use `threads`");
}

// What may not cross

static Diag *report_cell(Races *races, Span span, const char *what, const Type *type) {
    Diag *diag =
        diag_error(races->diags, "data-race", span, "a value that may hold a `Cell` cannot %s", what);
    diag_note(diag, "its type is `%s`, and all the owners of a cell may change it",
              type_show(races->arena, type, (NameList){}));
    diag_help(diag, "keep what changes in a `Mutex` or an `Atomic`, or hand over only what the cell holds");
    return diag;
}

static void judge_parameters(Races *races, const Function *caller, const Instr *call) {
    const Function *callee = call->callee;
    const char *what = spawns(call) ? "enter a thread" : "enter a task";
    for (uint32_t i = 0; i < callee->params.len; i++) {
        const Var *param = core_param(callee, i);
        bool has_cell = type_holds_cell(races->traits, param->type);
        if (!has_cell && !param->type->target) continue;
        Span span = blame(races, caller, call->span);
        if (!is_new(races, span, param->type)) continue;
        Diag *diag = has_cell ? report_cell(races, span, what, param->type)
                              : diag_error(races->diags, "escaping-capability", span,
                                           "a capability or a vector cannot %s", what);
        if (param->name && is_users(races, param->span))
            label_once(diag, param->span, arena_format(races->arena, "it uses `%s`", param->name->text));
        if (!has_cell) diag_help(diag, "detect the capability there");
    }
}

static void judge_new_cell(Races *races, const Function *function, const Instr *instr) {
    const Type *cell = core_var_type(function, instr->result);
    prepare(races);
    if (!type_holds_cell(races->traits, cell)) return;
    Span span = blame(races, function, instr->span);
    if (is_new(races, span, nullptr))
        report_cell(races, span, "enter a `Mutex` or a `Channel`",
                    function->type_args.len ? function->type_args.items[0] : cell);
}

static void judge_support(Races *races, const Function *caller, const Instr *call) {
    const CoreProgram *program = races->program;
    bool is_open = program_is_open(program->source);
    if (!is_open && (!spawns(call) || program_may_have_threads(program))) return;
    Span span = blame(races, caller, call->span);
    if (!is_new(races, span, program)) return;
    Diag *diag = diag_error(races->diags, "unsupported-threads", span, "%s",
                            is_open ? "a program with replaceable modules cannot start threads or tasks"
                                    : "this target has no threads");
    diag_help(diag, is_open ? "a module could be replaced under them: use processes, as a supervisor does"
                            : "`Parallel` works on every target, and here runs one task after another");
}

static void judge_function(Races *races, const Function *function) {
    Parent parent = {races, function};
    for (BlockId id = 0; id < function->blocks.len; id++) {
        InstrList instrs = core_block(function, id)->instrs;
        for (uint32_t i = 0; i < instrs.len; i++) {
            const Instr *instr = &instrs.items[i];
            if (!instr_launches(instr)) continue;
            judge_support(races, function, instr);
            judge_parameters(races, function, instr);
            if (!spawns(instr)) continue;
            if (!parent.definitions) parent.definitions = definitions_find(races->arena, function);
            judge_spawn(&parent, id, i);
        }
    }
    if (function_is_split(function)) judge_split(races, function);
}

static void judge_launches(Races *races) {
    const CoreProgram *program = races->program;
    prepare(races);
    races->statics = statics_find(races->arena, program, races->sites);
    races->spawns = chains_to(races, spawns);
    races->forks = chains_to(races, forks);
    races->impure_releases = find_impure_releases(races);
    Paths paths = {races->arena, program};
    VEC_EACH (function, program->functions)
        if ((*function)->kind == FUNCTION_STATIC)
            VEC_PUSH(races->arena, &races->variables, path_static(&paths, *function, NO_VAR));
    VEC_EACH (function, program->functions)
        judge_function(races, *function);
    StaticUseList uses = statics_uses(races->statics);
    VEC_EACH (use, uses)
        judge_lent_static(races, use);
}

void check_races(const CoreProgram *program) {
    Races races = {program, arena_create(), program->context->diags};
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                if (instr->op != OP_PRIMITIVE || instr->primitive != PRIM_CELL_NEW) continue;
                if (core_var_type(*function, instr->result)->data->is_synchronised)
                    judge_new_cell(&races, *function, instr);
            }
    if (program_launches(program)) judge_launches(&races);
    arena_destroy(races.arena);
}
