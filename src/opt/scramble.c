#include "opt/scramble.h"

#include "base/map.h"

typedef struct {
    uint64_t seed, draws;
} Dice;

// Below `sides`; and always 0, which stands for no hint, where the seed is.
static uint64_t roll(Dice *dice, uint64_t sides) {
    uint64_t state[] = {dice->seed, dice->draws++};
    return dice->seed ? (hash_bytes(state, sizeof state) >> 16) % sides : 0;
}

static void scramble_decision(Dice *dice, Terminator *end) {
    static const uint64_t WEIGHTS[] = {0, 0, 1, 2, 100, 2000, UINT32_MAX - 1, UINT32_MAX};
    bool weighted = roll(dice, 4) != 0;
    VEC_EACH (arm, end->arms) {
        uint64_t value = WEIGHTS[roll(dice, sizeof WEIGHTS / sizeof WEIGHTS[0])];
        arm->weight = weighted ? (Weight){WEIGHT_WRITTEN, value} : (Weight){};
    }
}

static void scramble_function(Dice *dice, Function *function) {
    static const AstInline HINTS[] = {AST_INLINE_DEFAULT, AST_INLINE_DEFAULT, AST_INLINE_HINT,
                                      AST_INLINE_NEVER,   AST_INLINE_NEVER,   AST_INLINE_ALWAYS};
    function->attributes.inline_hint = HINTS[roll(dice, sizeof HINTS / sizeof HINTS[0])];
    function->attributes.inline_span = function->span;
    function->attributes.cold = (AstFlag){roll(dice, 4) == 1, function->span};
    VEC_EACH (block, function->blocks) {
        scramble_decision(dice, &(*block)->end);
    }
}

void scramble_hints(CoreProgram *program, uint64_t seed) {
    Dice dice = {seed};
    VEC_EACH (function, program->functions) {
        if ((*function)->kind == FUNCTION_BODY) scramble_function(&dice, *function);
    }
}
