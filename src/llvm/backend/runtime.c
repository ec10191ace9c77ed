#include "llvm/backend/runtime.h"

#include "llvm/foreign/firmware.h"
#include "llvm/support.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

alignas(uint32_t) static const unsigned char X86_64[] = {
#embed "runtime/x86-64.bc"
};

alignas(uint32_t) static const unsigned char X86_64_VERIFYING[] = {
#embed "runtime/x86-64-verify.bc"
};

alignas(uint32_t) static const unsigned char AARCH64[] = {
#embed "runtime/aarch64.bc"
};

alignas(uint32_t) static const unsigned char AARCH64_VERIFYING[] = {
#embed "runtime/aarch64-verify.bc"
};

alignas(uint32_t) static const unsigned char WASM32[] = {
#embed "runtime/wasm32.bc"
};

alignas(uint32_t) static const unsigned char WASM32_VERIFYING[] = {
#embed "runtime/wasm32-verify.bc"
};

static const unsigned char X86_64_OBJECT[] = {
#embed "runtime/x86-64.o"
};

static const unsigned char X86_64_VERIFYING_OBJECT[] = {
#embed "runtime/x86-64-verify.o"
};

static const unsigned char AARCH64_OBJECT[] = {
#embed "runtime/aarch64.o"
};

static const unsigned char AARCH64_VERIFYING_OBJECT[] = {
#embed "runtime/aarch64-verify.o"
};

alignas(uint32_t) static const unsigned char CORTEX_M3[] = {
#embed "runtime/cortex-m3.bc"
};

static const unsigned char CORTEX_M3_SUPPORT[] = {
#embed "runtime/cortex-m3-support.o"
};

alignas(uint32_t) static const unsigned char CORTEX_M4F[] = {
#embed "runtime/cortex-m4f.bc"
};

static const unsigned char CORTEX_M4F_SUPPORT[] = {
#embed "runtime/cortex-m4f-support.o"
};

alignas(uint32_t) static const unsigned char RISCV32[] = {
#embed "runtime/riscv32.bc"
};

static const unsigned char RISCV32_SUPPORT[] = {
#embed "runtime/riscv32-support.o"
};

static const unsigned char X86_64_BACKTRACE[] = {
#embed "runtime/x86-64-backtrace.o"
};

static const unsigned char AARCH64_BACKTRACE[] = {
#embed "runtime/aarch64-backtrace.o"
};

#define BYTES(name) {(const char *)(name), sizeof(name)}

static Text bitcode_for(const Target *target, bool verify) {
    static const Text RUNTIMES[][2] = {[ARCH_X86_64] = {BYTES(X86_64), BYTES(X86_64_VERIFYING)},
                                       [ARCH_AARCH64] = {BYTES(AARCH64), BYTES(AARCH64_VERIFYING)},
                                       [ARCH_WASM32] = {BYTES(WASM32), BYTES(WASM32_VERIFYING)},
                                       [ARCH_ARMV7M] = {BYTES(CORTEX_M3)},
                                       [ARCH_ARMV7EM] = {BYTES(CORTEX_M4F)},
                                       [ARCH_RISCV32] = {BYTES(RISCV32)}};
    return RUNTIMES[target->architecture][verify];
}

Text emit_runtime_object(const Target *target, bool verify) {
    static const Text OBJECTS[][2] = {
        [ARCH_X86_64] = {BYTES(X86_64_OBJECT), BYTES(X86_64_VERIFYING_OBJECT)},
        [ARCH_AARCH64] = {BYTES(AARCH64_OBJECT), BYTES(AARCH64_VERIFYING_OBJECT)},
        [ARCH_ARMV7M] = {BYTES(CORTEX_M3_SUPPORT)},
        [ARCH_ARMV7EM] = {BYTES(CORTEX_M4F_SUPPORT)},
        [ARCH_RISCV32] = {BYTES(RISCV32_SUPPORT)}};
    return OBJECTS[target->architecture][verify];
}

Text emit_backtrace_object(const Target *target) {
    return target->architecture == ARCH_X86_64 ? (Text)BYTES(X86_64_BACKTRACE)
                                               : (Text)BYTES(AARCH64_BACKTRACE);
}

uint64_t emit_runtime_identity(const Target *target, bool verify) {
    Text bytes = bitcode_for(target, verify);
    return hash_combine(hash_string(CINCH_VERSION), hash_bytes(bytes.bytes, bytes.len));
}

static LLVMModuleRef open_runtime(const Generator *gen) {
    Text bytes = bitcode_for(gen->program->target, gen->options.verify);
    LLVMMemoryBufferRef bitcode =
        LLVMCreateMemoryBufferWithMemoryRange(bytes.bytes, bytes.len, "runtime", false);
    LLVMModuleRef runtime = nullptr;
    if (LLVMGetBitcodeModuleInContext2(gen->context, bitcode, &runtime))
        internal_error("the embedded runtime is damaged");
    return runtime;
}

LLVMTypeRef runtime_signature(Generator *gen, const char *name) {
    if (!gen->runtime) gen->runtime = open_runtime(gen);
    LLVMValueRef function = LLVMGetNamedFunction(gen->runtime, name);
    return function ? LLVMGlobalGetValueType(function) : nullptr;
}

static void relink_one(LLVMValueRef global, LLVMLinkage from, LLVMLinkage to) {
    if (LLVMIsDeclaration(global) || LLVMGetLinkage(global) != from) return;
    LLVMSetLinkage(global, to);
    if (to == LLVMWeakODRLinkage) ir_hide(global, to);
}

// Gives each definition that has the linkage `from` the linkage `to`.
static void relink(LLVMModuleRef module, LLVMLinkage from, LLVMLinkage to) {
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        relink_one(function, from, to);
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
        relink_one(global, from, to);
}

void runtime_link(const Generator *gen) {
    LLVMModuleRef runtime = open_runtime(gen);
    // A later version of a replaceable module may need any of it.
    if (!gen->options.links_runtime && !gen->program->source->has_boundaries)
        relink(runtime, LLVMExternalLinkage, LLVMLinkOnceODRLinkage);
    if (gen->options.is_image) firmware_keep_entries(runtime);
    if (LLVMLinkModules2(gen->module, runtime)) internal_error("the runtime does not link");
    relink(gen->module, LLVMLinkOnceODRLinkage,
           gen->plan->unit_count > 1 ? LLVMWeakODRLinkage : LLVMInternalLinkage);
    for (LLVMValueRef global = LLVMGetFirstGlobal(gen->module); global; global = LLVMGetNextGlobal(global))
        if (LLVMIsThreadLocal(global)) support_make_thread_local(gen, global);
}

static const char *wanted_from_runtime(LLVMValueRef global) {
    const char *name = LLVMGetValueName2(global, &(size_t){0});
    return LLVMIsDeclaration(global) && has_prefix(name, "cinch_") ? name : nullptr;
}

// The types of these declarations do not matter, since definitions take their place.
void runtime_gather(Generator *runtime, const Generator *unit) {
    for (LLVMValueRef function = LLVMGetFirstFunction(unit->module); function;
         function = LLVMGetNextFunction(function)) {
        const char *name = wanted_from_runtime(function);
        if (name) support_c_function(runtime, name, LLVMFunctionType(runtime->void_type, nullptr, 0, false));
    }
    for (LLVMValueRef global = LLVMGetFirstGlobal(unit->module); global; global = LLVMGetNextGlobal(global)) {
        const char *name = wanted_from_runtime(global);
        if (name && !LLVMGetNamedGlobal(runtime->module, name))
            LLVMAddGlobal(runtime->module, runtime->i8, name);
    }
}
