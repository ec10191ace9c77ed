#include "image/depth.h"

#include "image/decode.h"

#include <string.h>
#include <sys/param.h>

// A place that is reached ever deeper lies in a loop that pushes.
enum { MOST_VISITS = 32 };

typedef struct {
    uint32_t address;
    int64_t pushed;
    Registers registers;
    uint32_t governed, skipped; // Within an IT block: how many instructions are left, and a bit for each.
} Path;

typedef struct {
    int64_t pushed;
    uint32_t visits;
    Registers registers; // What all the paths so far agree on.
} Visit;

typedef struct {
    Gauge *gauge;
    Arena *scratch;
    Depth *depth;
    Map visits; // By address.
    Vec(Path) waiting, tables;
    int64_t at_recursion; // The most that is pushed where it calls itself.
} Walk;

// The last symbol at or before the address that `is_wanted`, or null.
static const ElfSymbol *symbol_before(const Elf *elf, uint32_t address,
                                      bool (*is_wanted)(const ElfSymbol *)) {
    uint32_t low = 0, high = elf->symbols.len;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (elf->symbols.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0) {
        const ElfSymbol *symbol = &elf->symbols.items[low];
        if (is_wanted(symbol) && symbol->section < elf->sections.len
            && elf->sections.items[symbol->section].is_code)
            return symbol;
    }
    return nullptr;
}

static bool is_function(const ElfSymbol *symbol) {
    return symbol->is_function;
}

// The assembler marks where code and data start, with symbols such as `$t` and `$d`.
static bool is_mark(const ElfSymbol *symbol) {
    return symbol->name[0] == '$';
}

static const char *name_at(const Elf *elf, uint32_t address) {
    const ElfSymbol *function = symbol_before(elf, address, is_function);
    return function ? function->name : "?";
}

static bool decode(const Elf *elf, Path *path, Move *move) {
    VEC_EACH (section, elf->sections) {
        uint32_t offset = path->address - section->address, code = 0;
        if (!section->is_code || offset >= section->bytes.len) continue;
        memcpy(&code, section->bytes.bytes + offset, MIN(sizeof code, section->bytes.len - offset));
        *move = (elf->is_arm ? decode_thumb : decode_riscv)(code, path->address, &path->registers);
        return true;
    }
    return false;
}

static void give_up(const Walk *walk, const char *culprit, const char *reason) {
    if (walk->depth->reason) return;
    walk->depth->culprit = culprit;
    walk->depth->reason = reason;
}

static bool give_up_at(const Walk *walk, uint32_t address, const char *reason) {
    give_up(walk, name_at(walk->gauge->elf, address), reason);
    return false;
}

static void reach(const Walk *walk, int64_t bytes, const Depth *callee) {
    if (bytes <= (int64_t)walk->depth->bytes) return;
    walk->depth->bytes = (uint64_t)bytes;
    walk->depth->deepest = callee;
}

// Gives whether anything was forgotten.
static bool keep_agreed(Registers *kept, const Registers *other) {
    uint32_t before = kept->known;
    kept->known &= other->known;
    for (uint32_t i = 0; i < sizeof kept->values / sizeof *kept->values; i++)
        if (kept->values[i] != other->values[i]) kept->known &= ~(1U << i);
    return kept->known != before;
}

// Whether the path tells anything new. Two that meet may have chosen different functions to call.
static bool arrive(Walk *walk, Path *path) {
    Visit *visit = map_get(&walk->visits, path->address);
    if (visit) {
        bool knows_less = keep_agreed(&visit->registers, &path->registers);
        path->registers = visit->registers;
        if (visit->pushed >= path->pushed) return knows_less;
    } else {
        visit = ARENA_NEW(walk->scratch, Visit, .registers = path->registers);
        map_put(walk->scratch, &walk->visits, path->address, visit);
    }
    visit->pushed = path->pushed;
    return ++visit->visits <= MOST_VISITS || give_up_at(walk, path->address, "pushes in a loop");
}

// The trap that this is on its way to starts again from the top of the stack.
static bool abandons_stack(const Walk *walk, uint32_t target) {
    return strcmp(name_at(walk->gauge->elf, target), "cinch_on_new_stack") == 0;
}

static bool is_data(const Elf *elf, uint32_t address) {
    const ElfSymbol *mark = symbol_before(elf, address, is_mark);
    return mark && mark->name[1] == 'd';
}

// Whether control comes back.
static bool follow_call(Walk *walk, Path *path, uint32_t site, uint32_t target) {
    const Elf *elf = walk->gauge->elf;
    if (abandons_stack(walk, target)) return false;
    const Depth *callee = depth_of(walk->gauge, target);
    if (callee == walk->depth) {
        walk->at_recursion = MAX(walk->at_recursion, MAX(path->pushed, 1));
    } else if (callee->is_open) {
        give_up(walk, callee->name, "recurses");
    } else {
        if (callee->reason) give_up(walk, callee->culprit, callee->reason);
        reach(walk, path->pushed + (int64_t)callee->bytes, callee);
        path->pushed += callee->left;
    }
    const ElfSymbol *caller = symbol_before(elf, site, is_function);
    bool is_last = (caller && caller->size && path->address == caller->address + caller->size)
                   || is_data(elf, path->address);
    return (callee->returns || callee->is_open) && !is_last;
}

// Its instructions run by one condition or by its opposite, so there are two ways through.
static void enter_block(Walk *walk, Path *path, uint32_t code) {
    path->governed = 4 - (uint32_t)__builtin_ctz(code);
    path->skipped = 0;
    for (uint32_t i = 1; i < path->governed; i++)
        path->skipped |= ((code >> (4 - i) ^ code >> 4) & 1) << i;
    Path other = *path;
    other.skipped = ~path->skipped;
    VEC_PUSH(walk->scratch, &walk->waiting, other);
}

// Whether the path goes on.
static bool step(Walk *walk, Path *path) {
    uint32_t site = path->address;
    Depth *depth = walk->depth;
    Move move;
    if (!path->governed && !arrive(walk, path)) return false;
    if (!decode(walk->gauge->elf, path, &move)) return give_up_at(walk, site, "is outside the image");
    path->address += move.size;
    bool is_skipped = path->governed && path->skipped & 1;
    path->governed -= path->governed > 0;
    path->skipped >>= 1;
    if (is_skipped) return true;
    path->pushed += move.pushed;
    depth->own_bytes = (uint64_t)MAX((int64_t)depth->own_bytes, path->pushed);
    reach(walk, path->pushed, nullptr);
    switch (move.kind) {
    case MOVE_ON:
        return true;
    case MOVE_BRANCH:
    case MOVE_JUMP:
        if (!abandons_stack(walk, move.target))
            VEC_PUSH(walk->scratch, &walk->waiting, (Path){move.target, path->pushed, path->registers});
        return move.kind == MOVE_BRANCH;
    case MOVE_CALL:
        return follow_call(walk, path, site, move.target);
    case MOVE_RETURN:
        depth->left = depth->returns ? MAX(depth->left, path->pushed) : path->pushed;
        depth->returns = true;
        return false;
    case MOVE_INDIRECT:
    case MOVE_TABLE:
        // A tail call has popped its frame.
        if (move.kind == MOVE_TABLE || path->pushed > 0) {
            VEC_PUSH(walk->scratch, &walk->tables, (Path){site, path->pushed});
            return false;
        }
        depth->returns = true;
        return give_up_at(walk, site, "jumps through a pointer");
    case MOVE_INDIRECT_CALL:
        give_up_at(walk, site, "calls through a pointer");
        return true;
    case MOVE_NEW_STACK:
        depth->returns = true;
        return give_up_at(walk, site, "sets the stack pointer");
    case MOVE_IF_THEN:
        enter_block(walk, path, move.target);
        return true;
    case MOVE_STOP:
        break;
    }
    return false;
}

static void drain(Walk *walk) {
    while (walk->waiting.len) {
        Path path = VEC_POP(&walk->waiting);
        while (step(walk, &path)) {
        }
    }
}

static bool is_padding(const Elf *elf, uint32_t address, Move move) {
    return move.kind == MOVE_ON && !move.pushed && is_data(elf, address + move.size);
}

// A table may lead to any code of its function that nothing else has led to.
static void follow_table(Walk *walk, Path table) {
    const Elf *elf = walk->gauge->elf;
    const ElfSymbol *function = symbol_before(elf, table.address, is_function);
    if (!function || table.address >= function->address + function->size) {
        give_up_at(walk, table.address, "jumps through a pointer");
        return;
    }
    Move move;
    uint32_t governed = 0;
    for (Path at = {function->address}; at.address < function->address + function->size;
         at.address += move.size) {
        if (is_data(elf, at.address) || !decode(elf, &at, &move)) {
            move.size = 2;
            continue;
        }
        if (!governed && !map_get(&walk->visits, at.address) && !is_padding(elf, at.address, move))
            VEC_PUSH(walk->scratch, &walk->waiting, (Path){at.address, table.pushed});
        governed =
            move.kind == MOVE_IF_THEN ? 4 - (uint32_t)__builtin_ctz(move.target) : governed - (governed > 0);
        drain(walk);
    }
}

const Depth *depth_of(Gauge *gauge, uint32_t address) {
    Depth *depth = map_get(&gauge->depths, address);
    if (depth) return depth;
    depth = ARENA_NEW(gauge->arena, Depth, name_at(gauge->elf, address), .is_open = true);
    map_put(gauge->arena, &gauge->depths, address, depth);
    Walk walk = {gauge, arena_create(), depth};
    VEC_PUSH(walk.scratch, &walk.waiting, (Path){address});
    drain(&walk);
    while (walk.tables.len)
        follow_table(&walk, VEC_POP(&walk.tables));
    if (walk.at_recursion) {
        uint64_t frames = gauge->frames_of(gauge->user, depth->name);
        if (frames)
            depth->bytes += (frames - 1) * (uint64_t)walk.at_recursion;
        else
            give_up(&walk, depth->name, "recurses");
    }
    depth->is_open = false;
    arena_destroy(walk.scratch);
    return depth;
}
