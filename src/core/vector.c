#include "core/vector.h"

#include "core/build.h"

bool primitive_is_lanewise(Primitive primitive, Primitive *scalar) {
    switch (primitive) {
#define LANEWISE(NAME, name, params, flags) \
    case PRIM_EACH_##NAME:                  \
        *scalar = PRIM_##NAME;              \
        return true;
#include "core/lanewise.def"
#undef LANEWISE
    default:
        return false;
    }
}

static const Target *higher(const Target *target, const Type *type) {
    return type && type->target && type->target->level > target->level ? type->target : target;
}

const Target *function_target(const CoreProgram *program, const Function *function) {
    const Target *target = higher(function->target ? function->target : program->target, function->result);
    VEC_EACH (var, function->vars)
        target = higher(target, var->type);
    return target;
}

bool program_dispatches(const CoreProgram *program) {
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_VECTOR_LEVEL) return true;
    return false;
}
