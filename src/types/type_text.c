// Types as text for people, and as hashes for names.
#include "types/decl.h"

#include <inttypes.h>

enum { LONGEST_TYPE = 240, LETTERS = 26 };

// Where a type stands decides whether it needs parentheses.
typedef enum { AT_TOP, AT_PARAMETER, AT_ARGUMENT } Standing;

typedef struct {
    Buffer out;
    NameList names;
} Printer;

static void print_type(Printer *printer, const Type *type, Standing standing);

static void print_param(Printer *printer, uint64_t index) {
    if (index < printer->names.len)
        buffer_string(&printer->out, printer->names.items[index]->text);
    else if (index < LETTERS)
        buffer_byte(&printer->out, (char)('a' + index));
    else
        buffer_format(&printer->out, "t%" PRIu64, index);
}

static void print_function(Printer *printer, const Type *type) {
    static const char *const prefixes[] = {
        [MODE_BORROW] = "", [MODE_REF] = "Ref r ", [MODE_INOUT] = "inout ", [MODE_SINK] = "sink "};
    buffer_string(&printer->out, prefixes[type->mode]);
    print_type(printer, function_param(type), type->mode == MODE_REF ? AT_ARGUMENT : AT_PARAMETER);
    bool is_io = function_effect(type)->has_io;
    buffer_format(&printer->out, " -> %s", effect_prefix(function_effect(type)));
    print_type(printer, function_result(type), is_io ? AT_ARGUMENT : AT_TOP);
}

static void print_list(Printer *printer, TypeList items, const char *separator, Standing standing) {
    for (uint32_t i = 0; i < items.len && printer->out.len <= LONGEST_TYPE; i++) {
        if (i > 0) buffer_string(&printer->out, separator);
        print_type(printer, items.items[i], standing);
    }
}

static bool is_whole_tuple(const Type *type) {
    return type->kind == TYPE_DATA && type->data->is_tuple && type->args.len == type->data->params.len;
}

static bool needs_parentheses(const Type *type, Standing standing) {
    if (type->kind == TYPE_FUNCTION) return standing != AT_TOP;
    return is_whole_tuple(type) || (standing == AT_ARGUMENT && type->args.len > 0);
}

static void print_bare(Printer *printer, const Type *type) {
    Buffer *out = &printer->out;
    switch (type->kind) {
    case TYPE_ERROR:
    case TYPE_UNKNOWN:
        buffer_byte(out, '_');
        return;
    case TYPE_PARAM:
        print_param(printer, type->index);
        return;
    case TYPE_NUMBER:
        buffer_format(out, "%" PRIu64, type->index);
        return;
    case TYPE_EFFECT:
        buffer_string(out, type->has_open_effect ? "IO?" : type->has_io ? "IO" : "pure");
        return;
    case TYPE_FUNCTION:
        print_function(printer, type);
        return;
    case TYPE_DATA:
        if (is_whole_tuple(type)) {
            print_list(printer, type->args, ", ", AT_TOP);
            return;
        }
        buffer_format(out, "%s%s", type->data->name->text, type->args.len > 0 ? " " : "");
        [[fallthrough]];
    case TYPE_APPLY:
        print_list(printer, type->args, " ", AT_ARGUMENT);
        return;
    }
}

static void print_type(Printer *printer, const Type *type, Standing standing) {
    if (printer->out.len > LONGEST_TYPE) return;
    bool parenthesised = needs_parentheses(type, standing);
    if (parenthesised) buffer_byte(&printer->out, '(');
    print_bare(printer, type);
    if (parenthesised && printer->out.len <= LONGEST_TYPE) buffer_byte(&printer->out, ')');
}

const char *type_show(Arena *arena, const Type *type, NameList names) {
    Printer printer = {.out = {.arena = arena}, .names = names};
    print_type(&printer, type, AT_TOP);
    if (printer.out.len > LONGEST_TYPE) buffer_string(&printer.out, "...");
    return buffer_text(&printer.out).bytes;
}

const char *constraint_show(Arena *arena, Constraint constraint, NameList names) {
    Printer printer = {.out = {.arena = arena}, .names = names};
    buffer_format(&printer.out, "%s ", constraint.class->name->text);
    print_list(&printer, constraint.args, " ", AT_ARGUMENT);
    return buffer_text(&printer.out).bytes;
}

const char *context_show(Arena *arena, ConstraintList context, NameList names) {
    Buffer out = {.arena = arena};
    VEC_EACH (constraint, context)
        buffer_format(&out, "%s%s", out.len ? ", " : "", constraint_show(arena, *constraint, names));
    return context.len ? arena_format(arena, context.len > 1 ? "(%s) => " : "%s => ", out.bytes) : "";
}

const char *scheme_show(Arena *arena, Scheme scheme) {
    Printer printer = {.out = {.arena = arena}, .names = scheme.params};
    print_type(&printer, scheme.type, scheme.effect->has_io ? AT_ARGUMENT : AT_TOP);
    return arena_format(arena, "%s%s%s%s", context_show(arena, scheme.constraints, scheme.params),
                        effect_prefix(scheme.effect), buffer_text(&printer.out).bytes,
                        printer.out.len > LONGEST_TYPE ? "..." : "");
}

static uint64_t hash_name(uint64_t hash, Symbol name) {
    return hash_combine(hash, hash_bytes(name->text, name->len));
}

uint64_t type_stable_hash(const Type *type) {
    uint64_t hash = hash_combine(map_key_pair(type->kind, type->mode), type->index);
    if (type->data) {
        const Module *module = type->data->module;
        hash = hash_name(hash, type->data->name);
        if (module && !module->standard) hash = hash_name(hash, module->name);
    }
    VEC_EACH (arg, type->args)
        hash = hash_combine(hash, type_stable_hash(*arg));
    return hash;
}
