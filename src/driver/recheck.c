#include "driver/recheck.h"

#include "driver/system/files.h"
#include "driver/system/process.h"
#include "prove/vector.h"
#include "report/certificate.h"

#include <string.h>

static const char CODE[] = "recheck-failed";

// The budget is in steps. The time is for a query on which cvc5 fails to count them.
static const char STEPS[] = "--rlimit=4000000", BACKSTOP[] = "--tlimit=60000";

// Such as "cvc5 1.0.3". Null if it reported an error.
static const char *solver_version(Diags *diags) {
    static const char BEFORE[] = "version ";
    Text reply;
    bool ran = process_run(diags->arena, (StringList){(const char *[]){"cvc5", "--version"}, 2}, &reply);
    const char *number = strstr(reply.bytes, BEFORE);
    if (ran && number) {
        number += strlen(BEFORE);
        return arena_format(diags->arena, "cvc5 %.*s", (int)strcspn(number, " \n"), number);
    }
    Diag *diag = diag_error(diags, CODE, (Span){}, "the second solver does not run");
    diag_note(diag, "%s", reply.bytes);
    diag_help(diag, "install `cvc5`, and put it on the path");
    return nullptr;
}

// Its answer, or why it gave none. Signals wait only for the one query.
static const char *ask(Arena *arena, Text script) {
    Scratch scratch;
    int error = scratch_open(arena, &scratch);
    if (error) return strerror(error);
    const char *path = arena_format(arena, "%s/query.smt2", scratch.path);
    Text reply = {};
    error = file_write(arena, path, script, false);
    if (!error) process_run(arena, (StringList){(const char *[]){"cvc5", STEPS, BACKSTOP, path}, 4}, &reply);
    scratch_close(&scratch);
    return error ? strerror(error) : reply.bytes;
}

static bool confirm(Diags *diags, const CertifiedQuery *query) {
    const char *reply = ask(diags->arena, query->script);
    if (strcmp(reply, "unsat\n") == 0) return true;
    bool refutes = strcmp(reply, "sat\n") == 0;
    Diag *diag = diag_error(diags, CODE, (Span){}, "cvc5 %s %s", refutes ? "refutes" : "does not confirm",
                            query->subject);
    if (refutes) {
        diag_help(diag,
                  "do not rely on this proof: one of the solvers is wrong, or the cache in `_build` is");
    } else {
        diag_note(diag, "it answered: %.*s", (int)strcspn(reply, "\n"), reply);
        diag_help(diag, "split the claim into smaller lemmas, so that each query is easier");
    }
    return false;
}

Recheck recheck_certificate(Diags *diags, const char *name, Text certificate) {
    CertifiedQueryList queries = {};
    long models = 0;
    const char *fault = certificate_read(diags->arena, certificate, &queries, &models);
    if (fault) {
        Diag *diag = diag_error(diags, "bad-certificate", (Span){}, "cannot recheck `%s`: %s", name, fault);
        diag_help(diag, "write it again with `cinch prove FILE --certificate %s`", name);
        return (Recheck){};
    }
    if (models != VECTOR_MODELS_VERSION) {
        Diag *diag = diag_warning(
            diags, "bad-certificate", (Span){},
            "`%s` rests on version %ld of the vector instructions' models, and this compiler has version %d",
            name, models, VECTOR_MODELS_VERSION);
        diag_note(diag,
                  "its queries can be confirmed, but they speak of the code that the older compiler made");
        diag_help(diag, "prove it again with `cinch prove FILE --certificate %s`", name);
    }
    Recheck recheck = {solver_version(diags), queries.len};
    for (uint32_t i = 0; recheck.solver && i < queries.len; i++)
        recheck.confirmed += confirm(diags, &queries.items[i]);
    return recheck;
}
