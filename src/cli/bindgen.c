// `cinch bindgen`: writes a module for a C header.
#include "cli/cli.h"

#include "cheader/bindgen.h"
#include "driver/headers.h"
#include "driver/system/files.h"
#include "format/format.h"
#include "report/printable.h"

#include <stdio.h>

static bool is_path_of_header(Arena *arena, const char *header) {
    if (strpbrk(header, "\"\\") || strcmp(printable(arena, header), header) != 0 || strpbrk(header, "\n\r"))
        return complain(arena, "`#include` cannot name `%s`: rename it, or its folder", header);
    return true;
}

int run_bindgen(Compilation *compilation, const Request *request) {
    Context *context = compilation->context;
    Arena *arena = context->arena;
    Options options = request->options;
    const char *path = request->words.items[0], *output = options.output ? options.output : "-";
    if (!is_path_of_header(arena, path)) return STATUS_USAGE;
    Project project = project_read(context, "");
    if (project.is_broken) return STATUS_ERRORS;
    if (!options.names_target && project.board.target) options.target = project.board.target;
    CHeaderRequest wanted =
        header_request(arena, options.target, package_c_flags(arena, &project, &options, 0), path);
    wanted.in_full = true;
    const CHeader *header = cheader_read(arena, context->diags, wanted);
    if (!header) return STATUS_ERRORS;
    VEC_EACH (file, header->files)
        if (file_same(*file, output))
            return status_of(complain(arena, "`%s` is a header that is being read", output));

    BindgenOptions style = {file_exists(path) ? basename(path) : path,
                            options.target->name,
                            {request->prefixes.items, request->prefixes.len},
                            request->is_checked};
    Bindings bindings = bindgen(arena, header, style);
    if (!bindings.count && !bindings.left_out.len)
        return status_of(complain(arena,
                                  request->prefixes.len ? "no name in `%s` has such a prefix"
                                                        : "`%s` declares nothing itself; to take names from "
                                                          "the headers that it includes, use `--only PREFIX`",
                                  path));
    Text module;
    if (!format_source(context, source_add(context->sources, "<bindings>", bindings.module, false), &module))
        return STATUS_ERRORS;
    int error = file_write(arena, output, module, false);
    if (error) return status_of(complain(arena, "cannot write `%s`: %s", output, write_failure(error)));
    VEC_EACH (line, bindings.left_out)
        if (strcmp(output, "-") != 0) fprintf(stderr, "left out %s\n", printable(arena, *line));
    return STATUS_OK;
}
