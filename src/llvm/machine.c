#include "llvm/machine.h"

#include "llvm/assembly.h"
#include "llvm/ir.h"
#include "llvm/support.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <string.h>

alignas(uint32_t) static const unsigned char PLAIN_RUNTIME[] = {
#embed "runtime/plain.bc"
};

alignas(uint32_t) static const unsigned char VERIFYING_RUNTIME[] = {
#embed "runtime/verify.bc"
};

static void start_llvm(void) {
    static const char *const FLAGS[] = {"cinch", "-enable-split-machine-functions",
                                        "-bbsections-cold-text-prefix=.text.unlikely."};
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
    LLVMParseCommandLineOptions(sizeof FLAGS / sizeof FLAGS[0], FLAGS, nullptr);
}

LLVMTargetMachineRef machine_create(const Generator *gen) {
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_llvm);
    const Target *profile = gen->program->target;
    LLVMTargetRef target = nullptr;
    char *problem = nullptr;
    if (LLVMGetTargetFromTriple(profile->triple, &target, &problem)) internal_error("%s", problem);
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(target, profile->triple, profile->cpu, profile->features,
                                gen->options.optimise ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone,
                                LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMTargetDataRef data = LLVMCreateTargetDataLayout(machine);
    LLVMSetModuleDataLayout(gen->module, data);
    LLVMDisposeTargetData(data);
    LLVMSetTarget(gen->module, profile->triple);
    return machine;
}

static void run_passes(const Generator *gen, LLVMTargetMachineRef machine, const char *passes) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetSLPVectorization(options, true);
    LLVMErrorRef error = LLVMRunPasses(gen->module, passes, machine, options);
    if (error) internal_error("%s", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

// LLVM 22 never stores the stack arguments of a `musttail` call on x86-64. Under `tailcc` a plain `tail` call
// is guaranteed too, and is compiled correctly, but only `musttail` keeps the optimiser from moving it.
static void relax_tail_calls(LLVMValueRef function) {
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsACallInst(user) && LLVMGetTailCallKind(user) == LLVMTailCallKindMustTail)
            LLVMSetTailCallKind(user, LLVMTailCallKindTail);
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

// LLVM moves to the cold section each block whose share of the entry count rounds to zero.
static void set_entry_count(Generator *gen, LLVMValueRef function) {
    LLVMMetadataRef items[] = {
        LLVMMDStringInContext2(gen->context, "function_entry_count", strlen("function_entry_count")),
        LLVMValueAsMetadata(ir_size(gen, gen->program->target->cold_threshold / 2))};
    LLVMGlobalSetMetadata(function, LLVMGetMDKindIDInContext(gen->context, "prof", strlen("prof")),
                          LLVMMDNodeInContext2(gen->context, items, 2));
}

static void prepare_functions(Generator *gen) {
    for (LLVMValueRef function = LLVMGetFirstFunction(gen->module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function)) {
            thaw_results(function);
            continue;
        }
        relax_tail_calls(function);
        if (gen->options.optimise) set_entry_count(gen, function);
    }
}

// Gives each definition that has the linkage `from` the linkage `to`.
static void relink(LLVMModuleRef module, LLVMLinkage from, LLVMLinkage to) {
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == from) LLVMSetLinkage(function, to);
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
        if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) == from) LLVMSetLinkage(global, to);
}

// The runtime was optimised when the compiler was built. Only what the program reaches is read and kept.
static void link_runtime(const Generator *gen) {
    bool verify = gen->options.verify;
    LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(
        (const char *)(verify ? VERIFYING_RUNTIME : PLAIN_RUNTIME),
        verify ? sizeof VERIFYING_RUNTIME : sizeof PLAIN_RUNTIME, "runtime", false);
    LLVMModuleRef runtime = nullptr;
    if (LLVMGetBitcodeModuleInContext2(gen->context, bitcode, &runtime))
        internal_error("the embedded runtime is damaged");
    relink(runtime, LLVMExternalLinkage, LLVMLinkOnceODRLinkage);
    if (LLVMLinkModules2(gen->module, runtime)) internal_error("the runtime does not link");
    relink(gen->module, LLVMLinkOnceODRLinkage, LLVMInternalLinkage);
    for (LLVMValueRef global = LLVMGetFirstGlobal(gen->module); global; global = LLVMGetNextGlobal(global))
        if (LLVMIsThreadLocal(global)) support_make_thread_local(gen, global);
}

// LLVM goes on after an error, and even says that it succeeded.
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *user) {
    const CoreProgram *program = ((const Generator *)user)->program;
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError) return;
    char *message = LLVMGetDiagInfoDescription(info);
    assembly_report(program, message);
    LLVMDisposeMessage(message);
}

bool machine_compile(Generator *gen, LLVMTargetMachineRef machine, Text *output) {
    Context *context = gen->program->context;
    uint32_t errors = context->diags->errors;
    LLVMContextSetDiagnosticHandler(gen->context, on_diagnostic, gen);
    if (gen->options.optimise) run_passes(gen, machine, "default<O2>");
    prepare_functions(gen);
    if (!gen->options.freestanding) link_runtime(gen);
    LLVMMemoryBufferRef code = nullptr;
    char *problem = nullptr;
    LLVMCodeGenFileType type = gen->options.format == EMIT_ASSEMBLY ? LLVMAssemblyFile : LLVMObjectFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, gen->module, type, &problem, &code))
        internal_error("%s", problem);
    *output = (Text){arena_copy(context->arena, LLVMGetBufferStart(code), LLVMGetBufferSize(code)),
                     LLVMGetBufferSize(code)};
    LLVMDisposeMemoryBuffer(code);
    return context->diags->errors == errors;
}
