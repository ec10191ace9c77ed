// The weight algebra, against exact probabilities. Chances are compared by cross-multiplying whole numbers.
#include "core/weight.h"
#include "opt/decision.h"

#include <setjmp.h>

#include <cmocka.h>

typedef unsigned _BitInt(256) Exact;

enum { TRIALS = 5000, MAX_ARMS = 6 };

typedef struct {
    Arena *arena;
    uint64_t state;
} Trial;

static int set_up(void **state) {
    Arena *arena = arena_create();
    *state = ARENA_NEW(arena, Trial, .arena = arena);
    return 0;
}

static int tear_down(void **state) {
    arena_destroy(((Trial *)*state)->arena);
    return 0;
}

static uint64_t below(Trial *trial, uint64_t limit) {
    trial->state = hash_combine(trial->state, 1);
    return (trial->state >> 8) % limit;
}

// Its arms take the keys from `first_key` on, one each, and the last is the default. A target is its key.
static Terminator decision_of(Trial *trial, uint32_t first_key, const uint64_t *weights, uint32_t count) {
    Terminator decision = {.kind = END_SWITCH};
    for (uint32_t i = 0; i < count; i++) {
        Arm arm = {.target = first_key + i, .weight = {WEIGHT_WRITTEN, weights[i]}};
        if (i + 1 < count) VEC_PUSH(trial->arena, &arm.keys, first_key + i);
        VEC_PUSH(trial->arena, &decision.arms, arm);
    }
    return decision;
}

#define DECISION(trial, first_key, ...)                      \
    decision_of(trial, first_key, (uint64_t[]){__VA_ARGS__}, \
                sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

// About one weight in five is 0, but never the first.
static Terminator random_decision(Trial *trial, uint32_t first_key, uint64_t limit) {
    uint64_t weights[MAX_ARMS] = {};
    uint32_t count = 2 + (uint32_t)below(trial, MAX_ARMS - 1);
    for (uint32_t i = 0; i < count; i++)
        weights[i] = i > 0 && below(trial, 5) == 0 ? 0 : 1 + below(trial, limit);
    return decision_of(trial, first_key, weights, count);
}

static Terminator copy_of(Trial *trial, Terminator decision) {
    VEC_UNSHARE(trial->arena, &decision.arms);
    return decision;
}

static uint64_t weight_at(const Terminator *decision, uint32_t arm) {
    return decision->arms.items[arm].weight.value;
}

static uint64_t divisor_of(uint64_t left, uint64_t right) {
    return right == 0 ? left : divisor_of(right, left % right);
}

static Terminator merged(Trial *trial, const Terminator *outer, const Terminator *inner) {
    Terminator whole = copy_of(trial, *outer);
    Terminator part = copy_of(trial, *inner);
    decision_merge(trial->arena, &whole, whole.arms.len - 1, &part);
    assert_int_equal(whole.arms.len, outer->arms.len - 1 + inner->arms.len);
    return whole;
}

// The chance of an arm of the merged decision, over the product of the two totals.
static Exact joint_weight(const Terminator *outer, const Terminator *inner, uint32_t arm) {
    uint32_t through = outer->arms.len - 1;
    if (arm < through) return (Exact)weight_at(outer, arm) * switch_total_weight(inner);
    return (Exact)weight_at(outer, through) * weight_at(inner, arm - through);
}

static void the_reference_merge_gives_3_58_29(void **state) {
    Terminator outer = DECISION(*state, 0, 10, 290);
    Terminator inner = DECISION(*state, 1, 200, 100);
    Terminator whole = merged(*state, &outer, &inner);
    assert_int_equal(weight_at(&whole, 0), 3);
    assert_int_equal(weight_at(&whole, 1), 58);
    assert_int_equal(weight_at(&whole, 2), 29);
}

static void merging_keeps_every_probability_in_lowest_terms(void **state) {
    for (int i = 0; i < TRIALS; i++) {
        uint64_t limit = UINT64_C(2) << below(*state, 26);
        Terminator outer = random_decision(*state, 0, limit);
        Terminator inner = random_decision(*state, MAX_ARMS, limit);
        Terminator whole = merged(*state, &outer, &inner);
        Exact joint_total = (Exact)switch_total_weight(&outer) * switch_total_weight(&inner);
        uint64_t divisor = 0;
        for (uint32_t arm = 0; arm < whole.arms.len; arm++) {
            assert_true(weight_at(&whole, arm) * joint_total
                        == joint_weight(&outer, &inner, arm) * switch_total_weight(&whole));
            divisor = divisor_of(divisor, weight_at(&whole, arm));
        }
        assert_int_equal(divisor, 1);
    }
}

// Whether `weight / total` is within `2^-bits` of `exact / exact_total`, and 0 only if that is.
static bool is_close(Exact weight, Exact total, Exact exact, Exact exact_total, int bits) {
    Exact left = weight * exact_total;
    Exact right = exact * total;
    Exact error = left > right ? left - right : right - left;
    return (weight == 0) == (exact == 0) && error << bits <= total * exact_total;
}

static void a_long_chain_of_large_merges_never_overflows(void **state) {
    for (int i = 0; i < TRIALS / 20; i++) {
        Terminator inner = random_decision(*state, 0, UINT32_MAX);
        for (uint32_t depth = 1; depth < 20; depth++) {
            Terminator outer = random_decision(*state, depth * MAX_ARMS, UINT32_MAX);
            Terminator whole = merged(*state, &outer, &inner);
            Exact joint_total = (Exact)switch_total_weight(&outer) * switch_total_weight(&inner);
            for (uint32_t arm = 0; arm < whole.arms.len; arm++)
                assert_true(is_close(weight_at(&whole, arm), switch_total_weight(&whole),
                                     joint_weight(&outer, &inner, arm), joint_total, 50));
            inner = whole;
        }
    }
}

static void merging_needs_stated_weights_on_both_sides(void **state) {
    Terminator written = DECISION(*state, 0, 10, 290);
    Terminator other = DECISION(*state, 1, 200, 100);
    for (WeightOrigin origin = WEIGHT_NONE; origin <= WEIGHT_INFERRED; origin += WEIGHT_INFERRED) {
        VEC_EACH (arm, other.arms)
            arm->weight.origin = origin;
        Terminator wholes[] = {merged(*state, &written, &other), merged(*state, &other, &written)};
        for (int i = 0; i < 2; i++)
            VEC_EACH (arm, wholes[i].arms)
                assert_int_equal(arm->weight.origin, WEIGHT_NONE);
    }
}

static void an_inner_decision_of_zeros_keeps_the_outer_ratio(void **state) {
    Terminator outer = DECISION(*state, 0, 3, 1);
    Terminator inner = DECISION(*state, 1, 0, 0);
    Terminator whole = merged(*state, &outer, &inner);
    assert_int_equal(weight_at(&whole, 0), 3 * (weight_at(&whole, 1) + weight_at(&whole, 2)));
    assert_int_equal(weight_at(&whole, 1), weight_at(&whole, 2));
}

static bool is_in_set(void *set, uint64_t key) {
    return *(const uint64_t *)set >> key & 1;
}

static void dead_alternatives_leave_the_others_unscaled(void **state) {
    Trial *trial = *state;
    Type integer = {.kind = TYPE_DATA, .data = &(DataDecl){.builtin = BUILTIN_INTEGER}};
    for (int i = 0; i < TRIALS; i++) {
        Terminator before = random_decision(trial, 0, UINT32_MAX);
        Terminator after = copy_of(trial, before);
        // The first arm and the default stay, so that a decision is left.
        uint64_t dead = below(trial, UINT64_C(1) << (before.arms.len - 1)) & ~UINT64_C(1);
        assert_int_equal(decision_condition(trial->arena, &after, &integer, (Knowledge){}, is_in_set, &dead),
                         dead != 0);
        assert_int_equal(after.arms.len, before.arms.len - __builtin_popcountll(dead));
        VEC_EACH (arm, after.arms) {
            assert_false(is_in_set(&dead, arm->target));
            assert_int_equal(arm->weight.value, weight_at(&before, arm->target));
        }
    }
}

static void narrowing_changes_nothing_that_fits_and_little_else(void **state) {
    for (int i = 0; i < TRIALS; i++) {
        Terminator decision = random_decision(*state, 0, UINT64_C(2) << below(*state, 55));
        uint32_t narrowed[MAX_ARMS] = {};
        weights_narrow(&decision, narrowed);
        uint64_t total = 0;
        for (uint32_t arm = 0; arm < decision.arms.len; arm++)
            total += narrowed[arm];
        assert_true(total <= UINT32_MAX);
        uint64_t exact_total = switch_total_weight(&decision);
        for (uint32_t arm = 0; arm < decision.arms.len; arm++) {
            if (exact_total <= UINT32_MAX) assert_int_equal(narrowed[arm], weight_at(&decision, arm));
            assert_true(is_close(narrowed[arm], total, weight_at(&decision, arm), exact_total, 27));
        }
    }
}

static void only_ratios_decide_probabilities(void **state) {
    for (int i = 0; i < TRIALS; i++) {
        Terminator decision = random_decision(*state, 0, 1 << 16);
        Terminator scaled = copy_of(*state, decision);
        uint64_t factor = 1 + below(*state, 1 << 16);
        VEC_EACH (arm, scaled.arms)
            arm->weight.value *= factor;
        for (uint32_t arm = 0; arm < decision.arms.len; arm++)
            assert_true(switch_probability(&decision, arm) == switch_probability(&scaled, arm));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_merge_gives_3_58_29),
        cmocka_unit_test(merging_keeps_every_probability_in_lowest_terms),
        cmocka_unit_test(a_long_chain_of_large_merges_never_overflows),
        cmocka_unit_test(merging_needs_stated_weights_on_both_sides),
        cmocka_unit_test(an_inner_decision_of_zeros_keeps_the_outer_ratio),
        cmocka_unit_test(dead_alternatives_leave_the_others_unscaled),
        cmocka_unit_test(narrowing_changes_nothing_that_fits_and_little_else),
        cmocka_unit_test(only_ratios_decide_probabilities),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
