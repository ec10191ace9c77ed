#include "driver/cache/modular.h"

#include "core/build.h"
#include "driver/exports.h"

bool definition_is_sealed(Traits *traits, const Definition *definition) {
    if (definition->kind != DEFINITION_FUNCTION || !definition_is_closed(definition)) return false;
    const Type *type = definition->scheme.type;
    for (uint32_t i = 0; i < definition->arity && type->kind == TYPE_FUNCTION;
         i++, type = function_result(type))
        if (!type_is_plain_data(traits, function_param(type))) return false;
    return type_is_plain_data(traits, type);
}

static bool is_modular_op(Op op) {
    switch (op) {
    case OP_CONSTANT:
    case OP_COPY:
    case OP_CONSTRUCT:
    case OP_FIELD:
    case OP_INDEX:
    case OP_CUT:
    case OP_PRIMITIVE:
    case OP_CALL:
    case OP_GLOBAL:
    case OP_CLOSURE:
    case OP_SLOT:
    case OP_READ:
    case OP_WRITE:
    case OP_SHARE:
    case OP_DROP:
    case OP_FORGET:
    case OP_ELEMENTS:
    case OP_APPLY:
        return true;
    default:
        return false;
    }
}

// A closure is as large as the largest of its type in the program, and many in a row may be too large.
static bool is_modular_type(Traits *traits, const Type *type) {
    return type_builtin(type) != BUILTIN_FIXED || !type_holds_function(traits, type);
}

static bool is_modular_function(Traits *traits, const Function *function) {
    bool is_users = function->definition && !function->definition->module->standard;
    bool is_code = function->kind == FUNCTION_BODY || function->kind == FUNCTION_CONSTANT
                   || function->kind == FUNCTION_FOREIGN;
    if (!is_code || (is_users && function->attributes.total.present)) return false;
    // Any body may need the C library's function of that name.
    if (export_shadows_libc(function)) return false;
    VEC_EACH (var, function->vars)
        if (var->type && !is_modular_type(traits, var->type)) return false;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (!is_modular_op(instr->op)) return false;
    return true;
}

// The user's `release` runs where no call is written, a hidden type's methods are known only of the whole,
// and the user's rule fires where it is not named.
static bool has_hidden_code(const Program *source, const Proofs *proofs) {
    if (source->hidden.len > 0) return true;
    VEC_EACH (instance, source->items.drop->all_instances)
        if (!(*instance)->module->standard) return true;
    VEC_EACH (proved, proofs->rules)
        if (!proved->claim->is_inherited) return true;
    return false;
}

bool program_is_modular(Traits *traits, const CoreProgram *program, const Proofs *proofs) {
    if (program_is_open(program->source) || has_hidden_code(program->source, proofs)) return false;
    VEC_EACH (function, program->functions)
        if (!is_modular_function(traits, *function)) return false;
    return true;
}
