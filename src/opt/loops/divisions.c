#include "opt/loops/divisions.h"

#include "core/build.h"
#include "core/cfg.h"
#include "opt/checks.h"

static bool is_division(const Function *function, const Instr *instr) {
    return instr->op == OP_PRIMITIVE
           && (instr->primitive == PRIM_DIVIDE || instr->primitive == PRIM_REMAINDER)
           && type_builtin(core_var_type(function, instr->result)) == BUILTIN_INTEGER
           && core_var_type(function, instr->result)->data->bits >= 32;
}

static bool has_division(const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (is_division(function, instr)) return true;
    return false;
}

// Null if there is no better type to divide in.
static const Type *narrower_type(const Builder *builder, const Interval *intervals, const Instr *division) {
    Interval dividend = intervals[division->args.items[0].var],
             divisor = intervals[division->args.items[1].var];
    if (dividend.least < 0 || divisor.least < 1) return nullptr;
    bool is_small = dividend.most <= UINT32_MAX && divisor.most <= UINT32_MAX;
    const BuiltinTypes *builtin = types_builtin(builder->program->types);
    const Type *type = is_small ? builtin->u32 : builtin->u64;
    return type == core_var_type(builder->function, division->result) ? nullptr : type;
}

static void build_narrowed(Builder *builder, const Instr *division, const Type *narrow) {
    builder->span = division->span;
    VarId dividend = build_wrap(builder, division->args.items[0].var, narrow);
    VarId divisor = build_wrap(builder, division->args.items[1].var, narrow);
    VarId result =
        build_primitive(builder, division->primitive, narrow, narrow, CORE_VARS(dividend, divisor));
    VEC_LAST(core_block(builder->function, builder->block)->instrs).unchecked = true;
    build_wrap(builder, result, core_var_type(builder->function, division->result));
    VEC_LAST(core_block(builder->function, builder->block)->instrs).result = division->result;
}

void narrow_divisions(CoreProgram *program, Layouts *layouts, Function *function) {
    if (!has_division(function)) return;
    Arena *arena = arena_create();
    const Interval *intervals = checks_find_intervals(arena, program, layouts, function);
    for (BlockId id = 0; id < function->blocks.len; id++) {
        Builder builder = {program, function, id};
        InstrList instrs = block_take_instrs(program->context->arena, core_block(function, id));
        VEC_EACH (instr, instrs) {
            const Type *narrow =
                is_division(function, instr) ? narrower_type(&builder, intervals, instr) : nullptr;
            if (narrow)
                build_narrowed(&builder, instr, narrow);
            else
                build_append(&builder, *instr);
        }
    }
    function_compact(function);
    arena_destroy(arena);
}
