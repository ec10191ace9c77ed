#include "llvm/data/cycles.h"

#include "base/components.h"
#include "llvm/census.h"
#include "llvm/data/buffer.h"
#include "llvm/data/count.h"
#include "llvm/data/node.h"
#include "llvm/support.h"

// A type that some cell can hold, however deep.
typedef struct {
    const Layout *layout;
    uint32_t index;
    bool watched;
    bool traced; // It reaches a watched cell.
    LLVMValueRef class;
} Holder;

typedef struct Cycles {
    Map by_layout;
    Vec(Holder *) holders;
    Vec(NodeList) edges;
} Cycles;

static uint32_t holder_index(Generator *gen, Cycles *cycles, const Layout *layout) {
    Holder *holder = map_get(&cycles->by_layout, map_key(layout));
    if (holder) return holder->index;
    holder = ARENA_NEW(gen->arena, Holder, .layout = layout, .index = cycles->holders.len);
    map_put(gen->arena, &cycles->by_layout, map_key(layout), holder);
    VEC_PUSH(gen->arena, &cycles->holders, holder);
    return holder->index;
}

static NodeList held_by(Generator *gen, Cycles *cycles, const Layout *layout) {
    NodeList held = {};
    if (type_element(layout->type))
        VEC_PUSH(gen->arena, &held, holder_index(gen, cycles, element_layout(gen, layout)));
    for (uint32_t tag = 0; tag < layout->constructors; tag++) {
        bool boxed = layout->kind == LAYOUT_BOXED;
        if (boxed && !census_builds_constructor(gen, layout, tag)) continue;
        const Variant *variant = boxed ? node_variant(gen, layout, tag) : &layout->variants[tag];
        VEC_EACH (field, variant->fields)
            if (field->layout->counted) VEC_PUSH(gen->arena, &held, holder_index(gen, cycles, field->layout));
    }
    return held;
}

static void classify(Cycles *cycles, const Component *component) {
    bool traced = false;
    VEC_EACH (index, component->nodes) {
        Holder *holder = cycles->holders.items[*index];
        holder->watched = component->cyclic && type_builtin(holder->layout->type) == BUILTIN_CELL
                          && !holder->layout->type->data->is_synchronised;
        traced |= holder->watched;
        VEC_EACH (held, cycles->edges.items[*index])
            traced |= cycles->holders.items[*held]->traced;
    }
    VEC_EACH (index, component->nodes)
        cycles->holders.items[*index]->traced = traced;
}

Cycles *cycles_find(Generator *gen) {
    Cycles *cycles = ARENA_NEW(gen->arena, Cycles);
    VEC_EACH (cell, gen->census->cells)
        holder_index(gen, cycles, layout_of(gen->layouts, *cell));
    for (uint32_t i = 0; i < cycles->holders.len; i++)
        VEC_PUSH(gen->arena, &cycles->edges, held_by(gen, cycles, cycles->holders.items[i]->layout));
    ComponentList components = components_find(gen->arena, cycles->edges.items, cycles->edges.len);
    VEC_EACH (component, components)
        classify(cycles, component);
    return cycles;
}

static Holder *holder_of(const Generator *gen, const Layout *layout) {
    return map_get(&gen->cycles->by_layout, map_key(layout));
}

bool cycles_watch(const Generator *gen, const Layout *layout) {
    return holder_of(gen, layout) && holder_of(gen, layout)->watched;
}

static bool is_traced(Generator *gen, const Layout *layout) {
    return holder_of(gen, layout) && holder_of(gen, layout)->traced;
}

// A helper that takes one node or buffer.
static LLVMValueRef object_helper(Generator *gen, Helper helper, const char *name) {
    LLVMValueRef function = ir_find_helper(gen, helper);
    if (function) return function;
    return ir_add_helper(gen, helper, layout_name(gen, name, helper.subject), gen->void_type,
                         IR_TYPES(gen->pointer));
}

static void trace_value(Generator *gen, const Value *value, LLVMValueRef unused);

static void define_trace_buffer(Generator *gen, const Helper *helper) {
    LLVMValueRef buffer = LLVMGetParam(gen->function, 0);
    place_visit_elements(gen, buffer_elements(gen, helper->subject, buffer), buffer_length(gen, buffer),
                         (ChildVisitor){is_traced, trace_value});
    LLVMBuildRetVoid(gen->builder);
}

static void define_trace_node(Generator *gen, const Helper *helper) {
    const Layout *layout = helper->subject;
    Value node = {layout, {LLVMGetParam(gen->function, 0)}};
    Choice choice = choice_begin(gen, node_key(gen, &node));
    for (uint32_t tag = 0; tag < layout->constructors; tag++) {
        if (!census_builds_constructor(gen, layout, tag)) continue;
        choice_case(gen, &choice, layout_key(layout, tag));
        const Variant *variant = node_variant(gen, layout, tag);
        for (uint32_t i = 0; i < variant->fields.len; i++) {
            if (!is_traced(gen, variant->fields.items[i].layout)) continue;
            Value field = value_view(gen, node_field(gen, &node, tag, i));
            trace_value(gen, &field, nullptr);
        }
    }
    choice_end(gen, choice);
    LLVMBuildRetVoid(gen->builder);
}

static LLVMValueRef node_tracer(Generator *gen, const Layout *layout) {
    return object_helper(gen, (Helper){HELPER_TRACE_NODE, layout, define_trace_node}, "trace");
}

static void trace_value(Generator *gen, const Value *value, [[maybe_unused]] LLVMValueRef unused) {
    const Layout *layout = value->layout;
    if (layout->kind == LAYOUT_BOXED) {
        Conditional exists = ir_if(gen, node_exists(gen, value), ODDS_UNKNOWN);
        LLVMValueRef count = node_has_count(gen, layout)
                                 ? ir_load(gen, gen->i32, node_count(gen, value->parts[0]))
                                 : ir_i32(gen, COUNT_UNIQUE);
        support_do(gen, "cinch_trace", IR_VALUES(value->parts[0], count, node_tracer(gen, layout)));
        ir_end_if(gen, &exists);
    } else if (layout->kind == LAYOUT_ARRAY || layout->kind == LAYOUT_SLICE) {
        Helper tracer = {HELPER_TRACE_BUFFER, element_layout(gen, layout), define_trace_buffer};
        LLVMValueRef count = ir_load(gen, gen->i32, buffer_count(gen, buffer_of(value)));
        support_do(gen, "cinch_trace",
                   IR_VALUES(buffer_of(value), count, object_helper(gen, tracer, "trace_elements")));
    } else {
        value_visit_children(gen, value, (ChildVisitor){is_traced, trace_value});
    }
}

static void define_empty_cell(Generator *gen, const Helper *helper) {
    Value cell = {helper->subject, {LLVMGetParam(gen->function, 0)}};
    Value contents = value_view(gen, node_field(gen, &cell, 0, 0));
    count_release(gen, &contents);
    LLVMBuildRetVoid(gen->builder);
}

LLVMValueRef cycles_new_cell(Generator *gen, const Layout *layout) {
    Holder *holder = holder_of(gen, layout);
    if (!holder->class) {
        const Variant *node = node_variant(gen, layout, 0);
        LLVMValueRef trace = node_tracer(gen, layout);
        LLVMValueRef empty =
            object_helper(gen, (Helper){HELPER_EMPTY_CELL, layout, define_empty_cell}, "empty");
        IrValues members = IR_VALUES(trace, empty, ir_size(gen, node->size), ir_size(gen, node->align));
        holder->class = ir_global(
            gen, nullptr, LLVMConstStructInContext(gen->context, members.items, members.len, false), GRANULE);
    }
    return support_call(gen, "cinch_cell_new", gen->pointer, IR_VALUES(holder->class));
}
