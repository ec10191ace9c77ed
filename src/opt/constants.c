#include "opt/constants.h"

#include "analysis/graph.h"
#include "core/build.h"
#include "core/eval.h"

enum { STEP_LIMIT = 1000000, STATIC_STEP_LIMIT = 100 * STEP_LIMIT, MANY_ZEROS = 4096 };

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

// How many numbers it holds if their bits are all 0, and otherwise none.
static uint64_t zeros_in(const Constant *constant) {
    if (constant->kind == CONSTANT_ZEROS)
        return constant->type->args.items[0]->index * zeros_in(constant->items.items[0]);
    return (constant->kind == CONSTANT_BITS || constant->kind == CONSTANT_REAL) && constant->value.bits == 0;
}

// The evaluator holds each element of a buffer, and so would refuse a static of many megabytes. Only zeros
// are spared that, since they alone take no room in the executable: any other value must be written out
// there. Null unless the static is made of literals and buffers of zeros alone, and one is long.
static const Constant *value_with_zeros(CoreProgram *program, const Function *function, Arena *scratch) {
    const Block *block = core_block(function, 0);
    if (function->blocks.len > 1 || block->end.kind != END_RETURN) return nullptr;
    const Constant **values = ARENA_ARRAY(scratch, const Constant *, function->vars.len);
    bool has_many = false;
    VEC_EACH (instr, block->instrs) {
        bool fills = instr->op == OP_PRIMITIVE && instr->primitive == PRIM_FIXED_FILLED;
        if (!fills && instr->op != OP_CONSTRUCT && instr->op != OP_CONSTANT) return nullptr;
        Constant *made =
            ARENA_NEW(program->context->arena, Constant, fills ? CONSTANT_ZEROS : CONSTANT_CONSTRUCT,
                      core_var_type(function, instr->result), .tag = fills ? 0 : instr->tag);
        VEC_EACH (arg, instr->args)
            VEC_PUSH(program->context->arena, &made->items, values[arg->var]);
        if (fills && zeros_in(made) == 0) return nullptr;
        has_many |= fills && zeros_in(made) >= MANY_ZEROS;
        values[instr->result] = instr->op == OP_CONSTANT ? instr->constant : made;
    }
    return has_many ? values[block->end.args.items[0].var] : nullptr;
}

static bool evaluate(CoreProgram *program, Function *function, Arena *scratch) {
    VEC_EACH (type, function->type_args)
        if ((*type)->has_param) return true;
    bool is_static = function->kind == FUNCTION_STATIC;
    if (!is_static && (function->kind != FUNCTION_CONSTANT || !may_be_data(function->result))) return true;
    const Constant *value =
        is_static && function->blocks.len ? value_with_zeros(program, function, scratch) : nullptr;
    if (!value) value = eval_constant(program, function, is_static ? STATIC_STEP_LIMIT : STEP_LIMIT);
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
            complete &= evaluate(program, *function, scratch);
    arena_destroy(scratch);
    graph_prune(program);
    return complete;
}
