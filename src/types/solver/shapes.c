// The constructs that mean different things at different types: fields, indexing, `try`, and the literals for
// lists, strings and characters.
#include "types/editor/probing.h"
#include "types/infer/infer.h"

#include <inttypes.h>

static const char *show_subject(const Wanted *wanted) {
    return show_type(wanted->infer, wanted->generics, wanted->subject);
}

// What depends on a faulty construct says nothing more.
static void abandon(const Wanted *wanted) {
    wanted->infer->failed = true;
    if (wanted->other) unify(wanted->infer, wanted->other, wanted->infer->builtin->error);
}

// The first constructor that has the field, or that lacks it. Null if there is none.
static const Constructor *first_constructor(const DataDecl *data, Symbol name, bool has_field) {
    uint32_t position;
    VEC_EACH (constructor, data->constructors)
        if (constructor_find_field(constructor, name, &position) == has_field) return constructor;
    return nullptr;
}

static void report_unknown_field(Infer *infer, const DataDecl *data, const Constructor *constructor,
                                 const AstName *name) {
    infer->failed = true;
    if (data->broken) return;
    bool is_named = constructor && has_named_fields(constructor);
    const Constructor *owner = first_constructor(data, name->symbol, true);
    Diag *diag = INFER_ERROR(infer, "unknown-field", name->span, "`%s` has no field `%s`",
                             (constructor && (is_named || owner) ? constructor->name : data->name)->text,
                             name->symbol->text);
    if (owner) {
        diag_help(diag, "`%s` has it: tell the constructors apart with a pattern, as in `%s { %s }`",
                  owner->name->text, owner->name->text, name->symbol->text);
    } else if (is_named) {
        Suggestion nearest = {.wanted = name->symbol->text};
        VEC_EACH (field, constructor->fields)
            suggestion_offer(&nearest, field->name->text);
        diag_suggest(diag, name->span, nearest.best);
    } else if (data->module && data->module->standard) {
        names_advise_operation(infer->checker, diag, infer->module, data->name, *name);
    } else {
        diag_help(diag, "its fields have no names: take it apart with a pattern");
    }
}

bool record_find_field(Infer *infer, const Constructor *constructor, const AstName *name,
                       uint32_t *position) {
    probe_see_field(infer, name->span, constructor);
    mention_field(infer->checker, constructor->data, name);
    if (constructor_find_field(constructor, name->symbol, position)) return true;
    report_unknown_field(infer, constructor->data, constructor, name);
    return false;
}

static bool refuse_hidden(Infer *infer, const Constructor *constructor, const AstName *name,
                          uint32_t position) {
    const DataDecl *data = constructor->fields.items[position].type->data;
    if (!data || !data->hider) return false;
    Diag *diag = INFER_ERROR(infer, "hidden-type", name->span, "the type of the field `%s` is hidden",
                             name->symbol->text);
    diag_help(diag, "open it with the pattern `%s { %s }`, and build a new `%s` to replace it",
              constructor->name->text, name->symbol->text, constructor->name->text);
    return true;
}

// Every constructor must have the field, at one type. `position` is that in the first.
static bool find_common_field(Infer *infer, const DataDecl *data, const AstName *name, uint32_t *position) {
    if (data->constructors.len == 0) {
        report_unknown_field(infer, data, nullptr, name);
        return false;
    }
    const Constructor *first = data->constructors.items;
    if (!record_find_field(infer, first, name, position) || refuse_hidden(infer, first, name, *position))
        return false;
    for (const Constructor *other = first + 1; other < first + data->constructors.len; other++) {
        uint32_t there;
        if (!record_find_field(infer, other, name, &there) || refuse_hidden(infer, other, name, there))
            return false;
        if (other->fields.items[there].type == first->fields.items[*position].type) continue;
        Diag *diag = INFER_ERROR(infer, "type-mismatch", name->span,
                                 "the field `%s` has one type in `%s` and another in `%s`",
                                 name->symbol->text, first->name->text, other->name->text);
        diag_help(diag, "tell the constructors apart with a pattern");
        return false;
    }
    return true;
}

static bool sees_fields(const Infer *infer, const DataDecl *data) {
    return (data->is_public && !data->is_abstract) || data->module == infer->module
           || (infer->module->standard && data->module->standard);
}

// A template sees what its macro's module does.
static bool is_in_own_template(const Wanted *wanted, const DataDecl *data) {
    const Checker *checker = wanted->infer->checker;
    const MacroExpansion *expansion = span_expansion(checker->program->context->sources, wanted->span);
    return expansion && map_get(&checker->modules_by_source, expansion->home) == data->module;
}

static bool try_field(Wanted *wanted, const Type *record) {
    Infer *infer = wanted->infer;
    const DataDecl *data = record->data;
    if (!data || data->builtin || data->is_tuple) {
        Diag *diag = INFER_ERROR(infer, "unknown-field", wanted->span, "`%s` has no field `%s`",
                                 show_subject(wanted), wanted->name->text);
        if (record->kind == TYPE_FUNCTION)
            diag_help(diag, "to compose functions, put spaces around the dot");
        else if (data && data->builtin)
            names_advise_operation(infer->checker, diag, infer->module, data->name,
                                   (AstName){.symbol = wanted->name, .span = wanted->span});
        return false;
    }
    if (!find_common_field(infer, data, &(AstName){.symbol = wanted->name, .span = wanted->span},
                           wanted->field))
        return false;
    if (!sees_fields(infer, data) && !is_in_own_template(wanted, data)) {
        Diag *diag = INFER_ERROR(infer, "private-name", wanted->span,
                                 "the fields of `%s` are private to the module `%s`", data->name->text,
                                 data->module->name->text);
        diag_help(diag, "use the functions that `%s` offers", data->module->name->text);
        return false;
    }
    const Type *field = constructor_field(infer, data->constructors.items, record, *wanted->field);
    // A field may be written as well as read, so its type must be exact.
    if (unify(infer, field, wanted->other) == UNIFY_OK) return true;
    INFER_ERROR(infer, "type-mismatch", wanted->span, "the field `%s` has the type `%s`, but is used as `%s`",
                wanted->name->text, show_type(infer, wanted->generics, field),
                show_type(infer, wanted->generics, wanted->other));
    return false;
}

static bool expect_elements(const Wanted *wanted, const Type *element) {
    Infer *infer = wanted->infer;
    if (unify(infer, element, wanted->other) == UNIFY_OK) return true;
    INFER_ERROR(infer, "type-mismatch", wanted->span, "the elements of `%s` are used as `%s`",
                show_subject(wanted), show_type(infer, wanted->generics, wanted->other));
    return false;
}

static bool try_index(Wanted *wanted, const Type *collection) {
    Infer *infer = wanted->infer;
    if (type_element(collection)) return expect_elements(wanted, type_element(collection));
    Diag *diag =
        INFER_ERROR(infer, "type-mismatch", wanted->span, "`%s` cannot be indexed", show_subject(wanted));
    diag_note(diag, "only an `Array`, a `Slice` and a `Fixed` can be");
    if (collection->kind == TYPE_FUNCTION) diag_help(diag, "to pass a list, put a space before the bracket");
    if (collection == infer->checker->builtin->string)
        diag_help(diag,
                  "index its bytes with `(toBytes text)[i]`, or its characters after `Array.from text`");
    else if (collection->kind == TYPE_DATA)
        diag_help(diag, "a list, a map and a queue each have a `get`, which gives a `Maybe`");
    return false;
}

static bool try_elements(Wanted *wanted, const Type *collection) {
    Infer *infer = wanted->infer;
    if (collection->data != infer->items->list && !type_element(collection)) {
        INFER_ERROR(infer, "type-mismatch", wanted->span, "expected `%s`, found a list",
                    show_subject(wanted));
        return false;
    }
    const Type *length = type_number(infer->types, wanted->count);
    if (type_builtin(collection) == BUILTIN_FIXED
        && unify(infer, collection->args.items[0], length) != UNIFY_OK) {
        INFER_ERROR(infer, "type-mismatch", wanted->span, "expected `%s`, found %u element%s",
                    show_subject(wanted), wanted->count, plural(wanted->count));
        return false;
    }
    return expect_elements(wanted, VEC_LAST(collection->args));
}

static bool try_text(Wanted *wanted, const Type *type) {
    Infer *infer = wanted->infer;
    const BuiltinTypes *builtin = infer->builtin;
    if (wanted->kind == WANTED_ASCII)
        return type == builtin->u8 || expect_type(infer, builtin->character, type, wanted->span);
    if (type->data == builtin->slice && unify(infer, type, builtin->bytes) == UNIFY_OK) return true;
    return expect_type(infer, builtin->string, type, wanted->span);
}

static bool may_fail(const Infer *infer, const Type *type) {
    return type->data == infer->items->maybe || type->data == infer->items->result;
}

// The same kind of failure, around another value.
static const Type *rewrap(Infer *infer, const Type *wrapper, const Type *value) {
    TypeList args = type_list_copy(infer->arena, wrapper->args);
    VEC_LAST(args) = value;
    return type_with_args(infer->types, wrapper, args);
}

static bool try_unwrap(Wanted *wanted, const Type *operand) {
    Infer *infer = wanted->infer;
    if (!may_fail(infer, operand)) {
        INFER_ERROR(infer, "type-mismatch", wanted->span,
                    "`try` takes a `Result` or a `Maybe`, but this is `%s`", show_subject(wanted));
        return false;
    }
    const Type *failure = rewrap(infer, operand, fresh_type(infer));
    if (unify(infer, failure, wanted->result) == UNIFY_OK)
        return expect_type(infer, VEC_LAST(operand->args), wanted->other, wanted->span);
    Diag *diag = INFER_ERROR(
        infer, "type-mismatch", wanted->span, "this `try` may return `%s`, but the function returns `%s`",
        show_type(infer, wanted->generics, failure), show_type(infer, wanted->generics, wanted->result));
    diag_help(diag, "handle the failure with `case`, or convert it to one that the function returns");
    return false;
}

// An unknown applied to an element type, as `f a` is, has no shape yet either.
static const Type *blocker_of(const Type *type) {
    const Type *head = type->kind == TYPE_APPLY ? type->args.items[0] : type;
    return head->kind == TYPE_UNKNOWN ? head : nullptr;
}

static bool try_known(Wanted *wanted, const Type *subject) {
    switch (wanted->kind) {
    case WANTED_ELEMENTS:
        return try_elements(wanted, subject);
    case WANTED_FIELD:
        return try_field(wanted, subject);
    case WANTED_TEXT:
    case WANTED_ASCII:
        return try_text(wanted, subject);
    case WANTED_INDEX:
        return try_index(wanted, subject);
    case WANTED_TRY:
        return try_unwrap(wanted, subject);
    case WANTED_INSTANCE:
    case WANTED_EFFECT:
        break;
    }
    internal_error("wanted %d is no shape", (int)wanted->kind);
}

void shape_try(Wanted *wanted) {
    const Type *subject = resolve(wanted->infer, wanted->subject);
    if (blocker_of(subject))
        wanted_wait(wanted, blocker_of(subject));
    else if (subject->kind == TYPE_ERROR || !try_known(wanted, subject))
        abandon(wanted);
}

// Defaults

static bool is_indexed(const Wanted *wanted, const Type *unknown) {
    VEC_EACH (waiter, unknown_of(wanted->infer, unknown)->waiters)
        if ((*waiter)->kind == WANTED_INDEX) return true;
    return false;
}

static bool has_common_field(const DataDecl *data, Symbol name) {
    return data->constructors.len > 0 && !first_constructor(data, name, false);
}

// The one record of the user's that has the field.
static const Type *only_record(const Wanted *wanted) {
    Infer *infer = wanted->infer;
    const DataDecl *found = nullptr;
    Program *program = infer->checker->program;
    map_put(infer->checker->arena, &program->reads.searchers, map_key(infer->module), infer->module);
    VEC_EACH (module, program->modules) {
        if ((*module)->standard && *module != infer->module) continue;
        VEC_EACH (data, (*module)->data) {
            if (!sees_fields(infer, *data) || !has_common_field(*data, wanted->name)) continue;
            if (found) return nullptr;
            found = *data;
        }
    }
    return found ? fresh_data(infer, found) : nullptr;
}

static const Type *default_for(const Wanted *wanted, const Type *unknown) {
    Infer *infer = wanted->infer;
    const BuiltinTypes *builtin = infer->builtin;
    switch (wanted->kind) {
    case WANTED_ELEMENTS:
        return fresh_data(infer, is_indexed(wanted, unknown) ? builtin->array : infer->items->list);
    case WANTED_FIELD:
        return only_record(wanted);
    case WANTED_TEXT:
        return is_indexed(wanted, unknown) ? builtin->bytes : builtin->string;
    case WANTED_ASCII:
        return builtin->character;
    case WANTED_INDEX:
        return fresh_data(infer, builtin->array);
    default: {
        const Type *result = resolve(infer, wanted->result);
        return may_fail(infer, result) ? rewrap(infer, result, fresh_type(infer)) : nullptr;
    }
    }
}

void shape_default(Wanted *wanted) {
    Infer *infer = wanted->infer;
    const Type *subject = resolve(infer, wanted->subject);
    const Type *chosen = blocker_of(subject) ? default_for(wanted, blocker_of(subject)) : nullptr;
    if (chosen) expect_type(infer, chosen, subject, wanted->span);
    wanted_try(wanted);
    if (wanted->settled) return;
    wanted->settled = true;
    if (!infer->failed) {
        const char *what =
            wanted->kind == WANTED_FIELD ? "which record has this field" : "what this `try` unwraps";
        Diag *diag = INFER_ERROR(infer, "ambiguous-type", wanted->span, "nothing says %s", what);
        diag_help(diag, "give the function a signature, or write the type, as in `(x :: T)`");
    }
    abandon(wanted);
}
