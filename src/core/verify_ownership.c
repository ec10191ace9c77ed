#include "core/verify_ownership.h"

#include "core/build.h"
#include "core/verify_counts.h"

#include <string.h>

// The open arenas are a stack of marks.
typedef struct {
    VarId *innermost; // By BlockId, at its start.
    bool *is_reached;
    VarId *outer; // By mark.
} Nesting;

// Null, or what is wrong with the block.
static const char *follow_arenas(Nesting *nesting, const Block *block, VarId open) {
    VEC_EACH (instr, block->instrs) {
        if (instr->op == OP_ENTER) {
            nesting->outer[instr->result] = open;
            open = instr->result;
        } else if (instr->op == OP_LEAVE) {
            if (instr->args.items[0].var != open)
                return "it closes an arena that is not the innermost open one";
            open = nesting->outer[open];
        }
    }
    if (block->end.kind == END_RETURN && open) return "it returns while an arena is open";
    for (uint32_t i = 0; i < successor_count(&block->end); i++) {
        BlockId next = successor_at(&block->end, i);
        if (nesting->is_reached[next] && nesting->innermost[next] != open)
            return "it joins a path on which other arenas are open";
        nesting->is_reached[next] = true;
        nesting->innermost[next] = open;
    }
    return nullptr;
}

static const char *arenas_find_fault(Arena *arena, const Function *function, const Cfg *cfg) {
    Nesting nesting = {ARENA_ARRAY(arena, VarId, function->blocks.len),
                       ARENA_ARRAY(arena, bool, function->blocks.len),
                       ARENA_ARRAY(arena, VarId, function->vars.len)};
    VEC_EACH (id, cfg->order) {
        const char *fault = follow_arenas(&nesting, core_block(function, *id), nesting.innermost[*id]);
        if (fault) return arena_format(arena, "b%u: %s", *id, fault);
    }
    return nullptr;
}

// Whether the instruction writes to the place of a loan, or to what holds it, for certain.
static bool overwrites(const Instr *instr, const Operand *lent) {
    if (instr->op != OP_WRITE || instr->args.items[0].var != lent->var) return false;
    const Operand *place = &instr->args.items[0];
    for (uint32_t i = 0; i < place->steps.len && i < lent->steps.len; i++) {
        const Step *a = &place->steps.items[i], *b = &lent->steps.items[i];
        if (a->tag != b->tag || a->field != b->field || a->index != b->index) return false;
    }
    return true;
}

typedef enum { LOAN_UNSEEN, LOAN_OPEN = 1, LOAN_SPOILT = 2, LOAN_ENDED = 4 } LoanState;

// `states` holds, by block, those in which it may start. Null, or what is wrong with the block.
static const char *follow_loan(const Block *block, const Instr *cut, uint8_t state, uint8_t *states,
                               bool *grew) {
    VEC_EACH (instr, block->instrs) {
        bool is_used = operands_name_any(instr->args, CORE_VARS(cut->result));
        if (is_used && state & LOAN_ENDED) return "a cut is used after its loan has ended";
        if (is_used && state & LOAN_SPOILT) return "a place is written while a cut of it is on loan";
        if (instr == cut) state = LOAN_OPEN;
        if (is_used && instr->op == OP_END_LOAN) state = LOAN_ENDED;
        if (state & LOAN_OPEN && overwrites(instr, &cut->args.items[0])) state |= LOAN_SPOILT;
    }
    for (uint32_t i = 0; i < successor_count(&block->end); i++) {
        uint8_t *next = &states[successor_at(&block->end, i)];
        *grew |= (state & ~*next) != 0;
        *next |= state;
    }
    return nullptr;
}

static const char *loan_find_fault(const Function *function, const Cfg *cfg, BlockId home, const Instr *cut,
                                   uint8_t *states) {
    memset(states, LOAN_UNSEEN, function->blocks.len);
    for (bool grew = true; grew;) {
        grew = false;
        VEC_EACH (id, cfg->order) {
            if (!cfg_dominates(cfg, home, *id)) continue;
            const char *fault = follow_loan(core_block(function, *id), cut, states[*id], states, &grew);
            if (fault) return fault;
        }
    }
    return nullptr;
}

static const char *loans_find_fault(Arena *arena, const Function *function, const Cfg *cfg) {
    if (!function_has_op(function, OP_END_LOAN)) return nullptr;
    uint8_t *states = ARENA_ARRAY(arena, uint8_t, function->blocks.len);
    VEC_EACH (id, cfg->order)
        VEC_EACH (instr, core_block(function, *id)->instrs) {
            bool starts_loan = instr->op == OP_CUT && core_var(function, instr->args.items[0].var)->is_slot;
            const char *fault = starts_loan ? loan_find_fault(function, cfg, *id, instr, states) : nullptr;
            if (fault) return arena_format(arena, "%%%u: %s", instr->result, fault);
        }
    return nullptr;
}

const char *ownership_find_fault(Arena *arena, const CoreProgram *program, Layouts *layouts,
                                 const Function *function, const Cfg *cfg) {
    const char *fault = arenas_find_fault(arena, function, cfg);
    if (!fault) fault = loans_find_fault(arena, function, cfg);
    if (fault || program->stage != STAGE_COUNTED) return fault;
    return counts_find_fault(arena, program, layouts, function, cfg);
}
