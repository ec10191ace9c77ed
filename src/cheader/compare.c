#include "cheader/compare.h"

#include "base/suggest.h"

#include <inttypes.h>

// Each function gives the first difference, in words, or null if there is none.
typedef struct {
    Arena *arena;
    Types *types;
    Layouts *layouts;
    NameList names;
    Map assumed; // Pairs of records that agree, or are being compared: one may point to itself.
} Comparison;

static const char *compare_stored(Comparison *it, const Type *type, const CType *c);
static const char *compare_function(Comparison *it, const Type *type, const CType *c,
                                    const ForeignSignature *foreign);

static const char *show(const Comparison *it, const Type *type) {
    return type_show(it->arena, type, it->names);
}

static const char *differ(const Comparison *it, const Type *type, const CType *c) {
    const char *fitting =
        c->kind == C_INTEGER
            ? arena_format(it->arena, ", which is `%c%" PRIu64 "`", c->is_signed ? 'I' : 'U', 8 * c->size)
        : c->kind == C_FLOAT ? arena_format(it->arena, ", which is `F%" PRIu64 "`", 8 * c->size)
                             : "";
    return arena_format(it->arena, "`%s` stands for C's `%s`%s", show(it, type), c->spelling, fitting);
}

static const char *within(const Comparison *it, const char *where, const char *difference) {
    return difference ? arena_format(it->arena, "in %s, %s", where, difference) : nullptr;
}

static bool is_unit(const Comparison *it, const Type *type) {
    return type == types_builtin(it->types)->unit;
}

static bool is_bytes(const Comparison *it, const Type *type) {
    return type_builtin(type) == BUILTIN_FIXED && type_element(type) == types_builtin(it->types)->u8;
}

static const char *compare_target(Comparison *it, const Type *target, const CType *c) {
    if (c->kind == C_VOID || is_unit(it, target) || !layout_is_sized(layout_of(it->layouts, target)))
        return type_builtin(target) == BUILTIN_OPAQUE && c->kind != C_VOID && c->kind != C_RECORD
                   ? differ(it, target, c)
                   : nullptr;
    // A pointer to an array is one to its first element.
    if (c->kind != C_ARRAY && type_builtin(target) == BUILTIN_FIXED
        && layout_of(it->layouts, target)->size != c->size)
        return compare_target(it, type_element(target), c);
    if (c->kind == C_ARRAY && type_builtin(target) != BUILTIN_FIXED)
        return compare_target(it, target, c->target);
    return c->kind == C_RECORD && !c->size ? nullptr
                                           : within(it, "what it points to", compare_stored(it, target, c));
}

static bool overlaps(const CField *field, const FieldLayout *place) {
    return field->first_bit < 8 * (place->offset + place->layout->size)
           && 8 * place->offset < field->first_bit + field->bit_count;
}

// Each named bit-field of C's must lie where one of the record's does.
static const char *compare_bits(Comparison *it, const Type *type, const FieldLayout *place,
                                const CRecord *record) {
    bool is_any = false;
    VEC_EACH (field, record->fields) {
        if (!*field->name || !field->is_bit_field || !overlaps(field, place)) continue;
        bool is_there = false;
        VEC_EACH (bits, type->data->constructors.items[0].fields)
            is_there |= 8 * place->offset + bits->first_bit == field->first_bit
                        && bits->bit_count == field->bit_count;
        is_any |= is_there;
        if (!is_there && !record->is_union)
            return arena_format(it->arena, "`%s` has no field at the bits of C's `%s`", show(it, type),
                                field->name);
    }
    return is_any ? nullptr
                  : arena_format(it->arena, "C has no bit-field like those of `%s`", show(it, type));
}

// What overlaps only bit-fields or padding may be any integers.
static const char *compare_field(Comparison *it, const Type *type, const FieldLayout *place,
                                 const CRecord *record, bool *matched) {
    const char *difference = nullptr;
    for (uint32_t i = 0; i < record->fields.len; i++) {
        const CField *field = &record->fields.items[i];
        if (field->is_bit_field || !overlaps(field, place)) continue;
        const char *found =
            field->first_bit == 8 * place->offset
                ? compare_stored(it, type, field->type)
                : arena_format(it->arena, "it lies at offset %" PRIu64 ", but C's `%s` at %" PRIu64,
                               place->offset, field->name, field->first_bit / 8);
        if (!found) {
            matched[i] = true;
            return nullptr;
        }
        if (!difference) difference = found;
    }
    if (difference && !record->is_union) return difference;
    if (type_is_bits(type)) return compare_bits(it, type, place, record);
    if (is_bytes(it, type) || (type_builtin(type) == BUILTIN_INTEGER && !difference)) return nullptr;
    return difference ? difference : "C has no field there";
}

static const char *compare_fields(Comparison *it, const Type *type, const CType *c) {
    const Layout *layout = layout_of(it->layouts, type);
    const Constructor *constructor = type->data->constructors.items;
    bool *matched = ARENA_ARRAY(it->arena, bool, c->record->fields.len);
    for (uint32_t i = 0; i < written_field_count(constructor); i++) {
        const char *difference = compare_field(it, type_field(it->types, type, 0, i),
                                               &layout->variants[0].fields.items[i], c->record, matched);
        Symbol name = constructor->fields.items[i].name;
        if (difference)
            return within(
                it,
                arena_format(it->arena, "the field `%s` of `%s`", name ? name->text : "_", show(it, type)),
                difference);
    }
    for (uint32_t i = 0; i < c->record->fields.len && !c->record->is_union; i++) {
        const CField *field = &c->record->fields.items[i];
        if (!matched[i] && !field->is_bit_field && field->bit_count)
            return arena_format(it->arena, "`%s` lacks C's field `%s`", show(it, type), field->name);
    }
    return nullptr;
}

static const char *compare_record(Comparison *it, const Type *type, const CType *c) {
    const Layout *layout = layout_of(it->layouts, type);
    if (c->kind != C_RECORD || c->record->is_union != type_is_union(type)) return differ(it, type, c);
    if (layout->size != c->size || layout->align != c->align)
        return arena_format(it->arena,
                            "`%s` has %" PRIu64 " bytes and is aligned to %" PRIu64
                            ", but C's `%s` has %" PRIu64 " and is aligned to %" PRIu64,
                            show(it, type), layout->size, layout->align, c->spelling, c->size, c->align);
    uint64_t pair = hash_combine(map_key(c->record), type->id);
    if (map_get(&it->assumed, pair)) return nullptr;
    map_put(it->arena, &it->assumed, pair, c);
    const char *difference = compare_fields(it, type, c);
    if (difference) map_put(it->arena, &it->assumed, pair, nullptr);
    return difference;
}

static const char *compare_stored(Comparison *it, const Type *type, const CType *c) {
    if (type->kind != TYPE_DATA) return differ(it, type, c);
    const Layout *layout = layout_of(it->layouts, type);
    const DataDecl *data = type->data;
    AstRepr repr = data->attributes.repr;
    bool is_integer = c->kind == C_INTEGER && c->size == layout->size, agrees = false;
    if (data->builtin == BUILTIN_INTEGER) {
        agrees = (is_integer && (c->is_signed == data->is_signed || c->is_char || c->is_enum))
                 || (c->kind == C_BOOL && layout->size == 1);
    } else if (data->builtin == BUILTIN_CHAR || repr.tag_bits) {
        agrees = is_integer;
    } else if (data->builtin == BUILTIN_FLOAT) {
        agrees = c->kind == C_FLOAT && c->size == layout->size;
    } else if (type == types_builtin(it->types)->boolean) {
        agrees = c->kind == C_BOOL;
    } else if (data->builtin == BUILTIN_RAW_PTR && c->kind == C_POINTER) {
        return compare_target(it, type->args.items[0], c->target);
    } else if (data->builtin == BUILTIN_FUN_PTR && c->kind == C_POINTER) {
        if (c->target->kind == C_FUNCTION)
            return within(it, "the function that it points to",
                          compare_function(it, type->args.items[0], c->target, &(ForeignSignature){}));
        agrees = c->target->kind == C_VOID;
    } else if (data->builtin == BUILTIN_FIXED) {
        // Bytes may stand for whatever Cinch cannot name.
        agrees = layout->size == c->size && is_bytes(it, type);
        if (!agrees && c->kind == C_ARRAY && c->length == layout->length)
            return compare_stored(it, type_element(type), c->target);
    } else if (repr.word_bits) {
        if (c->kind == C_RECORD && c->size == layout->size)
            return compare_bits(it, type, &(FieldLayout){layout}, c->record);
        agrees = is_integer;
    } else if (repr.transparent) {
        return compare_stored(it, type_field(it->types, type, 0, 0), c);
    } else if (repr.c || repr.packed) {
        return compare_record(it, type, c);
    }
    return agrees ? nullptr : differ(it, type, c);
}

static const char *compare_passed(Comparison *it, const Type *type, Mode mode, const CType *c) {
    Builtin builtin = type_builtin(type);
    if (is_unit(it, type)) return c->kind == C_VOID ? nullptr : differ(it, type, c);
    bool has_elements = builtin == BUILTIN_ARRAY || builtin == BUILTIN_SLICE,
         is_box = type->data && type->data->is_box;
    if (builtin != BUILTIN_STRING && !has_elements && !is_box && mode != MODE_INOUT && mode != MODE_REF)
        return compare_stored(it, type, c);
    if (c->kind != C_POINTER)
        return arena_format(it->arena, "`%s` is passed as a pointer, but C has `%s`", show(it, type),
                            c->spelling);
    if (builtin != BUILTIN_STRING)
        return compare_target(it,
                              has_elements ? type_element(type)
                              : is_box     ? type->args.items[0]
                                           : type,
                              c->target);
    return c->target->kind == C_VOID || (c->target->kind == C_INTEGER && c->target->size == 1)
               ? nullptr
               : differ(it, type, c);
}

static const char *compare_function(Comparison *it, const Type *type, const CType *c,
                                    const ForeignSignature *foreign) {
    if (c->is_variadic != foreign->variadic)
        return c->is_variadic ? "C's parameters end in `...`, and these do not"
                              : "C's parameters do not end in `...`";
    const char *difference = nullptr;
    uint32_t count = 0;
    for (uint32_t i = 0; type->kind == TYPE_FUNCTION; i++, type = function_result(type)) {
        if ((foreign->variadic && i >= foreign->fixed_params)
            || (is_unit(it, function_param(type)) && type->mode != MODE_INOUT && type->mode != MODE_REF))
            continue;
        if (count++ < c->params.len && !difference)
            difference =
                within(it, arena_format(it->arena, "parameter %u", count),
                       compare_passed(it, function_param(type), type->mode, c->params.items[count - 1]));
    }
    if (count != c->params.len && !c->lacks_prototype)
        return arena_format(it->arena, "it has %u parameter%s, but C's has %u", count, plural(count),
                            c->params.len);
    return difference ? difference
                      : within(it, "the result", compare_passed(it, type, MODE_BORROW, c->target));
}

static const CDecl *find_symbol(Diags *diags, const CHeader *header, const Definition *import) {
    Suggestion nearest = {.wanted = import->symbol->text};
    VEC_EACH (decl, header->decls)
        if ((*decl)->kind != C_DECL_TAG && (*decl)->kind != C_DECL_TYPEDEF
            && symbol_is(import->symbol, (*decl)->name))
            return *decl;
    VEC_EACH (decl, header->decls)
        if ((*decl)->symbol) suggestion_offer(&nearest, (*decl)->name);
    Diag *diag = diag_error(diags, "ffi-mismatch", import->span, "`%s` does not declare `%s`",
                            import->foreign.header, import->symbol->text);
    if (nearest.best) diag_help(diag, "did you mean `%s`?", nearest.best);
    diag_help(diag, "name the header that does, or define the macro that it needs, such as `-D_GNU_SOURCE`");
    return nullptr;
}

const CDecl *cheader_compare(Diags *diags, Types *types, Layouts *layouts, const CHeader *header,
                             const Definition *import) {
    const CDecl *decl = find_symbol(diags, header, import);
    if (!decl) return nullptr;
    Comparison it = {diags->arena, types, layouts, import->scheme.params};
    const Type *type = type_erase_effects(types, import->scheme.type);
    const char *difference =
        decl->obstacle                   ? decl->obstacle
        : decl->kind == C_DECL_CONSTANT  ? "it is a constant, which has no symbol"
        : import->foreign.is_address     ? compare_target(&it, type->args.items[0], decl->type)
        : decl->kind == C_DECL_VARIABLE  ? "it is a variable: import its address, with `&` before the name"
        : decl->type->kind != C_FUNCTION ? "it has another calling convention"
                                         : compare_function(&it, type, decl->type, &import->foreign);
    if (!difference) return decl;
    Diag *diag = diag_error(diags, "ffi-mismatch", import->span, "`%s` does not match `%s` in `%s`",
                            import->name->text, decl->name, import->foreign.header);
    diag_primary(diag, "%s", difference);
    if (decl->obstacle || !decl->symbol) {
        diag_note(diag, "it is defined at %s", decl->place);
        diag_help(diag, "use it from a function in a C file, and import that");
    } else {
        diag_note(diag, "%s declares it as `%s`", decl->place, decl->type->spelling);
        diag_help(diag, "`cinch bindgen %s --only %s` prints an import that fits", import->foreign.header,
                  decl->name);
    }
    return nullptr;
}
