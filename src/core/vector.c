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
    const Target *profile = higher(program->target, function->result);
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

static bool hides_profile(const Function *function, const Instr *closure) {
    const Target *shown = core_var_type(function, closure->result)->profile;
    VEC_EACH (capture, closure->args) {
        const Target *held = core_var_type(function, capture->var)->profile;
        if (held && (!shown || shown->level < held->level)) return true;
    }
    return false;
}

void check_capabilities(const CoreProgram *program) {
    Map reported = {};
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                if (instr->op != OP_CLOSURE || !hides_profile(*function, instr)) continue;
                uint64_t place = map_key_pair(instr->span.source, instr->span.start);
                if (map_get(&reported, place)) continue;
                map_put(program->context->arena, &reported, place, instr);
                Diag *diag =
                    diag_error(program->context->diags, "escaping-capability", instr->span,
                               "this function holds a capability or a vector, and is kept as a value");
                diag_note(diag,
                          "it could be called after the alternative that detected the capability has ended");
                diag_help(diag, "pass it straight to the function that calls it, or detect again inside it");
            }
}
