#include "memory/forward.h"

#include "analysis/effects.h"
#include "memory/uses.h"

enum {
    SEARCH_LIMIT = 64,   // In instructions.
    LARGEST_OWNER = 128, // In bytes. A larger value is cheaper to read again than to keep.
};

typedef struct {
    const Function *function;
    Definitions definitions;
} Forwarding;

static bool may_change(const Forwarding *forwarding, const Instr *instr, VarId slot) {
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (slots_agree(&forwarding->definitions, instr->args.items[i].var, slot)
            && changes_place(forwarding->function, instr, i))
            return true;
    const Instr *origin = forwarding->definitions.instr[slot];
    EffectSet effects = instr_effects(forwarding->function, instr);
    bool is_call = effects == EFFECT_ALL;
    // A value may not outlive an arena that it would not have outlived.
    if (!is_call && effects & EFFECT_MANAGES) return true;
    return origin && origin->op == OP_STATIC && effects & EFFECT_ACTS;
}

static VarId find_earlier(const Forwarding *forwarding, const Block *block, const Instr *read) {
    const Operand *place = &read->args.items[0];
    for (const Instr *instr = read; instr > block->instrs.items && read - instr < SEARCH_LIMIT;) {
        instr--;
        if (instr->op == OP_READ && instr->args.items[0].steps.len == place->steps.len
            && place_holds(&forwarding->definitions, &instr->args.items[0], place))
            return instr->result;
        if (may_change(forwarding, instr, place->var)) break;
    }
    return NO_VAR;
}

static bool takes_addresses(const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (is_primitive(instr, PRIM_RAW_ADDRESS)) return true;
    return false;
}

static bool is_worth_forwarding(const Function *function, Layouts *layouts, const Instr *instr) {
    if (instr->op != OP_READ || core_var(function, first_operand(instr))->aliasing != ALIASING_NONE)
        return false;
    const Layout *layout = layout_of(layouts, core_var_type(function, instr->result));
    return layout->size <= (layout->counted ? LARGEST_OWNER : sizeof(uint64_t));
}

void forward_reads(CoreProgram *program, Layouts *layouts, Function *function) {
    if (takes_addresses(function)) return;
    Arena *arena = arena_create();
    Forwarding forwarding = {function, definitions_locate(arena, function)};
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs) {
            if (!is_worth_forwarding(function, layouts, instr)) continue;
            VarId earlier = find_earlier(&forwarding, *block, instr);
            if (!earlier) continue;
            instr->op = OP_COPY;
            instr->args = core_operands(program, CORE_VARS(earlier), instr->span);
        }
    }
    arena_destroy(arena);
}
