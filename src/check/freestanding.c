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
    Provisions provisions;
    bool *seen; // By Function.id.
    Vec(Reached) reached;
    Map reported;
} Search;

static const char ALLOCATE[] = "allocate", PRINT[] = "print or read its arguments",
                  SYSTEM[] = "use the operating system";

static const char *image_need(Provisions provisions, Primitive primitive) {
    switch (primitive) {
    case PRIM_EXIT:
    case PRIM_HASH_SEED:
        return nullptr;
    case PRIM_WRITE_OUT:
    case PRIM_WRITE_LINE:
    case PRIM_WRITE_ERR:
    case PRIM_FLUSH:
    case PRIM_ARG_COUNT:
    case PRIM_ARG_BYTES:
        return provisions.has_console ? nullptr : PRINT;
    default:
        return primitive_info(primitive)->flags & PRIM_OS ? SYSTEM : nullptr;
    }
}

static const char *primitive_need(Provisions provisions, const Function *function, const Instr *instr) {
    if (provisions.is_image) return image_need(provisions, instr->primitive);
    unsigned flags = primitive_info(instr->primitive)->flags;
    if (flags & PRIM_LIBC && type_is_float(core_var_type(function, instr->result)))
        return "call the C library";
    return flags & PRIM_OS ? SYSTEM : nullptr;
}

static bool is_string(const Type *type) {
    return type_builtin(type) == BUILTIN_STRING;
}

static bool is_c_string(const Instr *instr) {
    if (instr->op != OP_CONSTANT || instr->constant->kind != CONSTANT_TEXT) return false;
    return !memchr(instr->constant->value.text.bytes, '\0', instr->constant->value.text.len);
}

const bool *find_c_strings(Arena *arena, const Function *function) {
    bool *is_literal = ARENA_ARRAY(arena, bool, function->vars.len);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            is_literal[instr->result] =
                is_c_string(instr) || (instr->op == OP_COPY && is_literal[instr->args.items->var]);
    return is_literal;
}

// Only a literal already ends in a NUL, and what C consumes must come from malloc.
const char *foreign_need(const Function *function, const Instr *call, const bool *is_literal) {
    if (call->op != OP_CALL || call->callee->kind != FUNCTION_FOREIGN) return nullptr;
    for (uint32_t i = 0; i < call->args.len; i++) {
        VarId argument = call->args.items[i].var;
        if (import_contract(call->callee, i) == FOREIGN_CONSUME) return ALLOCATE;
        if (is_string(core_var_type(function, argument)) && !is_literal[argument])
            return "pass C a string that is not a literal";
    }
    return is_string(call->callee->result) ? ALLOCATE : nullptr;
}

// What the instruction does that a freestanding program cannot; or null.
static const char *need_of(Provisions provisions, const Function *function, const Instr *instr,
                           const bool *is_literal) {
    bool is_on_heap = instr_own_effects(function, instr) & EFFECT_ALLOCATES && instr->home == HOME_HEAP;
    if (is_on_heap && !provisions.has_heap) return ALLOCATE;
    if (instr->op == OP_PRIMITIVE) return primitive_need(provisions, function, instr);
    if (provisions.has_heap) return nullptr;
    if (instr->op == OP_CALL) return foreign_need(function, instr, is_literal);
    if (instr->op != OP_ENTER || instr->region->budget.present) return nullptr;
    return instr->region->name ? "open a region that has no budget" : ALLOCATE;
}

static bool is_users(const Search *search, Span span) {
    return span.source && !source_get(search->program->context->sources, span.source)->standard;
}

static void report(Search *search, Span site, Span through, const char *need) {
    uint64_t key = map_key_pair(through.source, through.start);
    if (map_get(&search->reported, key)) return;
    Diag *diag = diag_error(search->program->context->diags, "freestanding", through, "%s cannot %s",
                            search->provisions.is_image ? "this image" : "a freestanding program", need);
    map_put(search->scratch, &search->reported, key, diag);
    if (site.source && !is_users(search, site)) diag_label(diag, site, "the library does so here");
    if (!search->provisions.is_image) {
        diag_note(diag, "with `--freestanding` there is no heap, no operating system and no C library");
        diag_help(
            diag, "use `Fixed`, `static var`, a `region` with a budget and `foreign import`, or build %s",
            search->program->target->is_bare ? "a whole image with `--board`" : "without `--freestanding`");
    } else if (need == PRINT) {
        diag_help(diag, "write to a UART's registers; or build with `--semihosting`, and the image then "
                        "needs a debugger");
    } else if (need == SYSTEM) {
        diag_note(diag, "a board has no files, standard input, clock or processes");
        diag_help(diag, "use the registers of its devices");
    } else {
        diag_help(diag, "use `Fixed`, `static var` or a `region` with a budget, or give the board a `heap` "
                        "in cinch.toml");
    }
}

static void reach(Search *search, const Function *function, Span through) {
    if (search->seen[function->id] || function->value) return;
    search->seen[function->id] = true;
    VEC_PUSH(search->scratch, &search->reached, (Reached){function, through});
}

static void check_entry(Search *search, const Function *function) {
    VEC_EACH (param, function->params)
        if (!search->provisions.has_heap && is_string(core_var_type(function, *param)))
            report(search, function->span, function->span, "take a string from C");
}

static void check_function(Search *search, Reached reached) {
    const Function *function = reached.function;
    const bool *is_literal = find_c_strings(search->scratch, function);
    if (function->export_symbol) check_entry(search, function);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            Span through = is_users(search, instr->span) ? instr->span : reached.through;
            const char *need = need_of(search->provisions, function, instr, is_literal);
            if (need) report(search, instr->span, through, need);
            if (instr->op == OP_FUN_PTR && instr->callee->kind == FUNCTION_BODY)
                check_entry(search, instr->callee);
            if (instr->callee) reach(search, instr->callee, through);
        }
}

bool has_budgeted_region(const CoreProgram *program) {
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_ENTER && instr->region->budget.present) return true;
    return false;
}

void check_freestanding(const CoreProgram *program, Provisions provisions) {
    Search search = {program, arena_create(), provisions};
    search.seen = ARENA_ARRAY(search.scratch, bool, program->functions.len);
    VEC_EACH (root, program->roots)
        reach(&search, *root, (*root)->span);
    for (uint32_t i = 0; i < search.reached.len; i++)
        check_function(&search, search.reached.items[i]);
    arena_destroy(search.scratch);
}
