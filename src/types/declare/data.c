// The fields of data types, and what follows from how the types mention each other.
//
// Recursive `data` is boxed. A record is boxed only if it would otherwise hold itself.
#include "base/components.h"
#include "types/declare/written.h"
#include "types/hidden.h"
#include "types/instance.h"

#include <inttypes.h>

static void declare_constructor(TypeScope *scope, DataDecl *data, Constructor *constructor,
                                const AstConstructor *written) {
    Checker *checker = scope->checker;
    Map seen = {};
    hidden_declare(checker, constructor, written);
    for (uint32_t i = 0; i < written_field_count(constructor); i++) {
        Field *field = &constructor->fields.items[i];
        scope->is_refined = &data->is_refined;
        allow_refinement(scope, written->fields.items[i].type);
        field->type = constructor->hidden.len
                          ? hidden_field(scope, constructor, written->fields.items[i].type)
                          : written_type(scope, written->fields.items[i].type, 0);
        data->broken |= field->type->has_error;
        if (!field->name) continue;
        const Field *first = map_get(&seen, field->name->id);
        if (first) report_duplicate(checker->diags, "field", field->name, first->span, field->span);
        data->broken |= first != nullptr;
        map_put(checker->arena, &seen, field->name->id, field);
    }
}

void declare_fields(Checker *checker, const Module *module) {
    const ModuleScope *scope = module->scope;
    for (uint32_t i = 0; i < scope->data.len; i++) {
        DataDecl *data = scope->data.items[i];
        if (!data) {
            written_expand_alias(checker, scope->aliases.items[i]);
            continue;
        }
        TypeScope variables = type_scope(checker, module, data->params, data->arities);
        for (uint32_t tag = 0; tag < data->constructors.len; tag++)
            declare_constructor(&variables, data, &data->constructors.items[tag],
                                &scope->ast->types.items[i]->constructors.items[tag]);
    }
}

static bool mentions_broken(const Type *type) {
    if (type->data && type->data->broken) return true;
    VEC_EACH (arg, type->args)
        if (mentions_broken(*arg)) return true;
    return false;
}

bool type_is_broken(const Checker *checker, const Type *type) {
    return type->has_error || (checker->has_broken_data && mentions_broken(type));
}

// The new declarations, as the nodes of a graph.
typedef struct {
    Checker *checker;
    Vec(DataDecl *) nodes;
    Map index_of;        // From a DataDecl to its entry in `nodes`.
    uint32_t *component; // Of each node, by mention.
} Graph;

#define EACH_FIELD(field, data)                   \
    VEC_EACH (constructor_, (data)->constructors) \
        VEC_EACH (field, constructor_->fields)

static bool find_node(const Graph *graph, const DataDecl *data, uint32_t *node) {
    DataDecl **entry = data ? map_get(&graph->index_of, map_key(data)) : nullptr;
    if (entry) *node = (uint32_t)(entry - graph->nodes.items);
    return entry;
}

static bool is_pointer(const Type *type) {
    return type_builtin(type) == BUILTIN_RAW_PTR || type_builtin(type) == BUILTIN_FUN_PTR;
}

typedef enum { ANY_MENTION, OWNED_MENTION, INLINE_MENTION } Mention;

// Whether the values of a type's argument may lie within its own bytes.
static bool holds_inline(const Type *type, uint32_t arg) {
    if (type->kind == TYPE_APPLY) return true;
    const DataDecl *data = type->data;
    if (!data || data->boxed) return false;
    if (data->builtin != BUILTIN_NONE) return data->builtin == BUILTIN_FIXED;
    return data->is_tuple || arg >= 64 || !(data->indirect_params >> arg & 1);
}

static void add_edges(Graph *graph, NodeList *edges, const Type *type, Mention mention) {
    uint32_t node;
    if (find_node(graph, type->data, &node) && !(mention == INLINE_MENTION && type->data->boxed))
        VEC_PUSH(graph->checker->arena, edges, node);
    if (mention == OWNED_MENTION && is_pointer(type)) return;
    for (uint32_t i = 0; i < type->args.len; i++)
        if (mention != INLINE_MENTION || holds_inline(type, i))
            add_edges(graph, edges, type->args.items[i], mention);
}

static ComponentList components_by(Graph *graph, Mention mention) {
    NodeList *edges = ARENA_ARRAY(graph->checker->arena, NodeList, graph->nodes.len);
    for (uint32_t node = 0; node < graph->nodes.len; node++)
        EACH_FIELD (field, graph->nodes.items[node])
            add_edges(graph, &edges[node], field->type, mention);
    return components_find(graph->checker->arena, edges, graph->nodes.len);
}

static uint64_t inline_params(const Type *type) {
    if (type->kind == TYPE_PARAM) return type->index < 64 ? 1ull << type->index : 0;
    uint64_t params = 0;
    for (uint32_t i = 0; i < type->args.len && type->has_param; i++)
        if (holds_inline(type, i)) params |= inline_params(type->args.items[i]);
    return params;
}

// A type that recurs at other arguments than its bare parameters has instances without end.
static bool grows(const Graph *graph, uint32_t component, const Type *type) {
    uint32_t node;
    bool recurs = find_node(graph, type->data, &node) && graph->component[node] == component;
    VEC_EACH (arg, type->args)
        if ((recurs && (*arg)->has_param && (*arg)->kind != TYPE_PARAM) || grows(graph, component, *arg))
            return true;
    return false;
}

static bool check_fields(const Graph *graph, uint32_t node) {
    const DataDecl *data = graph->nodes.items[node];
    bool sound = !data->broken;
    EACH_FIELD (field, data) {
        if (mentions_broken(field->type)) sound = false;
        if (!grows(graph, graph->component[node], field->type)) continue;
        Diag *diag = diag_error(graph->checker->diags, "polymorphic-recursion", field->span,
                                "`%s` recurs at ever larger types", data->name->text);
        diag_help(diag, "in a recursive use, give the type its own parameters unchanged");
        sound = false;
    }
    return sound;
}

static void spread_errors(Graph *graph) {
    ComponentList components = components_by(graph, ANY_MENTION);
    for (uint32_t i = 0; i < components.len; i++)
        VEC_EACH (node, components.items[i].nodes)
            graph->component[*node] = i;
    VEC_EACH (component, components) {
        bool sound = true;
        VEC_EACH (node, component->nodes)
            sound &= check_fields(graph, *node);
        VEC_EACH (node, component->nodes)
            graph->nodes.items[*node]->broken = !sound;
        graph->checker->has_broken_data |= !sound;
    }
}

static void box(Checker *checker, DataDecl *data) {
    data->boxed = true;
    if (!data->attributes.repr.span.source) return;
    Diag *diag = diag_error(checker->diags, "repr-conflict", data->attributes.repr.span,
                            "`%s` is recursive, and its nodes have no promised layout", data->name->text);
    diag_help(diag, "remove the `repr`, or link the nodes with `RawPtr`");
    data->broken = true;
}

static void choose_boxes(Graph *graph) {
    ComponentList owned = components_by(graph, OWNED_MENTION);
    VEC_EACH (component, owned) {
        VEC_EACH (node, component->nodes)
            if (component->cyclic && !graph->nodes.items[*node]->is_record)
                box(graph->checker, graph->nodes.items[*node]);
        VEC_EACH (node, component->nodes) {
            DataDecl *data = graph->nodes.items[*node];
            uint64_t held = 0;
            EACH_FIELD (field, data)
                held |= inline_params(field->type);
            data->indirect_params = ~held;
        }
    }
    ComponentList inlined = components_by(graph, INLINE_MENTION);
    VEC_EACH (component, inlined)
        VEC_EACH (node, component->nodes)
            if (component->cyclic) box(graph->checker, graph->nodes.items[*node]);
}

static void check_alignment(Checker *checker, AstRepr repr, uint64_t natural) {
    if (repr.align == 0 || repr.align >= natural) return;
    Diag *diag =
        diag_error(checker->diags, "attribute-argument", repr.span,
                   "`align(%u)` is below the natural alignment, which is %" PRIu64, repr.align, natural);
    diag_help(diag, "`align` only raises an alignment; `packed(%u)` on a record lowers those of its fields",
              repr.align);
}

// How many bits the type's values need, or 0 if it can be no bit-field. A number can be given fewer.
static uint32_t natural_width(const Type *type) {
    if (type_builtin(type) == BUILTIN_INTEGER) return type->data->bits;
    if (type->kind != TYPE_DATA || type->data->builtin != BUILTIN_NONE || type->data->constructors.len < 2
        || type->data->is_unique || type->args.len)
        return 0;
    uint64_t largest = 1;
    VEC_EACH (constructor, type->data->constructors) {
        if (constructor->fields.len) return 0;
        largest |= constructor->value.present ? constructor->value.value : constructor->tag;
    }
    return 64 - (uint32_t)__builtin_clzll(largest);
}

static bool place_bit_field(Checker *checker, Field *field, uint32_t first, uint32_t word) {
    uint32_t natural = natural_width(field->type);
    AstAmount bits = field->attributes.bits;
    bool is_number = type_builtin(field->type) == BUILTIN_INTEGER;
    field->first_bit = first;
    field->bit_count = bits.present ? (uint32_t)bits.value : natural;
    if (!natural)
        diag_help(diag_error(checker->diags, "bit-field", field->span, "`%s` cannot be a bit-field",
                             field->name->text),
                  "use a `Bool`, an integer, or a `data` type whose constructors have no fields");
    else if (is_number ? field->bit_count - 1 >= natural : field->bit_count < natural)
        diag_error(checker->diags, "bit-field", bits.span, "the type of `%s` takes %s %u bits",
                   field->name->text, is_number ? "from 1 to" : "at least", natural);
    else if (first + field->bit_count > word)
        diag_help(diag_error(checker->diags, "bit-field", field->span,
                             "`%s` ends at bit %u, but the word has %u bits", field->name->text,
                             first + field->bit_count - 1, word),
                  "give each number its width, as in `#[bits(3)]`, or use a wider word");
    else
        return true;
    return false;
}

static void place_bit_fields(Checker *checker, DataDecl *data) {
    Constructor *record = data->constructors.items;
    uint32_t first = 0;
    for (uint32_t i = 0; i < written_field_count(record) && !data->broken; i++) {
        data->broken =
            !place_bit_field(checker, &record->fields.items[i], first, data->attributes.repr.word_bits);
        first += record->fields.items[i].bit_count;
    }
    VEC_LAST(record->fields).first_bit = first;
    VEC_LAST(record->fields).bit_count = data->broken ? 0 : data->attributes.repr.word_bits - first;
}

bool fits_every_pattern(Types *types, const Type *type, bool needs_repr) {
    if (is_pointer(type) || closed_admits(types, CLOSED_NUMERIC, type)) return true;
    if (type_builtin(type) == BUILTIN_FIXED) return fits_every_pattern(types, type_element(type), needs_repr);
    if (type->kind != TYPE_DATA || type->data->is_unique || type->data->is_refined || type->data->boxed)
        return false;
    AstRepr repr = type->data->attributes.repr;
    if (repr.is_union) return true;
    if (type_builtin(type) != BUILTIN_NONE || type->data->constructors.len != 1) return false;
    if (needs_repr && !repr.c && !repr.transparent && !repr.packed && !repr.word_bits) return false;
    for (uint32_t i = 0; i < type->data->constructors.items[0].fields.len; i++)
        if (!fits_every_pattern(types, type_field(types, type, 0, i), needs_repr)) return false;
    return true;
}

static void check_union(Checker *checker, DataDecl *data) {
    Constructor *constructor = data->constructors.items;
    if (data->is_refined) {
        diag_help(diag_error(checker->diags, "union", data->span, "a union's fields cannot be refined"),
                  "writing one changes the others; test the value that you read");
        data->broken = true;
    }
    for (uint32_t i = 0; i < written_field_count(constructor); i++) {
        const Field *field = &constructor->fields.items[i];
        if (type_is_broken(checker, field->type) || fits_every_pattern(checker->types, field->type, true))
            continue;
        Diag *diag = diag_error(checker->diags, "union", field->span, "not every bit pattern fits `%s`",
                                type_show(checker->arena, field->type, (NameList){}));
        diag_note(diag, "another field may write any bits here");
        diag_help(diag, "use a number or a pointer, or a `Fixed` or a `#[repr(C)]` record of those");
        data->broken = true;
    }
}

static void check_layout(Checker *checker, DataDecl *data) {
    EACH_FIELD (field, data) {
        const Layout *layout = layout_of(checker->layouts, type_erase_effects(checker->types, field->type));
        if (layout_is_sized(layout)) check_alignment(checker, field->attributes.repr, layout->align);
        if (type_builtin(field->type) != BUILTIN_OPAQUE) continue;
        Diag *diag = diag_error(checker->diags, "opaque-value", field->span,
                                "the opaque type `%s` has no size", field->type->data->name->text);
        diag_help(diag, "hold a pointer to it: `RawPtr %s`", field->type->data->name->text);
    }
    const Type *type = type_data(checker->types, data, type_params(checker->types, data->params.len));
    if (!layout_check(checker->layouts, checker->diags, type, data->span))
        data->broken = checker->has_broken_data = true;
    const Layout *layout = layout_of(checker->layouts, type);
    if (type_is_union(type) && layout_is_sized(layout))
        VEC_LAST(data->constructors.items[0].fields).type = VEC_LAST(layout->variants[0].fields).layout->type;
    if (layout_is_sized(layout)) check_alignment(checker, data->attributes.repr, layout->natural_align);
}

void declare_recursion(Checker *checker, Module **modules, uint32_t module_count) {
    Graph graph = {.checker = checker};
    for (uint32_t i = 0; i < module_count; i++)
        VEC_EACH (data, modules[i]->scope->data)
            if (*data) VEC_PUSH(checker->arena, &graph.nodes, *data);
    VEC_EACH (data, graph.nodes)
        map_put(checker->arena, &graph.index_of, map_key(*data), data);
    graph.component = ARENA_ARRAY(checker->arena, uint32_t, graph.nodes.len);

    VEC_EACH (data, graph.nodes)
        if ((*data)->attributes.repr.word_bits) place_bit_fields(checker, *data);
    choose_boxes(&graph);
    VEC_EACH (data, graph.nodes)
        if ((*data)->attributes.repr.is_union && !(*data)->broken) check_union(checker, *data);
    spread_errors(&graph);
    for (uint32_t i = 0; i < module_count; i++) {
        VEC_EACH (data, modules[i]->scope->data) {
            if (*data && !(*data)->broken && !modules[i]->standard) check_layout(checker, *data);
            if (*data && !(*data)->broken) VEC_PUSH(checker->arena, &modules[i]->data, *data);
        }
    }
}
