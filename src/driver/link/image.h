// Images for a board: the linker script, and the judgement of what has been linked against the board's flash,
// RAM and stack.
//
// RAM starts with the stack, which therefore overflows out of it and never into a variable.
//
// Reports: image-too-large, stack-too-small, unbounded-stack, link-error.
#pragma once

#include "driver/artifact.h"

// Fills in the product's bytes and summary. False if it reported an error.
bool image_make(const Compilation *compilation, TextList objects, Product *product);
