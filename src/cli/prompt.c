#include "cli/prompt.h"

#include "base/text.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { HISTORY_LINES = 1000, WATCH_NANOSECONDS = 200000000 };

struct Prompt {
    Arena *arena;
    PromptWatcher watcher;
    EditLine *editor; // Null where there is no terminal.
    History *history;
    const char *sign;
    sigset_t usual_signals;
    bool was_interrupted;
};

static Prompt *prompt_of(EditLine *editor) {
    Prompt *prompt;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return prompt;
}

static const char *sign_of(EditLine *editor) {
    return prompt_of(editor)->sign;
}

// False if the user interrupts.
static bool await_key(Prompt *prompt) {
    for (;;) {
        int ready = ppoll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1,
                          &(struct timespec){.tv_nsec = WATCH_NANOSECONDS}, &prompt->usual_signals);
        if (ready != 0) return ready > 0;
        if (!prompt->watcher.has_news(prompt->watcher.user)) continue;
        puts("");
        prompt->watcher.tell_news(prompt->watcher.user);
        el_set(prompt->editor, EL_REFRESH);
    }
}

// As libedit asks: 1 for a character, 0 at the end, and -1 for a failure. It skips what is no character.
static int read_character(EditLine *editor, wchar_t *character) {
    Prompt *prompt = prompt_of(editor);
    mbstate_t state = {};
    for (;;) {
        char byte;
        prompt->was_interrupted = !await_key(prompt);
        if (prompt->was_interrupted) return -1;
        if (read(STDIN_FILENO, &byte, 1) != 1) return 0;
        size_t used = mbrtowc(character, &byte, 1, &state);
        if (used <= 1) return 1;
        if (used == (size_t)-1) state = (mbstate_t){};
    }
}

// Unlike ignoring the signal, this is not inherited by the programs that are run.
static void survive(int) {
}

Prompt *prompt_open(Arena *arena, PromptWatcher watcher) {
    Prompt *prompt = ARENA_NEW(arena, Prompt, arena, watcher);
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) return prompt;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = survive, .sa_flags = SA_RESTART}, nullptr);
    setlocale(LC_CTYPE, "C.UTF-8");
    prompt->history = history_init();
    history(prompt->history, &(HistEvent){}, H_SETSIZE, HISTORY_LINES);
    history(prompt->history, &(HistEvent){}, H_SETUNIQUE, 1);
    prompt->editor = el_init("cinch", stdin, stdout, stderr);
    el_set(prompt->editor, EL_CLIENTDATA, prompt);
    el_set(prompt->editor, EL_EDITOR, "emacs");
    el_set(prompt->editor, EL_PROMPT, sign_of);
    el_set(prompt->editor, EL_GETCFN, read_character);
    el_set(prompt->editor, EL_HIST, history, prompt->history);
    el_source(prompt->editor, nullptr);
    return prompt;
}

void prompt_close(Prompt *prompt) {
    if (!prompt->editor) return;
    el_end(prompt->editor);
    history_end(prompt->history);
}

bool prompt_is_terminal(const Prompt *prompt) {
    return prompt->editor;
}

// A byte at a time, since the rest may be the input of the program that this line runs.
static const char *read_plain(Arena *arena) {
    Buffer line = {.arena = arena};
    for (char byte = 0; byte != '\n' && read(STDIN_FILENO, &byte, 1) == 1;)
        buffer_byte(&line, byte ? byte : '\xFF');
    return line.len ? buffer_text(&line).bytes : nullptr;
}

// From the moment that the prompt shows, every key is the editor's, and an interrupt waits for await_key.
static const char *read_edited(Prompt *prompt) {
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &prompt->usual_signals);
    el_set(prompt->editor, EL_PREP_TERM, 1);
    const char *line = el_gets(prompt->editor, &(int){0});
    pthread_sigmask(SIG_SETMASK, &prompt->usual_signals, nullptr);
    return line;
}

LineStatus prompt_read(Prompt *prompt, const char *sign, const char **line) {
    prompt->sign = sign;
    prompt->was_interrupted = false;
    const char *text = prompt->editor ? read_edited(prompt) : read_plain(prompt->arena);
    if (!text && prompt->editor) puts("");
    if (!text) return prompt->was_interrupted ? LINE_INTERRUPTED : LINE_NONE;
    size_t length = strlen(text);
    while (length > 0 && strchr("\r\n", text[length - 1]))
        length--;
    *line = arena_format(prompt->arena, "%.*s", (int)length, text);
    if (prompt->editor && length) history(prompt->history, &(HistEvent){}, H_ENTER, *line);
    return LINE_READ;
}
