// The verifier of ownership accepts what the compiler makes, and finds each fault that is planted in it.
#include "core/build.h"
#include "core/verify_ownership.h"
#include "driver/pipeline.h"
#include "syntax/parse.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

// Nodes that are taken apart and reused, flat values, slots, loops, a static and a region.
static const char PROGRAM[] = "data Tree = Leaf | Node Tree String Tree\n"
                              "data Either = Left String | Right (List Int) String\n"
                              "static var last :: String = \"\"\n"
                              "insert :: String -> Tree -> Tree\n"
                              "insert key Leaf = Node Leaf key Leaf\n"
                              "insert key (Node left here right)\n"
                              "  | key < here = Node (insert key left) here right\n"
                              "  | otherwise  = Node left here (insert key right)\n"
                              "depth :: Tree -> Int\n"
                              "depth Leaf = 0\n"
                              "depth (Node left _ _) = depth left + 1\n"
                              "depthOfOne :: String -> Int\n"
                              "depthOfOne key = depth (insert key Leaf)\n"
                              "twice :: String -> (String, String)\n"
                              "twice text = (text, text)\n"
                              "label :: Either -> Either -> String\n"
                              "label (Left text) _ = text\n"
                              "label (Right _ text) other = text ++ label other (Left text)\n"
                              "longest :: Slice String -> String\n"
                              "longest texts = do\n"
                              "  var best = texts[0]\n"
                              "  for text in texts do\n"
                              "    if String.length text > String.length best then best := text ++ \"!\"\n"
                              "  best\n"
                              "rotate :: inout Array String -> IO ()\n"
                              "rotate texts = do\n"
                              "  last := texts[0]\n"
                              "  texts[0] := texts[1]\n"
                              "counted :: Int -> Int\n"
                              "counted n = region scratch do\n"
                              "  let numbers = List.from (0 ..< n)\n"
                              "  if n > 3 then List.length numbers else 0\n";

typedef struct {
    Options options;
    Compilation compilation;
    Layouts *layouts;
} Compiled;

static int compile_program(void **state) {
    Context *context = context_create();
    Compiled *compiled =
        ARENA_NEW(context->arena, Compiled,
                  {"Main.cinch", .target = target_default(), .keeps_no_cache = true, .verify_core = true});
    Compilation *compilation = &compiled->compilation;
    *compilation = (Compilation){context, &compiled->options};
    assert_int_equal(loader_open(&compilation->loader, context, "/dev/null"), 0);
    compilation->loader.root =
        parse_module(context, source_add(context->sources, "Main.cinch", text_of(PROGRAM), false));
    assert_true(compile(compilation, GOAL_COPIES));
    compiled->layouts = layouts_create(context->arena, compilation->core->types, compilation->core->target);
    *state = compiled;
    return 0;
}

static int destroy_program(void **state) {
    context_destroy(((Compiled *)*state)->compilation.context);
    return 0;
}

// Changes the instruction at `index`. False if this one offers no such fault.
typedef bool Planter(Arena *arena, InstrList *instrs, uint32_t index);

static bool leave_out(Arena *, InstrList *instrs, uint32_t index) {
    memmove(instrs->items + index, instrs->items + index + 1, (--instrs->len - index) * sizeof(Instr));
    return true;
}

static bool repeat(Arena *arena, InstrList *instrs, uint32_t index) {
    VEC_PUSH(arena, instrs, (Instr){});
    memmove(instrs->items + index + 1, instrs->items + index, (instrs->len - 1 - index) * sizeof(Instr));
    return true;
}

// The counts still balance.
static bool move_before_call(Arena *, InstrList *instrs, uint32_t index) {
    Instr *release = &instrs->items[index];
    if (index == 0 || release[-1].op != OP_CALL
        || !operands_name_any(release[-1].args, CORE_VARS(release->args.items->var)))
        return false;
    // What is read from a parameter outlives a count of its own.
    for (uint32_t i = 0; i < index; i++)
        if (instrs->items[i].op == OP_RETAIN) return false;
    Instr call = release[-1];
    release[-1] = *release;
    *release = call;
    return true;
}

static void plant_in(const Compiled *compiled, const Function *original, Op op, Planter *plant,
                     uint32_t *planted) {
    const CoreProgram *core = compiled->compilation.core;
    Arena *arena = core->context->arena;
    Cfg cfg = cfg_build(arena, original);
    assert_null(ownership_find_fault(arena, core, compiled->layouts, original, &cfg));
    VEC_EACH (id, cfg.order)
        for (uint32_t i = 0; i < core_block(original, *id)->instrs.len; i++) {
            const Instr *instr = &core_block(original, *id)->instrs.items[i];
            if (instr->op != op) continue;
            Function *changed = function_copy(arena, original);
            if (!plant(arena, &core_block(changed, *id)->instrs, i)) continue;
            ++*planted;
            if (!ownership_find_fault(arena, core, compiled->layouts, changed, &cfg))
                fail_msg("the fault at %%%u of %s is not found", instr->result, original->name->text);
        }
}

static void expect_found(const Compiled *compiled, Op op, Planter *plant) {
    uint32_t planted = 0;
    VEC_EACH (function, compiled->compilation.core->functions)
        if ((*function)->blocks.len && (*function)->definition && !(*function)->definition->module->standard)
            plant_in(compiled, *function, op, plant, &planted);
    assert_true(planted > 0);
}

static void a_missing_retain_is_found(void **state) {
    expect_found(*state, OP_RETAIN, leave_out);
}

static void a_needless_retain_is_found(void **state) {
    expect_found(*state, OP_RETAIN, repeat);
}

static void a_missing_release_is_found(void **state) {
    expect_found(*state, OP_RELEASE, leave_out);
    expect_found(*state, OP_DECREMENT, leave_out);
}

static void a_double_release_is_found(void **state) {
    expect_found(*state, OP_RELEASE, repeat);
    expect_found(*state, OP_DECREMENT, repeat);
}

static void a_use_after_the_last_release_is_found(void **state) {
    expect_found(*state, OP_RELEASE, move_before_call);
}

static void an_arena_that_is_not_closed_once_is_found(void **state) {
    expect_found(*state, OP_LEAVE, leave_out);
    expect_found(*state, OP_LEAVE, repeat);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_retain_is_found),
        cmocka_unit_test(a_needless_retain_is_found),
        cmocka_unit_test(a_missing_release_is_found),
        cmocka_unit_test(a_double_release_is_found),
        cmocka_unit_test(a_use_after_the_last_release_is_found),
        cmocka_unit_test(an_arena_that_is_not_closed_once_is_found),
    };
    return cmocka_run_group_tests(tests, compile_program, destroy_program);
}
