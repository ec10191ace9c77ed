#include "cli/host.h"

#include "core/eval.h"
#include "core/trap.h"
#include "system.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void trap_unless(bool written, Trap cause) {
    if (written) return;
    fflush(nullptr);
    fprintf(stderr, "trap: %s\n", trap_text(cause));
    _exit(TRAP_STATUS);
}

static void flush_output(void *) {
    trap_unless(fflush(stdout) == 0, TRAP_OUTPUT);
}

static void write_stream(void *user, int stream, Text bytes) {
    if (bytes.len == 0) return;
    if (stream == STDOUT_FILENO) {
        trap_unless(fwrite(bytes.bytes, 1, bytes.len, stdout) == bytes.len, TRAP_OUTPUT);
    } else {
        flush_output(user);
        fwrite(bytes.bytes, 1, bytes.len, stderr);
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

// The evaluator has every profile that the program holds code for, unless CINCH_CPU lowers that.
static uint32_t vector_level(const Target *target) {
    const char *wanted = getenv("CINCH_CPU");
    const Target *limit = wanted ? target_find(wanted) : nullptr, *profile;
    uint32_t highest = 0;
    for (uint32_t level = 0; (profile = target_at_level(target, level)); level++) {
        if (target_dispatches_to(target, profile)) highest = level;
        if (profile == limit) break;
    }
    return highest;
}

int host_evaluate(CoreProgram *program, StringList arguments) {
    EvalHost host = {.write = write_stream,
                     .flush = flush_output,
                     .call_system = call_system,
                     .system_answer = system_answer,
                     .args = arguments.items,
                     .arg_count = arguments.len,
                     .vector_level = vector_level(program->target)};
    pid_t process = getpid();
    int status = eval_main(program, &host);
    cinch_os_free_answer();
    trap_unless(fflush(nullptr) == 0, TRAP_UNSAVED);
    if (getpid() == process) return status;
    // A supervisor's child has only this thread to end it. As `exit` would, it gives back what it read ahead.
    fflush(stdin);
    _exit(status);
}
