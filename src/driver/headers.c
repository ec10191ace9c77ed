#include "driver/headers.h"

#include "cheader/compare.h"
#include "cheader/names.h"
#include "driver/link/toolchain.h"
#include "types/checker.h"

CHeaderRequest header_request(Arena *arena, const Target *target, StringList c_flags, const char *name) {
    CHeaderRequest request = {name, "", .pointer_size = target->pointer_size};
    StringList compiler = toolchain_compiler(arena, target);
    for (uint32_t i = 1; i < compiler.len; i++)
        VEC_PUSH(arena, &request.flags, compiler.items[i]);
    VEC_EACH (flag, c_flags)
        VEC_PUSH(arena, &request.flags, *flag);
    return request;
}

static const CHeader *header_of(Compilation *c, Map *read, const Definition *import) {
    Arena *arena = c->context->arena;
    const char *path = source_get(c->context->sources, import->module->source)->path;
    const char *folder = arena_format(arena, "%.*s", (int)(basename(path) - path), path);
    void **known = name_entry(arena, read, arena_format(arena, "%s\"%s", folder, import->foreign.header));
    if (!*known) {
        CHeaderRequest request =
            header_request(arena, c->options->target,
                           package_c_flags(arena, &c->loader.project, c->options,
                                           import->module->package ? import->module->package->index : 0),
                           import->foreign.header);
        request.folder = folder;
        request.span = import->span;
        const CHeader *header = cheader_read(arena, c->context->diags, request);
        *known = arena_copy(arena, (const void *)&header, sizeof(const CHeader *));
        for (uint32_t i = 0; header && i < header->files.len; i++)
            VEC_PUSH(arena, &c->other_inputs, header->files.items[i]);
    }
    return *(const CHeader **)*known;
}

void headers_check(Compilation *c) {
    Program *program = c->program;
    Map read = {};
    VEC_EACH (module, program->modules) {
        VEC_EACH (it, (*module)->definitions) {
            Definition *import = *it;
            if (!import->foreign.header || type_is_broken(program->checker, import->scheme.type)) continue;
            c->reads_headers = true;
            const CHeader *header = header_of(c, &read, import);
            const CDecl *decl = header ? cheader_compare(c->context->diags, program->types,
                                                         program->checker->layouts, header, import)
                                       : nullptr;
            if (decl) import->symbol = symbol_of(c->context->symbols, decl->symbol);
        }
    }
}
