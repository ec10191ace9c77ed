#include "llvm/backend/share.h"

#include "core/vector.h"
#include "llvm/backend/stencil.h"
#include "llvm/function/routine.h"
#include "llvm/ir.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

// Functions of one definition and one shape. The first gives its instructions to the shared body.
typedef struct {
    const Definition *definition;
    Vec(Stencil) members;
    IrValues *tables; // By member.
    IrValues loads;   // Of each entry of the table, in the body.
    LLVMValueRef body;
} Group;

typedef Vec(Group *) GroupList;

const char *share_stem(Arena *arena, const Definition *definition) {
    return arena_format(arena, "%s.shared", definition_qualified_name(arena, definition));
}

const char *share_stub_name(Arena *arena, const Function *function) {
    return arena_format(arena, "%s.stub%jx", share_stem(arena, function->definition),
                        (uintmax_t)hash_string(function->name->text));
}

static GroupList find_groups(Generator *gen, Arena *scratch) {
    GroupList groups = {};
    Symbols *spellings = symbols_create(scratch);
    Map by_shape = {};
    VEC_EACH (function, gen->plan->units[gen->unit]) {
        if (!(*function)->is_shared || function_target(gen->program, *function) != gen->program->target)
            continue;
        Stencil stencil = stencil_of(scratch, routine_of(gen, *function)->function);
        Symbol spelling = symbol_intern(
            spellings, (Text){(const char *)stencil.words.items, stencil.words.len * sizeof(uint64_t)});
        uint64_t key = map_key_pair((*function)->definition->id, spelling->id);
        Group *group = map_get(&by_shape, key);
        if (!group) {
            group = ARENA_NEW(scratch, Group, (*function)->definition);
            map_put(scratch, &by_shape, key, group);
            VEC_PUSH(scratch, &groups, group);
        }
        VEC_PUSH(scratch, &group->members, stencil);
    }
    return groups;
}

static void remove_attribute(LLVMValueRef function, const char *name) {
    LLVMRemoveEnumAttributeAtIndex(function, ON_FUNCTION,
                                   LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static void set_inlining(Generator *gen, LLVMValueRef function, const char *attribute) {
    remove_attribute(function, "noinline");
    remove_attribute(function, "alwaysinline");
    remove_attribute(function, "inlinehint");
    ir_attribute(gen, function, ON_FUNCTION, attribute, 0);
}

// What is said of the parameters may differ among the members, so it stays with their stubs.
static LLVMValueRef declare_body(Generator *gen, Arena *scratch, const Group *group, const char *name) {
    LLVMValueRef first = group->members.items[0].function;
    IrTypes params = {};
    for (unsigned i = 0; i < LLVMCountParams(first); i++)
        VEC_PUSH(scratch, &params, LLVMTypeOf(LLVMGetParam(first, i)));
    VEC_PUSH(scratch, &params, gen->pointer);
    LLVMValueRef body = ir_add_function(gen, name, LLVMGetReturnType(LLVMGlobalGetValueType(first)), params);
    LLVMSetFunctionCallConv(body, LLVMGetFunctionCallConv(first));
    unsigned count = LLVMGetAttributeCountAtIndex(first, ON_FUNCTION);
    LLVMAttributeRef *attributes = ARENA_ARRAY(scratch, LLVMAttributeRef, count);
    LLVMGetAttributesAtIndex(first, ON_FUNCTION, attributes);
    for (unsigned i = 0; i < count; i++)
        LLVMAddAttributeAtIndex(body, ON_FUNCTION, attributes[i]);
    // Without these two, LLVM would make a copy for each table again.
    set_inlining(gen, body, "noinline");
    ir_attribute(gen, body, ON_FUNCTION, "optsize", 0);
    return body;
}

// A claim about one member's types, such as a range or an alias set, need not hold for the others.
static void drop_private_claims(const Generator *gen, const Group *group, uint32_t index) {
    LLVMValueRef instr = group->members.items[0].instrs.items[index];
    unsigned weights = LLVMGetMDKindIDInContext(gen->context, "prof", strlen("prof"));
    unsigned location = LLVMGetMDKindIDInContext(gen->context, "dbg", strlen("dbg"));
    size_t count = 0;
    // Despite its name, this lists the location too.
    LLVMValueMetadataEntry *entries = LLVMInstructionGetAllMetadataOtherThanDebugLoc(instr, &count);
    for (unsigned i = 0; i < count; i++) {
        unsigned kind = LLVMValueMetadataEntriesGetKind(entries, i);
        VEC_EACH (member, group->members)
            if (kind != weights && kind != location
                && LLVMGetMetadata(member->instrs.items[index], kind) != LLVMGetMetadata(instr, kind))
                LLVMSetMetadata(instr, kind, nullptr);
    }
    LLVMDisposeValueMetadataEntries(entries);
}

static void move_instructions(Generator *gen, const Group *group) {
    const Stencil *first = &group->members.items[0];
    for (uint32_t i = 0; i < first->instrs.len; i++)
        drop_private_claims(gen, group, i);
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(first->function));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(group->body, block);
    }
    for (unsigned i = 0; i < LLVMCountParams(first->function); i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(first->function, i), LLVMGetParam(group->body, i));
    LLVMSetSubprogram(group->body, LLVMGetSubprogram(first->function));
}

static LLVMValueRef filling(const Stencil *member, uint32_t hole) {
    return LLVMGetOperand(member->holes.items[hole].instr, member->holes.items[hole].operand);
}

// Holes that each member fills alike share an entry. Returns its number for each hole, or -1 where all
// members agree and none is needed.
static int64_t *fill_tables(Arena *scratch, Group *group) {
    const Stencil *first = &group->members.items[0];
    int64_t *entries = ARENA_ARRAY(scratch, int64_t, first->holes.len);
    group->tables = ARENA_ARRAY(scratch, IrValues, group->members.len);
    Symbols *columns = symbols_create(scratch);
    LLVMValueRef *column = ARENA_ARRAY(scratch, LLVMValueRef, group->members.len);
    for (uint32_t hole = 0; hole < first->holes.len; hole++) {
        bool varies = false;
        for (uint32_t i = 0; i < group->members.len; i++)
            varies |= (column[i] = filling(&group->members.items[i], hole)) != filling(first, hole);
        Text spelling = {(const char *)column, group->members.len * sizeof(LLVMValueRef)};
        entries[hole] = varies ? (int64_t)symbol_intern(columns, spelling)->id - 1 : -1;
        if (entries[hole] != group->tables->len) continue;
        for (uint32_t i = 0; i < group->members.len; i++)
            VEC_PUSH(scratch, &group->tables[i], column[i]);
    }
    return entries;
}

static LLVMValueRef table_of(const Generator *gen, IrValues entries) {
    return LLVMConstStructInContext(gen->context, entries.items, entries.len, false);
}

// Each entry is loaded at the start, from where LLVM moves it to its uses.
static void read_table(Generator *gen, Arena *scratch, Group *group) {
    const int64_t *entries = fill_tables(scratch, group);
    LLVMTypeRef type = LLVMTypeOf(table_of(gen, group->tables[0]));
    LLVMPositionBuilderBefore(gen->builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(group->body)));
    LLVMSetCurrentDebugLocation2(gen->builder, nullptr);
    for (uint32_t i = 0; i < group->tables->len; i++) {
        LLVMValueRef address = LLVMBuildStructGEP2(gen->builder, type, LLVMGetLastParam(group->body), i, "");
        LLVMValueRef load = LLVMBuildLoad2(gen->builder, LLVMTypeOf(group->tables->items[i]), address, "");
        ir_metadata(gen, load, "invariant.load", (IrValues){});
        VEC_PUSH(scratch, &group->loads, load);
    }
    const Stencil *first = &group->members.items[0];
    for (uint32_t i = 0; i < first->holes.len; i++)
        if (entries[i] >= 0)
            LLVMSetOperand(first->holes.items[i].instr, first->holes.items[i].operand,
                           group->loads.items[entries[i]]);
}

static void delete_instructions(Generator *gen, const Stencil *member) {
    VEC_EACH (instr, member->instrs)
        if (LLVMGetFirstUse(*instr)) LLVMReplaceAllUsesWith(*instr, LLVMGetPoison(LLVMTypeOf(*instr)));
    VEC_EACH (instr, member->instrs)
        LLVMInstructionEraseFromParent(*instr);
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(member->function));) {
        // Debug records outlive their instructions, and are freed only with one that takes them over.
        LLVMPositionBuilderAtEnd(gen->builder, block);
        LLVMBuildUnreachable(gen->builder);
        LLVMDeleteBasicBlock(block);
    }
    LLVMClearInsertionPosition(gen->builder);
}

static void define_stub(Generator *gen, Arena *scratch, LLVMValueRef stub, LLVMValueRef body,
                        IrValues table) {
    LLVMSetSubprogram(stub, nullptr);
    set_inlining(gen, stub, "alwaysinline");
    // One that stays, because a table names it, is a jump, and its unwinding data would outweigh it.
    remove_attribute(stub, "uwtable");
    ir_begin_function(gen, stub);
    IrValues args = {};
    for (unsigned i = 0; i < LLVMCountParams(stub); i++)
        VEC_PUSH(scratch, &args, LLVMGetParam(stub, i));
    VEC_PUSH(scratch, &args,
             ir_global(gen, nullptr, table_of(gen, table), gen->program->target->pointer_size));
    LLVMValueRef call = ir_call(gen, body, args);
    if (LLVMGetFunctionCallConv(body) == TAIL_CALL_CONVENTION)
        LLVMSetTailCallKind(call, LLVMTailCallKindMustTail);
    LLVMBuildRet(gen->builder, LLVMTypeOf(call) == gen->void_type ? nullptr : call);
}

void share_bodies(Generator *gen) {
    Arena *scratch = arena_create();
    GroupList groups = find_groups(gen, scratch);
    VEC_EACH (it, groups) {
        Group *group = *it;
        group->body = declare_body(gen, scratch, group, share_stem(scratch, group->definition));
        move_instructions(gen, group);
        read_table(gen, scratch, group);
        for (uint32_t i = 0; i < group->members.len; i++) {
            if (i > 0) delete_instructions(gen, &group->members.items[i]);
            define_stub(gen, scratch, group->members.items[i].function, group->body, group->tables[i]);
        }
    }
    arena_destroy(scratch);
}
