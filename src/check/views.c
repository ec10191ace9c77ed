#include "check/views.h"

#include "check/statics.h"
#include "core/build.h"
#include "core/cfg.h"

typedef struct {
    Arena *arena;
    CoreProgram *program;
    Traits *traits;
    Escapes *escapes;
    Statics *statics;
    Map copied;   // By address: the operands whose Fixed is to be copied.
    Map reported; // By place.
} Views;

// A cut, or a name that `case &place of` binds, from the instruction that makes it.
typedef struct {
    const Views *views;
    const Function *function;
    const Instr *start;
    VarList holders;        // Of a cut.
    const Operand *storage; // Of a cut: the array or node that a write within it may move; or null.
    const Operand *use;     // Of a name: the one use in question.
    const bool *changers;   // For call_reaches: what may change it as a part of a static. May be null.
} View;

static Operand first_steps(Operand place, uint32_t count) {
    place.steps.len = place.steps.cap = count;
    return place;
}

static const Type *type_after(const Views *views, const Function *function, const Operand *place,
                              uint32_t steps) {
    Operand part = first_steps(*place, steps);
    return core_operand_type(views->program, function, &part);
}

static const bool *find_changers(const Views *views, StaticPartList parts, bool or_within, bool through_c) {
    FunctionList writers = {};
    VEC_EACH (part, parts) {
        FunctionList more = static_writers(views->statics, *part, or_within);
        VEC_EACH (writer, more)
            VEC_PUSH(views->arena, &writers, *writer);
    }
    return writers.len > 0 ? callers_of(views->escapes, writers, through_c) : nullptr;
}

// Following a view

static bool uses(const View *view, OperandList operands) {
    VEC_EACH (operand, operands)
        if (operand == view->use) return true;
    return operands_name_any(operands, view->holders);
}

static bool moves_storage(const View *view, const Operand *place) {
    const Statics *statics = view->views->statics;
    const Function *variable = static_named(statics, view->function, place->var);
    bool has_same_root =
        place->var == view->storage->var
        || (variable && variable == static_named(statics, view->function, view->storage->var));
    uint32_t depth = view->storage->steps.len;
    return has_same_root && place->steps.len > depth && common_steps(place, view->storage) == depth;
}

static bool spoils(const View *view, const Instr *instr) {
    for (uint32_t i = 0; view->storage && i < instr->args.len; i++)
        if (changes_place(view->function, instr, i) && moves_storage(view, &instr->args.items[i]))
            return true;
    return view->changers && call_reaches(view->views->escapes, instr, view->changers);
}

// A point that a view reaches, and what has spoilt it on the way, if anything has.
typedef struct {
    BlockId block;
    uint32_t index;
    const Instr *spoiler;
} Visit;

// An instruction that may spoil the view before or during a use of it; or null.
static const Instr *find_spoiler(const View *view, BlockId home) {
    if (!view->storage && !view->changers) return nullptr;
    Arena *arena = view->views->arena;
    Map seen = {};
    Vec(Visit) pending = {};
    VEC_PUSH(arena, &pending,
             (Visit){home, (uint32_t)(view->start - core_block(view->function, home)->instrs.items) + 1});
    while (pending.len > 0) {
        Visit visit = VEC_POP(&pending);
        const Block *block = core_block(view->function, visit.block);
        for (; visit.index < block->instrs.len && &block->instrs.items[visit.index] != view->start;
             visit.index++) {
            const Instr *instr = &block->instrs.items[visit.index];
            if (!visit.spoiler && spoils(view, instr)) visit.spoiler = instr;
            if (visit.spoiler && uses(view, instr->args)) return visit.spoiler;
        }
        if (visit.index < block->instrs.len) continue;
        if (visit.spoiler && uses(view, block->end.args)) return visit.spoiler;
        for (uint32_t i = 0; i < successor_count(&block->end); i++) {
            BlockId next = successor_at(&block->end, i);
            uint64_t key = map_key_pair(next + 1, visit.spoiler != nullptr);
            if (!map_get(&seen, key)) VEC_PUSH(arena, &pending, (Visit){next, 0, visit.spoiler});
            map_put(arena, &seen, key, block);
        }
    }
    return nullptr;
}

// Names

static void report_name(Views *views, const Operand *use, const Function *variable, const Instr *spoiler) {
    uint64_t key = map_key_pair(use->span.source, use->span.start);
    if (map_get(&views->reported, key)) return;
    map_put(views->arena, &views->reported, key, use);
    Diag *diag = diag_error(views->program->context->diags, "overlapping-borrow", use->span,
                            "this is a part of `%s`, which a `release` may have replaced",
                            variable->definition->name->text);
    diag_label(diag, spoiler->span, "a value may be dropped here");
    diag_help(diag, "finish with it before the drop, or match a copy in a `var` and assign that back");
}

// The name relies on the constructor of the last value on its way that has several.
static void check_name(Views *views, View view, BlockId home) {
    uint32_t depth = view.use->steps.len;
    for (; depth > 0; depth--)
        if (view.use->steps.items[depth - 1].kind == STEP_FIELD
            && type_after(views, view.function, view.use, depth - 1)->data->constructors.len > 1)
            break;
    if (depth == 0) return;
    Operand matched = first_steps(*view.use, depth - 1);
    StaticPartList parts = static_parts(views->statics, view.function, &matched);
    VEC_EACH (part, parts) {
        view.changers = find_changers(views, (StaticPartList){part, 1}, false, false);
        const Instr *spoiler = find_spoiler(&view, home);
        if (spoiler) report_name(views, view.use, part->variable, spoiler);
    }
}

static void check_names(Views *views, const Function *function, BlockId home, const Instr *match) {
    if (static_parts(views->statics, function, &match->args.items[0]).len == 0) return;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            VEC_EACH (arg, instr->args)
                if (arg->loan == match->tag)
                    check_name(views, (View){views, function, match, .use = arg}, home);
}

// Cuts

static bool is_storage(const Type *type) {
    Builtin builtin = type_builtin(type);
    return builtin == BUILTIN_ARRAY || builtin == BUILTIN_SLICE || type->data->boxed;
}

static bool lies_in_packed(const Views *views, const Function *function, const Operand *place) {
    for (uint32_t depth = place->steps.len; depth-- > 0;) {
        const Type *whole = type_after(views, function, place, depth);
        if (is_storage(whole)) break;
        if (whole->data->attributes.repr.packed) return true;
    }
    return false;
}

// Only the innermost storage counts: a copy of one further out still holds that. What is move-only has no
// second owner, and is never copied.
static bool cut_needs_copy(const Views *views, const Function *function, BlockId home, const Instr *cut) {
    const Operand *fixed = &cut->args.items[0];
    if (!core_var(function, cut->result)->is_lent) return lies_in_packed(views, function, fixed);
    View view = {views, function, cut};
    Operand storage;
    for (uint32_t depth = fixed->steps.len; depth-- > 0;) {
        const Type *whole = type_after(views, function, fixed, depth);
        if (!is_storage(whole)) continue;
        storage = first_steps(*fixed, depth);
        if (!type_is_move_only(views->traits, whole)) view.storage = &storage;
        break;
    }
    StaticPartList parts = static_parts(views->statics, function, view.storage ? view.storage : fixed);
    view.changers = find_changers(views, parts, true, true);
    view.holders = escape_of(views->escapes, function, cut->result).holders;
    return find_spoiler(&view, home);
}

// C may well fill a lent buffer by way of a call back, so only a `release` counts.
static bool loan_needs_copy(const Views *views, const Function *function, const Instr *call,
                            const Operand *cut) {
    if (!operand_cut(cut)
        || type_builtin(type_after(views, function, cut, cut->steps.len - 1)) != BUILTIN_FIXED)
        return false;
    const bool *changers = find_changers(views, static_parts(views->statics, function, cut), true, false);
    return changers && call_reaches(views->escapes, call, changers);
}

// Returns whether anything in the function is to be copied.
static bool survey(Views *views, const Function *function) {
    bool copies = false;
    for (BlockId id = 0; id < function->blocks.len; id++)
        VEC_EACH (instr, core_block(function, id)->instrs) {
            if (instr->op == OP_READ && instr->tag) check_names(views, function, id, instr);
            bool cuts_fixed = instr->op == OP_CUT && core_var(function, instr->args.items[0].var)->is_slot;
            VEC_EACH (arg, instr->args) {
                if (cuts_fixed ? arg != instr->args.items || !cut_needs_copy(views, function, id, instr)
                               : !loan_needs_copy(views, function, instr, arg))
                    continue;
                map_put(views->arena, &views->copied, map_key(arg), arg);
                copies = true;
            }
        }
    return copies;
}

// Copying

static VarId build_copy(Builder *builder, Operand fixed) {
    VEC_UNSHARE(builder->program->context->arena, &fixed.steps);
    return build_slot(builder, build_read(builder, fixed));
}

// Assigns the elements that `lent` cuts from a copy to those that `original` cuts.
static void build_copy_back(Builder *builder, Operand original, Operand lent) {
    CoreProgram *program = builder->program;
    Step cut = *operand_cut(&original);
    const Type *index = core_var_type(builder->function, cut.index);
    BlockId test = build_block(builder), body = build_block(builder), after = build_block(builder);
    Step element = {.kind = STEP_INDEX, .index = build_block_param(builder, test, index), .span = cut.span};
    build_jump(builder, test, CORE_VARS(cut.index));
    builder->block = test;
    build_branch(builder,
                 build_primitive(builder, PRIM_LESS, index, types_builtin(program->types)->boolean,
                                 CORE_VARS(element.index, cut.end)),
                 body, after);
    builder->block = body;
    VarId value = build_read(builder, core_extend_place(program, first_steps(lent, 0), element));
    build_write(builder, core_extend_place(program, first_steps(original, original.steps.len - 1), element),
                value);
    VarId one = build_bits(builder, index, 1);
    build_jump(builder, test,
               CORE_VARS(build_primitive(builder, PRIM_ADD, index, index, CORE_VARS(element.index, one))));
    builder->block = after;
}

static void copy_for_instr(const Views *views, Builder *builder, Instr instr) {
    OperandList originals = instr.args;
    instr.args = operands_copy(builder->program->context->arena, originals);
    builder->span = instr.span;
    for (uint32_t i = 0; i < originals.len; i++) {
        const Operand *place = &originals.items[i];
        if (!map_get(&views->copied, map_key(place))) continue;
        const Step *cut = operand_cut(place);
        Operand copy = core_operand(
            build_copy(builder, first_steps(*place, place->steps.len - (cut != nullptr))), place->span);
        instr.args.items[i] = cut ? core_extend_place(builder->program, copy, *cut) : copy;
    }
    build_append(builder, instr);
    for (uint32_t i = 0; i < originals.len; i++)
        if (operand_cut(&originals.items[i]) && map_get(&views->copied, map_key(&originals.items[i])))
            build_copy_back(builder, originals.items[i], instr.args.items[i]);
}

static void make_copies(const Views *views, Function *function) {
    for (BlockId id = 0, count = function->blocks.len; id < count; id++) {
        Builder builder = {views->program, function, id};
        Block *block = core_block(function, id), original = *block;
        *block = (Block){.params = original.params, .rounds = original.rounds};
        VEC_EACH (instr, original.instrs)
            copy_for_instr(views, &builder, *instr);
        core_block(function, builder.block)->end = original.end;
    }
    function_compact(function);
}

void protect_views(CoreProgram *program) {
    Arena *arena = arena_create();
    Traits *traits = traits_create(arena, program->source);
    Escapes *escapes = escapes_create(arena, program, traits);
    Views views = {arena, program, traits, escapes, statics_find(arena, program, traits, escapes)};
    // Changing a function outdates what is known of it, so all are looked at first.
    FunctionList changed = {};
    VEC_EACH (function, program->functions)
        if (survey(&views, *function)) VEC_PUSH(arena, &changed, *function);
    VEC_EACH (function, changed)
        make_copies(&views, *function);
    arena_destroy(arena);
}
