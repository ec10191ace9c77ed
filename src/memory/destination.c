#include "memory/destination.h"

#include "analysis/graph.h"
#include "memory/uses.h"

typedef struct {
    Arena *scratch;
    CoreProgram *program;
    CallGraph graph;
    uint32_t **uses;      // By the id of the original: its function_count_uses, which fit its twin too.
    Function **twins;     // By the id of the original.
    FunctionList pending; // Originals whose twins have no body yet.
} Passing;

static bool is_recursive_call(const Passing *passing, const Function *original, const Instr *instr) {
    return instr->op == OP_CALL && instr->callee->kind == FUNCTION_BODY
           && graph_same_group(&passing->graph, original, instr->callee);
}

// Neither traps nor sees what a call may do, so it can run before the call instead of after.
static bool is_movable(const Instr *instr) {
    return instr->op == OP_CONSTANT || instr->op == OP_CONSTRUCT || instr->op == OP_FIELD;
}

// The recursive call whose result goes, through nodes alone, into what the block returns; or null.
static const Instr *call_under_constructor(const Passing *passing, const Function *original,
                                           const Function *body, const Block *block) {
    if (block->end.kind != END_RETURN) return nullptr;
    uint32_t after = block->instrs.len;
    while (after > 0 && is_movable(&block->instrs.items[after - 1]))
        after--;
    if (after == 0) return nullptr;
    const Instr *call = &block->instrs.items[after - 1];
    if (!is_recursive_call(passing, original, call) || !type_is_boxed(call->callee->result)) return nullptr;
    VarId inner = call->result;
    for (uint32_t i = after; i < block->instrs.len; i++) {
        const Instr *instr = &block->instrs.items[i];
        if (!has_operand(instr->args, inner)) continue;
        if (!builds_node(body, instr) || passing->uses[original->id][inner] != 1) return nullptr;
        inner = instr->result;
    }
    return inner != call->result && inner == block->end.args.items[0].var ? call : nullptr;
}

static const Type *pointer_to(const CoreProgram *program, const Type *type) {
    return type_data_of(program->types, types_builtin(program->types)->raw_ptr, type);
}

static Function *twin_of(Passing *passing, Function *original) {
    if (passing->twins[original->id]) return passing->twins[original->id];
    CoreProgram *program = passing->program;
    Arena *arena = program->context->arena;
    Function *twin = function_copy(arena, original);
    twin->name = symbol_of(program->context->symbols, arena_format(arena, "%s$into", original->name->text));
    twin->id = program->functions.len;
    twin->export_symbol = nullptr;
    twin->result = types_builtin(program->types)->unit;
    core_add_param(program, twin, (Var){.type = pointer_to(program, original->result), .span = twin->span});
    VEC_PUSH(arena, &program->functions, twin);
    VEC_PUSH(passing->scratch, &passing->pending, original);
    return passing->twins[original->id] = twin;
}

static VarId call_twin(Passing *passing, Builder *builder, Instr call, VarId destination) {
    call.callee = passing->twins[call.callee->id];
    VEC_UNSHARE(builder->program->context->arena, &call.args);
    VEC_PUSH(builder->program->context->arena, &call.args, core_operand(destination, call.span));
    return build_instr(builder, call.callee->result, call);
}

static VarId write_result(Builder *builder, VarId value) {
    const Function *twin = builder->function;
    return build_primitive(builder, PRIM_RAW_WRITE, core_var_type(twin, value), twin->result,
                           CORE_VARS(VEC_LAST(twin->params), value));
}

// Builds the nodes first, with a hole where the result of `call` goes, and returns the hole's address.
static VarId build_with_hole(Builder *builder, const Instr *call) {
    InstrList instrs = builder_take_instrs(builder);
    const Type *type = call->callee->result;
    VarId address = NO_VAR;
    VEC_EACH (instr, instrs) {
        if (instr == call) continue;
        uint32_t field = 0;
        while (field < instr->args.len && instr->args.items[field].var != call->result)
            field++;
        bool has_hole = field < instr->args.len;
        if (has_hole)
            instr->args.items[field].var =
                build_constant(builder, constant_undefined(builder->program, type));
        build_append(builder, *instr);
        if (!has_hole) continue;
        Instr hole = {.op = OP_FIELD_ADDRESS, .tag = instr->tag, .field = field};
        hole.args = core_operands(builder->program, CORE_VARS(instr->result), instr->span);
        address = build_instr(builder, pointer_to(builder->program, type), hole);
    }
    return address;
}

static void rewrite_return(Passing *passing, const Function *original, Builder *builder) {
    Block *block = core_block(builder->function, builder->block);
    bool in_twin = builder->function != original;
    VarId value = block->end.args.items[0].var;
    const Instr *under = call_under_constructor(passing, original, builder->function, block);
    const Instr *tail = block_tail_call(block);
    if (under) {
        VarId hole = build_with_hole(builder, under);
        if (in_twin) write_result(builder, value);
        VarId done = call_twin(passing, builder, *under, hole);
        build_return(builder, in_twin ? done : value);
    } else if (in_twin && tail && is_recursive_call(passing, original, tail)) {
        Instr call = VEC_POP(&block->instrs);
        build_return(builder, call_twin(passing, builder, call, VEC_LAST(builder->function->params)));
    } else if (in_twin) {
        build_return(builder, write_result(builder, value));
    }
}

static void rewrite_returns(Passing *passing, const Function *original, Function *body) {
    for (BlockId id = 0; id < body->blocks.len; id++) {
        const Terminator *end = &core_block(body, id)->end;
        if (end->kind == END_RETURN)
            rewrite_return(passing, original, &(Builder){passing->program, body, id, end->span});
    }
}

// Twins are copied before any body is rewritten.
static void make_twins(Passing *passing, FunctionList originals) {
    VEC_EACH (function, originals) {
        passing->uses[(*function)->id] = function_count_uses(passing->scratch, *function);
        VEC_EACH (block, (*function)->blocks) {
            const Instr *call = call_under_constructor(passing, *function, *function, *block);
            if (call) twin_of(passing, call->callee);
        }
    }
    while (passing->pending.len) {
        const Function *function = VEC_POP(&passing->pending);
        VEC_EACH (block, function->blocks) {
            const Instr *call = block_tail_call(*block);
            if (call && is_recursive_call(passing, function, call)) twin_of(passing, call->callee);
        }
    }
}

void pass_destinations(CoreProgram *program) {
    Arena *scratch = arena_create();
    FunctionList originals = program->functions;
    Passing passing = {
        .scratch = scratch,
        .program = program,
        .graph = graph_build(scratch, program),
        .uses = ARENA_ARRAY(scratch, uint32_t *, originals.len),
        .twins = ARENA_ARRAY(scratch, Function *, originals.len),
    };
    make_twins(&passing, originals);
    VEC_EACH (function, originals) {
        rewrite_returns(&passing, *function, *function);
        if (passing.twins[(*function)->id])
            rewrite_returns(&passing, *function, passing.twins[(*function)->id]);
    }
    arena_destroy(scratch);
}
