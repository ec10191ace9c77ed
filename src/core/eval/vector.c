// The primitives on vectors. A vector or a mask is a sequence of its lanes.
#include "core/vector.h"

#include "core/build.h"
#include "core/eval/machine.h"

// The size of a scalable vector here, which is no power of two so that code which assumes one shows it.
enum { SCALABLE_BYTES = 3 * VECTOR_GRANULE };

static uint32_t lane_count(const Type *vector) {
    VectorShape shape = type_vector_shape(vector);
    return (shape.is_scalable ? SCALABLE_BYTES : shape.bytes) * 8 / type_lane(vector)->data->bits;
}

static Value on_scalars(Machine *machine, ScalarCall call) {
    ScalarResult result = scalar_evaluate(&call);
    if (result.traps) machine_trap(machine, result.trap);
    return value_of_bits(result.value.bits);
}

static Value lane_by_lane(Machine *machine, const Function *function, const Instr *instr, Primitive scalar,
                          const Value *args) {
    const Type *vector = core_var_type(function, instr->result);
    Value result = sequence_new(machine, args[0].length);
    for (uint32_t lane = 0; lane < result.length; lane++) {
        ScalarCall call = {scalar, type_lane(vector)};
        for (uint32_t i = 0; i < instr->args.len; i++) {
            const Type *type = core_var_type(function, instr->args.items[i].var);
            // The bits of a mask are those of integers, whatever it was made from.
            call.types[i] = type_builtin(type) == BUILTIN_MASK ? types_builtin(machine->program->types)->u8
                            : type_lane(type)                  ? type_lane(type)
                                                               : type;
            call.args[i].bits = (type_lane(type) ? sequence_items(args[i])[lane] : args[i]).bits;
        }
        result.object->items[lane] = on_scalars(machine, call);
    }
    return result;
}

static Value reduce(Machine *machine, Primitive primitive, const Type *type, Value vector) {
    Value sofar = sequence_items(vector)[0];
    for (uint32_t lane = 1; lane < vector.length; lane++) {
        Value next = sequence_items(vector)[lane];
        Primitive scalar = primitive == PRIM_LANES_SUM ? PRIM_WRAPPING_ADD : PRIM_LESS_EQUAL;
        Value both =
            on_scalars(machine, (ScalarCall){scalar, type, {type, type}, {{sofar.bits}, {next.bits}}});
        if (primitive == PRIM_LANES_SUM)
            sofar = both;
        else if (both.bits != (primitive == PRIM_LANES_MINIMUM))
            sofar = next;
    }
    return sofar;
}

static void require_room(Machine *machine, Value sequence, uint64_t start, uint32_t count) {
    if (start > sequence.length || count > sequence.length - start) machine_trap(machine, TRAP_INDEX);
}

static Value load(Machine *machine, uint32_t lanes, Value padding, uint64_t start, Value slice) {
    Value vector = sequence_new(machine, lanes);
    for (uint32_t lane = 0; lane < lanes; lane++)
        vector.object->items[lane] =
            start + lane < slice.length ? sequence_items(slice)[start + lane] : padding;
    return vector;
}

static Value store(Machine *machine, Value *slice, uint64_t start, uint64_t count, Value vector) {
    require_room(machine, vector, count, 0);
    require_room(machine, *slice, start, (uint32_t)count);
    sequence_reserve(machine, slice, 0);
    for (uint32_t lane = 0; lane < count; lane++)
        sequence_items(*slice)[start + lane] = sequence_items(vector)[lane];
    return (Value){};
}

static Value indices(Machine *machine, const Type *type) {
    Value vector = sequence_new(machine, lane_count(type));
    for (uint32_t lane = 0; lane < vector.length; lane++)
        vector.object->items[lane] = value_of_bits(scalar_wrap(type_lane(type), lane));
    return vector;
}

static Value choose(Machine *machine, Value mask, Value yes, Value no) {
    Value vector = sequence_new(machine, mask.length);
    for (uint32_t lane = 0; lane < vector.length; lane++)
        vector.object->items[lane] = sequence_items(sequence_items(mask)[lane].bits ? yes : no)[lane];
    return vector;
}

static uint32_t count_true(Value mask) {
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < mask.length; lane++)
        count += sequence_items(mask)[lane].bits;
    return count;
}

static uint32_t first_true(Value mask) {
    uint32_t lane = 0;
    while (lane < mask.length && !sequence_items(mask)[lane].bits)
        lane++;
    return lane;
}

// The lanes of an operation that is not one scalar primitive.
typedef struct {
    Machine *machine;
    const Type *from, *to; // The lanes of the last operand, and of the result.
    const Value *args;
    uint32_t count; // Of the result's lanes.
} Mixing;

static uint64_t lane_of(Mixing it, uint32_t operand, uint32_t lane) {
    return sequence_items(it.args[operand])[lane].bits;
}

static uint64_t apply(Mixing it, Primitive primitive, uint64_t left, uint64_t right) {
    return on_scalars(it.machine, (ScalarCall){primitive, it.to, {it.from, it.from}, {{left}, {right}}}).bits;
}

static uint64_t cast_lane(Mixing it, uint32_t lane) {
    uint32_t from = it.from->data->bits / 8, to = it.to->data->bits / 8;
    uint64_t bits = 0;
    for (uint32_t i = 0; i < to; i++) {
        uint32_t byte = lane * to + i;
        uint64_t source = lane_of(it, 0, byte / from);
        if (type_is_float(it.from)) source = apply(it, PRIM_FLOAT_BITS, source, 0);
        bits |= (source >> 8 * (byte % from) & 0xFF) << 8 * i;
    }
    return type_is_float(it.to) ? (Scalar){.real = scalar_from_float_bits(it.to, bits)}.bits
                                : scalar_wrap(it.to, bits);
}

static uint64_t saturated(Mixing it, bool adds, uint32_t lane) {
    uint64_t left = lane_of(it, 0, lane), right = lane_of(it, 1, lane);
    if (!apply(it, adds ? PRIM_ADD_OVERFLOWS : PRIM_SUBTRACT_OVERFLOWS, left, right))
        return apply(it, adds ? PRIM_ADD : PRIM_SUBTRACT, left, right);
    return apply(it, adds == (bool)apply(it, PRIM_LESS, right, 0) ? PRIM_MIN_VALUE : PRIM_MAX_VALUE, 0, 0);
}

static uint64_t group_sum(Mixing it, uint32_t size, bool is_weighted, uint32_t lane) {
    uint64_t sum = 0;
    for (uint32_t i = lane * size; i < (lane + 1) * size; i++)
        sum += lane_of(it, 0, i) * (is_weighted ? lane_of(it, 1, i) : 1);
    return sum;
}

static uint64_t mixed_lane(Mixing it, Primitive primitive, uint32_t i) {
    uint32_t half = it.count / 2;
    // clang-format off
    switch (primitive) {
    case PRIM_LANES_WIDEN_LOW:       return apply(it, PRIM_CONVERT, lane_of(it, 0, i), 0);
    case PRIM_LANES_WIDEN_HIGH:      return apply(it, PRIM_CONVERT, lane_of(it, 0, it.count + i), 0);
    case PRIM_LANES_NARROW:          return scalar_wrap(it.to, lane_of(it, i / half, i % half));
    case PRIM_LANES_BIT_CAST:        return cast_lane(it, i);
    case PRIM_LANES_INTERLEAVE_LOW:  return lane_of(it, i % 2, i / 2);
    case PRIM_LANES_INTERLEAVE_HIGH: return lane_of(it, i % 2, half + i / 2);
    case PRIM_LANES_LOOKUP:          return lane_of(it, 0, lane_of(it, 1, i) % 16);
    case PRIM_LANES_SPREAD_TRIPLES:  return i % 4 < 3 ? lane_of(it, 0, i / 4 * 3 + i % 4) : 0;
    case PRIM_LANES_PACK_TRIPLES:    return i < it.count / 4 * 3 ? lane_of(it, 0, i / 3 * 4 + i % 3) : 0;
    case PRIM_LANES_SUM_OCTETS:      return group_sum(it, 8, false, i);
    case PRIM_LANES_DOT_QUADS:       return group_sum(it, 4, true, i);
    default:                         return saturated(it, primitive == PRIM_LANES_SATURATING_ADD, i);
    }
    // clang-format on
}

static Value mix(Machine *machine, const Function *function, const Instr *instr, const Value *args) {
    const Type *result = core_var_type(function, instr->result);
    Mixing it = {machine, type_lane(core_var_type(function, VEC_LAST(instr->args).var)), type_lane(result),
                 args, lane_count(result)};
    Value vector = sequence_new(machine, it.count);
    for (uint32_t lane = 0; lane < it.count; lane++)
        vector.object->items[lane] = value_of_bits(mixed_lane(it, instr->primitive, lane));
    return vector;
}

Value vector_evaluate(Machine *machine, const Function *function, const Instr *instr, const Value *args) {
    const Type *result = core_var_type(function, instr->result);
    Primitive scalar;
    if (primitive_is_lanewise(instr->primitive, &scalar))
        return lane_by_lane(machine, function, instr, scalar, args);
    if (primitive_mixes_lanes(instr->primitive)) return mix(machine, function, instr, args);
    switch (instr->primitive) {
    case PRIM_LANES_AT:
        require_room(machine, args[1], args[0].bits, 1);
        return sequence_items(args[1])[args[0].bits];
    case PRIM_LANES_LOAD:
        require_room(machine, args[1], args[0].bits, lane_count(result));
        return load(machine, lane_count(result), (Value){}, args[0].bits, args[1]);
    case PRIM_LANES_LOAD_PADDED:
        require_room(machine, args[2], args[1].bits, 0);
        return load(machine, lane_count(result), args[0], args[1].bits, args[2]);
    case PRIM_LANES_STORE:
        return store(machine, args[0].place, args[1].bits, args[2].length, args[2]);
    case PRIM_LANES_STORE_FIRST:
        return store(machine, args[0].place, args[1].bits, args[2].bits, args[3]);
    case PRIM_LANES_COUNT:
        return value_of_bits(args[0].length);
    case PRIM_LANES_MISALIGNMENT:
        return value_of_bits(args[1].length % args[0].length); // Any would do.
    case PRIM_LANES_SPLAT:
        return load(machine, lane_count(result), args[0], 0, (Value){});
    case PRIM_LANES_INDICES:
        return indices(machine, result);
    case PRIM_LANES_SELECT:
        return choose(machine, args[0], args[1], args[2]);
    case PRIM_LANES_COUNT_TRUE:
        return value_of_bits(count_true(args[0]));
    case PRIM_LANES_FIRST_TRUE:
        return value_of_bits(first_true(args[0]));
    case PRIM_CAPABILITY:
        return (Value){};
    case PRIM_VECTOR_LEVEL:
        return value_of_bits(machine_host(machine)->vector_level);
    default:
        return reduce(machine, instr->primitive, result, args[0]);
    }
}
