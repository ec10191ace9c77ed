#include "doc/figures.h"

#include "doc/html.h"
#include "report/diagram.h"
#include "report/layout.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

// In pixels.
enum { LETTER = 8, GAP = 28, ROW = 30, HEAD = 26, TIP = 7 };

static void write_extent(Buffer *out, const Extent *extent, uint64_t whole) {
    const char *class = extent->sign == PADDING_SIGN ? "padding" : extent->sign == TAG_SIGN ? "tag" : "field";
    buffer_format(out,
                  "<tr><td>%" PRIu64 "</td><td>%" PRIu64 "</td><td>%s</td><td><div class=\"bar %s\" "
                  "style=\"margin-left:%.2f%%;width:%.2f%%\"></div></td></tr>\n",
                  extent->offset, extent->size, html_escape(out->arena, extent->label), class,
                  100.0 * (double)extent->offset / (double)whole,
                  100.0 * (double)extent->size / (double)whole);
}

void figure_layout(Buffer *out, const Program *program, Layouts *layouts, const DataDecl *data) {
    const Layout *layout =
        layout_of(layouts, type_data(program->types, data, type_params(program->types, data->params.len)));
    if (layout->kind == LAYOUT_BOXED) buffer_string(out, "<p class=\"aside\">A pointer to a node.</p>\n");
    if (layout->kind != LAYOUT_FLAT || layout->size == 0) return;
    buffer_format(out,
                  "<details%s><summary>%" PRIu64 " byte%s, aligned to %" PRIu64 ", on %s</summary>\n"
                  "<table class=\"layout\"><tr><th>offset</th><th>size</th><th></th><th></th></tr>\n",
                  data->is_record ? " open" : "", layout->size, plural(layout->size), layout->align,
                  program->target->name);
    VEC_EACH (constructor, data->constructors) {
        if (layout->constructors > 1)
            buffer_format(out, "<tr><th colspan=\"4\" class=\"case\">%s</th></tr>\n",
                          html_escape(out->arena, constructor->name->text));
        ExtentList extents = layout_extents(out->arena, layout, constructor);
        VEC_EACH (extent, extents)
            write_extent(out, extent, layout->size);
    }
    buffer_string(out, "</table></details>\n");
}

static size_t rail_width(const AstMachine *machine) {
    size_t longest = strlen("any state");
    VEC_EACH (state, machine->states)
        longest = MAX(longest, (size_t)state->name.symbol->len);
    VEC_EACH (event, machine->events)
        longest = MAX(longest, (size_t)event->symbol->len);
    return longest * LETTER + GAP;
}

static void write_rail(Buffer *out, const char *class, const char *name, size_t middle, size_t width,
                       size_t height) {
    buffer_format(out,
                  "<g class=\"%s\"><path class=\"rail\" d=\"M%zu %dV%zu\"/><rect x=\"%zu\" y=\"2\" "
                  "width=\"%zu\" height=\"%d\" rx=\"6\"/>"
                  "<text x=\"%zu\" y=\"20\">%s</text></g>\n",
                  class, middle, HEAD, height, middle - (width - TIP) / 2, width - TIP, HEAD, middle,
                  html_escape(out->arena, name));
}

// One that stays in its state is a hook.
static void write_rung(Buffer *out, const char *event, size_t from, size_t to, size_t y, size_t width) {
    int back = to > from ? -TIP : TIP;
    if (from == to)
        buffer_format(out, "<path class=\"rung\" d=\"M%zu %zuh%dv%dH%zu\"/>", from, y - TIP, 2 * TIP, TIP,
                      to);
    else
        buffer_format(out, "<path class=\"rung\" d=\"M%zu %zuH%zu\"/>", from, y, to);
    size_t label = to < from ? from - width / 2 : from + width / 2;
    buffer_format(out, "<path class=\"tip\" d=\"M%zu %zul%d -4v8z\"/><text x=\"%zu\" y=\"%zu\">%s</text>\n",
                  to, y, back, label, y - 5, html_escape(out->arena, event));
}

static void write_machine(Buffer *out, const AstMachine *machine) {
    size_t width = rail_width(machine), rails = machine->states.len + (machine->wildcards.len > 0);
    size_t height = HEAD + ROW * (size_t)machine->transitions.len + ROW / 2, y = HEAD;
    buffer_format(out, "<figure><svg class=\"machine\" width=\"%zu\" height=\"%zu\">\n",
                  rails * width + width / 2, height);
    for (uint32_t i = 0; i < machine->states.len; i++) {
        const AstState *state = &machine->states.items[i];
        write_rail(out, state->is_terminal ? "terminal" : "", state->name.symbol->text, i * width + width / 2,
                   width, height);
    }
    if (machine->wildcards.len)
        write_rail(out, "any", "any state", (rails - 1) * width + width / 2, width, height);
    VEC_EACH (transition, machine->transitions) {
        size_t from = transition->from == ANY_STATE ? rails - 1 : transition->from;
        write_rung(out, machine->events.items[transition->event].symbol->text, from * width + width / 2,
                   transition->to * width + width / 2, y += ROW, width);
    }
    buffer_string(out, "</svg><figcaption class=\"aside\">It starts in the first state. A terminal one has a "
                       "heavy border.</figcaption></figure>\n");
}

void figure_container(Buffer *out, const Sources *sources, const AstModule *module,
                      const AstContainer *container) {
    if (container->kind == CONTAINER_FSM) {
        write_machine(out, &container->as.machine);
        return;
    }
    Buffer tree = {.arena = out->arena};
    diagram_tree(&tree, sources, module, container);
    buffer_format(out, "<pre>%s</pre>\n", html_escape(out->arena, buffer_text(&tree).bytes));
}
