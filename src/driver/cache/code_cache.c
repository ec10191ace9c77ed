#include "driver/cache/code_cache.h"

#include "base/digest.h"
#include "driver/cache/store.h"
#include "driver/project/project.h"
#include "driver/system/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// A small entry counts as a larger one, so that the folder never takes long to list.
enum { MOST_BYTES = 512 << 20, LEAST_ENTRY_BYTES = 64 << 10, ABANDONED_SECONDS = 3600 };

struct CodeCache {
    Arena *arena;
    Store *store;
    const char *folder, *compiler;
    StringList unit_keys;
    bool has_grown;
};

static bool passes_build_folder(Arena *arena, const char *path) {
    return strstr(arena_format(arena, "/%s/", path), "/" BUILD_FOLDER "/") != nullptr;
}

// Whether nobody but those whom the user chose can have filled it. A folder within the project, or within any
// `_build`, may have come with a download.
static bool is_vouched_for(Arena *arena, const char *folder) {
    const char *home = project_home(arena);
    char resolved[PATH_MAX], project[PATH_MAX];
    struct stat status;
    if (!realpath(folder, resolved) || !realpath(*home ? home : ".", project) || stat(resolved, &status) != 0)
        return false;
    bool is_in_project =
        project[1] && has_prefix(arena_format(arena, "%s/", resolved), arena_format(arena, "%s/", project));
    return !is_in_project && !(status.st_mode & S_IWOTH) && !passes_build_folder(arena, folder)
           && !passes_build_folder(arena, resolved);
}

CodeCache *code_cache_open(Arena *arena) {
    const char *chosen = getenv("CINCH_CACHE_DIR");
    bool is_chosen = chosen && *chosen;
    bool is_shared = is_chosen && folder_make(arena, chosen) == 0 && is_vouched_for(arena, chosen);
    Store *store = is_shared ? store_open_shared(arena) : store_open(arena);
    if (!store_is_usable(store)) return nullptr;
    return ARENA_NEW(arena, CodeCache, arena, store,
                     arena_format(arena, "%s/code", is_chosen ? chosen : cache_folder(arena)),
                     compiler_identity(arena));
}

static const char *name_of(const CodeCache *cache, Arena *arena, const char *key) {
    return digest_of(arena, text_of(arena_format(arena, "code %s %s", cache->compiler, key)));
}

bool code_cache_read(const CodeCache *cache, Arena *arena, const char *key, Text *contents) {
    const char *name = name_of(cache, arena, key), *path = arena_format(arena, "%s/%s", cache->folder, name);
    if (!store_read(cache->store, arena, path, name, contents)) return false;
    utimensat(AT_FDCWD, path, nullptr, AT_SYMLINK_NOFOLLOW);
    return true;
}

void code_cache_write(CodeCache *cache, const char *key, Text contents) {
    const char *name = name_of(cache, cache->arena, key);
    store_write(cache->store, arena_format(cache->arena, "%s/%s", cache->folder, name), name, contents);
    cache->has_grown = true;
}

static bool find_unit(const void *user, Arena *arena, const char *key, Text *code) {
    return code_cache_read(user, arena, key, code);
}

static void keep_unit(void *user, const char *key, Text code, bool is_new) {
    CodeCache *cache = user;
    VEC_PUSH(cache->arena, &cache->unit_keys, arena_format(cache->arena, "%s", key));
    if (is_new) code_cache_write(cache, key, code);
}

UnitCache code_cache_for_units(CodeCache *cache) {
    return (UnitCache){cache, find_unit, keep_unit};
}

StringList code_cache_unit_keys(const CodeCache *cache) {
    return cache->unit_keys;
}

typedef struct {
    const char *name;
    struct timespec used;
    uint64_t bytes;
} Entry;

static int newest_first(const void *left, const void *right) {
    struct timespec a = ((const Entry *)left)->used, b = ((const Entry *)right)->used;
    if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? 1 : -1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static bool is_digest(const char *name) {
    return strlen(name) == DIGEST_DIGITS && strspn(name, "0123456789abcdef") == DIGEST_DIGITS;
}

// It removes only what has the name of an entry, or of one that a killed build was writing.
void code_cache_trim(const CodeCache *cache) {
    int descriptor =
        cache->has_grown ? open(cache->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (descriptor < 0) return;
    DIR *folder = fdopendir(descriptor);
    if (!folder) {
        close(descriptor);
        return;
    }
    Vec(Entry) entries = {};
    time_t now = time(nullptr);
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat status;
        if (fstatat(descriptor, file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
        if (is_digest(file->d_name))
            VEC_PUSH(cache->arena, &entries,
                     (Entry){arena_format(cache->arena, "%s", file->d_name), status.st_mtim,
                             (uint64_t)MAX(status.st_size, LEAST_ENTRY_BYTES)});
        else if (file_is_temporary(file->d_name) && status.st_mtim.tv_sec < now - ABANDONED_SECONDS)
            unlinkat(descriptor, file->d_name, 0);
    }
    VEC_SORT(entries, newest_first);
    uint64_t kept = 0;
    VEC_EACH (entry, entries) {
        if (kept + entry->bytes <= MOST_BYTES)
            kept += entry->bytes;
        else
            unlinkat(descriptor, entry->name, 0);
    }
    closedir(folder);
}
