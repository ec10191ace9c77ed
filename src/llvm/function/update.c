#include "llvm/function/update.h"

#include "analysis/loops.h"
#include "core/build.h"
#include "llvm/backend/common_helpers.h"
#include "llvm/data/count.h"
#include "llvm/data/likeness.h"

enum { FEWEST_FIELDS = 16 };
// Bytes of wide records that a function builds. In a loop, LLVM can keep the fields apart and copy nothing,
// so only a great deal of code is worth that loss.
enum { LEAST_BUILT = 512, LEAST_BUILT_WITH_LOOP = 24 << 10 };

typedef struct FieldOrigin {
    VarId whole; // Of which it is field `field`, and whose memory stays as it is; or NO_VAR.
    uint32_t field;
    bool may_change; // Its own memory may, once its last use in Core is past.
    bool is_done;    // It is the result of an OP_RETAIN that went with an earlier one.
} FieldOrigin;

void updates_begin(Body *body, Arena *scratch) {
    const Function *function = body->function;
    uint64_t built = 0;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_CONSTRUCT && instr->args.len >= FEWEST_FIELDS)
                built += layout_of(body->gen->layouts, core_var_type(function, instr->result))->size;
    if (built < LEAST_BUILT) return;
    bool loops = function_has_loop(function) || body->gen->plan->placements[function->id].loops;
    if (!loops || built >= LEAST_BUILT_WITH_LOOP)
        body->origins = ARENA_ARRAY(scratch, FieldOrigin, body->function->vars.len);
}

void updates_note(Body *body, const Instr *instr, bool is_view) {
    FieldOrigin *origin = &body->origins[instr->result];
    origin->may_change = is_view;
    if (instr->op != OP_FIELD) return;
    VarId whole = instr->args.items[0].var;
    if (body->values[whole].layout->kind == LAYOUT_FLAT && !body->origins[whole].may_change)
        *origin = (FieldOrigin){whole, instr->field};
}

static bool is_unchanged(const Body *body, const Instr *instr, VarId old, uint32_t field) {
    const FieldOrigin *origin = &body->origins[instr->args.items[field].var];
    return origin->whole == old && origin->field == field;
}

// The record that gives it more than half of its fields, or NO_VAR.
static VarId old_record(const Body *body, const Instr *instr, const Layout *layout) {
    VarId old = NO_VAR;
    uint32_t lead = 0, kept = 0;
    VEC_EACH (arg, instr->args) {
        if (lead == 0) old = body->origins[arg->var].whole;
        lead = body->origins[arg->var].whole == old ? lead + 1 : lead - 1;
    }
    if (old == NO_VAR || body->values[old].layout != layout) return NO_VAR;
    for (uint32_t i = 0; i < instr->args.len; i++)
        kept += is_unchanged(body, instr, old, i);
    return 2 * kept > instr->args.len ? old : NO_VAR;
}

// In line, LLVM would take the copy apart into its fields again.
static void define_copy(Generator *gen, const Helper *helper) {
    place_copy(gen, place_at(helper->subject, LLVMGetParam(gen->function, 0)),
               place_at(helper->subject, LLVMGetParam(gen->function, 1)));
    LLVMBuildRetVoid(gen->builder);
}

// Takes a record, and a byte for each of its fields that says whether to retain it.
static void define_retain(Generator *gen, const Helper *helper) {
    const Layout *layout = helper->subject;
    Value record = {layout, {LLVMGetParam(gen->function, 0)}};
    Address chosen = {LLVMGetParam(gen->function, 1), 1};
    for (uint32_t i = 0; i < layout->variants[0].fields.len; i++) {
        if (!needs_counting(gen, layout->variants[0].fields.items[i].layout)) continue;
        LLVMValueRef byte = ir_load(gen, gen->i8, ir_offset(gen, chosen, i));
        Conditional wanted = ir_if(gen, ir_compare_to(gen, LLVMIntNE, byte, 0), ODDS_UNKNOWN);
        Value field = value_field(gen, &record, 0, i);
        count_retain(gen, &field);
        ir_end_if(gen, &wanted);
    }
    LLVMBuildRetVoid(gen->builder);
    // Otherwise LLVM makes a copy for each choice of fields.
    ir_attribute(gen, gen->function, ON_FUNCTION, "optsize", 0);
}

static void call_helper(Generator *gen, Helper helper, const char *name, LLVMValueRef first,
                        LLVMValueRef second) {
    LLVMValueRef function =
        common_helper(gen, helper, name, gen->void_type, IR_TYPES(gen->pointer, gen->pointer), true);
    ir_call(gen, function, IR_VALUES(first, second));
}

static bool is_wide(Generator *gen, const Layout *layout) {
    return layout->constructors == 1 && !type_is_bits(layout->type) && !type_is_union(layout->type)
           && layout->variants[0].fields.len >= FEWEST_FIELDS && shape_of(gen, layout)->in_memory;
}

Value updates_construct(Body *body, const Instr *instr, const Layout *layout) {
    Generator *gen = body->gen;
    if (!body->origins || !is_wide(gen, layout)) return (Value){};
    VarId old = old_record(body, instr, layout);
    if (old == NO_VAR) return (Value){};
    Place record = place_new(gen, layout);
    call_helper(gen, (Helper){HELPER_COPY_RECORD, layout, define_copy}, "copy_record", record.address.pointer,
                body_scalar(body, old));
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (!is_unchanged(body, instr, old, i))
            value_store(gen, place_field(gen, record.address, &layout->variants[0].fields.items[i]),
                        &body->values[instr->args.items[i].var]);
    return value_view(gen, record);
}

bool updates_retain(Body *body, const Block *block, const Instr *instr) {
    Generator *gen = body->gen;
    if (!body->origins) return false;
    if (body->origins[instr->result].is_done) return true;
    VarId whole = body->origins[instr->args.items[0].var].whole;
    if (whole == NO_VAR || !is_wide(gen, body->values[whole].layout)) return false;
    const Layout *layout = body->values[whole].layout;
    uint32_t count = layout->variants[0].fields.len;
    char *chosen = arena_alloc(gen->arena, count);
    VarList retains = {};
    const Instr *end = block->instrs.items + block->instrs.len;
    for (const Instr *next = instr; next < end && (next->op == OP_RETAIN || next->op == OP_FIELD); next++) {
        VarId operand = next->args.items[0].var;
        if (next->op == OP_FIELD && operand == whole)
            body->origins[next->result] = (FieldOrigin){whole, next->field};
        const FieldOrigin *origin = &body->origins[operand];
        if (next->op != OP_RETAIN || origin->whole != whole || chosen[origin->field]
            || body->origins[next->result].is_done)
            continue;
        chosen[origin->field] = 1;
        VEC_PUSH(gen->arena, &retains, next->result);
    }
    if (retains.len < FEWEST_FIELDS) return false;
    VEC_EACH (retain, retains)
        body->origins[*retain].is_done = true;
    call_helper(gen, (Helper){HELPER_RETAIN_FIELDS, layout, define_retain}, "retain_fields",
                body_scalar(body, whole), ir_text(gen, (Text){chosen, count}));
    return true;
}

void updates_end(const Body *body) {
    LLVMValueRef function = body->gen->function;
    if (!body->origins) return;
    for (LLVMBasicBlockRef block = LLVMGetLastBasicBlock(function); block;
         block = LLVMGetPreviousBasicBlock(block))
        for (LLVMValueRef instr = LLVMGetLastInstruction(block), previous; instr; instr = previous) {
            previous = LLVMGetPreviousInstruction(instr);
            bool only_reads =
                LLVMIsAGetElementPtrInst(instr) || (LLVMIsALoadInst(instr) && !LLVMGetVolatile(instr));
            if (only_reads && !LLVMGetFirstUse(instr)) LLVMInstructionEraseFromParent(instr);
        }
}
