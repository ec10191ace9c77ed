// Which machine a command is for, and the flags that do not go with it.
#include "cli/cli.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool wants_image(const Options *options) {
    return options->artifact == ARTIFACT_EXECUTABLE || options->artifact == ARTIFACT_BINARY
           || options->artifact == ARTIFACT_HEX;
}

static bool check_without_board(Arena *arena, const Options *options) {
    const char *flag = options->semihosting                               ? "--semihosting"
                       : options->linker_script                           ? "--linker-script"
                       : options->artifact == ARTIFACT_BINARY             ? "--emit bin"
                       : options->artifact == ARTIFACT_HEX                ? "--emit hex"
                       : options->target->is_bare && wants_image(options) ? "--emit exe"
                                                                          : nullptr;
    return !flag
           || complain(arena,
                       "`%s` is for the image of a board: add `--board NAME`, or `[board]` in " PROJECT_FILE,
                       flag);
}

static bool check_bare(Arena *arena, const Options *options) {
    bool is_shared = options->artifact == ARTIFACT_SHARED_LIBRARY || options->artifact == ARTIFACT_MODULE;
    const char *flag = options->verify           ? "`--verify`"
                       : options->record_profile ? "`--record-profile`"
                       : options->world          ? "`--world`"
                       : is_shared               ? "a shared library"
                                                 : nullptr;
    return !flag
           || complain(arena, "%s needs an operating system, which %s does not have", flag,
                       options->target->name);
}

static bool check_board(Arena *arena, ProgramUse use, const Options *options) {
    if (options->linker_script && access(options->linker_script, R_OK) != 0)
        return complain(arena, "cannot read `%s`: %s", options->linker_script, strerror(errno));
    if (use != USE_RUN || board_is_emulated(&options->board)) return true;
    return complain(arena,
                    "qemu has no machine with this board's memory map; try the program with `--board %s`, "
                    "or write the image with `cinch build`",
                    board_for(options->target).name);
}

bool choose_board(Arena *arena, const Project *project, ProgramUse use, Options *options) {
    Board *board = &options->board;
    if (board->target && options->names_target && options->target != board->target)
        return complain(arena, "`%s` has a %s, not a %s: leave out `--target`", board->name,
                        board->target->name, options->target->name);
    bool is_projects = !board->target && (!options->names_target || options->target == project->board.target);
    if (is_projects) *board = project->board;
    if (board->target) options->target = board->target;
    // Tests need a heap, to tell which of them is meant and why it failed.
    if (options->target->is_bare && (use == USE_TEST || (use == USE_RUN && !board->target)))
        *board = board_for(options->target);
    bool is_part = options->artifact == ARTIFACT_OBJECT || options->artifact == ARTIFACT_STATIC_LIBRARY;
    if (options->freestanding || is_part) *board = (Board){};
    if (!board->target && !check_without_board(arena, options)) return false;
    if (!options->target->is_bare) return true;
    options->freestanding = !board->target;
    options->semihosting |= board->target && use != USE_BUILD;
    return check_bare(arena, options) && (!board->target || check_board(arena, use, options));
}
