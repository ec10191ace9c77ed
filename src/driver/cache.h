// What `cinch check` remembers between runs: which modules passed, and on what that depended.
//
// Every run skims and declares every module, which is a small part of the work. The bodies of a module are
// judged again only if one of its keys has changed:
//
//   module     its text, the flags, the compiler, and the contracts of what it imports.
//   instances  the bodies that it may specialise: those of the imported functions that are not closed.
//   proofs     the text of all that it imports, if it has something to prove: the prover unfolds bodies.
//   program    the text of every module, if any verdict looked into every body, as a pin's does.
//
// A record is written only by a run without errors, and is true whoever wrote it, so runs need no lock.
#pragma once

#include "core/core.h"
#include "driver/options.h"

typedef struct Cache Cache;

// Marks as `cached` each module whose record still holds, and reports its warnings again.
//
// Requires: a program that is declared, without errors.
Cache *cache_open(Program *program, const Options *options);

// Whether the module's text and the contracts that it uses are as recorded, even if it is not `cached`.
bool cache_knows(const Cache *cache, const Module *module);

// Takes the marks away again.
void cache_distrust(const Cache *cache);

// Notes the interfaces of the modules that were lowered, and whether they make claims about the whole
// program.
//
// Requires: STAGE_GENERIC, with no error reported.
void cache_survey(Cache *cache, CoreProgram *core, const Proofs *proofs);

// Records that the surveyed modules have passed.
void cache_save(const Cache *cache);
