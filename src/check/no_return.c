#include "check/no_return.h"

#include "analysis/effects.h"
#include "analysis/threads.h"

// The call that ends the block, if it is one that never returns.
static const Instr *final_call(const Block *block) {
    if (block->instrs.len == 0 || block->end.kind == END_JUMP || block->end.kind == END_SWITCH)
        return nullptr;
    const Instr *last = &VEC_LAST(block->instrs);
    while (last > block->instrs.items && call_launch(last) == LAUNCH_JOIN)
        last--;
    return instr_never_returns(last) ? last : nullptr;
}

static void report_returns(Diags *diags, const Function *function, Span span) {
    Diag *diag =
        diag_error(diags, "no-return", span, "this function is marked `#[no-return]`, but it can return");
    diag_primary(diag, "it returns after this");
    diag_label(diag, function->attributes.no_return.span, "promised here");
    diag_help(diag,
              "end every path with `exit`, `panic`, an endless loop or another `#[no-return]` function");
}

static void report_could_say_so(Diags *diags, const Function *function, Span span) {
    bool is_bound = false;
    VEC_EACH (block, function->blocks)
        is_bound |= (*block)->rounds.span.source == span.source && (*block)->rounds.span.start == span.start;
    Diag *diag = diag_warning(diags, "propagate-no-return", span, "`%s` never returns, but does not say so",
                              function->definition->name->text);
    diag_primary(diag, is_bound ? "this loop ends only by passing its bound"
                                : "every path ends in a call like this one");
    diag_help(diag, "mark it `#[no-return]`, and a call to it can then have any type");
}

static bool could_be_marked(const CoreProgram *program, const Function *function) {
    return function != program->main && function->kind == FUNCTION_BODY && !function->is_lifted
           && !function->definition->instance && !function->definition->class
           && !function->definition->is_generated && function->result == types_builtin(program->types)->unit;
}

void check_no_return(const CoreProgram *program, const Function *function) {
    const Instr *ending = nullptr;
    VEC_EACH (block, function->blocks) {
        const Instr *call = final_call(*block);
        if (!ending) ending = call;
        if (call || (*block)->end.kind != END_RETURN) continue;
        if (function->attributes.no_return.present)
            report_returns(program->context->diags, function, (*block)->end.span);
        return;
    }
    if (ending && !function->attributes.no_return.present && could_be_marked(program, function))
        report_could_say_so(program->context->diags, function, ending->span);
}
