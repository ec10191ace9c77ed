#include "check/freestanding.h"

#include "analysis/effects.h"
#include "analysis/escape.h"
#include "core/build.h"

#include <string.h>

// A function that is reached, and the last place in the user's code on the way to it.
typedef struct {
    const Function *function;
    Span through;
} Reached;

typedef struct {
    const CoreProgram *program;
    Arena *scratch;
    bool *seen; // By Function.id.
    Vec(Reached) reached;
    Map reported;
} Search;

static const char ALLOCATE[] = "allocate";

static const char *primitive_need(const Function *function, const Instr *instr) {
    unsigned flags = primitive_info(instr->primitive)->flags;
    if (flags & PRIM_LIBC && type_is_float(core_var_type(function, instr->result)))
        return "call the C library";
    return flags & PRIM_OS ? "use the operating system" : nullptr;
}

static bool is_string(const Type *type) {
    return type_builtin(type) == BUILTIN_STRING;
}

static bool is_c_string(const Instr *instr) {
    if (instr->op != OP_CONSTANT || instr->constant->kind != CONSTANT_TEXT) return false;
    return !memchr(instr->constant->value.text.bytes, '\0', instr->constant->value.text.len);
}

// Only a literal already ends in a NUL, and what C consumes must come from malloc.
static const char *foreign_need(const Function *function, const Instr *call, const bool *is_literal) {
    for (uint32_t i = 0; i < call->args.len; i++) {
        VarId argument = call->args.items[i].var;
        if (import_contract(call->callee, i) == FOREIGN_CONSUME) return ALLOCATE;
        if (is_string(core_var_type(function, argument)) && !is_literal[argument])
            return "pass C a string that is not a literal";
    }
    return is_string(call->callee->result) ? ALLOCATE : nullptr;
}

// What the instruction does that a freestanding program cannot; or null.
static const char *need_of(const Function *function, const Instr *instr, const bool *is_literal) {
    if (instr_own_effects(function, instr) & EFFECT_ALLOCATES) return ALLOCATE;
    if (instr->op == OP_PRIMITIVE) return primitive_need(function, instr);
    if (instr->op == OP_CALL && instr->callee->kind == FUNCTION_FOREIGN)
        return foreign_need(function, instr, is_literal);
    return instr->op == OP_ENTER ? "open a region" : nullptr;
}

static bool is_users(const Search *search, Span span) {
    return span.source && !source_get(search->program->context->sources, span.source)->standard;
}

static void report(Search *search, Span site, Span through, const char *need) {
    uint64_t key = map_key_pair(through.source, through.start);
    if (map_get(&search->reported, key)) return;
    Diag *diag = diag_error(search->program->context->diags, "freestanding", through,
                            "a freestanding program cannot %s", need);
    map_put(search->scratch, &search->reported, key, diag);
    if (site.source && !is_users(search, site)) diag_label(diag, site, "the library does so here");
    diag_note(diag, "with `--freestanding` there is no heap, no operating system and no C library");
    diag_help(diag, "use `Fixed`, `static var` and `foreign import`, or build without `--freestanding`");
}

static void reach(Search *search, const Function *function, Span through) {
    if (search->seen[function->id] || function->value) return;
    search->seen[function->id] = true;
    VEC_PUSH(search->scratch, &search->reached, (Reached){function, through});
}

static void check_entry(Search *search, const Function *function) {
    VEC_EACH (param, function->params)
        if (is_string(core_var_type(function, *param)))
            report(search, function->span, function->span, "take a string from C");
}

static void check_function(Search *search, Reached reached) {
    const Function *function = reached.function;
    bool *is_literal = ARENA_ARRAY(search->scratch, bool, function->vars.len);
    if (function->export_symbol) check_entry(search, function);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            Span through = is_users(search, instr->span) ? instr->span : reached.through;
            is_literal[instr->result] =
                is_c_string(instr) || (instr->op == OP_COPY && is_literal[instr->args.items->var]);
            const char *need = need_of(function, instr, is_literal);
            if (need) report(search, instr->span, through, need);
            if (instr->op == OP_FUN_PTR && instr->callee->kind == FUNCTION_BODY)
                check_entry(search, instr->callee);
            if (instr->callee) reach(search, instr->callee, through);
        }
}

void check_freestanding(const CoreProgram *program) {
    Search search = {program, arena_create()};
    search.seen = ARENA_ARRAY(search.scratch, bool, program->functions.len);
    VEC_EACH (root, program->roots)
        reach(&search, *root, (*root)->span);
    for (uint32_t i = 0; i < search.reached.len; i++)
        check_function(&search, search.reached.items[i]);
    arena_destroy(search.scratch);
}
