#include "report/targets.h"

#include "report/json.h"

static const char *describe_vectors(VectorShape shape) {
    if (shape.is_scalable) return "scalable, 16 to 256 bytes";
    return shape.bytes == 0    ? "none"
           : shape.bytes == 16 ? "16 bytes"
           : shape.bytes == 32 ? "32 bytes"
                               : "64 bytes";
}

json_t *target_json(const Target *target) {
    json_t *features = json_array();
    for (size_t i = 0; target_feature(target, i); i++)
        json_array_append_new(features, json_string(target_feature(target, i)));
    bool is_wasm = target->architecture == ARCH_WASM32;
    // clang-format off
    return json_pack("{ss si ss ss so ss ss si ss ss ss ss si sb ss}",
        "name", target->name,
        "version", target->version,
        "architecture", architecture_name(target->architecture),
        "instruction_set", target->instruction_set,
        "features", features,
        "data_layout", "C's, with each scalar aligned to its size",
        "endianness", "little",
        "pointer_bits", 8 * target->pointer_size,
        "pointer_representation", is_wasm ? "an offset in one linear memory" : "a flat address",
        "abi", target->abi,
        "memory_model", target->memory_model,
        "vector_shape", describe_vectors(target->vectors),
        "vector_bytes", target->vectors.bytes,
        "vector_scalable", target->vectors.is_scalable,
        "floating_point", "IEEE 754, to nearest, with subnormals, never fused; flags and NaN payloads are not observed");
    // clang-format on
}

static void write_fields(Buffer *out, const Target *target) {
    json_t *fields = target_json(target), *value;
    const char *key;
    json_object_foreach(fields, key, value) {
        buffer_format(out, "%-23s", key);
        for (size_t i = 0; i < json_array_size(value); i++)
            buffer_format(out, " %s", json_string_value(json_array_get(value, i)));
        if (json_is_string(value)) buffer_format(out, " %s", json_string_value(value));
        if (json_is_integer(value)) buffer_format(out, " %lld", json_integer_value(value));
        if (json_is_boolean(value)) buffer_string(out, json_is_true(value) ? " yes" : " no");
        buffer_byte(out, '\n');
    }
    json_decref(fields);
}

void targets_report(Buffer *out, const Target *only) {
    if (only) {
        write_fields(out, only);
        return;
    }
    buffer_format(out, "%-12s %-8s %-9s %-26s %s\n", "target", "version", "pointers", "vectors",
                  "instructions");
    const Target *target;
    for (size_t i = 0; (target = target_at(i)); i++)
        buffer_format(out, "%-12s %-8u %u bits   %-26s %s%s\n", target->name, target->version,
                      8 * target->pointer_size, describe_vectors(target->vectors), target->instruction_set,
                      target->is_jpl ? "; every module keeps the jpl rules" : "");
    buffer_format(out, "\nThe default is %s. On this machine, `native` is %s.\n", target_default()->name,
                  target_native()->name);
}

void targets_report_json(Buffer *out, const Target *only) {
    json_t *targets = json_array();
    for (size_t i = 0; target_at(i); i++)
        if (!only || only == target_at(i)) json_array_append_new(targets, target_json(target_at(i)));
    json_write(out,
               json_pack("{si ss ss so}", "version", 1, "default", target_default()->name, "native",
                         target_native()->name, "targets", targets),
               JSON_INDENT(2));
}
