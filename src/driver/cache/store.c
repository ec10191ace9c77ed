#include "driver/cache/store.h"

#include "base/digest.h"
#include "driver/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_ENTRY = 1 << 30, HEADING_SIZE = DIGEST_DIGITS + 1 };

struct Store {
    Arena *arena;
    bool has_looked, has_secret;
    DigestKey secret;
};

// Negative unless it is a regular file: reading a pipe or a device might never end.
static int open_regular(const char *path, struct stat *status) {
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0 || (fstat(descriptor, status) == 0 && S_ISREG(status->st_mode))) return descriptor;
    close(descriptor);
    return -1;
}

// One that others could have read or written is no secret, and is removed.
static bool read_secret(const char *path, DigestKey *secret) {
    struct stat status;
    int descriptor = open_regular(path, &status);
    if (descriptor < 0) return false;
    bool is_usable = status.st_uid == geteuid() && !(status.st_mode & (S_IRWXG | S_IRWXO))
                     && read(descriptor, secret, sizeof *secret) == sizeof *secret;
    close(descriptor);
    if (!is_usable) unlink(path);
    return is_usable;
}

// Linking fails if another run has just made one, and then both use that.
static bool make_secret(Arena *arena, const char *path) {
    DigestKey secret;
    if (getrandom(&secret, sizeof secret, 0) != sizeof secret) return false;
    sigset_t before;
    signals_hold(&before);
    char *temporary = arena_format(arena, "%s-XXXXXX", path);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    bool is_made = false;
    if (descriptor >= 0) {
        int error = file_write_descriptor(descriptor, (Text){(const char *)&secret, sizeof secret});
        is_made = close(descriptor) == 0 && !error && (link(temporary, path) == 0 || errno == EEXIST);
        unlink(temporary);
    }
    signals_release(&before);
    return is_made;
}

bool store_is_usable(Store *store) {
    if (store->has_looked) return store->has_secret;
    store->has_looked = true;
    const char *folder = state_folder(store->arena);
    if (!folder) return false;
    const char *path = arena_format(store->arena, "%s/cache-secret", folder);
    return store->has_secret = read_secret(path, &store->secret)
                               || (make_secret(store->arena, path) && read_secret(path, &store->secret));
}

Store *store_open(Arena *arena) {
    return ARENA_NEW(arena, Store, arena);
}

Store *store_open_shared(Arena *arena) {
    return ARENA_NEW(arena, Store, arena, .has_looked = true, .has_secret = true);
}

bool store_read(Store *store, Arena *arena, const char *path, const char *subject, Text *contents) {
    struct stat status;
    int descriptor = open_regular(path, &status);
    if (descriptor < 0) return false;
    Text file;
    int error = file_read_descriptor(arena, descriptor, LARGEST_ENTRY, &file);
    close(descriptor);
    if (error || file.len < HEADING_SIZE || !store_is_usable(store)) return false;
    *contents = (Text){file.bytes + HEADING_SIZE, file.len - HEADING_SIZE};
    return memcmp(file.bytes, digest_keyed(arena, &store->secret, subject, *contents), DIGEST_DIGITS) == 0;
}

void store_write(Store *store, const char *path, const char *subject, Text contents) {
    if (!store_is_usable(store)) return;
    Arena *arena = arena_create();
    Buffer file = {.arena = arena};
    buffer_format(&file, "%s\n", digest_keyed(arena, &store->secret, subject, contents));
    buffer_append(&file, contents);
    if (file_replace(arena, path, buffer_text(&file)) != 0
        && folder_make(arena, arena_format(arena, "%.*s", (int)(basename(path) - path), path)) == 0)
        file_replace(arena, path, buffer_text(&file));
    arena_destroy(arena);
}
