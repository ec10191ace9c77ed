#include "report/layout.h"

#include "report/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP_BYTES = 8, ROW_BYTES = 32 };

// One of the user's declarations, at its own parameters.
typedef struct {
    const DataDecl *data;
    const Layout *layout;
    uint64_t reordered_size, packed_size; // Its own size, where that `repr` is not open to it.
} Subject;

typedef Vec(Subject) SubjectList;

static Subject make_subject(const Program *program, Layouts *layouts, const DataDecl *data) {
    const Type *type = type_data(program->types, data, type_params(program->types, data->params.len));
    const Layout *layout = layout_of(layouts, type);
    Subject subject = {data, layout, layout->size, layout->size};
    if (layout->kind != LAYOUT_FLAT || layout->constructors != 1) return subject;

    AstRepr reordered = data->attributes.repr, packed = reordered;
    reordered.reorder = !reordered.c;
    packed.packed = 1;
    subject.reordered_size = layout_with_repr(layouts, type, reordered)->size;
    subject.packed_size = layout_with_repr(layouts, type, packed)->size;
    return subject;
}

static SubjectList find_subjects(const Program *program) {
    Arena *arena = program->context->arena;
    Layouts *layouts = layouts_create(arena, program->types, program->target);
    SubjectList subjects = {};
    VEC_EACH (module, program->modules) {
        if ((*module)->standard) continue;
        VEC_EACH (data, (*module)->data) {
            if ((*data)->broken) continue;
            Subject subject = make_subject(program, layouts, *data);
            if (layout_check(layouts, program->context->diags, subject.layout->type, (*data)->span))
                VEC_PUSH(arena, &subjects, subject);
        }
    }
    return subjects;
}

static void report_could_reorder(Diags *diags, const Subject *subject) {
    Diag *diag = diag_warning(diags, "could-reorder", subject->data->span,
                              "`%s` takes %" PRIu64 " bytes, and would take %" PRIu64
                              " with its fields in another order",
                              subject->data->name->text, subject->layout->size, subject->reordered_size);
    diag_note(diag,
              "fields lie in source order, each at its own alignment; `cinch layout` shows the padding");
    diag_help(diag,
              "add `#[repr(reorder)]` to let the compiler sort them, or `#[repr(C)]` to keep this order");
}

static void report_could_pack(Diags *diags, const Subject *subject) {
    Diag *diag = diag_warning(diags, "could-pack", subject->data->span,
                              "`%s` takes %" PRIu64 " bytes, and would take %" PRIu64 " without padding",
                              subject->data->name->text, subject->layout->size, subject->packed_size);
    diag_help(diag, "add `#[repr(packed)]`; fields that it leaves misaligned cannot be borrowed");
}

void layout_advise(const Program *program, bool could_pack) {
    Diags *diags = program->context->diags;
    SubjectList subjects = find_subjects(program);
    VEC_EACH (subject, subjects) {
        const AstRepr *repr = &subject->data->attributes.repr;
        if (!subject->data->is_record) continue;
        if (!repr->span.source && subject->reordered_size < subject->layout->size)
            report_could_reorder(diags, subject);
        if (could_pack && !repr->packed && subject->packed_size < subject->layout->size)
            report_could_pack(diags, subject);
    }
}

static int compare_offsets(const void *first, const void *second, void *fields) {
    uint32_t left = *(const uint32_t *)first, right = *(const uint32_t *)second;
    const FieldLayout *a = (const FieldLayout *)fields + left, *b = (const FieldLayout *)fields + right;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    if (a->layout->size != b->layout->size) return a->layout->size < b->layout->size ? -1 : 1;
    return left < right ? -1 : left > right;
}

uint32_t *fields_by_offset(Arena *arena, const Variant *variant) {
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, variant->fields.len);
    for (uint32_t i = 0; i < variant->fields.len; i++)
        order[i] = i;
    qsort_r(order, variant->fields.len, sizeof *order, compare_offsets, variant->fields.items);
    return order;
}

static const char *field_name(Arena *arena, const Constructor *constructor, uint32_t index) {
    Symbol name = constructor->fields.items[index].name;
    return name ? name->text : arena_format(arena, "%u", index);
}

static const char *field_type(Arena *arena, const Constructor *constructor, uint32_t index) {
    return type_show(arena, constructor->fields.items[index].type, constructor->data->params);
}

static bool stores_tag(const Layout *layout, uint32_t tag) {
    return layout->tagging == TAG_DIRECT || (layout->tagging == TAG_NICHE && tag != layout->untagged);
}

static uint64_t tag_value(const Layout *layout, uint32_t tag) {
    return layout->niche_start + layout_key(layout, tag);
}

static void pad_to(Arena *arena, ExtentList *extents, uint64_t offset) {
    uint64_t end = extents->len ? VEC_LAST(*extents).offset + VEC_LAST(*extents).size : 0;
    if (offset > end) VEC_PUSH(arena, extents, (Extent){end, offset - end, PADDING_SIGN, "padding"});
}

static void add_extent(Arena *arena, ExtentList *extents, Extent extent) {
    pad_to(arena, extents, extent.offset);
    VEC_PUSH(arena, extents, extent);
}

ExtentList layout_extents(Arena *arena, const Layout *layout, const Constructor *constructor) {
    ExtentList extents = {};
    if (stores_tag(layout, constructor->tag)) {
        const char *label = arena_format(arena, "tag = %" PRIu64, tag_value(layout, constructor->tag));
        add_extent(arena, &extents, (Extent){layout->tag_offset, layout->tag_size, TAG_SIGN, label});
    }
    if (type_is_bits(layout->type)) {
        add_extent(arena, &extents, (Extent){0, layout->size, 'A', "bit-fields"});
        return extents;
    }
    if (type_is_union(layout->type)) {
        Buffer names = {.arena = arena};
        uint64_t used = 0;
        for (uint32_t i = 0; i < written_field_count(constructor); i++) {
            buffer_format(&names, "%s%s :: %s", i ? " | " : "", field_name(arena, constructor, i),
                          field_type(arena, constructor, i));
            if (layout->variants[0].fields.items[i].layout->size > used)
                used = layout->variants[0].fields.items[i].layout->size;
        }
        if (used) add_extent(arena, &extents, (Extent){0, used, 'A', names.bytes});
        pad_to(arena, &extents, layout->size);
        return extents;
    }
    const Variant *variant = &layout->variants[constructor->tag];
    const uint32_t *order = fields_by_offset(arena, variant);
    for (uint32_t i = 0; i < variant->fields.len; i++) {
        const FieldLayout *field = &variant->fields.items[order[i]];
        if (!field->layout->size) continue;
        const char *label = arena_format(arena, "%s :: %s", field_name(arena, constructor, order[i]),
                                         field_type(arena, constructor, order[i]));
        add_extent(arena, &extents,
                   (Extent){field->offset, field->layout->size, (char)('A' + order[i] % 26), label});
    }
    pad_to(arena, &extents, layout->size);
    return extents;
}

// Rows that lie wholly within one extent are left out, so that a field of a gigabyte takes three lines.
static void print_diagram(Buffer *out, ExtentList extents, uint64_t size) {
    const Extent *extent = extents.items;
    for (uint64_t row = 0; row < size; row += ROW_BYTES) {
        buffer_format(out, "  %10" PRIu64 " ", row);
        for (uint64_t byte = row; byte < row + ROW_BYTES && byte < size; byte++) {
            if (byte == extent->offset + extent->size) extent++;
            if (byte % GROUP_BYTES == 0) buffer_byte(out, ' ');
            buffer_byte(out, extent->sign);
        }
        buffer_byte(out, '\n');
        uint64_t last_row = (extent->offset + extent->size - 1) / ROW_BYTES * ROW_BYTES;
        if (last_row > row + 2 * (uint64_t)ROW_BYTES) {
            buffer_format(out, "  %10s\n", ":");
            row = last_row - ROW_BYTES;
        }
    }
}

// The highest bit is drawn first, as in a data sheet.
static void print_bits(Buffer *out, const Layout *layout, const Constructor *record) {
    char signs[64];
    buffer_format(out, "  %10s %6s\n", "bit", "width");
    for (uint32_t i = 0; i < record->fields.len; i++) {
        const Field *field = &record->fields.items[i];
        bool is_rest = i == written_field_count(record);
        char sign = (char)(is_rest ? PADDING_SIGN : 'A' + i % 26);
        if (!field->bit_count) continue;
        for (uint32_t bit = 0; bit < field->bit_count; bit++)
            signs[field->first_bit + bit] = sign;
        buffer_format(out, "  %10u %6u  %c  %s\n", field->first_bit, field->bit_count, sign,
                      is_rest ? "unnamed"
                              : arena_format(out->arena, "%s :: %s", field->name->text,
                                             field_type(out->arena, record, i)));
    }
    buffer_format(out, "\n  %10" PRIu64 " ", 8 * layout->size - 1);
    for (uint64_t bit = 8 * layout->size; bit-- > 0;)
        buffer_format(out, bit % 8 == 7 ? " %c" : "%c", signs[bit]);
    buffer_string(out, "  0\n");
}

static void print_constructor(Buffer *out, const Layout *layout, const Constructor *constructor) {
    if (type_is_bits(layout->type)) {
        print_bits(out, layout, constructor);
        return;
    }
    ExtentList extents = layout_extents(out->arena, layout, constructor);
    if (layout->constructors > 1) buffer_format(out, "  %s\n", constructor->name->text);
    buffer_format(out, "  %10s %6s\n", "offset", "size");
    VEC_EACH (extent, extents) {
        buffer_format(out, "  %10" PRIu64 " %6" PRIu64 "  %c  %s\n", extent->offset, extent->size,
                      extent->sign, extent->label);
    }
    buffer_byte(out, '\n');
    print_diagram(out, extents, layout->size);
}

static const char *bytes_text(Arena *arena, uint64_t count) {
    return arena_format(arena, "%" PRIu64 " byte%s", count, plural(count));
}

static void print_saving(Buffer *out, const char *repr, uint64_t size, uint64_t smaller) {
    if (smaller < size)
        buffer_format(out, "  repr(%s) would save %s, leaving %" PRIu64 "\n", repr,
                      bytes_text(out->arena, size - smaller), smaller);
}

static void print_flat(Buffer *out, const Subject *subject) {
    const Layout *layout = subject->layout;
    VEC_EACH (constructor, subject->data->constructors) {
        if (constructor->fields.len && layout->size)
            print_constructor(out, layout, constructor);
        else if (stores_tag(layout, constructor->tag))
            buffer_format(out, "  %s: tag = %" PRIu64 ", in %s at offset %" PRIu64 "\n",
                          constructor->name->text, tag_value(layout, constructor->tag),
                          bytes_text(out->arena, layout->tag_size), layout->tag_offset);
    }
    print_saving(out, "reorder", layout->size, subject->reordered_size);
    print_saving(out, "packed", layout->size, subject->packed_size);
}

static const char *kind_name(const Subject *subject) {
    if (subject->data->builtin == BUILTIN_OPAQUE) return "opaque";
    if (!layout_is_sized(subject->layout)) return "generic";
    return subject->layout->kind == LAYOUT_BOXED ? "boxed" : "flat";
}

static void print_subject(Buffer *out, const Program *program, const Subject *subject) {
    const DataDecl *data = subject->data;
    const Layout *layout = subject->layout;
    if (data->module != program->root) buffer_format(out, "%s.", data->module->name->text);
    buffer_format(out, "%s: ", data->name->text);
    if (!layout_is_sized(layout)) {
        buffer_string(out, data->params.len && data->builtin != BUILTIN_OPAQUE
                               ? "its layout depends on its arguments\n"
                               : "opaque, with no size\n");
        return;
    }
    buffer_format(out, "%s, aligned to %" PRIu64 "\n", bytes_text(out->arena, layout->size), layout->align);
    if (layout->kind == LAYOUT_BOXED)
        buffer_string(out, "  a pointer to a node, whose layout is the compiler's choice\n");
    else
        print_flat(out, subject);
}

void layout_report_type(Buffer *out, const Program *program, const DataDecl *data) {
    Subject subject =
        make_subject(program, layouts_create(out->arena, program->types, program->target), data);
    if (subject.layout->kind != LAYOUT_TOO_LARGE) print_subject(out, program, &subject);
}

void layout_report(Buffer *out, const Program *program) {
    SubjectList subjects = find_subjects(program);
    if (!subjects.len) buffer_string(out, "This program declares no types.\n");
    VEC_EACH (subject, subjects) {
        if (subject != subjects.items) buffer_byte(out, '\n');
        print_subject(out, program, subject);
    }
}

static void set_number(json_t *object, const char *key, uint64_t number) {
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

static void set_fields(Arena *arena, json_t *object, const Layout *layout, const Constructor *constructor) {
    const Variant *variant = &layout->variants[constructor->tag];
    json_t *fields = json_array();
    for (uint32_t i = 0; i < written_field_count(constructor); i++) {
        json_t *field = json_pack("{s:o, s:o}", "name", json_text(field_name(arena, constructor, i)), "type",
                                  json_text(field_type(arena, constructor, i)));
        set_number(field, "offset", variant->fields.items[i].offset);
        set_number(field, "size", variant->fields.items[i].layout->size);
        set_number(field, "align", variant->fields.items[i].align);
        if (type_is_bits(layout->type)) {
            set_number(field, "first_bit", constructor->fields.items[i].first_bit);
            set_number(field, "bits", constructor->fields.items[i].bit_count);
        }
        json_array_append_new(fields, field);
    }
    json_object_set_new(object, "fields", fields);

    uint64_t padding = 0;
    ExtentList extents = layout_extents(arena, layout, constructor);
    VEC_EACH (extent, extents) {
        if (extent->sign == PADDING_SIGN) padding += extent->size;
    }
    set_number(object, "padding", padding);
}

static void set_constructors(Arena *arena, json_t *object, const Subject *subject) {
    const Layout *layout = subject->layout;
    if (layout->tagging != TAG_NONE) {
        set_number(object, "tag_offset", layout->tag_offset);
        set_number(object, "tag_size", layout->tag_size);
    }
    json_t *constructors = json_array();
    VEC_EACH (constructor, subject->data->constructors) {
        json_t *entry = json_pack("{s:o, s:n}", "name", json_text(constructor->name->text), "tag");
        if (stores_tag(layout, constructor->tag))
            set_number(entry, "tag", tag_value(layout, constructor->tag));
        set_fields(arena, entry, layout, constructor);
        json_array_append_new(constructors, entry);
    }
    json_object_set_new(object, "constructors", constructors);
}

static json_t *subject_json(const Context *context, const Subject *subject) {
    const DataDecl *data = subject->data;
    const Layout *layout = subject->layout;
    json_t *object =
        json_pack("{s:o, s:o, s:s, s:n, s:n}", "name", json_text(data->name->text), "module",
                  json_text(data->module->name->text), "kind", kind_name(subject), "size", "align");
    json_set_place(object, context->sources, data->span);
    if (!layout_is_sized(layout)) return object;
    set_number(object, "size", layout->size);
    set_number(object, "align", layout->align);
    if (layout->kind != LAYOUT_FLAT) return object;

    if (layout->constructors == 1 && layout->tagging == TAG_NONE) {
        set_fields(context->arena, object, layout, data->constructors.items);
        set_number(object, "reordered_size", subject->reordered_size);
        set_number(object, "packed_size", subject->packed_size);
    } else {
        set_constructors(context->arena, object, subject);
    }
    return object;
}

void layout_report_json(Buffer *out, const Program *program) {
    json_t *types = json_array();
    SubjectList subjects = find_subjects(program);
    VEC_EACH (subject, subjects) {
        json_array_append_new(types, subject_json(program->context, subject));
    }
    json_write(out,
               json_pack("{s:i, s:s, s:o}", "version", 1, "target", program->target->name, "types", types),
               JSON_INDENT(2));
}
