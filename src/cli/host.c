#include "cli/host.h"

#include "core/eval.h"
#include "core/trap.h"
#include "output.h"
#include "system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void check_output(int failure, Trap cause) {
    if (!failure) return;
    if (failure == EPIPE && cause != TRAP_UNSAVED) cinch_end_on_closed_pipe();
    cinch_rescue_streams();
    fprintf(stderr, "trap: %s\n", trap_text(cause));
    _exit(TRAP_STATUS);
}

static void flush_output(void *) {
    check_output(cinch_drain(stdout), TRAP_OUTPUT);
}

static void write_stream(void *user, int stream, Text bytes) {
    if (stream == STDOUT_FILENO) {
        check_output(bytes.len ? cinch_put(stdout, bytes.bytes, bytes.len, false) : 0, TRAP_OUTPUT);
    } else {
        flush_output(user);
        check_output(bytes.len ? cinch_put(stderr, bytes.bytes, bytes.len, false) : 0, TRAP_ERROR_OUTPUT);
    }
}

static int64_t call_system(Primitive call, int64_t stream, int64_t number, Text text) {
    static SystemCall *const CALLS[] = {
#define SYSTEM(NAME, name) [PRIM_##NAME] = cinch_##name,
#include "core/system.def"
#undef SYSTEM
    };
    return CALLS[call](stream, number, text.bytes, (int64_t)text.len);
}

static Text system_answer(void) {
    Bytes answer = cinch_os_answer();
    return (Text){answer.bytes, (size_t)answer.length};
}

// The evaluator has every target that the program holds code for, unless CINCH_CPU lowers that.
static uint32_t vector_level(const Target *target) {
    const char *wanted = getenv("CINCH_CPU");
    const Target *limit = wanted ? target_find(wanted) : nullptr, *candidate;
    uint32_t highest = 0;
    for (uint32_t level = 0; (candidate = target_at_level(target, level)); level++) {
        if (target_dispatches_to(target, candidate)) highest = level;
        if (candidate == limit) break;
    }
    return highest;
}

static void end_process(int status) {
    cinch_rescue_streams();
    _exit(status);
}

int host_evaluate(CoreProgram *program, StringList arguments) {
    EvalHost host = {.write = write_stream,
                     .flush = flush_output,
                     .call_system = call_system,
                     .system_answer = system_answer,
                     .end_process = end_process,
                     .hash_seed = cinch_hash_seed(),
                     .args = arguments.items,
                     .arg_count = arguments.len,
                     .vector_level = vector_level(program->target)};
    pid_t process = getpid();
    cinch_own_process();
    int status = eval_main(program, &host);
    cinch_os_free_answer();
    check_output(cinch_drain_all(), TRAP_UNSAVED);
    if (getpid() == process) return status;
    // A supervisor's child has only this thread to end it. As `exit` would, it gives back what it read ahead.
    fflush(stdin);
    _exit(status);
}
