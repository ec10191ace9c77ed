#include "cheader/names.h"
#include "cheader/writer.h"
#include "types/ffi.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <utf8proc.h>

enum { LINE_WIDTH = 120 };

// Names

static bool is_among(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    return false;
}

// Keywords, and what the module itself must be able to name.
static bool is_reserved(const char *name) {
    return is_among(
        " _ break case continue deriving do else for if in let main of pub return then try var where while"
        " Bool Bytes F32 F64 False Fixed FunPtr I8 I16 I32 I64 IO Isize Mut RawPtr Ref String True U8 U16 "
        "U32 U64 Usize ",
        name);
}

const char *claim_name(Writer *writer, Map *taken, const char *name, bool is_type) {
    if (is_type) name += strspn(name, "_");
    char *changed =
        arena_format(writer->arena, "%s%s", is_type && !isalpha((unsigned char)*name) ? "C" : "", name);
    for (char *at = changed; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '\'') *at = '_';
    *changed = (char)(is_type ? toupper(*changed) : tolower(*changed));
    const char *unused = changed;
    for (uint32_t count = 1; is_reserved(unused) || *name_entry(writer->arena, taken, unused); count++)
        unused = count == 1 ? arena_format(writer->arena, "%s'", changed)
                            : arena_format(writer->arena, "%s'%u", changed, count);
    *name_entry(writer->arena, taken, unused) = writer;
    return unused;
}

static const char *name_of(Writer *writer, const CDecl *decl) {
    const char *name = map_get(&writer->names, map_key(decl));
    bool is_type = decl->kind == C_DECL_TYPEDEF;
    if (!name) name = claim_name(writer, is_type ? &writer->types : &writer->values, decl->name, is_type);
    map_put(writer->arena, &writer->names, map_key(decl), name);
    return name;
}

void leave_out(Writer *writer, const char *name, const char *reason) {
    VEC_PUSH(writer->arena, &writer->left_out, arena_format(writer->arena, "%s: %s", name, reason));
}

void write_comment(Buffer *out, const char *indent, const char *comment) {
    for (const char *line = comment, *end; line; line = *end ? end + 1 : nullptr) {
        end = strchrnul(line, '\n');
        buffer_format(out, "%s--%s%.*s\n", indent, end > line ? " " : "", (int)(end - line), line);
    }
}

// Types

static bool is_new(Writer *writer, const void *item) {
    bool was_absent = !map_get(&writer->written, map_key(item));
    map_put(writer->arena, &writer->written, map_key(item), item);
    return was_absent;
}

static const char *atom(Writer *writer, const char *type) {
    return strchr(type, ' ') ? arena_format(writer->arena, "(%s)", type) : type;
}

static const char *number_type(Writer *writer, const CType *type) {
    return arena_format(writer->arena, "%c%" PRIu64,
                        type->kind == C_FLOAT ? 'F'
                        : type->is_signed     ? 'I'
                                              : 'U',
                        8 * type->size);
}

// The typedefs of <stdint.h> and <stddef.h> are Cinch's own types.
static const char *standard_type(Writer *writer, const CType *type) {
    if (type->kind != C_INTEGER || !type->alias) return nullptr;
    const char *name = type->alias->name + strspn(type->alias->name, "_");
    if (is_among(" size_t ssize_t ptrdiff_t intptr_t uintptr_t ", name))
        return type->is_signed ? "Isize" : "Usize";
    return is_among(" int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t ", name)
               ? number_type(writer, type)
               : nullptr;
}

// Why no call can pass or return it, or null.
static const char *passing_obstacle(Writer *writer, const CType *type) {
    if (type->is_va_list) return "it takes a `va_list`";
    if (type->kind != C_OTHER && (type->kind != C_RECORD || record_can_be_passed(writer, type->record)))
        return nullptr;
    return arena_format(writer->arena, "Cinch cannot pass `%s` by value",
                        type->record && !*type->record->tag ? "its struct" : type->spelling);
}

static const char *function_obstacle(Writer *writer, const CType *function) {
    if (function->kind != C_FUNCTION) return "it has another calling convention";
    if (function->is_variadic) return "it is variadic: import it for each list of arguments";
    if (function->lacks_prototype) return "its parameters are not declared";
    const char *obstacle = passing_obstacle(writer, function->target);
    VEC_EACH (param, function->params)
        if (!obstacle) obstacle = passing_obstacle(writer, *param);
    return obstacle;
}

// A `char` is a byte in memory, but its sign decides how a register holds it.
static const char *passed_type(Writer *writer, const CType *type) {
    return type->is_char ? number_type(writer, type) : stored_type(writer, type);
}

static CWords function_parts(Writer *writer, const CType *function, bool is_import) {
    CWords parts = {};
    VEC_EACH (it, function->params) {
        const CType *param = *it;
        bool is_string =
            is_import && param->kind == C_POINTER && param->target->is_char && param->target->is_const;
        VEC_PUSH(writer->arena, &parts, is_string ? "borrow String" : passed_type(writer, param));
    }
    if (!parts.len && !is_import) VEC_PUSH(writer->arena, &parts, "()");
    VEC_PUSH(writer->arena, &parts,
             arena_format(writer->arena, "IO %s", atom(writer, passed_type(writer, function->target))));
    return parts;
}

static const char *pointer_type(Writer *writer, const CType *target) {
    if (target->kind == C_FUNCTION && !function_obstacle(writer, target)) {
        Buffer text = {.arena = writer->arena};
        CWords parts = function_parts(writer, target, false);
        VEC_EACH (part, parts)
            buffer_format(&text, "%s%s", text.len ? " -> " : "FunPtr (", *part);
        buffer_byte(&text, ')');
        return text.bytes;
    }
    const char *stored = stored_type(writer, target);
    if (!stored && target->kind == C_ARRAY) return pointer_type(writer, target->target);
    return arena_format(writer->arena, "RawPtr %s", stored ? atom(writer, stored) : "()");
}

static const char *unaliased_type(Writer *writer, const CType *type) {
    switch (type->kind) {
    case C_VOID:
        return "()";
    case C_BOOL:
        return "Bool";
    case C_INTEGER:
        if (type->is_long) return type->is_signed ? "Isize" : "Usize";
        return type->is_char ? "U8" : number_type(writer, type);
    case C_FLOAT:
        return number_type(writer, type);
    case C_POINTER:
        return pointer_type(writer, type->target);
    case C_ARRAY: {
        const char *element = type->size ? stored_type(writer, type->target) : nullptr;
        return element
                   ? arena_format(writer->arena, "Fixed %" PRIu64 " %s", type->length, atom(writer, element))
                   : nullptr;
    }
    case C_RECORD:
        if (is_new(writer, type->record))
            VEC_PUSH(writer->arena, &writer->needed, (CDecl){C_DECL_TAG, .type = type});
        return record_name(writer, type->record, "Unnamed");
    case C_FUNCTION:
    case C_OTHER:
        break;
    }
    return nullptr;
}

static bool has_form(const CType *type) {
    if (type->kind == C_ARRAY) return type->size && has_form(type->target);
    return type->kind != C_FUNCTION && type->kind != C_OTHER;
}

// Whether it is Cinch's own type, or the name that its record has.
static bool needs_no_alias(Writer *writer, const CDecl *alias) {
    CType named = *alias->type;
    named.alias = alias;
    return standard_type(writer, &named) || (named.record && named.record->alias == alias);
}

const char *stored_type(Writer *writer, const CType *type) {
    const CDecl *alias = type->alias;
    if (!alias || !has_form(type)) return unaliased_type(writer, type);
    if (standard_type(writer, type)) return standard_type(writer, type);
    if (alias->name[0] == '_' || needs_no_alias(writer, alias)) return stored_type(writer, alias->type);
    if (is_new(writer, alias))
        VEC_PUSH(writer->arena, &writer->needed, (CDecl){C_DECL_TYPEDEF, .type = type});
    return name_of(writer, alias);
}

// Declarations. Each gives its text, or null and an obstacle.

static const char *string_literal(Writer *writer, const char *text) {
    Buffer out = {.arena = writer->arena};
    buffer_byte(&out, '"');
    for (utf8proc_ssize_t size = 0; *text; text += size) {
        utf8proc_int32_t code = 0;
        size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
        if (size <= 0) return nullptr;
        if (code == '"' || code == '\\') buffer_byte(&out, '\\');
        if (code >= ' ' && code <= '~')
            buffer_byte(&out, *text);
        else
            buffer_format(&out, "\\u{%X}", (unsigned)code);
    }
    buffer_byte(&out, '"');
    return out.bytes;
}

// The fewest digits that read back as the same number.
static const char *float_literal(Writer *writer, double real, bool is_single) {
    if (!isfinite(real)) return isnan(real) ? "0.0 / 0.0" : real < 0 ? "-1.0 / 0.0" : "1.0 / 0.0";
    const char *text = nullptr;
    for (int digits = 1; !text || (is_single ? strtof(text, nullptr) : strtod(text, nullptr)) != real;
         digits++)
        text = arena_format(writer->arena, "%.*g", digits, real);
    int whole = (int)strcspn(text, ".e");
    return text[whole] == '.' ? text : arena_format(writer->arena, "%.*s.0%s", whole, text, text + whole);
}

static const char *constant_value(Writer *writer, const CDecl *decl) {
    const CType *type = decl->type;
    if (decl->text) return string_literal(writer, decl->text);
    if (type->kind == C_BOOL) return decl->bits ? "True" : "False";
    if (type->kind == C_FLOAT) return float_literal(writer, decl->real, type->size == sizeof(float));
    uint64_t bits = decl->bits & UINT64_MAX >> (64 - 8 * type->size);
    if (type->kind == C_POINTER)
        return arena_format(writer->arena, "%.6s.fromAddress 0x%" PRIX64, pointer_type(writer, type->target),
                            bits);
    return type->is_signed && !type->is_char ? arena_format(writer->arena, "%" PRId64, (int64_t)decl->bits)
                                             : arena_format(writer->arena, "%" PRIu64, bits);
}

static const char *obstacle_to(Writer *writer, const CDecl *decl) {
    if (decl->obstacle) return decl->obstacle;
    if (decl->kind == C_DECL_TYPEDEF && !has_form(decl->type))
        return decl->type->kind == C_FUNCTION ? "it is a function's type, so each pointer to it is a `FunPtr`"
                                              : "Cinch has no such type";
    if (decl->kind == C_DECL_CONSTANT && decl->text && !string_literal(writer, decl->text))
        return "its text is not UTF-8";
    if (decl->kind != C_DECL_FUNCTION && decl->kind != C_DECL_VARIABLE) return nullptr;
    for (const char *at = decl->symbol; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_') return "its symbol cannot be written";
    if (has_prefix(decl->symbol, "cinch_")) return "its symbol belongs to the runtime";
    if (ffi_returns_twice(decl->symbol)) return "it returns twice";
    return decl->kind == C_DECL_FUNCTION ? function_obstacle(writer, decl->type) : nullptr;
}

static void write_import(Writer *writer, const CDecl *decl) {
    Buffer *out = &writer->out;
    bool is_variable = decl->kind == C_DECL_VARIABLE, is_checked = writer->options.is_checked;
    const char *name = name_of(writer, decl);
    const char *entity =
        arena_format(writer->arena, "%s%s%s%s", is_checked ? writer->options.header : "",
                     is_checked ? " " : "", is_variable ? "&" : "", is_checked ? decl->name : decl->symbol);
    CWords parts = is_variable ? (CWords){} : function_parts(writer, decl->type, true);
    if (is_variable)
        VEC_PUSH(writer->arena, &parts,
                 pointer_type(writer, decl->type->kind == C_ARRAY ? decl->type->target : decl->type));
    size_t line = out->len;
    buffer_string(out, "pub foreign import ccall ");
    if (strcmp(entity, name) != 0) buffer_format(out, "\"%s\" ", entity);
    buffer_string(out, name);
    VEC_EACH (part, parts) {
        if (out->len - line + strlen(" -> ") + strlen(*part) > LINE_WIDTH) {
            line = out->len + 1;
            buffer_string(out, "\n ");
        }
        buffer_format(out, " %s %s", part == parts.items ? "::" : "->", *part);
    }
    buffer_byte(out, '\n');
}

static void write_declaration(Writer *writer, const CDecl *decl) {
    Buffer *out = &writer->out;
    buffer_byte(out, '\n');
    write_comment(out, "", decl->comment);
    if (decl->kind == C_DECL_TYPEDEF) {
        buffer_format(out, "pub type %s = %s\n", name_of(writer, decl), stored_type(writer, decl->type));
    } else if (decl->kind == C_DECL_CONSTANT) {
        const char *name = name_of(writer, decl);
        buffer_format(out, "pub %s :: %s\n", name, decl->text ? "String" : stored_type(writer, decl->type));
        buffer_format(out, "%s = %s\n", name, constant_value(writer, decl));
    } else {
        write_import(writer, decl);
    }
}

// C keeps for itself the names that start with two underscores, and the macros that start with one.
static bool is_chosen(const Writer *writer, const CDecl *decl) {
    VEC_EACH (prefix, writer->options.prefixes)
        if (has_prefix(decl->name, *prefix)) return true;
    return !writer->options.prefixes.len && decl->is_own
           && !has_prefix(decl->name, decl->is_macro ? "_" : "__");
}

// Writing one may add more.
static void write_needed(Writer *writer) {
    for (uint32_t i = 0; i < writer->needed.len; i++) {
        CDecl needed = writer->needed.items[i];
        if (needed.kind == C_DECL_TAG)
            write_record(writer, needed.type->record);
        else
            write_declaration(writer, needed.type->alias);
    }
    writer->needed.len = 0;
}

static void write_chosen(Writer *writer, const CDecl *decl) {
    if (decl->kind == C_DECL_TAG || (decl->kind == C_DECL_TYPEDEF && needs_no_alias(writer, decl)))
        stored_type(writer, decl->type);
    else if (decl->kind != C_DECL_TYPEDEF || is_new(writer, decl))
        write_declaration(writer, decl);
    write_needed(writer);
}

Bindings bindgen(Arena *arena, const CHeader *header, BindgenOptions options) {
    Writer writer = {arena, options, {.arena = arena}};
    buffer_format(&writer.out, "-- The declarations of %s for %s, written by `cinch bindgen`.\n",
                  options.header, options.target);
    Vec(const CDecl *) chosen = {};
    VEC_EACH (it, header->decls) {
        const CDecl *decl = *it;
        if (!is_chosen(&writer, decl)) continue;
        const char *obstacle = obstacle_to(&writer, decl);
        if (obstacle)
            leave_out(&writer, decl->name, obstacle);
        else
            VEC_PUSH(arena, &chosen, decl);
        // A name that needs no change has the first claim to it.
        if (!obstacle && decl->kind != C_DECL_TAG && decl->kind != C_DECL_TYPEDEF
            && islower((unsigned char)*decl->name))
            name_of(&writer, decl);
    }
    VEC_EACH (decl, chosen)
        write_chosen(&writer, *decl);
    if (writer.left_out.len) buffer_string(&writer.out, "\n-- Left out:\n");
    VEC_EACH (line, writer.left_out)
        buffer_format(&writer.out, "--   %s\n", *line);
    return (Bindings){buffer_text(&writer.out), writer.left_out, chosen.len};
}
