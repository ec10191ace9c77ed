#include "memory/environments.h"

#include "analysis/graph.h"
#include "memory/uses.h"

// The most instructions that are doubled.
enum { MAX_LOOP_SIZE = 600 };

// The loop that is all of the function, if the entry block only leads into one; otherwise the entry block.
static BlockId body_start(const Function *function, const Cfg *cfg) {
    const Terminator *end = &core_block(function, 0)->end;
    return end->kind == END_JUMP && cfg_is_loop_header(cfg, end->target) ? end->target : 0;
}

// Which of the loop's parameters starts as `param`; or their number if none does.
static uint32_t position_in_loop(const Function *function, BlockId header, VarId param) {
    OperandList args = header ? core_block(function, 0)->end.args : (OperandList){};
    uint32_t position = 0;
    while (position < args.len && args.items[position].var != param)
        position++;
    return position;
}

// Whether some block passes `var` to the function's own parameter `position`, and then uses it again.
static bool is_lent_to_self(const Function *function, VarId var, uint32_t position) {
    VEC_EACH (block, function->blocks) {
        bool was_lent = false;
        VEC_EACH (instr, (*block)->instrs) {
            if (was_lent && has_operand(instr->args, var)) return true;
            was_lent |=
                instr->op == OP_CALL && instr->callee == function && instr->args.items[position].var == var;
        }
        if (was_lent && has_operand((*block)->end.args, var)) return true;
    }
    return false;
}

static VarId rename_definition(CoreProgram *program, Function *function, VarId *names, VarId var) {
    return names[var] = core_add_var(program, function, *core_var(function, var));
}

// Copies every block but the entry. The copy of a block is as many places after it as this returns.
static uint32_t double_body(Arena *scratch, CoreProgram *program, Function *function) {
    Arena *arena = program->context->arena;
    uint32_t offset = function->blocks.len - 1;
    VarId *names = ARENA_ARRAY(scratch, VarId, function->vars.len);
    for (BlockId id = 1; id <= offset; id++) {
        Block *copy = block_copy(arena, core_block(function, id));
        VEC_EACH (param, copy->params)
            *param = rename_definition(program, function, names, *param);
        VEC_EACH (instr, copy->instrs) {
            operands_rename(instr->args, names);
            instr->result = rename_definition(program, function, names, instr->result);
        }
        operands_rename(copy->end.args, names);
        for (uint32_t i = 0; i < successor_count(&copy->end); i++)
            successor_set(&copy->end, i, successor_at(&copy->end, i) + offset);
        VEC_PUSH(arena, &function->blocks, copy);
    }
    return offset;
}

static bool lies_within(Definitions definitions, VarId var, VarId whole) {
    while (var != whole && definitions.instr[var] && definitions.instr[var]->op == OP_FIELD)
        var = first_operand(definitions.instr[var]);
    return var == whole;
}

// Adds the blocks that go round the loop with something new in its parameter `position`.
static void find_renewals(Arena *scratch, const Function *function, const Cfg *cfg, uint32_t position,
                          BlockList *renewals) {
    BlockId header = body_start(function, cfg);
    Definitions definitions = definitions_locate(scratch, function);
    VEC_EACH (latch, cfg->predecessors[header]) {
        VarId argument = core_block(function, *latch)->end.args.items[position].var;
        if (*latch
            && !lies_within(definitions, argument, core_block(function, header)->params.items[position]))
            VEC_PUSH(scratch, renewals, *latch);
    }
}

void separate_environments(Arena *arena, CoreProgram *program, Layouts *layouts, Function *function,
                           Map *environments) {
    if (!function_calls_itself(function)) return;
    Cfg cfg = cfg_build(arena, function);
    BlockId header = body_start(function, &cfg);
    VarList carried = core_block(function, header)->params;
    BlockList renewals = {};
    for (uint32_t i = 0; i < function->params.len; i++) {
        VarId param = function->params.items[i];
        const Var *var = core_var(function, param);
        if (var->is_slot || var->mode == MODE_SINK || !layout_of(layouts, var->type)->counted) continue;
        uint32_t position = position_in_loop(function, header, param);
        if (!is_lent_to_self(function, position < carried.len ? carried.items[position] : param, i)) continue;
        map_put(arena, environments, map_key_pair(function->id, i), function);
        if (position < carried.len) find_renewals(arena, function, &cfg, position, &renewals);
    }
    if (renewals.len == 0 || function_length(function) > MAX_LOOP_SIZE) return;
    uint32_t offset = double_body(arena, program, function);
    VEC_EACH (latch, renewals)
        core_block(function, *latch)->end.target = header + offset;
    function_compact(function);
}
