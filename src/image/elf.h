// Reading a 32-bit, little-endian ELF file, and writing what a programmer takes.
#pragma once

#include "base/text.h"
#include "base/vec.h"

typedef struct {
    const char *name;
    uint32_t address, size;
    uint32_t load_address; // Where its bytes lie in the image.
    Text bytes;            // Empty if the file holds none.
    bool is_in_memory, is_writable, is_code;
} ElfSection;

typedef struct {
    const char *name;
    uint32_t address, size; // The address of Thumb code is even here.
    bool is_function;
    uint32_t section; // An index, which may be out of range.
} ElfSymbol;

typedef struct {
    bool is_arm;
    Vec(ElfSection) sections;
    Vec(ElfSymbol) symbols; // By address.
} Elf;

// False if it is damaged.
bool elf_read(Arena *arena, Text file, Elf *elf);

// Null if there is none.
const ElfSymbol *elf_symbol(const Elf *elf, const char *name);

static inline bool section_is_loaded(const ElfSection *section) {
    return section->is_in_memory && section->bytes.len;
}

// The bytes from the lowest load address to the highest, with erased flash between the sections.
Text elf_to_binary(Arena *arena, const Elf *elf);

// Intel's format.
Text elf_to_hex(Arena *arena, const Elf *elf);
