#include "target/board.h"

enum { KIB = 1 << 10, MIB = 1 << 20, STACK = 256 * KIB, HEAP = 3 * MIB, SIZE = 4 * MIB };

// qemu's `virt` starts from RAM, whose first part therefore serves as flash.
static const struct {
    const char *name, *target;
    uint64_t flash, ram;
} BOARDS[] = {
    {"mps2-an385", "cortex-m3", 0, 0x20000000},
    {"mps2-an386", "cortex-m4f", 0, 0x20000000},
    {"riscv-virt", "riscv32", 0x80000000, 0x80400000},
};

Board board_at(size_t index) {
    if (index >= sizeof BOARDS / sizeof *BOARDS) return (Board){};
    return (Board){BOARDS[index].name,
                   target_find(BOARDS[index].target),
                   {BOARDS[index].flash, SIZE},
                   {BOARDS[index].ram, SIZE},
                   STACK,
                   HEAP};
}

Board board_for(const Target *target) {
    size_t index = 0;
    while (board_at(index).name && board_at(index).target != target)
        index++;
    return board_at(index);
}

static bool lies_within(Memory inner, Memory outer) {
    return memory_holds(outer, inner.origin) && memory_holds(outer, inner.origin + inner.size - 1);
}

bool board_is_emulated(const Board *board) {
    Board machine = board_for(board->target);
    Memory all = {machine.flash.origin, machine.ram.origin + machine.ram.size - machine.flash.origin};
    bool is_one_memory = machine.flash.origin + machine.flash.size == machine.ram.origin;
    return board->flash.origin == machine.flash.origin && lies_within(board->flash, machine.flash)
           && lies_within(board->ram, is_one_memory ? all : machine.ram);
}
