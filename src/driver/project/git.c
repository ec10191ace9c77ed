#include "driver/project/git.h"

#include "base/digest.h"
#include "driver/project/project.h"
#include "driver/system/files.h"
#include "driver/system/process.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHORTEST_REV = 7, FOLDER_DIGITS = 32 };

static bool has_control(const char *text) {
    while (*text && !iscntrl((unsigned char)*text))
        text++;
    return *text;
}

const char *git_url_fault(const char *url) {
    const char *after_scheme = strstr(url, "://"), *user_end = strchr(url, '@');
    if (*url == '-' || (after_scheme && after_scheme[3] == '-') || (user_end && user_end[1] == '-'))
        return "git would take it for a flag";
    if (has_control(url)) return "it holds a control character";
    const char *colon = strchr(url, ':');
    if (colon && colon[1] == ':' && !memchr(url, '/', (size_t)(colon - url)) && !strchr(url, '['))
        return "it names a helper program";
    return nullptr;
}

const char *git_reference_fault(GitChoice choice, const char *reference) {
    if (choice == GIT_REV)
        return is_hash(reference, SHORTEST_REV) ? nullptr : "it must be from 7 to 64 of the digits `0-9a-f`";
    bool is_valid = *reference != '-' && !has_control(reference) && !strpbrk(reference, " ~^:?*[\\")
                    && !strstr(reference, "..") && !strstr(reference, "@{");
    return is_valid ? nullptr : "git allows no such name";
}

bool git_url_is_relative(const char *url) {
    return *url != '/' && url[strcspn(url, ":/")] != ':';
}

#define GIT(mirror, output, ...) git((mirror), (output), (const char *[]){__VA_ARGS__, nullptr})

// The variables would lead git to another repository, as they do when a hook runs the compiler.
static bool git(const Mirror *mirror, const char **output, const char *const *words) {
    // clang-format off
    static const char *const START[] = {
        "env", "-uGIT_WORK_TREE", "-uGIT_INDEX_FILE", "-uGIT_OBJECT_DIRECTORY", "-uGIT_COMMON_DIR", "-uGIT_NAMESPACE",
        "-uGIT_ALTERNATE_OBJECT_DIRECTORIES", "-uGIT_QUARANTINE_PATH", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh",
        "git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.symlinks=true",
        "-c", "core.sparseCheckout=false", "-c", "submodule.recurse=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
        "--no-replace-objects", "--git-dir"};
    // clang-format on
    StringList command = {};
    for (size_t i = 0; i < sizeof START / sizeof *START; i++)
        VEC_PUSH(mirror->arena, &command, START[i]);
    VEC_PUSH(mirror->arena, &command, mirror->folder);
    for (; *words; words++)
        VEC_PUSH(mirror->arena, &command, *words);
    Text said;
    bool succeeded = process_run(mirror->arena, command, &said);
    while (said.len && isspace((unsigned char)said.bytes[said.len - 1]))
        said.len--;
    *output = arena_format(mirror->arena, "%.*s", (int)said.len, said.bytes);
    return succeeded;
}

static const char *mirrors_folder(Arena *arena, const char *fallback) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const char *folder = cache && *cache == '/' ? arena_format(arena, "%s/cinch/git", cache)
                         : home && *home == '/' ? arena_format(arena, "%s/.cache/cinch/git", home)
                                                : fallback;
    return folder_make(arena, folder) == 0 && access(folder, W_OK) == 0 ? folder : fallback;
}

static const char *cannot_write(Arena *arena, const char *path, int error) {
    return arena_format(arena, "cannot write `%s`: %s", path, write_failure(error));
}

const char *mirror_open(Arena *arena, const char *url, const char *fallback, Mirror *mirror) {
    const char *folder = arena_format(arena, "%s/%.*s", mirrors_folder(arena, fallback), FOLDER_DIGITS,
                                      digest_of(arena, text_of(url)));
    const char *info = arena_format(arena, "%s/info", folder),
               *attributes = arena_format(arena, "%s/attributes", info), *said;
    int error = folder_make(arena, info);
    *mirror = (Mirror){arena, url, folder, error ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (mirror->lock < 0 || flock(mirror->lock, LOCK_EX) != 0)
        return cannot_write(arena, folder, error ? error : errno);
    if (file_exists(attributes)) return nullptr;
    if (!GIT(mirror, &said, "init", "--quiet", "--bare", "--template=")) return said;
    // No setting of the user's or the package's may change the bytes, or run a filter.
    error = file_write(arena, attributes, text_of("* -text -filter -ident -working-tree-encoding\n"), false);
    return error ? cannot_write(arena, attributes, error) : nullptr;
}

void mirror_close(const Mirror *mirror) {
    if (mirror->lock >= 0) close(mirror->lock);
}

const char *mirror_fetch(const Mirror *mirror, bool with_head) {
    const char *said;
    return GIT(mirror, &said, "fetch", "--quiet", "--no-tags", "--prune", "--", mirror->url,
               "+refs/heads/*:refs/cinch/branch/*", "+refs/tags/*:refs/cinch/tag/*",
               with_head ? "+HEAD:refs/cinch/head" : nullptr)
               ? nullptr
               : said;
}

void mirror_fetch_commit(const Mirror *mirror, const char *commit) {
    const char *said;
    GIT(mirror, &said, "fetch", "--quiet", "--no-tags", "--", mirror->url, commit);
}

const char *mirror_find(const Mirror *mirror, GitChoice choice, const char *reference) {
    const char *name = choice == GIT_REV    ? reference
                       : choice == GIT_HEAD ? "refs/cinch/head"
                                            : arena_format(mirror->arena, "refs/cinch/%s/%s",
                                                           git_choice_key(choice), reference);
    const char *said;
    if (!GIT(mirror, &said, "rev-parse", "--quiet", "--verify",
             arena_format(mirror->arena, "%s^{commit}", name)))
        return nullptr;
    const char *last_line = strrchr(said, '\n') ? strrchr(said, '\n') + 1 : said;
    return is_hash(last_line, SHORTEST_REV) ? last_line : nullptr;
}

// The copy's index serves one checkout at a time, and each starts from none.
const char *mirror_check_out(const Mirror *mirror, const char *commit, const char *scratch) {
    const char *tree = arena_format(mirror->arena, "%s/tree", scratch), *said;
    int error = folder_make(mirror->arena, tree);
    if (error) return cannot_write(mirror->arena, tree, error);
    unlink(arena_format(mirror->arena, "%s/index", mirror->folder));
    unlink(arena_format(mirror->arena, "%s/index.lock", mirror->folder));
    return GIT(mirror, &said, "--work-tree", tree, "read-tree", "--reset", "-u", commit) ? nullptr : said;
}

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static const char *list_entry(Buffer *listing, const char *folder, const FTSENT *entry) {
    Arena *arena = listing->arena;
    const char *name = entry->fts_path + strlen(folder) + 1;
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP) return nullptr;
    Arena *scratch = arena_create();
    char target[PATH_MAX];
    Text contents = {target};
    bool is_link = entry->fts_info == FTS_SL;
    int error = entry->fts_info == FTS_F ? file_read(scratch, entry->fts_path, SIZE_MAX, &contents)
                : entry->fts_errno       ? entry->fts_errno
                                         : EINVAL;
    if (is_link) {
        ssize_t length = readlink(entry->fts_path, target, sizeof target);
        error = length < 0 ? errno : 0;
        contents.len = length < 0 ? 0 : (size_t)length;
    }
    if (!error)
        buffer_format(listing, "%s %s %zu %s\n", is_link ? "link" : "file", digest_of(scratch, contents),
                      strlen(name), name);
    arena_destroy(scratch);
    if (error) return arena_format(arena, "cannot read `%s`: %s", entry->fts_path, strerror(error));
    // What it leads to would be outside the digest.
    if (is_link && access(entry->fts_path, F_OK) == 0 && !path_stays_within(entry->fts_path, folder))
        return arena_format(arena, "its link `%s` leads out of it", name);
    return nullptr;
}

const char *tree_digest(Arena *arena, const char *folder, const char **digest) {
    FTS *tree =
        fts_open((char *[]){(char *)folder, nullptr}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    if (!tree) return arena_format(arena, "cannot read `%s`: %s", folder, strerror(errno));
    Buffer listing = {.arena = arena};
    const char *failure = nullptr;
    for (FTSENT *entry; !failure && (entry = fts_read(tree));) {
        if (entry->fts_level == 1 && strcmp(entry->fts_name, BUILD_FOLDER) == 0)
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_level > 0)
            failure = list_entry(&listing, folder, entry);
    }
    fts_close(tree);
    *digest = digest_of(arena, buffer_text(&listing));
    return failure;
}
