#include "cli/prompt.h"

#include "driver/system/files.h"

#include <ctype.h>
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HISTORY_LINES = 1000, LISTING_COLUMNS = 80, WATCH_NANOSECONDS = 200000000 };

struct Prompt {
    Arena *arena;
    PromptHost host;
    EditLine *editor; // Null where there is no terminal.
    History *history;
    const char *history_path; // May be null.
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
        if (!prompt->host.has_news(prompt->host.user)) continue;
        puts("");
        prompt->host.tell_news(prompt->host.user);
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

// Completion

static const char *word_before_cursor(Arena *arena, const LineInfo *line) {
    const char *start = line->cursor;
    while (start > line->buffer
           && (isalnum((unsigned char)start[-1]) || strchr("_'.", start[-1]) || start[-1] & 0x80))
        start--;
    if (start == line->buffer + 1 && *line->buffer == ':') start--;
    return arena_format(arena, "%.*s", (int)(line->cursor - start), start);
}

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static StringList matches_of(const Prompt *prompt, const char *word) {
    StringList offers = prompt->host.completions(prompt->host.user, word), matches = {};
    VEC_SORT(offers, compare_strings);
    VEC_EACH (offer, offers)
        if (has_prefix(*offer, word) && (!matches.len || strcmp(VEC_LAST(matches), *offer) != 0))
            VEC_PUSH(prompt->arena, &matches, *offer);
    return matches;
}

static void list_matches(StringList matches) {
    size_t column = LISTING_COLUMNS;
    VEC_EACH (match, matches) {
        bool fits = column + strlen(*match) < LISTING_COLUMNS;
        column = (fits ? column : 0) + strlen(*match) + strlen("  ");
        printf("%s%s", fits ? "  " : "\n", *match);
    }
    puts("");
}

// It ends between two characters.
static size_t common_length(const char *left, const char *right) {
    size_t length = 0;
    while (left[length] && left[length] == right[length])
        length++;
    while ((left[length] & 0xC0) == 0x80)
        length--;
    return length;
}

static unsigned char complete(EditLine *editor, int key) {
    const Prompt *prompt = prompt_of(editor);
    const LineInfo *line = el_line(editor);
    const char *word = word_before_cursor(prompt->arena, line);
    if (*word != ':' && line->cursor - line->buffer > 2 && has_prefix(line->buffer, ":l"))
        return _el_fn_complete(editor, key);
    if (!*word) return el_insertstr(editor, "  ") == 0 ? CC_REFRESH : CC_ERROR;
    StringList matches = matches_of(prompt, word);
    if (!matches.len) return CC_ERROR;
    size_t added = common_length(matches.items[0], VEC_LAST(matches)) - strlen(word);
    if (added)
        el_insertstr(editor,
                     arena_format(prompt->arena, "%.*s", (int)added, matches.items[0] + strlen(word)));
    if (added || matches.len == 1) return CC_REFRESH;
    list_matches(matches);
    return CC_REDISPLAY;
}

// History

static const char *history_path(Arena *arena) {
    const char *folder = state_folder(arena);
    return folder ? arena_format(arena, "%s/history", folder) : nullptr;
}

static History *history_read(const char *path) {
    History *lines = history_init();
    history(lines, &(HistEvent){}, H_SETSIZE, HISTORY_LINES);
    history(lines, &(HistEvent){}, H_SETUNIQUE, 1);
    if (path) history(lines, &(HistEvent){}, H_LOAD, path);
    return lines;
}

// The file is read again, since another REPL may have added to it.
static void remember(const Prompt *prompt, const char *line) {
    history(prompt->history, &(HistEvent){}, H_ENTER, line);
    if (!prompt->history_path) return;
    History *saved = history_read(prompt->history_path);
    history(saved, &(HistEvent){}, H_ENTER, line);
    const char *draft = arena_format(prompt->arena, "%s.%d", prompt->history_path, getpid());
    if (history(saved, &(HistEvent){}, H_SAVE, draft) < 0 || rename(draft, prompt->history_path) != 0)
        unlink(draft);
    history_end(saved);
}

// Reading

// Unlike ignoring the signal, this is not inherited by the programs that are run.
static void survive(int) {
}

Prompt *prompt_open(Arena *arena, PromptHost host) {
    Prompt *prompt = ARENA_NEW(arena, Prompt, arena, host);
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) return prompt;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = survive, .sa_flags = SA_RESTART}, nullptr);
    setlocale(LC_CTYPE, "C.UTF-8");
    prompt->history_path = history_path(arena);
    prompt->history = history_read(prompt->history_path);
    prompt->editor = el_init("cinch", stdin, stdout, stderr);
    el_set(prompt->editor, EL_CLIENTDATA, prompt);
    el_set(prompt->editor, EL_EDITOR, "emacs");
    el_set(prompt->editor, EL_PROMPT, sign_of);
    el_set(prompt->editor, EL_GETCFN, read_character);
    el_set(prompt->editor, EL_HIST, history, prompt->history);
    // The narrow form of this call leaks its strings.
    el_wset(prompt->editor, EL_ADDFN, L"complete", L"Complete a name", complete);
    el_set(prompt->editor, EL_BIND, "^I", "complete", nullptr);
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
    if (prompt->editor && length) remember(prompt, *line);
    return LINE_READ;
}
