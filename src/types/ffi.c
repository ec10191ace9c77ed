#include "types/ffi.h"

typedef struct {
    Types *types;
    Map seen; // Types that cross, or are being checked: a callback may mention its own record.
} Crossing;

static FfiProblem check_signature(Crossing *crossing, const Type *type, FfiDirection direction);
static FfiProblem check_stored(Crossing *crossing, const Type *type);

static FfiProblem refuse(const Type *type, const char *reason, const char *help) {
    return (FfiProblem){.type = type, .reason = reason, .help = help};
}

static FfiProblem check_fields(Crossing *crossing, const Type *type) {
    const Constructor *constructor = type->data->constructors.items;
    if (constructor->fields.len == 0)
        return refuse(type, "it is empty, and C has no empty struct", "give it a field");
    for (uint32_t i = 0; i < written_field_count(constructor); i++) {
        FfiProblem problem = check_stored(crossing, type_field(crossing->types, type, 0, i));
        if (!problem.type) continue;
        if (!problem.field) {
            problem.field = &constructor->fields.items[i];
            problem.holder = type->data;
        }
        return problem;
    }
    return (FfiProblem){};
}

static FfiProblem check_declared(Crossing *crossing, const Type *type) {
    const DataDecl *data = type->data;
    AstRepr repr = data->attributes.repr;
    if (type == types_builtin(crossing->types)->boolean || repr.tag_bits
        || (repr.word_bits && !data->is_refined) || data->broken)
        return (FfiProblem){};
    if (data->is_refined)
        return refuse(type, "C would not keep the refinements of its fields",
                      "pass a record without them, and check its values");
    if (data->is_tuple)
        return refuse(type, "a tuple has no layout in C", "declare a record with `#[repr(C)]`");
    if (data->boxed)
        return refuse(type, "it lives in nodes that have no promised layout",
                      "pass a `RawPtr` or a record with `#[repr(C)]`");
    if (data->constructors.len == 1 && (repr.c || repr.transparent || repr.packed))
        return check_fields(crossing, type);
    const char *help = "describe what C sees with a record that has `#[repr(C)]`";
    if (data->module && !data->module->standard)
        help = data->constructors.len == 1
                   ? "add `#[repr(C)]` to its declaration"
                   : "if its constructors have no fields, add `#[repr(u8)]` or a wider one";
    return refuse(type, "its layout is not promised", help);
}

static FfiProblem check_stored(Crossing *crossing, const Type *type) {
    if (type->has_error || map_get(&crossing->seen, type->id)) return (FfiProblem){};
    map_put(types_arena(crossing->types), &crossing->seen, type->id, type);
    if (type->kind == TYPE_FUNCTION)
        return refuse(type, "a function may be a closure", "pass a `FunPtr`, made with `FunPtr.of`");
    if (type->kind != TYPE_DATA)
        return refuse(type, "C needs to know its type", "name a particular type, or pass a `RawPtr`");
    switch (type->data->builtin) {
    case BUILTIN_INTEGER:
    case BUILTIN_FLOAT:
    case BUILTIN_CHAR:
    case BUILTIN_RAW_PTR:
        return (FfiProblem){};
    case BUILTIN_FUN_PTR:
        if (type->args.items[0]->kind != TYPE_FUNCTION)
            return refuse(type, "it must point to a function", "write `FunPtr (() -> IO a)`");
        return check_signature(crossing, type->args.items[0], FFI_EXPORT);
    case BUILTIN_FIXED:
        if (type->args.items[0]->kind != TYPE_NUMBER || type->args.items[0]->index == 0)
            return refuse(type, "C needs a length above zero", "write the length as a number");
        return check_stored(crossing, type_element(type));
    case BUILTIN_OPAQUE:
        return refuse(type, "it is opaque, so its size is unknown", "pass a `RawPtr` to it");
    case BUILTIN_CAPABILITY:
    case BUILTIN_LANES:
    case BUILTIN_MASK:
        return refuse(type, "it has a meaning only where a target has been detected",
                      "pass the elements in a slice");
    case BUILTIN_STRING:
    case BUILTIN_ARRAY:
    case BUILTIN_SLICE:
    case BUILTIN_CELL:
        return refuse(type, "it holds an allocation, which C cannot see here", "use a `RawPtr` and a length");
    case BUILTIN_NONE:
        break;
    }
    return check_declared(crossing, type);
}

static bool is_box(const Type *type) {
    return type->kind == TYPE_DATA && type->data->is_box;
}

static FfiProblem check_value(Crossing *crossing, const Type *type) {
    if (type == types_builtin(crossing->types)->unit) return (FfiProblem){};
    if (type_builtin(type) != BUILTIN_FIXED) return check_stored(crossing, type);
    return refuse(type, "C passes no array by value",
                  "pass it as `Ref r` or `inout`, or within a `#[repr(C)]` record");
}

static FfiProblem check_parameter(Crossing *crossing, const Type *type, Mode mode, FfiDirection direction) {
    Builtin builtin = type_builtin(type);
    if (builtin == BUILTIN_STRING && mode != MODE_INOUT) return (FfiProblem){};
    if (direction == FFI_IMPORT && (builtin == BUILTIN_ARRAY || builtin == BUILTIN_SLICE))
        return check_stored(crossing, type_element(type));
    if (direction == FFI_IMPORT && is_box(type) && mode != MODE_INOUT)
        return check_stored(crossing, type->args.items[0]);
    return mode == MODE_INOUT || mode == MODE_REF ? check_stored(crossing, type)
                                                  : check_value(crossing, type);
}

static FfiProblem check_signature(Crossing *crossing, const Type *type, FfiDirection direction) {
    for (uint32_t arrows = type_arrows(type); arrows > 0; arrows--, type = function_result(type)) {
        FfiProblem problem = check_parameter(crossing, function_param(type), type->mode, direction);
        if (problem.type) return problem;
    }
    if (direction == FFI_IMPORT && type_builtin(type) == BUILTIN_STRING) return (FfiProblem){};
    return check_value(crossing, type);
}

FfiProblem ffi_check_signature(Types *types, const Type *type, FfiDirection direction) {
    return check_signature(&(Crossing){.types = types}, type, direction);
}

FfiProblem ffi_check_stored(Types *types, const Type *type) {
    return check_stored(&(Crossing){.types = types}, type);
}

void ffi_report(Diags *diags, FfiProblem problem, NameList names, Span span) {
    const char *shown = type_show(diags->arena, problem.type, names);
    Diag *diag = diag_error(diags, "ffi-type", span, "`%s` cannot cross to C: %s", shown, problem.reason);
    if (problem.field && problem.field->name)
        diag_label(diag, problem.field->span, "it is the field `%s` of `%s`", problem.field->name->text,
                   problem.holder->name->text);
    else if (problem.field)
        diag_label(diag, problem.field->span, "it is a field of `%s`", problem.holder->name->text);
    const DataDecl *data = problem.type->data;
    if (data && data->module && !data->module->standard)
        diag_label(diag, data->span, "`%s` is declared here", data->name->text);
    diag_help(diag, "%s", problem.help);
}
