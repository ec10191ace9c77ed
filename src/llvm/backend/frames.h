// The stack frames and the calls of finished machine code, read off its assembly.
#pragma once

#include "llvm/generator.h"

// Has LLVM say, as it compiles the module, how large each frame is.
void frames_ask_sizes(Generator *gen);

// The units have been compiled to assembly. The frames live in the context's arena.
FrameList frames_read(GeneratorList units);
