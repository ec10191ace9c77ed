#include "check/interrupts.h"

#include "analysis/effects.h"
#include "analysis/statics.h"
#include "check/freestanding.h"
#include "core/build.h"
#include "core/cfg.h"
#include "core/traits.h"
#include "types/handlers.h"
#include "types/layout.h"

#include <string.h>

enum { MAIN_LEVEL = -1, WORD_SIZE = 4 };

// A use, as one entry reaches it.
typedef struct {
    const StaticUse *use;
    const Function *entry;
    int level;
    bool is_masked, writes;
    Span span;
} Reach;

typedef Vec(Reach) ReachList;

// A node of the run graph, and the last place in the user's code on the way to it.
typedef struct {
    uint32_t node;
    bool is_masked;
    Span through;
} Visit;

typedef struct {
    const CoreProgram *program;
    Arena *arena;
    Diags *diags;
    CallSites *sites;
    Layouts *layouts;
    Traits *traits;
    Map uses; // From an instruction to the first of its StaticUses, which are in a row.
    StaticUseList all_uses;
    Map by_variable; // To a ReachList.
    Vec(const Function *) variables;
    Map reported;
} Races;

// The walk from one entry.
typedef struct {
    Races *races;
    const Function *entry;
    int level;
    bool *seen; // By node, without and with the mask.
    Vec(Visit) waiting;
} Walk;

static const char *name_of(const Function *function) {
    return function->definition->name->text;
}

static bool is_new(Races *races, Span span) {
    uint64_t key = map_key_pair(span.source, span.start);
    if (map_get(&races->reported, key)) return false;
    map_put(races->arena, &races->reported, key, races);
    return true;
}

static void visit_later(Walk *walk, Visit visit) {
    if (visit.node == NO_NODE || walk->seen[2 * visit.node + visit.is_masked]) return;
    walk->seen[2 * visit.node + visit.is_masked] = true;
    VEC_PUSH(walk->races->arena, &walk->waiting, visit);
}

static bool names_heap_static(const Races *races, const Instr *instr) {
    return !races->program->source->is_freestanding && instr->op == OP_STATIC
           && layout_of(races->layouts, instr->callee->result)->counted;
}

// A handler makes no storage, so all that it can change is a constant's, which is copied first. The exception
// is a cut of a `Fixed`, which is all that this lets an `inout Slice` parameter be.
static bool copies_to_change(const Races *races, const Function *function, const Instr *instr,
                             uint32_t index) {
    if (!changes_place(function, instr, index)) return false;
    const Operand *place = &instr->args.items[index];
    const Type *type = core_var_type(function, place->var);
    bool is_lent_cut = false;
    VEC_EACH (param, function->params)
        is_lent_cut |= *param == place->var && type_builtin(type) == BUILTIN_SLICE;
    for (uint32_t depth = 0; depth <= place->steps.len; depth++) {
        if ((depth > 0 || !is_lent_cut) && write_needs_exclusive(instr, place, depth, type)) return true;
        if (depth < place->steps.len) type = core_step_type(races->program, type, &place->steps.items[depth]);
    }
    if (type_builtin(type) != BUILTIN_SLICE || operand_cut(place)) return false;
    bool is_whole_cut = is_lent_cut && place->steps.len == 0;
    return instr->op == OP_WRITE ? is_whole_cut : !is_whole_cut;
}

// What a handler must not do, since the code that it interrupts may be in the middle of the same; or null.
static const char *forbidden(const Races *races, const Function *function, const Instr *instr,
                             const bool *is_literal) {
    if (instr->op == OP_GLOBAL && !instr->callee->value) return "use a constant that is computed at run time";
    // Without a heap, only a budgeted region passes the check of what the program may need.
    if (races->program->source->is_freestanding) return nullptr;
    if (instr_own_effects(function, instr) & EFFECT_ALLOCATES || instr->op == OP_ENTER) return "allocate";
    if (names_heap_static(races, instr)) return "use a static that may hold a value on the heap";
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (copies_to_change(races, function, instr, i))
            return "change a constant's value, which would copy it";
    return foreign_need(function, instr, is_literal);
}

static void check_in_handler(const Walk *walk, const char *what, Span span) {
    if (!what || !is_new(walk->races, span)) return;
    Diag *diag = diag_error(walk->races->diags, "bad-handler", span, "an interrupt handler cannot %s", what);
    diag_label(diag, walk->entry->span, "this handler reaches it");
    diag_help(diag, "leave a number or a `Fixed` in a `static var`, and do the rest in `main`");
}

// The trap may have come between freeing the static's old value and storing its new one.
static void check_on_trap(const Walk *walk, const Instr *instr, Span span) {
    if (!names_heap_static(walk->races, instr) || !is_new(walk->races, span)) return;
    Diag *diag = diag_error(walk->races->diags, "bad-handler", span,
                            "`#[on-trap]` cannot use a static that may hold a value on the heap");
    diag_label(diag, walk->entry->span, "this function reaches it");
    diag_note(diag, "the trap may come while that value is half changed, or freed");
    diag_help(diag, "keep what it needs in a number or a `Fixed`");
}

static void note_uses(const Walk *walk, const Instr *instr, bool is_masked, Span span) {
    Races *races = walk->races;
    const StaticUse *use = map_get(&races->uses, map_key(instr));
    for (; use && use < races->all_uses.items + races->all_uses.len && use->instr == instr; use++) {
        const Function *variable = use->path->variable;
        ReachList *list = map_get(&races->by_variable, variable->id);
        if (!list) {
            map_put(races->arena, &races->by_variable, variable->id,
                    list = ARENA_NEW(races->arena, ReachList));
            VEC_PUSH(races->arena, &races->variables, variable);
        }
        Span place = instr->args.items[use->index].span;
        VEC_PUSH(races->arena, list,
                 (Reach){use, walk->entry, walk->level, is_masked,
                         changes_place(use->function, instr, use->index), place.source ? place : span});
    }
}

// A move-only value that is read from a static stays there, so each use of its name is a use of the static.
// `reads` gives, by variable, the instruction that read it.
static void note_loans(const Walk *walk, const Function *function, const Instr *instr, bool is_masked,
                       Span span, const Instr **reads) {
    const Instr *read = instr->op == OP_READ && map_get(&walk->races->uses, map_key(instr)) ? instr : nullptr;
    VEC_EACH (arg, instr->args) {
        if (!reads[arg->var]) continue;
        note_uses(walk, reads[arg->var], is_masked, span);
        if (instr->op == OP_COPY || instr->op == OP_FIELD || instr->op == OP_INDEX) read = reads[arg->var];
    }
    if (read && type_is_move_only(walk->races->traits, core_var_type(function, instr->result)))
        reads[instr->result] = read;
}

static void visit_function(Walk *walk, const Function *function, Visit visit) {
    Races *races = walk->races;
    Cfg cfg = cfg_build(races->arena, function);
    uint32_t *depths = ARENA_ARRAY(races->arena, uint32_t, function->blocks.len);
    const bool *is_literal = find_c_strings(races->arena, function);
    const Instr **reads = ARENA_ARRAY(races->arena, const Instr *, function->vars.len);
    depths[0] = visit.is_masked;
    VEC_EACH (id, cfg.order) {
        const Block *block = core_block(function, *id);
        uint32_t depth = depths[*id];
        VEC_EACH (instr, block->instrs) {
            bool is_users = instr->span.source
                            && !source_get(races->program->context->sources, instr->span.source)->standard;
            Span span = is_users ? instr->span : visit.through;
            if (instr->op == OP_PRIMITIVE)
                depth += (instr->primitive == PRIM_MASK) - (instr->primitive == PRIM_UNMASK);
            if (walk->level != MAIN_LEVEL)
                check_in_handler(walk, forbidden(races, function, instr, is_literal), span);
            if (walk->entry->attributes.on_trap.present) check_on_trap(walk, instr, span);
            note_uses(walk, instr, depth > 0, span);
            note_loans(walk, function, instr, depth > 0, span, reads);
            visit_later(walk, (Visit){call_target(races->sites, function, instr), depth > 0, span});
        }
        for (uint32_t i = 0; block->end.kind == END_JUMP && i < block->end.args.len; i++)
            if (reads[block->end.args.items[i].var])
                reads[core_block(function, block->end.target)->params.items[i]] =
                    reads[block->end.args.items[i].var];
        for (uint32_t i = 0; i < successor_count(&block->end); i++)
            depths[successor_at(&block->end, i)] = depth;
    }
}

static void walk_from(Races *races, const Function *entry) {
    const CoreProgram *program = races->program;
    const RunGraph *graph = call_run_graph(races->sites);
    AstInterrupt interrupt = entry->attributes.interrupt;
    Walk walk = {races, entry,
                 interrupt.present ? (int)handler_level(program->target, interrupt) : MAIN_LEVEL,
                 ARENA_ARRAY(races->arena, bool, 2 * (size_t)graph->count)};
    visit_later(&walk, (Visit){entry->id, entry->attributes.on_trap.present, entry->span});
    for (uint32_t i = 0; i < walk.waiting.len; i++) {
        Visit visit = walk.waiting.items[i];
        const Function *function =
            visit.node < program->functions.len ? program->functions.items[visit.node] : nullptr;
        if (function && function->blocks.len) {
            visit_function(&walk, function, visit);
            continue;
        }
        // C may call back, but it is the processor that calls a handler.
        VEC_EACH (callee, graph->callees[visit.node]) {
            const AstAttributes *called =
                *callee < program->functions.len ? &program->functions.items[*callee]->attributes : nullptr;
            if (!called || !(called->interrupt.present || called->on_trap.present))
                visit_later(&walk, (Visit){*callee, visit.is_masked, visit.through});
        }
    }
}

// Judging

static bool can_interrupt(const Reach *handler, const Reach *other) {
    return handler->level > other->level && (!other->is_masked || handler->level >= FIRST_UNMASKABLE_LEVEL);
}

static bool is_lent(const Reach *reach) {
    return reach->use->instr->op != OP_READ && reach->use->instr->op != OP_WRITE;
}

static bool is_one_word(const Races *races, const Type *type) {
    const Layout *layout = layout_of(races->layouts, type);
    if (layout->size > WORD_SIZE) return false;
    if (layout->kind != LAYOUT_FLAT) return layout->kind == LAYOUT_INTEGER || layout->kind == LAYOUT_FLOAT;
    VEC_EACH (constructor, type->data->constructors)
        if (constructor->fields.len) return false;
    return true;
}

// Why the static needs `critical`, or null if each access to it is safe by itself.
static const char *need_for_mask(const Races *races, const Function *variable, ReachList reaches) {
    if (!is_one_word(races, variable->result)) return "it takes more than one instruction to read or write";
    const Reach *writer = nullptr;
    VEC_EACH (reach, reaches) {
        if (is_lent(reach) && !reach->is_masked) return "it is lent outside `critical`";
        if (reach->writes && writer && writer->level != reach->level)
            return "it is written at two priorities";
        if (reach->writes) writer = reach;
    }
    return nullptr;
}

static void report(Races *races, const Reach *interrupted, const Reach *handler, const char *reason) {
    if (!is_new(races, interrupted->span)) return;
    Diag *diag = diag_error(races->diags, "interrupt-race", interrupted->span,
                            "the handler `%s` can interrupt this use of `%s`", name_of(handler->entry),
                            name_of(interrupted->use->path->variable));
    diag_primary(diag, "`%s` %s it here", name_of(interrupted->entry),
                 interrupted->writes ? "writes" : "reads");
    diag_label(diag, handler->span, "`%s` %s it here", name_of(handler->entry),
               handler->writes ? "writes" : "reads");
    diag_note(diag, "%s", reason);
    diag_help(diag,
              handler->level >= FIRST_UNMASKABLE_LEVEL
                  ? "`critical` does not mask NMI or a fault: share only one word, and write it on one side"
                  : "put this use within `critical do`");
}

static void judge_static(Races *races, const Function *variable, ReachList reaches) {
    const char *reason = need_for_mask(races, variable, reaches);
    if (!reason) return;
    VEC_EACH (reach, reaches)
        VEC_EACH (handler, reaches)
            if (can_interrupt(handler, reach) && (handler->writes || reach->writes))
                report(races, reach, handler, reason);
}

// Whether it may read a word and write it back. A callee that is lent bit-fields may assign one.
static bool rewrites_word(const Reach *reach) {
    const Path *path = reach->use->path;
    return reach->writes
           && (is_lent(reach) || (path->parent && path->parent->type && type_is_bits(path->parent->type)));
}

static const Path *word_of(const Path *path) {
    return path->parent && path->parent->type && type_is_bits(path->parent->type) ? path->parent : path;
}

// Two declarations may name one address.
static bool may_be_one_register(const Races *races, const Path *left, const Path *right) {
    if (left->variable == right->variable) return paths_overlap(word_of(left), word_of(right));
    const Definition *one = left->variable->definition, *other = right->variable->definition;
    if (one->address_symbol || other->address_symbol)
        return one->address_symbol && other->address_symbol
               && strcmp(one->address_symbol, other->address_symbol) == 0;
    return one->address - other->address < layout_of(races->layouts, right->variable->result)->size
           || other->address - one->address < layout_of(races->layouts, left->variable->result)->size;
}

static void judge_registers(Races *races, ReachList reaches) {
    VEC_EACH (reach, reaches) {
        if (!rewrites_word(reach)) continue;
        VEC_EACH (handler, reaches)
            if (handler->writes && can_interrupt(handler, reach)
                && may_be_one_register(races, reach->use->path, handler->use->path))
                report(races, reach, handler,
                       "this reads the register and writes it back, which would undo the handler's write");
    }
}

// In a program with a `main`, nothing but the program calls a function that is merely `pub`.
static bool is_entry(const CoreProgram *program, const Function *root) {
    if (root->kind != FUNCTION_BODY || !root->definition) return false;
    return root == program->main || !program->main
           || (root->export_symbol && !root->definition->implicit_export);
}

void check_interrupts(const CoreProgram *program) {
    if (!program_has_handlers(program->source)) return;
    Arena *arena = arena_create();
    Races races = {program,
                   arena,
                   program->context->diags,
                   call_sites_create(arena, program),
                   layouts_create(arena, program->types, program->target),
                   traits_create(arena, program->source)};
    races.all_uses = statics_uses(statics_find(arena, program, races.sites));
    VEC_EACH (use, races.all_uses)
        if (!map_get(&races.uses, map_key(use->instr))) map_put(arena, &races.uses, map_key(use->instr), use);
    VEC_EACH (root, program->roots)
        if (is_entry(program, *root)) walk_from(&races, *root);
    ReachList registers = {};
    VEC_EACH (variable, races.variables) {
        const ReachList *reaches = map_get(&races.by_variable, (*variable)->id);
        if ((*variable)->kind == FUNCTION_STATIC) judge_static(&races, *variable, *reaches);
        VEC_EACH (reach, *reaches)
            if ((*variable)->kind == FUNCTION_REGISTER) VEC_PUSH(arena, &registers, *reach);
    }
    judge_registers(&races, registers);
    arena_destroy(arena);
}
