#include "opt/constants.h"

#include "analysis/graph.h"
#include "core/build.h"
#include "core/eval.h"

enum { STEP_LIMIT = 1000000, STATIC_STEP_LIMIT = 100 * STEP_LIMIT };

// Whether a value of the type can be static data, which makes it worth running.
static bool may_be_data(const Type *type) {
    if (type->kind != TYPE_DATA) return false;
    return type_element(type) ? may_be_data(type_element(type)) : type_builtin(type) != BUILTIN_CELL;
}

static void report_not_constant(Diags *diags, const Function *function) {
    Diag *diag = diag_error(diags, "static-not-constant", function->span,
                            "the first value of `%s` cannot be computed at compile time",
                            function->definition->name->text);
    diag_note(diag,
              "it must end within %d steps without a trap, and cannot call another target's `sin`, `exp` or "
              "their kin",
              STATIC_STEP_LIMIT);
    diag_help(diag, "start it with a simple value, and assign the real one in `main`");
}

// Whether it has a pin or a region, which tier inference has yet to judge.
static bool makes_claims(const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_PIN || instr->op == OP_ENTER) return true;
    return false;
}

static void set_value(CoreProgram *program, Function *function, const Constant *value) {
    function->value = value;
    if (makes_claims(function)) return;
    function->blocks.len = 0;
    function->vars.len = 1;
    Builder builder = {.program = program, .function = function, .span = function->span};
    builder.block = build_block(&builder);
    build_return(&builder, build_constant(&builder, value));
}

static bool evaluate(CoreProgram *program, Function *function) {
    VEC_EACH (type, function->type_args)
        if ((*type)->has_param) return true;
    bool is_static = function->kind == FUNCTION_STATIC;
    if (!is_static && (function->kind != FUNCTION_CONSTANT || !may_be_data(function->result))) return true;
    const Constant *value = eval_constant(program, function, is_static ? STATIC_STEP_LIMIT : STEP_LIMIT);
    if (value) set_value(program, function, value);
    if (!value && is_static) report_not_constant(program->context->diags, function);
    return value || !is_static;
}

bool constants_evaluate(CoreProgram *program) {
    Arena *scratch = arena_create();
    CallGraph graph = graph_build(scratch, program);
    bool complete = true;
    // Callees go first, so that each constant is computed once.
    VEC_EACH (group, graph.groups)
        VEC_EACH (function, group->members)
            complete &= evaluate(program, *function);
    arena_destroy(scratch);
    graph_prune(program);
    return complete;
}
