#include "driver/cache/skim_cache.h"

#include "base/digest.h"
#include "driver/cache/store.h"
#include "driver/project/project.h"
#include "driver/system/files.h"

struct SkimPlans {
    Store *store;
    const char *folder, *compiler;
};

SkimPlans *skim_plans_open(Arena *arena) {
    return ARENA_NEW(arena, SkimPlans, store_open(arena), arena_format(arena, "%s/skim", cache_folder(arena)),
                     compiler_identity(arena));
}

static StretchList plan_from(Arena *arena, Text stored) {
    return (StretchList){arena_copy(arena, stored.bytes, stored.len),
                         (uint32_t)(stored.len / sizeof(Stretch))};
}

static bool has_upgrade(const AstModule *module) {
    VEC_EACH (binding, module->bindings)
        if ((*binding)->is_upgrade) return true;
    return false;
}

AstModule *parse_or_skim(Context *context, const SkimPlans *plans, const Source *source, MacroHost host) {
    Arena *arena = arena_create();
    const char *path = arena_format(arena, "%s/%s", plans->folder, digest_of(arena, text_of(source->path)));
    const char *subject = arena_format(arena, "skim %s %s", plans->compiler, digest_of(arena, source->text));
    Text stored;
    bool has_plan = store_read(plans->store, arena, path, subject, &stored);
    uint32_t reported = context->diags->items.len;
    AstModule *module = has_plan ? skim_module(context, source, plan_from(arena, stored))
                                 : parse_module_with(context, source, host);
    bool is_as_written = module->expanded.len == 0 && module->containers.len == 0 && !has_upgrade(module);
    if (!has_plan && is_as_written && context->diags->items.len == reported) {
        StretchList plan = skim_plan(context, module);
        if (plan.len)
            store_write(plans->store, path, subject,
                        (Text){(const char *)plan.items, plan.len * sizeof(Stretch)});
    }
    arena_destroy(arena);
    return module;
}
