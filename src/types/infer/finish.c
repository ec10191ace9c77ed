// Finishing a body: its types are filled in, and the checks that needed them are made.
#include "types/advice/unused.h"
#include "types/editor/probing.h"
#include "types/ffi.h"
#include "types/hidden.h"
#include "types/infer/infer.h"

typedef struct {
    Infer *infer;
    uint32_t generalised;
    Span span;
} Finisher;

// Nothing depends on an unknown that is left, so any type of its kind serves.
static const Type *arbitrary(const Finisher *finisher, const Type *type) {
    Infer *infer = finisher->infer;
    Arity arity = unknown_of(infer, type)->arity;
    if (arity == ARITY_EFFECT) return infer->builtin->pure;
    if (arity == 0) return infer->builtin->unit;
    if (arity == 1) return type_data(infer->types, infer->items->list, (TypeList){});
    if (!infer->failed) {
        Diag *diag =
            INFER_ERROR(infer, "ambiguous-type", finisher->span, "nothing says what %s is meant here",
                        arity == ARITY_NUMBER ? "length" : "type");
        diag_help(diag, "write the type, as in `(x :: Fixed 4 U8)`");
    }
    return infer->builtin->error;
}

static const Type *renumber(void *state, const Type *type) {
    const Finisher *finisher = state;
    Types *types = finisher->infer->types;
    if (!type->has_unknown && !type->has_opened && !(type->has_param && finisher->generalised > 0))
        return type;
    if (type->kind == TYPE_UNKNOWN) return arbitrary(finisher, type);
    if (type->data && type->data->opened) type = type_data(types, type->data->opened, type->args);
    if (type->kind != TYPE_PARAM) return type_map_args(types, type, renumber, state);
    uint32_t index = (uint32_t)type->index;
    return type_param(types,
                      index >= FIRST_GENERALISED ? index - FIRST_GENERALISED : index + finisher->generalised);
}

const Type *finish_type(Infer *infer, const Type *type, uint32_t generalised, Span span) {
    type = renumber(&(Finisher){infer, generalised, span}, resolve_deep(infer, type, span));
    infer->failed |= type_is_broken(infer->checker, type);
    return type;
}

// The pattern that opens a type binds the first variable to have it.
static void add_witnesses(Infer *infer, const Map *openers, const Type *type, ExprList *witnesses,
                          Span span) {
    if (!type->has_opened) return;
    Local *opener = type_needs_witness(type) ? map_get(openers, map_key(type->data)) : nullptr;
    if (opener && !opener->witness) {
        opener->witness = local_new(infer, LOCAL_VALUE, nullptr, opener->span, infer->builtin->integer);
        opener->witness->is_ghost = opener->is_ghost;
    }
    if (opener)
        VEC_PUSH(infer->arena, witnesses,
                 ARENA_NEW(infer->arena, Expr, EXPR_LOCAL, span, infer->builtin->integer,
                           .as.local.local = opener->witness));
    VEC_EACH (arg, type->args)
        add_witnesses(infer, openers, *arg, witnesses, span);
}

static void find_witnesses(Infer *infer) {
    Map openers = {};
    VEC_EACH (local, infer->locals) {
        const Type *type = resolve(infer, (*local)->type);
        if (type_needs_witness(type) && !map_get(&openers, map_key(type->data)))
            map_put(infer->arena, &openers, map_key(type->data), *local);
    }
    if (openers.len == 0) return;
    VEC_EACH (it, infer->exprs) {
        Expr *expr = *it;
        bool is_global = expr->kind == EXPR_GLOBAL && definition_takes_witnesses(expr->as.global.definition);
        if (!is_global && expr->kind != EXPR_LOCAL) continue;
        ExprList witnesses = {};
        TypeList args = is_global ? expr->as.global.type_args : expr->as.local.type_args;
        VEC_EACH (arg, args)
            add_witnesses(infer, &openers, resolve_deep(infer, *arg, expr->span), &witnesses, expr->span);
        if (witnesses.len > 0) expr->witnesses = arena_copy(infer->arena, &witnesses, sizeof witnesses);
    }
}

static void fill_types(Infer *infer, uint32_t generalised) {
    VEC_EACH (it, infer->exprs) {
        Expr *expr = *it;
        expr->type = finish_type(infer, expr->type, generalised, expr->span);
        bool is_global = expr->kind == EXPR_GLOBAL || expr->kind == EXPR_FUN_PTR;
        TypeList args = is_global                  ? expr->as.global.type_args
                        : expr->kind == EXPR_LOCAL ? expr->as.local.type_args
                                                   : (TypeList){};
        VEC_EACH (arg, args)
            *arg = finish_type(infer, *arg, generalised, expr->span);
    }
    VEC_EACH (pattern, infer->patterns)
        (*pattern)->type = finish_type(infer, (*pattern)->type, generalised, (*pattern)->span);
    VEC_EACH (local, infer->locals) {
        (*local)->type = finish_type(infer, (*local)->type, generalised, (*local)->span);
        (*local)->first_type_param += generalised;
        // The names that inference makes up are numbers.
        if ((*local)->name && (*local)->name->text[0] >= '0' && (*local)->name->text[0] <= '9')
            (*local)->name = nullptr;
    }
    VEC_EACH (it, infer->lambdas) {
        Lambda *lambda = *it;
        VEC_EACH (param, lambda->params)
            param->type = finish_type(infer, param->type, generalised, param->span);
        lambda->result = finish_type(infer, lambda->result, generalised, lambda->span);
        lambda->effect = finish_type(infer, lambda->effect, generalised, lambda->span);
    }
}

// Discarded values

static bool only_computes(const Expr *expr) {
    if (expr->kind != EXPR_CALL)
        return expr->kind == EXPR_LITERAL || expr->kind == EXPR_FIELD || expr->kind == EXPR_CONSTRUCT
               || expr->kind == EXPR_UPDATE
               || (expr->kind == EXPR_LOCAL && expr->as.local.local->kind != LOCAL_FUNCTION);
    const Type *arrow = expr->as.call.callee->type;
    for (uint32_t i = 0; i < expr->as.call.args.len; i++, arrow = function_result(arrow))
        if (arrow->mode == MODE_INOUT || arrow->mode == MODE_SINK || function_effect(arrow)->has_io)
            return false;
    return true;
}

static bool is_decrement(const Infer *infer, const Expr *expr) {
    bool is_place = expr->kind == EXPR_LOCAL || expr->kind == EXPR_FIELD || expr->kind == EXPR_INDEX
                    || (expr->kind == EXPR_GLOBAL && expr->as.global.definition->kind == DEFINITION_STATIC);
    if (!is_place || !type_is_number(expr->type)) return false;
    Text text = span_text(infer->checker->program->context->sources, expr->span);
    return has_prefix(text.bytes + text.len, "--");
}

// In Haskell, `let greet = putStrLn "hi"` names an action, and `greet` runs it.
static void check_idle(Infer *infer, const Expr *value) {
    if (infer->failed || value->kind != EXPR_LOCAL || infer->definition->purpose != PURPOSE_CODE) return;
    const Local *local = value->as.local.local;
    if (local->kind != LOCAL_VALUE || !local->name
        || span_expansion(infer->checker->program->context->sources, value->span))
        return;
    Diag *diag =
        diag_warning(infer->checker->diags, "idle-statement", value->span, "this statement does nothing");
    diag_label(diag, local->span, "`%s` is a value, which was computed once", local->name->text);
    diag_help(diag, "an action that runs at each use is a function: `let %s () = ...`, and then `%s ()`",
              local->name->text, local->name->text);
}

static void check_discard(Infer *infer, Discard discard) {
    const Expr *value = discard.value;
    while (value->kind == EXPR_BLOCK)
        value = value->as.block.result;
    const Type *type = value->type;
    if (type->data == infer->items->result) {
        Diag *diag =
            INFER_ERROR(infer, "must-use", value->span, "this `Result` is discarded, and its error with it");
        diag_help(diag, "handle it with `case` or `try`, or pass it to `ignore`");
    } else if (discard.is_explicit || type->has_error) {
        return;
    } else if (type == infer->builtin->unit) {
        check_idle(infer, value);
    } else if (type->kind == TYPE_FUNCTION) {
        uint32_t missing = type_arrows(type);
        Diag *diag =
            INFER_ERROR(infer, "must-use", value->span, "this function is discarded without being called");
        diag_help(diag, "it needs %u more argument%s", missing, plural(missing));
    } else if (!infer->failed && (only_computes(value) || is_decrement(infer, value))) {
        Diag *diag = diag_warning(infer->checker->diags, "unused-value", value->span,
                                  "this value is computed and then discarded");
        if (type == infer->builtin->boolean)
            diag_note(diag, "`==` and `/=` compare; `:=` assigns, as in `n := n / 2`");
        if (discard.lacks_else) diag_note(diag, "an `if` without `else` gives no value");
        if (value->kind == EXPR_CALL && value->as.call.args.len > 0 && type->data && !type_is_number(type)
            && type != infer->builtin->boolean && VEC_LAST(value->as.call.args)->type == type)
            diag_note(diag, "the call gives a new value, and leaves its argument as it was");
        diag_help(diag, is_decrement(infer, value) ? "`--` starts a comment; write `x -= 1` to subtract one"
                                                   : "use it, or say that it is not needed with `let _ =`");
    }
}

// Borrows

// Whether a function within `declared` takes a borrow and gives a type variable that stands for a function.
// Code that calls it would apply it in part, without knowing.
static bool hides_parameters(const Type *declared, TypeList args, bool borrows) {
    if (declared->kind == TYPE_PARAM)
        return borrows && declared->index < args.len && args.items[declared->index]->kind == TYPE_FUNCTION;
    if (!declared->has_param) return false;
    bool continues = declared->kind == TYPE_FUNCTION
                     && (!function_effect(declared)->has_io || function_effect(declared)->has_open_effect)
                     && (borrows || declared->mode == MODE_INOUT);
    for (uint32_t i = 0; i < declared->args.len; i++)
        if (hides_parameters(declared->args.items[i], args, continues && i == 1)) return true;
    return false;
}

static bool receives_hidden_parameters(const Expr *expr) {
    if (expr->kind == EXPR_CONSTRUCT) {
        VEC_EACH (field, expr->type->data->constructors.items[expr->as.construct.tag].fields)
            if (hides_parameters(field->type, expr->type->args, false)) return true;
    } else if (expr->kind == EXPR_GLOBAL) {
        for (const Type *type = expr->as.global.definition->scheme.type; type->kind == TYPE_FUNCTION;
             type = function_result(type))
            if (hides_parameters(function_param(type), expr->as.global.type_args, false)) return true;
    }
    return false;
}

// A field that several constructors have lies in no one place, and a `unique` value is changed only in place.
static void check_changed_fields(Infer *infer, const Expr *expr) {
    const Expr *part = expr->kind == EXPR_ASSIGN  ? expr->as.assign.place
                       : expr->kind == EXPR_INOUT ? expr->as.operand
                                                  : nullptr;
    const DataDecl *data =
        expr->kind == EXPR_UPDATE && expr->type->data->is_unique ? expr->type->data : nullptr;
    for (; part && (part->kind == EXPR_FIELD || part->kind == EXPR_INDEX || part->kind == EXPR_CUT);
         part = part->as.part.base)
        if (part->kind == EXPR_FIELD && part->as.part.base->type->data->constructors.len > 1)
            data = part->as.part.base->type->data;
    if (!data || data->constructors.len == 1) return;
    Diag *diag = INFER_ERROR(infer, "not-a-place", expr->span,
                             "`%s` has several constructors, so its fields cannot be changed this way",
                             data->name->text);
    diag_help(diag, "name the field within `case &value of`, and change it there");
    if (!data->is_unique) diag_help(diag, "or replace the whole: `value := value { field = ... }`");
}

static void check_use(Infer *infer, const Expr *expr) {
    check_changed_fields(infer, expr);
    if (receives_hidden_parameters(expr)) {
        Diag *diag = INFER_ERROR(infer, "escaping-borrow", expr->span,
                                 "here a function with an `inout` parameter would be applied in part");
        diag_help(diag, "pass a lambda that gives it all of its arguments");
    }
    bool calls_pointer = expr->kind == EXPR_GLOBAL && expr->as.global.definition->foreign.is_indirect;
    if (expr->kind != EXPR_FUN_PTR && !calls_pointer) return;
    if (calls_pointer && VEC_LAST(expr->as.global.type_args)->kind == TYPE_FUNCTION)
        INFER_ERROR(infer, "ffi-type", expr->span,
                    "`FunPtr.call` needs all of this function's arguments here");
    FfiProblem problem =
        ffi_check_stored(infer->types, calls_pointer ? function_param(expr->type) : expr->type);
    if (problem.type)
        ffi_report(errors_at(infer, expr->span), problem, infer->definition->scheme.params, expr->span);
    else if (!calls_pointer)
        definition_widen(infer->checker, (Definition *)expr->as.global.definition,
                         type_arrows(expr->type->args.items[0]));
}

static void note_template_locals(const Infer *infer) {
    Checker *checker = infer->checker;
    VEC_EACH (local, infer->locals)
        if ((*local)->name && span_expansion(checker->program->context->sources, (*local)->span))
            map_put(checker->arena, &checker->template_locals,
                    map_key_pair((*local)->span.source, (*local)->name->id), *local);
}

void infer_finish(Infer *infer, uint32_t generalised) {
    finish_actions(infer);
    finish_literals(infer);
    find_witnesses(infer);
    fill_types(infer, generalised);
    if (infer->failed) advise_on_misreadings(infer);
    probe_see_body(infer);
    note_template_locals(infer);
    finish_ghost_code(infer);
    unused_report_locals(infer);
    VEC_EACH (discard, infer->discards)
        check_discard(infer, *discard);
    VEC_EACH (expr, infer->exprs)
        if (!infer->failed) check_use(infer, *expr);
}
