// What the whole program does with each type, so that code for what never happens is left out.
#pragma once

#include "analysis/threads.h"
#include "llvm/generator.h"

typedef struct Census {
    Map built;    // Types, and their constructors, of which a node is made at run time.
    Map off_heap; // Types with a node on the stack or in an arena.
    Map countless;
    TypeList cells;
    bool has_threads;
    Crossing crossing; // Empty without threads.
} Census;

Census *census_take(Generator *gen);

bool census_builds(const Generator *gen, const Layout *layout);
bool census_builds_constructor(const Generator *gen, const Layout *layout, uint32_t tag);
bool census_off_heap(const Generator *gen, const Layout *layout);

// Whether two threads may count the nodes of a boxed type, and the buffers of such elements.
bool census_atomic_nodes(const Generator *gen, const Layout *layout);
bool census_atomic_buffers(const Generator *gen, const Layout *element);
