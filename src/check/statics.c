#include "check/statics.h"

#include "core/build.h"

typedef struct {
    Function *function;
    StaticPart part;
} Write;

struct Statics {
    Arena *arena;
    CoreProgram *program;
    Traits *traits;
    Escapes *escapes;
    Map named; // By function and slot: its static.
    Map lent;  // By function and parameter: a StaticPartList.
    Vec(Write) writes;
};

bool changes_place(const Function *function, const Instr *instr, uint32_t index) {
    Op op = instr->op;
    return (op == OP_WRITE || op == OP_CALL || op == OP_APPLY || op == OP_PRIMITIVE)
           && core_var(function, instr->args.items[index].var)->is_slot;
}

uint32_t common_steps(const Operand *left, const Operand *right) {
    uint32_t count = 0;
    for (; count < left->steps.len && count < right->steps.len; count++) {
        const Step *a = &left->steps.items[count], *b = &right->steps.items[count];
        if (a->kind == STEP_FIELD && (a->tag != b->tag || a->field != b->field)) break;
    }
    return count;
}

// A cut stands for all of what it is cut from, whose elements are its own.
static StaticPart part_within(const Statics *statics, StaticPart whole, const Operand *place) {
    VEC_EACH (step, place->steps)
        if (step->kind != STEP_CUT) whole.place = core_extend_place(statics->program, whole.place, *step);
    return whole;
}

static void follow_loan(Statics *statics, const Function *function, VarId slot, StaticPart part);

static void lend(Statics *statics, const Function *callee, uint32_t index, StaticPart part) {
    uint64_t key = map_key_pair(callee->id, callee->params.items[index]);
    StaticPartList *parts = map_get(&statics->lent, key);
    if (!parts)
        map_put(statics->arena, &statics->lent, key, parts = ARENA_NEW(statics->arena, StaticPartList));
    VEC_EACH (known, *parts)
        if (known->variable == part.variable && known->place.steps.len == part.place.steps.len
            && common_steps(&known->place, &part.place) == part.place.steps.len)
            return;
    VEC_PUSH(statics->arena, parts, part);
    follow_loan(statics, callee, callee->params.items[index], part);
}

static void lend_operand(Statics *statics, const Function *function, const Instr *instr, uint32_t index,
                         StaticPart part) {
    if (instr->op == OP_CALL) lend(statics, instr->callee, index, part);
    if (instr->op != OP_APPLY) return;
    const Type *type = core_operand_type(statics->program, function, &instr->args.items[index]);
    AwaitedList candidates = awaited_parameters(statics->escapes, type);
    VEC_EACH (param, candidates)
        if (core_param(param->function, param->index)->is_slot)
            lend(statics, param->function, param->index, part);
}

static void follow_loan(Statics *statics, const Function *function, VarId slot, StaticPart part) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++)
                if (instr->args.items[i].var == slot)
                    lend_operand(statics, function, instr, i,
                                 part_within(statics, part, &instr->args.items[i]));
}

static void survey_instr(Statics *statics, Function *function, const Instr *instr) {
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *arg = &instr->args.items[i];
        const Function *variable =
            changes_place(function, instr, i) ? static_named(statics, function, arg->var) : nullptr;
        if (!variable) continue;
        StaticPart part = part_within(statics, (StaticPart){variable}, arg);
        VEC_PUSH(statics->arena, &statics->writes, (Write){function, part});
        if (!type_is_movable(statics->traits, variable->result))
            lend_operand(statics, function, instr, i, part);
    }
}

Statics *statics_find(Arena *arena, CoreProgram *program, Traits *traits, Escapes *escapes) {
    Statics *statics = ARENA_NEW(arena, Statics, arena, program, traits, escapes);
    VEC_EACH (function, program->functions) {
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_STATIC && instr->callee->kind == FUNCTION_STATIC)
                    map_put(arena, &statics->named, map_key_pair((*function)->id, instr->result),
                            instr->callee);
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                survey_instr(statics, *function, instr);
    }
    return statics;
}

const Function *static_named(const Statics *statics, const Function *function, VarId slot) {
    return map_get(&statics->named, map_key_pair(function->id, slot));
}

StaticPartList static_parts(const Statics *statics, const Function *function, const Operand *place) {
    StaticPartList parts = {};
    const Function *variable = static_named(statics, function, place->var);
    if (variable) VEC_PUSH(statics->arena, &parts, part_within(statics, (StaticPart){variable}, place));
    const StaticPartList *lent = map_get(&statics->lent, map_key_pair(function->id, place->var));
    if (lent)
        VEC_EACH (whole, *lent)
            VEC_PUSH(statics->arena, &parts, part_within(statics, *whole, place));
    return parts;
}

FunctionList static_writers(const Statics *statics, StaticPart part, bool or_within) {
    FunctionList writers = {};
    VEC_EACH (write, statics->writes) {
        if (write->part.variable != part.variable) continue;
        uint32_t common = common_steps(&write->part.place, &part.place);
        if (common == write->part.place.steps.len || (or_within && common == part.place.steps.len))
            VEC_PUSH(statics->arena, &writers, write->function);
    }
    return writers;
}
