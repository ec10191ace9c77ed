#include "driver/cache.h"

#include "base/digest.h"
#include "driver/cinchif.h"
#include "driver/files.h"
#include "driver/project.h"
#include "report/interface.h"

#include <string.h>

typedef struct {
    Module *module;
    const char *path;
    Surface surface;
    const char *text_digest, *surface_digest;
    // Each of these three includes its imports' share.
    const char *travelling_digest; // Of what its importers' importers can depend on.
    const char *bodies_digest;     // Of the bodies that its importers may specialise.
    const char *deep_digest;       // Of its whole text.
    RecordKeys keys;
    bool is_known, has_claims;
    DiagList warnings;
    Text interface; // Empty until it is surveyed.
} Entry;

struct Cache {
    Arena *arena;
    Program *program;
    const char *folder;
    Vec(Entry *) entries; // Each after those that it imports.
    Map by_source;
};

DIAG_FORMAT(2) static const char *digest_parts(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *parts = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return digest_of(arena, text_of(parts));
}

// A root file may have any name, so its record is named for the file.
static const char *record_path(const Cache *cache, const Module *module, const Source *source) {
    const char *name =
        module == cache->program->root ? path_stem(cache->arena, source->path) : module->name->text;
    return arena_format(cache->arena, "%s/%s.cinchif", cache->folder, name);
}

static void add_entry(Cache *cache, Module *module) {
    Arena *arena = cache->arena;
    const Source *source = source_get(cache->program->context->sources, module->source);
    Entry *entry =
        ARENA_NEW(arena, Entry, module, record_path(cache, module, source),
                  surface_of(arena, cache->program, module), .text_digest = digest_of(arena, source->text));
    entry->surface_digest = digest_of(arena, surface_text(&entry->surface, false));
    VEC_PUSH(arena, &cache->entries, entry);
    map_put(arena, &cache->by_source, module->source, entry);
}

static int compare_spans(const void *first, const void *second) {
    const Span *left = first, *right = second;
    return (left->start > right->start) - (left->start < right->start);
}

// The module's text without its closed bodies, which no other module's check looks into. Empty where other
// modules can reach no body that is not closed.
static Text outline_of(const Cache *cache, const Entry *entry) {
    bool is_reached = false;
    VEC_EACH (function, entry->surface.functions)
        is_reached |= !definition_is_closed(*function);
    Buffer outline = {.arena = cache->arena};
    if (!is_reached) return buffer_text(&outline);

    Vec(Span) gaps = {};
    VEC_EACH (definition, entry->module->definitions)
        if (definition_is_closed(*definition)
            && !((*definition)->instance && (*definition)->instance->derived))
            VEC_PUSH(cache->arena, &gaps, definition_body_span(*definition));
    Text text = source_get(cache->program->context->sources, entry->module->source)->text;
    VEC_PUSH(cache->arena, &gaps, (Span){.start = (uint32_t)text.len, .end = (uint32_t)text.len});
    VEC_SORT(gaps, compare_spans);
    uint32_t position = 0;
    VEC_EACH (gap, gaps) {
        if (gap->start > position)
            buffer_append(&outline, (Text){text.bytes + position, gap->start - position});
        if (gap->end > position) position = gap->end;
    }
    return buffer_text(&outline);
}

static void derive_keys(const Cache *cache, Entry *entry, const char *setting) {
    Arena *arena = cache->arena;
    Buffer contracts = {.arena = arena}, travelling = {.arena = arena}, bodies = {.arena = arena};
    Buffer texts = {.arena = arena};
    VEC_EACH (module, entry->module->imports) {
        const Entry *import = map_get(&cache->by_source, (*module)->source);
        if (!import) continue;
        buffer_format(&contracts, "%s %s %s\n", (*module)->name->text, import->surface_digest,
                      import->travelling_digest);
        buffer_string(&travelling, import->travelling_digest);
        buffer_string(&bodies, import->bodies_digest);
        buffer_string(&texts, import->deep_digest);
    }
    const char *imports = buffer_text(&contracts).bytes;
    entry->keys.module_key = digest_parts(arena, "%s\n%s %d %s\n%s", setting, entry->module->name->text,
                                          entry->module == cache->program->root, entry->text_digest, imports);
    entry->keys.instances_key = digest_of(arena, buffer_text(&bodies));
    entry->deep_digest = digest_parts(arena, "%s %s", entry->text_digest, buffer_text(&texts).bytes);

    buffer_append(&travelling, surface_text(&entry->surface, true));
    entry->travelling_digest = digest_of(arena, buffer_text(&travelling));
    Text outline = outline_of(cache, entry);
    if (outline.len) buffer_format(&bodies, "%s\n%s", digest_of(arena, outline), imports);
    entry->bodies_digest = digest_of(arena, buffer_text(&bodies));
}

// What every module's verdicts depend on. An orphan instance serves even modules that do not import it.
static const char *describe_setting(const Cache *cache, const Options *options) {
    Buffer setting = {.arena = cache->arena};
    buffer_format(&setting, "%s %d %d", compiler_identity(cache->arena), options->freestanding,
                  options->warn_could_pack);
    VEC_EACH (entry, cache->entries)
        if ((*entry)->surface.has_orphans)
            buffer_format(&setting, " %s %s", (*entry)->surface_digest, outline_of(cache, *entry).bytes);
    return digest_of(cache->arena, buffer_text(&setting));
}

// Like an orphan instance, a lemma with a trigger serves modules that do not import it.
static void derive_proof_keys(const Cache *cache) {
    Buffer shared = {.arena = cache->arena};
    VEC_EACH (entry, cache->entries)
        if ((*entry)->surface.has_orphans || (*entry)->module->proofs.len)
            buffer_string(&shared, (*entry)->deep_digest);
    const char *digest = digest_of(cache->arena, buffer_text(&shared));
    VEC_EACH (entry, cache->entries)
        (*entry)->keys.proofs_key = digest_parts(cache->arena, "%s %s", digest, (*entry)->deep_digest);
}

static const char *program_key(const Cache *cache) {
    Buffer keys = {.arena = cache->arena};
    VEC_EACH (entry, cache->entries)
        buffer_string(&keys, (*entry)->keys.module_key);
    return digest_of(cache->arena, buffer_text(&keys));
}

// False if its record rests on the whole program, and that has changed.
static bool consult_record(const Cache *cache, Entry *entry, const char *whole, DiagList *warnings) {
    Record record;
    const Source *source = source_get(cache->program->context->sources, entry->module->source);
    if (!cinchif_read(cache->arena, entry->path, source, &record)) return true;
    entry->is_known =
        strcmp(record.keys.module_key, entry->keys.module_key) == 0
        && (!record.keys.proofs_key[0] || strcmp(record.keys.proofs_key, entry->keys.proofs_key) == 0);
    entry->module->cached =
        entry->is_known && strcmp(record.keys.instances_key, entry->keys.instances_key) == 0;
    if (!entry->module->cached) return true;
    VEC_EACH (warning, record.warnings)
        VEC_PUSH(cache->arena, warnings, *warning);
    return !record.keys.program_key[0] || strcmp(record.keys.program_key, whole) == 0;
}

Cache *cache_open(Program *program, const Options *options) {
    Arena *arena = program->context->arena;
    Cache *cache = ARENA_NEW(arena, Cache, arena, program,
                             arena_format(arena, "%s/%s", cache_folder(arena), program->target->name));
    program->reads_all_bodies |= options->freestanding;
    VEC_EACH (module, program->modules)
        if (!(*module)->standard) add_entry(cache, (Module *)*module);
    const char *setting = describe_setting(cache, options);
    VEC_EACH (entry, cache->entries)
        derive_keys(cache, *entry, setting);
    derive_proof_keys(cache);

    const char *whole = program_key(cache);
    DiagList warnings = {};
    bool holds = true;
    VEC_EACH (entry, cache->entries)
        holds &= consult_record(cache, *entry, whole, &warnings);
    if (!holds) cache_distrust(cache);
    VEC_EACH (warning, warnings)
        if (holds) VEC_PUSH(arena, &program->context->diags->items, *warning);
    return cache;
}

bool cache_knows(const Cache *cache, const Module *module) {
    const Entry *entry = map_get(&cache->by_source, module->source);
    return entry && entry->is_known;
}

void cache_distrust(const Cache *cache) {
    VEC_EACH (entry, cache->entries)
        (*entry)->module->cached = false;
}

// A pin, a budget and the first value of a static are all judged by following calls wherever they lead, and
// `asm` by generating code.
static bool makes_global_claim(const Function *function) {
    if (function->kind == FUNCTION_STATIC) return true;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_PIN || instr->op == OP_ASM
                || (instr->op == OP_ENTER && instr->region->budget.present))
                return true;
    return false;
}

void cache_survey(Cache *cache, CoreProgram *core, const Proofs *proofs) {
    VEC_EACH (definition, proofs->audited) {
        Entry *entry = map_get(&cache->by_source, (*definition)->module->source);
        if (entry) entry->has_claims = true;
    }
    // A rule fires in modules that never name it, and what it leaves is judged again.
    VEC_EACH (proved, proofs->rules)
        cache->program->reads_all_bodies |= !proved->claim->is_inherited;
    VEC_EACH (function, core->functions)
        cache->program->reads_all_bodies |= makes_global_claim(*function);
    VEC_EACH (entry, cache->entries) {
        if ((*entry)->module->cached) continue;
        Interface interface = interface_of(cache->arena, core, (*entry)->module);
        (*entry)->interface = interface_text(&interface);
    }
}

static bool lies_in_one_file(const Diag *diag) {
    VEC_EACH (label, diag->labels)
        if (label->span.source != diag->primary.span.source) return false;
    VEC_EACH (fix, diag->fixes)
        if (fix->span.source != diag->primary.span.source) return false;
    return true;
}

// A warning that points into another file could not be shown again once that file had changed.
static void save_entry(const Cache *cache, const Entry *entry, const char *whole) {
    Record record = {entry->keys, entry->warnings};
    record.keys.program_key = whole;
    if (!entry->has_claims) record.keys.proofs_key = "";
    VEC_EACH (warning, record.warnings)
        if (!lies_in_one_file(*warning)) return;
    cinchif_write(cache->arena, entry->path, &record, entry->interface);
}

void cache_save(const Cache *cache) {
    if (folder_make(cache->arena, cache->folder) != 0) return;
    VEC_EACH (diag, cache->program->context->diags->items) {
        Entry *entry = map_get(&cache->by_source, (*diag)->primary.span.source);
        if (entry) VEC_PUSH(cache->arena, &entry->warnings, *diag);
    }
    const char *whole = cache->program->reads_all_bodies ? program_key(cache) : "";
    VEC_EACH (entry, cache->entries)
        if (!(*entry)->module->cached) save_entry(cache, *entry, whole);
}
