// What lets a build with no change go straight to the linker.
//
// A receipt is an entry of the code cache. Its key is all that is known before compiling starts: the flags,
// the folders, and the files read so far. It lists each file that the compiler went on to look for, with what
// it found, and then the units and the warnings that came of them. The link is always done again, so C inputs
// and libraries need no watching.
#pragma once

#include "driver/pipeline.h"
#include "llvm/emit.h"

typedef struct {
    const char *key;        // Null if this build may read what a receipt would not list.
    SourceId last_source;   // Up to it, sources have the same ids in every run with that key.
    uint32_t inputs, diags; // How many there were at the start.
} ReceiptKey;

// Requires: a code cache, and an open loader with which nothing has been compiled.
ReceiptKey receipt_key(const Compilation *compilation);

// Requires: the code of an executable has been generated, once and without errors.
void receipt_write(const Compilation *compilation, ReceiptKey key);

typedef struct {
    TextList objects;
    StringList paths; // The user's files, beyond those that the loader has read.
} Receipt;

// True if every file is as it was and every unit is at hand. Only then does it report the warnings again.
bool receipt_read(const Compilation *compilation, ReceiptKey key, Receipt *receipt);
