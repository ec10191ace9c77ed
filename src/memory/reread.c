#include "memory/reread.h"

#include "memory/uses.h"

// A variable's new name, wherever `block` dominates.
typedef struct Name Name;
struct Name {
    VarId var;
    BlockId block;
    const Name *outer;
};

typedef struct {
    Arena *arena;
    Builder builder;
    Layouts *layouts;
    Cfg cfg;
    // By VarId, for the variables that there were at first.
    uint32_t *nodes_ahead; // How many nodes that the walk has not passed have it as a field.
    bool *is_argument;
    const Name **names;
} Rereading;

static VarId rename_use(void *user, VarId use) {
    Rereading *rereading = user;
    const Name **name = &rereading->names[use];
    while (*name && !cfg_dominates(&rereading->cfg, (*name)->block, rereading->builder.block))
        *name = (*name)->outer;
    return *name ? (*name)->var : use;
}

static bool is_rebuilt(const Rereading *rereading, const Instr *construct) {
    bool is_used_again = false;
    VEC_EACH (field, construct->args) {
        const Type *type = core_var_type(rereading->builder.function, field->var);
        is_used_again |=
            --rereading->nodes_ahead[field->var] > 0 && layout_of(rereading->layouts, type)->counted;
    }
    return is_used_again && rereading->is_argument[construct->result];
}

static void visit_instr(Rereading *rereading, Instr *instr, Definitions definitions) {
    Builder *builder = &rereading->builder;
    bool rereads = builds_heap_node(builder->function, instr) && is_rebuilt(rereading, instr);
    OperandList fields = rereads ? operands_copy(rereading->arena, instr->args) : (OperandList){};
    operands_visit(instr->args, rename_use, rereading);
    build_append(builder, *instr);
    builder->span = instr->span;
    for (uint32_t i = 0; i < fields.len; i++) {
        VarId old = fields.items[i].var;
        if (definitions.instr[old]
            && gives_unowned(builder->program, builder->function, definitions.instr[old]))
            continue;
        VarId field = build_field(builder, instr->result, instr->tag, i);
        rereading->names[old] =
            ARENA_NEW(rereading->arena, Name, field, builder->block, rereading->names[old]);
    }
}

// Whether any node is an argument of a call.
static bool survey(const Rereading *rereading, Definitions definitions) {
    const Function *function = rereading->builder.function;
    bool any = false;
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs) {
            VEC_EACH (operand, instr->args) {
                const Instr *origin = definitions.instr[operand->var];
                rereading->nodes_ahead[operand->var] += builds_heap_node(function, instr);
                if (instr->op == OP_CALL && origin && builds_heap_node(function, origin))
                    any = rereading->is_argument[operand->var] = true;
            }
        }
    }
    return any;
}

void reread_fields(CoreProgram *program, Layouts *layouts, Function *function) {
    Arena *arena = arena_create();
    Rereading rereading = {
        .arena = arena,
        .builder = {.program = program, .function = function},
        .layouts = layouts,
        .cfg = cfg_build(arena, function),
        .nodes_ahead = ARENA_ARRAY(arena, uint32_t, function->vars.len),
        .is_argument = ARENA_ARRAY(arena, bool, function->vars.len),
        .names = ARENA_ARRAY(arena, const Name *, function->vars.len),
    };
    Definitions definitions = definitions_locate(arena, function);
    BlockList order =
        survey(&rereading, definitions) ? dominator_order(arena, &rereading.cfg) : (BlockList){};
    VEC_EACH (id, order) {
        rereading.builder.block = *id;
        InstrList instrs = builder_take_instrs(&rereading.builder);
        VEC_EACH (instr, instrs)
            visit_instr(&rereading, instr, definitions);
        operands_visit(core_block(function, *id)->end.args, rename_use, &rereading);
    }
    arena_destroy(arena);
}
