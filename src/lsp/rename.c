// References, and renaming.
//
// A rename is tried before it is offered: the edited files are checked, and each mention of the old name or
// the new must mean what it meant.
#include "lsp/jobs.h"

#include "lsp/position.h"
#include "lsp/survey.h"
#include "report/json.h"

#include <string.h>

typedef struct {
    const Sighting *sighting;
    const char *text;
    uint32_t start, end;         // In the old text.
    uint32_t new_start, new_end; // In the new.
} Edit;

typedef Vec(Edit) EditList;

typedef struct {
    Workspace *workspace;
    Arena *arena;
    Token token;
    const char *old, *new;
    Survey before;
    uint32_t file_count;
    EditList *edits; // For each file.
} Renaming;

static bool is_sought(const Survey *survey, const Sighting *sighting) {
    return spot_compare(sighting->meaning, survey->sought.meaning) == 0
           && symbol_is(sighting->mention.symbol, survey->names[0]);
}

// False if there is no name at the cursor.
static bool start(Renaming *renaming, const Task *task, const char *new) {
    Workspace *workspace = survey_open(task);
    *renaming = (Renaming){workspace, workspace->arena, .new = new};
    if (!survey_cursor(workspace, &renaming->token, &renaming->before.cursor)) return false;
    renaming->before.names[0] = renaming->old = renaming->token.symbol->text;
    renaming->before.names[1] = new;
    survey_run(workspace, &renaming->before);
    return true;
}

json_t *job_references(const Task *task) {
    Renaming renaming;
    const Survey *survey = &renaming.before;
    if (!start(&renaming, task, nullptr) || !survey->sought.context) return json_null();
    bool declarations =
        json_is_true(json_object_get(json_object_get(task->params, "context"), "includeDeclaration"));
    json_t *locations = json_array();
    bool has_declaration = !survey->sought.meaning.file;
    VEC_EACH (sighting, survey->sightings) {
        if (!is_sought(survey, sighting) || !sighting->mention.is_written) continue;
        has_declaration |= spot_compare(sighting->spot, sighting->meaning) == 0;
        if (declarations || !sighting->mention.is_declaring)
            json_array_append_new(locations, sighting_location(renaming.workspace, sighting));
    }
    json_t *declaration =
        declarations && !has_declaration
            ? workspace_location(task, survey->sought.context, survey->sought.mention.declared)
            : nullptr;
    if (json_is_object(declaration)) json_array_insert_new(locations, 0, declaration);
    return locations;
}

// What rules a rename out

// Null unless the name could be given no other.
static const char *obstacle(const Renaming *renaming) {
    const Survey *survey = &renaming->before;
    if (survey->error)
        return arena_format(renaming->arena, "an error may hide some of its uses: %s", survey->error);
    if (!survey->sought.context) return "it is no variable, function, type, constructor or field";
    if (!survey->sought.meaning.file || !survey->sought.meaning.file->is_own)
        return "it is declared outside this project";
    if (survey->sought.mention.kind == MENTION_GLOBAL && strcmp(renaming->old, "main") == 0)
        return "a program starts there";
    if (survey->macro)
        return arena_format(renaming->arena,
                            "the macro `%s` has that name where no use of it shows what it means",
                            survey->macro);
    VEC_EACH (sighting, survey->sightings) {
        if (!is_sought(survey, sighting)) continue;
        if (sighting->mention.fixture) return sighting->mention.fixture;
        if (!sighting->spot.file->is_own) return "a file outside this project uses it";
    }
    return nullptr;
}

static json_t *refusal(const Renaming *renaming, const char *reason) {
    return job_refusal(arena_format(renaming->arena, "cannot rename `%s`: %s", renaming->old, reason));
}

static const Token *tokens_of(Text text) {
    Context *context = context_create();
    const Source *source = source_add(context->sources, "", text, false);
    return lex(context, context->arena, source->id, source->text, &(SpanList){});
}

static const char *fault_of_name(const Renaming *renaming) {
    const Token *token = tokens_of(text_of(renaming->new));
    TokenKind kind = renaming->token.kind;
    if (token->kind != kind || token->qualifier || !symbol_is(token->symbol, renaming->new))
        return kind == TOKEN_OPERATOR ? "the new name must be an operator that is not reserved"
               : kind == TOKEN_UPPER
                   ? "the new name must be one word that starts with a capital"
                   : "the new name must be one word that is not reserved, and starts with no capital";
    if (renaming->before.sought.mention.kind == MENTION_GLOBAL && strcmp(renaming->new, "main") == 0)
        return "a program would start at `main`";
    return nullptr;
}

// The edits

// `Point { x }` stands for `Point { x = x }`, and only one of the two changes.
static const char *replacement(const Renaming *renaming, const Sighting *sighting) {
    const SightingList *all = &renaming->before.sightings;
    const Sighting *beside[] = {sighting > all->items ? sighting - 1 : nullptr,
                                sighting < &VEC_LAST(*all) ? sighting + 1 : nullptr};
    bool is_field = sighting->mention.kind == MENTION_FIELD;
    for (int i = 0; i < 2; i++)
        if (beside[i] && spot_compare(beside[i]->spot, sighting->spot) == 0 && beside[i]->mention.is_written
            && (beside[i]->mention.kind == MENTION_FIELD) != is_field)
            return arena_format(renaming->arena, "%s = %s", is_field ? renaming->new : renaming->old,
                                is_field ? renaming->old : renaming->new);
    return renaming->new;
}

static void plan_edits(Renaming *renaming) {
    renaming->file_count = renaming->workspace->files.len;
    renaming->edits = ARENA_ARRAY(renaming->arena, EditList, renaming->file_count);
    VEC_EACH (sighting, renaming->before.sightings) {
        if (!sighting->mention.is_written || !is_sought(&renaming->before, sighting)) continue;
        EditList *edits = &renaming->edits[sighting->spot.file->index];
        Edit edit = {sighting, replacement(renaming, sighting), sighting->mention.span.start,
                     sighting->mention.span.end};
        edit.new_start =
            edits->len ? edit.start - VEC_LAST(*edits).end + VEC_LAST(*edits).new_end : edit.start;
        edit.new_end = edit.new_start + (uint32_t)strlen(edit.text);
        VEC_PUSH(renaming->arena, edits, edit);
    }
}

static Text edited(Arena *arena, Text text, EditList edits) {
    Buffer out = {.arena = arena};
    uint32_t copied = 0;
    VEC_EACH (edit, edits) {
        buffer_append(&out, (Text){text.bytes + copied, edit->start - copied});
        buffer_string(&out, edit->text);
        copied = edit->end;
    }
    buffer_append(&out, (Text){text.bytes + copied, text.len - copied});
    return buffer_text(&out);
}

// Takes an offset to the new text, or back from it. One within an edit goes to its start.
static uint32_t moved(EditList edits, uint32_t offset, bool back) {
    uint32_t low = 0, high = edits.len;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if ((back ? edits.items[middle].new_start : edits.items[middle].start) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0) return offset;
    const Edit *edit = &edits.items[low - 1];
    if (back) return offset < edit->new_end ? edit->start : offset - edit->new_end + edit->end;
    return offset < edit->end ? edit->new_start : offset - edit->end + edit->new_end;
}

static Spot moved_back(const Renaming *renaming, Spot spot) {
    if (spot.file && spot.file->index < renaming->file_count)
        spot.offset = moved(renaming->edits[spot.file->index], spot.offset, true);
    return spot;
}

// Trying them

static const char *place_of(const Renaming *renaming, const SurveyFile *file, uint32_t offset) {
    uint32_t line = 1;
    for (uint32_t at = 0; at < offset && at < file->earlier.len; at++)
        line += file->earlier.bytes[at] == '\n';
    return arena_format(renaming->arena, "%s:%u", basename(file->path), line);
}

// A block that opens after the name moves with it, while its later lines stay. Null, or the first token of a
// block that would gain or lose one.
static const Token *shifted_block(Text old, Text new, EditList edits) {
    if (!edits.len) return nullptr;
    const Token *before = tokens_of(old), *after = tokens_of(new);
    for (const Token *token = before; token->kind != TOKEN_END; token++) {
        const Token *first = token + 1;
        if (!token_opens_block(token) || first->starts_line || first->kind == TOKEN_LEFT_BRACE) continue;
        while (after->kind != TOKEN_END && after->start < moved(edits, first->start, false))
            after++;
        for (const Token *later = first; later->kind != TOKEN_END && after->column != first->column;
             later++) {
            if (!later->starts_line) continue;
            if (compare_numbers(later->column, first->column)
                != compare_numbers(later->column, after->column))
                return first;
            if (later->column < first->column) break;
        }
    }
    return nullptr;
}

static int compare_meanings(const void *left, const void *right) {
    const Sighting *one = left, *other = right;
    int order = spot_compare(one->spot, other->spot);
    return order ? order : spot_compare(one->meaning, other->meaning);
}

// Null, or the first mention that only one of the surveys has.
static const Sighting *first_difference(SightingList before, SightingList after) {
    for (uint32_t i = 0; i < before.len || i < after.len; i++) {
        int order = i == before.len  ? 1
                    : i == after.len ? -1
                                     : compare_meanings(&before.items[i], &after.items[i]);
        if (order) return order < 0 ? &before.items[i] : &after.items[i];
    }
    return nullptr;
}

static const char *try_edits(const Renaming *renaming) {
    Workspace *workspace = renaming->workspace;
    for (uint32_t i = 0; i < renaming->file_count; i++) {
        SurveyFile *file = workspace->files.items[i];
        if (!renaming->edits[i].len) continue;
        Text text = edited(renaming->arena, file->text, renaming->edits[i]);
        const Token *block = shifted_block(file->text, text, renaming->edits[i]);
        if (block)
            return arena_format(renaming->arena,
                                "the block at %s would no longer line up; start it on a line of its own",
                                place_of(renaming, file, block->start));
        file->text = text;
        file->is_draft = true;
    }
    Spot cursor = renaming->before.cursor;
    Survey after = {{renaming->old, renaming->new},
                    {cursor.file, moved(renaming->edits[cursor.file->index], cursor.offset, false)},
                    .first = &renaming->before};
    survey_run(workspace, &after);
    if (after.error)
        return arena_format(renaming->arena, "`%s` would be an error at %s", renaming->new, after.error);
    VEC_EACH (sighting, after.sightings) {
        sighting->spot = moved_back(renaming, sighting->spot);
        sighting->meaning = moved_back(renaming, sighting->meaning);
    }
    VEC_SORT(after.sightings, compare_meanings);
    const Sighting *changed = first_difference(renaming->before.sightings, after.sightings);
    if (!changed) return nullptr;
    return arena_format(renaming->arena, "with `%s`, the name at %s would mean something else", renaming->new,
                        place_of(renaming, changed->spot.file, changed->spot.offset));
}

static json_t *edits_json(const Renaming *renaming) {
    json_t *changes = json_object();
    for (uint32_t i = 0; i < renaming->file_count; i++)
        VEC_EACH (edit, renaming->edits[i]) {
            json_t *location = sighting_location(renaming->workspace, edit->sighting);
            const char *uri = json_string_value(json_object_get(location, "uri"));
            if (!json_object_get(changes, uri)) json_object_set_new(changes, uri, json_array());
            json_array_append_new(json_object_get(changes, uri),
                                  json_pack("{s:O, s:o}", "range", json_object_get(location, "range"),
                                            "newText", json_text(edit->text)));
        }
    return json_pack("{s:o}", "changes", changes);
}

json_t *job_prepare_rename(const Task *task) {
    Renaming renaming;
    if (!start(&renaming, task, nullptr)) return json_null();
    const char *reason = obstacle(&renaming);
    if (reason) return refusal(&renaming, reason);
    return json_object_get(sighting_location(renaming.workspace, &renaming.before.sought), "range");
}

json_t *job_rename(const Task *task) {
    const json_t *given = json_object_get(task->params, "newName");
    const char *new = json_string_value(given);
    if (!new || !*new || strlen(new) != json_string_length(given))
        return job_refusal("the new name is missing");
    Renaming renaming;
    if (!start(&renaming, task, new)) return job_refusal("there is no name here");
    const char *reason = obstacle(&renaming);
    if (!reason) reason = fault_of_name(&renaming);
    if (reason) return refusal(&renaming, reason);
    if (strcmp(new, renaming.old) == 0) return json_null();
    plan_edits(&renaming);
    reason = try_edits(&renaming);
    return reason ? refusal(&renaming, reason) : edits_json(&renaming);
}
