// Loans: what is borrowed does not escape, and nothing writes to it while the loan lasts.
//
// A loan lasts until the last use of its borrower: a call, a name bound by `case &place of`, a view of a
// move-only value in a slot, a borrowed cut of a Fixed, or a closure that captures a slot, a `Ref` or a
// move-only value. A partial application is a closure.
#include "analysis/threads.h"
#include "check/ownership.h"
#include "core/build.h"

static const Var *var_of(const Ownership *ownership, VarId var) {
    return core_var(ownership->function, var);
}

static bool is_move_only(const Ownership *ownership, VarId var) {
    return type_is_move_only(ownership->checks->traits, var_of(ownership, var)->type);
}

// Escape

// What kind of borrowed thing the operand of a closure or a cut is; null if it is an ordinary value.
static const char *borrowed_kind(const Ownership *ownership, const Instr *instr, const Operand *operand) {
    const Var *var = var_of(ownership, operand->var);
    if (instr->op == OP_CUT) return var->is_slot ? "a `Fixed`" : nullptr;
    if (core_argument_mode(ownership->function, instr, (uint32_t)(operand - instr->args.items)) == MODE_SINK)
        return nullptr;
    if (var->is_slot) return var->mode == MODE_INOUT ? "an `inout` parameter" : "a `var`";
    if (var->is_lent || var->mode == MODE_REF) return "a borrow";
    return is_move_only(ownership, operand->var) ? "a move-only value" : nullptr;
}

static void report_escape(const Ownership *ownership, const Instr *instr, const Operand *operand,
                          Escape escape) {
    static const char *const LABELS[] = {[ESCAPE_RETURNED] = "it is returned here",
                                         [ESCAPE_STORED] = "it is stored here",
                                         [ESCAPE_PASSED] = "this call keeps it",
                                         [ESCAPE_TO_C] = "this gives it to C, which may keep it"};
    const Var *var = var_of(ownership, operand->var);
    bool is_cut = instr->op == OP_CUT;
    Diag *diag = diag_error(
        ownership->diags, "escaping-borrow", instr->span, "this %s %s, so it cannot outlive the call",
        is_cut ? "slice borrows" : "function captures", borrowed_kind(ownership, instr, operand));
    diag_label(diag, escape.span, "%s", LABELS[escape.kind]);
    if (var->name) diag_label(diag, var->span, "`%s` is declared here", var->name->text);
    if (instr->op == OP_APPLY) diag_note(diag, "the function may be waiting for more arguments");
    if (escape.kind == ESCAPE_TO_C)
        diag_help(diag, "if C uses it only during the call, mark the import's parameter `borrow`");
    else if (is_cut)
        diag_help(diag, "remove `borrow`, and the slice gets a copy of the elements");
    else if (is_move_only(ownership, operand->var))
        diag_help(diag, "pass the value to the function as an argument");
    else
        diag_help(diag, "capture a copy made with `let`, or keep the value in a `Cell` to share changes");
}

// Only a closure that names its function can be followed to where it runs.
static bool refuse_captured_place(const Ownership *ownership, const Instr *apply) {
    VEC_EACH (operand, apply->args) {
        if (!var_of(ownership, operand->var)->is_slot) continue;
        Diag *diag = diag_error(ownership->diags, "escaping-borrow", operand->span,
                                "this place is lent to a function that may be waiting for more arguments");
        diag_help(diag, "give it all of its arguments in one call");
        return true;
    }
    return false;
}

void start_loan(Ownership *ownership, const Instr *instr) {
    if (instr->op != OP_CUT && instr->op != OP_CLOSURE && instr->op != OP_APPLY) return;
    VEC_EACH (operand, instr->args) {
        if (!borrowed_kind(ownership, instr, operand)) continue;
        if (instr->op == OP_APPLY
            && (!call_may_capture(ownership->checks->sites, ownership->function, instr)
                || refuse_captured_place(ownership, instr)))
            return;
        Escape escape = escape_of(ownership->checks->escapes, ownership->function, instr->result);
        // A Fixed that lies in a static's own bytes is there for as long as C could want it.
        const Path *pinned = instr->op == OP_CUT ? ownership->origins[instr->result].pinned : nullptr;
        if (pinned && pinned->variable
            && !type_is_movable(ownership->checks->traits, pinned->variable->result))
            escape.ways &= ~(EscapeSet)ESCAPE_TO_C;
        if (escape.ways) report_escape(ownership, instr, operand, escape);
        VEC_EACH (holder, escape.holders)
            VEC_PUSH(ownership->arena, &ownership->origins[*holder].lenders, instr->result);
        return;
    }
}

bool refuse_loan_to_thread(const Ownership *ownership, const Instr *call, uint32_t index) {
    const Operand *operand = &call->args.items[index];
    const Origin *origin = &ownership->origins[operand->var];
    if (call_launch(call) != LAUNCH_THREAD || index < call->callee->capture_count) return false;
    bool only_names = origin->path->var != operand->var && is_move_only(ownership, operand->var);
    if (origin->lenders.len == 0 && !only_names) return false;
    const Var *param = core_param(call->callee, index);
    Diag *diag = diag_error(ownership->diags, "escaping-borrow", call->span,
                            "this thread could outlive the loan that `%s` stands for",
                            param->name ? param->name->text : "_");
    diag_label(diag, param->span, "it is declared here, within `threads`, and only borrows what it holds");
    diag_help(diag,
              "make the loan before `threads` or within the `spawn`, or move the value out of its place");
    return true;
}

// Change while borrowed

static void add_loan_use(Ownership *ownership, Query query, Span span) {
    VEC_PUSH(ownership->arena, &ownership->loan_uses,
             (LoanUse){query, history_tick(&ownership->history), span, ownership->current});
}

static void record_replaceable(Ownership *ownership, const Path *path, uint32_t start, Span span) {
    uint64_t key = map_key_pair(start, path->id);
    uintptr_t memo = (uintptr_t)map_get(&ownership->loan_memos, key);
    if (!memo) memo = history_new_memo(&ownership->history);
    map_put(ownership->arena, &ownership->loan_memos, key, (void *)memo);
    add_loan_use(ownership, (Query){QUERY_REPLACED, path, start, (uint32_t)memo}, span);
}

// A write to any part of a shared array or node moves all that lies in it. Only the innermost counts, since a
// copy of one further out still holds that; and what is move-only is never shared.
const Path *pinned_by_cut(const Ownership *ownership, const Path *fixed) {
    for (const Path *whole = fixed->parent; whole && whole->type && fixed->type; whole = whole->parent)
        if (type_is_storage(whole->type))
            return type_is_move_only(ownership->checks->traits, whole->type) ? fixed : whole;
    return fixed;
}

// Whether a match learns anything that assigning the whole could make false: its constructor, or a hidden
// type.
static bool is_discovered(const Type *type) {
    return !type || type->data->constructors.len != 1 || type->data->constructors.items[0].hidden.len > 0;
}

// The name relies on each constructor that it lies within. Other steps are taken anew at every use.
void record_alias(Ownership *ownership, const Operand *place) {
    if (!place->loan) return;
    const Path *path = operand_path(ownership, place);
    while (path->parent && (path->kind != PATH_FIELD || !is_discovered(path->parent->type)))
        path = path->parent;
    uint32_t start = (uint32_t)(uintptr_t)map_get(&ownership->loan_starts, place->loan);
    if (path->parent && start) record_replaceable(ownership, path, start, place->span);
}

void record_view(Ownership *ownership, VarId view, Span span) {
    const Origin *origin = &ownership->origins[view];
    if (origin->read_at)
        add_loan_use(ownership, (Query){QUERY_CHANGED, origin->pinned, origin->read_at, origin->memo}, span);
}

static bool closure_writes(const Ownership *ownership, const Instr *closure, uint32_t index) {
    return !closure->callee || capture_is_written(ownership->checks->escapes, closure->callee, index);
}

static void record_captures(Ownership *ownership, const Origin *closure, Span span) {
    const Instr *instr = closure->definition;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        if (!borrowed_kind(ownership, instr, &instr->args.items[i])) continue;
        Operand capture = instr->args.items[i];
        capture.span = span;
        Path *path = operand_path(ownership, &capture);
        Event event = {EVENT_USE, .path = path, .span = span, .instr = ownership->current,
                       .is_captured = true};
        history_record(&ownership->history, event);
        event.kind = EVENT_LEND;
        if (capture.steps.len > 0) record_replaceable(ownership, path, closure->defined.serial, span);
        if (!var_of(ownership, capture.var)->is_slot)
            record_view(ownership, capture.var, span);
        else if (closure_writes(ownership, instr, i))
            history_record(&ownership->history, event);
    }
}

void record_lenders(Ownership *ownership, const Operand *operand) {
    VEC_EACH (lender, ownership->origins[operand->var].lenders) {
        const Origin *origin = &ownership->origins[*lender];
        if (!instr_may_see(ownership->checks->escapes, ownership->function, ownership->current, *lender))
            continue;
        if (origin->definition->op != OP_CUT)
            record_captures(ownership, origin, operand->span);
        else
            record_view(ownership, *lender, operand->span);
    }
}

static void report_changed(const Ownership *ownership, const Event *change, const LoanUse *use) {
    Diag *diag = diag_error(ownership->diags, "overlapping-borrow", change->span,
                            "%s is changed while it is borrowed", quote_subject(ownership, change));
    diag_primary(diag, change->kind == EVENT_LEND ? "it may be changed here" : "changed here");
    diag_label(diag, use->span,
               is_drop_call(use->instr) ? "a value that holds the borrow is dropped later, here"
                                        : "the borrow is still used here");
    if (use->query.kind == QUERY_CHANGED && use->query.path->type && type_is_storage(use->query.path->type)
        && !type_is_move_only(ownership->checks->traits, use->query.path->type))
        diag_note(diag, "a write to any part of a shared array or node moves all of it");
    if (is_drop_call(use->instr))
        diag_help(diag, "`drop` that value before the change, on every path");
    else
        diag_help(diag, "finish using %s before the change", quote(ownership, use->span));
}

void check_loans(Ownership *ownership) {
    Map reported = {};
    VEC_EACH (use, ownership->loan_uses) {
        if (ownership->checks->drops_are_calls && !is_drop_call(use->instr)) continue;
        const Event *change = history_find(&ownership->history, use->query, use->point);
        if (!change || map_get(&reported, map_key(change))) continue;
        map_put(ownership->arena, &reported, map_key(change), change);
        report_changed(ownership, change, use);
    }
}

// Overlap within one call

typedef Vec(CallLoan) CallLoanList;

static void add_lender(Ownership *ownership, CallLoanList *loans, const Instr *call, VarId lender,
                       Span span) {
    const Origin *origin = &ownership->origins[lender];
    const Instr *instr = origin->definition;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *capture = &instr->args.items[i];
        if (!borrowed_kind(ownership, instr, capture)) continue;
        bool is_cut = instr->op == OP_CUT;
        bool is_written =
            !is_cut && var_of(ownership, capture->var)->is_slot && closure_writes(ownership, instr, i);
        VEC_PUSH(ownership->arena, loans,
                 (CallLoan){call, is_cut ? origin->pinned : operand_path(ownership, capture), capture, span,
                            is_written, !is_cut});
    }
}

// An ordinary value is taken before the call begins, and is no loan.
static void add_operand(Ownership *ownership, CallLoanList *loans, const Instr *instr, uint32_t index) {
    const Operand *operand = &instr->args.items[index];
    const Origin *origin = &ownership->origins[operand->var];
    const Var *var = var_of(ownership, operand->var);
    VEC_EACH (lender, origin->lenders)
        add_lender(ownership, loans, instr, *lender, operand->span);
    bool is_given = core_argument_mode(ownership->function, instr, index) == MODE_SINK;
    if (!var->is_slot && (is_given || !(var->is_lent || is_move_only(ownership, operand->var)))) return;
    bool is_written = var->is_slot && closure_writes(ownership, instr, index);
    VEC_PUSH(ownership->arena, loans,
             (CallLoan){instr, operand_path(ownership, operand), operand, operand->span, is_written});
    VEC_EACH (other, origin->others)
        VEC_PUSH(ownership->arena, loans,
                 (CallLoan){instr, ownership->origins[*other].path, operand, operand->span});
}

static bool conflict(const CallLoan *left, const CallLoan *right) {
    return (left->is_written || right->is_written) && left->operand != right->operand
           && paths_overlap(left->path, right->path);
}

// Another module's body may not be at hand, and the verdict is a refusal in any case.
static bool runs_arguments_at_once(const Ownership *ownership, const Function *callee) {
    if (!callee || !callee->definition || !ownership->function->definition) return false;
    return callee->attributes.launch == LAUNCH_TASKS
           || (callee->definition->module == ownership->function->definition->module
               && function_spawns(callee));
}

static void report_overlap(const Ownership *ownership, const CallLoan *first, const CallLoan *second) {
    const Function *variable = first->path->variable;
    Symbol name = variable ? variable->definition->name : var_of(ownership, first->path->var)->name;
    bool races =
        runs_arguments_at_once(ownership, first->call->callee) && (first->is_captured || second->is_captured);
    Diag *diag = diag_error(ownership->diags, races ? "data-race" : "overlapping-borrow", second->span,
                            races ? "two tasks or threads of this call may reach `%s`, and one may change it"
                                  : "this call reaches `%s` in two ways, and may change it",
                            name ? name->text : "a value");
    diag_primary(diag, second->is_captured ? "this captures it" : "it is lent again here");
    diag_label(diag, first->span, first->is_captured ? "this captures it" : "it is lent here");
    if (first->path->within_element && second->path->within_element)
        diag_note(diag, "two elements are known to differ only if both indices are literals");
    diag_help(diag, "copy one of them to a variable of its own first");
}

void check_overlaps(Ownership *ownership, const Instr *instr) {
    if (instr->op != OP_CALL && instr->op != OP_APPLY && instr->op != OP_PRIMITIVE) return;
    if (call_launch(instr) == LAUNCH_JOIN) return; // What overlaps there is judged as a race.
    CallLoanList loans = {};
    for (uint32_t i = 0; i < instr->args.len; i++)
        add_operand(ownership, &loans, instr, i);
    VEC_EACH (loan, loans)
        if (loan->path->variable) VEC_PUSH(ownership->arena, &ownership->static_loans, *loan);
    for (uint32_t second = 1; second < loans.len; second++) {
        for (uint32_t first = 0; first < second; first++) {
            if (!conflict(&loans.items[first], &loans.items[second])) continue;
            report_overlap(ownership, &loans.items[first], &loans.items[second]);
            return;
        }
    }
}
