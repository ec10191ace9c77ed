#include "check/sizes.h"

#include "core/build.h"
#include "types/layout.h"

static bool holds_function(const Layout *layout) {
    if (layout->kind == LAYOUT_FIXED) return holds_function(layout->element);
    for (uint32_t tag = 0; layout->kind == LAYOUT_FLAT && tag < layout->constructors; tag++)
        VEC_EACH (field, layout->variants[tag].fields)
            if (holds_function(field->layout)) return true;
    return layout->kind == LAYOUT_CLOSURE;
}

static const Instr *find_mention(const Function *function, const Function *callee) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->callee == callee) return instr;
    return nullptr;
}

static bool is_standard(const Function *function) {
    return function->definition && function->definition->module->standard;
}

// Where the user's code leads to `span`, which is in `function`.
static Span users_span(const CoreProgram *program, const Function *function, Span span) {
    for (uint32_t steps = 0; is_standard(function) && steps < program->functions.len; steps++) {
        const Function *callee = function;
        VEC_EACH (caller, program->functions) {
            const Instr *mention =
                function == callee && *caller != callee ? find_mention(*caller, callee) : nullptr;
            if (!mention) continue;
            function = *caller;
            span = mention->span;
        }
        if (function == callee) break;
    }
    return span;
}

static void report_function_measured(const CoreProgram *program, const Type *type, Span span) {
    Diag *diag = diag_error(program->context->diags, "function-size", span, "`%s` has no fixed size",
                            type_show(program->context->arena, type, (NameList){}));
    diag_note(diag, "the room that a function takes depends on what the program's closures capture");
    diag_help(diag, "measure a type without functions in it; a `FunPtr` has the size of a pointer");
}

static bool check_measures(const CoreProgram *program, Layouts *layouts, const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            bool measures = instr->op == OP_PRIMITIVE
                            && (instr->primitive == PRIM_SIZE_OF || instr->primitive == PRIM_ALIGN_OF
                                || instr->primitive == PRIM_RAW_OFFSET);
            if (!measures || !holds_function(layout_of(layouts, instr->type_args.items[0]))) continue;
            report_function_measured(program, instr->type_args.items[0],
                                     users_span(program, function, instr->span));
            return false;
        }
    return true;
}

static bool check_function(const CoreProgram *program, Layouts *layouts, const Function *function) {
    Diags *diags = program->context->diags;
    for (VarId id = 1; id < function->vars.len; id++) {
        const Var *var = core_var(function, id);
        if (!layout_check_value(layouts, diags, var->type, var->span.source ? var->span : function->span))
            return false;
    }
    return layout_check_value(layouts, diags, function->result, function->span)
           && check_measures(program, layouts, function);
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
