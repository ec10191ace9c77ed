#include "core/build.h"
#include "core/eval/machine.h"

#include <string.h>

// A large table is better computed by the program than stored in it.
enum { ITEM_STEPS = 4 };

static Object *allocate(Machine *machine, uint64_t capacity) {
    if (capacity > UINT64_C(1) << (SIZE_CLASSES - 1)) machine_trap(machine, TRAP_MEMORY);
    uint32_t size_class = capacity <= 1 ? 0 : 64 - __builtin_clzg(capacity - 1);
    Object *object = machine->free_objects[size_class];
    if (object) {
        machine->free_objects[size_class] = object->next;
    } else {
        size_t size = sizeof(Object) + (sizeof(Value) << size_class);
        machine->bytes_left -= (int64_t)size;
        if (machine->bytes_left < 0) machine_trap(machine, TRAP_MEMORY);
        object = arena_alloc(machine->arena, size);
    }
    *object = (Object){.count = 1, .size_class = size_class};
    return object;
}

Object *object_new(Machine *machine, uint64_t length) {
    int64_t bytes_left = machine->bytes_left;
    Object *object = allocate(machine, length);
    machine_spend(machine, length / 8);
    object->length = (uint32_t)length;
    // New memory is zero already.
    if (machine->bytes_left == bytes_left) memset(object->items, 0, length * sizeof(Value));
    return object;
}

Value value_retain(Value value) {
    if (value.object) value.object->count++;
    return value;
}

// The dead objects form a list, so that a value of any depth is freed in constant stack.
void value_release(Machine *machine, Value value) {
    if (!value.object || --value.object->count > 0) return;
    value.object->next = nullptr;
    for (Object *dead = value.object; dead;) {
        Object *object = dead;
        dead = object->next;
        for (uint32_t i = 0; i < object->length; i++) {
            Object *child = object->items[i].object;
            if (!child || --child->count > 0) continue;
            child->next = dead;
            dead = child;
        }
        object->next = machine->free_objects[object->size_class];
        machine->free_objects[object->size_class] = object;
    }
}

void value_assign(Machine *machine, Value *place, Value value) {
    Value old = *place;
    *place = value;
    value_release(machine, old);
}

Value value_of_bits(uint64_t bits) {
    return (Value){.bits = bits};
}

static Object *copy_items(Machine *machine, const Value *items, uint32_t length, uint64_t capacity) {
    Object *copy = allocate(machine, capacity);
    machine_spend(machine, length / 8);
    copy->length = length;
    for (uint32_t i = 0; i < length; i++)
        copy->items[i] = value_retain(items[i]);
    return copy;
}

Value *fields_unshare(Machine *machine, Value *value) {
    const Object *old = value->object;
    if (old->count > 1)
        value_assign(machine, value,
                     (Value){copy_items(machine, old->items, old->length, old->length), .bits = value->bits});
    return value->object->items;
}

Value sequence_new(Machine *machine, uint64_t length) {
    return (Value){object_new(machine, length), .length = (uint32_t)length};
}

Value *sequence_items(Value sequence) {
    return sequence.object->items + sequence.start;
}

void sequence_reserve(Machine *machine, Value *sequence, uint64_t extra) {
    const Object *old = sequence->object;
    uint64_t capacity = sequence->length + extra;
    if (old->count == 1 && old->length == sequence->length && capacity <= UINT64_C(1) << old->size_class)
        return;
    Object *copy = copy_items(machine, sequence_items(*sequence), sequence->length, capacity);
    value_assign(machine, sequence, (Value){copy, .length = sequence->length});
}

Value sequence_of_text(Machine *machine, Text text) {
    Value bytes = sequence_new(machine, text.len);
    for (size_t i = 0; i < text.len; i++)
        bytes.object->items[i].bits = (unsigned char)text.bytes[i];
    return bytes;
}

Text sequence_text(Arena *arena, Value bytes) {
    char *text = arena_alloc(arena, (size_t)bytes.length + 1);
    for (uint32_t i = 0; i < bytes.length; i++)
        text[i] = (char)sequence_items(bytes)[i].bits;
    return (Text){text, bytes.length};
}

static Value make_value(Machine *machine, const Constant *constant) {
    if (constant->kind == CONSTANT_TEXT) return sequence_of_text(machine, constant->value.text);
    bool repeats = constant->kind == CONSTANT_ZEROS;
    uint64_t length = repeats ? constant->type->args.items[0]->index : constant->items.len;
    Value value = sequence_new(machine, length);
    if (constant->kind == CONSTANT_CONSTRUCT) value.bits = constant->tag;
    for (uint32_t i = 0; i < length; i++)
        value.object->items[i] =
            value_retain(value_of_constant(machine, constant->items.items[repeats ? 0 : i]));
    return value;
}

Value value_of_constant(Machine *machine, const Constant *constant) {
    if (constant->kind == CONSTANT_CONSTRUCT && constant->items.len == 0) return value_of_bits(constant->tag);
    if (constant->kind == CONSTANT_BITS || constant->kind == CONSTANT_REAL
        || constant->kind == CONSTANT_UNDEFINED)
        return value_of_bits(constant->value.bits);
    const Value *known = map_get(&machine->constants, map_key(constant));
    if (known) return *known;
    Value value = make_value(machine, constant);
    map_put(machine->arena, &machine->constants, map_key(constant),
            arena_copy(machine->arena, &value, sizeof value));
    return value;
}

static const Constant *parts_to_constant(Machine *machine, Value value, const Type *type) {
    CoreProgram *program = machine->program;
    const Type *element = type_element(type);
    Constant *constant =
        ARENA_NEW(program->context->arena, Constant, element ? CONSTANT_ELEMENTS : CONSTANT_CONSTRUCT, type,
                  .tag = element ? 0 : (uint32_t)value.bits);
    uint32_t count = element ? value.length : value.object ? value.object->length : 0;
    if (!machine->is_static) machine_spend(machine, (uint64_t)count * ITEM_STEPS);
    const Constant **items = ARENA_ARRAY(program->context->arena, const Constant *, count);
    const Value *parts = count == 0 ? nullptr : element ? sequence_items(value) : value.object->items;
    for (uint32_t i = 0; i < count; i++) {
        // A run of equal elements, such as a table of zeros, is one constant.
        if (element && i > 0 && parts[i].object == parts[i - 1].object && parts[i].bits == parts[i - 1].bits)
            items[i] = items[i - 1];
        else
            items[i] = value_to_constant(
                machine, parts[i], element ? element : type_field(program->types, type, constant->tag, i));
    }
    constant->items.items = items;
    constant->items.len = count;
    return constant;
}

const Constant *value_to_constant(Machine *machine, Value value, const Type *type) {
    CoreProgram *program = machine->program;
    Builtin builtin = type_builtin(type);
    machine_spend(machine, 1);
    if (type->kind != TYPE_DATA || builtin == BUILTIN_CELL) machine_exit(machine, TRAP_STATUS);
    if (builtin == BUILTIN_STRING || type == types_builtin(program->types)->bytes) {
        machine_spend(machine, value.length);
        return constant_literal(program, type,
                                (Literal){.text = sequence_text(program->context->arena, value)});
    }
    if (builtin == BUILTIN_NONE || type_element(type)) return parts_to_constant(machine, value, type);
    return constant_literal(program, type, (Literal){.bits = value.bits});
}
