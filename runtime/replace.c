// Loading a new version of a replaceable module. Nothing changes until every check has passed, and a version
// that has run is never unloaded: frames may be in its code, and values may point to its constants.
#include "replace.h"

#include "cpu.h"
#include "runtime.h"
#include "system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REHEARSAL_SECONDS = 10, LARGEST_MODULE = 1 << 30, REASON_SIZE = 512 };

[[gnu::weak]] extern Row cinch_boundaries[];

// The calls into replaceable modules that have yet to return.
size_t cinch_open_calls;

[[gnu::format(printf, 1, 2)]] static bool refuse(const char *format, ...) {
    char reason[REASON_SIZE];
    va_list arguments;
    va_start(arguments);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    cinch_os_set_answer(reason);
    return false;
}

static bool is_in_section(const Row *row) {
    return row->kind > ROW_MODULE;
}

static Row *find_row(Row *table, RowKind kind, const char *name) {
    for (Row *row = table; is_in_section(row); row++)
        if (row->kind == kind && strcmp(row->name, name) == 0) return row;
    return nullptr;
}

// The file

// A copy cannot change once it is judged, and has a name that no earlier version had.
static bool copy_file(const char *path, int copy, size_t *size) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return refuse("%s", strerror(errno));
    struct stat status = {};
    bool is_plausible =
        fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= LARGEST_MODULE;
    ssize_t copied = is_plausible ? sendfile(copy, file, nullptr, LARGEST_MODULE) : 0;
    if (copied < 0) refuse("%s", strerror(errno));
    close(file);
    *size = (size_t)copied;
    return copied >= 0;
}

static bool suits_machine(const Seal *seal) {
    const char *targets[SEAL_TARGETS + 1] = {};
    for (int i = 0; i < SEAL_TARGETS && seal->targets[i][0]; i++)
        targets[i] = seal->targets[i];
    return seal->level <= cinch_available_level(targets)
           || refuse("it is built for %s, whose features this machine does not offer", targets[seal->level]);
}

static bool check_seal(int copy, size_t size) {
    Seal seal = {};
    const char *bytes =
        size >= sizeof seal ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, copy, 0) : MAP_FAILED;
    if (bytes != MAP_FAILED) memcpy(&seal, bytes + size - sizeof seal, sizeof seal);
    bool is_whole = memcmp(seal.magic, SEAL_MAGIC, sizeof seal.magic) == 0
                    && seal.checksum == seal_checksum(bytes, size - sizeof seal + offsetof(Seal, checksum));
    if (bytes != MAP_FAILED) munmap((void *)bytes, size);
    if (!is_whole) return refuse("it is damaged or cut short, or was not built by `--emit module`");
    if (seal.runtime != cinch_boundaries[0].shape)
        return refuse("it differs from the program in its compiler, its architecture or `--verify`");
    return suits_machine(&seal);
}

// Admission

// Two instances may give their methods one name.
static bool offers_same(Row *version, const Row *need) {
    for (Row *row = version; is_in_section(row); row++)
        if (row->kind == need->kind && row->shape == need->shape && row->facts == need->facts
            && strcmp(row->name, need->name) == 0)
            return true;
    return false;
}

static bool meets_needs(Row *module, Row *version) {
    for (Row *need = module + 1; is_in_section(need); need++) {
        const Row *offer = find_row(version, need->kind, need->name);
        bool is_same = offers_same(version, need);
        if (need->kind == ROW_FUNCTION && !offer) return refuse("its interface lacks `%s`", need->name);
        if (need->kind == ROW_FUNCTION && !is_same)
            return refuse("its interface differs in the type, the layouts or the promises of `%s`",
                          need->name);
        if (offer && !is_same)
            return refuse("`%s` has changed, and code that was specialised against it would remain",
                          need->name);
    }
    return true;
}

// A type without refinements asks nothing of a value but its shape.
static bool accepts(const Row *wanted, const Row *state) {
    return wanted->shape == state->shape && (wanted->facts == state->facts || !wanted->facts);
}

// Old frames may go on writing to a static that is shared, so it must mean exactly the same to both.
static bool can_share(const Row *state, const Row *successor) {
    return successor->shape == state->shape && successor->facts == state->facts;
}

static Row *upgrade_for(Row *version, const Row *state) {
    for (Row *row = version; is_in_section(row); row++)
        if (row->kind == ROW_UPGRADE && strcmp(row->name, state->name) == 0 && accepts(row, state))
            return row;
    return nullptr;
}

static bool keeps_state(Row *running, Row *version, bool *migrates) {
    for (Row *state = running; is_in_section(state); state++) {
        if (state->kind != ROW_STATE) continue;
        const Row *successor = find_row(version, ROW_STATE, state->name);
        if (!successor) return refuse("it has no `%s`, so that state would be lost", state->name);
        if (can_share(state, successor)) continue;
        if (!upgrade_for(version, state))
            return refuse("the type of `%s` has changed, and no `upgrade` starts from the running one",
                          state->name);
        if (cinch_open_calls > 0)
            return refuse("`%s` cannot be migrated while a call into a replaceable module is running",
                          state->name);
        *migrates = true;
    }
    return true;
}

// Activation

static void hand_over_state(Row *running, Row *version) {
    for (Row *state = running; is_in_section(state); state++) {
        if (state->kind != ROW_STATE) continue;
        const Row *successor = find_row(version, ROW_STATE, state->name);
        void **from = state->address, **to = successor->address;
        if (can_share(state, successor)) {
            *to = *from;
            continue;
        }
        ((Migration *)upgrade_for(version, state)->address)(*from, *to);
        if (state->reset) state->reset();
#ifdef CINCH_VERIFY
        if (successor->reset) cinch_at_end(successor->reset);
#endif
    }
}

// A migration is pure, so if it ends well in a copy of the process, it will here. The copy says so through a
// pipe, since the program may have chosen to ignore its children.
static bool rehearse(Row *running, Row *version) {
    int verdict[2];
    if (pipe2(verdict, O_CLOEXEC) != 0) return refuse("%s", strerror(errno));
    fflush(nullptr);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(REHEARSAL_SECONDS);
        hand_over_state(running, version);
        _exit(write(verdict[1], "", 1) != 1);
    }
    close(verdict[1]);
    ssize_t heard;
    while ((heard = read(verdict[0], &(char){}, 1)) < 0 && errno == EINTR) {
    }
    close(verdict[0]);
    if (child < 0) return refuse("there is no process in which to try its migration");
    waitpid(child, nullptr, 0);
    return heard == 1 || refuse("its migration traps, or takes more than %d seconds", REHEARSAL_SECONDS);
}

static bool replace(Row *module, Row *version) {
    bool migrates = false;
    if (!meets_needs(module, version) || !keeps_state(module->address, version, &migrates)) return false;
    if (migrates && !rehearse(module->address, version)) return false;
    hand_over_state(module->address, version);
    for (Row *need = module + 1; is_in_section(need); need++)
        if (need->kind == ROW_FUNCTION)
            *(void **)need->address = find_row(version, ROW_FUNCTION, need->name)->address;
    module->address = version;
    return true;
}

static bool replace_by(void *library) {
    for (Row *row = cinch_boundaries; row->kind != ROW_END; row++) {
        char symbol[PATH_MAX];
        snprintf(symbol, sizeof symbol, VERSION_SYMBOL "%s", row->name);
        Row *version = row->kind == ROW_MODULE ? dlsym(library, symbol) : nullptr;
        if (version) return replace(row, version);
    }
    return refuse("it is no module that this program imports as `replaceable`");
}

static bool load_copy(const char *path, int copy) {
    size_t size = 0;
    if (!copy_file(path, copy, &size) || !check_seal(copy, size)) return false;
    char name[PATH_MAX];
    snprintf(name, sizeof name, "/proc/self/fd/%d", copy);
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library) return refuse("%s", dlerror());
    if (replace_by(library)) return true;
    dlclose(library);
    return false;
}

int64_t cinch_os_replace(int64_t, int64_t, const char *text, int64_t length) {
    char path[PATH_MAX];
    if (!cinch_boundaries) return refuse("this program imports no module as `replaceable`");
    if (length >= PATH_MAX || memchr(text, '\0', (size_t)length)) return refuse("that is no path");
    memcpy(path, text, (size_t)length);
    path[length] = '\0';
    int copy = memfd_create("cinch module", MFD_CLOEXEC);
    if (copy < 0) return refuse("%s", strerror(errno));
    if (load_copy(path, copy)) return true;
    close(copy);
    return false;
}
