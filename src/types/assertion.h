// What a definition is asserted to be: by its own attributes, and by the JPL rules of its module or target.
#pragma once

#include "types/program.h"

bool module_is_jpl(const Program *program, const Module *module);

// Whether it is a function that is `pub`, a foreign export or `main`.
bool definition_is_exported(const Program *program, const Definition *definition);

// Those that are written, then those that are implied and say something more.
AstAssertionList assertions_of(Arena *arena, const Program *program, const Definition *definition);

// The first of that kind, or null.
const AstAssertion *assertion_find(AstAssertionList assertions, AssertionKind kind);

// The attribute's name, which is also the code of its failure.
const char *assertion_name(AssertionKind kind);

// As it is written within `#[...]`.
const char *assertion_text(Arena *arena, const AstAssertion *assertion);

// The rule of JPL's Power of 10 that it serves, and what that rule asks.
uint32_t assertion_rule(AssertionKind kind);
const char *rule_summary(uint32_t rule);

// What the JPL rules ask where an assertion takes a number.
uint64_t jpl_limit(AssertionKind kind);
