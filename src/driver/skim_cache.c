#include "driver/skim_cache.h"

#include "base/digest.h"
#include "driver/files.h"

#include <string.h>

static const char *seal_of(Arena *arena, const Source *source, Text plan) {
    return digest_of(arena, text_of(arena_format(arena, "skim 1 %s %s %s", compiler_identity(arena),
                                                 digest_of(arena, source->text), digest_of(arena, plan))));
}

static bool read_plan(Arena *arena, const char *path, const Source *source, StretchList *plan) {
    Text file;
    if (file_read(arena, path, SOURCE_MAX_BYTES, &file) != 0 || file.len < DIGEST_DIGITS) return false;
    Text stored = {file.bytes + DIGEST_DIGITS, file.len - DIGEST_DIGITS};
    *plan =
        (StretchList){arena_copy(arena, stored.bytes, stored.len), (uint32_t)(stored.len / sizeof(Stretch))};
    VEC_EACH (body, *plan)
        if (body->start >= body->end || body->end > source->text.len) return false;
    return memcmp(file.bytes, seal_of(arena, source, stored), DIGEST_DIGITS) == 0;
}

static void write_plan(Arena *arena, const char *path, const Source *source, StretchList plan) {
    Text stored = {(const char *)plan.items, plan.len * sizeof(Stretch)};
    Buffer file = {.arena = arena};
    buffer_string(&file, seal_of(arena, source, stored));
    buffer_append(&file, stored);
    file_write(arena, path, buffer_text(&file), false);
}

static bool has_upgrade(const AstModule *module) {
    VEC_EACH (binding, module->bindings)
        if ((*binding)->is_upgrade) return true;
    return false;
}

AstModule *parse_or_skim(Context *context, const char *folder, const Source *source, MacroHost host) {
    Arena *arena = arena_create();
    const char *path = arena_format(arena, "%s/%s", folder, digest_of(arena, text_of(source->path)));
    StretchList plan;
    bool has_plan = read_plan(arena, path, source, &plan);
    uint32_t reported = context->diags->items.len;
    AstModule *module =
        has_plan ? skim_module(context, source, plan) : parse_module_with(context, source, host);
    bool is_as_written = module->expanded.len == 0 && module->containers.len == 0 && !has_upgrade(module);
    if (!has_plan && is_as_written && context->diags->items.len == reported) {
        plan = skim_plan(context, module);
        if (plan.len && folder_make(arena, folder) == 0) write_plan(arena, path, source, plan);
    }
    arena_destroy(arena);
    return module;
}
