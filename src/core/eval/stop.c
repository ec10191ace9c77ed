// The ways in which a run ends early.
#include "core/eval/machine.h"

void machine_exit(Machine *machine, int status) {
    machine->status = status;
    longjmp(*machine->stop, 1);
}

const EvalHost *machine_host(Machine *machine) {
    if (!machine->host) machine_exit(machine, TRAP_STATUS);
    return machine->host;
}

void machine_spend(Machine *machine, uint64_t steps) {
    machine->steps_left -= (int64_t)steps;
    if (machine->steps_left < 0) machine_exit(machine, TRAP_STATUS);
}

[[noreturn]] static void report(Machine *machine, Text cause, Span span, const char *detail) {
    const EvalHost *host = machine_host(machine);
    const Sources *sources = machine->program->context->sources;
    Buffer message = {.arena = machine->arena};
    buffer_string(&message, "trap: ");
    buffer_append(&message, cause);
    if (span.source) {
        Position position = source_position(sources, span.source, span.start);
        buffer_format(&message, " at %s:%u:%u", source_get(sources, span.source)->path, position.line,
                      position.column);
    }
    buffer_format(&message, "\n%s", detail);
    host->flush(host->user);
    host->write(host->user, 2, buffer_text(&message));
    machine_exit(machine, TRAP_STATUS);
}

void machine_panic(Machine *machine, Text cause, Span span) {
    report(machine, cause, span, "");
}

void machine_trap_index(Machine *machine, uint64_t index, uint64_t length) {
    report(machine, text_of(trap_text(TRAP_INDEX)), machine->span,
           arena_format(machine->arena, TRAP_INDEX_DETAIL, (long long)index, (long long)length));
}

void machine_trap_cut(Machine *machine, uint64_t start, uint64_t end, uint64_t length) {
    report(
        machine, text_of(trap_text(TRAP_CUT)), machine->span,
        arena_format(machine->arena, TRAP_CUT_DETAIL, (long long)start, (long long)end, (long long)length));
}

void machine_trap(Machine *machine, Trap trap) {
    bool has_place = trap != TRAP_STACK && trap != TRAP_MEMORY;
    machine_panic(machine, text_of(trap_text(trap)), has_place ? machine->span : (Span){});
}

void machine_refuse(Machine *machine, const char *what) {
    const EvalHost *host = machine_host(machine);
    host->flush(host->user);
    Diag *diag = diag_error(machine->program->context->diags, "eval-unsupported", machine->span,
                            "the evaluator cannot %s", what);
    diag_help(diag, "run the program without `--eval`");
    machine_exit(machine, 1);
}
