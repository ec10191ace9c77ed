// Loans: what is borrowed does not escape, does not change under its borrower, and is not lent twice at once.
//
// A borrower is a name bound by `case &place of`, a view of a move-only value in a slot, a borrowed cut of a
// Fixed, or a closure that captures a slot, a `Ref` or a move-only value.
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
    if (var->is_slot) return var->mode == MODE_INOUT ? "an `inout` parameter" : "a `var`";
    if (var->is_lent || var->mode == MODE_REF) return "a borrow";
    return is_move_only(ownership, operand->var) ? "a move-only value" : nullptr;
}

static void report_escape(const Ownership *ownership, const Instr *instr, const Operand *operand,
                          Escape escape) {
    static const char *const LABELS[] = {[ESCAPE_RETURNED] = "it is returned here",
                                         [ESCAPE_STORED] = "it is stored here",
                                         [ESCAPE_PASSED] = "this call keeps it"};
    const Var *var = var_of(ownership, operand->var);
    bool is_cut = instr->op == OP_CUT;
    Diag *diag = diag_error(
        ownership->diags, "escaping-borrow", instr->span, "this %s %s, so it cannot outlive the call",
        is_cut ? "slice borrows" : "function captures", borrowed_kind(ownership, instr, operand));
    diag_label(diag, escape.span, "%s", LABELS[escape.kind]);
    if (var->name) diag_label(diag, var->span, "`%s` is declared here", var->name->text);
    if (is_cut)
        diag_help(diag, "remove `borrow`, and the slice gets a copy of the elements");
    else if (is_move_only(ownership, operand->var))
        diag_help(diag, "pass the value to the function as an argument");
    else
        diag_help(diag, "capture a copy made with `let`, or keep the value in a `Cell` to share changes");
}

void start_loan(Ownership *ownership, const Instr *instr) {
    if (instr->op != OP_CLOSURE && instr->op != OP_CUT) return;
    VEC_EACH (operand, instr->args) {
        if (!borrowed_kind(ownership, instr, operand)) continue;
        Escape escape = escape_of(ownership->checks->escapes, ownership->function, instr->result);
        if (escape.kind != ESCAPE_NONE) report_escape(ownership, instr, operand, escape);
        VEC_EACH (holder, escape.holders)
            VEC_PUSH(ownership->arena, &ownership->origins[*holder].lenders, instr->result);
        return;
    }
}

// Change while borrowed

static void add_loan_use(Ownership *ownership, Query query, Span span) {
    VEC_PUSH(ownership->arena, &ownership->loan_uses,
             (LoanUse){query, history_tick(&ownership->history), span});
}

static void record_replaceable(Ownership *ownership, const Path *path, uint32_t start, Span span) {
    uint64_t key = map_key_pair(start, path->id);
    uintptr_t memo = (uintptr_t)map_get(&ownership->loan_memos, key);
    if (!memo) memo = history_new_memo(&ownership->history);
    map_put(ownership->arena, &ownership->loan_memos, key, (void *)memo);
    add_loan_use(ownership, (Query){QUERY_REPLACED, path, start, (uint32_t)memo}, span);
}

static void check_alias_of_static(const Ownership *ownership, const Operand *place) {
    const Instr *origin = ownership->origins[place->var].definition;
    if (!origin || origin->op != OP_STATIC
        || !drops_reach(ownership->checks->escapes, ownership->function, origin->callee))
        return;
    Diag *diag = diag_error(ownership->diags, "overlapping-borrow", place->span,
                            "this is a part of `%s`, which the `release` of a value here may change",
                            origin->callee->definition->name->text);
    diag_help(diag, "take it out into a `var` with `exchange`, change that, and assign it back");
}

// The name relies on each constructor that it lies within. Other steps are taken anew at every use.
void record_alias(Ownership *ownership, const Operand *place) {
    if (!place->loan) return;
    check_alias_of_static(ownership, place);
    const Path *path = operand_path(ownership, place);
    while (path->parent
           && (path->is_element || (path->parent->type && path->parent->type->data->constructors.len == 1)))
        path = path->parent;
    uint32_t start = (uint32_t)(uintptr_t)map_get(&ownership->loan_starts, place->loan);
    if (path->parent && start) record_replaceable(ownership, path, start, place->span);
}

void record_view(Ownership *ownership, VarId view, Span span) {
    const Origin *origin = &ownership->origins[view];
    if (origin->read_at)
        add_loan_use(ownership, (Query){QUERY_CHANGED, origin->path, origin->read_at, origin->memo}, span);
}

static bool closure_writes(const Ownership *ownership, const Instr *closure, uint32_t index) {
    return capture_is_written(ownership->checks->escapes, closure->callee, index);
}

static void record_captures(Ownership *ownership, const Origin *closure, Span span) {
    const Instr *instr = closure->definition;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        Operand capture = instr->args.items[i];
        capture.span = span;
        if (!borrowed_kind(ownership, instr, &capture)) continue;
        Path *path = operand_path(ownership, &capture);
        history_record(&ownership->history, (Event){.kind = EVENT_USE, .path = path, .span = span});
        if (capture.steps.len > 0) record_replaceable(ownership, path, closure->defined.serial, span);
        if (!var_of(ownership, capture.var)->is_slot)
            record_view(ownership, capture.var, span);
        else if (closure_writes(ownership, instr, i))
            record_lend(ownership, &capture);
    }
}

void record_lenders(Ownership *ownership, const Operand *operand) {
    VEC_EACH (lender, ownership->origins[operand->var].lenders) {
        const Origin *origin = &ownership->origins[*lender];
        if (origin->definition->op == OP_CLOSURE)
            record_captures(ownership, origin, operand->span);
        else
            record_view(ownership, *lender, operand->span);
    }
}

static void report_changed(const Ownership *ownership, const Event *change, const LoanUse *use) {
    Diag *diag = diag_error(ownership->diags, "overlapping-borrow", change->span,
                            "%s is changed while it is borrowed", quote(ownership, change->span));
    diag_primary(diag, change->kind == EVENT_LEND ? "it may be changed here" : "changed here");
    diag_label(diag, use->span, "the borrow is still used here");
    diag_help(diag, "finish using %s before the change", quote(ownership, use->span));
}

void check_loans(Ownership *ownership) {
    Map reported = {};
    VEC_EACH (use, ownership->loan_uses) {
        const Event *change = history_find(&ownership->history, use->query, use->point);
        if (!change || map_get(&reported, map_key(change))) continue;
        map_put(ownership->arena, &reported, map_key(change), change);
        report_changed(ownership, change, use);
    }
}

// Overlap within one call

// Something that a call can reach while it runs.
typedef struct {
    const Path *path;
    const Operand *place; // Where the indices on the way to it are known.
    Span span;
    bool is_written;
    VarId closure; // That captures it, if any does.
} Access;

typedef Vec(Access) AccessList;

static const Constant *constant_in(const Ownership *ownership, VarId var) {
    const Instr *definition = ownership->origins[var].definition;
    return definition && definition->op == OP_CONSTANT ? definition->constant : nullptr;
}

static bool differ_by_index(const Ownership *ownership, const Operand *left, const Operand *right) {
    for (uint32_t i = 0; i < left->steps.len && i < right->steps.len; i++) {
        const Step *a = &left->steps.items[i], *b = &right->steps.items[i];
        if (a->kind != STEP_INDEX || b->kind != STEP_INDEX) continue;
        const Constant *first = constant_in(ownership, a->index), *second = constant_in(ownership, b->index);
        if (first && second && first->value.bits != second->value.bits) return true;
    }
    return false;
}

static bool conflict(const Ownership *ownership, const Access *left, const Access *right) {
    if (!(left->is_written || right->is_written) || !paths_overlap(left->path, right->path)) return false;
    if (left->closure && left->closure == right->closure && left->place == right->place) return false;
    return !left->place || !right->place || !differ_by_index(ownership, left->place, right->place);
}

static void add_lender(Ownership *ownership, AccessList *accesses, VarId lender, Span span) {
    const Origin *origin = &ownership->origins[lender];
    const Instr *instr = origin->definition;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *capture = &instr->args.items[i];
        if (!borrowed_kind(ownership, instr, capture)) continue;
        bool is_slot = var_of(ownership, capture->var)->is_slot;
        bool is_written = is_slot && instr->op == OP_CLOSURE && closure_writes(ownership, instr, i);
        VEC_PUSH(ownership->arena, accesses,
                 (Access){operand_path(ownership, capture), is_slot ? capture : nullptr, span, is_written,
                          lender});
    }
}

// An ordinary value is taken before the call begins, and is no access.
static void add_operand(Ownership *ownership, AccessList *accesses, const Instr *instr, uint32_t index) {
    const Operand *operand = &instr->args.items[index];
    const Origin *origin = &ownership->origins[operand->var];
    const Var *var = var_of(ownership, operand->var);
    VEC_EACH (lender, origin->lenders)
        add_lender(ownership, accesses, *lender, operand->span);
    Mode mode = core_argument_mode(ownership->function, instr, index);
    Access access = {operand_path(ownership, operand), nullptr, operand->span};
    if (var->is_slot) {
        access.place = operand;
        access.is_written = !instr->callee || closure_writes(ownership, instr, index);
    } else if (mode == MODE_SINK || !(var->is_lent || is_move_only(ownership, operand->var))) {
        return;
    } else if (origin->definition && origin->definition->op == OP_READ) {
        access.place = &origin->definition->args.items[0];
    }
    VEC_PUSH(ownership->arena, accesses, access);
}

static void report_overlap(const Ownership *ownership, const Access *first, const Access *second) {
    const Var *var = var_of(ownership, first->path->root->var);
    Diag *diag = diag_error(ownership->diags, "overlapping-borrow", second->span,
                            "this call reaches `%s` in two ways, and may change it",
                            var->name ? var->name->text : "a value");
    diag_primary(diag, second->closure ? "this captures it" : "it is lent again here");
    diag_label(diag, first->span, first->closure ? "this captures it" : "it is lent here");
    if (first->path->within_element && second->path->within_element)
        diag_note(diag, "two elements are known to differ only if both indices are literals");
    diag_help(diag, "copy one of them to a variable of its own first");
}

static void report_static_overlap(const Ownership *ownership, const Access *access,
                                  const Function *variable) {
    Diag *diag =
        diag_error(ownership->diags, "overlapping-borrow", access->span,
                   "`%s` is lent to a call that can also reach it by name", variable->definition->name->text);
    diag_label(diag, variable->span, "declared here");
    diag_help(diag, "copy it to a `var`, lend that, and assign it back");
}

static void check_statics(Ownership *ownership, const Instr *instr, AccessList accesses) {
    const Checks *checks = ownership->checks;
    if (checks->program->stage == STAGE_GENERIC || (instr->op != OP_CALL && instr->op != OP_APPLY)) return;
    VEC_EACH (mention, ownership->static_mentions) {
        if (!function_reaches(checks->escapes, instr->callee, (*mention)->callee)) continue;
        Operand place = core_operand((*mention)->result, instr->span);
        record_lend(ownership, &place);
        VEC_EACH (access, accesses)
            if (access->path->root->var == place.var)
                report_static_overlap(ownership, access, (*mention)->callee);
    }
}

void check_overlaps(Ownership *ownership, const Instr *instr) {
    if (instr->op != OP_CALL && instr->op != OP_APPLY && instr->op != OP_PRIMITIVE) return;
    AccessList accesses = {};
    for (uint32_t i = 0; i < instr->args.len; i++)
        add_operand(ownership, &accesses, instr, i);
    check_statics(ownership, instr, accesses);
    for (uint32_t second = 1; second < accesses.len; second++) {
        for (uint32_t first = 0; first < second; first++) {
            if (!conflict(ownership, &accesses.items[first], &accesses.items[second])) continue;
            report_overlap(ownership, &accesses.items[first], &accesses.items[second]);
            return;
        }
    }
}
