#include "check/copies.h"

#include "analysis/entries.h"
#include "analysis/sharing.h"
#include "core/build.h"

static const char *name_of(Arena *arena, const Function *function, const Operand *place) {
    const Var *root = core_var(function, place->var);
    if (!root->name) return "its buffer";
    return arena_format(arena, place->steps.len ? "a buffer in `%s`" : "`%s`", root->name->text);
}

static void explain(Diag *diag, const SharedWrite *shared) {
    diag_label(diag, shared->holder->span, "this is a second owner");
    if (shared->keeper && shared->keeper != shared->write && shared->keeper != shared->holder)
        diag_label(diag, shared->keeper->span,
                   shared->is_stored ? "it is kept here" : "it is still used here");
    diag_help(diag, "finish with the other owner before the write, or keep only the elements that you need");
}

// A cut that only the write itself uses costs no more than the write does.
static bool breaks_unique(const Function *function, const SharedWrite *shared) {
    const Operand *place = &shared->read->args.items[0];
    return core_var(function, place->var)->is_unique && place->steps.len == 0
           && !(shared_write_is_spared(shared) && shared->keeper == shared->write);
}

static void report_copied_entry(Diags *diags, const CopiedEntry *entry) {
    Diag *diag = diag_remark(diags, "copy-in-loop", entry->change->span,
                             "this copies all of the entry each time that the loop comes to it");
    diag_label(diag, entry->lookup->span, "the collection keeps the entry, so this is a second owner");
    diag_help(diag,
              "change it in place: `Map.update &map key initial (\\value -> ...)`, or `&xs[i]` in an array");
}

void check_shared_writes(CoreProgram *program, const Function *function) {
    Arena *arena = arena_create();
    Diags *diags = program->context->diags;
    SharedWriteList writes = shared_writes_find(arena, program, function);
    Map reported = {};
    VEC_EACH (shared, writes) {
        bool is_refused = breaks_unique(function, shared);
        if (!is_refused && (!shared->repeats || shared_write_is_spared(shared))) continue;
        if (map_get(&reported, shared->write->result)) continue;
        map_put(arena, &reported, shared->write->result, shared);
        const char *name = name_of(arena, function, &shared->read->args.items[0]);
        Span span = shared->write->span;
        explain(is_refused
                    ? diag_error(diags, "not-unique", span,
                                 "%s is `unique`, but has a second owner at this write", name)
                    : diag_remark(diags, "copy-in-loop", span,
                                  "this write copies all of %s each time that the loop comes to it", name),
                shared);
    }
    CopiedEntryList entries = copied_entries_find(arena, program, function);
    VEC_EACH (entry, entries) {
        if (!map_get(&reported, entry->change->result)) report_copied_entry(diags, entry);
        map_put(arena, &reported, entry->change->result, entry);
    }
    arena_destroy(arena);
}
