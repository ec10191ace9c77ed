// The primitives on arrays, text, cells and the outside world.
#include "core/build.h"
#include "core/eval/machine.h"
#include "core/vector.h"
#include "digits.h"

static const Value UNIT = {};

// A freestanding program has no libm of its own to disagree with.
static bool may_use_host_libm(const CoreProgram *program) {
    return program->source->is_freestanding
           || program->target->architecture == target_default()->architecture;
}

static Value run_scalar(Machine *machine, const Function *function, const Instr *instr, const Value *args) {
    if (!machine->host && primitive_depends_on_libm(instr->primitive) && !may_use_host_libm(machine->program))
        machine_exit(machine, TRAP_STATUS);
    ScalarCall call = {instr->primitive, core_var_type(function, instr->result)};
    for (uint32_t i = 0; i < instr->args.len; i++) {
        call.types[i] = core_var_type(function, instr->args.items[i].var);
        call.args[i].bits = args[i].bits;
    }
    ScalarResult result = scalar_evaluate(&call);
    if (result.traps) machine_trap(machine, result.trap);
    return value_of_bits(result.value.bits);
}

static Value float_digits(Machine *machine, const Type *type, double real) {
    char digits[FLOAT_DIGITS_ROOM];
    int64_t length = cinch_float_digits(real, (int32_t)type->data->bits, digits);
    return sequence_of_text(machine, (Text){digits, (size_t)length});
}

static Value float_of_bytes(const Type *type, Value bytes) {
    Arena *scratch = arena_create();
    Text text = sequence_text(scratch, bytes);
    double real = cinch_float_parse(text.bytes, (int64_t)text.len, (int32_t)type->data->bits);
    arena_destroy(scratch);
    return (Value){.real = real};
}

static Value filled(Machine *machine, uint64_t length, Value item) {
    if ((int64_t)length < 0) machine_trap(machine, TRAP_NEGATIVE_LENGTH);
    Value sequence = sequence_new(machine, length);
    for (uint32_t i = 0; (item.object || item.bits) && i < sequence.length; i++)
        sequence.object->items[i] = value_retain(item);
    return sequence;
}

static Value append(Machine *machine, Value *array, const Value *items, uint32_t count) {
    machine_spend(machine, count / 8);
    sequence_reserve(machine, array, count);
    for (uint32_t i = 0; i < count; i++)
        array->object->items[array->length++] = value_retain(items[i]);
    array->object->length = array->length;
    return UNIT;
}

static Value pop(Machine *machine, Value *array) {
    if (array->length == 0) machine_trap(machine, TRAP_EMPTY);
    sequence_reserve(machine, array, 0);
    array->object->length = --array->length;
    return array->object->items[array->length];
}

static Value swap(Machine *machine, Value *array, uint64_t left, uint64_t right) {
    if (left >= array->length || right >= array->length)
        machine_trap_index(machine, left >= array->length ? left : right, array->length);
    sequence_reserve(machine, array, 0);
    Value *items = array->object->items, old = items[left];
    items[left] = items[right];
    items[right] = old;
    return UNIT;
}

static Value exchange(Value *place, Value value) {
    Value old = *place;
    *place = value_retain(value);
    return old;
}

static int compare_bytes(Machine *machine, Value left, Value right) {
    uint32_t shorter = left.length < right.length ? left.length : right.length;
    machine_spend(machine, shorter / 8);
    for (uint32_t i = 0; i < shorter; i++) {
        uint64_t a = sequence_items(left)[i].bits, b = sequence_items(right)[i].bits;
        if (a != b) return a < b ? -1 : 1;
    }
    return (left.length > right.length) - (left.length < right.length);
}

// Every target is little-endian.
static Value decode_number(const Layout *layout, const Value *bytes) {
    uint64_t bits = 0;
    for (uint64_t i = layout->size; i-- > 0;)
        bits = bits << 8 | bytes[i].bits;
    if (layout->kind == LAYOUT_FLOAT) return (Value){.real = scalar_from_float_bits(layout->type, bits)};
    return value_of_bits(layout->kind == LAYOUT_INTEGER ? scalar_wrap(layout->type, bits) : bits);
}

static Value decode_bits(Machine *machine, const Layout *layout, const Value *bytes) {
    const Constructor *record = layout->type->data->constructors.items;
    uint64_t word = decode_number(layout, bytes).bits;
    Value value = {object_new(machine, record->fields.len)};
    Value *item = value.object->items;
    VEC_EACH (field, record->fields) {
        uint32_t others = 64 - field->bit_count;
        uint64_t top = field->bit_count ? word << (others - field->first_bit) : 0;
        *item++ = value_of_bits(!top                           ? 0
                                : field->type->data->is_signed ? (uint64_t)((int64_t)top >> others)
                                                               : top >> others);
    }
    return value;
}

static Value decode(Machine *machine, const Layout *layout, const Value *bytes) {
    if (layout->kind == LAYOUT_FIXED) {
        Value fixed = sequence_new(machine, layout->length);
        for (uint32_t i = 0; i < fixed.length; i++)
            fixed.object->items[i] = decode(machine, layout->element, bytes + i * layout->element->size);
        return fixed;
    }
    if (layout->kind != LAYOUT_FLAT) return decode_number(layout, bytes);
    if (type_is_bits(layout->type)) return decode_bits(machine, layout, bytes);
    Value record = {object_new(machine, layout->variants[0].fields.len)};
    Value *item = record.object->items;
    VEC_EACH (field, layout->variants[0].fields)
        *item++ = decode(machine, field->layout, bytes + field->offset);
    return record;
}

static uint64_t encode_bits(const Constructor *record, Value value) {
    uint64_t word = 0;
    const Value *item = value.object->items;
    VEC_EACH (field, record->fields) {
        if (field->bit_count)
            word |= (item->bits & UINT64_MAX >> (64 - field->bit_count)) << field->first_bit;
        item++;
    }
    return word;
}

static uint64_t float_bits(const Layout *layout, Value real) {
    return layout->size == sizeof(float) ? __builtin_bit_cast(uint32_t, (float)real.real) : real.bits;
}

static void encode(const Layout *layout, Value value, Value *bytes) {
    if (layout->kind == LAYOUT_FIXED) {
        for (uint32_t i = 0; i < value.length; i++)
            encode(layout->element, sequence_items(value)[i], bytes + i * layout->element->size);
    } else if (layout->kind == LAYOUT_FLAT && !type_is_bits(layout->type)) {
        const Variant *record = layout->variants;
        for (uint32_t i = type_is_union(layout->type) ? record->fields.len - 1 : 0; i < record->fields.len;
             i++)
            encode(record->fields.items[i].layout, value.object->items[i],
                   bytes + record->fields.items[i].offset);
    } else {
        uint64_t bits = layout->kind == LAYOUT_FLAT
                            ? encode_bits(layout->type->data->constructors.items, value)
                        : layout->kind == LAYOUT_FLOAT ? float_bits(layout, value)
                                                       : value.bits;
        for (uint64_t i = 0; i < layout->size; i++)
            bytes[i] = value_of_bits(bits >> 8 * i & UINT8_MAX);
    }
}

static Value overlay(Machine *machine, const Layout *layout, Value bytes, Value value) {
    Value changed = sequence_new(machine, bytes.length);
    if (!bytes.length) return changed;
    memcpy(sequence_items(changed), sequence_items(bytes), bytes.length * sizeof(Value));
    encode(layout, value, sequence_items(changed));
    return changed;
}

static const Layout *layout_in(Machine *machine, const Type *type) {
    CoreProgram *program = machine->program;
    if (!machine->layouts) machine->layouts = layouts_create(machine->arena, program->types, program->target);
    return layout_of(machine->layouts, type);
}

static Value load(Machine *machine, const Type *type, uint64_t offset, Value bytes) {
    const Layout *layout = layout_in(machine, type);
    if (offset > bytes.length || layout->size > bytes.length - offset)
        machine_trap_index(machine, offset, bytes.length);
    return decode(machine, layout, sequence_items(bytes) + offset);
}

static Value write_bytes(Machine *machine, int stream, Value bytes) {
    const EvalHost *host = machine_host(machine);
    Arena *scratch = arena_create();
    host->write(host->user, stream, sequence_text(scratch, bytes));
    arena_destroy(scratch);
    return UNIT;
}

static Value argument(Machine *machine, uint64_t index) {
    const EvalHost *host = machine_host(machine);
    return sequence_of_text(machine, text_of(index < host->arg_count ? host->args[index] : ""));
}

static Value call_system(Machine *machine, Primitive primitive, const Value *args) {
    Arena *scratch = arena_create();
    Text text = sequence_text(scratch, args[2]);
    Machine own = machine_yield(machine);
    int64_t result = own.host->call_system(primitive, (int64_t)args[0].bits, (int64_t)args[1].bits, text);
    machine_resume(machine, &own);
    arena_destroy(scratch);
    return value_of_bits((uint64_t)result);
}

static Value append_answer(Machine *machine, const EvalHost *host, Value *array) {
    Value answer = sequence_of_text(machine, host->system_answer());
    append(machine, array, sequence_items(answer), answer.length);
    value_release(machine, answer);
    return UNIT;
}

static Value run_effect(Machine *machine, Primitive primitive, const Value *args) {
    const EvalHost *host = machine_host(machine);
    if (primitive_is_system_call(primitive)) return call_system(machine, primitive, args);
    switch (primitive) {
    case PRIM_CELL_NEW:
        return filled(machine, 1, args[0]);
    case PRIM_CELL_GET:
    case PRIM_ATOMIC_GET:
        return value_retain(args[0].object->items[0]);
    case PRIM_CELL_EXCHANGE:
        return exchange(args[0].object->items, args[1]);
    case PRIM_ATOMIC_SET:
        args[0].object->items[0] = args[1];
        return UNIT;
    case PRIM_ATOMIC_COMPARE_EXCHANGE:
        if (args[0].object->items[0].bits != args[1].bits) return value_of_bits(false);
        args[0].object->items[0] = args[2];
        return value_of_bits(true);
    case PRIM_THREADS_BEGIN:
        machine_begin_threads(machine);
        return UNIT;
    case PRIM_THREADS_END:
        machine_end_threads(machine, args[0].bits);
        return UNIT;
    case PRIM_WRITE_OUT:
        return write_bytes(machine, 1, args[0]);
    case PRIM_WRITE_LINE:
        write_bytes(machine, 1, args[0]);
        host->write(host->user, 1, text_of("\n"));
        return UNIT;
    case PRIM_WRITE_ERR:
        return write_bytes(machine, 2, args[0]);
    case PRIM_FLUSH:
        host->flush(host->user);
        return UNIT;
    case PRIM_SYSTEM_ANSWER:
        return append_answer(machine, host, args[0].place);
    case PRIM_MASK:
    case PRIM_UNMASK:
        return (Value){};
    case PRIM_ARG_COUNT:
        return value_of_bits(host->arg_count);
    case PRIM_ARG_BYTES:
        return argument(machine, args[0].bits);
    case PRIM_EXIT:
        machine_exit(machine, exit_status((int64_t)args[0].bits));
    default:
        machine_refuse(machine, "reach raw memory");
    }
}

static Value thaw(Machine *machine, Value slice) {
    Value array = value_retain(slice);
    if (array.length != array.object->length) sequence_reserve(machine, &array, 0);
    return array;
}

Value primitive_evaluate(Machine *machine, const Function *function, const Instr *instr, const Value *args) {
    if (primitive_is_scalar(instr->primitive)) return run_scalar(machine, function, instr, args);
    if (primitive_is_vector(instr->primitive)) return vector_evaluate(machine, function, instr, args);
    const Type *result = core_var_type(function, instr->result);
    const Type *first = instr->args.len ? core_var_type(function, instr->args.items[0].var) : result;
    switch (instr->primitive) {
    case PRIM_FLOAT_DIGITS:
        return float_digits(machine, first, args[0].real);
    case PRIM_FLOAT_PARSE:
        return float_of_bytes(result, args[0]);
    case PRIM_ARRAY_EMPTY:
        return sequence_new(machine, 0);
    case PRIM_ARRAY_LENGTH:
    case PRIM_SLICE_LENGTH:
    case PRIM_FIXED_LENGTH:
        return value_of_bits(args[0].length);
    case PRIM_ARRAY_FILLED:
        return filled(machine, args[0].bits, args[1]);
    case PRIM_ARRAY_BLANK:
        return filled(machine, args[0].bits, UNIT);
    case PRIM_SLICE_INITIALISE:
        sequence_reserve(machine, args[0].place, 0);
        value_assign(machine, sequence_items(*args[0].place) + args[1].bits, value_retain(args[2]));
        return UNIT;
    case PRIM_ATOMIC_ADD:
        return exchange(args[0].object->items,
                        value_of_bits(scalar_wrap(result, args[0].object->items->bits + args[1].bits)));
    case PRIM_FIXED_FILLED:
        return filled(machine, result->args.items[0]->index, args[0]);
    case PRIM_ARRAY_RESERVE:
        return UNIT;
    case PRIM_ARRAY_PUSH:
        return append(machine, args[0].place, &args[1], 1);
    case PRIM_ARRAY_APPEND:
        return append(machine, args[0].place, sequence_items(args[1]), args[1].length);
    case PRIM_ARRAY_POP:
        return pop(machine, args[0].place);
    case PRIM_ARRAY_SWAP:
        return swap(machine, args[0].place, args[1].bits, args[2].bits);
    case PRIM_SLICE_APPEND: {
        Value both = thaw(machine, args[0]);
        append(machine, &both, sequence_items(args[1]), args[1].length);
        return both;
    }
    case PRIM_SLICE_THAW:
        return thaw(machine, args[0]);
    case PRIM_ARRAY_FREEZE:
    case PRIM_STRING_BYTES:
    case PRIM_BYTES_STRING:
    case PRIM_RAW_FROM_INT:
    case PRIM_RAW_TO_INT:
    case PRIM_RAW_CAST:
        return value_retain(args[0]);
    case PRIM_BYTES_COMPARE:
        return value_of_bits((uint64_t)(int64_t)compare_bytes(machine, args[0], args[1]));
    case PRIM_BYTES_EQUAL:
        return value_of_bits(compare_bytes(machine, args[0], args[1]) == 0);
    case PRIM_BYTES_LOAD:
        return load(machine, result, args[0].bits, args[1]);
    case PRIM_REINTERPRET:
        return load(machine, result, 0, args[0]);
    case PRIM_OVERLAY:
        return overlay(machine, layout_in(machine, instr->type_args.items[0]), args[0], args[1]);
    case PRIM_EXCHANGE:
        return exchange(args[0].place, args[1]);
    case PRIM_PANIC:
        machine_panic(machine, sequence_text(machine->arena, args[0]), machine->span);
    case PRIM_HASH_SEED:
        return value_of_bits(machine->host ? machine->host->hash_seed : 0);
    case PRIM_SIZE_OF:
        return value_of_bits(layout_in(machine, first->args.items[0])->size);
    case PRIM_ALIGN_OF:
        return value_of_bits(layout_in(machine, first->args.items[0])->align);
        return (Value){};
    case PRIM_RAW_OFFSET:
        return value_of_bits(args[1].bits + args[0].bits * layout_in(machine, result->args.items[0])->size);
    default:
        return run_effect(machine, instr->primitive, args);
    }
}
