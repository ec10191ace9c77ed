#include "core/weight.h"

typedef unsigned _BitInt(128) Wide;

// A merged switch's total stays near or below this, so that no sum of weights overflows.
static const uint64_t MERGED_TOTAL_LIMIT = UINT64_C(1) << 60;

bool switch_is_weighted(const Terminator *decision) {
    return decision->arms.len > 0 && decision->arms.items[0].weight.origin != WEIGHT_NONE;
}

bool switch_is_stated(const Terminator *decision) {
    return switch_is_weighted(decision) && decision->arms.items[0].weight.origin != WEIGHT_INFERRED;
}

void switch_drop_weights(Terminator *decision) {
    VEC_EACH (arm, decision->arms)
        arm->weight = (Weight){};
}

uint64_t switch_total_weight(const Terminator *decision) {
    uint64_t total = 0;
    VEC_EACH (arm, decision->arms)
        total += arm->weight.value;
    return total;
}

double switch_probability(const Terminator *decision, uint32_t arm) {
    uint64_t total = switch_total_weight(decision);
    if (total == 0) return 1.0 / decision->arms.len;
    return (double)decision->arms.items[arm].weight.value / (double)total;
}

Weight weight_sum(Weight left, Weight right) {
    if (left.origin == WEIGHT_NONE) return left;
    return (Weight){left.origin == WEIGHT_WRITTEN ? WEIGHT_MARGINAL : left.origin, left.value + right.value};
}

static Wide greatest_common_divisor(Wide left, Wide right) {
    return right == 0 ? left : greatest_common_divisor(right, left % right);
}

static uint64_t divide_keeping_nonzero(Wide value, Wide divisor) {
    return value != 0 && value < divisor ? 1 : (uint64_t)(value / divisor);
}

static Wide common_divisor_of(const Terminator *decision, Wide factor, Wide divisor) {
    VEC_EACH (arm, decision->arms)
        divisor = greatest_common_divisor(arm->weight.value * factor, divisor);
    return divisor;
}

static void rescale(Terminator *decision, Wide factor, Wide divisor) {
    VEC_EACH (arm, decision->arms)
        arm->weight = (Weight){WEIGHT_MERGED, divide_keeping_nonzero(arm->weight.value * factor, divisor)};
}

void weights_merge(Terminator *outer, uint32_t through, Terminator *inner) {
    if (!switch_is_stated(outer) || !switch_is_stated(inner)) {
        switch_drop_weights(outer);
        switch_drop_weights(inner);
        return;
    }
    // An inner total of 0 would wipe out the outer ratios.
    if (switch_total_weight(inner) == 0)
        VEC_EACH (arm, inner->arms)
            arm->weight.value = 1;

    Wide inner_total = switch_total_weight(inner);
    Wide total = switch_total_weight(outer) * inner_total;
    Wide share = outer->arms.items[through].weight.value;
    outer->arms.items[through].weight.value = 0;

    Wide divisor = common_divisor_of(inner, share, common_divisor_of(outer, inner_total, 0));
    if (divisor == 0) divisor = 1;
    if (total / divisor > MERGED_TOTAL_LIMIT) divisor = total / MERGED_TOTAL_LIMIT + 1;
    rescale(outer, inner_total, divisor);
    rescale(inner, share, divisor);
}

void weights_narrow(const Terminator *decision, uint32_t *narrowed) {
    uint64_t total = switch_total_weight(decision);
    // Each arm may be rounded up to 1.
    uint64_t divisor = total <= UINT32_MAX ? 1 : total / (UINT32_MAX - decision->arms.len) + 1;
    VEC_EACH (arm, decision->arms)
        *narrowed++ = (uint32_t)divide_keeping_nonzero(arm->weight.value, divisor);
}

const char *weight_origin_name(WeightOrigin origin) {
    switch (origin) {
    case WEIGHT_NONE:
        return "none";
    case WEIGHT_WRITTEN:
        return "written";
    case WEIGHT_MARGINAL:
        return "marginal";
    case WEIGHT_MERGED:
        return "merged";
    case WEIGHT_MEASURED:
        return "measured";
    case WEIGHT_INFERRED:
        return "inferred";
    }
    internal_error("corrupt weight origin %d", (int)origin);
}
