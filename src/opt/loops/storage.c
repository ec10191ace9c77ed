#include "opt/loops/storage.h"

#include "opt/loops/copy.h"

static bool is_push(const Instr *instr) {
    return instr->op == OP_PRIMITIVE && instr->primitive == PRIM_ARRAY_PUSH;
}

bool is_same_place(const Operand *left, const Operand *right) {
    if (left->var != right->var || left->steps.len != right->steps.len) return false;
    for (uint32_t i = 0; i < left->steps.len; i++) {
        const Step *a = &left->steps.items[i], *b = &right->steps.items[i];
        if (a->tag != b->tag || a->field != b->field || a->index != b->index) return false;
    }
    return true;
}

// Whether some read in the loop could give the storage a second owner.
static bool is_shared_within(CountedLoop *loop, const Path *storage) {
    VEC_EACH (instr, loop->instrs) {
        if ((*instr)->op != OP_READ || loop_reads_length(loop, (*instr)->result)) continue;
        const Operand *place = &(*instr)->args.items[0];
        if (path_contains(loop_path(loop, place, place->steps.len), storage)) return true;
    }
    return false;
}

uint32_t pushes_per_round(CountedLoop *loop, const Instr *push) {
    if (!is_push(push)) return 0;
    const Operand *array = &push->args.items[0];
    uint32_t depth = array->steps.len, count = 0;
    const Path *path = loop_path(loop, array, depth);
    bool is_steady = depth == 0 ? loop_is_invariant(loop, array->var)
                                : loop_is_steady(loop, array, depth - 1) && path->kind == PATH_FIELD
                                      && path->parent->type->data->constructors.len == 1;
    if (!is_steady || is_shared_within(loop, path)) return 0;
    VEC_EACH (it, loop->instrs) {
        const Instr *instr = *it;
        if (instr->args.len == 0 || !changes_place(loop->nest->function, instr, 0)) continue;
        const Operand *place = &instr->args.items[0];
        if (!path_contains(loop_path(loop, place, place->steps.len), path)) continue;
        if (!is_push(instr) || !is_same_place(place, array) || !loop_always_runs(loop, instr->result))
            return 0;
        count++;
    }
    return count;
}

uint32_t exclusive_depth(CountedLoop *loop, const Instr *write) {
    if (write->args.len == 0 || !changes_place(loop->nest->function, write, 0)) return 0;
    const Operand *place = &write->args.items[0];
    if (pushes_per_round(loop, write)) return place->steps.len + 1;
    uint32_t exclusive = 0;
    for (uint32_t depth = 0; depth <= place->steps.len && loop_is_steady(loop, place, depth); depth++) {
        const Path *path = loop_path(loop, place, depth);
        if (is_shared_within(loop, path)) break;
        if (type_element(path->type) && write_needs_exclusive(write, place, depth, path->type))
            exclusive = depth + 1;
    }
    return exclusive;
}

static VarId build_on_place(Builder *builder, Primitive primitive, const Type *result, Operand place,
                            VarId amount, Home home) {
    Arena *arena = builder->program->context->arena;
    Instr instr = {.op = OP_PRIMITIVE, .primitive = primitive, .home = home};
    VEC_PUSH(arena, &instr.type_args,
             type_element(core_operand_type(builder->program, builder->function, &place)));
    VEC_PUSH(arena, &instr.args, place);
    if (amount) VEC_PUSH(arena, &instr.args, core_operand(amount, builder->span));
    return build_instr(builder, result, instr);
}

static void make_room(Bounds *bounds, const Instr *push, uint32_t each, bool is_sure) {
    Builder *builder = bounds->builder;
    const BuiltinTypes *builtin = types_builtin(builder->program->types);
    Bound rounds = bound_compute(bounds, PRIM_ADD, bounds->further_rounds, bound_constant(1));
    Bound needed = bound_compute(bounds, PRIM_MULTIPLY, rounds, bound_constant(each));
    Operand array = steady_place(bounds->loop, &push->args.items[0], push->args.items[0].steps.len);
    if (is_sure)
        build_on_place(builder, PRIM_ARRAY_RESERVE, builtin->unit, array, bound_var(bounds, needed),
                       push->home);
    else
        bounds_require(
            bounds, needed,
            (Bound){build_on_place(builder, PRIM_ARRAY_ROOM, builtin->integer, array, NO_VAR, HOME_HEAP)});
}

static bool is_claimed(const OperandList *claimed, Operand place) {
    VEC_EACH (other, *claimed)
        if (is_same_place(other, &place)) return true;
    return false;
}

// A shared array or row that no round writes to must not be copied. So the original loop has them until it
// has written.
static void require_owned(Bounds *bounds, const Operand *place, uint32_t depth) {
    Builder *builder = bounds->builder;
    for (uint32_t i = 0; i <= depth; i++) {
        const Type *type = loop_path(bounds->loop, place, i)->type;
        if (!type_is_storage(type) || !type_element(type)) continue;
        VarId row = build_read(builder, steady_place(bounds->loop, place, i));
        bounds_fail_if(bounds,
                       build_primitive(builder, PRIM_IS_SHARED, type_element(type),
                                       types_builtin(builder->program->types)->boolean, CORE_VARS(row)));
    }
}

void claim_storage(Bounds *bounds, bool is_sure) {
    CountedLoop *loop = bounds->loop;
    Builder *builder = bounds->builder;
    OperandList claimed = {};
    VEC_EACH (it, loop->instrs) {
        uint32_t depth = exclusive_depth(loop, *it), pushes = pushes_per_round(loop, *it);
        if (depth-- == 0) continue;
        const Operand *place = &(*it)->args.items[0];
        Operand storage = steady_place(loop, place, depth);
        if (is_claimed(&claimed, storage)) continue;
        VEC_PUSH(loop->nest->arena, &claimed, storage);
        for (uint32_t i = 0; i < depth; i++)
            if (place->steps.items[i].kind == STEP_INDEX) guard_step(bounds, place, i);
        builder->span = (*it)->span;
        if (loop->has_side_exit || !loop_always_runs(loop, (*it)->result))
            require_owned(bounds, place, depth);
        if (pushes)
            make_room(bounds, *it, pushes, is_sure);
        else
            build_on_place(builder, PRIM_OWN, types_builtin(builder->program->types)->unit,
                           steady_place(loop, place, depth), NO_VAR, HOME_HEAP);
    }
}

// Runs of pushes

// How many pushes follow from this one on before anything else touches the array. A callee may reach a
// static.
static uint32_t run_length(const Instr **definitions, InstrList instrs, uint32_t first) {
    const Operand *array = &instrs.items[first].args.items[0];
    const Instr *root = definitions[array->var];
    uint32_t count = 0;
    for (uint32_t i = first; i < instrs.len && (!root || root->op != OP_STATIC); i++) {
        const Instr *instr = &instrs.items[i];
        if (instr->op == OP_ENTER || instr->op == OP_LEAVE) break;
        if (!operands_name_any(instr->args, CORE_VARS(array->var))) continue;
        if (!is_push(instr) || !is_same_place(&instr->args.items[0], array)) break;
        count++;
    }
    return count;
}

static void merge_in_block(Builder *builder, const Instr **definitions) {
    Arena *arena = builder->program->context->arena;
    const BuiltinTypes *builtin = types_builtin(builder->program->types);
    InstrList instrs = block_take_instrs(arena, core_block(builder->function, builder->block));
    for (uint32_t i = 0; i < instrs.len; i++) {
        const Instr *first = &instrs.items[i];
        uint32_t count = is_push(first) ? run_length(definitions, instrs, i) : 0;
        if (count > 1) {
            builder->span = first->span;
            build_on_place(builder, PRIM_ARRAY_RESERVE, builtin->unit,
                           operands_copy(arena, first->args).items[0],
                           build_bits(builder, builtin->integer, count), first->home);
            for (Instr *push = &instrs.items[i]; count > 0; push++) {
                if (!is_push(push) || push->args.items[0].var != first->args.items[0].var) continue;
                push->primitive = PRIM_ARRAY_PUT;
                push->args.items[0].exclusive = push->args.items[0].steps.len + 1;
                count--;
            }
        }
        build_append(builder, *first);
    }
}

void merge_pushes(CoreProgram *program, Function *function) {
    Arena *arena = arena_create();
    const Instr **definitions = nullptr;
    for (BlockId id = 0; id < function->blocks.len; id++) {
        uint32_t pushes = 0;
        VEC_EACH (instr, core_block(function, id)->instrs)
            pushes += is_push(instr);
        if (pushes < 2) continue;
        if (!definitions) definitions = definitions_find(arena, function);
        merge_in_block(&(Builder){program, function, id}, definitions);
    }
    if (definitions) function_compact(function);
    arena_destroy(arena);
}
