#include "llvm/function/debug.h"

#include "core/build.h"
#include "llvm/census.h"
#include "llvm/data/buffer.h"
#include "llvm/data/node.h"
#include "llvm/function/scopes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { DWARF_VERSION = 5, DWARF_STRUCTURE = 0x13, DWARF_DEREFERENCE = 6, DEEPEST_TYPE = 64 };
enum { DWARF_BOOLEAN = 2, DWARF_FLOAT = 4, DWARF_SIGNED = 5, DWARF_UNSIGNED = 7, DWARF_UTF = 0x10 };

typedef Vec(LLVMMetadataRef) MetadataList;

typedef struct DebugInfo {
    LLVMDIBuilderRef builder;
    LLVMMetadataRef unit_file;
    Map files, types, macros;
    uint32_t depth; // Of the type being described.
    // Of the function being written. Inlined code from another file has a scope of its own.
    LLVMMetadataRef subprogram;
    Map scopes;
    ScopeList lexical;
    Map variables; // By where each is bound, since the optimiser may have copied it.
} DebugInfo;

#define NAMED(string) (string), strlen(string)

static const Sources *sources_of(const Generator *gen) {
    return gen->program->context->sources;
}

static LLVMMetadataRef file_of(Generator *gen, SourceId source) {
    LLVMMetadataRef file = map_get(&gen->debug->files, source);
    if (file) return file;
    file = LLVMDIBuilderCreateFile(gen->debug->builder, NAMED(source_get(sources_of(gen), source)->path),
                                   NAMED("."));
    map_put(gen->arena, &gen->debug->files, source, file);
    return file;
}

static void add_flag(Generator *gen, const char *name, unsigned value) {
    LLVMAddModuleFlag(gen->module, LLVMModuleFlagBehaviorWarning, NAMED(name),
                      LLVMValueAsMetadata(ir_i32(gen, value)));
}

void debug_begin(Generator *gen) {
    if (!gen->options.debug_info) return;
    DebugInfo *debug = gen->debug =
        ARENA_NEW(gen->arena, DebugInfo, .builder = LLVMCreateDIBuilder(gen->module));
    debug->unit_file = file_of(gen, gen->program->source->root->source);
    // Debuggers know no Cinch, and C's expressions serve for its records.
    LLVMDIBuilderCreateCompileUnit(debug->builder, LLVMDWARFSourceLanguageC11, debug->unit_file,
                                   NAMED("cinch " CINCH_VERSION), gen->options.optimise, NAMED(""), 0,
                                   NAMED(""), LLVMDWARFEmissionFull, 0, false, false, NAMED(""), NAMED(""));
    add_flag(gen, "Debug Info Version", LLVMDebugMetadataVersion());
    add_flag(gen, "Dwarf Version", DWARF_VERSION);
}

void debug_end(Generator *gen) {
    if (!gen->debug) return;
    LLVMDIBuilderFinalize(gen->debug->builder);
    LLVMDisposeDIBuilder(gen->debug->builder);
}

static LLVMMetadataRef type_of(Generator *gen, const Layout *layout);

static void add_member(Generator *gen, MetadataList *members, const char *name, LLVMMetadataRef type,
                       uint64_t offset, uint64_t size) {
    VEC_PUSH(gen->arena, members,
             LLVMDIBuilderCreateMemberType(gen->debug->builder, nullptr, NAMED(name), nullptr, 0, 8 * size, 0,
                                           8 * offset, LLVMDIFlagZero, type));
}

static LLVMMetadataRef structure(Generator *gen, const char *name, uint64_t size, MetadataList members) {
    return LLVMDIBuilderCreateStructType(gen->debug->builder, nullptr, NAMED(name), nullptr, 0, 8 * size, 0,
                                         LLVMDIFlagZero, nullptr, members.items, members.len, 0, nullptr,
                                         NAMED(""));
}

static LLVMMetadataRef pointer_to(const Generator *gen, LLVMMetadataRef target) {
    return LLVMDIBuilderCreatePointerType(gen->debug->builder, target,
                                          8ULL * gen->program->target->pointer_size, 0, 0, NAMED(""));
}

static LLVMMetadataRef basic(const Generator *gen, const char *name, uint64_t size,
                             LLVMDWARFTypeEncoding encoding) {
    return LLVMDIBuilderCreateBasicType(gen->debug->builder, NAMED(name), 8 * size, encoding, LLVMDIFlagZero);
}

static LLVMMetadataRef tag_type(Generator *gen, const Layout *layout, const char *name) {
    MetadataList values = {};
    VEC_EACH (constructor, layout->type->data->constructors) {
        LLVMValueRef bits = tag_bits(gen, layout, constructor->tag);
        if (!bits) continue;
        VEC_PUSH(gen->arena, &values,
                 LLVMDIBuilderCreateEnumerator(gen->debug->builder, NAMED(constructor->name->text),
                                               (int64_t)LLVMConstIntGetZExtValue(bits), true));
    }
    return LLVMDIBuilderCreateEnumerationType(gen->debug->builder, nullptr, NAMED(name), nullptr, 0,
                                              8ULL * layout->tag_size, 0, values.items, values.len,
                                              basic(gen, "tag", layout->tag_size, DWARF_UNSIGNED));
}

static MetadataList fields_of(Generator *gen, const Layout *layout, uint32_t tag, const Variant *variant) {
    MetadataList members = {};
    if (type_is_bits(layout->type)) {
        add_member(gen, &members, "bits", basic(gen, "bits", layout->size, DWARF_UNSIGNED), 0, layout->size);
        return members;
    }
    for (uint32_t i = 0; i < variant->fields.len - type_is_union(layout->type); i++) {
        const DataDecl *data = layout->type->data;
        Symbol name = data->constructors.len ? data->constructors.items[tag].fields.items[i].name : nullptr;
        const FieldLayout *field = &variant->fields.items[i];
        add_member(gen, &members, name ? name->text : arena_format(gen->arena, "_%u", i),
                   type_of(gen, field->layout), field->offset, field->layout->size);
    }
    return members;
}

// Of a flat value or a node. Several constructors overlap, after a tag that tells which one holds.
static LLVMMetadataRef constructors_type(Generator *gen, const Layout *layout, const char *name) {
    bool boxed = layout->kind == LAYOUT_BOXED;
    MetadataList members = {};
    uint64_t size = layout->size;
    bool tagged = layout->tagging != TAG_NONE && !(boxed && layout->tagging == TAG_NICHE);
    if (tagged)
        add_member(gen, &members, "tag", tag_type(gen, layout, ""), layout->tag_offset, layout->tag_size);
    for (uint32_t tag = 0; tag < layout->constructors; tag++) {
        const Variant *variant = boxed ? node_variant(gen, layout, tag) : &layout->variants[tag];
        if (variant->fields.len == 0) continue;
        if (variant->size > size) size = variant->size;
        MetadataList fields = fields_of(gen, layout, tag, variant);
        if (!tagged) return structure(gen, name, size, fields);
        const char *constructor = layout->type->data->constructors.items[tag].name->text;
        add_member(gen, &members, constructor, structure(gen, "", variant->size, fields), 0, variant->size);
    }
    return members.len == 1 && !boxed ? tag_type(gen, layout, name) : structure(gen, name, size, members);
}

static LLVMMetadataRef sequence_type(Generator *gen, const Layout *layout, const char *name) {
    const Part *parts = shape_of(gen, layout)->parts;
    LLVMMetadataRef element = type_of(gen, element_layout(gen, layout));
    MetadataList members = {};
    add_member(gen, &members, "data", pointer_to(gen, element), parts[PART_DATA].offset,
               parts[PART_DATA].size);
    add_member(gen, &members, "length", basic(gen, "Int", parts[PART_LENGTH].size, DWARF_SIGNED),
               parts[PART_LENGTH].offset, parts[PART_LENGTH].size);
    return structure(gen, name, layout->size, members);
}

static void describe_bits(Generator *gen, Buffer *out, const Constructor *record) {
    buffer_format(out, "bits %s", record->name->text);
    for (uint32_t i = 0; i < written_field_count(record); i++) {
        const Field *field = &record->fields.items[i];
        const DataDecl *data = field->type->data;
        buffer_format(out, " %s:%u:%u:%s", field->name->text, field->first_bit, field->bit_count,
                      data->is_signed ? "signed" : "");
        VEC_EACH (constructor, data->constructors)
            buffer_format(out, "%s=%u,", constructor->name->text,
                          layout_key(layout_of(gen->layouts, field->type), constructor->tag));
    }
}

// What editors/gdb/cinch.py needs to know, beyond the members. Empty where gdb's own way serves.
static Text description(Generator *gen, const Layout *layout) {
    Buffer out = {.arena = gen->arena};
    const DataDecl *data = layout->type->data;
    if (layout->type == types_builtin(gen->program->types)->boolean) return text_of("bool");
    if (data->builtin == BUILTIN_CHAR) return text_of("char");
    if (data->builtin == BUILTIN_STRING) return text_of("text");
    if (layout->kind == LAYOUT_ARRAY || layout->kind == LAYOUT_SLICE) return text_of("sequence");
    if (layout->kind == LAYOUT_FIXED) return text_of("fixed");
    if (data->builtin == BUILTIN_CELL) return text_of("data Cell");
    if (data->is_tuple || layout->type == types_builtin(gen->program->types)->unit) return text_of("tuple");
    if (type_is_bits(layout->type)) {
        describe_bits(gen, &out, data->constructors.items);
    } else if (data->constructors.len) {
        buffer_string(&out, data == gen->program->source->items.list ? "list"
                            : data->module && data->module->standard ? "library"
                                                                     : "data");
        VEC_EACH (constructor, data->constructors) {
            LLVMValueRef bits = tag_bits(gen, layout, constructor->tag);
            buffer_format(&out, bits ? " %s=%llu" : " %s", constructor->name->text,
                          bits ? LLVMConstIntGetZExtValue(bits) : 0);
        }
    }
    return buffer_text(&out);
}

static LLVMMetadataRef described(Generator *gen, const Layout *layout, const char *name,
                                 LLVMMetadataRef type) {
    Text text = description(gen, layout);
    if (!text.len) return type;
    const char *inner = arena_format(gen->arena, "cinch:%s", text.bytes);
    type = LLVMDIBuilderCreateTypedef(gen->debug->builder, type, NAMED(inner), nullptr, 0, nullptr, 0);
    return LLVMDIBuilderCreateTypedef(gen->debug->builder, type, NAMED(name), nullptr, 0, nullptr, 0);
}

// A node or an element may lead back to this type, so a placeholder stands for its structure meanwhile.
static LLVMMetadataRef owner_type(Generator *gen, const Layout *layout, const char *name) {
    DebugInfo *debug = gen->debug;
    bool is_boxed = layout->kind == LAYOUT_BOXED;
    if (is_boxed && debug->depth >= DEEPEST_TYPE) return pointer_to(gen, nullptr);
    LLVMMetadataRef placeholder =
        LLVMDIBuilderCreateReplaceableCompositeType(debug->builder, DWARF_STRUCTURE, NAMED(name), nullptr,
                                                    nullptr, 0, 0, 0, 0, LLVMDIFlagZero, NAMED(""));
    map_put(gen->arena, &debug->types, layout->type->id,
            described(gen, layout, name, is_boxed ? pointer_to(gen, placeholder) : placeholder));
    debug->depth += is_boxed;
    LLVMMetadataRef whole = (is_boxed ? constructors_type : sequence_type)(gen, layout, name);
    debug->depth -= is_boxed;
    LLVMMetadataReplaceAllUsesWith(placeholder, whole);
    return described(gen, layout, name, is_boxed ? pointer_to(gen, whole) : whole);
}

static LLVMMetadataRef describe(Generator *gen, const Layout *layout, const char *name) {
    if (layout->type == types_builtin(gen->program->types)->boolean)
        return basic(gen, name, layout->size, DWARF_BOOLEAN);
    if (type_builtin(layout->type) == BUILTIN_CHAR) return basic(gen, name, layout->size, DWARF_UTF);
    switch (layout->kind) {
    case LAYOUT_INTEGER:
        return basic(gen, name, layout->size, layout->type->data->is_signed ? DWARF_SIGNED : DWARF_UNSIGNED);
    case LAYOUT_FLOAT:
        return basic(gen, name, layout->size, DWARF_FLOAT);
    case LAYOUT_ARRAY:
    case LAYOUT_SLICE:
        return owner_type(gen, layout, name);
    case LAYOUT_FIXED: {
        LLVMMetadataRef range =
            LLVMDIBuilderGetOrCreateSubrange(gen->debug->builder, 0, (int64_t)layout->length);
        return LLVMDIBuilderCreateArrayType(gen->debug->builder, 8 * layout->size, 0,
                                            type_of(gen, layout->element), &range, 1);
    }
    case LAYOUT_VECTOR: {
        const Layout *lane = layout_of(gen->layouts, type_lane(layout->type));
        LLVMMetadataRef range =
            LLVMDIBuilderGetOrCreateSubrange(gen->debug->builder, 0, (int64_t)(layout->size / lane->size));
        return LLVMDIBuilderCreateArrayType(gen->debug->builder, 8 * layout->size, 0, type_of(gen, lane),
                                            &range, 1);
    }
    case LAYOUT_FLAT:
        return constructors_type(gen, layout, name);
    case LAYOUT_BOXED:
        // A node may lead to ever larger types, but a program builds only some of them.
        if (gen->debug->depth == 0 || census_builds(gen, layout)) return owner_type(gen, layout, name);
        break;
    case LAYOUT_POINTER:
    case LAYOUT_CLOSURE:
    case LAYOUT_UNSIZED:
    case LAYOUT_TOO_LARGE:
        break;
    }
    return pointer_to(gen, nullptr);
}

static LLVMMetadataRef type_of(Generator *gen, const Layout *layout) {
    LLVMMetadataRef type = map_get(&gen->debug->types, layout->type->id);
    if (type) return type;
    const char *name = type_show(gen->arena, layout->type, (NameList){});
    type = describe(gen, layout, name);
    if (layout->kind != LAYOUT_BOXED && layout->kind != LAYOUT_ARRAY && layout->kind != LAYOUT_SLICE)
        type = described(gen, layout, name, type);
    map_put(gen->arena, &gen->debug->types, layout->type->id, type);
    return type;
}

static Position position_of(const Generator *gen, Span span) {
    return span.source ? source_position(sources_of(gen), span.source, span.start) : (Position){};
}

static LLVMMetadataRef lexical_block(Generator *gen, Scope *scope) {
    if (!scope) return gen->debug->subprogram;
    Position start = scope->metadata ? (Position){} : position_of(gen, scope->span);
    if (!scope->metadata)
        scope->metadata =
            LLVMDIBuilderCreateLexicalBlock(gen->debug->builder, lexical_block(gen, scope->outer),
                                            file_of(gen, scope->span.source), start.line, start.column);
    return scope->metadata;
}

static LLVMMetadataRef scope_of(Generator *gen, Span span) {
    DebugInfo *debug = gen->debug;
    Scope *lexical = scope_around(debug->lexical, span);
    if (lexical) return lexical_block(gen, lexical);
    SourceId source = span.source;
    LLVMMetadataRef scope = source ? map_get(&debug->scopes, source) : debug->subprogram;
    if (scope) return scope;
    scope = LLVMDIBuilderCreateLexicalBlockFile(debug->builder, debug->subprogram, file_of(gen, source), 0);
    map_put(gen->arena, &debug->scopes, source, scope);
    return scope;
}

// A template is described as a function that is inlined at the macro's use, so a backtrace shows both.
static LLVMMetadataRef macro_scope(Generator *gen, Span span) {
    DebugInfo *debug = gen->debug;
    LLVMMetadataRef scope = map_get(&debug->macros, span.source);
    if (scope) return scope;
    const MacroExpansion *expansion = span_expansion(sources_of(gen), span);
    LLVMMetadataRef file = file_of(gen, expansion->home);
    LLVMMetadataRef type =
        LLVMDIBuilderCreateSubroutineType(debug->builder, file, nullptr, 0, LLVMDIFlagZero);
    const char *name = arena_format(gen->arena, "#[%s]", expansion->macro);
    scope = LLVMDIBuilderCreateFunction(debug->builder, file, NAMED(name), NAMED(""), file, 0, type, true,
                                        true, 0, LLVMDIFlagZero, gen->options.optimise);
    map_put(gen->arena, &debug->macros, span.source, scope);
    return scope;
}

static LLVMMetadataRef location_of(Generator *gen, Span span) {
    Position position = position_of(gen, span);
    const MacroExpansion *expansion = span_expansion(sources_of(gen), span);
    return LLVMDIBuilderCreateDebugLocation(gen->context, position.line, position.column,
                                            expansion ? macro_scope(gen, span) : scope_of(gen, span),
                                            expansion ? location_of(gen, expansion->use) : nullptr);
}

void debug_begin_function(Generator *gen, const Function *function) {
    gen->span = function->span;
    DebugInfo *debug = gen->debug;
    if (!debug) return;
    LLVMMetadataRef file = function->span.source ? file_of(gen, function->span.source) : debug->unit_file;
    LLVMMetadataRef result = type_of(gen, layout_of(gen->layouts, function->result));
    LLVMMetadataRef type =
        LLVMDIBuilderCreateSubroutineType(debug->builder, file, &result, 1, LLVMDIFlagZero);
    size_t length = 0;
    const char *name = LLVMGetValueName2(gen->function, &length);
    unsigned line = position_of(gen, function->span).line;
    debug->subprogram =
        LLVMDIBuilderCreateFunction(debug->builder, file, name, length, NAMED(""), file, line, type,
                                    LLVMGetLinkage(gen->function) == LLVMInternalLinkage, true, line,
                                    LLVMDIFlagZero, gen->options.optimise);
    LLVMSetSubprogram(gen->function, debug->subprogram);
    debug->scopes = debug->variables = (Map){};
    debug->lexical = scopes_find(gen->arena, function);
    map_put(gen->arena, &debug->scopes, function->span.source, debug->subprogram);
    LLVMSetCurrentDebugLocation2(gen->builder, location_of(gen, function->span));
}

void debug_move_to(Generator *gen, Span span) {
    if (!span.source) return;
    gen->span = span;
    if (gen->debug) LLVMSetCurrentDebugLocation2(gen->builder, location_of(gen, span));
}

void debug_move_to_instr(Generator *gen, const Function *function, const Instr *instr) {
    debug_move_to(gen, instr->span);
    if (!gen->debug || instr->op != OP_FIELD || !instr->span.source
        || span_expansion(sources_of(gen), instr->span))
        return;
    for (const VarName *name = core_var(function, instr->result)->names; name; name = name->next)
        if (name->span.source == instr->span.source && name->span.start == instr->span.start)
            LLVMSetCurrentDebugLocation2(
                gen->builder,
                LLVMDIBuilderCreateDebugLocation(gen->context, 0, 0, scope_of(gen, instr->span), nullptr));
}

void debug_enter_prologue(const Generator *gen) {
    if (gen->debug && gen->span.source) LLVMSetCurrentDebugLocation2(gen->builder, nullptr);
}

// From 1; or 0 for a variable that is no parameter.
static unsigned parameter_number(const Function *function, VarId id) {
    for (uint32_t i = 0; i < function->params.len; i++)
        if (function->params.items[i] == id) return i + 1;
    return 0;
}

// `number` is 0 unless it is a parameter.
static void declare(Generator *gen, const Function *function, VarName name, unsigned number, Place home,
                    bool is_indirect) {
    DebugInfo *debug = gen->debug;
    if (name.span.source != function->span.source || !name.span.source
        || span_expansion(sources_of(gen), name.span))
        return;
    LLVMMetadataRef scope = lexical_block(gen, number ? nullptr : scope_around(debug->lexical, name.scope));
    LLVMMetadataRef file = file_of(gen, name.span.source), type = type_of(gen, home.layout);
    Position position = position_of(gen, name.span);
    uint64_t key = map_key_pair(name.span.start, home.layout->type->id);
    LLVMMetadataRef variable = number ? nullptr : map_get(&debug->variables, key);
    if (number)
        variable = LLVMDIBuilderCreateParameterVariable(debug->builder, scope, NAMED(name.name->text), number,
                                                        file, position.line, type, true, LLVMDIFlagZero);
    if (!variable) {
        variable = LLVMDIBuilderCreateAutoVariable(debug->builder, scope, NAMED(name.name->text), file,
                                                   position.line, type, true, LLVMDIFlagZero, 0);
        map_put(gen->arena, &debug->variables, key, variable);
    }
    uint64_t dereference = DWARF_DEREFERENCE;
    LLVMDIBuilderInsertDeclareRecordAtEnd(
        debug->builder, home.address.pointer, variable,
        LLVMDIBuilderCreateExpression(debug->builder, &dereference, is_indirect),
        LLVMDIBuilderCreateDebugLocation(gen->context, position.line, position.column, scope, nullptr),
        ir_here(gen));
}

// A `where` value is computed anew for each guard that needs it. They share one word, which holds the address
// of the latest, and is null before the first.
static Address address_word(Generator *gen, const VarName *name) {
    uint64_t key = name ? map_key_pair(name->span.start, UINT32_MAX) : 0;
    const Address *known = name ? map_get(&gen->debug->variables, key) : nullptr;
    if (known) return *known;
    Address word = ir_alloca(gen, gen->address_layout->size, gen->address_layout->align);
    LLVMBuildStore(gen->frame_builder, LLVMConstNull(gen->pointer), word.pointer);
    if (name) map_put(gen->arena, &gen->debug->variables, key, arena_copy(gen->arena, &word, sizeof word));
    return word;
}

// An address that is only in a register would be lost, so it is kept in the frame.
static void bind(Generator *gen, const Function *function, VarName name, unsigned number, Place place) {
    bool is_indirect = !LLVMIsAAllocaInst(place.address.pointer) || (!number && !gen->options.optimise);
    Place home = place;
    if (is_indirect) {
        home.address =
            address_word(gen, number || name.span.source != function->span.source ? nullptr : &name);
        ir_store(gen, home.address, place.address.pointer);
    }
    declare(gen, function, name, number, home, is_indirect);
}

void debug_variable(Generator *gen, const Function *function, VarId id, Place place) {
    const Var *var = core_var(function, id);
    unsigned number = var->name ? parameter_number(function, id) : 0;
    if (number) bind(gen, function, (VarName){var->name, var->span}, number, place);
    for (const VarName *name = var->names; name; name = name->next)
        if (!number || name->name != var->name || name->span.start != var->span.start)
            bind(gen, function, *name, 0, place);
}
