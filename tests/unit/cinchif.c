// A cached record is distrusted if a warning in it could not be shown.
#include "driver/cache/cinchif.h"
#include "base/context.h"

#include <setjmp.h>

#include <cmocka.h>

static bool reads_back(Severity severity, uint32_t start, uint32_t end) {
    Context *context = context_create();
    const Source *source = source_add(context->sources, "Main.cinch", text_of("x = 1\n"), false);
    Diag warning = {context->arena, severity, "code", "message", {{source->id, start, end}}};
    Record record = {{"", "", "", "", ""}, .warnings = {(Diag *[]){&warning}, 1}};
    Text text = cinchif_text(context->arena, &record, text_of(""));
    bool is_read = cinchif_parse(context->arena, text, source, &record);
    context_destroy(context);
    return is_read;
}

static void warnings_are_checked(void **) {
    assert_true(reads_back(SEVERITY_WARNING, 4, 6));
    assert_false(reads_back(SEVERITY_WARNING, 4, 7));
    assert_false(reads_back(SEVERITY_WARNING, 5, 4));
    assert_false(reads_back(SEVERITY_ERROR, 4, 6));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(warnings_are_checked)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
