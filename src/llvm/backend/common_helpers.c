#include "llvm/backend/common_helpers.h"

#include "llvm/contracts.h"
#include "llvm/data/value.h"

#include <string.h>

enum { OWN_HELPERS = 16 };

typedef struct {
    const Generator *unit;
    LLVMValueRef function;
    const char *symbol; // Null until another unit calls it.
} Original;

static bool has_many(const Generator *unit) {
    return unit->common_helpers.len >= OWN_HELPERS;
}

// Types of different modules may be spelled alike.
static const char *new_symbol(Plan *plan, const char *name) {
    for (uint32_t number = 0;; number++) {
        const char *symbol = arena_format(plan->arena, "%s.common%u", name, number);
        if (map_get(&plan->helper_symbols, hash_string(symbol))) continue;
        map_put(plan->arena, &plan->helper_symbols, hash_string(symbol), symbol);
        return symbol;
    }
}

static LLVMValueRef declare(Generator *gen, Original *original, const char *name, LLVMTypeRef result,
                            IrTypes params) {
    if (!original->symbol) {
        original->symbol = new_symbol(gen->plan, name);
        LLVMSetValueName2(original->function, original->symbol, strlen(original->symbol));
        ir_hide(original->function, LLVMExternalLinkage);
    }
    LLVMValueRef function = ir_add_function(gen, original->symbol, result, params);
    contracts_copy(gen, function, original->function);
    ir_hide(function, LLVMExternalLinkage);
    return function;
}

LLVMValueRef common_helper(Generator *gen, Helper helper, const char *name, LLVMTypeRef result,
                           IrTypes params, bool is_long) {
    const Layout *layout = helper.subject;
    uint64_t key = map_key_pair(helper.kind, layout->type->id);
    LLVMValueRef function = map_get(&gen->common_helpers, key);
    if (function) return function;
    name = layout_name(gen, name, layout);
    Plan *plan = gen->plan;
    Original *original = map_get(&plan->helpers, key);
    if (original && (is_long || has_many(gen) || has_many(original->unit))) {
        function = declare(gen, original, name, result, params);
    } else {
        function = ir_add_helper(gen, helper, name, result, params);
        ir_attribute(gen, function, ON_FUNCTION, "noinline", 0);
        if (!original)
            map_put(plan->arena, &plan->helpers, key, ARENA_NEW(plan->arena, Original, gen, function));
    }
    map_put(gen->arena, &gen->common_helpers, key, function);
    return function;
}
