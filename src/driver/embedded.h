// Finding the manifests in an artifact: an ELF file, a WebAssembly module, or an archive of either.
#pragma once

#include "base/text.h"

#include <jansson.h>

// Appends to the array `manifests` one for each Cinch object that went into it. False if one is damaged.
bool embedded_manifests(Text artifact, json_t *manifests);
