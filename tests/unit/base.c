#include "base/context.h"
#include "base/map.h"
#include "base/suggest.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static int set_up(void **state) {
    *state = context_create();
    return 0;
}

static int tear_down(void **state) {
    context_destroy(*state);
    return 0;
}

static void arena_blocks_are_zeroed_aligned_and_apart(void **state) {
    Context *context = *state;
    for (size_t size = 1; size < 4 << 20; size = size * 3 + 1) {
        unsigned char *block = arena_alloc(context->arena, size);
        assert_int_equal((uintptr_t)block % alignof(max_align_t), 0);
        assert_int_equal(block[0] | block[size / 2] | block[size - 1], 0);
        memset(block, 0xFF, size);
    }
}

static void formatting_has_no_length_limit(void **state) {
    Context *context = *state;
    for (int width = 254; width < 259; width++)
        assert_int_equal(strlen(arena_format(context->arena, "%*d", width, 7)), width);

    Buffer buffer = {.arena = context->arena};
    assert_string_equal(buffer_text(&buffer).bytes, "");
    buffer_repeat(&buffer, '-', 1000);
    buffer_format(&buffer, "%s=%d", "x", 42);
    assert_string_equal(buffer_text(&buffer).bytes + 999, "-x=42");
}

static void vectors_keep_their_items_as_they_grow(void **state) {
    Context *context = *state;
    Vec(int) numbers = {};
    for (int i = 1; i <= 1000; i++)
        VEC_PUSH(context->arena, &numbers, i);
    assert_int_equal(VEC_POP(&numbers), 1000);

    int sum = 0;
    VEC_EACH (number, numbers) {
        sum += *number;
    }
    assert_int_equal(sum, 499500);
}

static void maps_find_replace_and_miss(void **state) {
    Context *context = *state;
    static const char values[1000];
    Map map = {};
    assert_null(map_get(&map, 0));
    for (uint32_t i = 0; i < sizeof values; i++)
        map_put(context->arena, &map, map_key_pair(i, 0), &values[i]);
    map_put(context->arena, &map, map_key_pair(1, 0), nullptr);

    assert_int_equal(map.len, sizeof values);
    assert_null(map_get(&map, 1));
    for (uint32_t i = 0; i < sizeof values; i++)
        assert_ptr_equal(map_get(&map, map_key_pair(i, 0)), i == 1 ? nullptr : &values[i]);
}

static void equal_names_are_one_symbol(void **state) {
    Context *context = *state;
    Symbol name = symbol_of(context->symbols, "map");
    assert_ptr_equal(name, symbol_intern(context->symbols, (Text){"mapIO", 3}));
    assert_ptr_not_equal(name, symbol_of(context->symbols, "mapIO"));
    assert_true(symbol_is(name, "map"));
    assert_false(symbol_is(name, "ma"));
}

static void columns_count_code_points(void **state) {
    Context *context = *state;
    const Source *source = source_add(context->sources, "A.cinch", text_of("\xEF\xBB\xBFone\r\né漢x"), false);
    Position position = source_position(context->sources, source->id, 10);
    assert_int_equal(position.line, 2);
    assert_int_equal(position.column, 3);
    assert_true(text_equal(source_line(context->sources, source->id, 1), text_of("one")));
    assert_true(text_equal(source_line(context->sources, source->id, 2), text_of("é漢x")));
}

static void only_errors_are_counted(void **state) {
    Context *context = *state;
    diag_warning(context->diags, "a", (Span){}, "first");
    Diag *error = diag_error(context->diags, "b", (Span){}, "%d of them", 2);
    diag_suggest(error, (Span){}, nullptr);
    diag_suggest(error, (Span){}, "width");
    assert_int_equal(context->diags->items.len, 2);
    assert_int_equal(context->diags->errors, 1);
    assert_string_equal(error->message, "2 of them");
    assert_int_equal(error->fixes.len, 1);
}

static void suggestions_are_near_or_absent(void **) {
    Suggestion suggestion = {.wanted = "widht"};
    suggestion_offer(&suggestion, "colour");
    assert_null(suggestion.best);
    suggestion_offer(&suggestion, "widths");
    suggestion_offer(&suggestion, "width");
    assert_string_equal(suggestion.best, "width");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_blocks_are_zeroed_aligned_and_apart),
        cmocka_unit_test(formatting_has_no_length_limit),
        cmocka_unit_test(vectors_keep_their_items_as_they_grow),
        cmocka_unit_test(maps_find_replace_and_miss),
        cmocka_unit_test(equal_names_are_one_symbol),
        cmocka_unit_test(columns_count_code_points),
        cmocka_unit_test(only_errors_are_counted),
        cmocka_unit_test(suggestions_are_near_or_absent),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
