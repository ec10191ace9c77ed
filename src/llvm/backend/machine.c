#include "llvm/backend/machine.h"

#include "llvm/backend/blends.h"
#include "llvm/backend/frames.h"
#include "llvm/backend/passes.h"
#include "llvm/backend/runtime.h"
#include "llvm/backend/unit_key.h"
#include "llvm/foreign/assembly.h"
#include "llvm/foreign/firmware.h"
#include "llvm/foreign/guest.h"
#include "llvm/foreign/wasm.h"
#include "llvm/function/links.h"
#include "llvm/ir.h"
#include "llvm/profile.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

enum { WORKER_STACK_SIZE = 1 << 28 };

#define START_BACK_END(name)                                                                               \
    (LLVMInitialize##name##TargetInfo(), LLVMInitialize##name##Target(), LLVMInitialize##name##TargetMC(), \
     LLVMInitialize##name##AsmPrinter(), LLVMInitialize##name##AsmParser())

static void start_for_elf(void) {
    static const char *const FLAGS[] = {
        "cinch",
        "-enable-split-machine-functions",
        "-bbsections-cold-text-prefix=.text.unlikely.",
        // Weights tell only a loop's mean length, and vectors that are cut to that serve no length well.
        "-loop-vectorize-with-block-frequency=false",
        // The arguments of calls stay within the frame, whose size is then all that a function takes.
        "-no-x86-call-frame-opt",
        // LLVM counts such a loop's rounds as if the size of a scalable vector were a power of two.
        "-scalable-vectorization=off",
    };
    LLVMParseCommandLineOptions(sizeof FLAGS / sizeof FLAGS[0], FLAGS, nullptr);
}

static void start_x86_64(void) {
    START_BACK_END(X86);
    start_for_elf();
}

static void start_aarch64(void) {
    START_BACK_END(AArch64);
    start_for_elf();
}

static void start_wasm32(void) {
    START_BACK_END(WebAssembly);
}

static void start_arm(void) {
    START_BACK_END(ARM);
}

static void start_riscv(void) {
    START_BACK_END(RISCV);
}

// A profile keeps the functions that never ran small, so the loops of the others can afford to be unrolled
// much further. Peeling a loop's average number of rounds would leave the rest of a hot loop marked cold.
static void start_guided(void) {
    static const char *const FLAGS[] = {"cinch", "-unroll-threshold-default=600",
                                        "-unroll-allow-peeling=false"};
    LLVMParseCommandLineOptions(sizeof FLAGS / sizeof FLAGS[0], FLAGS, nullptr);
}

// Even the allocation of registers takes quadratic time in a huge function.
static bool is_optimised(const Generator *gen) {
    return gen->role == UNIT_RUNTIME || (gen->options.optimise && gen->unit < gen->plan->optimised_units);
}

// LLVM's flags hold for the whole process, and those for ELF break Wasm. So a process serves one
// architecture.
void machine_create(Generator *gen) {
    static void (*const START[])(void) = {[ARCH_X86_64] = start_x86_64, [ARCH_AARCH64] = start_aarch64,
                                          [ARCH_WASM32] = start_wasm32, [ARCH_ARMV7M] = start_arm,
                                          [ARCH_ARMV7EM] = start_arm,   [ARCH_RISCV32] = start_riscv};
    static pthread_once_t started = PTHREAD_ONCE_INIT, guided = PTHREAD_ONCE_INIT;
    pthread_once(&started, START[gen->program->target->architecture]);
    if (gen->program->measured_counts.len > 0) pthread_once(&guided, start_guided);
    // Each function names its own target.
    const Target *baseline = target_at_level(gen->program->target, 0);
    LLVMTargetRef target = nullptr;
    char *problem = nullptr;
    if (LLVMGetTargetFromTriple(baseline->triple, &target, &problem)) internal_error("%s", problem);
    gen->machine = LLVMCreateTargetMachine(target, baseline->triple, baseline->cpu, baseline->features,
                                           is_optimised(gen) ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone,
                                           is_wasm(gen) || is_bare(gen) ? LLVMRelocStatic : LLVMRelocPIC,
                                           LLVMCodeModelDefault);
    LLVMTargetDataRef data = LLVMCreateTargetDataLayout(gen->machine);
    LLVMSetModuleDataLayout(gen->module, data);
    LLVMDisposeTargetData(data);
    LLVMSetTarget(gen->module, baseline->triple);
}

static void run_passes(const Generator *gen, const char *passes) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(gen->module, passes, gen->machine, options);
    if (error) internal_error("%s", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

// LLVM 22 never stores the stack arguments of a `musttail` call on x86-64. Under `tailcc` a plain `tail` call
// is guaranteed too, and is compiled correctly, but only `musttail` keeps the optimiser from moving it.
static void relax_tail_calls(LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        LLVMValueRef last = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(block));
        if (last && LLVMIsACallInst(last) && LLVMGetTailCallKind(last) == LLVMTailCallKindMustTail)
            LLVMSetTailCallKind(last, LLVMTailCallKindTail);
    }
}

static void thaw_uses(LLVMValueRef value) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAFreezeInst(user)) LLVMReplaceAllUsesWith(user, value);
        if (LLVMIsAExtractValueInst(user)) thaw_uses(user);
    }
}

// Once the optimiser is done, a `freeze` of what C returned in a register would only stand in the way of a
// jump.
static void thaw_results(LLVMValueRef import) {
    for (LLVMUseRef use = LLVMGetFirstUse(import); use && !LLVMGetIntrinsicID(import);
         use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use))) thaw_uses(LLVMGetUser(use));
}

static void prepare_functions(Generator *gen) {
    for (LLVMValueRef function = LLVMGetFirstFunction(gen->module); function;
         function = LLVMGetNextFunction(function)) {
        if (is_wasm(gen)) wasm_prepare_function(gen, function);
        if (is_bare(gen)) firmware_prepare_function(gen, function);
        if (LLVMIsDeclaration(function)) {
            thaw_results(function);
            continue;
        }
        guest_check_stack(gen, function);
        guest_keep_errno(gen, function);
        if (gen->program->target->architecture == ARCH_X86_64) relax_tail_calls(function);
        if (gen->program->target->architecture == ARCH_X86_64 && gen->options.optimise)
            blends_keep_stores(function);
        // Without a profile, LLVM moves to the cold section each block whose share of this count rounds to
        // zero.
        if (gen->options.optimise && gen->program->measured_counts.len == 0 && !is_bare(gen))
            profile_set_entry_count(gen, function, gen->program->target->cold_threshold / 2);
    }
}

// LLVM goes on after an error, and even says that it succeeded.
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *user) {
    Generator *gen = user;
    LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(info);
    if (severity != LLVMDSError && (severity != LLVMDSWarning || !gen->measures_frames)) return;
    char *message = LLVMGetDiagInfoDescription(info);
    VEC_PUSH(gen->arena, severity == LLVMDSError ? &gen->errors : &gen->warnings,
             arena_format(gen->arena, "%s", message));
    LLVMDisposeMessage(message);
}

static void verify_module(const Generator *gen) {
    char *problem = nullptr;
    if (LLVMVerifyModule(gen->module, LLVMReturnStatusAction, &problem))
        internal_error("invalid LLVM IR: %s", problem);
    LLVMDisposeMessage(problem);
}

static void print_module(Generator *gen) {
    char *text = LLVMPrintModuleToString(gen->module);
    gen->code = text_of(arena_format(gen->arena, "%s", text));
    LLVMDisposeMessage(text);
}

// LLVM's C interface times no single function, so the unit's time is divided by the instructions that each
// has come to, with all that was inlined into it.
static void divide_time(Generator *gen, double seconds) {
    double total = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(gen->module); function;
         function = LLVMGetNextFunction(function)) {
        double size = 0;
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef instr = LLVMGetFirstInstruction(block); instr;
                 instr = LLVMGetNextInstruction(instr))
                size++;
        const char *name = LLVMGetValueName2(function, &(size_t){0});
        if (size > 0)
            VEC_PUSH(gen->arena, &gen->function_times, (Timing){arena_format(gen->arena, "%s", name), size});
        total += size;
    }
    VEC_EACH (function, gen->function_times)
        function->seconds *= seconds / total;
}

static void generate_code(Generator *gen) {
    UnitCache cache = gen->options.cache;
    if (cache.find) gen->key = unit_key(gen);
    gen->is_reused = cache.find && cache.find(cache.user, gen->arena, gen->key, &gen->code);
    if (gen->is_reused) return;
    double start = thread_seconds();
    LLVMContextSetDiagnosticHandler(gen->context, on_diagnostic, gen);
    if (gen->options.optimise && gen->unit < gen->plan->optimised_units)
        run_passes(gen, gen->unit < gen->plan->ordinary_units ? USUAL_PASSES : LINEAR_PASSES);
    if (gen->options.optimise) links_keep_loads(gen);
    prepare_functions(gen);
    bool holds_runtime =
        gen->role == UNIT_RUNTIME
        || (gen->role == UNIT_CODE && gen->plan->unit_count == 1 && !gen->options.links_runtime);
    if (holds_runtime && !gen->options.freestanding && !gen->program->source->is_version) runtime_link(gen);
    if (gen->options.is_image) {
        firmware_seal(gen);
        run_passes(gen, gen->options.optimise ? PRUNING_PASSES : "globaldce");
        firmware_part_sections(gen);
    }
    if (gen->measures_frames) frames_ask_sizes(gen);
    LLVMMemoryBufferRef code = nullptr;
    char *problem = nullptr;
    LLVMCodeGenFileType type = gen->options.format == EMIT_ASSEMBLY ? LLVMAssemblyFile : LLVMObjectFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(gen->machine, gen->module, type, &problem, &code))
        internal_error("%s", problem);
    size_t size = LLVMGetBufferSize(code);
    gen->code = (Text){memcpy(arena_alloc(gen->arena, size + 1), LLVMGetBufferStart(code), size), size};
    LLVMDisposeMemoryBuffer(code);
    if (gen->options.timings) divide_time(gen, thread_seconds() - start);
}

void machine_release(Generator *gen) {
    if (!gen->context) return;
    LLVMDisposeTargetMachine(gen->machine);
    LLVMContextDispose(gen->context);
    gen->context = nullptr;
}

typedef struct {
    GeneratorList units;
    atomic_uint next;
} Queue;

// It touches nothing but the units that it takes.
static void *work(void *user) {
    Queue *queue = user;
    heap_expect_growth();
    for (uint32_t taken = queue->next++; taken < queue->units.len; taken = queue->next++) {
        Generator *gen = queue->units.items[taken];
        if (gen->options.check_ir) verify_module(gen);
        (gen->options.format == EMIT_LLVM ? print_module : generate_code)(gen);
        if (!gen->measures_frames) machine_release(gen);
        gen->program->context->progress.done++;
    }
    return nullptr;
}

// This thread works too, so the others are only a help, and need not start.
static void work_on_all_cores(GeneratorList units) {
    Queue queue = {units};
    cpu_set_t allowed;
    uint32_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : 1;
    pthread_t *helpers = ARENA_ARRAY(units.items[0]->arena, pthread_t, units.len);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE);
    uint32_t started = 0;
    while (started + 1 < MIN(cores, units.len)
           && pthread_create(&helpers[started], &attributes, work, &queue) == 0)
        started++;
    work(&queue);
    while (started > 0)
        pthread_join(helpers[--started], nullptr);
    pthread_attr_destroy(&attributes);
}

bool machine_compile(GeneratorList units) {
    progress_enter(&units.items[0]->program->context->progress, "generating code", units.len);
    work_on_all_cores(units);
    bool accepted = true;
    VEC_EACH (unit, units)
        VEC_EACH (error, (*unit)->errors) {
            assembly_report((*unit)->program, *error);
            accepted = false;
        }
    return accepted;
}
