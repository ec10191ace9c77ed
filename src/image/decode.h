// What one machine instruction does to the stack pointer and to the flow of control. All else is ignored.
#pragma once

#include <stdint.h>

typedef enum {
    MOVE_ON,
    MOVE_JUMP,   // To `target`.
    MOVE_BRANCH, // To `target`, or on.
    MOVE_CALL,   // Of `target`.
    MOVE_RETURN,
    MOVE_STOP,     // It faults.
    MOVE_TABLE,    // To some place within its own function.
    MOVE_INDIRECT, // To the address in a register: a table's, or a function's.
    MOVE_INDIRECT_CALL,
    MOVE_NEW_STACK, // It sets the stack pointer to what is not known.
    MOVE_IF_THEN,   // Thumb's IT, whose low byte is `target`.
} MoveKind;

typedef struct {
    MoveKind kind;
    uint32_t size, target;
    int64_t pushed; // Negative if it pops.
} Move;

// The registers that are known to hold constants, as a large frame's size must be.
typedef struct {
    uint32_t known, values[32];
} Registers;

// `code` is the four bytes at `address`, of which the instruction may take only two.
Move decode_thumb(uint32_t code, uint32_t address, Registers *registers);
Move decode_riscv(uint32_t code, uint32_t address, Registers *registers);
