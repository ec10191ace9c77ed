#include "check/verdicts.h"

#include "analysis/effects.h"
#include "core/build.h"
#include "types/assertion.h"

typedef struct {
    Arena *arena;
    const CoreProgram *program;
    Diags *diags;
    CallSites *sites;
    const EffectSet *summaries; // Null until they are needed.
    Map reported;               // By place.
} Verdicts;

static bool is_new_place(Verdicts *verdicts, Span span) {
    uint64_t key = map_key_pair(span.source, span.start);
    if (map_get(&verdicts->reported, key)) return false;
    map_put(verdicts->arena, &verdicts->reported, key, verdicts);
    return true;
}

static bool is_users(const Function *function) {
    const Definition *definition = function->definition;
    return definition && (!definition->module->standard || definition->module->examined);
}

// An instruction that the function may come to, and of which `is_wanted` holds; or null. A function that is
// marked in `seen` has been searched in vain.
typedef bool InstrTest(const Verdicts *verdicts, const Instr *instr);

static const Instr *find_reached(Verdicts *verdicts, bool *seen, const Function *function,
                                 InstrTest *is_wanted) {
    if (seen[function->id]) return nullptr;
    seen[function->id] = true;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            const Instr *found = is_wanted(verdicts, instr) ? instr
                                 : instr->callee ? find_reached(verdicts, seen, instr->callee, is_wanted)
                                                 : nullptr;
            if (found) return found;
        }
    return nullptr;
}

// Totality

static bool is_doubtful_drop(const Verdicts *verdicts, const Instr *instr) {
    return is_drop_call(instr)
           && verdicts->summaries[instr->callee->id] & (EFFECT_TRAPS | EFFECT_DIVERGES | EFFECT_EXITS);
}

// The proof took a type parameter to have no Drop.
static void check_total(Verdicts *verdicts, bool *seen, const Function *function) {
    if (!function->attributes.total.present || !is_users(function)) return;
    if (!verdicts->summaries)
        verdicts->summaries = effects_summarise(verdicts->arena, verdicts->program, verdicts->sites);
    const Instr *drop = find_reached(verdicts, seen, function, is_doubtful_drop);
    if (!drop || !is_new_place(verdicts, function->span)) return;
    const Type *type = core_param(drop->callee, 0)->type;
    Diag *diag = diag_error(verdicts->diags, "not-total", function->span,
                            "`%s` is used at a type where it may release a `%s`, which may trap",
                            function->definition->name->text, type_show(verdicts->arena, type, (NameList){}));
    diag_label(diag, drop->span, "it is dropped here");
    diag_label(diag, function->attributes.total.span, "promised here");
    diag_help(diag, "for values that have a `Drop`, use a function that is not `#[total]`");
}

// Allocation

static const Operand *kept_cut(const Instr *instr) {
    VEC_EACH (arg, instr->args)
        if (operand_cut(arg) && operand_cut(arg)->is_kept) return arg;
    return nullptr;
}

static bool copies_cut(const Verdicts *, const Instr *instr) {
    return kept_cut(instr);
}

// Whether a function value may keep a cut depends on every closure of its type in the program.
static void check_allocation(Verdicts *verdicts, bool *seen, const Function *function) {
    if (!is_users(function)) return;
    AstAssertionList assertions =
        function->is_lifted ? function->attributes.assertions
                            : assertions_of(verdicts->arena, verdicts->program->source, function->definition);
    const AstAssertion *assertion = assertion_find(assertions, ASSERT_NO_ALLOC);
    if (!assertion) assertion = assertion_find(assertions, ASSERT_ALLOC);
    const Instr *call = assertion ? find_reached(verdicts, seen, function, copies_cut) : nullptr;
    if (!call || !is_new_place(verdicts, kept_cut(call)->span)) return;
    Diag *diag = diag_error(verdicts->diags, assertion_name(assertion->kind), kept_cut(call)->span,
                            "`%s` breaks `%s`: the call may keep this cut, and so is lent a copy",
                            function->definition->name->text, assertion_text(verdicts->arena, assertion));
    if (assertion->span.source) diag_label(diag, assertion->span, "asserted here");
    diag_help(diag, "make the function that it is lent to neither return nor store the slice");
}

// Capabilities

static bool hides_target(const Function *function, const Instr *closure) {
    const Target *shown = core_var_type(function, closure->result)->target;
    VEC_EACH (capture, closure->args) {
        const Target *held = core_var_type(function, capture->var)->target;
        if (held && (!shown || shown->level < held->level)) return true;
    }
    return false;
}

static void check_capabilities(Verdicts *verdicts, const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (!hides_target(function, instr) || !call_may_capture(verdicts->sites, function, instr)
                || !is_new_place(verdicts, instr->span))
                continue;
            Diag *diag = diag_error(verdicts->diags, "escaping-capability", instr->span,
                                    "this function holds a capability or a vector, and is kept as a value");
            diag_note(diag,
                      "it could be called after the alternative that detected the capability has ended");
            diag_help(diag, "pass it straight to the function that calls it, or detect again inside it");
        }
}

void check_ground_verdicts(const CoreProgram *program) {
    Arena *arena = arena_create();
    Verdicts verdicts = {arena, program, program->context->diags, call_sites_create(arena, program)};
    bool *drop_searched = ARENA_ARRAY(arena, bool, program->functions.len);
    bool *cut_searched = ARENA_ARRAY(arena, bool, program->functions.len);
    bool has_droppers = false;
    VEC_EACH (function, program->functions)
        has_droppers |= (*function)->is_dropper;
    VEC_EACH (function, program->functions) {
        if (has_droppers) check_total(&verdicts, drop_searched, *function);
        check_allocation(&verdicts, cut_searched, *function);
        check_capabilities(&verdicts, *function);
    }
    arena_destroy(arena);
}
