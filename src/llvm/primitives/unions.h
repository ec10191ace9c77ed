// The primitives on the bytes of a union.
#pragma once

#include "llvm/data/value.h"

Value union_reinterpret(Generator *gen, const Value *bytes, const Layout *result);
Value union_overlay(Generator *gen, const Value *bytes, const Value *value);
