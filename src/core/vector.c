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

static const Target *higher(const Target *profile, const Type *type) {
    return type && type->profile && type->profile->level > profile->level ? type->profile : profile;
}

const Target *function_profile(const CoreProgram *program, const Function *function) {
    const Target *profile = higher(function->profile ? function->profile : program->target, function->result);
    VEC_EACH (var, function->vars)
        profile = higher(profile, var->type);
    return profile;
}

bool program_dispatches(const CoreProgram *program) {
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_VECTOR_LEVEL) return true;
    return false;
}
