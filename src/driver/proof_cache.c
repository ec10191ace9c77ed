#include "driver/proof_cache.h"

#include "base/digest.h"
#include "driver/files.h"
#include "driver/project.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    const char *folder;
} Store;

static const char *const ENDINGS[] = {[CACHED_UNSAT] = "unsat", [CACHED_UNKNOWN] = "unknown"};

static const char *stem_of(const Store *store, Text script, uint32_t steps) {
    Arena *arena = store->arena;
    const char *key =
        arena_format(arena, "%s %u %s", prove_solver_version(arena), steps, digest_of(arena, script));
    return arena_format(arena, "%s/%s", store->folder, digest_of(arena, text_of(key)));
}

static CachedAnswer find(void *user, Text script, uint32_t steps) {
    const Store *store = user;
    const char *stem = stem_of(store, script, steps);
    for (CachedAnswer answer = CACHED_UNSAT; answer <= CACHED_UNKNOWN; answer++)
        if (access(arena_format(store->arena, "%s.%s", stem, ENDINGS[answer]), F_OK) == 0) return answer;
    return CACHED_NOTHING;
}

// Failing is no error: the query is just asked again.
static void add(void *user, Text script, uint32_t steps, CachedAnswer answer) {
    const Store *store = user;
    if (folder_make(store->arena, store->folder) != 0) return;
    const char *path = arena_format(store->arena, "%s.%s", stem_of(store, script, steps), ENDINGS[answer]);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0) close(descriptor);
}

ProofCache proof_cache_open(Arena *arena) {
    return (ProofCache){ARENA_NEW(arena, Store, arena, arena_format(arena, "%s/proofs", cache_folder(arena))),
                        find, add};
}
