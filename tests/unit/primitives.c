// Each primitive allocates and traps just where its flags say, as the ledger of a compiled program sees it.
//
// The program is a module of the standard library, so it can import each primitive bare.
#include "core/build.h"
#include "core/trap.h"
#include "driver/artifact.h"
#include "report/diagnostics.h"
#include "syntax/parse.h"

#include <fcntl.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses): it adds a term to a sum.
#define PRIMITIVE(NAME, name, params, flags) +1
enum {
    PRIMITIVE_COUNT = 0
#include "core/primitive.def"
};
#undef PRIMITIVE

typedef struct {
    const char *names; // Of the primitives that it serves, each followed by a space.
    const char *type;
    const char *calm;     // Arguments on which it does not trap: for one that never does, awkward ones.
    const char *trapping; // Null if none are known.
} Probe;

#define USING "using (vectors :: VecU32Target t w) => "
#define INTS "Lanes t Int"
#define REALS "Lanes t F64"
#define BYTES "Lanes t U8"
#define MASK "Mask t Int"
#define SYSTEM_CALL "Int -> Int -> Bytes -> IO Int"

static const Probe PROBES[] = {
    {"add multiply ", "Int -> Int -> Int", "one one", "most most"},
    {"subtract ", "Int -> Int -> Int", "one one", "least one"},
    {"divide remainder ", "Int -> Int -> Int", "most one", "one zero"},
    {"negate ", "Int -> Int", "most", "least"},
    {"wrappingAdd wrappingMultiply multiplyHigh and or xor ", "Int -> Int -> Int", "most most"},
    {"wrappingSubtract ", "Int -> Int -> Int", "least most"},
    {"addOverflows multiplyOverflows equal less lessEqual ", "Int -> Int -> Bool", "most most"},
    {"subtractOverflows ", "Int -> Int -> Bool", "least most"},
    {"not ", "Bool -> Bool", "(hide True)"},
    {"complement byteSwap countOnes leadingZeros trailingZeros ", "Int -> Int", "zero"},
    {"shiftLeft shiftRight ", "Int -> Int -> Int", "most one", "one most"},
    {"minValue maxValue ", "Int", ""},
    {"convert ", "Int -> U8", "one", "most"},
    {"converts ", "(Scalar a, Scalar b) => a -> b -> Bool", "nan one"},
    {"wrap ", "Int -> U8", "most"},
    {"floatBits ", "F64 -> U64", "nan"},
    {"bitsFloat ", "U64 -> F64", "(hide U64.maxValue)"},
    {"sqrt fabs floor ceil trunc round exp log sin cos tan asin acos atan tanh log2 log10 ", "F64 -> F64",
     "(hide (-1e300))"},
    {"pow hypot atan2 ", "F64 -> F64 -> F64", "nan (hide (-1e300))"},
    {"fma ", "F64 -> F64 -> F64 -> F64", "nan nan (hide (-1e300))"},
    {"floatDigits ", "F64 -> Bytes", "(hide 1e300)"},
    {"floatParse ", "Bytes -> F64", "(hide \"9007199254740993.00000000000000000000001e-330\")"},
    {"arrayEmpty ", "Array U8", ""},
    {"arrayLength ", "Array U8 -> Int", "none"},
    {"arrayFilled ", "Int -> U8 -> Array U8", "one 0", "least 0"},
    {"arrayReserve ", "inout Array U8 -> Int -> ()", "&none one"},
    {"arrayPush ", "inout Array U8 -> U8 -> ()", "&none 0"},
    {"arrayAppend ", "inout Array U8 -> Bytes -> ()", "&none bytes"},
    {"arrayPop ", "inout Array U8 -> U8", "&some", "&none"},
    {"arraySwap ", "inout Array U8 -> Int -> Int -> ()", "&some zero one", "&some zero most"},
    {"arrayFreeze ", "Array U8 -> Bytes", "some"},
    {"sliceThaw ", "Bytes -> Array U8", "bytes[1 ..< 3]"},
    {"sliceAppend ", "Bytes -> Bytes -> Bytes", "bytes bytes"},
    {"sliceLength ", "Bytes -> Int", "bytes"},
    {"fixedLength ", "Fixed 2 Int -> Int", "(hide [1, 2])"},
    {"fixedFilled ", "Bytes -> Fixed 2 Bytes", "bytes"},
    {"bytesCompare ", "Bytes -> Bytes -> Int", "bytes bytes[1 ..< 3]"},
    {"bytesEqual ", "Bytes -> Bytes -> Bool", "bytes (hide bytes)"},
    {"bytesLoad ", "Int -> Bytes -> U32", "one bytes", "most bytes"},
    {"stringBytes ", "String -> Bytes", "(hide \"text\")"},
    {"bytesString ", "Bytes -> String", "bytes"},
    {"exchange ", "inout Array U8 -> Array U8 -> Array U8", "&some none"},
    {"cellNew ", "Int -> IO (Cell Int)", "one"},
    {"cellGet ", "Cell Bytes -> IO Bytes", "cell"},
    {"cellExchange ", "Cell Bytes -> Bytes -> IO Bytes", "cell bytes"},
    {"writeOut writeLine writeErr ", "Bytes -> IO ()", "(hide \"text\\n\")"},
    {"flush ", "IO ()", ""},
    {"hashSeed ", "U64", ""},
    {"argCount vectorLevel ", "IO Int", ""},
    {"argBytes ", "Int -> IO Bytes", "most"},
    {"exit ", "Int -> IO ()", "zero"},
    {"panic ", "String -> ()", nullptr, "(hide \"text\")"},
    {"os_close os_flush os_position os_read os_read_line os_seek os_unread os_write ", SYSTEM_CALL,
     "stream one \"text\""},
    {"os_open os_inspect os_remove os_rename os_make_directory os_remove_directory os_list_directory "
     "os_environment "
     "os_replace os_echo os_save ",
     SYSTEM_CALL, "zero zero \"missing/file\""},
    {"os_standard os_current_directory os_clock os_sleep os_entropy os_explain os_errno os_watch os_fork ",
     SYSTEM_CALL, "zero one \"\""},
    {"os_read_link os_make_link os_make_private ", SYSTEM_CALL, "zero zero \"missing/file\""},
    {"os_set_timeout os_end_writing os_accept os_address os_send os_receive os_converse ", SYSTEM_CALL,
     "stream one \"\""},
    {"os_bind os_connect os_launch os_catch os_next_signal ", SYSTEM_CALL, "zero zero \"\""},
    {"os_await os_signal os_process ", SYSTEM_CALL, "child zero \"\""},
    {"os_monitor os_cancel os_cores ", SYSTEM_CALL, "zero zero \"\""},
    {"os_lock os_monitor_free ", SYSTEM_CALL, "(osMonitor 0 0 \"\") zero \"\""},
    {"os_unlock ", SYSTEM_CALL, "lockedMonitor one \"\""},
    {"arrayBlank ", "Int -> Array U8", "one", "least"},
    {"sliceInitialise ", "inout Bytes -> Int -> U8 -> ()", "&own one 0"},
    {"atomicGet ", "Cell Int -> IO Int", "counter"},
    {"atomicSet ", "Cell Int -> Int -> IO ()", "counter most"},
    {"atomicAdd ", "Cell Int -> Int -> IO Int", "counter most"},
    {"atomicCompareExchange ", "Cell Int -> Int -> Int -> IO Bool", "counter one most"},
    {"systemAnswer ", "inout Array U8 -> IO ()", "&none"},
    {"sizeOf alignOf ", "RawPtr a -> Int", "raw"},
    {"rawFromInt ", "Usize -> RawPtr U8", "(hide 1)"},
    {"rawToInt ", "RawPtr U8 -> Usize", "raw"},
    {"rawCast ", "RawPtr U8 -> RawPtr Int", "raw"},
    {"rawOffset ", "Int -> RawPtr a -> RawPtr a", "least raw"},
    {"rawRead ", "RawPtr U8 -> IO Bool", "raw", "(RawPtr.offset 1 raw)"},
    {"rawWrite ", "RawPtr U8 -> U8 -> IO ()", "raw 1"},
    {"rawAddress ", "inout Array U8 -> IO (RawPtr (Array U8))", "&some"},
    {"rawElements ", "Bytes -> IO (RawPtr U8)", "bytes"},
    {"sliceFromRaw ", "Int -> RawPtr U8 -> IO Bytes", "one raw", "least raw"},
    {"lanes.at ", USING "Int -> " INTS " -> Int", "one (Simd.splat one)", "most (Simd.splat one)"},
    {"lanes.load ", USING "Int -> Bytes -> Lanes t U8", "one bytes", "most bytes"},
    {"lanes.loadPadded ", USING "U8 -> Int -> Bytes -> Lanes t U8", "0 one bytes", "0 most bytes"},
    {"lanes.store ", USING "inout Bytes -> Int -> Lanes t U8 -> ()", "&own one (Simd.splat 1)",
     "&own most (Simd.splat 1)"},
    {"lanes.count lanes.sum lanes.minimum lanes.maximum ", USING INTS " -> Int", "(Simd.splat most)"},
    {"lanes.splat ", USING "Int -> " INTS, "most"},
    {"lanes.indices ", USING INTS, ""},
    {"lanes.select ", USING MASK " -> " INTS " -> " INTS " -> " INTS,
     "(mask one) (Simd.splat one) (Simd.splat most)"},
    {"lanes.countTrue lanes.firstTrue ", USING MASK " -> Int", "(mask zero)"},
    {"each.add each.multiply ", USING INTS " -> " INTS " -> " INTS, "(Simd.splat one) (Simd.splat one)",
     "(Simd.splat most) (Simd.splat most)"},
    {"each.subtract ", USING INTS " -> " INTS " -> " INTS, "(Simd.splat one) (Simd.splat one)",
     "(Simd.splat least) (Simd.splat most)"},
    {"each.divide ", USING REALS " -> " REALS " -> " REALS, "(Simd.splat nan) (Simd.splat 0)"},
    {"each.sqrt ", USING REALS " -> " REALS, "(Simd.splat (hide (-1)))"},
    {"each.wrappingAdd each.wrappingMultiply each.and each.or each.xor ", USING INTS " -> " INTS " -> " INTS,
     "(Simd.splat most) (Simd.splat most)"},
    {"each.wrappingSubtract ", USING INTS " -> " INTS " -> " INTS, "(Simd.splat least) (Simd.splat most)"},
    {"each.equal each.less each.lessEqual ", USING INTS " -> " INTS " -> " MASK,
     "(Simd.splat least) (Simd.splat most)"},
    {"each.not ", USING MASK " -> " MASK, "(mask one)"},
    {"each.shiftLeft each.shiftRight ", USING INTS " -> Int -> " INTS, "(Simd.splat most) one",
     "(Simd.splat one) most"},
    {"lanes.storeFirst ", USING "inout Bytes -> Int -> Int -> " BYTES " -> ()", "&own one one (Simd.splat 1)",
     "&own most one (Simd.splat 1)"},
    {"lanes.widenLow lanes.widenHigh lanes.bitCast ", USING BYTES " -> Lanes t U16", "(Simd.splat 255)"},
    {"lanes.narrow ", USING INTS " -> " INTS " -> Lanes t I32", "(Simd.splat most) (Simd.splat least)"},
    {"lanes.interleaveLow lanes.interleaveHigh lanes.saturatingAdd lanes.saturatingSub ",
     USING INTS " -> " INTS " -> " INTS, "(Simd.splat least) (Simd.splat most)"},
    {"lanes.lookup ", USING "Fixed 16 U8 -> " BYTES " -> " BYTES,
     "(Fixed.generate U8.wrapFrom) (Simd.splat 255)"},
    {"lanes.spreadTriples lanes.packTriples ", USING BYTES " -> " BYTES, "(Simd.splat 255)"},
    {"lanes.misalignment ", USING BYTES " -> Bytes -> Int", "(Simd.splat 0) bytes"},
    {"lanes.sumOctets ", USING BYTES " -> Lanes t U64", "(Simd.splat 255)"},
    {"lanes.dotQuads ", USING BYTES " -> " BYTES " -> Lanes t U32", "(Simd.splat 255) (Simd.splat 255)"},
    {"each.fma ", USING REALS " -> " REALS " -> " REALS " -> " REALS,
     "(Simd.splat nan) (Simd.splat 0) (Simd.splat 0)"},
    {"each.convert ", USING REALS " -> " INTS, "(Simd.splat (hide 1))", "(Simd.splat nan)"},
    {"capability ", USING "VecU32Target t w", ""},
};

// Only the compiler writes these. They may neither allocate nor trap.
static const char NEVER_IMPORTED[] =
    "tally own arrayRoom arrayPut isShared mask unmask threadsBegin threadsEnd ";

// Passes put these in, and the tests of memory and of hidden types run them. The last needs a second thread.
static const char ONLY_IN_PASSES[] =
    "pack witnessOf witness reinterpret overlay sliceCopy sliceAdopt arrayTake os_wait_in ";

// Every run makes the same values first, and a probe then adds only what its primitive does.
static const char COMMON[] =
    "module Probes where\n"
    "foreign import prim \"os_open\" osOpen :: " SYSTEM_CALL "\n"
    "foreign import prim \"os_entropy\" osEntropy :: " SYSTEM_CALL "\n"
    "foreign import prim \"os_fork\" osFork :: " SYSTEM_CALL "\n"
    "foreign import prim \"os_monitor\" osMonitor :: " SYSTEM_CALL "\n"
    "lockedMonitor :: IO Int\nlockedMonitor = do\n  let monitor = osMonitor 0 0 \"\"\n"
    "  monitor + System.lock monitor 0 \"\"\n"
    "foreign import ccall \"_exit\" quit :: I32 -> IO ()\n"
    "#[inline(never)]\nhide :: a -> a\nhide x = x\n"
    "#[inline(never)]\nkeep :: a -> IO ()\nkeep _ = ()\n"
    "#[inline(never)]\nkeepLanes :: " USING "a -> IO ()\nkeepLanes _ = ()\n"
    "mask :: " USING "Int -> " MASK "\nmask n = Simd.less (Simd.splat 0) (Simd.splat n)\n"
    "main :: IO ()\n"
    "main = do\n"
    "  let wanted = Maybe.withDefault 0 (Int.parse (Maybe.withDefault \"\" (List.first getArgs)))\n"
    "  let stream = osOpen 0 1 \"/dev/null\"\n"
    "  let child = osFork 0 0 \"\"\n"
    "  if child == 0 then quit 0\n"
    "  if child < 0 then exit 1\n"
    "  ignore (osEntropy 0 0 \"\")\n"
    "  var none = hide Array.empty\n"
    "  var some = hide (Array.replicate 2 0)\n"
    "  var own = hide (Array.freeze (Array.replicate 300 0))\n"
    "  let bytes = hide (Array.freeze (Array.replicate 300 0))\n"
    "  let cell = Cell.new bytes\n"
    "  let counter = Cell.new 1\n"
    "  var pair = [1, 7] :: Fixed 2 U8\n"
    "  case Target.detectVecU32 () of\n"
    "    Nothing -> exit 1\n"
    "    Just vectors -> RawPtr.with &pair (\\raw ->\n"
    "      run wanted stream child &none &some &own bytes cell counter (RawPtr.cast raw))\n";

#define GIVEN_TYPES                                                                                        \
    "Int -> Int -> inout Array U8 -> inout Array U8 -> inout Bytes -> Bytes -> Cell Bytes -> Cell Int -> " \
    "RawPtr U8 -> IO ()"
#define GIVEN "stream child none some own bytes cell counter raw"
#define PASSED "stream child &none &some &own bytes cell counter raw"

static bool lists(const char *names, Primitive primitive) {
    const char *name = primitive_info(primitive)->name;
    for (const char *word = names; *word; word = strchr(word, ' ') + 1)
        if (text_equal((Text){word, strcspn(word, " ")}, text_of(name))) return true;
    return false;
}

static const Probe *probe_of(Primitive primitive) {
    for (size_t i = 0; i < sizeof PROBES / sizeof *PROBES; i++)
        if (lists(PROBES[i].names, primitive)) return &PROBES[i];
    return nullptr;
}

// Each primitive has two runs, of which the second traps. One more runs none.
static unsigned run_number(Primitive primitive, bool traps) {
    return 2 * primitive + traps;
}

static void write_run(Buffer *out, Buffer *choices, const Probe *probe, Primitive primitive, bool traps) {
    const char *args = traps ? probe->trapping : probe->calm;
    if (!args) return;
    bool has_lanes = has_prefix(probe->type, USING);
    unsigned number = run_number(primitive, traps);
    buffer_format(out, "#[inline(never)]\nrun%u :: %s" GIVEN_TYPES "\nrun%u " GIVEN " = do\n", number,
                  has_lanes ? USING : "", number);
    buffer_string(out, "  let (zero, one, least, most, nan) = hide (0 :: Int, 1 :: Int, Int.minValue, "
                       "Int.maxValue, F64.nan)\n");
    buffer_format(out, "  keep%s (primitive%u %s)\n", has_lanes ? "Lanes" : "", primitive, args);
    buffer_format(choices, "  %u -> run%u " PASSED "\n", number, number);
}

static Text probes_source(Arena *arena) {
    Buffer out = {.arena = arena}, choices = {.arena = arena};
    buffer_string(&out, COMMON);
    for (Primitive primitive = 0; (int)primitive < PRIMITIVE_COUNT; primitive++) {
        const Probe *probe = probe_of(primitive);
        if (!probe) continue;
        buffer_format(&out, "foreign import prim \"%s\" primitive%u :: %s\n", primitive_info(primitive)->name,
                      primitive, probe->type);
        write_run(&out, &choices, probe, primitive, false);
        write_run(&out, &choices, probe, primitive, true);
    }
    buffer_format(
        &out, "run :: " USING "Int -> " GIVEN_TYPES "\nrun wanted " GIVEN " = case wanted of\n%s  _ -> ()\n",
        buffer_text(&choices).bytes);
    return buffer_text(&out);
}

typedef struct {
    Options options;
    Compilation compilation;
    char folder[sizeof "/tmp/primitives-XXXXXX"];
} Built;

static int build_probes(void **state) {
    Context *context = context_create();
    Built *built = ARENA_NEW(context->arena, Built,
                             {"Probes.cinch", .target = target_default(), .artifact = ARTIFACT_EXECUTABLE,
                              .verify = true, .keeps_no_cache = true, .verify_core = true},
                             .folder = "/tmp/primitives-XXXXXX");
    Compilation *compilation = &built->compilation;
    *compilation = (Compilation){context, &built->options};
    assert_non_null(mkdtemp(built->folder));
    assert_int_equal(chdir(built->folder), 0);
    assert_int_equal(loader_open(&compilation->loader, context, "/dev/null"), 0);
    compilation->loader.library = "";
    compilation->loader.root = parse_module(
        context, source_add(context->sources, "Probes.cinch", probes_source(context->arena), true));
    Product product;
    if (!artifact_make(compilation, &product)) {
        Buffer report = {.arena = context->arena};
        diagnostics_text(&report, context, false);
        (void)fputs(buffer_text(&report).bytes, stderr);
        fail();
    }
    int file = open("probes", O_WRONLY | O_CREAT, S_IRWXU);
    assert_int_equal(write(file, product.bytes.bytes, product.bytes.len), product.bytes.len);
    close(file);
    *state = built;
    return 0;
}

static int remove_probes(void **state) {
    Built *built = *state;
    if (!built) return 0;
    unlink("probes");
    rmdir(built->folder);
    context_destroy(built->compilation.context);
    return 0;
}

typedef struct {
    int status;
    unsigned long allocated;
} Outcome;

// It reads until the pipe has no writer, so a process that the probe forks has ended too.
static Outcome run(unsigned number) {
    char argument[sizeof "0000"], printed[BUFSIZ] = {};
    (void)snprintf(argument, sizeof argument, "%04u", number);
    int ends[2], status = 0;
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    assert_int_equal(
        posix_spawn(&child, "./probes", &actions, nullptr, (char *[]){"probes", argument, nullptr}, environ),
        0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    size_t length = 0;
    for (ssize_t got; (got = read(ends[0], printed + length, sizeof printed - 1 - length)) > 0;)
        length += (size_t)got;
    close(ends[0]);
    waitpid(child, &status, 0);
    const char *total = strstr(printed, " allocated, ");
    if (!total || !WIFEXITED(status)) {
        fail_msg("the run %u ends without a ledger: %s", number, printed);
        return (Outcome){};
    }
    while (total > printed && total[-1] != '\n')
        total--;
    return (Outcome){WEXITSTATUS(status), strtoul(total, nullptr, 10)};
}

static bool run_holds_primitive(const CoreProgram *core, Primitive primitive, bool traps) {
    const char *name = arena_format(core->context->arena, "run%u", run_number(primitive, traps));
    VEC_EACH (function, core->functions) {
        if (!(*function)->definition || !symbol_is((*function)->definition->name, name)) continue;
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_PRIMITIVE && instr->primitive == primitive) return true;
    }
    return false;
}

// Null, or what is wrong.
static const char *judge(const CoreProgram *core, Primitive primitive, unsigned long usual) {
    if (lists(ONLY_IN_PASSES, primitive)) return nullptr;
    unsigned flags = primitive_info(primitive)->flags;
    const Probe *probe = probe_of(primitive);
    if (!probe)
        return lists(NEVER_IMPORTED, primitive) && !(flags & (PRIM_TRAPS | PRIM_ALLOCATES)) ? nullptr
                                                                                            : "has no probe";
    if (!probe->trapping != !(flags & PRIM_TRAPS))
        return "needs a probe that traps if, and only if, it has TRAPS";
    if (probe->trapping && run(run_number(primitive, true)).status != TRAP_STATUS) return "does not trap";
    if (!probe->calm) return nullptr;
    bool is_constant = primitive_info(primitive)->params[0] == '\0' && flags == 0;
    if (!is_constant && !run_holds_primitive(core, primitive, false)) return "is gone from its probe";
    Outcome outcome = run(run_number(primitive, false));
    if (outcome.status != 0) return "fails";
    if (flags & PRIM_ALLOCATES) return outcome.allocated > usual ? nullptr : "does not allocate";
    return outcome.allocated == usual ? nullptr : "allocates";
}

static void flags_are_true(void **state) {
    const Built *built = *state;
    Outcome usual = run(2 * PRIMITIVE_COUNT);
    assert_int_equal(usual.status, 0);
    int wrong = 0;
    for (Primitive primitive = 0; (int)primitive < PRIMITIVE_COUNT; primitive++) {
        const char *fault = judge(built->compilation.core, primitive, usual.allocated);
        if (fault) print_error("`%s` %s\n", primitive_info(primitive)->name, fault);
        wrong += fault != nullptr;
    }
    assert_int_equal(wrong, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(flags_are_true)};
    return cmocka_run_group_tests(tests, build_probes, remove_probes);
}
