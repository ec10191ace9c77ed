#include "prove/solver.h"

#include <stdlib.h>
#include <string.h>
#include <z3.h>

// Only for a query on which Z3 fails to count its steps. No verdict that repeats depends on it.
enum { BACKSTOP_MILLISECONDS = 60000 };

const char *prove_solver_version(Arena *arena) {
    unsigned major, minor, build, revision;
    Z3_get_version(&major, &minor, &build, &revision);
    return arena_format(arena, "Z3 %u.%u.%u", major, minor, build);
}

// The reply lasts until the next command.
static const char *run(void *user, const char *command) {
    Oracle *oracle = user;
    if (!oracle->z3) {
        Z3_config config = Z3_mk_config();
        oracle->z3 = Z3_mk_context(config);
        Z3_del_config(config);
        Z3_set_error_handler(oracle->z3, nullptr);
    }
    return Z3_eval_smtlib2_string(oracle->z3, command);
}

void oracle_close(Oracle *oracle) {
    if (oracle->z3) Z3_del_context(oracle->z3);
    oracle->z3 = nullptr;
}

// The hint is a part of the script, so that the cache keeps its answer from builds that read no profile.
static void apply_hint(Arena *arena, Text *text, Query *query) {
    if (query->heat == HEAT_UNKNOWN) return;
    bool is_hot = query->heat == HEAT_HOT;
    query->steps = is_hot ? 2 * query->steps : query->steps / 2;
    *text = text_of(
        arena_format(arena, "%s\n%s", is_hot ? "(set-option :smt.arith.solver 6)" : "; cold", text->bytes));
}

static uint64_t steps_taken(Oracle *oracle) {
    const char *reply = run(oracle, "(get-info :rlimit)");
    return strtoull(reply + strcspn(reply, "0123456789"), nullptr, 10);
}

static Answer solve(Oracle *oracle, Script *script, Text text, Query query) {
    apply_hint(script->arena, &text, &query);
    ProofCache cache = oracle->options.cache;
    Answer answer = {ANSWER_NEVER, {arena_copy(oracle->arena, text.bytes, text.len + 1), text.len}};
    CachedAnswer known = cache.find ? cache.find(cache.user, text, query.steps) : CACHED_NOTHING;
    if (known == CACHED_UNSAT) return answer;
    if (known == CACHED_UNKNOWN) return (Answer){ANSWER_UNKNOWN, answer.script, .is_loose = script->is_loose};

    // What a context has seen changes its search, so each query gets its own. Options outlive a context.
    oracle_close(oracle);
    Z3_global_param_reset_all();
    oracle->queries++;
    run(oracle, arena_format(script->arena, "(set-option :rlimit %u)(set-option :timeout %d)", query.steps,
                             BACKSTOP_MILLISECONDS));
    const char *reply = arena_format(script->arena, "%s", run(oracle, text.bytes));
    oracle->steps += steps_taken(oracle);
    if (strstr(reply, "(error") && !strstr(reply, "resource") && !strstr(reply, "cancel"))
        internal_error("the solver refused a query: %s\n%s", reply, text.bytes);
    if (strcmp(reply, "unsat\n") == 0) {
        if (cache.add) cache.add(cache.user, text, query.steps, CACHED_UNSAT);
        return answer;
    }
    answer.kind = strcmp(reply, "sat\n") == 0 ? ANSWER_POSSIBLE : ANSWER_UNKNOWN;
    answer.is_loose = script->is_loose;
    // A busy machine or an interrupt may have cut it short before its steps ran out.
    if (cache.add && answer.kind == ANSWER_UNKNOWN && steps_taken(oracle) >= query.steps)
        cache.add(cache.user, text, query.steps, CACHED_UNKNOWN);
    const char *example =
        answer.kind == ANSWER_POSSIBLE ? model_show(&(Model){script, run, oracle}, query.shown) : nullptr;
    if (example) answer.example = arena_format(oracle->arena, "%s", example);
    return answer;
}

Answer oracle_ask(Oracle *oracle, Query query) {
    if (query.formula == oracle->terms->falsehood) return (Answer){ANSWER_NEVER};
    oracle->asked++;
    Arena *scratch = arena_create();
    Script integers = {oracle->terms, scratch, ENCODING_INTEGERS},
           vectors = {oracle->terms, scratch, ENCODING_BITS};
    Text as_integers = script_write(&integers, query.formula);
    Encoding only = oracle->options.encoding;

    Answer answer = {ANSWER_UNKNOWN};
    if (only != ENCODING_BITS) answer = solve(oracle, &integers, as_integers, query);
    if (only != ENCODING_INTEGERS
        && (answer.kind == ANSWER_UNKNOWN || (answer.kind == ANSWER_POSSIBLE && integers.approximates))) {
        Text as_vectors = script_write(&vectors, query.formula);
        if (only == ENCODING_BITS || !text_equal(as_vectors, as_integers))
            answer = solve(oracle, &vectors, as_vectors, query);
    }
    arena_destroy(scratch);
    return answer;
}
