#include "lsp/survey.h"

#include "driver/system/files.h"
#include "lsp/position.h"
#include "syntax/macro.h"
#include "syntax/parse.h"
#include "types/names.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

// The files

static const char *real_path(Arena *arena, const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) ? arena_format(arena, "%s", real) : path;
}

static SurveyFile *file_at(Workspace *workspace, const char *path, Text text) {
    Symbols *symbols = workspace->loader->context->symbols;
    uint64_t key = symbol_of(symbols, path)->id;
    SurveyFile *file = map_get(&workspace->by_path, key);
    if (file) return file;
    Symbol real = symbol_of(symbols, *path == '/' ? real_path(workspace->arena, path) : path);
    file = map_get(&workspace->by_path, real->id);
    if (!file) {
        file = ARENA_NEW(workspace->arena, SurveyFile, path, real->text, text_without_mark(text),
                         workspace->files.len, text_without_mark(text));
        VEC_PUSH(workspace->arena, &workspace->files, file);
    }
    map_put(workspace->arena, &workspace->by_path, key, file);
    map_put(workspace->arena, &workspace->by_path, real->id, file);
    return file;
}

static bool is_module_below(const char *folder, const char *path) {
    if (!has_prefix(path, folder)) return false;
    for (const char *part = path + strlen(folder); isupper((unsigned char)*part) || *part & 0x80; part++)
        if (!(part = strchr(part, '/'))) return true;
    return false;
}

static void add_own(Workspace *workspace, const char *path, StringList folders) {
    Text text = text_of("");
    if (file_exists(path)) file_read(workspace->arena, path, SOURCE_MAX_BYTES, &text);
    SurveyFile *file = file_at(workspace, path, text);
    file->is_own = true;
    VEC_EACH (folder, folders)
        file->is_module |= is_module_below(*folder, path);
}

// Only a folder with a capital can hold modules, and one with a `Main.cinch` is another program.
static void list_neighbours(Arena *arena, const char *folder, StringList *paths) {
    DIR *directory = opendir(folder);
    if (!directory) return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const char *path = arena_format(arena, "%s%s", folder, entry->d_name);
        if (entry->d_name[0] != '.' && path_ends_with(path, ".cinch"))
            VEC_PUSH(arena, paths, path);
        else if (is_module_below(folder, path) && !file_exists(arena_format(arena, "%s/Main.cinch", path)))
            modules_list(arena, arena_format(arena, "%s/", path), paths);
    }
    closedir(directory);
}

// Where the modules are depends on the document's header, and on nothing after it.
static Text header_of(Text text) {
    const char *header =
        has_prefix(text_without_mark(text).bytes, "module ") ? text.bytes : strstr(text.bytes, "\nmodule ");
    return (Text){text.bytes, header ? (size_t)(strchrnul(header + 1, '\n') - text.bytes) : 0};
}

Workspace *survey_open(const Task *task) {
    const Loader *loader = &workspace_open(task, header_of(task->document->text))->loader;
    Arena *arena = loader->context->arena;
    Workspace *workspace = ARENA_NEW(arena, Workspace, task, arena, loader);
    for (const Document *open = task->documents; open; open = open->next)
        file_at(workspace, open->path, open->text)->is_draft = true;
    workspace->document = file_at(workspace, task->document->path, task->document->text);
    if (loader->library) return workspace;
    const Project *project = &loader->project;
    StringList paths = {}, folders = project->path ? project->sources : loader->folders;
    VEC_UNSHARE(arena, &folders);
    if (project->tests) VEC_PUSH(arena, &folders, project->tests);
    if (project->path) {
        paths = project_modules(arena, project);
        modules_list(arena, project->folder, &paths);
    } else if (*task->document->path == '/') {
        list_neighbours(arena, folders.items[0], &paths);
    }
    add_own(workspace, task->document->path, folders);
    VEC_EACH (path, paths)
        add_own(workspace, *path, folders);
    // A new file may not have been saved yet.
    for (const Document *open = task->documents; open; open = open->next)
        VEC_EACH (folder, folders)
            if (**folder && is_module_below(*folder, open->path) && !file_exists(open->path))
                add_own(workspace, open->path, folders);
    return workspace;
}

bool survey_cursor(const Workspace *workspace, Token *token, Spot *spot) {
    const Task *task = workspace->task;
    Text text = task->document->text;
    size_t offset;
    if (!position_offset(text, json_object_get(task->params, "position"), &offset)) return false;
    Context *context = workspace->loader->context;
    if (!workspace_token(context, source_add(context->sources, task->document->path, text, false), text,
                         offset, token)
        || !token_has_symbol(token->kind))
        return false;
    *spot = (Spot){workspace->document, token->end - token->symbol->len};
    return true;
}

int spot_compare(Spot left, Spot right) {
    int order = compare_numbers(left.file ? left.file->index + 1 : 0, right.file ? right.file->index + 1 : 0);
    return order ? order : compare_numbers(left.offset, right.offset);
}

json_t *sighting_location(const Workspace *workspace, const Sighting *sighting) {
    return workspace_location(workspace->task, sighting->context, sighting->mention.span);
}

// One program

typedef struct {
    Workspace *workspace;
    Survey *survey;
    bool is_in_macro;
    Context *context;
    Mentions *mentions;
    Map reaching; // From a module's source to itself if it can reach the meaning, or else to this map.
} Pass;

static Spot spot_of(const Pass *pass, Span span) {
    if (!span.source) return (Spot){};
    const Source *source = source_get(pass->context->sources, span.source);
    return (Spot){file_at(pass->workspace, source->path, source->text), span.start};
}

static SurveyFile *file_of(const Pass *pass, SourceId source) {
    return spot_of(pass, (Span){source}).file;
}

static bool holds(const SurveyFile *file, const char *word) {
    return memmem(file->earlier.bytes, file->earlier.len, word, strlen(word));
}

// A module that passes names on may come to offer two alike, though it spells neither.
static bool is_concerned(const Survey *survey, const SurveyFile *file) {
    return holds(file, survey->names[0])
           || (survey->names[1] && (holds(file, survey->names[1]) || holds(file, "pub import")));
}

static Sighting sighting_of(const Pass *pass, const Mention *mention) {
    return (Sighting){*mention, pass->context, spot_of(pass, mention->span),
                      spot_of(pass, mention->declared)};
}

// In `Point { x }` the name is both a field and a variable, and means the variable.
static void find_sought(const Pass *pass) {
    Survey *survey = pass->survey;
    VEC_EACH (module, pass->mentions->program->modules)
        if (file_of(pass, (*module)->source) == survey->cursor.file)
            mentions_check(pass->mentions, *module,
                           (Span){(*module)->source, survey->cursor.offset, survey->cursor.offset});
    int best = -1;
    VEC_EACH (mention, pass->mentions->found) {
        if (!mention->is_written || mention->span.start != survey->cursor.offset) continue;
        Sighting sighting = sighting_of(pass, mention);
        // A refinement sees a field as a variable that is declared where the field is.
        int rank = mention->kind != MENTION_FIELD ? 1 : mention->is_declaring ? 2 : 0;
        if (sighting.spot.file != survey->cursor.file || rank <= best) continue;
        survey->sought = sighting;
        best = rank;
    }
    VEC_EACH (mention, pass->mentions->found)
        if (best >= 0 && mention->kind == MENTION_FIELD
            && spot_compare(spot_of(pass, mention->declared), survey->sought.meaning) == 0)
            survey->sought.mention.kind = MENTION_FIELD;
}

static bool reaches(Pass *pass, const Module *module) {
    const SurveyFile *home = pass->survey->sought.meaning.file;
    if (!home || file_of(pass, module->source) == home) return true;
    const Mention *sought = &pass->survey->sought.mention;
    if (source_get(pass->survey->sought.context->sources, sought->declared.source)->standard) return true;
    if (sought->kind == MENTION_LOCAL) return false;
    const void *known = map_get(&pass->reaching, module->source);
    if (known) return known == module;
    map_put(pass->context->arena, &pass->reaching, module->source, &pass->reaching);
    VEC_EACH (import, module->imports) {
        if ((*import)->standard || !reaches(pass, *import)) continue;
        map_put(pass->context->arena, &pass->reaching, module->source, module);
        return true;
    }
    return false;
}

static void note_error(const Pass *pass, const Map *examined) {
    VEC_EACH (diag, pass->context->diags->items) {
        Span span = (*diag)->primary.span;
        if (pass->survey->error || (*diag)->severity != SEVERITY_ERROR) continue;
        const SurveyFile *file = spot_of(pass, span).file;
        if (!file)
            pass->survey->error = (*diag)->message;
        else if (!examined || map_get(examined, file->index))
            pass->survey->error = arena_format(
                pass->workspace->arena, "%s:%u: %s", basename(file->path),
                source_position(pass->context->sources, span.source, span.start).line, (*diag)->message);
    }
}

static bool is_mentioned(const Pass *pass, Spot spot) {
    VEC_EACH (mention, pass->mentions->found)
        if (mention->span.start == spot.offset && file_of(pass, mention->span.source) == spot.file)
            return true;
    return false;
}

// A template is checked only where its macro is used.
static void note_macros(const Pass *pass, const Module *module) {
    Symbol name = pass->mentions->symbols[0];
    VEC_EACH (macro, module->scope->ast->macros)
        VEC_EACH (step, (*macro)->steps)
            for (const Token *token = step->template.first; token != step->template.end; token++)
                if (token_has_symbol(token->kind) && token->symbol == name
                    && !is_mentioned(pass, (Spot){file_of(pass, module->source), token->end - name->len}))
                    pass->survey->macro = (*macro)->name;
}

// An error in what a module imports may hide a mention in it.
static void mark_imports(const Pass *pass, Map *examined, const Module *module) {
    const SurveyFile *file = file_of(pass, module->source);
    if (module->standard || map_get(examined, file->index)) return;
    map_put(pass->context->arena, examined, file->index, file);
    VEC_EACH (import, module->imports)
        mark_imports(pass, examined, *import);
}

static void examine(Pass *pass, Loader *loader, const AstModule *root) {
    Survey *survey = pass->survey;
    Symbols *symbols = pass->context->symbols;
    pass->mentions = mentions_declare(pass->context, pass->workspace->task->options->target, root,
                                      loader_interface(loader), symbol_of(symbols, survey->names[0]),
                                      survey->names[1] ? symbol_of(symbols, survey->names[1]) : nullptr);
    if (!survey->sought.context) find_sought(pass);
    if (survey->first) survey->sought = survey->first->sought;
    if (!survey->sought.context) {
        note_error(pass, nullptr);
        return;
    }
    const Program *program = pass->mentions->program;
    // A variable's mentions lie in the definition that has been checked already, unless a macro declares it.
    const Mention *sought = &survey->sought.mention;
    bool is_done =
        sought->kind == MENTION_LOCAL && !span_expansion(survey->sought.context->sources, sought->span);
    Map examined = {};
    Vec(const Module *) chosen = {};
    VEC_EACH (module, program->modules) {
        if (((*module)->standard && *module != program->root) || !reaches(pass, *module)) continue;
        if (!is_concerned(survey, file_of(pass, (*module)->source))
            && !(*module)->scope->ast->uses_imported_macros)
            continue;
        VEC_PUSH(pass->context->arena, &chosen, *module);
        mark_imports(pass, &examined, *module);
        if (!is_done) mentions_check(pass->mentions, *module, (Span){(*module)->source, 0, UINT32_MAX});
    }
    VEC_EACH (module, chosen)
        if (!is_done) note_macros(pass, *module);
    note_error(pass, &examined);
    VEC_EACH (mention, pass->mentions->found) {
        Sighting sighting = sighting_of(pass, mention);
        if (map_get(&examined, sighting.spot.file->index) || sighting.spot.file == survey->cursor.file)
            VEC_PUSH(pass->workspace->arena, &survey->sightings, sighting);
    }
}

// All the programs

static DraftList drafts_of(const Workspace *workspace) {
    DraftList drafts = {};
    VEC_EACH (file, workspace->files)
        if ((*file)->is_draft) VEC_PUSH(workspace->arena, &drafts, (Draft){(*file)->path, (*file)->text});
    return drafts;
}

static bool is_candidate(const Pass *pass, const SurveyFile *file) {
    if (file == pass->survey->cursor.file) return true;
    if (pass->survey->is_local) return false;
    // A macro may write the name for a file that does not hold it.
    return file->is_own && (is_concerned(pass->survey, file) || (pass->is_in_macro && holds(file, "#[")));
}

// The modules share one program, under a root that imports them all.
static void examine_modules(Pass pass) {
    const Workspace *workspace = pass.workspace;
    Context *context = pass.context = context_create();
    Loader *loader = ARENA_NEW(context->arena, Loader);
    loader_open_project(loader, context, workspace->loader->project);
    loader->drafts = drafts_of(workspace);
    if (!loader->project.path) loader->folders = workspace->loader->folders;
    Buffer root = {.arena = context->arena};
    buffer_string(&root, "module Cinch.Workspace where\n");
    VEC_EACH (file, workspace->files) {
        const AstModule *module;
        Symbol name;
        if (!(*file)->is_module || !is_candidate(&pass, *file)) continue;
        int error = loader_add(loader, (*file)->path, &module, &name);
        if (error)
            pass.survey->error = arena_format(context->arena, "%s: %s", (*file)->path, strerror(error));
        else
            buffer_format(&root, "import qualified %s\n", name->text);
    }
    examine(&pass, loader,
            parse_module(context, source_add(context->sources, "", buffer_text(&root), false)));
}

static void examine_alone(Pass pass, const SurveyFile *file) {
    pass.context = context_create();
    Loader *loader = ARENA_NEW(pass.context->arena, Loader);
    if (workspace_load(loader, pass.context, file->path, drafts_of(pass.workspace)) == 0)
        examine(&pass, loader, loader->root);
}

static int compare_sightings(const void *left, const void *right) {
    const Sighting *one = left, *other = right;
    int order = spot_compare(one->spot, other->spot);
    if (!order) order = spot_compare(one->meaning, other->meaning);
    if (!order) order = (int)other->mention.is_written - (int)one->mention.is_written;
    if (!order) order = (other->mention.fixture != nullptr) - (one->mention.fixture != nullptr);
    return order ? order : (int)other->mention.is_declaring - (int)one->mention.is_declaring;
}

void survey_run(Workspace *workspace, Survey *survey) {
    Pass pass = {workspace, survey};
    survey->is_local = survey->first && survey->first->is_local;
    VEC_EACH (file, workspace->files)
        pass.is_in_macro |= is_concerned(survey, *file) && holds(*file, "pub macro ");
    if (workspace->loader->project.is_broken) survey->error = PROJECT_FILE " has an error";
    const SurveyFile *document = workspace->document;
    if (!document->is_module) examine_alone(pass, document);
    if (document->is_module
        || (survey->sought.context && survey->sought.mention.kind != MENTION_LOCAL && document->is_own))
        examine_modules(pass);
    if (!survey->sought.context) return;
    survey->is_local = survey->sought.mention.kind == MENTION_LOCAL && !pass.is_in_macro;
    VEC_EACH (file, workspace->files)
        if (!(*file)->is_module && *file != document && is_candidate(&pass, *file))
            examine_alone(pass, *file);
    VEC_SORT(survey->sightings, compare_sightings);
    SightingList distinct = {};
    VEC_EACH (it, survey->sightings)
        if (!distinct.len || spot_compare(it->spot, VEC_LAST(distinct).spot)
            || spot_compare(it->meaning, VEC_LAST(distinct).meaning))
            VEC_PUSH(workspace->arena, &distinct, *it);
    survey->sightings = distinct;
}
