#include "wit/wit.h"

const char *wit_symbol(Arena *arena, const WitItem *item, const WitFunction *function) {
    return item->name ? arena_format(arena, "%s#%s", item->extern_name, function->name) : function->name;
}

static void write_type(Buffer *out, const WitType *type);

static void write_members(Buffer *out, const WitType *type) {
    bool has_labels = type->kind == WIT_RECORD || type->kind == WIT_VARIANT || type->kind == WIT_ENUM;
    for (uint32_t i = type->kind == WIT_OPTION; i < type->members.len; i++) {
        WitMember member = type->members.items[i];
        if (has_labels) buffer_format(out, "%s%s", member.name, member.type ? ": " : "");
        if (member.type || !has_labels) write_type(out, member.type);
        if (i + 1 < type->members.len) buffer_string(out, ", ");
    }
}

static void write_type(Buffer *out, const WitType *type) {
    static const char *const WORDS[] = {
        [WIT_LIST] = "list", [WIT_RECORD] = "record", [WIT_TUPLE] = "tuple",  [WIT_VARIANT] = "variant",
        [WIT_ENUM] = "enum", [WIT_OPTION] = "option", [WIT_RESULT] = "result"};
    if (!type || type->kind < WIT_LIST) {
        buffer_string(out, type ? type->name : "_");
        return;
    }
    buffer_format(out, "%s%s", WORDS[type->kind], type->name ? " { " : "<");
    write_members(out, type);
    buffer_string(out, type->name ? " }" : ">");
}

const char *wit_signature(Arena *arena, const WitFunction *function) {
    Buffer out = {.arena = arena};
    buffer_string(&out, "func(");
    write_members(&out, function->params);
    buffer_string(&out, function->result ? ") -> " : ")");
    if (function->result) write_type(&out, function->result);
    return buffer_text(&out).bytes;
}

static FlatType join(FlatType one, FlatType other) {
    if (one == other) return one;
    bool is_narrow = (one == FLAT_I32 || one == FLAT_F32) && (other == FLAT_I32 || other == FLAT_F32);
    return is_narrow ? FLAT_I32 : FLAT_I64;
}

FlatList wit_flatten(Arena *arena, const WitType *type) {
    FlatList flat = {};
    if (!type) return flat;
    if (type->kind == WIT_FLOAT)
        VEC_PUSH(arena, &flat, type->bytes == 4 ? FLAT_F32 : FLAT_F64);
    else if (type->kind != WIT_RECORD && type->kind != WIT_TUPLE)
        VEC_PUSH(arena, &flat, type->bytes == 8 ? FLAT_I64 : FLAT_I32);
    if (type->kind == WIT_STRING || type->kind == WIT_LIST) {
        VEC_PUSH(arena, &flat, FLAT_I32);
        return flat;
    }
    VEC_EACH (member, type->members) {
        FlatList inner = wit_flatten(arena, member->type);
        uint32_t at = wit_has_cases(type) ? 1 : flat.len;
        for (uint32_t i = 0; i < inner.len; i++, at++) {
            if (at == flat.len) VEC_PUSH(arena, &flat, inner.items[i]);
            flat.items[at] = join(flat.items[at], inner.items[i]);
        }
    }
    return flat;
}
