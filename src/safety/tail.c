#include "core/build.h"
#include "safety/depth.h"

static const char KEEPS_FRAME[] = "recurses with a borrow of a local, whose frame must stay";

static const Block *block_of(const Function *function, const Instr *instr) {
    VEC_EACH (block, function->blocks)
        if ((uintptr_t)instr - (uintptr_t)(*block)->instrs.items < (*block)->instrs.len * sizeof *instr)
            return *block;
    internal_error("an instruction is not in `%s`", function->name->text);
}

static bool lends_local(const Function *function, const Instr *call) {
    VEC_EACH (arg, call->args) {
        const Var *var = core_var(function, arg->var);
        if (var->is_slot && (var->mode != MODE_INOUT || operand_cut(arg))) return true;
    }
    return false;
}

// The node is made first, and the call fills in its field.
static bool fills_node(const Function *function, const Block *block, const Instr *call) {
    const Instr *last = &VEC_LAST(block->instrs);
    if (call->callee != function || last != call + 1 || last->op != OP_CONSTRUCT
        || block->end.kind != END_RETURN)
        return false;
    uint32_t uses = 0;
    VEC_EACH (field, last->args)
        uses += field->var == call->result;
    return uses == 1 && function->result->kind == TYPE_DATA && function->result->data->boxed
           && block->end.args.items[0].var == last->result;
}

static const char *pending_work(const Block *block, const Instr *call) {
    const Instr *next = call < &VEC_LAST(block->instrs) ? call + 1 : nullptr;
    if (next && next->op == OP_END_LOAN) return KEEPS_FRAME;
    if (next && next->op == OP_LEAVE) return "recurses within a region, which must be closed afterwards";
    for (; next && next <= &VEC_LAST(block->instrs); next++) {
        if (next->op == OP_CALL && next->callee->is_dropper) return "recurses while a `Drop` is pending";
        if (next->op != OP_READ && next->op != OP_FIELD) break;
    }
    return "recurses, and is no tail call";
}

// What keeps a mention of a function of the same group from taking constant stack, or null.
static const char *frame_keeper(Calls *calls, const Function *function, const Instr *instr) {
    const Function *target = instr_target(calls, instr);
    if (!target || !graph_same_group(&calls->graph, function, target)) return nullptr;
    if (instr->op != OP_CALL) return "recurses through a function value";
    const Block *block = block_of(function, instr);
    if (block_tail_call(block) != instr && !fills_node(function, block, instr))
        return pending_work(block, instr);
    return lends_local(function, instr) ? KEEPS_FRAME : nullptr;
}

const Violation *growing_recursion(Calls *calls, const Function *function) {
    static const Rule RULE = {frame_keeper};
    return trace(calls, &RULE, function);
}

// A fault of its own would be the shortest chain.
bool group_grows(Calls *calls, const Function *member) {
    VEC_EACH (function, calls->graph.groups.items[calls->graph.group[member->id]].members) {
        const Violation *violation = growing_recursion(calls, *function);
        if (violation && !violation->next) return true;
    }
    return false;
}
