// The algebra of branch weights.
//
// Weights are relative within one switch: only their ratios mean anything, and 0 is negligible, not
// impossible. Most transformations therefore need no arithmetic. Copying a switch copies its weights;
// removing an arm conditions on its absence and leaves the others as they are. What remains is here.
#pragma once

#include "core/core.h"

enum {
    INFERRED_DOOMED = 1,      // An arm that ends in a trap or never returns, against INFERRED_USUAL.
    INFERRED_BASE_CASE = 100, // An arm that leaves a recursion, against INFERRED_USUAL.
    INFERRED_USUAL = 2000,
};

bool switch_is_weighted(const Terminator *decision);
bool switch_is_stated(const Terminator *decision); // It has weights, and they are not inferred.
void switch_drop_weights(Terminator *decision);
uint64_t switch_total_weight(const Terminator *decision);

// The chance that a weighted switch takes an arm. Where every weight is 0, the arms are equally likely.
double switch_probability(const Terminator *decision, uint32_t arm);

// The weight of one arm that stands for two of the same switch.
Weight weight_sum(Weight left, Weight right);

// Readies `inner`, which decides on the same value under arm `through` of `outer`, to take that arm's place.
// Each outer weight is multiplied by the inner total, each inner one by the weight of `through`, and all are
// divided by their greatest common divisor. Unless the weights of both are stated, neither keeps any.
void weights_merge(Terminator *outer, uint32_t through, Terminator *inner);

// Fills one number for each arm of a weighted switch. They are the weights themselves where their sum fits in
// 32 bits; otherwise they are scaled down until it does, and no weight but 0 becomes 0.
void weights_narrow(const Terminator *decision, uint32_t *narrowed);

// "written", "marginal" and so on.
const char *weight_origin_name(WeightOrigin origin);
