#include "llvm/update.h"

enum { FEWEST_FIELDS = 16, FEWEST_IN_FUNCTION = 256, FEWEST_CONSTRUCTS = 8 };

typedef struct FieldOrigin {
    VarId whole; // Of which it is field `field`, and whose memory stays as it is; or NO_VAR.
    uint32_t field;
    bool may_change; // Its own memory may, once its last use in Core is past.
} FieldOrigin;

void updates_begin(Body *body, Arena *scratch) {
    uint32_t fields = 0, constructs = 0;
    VEC_EACH (block, body->function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op != OP_CONSTRUCT || instr->args.len < FEWEST_FIELDS) continue;
            fields += instr->args.len;
            constructs++;
        }
    if (fields >= FEWEST_IN_FUNCTION && constructs >= FEWEST_CONSTRUCTS)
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
    ir_attribute(gen, gen->function, ON_FUNCTION, "noinline", 0);
}

Value updates_construct(Body *body, const Instr *instr, const Layout *layout) {
    Generator *gen = body->gen;
    if (!body->origins || instr->args.len < FEWEST_FIELDS || layout->constructors != 1
        || !shape_of(gen, layout)->in_memory)
        return (Value){};
    VarId old = old_record(body, instr, layout);
    if (old == NO_VAR) return (Value){};
    Helper helper = {HELPER_COPY_RECORD, layout, define_copy};
    LLVMValueRef copy = ir_find_helper(gen, helper);
    if (!copy)
        copy = ir_add_helper(gen, helper, layout_name(gen, "copy_record", layout), gen->void_type,
                             IR_TYPES(gen->pointer, gen->pointer));
    Place record = place_new(gen, layout);
    ir_call(gen, copy, IR_VALUES(record.address.pointer, body_scalar(body, old)));
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (!is_unchanged(body, instr, old, i))
            value_store(gen, place_field(gen, record.address, &layout->variants[0].fields.items[i]),
                        &body->values[instr->args.items[i].var]);
    return value_view(gen, record);
}
