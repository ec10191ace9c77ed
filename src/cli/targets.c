// `cinch targets` and `cinch admit`.
#include "report/targets.h"

#include "cli/cli.h"
#include "driver/world.h"
#include "report/json.h"
#include "report/manifest.h"
#include "report/printable.h"

#include <string.h>

const Target *find_target(Arena *arena, const char *name) {
    const Target *target = target_find(name);
    if (target) return target;
    if (strstr(name, "relaxed")) {
        complain(
            arena,
            "`%s` is refused: relaxed SIMD lets the machine choose its results, so no proof about it would "
            "hold everywhere; use `wasm32-simd`",
            name);
        return nullptr;
    }
    Buffer known = {.arena = arena};
    for (size_t i = 0; target_at(i); i++)
        buffer_format(&known, "%s, ", target_at(i)->name);
    complain(arena, "there is no target `%s`; there are %sand native", name, buffer_text(&known).bytes);
    return nullptr;
}

int run_targets(Compilation *compilation, const Request *request) {
    Buffer report = {.arena = compilation->context->arena};
    if (request->words.len > 1) {
        complain(report.arena, "usage: cinch targets [TARGET]");
        return STATUS_USAGE;
    }
    const Target *only = request->words.len ? find_target(report.arena, request->words.items[0]) : nullptr;
    if (request->words.len && !only) return STATUS_USAGE;
    (request->json ? targets_report_json : targets_report)(&report, only);
    return print_report(compilation, request, &report);
}

static bool has_feature(const Target *target, const char *feature) {
    for (size_t i = 0; target_feature(target, i); i++)
        if (strcmp(target_feature(target, i), feature) == 0) return true;
    return false;
}

// Adds to `reasons` why the code that the manifest describes must not run under `target`.
static void judge_target(json_t *reasons, const json_t *manifest, const Target *target) {
    const json_t *required = json_object_get(manifest, "profile");
    const char *architecture = json_string_value(json_object_get(required, "architecture"));
    if (!architecture || !json_is_array(json_object_get(required, "features"))) {
        json_array_append_new(reasons, json_string("its manifest names no target; build it again"));
        return;
    }
    if (strcmp(architecture, architecture_name(target->architecture)) != 0) {
        json_array_append_new(reasons, json_sprintf("it is code for %s", architecture));
        return;
    }
    size_t index;
    const json_t *feature;
    json_array_foreach(json_object_get(required, "features"), index, feature) {
        const char *name = json_is_string(feature) ? json_string_value(feature) : "?";
        if (!has_feature(target, name)) json_array_append_new(reasons, json_sprintf("it needs %s", name));
    }
}

// Adds a reason for each function of `wanted` that `offered` lacks at that type.
static void judge_functions(json_t *reasons, json_t *wanted, const json_t *offered, const char *lack) {
    const char *name;
    json_t *type;
    json_object_foreach(wanted, name, type) {
        const json_t *found = json_object_get(offered, name);
        if (!found)
            json_array_append_new(reasons, json_sprintf("%s `%s`", lack, name));
        else if (!json_equal(found, type))
            json_array_append_new(reasons, json_sprintf("`%s` has another type in the world", name));
    }
}

static void judge_world(Arena *arena, json_t *reasons, const json_t *manifest, const World *world) {
    const json_t *own = json_object_get(manifest, "world");
    json_t *exports = manifest_functions(arena, world->exports),
           *imports = manifest_functions(arena, world->imports);
    judge_functions(reasons, exports, json_object_get(own, "exports"),
                    "it has no implementation of the export");
    judge_functions(reasons, json_object_get(own, "imports"), imports, "the world does not offer its import");
    json_decref(exports);
    json_decref(imports);
}

int run_admit(Compilation *compilation, const Request *request) {
    Arena *arena = compilation->context->arena;
    const char *path = request->words.items[0];
    const char *world_path = request->options.world;
    const World *world = world_path ? world_read(compilation->context, world_path) : nullptr;
    if (world_path && !world) return STATUS_ERRORS;
    const Target *target = world ? target_find("wasm32-simd") : target_native();
    if (request->options.names_target) target = request->options.target;
    json_t *manifests = json_array(), *reasons = json_array();
    int status = read_manifests(arena, path, manifests);
    for (size_t i = 0; i < json_array_size(manifests); i++)
        judge_target(reasons, json_array_get(manifests, i), target);
    if (world) judge_world(arena, reasons, json_array_get(manifests, 0), world);
    json_decref(manifests);

    bool admitted = json_array_size(reasons) == 0;
    Buffer report = {.arena = arena};
    if (request->json) {
        json_write(&report,
                   json_pack("{si ss sb sO}", "version", 1, "target", target->name, "admitted", admitted,
                             "reasons", reasons),
                   JSON_INDENT(2));
    } else {
        buffer_format(&report, "`%s` %s run on %s%s\n", printable(arena, path), admitted ? "may" : "must not",
                      target->name, admitted ? "" : ":");
        for (size_t i = 0; i < json_array_size(reasons); i++)
            buffer_format(&report, "  %s\n", printable(arena, json_string_value(json_array_get(reasons, i))));
    }
    json_decref(reasons);
    if (status != STATUS_OK) return status;
    print_report(compilation, request, &report);
    return admitted ? STATUS_OK : STATUS_ERRORS;
}
