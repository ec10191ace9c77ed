#include "driver/cache/proof_cache.h"

#include "base/digest.h"
#include "driver/cache/store.h"
#include "driver/project/project.h"

#include <string.h>

typedef struct {
    Arena *arena;
    Store *store;
    const char *folder;
} Answers;

static const char *const WORDS[] = {[CACHED_UNSAT] = "unsat", [CACHED_UNKNOWN] = "unknown"};

static const char *subject_of(Arena *arena, Text script, uint32_t steps) {
    return arena_format(arena, "query %s %u %s", prove_solver_version(arena), steps,
                        digest_of(arena, script));
}

static const char *path_of(const Answers *answers, const char *subject) {
    return arena_format(answers->arena, "%s/%s", answers->folder,
                        digest_of(answers->arena, text_of(subject)));
}

static CachedAnswer find(void *user, Text script, uint32_t steps) {
    const Answers *answers = user;
    const char *subject = subject_of(answers->arena, script, steps);
    Text word;
    if (!store_read(answers->store, answers->arena, path_of(answers, subject), subject, &word))
        return CACHED_NOTHING;
    return strcmp(word.bytes, WORDS[CACHED_UNSAT]) == 0 ? CACHED_UNSAT : CACHED_UNKNOWN;
}

static void add(void *user, Text script, uint32_t steps, CachedAnswer answer) {
    const Answers *answers = user;
    const char *subject = subject_of(answers->arena, script, steps);
    store_write(answers->store, path_of(answers, subject), subject, text_of(WORDS[answer]));
}

ProofCache proof_cache_open(Arena *arena) {
    const char *folder = arena_format(arena, "%s/proofs", cache_folder(arena));
    return (ProofCache){ARENA_NEW(arena, Answers, arena, store_open(arena), folder), find, add};
}
