#include "driver/artifact.h"

#include "core/build.h"
#include "core/print.h"
#include "core/vector.h"
#include "driver/cache/code_cache.h"
#include "driver/cache/receipt.h"
#include "driver/link/image.h"
#include "driver/link/link.h"
#include "driver/replaceable.h"
#include "driver/system/files.h"
#include "report/header.h"
#include "report/json.h"
#include "report/manifest.h"
#include "types/checker.h"
#include "wit/wit.h"

static const struct {
    const char *name, *prefix, *suffix;
} KINDS[] = {
#define X(NAME, name, prefix, suffix) [ARTIFACT_##NAME] = {name, prefix, suffix},
    ARTIFACTS(X)
#undef X
};

const char *artifact_name(Artifact artifact) {
    return artifact < sizeof KINDS / sizeof KINDS[0] ? KINDS[artifact].name : nullptr;
}

static Span root_start(const Compilation *compilation) {
    return (Span){.source = compilation->loader.root->source};
}

bool require_main(const Compilation *compilation) {
    if (compilation->program->main) return true;
    Diag *diag = diag_error(compilation->context->diags, "no-main", root_start(compilation),
                            "this program has no `main`");
    diag_help(diag, "define `main :: IO ()`, or build a library with `cinch build --emit staticlib`");
    return false;
}

static bool is_for_wasm(const Compilation *compilation) {
    return compilation->options->target->architecture == ARCH_WASM32;
}

const char *artifact_file_name(const Compilation *compilation, Artifact kind, const char *stem) {
    Arena *arena = compilation->context->arena;
    if (is_for_wasm(compilation) && (kind == ARTIFACT_EXECUTABLE || kind == ARTIFACT_SHARED_LIBRARY))
        return arena_format(arena, "%s.wasm", stem);
    if (compilation->options->board.target && kind == ARTIFACT_EXECUTABLE)
        return arena_format(arena, "%s.elf", stem);
    return arena_format(arena, "%s%s%s", KINDS[kind].prefix, stem, KINDS[kind].suffix);
}

// Without a `main` in Cinch, C inputs may supply one, unless the output's name asks for a library.
static Artifact choose_kind(const Compilation *compilation) {
    const Options *options = compilation->options;
    if (options->artifact != ARTIFACT_DEFAULT) return options->artifact;
    if (options->freestanding) return ARTIFACT_OBJECT;
    if (options->board.target) return ARTIFACT_EXECUTABLE;
    if (options->world) return ARTIFACT_SHARED_LIBRARY;
    if (compilation->program->main) return ARTIFACT_EXECUTABLE;
    for (Artifact kind = ARTIFACT_OBJECT; options->output && kind <= ARTIFACT_SHARED_LIBRARY; kind++)
        if (path_ends_with(options->output, KINDS[kind].suffix)) return kind;
    return options->link_inputs.len && options->output ? ARTIFACT_EXECUTABLE : ARTIFACT_STATIC_LIBRARY;
}

EmitOptions artifact_emit_options(const Compilation *compilation) {
    const Options *options = compilation->options;
    Artifact kind = choose_kind(compilation);
    bool may_split = (kind == ARTIFACT_EXECUTABLE || kind == ARTIFACT_SHARED_LIBRARY)
                     && !compilation->program->has_boundaries && !options->target->is_bare;
    bool is_for_linux = !is_for_wasm(compilation) && !options->freestanding;
    return (EmitOptions){.optimise = options->optimisation > 0,
                         .debug_info = options->debug_info,
                         .verify = options->verify,
                         .freestanding = options->freestanding,
                         .is_image = options->board.target != nullptr,
                         .semihosting = options->semihosting,
                         .has_no_heap = options_have_no_heap(options),
                         .for_size = options->for_size,
                         .check_ir = options->verify_core,
                         .shared_library = kind == ARTIFACT_SHARED_LIBRARY,
                         .may_split = may_split,
                         .links_runtime = may_split && is_for_linux && kind == ARTIFACT_EXECUTABLE};
}

static Text manifest_text(const Compilation *compilation) {
    Buffer text = {.arena = compilation->context->arena};
    json_t *manifest = manifest_json((ProofReport){compilation->program, &compilation->proofs});
    manifest_add_targets(manifest, compilation->core);
    json_write(&text, manifest, JSON_COMPACT);
    return buffer_text(&text);
}

static bool generate(const Compilation *compilation, EmitFormat format, FreerResults learnt,
                     TextList *outputs) {
    EmitOptions options = artifact_emit_options(compilation);
    options.format = format;
    options.freer_results = learnt;
    options.timings = compilation->timings;
    if (format == EMIT_OBJECT && compilation->code_cache)
        options.cache = code_cache_for_units(compilation->code_cache);
    if (format == EMIT_OBJECT) options.manifest = manifest_text(compilation);
    return emit_program(compilation->core, options, outputs);
}

bool artifact_frames(const Compilation *compilation, FrameList *frames) {
    if (is_for_wasm(compilation)) {
        Diag *diag = diag_error(compilation->context->diags, "unsupported-target", (Span){},
                                "`--stack` does not work on Wasm, whose frames are the engine's to choose");
        diag_help(diag, "measure them with `--target x86-64` or `--target aarch64`");
        return false;
    }
    if (compilation->options->target->is_bare) {
        Diag *diag = diag_error(compilation->context->diags, "unsupported-target", (Span){},
                                "on a microcontroller, the stack is measured for a whole image");
        diag_help(diag, "`cinch build --board NAME` ends with the bound");
        return false;
    }
    return emit_frames(compilation->core, artifact_emit_options(compilation), frames);
}

static bool generate_text(const Compilation *compilation, EmitFormat format, Text *text) {
    TextList outputs = {};
    if (!generate(compilation, format, (FreerResults){}, &outputs)) return false;
    *text = outputs.items[0];
    return true;
}

static bool can_be_replaced(const Compilation *compilation, Artifact kind) {
    const Options *options = compilation->options;
    bool is_hosted = !is_for_wasm(compilation) && !options->freestanding && !options->target->is_bare;
    bool records = kind == ARTIFACT_MODULE && options->record_profile;
    if (is_hosted && !records && (kind == ARTIFACT_EXECUTABLE || kind == ARTIFACT_MODULE)) return true;
    diag_error(compilation->context->diags, "not-replaceable", (Span){},
               records ? "a replaceable module cannot record a profile"
                       : "only an executable for Linux can have replaceable modules");
    return false;
}

// The version of the module that the program starts with.
static bool generate_version(const Compilation *compilation, const Module *module, TextList *objects) {
    Options options = *compilation->options;
    options.artifact = ARTIFACT_MODULE;
    options.record_profile = options.pgo = false;
    Compilation version = {compilation->context, &options, .loader = compilation->loader,
                           .code_cache = compilation->code_cache, .timings = compilation->timings};
    AstModule *root = arena_copy(compilation->context->arena, module->scope->ast, sizeof *root);
    root->name.symbol = module->name;
    version.loader.root = root;
    return compile(&version, GOAL_COUNTED) && generate(&version, EMIT_OBJECT, (FreerResults){}, objects);
}

static bool generate_and_link(const Compilation *compilation, ReceiptKey receipt, Product *product) {
    bool is_image = compilation->options->board.target;
    bool needs_main =
        (product->kind == ARTIFACT_EXECUTABLE || is_image) && !compilation->options->link_inputs.len;
    if (needs_main && !require_main(compilation)) return false;
    if (program_is_open(compilation->program) && !can_be_replaced(compilation, product->kind)) return false;
    for (FreerResults learnt = {};;) {
        TextList objects = {};
        if (!generate(compilation, EMIT_OBJECT, learnt, &objects)) return false;
        if (is_image) return image_make(compilation, objects, product);
        VEC_EACH (module, compilation->program->modules)
            if ((*module)->is_replaceable && !generate_version(compilation, *module, &objects)) return false;
        // Without a `main`, the kind of output would depend on its name.
        if (receipt.key && compilation->program->main && artifact_emit_options(compilation).links_runtime)
            receipt_write(compilation, receipt);
        uint32_t known = learnt.len;
        if (link_program(compilation, product->kind, objects, &learnt, &product->bytes, &product->headers))
            break;
        if (learnt.len == known) return false;
    }
    if (product->kind == ARTIFACT_MODULE) product->bytes = replaceable_seal(compilation, product->bytes);
    const World *world = compilation->program->world;
    if (world && product->kind == ARTIFACT_SHARED_LIBRARY)
        product->bytes = wit_component(compilation->context->arena, world, product->bytes, MANIFEST_SECTION,
                                       manifest_text(compilation));
    return true;
}

static bool can_record(const Compilation *compilation) {
    if (!compilation->options->record_profile || !is_for_wasm(compilation)) return true;
    Diag *diag =
        diag_error(compilation->context->diags, "unsupported-target", (Span){},
                   "`--record-profile` does not work on Wasm, since WASI cannot lock the profile's file");
    diag_help(diag, "record it without `--target`, and build for Wasm with `--pgo`");
    return false;
}

static bool has_any_assembly(const CoreProgram *core) {
    VEC_EACH (function, core->functions)
        if (function_has_op(*function, OP_ASM)) return true;
    return false;
}

bool artifact_check_assembly(const Compilation *compilation) {
    if (!has_any_assembly(compilation->core)) return true;
    Options options = *compilation->options;
    options.optimisation = 0;
    Compilation whole = {compilation->context, &options, .loader = compilation->loader};
    return compile(&whole, GOAL_COUNTED) && generate(&whole, EMIT_OBJECT, (FreerResults){}, &(TextList){});
}

static bool make(Compilation *compilation, ReceiptKey receipt, Product *product) {
    if (!can_record(compilation)) return false;
    if (!compile(compilation,
                 compilation->options->artifact == ARTIFACT_HEADER ? GOAL_VERDICTS : GOAL_COUNTED))
        return false;
    Buffer text = {.arena = compilation->context->arena};
    *product = (Product){choose_kind(compilation)};
    switch (product->kind) {
    case ARTIFACT_DEFAULT:
    case ARTIFACT_EXECUTABLE:
    case ARTIFACT_OBJECT:
    case ARTIFACT_STATIC_LIBRARY:
    case ARTIFACT_SHARED_LIBRARY:
    case ARTIFACT_MODULE:
    case ARTIFACT_BINARY:
    case ARTIFACT_HEX:
        return generate_and_link(compilation, receipt, product);
    case ARTIFACT_LLVM:
        return generate_text(compilation, EMIT_LLVM, &product->bytes);
    case ARTIFACT_ASSEMBLY:
        return generate_text(compilation, EMIT_ASSEMBLY, &product->bytes);
    case ARTIFACT_HEADER:
        header_write(&text, compilation->program);
        break;
    case ARTIFACT_CORE:
        core_print_program(&text, compilation->core);
        break;
    }
    product->bytes = buffer_text(&text);
    return true;
}

bool artifact_make(Compilation *compilation, Product *product) {
    return make(compilation, (ReceiptKey){}, product);
}

// If the link fails it reports nothing, and leaves that to a build that can explain it.
static bool link_unchanged(Compilation *compilation, ReceiptKey key, Product *product) {
    Context *context = compilation->context;
    Receipt receipt;
    bool is_unchanged = receipt_read(compilation, key, &receipt);
    timings_charge(compilation->timings, "looking for changes");
    if (!is_unchanged) return false;
    uint32_t units = receipt.objects.len;
    VEC_PUSH(context->arena, &receipt.objects,
             emit_runtime_object(compilation->options->target, compilation->options->verify));
    *product = (Product){ARTIFACT_EXECUTABLE};
    if (!link_cached(compilation, receipt.objects, &product->bytes, &product->headers)) {
        context->diags->items.len = key.diags;
        context->diags->errors = 0;
        return false;
    }
    VEC_EACH (path, receipt.paths)
        VEC_PUSH(context->arena, &compilation->loader.paths, *path);
    if (compilation->timings) compilation->timings->units = compilation->timings->reused_units = units;
    return true;
}

bool artifact_make_cached(Compilation *compilation, Product *product) {
    compilation->code_cache = code_cache_open(compilation->context->arena);
    if (!compilation->code_cache) return artifact_make(compilation, product);
    ReceiptKey key = receipt_key(compilation);
    // `-v` asks to see each module being checked.
    if (key.key && !compilation->announce && link_unchanged(compilation, key, product)) return true;
    bool is_made = make(compilation, key, product);
    code_cache_trim(compilation->code_cache);
    return is_made;
}

bool artifact_add_simd(const Compilation *compilation, Product *product) {
    const Target *target = compilation->options->target;
    if (!is_for_wasm(compilation) || target->level > 0 || product->kind != ARTIFACT_EXECUTABLE
        || !program_dispatches(compilation->core))
        return true;
    Options options = *compilation->options;
    options.target = target_at_level(target, 1);
    Compilation second = {compilation->context, &options, .loader = compilation->loader,
                          .timings = compilation->timings};
    Diags *diags = compilation->context->diags;
    uint32_t reported = diags->items.len;
    Product simd;
    if (!artifact_make_cached(&second, &simd)) return false;
    // Its warnings are the first one's again.
    diags->items.len = reported;
    product->simd = simd.bytes;
    return true;
}

bool artifact_make_object(Compilation *compilation, Text *object) {
    if (!compile(compilation, GOAL_COUNTED)) return false;
    EmitOptions options = artifact_emit_options(compilation);
    options.may_split = options.links_runtime = false;
    TextList outputs = {};
    if (!emit_program(compilation->core, options, &outputs)) return false;
    *object = outputs.items[0];
    return true;
}
