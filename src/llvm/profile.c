#include "llvm/profile.h"

#include "core/recording.h"
#include "llvm/census.h"
#include "llvm/support.h"

#include <stdlib.h>

static const char CELLS[] = "cinch.cells";

static LLVMValueRef raw_data(const Generator *gen, const void *bytes, size_t size) {
    return LLVMConstStringInContext2(gen->context, bytes, size, true);
}

static LLVMValueRef structure(const Generator *gen, IrValues fields) {
    return LLVMConstStructInContext(gen->context, fields.items, fields.len, false);
}

// As RecordingPlan in runtime/runtime.h.
static LLVMValueRef define_plan(Generator *gen, const Recording *recording) {
    Buffer names = {.arena = gen->arena};
    VEC_EACH (module, recording->modules) {
        buffer_format(&names, "%s" PROFILE_SUFFIX, (*module)->text);
        buffer_byte(&names, 0);
    }
    LLVMValueRef cells = raw_data(gen, recording->cells.items, recording->cells.len * sizeof(uint64_t));
    LLVMValueRef transfers =
        raw_data(gen, recording->transfers.items, recording->transfers.len * sizeof(ProfileTransfer));
    IrValues fields = IR_VALUES(ir_global(gen, CELLS, cells, alignof(uint64_t)),
                                ir_global(gen, nullptr, transfers, alignof(ProfileTransfer)),
                                ir_text(gen, buffer_text(&names)), ir_text(gen, text_of(recording->folder)),
                                ir_i32(gen, recording->transfers.len), ir_i32(gen, recording->first_file));
    return ir_global(gen, nullptr, structure(gen, fields), gen->program->target->pointer_size);
}

void profile_declare_cells(Generator *gen) {
    enum { LAST_PRIORITY = 65535 };
    if (!gen->program->recording) return;
    LLVMValueRef start = ir_add_function(gen, "cinch.start_recording", gen->void_type, (IrTypes){});
    ir_begin_function(gen, start);
    support_do(gen, "cinch_record", IR_VALUES(define_plan(gen, gen->program->recording)));
    ir_return(gen, (IrValues){});
    ir_run_at_start(gen, start, LAST_PRIORITY);
}

void profile_tally(Generator *gen, uint32_t cell) {
    Address cells = {LLVMGetNamedGlobal(gen->module, CELLS), alignof(uint64_t),
                     ir_region(gen, REGION_CELLS, nullptr)};
    Address address = ir_offset(gen, cells, (int64_t)(cell * sizeof(uint64_t)));
    if (gen->census->has_threads)
        ir_atomic_add(gen, address, ir_i64(gen, 1), LLVMAtomicOrderingMonotonic);
    else
        ir_store(gen, address, ir_binary(gen, LLVMAdd, ir_load(gen, gen->i64, address), ir_i64(gen, 1)));
}

static LLVMMetadataRef node(const Generator *gen, LLVMMetadataRef *items, size_t count) {
    return LLVMMDNodeInContext2(gen->context, items, count);
}

static LLVMMetadataRef word(const Generator *gen, const char *text) {
    return LLVMMDStringInContext2(gen->context, text, strlen(text));
}

static LLVMMetadataRef labelled(const Generator *gen, const char *label, LLVMMetadataRef value) {
    return node(gen, (LLVMMetadataRef[]){word(gen, label), value}, 2);
}

static LLVMMetadataRef amount(const Generator *gen, uint64_t value) {
    return LLVMValueAsMetadata(LLVMConstInt(gen->i64, value, false));
}

void profile_set_entry_count(Generator *gen, LLVMValueRef function, uint64_t count) {
    LLVMGlobalSetMetadata(function, LLVMGetMDKindIDInContext(gen->context, "prof", strlen("prof")),
                          labelled(gen, "function_entry_count", amount(gen, count)));
}

static int by_falling_count(const void *left, const void *right) {
    uint64_t first = *(const uint64_t *)left;
    uint64_t second = *(const uint64_t *)right;
    return (first < second) - (first > second);
}

// For each share of the total, in millionths: the least count among the largest that make it up, and how
// many.
static LLVMMetadataRef detailed_summary(const Generator *gen, const uint64_t *counts, uint32_t length,
                                        uint64_t total) {
    static const uint32_t SHARES[] = {10000,  500000, 800000, 900000, 950000, 990000,
                                      999000, 999900, 999950, 999990, 999999};
    enum { ROWS = sizeof SHARES / sizeof SHARES[0], WHOLE = 1000000 };
    LLVMMetadataRef rows[ROWS];
    uint64_t sum = counts[0];
    for (uint32_t row = 0, taken = 1; row < ROWS; row++) {
        while (taken < length && sum < (unsigned __int128)total * SHARES[row] / WHOLE)
            sum += counts[taken++];
        rows[row] =
            node(gen,
                 (LLVMMetadataRef[]){LLVMValueAsMetadata(ir_i32(gen, SHARES[row])),
                                     amount(gen, counts[taken - 1]), LLVMValueAsMetadata(ir_i32(gen, taken))},
                 3);
    }
    return node(gen, rows, ROWS);
}

void profile_state_summary(Generator *gen) {
    uint32_t length = gen->program->measured_counts.len;
    if (length == 0) return;
    uint64_t most_calls = 0;
    VEC_EACH (function, gen->program->functions)
        if ((*function)->usage.calls > most_calls) most_calls = (*function)->usage.calls;
    uint64_t *counts = arena_copy(gen->arena, gen->program->measured_counts.items, length * sizeof(uint64_t));
    qsort(counts, length, sizeof *counts, by_falling_count);
    uint64_t total = 0;
    for (uint32_t i = 0; i < length; i++)
        total = profile_add(total, counts[i]);
    LLVMMetadataRef fields[] = {
        labelled(gen, "ProfileFormat", word(gen, "InstrProf")),
        labelled(gen, "TotalCount", amount(gen, total)),
        labelled(gen, "MaxCount", amount(gen, counts[0])),
        labelled(gen, "MaxInternalCount", amount(gen, counts[0])),
        labelled(gen, "MaxFunctionCount", amount(gen, most_calls)),
        labelled(gen, "NumCounts", amount(gen, length)),
        labelled(gen, "NumFunctions", amount(gen, gen->program->functions.len)),
        labelled(gen, "DetailedSummary", detailed_summary(gen, counts, length, total)),
    };
    LLVMAddModuleFlag(gen->module, LLVMModuleFlagBehaviorError, "ProfileSummary", strlen("ProfileSummary"),
                      node(gen, fields, sizeof fields / sizeof fields[0]));
}
