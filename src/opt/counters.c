#include "opt/counters.h"

#include "base/map.h"
#include "core/build.h"
#include "core/cfg.h"

#include <string.h>

bool function_is_counted(const Function *function) {
    return function->kind == FUNCTION_BODY || (function->kind == FUNCTION_CONSTANT && !function->value);
}

static uint64_t hash_symbol(uint64_t hash, Symbol symbol) {
    return hash_combine(hash, hash_bytes(symbol->text, symbol->len));
}

// By name, since the tags of closures change with every other lambda in the program.
static uint64_t hash_key(uint64_t hash, const Type *type, uint64_t key) {
    if (type->kind != TYPE_DATA || type_builtin(type) != BUILTIN_NONE) return hash_combine(hash, key);
    Symbol name = type->data->constructors.items[key].name;
    return name ? hash_symbol(hash, name) : hash;
}

static uint64_t hash_constant(uint64_t hash, const Constant *constant) {
    if (constant->kind == CONSTANT_BITS) return hash_combine(hash, constant->value.bits);
    if (constant->kind == CONSTANT_REAL)
        return hash_combine(hash, hash_bytes(&constant->value.real, sizeof(double)));
    if (constant->kind == CONSTANT_TEXT)
        return hash_combine(hash, hash_bytes(constant->value.text.bytes, constant->value.text.len));
    if (constant->kind == CONSTANT_CONSTRUCT) hash = hash_key(hash, constant->type, constant->tag);
    VEC_EACH (item, constant->items)
        hash = hash_constant(hash, *item);
    return hash;
}

typedef struct {
    const Function *function;
    VarId *numbers; // Of the variables that count, in order.
    VarId next;
    uint64_t hash;
} Hasher;

static VarId hash_use(void *user, VarId use) {
    Hasher *hasher = user;
    hasher->hash = hash_combine(hasher->hash, hasher->numbers[use]);
    return use;
}

// A recorded profile knows each of these primitives by its place in this list, and any other by its name.
static const char NUMBERED_PRIMITIVES[] =
    "add subtract multiply divide remainder negate wrappingAdd wrappingSubtract wrappingMultiply "
    "multiplyHigh addOverflows subtractOverflows multiplyOverflows equal less lessEqual not and or xor "
    "complement byteSwap shiftLeft shiftRight countOnes leadingZeros trailingZeros minValue maxValue "
    "convert converts wrap floatBits bitsFloat sqrt fabs floor ceil trunc round exp log sin cos tan asin "
    "acos atan tanh log2 log10 pow hypot atan2 floatDigits floatParse arrayEmpty arrayLength arrayFilled "
    "arrayReserve arrayPush arrayAppend arrayPop arraySwap arrayFreeze sliceThaw sliceLength fixedLength "
    "fixedFilled bytesCompare bytesEqual bytesLoad stringBytes bytesString exchange cellNew cellGet "
    "cellExchange writeOut writeErr flush argCount argBytes tally exit panic os_standard os_open os_close "
    "os_read os_read_line os_write os_flush os_seek os_position os_inspect os_remove os_rename "
    "os_make_directory os_remove_directory os_list_directory os_current_directory os_environment os_clock "
    "os_sleep os_entropy os_explain os_watch os_fork os_await os_signal os_replace systemAnswer sizeOf "
    "alignOf rawFromInt rawToInt rawCast rawOffset rawRead rawWrite rawAddress rawElements sliceFromRaw "
    "lanes.at lanes.load lanes.loadPadded lanes.store lanes.count lanes.splat lanes.indices lanes.select "
    "lanes.sum lanes.minimum lanes.maximum lanes.countTrue lanes.firstTrue each.add each.subtract "
    "each.multiply each.divide each.sqrt each.wrappingAdd each.wrappingSubtract each.wrappingMultiply "
    "each.equal each.less each.lessEqual each.and each.or each.xor each.not each.shiftLeft "
    "each.shiftRight capability vectorLevel hold ";

static uint64_t primitive_number(Primitive primitive) {
    const char *name = primitive_info(primitive)->name;
    size_t length = strlen(name);
    uint64_t number = 0;
    for (const char *next = NUMBERED_PRIMITIVES; *next; next = strchr(next, ' ') + 1, number++)
        if (strncmp(next, name, length) == 0 && next[length] == ' ') return number;
    return hash_string(name);
}

// Where an arena opens, and which clone of a callee is called, depend on the rest of the program.
static void hash_instr(Hasher *hasher, const Instr *instr) {
    if (instr->op == OP_ENTER || instr->op == OP_LEAVE) return;
    hasher->numbers[instr->result] = ++hasher->next;
    uint64_t hash = hash_combine(hasher->hash, map_key_pair(instr->op, instr->field));
    if (instr->op == OP_PRIMITIVE) hash = hash_combine(hash, primitive_number(instr->primitive));
    if (instr->op == OP_CONSTRUCT)
        hash = hash_key(hash, core_var_type(hasher->function, instr->result), instr->tag);
    if (instr->constant) hash = hash_constant(hash, instr->constant);
    if (instr->callee && instr->callee->definition) hash = hash_symbol(hash, instr->callee->definition->name);
    hasher->hash = hash;
    operands_visit(instr->args, hash_use, hasher);
}

static uint64_t hash_function(Arena *arena, const Function *function) {
    Hasher hasher = {function, ARENA_ARRAY(arena, VarId, function->vars.len)};
    VEC_EACH (param, function->params)
        hasher.numbers[*param] = ++hasher.next;
    VEC_EACH (it, function->blocks) {
        const Block *block = *it;
        VEC_EACH (param, block->params)
            hasher.numbers[*param] = ++hasher.next;
        VEC_EACH (instr, block->instrs)
            hash_instr(&hasher, instr);
        operands_visit(block->end.args, hash_use, &hasher);
        VEC_EACH (arm, block->end.arms)
            VEC_EACH (key, arm->keys)
                hasher.hash =
                    hash_key(hasher.hash, core_var_type(function, block->end.args.items[0].var), *key);
    }
    return hasher.hash;
}

static bool is_users(const Function *function) {
    return function->definition && !function->definition->module->standard;
}

void hash_definitions(CoreProgram *program) {
    Arena *scratch = arena_create();
    Map hashes = {};
    VEC_EACH (it, program->functions) {
        const Function *function = *it;
        if (!is_users(function)) continue;
        if (!map_get(&hashes, function->definition->id))
            map_put(scratch, &hashes, function->definition->id, ARENA_NEW(scratch, uint64_t));
        uint64_t *hash = map_get(&hashes, function->definition->id);
        *hash += hash_symbol(function->blocks.len > 0 ? hash_function(scratch, function) : 0, function->name);
    }
    VEC_EACH (function, program->functions)
        if (is_users(*function))
            (*function)->usage.definition_hash =
                *(const uint64_t *)map_get(&hashes, (*function)->definition->id);
    arena_destroy(scratch);
}

static uint64_t price_of(const Block *block) {
    uint64_t price = block->end.kind != END_JUMP;
    VEC_EACH (instr, block->instrs)
        price += instr->op != OP_CONSTANT && instr->op != OP_COPY && instr->op != OP_DROP;
    return price;
}

Counters counters_find(Arena *arena, Function *function) {
    function_compact(function);
    Cfg cfg = cfg_build(arena, function);
    Counters counters = {.of_block = ARENA_ARRAY(arena, uint32_t, function->blocks.len),
                         .hash = hash_function(arena, function)};
    for (BlockId id = 0; id < function->blocks.len; id++) {
        if (id > 0 && counters.of_block[id] == 0)
            counters.of_block[id] = counters.of_block[cfg.dominator[id]];
        Terminator *end = &core_block(function, id)->end;
        if (end->arms.len < 2) continue;
        VEC_EACH (arm, end->arms) {
            VEC_PUSH(arena, &counters.arms, arm);
            if (cfg.predecessors[arm->target].len == 1) counters.of_block[arm->target] = counters.arms.len;
        }
    }
    counters.prices = ARENA_ARRAY(arena, uint64_t, counters_length(&counters));
    for (BlockId id = 0; id < function->blocks.len; id++)
        counters.prices[counters.of_block[id]] += price_of(core_block(function, id));
    return counters;
}
