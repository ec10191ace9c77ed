// What the machine can run. The compiler shares this with compiled code.
#pragma once

#include <stdint.h>

enum { UNAVAILABLE_STATUS = 69 };

// The highest level of src/target/features.def whose features the processor and the system both support.
uint32_t cinch_machine_level(void);

// The same, or what CINCH_CPU lowers it to. `targets` is as below.
uint32_t cinch_available_level(const char *const *targets);

// What detection reports: 0 until cinch_admit has run.
extern uint32_t cinch_vector_level;

// Runs before `main`, and ends the process if the machine is below the level. `targets` names the
// architecture's in order, and ends in a null.
void cinch_admit(uint32_t required, const char *const *targets);
