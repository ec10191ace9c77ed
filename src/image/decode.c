// The encodings are those of the Armv7-M Architecture Reference Manual, chapter A5, and of the RISC-V
// Instruction Set Manual, volume 1.
#include "image/decode.h"

static uint32_t bits(uint32_t code, int high, int low) {
    return code >> low & ((1U << (high - low + 1)) - 1);
}

static uint32_t extend(uint32_t value, int width) {
    uint32_t sign = 1U << (width - 1);
    return (value ^ sign) - sign;
}

static Move push(int64_t bytes) {
    return (Move){MOVE_ON, .pushed = bytes};
}

static Move go(MoveKind kind, uint32_t target) {
    return (Move){kind, .target = target};
}

static bool is_known(const Registers *registers, uint32_t number) {
    return registers->known >> number & 1;
}

static Move set(Registers *registers, uint32_t number, bool known, uint32_t value) {
    registers->known = (registers->known & ~(1U << number)) | (uint32_t)known << number;
    registers->values[number] = value;
    return (Move){};
}

static Move push_register(const Registers *registers, uint32_t number, int sign) {
    return is_known(registers, number) ? push((int64_t)sign * (int32_t)registers->values[number])
                                       : go(MOVE_NEW_STACK, 0);
}

// Thumb

enum { ARM_SP = 13, ARM_LR = 14, ARM_PC = 15 };

static Move pop_list(uint32_t list, bool has_pc) {
    return (Move){has_pc ? MOVE_RETURN : MOVE_ON, .pushed = -4LL * __builtin_popcount(list)};
}

static Move thumb_special(uint32_t code, const Registers *registers) {
    uint32_t from = bits(code, 6, 3), to = bits(code, 7, 7) << 3 | bits(code, 2, 0),
             operation = bits(code, 9, 8);
    if (operation == 3)
        return go(code & 0x80 ? MOVE_INDIRECT_CALL : from == ARM_LR ? MOVE_RETURN : MOVE_INDIRECT, 0);
    if (operation == 1 || to < ARM_SP || to == ARM_LR) return (Move){};
    if (to == ARM_PC) return go(operation == 2 && from == ARM_LR ? MOVE_RETURN : MOVE_INDIRECT, 0);
    return operation == 0 ? push_register(registers, from, -1) : go(MOVE_NEW_STACK, 0);
}

static Move thumb_narrow(uint32_t code, uint32_t pc, const Registers *registers) {
    if ((code & 0xFF00) == 0xB000) return push((code & 0x80 ? 4LL : -4LL) * bits(code, 6, 0));
    if ((code & 0xFE00) == 0xB400) return push(4LL * __builtin_popcount(bits(code, 8, 0)));
    if ((code & 0xFE00) == 0xBC00) return pop_list(bits(code, 8, 0), code & 0x100);
    if ((code & 0xFF00) == 0xBF00 && code & 15) return go(MOVE_IF_THEN, code & 0xFF);
    if ((code & 0xF500) == 0xB100)
        return go(MOVE_BRANCH, pc + (bits(code, 9, 9) << 6 | bits(code, 7, 3) << 1));
    if ((code & 0xFF00) == 0xDE00) return go(MOVE_STOP, 0);
    if ((code & 0xF000) == 0xD000 && bits(code, 11, 8) != 15)
        return go(MOVE_BRANCH, pc + extend(bits(code, 7, 0) << 1, 9));
    if ((code & 0xF800) == 0xE000) return go(MOVE_JUMP, pc + extend(bits(code, 10, 0) << 1, 12));
    return (code & 0xFC00) == 0x4400 ? thumb_special(code, registers) : (Move){};
}

static Move thumb_control(uint32_t first, uint32_t second, uint32_t pc) {
    uint32_t sign = bits(first, 10, 10), j1 = bits(second, 13, 13), j2 = bits(second, 11, 11),
             low = bits(second, 10, 0) << 1;
    if (second & 0x1000) {
        uint32_t offset =
            sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 | bits(first, 9, 0) << 12 | low;
        return go(second & 0x4000 ? MOVE_CALL : MOVE_JUMP, pc + extend(offset, 25));
    }
    if (bits(first, 9, 7) != 7)
        return go(MOVE_BRANCH,
                  pc + extend(sign << 20 | j2 << 19 | j1 << 18 | bits(first, 5, 0) << 12 | low, 21));
    if ((first & 0xFFF0) == 0xF7F0) return go(MOVE_STOP, 0);
    // MSR to either stack pointer, or to the register that chooses between them.
    uint32_t special = bits(second, 7, 0);
    bool switches = (first & 0xFFF0) == 0xF380 && (special == 8 || special == 9 || special == 20);
    return go(switches ? MOVE_NEW_STACK : MOVE_ON, 0);
}

static uint32_t expand_immediate(uint32_t field) {
    static const uint32_t SPREADS[] = {1, 0x00010001, 0x01000100, 0x01010101};
    if (field < 0x400) return (field & 0xFF) * SPREADS[field >> 8];
    return __builtin_rotateright32(0x80 | (field & 0x7F), field >> 7);
}

static Move thumb_immediate(uint32_t first, uint32_t second, Registers *registers, Registers before) {
    uint32_t to = bits(second, 11, 8), operation = bits(first, 9, 4);
    uint32_t field = bits(first, 10, 10) << 11 | bits(second, 14, 12) << 8 | bits(second, 7, 0);
    if (to != ARM_SP) {
        uint32_t half = bits(first, 3, 0) << 12 | field;
        if (operation == 0x24) return set(registers, to, true, half);
        if (operation == 0x2C)
            return set(registers, to, is_known(&before, to), half << 16 | (before.values[to] & 0xFFFF));
        return (Move){};
    }
    if (bits(first, 3, 0) != ARM_SP) return go(MOVE_NEW_STACK, 0);
    if (operation == 0x20 || operation == 0x2A) return push(operation == 0x2A ? field : -(int64_t)field);
    if (operation >> 1 == 13) return push(expand_immediate(field));
    return operation >> 1 == 8 ? push(-(int64_t)expand_immediate(field)) : go(MOVE_NEW_STACK, 0);
}

static Move thumb_single(uint32_t first, uint32_t second) {
    uint32_t base = bits(first, 3, 0), value = bits(second, 15, 12);
    bool loads_word = (first & 0x70) == 0x50,
         writes_back = !(first & 0x80) && base != ARM_PC && (second & 0x900) == 0x900;
    Move move =
        writes_back && base == ARM_SP ? push((second & 0x200 ? -1LL : 1LL) * bits(second, 7, 0)) : (Move){};
    if (loads_word && value == ARM_PC) move.kind = base == ARM_SP ? MOVE_RETURN : MOVE_INDIRECT;
    if (loads_word && value == ARM_SP) move.kind = MOVE_NEW_STACK;
    return move;
}

static Move thumb_wide(uint32_t first, uint32_t second, uint32_t pc, Registers *registers, Registers before) {
    bool moves_sp = (first & 0x2F) == (0x20 | ARM_SP);
    int64_t words = (first & 0x80 ? -4LL : 4LL) * bits(second, 7, 0);
    if ((first & 0xF800) == 0xF000)
        return second & 0x8000 ? thumb_control(first, second, pc)
                               : thumb_immediate(first, second, registers, before);
    if ((first & 0xFE00) == 0xF800) return thumb_single(first, second);
    if ((first & 0xFFF0) == 0xE8D0 && (second & 0xFFE0) == 0xF000) return go(MOVE_TABLE, 0);
    if ((first & 0xFE40) == 0xE800) {
        bool has_pc = first & 0x10 && second & 0x8000;
        if (!moves_sp) return go(has_pc ? MOVE_INDIRECT : MOVE_ON, 0);
        return first & 0x80 ? pop_list(second, has_pc) : push(4LL * __builtin_popcount(second));
    }
    // Two words, or the registers of the floating-point unit.
    if ((first & 0xFE40) == 0xE840 || (first & 0xFE00) == 0xEC00) return moves_sp ? push(words) : (Move){};
    if ((first & 0xFE00) != 0xEA00 || bits(second, 11, 8) != ARM_SP) return (Move){};
    bool is_plain = (second & 0x70F0) == 0 && (first == 0xEBAD || first == 0xEB0D);
    return is_plain ? push_register(&before, second & 15, first == 0xEBAD ? 1 : -1) : go(MOVE_NEW_STACK, 0);
}

// Which register an instruction writes is not worked out, so a constant is known only to the next one.
Move decode_thumb(uint32_t code, uint32_t address, Registers *registers) {
    Registers before = *registers;
    registers->known = 0;
    uint32_t first = code & 0xFFFF;
    bool is_wide = first >= 0xE800;
    Move move = is_wide ? thumb_wide(first, code >> 16, address + 4, registers, before)
                        : thumb_narrow(first, address + 4, &before);
    move.size = is_wide ? 4 : 2;
    return move;
}

// RISC-V

enum { RISCV_ZERO = 0, RISCV_RA = 1, RISCV_SP = 2, RISCV_T0 = 5 };

static Move write_register(Registers *registers, uint32_t to, bool known, uint32_t value) {
    return to == RISCV_SP ? go(MOVE_NEW_STACK, 0) : set(registers, to, known, value);
}

static Move add_immediate(Registers *registers, uint32_t to, uint32_t from, uint32_t value) {
    if (to == RISCV_SP && from == RISCV_SP) return push(-(int64_t)(int32_t)value);
    return write_register(registers, to, is_known(registers, from), registers->values[from] + value);
}

// The routines that save registers for small code are called through t0.
static Move jump_register(const Registers *registers, uint32_t link, uint32_t base, uint32_t offset) {
    if (is_known(registers, base)) return go(link ? MOVE_CALL : MOVE_JUMP, registers->values[base] + offset);
    if (link) return go(MOVE_INDIRECT_CALL, 0);
    return go(base == RISCV_RA || base == RISCV_T0 ? MOVE_RETURN : MOVE_INDIRECT, 0);
}

static Move riscv_wide(uint32_t code, uint32_t pc, Registers *registers) {
    enum { STORE = 0x23, FENCE = 0x0F, BRANCH = 0x63, JAL = 0x6F, JALR = 0x67, LUI = 0x37, AUIPC = 0x17 };
    enum { IMMEDIATE = 0x13, REGISTER = 0x33, MRET = 0x30200073, UNIMPLEMENTED = 0x40001073 };
    uint32_t opcode = bits(code, 6, 0), to = bits(code, 11, 7), from = bits(code, 19, 15),
             sign = bits(code, 31, 31);
    uint32_t immediate = extend(code >> 20, 12), function = bits(code, 14, 12);
    if (code == MRET) return go(MOVE_RETURN, 0);
    if (code == (UNIMPLEMENTED | 1U << 31)) return go(MOVE_STOP, 0);
    if (opcode == STORE || opcode == FENCE) return (Move){};
    if (opcode == BRANCH)
        return go(MOVE_BRANCH, pc
                                   + extend(sign << 12 | bits(code, 7, 7) << 11 | bits(code, 30, 25) << 5
                                                | bits(code, 11, 8) << 1,
                                            13));
    if (opcode == JAL)
        return go(to ? MOVE_CALL : MOVE_JUMP,
                  pc
                      + extend(sign << 20 | bits(code, 19, 12) << 12 | bits(code, 20, 20) << 11
                                   | bits(code, 30, 21) << 1,
                               21));
    if (opcode == JALR) return jump_register(registers, to, from, immediate);
    if (opcode == LUI || opcode == AUIPC)
        return write_register(registers, to, true, (code & 0xFFFFF000) + (opcode == AUIPC ? pc : 0));
    if (opcode == IMMEDIATE && function == 0) return add_immediate(registers, to, from, immediate);
    if (opcode == IMMEDIATE && function == 1)
        return write_register(registers, to, is_known(registers, from),
                              registers->values[from] << (immediate & 31));
    if (opcode == REGISTER && function == 0 && to == RISCV_SP && from == RISCV_SP
        && (code >> 25 & ~0x20U) == 0)
        return push_register(registers, bits(code, 24, 20), code >> 30 ? 1 : -1);
    return write_register(registers, to, false, 0);
}

static uint32_t compressed_jump(uint32_t code) {
    return extend(bits(code, 12, 12) << 11 | bits(code, 8, 8) << 10 | bits(code, 10, 9) << 8
                      | bits(code, 6, 6) << 7 | bits(code, 7, 7) << 6 | bits(code, 2, 2) << 5
                      | bits(code, 11, 11) << 4 | bits(code, 5, 3) << 1,
                  12);
}

// The cases are a quadrant and a function, in octal.
static Move riscv_narrow(uint32_t code, uint32_t pc, Registers *registers) {
    uint32_t to = bits(code, 11, 7), other = bits(code, 6, 2), high = bits(code, 12, 12),
             immediate = extend(high << 5 | other, 6);
    switch (bits(code, 1, 0) << 3 | bits(code, 15, 13)) {
    case 000:
    case 002:
        return code == 0 ? go(MOVE_STOP, 0) : set(registers, 8 + bits(code, 4, 2), false, 0);
    case 010:
        return add_immediate(registers, to, to, immediate);
    case 011:
    case 015:
        return go(code & 0x8000 ? MOVE_JUMP : MOVE_CALL, pc + compressed_jump(code));
    case 012:
        return write_register(registers, to, true, immediate);
    case 013:
        if (to != RISCV_SP) return set(registers, to, true, immediate << 12);
        return add_immediate(registers, to, to,
                             extend(high << 9 | bits(code, 4, 3) << 7 | bits(code, 5, 5) << 6
                                        | bits(code, 2, 2) << 5 | bits(code, 6, 6) << 4,
                                    10));
    case 014:
        return set(registers, 8 + bits(code, 9, 7), false, 0);
    case 016:
    case 017:
        return go(MOVE_BRANCH, pc
                                   + extend(high << 8 | bits(code, 6, 5) << 6 | bits(code, 2, 2) << 5
                                                | bits(code, 11, 10) << 3 | bits(code, 4, 3) << 1,
                                            9));
    case 020:
        return write_register(registers, to, is_known(registers, to), registers->values[to] << other);
    case 022:
        return write_register(registers, to, false, 0);
    case 024:
        if (other == 0) return to == 0 ? (Move){} : jump_register(registers, high, to, 0);
        return high && to == RISCV_SP ? push_register(registers, other, -1)
                                      : write_register(registers, to, false, 0);
    default:
        return (Move){};
    }
}

Move decode_riscv(uint32_t code, uint32_t address, Registers *registers) {
    set(registers, RISCV_ZERO, true, 0);
    bool is_wide = (code & 3) == 3;
    Move move =
        is_wide ? riscv_wide(code, address, registers) : riscv_narrow(code & 0xFFFF, address, registers);
    // What is known on one way to a place need not hold on another.
    if (move.kind != MOVE_ON && move.kind != MOVE_JUMP) registers->known = 0;
    move.size = is_wide ? 4 : 2;
    return move;
}
