#include "llvm/function/tables.h"

#include "core/build.h"
#include "core/cfg.h"

// The work is that of a walk of the function for each table and each read.
enum { LARGEST_FUNCTION = 2000 };

typedef struct {
    Arena *arena;
    const Function *function;
    VarId slot;
    bool *is_value; // By variable: it is a read of the whole table.
} Finder;

static bool is_table(const Var *var) {
    if (var->aliasing != ALIASING_NONE || type_builtin(var->type) != BUILTIN_FIXED) return false;
    return type_builtin(type_element(var->type)) == BUILTIN_INTEGER || type_is_float(type_element(var->type));
}

static bool names(const Finder *finder, const Operand *operand) {
    return operand->var == finder->slot || finder->is_value[operand->var];
}

static bool keeps_nothing(const Finder *finder, const Instr *instr, uint32_t index) {
    const Operand *operand = &instr->args.items[index];
    // Any callee could ask for the address of a place.
    if (operand->var == finder->slot) return instr->op == OP_READ || instr->op == OP_WRITE;
    return instr->op == OP_INDEX || (instr->op == OP_CALL && instr->callee->kind == FUNCTION_BODY);
}

static bool is_plain(const Finder *finder) {
    VEC_EACH (block, finder->function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            finder->is_value[instr->result] = instr->op == OP_READ && instr->args.items->var == finder->slot
                                              && !instr->args.items->steps.len;
    VEC_EACH (block, finder->function->blocks) {
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++)
                if (names(finder, &instr->args.items[i]) && !keeps_nothing(finder, instr, i)) return false;
        VEC_EACH (operand, (*block)->end.args)
            if (names(finder, operand)) return false;
    }
    return true;
}

// Whether a use of the read's result can follow a change of the table, from that instruction on.
static bool sees_change(const Finder *finder, VarId value, BlockId id, uint32_t first, bool has_changed,
                        bool *seen) {
    const Block *block = core_block(finder->function, id);
    for (uint32_t at = first; at < block->instrs.len; at++) {
        const Instr *instr = &block->instrs.items[at];
        if (instr->result == value) return false;
        if (has_changed && operands_name_any(instr->args, CORE_VARS(value))) return true;
        has_changed |= instr->result == finder->slot
                       || (instr->op == OP_WRITE && instr->args.items->var == finder->slot);
    }
    for (uint32_t i = 0; i < successor_count(&block->end); i++) {
        BlockId next = successor_at(&block->end, i);
        if (seen[2 * next + has_changed]) continue;
        seen[2 * next + has_changed] = true;
        if (sees_change(finder, value, next, 0, has_changed, seen)) return true;
    }
    return false;
}

// A read that is a view keeps the table alive. Such a one never outlasts the making of the next table.
static Table follow(const Finder *finder, Tables *tables) {
    const Function *function = finder->function;
    uint32_t count = function->blocks.len;
    Table table = {finder->slot, ARENA_ARRAY(finder->arena, bool, count),
                   ARENA_ARRAY(finder->arena, bool, count)};
    BlockId home = 0;
    for (BlockId id = 0; id < count; id++) {
        InstrList instrs = core_block(function, id)->instrs;
        for (uint32_t at = 0; at < instrs.len; at++) {
            VarId result = instrs.items[at].result;
            if (result == finder->slot) home = id;
            if (finder->is_value[result])
                tables->is_view[result] = !sees_change(finder, result, id, at + 1, false,
                                                       ARENA_ARRAY(finder->arena, bool, 2 * (size_t)count));
            VEC_EACH (operand, instrs.items[at].args)
                table.is_used[id] |= names(finder, operand);
        }
    }
    table.is_used[home] = true;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (BlockId id = count; id-- > 0;) {
            const Terminator *end = &core_block(function, id)->end;
            bool is_live = table.is_used[id];
            for (uint32_t i = 0; i < successor_count(end); i++)
                is_live |= table.is_live[successor_at(end, i)];
            if (!is_live || id == home || table.is_live[id]) continue;
            table.is_live[id] = has_grown = true;
        }
    }
    return table;
}

Tables *tables_find(Arena *arena, const Function *function) {
    Tables *tables = ARENA_NEW(arena, Tables, .is_view = ARENA_ARRAY(arena, bool, function->vars.len));
    if (function_length(function) > LARGEST_FUNCTION) return tables;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op != OP_SLOT || !is_table(core_var(function, instr->result))) continue;
            Finder finder = {arena, function, instr->result, ARENA_ARRAY(arena, bool, function->vars.len)};
            if (is_plain(&finder)) VEC_PUSH(arena, &tables->all, follow(&finder, tables));
        }
    return tables;
}

bool table_dies_at(const Table *table, const Function *function, BlockId block) {
    if (table->is_live[block] || table->is_used[block]) return false;
    for (BlockId id = 0; id < function->blocks.len; id++) {
        const Terminator *end = &core_block(function, id)->end;
        for (uint32_t i = 0; (table->is_live[id] || table->is_used[id]) && i < successor_count(end); i++)
            if (successor_at(end, i) == block) return true;
    }
    return false;
}
