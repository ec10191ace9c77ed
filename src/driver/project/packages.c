#include "driver/project/packages.h"

#include "driver/project/git.h"
#include "driver/system/files.h"
#include "driver/system/process.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

static const char CODE[] = "dependency";
enum { SHORT_COMMIT = 12, MOST_PACKAGES = 1000 };

typedef struct Node Node;

typedef struct {
    Node *node;
    Span span;
} Edge;

struct Node {
    Package *package;
    ProjectFile file;
    Span span;         // Where it is first asked for.
    GitSource source;  // Its URL is null unless it is the top of a repository.
    const char *fence; // The checkout that it lies in, or null.
    Vec(Edge) edges;
    Map reached; // The nodes that it leads to.
};

typedef struct {
    Context *context;
    Arena *arena;
    FetchRequest request;
    const char *folder; // The project's.
    Vec(Node *) nodes;
    Resolution result;
    bool has_lock; // It has been read without an error.
} Resolver;

static Node *add_node(Resolver *resolver, const char *folder, const char *name, Span span,
                      const char *fence) {
    Arena *arena = resolver->arena;
    ProjectFile file = project_read_file(resolver->context, folder,
                                         resolver->nodes.len ? nullptr : resolver->request.draft, fence);
    Node *node = ARENA_NEW(arena, Node,
                           ARENA_NEW(arena, Package, name ? name : file.project.name, resolver->nodes.len),
                           file, span, .fence = fence);
    VEC_PUSH(arena, &resolver->nodes, node);
    return node;
}

// Git packages

static const char *show_source(Arena *arena, GitSource source) {
    if (!source.url) return "a folder";
    return source.reference ? arena_format(arena, "%s at the %s `%s`", source.url,
                                           git_choice_key(source.choice), source.reference)
                            : source.url;
}

static size_t url_length(const char *url) {
    size_t length = strlen(url);
    while (length > 1 && url[length - 1] == '/')
        length--;
    return length > strlen(".git") && memcmp(url + length - strlen(".git"), ".git", strlen(".git")) == 0
               ? length - strlen(".git")
               : length;
}

// Projects in different folders reach one local repository by different paths, also once it is gone.
static Text repository_of(const Resolver *resolver, const char *url) {
    Arena *arena = resolver->arena;
    if (git_url_is_relative(url))
        url = arena_format(arena, "%s%s", *resolver->folder ? resolver->folder : "./", url);
    else if (*url != '/')
        return (Text){url, url_length(url)};
    char real[PATH_MAX];
    char *path = arena_format(arena, "%.*s", (int)url_length(url), url);
    if (realpath(url, real))
        url = arena_format(arena, "%s", real);
    else if (realpath(arena_format(arena, "%.*s", (int)(basename(path) - path), path), real))
        url = arena_format(arena, "%s/%s", real, basename(path));
    return (Text){url, url_length(url)};
}

static bool is_same_repository(const Resolver *resolver, const char *left, const char *right) {
    return text_equal(repository_of(resolver, left), repository_of(resolver, right));
}

static bool is_same_source(const Resolver *resolver, GitSource left, GitSource right) {
    return left.choice == right.choice && (!left.reference || strcmp(left.reference, right.reference) == 0)
           && is_same_repository(resolver, left.url, right.url);
}

static void report_two_versions(const Resolver *resolver, const Node *first, GitSource source, Span span) {
    Diag *diag = diag_error(resolver->context->diags, CODE, span,
                            "the program would hold two versions of `%s`", first->package->name);
    diag_primary(diag, "this is %s", show_source(resolver->arena, source));
    if (first->span.source)
        diag_label(diag, first->span, "and this is %s", show_source(resolver->arena, first->source));
    diag_help(diag, "make both ask for the same; if they are different packages, give one another name");
}

static bool is_given_up(const Resolver *resolver, const char *name) {
    VEC_EACH (wanted, resolver->request.names)
        if (strcmp(*wanted, name) == 0) return true;
    return resolver->request.updates && !resolver->request.names.len;
}

static const char *checkouts_folder(const Resolver *resolver) {
    return arena_format(resolver->arena, "%s" BUILD_FOLDER "/cinch/packages", resolver->folder);
}

static const char *checkout_of(const Resolver *resolver, const Locked *locked) {
    return arena_format(resolver->arena, "%s/%s-%.*s", checkouts_folder(resolver), locked->name, SHORT_COMMIT,
                        locked->commit);
}

static bool report_failure(const Resolver *resolver, const Dependency *dependency, const char *what,
                           const char *reason) {
    Diag *diag = diag_error(resolver->context->diags, CODE, dependency->span, "cannot %s `%s` from %s", what,
                            dependency->name, dependency->git.url);
    for (const char *line = reason; *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        diag_note(diag, "%.*s", length, line);
        line += length;
    }
    return false;
}

// The network is asked only for what is not locked, or not yet in the mirror.
static bool find_commit(const Resolver *resolver, const Dependency *dependency, const Mirror *mirror,
                        Locked *locked) {
    GitSource wanted = locked->commit ? (GitSource){nullptr, GIT_REV, locked->commit} : locked->source;
    const char *commit = locked->commit ? mirror_find(mirror, GIT_REV, locked->commit) : nullptr;
    const char *failure = commit ? nullptr : mirror_fetch(mirror, locked->source.choice == GIT_HEAD);
    if (failure) return report_failure(resolver, dependency, "fetch", failure);
    if (!commit) commit = mirror_find(mirror, wanted.choice, wanted.reference);
    if (!commit && wanted.choice == GIT_REV) {
        mirror_fetch_commit(mirror, wanted.reference);
        commit = mirror_find(mirror, GIT_REV, wanted.reference);
    }
    if (commit) return (locked->commit = commit);
    Diag *diag = diag_error(
        resolver->context->diags, CODE, dependency->span, "%s has no %s `%s`", dependency->git.url,
        wanted.choice == GIT_BRANCH || wanted.choice == GIT_TAG ? git_choice_key(wanted.choice) : "commit",
        wanted.reference ? wanted.reference : "HEAD");
    if (locked->commit)
        diag_help(diag, "its history has been rewritten; `cinch update %s` takes what it has now",
                  dependency->name);
    else
        diag_help(diag, "`git ls-remote` lists the branches and the tags of a repository");
    return false;
}

static bool report_other_digest(const Resolver *resolver, const Dependency *dependency,
                                const char *checkout) {
    Diag *diag =
        diag_error(resolver->context->diags, CODE, dependency->span,
                   "the files of `%s` do not have the digest that " LOCK_FILE " holds", dependency->name);
    if (checkout)
        diag_help(diag,
                  "`%s` has changed: remove it, and the next build restores it; to work on a package, depend "
                  "on its `path`",
                  checkout);
    else
        diag_help(
            diag,
            "find out who changed the lock or the repository; `cinch update %s` accepts what it has now",
            dependency->name);
    return false;
}

// The checkout appears whole, and only if it has the digest that is locked.
static bool check_out(const Resolver *resolver, const Dependency *dependency, const Mirror *mirror,
                      Locked *locked) {
    Arena *arena = resolver->arena;
    const char *parent = checkouts_folder(resolver), *digest = nullptr;
    Scratch scratch;
    int error = folder_make(arena, parent);
    if (!error) error = scratch_open_in(arena, parent, &scratch);
    if (error)
        return report_failure(resolver, dependency, "copy",
                              arena_format(arena, "cannot write `%s`: %s", parent, write_failure(error)));
    const char *tree = arena_format(arena, "%s/tree", scratch.path),
               *failure = mirror_check_out(mirror, locked->commit, scratch.path);
    if (!failure) failure = tree_digest(arena, tree, &digest);
    if (!failure && !file_exists(arena_format(arena, "%s/" PROJECT_FILE, tree)))
        failure = "it has no " PROJECT_FILE;
    bool is_expected = !failure && (!locked->digest || strcmp(digest, locked->digest) == 0);
    if (is_expected && rename(tree, checkout_of(resolver, locked)) != 0 && errno != ENOTEMPTY
        && errno != EEXIST)
        failure = strerror(errno);
    scratch_close(&scratch);
    locked->digest = digest;
    if (failure) return report_failure(resolver, dependency, "use", failure);
    return is_expected || report_other_digest(resolver, dependency, nullptr);
}

static bool fetch(const Resolver *resolver, const Dependency *dependency, Locked *locked) {
    Arena *arena = resolver->arena;
    if (!resolver->request.may_fetch) {
        diag_help(diag_error(resolver->context->diags, CODE, dependency->span, "`%s` has not been fetched",
                             dependency->name),
                  "run `cinch check` in the project, which fetches it");
        return false;
    }
    // A relative path names a mirror of its own for each project.
    char home[PATH_MAX] = "";
    const char *url = locked->source.url;
    if (git_url_is_relative(url) && realpath(*resolver->folder ? resolver->folder : ".", home))
        url = arena_format(arena, "%s/%s", home, url);
    Mirror mirror;
    const char *failure = mirror_open(
        arena, url, arena_format(arena, "%s" BUILD_FOLDER "/cinch/git", resolver->folder), &mirror);
    bool is_fetched = failure ? report_failure(resolver, dependency, "fetch", failure)
                              : find_commit(resolver, dependency, &mirror, locked)
                                    && check_out(resolver, dependency, &mirror, locked);
    mirror_close(&mirror);
    return is_fetched;
}

// In the lock, a relative path leads from the project's folder.
static GitSource source_of(const Resolver *resolver, const Node *user, GitSource source) {
    const char *folder = user->file.project.folder;
    if (git_url_is_relative(source.url))
        source.url = arena_format(
            resolver->arena, "%s%s",
            folder + (has_prefix(folder, resolver->folder) ? strlen(resolver->folder) : 0), source.url);
    return source;
}

static Node *add_from_git(Resolver *resolver, const Node *user, const Dependency *dependency) {
    Arena *arena = resolver->arena;
    Locked locked = {dependency->name, source_of(resolver, user, dependency->git)};
    VEC_EACH (it, resolver->nodes) {
        Node *known = *it;
        if (!known->source.url) continue;
        if (is_same_source(resolver, known->source, locked.source)) return known;
        if (!is_same_repository(resolver, known->source.url, locked.source.url)
            && strcmp(known->package->name, dependency->name) != 0)
            continue;
        report_two_versions(resolver, known, locked.source, dependency->span);
        return nullptr;
    }
    VEC_EACH (old, resolver->result.before) {
        if (!is_same_source(resolver, old->source, locked.source) || is_given_up(resolver, dependency->name))
            continue;
        locked.commit = old->commit;
        locked.digest = old->digest;
    }
    if (!(locked.commit && folder_exists(arena_format(arena, "%s/", checkout_of(resolver, &locked))))
        && !fetch(resolver, dependency, &locked))
        return nullptr;
    const char *checkout = checkout_of(resolver, &locked), *digest = nullptr;
    if (tree_digest(arena, checkout, &digest) || strcmp(digest, locked.digest) != 0) {
        report_other_digest(resolver, dependency, checkout);
        return nullptr;
    }
    VEC_PUSH(arena, &resolver->result.after, locked);
    Node *node = add_node(resolver, arena_format(arena, "%s/", checkout), dependency->name, dependency->span,
                          checkout);
    node->source = locked.source;
    node->package->commit = locked.commit;
    return node;
}

// The graph

static void read_lock(Resolver *resolver) {
    resolver->has_lock =
        lock_read(resolver->context, arena_format(resolver->arena, "%s" LOCK_FILE, resolver->folder),
                  &resolver->result.before);
    resolver->result.uses_git = true;
}

// A project that several depend on counts once. Null after an error.
static Node *node_for(Resolver *resolver, const Node *user, const Dependency *dependency) {
    if (resolver->nodes.len == MOST_PACKAGES) {
        diag_error(resolver->context->diags, CODE, dependency->span, "a project may have at most %d packages",
                   MOST_PACKAGES);
        return nullptr;
    }
    if (!dependency->folder) {
        if (!resolver->result.uses_git) read_lock(resolver);
        return resolver->has_lock ? add_from_git(resolver, user, dependency) : nullptr;
    }
    const char *path = arena_format(resolver->arena, "%s" PROJECT_FILE, dependency->folder);
    VEC_EACH (known, resolver->nodes)
        if (file_same((*known)->file.project.path, path)) return *known;
    Node *node = add_node(resolver, dependency->folder, dependency->name, dependency->span, user->fence);
    node->package->commit = user->package->commit;
    return node;
}

static void mark_reached(Arena *arena, Node *from, const Node *node) {
    VEC_EACH (edge, node->edges) {
        if (map_get(&from->reached, map_key(edge->node))) continue;
        map_put(arena, &from->reached, map_key(edge->node), edge->node);
        mark_reached(arena, from, edge->node);
    }
}

static bool reaches(const Node *from, const Node *to) {
    return map_get(&from->reached, map_key(to));
}

// Folders may lead back to each other, since they are edited together.
static void refuse_cycles(const Resolver *resolver) {
    for (uint32_t i = resolver->nodes.len; i-- > 0;) {
        const Node *node = resolver->nodes.items[i];
        VEC_EACH (edge, node->edges) {
            if (!edge->node->source.url || !reaches(edge->node, node)) continue;
            Diag *diag =
                diag_error(resolver->context->diags, CODE, edge->span,
                           "the packages form a cycle: `%s` depends on itself", edge->node->package->name);
            if (node != edge->node)
                diag_note(diag, "it leads to `%s`, which asks for it here", node->package->name);
            diag_help(diag, "move what both need into a package of its own");
            return;
        }
    }
}

// A package is known by the name that it gives itself, too.
static void refuse_namesakes(const Resolver *resolver) {
    VEC_EACH (later, resolver->nodes) {
        const char *name = (*later)->file.project.name;
        for (Node **earlier = resolver->nodes.items; name && earlier != later; earlier++) {
            const char *other = (*earlier)->file.project.name;
            if (!other || strcmp(name, other) != 0 || (!(*later)->source.url && !(*earlier)->source.url))
                continue;
            report_two_versions(resolver, *earlier, (*later)->source, (*later)->span);
            return;
        }
    }
}

static void append_all(Arena *arena, StringList *list, StringList more) {
    VEC_EACH (item, more)
        VEC_PUSH(arena, list, *item);
}

// It starts with no capital, so that no module's name is like it.
static const char *unused_label(const Resolver *resolver, const Node *node) {
    char *label = arena_format(resolver->arena, "%.100s", node->package->name ? node->package->name : "main");
    for (char *at = label; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower(*at) : '_';
    for (uint32_t i = 0; i < node->package->index; i++)
        if (strcmp(resolver->nodes.items[i]->package->label, label) == 0)
            return arena_format(resolver->arena, "%s-%u", label, node->package->index);
    return label;
}

static Nearness nearness(const Node *from, const Node *to) {
    if (from == to) return NEAR_SELF;
    VEC_EACH (edge, from->edges)
        if (edge->node == to) return NEAR_DIRECT;
    if (reaches(from, to)) return NEAR_INDIRECT;
    if (from->fence || to->fence) return NEAR_NOT;
    return reaches(to, from) ? NEAR_USER : NEAR_SIBLING;
}

static void gather(const Resolver *resolver, const Node *node, Project *whole) {
    Arena *arena = resolver->arena;
    const Project *own = &node->file.project;
    ProjectPackage part = {node->package, own->sources, own->c_sources};
    node->package->label = unused_label(resolver, node);
    node->package->nearness = ARENA_ARRAY(arena, Nearness, resolver->nodes.len);
    VEC_EACH (other, resolver->nodes) {
        node->package->nearness[(*other)->package->index] = nearness(node, *other);
        if (package_heeds(node->package, (*other)->package))
            append_all(arena, &part.c_flags, (*other)->file.project.c_flags);
    }
    VEC_PUSH(arena, &whole->packages, part);
    VEC_PUSH(arena, &whole->files, own->path);
    append_all(arena, &whole->libraries, own->libraries);
}

Resolution packages_resolve(Context *context, const char *folder, FetchRequest request) {
    Arena *arena = context->arena;
    uint32_t errors = context->diags->errors;
    Resolver resolver = {context, arena, request, folder};
    add_node(&resolver, folder, nullptr, (Span){}, nullptr);
    if (request.updates) read_lock(&resolver);
    for (uint32_t i = 0; i < resolver.nodes.len; i++) {
        Node *node = resolver.nodes.items[i];
        VEC_EACH (dependency, node->file.dependencies) {
            // Nothing is fetched for a project that is refused already.
            if (!dependency->folder && context->diags->errors > errors) continue;
            Node *found = node_for(&resolver, node, dependency);
            if (found) VEC_PUSH(arena, &node->edges, (Edge){found, dependency->span});
        }
    }
    VEC_EACH (node, resolver.nodes)
        mark_reached(arena, *node, *node);
    refuse_cycles(&resolver);
    if (context->diags->errors == errors) refuse_namesakes(&resolver);
    // The lock may still hold the last git package, which has been removed.
    if (request.may_fetch && !resolver.result.uses_git && context->diags->errors == errors
        && file_exists(arena_format(arena, "%s" LOCK_FILE, folder)))
        read_lock(&resolver);
    Project *project = &resolver.result.project;
    *project = resolver.nodes.items[0]->file.project;
    project->libraries = (StringList){};
    VEC_EACH (node, resolver.nodes)
        gather(&resolver, *node, project);
    if (resolver.result.after.len)
        VEC_PUSH(arena, &project->files, arena_format(arena, "%s" LOCK_FILE, folder));
    project->is_broken = context->diags->errors > errors;
    return resolver.result;
}

bool packages_save_lock(Context *context, const Resolution *resolution) {
    Arena *arena = context->arena;
    Text text = lock_text(arena, resolution->after);
    if (text_equal(text, lock_text(arena, resolution->before))) return true;
    const char *path = arena_format(arena, "%s" LOCK_FILE, resolution->project.folder);
    int error = file_write(arena, path, text, false);
    if (error)
        diag_error(context->diags, "lock-file", (Span){}, "cannot write `%s`: %s", path,
                   write_failure(error));
    return !error;
}

Project project_read(Context *context, const char *folder) {
    folder = project_find(context->arena, folder);
    return folder ? packages_resolve(context, folder, (FetchRequest){}).project : (Project){};
}
