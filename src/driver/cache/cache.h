// What `cinch check` remembers between runs: which modules passed, and on what that depended.
//
// Every run skims and declares every module, which is a small part of the work. The bodies of a module are
// judged again only if one of its keys has changed:
//
//   module     its text, the flags, the compiler, and the contracts of what it imports.
//   instances  the bodies that it may specialise: those of the imported functions that are not sealed.
//   reads      the text of each module of which its verdicts read a body, as the prover and assertions do.
//              Nobody lists these: they are noted where a body is fetched, in Program.reads.
//   program    the text of every module, unless the program is modular: see modular.h.
//
// A record is written only by a run without errors, and is true whoever wrote it, so runs need no lock.
#pragma once

#include "core/core.h"
#include "driver/options.h"
#include "safety/safety.h"

typedef struct Cache Cache;

// Marks as `cached` each module whose record still holds.
//
// Requires: a program that is declared, without errors.
Cache *cache_open(Program *program, const Options *options);

// Whether the module's text and the contracts that it uses are as recorded, even if it is not `cached`.
bool cache_knows(const Cache *cache, const Module *module);

// Takes the marks away again.
void cache_distrust(const Cache *cache);

// Takes the program's reads, as those of every module that is being judged.
void cache_take_reads(Cache *cache);

// The same, as those of just the modules that have something to prove, or that assert something.
void cache_take_proof_reads(Cache *cache, const Proofs *proofs);
void cache_take_assertion_reads(Cache *cache, FactList facts);

// Notes the interfaces of the modules that were lowered.
//
// Requires: STAGE_GENERIC, with no error reported.
void cache_survey(Cache *cache, CoreProgram *core);

// Decides whether the program is modular. From here on, any read of a body means that it is not.
//
// Requires: STAGE_SPECIALISED.
void cache_survey_specialised(Cache *cache, const CoreProgram *core, const Proofs *proofs);

// Whether the verdicts rest on every body, so that a run which left some out has decided nothing.
bool cache_needs_whole(const Cache *cache);

// Reports again the warnings of the modules that are `cached`.
void cache_replay(const Cache *cache);

// Records that the surveyed modules have passed.
void cache_save(const Cache *cache);
