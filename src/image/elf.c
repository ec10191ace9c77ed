#include "image/elf.h"

#include <elf.h>
#include <string.h>
#include <sys/param.h>

static bool holds(Text file, uint64_t offset, uint64_t size) {
    return offset <= file.len && size <= file.len - offset;
}

static bool read_row(Text file, uint64_t table, uint64_t index, void *row, size_t size) {
    if (!holds(file, table + index * size, size)) return false;
    memcpy(row, file.bytes + table + index * size, size);
    return true;
}

static const char *name_at(Text names, uint32_t offset) {
    return offset < names.len && memchr(names.bytes + offset, 0, names.len - offset) ? names.bytes + offset
                                                                                     : "";
}

static uint32_t load_address(Text file, const Elf32_Ehdr *header, const Elf32_Shdr *section) {
    Elf32_Phdr segment;
    for (uint32_t i = 0; i < header->e_phnum && read_row(file, header->e_phoff, i, &segment, sizeof segment);
         i++)
        if (segment.p_type == PT_LOAD && section->sh_offset - segment.p_offset < segment.p_filesz)
            return segment.p_paddr + (section->sh_offset - segment.p_offset);
    return section->sh_addr;
}

static int by_address(const void *left, const void *right) {
    const ElfSymbol *a = left, *b = right;
    return a->address != b->address ? (a->address < b->address ? -1 : 1) : strcmp(a->name, b->name);
}

static void read_symbols(Arena *arena, Elf *elf, Text table, Text names) {
    Elf32_Sym row;
    for (uint32_t i = 1; read_row(table, 0, i, &row, sizeof row); i++) {
        bool is_function = ELF32_ST_TYPE(row.st_info) == STT_FUNC;
        if (ELF32_ST_TYPE(row.st_info) == STT_FILE || row.st_shndx == SHN_UNDEF) continue;
        VEC_PUSH(arena, &elf->symbols,
                 (ElfSymbol){name_at(names, row.st_name), is_function ? row.st_value & ~1U : row.st_value,
                             row.st_size, is_function, row.st_shndx});
    }
    VEC_SORT(elf->symbols, by_address);
}

bool elf_read(Arena *arena, Text file, Elf *elf) {
    *elf = (Elf){};
    Elf32_Ehdr header;
    if (!read_row(file, 0, 0, &header, sizeof header)) return false;
    elf->is_arm = header.e_machine == EM_ARM;
    Elf32_Shdr *rows = ARENA_ARRAY(arena, Elf32_Shdr, header.e_shnum);
    for (uint32_t i = 0; i < header.e_shnum; i++) {
        const Elf32_Shdr *row = &rows[i];
        if (!read_row(file, header.e_shoff, i, &rows[i], sizeof *row)) return false;
        bool has_bytes = row->sh_type != SHT_NOBITS;
        if (has_bytes && !holds(file, row->sh_offset, row->sh_size)) return false;
        VEC_PUSH(arena, &elf->sections,
                 (ElfSection){"", row->sh_addr, row->sh_size, load_address(file, &header, row),
                              has_bytes ? (Text){file.bytes + row->sh_offset, row->sh_size} : text_of(""),
                              row->sh_flags & SHF_ALLOC, row->sh_flags & SHF_WRITE || !has_bytes,
                              row->sh_flags & SHF_EXECINSTR});
    }
    ElfSection *sections = elf->sections.items;
    for (uint32_t i = 0; i < header.e_shnum; i++) {
        if (header.e_shstrndx >= header.e_shnum) return false;
        sections[i].name = name_at(sections[header.e_shstrndx].bytes, rows[i].sh_name);
        if (rows[i].sh_type == SHT_SYMTAB && rows[i].sh_link < header.e_shnum)
            read_symbols(arena, elf, sections[i].bytes, sections[rows[i].sh_link].bytes);
    }
    return true;
}

const ElfSymbol *elf_symbol(const Elf *elf, const char *name) {
    VEC_EACH (symbol, elf->symbols)
        if (strcmp(symbol->name, name) == 0) return symbol;
    return nullptr;
}

Text elf_to_binary(Arena *arena, const Elf *elf) {
    uint64_t start = UINT32_MAX, end = 0;
    VEC_EACH (section, elf->sections) {
        if (!section_is_loaded(section)) continue;
        start = MIN(start, section->load_address);
        end = MAX(end, (uint64_t)section->load_address + section->size);
    }
    if (end < start) return text_of("");
    char *bytes = memset(arena_alloc(arena, end - start), 0xFF, end - start);
    VEC_EACH (section, elf->sections)
        if (section_is_loaded(section))
            memcpy(bytes + (section->load_address - start), section->bytes.bytes, section->size);
    return (Text){bytes, end - start};
}

enum { HEX_DATA = 0, HEX_END = 1, HEX_UPPER_ADDRESS = 4, HEX_ROW = 16 };

static void write_record(Buffer *out, unsigned kind, uint16_t address, const char *bytes, uint32_t count) {
    unsigned sum = count + (address >> 8) + address + kind;
    buffer_format(out, ":%02X%04X%02X", count, address, kind);
    for (uint32_t i = 0; i < count; i++) {
        sum += (unsigned char)bytes[i];
        buffer_format(out, "%02X", (unsigned char)bytes[i]);
    }
    buffer_format(out, "%02X\n", -sum & 0xFF);
}

Text elf_to_hex(Arena *arena, const Elf *elf) {
    Buffer out = {.arena = arena};
    uint32_t upper = UINT32_MAX;
    VEC_EACH (section, elf->sections)
        for (uint32_t at = 0, count; section_is_loaded(section) && at < section->size; at += count) {
            uint32_t address = section->load_address + at;
            count = MIN(HEX_ROW - address % HEX_ROW, section->size - at);
            if (address >> 16 != upper)
                write_record(&out, HEX_UPPER_ADDRESS, 0,
                             (char[]){(char)(address >> 24), (char)(address >> 16)}, 2);
            upper = address >> 16;
            write_record(&out, HEX_DATA, (uint16_t)address, section->bytes.bytes + at, count);
        }
    write_record(&out, HEX_END, 0, "", 0);
    return buffer_text(&out);
}
