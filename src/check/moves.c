// Moves: what may be given away, and that nothing is used once it has been.
#include "check/ownership.h"
#include "core/build.h"

static const Root *root_of(const Ownership *ownership, const Path *path) {
    return history_root(&ownership->history, path);
}

static Var *root_var(const Ownership *ownership, const Path *path) {
    return core_var(ownership->function, path->var);
}

static bool is_move_only(const Ownership *ownership, const Type *type) {
    return type_is_move_only(ownership->checks->traits, type);
}

static const char *type_name(const Ownership *ownership, const Type *type) {
    return type_show(ownership->arena, type, ownership->function->type_params);
}

// The value around `path` whose Drop needs it whole, if there is one.
static const Path *dropped_whole(const Ownership *ownership, const Path *path) {
    for (path = path->parent; path; path = path->parent)
        if (path->type && type_release(ownership->checks->program->source, path->type).definition)
            return path;
    return nullptr;
}

bool can_move(const Ownership *ownership, const Path *path) {
    return root_of(ownership, path)->holding != HOLDING_BORROWED && !path->within_element
           && !dropped_whole(ownership, path);
}

static bool take_over(Ownership *ownership, const Path *path, const Type *type) {
    Var *param = root_var(ownership, path);
    const Instance *instance = ownership->function->definition->instance;
    if (instance && instance->head.class == ownership->checks->program->source->items.drop) return false;
    if (!param->is_generic || param->mode != MODE_BORROW || !ownership->function->type_args.len) return false;
    if (!is_move_only(ownership, type) || path->within_element || dropped_whole(ownership, path))
        return false;
    param->mode = MODE_SINK;
    param->is_taken_over = true;
    return ownership->took_over = true;
}

static void suggest_share(const Ownership *ownership, Diag *diag, Span span) {
    Text text = span_text(ownership->checks->program->context->sources, span);
    diag_help(diag, "give away a second owner instead: `share` %s", quote(ownership, span));
    diag_fix(diag, span, arena_format(diag->arena, "(share %.*s)", (int)text.len, text.bytes));
}

static void explain_holding(const Ownership *ownership, Diag *diag, VarId var, const Path *path) {
    const Var *root = root_var(ownership, path);
    const Path *whole = dropped_whole(ownership, path);
    bool is_parameter = !ownership->origins[path->var].definition;
    if (ownership->origins[var].others.len > 0 && root_of(ownership, path)->holding != HOLDING_BORROWED) {
        diag_note(diag, "it stands for one of several places, as a name in an or-pattern does");
        diag_help(diag, "write each alternative as a case of its own");
    } else if (whole) {
        diag_note(diag, "it is a part of a `%s`, whose `release` needs all of it",
                  type_name(ownership, whole->type));
    } else if (root_of(ownership, path)->holding != HOLDING_BORROWED) {
        diag_label(diag, root->span, "it stays a part of this");
        diag_help(diag, "take it out with `exchange &place new`, or a function such as `Array.pop`");
    } else {
        diag_label(diag, root->span, "this is only borrowed");
        if (is_parameter && !ownership->function->is_lifted) diag_help(diag, "take the parameter as `sink`");
    }
}

// A constructor or a function that lacks arguments stands for a lambda, whose parameters have its span.
static bool is_unwritten_parameter(const Ownership *ownership, const Operand *operand, const Path *path) {
    Span declared = root_var(ownership, path)->span;
    return !ownership->origins[path->var].definition && !path->parent && !root_var(ownership, path)->name
           && declared.source == operand->span.source && declared.start == operand->span.start;
}

static void report_keeping_function(const Ownership *ownership, Span span, const Type *type) {
    Diag *diag = diag_error(ownership->diags, "move-from-borrow", span,
                            "%s keeps its argument, but here that is only borrowed", quote(ownership, span));
    diag_note(diag, "a function that is used as a value only borrows what it is given");
    if (is_move_only(ownership, type)) diag_note(diag, "`%s` is move-only", type_name(ownership, type));
    diag_help(diag, "call it with all of its arguments, where you own them");
}

static void report_borrowed(const Ownership *ownership, const Operand *operand, const Path *path,
                            MoveCause cause) {
    const char *name = quote(ownership, operand->span);
    const Type *type = core_var_type(ownership->function, operand->var);
    if (is_unwritten_parameter(ownership, operand, path)) {
        report_keeping_function(ownership, operand->span, type);
        return;
    }
    Diag *diag = cause == MOVE_UNIQUE ? diag_error(ownership->diags, "not-unique", operand->span,
                                                   "%s has an owner already, so it cannot be `unique`", name)
                                      : diag_error(ownership->diags, "move-from-borrow", operand->span,
                                                   "%s is %s, but it is only borrowed", name,
                                                   cause == MOVE_DROP ? "dropped" : "given away");
    explain_holding(ownership, diag, operand->var, path);
    if (is_move_only(ownership, type))
        diag_note(diag, "`%s` is move-only", type_name(ownership, type));
    else if (cause != MOVE_UNIQUE && cause != MOVE_DROP)
        suggest_share(ownership, diag, operand->span);
}

void record_move(Ownership *ownership, const Operand *operand, MoveCause cause) {
    const Var *var = core_var(ownership->function, operand->var);
    Path *path = operand_path(ownership, operand);
    if (cause == MOVE_STORE && !path->parent && root_var(ownership, path)->is_unique) cause = MOVE_UNIQUE;
    if (cause == MOVE_UNIQUE && is_move_only(ownership, var->type)) cause = MOVE_STORE;
    bool moves = cause == MOVE_STORE ? is_exclusive(ownership, var->type)
                                     : type_is_movable(ownership->checks->traits, var->type);
    if (moves && (!can_move(ownership, path) || (var->is_lent && is_move_only(ownership, var->type)))) {
        if (!take_over(ownership, path, var->type)) report_borrowed(ownership, operand, path, cause);
        moves = false;
    }
    if (!moves) {
        record_use(ownership, operand);
        return;
    }
    record_lenders(ownership, operand);
    if (is_exclusive(ownership, var->type)) record_view(ownership, operand->var, operand->span);
    history_record(&ownership->history, (Event){EVENT_MOVE, cause, path, .span = operand->span});
}

static bool copies_elements(Primitive primitive) {
    return primitive == PRIM_ARRAY_FILLED || primitive == PRIM_FIXED_FILLED || primitive == PRIM_ARRAY_APPEND
           || primitive == PRIM_SLICE_APPEND || primitive == PRIM_CELL_GET
           || primitive == PRIM_SLICE_FROM_RAW;
}

static bool is_copy(const Instr *instr) {
    return instr->op == OP_SHARE || (instr->op == OP_PRIMITIVE && copies_elements(instr->primitive));
}

// A function value is applied by its type, which says that it only borrows, and may be applied many times.
static const Type *kept_by_closure(const Ownership *ownership, const Instr *instr) {
    const Function *function = ownership->function;
    if (instr->op != OP_FUN_PTR && instr->op != OP_CLOSURE && instr->op != OP_APPLY) return nullptr;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Type *type = core_var_type(function, instr->args.items[i].var);
        if (core_argument_mode(function, instr, i) == MODE_SINK && is_move_only(ownership, type)
            && call_may_capture(ownership->checks->sites, function, instr))
            return type;
    }
    for (uint32_t i = 0; instr->callee && i < instr->callee->params.len; i++)
        if (core_param(instr->callee, i)->is_taken_over) return core_param(instr->callee, i)->type;
    return nullptr;
}

void check_copies(Ownership *ownership, const Instr *instr) {
    const Type *type = kept_by_closure(ownership, instr);
    if (type) {
        Diag *diag = diag_error(ownership->diags, "not-unique", instr->span,
                                "as a value, this function would be a second owner of a `%s`",
                                type_name(ownership, type));
        diag_note(diag, "the type is move-only, and the function keeps what it is given");
        diag_help(diag, "call it with all of its arguments");
    }
    if (!is_copy(instr)) return;
    const Operand *last = &VEC_LAST(instr->args);
    const Path *path = operand_path(ownership, last);
    type = core_var_type(ownership->function, last->var);
    if (is_move_only(ownership, type)) {
        Diag *diag = diag_error(ownership->diags, "not-unique", instr->span,
                                "this gives a move-only value a second owner");
        diag_label(diag, last->span, "of type `%s`", type_name(ownership, type));
        diag_help(diag, "pass it to an ordinary parameter, which borrows it, or move it");
    } else if (instr->op == OP_SHARE && !path->parent && root_var(ownership, path)->is_unique) {
        Diag *diag = diag_error(ownership->diags, "not-unique", instr->span,
                                "%s is `unique`, so it cannot be shared", quote(ownership, last->span));
        diag_label(diag, root_var(ownership, path)->span, "declared here");
        diag_help(diag, "remove `share` to move it, or remove `unique`");
    }
}

static const char *move_label(MoveCause cause) {
    switch (cause) {
    case MOVE_TRANSFER:
        return "ownership was given away here";
    case MOVE_TAKEOVER:
        return "this function keeps it, and so took it over";
    case MOVE_DROP:
        return "its ownership ended here";
    case MOVE_STORE:
    case MOVE_UNIQUE:
        return "it was moved here";
    case MOVE_SCOPE_END:
        return "its owner's scope ended here";
    }
    internal_error("corrupt cause of a move %d", (int)cause);
}

static void report_used_after(const Ownership *ownership, const Event *move, const Event *use) {
    const char *name = quote_subject(ownership, use);
    Diag *diag = move->cause == MOVE_UNIQUE
                     ? diag_error(ownership->diags, "not-unique", use->span,
                                  "%s would have two owners, but must be `unique`", name)
                     : diag_error(ownership->diags, "use-after-move", use->span,
                                  "%s is used after it was moved", name);
    if (move == use) {
        diag_primary(diag, "moved here, in an earlier round of the loop");
    } else {
        diag_primary(diag, is_drop_call(use->instr) ? "a value that borrows it is dropped later, here"
                           : use->is_captured       ? "used again here, through a function that holds it"
                                                    : "used again here");
        diag_label(diag, move->span, "%s", move_label(move->cause));
    }
    const Type *type = move->path->type;
    if (is_drop_call(use->instr)) {
        diag_help(diag, "`drop` the value that borrows it first, on every path");
    } else if (use->is_captured && move->cause == MOVE_SCOPE_END) {
        diag_help(diag, "name it with `let`, in a scope that lasts for as long as the function is used");
    } else if (move->cause == MOVE_UNIQUE) {
        if (root_var(ownership, move->path)->is_unique)
            diag_label(diag, root_var(ownership, move->path)->span, "declared `unique` here");
        diag_help(diag, "store it only at its last use, or remove `unique`");
    } else if (is_move_only(ownership, type) || move->cause == MOVE_DROP) {
        if (move->cause == MOVE_STORE) diag_note(diag, "`%s` is move-only", type_name(ownership, type));
        diag_help(diag, "finish using it before it is %s", move->cause == MOVE_DROP ? "dropped" : "moved");
    } else {
        suggest_share(ownership, diag, move->span);
    }
}

static void report_left_empty(const Ownership *ownership, const Event *move) {
    Diag *diag = diag_error(ownership->diags, "move-from-borrow", move->span,
                            "%s is given away, but the caller expects it back", quote(ownership, move->span));
    diag_label(diag, root_var(ownership, move->path)->span, "this is only lent, for writing");
    diag_help(diag, "assign it a new value before returning, or take it out with `exchange`");
}

static bool needs_path(const Event *event, const Path *path) {
    if (event->kind == EVENT_INSPECT) return path_contains(path, event->path);
    bool is_use = event->kind == EVENT_USE || (event->kind == EVENT_MOVE && event->cause != MOVE_SCOPE_END);
    return is_use && paths_overlap(path, event->path);
}

// Returns whether it reported anything.
static bool check_moved_path(Ownership *ownership, const Path *path) {
    bool only_drops =
        ownership->checks->drops_are_calls && (!path->type || is_move_only(ownership, path->type));
    History *history = &ownership->history;
    Query query = {QUERY_MOVED, path, .memo = history_new_memo(history)};
    VEC_EACH (event, root_of(ownership, path)->events) {
        if (only_drops && !is_drop_call(event->instr)) continue;
        const Event *move = needs_path(event, path) ? history_find(history, query, event->point) : nullptr;
        if (move) report_used_after(ownership, move, event);
        if (move) return true;
    }
    if (only_drops || root_of(ownership, path)->holding != HOLDING_INOUT) return false;
    VEC_EACH (block, history->cfg.order) {
        if (core_block(ownership->function, *block)->end.kind != END_RETURN) continue;
        const Event *move = history_find(history, query, (Moment){*block, history->end_serial[*block]});
        if (move) report_left_empty(ownership, move);
        if (move) return true;
    }
    return false;
}

void check_moves(Ownership *ownership) {
    VEC_EACH (root, ownership->roots)
        VEC_EACH (path, (*root)->moved)
            if (check_moved_path(ownership, *path)) break;
}
