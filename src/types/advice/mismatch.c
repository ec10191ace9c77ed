// Explaining why one type does not fit another.
#include "types/declare/written.h"
#include "types/hidden.h"
#include "types/infer/infer.h"

const char *show_type(Infer *infer, const Generics *generics, const Type *type) {
    Span span = infer->definition ? infer->definition->span : (Span){};
    return type_show(infer->arena, resolve_deep(infer, type, span), generics->names);
}

static uint32_t count_arrows(Infer *infer, const Type *type) {
    uint32_t count = 0;
    for (; type->kind == TYPE_FUNCTION; type = resolve(infer, function_result(type)))
        count++;
    return count;
}

static bool wraps(Infer *infer, const Type *wrapper, const Type *inner) {
    bool may_fail = wrapper->data == infer->items->maybe || wrapper->data == infer->items->result;
    return may_fail && inner->data && wrapper->args.len > 0
           && resolve(infer, VEC_LAST(wrapper->args))->data == inner->data;
}

// As in `mut Int`, where the word of another language has become a type variable.
static bool applies_variable_to(Infer *infer, const Type *applied, const Type *inner) {
    return applied->kind == TYPE_APPLY && resolve(infer, applied->args.items[0])->kind == TYPE_PARAM
           && inner->data && resolve(infer, VEC_LAST(applied->args))->data == inner->data;
}

static void advise(Infer *infer, Diag *diag, const Type *found, const Type *expected) {
    const BuiltinTypes *builtin = infer->builtin;
    uint32_t missing = count_arrows(infer, found);
    if (type_is_number(found) && type_is_number(expected)) {
        diag_help(diag, "numbers are never converted silently: use `%s.from`", expected->data->name->text);
    } else if (missing > 0 && expected->kind == TYPE_DATA) {
        diag_help(diag, "this is a function that still needs %u argument%s", missing, plural(missing));
    } else if (type_is_hidden(found) || type_is_hidden(expected)) {
        diag_note(diag, "each pattern that opens `%s` may find another type there",
                  (type_is_hidden(found) ? found : expected)->data->hider->name->text);
    } else if (found->kind == TYPE_PARAM || expected->kind == TYPE_PARAM) {
        diag_note(diag, "`%s` stands for whatever type a caller chooses",
                  show_type(infer, infer->generics, found->kind == TYPE_PARAM ? found : expected));
    } else if (applies_variable_to(infer, found, expected)) {
        diag_note(diag, "`%s` is a type variable, since it starts with a small letter",
                  show_type(infer, infer->generics, found->args.items[0]));
        diag_help(diag, "a parameter is borrowed without a word; write `inout T` to change it");
    } else if (wraps(infer, found, expected)) {
        diag_help(diag, "take the value out with `case`, or with `try`");
    } else if (wraps(infer, expected, found)) {
        diag_help(diag, "wrap it in `%s`", expected->data->constructors.items[1].name->text);
    } else if (found->data == builtin->array && expected->data == builtin->slice) {
        diag_help(diag, "`Array.freeze xs` makes a slice, and `borrow xs[a ..< b]` lends one");
    } else if (found == builtin->string && expected->data == infer->items->list) {
        diag_help(diag, "a string is no list: use the functions of `String`, or `String.toList`");
    } else if (type_is_number(found) && expected == builtin->boolean) {
        diag_help(diag, "a number is no condition: compare it, as in `n /= 0`");
    } else if (found == builtin->character && expected == builtin->string) {
        diag_help(diag, "a string is written in double quotes");
    } else if (expected == builtin->string && found->kind == TYPE_DATA) {
        diag_help(diag, "`show` or an interpolation, as in \"\\{x}\", turns a value into text");
    }
}

bool expect_type(Infer *infer, const Type *found, const Type *expected, Span span) {
    Unified outcome = subsume(infer, found, expected, span);
    if (outcome == UNIFY_OK) return true;
    if (outcome == UNIFY_TOO_LARGE) {
        report_type_too_large(errors_at(infer, span), span);
        infer->gave_up = true;
        return false;
    }
    const char *found_text = show_type(infer, infer->generics, found);
    const char *expected_text = show_type(infer, infer->generics, expected);
    if (infer->gave_up) return false;
    if (outcome == UNIFY_INFINITE) {
        Diag *diag = INFER_ERROR(infer, "type-mismatch", span, "this would need a type that contains itself");
        diag_primary(diag, "expected `%s`, found `%s`", expected_text, found_text);
        diag_help(diag, "look for a missing or a surplus argument; a recursive type is declared with `data`");
        return false;
    }
    if (outcome == UNIFY_UNCOVERS) {
        Diag *diag =
            INFER_ERROR(infer, "hidden-type", span, "a hidden type would leave the pattern that opens it");
        diag_primary(diag, "this has the type `%s`", found_text);
        diag_help(diag, "use the value by its methods, or pack it again with the constructor");
        return false;
    }
    Diag *diag =
        INFER_ERROR(infer, "type-mismatch", span, "expected `%s`, found `%s`", expected_text, found_text);
    diag_primary(diag, "this has the type `%s`", found_text);
    if (outcome == UNIFY_ESCAPES)
        diag_note(diag, "a type variable of a local signature, or the `t` of a detected capability, cannot "
                        "describe what is bound outside it");
    else if (outcome == UNIFY_MODES)
        diag_help(diag, "they take an argument in different ways: pass a lambda that makes the call, or "
                        "correct the signature");
    else
        advise(infer, diag, resolve(infer, found), resolve(infer, expected));
    return false;
}
