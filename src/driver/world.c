#include "driver/world.h"

#include "driver/system/files.h"

#include <string.h>

World *world_read(Context *context, const char *path) {
    Text text;
    int error = file_read(context->arena, path, SOURCE_MAX_BYTES, &text);
    if (!error) return wit_parse(context, source_add(context->sources, path, text, false));
    diag_error(context->diags, "unreadable-file", (Span){}, "cannot read `%s`: %s", path, strerror(error));
    return nullptr;
}

void world_apply(Compilation *compilation, Goal goal) {
    const Options *options = compilation->options;
    Context *context = compilation->context;
    if (!options->world) return;
    if (goal > GOAL_VERDICTS && options->target->architecture != ARCH_WASM32) {
        Diag *diag = diag_error(context->diags, "canonical-abi-native", (Span){},
                                "a component follows the canonical ABI, which does not exist for %s",
                                options->target->name);
        diag_help(diag, "build it with `--target wasm32`, or leave out `--world` for a C library");
    }
    VEC_PUSH(context->arena, &compilation->other_inputs, options->world);
    World *world = world_read(context, options->world);
    if (world) wit_bind(world, compilation->program, goal > GOAL_VERDICTS);
}
