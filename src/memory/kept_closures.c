#include "memory/kept_closures.h"

#include "analysis/definitions.h"
#include "analysis/loops.h"
#include "memory/borrow.h"
#include "memory/uses.h"

typedef Vec(Instr *) CallList;

static bool calls_dispatcher(const Function *function, const Instr *instr) {
    return instr->op == OP_CALL && instr->callee->dispatches_on
           && !core_var(function, instr->args.items[instr->callee->dispatches_on - 1].var)->is_slot;
}

// The value that what the call decides on is a part of.
static VarId whole_of(const Definitions *definitions, const Instr *call) {
    VarId var = call->args.items[call->callee->dispatches_on - 1].var;
    while (definitions->instr[var] && definitions->instr[var]->op == OP_FIELD)
        var = first_operand(definitions->instr[var]);
    return var;
}

static bool is_stored(const Instr *source) {
    if (source->op != OP_READ) return source->op == OP_INDEX || source->op == OP_GLOBAL;
    VEC_EACH (step, source->args.items[0].steps)
        if (step->kind == STEP_INDEX) return true;
    return false;
}

static bool is_within(const Loops *loops, BlockId block, BlockId loop) {
    BlockId inner = loops->innermost[block];
    while (inner != NO_BLOCK && inner != loop)
        inner = loops->outer[inner];
    return inner == loop;
}

// Adds the calls whose closure stays in an array, or is there again in the next round of a loop.
static void find_kept(Arena *arena, const Function *function, CallList *calls) {
    Definitions definitions = {};
    Loops loops = {};
    for (BlockId id = 0; id < function->blocks.len; id++)
        VEC_EACH (call, core_block(function, id)->instrs) {
            if (!calls_dispatcher(function, call)) continue;
            if (!definitions.instr) {
                Cfg cfg = cfg_build(arena, function);
                loops = loops_build(arena, function, &cfg);
                definitions = definitions_locate(arena, function);
            }
            VarId whole = whole_of(&definitions, call);
            if ((definitions.instr[whole] && is_stored(definitions.instr[whole]))
                || !is_within(&loops, definitions.block[whole], loops.innermost[id]))
                VEC_PUSH(arena, calls, call);
        }
}

static Function *borrowing_clone(Arena *arena, CoreProgram *program, const Function *dispatcher) {
    Context *context = program->context;
    Function *clone = function_copy(context->arena, dispatcher);
    clone->name = symbol_of(context->symbols, arena_format(arena, "%s$kept", dispatcher->name->text));
    clone->id = program->functions.len;
    clone->only_borrows = true;
    VEC_PUSH(context->arena, &program->functions, clone);
    // What a kept closure has captured is kept too.
    Definitions definitions = definitions_locate(arena, clone);
    VEC_EACH (block, clone->blocks)
        VEC_EACH (call, (*block)->instrs) {
            if (call->op != OP_CALL || call->callee != dispatcher) continue;
            const Instr *source = definitions.instr[whole_of(&definitions, call)];
            if (!source || is_stored(source)) call->callee = clone;
        }
    return clone;
}

void lend_kept_closures(CoreProgram *program, Layouts *layouts) {
    Arena *arena = arena_create();
    CallList calls = {};
    VEC_EACH (function, program->functions)
        find_kept(arena, *function, &calls);
    if (calls.len > 0) {
        CallGraph graph = graph_build(arena, program);
        infer_borrows(arena, program, layouts, &graph, &(Map){});
    }
    Function **clones = ARENA_ARRAY(arena, Function *, program->functions.len);
    VEC_EACH (call, calls) {
        const Function *dispatcher = (*call)->callee;
        const Var *closure = core_param(dispatcher, dispatcher->dispatches_on - 1);
        if (!closure->owned || closure->mode == MODE_SINK || dispatcher->is_shared) continue;
        if (!clones[dispatcher->id]) clones[dispatcher->id] = borrowing_clone(arena, program, dispatcher);
        (*call)->callee = clones[dispatcher->id];
    }
    for (uint32_t i = 0; calls.len > 0 && i < program->functions.len; i++)
        VEC_EACH (param, program->functions.items[i]->params)
            core_var(program->functions.items[i], *param)->owned = false;
    arena_destroy(arena);
}
