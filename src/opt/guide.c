#include "opt/guide.h"

#include "base/map.h"
#include "core/build.h"
#include "core/cfg.h"
#include "core/weight.h"
#include "opt/counters.h"

// No run counts this far, but a file may say so, and weights must add up without overflow.
static const uint64_t MAX_COUNT = UINT64_C(1) << 44;

static uint64_t count_at(const ProfileRecord *record, uint32_t counter) {
    uint64_t count = profile_counts(record)[counter];
    return count < MAX_COUNT ? count : MAX_COUNT;
}

static void report_stale(Diags *diags, const Definition *definition) {
    Diag *diag = diag_warning(diags, "stale-profile", definition->span,
                              "`%s` has changed since its profile was recorded", definition->name->text);
    diag_note(diag, "it is optimised as if it had no profile; the other functions keep theirs");
    diag_help(diag, "run the program with `--record-profile` again");
}

// A tail call of itself will be a round of a loop, and no call.
static uint64_t count_calls(const Function *function, const Counters *counters, const ProfileRecord *record) {
    uint64_t calls = count_at(record, 0);
    for (BlockId id = 0; id < function->blocks.len && calls > 0; id++) {
        const Instr *tail = block_tail_call(core_block(function, id));
        uint64_t rounds = tail && tail->callee == function ? count_at(record, counters->of_block[id]) : 0;
        calls = rounds < calls ? calls - rounds : 1;
    }
    return calls;
}

static void take_counts(CoreProgram *program, Function *function, const Counters *counters,
                        const ProfileRecord *record) {
    function->usage.calls = count_calls(function, counters, record);
    for (uint32_t i = 0; i < counters_length(counters); i++) {
        if (i > 0) counters->arms.items[i - 1]->measured = count_at(record, i);
        VEC_PUSH(program->context->arena, &program->measured_counts, count_at(record, i));
    }
    if (function->usage.calls == 0) return;
    VEC_EACH (block, function->blocks) {
        Terminator *end = &(*block)->end;
        if (end->arms.len < 2 || switch_is_weighted(end)) continue;
        VEC_EACH (arm, end->arms)
            arm->weight = (Weight){WEIGHT_MEASURED, arm->measured};
    }
}

void guide_solver(CoreProgram *program, Profile *profile, double hot_threshold) {
    Arena *scratch = arena_create();
    Map hottest = {};
    profile_rank(profile, hot_threshold);
    VEC_EACH (entry, profile->entries) {
        uint64_t hash = entry->record->definition_hash;
        if (hash && !map_get(&hottest, hash)) map_put(scratch, &hottest, hash, entry);
    }
    VEC_EACH (function, program->functions) {
        uint64_t hash = (*function)->usage.definition_hash;
        const ProfileEntry *entry = hash ? map_get(&hottest, hash) : nullptr;
        if (entry) (*function)->usage.heat = entry->is_hot ? HEAT_HOT : HEAT_COLD;
    }
    arena_destroy(scratch);
}

void guide_by_profile(CoreProgram *program, const Profile *profile, double hot_threshold) {
    Arena *scratch = arena_create();
    Map records = {};
    VEC_EACH (entry, profile->entries)
        map_put(scratch, &records, symbol_of(program->context->symbols, profile_name(entry->record))->id,
                entry->record);

    // Only what is still in the program competes to be hot.
    Profile current = {};
    Map functions = {};
    VEC_EACH (function, program->functions) {
        (*function)->usage.heat = HEAT_UNKNOWN;
        const ProfileRecord *record = map_get(&records, (*function)->name->id);
        if (!record || !function_is_counted(*function)) continue;
        Counters counters = counters_find(scratch, *function);
        if (record->hash != counters.hash || record->counters != counters_length(&counters)) {
            if ((*function)->definition) report_stale(program->context->diags, (*function)->definition);
            continue;
        }
        take_counts(program, *function, &counters, record);
        profile_include(scratch, &current, record);
        map_put(scratch, &functions, map_key(record), *function);
    }
    profile_rank(&current, hot_threshold);
    VEC_EACH (entry, current.entries) {
        Function *function = map_get(&functions, map_key(entry->record));
        function->usage.heat = entry->is_hot ? HEAT_HOT : HEAT_COLD;
        function->usage.cost = entry->cost;
    }
    arena_destroy(scratch);
}
