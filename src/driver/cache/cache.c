#include "driver/cache/cache.h"

#include "base/digest.h"
#include "driver/cache/cinchif.h"
#include "driver/cache/modular.h"
#include "driver/cache/store.h"
#include "driver/project/project.h"
#include "driver/system/files.h"
#include "report/interface.h"
#include "types/handlers.h"
#include "types/names.h"

#include <string.h>

static const char SUBJECT[] = "cinchif 2";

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
    Map reads;         // The entries of which its verdicts have read a body.
    DiagList warnings; // Those of its record if it is cached, and otherwise of this run.
    Text interface;    // Empty until it is surveyed.
} Entry;

struct Cache {
    Arena *arena;
    Program *program;
    const char *folder;
    Vec(Entry *) entries; // Each after those that it imports.
    Map by_source, by_name;
    Store *store;
    Traits *traits;
    const char *lemmas_digest;       // Of the modules whose lemmas serve even those that do not import them.
    const char *declarations_digest; // Of all that a search through every module can find.
    bool is_specialised, needs_whole;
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
    VEC_EACH (definition, module->definitions)
        (*definition)->is_sealed = definition_is_sealed(cache->traits, *definition);
    map_put(arena, &cache->by_name, hash_string(module->name->text), entry);
    VEC_PUSH(arena, &cache->entries, entry);
    map_put(arena, &cache->by_source, module->source, entry);
}

static int compare_spans(const void *first, const void *second) {
    const Span *left = first, *right = second;
    return (left->start > right->start) - (left->start < right->start);
}

// The module's text without its sealed bodies, which no other module's check looks into. Empty where other
// modules can reach no body that is not sealed.
static Text outline_of(const Cache *cache, const Entry *entry) {
    bool is_reached = false;
    VEC_EACH (function, entry->surface.functions)
        is_reached |= !(*function)->is_sealed;
    Buffer outline = {.arena = cache->arena};
    if (!is_reached) return buffer_text(&outline);

    Vec(Span) gaps = {};
    VEC_EACH (definition, entry->module->definitions)
        if ((*definition)->is_sealed && definition_body_span(*definition).source == entry->module->source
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
    // A template may name anything in its own module, and none of that is in an interface.
    bool uses_macros = entry->module->scope->ast->uses_imported_macros;
    if (uses_macros) buffer_append(&contracts, buffer_text(&texts));
    const char *imports = buffer_text(&contracts).bytes;
    // A row names what it re-exports, and the rest is in the surface of its home.
    if (entry->surface.has_reexports)
        entry->surface_digest = digest_parts(arena, "%s\n%s", entry->surface_digest, imports);
    entry->keys.module_key = digest_parts(arena, "%s\n%s %d %s\n%s", setting, entry->module->name->text,
                                          entry->module == cache->program->root, entry->text_digest, imports);
    entry->keys.instances_key = digest_of(arena, buffer_text(&bodies));
    entry->deep_digest = digest_parts(arena, "%s %s", entry->text_digest, buffer_text(&texts).bytes);

    buffer_append(&travelling, surface_text(&entry->surface, true));
    buffer_append(&travelling, entry->surface.refined_aliases);
    entry->travelling_digest = digest_of(arena, buffer_text(&travelling));
    Text outline = outline_of(cache, entry);
    if (outline.len) buffer_format(&bodies, "%s\n%s", digest_of(arena, outline), imports);
    entry->bodies_digest = digest_of(arena, buffer_text(&bodies));
}

// What every module's verdicts depend on. An orphan instance serves even modules that do not import it.
static const char *describe_setting(const Cache *cache, const Options *options) {
    Buffer setting = {.arena = cache->arena};
    buffer_format(&setting, "%s %d %d %d %d", compiler_identity(cache->arena), options->freestanding,
                  options_have_no_heap(options), options->semihosting, options->warn_could_pack);
    VEC_EACH (entry, cache->entries) {
        buffer_append(&setting, surface_shared_instances(cache->arena, cache->program, (*entry)->module));
        if ((*entry)->surface.has_orphans)
            buffer_format(&setting, " %s %s", (*entry)->surface_digest, outline_of(cache, *entry).bytes);
    }
    return digest_of(cache->arena, buffer_text(&setting));
}

// Like an orphan instance, a lemma with a trigger serves modules that do not import it.
static bool serves_strangers(const Entry *entry) {
    return entry->surface.has_orphans || entry->module->proofs.len;
}

static void derive_shared_digests(Cache *cache) {
    Buffer lemmas = {.arena = cache->arena}, declarations = {.arena = cache->arena};
    VEC_EACH (entry, cache->entries) {
        if ((*entry)->module->proofs.len) buffer_string(&lemmas, (*entry)->deep_digest);
        buffer_string(&declarations, (*entry)->travelling_digest);
    }
    cache->lemmas_digest = digest_of(cache->arena, buffer_text(&lemmas));
    cache->declarations_digest = digest_of(cache->arena, buffer_text(&declarations));
}

// Of what the record says was read, as that is now. Empty if nothing was.
static const char *reads_key(const Cache *cache, const Record *record) {
    Buffer keys = {.arena = cache->arena};
    if (record->has_claims) buffer_string(&keys, cache->lemmas_digest);
    if (record->has_searched) buffer_string(&keys, cache->declarations_digest);
    for (const char *name = record->keys.reads, *end; (end = strchr(name, ' ')); name = end + 1) {
        const Entry *read = map_get(&cache->by_name, hash_bytes(name, (size_t)(end - name)));
        buffer_string(&keys, read ? read->keys.module_key : "gone");
    }
    return keys.len ? digest_of(cache->arena, buffer_text(&keys)) : "";
}

static const char *program_key(const Cache *cache) {
    Buffer keys = {.arena = cache->arena};
    VEC_EACH (entry, cache->entries)
        buffer_string(&keys, (*entry)->keys.module_key);
    return digest_of(cache->arena, buffer_text(&keys));
}

static void consult_record(Cache *cache, Entry *entry, const char *whole) {
    Record record;
    const Source *source = source_get(cache->program->context->sources, entry->module->source);
    Text text;
    if (!store_read(cache->store, cache->arena, entry->path, SUBJECT, &text)
        || !cinchif_parse(cache->arena, text, source, &record))
        return;
    entry->is_known = strcmp(record.keys.module_key, entry->keys.module_key) == 0
                      && strcmp(record.keys.reads_key, reads_key(cache, &record)) == 0;
    entry->module->cached = entry->is_known
                            && strcmp(record.keys.instances_key, entry->keys.instances_key) == 0
                            && (!record.keys.program_key[0] || strcmp(record.keys.program_key, whole) == 0);
    if (!entry->module->cached) return;
    entry->warnings = record.warnings;
    cache->needs_whole |= record.keys.program_key[0] != 0;
}

Cache *cache_open(Program *program, const Options *options) {
    Arena *arena = program->context->arena;
    Cache *cache = ARENA_NEW(arena, Cache, arena, program,
                             arena_format(arena, "%s/%s", cache_folder(arena), program->target->name),
                             .store = store_open(arena), .traits = traits_create(arena, program),
                             .needs_whole = options->freestanding || program->target->is_bare
                                            || program_has_handlers(program));
    VEC_EACH (module, program->modules)
        if (!(*module)->standard) add_entry(cache, (Module *)*module);
    const char *setting = describe_setting(cache, options);
    VEC_EACH (entry, cache->entries)
        derive_keys(cache, *entry, setting);
    derive_shared_digests(cache);

    const char *whole = program_key(cache);
    bool are_all_cached = true;
    VEC_EACH (entry, cache->entries) {
        consult_record(cache, *entry, whole);
        are_all_cached &= (*entry)->module->cached;
    }
    if (cache->needs_whole && !are_all_cached) cache_distrust(cache);
    return cache;
}

bool cache_knows(const Cache *cache, const Module *module) {
    const Entry *entry = map_get(&cache->by_source, module->source);
    return entry && entry->is_known;
}

void cache_distrust(const Cache *cache) {
    VEC_EACH (entry, cache->entries) {
        (*entry)->module->cached = false;
        (*entry)->warnings = (DiagList){};
    }
}

// Reads

static void add_imports(Arena *arena, const Module *module, Map *found) {
    if (module->standard || map_get(found, map_key(module))) return;
    map_put(arena, found, map_key(module), module);
    VEC_EACH (import, module->imports)
        add_imports(arena, *import, found);
}

// A stage does not say on whose behalf it read a body. It cannot have been for a module that has no way
// there.
static void attribute_reads(const Cache *cache, Entry *reader) {
    Arena *scratch = arena_create();
    Map reachable = {};
    add_imports(scratch, reader->module, &reachable);
    VEC_EACH (entry, cache->entries)
        if (serves_strangers(*entry)) add_imports(scratch, (*entry)->module, &reachable);
    VEC_EACH (entry, cache->entries) {
        uint64_t key = map_key((*entry)->module);
        if (*entry != reader && map_get(&reachable, key) && map_get(&cache->program->reads.bodies, key))
            map_put(cache->arena, &reader->reads, key, *entry);
    }
    arena_destroy(scratch);
}

// `readers` holds modules; null stands for them all.
static void take_reads(Cache *cache, const Map *readers) {
    Map *bodies = &cache->program->reads.bodies;
    cache->needs_whole |= cache->is_specialised && bodies->len;
    VEC_EACH (entry, cache->entries)
        if (bodies->len && !cache->needs_whole && !(*entry)->module->cached
            && (!readers || map_get(readers, map_key((*entry)->module))))
            attribute_reads(cache, *entry);
    *bodies = (Map){};
}

void cache_take_reads(Cache *cache) {
    take_reads(cache, nullptr);
}

void cache_take_proof_reads(Cache *cache, const Proofs *proofs) {
    Map readers = {};
    VEC_EACH (definition, proofs->audited) {
        Entry *entry = map_get(&cache->by_source, (*definition)->module->source);
        if (!entry) continue;
        entry->has_claims = true;
        map_put(cache->arena, &readers, map_key(entry->module), entry);
    }
    take_reads(cache, &readers);
}

void cache_take_assertion_reads(Cache *cache, FactList facts) {
    Map readers = {};
    VEC_EACH (fact, facts)
        map_put(cache->arena, &readers, map_key(fact->definition->module), fact);
    take_reads(cache, &readers);
}

// What is read for an interface is read for no verdict.
void cache_survey(Cache *cache, CoreProgram *core) {
    VEC_EACH (entry, cache->entries) {
        if ((*entry)->module->cached) continue;
        Interface interface = interface_of(cache->arena, core, (*entry)->module);
        (*entry)->interface = interface_text(&interface);
    }
    cache->program->reads.bodies = (Map){};
}

// The specialiser has read all that the program reaches. What is not sealed is in the key of instances.
void cache_survey_specialised(Cache *cache, const CoreProgram *core, const Proofs *proofs) {
    cache->program->reads.bodies = (Map){};
    cache->is_specialised = true;
    cache->needs_whole = cache->needs_whole || !program_is_modular(cache->traits, core, proofs);
}

bool cache_needs_whole(const Cache *cache) {
    return cache->needs_whole;
}

// Records

void cache_replay(const Cache *cache) {
    VEC_EACH (entry, cache->entries)
        VEC_EACH (warning, (*entry)->warnings)
            VEC_PUSH(cache->arena, &cache->program->context->diags->items, *warning);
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
    Record record = {entry->keys, entry->has_claims,
                     map_get(&cache->program->reads.searchers, map_key(entry->module)) != nullptr,
                     entry->warnings};
    Buffer reads = {.arena = cache->arena};
    for (uint32_t i = 0; entry->reads.len && i < cache->entries.len; i++) {
        const Module *module = cache->entries.items[i]->module;
        if (map_get(&entry->reads, map_key(module))) buffer_format(&reads, "%s ", module->name->text);
    }
    record.keys.reads = buffer_text(&reads).bytes;
    record.keys.reads_key = reads_key(cache, &record);
    record.keys.program_key = whole;
    VEC_EACH (warning, record.warnings)
        if (!lies_in_one_file(*warning)) return;
    store_write(cache->store, entry->path, SUBJECT, cinchif_text(cache->arena, &record, entry->interface));
}

void cache_save(const Cache *cache) {
    VEC_EACH (diag, cache->program->context->diags->items) {
        Entry *entry = map_get(&cache->by_source, (*diag)->primary.span.source);
        if (entry && !entry->module->cached) VEC_PUSH(cache->arena, &entry->warnings, *diag);
    }
    const char *whole = cache->needs_whole ? program_key(cache) : "";
    VEC_EACH (entry, cache->entries)
        if (!(*entry)->module->cached) save_entry(cache, *entry, whole);
}
