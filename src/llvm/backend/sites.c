#include "llvm/backend/sites.h"

enum { NUMBER_SIZE = sizeof(uint32_t) };

// A text takes the room that any place in its file would, so that no offset depends on a line.
enum { LONGEST_POSITION = sizeof ":99999999:99999999" };
static_assert(SOURCE_MAX_BYTES < 99999999);

struct Sites {
    const char *symbol;
    LLVMValueRef table;
    Buffer contents;
    Map positions, texts; // From a place to its offset, as an i64.
};

// The table is named after a function, since the unit's number changes when another unit is cut in two.
static struct Sites *sites_of(Generator *gen) {
    if (gen->sites) return gen->sites;
    FunctionList functions = gen->plan->units[gen->unit];
    const char *symbol =
        arena_format(gen->arena, "cinch.sites.%s", functions.len ? functions.items[0]->name->text : "");
    LLVMValueRef table = LLVMAddGlobal(gen->module, LLVMArrayType2(gen->i8, 0), symbol);
    LLVMSetGlobalConstant(table, true);
    ir_hide(table, LLVMExternalLinkage);
    return gen->sites = ARENA_NEW(gen->arena, struct Sites, symbol, table, {.arena = gen->arena});
}

static Position position_of(const Generator *gen, Span span) {
    return span.source ? source_position(gen->program->context->sources, span.source, span.start)
                       : (Position){};
}

static LLVMValueRef add_entry(Generator *gen, Map *known, Span span, Text entry, size_t room) {
    Buffer *contents = &gen->sites->contents;
    LLVMValueRef offset = ir_size(gen, contents->len);
    buffer_append(contents, entry);
    buffer_repeat(contents, 0, align_up(room, NUMBER_SIZE) - entry.len);
    map_put(gen->arena, known, map_key_pair(span.source, span.start), offset);
    return offset;
}

LLVMValueRef site_number(Generator *gen, Span span) {
    Position position = position_of(gen, span);
    if (!gen->options.may_split) return ir_size(gen, (uint64_t)position.column << 32 | position.line);
    Map *known = &sites_of(gen)->positions;
    LLVMValueRef offset = map_get(known, map_key_pair(span.source, span.start));
    if (offset) return offset;
    // Every target is little-endian.
    char entry[2 * NUMBER_SIZE];
    for (unsigned i = 0; i < NUMBER_SIZE; i++) {
        entry[i] = (char)(position.line >> 8 * i);
        entry[NUMBER_SIZE + i] = (char)(position.column >> 8 * i);
    }
    return add_entry(gen, known, span, (Text){entry, sizeof entry}, sizeof entry);
}

static Address entry_at(Generator *gen, LLVMValueRef offset) {
    return (Address){ir_element(gen, (Address){sites_of(gen)->table, 1}, 1, offset).pointer, NUMBER_SIZE};
}

SitePosition site_position(Generator *gen, LLVMValueRef number) {
    if (!gen->options.may_split) {
        LLVMValueRef line = ir_resize(gen, number, gen->i32, false);
        return (SitePosition){
            line, ir_resize(gen, ir_binary(gen, LLVMLShr, number, ir_i64(gen, 32)), gen->i32, false)};
    }
    Address entry = entry_at(gen, number);
    LLVMValueRef line = ir_load(gen, gen->i32, entry);
    return (SitePosition){line, ir_load(gen, gen->i32, ir_offset(gen, entry, NUMBER_SIZE))};
}

static Text describe(const Generator *gen, const char *path, Span span) {
    Position position = position_of(gen, span);
    return text_of(arena_format(gen->arena, "%s:%u:%u", path, position.line, position.column));
}

LLVMValueRef site_text(Generator *gen, Span span) {
    if (!span.source) return ir_text(gen, text_of("an unknown place"));
    const char *path = source_get(gen->program->context->sources, span.source)->path;
    if (!gen->options.may_split) return ir_text(gen, describe(gen, path, span));
    Map *known = &sites_of(gen)->texts;
    LLVMValueRef offset = map_get(known, map_key_pair(span.source, span.start));
    if (!offset)
        offset = add_entry(gen, known, span, describe(gen, path, span), strlen(path) + LONGEST_POSITION);
    return entry_at(gen, offset).pointer;
}

void sites_define(Generator *data, const Generator *unit) {
    if (!unit->sites) return;
    Text contents = buffer_text(&unit->sites->contents);
    LLVMValueRef bytes = LLVMConstStringInContext2(data->context, contents.bytes, contents.len, true);
    LLVMValueRef table = ir_global(data, unit->sites->symbol, bytes, NUMBER_SIZE);
    LLVMSetGlobalConstant(table, true);
    ir_hide(table, LLVMExternalLinkage);
}
