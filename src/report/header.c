#include "report/header.h"

#include "report/layout.h"
#include "report/printable.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

// The keywords of C and C++, and what the included headers and common compilers define.
static const char RESERVED[] = "NULL alignas alignof and and_eq asm assert auto bitand bitor bool break case "
                               "catch char char16_t char32_t char8_t "
                               "class co_await co_return co_yield compl complex concept const const_cast "
                               "consteval constexpr constinit continue "
                               "decltype default delete do double dynamic_cast else enum errno explicit "
                               "export extern false float for friend goto "
                               "i386 if inline int int16_t int32_t int64_t int8_t linux long mutable "
                               "namespace new noexcept not not_eq nullptr "
                               "offsetof operator or or_eq private protected ptrdiff_t public register "
                               "reinterpret_cast requires restrict return "
                               "short signed size_t sizeof static static_assert static_cast stderr stdin "
                               "stdout struct switch template this "
                               "thread_local throw true try typedef typeid typename typeof typeof_unqual "
                               "uint16_t uint32_t uint64_t uint8_t union "
                               "unix unsigned using virtual void volatile wchar_t while xor xor_eq ";

typedef enum { UNDEFINED, DEFINING, DEFINED } Progress;

// A type that the header gives a name.
typedef struct {
    const Type *type;
    const char *name;
    Progress progress;
} Named;

typedef struct {
    Arena *arena;
    const Program *program;
    const BuiltinTypes *builtin;
    Layouts *layouts;
    Map reserved, taken; // Sets of symbols; the second is C's file scope.
    Map named;           // By type.
    Vec(Named *) pending;
    Buffer declarations, definitions, functions;
} Header;

static const char *declare(Header *header, const Type *type, const char *inner);

static uint64_t name_key(const Header *header, const char *name) {
    return map_key(symbol_of(header->program->context->symbols, name));
}

// Adds to `scope` an identifier that is as near to `wanted` as C allows.
static const char *claim_name(Header *header, Map *scope, const char *wanted) {
    Buffer name = {.arena = header->arena};
    for (const char *at = wanted; *at; at++)
        if (isalnum((unsigned char)*at) || *at == '_')
            buffer_byte(&name, *at);
        else if (!name.len || name.bytes[name.len - 1] != '_')
            buffer_byte(&name, '_');
    while (map_get(&header->reserved, name_key(header, name.bytes))
           || map_get(scope, name_key(header, name.bytes)))
        buffer_byte(&name, '_');
    map_put(header->arena, scope, name_key(header, name.bytes), name.bytes);
    return name.bytes;
}

static const Layout *layout_in(const Header *header, const Type *type) {
    return layout_of(header->layouts, type);
}

static bool has_c_layout(const DataDecl *data) {
    const AstRepr *repr = &data->attributes.repr;
    return !data->boxed
           && (repr->c || repr->transparent || repr->packed || repr->tag_bits || repr->word_bits);
}

// A wrapper is its field under another name, except that C cannot pass an array by value.
static bool is_alias(const Header *header, const Type *type) {
    if (!type->data->attributes.repr.transparent || !layout_is_sized(layout_in(header, type))) return false;
    const Type *field = type_field(header->program->types, type, 0, 0);
    return type_builtin(field) != BUILTIN_FIXED && layout_in(header, field)->size;
}

// C sees an enumeration, or a record of bit-fields, as its word.
static bool is_integer(const Type *type) {
    return type->data->attributes.repr.tag_bits || type_is_bits(type);
}

static const char *keyword_of(const Type *type) {
    return type_is_union(type) ? "union" : "struct";
}

static Named *find_named(Header *header, const Type *type) {
    Named *named = map_get(&header->named, map_key(type));
    if (named) return named;
    const char *name = claim_name(header, &header->taken, type_show(header->arena, type, (NameList){}));
    named = ARENA_NEW(header->arena, Named, type, name);
    map_put(header->arena, &header->named, map_key(type), named);
    if (!is_integer(type) && !is_alias(header, type))
        buffer_format(&header->declarations, "typedef %s %s %s;\n", keyword_of(type), name, name);
    return named;
}

static void assert_layout(Header *header, Buffer *out, const Named *named) {
    const Layout *layout = layout_in(header, named->type);
    buffer_format(out,
                  "static_assert(sizeof(%s) == %" PRIu64 " && alignof(%s) == %" PRIu64
                  ", \"the layout of %s\");\n",
                  named->name, layout->size, named->name, layout->align, named->name);
}

static void define_enumeration(Header *header, Buffer *out, const Named *named) {
    const DataDecl *data = named->type->data;
    buffer_format(out, "typedef uint%u_t %s;\nenum {\n", data->attributes.repr.tag_bits, named->name);
    VEC_EACH (constructor, data->constructors) {
        const char *name = arena_format(header->arena, "%s_%s", named->name, constructor->name->text);
        buffer_format(out, "    %s = %u,\n", claim_name(header, &header->taken, name),
                      layout_key(layout_in(header, named->type), constructor->tag));
    }
    buffer_string(out, "};\n");
    assert_layout(header, out, named);
}

static const char *aligned_to(const Header *header, uint32_t align) {
    return align ? arena_format(header->arena, " __attribute__((aligned(%u)))", align) : "";
}

static void define_members(Header *header, Buffer *out, Buffer *assertions, const Named *named) {
    const Variant *variant = layout_in(header, named->type)->variants;
    const uint32_t *order = fields_by_offset(header->arena, variant);
    Map members = {};
    for (uint32_t i = 0; i < variant->fields.len; i++) {
        const Field *field = &named->type->data->constructors.items[0].fields.items[order[i]];
        const FieldLayout *place = &variant->fields.items[order[i]];
        const Type *type = type_field(header->program->types, named->type, 0, order[i]);
        if (order[i] == written_field_count(named->type->data->constructors.items)) continue;
        if (!place->layout->size && type_builtin(type) != BUILTIN_FIXED) continue;
        const char *name = claim_name(
            header, &members, field->name ? field->name->text : arena_format(header->arena, "_%u", order[i]));
        buffer_format(out, "    %s%s;\n", declare(header, type, name),
                      aligned_to(header, field->attributes.repr.align));
        buffer_format(assertions,
                      "static_assert(offsetof(%s, %s) == %" PRIu64 ", \"the offset of %s.%s\");\n",
                      named->name, name, place->offset, named->name, name);
    }
}

static void define_struct(Header *header, Buffer *out, const Named *named) {
    const AstRepr *repr = &named->type->data->attributes.repr;
    Buffer assertions = {.arena = header->arena};
    if (repr->packed) buffer_format(out, "#pragma pack(push, %u)\n", repr->packed);
    buffer_format(out, "%s%s %s {\n", keyword_of(named->type), aligned_to(header, repr->align), named->name);
    define_members(header, out, &assertions, named);
    buffer_string(out, repr->packed ? "};\n#pragma pack(pop)\n" : "};\n");
    assert_layout(header, out, named);
    buffer_append(out, buffer_text(&assertions));
}

// The types that this one holds are defined while it is being written, and so come before it.
static void define(Header *header, Named *named) {
    const Type *type = named->type;
    if (named->progress != UNDEFINED || !has_c_layout(type->data)
        || !layout_is_sized(layout_in(header, type)))
        return;
    named->progress = DEFINING;
    Buffer out = {.arena = header->arena};
    if (type_is_bits(type)) {
        buffer_format(&out, "typedef uint%u_t %s;\n", type->data->attributes.repr.word_bits, named->name);
    } else if (is_integer(type)) {
        define_enumeration(header, &out, named);
    } else if (is_alias(header, type)) {
        buffer_format(&out, "typedef %s;\n",
                      declare(header, type_field(header->program->types, type, 0, 0), named->name));
        assert_layout(header, &out, named);
    } else {
        define_struct(header, &out, named);
    }
    // Another header may hold the same definition. One that differs gets another guard, and so C's error.
    const char *guard =
        arena_format(header->arena, "CINCH_%s_%016" PRIX64, named->name, hash_string(out.bytes));
    buffer_format(&header->definitions, "\n#ifndef %s\n#define %s\n%s#endif\n", guard, guard, out.bytes);
    named->progress = DEFINED;
}

static const char *with_specifier(const Header *header, const char *specifier, const char *inner) {
    return arena_format(header->arena, "%s%s%s", specifier, inner[0] ? " " : "", inner);
}

// Behind a pointer a struct needs only its name, so its definition can wait: that is how types come to
// recurse.
static const char *declare_target(Header *header, const Type *type, const char *inner) {
    Builtin builtin = type_builtin(type);
    if (builtin == BUILTIN_FIXED) return declare_target(header, type_element(type), inner);
    if (type->kind != TYPE_DATA || type == header->builtin->unit)
        return with_specifier(header, "void", inner);
    if (builtin != BUILTIN_OPAQUE && !has_c_layout(type->data)) {
        bool scalar = type == header->builtin->boolean
                      || (layout_is_sized(layout_in(header, type)) && builtin != BUILTIN_NONE
                          && builtin != BUILTIN_CELL && !layout_in(header, type)->counted);
        return scalar ? declare(header, type, inner) : with_specifier(header, "void", inner);
    }
    Named *named = find_named(header, type);
    bool is_typedef = is_integer(type) || is_alias(header, type);
    if (is_typedef && named->progress == DEFINING) return with_specifier(header, "void", inner);
    if (is_typedef)
        define(header, named);
    else if (named->progress == UNDEFINED)
        VEC_PUSH(header->arena, &header->pending, named);
    return with_specifier(header, named->name, inner);
}

static const char *declare_pointer(Header *header, const Type *target, bool read_only, const char *inner) {
    while (type_builtin(target) == BUILTIN_FIXED)
        target = type_element(target);
    Builtin builtin = type_builtin(target);
    if (read_only && (builtin == BUILTIN_RAW_PTR || builtin == BUILTIN_FUN_PTR))
        return declare_target(header, target, arena_format(header->arena, "const *%s", inner));
    const char *declaration = declare_target(header, target, arena_format(header->arena, "*%s", inner));
    return read_only ? arena_format(header->arena, "const %s", declaration) : declaration;
}

// A function's parameters and result may be structs that are not defined yet.
static const char *declare_passed(Header *header, const Type *type, const char *inner) {
    bool is_named = type->kind == TYPE_DATA && has_c_layout(type->data);
    return (is_named ? declare_target : declare)(header, type, inner);
}

static const char *declare_parameter(Header *header, Mode mode, const Type *type) {
    Builtin builtin = type_builtin(type);
    // Nothing else may reach what is lent for writing. Compilers of both C and C++ know this spelling.
    const char *qualifier = mode == MODE_INOUT ? "__restrict" : "";
    if (builtin == BUILTIN_ARRAY || builtin == BUILTIN_SLICE)
        return declare_pointer(header, type_element(type), mode != MODE_INOUT, qualifier);
    if (builtin != BUILTIN_STRING && (mode == MODE_INOUT || mode == MODE_REF))
        return declare_pointer(header, type, mode == MODE_REF, qualifier);
    return declare_passed(header, type, "");
}

static const char *declare_function(Header *header, const Type *type, const char *inner) {
    Buffer parameters = {.arena = header->arena};
    for (; type->kind == TYPE_FUNCTION; type = function_result(type)) {
        if (function_param(type) == header->builtin->unit) continue;
        buffer_format(&parameters, "%s%s", parameters.len ? ", " : "",
                      declare_parameter(header, type->mode, function_param(type)));
    }
    return declare_passed(
        header, type,
        arena_format(header->arena, "%s(%s)", inner, parameters.len ? parameters.bytes : "void"));
}

static const char *integer_name(const Header *header, const Type *type) {
    if (type == header->builtin->usize) return "size_t";
    if (type == header->builtin->isize) return "ptrdiff_t";
    return arena_format(header->arena, "%sint%u_t", type->data->is_signed ? "" : "u", type->data->bits);
}

static const char *declare_data(Header *header, const Type *type, const char *inner) {
    if (type == header->builtin->unit) return with_specifier(header, "void", inner);
    if (type == header->builtin->boolean) return with_specifier(header, "bool", inner);
    Named *named = find_named(header, type);
    define(header, named);
    return with_specifier(header, named->name, inner);
}

// C's declaration of `inner`, a declarator or nothing, as a value of `type`.
static const char *declare(Header *header, const Type *type, const char *inner) {
    switch (type_builtin(type)) {
    case BUILTIN_INTEGER:
        return with_specifier(header, integer_name(header, type), inner);
    case BUILTIN_FLOAT:
        return with_specifier(header, type->data->bits == 32 ? "float" : "double", inner);
    case BUILTIN_CHAR:
        return with_specifier(header, "uint32_t", inner);
    case BUILTIN_STRING:
        return arena_format(header->arena, "const char *%s", inner);
    case BUILTIN_ARRAY:
    case BUILTIN_SLICE:
        return declare_pointer(header, type_element(type), true, inner);
    case BUILTIN_FIXED:
        return declare(header, type_element(type),
                       arena_format(header->arena, "%s[%" PRIu64 "]", inner, type->args.items[0]->index));
    case BUILTIN_RAW_PTR:
        return declare_pointer(header, type->args.items[0], false, inner);
    case BUILTIN_FUN_PTR:
        return declare_function(header, type->args.items[0], arena_format(header->arena, "(*%s)", inner));
    case BUILTIN_NONE:
    case BUILTIN_CELL:
    case BUILTIN_CAPABILITY:
    case BUILTIN_LANES:
    case BUILTIN_MASK:
    case BUILTIN_OPAQUE:
        break;
    }
    return declare_data(header, type, inner);
}

typedef struct {
    const Definition *definition;
    const char *name;
} Export;

typedef Vec(Export) ExportList;

// Functions claim their names before any type does, since theirs are symbols.
static ExportList find_exports(Header *header) {
    ExportList exports = {};
    VEC_EACH (module, header->program->modules) {
        VEC_EACH (it, (*module)->definitions) {
            if ((*it)->kind == DEFINITION_FUNCTION && (*it)->symbol && *it != header->program->main)
                VEC_PUSH(header->arena, &exports,
                         (Export){*it, claim_name(header, &header->taken, (*it)->symbol->text)});
        }
    }
    return exports;
}

static void declare_export(Header *header, Export export) {
    const Definition *definition = export.definition;
    const char *declaration = declare_function(header, definition->scheme.type, export.name);
    Buffer *out = &header->functions;
    bool is_action = definition->scheme.effect == header->builtin->io;
    buffer_format(out, "\n// %s :: %s%s\n", printable(header->arena, definition->name->text),
                  is_action ? "IO " : "",
                  type_show(header->arena, definition->scheme.type, definition->scheme.params));
    if (definition->attributes.no_return.present) buffer_string(out, "__attribute__((__noreturn__)) ");
    buffer_string(out, declaration);
    if (!symbol_is(definition->symbol, export.name))
        buffer_format(out, " __asm__(\"%s\")", definition->symbol->text);
    buffer_string(out, ";\n");
}

static void reserve_words(Header *header) {
    for (const char *word = RESERVED; *word; word = strchr(word, ' ') + 1) {
        Symbol symbol = symbol_intern(header->program->context->symbols, (Text){word, strcspn(word, " ")});
        map_put(header->arena, &header->reserved, map_key(symbol), word);
    }
}

void header_write(Buffer *out, const Program *program) {
    Arena *arena = out->arena;
    Header header = {arena,
                     program,
                     types_builtin(program->types),
                     layouts_create(arena, program->types, program->target),
                     .declarations.arena = arena,
                     .definitions.arena = arena,
                     .functions.arena = arena};
    reserve_words(&header);
    ExportList exports = find_exports(&header);
    VEC_EACH (data, program->root->data) {
        if ((*data)->is_public && !(*data)->params.len && has_c_layout(*data))
            declare(&header, type_data(program->types, *data, (TypeList){}), "");
    }
    VEC_EACH (export, exports) {
        declare_export(&header, *export);
    }
    for (uint32_t i = 0; i < header.pending.len; i++)
        define(&header, header.pending.items[i]);

    buffer_format(
        out, "// The C interface of the Cinch module %s, for %s. Generated by `cinch build --emit header`.\n",
        program->root->name->text, program->target->name);
    buffer_string(
        out,
        "#pragma once\n\n#include <stdalign.h>\n#include <stdbool.h>\n#include <stddef.h>\n#include "
        "<stdint.h>\n\n"
        "#ifdef __cplusplus\nextern \"C\" {\n#elif __STDC_VERSION__ < 202311L && !defined static_assert\n"
        "#define static_assert _Static_assert\n#endif\n");
    if (header.declarations.len) buffer_format(out, "\n%s", header.declarations.bytes);
    buffer_append(out, buffer_text(&header.definitions));
    buffer_append(out, buffer_text(&header.functions));
    buffer_string(out, "\n#ifdef __cplusplus\n}\n#endif\n");
}
