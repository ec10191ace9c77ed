#include "opt/simplify.h"

// Each round is linear, and ordinary code settles in three or four. What is left after the last is still
// correct.
enum { MAX_ROUNDS = 12 };

bool known_key(const Instr *definition, uint64_t *key) {
    if (definition && definition->op == OP_CONSTRUCT) {
        *key = definition->tag;
        return true;
    }
    const Constant *constant = known_constant(definition);
    if (!constant || (constant->kind != CONSTANT_BITS && constant->kind != CONSTANT_CONSTRUCT)) return false;
    *key = constant->kind == CONSTANT_BITS ? constant->value.bits : constant->tag;
    return true;
}

static bool run(Simplifier *simplifier, bool (*pass)(const Simplifier *)) {
    simplifier->scratch = arena_create();
    bool changed = pass(simplifier);
    arena_destroy(simplifier->scratch);
    if (changed) function_compact(simplifier->function);
    return changed;
}

static bool run_round(Simplifier *simplifier) {
    bool changed = run(simplifier, simplify_values);
    changed |= run(simplifier, simplify_dead_code);
    if (simplifier->function->blocks.len == 1) return changed;
    changed |= run(simplifier, simplify_jumps);
    if (run(simplifier, simplify_joins) || run(simplifier, simplify_parameters)) {
        run(simplifier, simplify_dead_code);
        changed = true;
    }
    return changed;
}

void simplify(CoreProgram *program, Layouts *layouts, Function *function) {
    Simplifier simplifier = {program, layouts, function, program->context->arena};
    run(&simplifier, simplify_slots);
    for (int round = 0; round < MAX_ROUNDS; round++)
        if (!run_round(&simplifier)) break;
}
