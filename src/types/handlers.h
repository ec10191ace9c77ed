// Interrupt handlers and `#[on-trap]`: their declarations, and which may interrupt which.
//
// Reports: bad-handler.
#pragma once

#include "types/program.h"

// Above the priorities come Cortex-M's faults, its HardFault and its NMI, none of which `critical` masks.
enum { FIRST_UNMASKABLE_LEVEL = MOST_URGENT_PRIORITY + 1, HANDLER_LEVELS = FIRST_UNMASKABLE_LEVEL + 3 };

// A handler interrupts only those of a lower level.
uint32_t handler_level(const Target *target, AstInterrupt interrupt);

// `#[on-trap]` counts as one.
bool program_has_handlers(const Program *program);

// Checks them, and makes each an entry of the program, under a symbol of its own unless it is exported.
void handlers_declare(Program *program);
