#include "check/cuts.h"

#include "core/build.h"
#include "core/cfg.h"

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

static void mark_call(Escapes *escapes, const Function *function, Instr *instr, const VarList *slots) {
    for (uint32_t i = 0; i < instr->args.len; i++) {
        Step *cut = operand_cut(&instr->args.items[i]);
        if (cut) cut->is_kept = loan_is_kept(escapes, function, instr, i);
        if (slots && (instr->op == OP_CALL || instr->op == OP_APPLY))
            instr->keeps_frame |= slots[instr->args.items[i].var].len > 0;
    }
}

void mark_cuts(Escapes *escapes, const Function *function) {
    Arena *scratch = arena_create();
    const VarList *slots = find_cut_slots(scratch, escapes, function);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            mark_call(escapes, function, instr, slots);
    arena_destroy(scratch);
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
