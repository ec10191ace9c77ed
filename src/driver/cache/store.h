// The files of every cache. An entry is believed only if this user's compiler wrote it.
//
// A project's folder may have come from anyone, with its `_build`. So each entry starts with a digest of its
// subject and its contents, keyed by a random secret that is kept outside every project, in the user's folder
// of state. Where no secret can be kept, nothing is stored and nothing is found.
#pragma once

#include "base/text.h"

typedef struct Store Store;

// Nothing is read or made until the first entry is.
Store *store_open(Arena *arena);

// For a folder that the user vouches for. Its key is no secret, so it guards against damage alone.
Store *store_open_shared(Arena *arena);

// Whether entries can be kept. Once this has been asked, any thread may read.
bool store_is_usable(Store *store);

// False unless the file holds what store_write put there for the same subject. The subject names all that
// the contents rest on and do not say themselves, so that no entry can stand in for another.
bool store_read(Store *store, Arena *arena, const char *path, const char *subject, Text *contents);

// The entry appears whole or not at all, so runs need no lock. Failing is no error: the work is done again.
void store_write(Store *store, const char *path, const char *subject, Text contents);
