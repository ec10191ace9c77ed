// The heap and the arenas under --verify: every block is accounted for, fenced, and poisoned when it ends.
//
// A freed block waits in quarantine, so that a later use still finds the poison and a later write disturbs
// it.
#include "output.h"
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

enum { FENCE_SIZE = 8, QUARANTINE_SIZE = 1 << 22, LEAK_SITES_SHOWN = 20 };

typedef enum : uint32_t { ALIVE = 0x416C6976, IN_ARENA = 0x4172656E, FREED = 0x46726565 } State;

// The thread that made a block. It lasts while the thread runs or has blocks.
typedef struct {
    size_t blocks;
    bool has_ended;
    bool is_programs; // The program started it, and so it holds nothing once `main` has returned.
} Owner;

// Comes just before its block.
typedef struct Entry {
    TAILQ_ENTRY(Entry) link;
    const char *made_at, *freed_at;
    Owner *owner;
    size_t size;
    uint32_t offset;       // From what malloc gave to the block.
    uint32_t count_offset; // In an arena, where the object's count is.
    State state;
    bool kept_by_c;
} Entry;

typedef TAILQ_HEAD(Entries, Entry) Entries;

thread_local const char *cinch_site = "the start of the program";
thread_local size_t cinch_bytes_taken;

static thread_local Entries in_arenas;
static thread_local size_t arena_objects;
static thread_local bool ending_wholes;
static thread_local Owner *owner;

// These are under the lock.
static Entries alive = TAILQ_HEAD_INITIALIZER(alive), quarantine = TAILQ_HEAD_INITIALIZER(quarantine),
               with_c = TAILQ_HEAD_INITIALIZER(with_c);
static size_t allocated, released, violations, quarantined, quarantine_size;
static bool reported;

static Entry *entry_of(const void *block) {
    return (Entry *)block - 1;
}

static char *block_of(Entry *entry) {
    return (char *)(entry + 1);
}

static void violation(const char *what, const char *site, const Entry *entry) {
    KEEP_ERRNO;
    HOLD_LOCK;
    cinch_rescue_streams();
    violations++;
    fprintf(stderr, "violation: %s at %s\n", what, site);
    if (entry) fprintf(stderr, "  allocated at %s\n", entry->made_at);
    if (entry && entry->freed_at) fprintf(stderr, "  released at %s\n", entry->freed_at);
}

// The program cannot safely go on.
[[noreturn]] static void fatal_violation(const char *what, const char *site, const Entry *entry) {
    violation(what, site, entry);
    cinch_ledger_report(true);
    _exit(TRAP_STATUS);
}

void cinch_ledger_note_crash(void) {
    violation("a crash, in or after the code", cinch_site, nullptr);
}

static bool is_poison(const char *bytes, size_t size) {
    return size == 0 || ((unsigned char)bytes[0] == POISON_BYTE && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static void evict_oldest(void) {
    Entry *entry = TAILQ_FIRST(&quarantine);
    if (!is_poison(block_of(entry), entry->size))
        violation("a write to memory that was freed", entry->freed_at, entry);
    TAILQ_REMOVE(&quarantine, entry, link);
    quarantined -= sizeof(Entry) + entry->size;
    free(block_of(entry) - entry->offset);
}

static void report_at_exit(void) {
    cinch_ledger_report(false);
}

static void open_ledger(void) {
    const char *setting = getenv("CINCH_QUARANTINE");
    quarantine_size = setting ? strtoul(setting, nullptr, 10) : QUARANTINE_SIZE;
    atexit(report_at_exit);
}

static void end_owner(void *own) {
    HOLD_LOCK;
    Owner *ended = *(Owner **)own;
    *(Owner **)own = nullptr;
    ended->has_ended = true;
    if (ended->blocks == 0) free(ended);
}

static void add_owner(void) {
    owner = calloc(1, sizeof *owner);
    if (!owner) cinch_fail(TRAP_MEMORY);
    TAILQ_INIT(&in_arenas);
    cinch_at_thread_end(ENDS_MEMORY, end_owner, (void *)&owner);
}

void cinch_share_heap(void) {
    HOLD_LOCK;
    if (!owner) add_owner();
    owner->is_programs = true;
}

static void count_release(const Entry *entry) {
    released++;
    if (--entry->owner->blocks == 0 && entry->owner->has_ended) free(entry->owner);
}

static Entry *new_entry(size_t size, size_t align, State state, Entries *list) {
    KEEP_ERRNO;
    HOLD_LOCK;
    if (allocated++ == 0) open_ledger();
    if (!owner) add_owner();
    owner->blocks++;
    align = MAX(align, alignof(max_align_t));
    size_t offset = roundup(sizeof(Entry), align);
    char *start = aligned_alloc(align, roundup(offset + size + FENCE_SIZE, align));
    if (!start) cinch_fail(TRAP_MEMORY);
    memset(start + offset + size, POISON_BYTE, FENCE_SIZE);
    Entry *entry = entry_of(start + offset);
    *entry = (Entry){
        .made_at = cinch_site, .owner = owner, .size = size, .offset = (uint32_t)offset, .state = state};
    TAILQ_INSERT_TAIL(list, entry, link);
    return entry;
}

static void end_entry(Entry *entry, Entries *list) {
    HOLD_LOCK;
    count_release(entry);
    entry->freed_at = cinch_site;
    entry->state = FREED;
    if (!is_poison(block_of(entry) + entry->size, FENCE_SIZE))
        violation("a write past the end of memory that was freed", cinch_site, entry);
    memset(block_of(entry), POISON_BYTE, entry->size);
    TAILQ_REMOVE(list, entry, link);
    while (quarantined > quarantine_size)
        evict_oldest();
    TAILQ_INSERT_TAIL(&quarantine, entry, link);
    quarantined += sizeof(Entry) + entry->size;
    if (quarantine_size == 0) evict_oldest();
}

void *cinch_allocate(size_t size, size_t align) {
    cinch_bytes_taken += size;
    return block_of(new_entry(size, align, ALIVE, &alive));
}

void cinch_check_block(const void *block) {
    const Entry *entry = entry_of(block);
    if (entry->state != ALIVE)
        fatal_violation("a use after free", cinch_site, entry->state == FREED ? entry : nullptr);
}

void cinch_free(void *block, size_t size, [[maybe_unused]] size_t align) {
    cinch_check_block(block);
    if (entry_of(block)->size != size) violation("a release at the wrong size", cinch_site, entry_of(block));
    if (ending_wholes)
        violation("a value on the heap is left to the arena that closes", cinch_site, entry_of(block));
    end_entry(entry_of(block), &alive);
}

void *cinch_reallocate(void *block, size_t size, size_t new_size, size_t align) {
    void *moved = memcpy(cinch_allocate(new_size, align), block, size);
    cinch_free(block, size, align);
    return moved;
}

uintptr_t cinch_arena_enter(void) {
    return arena_objects;
}

void *cinch_arena_allocate(size_t size, size_t align, size_t count_offset) {
    Entry *entry = new_entry(size, align, IN_ARENA, &in_arenas);
    entry->count_offset = (uint32_t)count_offset;
    arena_objects++;
    return block_of(entry);
}

void cinch_arena_leave(uintptr_t mark) {
    for (; arena_objects > mark; arena_objects--) {
        Entry *entry = TAILQ_LAST(&in_arenas, Entries);
        if (*(int32_t *)(block_of(entry) + entry->count_offset) != COUNT_DEAD)
            fatal_violation("a value outlives the arena that closes", cinch_site, entry);
        end_entry(entry, &in_arenas);
    }
}

void cinch_ending_wholes(int32_t begins) {
    ending_wholes = begins;
}

void cinch_end_off_heap(void *object, size_t size) {
    memset(object, POISON_BYTE, size);
}

void cinch_check_alive(const int32_t *count) {
    if (__atomic_load_n(count, __ATOMIC_RELAXED) != COUNT_DEAD) return;
    HOLD_LOCK;
    Entry *entry;
    TAILQ_FOREACH(entry, &quarantine, link)
    if ((uintptr_t)count - (uintptr_t)block_of(entry) < entry->size) break;
    fatal_violation("a use after free", cinch_site, entry);
}

void cinch_check_ended(const int32_t *count, const char *site) {
    if (*count != COUNT_DEAD)
        fatal_violation("a value outlives the frame in which it was made", site, nullptr);
}

uint64_t cinch_checksum(const void *bytes, size_t size) {
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 1000003 + ((const unsigned char *)bytes)[i];
    return sum;
}

void cinch_check_unchanged(const void *bytes, size_t size, uint64_t checksum) {
    if (cinch_checksum(bytes, size) != checksum)
        violation("C changed what it only borrowed", cinch_site, nullptr);
}

void cinch_given_to_c(void *block, int32_t count) {
    if (count < 0) return;
    if (count % COUNT_OWNER != 0)
        fatal_violation("C keeps a value that is not on the heap", cinch_site, nullptr);
    Entry *entry = entry_of(block);
    if (entry->kept_by_c) return;
    HOLD_LOCK;
    entry->kept_by_c = true;
    TAILQ_REMOVE(&alive, entry, link);
    TAILQ_INSERT_TAIL(&with_c, entry, link);
    count_release(entry);
}

// What another thread holds while it runs is no leak.
static size_t show_leaks(void) {
    size_t count = 0;
    struct {
        const char *site;
        size_t blocks, bytes;
    } leaks[LEAK_SITES_SHOWN] = {};
    Entry *entry;
    TAILQ_FOREACH(entry, &alive, link) {
        if (entry->owner != owner && !entry->owner->has_ended && !entry->owner->is_programs) continue;
        count++;
        size_t i = 0;
        while (i < LEAK_SITES_SHOWN && leaks[i].site && strcmp(leaks[i].site, entry->made_at) != 0)
            i++;
        if (i == LEAK_SITES_SHOWN) continue;
        leaks[i].site = entry->made_at;
        leaks[i].blocks++;
        leaks[i].bytes += entry->size;
    }
    for (size_t i = 0; i < LEAK_SITES_SHOWN && leaks[i].site; i++)
        fprintf(stderr, "leak: %zu bytes in %zu of the allocations at %s\n", leaks[i].bytes, leaks[i].blocks,
                leaks[i].site);
    return count + arena_objects;
}

// What a program still holds when it traps or calls `exit` is no leak.
void cinch_ledger_report(bool ended_early) {
    HOLD_LOCK;
    if (reported) return;
    cinch_site = "the end of the program";
    if (!ended_early) cinch_end_values();
    reported = true;
    quarantine_size = 0;
    while (!TAILQ_EMPTY(&quarantine))
        evict_oldest();
    size_t leaked = ended_early ? 0 : show_leaks();
    fprintf(stderr, "%zu allocated, %zu released, %zu leaked, %zu violations\n", allocated, released, leaked,
            violations);
    if (violations == 0) return;
    cinch_rescue_streams();
    _exit(TRAP_STATUS);
}
