// Hot replacement: the tables and the seal on which the compiler and the runtime agree.
//
// A program has one table, `cinch_boundaries`: for each replaceable module a ROW_MODULE, and then what the
// program needs of it. Each version of a module has a table of what it offers.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define VERSION_SYMBOL "cinch.version."

typedef enum : uint64_t {
    ROW_END,
    ROW_MODULE,   // `address` is the table of the running version, and `shape` the runtime's identity.
    ROW_FUNCTION, // `address` is a version's entry, or the program's pointer to it.
    ROW_CODE,     // A definition or a law that both sides hold. `shape` is that of its code.
    ROW_STATE,    // A static. `address` is the pointer through which the version reaches it.
    ROW_UPGRADE,  // Of the static of that name, from the type that it describes. `address` is a Migration.
} RowKind;

typedef struct {
    RowKind kind;
    const char *name;
    uint64_t shape; // A hash of a type's representation.
    uint64_t facts; // A hash of its refinements, or 0 if it has none.
    void *address;
    void (*reset)(
        void); // Of a static that may hold allocations: releases them, and restores its first value.
} Row;

// Fills `to`, and leaves `from` as it is.
typedef void Migration(void *from, void *to);

enum { SEAL_TARGETS = 4, SEAL_TARGET_SIZE = 16 };

#define SEAL_MAGIC "cinch module 1\n"

// Ends a module's file, so that it can be judged before any of it is mapped or run.
typedef struct {
    uint64_t runtime; // The identity of the runtime that it was built for.
    uint64_t level;   // That of its target.
    char targets[SEAL_TARGETS][SEAL_TARGET_SIZE];
    uint64_t checksum; // Of all that precedes it.
    char magic[sizeof SEAL_MAGIC];
} Seal;

// FNV-1a. It finds damage, and is no defence against forgery.
static inline uint64_t seal_checksum(const char *bytes, size_t length) {
    uint64_t hash = 0xCBF29CE484222325;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001B3;
    return hash;
}
