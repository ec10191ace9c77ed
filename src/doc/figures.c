#include "doc/figures.h"

#include "doc/html.h"
#include "report/layout.h"

#include <inttypes.h>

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
                  data->is_record ? " open" : "", layout->size, layout->size == 1 ? "" : "s", layout->align,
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
