// LLVM's reader of objects ends the process on a damaged file, and its C API opens no archive.
#include "driver/embedded.h"

#include "image/elf.h"
#include "llvm/emit.h"

#include <ar.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

// Empty unless it lies wholly inside.
static Text part_of(Text whole, uint64_t offset, uint64_t size) {
    return offset <= whole.len && size <= whole.len - offset ? (Text){whole.bytes + offset, size}
                                                             : text_of("");
}

static Text after(Text whole, uint64_t offset) {
    return part_of(whole, offset, whole.len - offset);
}

static bool starts_with(Text text, const char *prefix, size_t size) {
    return text.len >= size && memcmp(text.bytes, prefix, size) == 0;
}

static bool read_at(Text whole, uint64_t offset, void *record, size_t size) {
    Text bytes = part_of(whole, offset, size);
    memcpy(record, bytes.bytes, bytes.len);
    return bytes.len == size;
}

// The linker joins the sections of several objects, each of which ends in a line break.
static bool add_section(Text section, json_t *manifests) {
    do {
        const char *end = memchr(section.bytes, '\n', section.len);
        if (!end) return false;
        json_t *manifest = json_loadb(section.bytes, (size_t)(end - section.bytes), 0, nullptr);
        json_array_append_new(manifests, manifest);
        if (!json_is_integer(json_object_get(manifest, "version"))) return false;
        section = after(section, (size_t)(end + 1 - section.bytes));
    } while (section.len);
    return true;
}

static bool search_elf32(Text file, json_t *manifests) {
    Arena *arena = arena_create();
    Elf elf;
    bool is_sound = elf_read(arena, file, &elf);
    VEC_EACH (section, elf.sections)
        if (is_sound && strcmp(section->name, MANIFEST_SECTION) == 0)
            is_sound = add_section(section->bytes, manifests);
    arena_destroy(arena);
    return is_sound;
}

static bool search_elf(Text file, json_t *manifests) {
    if (file.len > EI_CLASS && file.bytes[EI_CLASS] == ELFCLASS32) return search_elf32(file, manifests);
    Elf64_Ehdr header;
    Elf64_Shdr first, names, section;
    if (!read_at(file, 0, &header, sizeof header)) return false;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_shoff == 0) return true;
    Text table = after(file, header.e_shoff);
    if (!read_at(table, 0, &first, sizeof first)) return false;
    // Numbers too large for the header are kept in the first row.
    uint64_t count = header.e_shnum ? header.e_shnum : first.sh_size;
    uint64_t names_index = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    if (!read_at(table, names_index * sizeof names, &names, sizeof names)) return false;
    for (uint64_t i = 0; i < count; i++) {
        if (!read_at(table, i * sizeof section, &section, sizeof section)) return false;
        Text name = after(part_of(file, names.sh_offset, names.sh_size), section.sh_name);
        if (starts_with(name, MANIFEST_SECTION, sizeof MANIFEST_SECTION))
            return add_section(part_of(file, section.sh_offset, section.sh_size), manifests);
    }
    return true;
}

// Takes a LEB128 size from the front of `rest`, and then that many bytes.
static Text take_sized(Text *rest) {
    uint64_t size = 0;
    size_t length = 0;
    for (bool more = true; more && length < rest->len && length < 5; length++) {
        size |= (uint64_t)(rest->bytes[length] & 0x7F) << 7 * length;
        more = rest->bytes[length] & 0x80;
    }
    Text taken = part_of(*rest, length, size);
    *rest = after(*rest, length + size);
    return taken;
}

static bool search_wasm(Text file, json_t *manifests) {
    enum { PREAMBLE_SIZE = 8, CUSTOM_SECTION = 0 };
    for (Text rest = after(file, PREAMBLE_SIZE); rest.len;) {
        bool is_custom = rest.bytes[0] == CUSTOM_SECTION;
        rest = after(rest, 1);
        Text section = take_sized(&rest);
        if (is_custom && text_equal(take_sized(&section), text_of(MANIFEST_SECTION)))
            return add_section(section, manifests);
    }
    return true;
}

static bool search_object(Text file, json_t *manifests) {
    if (starts_with(file, ELFMAG, SELFMAG)) return search_elf(file, manifests);
    return !starts_with(file, "\0asm", 4) || search_wasm(file, manifests);
}

bool embedded_manifests(Text artifact, json_t *manifests) {
    if (!starts_with(artifact, ARMAG, SARMAG)) return search_object(artifact, manifests);
    struct ar_hdr header;
    for (uint64_t at = SARMAG, size; read_at(artifact, at, &header, sizeof header); at += size + size % 2) {
        char digits[sizeof header.ar_size + 1] = {};
        memcpy(digits, header.ar_size, sizeof header.ar_size);
        size = strtoull(digits, nullptr, 10);
        at += sizeof header;
        if (size > artifact.len - at || !search_object(part_of(artifact, at, size), manifests)) return false;
    }
    return true;
}
