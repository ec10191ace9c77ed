// A program checks only the part of the library that it uses, so this checks all of it.
#include "driver/standard.h"
#include "driver/loader.h"
#include "report/diagnostics.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

static void check_library(const Target *target) {
    Context *context = context_create();
    Loader loader;
    assert_int_equal(loader_open(&loader, context, "/dev/null"), 0);
    Program *program = program_declare(context, target, loader.root, loader_interface(&loader));
    program_check_bodies(program);
    const char *name;
    for (size_t i = 0; (name = standard_module_name(context->arena, i)); i++)
        assert_non_null(program_standard_module(program, symbol_intern(context->symbols, text_of(name))));
    Buffer report = {.arena = context->arena};
    diagnostics_text(&report, context, false);
    fputs(buffer_text(&report).bytes, stderr);
    assert_int_equal(report.len, 0);
    context_destroy(context);
}

static void every_module_is_well_typed(void **) {
    check_library(target_find("x86-64"));
}

static void every_module_is_well_typed_with_narrow_pointers(void **) {
    check_library(target_find("wasm32"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_module_is_well_typed),
        cmocka_unit_test(every_module_is_well_typed_with_narrow_pointers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
