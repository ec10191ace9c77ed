// A project, or one that it depends on. Each has its own names for modules.
#pragma once

#include <stdint.h>

// How one package stands to another. An import is sought in this order.
typedef enum : uint8_t {
    NEAR_SELF,
    NEAR_DIRECT,   // It depends on the other,
    NEAR_INDIRECT, // or does so through others.
    NEAR_USER,     // The other depends on it, and neither is from git.
    NEAR_SIBLING,  // Neither depends on the other, and neither is from git.
    NEAR_NOT,
} Nearness;

typedef struct {
    const char *name;   // Null for a project that gives itself none.
    uint32_t index;     // The project's own is 0.
    const char *label;  // Stands before the name of a module that another package has too.
    const char *commit; // Null unless it is from git.
    Nearness *nearness; // To each package, by index.
} Package;

// Whether the other's C flags and rewrite rules reach it. Both are null where there is no project.
static inline bool package_heeds(const Package *package, const Package *other) {
    return package == other || package->nearness[other->index] <= NEAR_USER;
}
