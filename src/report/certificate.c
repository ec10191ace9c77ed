#include "report/certificate.h"

#include "base/digest.h"
#include "prove/vector.h"
#include "report/printable.h"
#include "report/table.h"

#include <stdlib.h>
#include <string.h>

static const char FORMAT[] = "; cinch certificate ", HEADING[] = "; cinch certificate 1 ";
static const char QUERY_START[] = "\n; query ", QUERY_END[] = "\n(reset)\n";
static const char MODEL[] = "\n; model ";

// A line break in a file's name must not end the comment.
static void write_basis(Buffer *out, ProofReport report, const char *relation, const Definition *definition) {
    const char *name = definition_qualified_name(out->arena, definition);
    buffer_format(out, "; %s %s %s\n", relation, printable(out->arena, name),
                  definition_digest(report, definition));
}

static void write_claim(Buffer *out, ProofReport report, const Claim *claim) {
    Arena *arena = out->arena;
    buffer_byte(out, '\n');
    write_basis(out, report, "claim", claim->definition);
    VEC_EACH (other, claim->rests_on)
        write_basis(out, report, (*other)->verdict == VERDICT_ASSUMED ? "assumes" : "cites",
                    (*other)->definition);
    VEC_EACH (definition, claim->unfolded)
        write_basis(out, report, "unfolds", *definition);
    VEC_EACH (model, claim->models)
        buffer_format(out, "%s%d %s\n", MODEL + 1, VECTOR_MODELS_VERSION, primitive_info(*model)->name);
    VEC_EACH (obligation, claim->obligations) {
        const char *place = place_text(arena, report.program->context->sources, obligation->span);
        const char *subject = printable(arena, arena_format(arena, "%s: %s", place, obligation->what));
        if (obligation->script.len)
            buffer_format(out, "; query %s\n%s(reset)\n", subject, obligation->script.bytes);
        else
            buffer_format(out, "; by simplification alone %s\n", subject);
    }
}

Text certificate_write(ProofReport report) {
    Arena *arena = report.program->context->arena;
    Buffer body = {.arena = arena};
    buffer_format(&body, "; compiler cinch %s\n; solver %s\n; target %s\n", CINCH_VERSION,
                  prove_solver_version(arena), report.program->target->name);
    ClaimList claims = claims_listed(report);
    VEC_EACH (claim, claims)
        if ((*claim)->verdict == VERDICT_PROVED && !(*claim)->is_inherited)
            write_claim(&body, report, *claim);
    return text_of(
        arena_format(arena, "%s%s\n%s", HEADING, digest_of(arena, buffer_text(&body)), body.bytes));
}

// As it was written, whatever an editor or a checkout has made of its line endings.
static Text with_plain_lines(Arena *arena, Text file) {
    Buffer plain = {.arena = arena};
    for (size_t i = strncmp(file.bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; i < file.len; i++)
        if (file.bytes[i] != '\r') buffer_byte(&plain, file.bytes[i]);
    if (plain.len && plain.bytes[plain.len - 1] != '\n') buffer_byte(&plain, '\n');
    return buffer_text(&plain);
}

const char *certificate_read(Arena *arena, Text file, CertifiedQueryList *queries, long *models) {
    static const char DAMAGED[] = "it is not as it was written";
    file = with_plain_lines(arena, file);
    if (!has_prefix(file.bytes, FORMAT)) return "it is not a certificate";
    if (!has_prefix(file.bytes, HEADING)) return "it is of a later version";
    size_t first_line = strlen(HEADING) + DIGEST_DIGITS + 1;
    if (file.len < first_line) return DAMAGED;
    Text body = {file.bytes + first_line, file.len - first_line};
    if (memcmp(file.bytes + strlen(HEADING), digest_of(arena, body), DIGEST_DIGITS) != 0) return DAMAGED;

    const char *model = strstr(body.bytes, MODEL);
    *models = model ? strtol(model + strlen(MODEL), nullptr, 10) : VECTOR_MODELS_VERSION;
    if (*models < 1 || *models > VECTOR_MODELS_VERSION)
        return "it rests on another version of the vector instructions' models";

    for (const char *at = body.bytes; (at = strstr(at, QUERY_START));) {
        const char *subject = at + strlen(QUERY_START), *script = strchrnul(subject, '\n');
        at = strstr(script, QUERY_END);
        if (!at) return DAMAGED;
        VEC_PUSH(arena, queries,
                 (CertifiedQuery){arena_format(arena, "%.*s", (int)(script - subject), subject),
                                  {script, (size_t)(at - script)}});
    }
    return nullptr;
}
