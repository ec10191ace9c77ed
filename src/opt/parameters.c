// Unpacking of block parameters. The join rebuilds the value from its new parameters, so its fields are known
// there, and where nothing needs it whole it is never built at all.
#include "opt/simplify.h"

enum { MAX_UNPACKED_FIELDS = 8 };

typedef struct {
    const Simplifier *simplifier;
    Function *function;
    const Instr **definitions;
    bool *taken_apart; // By variable.
    BlockList *predecessors;
} Parameters;

static Terminator *end_of(const Parameters *pass, BlockId block) {
    return &core_block(pass->function, block)->end;
}

// One of the instructions that build the parameter, if each jump has one and they agree on the constructor.
static const Instr *common_constructor(const Parameters *pass, BlockId join, uint32_t index) {
    VarId param = core_block(pass->function, join)->params.items[index];
    if (!pass->taken_apart[param] || core_var_type(pass->function, param)->data->boxed) return nullptr;
    const Instr *common = nullptr;
    VEC_EACH (from, pass->predecessors[join]) {
        const Instr *made = pass->definitions[end_of(pass, *from)->args.items[index].var];
        if (!made || made->op != OP_CONSTRUCT || (common && made->tag != common->tag)) return nullptr;
        common = made;
    }
    return common && common->args.len <= MAX_UNPACKED_FIELDS ? common : nullptr;
}

// The old parameter stays, for simplify_dead_code to remove. Returns what rebuilds its value.
static Instr unpack(const Parameters *pass, BlockId join, uint32_t index, const Instr *common) {
    Arena *arena = pass->simplifier->arena;
    VEC_EACH (from, pass->predecessors[join]) {
        OperandList *args = &end_of(pass, *from)->args;
        const Instr *made = pass->definitions[args->items[index].var];
        VEC_EACH (field, made->args)
            VEC_PUSH(arena, args, *field);
    }
    Builder builder = simplifier_builder(pass->simplifier, join, common->span);
    VarId *param = &core_block(pass->function, join)->params.items[index];
    Instr rebuilt = {OP_CONSTRUCT, *param, common->span, .tag = common->tag};
    *param = core_add_var(builder.program, pass->function, *core_var(pass->function, *param));
    VEC_EACH (field, common->args) {
        VarId part = build_block_param(&builder, join, core_var_type(pass->function, field->var));
        VEC_PUSH(arena, &rebuilt.args, core_operand(part, common->span));
    }
    return rebuilt;
}

static bool unpack_join(const Parameters *pass, BlockId id) {
    Block *join = core_block(pass->function, id);
    InstrList instrs = {};
    for (uint32_t i = 0, count = join->params.len; i < count; i++) {
        const Instr *common = common_constructor(pass, id, i);
        if (common) VEC_PUSH(pass->simplifier->arena, &instrs, unpack(pass, id, i, common));
    }
    if (instrs.len == 0) return false;
    VEC_EACH (instr, join->instrs)
        VEC_PUSH(pass->simplifier->arena, &instrs, *instr);
    join->instrs = instrs;
    return true;
}

bool simplify_parameters(const Simplifier *simplifier) {
    Function *function = simplifier->function;
    Parameters pass = {
        .simplifier = simplifier,
        .function = function,
        .definitions = definitions_find(simplifier->scratch, simplifier->function),
        .taken_apart = ARENA_ARRAY(simplifier->scratch, bool, function->vars.len),
        .predecessors = ARENA_ARRAY(simplifier->scratch, BlockList, function->blocks.len),
    };
    for (BlockId id = 0; id < function->blocks.len; id++) {
        const Block *block = core_block(function, id);
        VEC_EACH (instr, block->instrs)
            if (instr->op == OP_FIELD) pass.taken_apart[instr->args.items[0].var] = true;
        if (block->end.kind == END_JUMP)
            VEC_PUSH(simplifier->scratch, &pass.predecessors[block->end.target], id);
    }
    bool changed = false;
    for (BlockId id = 1; id < function->blocks.len; id++)
        changed |= unpack_join(&pass, id);
    return changed;
}
