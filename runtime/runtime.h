// What compiled programs call. The compiler embeds this library as bitcode, and copies into each object the
// functions that it uses, as local symbols. A second build, with CINCH_VERIFY, takes its memory from a
// ledger.
#pragma once

#include "core/profile_file.h"
#include "core/trap.h"
#include "digits.h"
#include "object.h"
#include "system.h"
#include "thread.h"

#include <stddef.h>

// process.c

extern void (*cinch_before_trap)(void); // Called as a trap ends the process, unless it is null.

void cinch_start(int argc, char **argv);
int cinch_finish(int64_t status); // When `main` returns.
[[noreturn]] void cinch_exit(int64_t status);

// `file` is null where there is no place.
[[noreturn]] void cinch_trap(const char *cause, const char *file, uint32_t line, uint32_t column);
[[noreturn]] void cinch_panic(const char *message, int64_t length, const char *file, uint32_t line,
                              uint32_t column);
[[noreturn]] void cinch_fail(Trap cause);

// explain.c. The first two come just before a trap, and the third ends its report.
void cinch_note_index(int64_t index, int64_t length);
void cinch_note_cut(int64_t start, int64_t end, int64_t length);
void cinch_explain_trap(void);
extern void (*cinch_print_backtrace)(void); // Null unless backtrace.c is linked.

void cinch_write_out(const char *bytes, int64_t length);
void cinch_write_line(const char *bytes, int64_t length);
void cinch_write_err(const char *bytes, int64_t length);
void cinch_flush(void);
int64_t cinch_arg_count(void);
Bytes cinch_arg(int64_t index);

// linux.c or wasi.c

void cinch_prepare_process(void);
[[noreturn]] void cinch_stack_overflow(void); // For Wasm alone.

// For Linux alone. Where C calls an executable, its thread needs a stack for the signal handler. A library
// has no handler, so a function that recurses calls `cinch_check_stack` if its next frame is below the floor.
void cinch_called_back(void);
extern thread_local uintptr_t cinch_stack_floor;
[[clang::preserve_most]] void cinch_check_stack(uintptr_t needed);

// pool.c, for Linux alone

// Runs `run` on all the pieces of that size, some at a time, and returns when all are done.
typedef void PieceRunner(void *packet, int64_t first, int64_t end);
void cinch_split(PieceRunner *run, void *packet, int64_t length, int64_t size);

// Makes `state` LAZY_READY, by `compute` or by waiting for the thread that does. Gives 1 if the value depends
// on itself.
int cinch_compute_once(uint8_t *state, void (*compute)(void));

// heap.c and arenas.c, or ledger.c under CINCH_VERIFY. A block is freed with the size and alignment that it
// was made with.

extern thread_local size_t cinch_bytes_taken; // A running total, which paces the cycle collector.

void *cinch_allocate(size_t size, size_t align);
void cinch_free(void *block, size_t size, size_t align);
void *cinch_reallocate(void *block, size_t size, size_t new_size, size_t align);
void *cinch_arena_allocate(size_t size, size_t align, size_t count_offset);
uintptr_t cinch_arena_enter(void);
void cinch_arena_leave(uintptr_t mark);
void cinch_share_heap(void); // From now on this thread may free what others allocate, and they what it does.

#ifdef CINCH_VERIFY
extern thread_local const char *cinch_site; // The place of the instruction that is running.
void cinch_ledger_report(bool ended_early);
void cinch_ledger_note_crash(void);
void cinch_ending_wholes(int32_t begins); // Around the releases that the plain build leaves out.
void cinch_end_off_heap(void *object, size_t size);
void cinch_check_alive(const int32_t *count);
void cinch_check_block(const void *block);
void cinch_check_ended(const int32_t *count, const char *site);
void cinch_check_unchanged(const void *bytes, size_t size, uint64_t checksum);
uint64_t cinch_checksum(const void *bytes, size_t size);
void cinch_given_to_c(void *block, int32_t count);
#else
// Compiled code takes from and gives to these itself.
extern thread_local void *cinch_free_lists[SIZE_CLASSES];
extern thread_local Page *cinch_ready_pages[SIZE_CLASSES];
extern thread_local ArenaSpace cinch_arena;
[[clang::preserve_most]] void *cinch_refill(size_t size);
[[clang::preserve_most]] void *cinch_arena_refill(size_t size);
void cinch_arena_trim(void);      // Frees the chunks that no open arena uses.
void cinch_note_large_heap(void); // From now on, this thread's idle memory is worth looking for.
#endif

// The same as cinch_allocate and cinch_free, for a block that is known to be small.

static inline void *take_small(size_t size) {
#if defined(CINCH_VERIFY) || defined(CINCH_BARE)
    return cinch_allocate(size, GRANULE);
#else
    size_t class = (size + GRANULE - 1) / GRANULE;
    void *block = cinch_free_lists[class] ? cinch_free_lists[class] : cinch_refill(class * GRANULE);
    cinch_free_lists[class] = *(void **)block;
    return block;
#endif
}

static inline void give_small(void *block, size_t size) {
#if defined(CINCH_VERIFY) || defined(CINCH_BARE)
    cinch_free(block, size, GRANULE);
#else
    void **list = &cinch_free_lists[(size + GRANULE - 1) / GRANULE];
    *(void **)block = *list;
    *list = block;
#endif
}

// buffer.c. `size` and `align` are an element's.

static inline BufferHeader *header_of(void *buffer) {
    return (BufferHeader *)buffer - 1;
}

void *cinch_buffer_new(int64_t capacity, size_t size, size_t align, int32_t count);
void cinch_buffer_free(void *buffer, size_t size, size_t align);

// Moves the `length` elements of an exclusive buffer to one with room for `more` further ones.
void *cinch_buffer_grow(void *buffer, int64_t length, int64_t more, size_t size, size_t align, int32_t count);

// Frees an object that lies too deep to free by recursion: now, or before the outermost such call returns.
typedef void Freer(void *object, uint32_t depth);
void cinch_free_deep(void *object, Freer *free_object);

// profile.c

typedef struct {
    uint64_t *cells; // From `first_file` on, a profile for each name.
    const ProfileTransfer *transfers;
    const char *file_names; // Each ends in a NUL, and an empty one ends the list.
    const char *folder;
    uint32_t transfer_count, first_file;
} RecordingPlan;

// Has the counts saved when the process ends.
void cinch_record(const RecordingPlan *recording);

// scratch.c, for Wasm alone. Its blocks are aligned to the granule.

void *cinch_scratch(int64_t count, size_t size);
void *cinch_scratch_move(const void *old, size_t old_size, size_t align, size_t size); // As `cabi_realloc`.
void cinch_scratch_free(void);

// text.c

// A NUL-terminated copy. One that is given belongs to C, and comes from malloc.
char *cinch_lend_string(const char *bytes, int64_t length);
void cinch_reclaim_string(char *string, int64_t length);
char *cinch_give_string(const char *bytes, int64_t length);
void *cinch_give_bytes(const void *bytes, size_t size, size_t align);

// A new buffer, in which U+FFFD stands for each byte that is not part of valid UTF-8.
Bytes cinch_take_string(const char *string);

// cycles.c

void *cinch_cell_new(const CellClass *class);
void cinch_cell_free(void *cell);
void cinch_trace(void *object, int32_t count, Tracer *trace);
void cinch_collect(void);
