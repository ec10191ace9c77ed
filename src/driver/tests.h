// A program made of `#[test]` definitions, which runs the one that its environment names.
//
// Reports: bad-test.
#pragma once

#include "driver/pipeline.h"

typedef struct {
    const char *name; // Qualified by its module.
    Span span;
    uint32_t start, end; // Of its call, in the root that is written for the tests.
} Test;

typedef Vec(Test) TestList;

// Reads one file, and appends its tests. Returns an `errno` value if it cannot be read, and otherwise 0.
int tests_gather(Loader *loader, const char *path, StringList *modules, TestList *tests);

// Gives the loader a root, and builds it. False if it reported an error.
bool tests_build(Compilation *compilation, StringList modules, TestList tests, Text *image);

typedef struct {
    const char *failure; // Null if it passed.
    Text output;         // The end of both its streams.
} TestResult;

// In a process of its own, in that folder, with no input.
TestResult test_run(Arena *arena, const Target *target, Text image, const Test *test, const char *folder,
                    uint32_t seconds);
