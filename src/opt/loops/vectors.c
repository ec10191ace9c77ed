#include "opt/loops/vectors.h"

#include "opt/loops/copy.h"
#include "opt/loops/overlap.h"

#include <sys/param.h>

enum { MAX_ELEMENT_STRIDE = 4 };

static bool is_number(const CountedLoop *loop, VarId var) {
    const Layout *layout = layout_of(loop->nest->layouts, loop_type(loop, var));
    return !layout->counted && layout->kind != LAYOUT_FIXED && !layout->type->target
           && (type_builtin(layout->type) != BUILTIN_NONE || layout->type->data->constructors.len == 1
               || layout->size == 1);
}

static bool is_near(const CountedLoop *loop, VarId index, bool *moves) {
    Whole stride;
    if (!loop_stride(loop, index, true, &stride) || stride < -1 || stride > MAX_ELEMENT_STRIDE) return false;
    *moves |= stride != 0;
    return true;
}

// Once an index has moved, only the fields of that element may follow.
static bool is_sequential(CountedLoop *loop, const Operand *place, bool *moves) {
    for (uint32_t i = 0; i < place->steps.len; i++) {
        const Step *step = &place->steps.items[i];
        if (*moves && type_is_storage(loop_path(loop, place, i)->type)) return false;
        if (step->kind == STEP_INDEX && !is_near(loop, step->index, moves)) return false;
    }
    return *moves && loop_is_invariant(loop, place->var);
}

static bool has_vector_form(const CountedLoop *loop, const Instr *instr) {
    Primitive primitive = instr->primitive;
    bool on_floats = type_is_float(loop_type(loop, instr->result));
    if (primitive == PRIM_FLOOR || primitive == PRIM_CEIL || primitive == PRIM_TRUNC) return true;
    if (primitive_info(primitive)->flags & PRIM_LIBC && on_floats) return false;
    if ((primitive == PRIM_DIVIDE || primitive == PRIM_REMAINDER) && !on_floats)
        return loop_constant(loop, instr->args.items[1].var, &(Whole){0})
               && loop_type(loop, instr->result)->data->bits < 64;
    VEC_EACH (arg, instr->args)
        if (!is_number(loop, arg->var)) return false;
    return primitive != PRIM_MULTIPLY_HIGH && primitive != PRIM_MULTIPLY_OVERFLOWS;
}

static bool suits_instr(CountedLoop *loop, const Instr *instr, bool *has_access) {
    const Operand *args = instr->args.items;
    bool moves = false;
    if (loop_is_invariant(loop, instr->result) || loop_reads_length(loop, instr->result)) return true;
    if (!is_number(loop, instr->result)) return false;
    switch (instr->op) {
    case OP_CONSTANT:
    case OP_COPY:
    case OP_CONSTRUCT:
        return true;
    case OP_FIELD:
        return is_number(loop, args[0].var);
    case OP_INDEX:
        return *has_access = loop_is_invariant(loop, args[0].var) && is_near(loop, args[1].var, &moves);
    case OP_READ:
        return *has_access = is_sequential(loop, &args[0], &moves);
    case OP_WRITE:
        return *has_access = is_sequential(loop, &args[0], &moves) && is_number(loop, args[1].var);
    case OP_PRIMITIVE:
        if (instr->primitive != PRIM_ARRAY_PUSH) return has_vector_form(loop, instr);
        return *has_access = is_number(loop, args[1].var);
    default:
        return false;
    }
}

static bool combines(Primitive primitive) {
    return primitive == PRIM_ADD || primitive == PRIM_WRAPPING_ADD || primitive == PRIM_SUBTRACT
           || primitive == PRIM_WRAPPING_SUBTRACT || primitive == PRIM_AND || primitive == PRIM_OR
           || primitive == PRIM_XOR;
}

// Marks what is computed from a parameter of the header. It may be only combined, chosen and compared.
static bool is_reduction(const CountedLoop *loop, VarId param) {
    const Function *function = loop->nest->function;
    Arena *arena = loop->nest->arena;
    Map partial = {};
    map_put(arena, &partial, param, loop);
    VEC_EACH (id, loop->blocks) {
        const Block *block = core_block(function, *id);
        VEC_EACH (instr, block->instrs)
            VEC_EACH (arg, instr->args) {
                VEC_EACH (step, arg->steps)
                    if (step->kind == STEP_INDEX && map_get(&partial, step->index)) return false;
                if (!map_get(&partial, arg->var)) continue;
                if (instr->op != OP_PRIMITIVE) return false;
                if (combines(instr->primitive))
                    map_put(arena, &partial, instr->result, loop);
                else if (instr->primitive != PRIM_LESS && instr->primitive != PRIM_LESS_EQUAL)
                    return false;
            }
        for (uint32_t i = 0; block->end.kind == END_JUMP && i < block->end.args.len; i++)
            if (map_get(&partial, block->end.args.items[i].var))
                map_put(arena, &partial, core_block(function, block->end.target)->params.items[i], loop);
    }
    return true;
}

// Sums of floats may not be regrouped.
bool loop_suits_vectors(CountedLoop *loop) {
    if (loop->has_side_exit) return false;
    VEC_EACH (param, core_block(loop->nest->function, loop->header)->params)
        if (type_builtin(loop_type(loop, *param)) != BUILTIN_INTEGER
            || (!loop_stride(loop, *param, true, &(Whole){0}) && !is_reduction(loop, *param)))
            return false;
    bool has_access = false;
    VEC_EACH (instr, loop->instrs)
        if (!suits_instr(loop, *instr, &has_access)) return false;
    return has_access;
}

uint64_t loop_widest_element(const CountedLoop *loop) {
    uint64_t widest = 1;
    VEC_EACH (it, loop->instrs) {
        const Instr *instr = *it;
        bool stores =
            instr->op == OP_WRITE || (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_ARRAY_PUSH);
        bool loads = (instr->op == OP_READ || instr->op == OP_INDEX)
                     && !loop_is_invariant(loop, instr->result) && !loop_reads_length(loop, instr->result);
        if (!stores && !loads) continue;
        const Type *type = loop_type(loop, stores ? instr->args.items[1].var : instr->result);
        widest = MAX(widest, layout_of(loop->nest->layouts, type)->size);
    }
    return widest;
}

// Scans

// The one index of the read that changes, if it follows from the counter.
static VarId moving_index(const CountedLoop *loop, const Instr *read, uint32_t *depth) {
    const Operand *place = &read->args.items[0];
    VarId index = read->op == OP_INDEX ? read->args.items[1].var : NO_VAR;
    for (uint32_t i = 0; i < place->steps.len; i++) {
        if (place->steps.items[i].kind != STEP_INDEX || loop_is_invariant(loop, place->steps.items[i].index))
            continue;
        if (index) return NO_VAR;
        index = place->steps.items[ *depth = i].index;
    }
    Whole stride;
    return index && loop_stride(loop, index, false, &stride) && stride != 0 ? index : NO_VAR;
}

// A round may write to the element that it has read, and to no other that is scanned. Where that must be
// tested as the program runs, and `bounds` is given, the test is written.
static bool is_overwritten(CountedLoop *loop, const Instr *read, uint32_t depth, Bounds *bounds) {
    const Operand *place = &read->args.items[0];
    const Path *path = loop_path(loop, place, place->steps.len);
    bool is_read = false;
    VEC_EACH (instr, loop->instrs) {
        is_read |= *instr == read;
        if ((*instr)->args.len == 0 || !changes_place(loop->nest->function, *instr, 0)) continue;
        const Operand *written = &(*instr)->args.items[0];
        if (!paths_overlap(loop_path(loop, written, written->steps.len), path)) continue;
        if (!is_read || written->steps.len <= depth) return true;
        VarId from = place->steps.items[depth].index, to = written->steps.items[depth].index;
        if (from == to) continue;
        if (!walk_other_rows(loop, place, written, depth)) return true;
        if (bounds) require_no_carry(bounds, from, to);
    }
    return false;
}

bool may_scan(CountedLoop *loop, VarId var) {
    const Instr *read = loop_definition(loop, var);
    if (!read || (read->op != OP_INDEX && read->op != OP_READ) || !loop_always_runs(loop, var)) return false;
    uint32_t depth = 0;
    VarId index = moving_index(loop, read, &depth);
    const Operand *whole = &read->args.items[0];
    if (!index || read->op == OP_INDEX) return index && loop_is_invariant(loop, whole->var);
    for (uint32_t i = depth + 1; i < whole->steps.len; i++)
        if (whole->steps.items[i].kind != STEP_FIELD
            || loop_path(loop, whole, i)->type->data->constructors.len > 1)
            return false;
    return loop_is_steady(loop, whole, depth) && !is_overwritten(loop, read, depth, nullptr);
}

Guard guard_scan(Bounds *bounds, VarId var) {
    const Instr *read = loop_definition(bounds->loop, var);
    uint32_t depth = 0;
    moving_index(bounds->loop, read, &depth);
    if (bounds->builder && read->op == OP_READ) is_overwritten(bounds->loop, read, depth, bounds);
    return read->op == OP_INDEX ? guard_instr(bounds, read) : guard_step(bounds, &read->args.items[0], depth);
}

typedef struct {
    CountedLoop *loop;
    Builder *builder;
    VarList named;
} Scan;

// Copies the instructions that lead to the variable.
static VarId recompute(void *user, VarId var) {
    Scan *scan = user;
    CountedLoop *loop = scan->loop;
    if (!loop_defines(loop, var) || loop->nest->names[var]) return copy_name(loop, var);
    const Instr *instr = loop_definition(loop, var);
    Instr copy = instr_copy(scan->builder->program->context->arena, instr);
    operands_visit(copy.args, recompute, scan);
    copy.unchecked = true;
    VEC_EACH (step, copy.args.items[0].steps)
        step->unchecked = true;
    copy_append(loop, scan->builder, instr, copy);
    VEC_PUSH(loop->nest->arena, &scan->named, var);
    return copy_name(loop, var);
}

static VarId build_on(Builder *builder, Primitive primitive, VarId left, VarId right) {
    const Type *type = core_var_type(builder->function, left);
    VarId result = build_primitive(builder, primitive, type, type, CORE_VARS(left, right));
    VEC_LAST(core_block(builder->function, builder->block)->instrs).unchecked = true;
    return result;
}

// The bits that differ from the sign. Whatever has only these lies between their complement and them.
static VarId build_magnitude(Builder *builder, VarId value) {
    const Type *type = core_var_type(builder->function, value);
    if (!type->data->is_signed) return value;
    return build_on(
        builder, PRIM_XOR, value,
        build_on(builder, PRIM_SHIFT_RIGHT, value, build_bits(builder, type, type->data->bits - 1)));
}

void build_scan(Bounds *bounds, VarList scans) {
    CountedLoop *loop = bounds->loop;
    Builder *builder = bounds->builder;
    Arena *arena = loop->nest->arena;
    BlockId test = build_block(builder), round = build_block(builder), done = build_block(builder);
    VarId first = copy_name(loop, loop->counter);
    VarList args = {}, state = {};
    for (uint32_t i = 0; i <= scans.len; i++) {
        const Type *type = loop_type(loop, i ? scans.items[i - 1] : loop->counter);
        VEC_PUSH(arena, &args, i ? build_bits(builder, type, 0) : first);
        VEC_PUSH(arena, &state, build_block_param(builder, test, type));
    }
    build_jump(builder, test, args);
    builder->block = test;
    build_count_test(bounds, state.items[0], round, done);

    builder->block = round;
    loop->nest->names[loop->counter] = state.items[0];
    Scan scan = {loop, builder};
    for (uint32_t i = 1; i <= scans.len; i++)
        args.items[i] = build_on(builder, PRIM_OR, state.items[i],
                                 build_magnitude(builder, recompute(&scan, scans.items[i - 1])));
    args.items[0] =
        build_on(builder, PRIM_ADD, state.items[0], build_bits(builder, loop_type(loop, loop->counter), 1));
    build_jump(builder, test, args);
    VEC_EACH (var, scan.named)
        loop->nest->names[*var] = NO_VAR;
    loop->nest->names[loop->counter] = first;

    builder->block = done;
    for (uint32_t i = 0; i < scans.len; i++) {
        Bound most = bound_of_value(bounds, state.items[i + 1]);
        bool is_signed = loop_type(loop, scans.items[i])->data->is_signed;
        Bound least =
            is_signed ? bound_compute(bounds, PRIM_SUBTRACT, bound_constant(-1), most) : bound_constant(0);
        bounds_give(bounds, scans.items[i], (Range){least, most, true});
    }
}
