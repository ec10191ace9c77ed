#include "check/cuts.h"

#include "core/build.h"
#include "core/cfg.h"
#include "types/assertion.h"

// By variable: the slots whose cuts it may hold. Null if the function cuts none.
static VarList *find_cut_slots(Arena *arena, Escapes *escapes, const Function *function) {
    Map statics = {};
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_STATIC) map_put(arena, &statics, instr->result, instr);
    VarList *slots = nullptr;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op != OP_CUT) continue;
            VarId slot = instr->args.items[0].var;
            if (!core_var(function, slot)->is_slot || map_get(&statics, slot)) continue;
            if (!slots) slots = ARENA_ARRAY(arena, VarList, function->vars.len);
            VarList holders = escape_of(escapes, function, instr->result).holders;
            VEC_EACH (holder, holders)
                VEC_PUSH(arena, &slots[*holder], slot);
        }
    return slots;
}

static void keep_frame(Instr *instr, const VarList *slots) {
    if (instr->op != OP_CALL && instr->op != OP_APPLY) return;
    VEC_EACH (arg, instr->args)
        instr->keeps_frame |= slots[arg->var].len > 0;
}

static void mark_call(Escapes *escapes, const Function *function, Instr *instr, const VarList *slots) {
    for (uint32_t i = 0; i < instr->args.len; i++) {
        Step *cut = operand_cut(&instr->args.items[i]);
        if (cut) cut->is_kept = loan_is_kept(escapes, function, instr, i);
    }
    if (slots) keep_frame(instr, slots);
}

void mark_cuts(Escapes *escapes, const Function *function) {
    Arena *scratch = arena_create();
    const VarList *slots = find_cut_slots(scratch, escapes, function);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            mark_call(escapes, function, instr, slots);
    arena_destroy(scratch);
}

static bool limits_allocation(AstAssertionList assertions) {
    return assertion_find(assertions, ASSERT_NO_ALLOC) || assertion_find(assertions, ASSERT_ALLOC);
}

static bool is_limited(Arena *arena, const Program *source, const Function *function) {
    if (function->is_lifted) return limits_allocation(function->attributes.assertions);
    return function->definition && limits_allocation(assertions_of(arena, source, function->definition));
}

static void lend_in_place(CoreProgram *program, Arena *arena, Map *reported, const Operand *place) {
    Step *cut = operand_cut(place);
    if (!cut || !cut->is_kept) return;
    cut->is_kept = false;
    uint64_t key = map_key_pair(place->span.source, place->span.start);
    if (map_get(reported, key)) return;
    map_put(arena, reported, key, place);
    Diag *diag = diag_warning(program->context->diags, "escaping-borrow", place->span,
                              "the call may keep this cut, and traps if it does");
    diag_note(diag, "it would be lent a copy, but nothing may be allocated for one here");
    diag_help(diag, "make the function neither return nor store the slice");
}

void forbid_cut_copies(CoreProgram *program, bool is_freestanding) {
    Arena *arena = arena_create();
    bool *is_reached = ARENA_ARRAY(arena, bool, program->functions.len);
    FunctionList pending = {};
    Map reported = {};
    VEC_EACH (function, program->functions)
        if (is_freestanding || is_limited(arena, program->source, *function))
            VEC_PUSH(arena, &pending, *function);
    while (pending.len > 0) {
        const Function *function = VEC_POP(&pending);
        if (is_reached[function->id]) continue;
        is_reached[function->id] = true;
        VEC_EACH (block, function->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                if (instr->callee) VEC_PUSH(arena, &pending, instr->callee);
                VEC_EACH (arg, instr->args)
                    lend_in_place(program, arena, &reported, arg);
            }
    }
    arena_destroy(arena);
}

// Inlining may turn a parameter into a part of an array or a node.
static bool may_hold_allocations(Traits *traits, const Var *slot) {
    return slot->mode == MODE_INOUT || type_is_movable(traits, slot->type);
}

static void hold_in_block(Builder *builder, Traits *traits, const VarList *slots) {
    const Type *unit = types_builtin(builder->program->types)->unit;
    InstrList instrs =
        block_take_instrs(builder->program->context->arena, core_block(builder->function, builder->block));
    VEC_EACH (instr, instrs) {
        keep_frame(instr, slots);
        build_append(builder, *instr);
        builder->span = instr->span;
        VEC_EACH (arg, instr->args)
            VEC_EACH (slot, slots[arg->var])
                if (may_hold_allocations(traits, core_var(builder->function, *slot)))
                    build_primitive(builder, PRIM_HOLD, unit, unit, CORE_VARS(*slot));
    }
}

void hold_cut_slots(CoreProgram *program) {
    Arena *arena = arena_create();
    Traits *traits = traits_create(arena, program->source);
    Escapes *escapes = escapes_create(arena, program, traits);
    // Changing a function outdates what is known of it, so all are looked at first.
    const VarList **slots = ARENA_ARRAY(arena, const VarList *, program->functions.len);
    VEC_EACH (function, program->functions)
        slots[(*function)->id] = find_cut_slots(arena, escapes, *function);
    VEC_EACH (function, program->functions)
        for (BlockId id = 0; slots[(*function)->id] && id < (*function)->blocks.len; id++)
            hold_in_block(&(Builder){program, *function, id}, traits, slots[(*function)->id]);
    arena_destroy(arena);
}
