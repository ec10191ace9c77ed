#include "prove/solver.h"

#include "prove/interrupt.h"

#include <stdlib.h>
#include <string.h>
#include <z3.h>

// Only for a query on which Z3 fails to count its steps. No verdict that repeats depends on it.
enum { BACKSTOP_MILLISECONDS = 60000 };

// Z3 takes longer to set up its strategies than its core takes to prove most things.
enum { CORE_STEPS = 100000, HOT_ARITHMETIC_SOLVER = 6 };

enum { SHORT_SEQUENCE = 4 };
enum { LONG_SCRIPT = 400000 }; // In bytes.

const char *prove_solver_version(Arena *arena) {
    unsigned major, minor, build, revision;
    Z3_get_version(&major, &minor, &build, &revision);
    return arena_format(arena, "Z3 %u.%u.%u", major, minor, build);
}

static Z3_context context_open(void) {
    Z3_config config = Z3_mk_config();
    Z3_context z3 = Z3_mk_context(config);
    Z3_del_config(config);
    Z3_set_error_handler(z3, nullptr);
    return z3;
}

void oracle_close(Oracle *oracle) {
    if (oracle->shared) Z3_del_context(oracle->shared);
    oracle->shared = nullptr;
}

// The core alone

static void set_limits(Z3_context z3, Z3_solver solver, uint32_t steps, Heat heat) {
    Z3_params params = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, params);
    Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "rlimit"), steps);
    Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "timeout"), BACKSTOP_MILLISECONDS);
    if (heat == HEAT_HOT)
        Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "arith.solver"), HOT_ARITHMETIC_SOLVER);
    Z3_solver_set_params(z3, solver, params);
    Z3_params_dec_ref(z3, params);
}

// Of the whole context so far.
static uint64_t steps_counted(Z3_context z3, Z3_solver solver) {
    Z3_stats stats = Z3_solver_get_statistics(z3, solver);
    Z3_stats_inc_ref(z3, stats);
    uint64_t steps = 0;
    for (unsigned i = 0; i < Z3_stats_size(z3, stats); i++)
        if (strcmp(Z3_stats_get_key(z3, stats, i), "rlimit count") == 0 && Z3_stats_is_uint(z3, stats, i))
            steps = Z3_stats_get_uint_value(z3, stats, i);
    Z3_stats_dec_ref(z3, stats);
    return steps;
}

static AnswerKind ask_core(Oracle *oracle, Z3_context z3, Text text, uint32_t steps, Heat heat) {
    Z3_solver solver = Z3_mk_simple_solver(z3);
    Z3_solver_inc_ref(z3, solver);
    set_limits(z3, solver, steps, heat);
    uint64_t before = steps_counted(z3, solver);
    Z3_solver_from_string(z3, solver, text.bytes);
    if (Z3_get_error_code(z3) != Z3_OK) internal_error("the solver refused a query:\n%s", text.bytes);
    InterruptWatch watch;
    interrupt_watch_start(&watch);
    Z3_lbool found = Z3_solver_check(z3, solver);
    interrupt_watch_stop(&watch);
    oracle->steps += steps_counted(z3, solver) - before;
    oracle->queries++;
    Z3_solver_dec_ref(z3, solver);
    return found == Z3_L_FALSE ? ANSWER_NEVER : found == Z3_L_TRUE ? ANSWER_POSSIBLE : ANSWER_UNKNOWN;
}

// On instances, which are mostly about indices, it takes a tenth of the steps that the strategies do.
static bool suits_core(const Script *script) {
    return script->has_instances && script->encoding == ENCODING_INTEGERS
           && (script->is_mixed || !script->has_narrow_bits);
}

// With its strategies

// The reply lasts until the next command.
static const char *run(void *z3, const char *command) {
    return Z3_eval_smtlib2_string(z3, command);
}

// The solver is as glad of ten thousand elements as of two.
static const char *short_example(Z3_context z3, Script *script, ShownList shown) {
    bool has_long_sequence = false;
    Model model = {script, run, z3, &has_long_sequence};
    const char *example = model_show(&model, shown);
    if (!has_long_sequence) return example;
    Terms *terms = script->terms;
    Term are_short = terms->truth;
    VEC_EACH (length, script->lengths)
        are_short = term_and(terms, are_short, term_at_most(terms, *length, term_int(terms, SHORT_SEQUENCE)));
    const char *condition = script_term(script, are_short);
    const char *reply = run(z3, arena_format(script->arena, "(set-option :rlimit %d)(assert %s)(check-sat)",
                                             3 * CORE_STEPS, script_in_scope(script, condition)));
    return strcmp(reply, "sat\n") == 0 ? model_show(&model, shown) : example;
}

static Answer ask_in_full(Oracle *oracle, Script *script, Text text, Query query) {
    InterruptWatch watch;
    interrupt_watch_start(&watch);
    Z3_context z3 = context_open();
    run(z3, arena_format(script->arena, "(set-option :rlimit %u)(set-option :timeout %d)", query.steps,
                         BACKSTOP_MILLISECONDS));
    if (suits_core(script)) run(z3, "(set-option :tactic.default_tactic smt)");
    const char *reply = run(z3, text.bytes);
    if (strstr(reply, "(error") && !strstr(reply, "resource") && !strstr(reply, "cancel"))
        internal_error("the solver refused a query: %s\n%s", reply, text.bytes);
    Answer answer = {strcmp(reply, "unsat\n") == 0 ? ANSWER_NEVER
                     : strcmp(reply, "sat\n") == 0 ? ANSWER_POSSIBLE
                                                   : ANSWER_UNKNOWN};
    reply = run(z3, "(get-info :rlimit)");
    oracle->steps += strtoull(reply + strcspn(reply, "0123456789"), nullptr, 10);
    const char *example = answer.kind == ANSWER_POSSIBLE ? short_example(z3, script, query.shown) : nullptr;
    if (example) answer.example = arena_format(oracle->arena, "%s", example);
    Z3_del_context(z3);
    Z3_global_param_reset_all(); // A script's options outlive its context.
    interrupt_watch_stop(&watch);
    return answer;
}

// What a context has seen changes its search. So a query that the cache may answer has contexts of its own,
// and those that share one are never cached.

static Answer solve_required(Oracle *oracle, Script *script, Text text, Query query) {
    ProofCache cache = oracle->options.cache;
    CachedAnswer known = cache.find ? cache.find(cache.user, text, query.steps) : CACHED_NOTHING;
    Answer answer = {known == CACHED_UNSAT ? ANSWER_NEVER : ANSWER_UNKNOWN};
    if (known == CACHED_NOTHING) {
        Z3_context z3 = context_open();
        uint64_t before = oracle->steps;
        bool is_for_core = suits_core(script);
        answer.kind = ask_core(oracle, z3, text, is_for_core ? query.steps : CORE_STEPS, HEAT_UNKNOWN);
        Z3_del_context(z3);
        if (!is_for_core) before = oracle->steps;
        bool suffices =
            answer.kind == ANSWER_NEVER || script->has_hidden || query.is_excerpt
            || (is_for_core && answer.kind == ANSWER_UNKNOWN)
            || (answer.kind == ANSWER_POSSIBLE && query.effort == EFFORT_PROVISIONAL && script->is_loose);
        if (!suffices) answer = ask_in_full(oracle, script, text, query);
        // A busy machine may have cut it short before its steps ran out.
        if (answer.kind == ANSWER_UNKNOWN && oracle->steps - before >= query.steps) known = CACHED_UNKNOWN;
        if (answer.kind == ANSWER_NEVER) known = CACHED_UNSAT;
        if (cache.add && known != CACHED_NOTHING) cache.add(cache.user, text, query.steps, known);
    }
    answer.script = (Text){arena_copy(oracle->arena, text.bytes, text.len + 1), text.len};
    return answer;
}

typedef struct {
    Answer answer;
    uint32_t steps;
} Failure;

// More fuel, or unrolling, leaves many queries as they were. An example depends on the names that it shows.
static Answer solve_once(Oracle *oracle, Script *script, Text text, Query query) {
    uint64_t key = hash_bytes(text.bytes, text.len), before = oracle->steps;
    bool needs_example =
        !query.is_excerpt && !script->has_hidden && !(query.effort == EFFORT_PROVISIONAL && script->is_loose);
    const Failure *known = map_get(&oracle->failures, key);
    if (known && known->steps == query.steps && text_equal(known->answer.script, text)
        && (known->answer.kind == ANSWER_UNKNOWN || !needs_example))
        return known->answer;
    Answer answer = solve_required(oracle, script, text, query);
    if (answer.kind == ANSWER_POSSIBLE) answer.steps = oracle->steps - before;
    // A brief try that gives up says nothing of a full one.
    bool is_final = answer.kind == ANSWER_POSSIBLE
                        ? !answer.example
                        : answer.kind == ANSWER_UNKNOWN && !query.is_excerpt && !script->has_hidden;
    if (is_final)
        map_put(oracle->terms->arena, &oracle->failures, key,
                ARENA_NEW(oracle->terms->arena, Failure, answer, query.steps));
    return answer;
}

static Answer solve_optional(Oracle *oracle, Script *script, Text text, Query query) {
    if (!oracle->shared) oracle->shared = context_open();
    uint32_t steps = query.heat == HEAT_HOT    ? 2 * query.steps
                     : query.heat == HEAT_COLD ? query.steps / 2
                                               : query.steps;
    Answer answer = {ask_core(oracle, oracle->shared, text, steps, query.heat)};
    if (answer.kind == ANSWER_POSSIBLE && oracle->options.explains_checks && !script->has_hidden
        && !query.is_excerpt)
        answer.example = ask_in_full(oracle, script, text, query).example;
    return answer;
}

static Answer solve(Oracle *oracle, Script *script, Text text, Query query) {
    // A step takes longer where there are more instances.
    if (query.has_instances && text.len > LONG_SCRIPT)
        query.steps = (uint32_t)((uint64_t)query.steps * LONG_SCRIPT / text.len);
    Answer answer =
        (query.effort == EFFORT_OPTIONAL ? solve_optional : solve_once)(oracle, script, text, query);
    answer.is_loose = script->is_loose;
    return answer;
}

// Unknown unless the answer is final. The bits often do not matter, so the integers get a brief try first.
static Answer solve_mixed(Oracle *oracle, const Script *blank, Script integers, Text as_integers,
                          Query query) {
    integers.has_hidden = true;
    Answer answer = solve(oracle, &integers, as_integers, query);
    if (answer.kind == ANSWER_NEVER) return answer;
    Script mixed = *blank;
    mixed.is_mixed = true;
    Text text = script_write(&mixed, query.formula);
    answer = solve(oracle, &mixed, text, query);
    return answer.kind == ANSWER_POSSIBLE && mixed.approximates ? (Answer){ANSWER_UNKNOWN} : answer;
}

// Most claims need to know of a product only that it is the same product, and solvers are slow to see that.
static Answer solve_as_integers(Oracle *oracle, Script *script, Text *text, Query query) {
    Script linear = *script;
    linear.hides_products = true;
    *text = script_write(&linear, query.formula);
    if (linear.has_narrow_bits && query.effort != EFFORT_OPTIONAL && !query.is_excerpt
        && oracle->options.encoding == ENCODING_ANY) {
        Answer answer = solve_mixed(oracle, script, linear, *text, query);
        if (answer.kind != ANSWER_UNKNOWN) return answer;
    }
    if (linear.has_hidden) {
        Answer answer = solve(oracle, &linear, *text, query);
        if (answer.kind == ANSWER_NEVER) return answer;
        *text = script_write(script, query.formula);
    } else {
        *script = linear;
    }
    return solve(oracle, script, *text, query);
}

Answer oracle_ask(Oracle *oracle, Query query) {
    if (query.formula == oracle->terms->falsehood) return (Answer){ANSWER_NEVER};
    oracle->asked++;
    Arena *scratch = arena_create();
    Script integers = {oracle->terms, scratch, ENCODING_INTEGERS, query.givens},
           vectors = {oracle->terms, scratch, ENCODING_BITS, query.givens};
    integers.has_instances = vectors.has_instances = query.has_instances;
    Encoding only = oracle->options.encoding;

    Text as_integers = text_of("");
    Answer answer = {ANSWER_UNKNOWN};
    if (only != ENCODING_BITS) answer = solve_as_integers(oracle, &integers, &as_integers, query);
    bool may_need_bits = !query.has_instances || integers.approximates || only == ENCODING_BITS;
    if (only != ENCODING_INTEGERS && !query.is_excerpt && may_need_bits
        && (answer.kind == ANSWER_UNKNOWN || (answer.kind == ANSWER_POSSIBLE && integers.approximates))) {
        Text as_vectors = script_write(&vectors, query.formula);
        if (!text_equal(as_vectors, as_integers)) answer = solve(oracle, &vectors, as_vectors, query);
    }
    arena_destroy(scratch);
    return answer;
}
