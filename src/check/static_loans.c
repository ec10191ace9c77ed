// The rule of loans, for code that is out of sight: nothing that runs within a loan of a static may write to
// what is lent, be it a callee, a `release`, the first use of a top-level value or a call back from C.
#include "check/ownership.h"
#include "core/build.h"

static const Access *access_by(const Ownership *ownership, const Instr *instr, const Path *path,
                               AccessKind kind) {
    const Checks *checks = ownership->checks;
    return statics_access(checks->statics, call_target(checks->sites, ownership->function, instr), path,
                          kind);
}

static const Function *first_import(const Access *access) {
    for (; access; access = access->next)
        if (access->function && access->function->kind == FUNCTION_FOREIGN) return access->function;
    return nullptr;
}

// Names the place in the source that reaches the static, and the way there.
static void explain_access(Diag *diag, const Instr *instr, const Access *access) {
    const Function *import = first_import(access), *lazy = instr->op == OP_GLOBAL ? instr->callee : nullptr;
    const Access *last = access;
    for (; last->next; last = last->next)
        if (!lazy && last->instr && last->instr->op == OP_GLOBAL) lazy = last->instr->callee;
    diag_label(diag, last->place->span, access->writes ? "it is changed here" : "it is read here");
    if (lazy) diag_note(diag, "`%s` is computed at its first use", lazy->definition->name->text);
    if (access->by_release) diag_note(diag, "a value is dropped on the way, and its `release` runs");
    if (!import) return;
    diag_note(diag, "`%s` is C, which may call any `foreign export` or `FunPtr`",
              import->definition->name->text);
    if (!import->definition->is_entry) diag_help(diag, "if it never does, mark its import `#[no-callback]`");
}

static const char *static_name(const Path *path) {
    return path->variable->definition->name->text;
}

// Within a call

// Whether others can look at it while it is lent, and find a whole value that is up to date.
static bool may_be_watched(const Ownership *ownership, const CallLoan *loan) {
    Traits *traits = ownership->checks->traits;
    const Type *whole = loan->path->variable->result;
    for (const Path *path = loan->path->parent; path; path = path->parent)
        if (path->type && path->type->data->is_refined) return false;
    return !type_is_movable(traits, whole) && !operand_cut(loan->operand) && loan->path->type
           && !type_holds_fixed(traits, loan->path->type) && !type_holds_refined(traits, loan->path->type);
}

// What C does with plain data that it is lent is its own affair: it may well fill it by a call back.
static bool is_left_to_c(const Ownership *ownership, const CallLoan *loan) {
    const Function *callee = loan->call->callee;
    return callee && callee->kind == FUNCTION_FOREIGN && !callee->definition->is_entry
           && !type_is_movable(ownership->checks->traits, loan->path->variable->result);
}

static void check_call(const Ownership *ownership, Diags *diags, const CallLoan *loan) {
    if (is_left_to_c(ownership, loan)) return;
    const Access *access = access_by(ownership, loan->call, loan->path, ACCESS_WRITE);
    if (!access && loan->is_written)
        access = access_by(ownership, loan->call, loan->path,
                           may_be_watched(ownership, loan) ? ACCESS_BY_NAME : ACCESS_ANY);
    if (!access) return;
    Diag *diag =
        diag_error(diags, "overlapping-borrow", loan->span, "`%s` is lent to a call that can also %s it",
                   static_name(loan->path), access->writes ? "change" : "read");
    diag_primary(diag, "it is lent here");
    explain_access(diag, loan->call, access);
    diag_help(diag, "take it out into a `var`, lend that, and assign it back");
}

// Between the start of a loan and a use of it

static const Access *conflicting_access(const Ownership *ownership, const Query *query, const Instr *instr) {
    return query->kind == QUERY_REPLACED ? access_by(ownership, instr, query->path->parent, ACCESS_REPLACE)
                                         : access_by(ownership, instr, query->path, ACCESS_WRITE);
}

static bool conflicts(void *ownership, const Query *query, const Event *run) {
    return conflicting_access(ownership, query, run->instr);
}

// A drop at the end of a scope has no text of its own to point at.
static void report_run(const Ownership *ownership, Diags *diags, const LoanUse *use, const Instr *instr) {
    bool is_drop = is_drop_call(instr);
    Diag *diag = diag_error(diags, "overlapping-borrow", is_drop ? use->span : instr->span,
                            "`%s` is changed while it is borrowed", static_name(use->query.path));
    const char *labels[] = {is_drop ? "a value is dropped here" : "this may change it",
                            "the borrow is still used here"};
    diag_primary(diag, "%s", labels[is_drop]);
    diag_label(diag, is_drop ? instr->span : use->span, "%s", labels[!is_drop]);
    explain_access(diag, instr, conflicting_access(ownership, &use->query, instr));
    diag_help(diag, "finish using %s first, or work on a copy in a `var` and assign that back",
              quote(ownership, use->span));
}

void check_static_loans(Ownership *ownership, Diags *diags) {
    VEC_EACH (loan, ownership->static_loans)
        check_call(ownership, diags, loan);
    VEC_EACH (use, ownership->loan_uses) {
        if (!use->query.path->variable) continue;
        const Event *run =
            history_find_run(&ownership->history, use->query, use->point, conflicts, ownership);
        if (run) report_run(ownership, diags, use, run->instr);
    }
}
