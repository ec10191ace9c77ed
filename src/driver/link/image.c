#include "driver/link/image.h"

#include "driver/link/link.h"
#include "image/depth.h"
#include "types/handlers.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { LARGEST_NAMED = 5, LARGEST_GAP = 1 << 28 };

// What Armv7-M pushes for a handler, with a word to align it; with the floating-point unit, its registers
// too.
enum { BASIC_FRAME = 36, EXTENDED_FRAME = 108 };

typedef struct {
    const Compilation *compilation;
    Arena *arena;
    Diags *diags;
    const Board *board;
    Span main; // Where what concerns the whole image is reported.
    Elf elf;
} Image;

// The script

// The sections that the program names, for its statics or for its code and constants.
static StringList sections_of(const Image *image, bool of_statics) {
    StringList names = {};
    Map seen = {};
    VEC_EACH (function, image->compilation->core->functions) {
        const char *name = (*function)->attributes.section;
        if (!name || ((*function)->kind == FUNCTION_STATIC) != of_statics) continue;
        Symbol symbol = symbol_of(image->compilation->context->symbols, name);
        if (!map_get(&seen, symbol->id)) VEC_PUSH(image->arena, &names, name);
        map_put(image->arena, &seen, symbol->id, symbol);
    }
    return names;
}

static Text write_script(const Image *image) {
    const Board *board = image->board;
    Buffer out = {.arena = image->arena};
    StringList constant = sections_of(image, false), variable = sections_of(image, true);
    buffer_format(&out,
                  "PHDRS { flash PT_LOAD; data PT_LOAD; tls PT_TLS; }\n"
                  "SECTIONS {\n"
                  "  .vectors 0x%" PRIx64 " : { KEEP(*(.vectors)) } :flash\n",
                  board->flash.origin);
    VEC_EACH (name, constant)
        buffer_format(&out, "  %s : { KEEP(*(%s)) }\n", *name, *name);
    buffer_format(&out,
                  "  .text : { *(.text .text.*) }\n"
                  "  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }\n"
                  "  __data_source = ALIGN(8);\n"
                  "  .stack 0x%" PRIx64 " (NOLOAD) : { __stack_start = .; . += %" PRIu64
                  "; __stack_end = .; } :NONE\n"
                  "  __data_start = .;\n"
                  "  .data : AT(__data_source + ADDR(.data) - __data_start) { *(.data .data.* .sdata "
                  ".sdata.*) } :data\n",
                  board->ram.origin, board->stack);
    VEC_EACH (name, variable)
        if (strcmp(*name, ".noinit") != 0)
            buffer_format(&out, "  %s : AT(__data_source + ADDR(%s) - __data_start) { KEEP(*(%s)) } :data\n",
                          *name, *name, *name);
    buffer_format(&out,
                  "  .tdata ALIGN(8) : AT(__data_source + ADDR(.tdata) - __data_start) { *(.tdata .tdata.*) "
                  "} :data :tls\n"
                  "  __tls_start = ADDR(.tdata); . = ALIGN(4); __data_end = .; __bss_start = .;\n"
                  "  .tbss (NOLOAD) : { *(.tbss .tbss.*) } :tls\n"
                  "  . = ADDR(.tbss) + SIZEOF(.tbss);\n"
                  "  .bss (NOLOAD) : { *(.bss .bss.* .sbss .sbss.* COMMON) } :NONE\n"
                  "  . = ALIGN(4); __bss_end = .;\n"
                  "  .noinit (NOLOAD) : { KEEP(*(.noinit)) }\n"
                  "  .heap ALIGN(8) (NOLOAD) : { __heap_start = .; . += %" PRIu64 "; __heap_end = .; }\n"
                  "  /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) *(.eh_frame) }\n"
                  "}\n",
                  board->heap);
    return buffer_text(&out);
}

// Flash and RAM

static int by_falling_size(const void *left, const void *right) {
    const ElfSymbol *a = left, *b = right;
    return a->size != b->size ? (a->size > b->size ? -1 : 1) : strcmp(a->name, b->name);
}

static Span span_of_symbol(const Image *image, const char *name) {
    VEC_EACH (it, image->compilation->core->functions) {
        const Function *function = *it;
        bool is_named = symbol_is(function->name, name)
                        || (function->export_symbol && symbol_is(function->export_symbol, name));
        if (is_named && function->definition && !function->definition->module->standard)
            return function->span;
    }
    return image->main;
}

static bool takes_room(const ElfSection *section, bool in_flash) {
    return in_flash ? section_is_loaded(section)
                    : section->is_in_memory && section->is_writable && section->size;
}

static void report_too_large(const Image *image, bool in_flash, uint64_t used, uint64_t size) {
    Vec(ElfSymbol) parts = {};
    VEC_EACH (symbol, image->elf.symbols)
        if (symbol->size && symbol->section < image->elf.sections.len
            && takes_room(&image->elf.sections.items[symbol->section], in_flash))
            VEC_PUSH(image->arena, &parts, *symbol);
    VEC_EACH (section, image->elf.sections) {
        bool is_reserved = strcmp(section->name, ".stack") == 0 || strcmp(section->name, ".heap") == 0;
        if (takes_room(section, in_flash) && (is_reserved || strcmp(section->name, ".rodata") == 0))
            VEC_PUSH(image->arena, &parts,
                     (ElfSymbol){is_reserved ? section->name + 1 : "constants", .size = section->size});
    }
    VEC_SORT(parts, by_falling_size);
    Diag *diag = diag_error(image->diags, "image-too-large",
                            parts.len ? span_of_symbol(image, parts.items[0].name) : image->main,
                            "the image needs %" PRIu64 " bytes of %s, but the board has %" PRIu64, used,
                            in_flash ? "flash" : "RAM", size);
    for (uint32_t i = 0; i < MIN(parts.len, LARGEST_NAMED); i++)
        diag_note(diag, "%u bytes: %s", parts.items[i].size, parts.items[i].name);
    diag_help(
        diag,
        in_flash
            ? "build with `-Os`, or make the largest of these smaller"
            : "make the largest of these smaller; a table that never changes can be a constant, in flash");
}

// From the origin to the end of the last section. A script of the user's has its own map, so there it is the
// sum of the sections.
static uint64_t bytes_used(const Image *image, bool in_flash) {
    uint64_t origin = (in_flash ? image->board->flash : image->board->ram).origin, end = origin, sum = 0;
    VEC_EACH (section, image->elf.sections) {
        if (!takes_room(section, in_flash)) continue;
        end = MAX(end, (uint64_t)(in_flash ? section->load_address : section->address) + section->size);
        sum += section->size;
    }
    return image->compilation->options->linker_script ? sum : end - origin;
}

static bool fits(const Image *image, bool in_flash) {
    uint64_t used = bytes_used(image, in_flash),
             size = (in_flash ? image->board->flash : image->board->ram).size;
    if (used <= size || image->compilation->options->linker_script) return true;
    report_too_large(image, in_flash, used, size);
    return false;
}

// The stack

typedef struct {
    const char *who;
    const Depth *depth; // Null where nothing runs at its level.
    uint64_t overhead;
} Level;

typedef struct {
    Level levels[HANDLER_LEVELS + 1]; // `main`, and then those of the handlers.
    uint64_t bytes;
    const Depth *unbounded; // Null if there is a bound.
} StackUse;

static uint64_t proved_frames(const void *user, const char *name) {
    const Compilation *compilation = user;
    VEC_EACH (fact, compilation->facts)
        if (fact->assertion.kind == ASSERT_RECURSION && !fact->local
            && strcmp(definition_qualified_name(compilation->context->arena, fact->definition), name) == 0)
            return fact->measured;
    return 0;
}

static const Depth *depth_named(Gauge *gauge, const char *name) {
    const ElfSymbol *symbol = elf_symbol(gauge->elf, name);
    return symbol ? depth_of(gauge, symbol->address) : nullptr;
}

static void add_entry(StackUse *use, Level *level, Level entry) {
    if (!entry.depth) return;
    if (entry.depth->reason && !use->unbounded) use->unbounded = entry.depth;
    if (!level->depth || entry.depth->bytes > level->depth->bytes) *level = entry;
}

static uint64_t handler_overhead(const Image *image, Gauge *gauge) {
    if (image->elf.is_arm)
        return image->board->target->architecture == ARCH_ARMV7EM ? EXTENDED_FRAME : BASIC_FRAME;
    const Depth *entry = depth_named(gauge, "cinch_interrupt"),
                *dispatch = depth_named(gauge, "cinch_dispatch");
    return (entry ? entry->own_bytes : 0) + (dispatch ? dispatch->own_bytes : 0);
}

static StackUse measure_stack(const Image *image) {
    Gauge gauge = {image->arena, &image->elf, proved_frames, image->compilation};
    StackUse use = {};
    add_entry(&use, use.levels, (Level){"`main`", depth_named(&gauge, "cinch_boot")});
    add_entry(&use, use.levels, (Level){"the report of a fault", depth_named(&gauge, "cinch_report_fault")});
    add_entry(&use, use.levels, (Level){"`#[on-trap]`", depth_named(&gauge, "cinch_run_on_trap")});
    VEC_EACH (root, image->compilation->core->roots) {
        AstInterrupt interrupt = (*root)->attributes.interrupt;
        if (!interrupt.present) continue;
        add_entry(&use, &use.levels[1 + handler_level(image->board->target, interrupt)],
                  (Level){arena_format(image->arena, "the handler `%s`", (*root)->definition->name->text),
                          depth_named(&gauge, (*root)->export_symbol->text),
                          handler_overhead(image, &gauge)});
    }
    for (const Level *level = use.levels; level <= use.levels + HANDLER_LEVELS; level++)
        use.bytes += level->depth ? level->depth->bytes + level->overhead : 0;
    return use;
}

static void report_small_stack(const Image *image, const StackUse *use, uint64_t size) {
    Diag *diag = diag_error(image->diags, "stack-too-small", image->main,
                            "the image may need %" PRIu64 " bytes of stack, but the board gives it %" PRIu64,
                            use->bytes, size);
    for (const Level *level = use->levels; level <= use->levels + HANDLER_LEVELS; level++) {
        if (!level->depth) continue;
        Buffer chain = {.arena = image->arena};
        for (const Depth *link = level->depth; link; link = link->deepest)
            buffer_format(&chain, "%s%s (%" PRIu64 ")", chain.len ? " -> " : "", link->name,
                          link->bytes - (link->deepest ? link->deepest->bytes : 0));
        diag_note(diag, "%s takes %" PRIu64 ": %s", level->who, level->depth->bytes + level->overhead,
                  chain.bytes);
    }
    diag_help(diag,
              "write `stack = %" PRIu64 "` under `[board]`, or move a large local value to a `static var`",
              roundup(use->bytes, 16));
}

static void report_unbounded(const Image *image, const Depth *depth) {
    Diag *diag = diag_warning(image->diags, "unbounded-stack", span_of_symbol(image, depth->culprit),
                              "the stack has no bound, because `%s` %s", depth->culprit, depth->reason);
    diag_note(diag, "an overflow traps");
    if (strcmp(depth->reason, "recurses") == 0)
        diag_help(diag, "use a loop or a tail call, or assert `#[recursion(\"bounded(n)\")]` with a number");
}

// The whole

static bool link_and_read(Image *image, TextList objects, bool guards_stack, Product *product) {
    if (!link_image(image->compilation, objects, write_script(image), guards_stack, &product->bytes,
                    &product->headers))
        return false;
    if (!elf_read(image->arena, product->bytes, &image->elf)) internal_error("the image cannot be read back");
    return true;
}

static bool can_be_flat(const Image *image) {
    uint64_t start = UINT32_MAX, end = 0;
    VEC_EACH (section, image->elf.sections) {
        if (!section_is_loaded(section)) continue;
        start = MIN(start, section->load_address);
        end = MAX(end, section->load_address);
    }
    if (end < start + LARGEST_GAP) return true;
    diag_help(diag_error(image->diags, "link-error", (Span){},
                         "the image's sections lie too far apart for `--emit bin`"),
              "load the data from flash, with `AT` in the linker script; or use `--emit hex`");
    return false;
}

static const char *summarise(const Image *image, const StackUse *use, uint64_t stack) {
    const Board *board = image->board;
    return arena_format(image->arena,
                        "flash %8" PRIu64 " of %8" PRIu64 " bytes\n"
                        "RAM   %8" PRIu64 " of %8" PRIu64 " bytes, with the stack%s\n"
                        "stack %8" PRIu64 " of %8" PRIu64 " bytes, %s\n",
                        bytes_used(image, true), board->flash.size, bytes_used(image, false), board->ram.size,
                        board->heap ? arena_format(image->arena, " and a heap of %" PRIu64, board->heap) : "",
                        use->bytes, stack, use->unbounded ? "and more that has no bound" : "at most");
}

bool image_make(const Compilation *compilation, TextList objects, Product *product) {
    const Definition *main = compilation->program->main;
    Image image = {compilation, compilation->context->arena, compilation->context->diags,
                   &compilation->options->board, main ? main->span : (Span){}};
    VEC_PUSH(image.arena, &objects, emit_runtime_object(image.board->target, false));
    if (!link_and_read(&image, objects, false, product)) return false;
    StackUse use = measure_stack(&image);
    if (use.unbounded && !link_and_read(&image, objects, true, product)) return false;
    const ElfSymbol *start = elf_symbol(&image.elf, "__stack_start"),
                    *end = elf_symbol(&image.elf, "__stack_end");
    uint64_t stack = start && end ? end->address - start->address : image.board->stack;
    bool is_sound = fits(&image, true);
    is_sound &= fits(&image, false);
    if (use.bytes > stack) report_small_stack(&image, &use, stack);
    if (!is_sound || use.bytes > stack || (product->kind == ARTIFACT_BINARY && !can_be_flat(&image)))
        return false;
    if (use.unbounded && compilation->is_shipped) report_unbounded(&image, use.unbounded);
    product->summary = summarise(&image, &use, stack);
    if (product->kind == ARTIFACT_BINARY) product->bytes = elf_to_binary(image.arena, &image.elf);
    if (product->kind == ARTIFACT_HEX) product->bytes = elf_to_hex(image.arena, &image.elf);
    return true;
}
