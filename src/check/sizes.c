#include "check/sizes.h"

#include "core/build.h"
#include "types/layout.h"

static bool check_function(const CoreProgram *program, Layouts *layouts, const Function *function) {
    Diags *diags = program->context->diags;
    for (VarId id = 1; id < function->vars.len; id++) {
        const Var *var = core_var(function, id);
        if (!layout_check_value(layouts, diags, var->type, var->span.source ? var->span : function->span))
            return false;
    }
    return layout_check_value(layouts, diags, function->result, function->span);
}

bool check_sizes(const CoreProgram *program) {
    Arena *scratch = arena_create();
    Layouts *layouts = layouts_create(scratch, program->types, program->target);
    bool sized = true;
    // The user's functions go first, since a place in them says more than one in the library.
    VEC_EACH (function, program->written)
        sized = sized && check_function(program, layouts, *function);
    VEC_EACH (function, program->functions)
        sized = sized && check_function(program, layouts, *function);
    arena_destroy(scratch);
    return sized;
}
