#include "llvm/support.h"

#include "system.h"
#include "llvm/backend/runtime.h"
#include "llvm/backend/sites.h"
#include "llvm/foreign/firmware.h"
#include "llvm/foreign/wasm.h"

#include <string.h>

enum { FREESTANDING_MESSAGE_ROOM = 128, USUAL_WEIGHT = 1 << 20 };

typedef enum {
    TRAPS = 1, // It reports what its arguments point to, and ends the process.
    ENDS = 2,
    RARE = 4,
    FRESH = 8, // Nothing else points to its result.
    KEEPS_REGISTERS = 16,
} Traits;

static const struct {
    const char *name;
    unsigned traits;
} TRAITS[] = {
    {"cinch_trap", TRAPS | ENDS | RARE},
    {"cinch_panic", TRAPS | ENDS | RARE},
    {"cinch_exit", ENDS},
    {"cinch_note_index", TRAPS | RARE},
    {"cinch_note_cut", TRAPS | RARE},
    {"cinch_refill", KEEPS_REGISTERS},
    {"cinch_arena_refill", KEEPS_REGISTERS},
    {"cinch_free_deep", RARE},
    {"cinch_buffer_new", FRESH},
    {"cinch_allocate", FRESH},
};

static void describe(Generator *gen, LLVMValueRef function, unsigned traits) {
    if (traits & ENDS) ir_attribute(gen, function, ON_FUNCTION, "noreturn", 0);
    if (traits & TRAPS) ir_attribute(gen, function, ON_FUNCTION, "nofree", 0);
    if (traits & RARE) ir_attribute(gen, function, ON_FUNCTION, "cold", 0);
    if (traits & FRESH) ir_attribute(gen, function, ON_RESULT, "noalias", 0);
    if (traits & KEEPS_REGISTERS && !is_wasm(gen) && !is_bare(gen))
        LLVMSetFunctionCallConv(function, LLVMPreserveMostCallConv);
    // A freestanding program's `cinch_trap` is its user's, and may look at anything. So may `#[on-trap]`.
    if (traits & TRAPS && !gen->options.freestanding && !gen->options.is_image)
        ir_attribute(gen, function, ON_FUNCTION, "memory",
                     MEMORY_READ * MEMORY_ARGUMENTS | (MEMORY_READ | MEMORY_WRITE) * MEMORY_INACCESSIBLE);
}

LLVMValueRef support_c_function(Generator *gen, const char *name, LLVMTypeRef type) {
    LLVMValueRef function = LLVMGetNamedFunction(gen->module, name);
    if (!function) function = LLVMGetNamedGlobal(gen->module, name);
    if (function) return function;
    function = LLVMAddFunction(gen->module, name, type);
    ir_attribute(gen, function, ON_FUNCTION, "nounwind", 0);
    return function;
}

LLVMValueRef support_call_c(Generator *gen, const char *name, LLVMTypeRef result, IrValues args) {
    LLVMTypeRef type = LLVMFunctionType(result, ir_types_of(gen, args).items, args.len, false);
    LLVMValueRef function = support_c_function(gen, name, type);
    return LLVMBuildCall2(gen->builder, type, function, args.items, args.len, "");
}

static LLVMValueRef call_runtime(Generator *gen, const char *name, LLVMTypeRef result, IrValues args) {
    bool declared = LLVMGetNamedFunction(gen->module, name);
    LLVMValueRef call = support_call_c(gen, name, result, args);
    LLVMValueRef function = LLVMGetCalledValue(call);
    for (size_t i = 0; !declared && i < sizeof TRAITS / sizeof TRAITS[0]; i++)
        if (strcmp(TRAITS[i].name, name) == 0) describe(gen, function, TRAITS[i].traits);
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

static void report_unavailable(const Generator *gen, const char *name) {
    Diags *diags = gen->program->context->diags;
    if (diags->errors) return;
    Diag *diag =
        diag_error(diags, "unsupported-target", gen->span, "this program needs `%s`, which %s cannot give",
                   name + strlen("cinch_"), gen->program->target->name);
    diag_note(diag,
              gen->program->source->world ? "a component reaches the outside only through its world's imports"
              : is_bare(gen) ? "a microcontroller has no operating system"
                             : "WASI has no sockets, processes, signals, file locks or dynamic linking");
}

static bool reaches_system(const char *name) {
    static const char *const STARTS[] = {"cinch_os_", "cinch_write_", "cinch_arg", "cinch_exit"};
    for (size_t i = 0; i < sizeof STARTS / sizeof *STARTS; i++)
        if (has_prefix(name, STARTS[i])) return true;
    return false;
}

// Sizes are given in 64 bits, and this runtime takes 32. It returns a pair through memory.
static LLVMValueRef call_narrow_runtime(Generator *gen, const char *name, LLVMTypeRef result, IrValues args) {
    LLVMTypeRef signature = runtime_signature(gen, name);
    if (!signature || (gen->program->source->world && reaches_system(name))) {
        report_unavailable(gen, name);
        return call_runtime(gen, name, result, args);
    }
    unsigned count = LLVMCountParamTypes(signature);
    LLVMTypeRef *types = ARENA_ARRAY(gen->arena, LLVMTypeRef, count);
    LLVMGetParamTypes(signature, types);
    Address pair = count > args.len ? ir_alloca(gen, sizeof(Bytes), GRANULE) : (Address){};
    IrValues fitted = {};
    if (pair.pointer) VEC_PUSH(gen->arena, &fitted, pair.pointer);
    VEC_EACH (arg, args) {
        LLVMValueRef narrowed = ir_reinterpret(gen, *arg, types[fitted.len]);
        VEC_PUSH(gen->arena, &fitted, narrowed);
    }
    LLVMValueRef call = call_runtime(gen, name, LLVMGetReturnType(signature), fitted);
    return pair.pointer ? ir_load(gen, result, pair) : ir_reinterpret(gen, call, result);
}

LLVMValueRef support_call(Generator *gen, const char *name, LLVMTypeRef result, IrValues args) {
    return (gen->program->target->pointer_size == 4 ? call_narrow_runtime : call_runtime)(gen, name, result,
                                                                                          args);
}

void support_do(Generator *gen, const char *name, IrValues args) {
    support_call(gen, name, gen->void_type, args);
}

LLVMValueRef support_global(const Generator *gen, const char *name, uint64_t size) {
    LLVMValueRef global = LLVMGetNamedGlobal(gen->module, name);
    if (global) return global;
    global = LLVMAddGlobal(gen->module, LLVMArrayType2(gen->i8, size), name);
    LLVMSetAlignment(global, GRANULE);
    return global;
}

// Where the object ends up in an executable, a thread's variables lie at fixed offsets.
void support_make_thread_local(const Generator *gen, LLVMValueRef global) {
    if (is_bare(gen)) return;
    bool in_executable = gen->program->main && !gen->options.shared_library;
    LLVMSetThreadLocalMode(global, in_executable ? LLVMLocalExecTLSModel : LLVMLocalDynamicTLSModel);
}

Address support_variable(Generator *gen, const char *name, uint64_t size) {
    LLVMValueRef global = support_global(gen, name, size);
    support_make_thread_local(gen, global);
    // A version of a module uses the runtime of the executable that loads it.
    if (gen->program->source->is_version) LLVMSetThreadLocalMode(global, LLVMInitialExecTLSModel);
    return (Address){global, GRANULE, ir_region(gen, REGION_ALLOCATOR, nullptr)};
}

static LLVMValueRef file_name(Generator *gen, SourceId source) {
    return source ? ir_text(gen, text_of(source_get(gen->program->context->sources, source)->path))
                  : LLVMConstNull(gen->pointer);
}

static void call_trap(Generator *gen, const char *name, IrValues args) {
    SitePosition position = site_position(gen, trap_position(gen));
    VEC_PUSH(gen->arena, &args, file_name(gen, gen->span.source));
    VEC_PUSH(gen->arena, &args, position.line);
    VEC_PUSH(gen->arena, &args, position.column);
    support_do(gen, name, args);
}

static void define_trap(Generator *gen, const Helper *helper) {
    const TrapKind *kind = helper->subject;
    SitePosition position = site_position(gen, LLVMGetParam(gen->function, 0));
    LLVMValueRef cause = ir_text(gen, text_of(trap_text(kind->cause)));
    IrValues bounds = {};
    while (bounds.len < kind->bounds)
        VEC_PUSH(gen->arena, &bounds, LLVMGetParam(gen->function, 1 + bounds.len));
    if (bounds.len) support_do(gen, kind->cause == TRAP_CUT ? "cinch_note_cut" : "cinch_note_index", bounds);
    support_do(gen, "cinch_trap",
               IR_VALUES(cause, file_name(gen, kind->source), position.line, position.column));
    LLVMBuildUnreachable(gen->builder);
}

LLVMValueRef trap_function(Generator *gen, TrapKind kind) {
    uint64_t key = map_key_pair(kind.source, kind.cause << 2 | kind.bounds);
    LLVMValueRef function = map_get(&gen->traps, key);
    if (!function) {
        Helper helper = {HELPER_TRAP, arena_copy(gen->arena, &kind, sizeof kind), define_trap};
        const char *name = arena_format(gen->arena, "trap.%u.%u", gen->traps.len, kind.cause);
        IrTypes params = {};
        while (params.len <= kind.bounds)
            VEC_PUSH(gen->arena, &params, gen->i64);
        function = ir_add_helper(gen, helper, name, gen->void_type, params);
        describe(gen, function, ENDS | RARE);
        ir_attribute(gen, function, ON_FUNCTION, "noinline", 0);
        map_put(gen->arena, &gen->traps, key, function);
    }
    return function;
}

LLVMValueRef trap_position(Generator *gen) {
    return site_number(gen, gen->span);
}

// A trap's weight is 0, which no inferred weight is, so it never looks like one of the program's own.
static void trap_on(Generator *gen, LLVMValueRef condition, bool outcome, Trap cause, IrValues bounds) {
    if (LLVMIsAConstantInt(condition) && (bool)LLVMConstIntGetZExtValue(condition) != outcome) return;
    LLVMBasicBlockRef trap = ir_block(gen), next = ir_block(gen);
    LLVMValueRef branch =
        LLVMBuildCondBr(gen->builder, condition, outcome ? trap : next, outcome ? next : trap);
    if (gen->optimised)
        ir_weights(gen, branch, (uint32_t[]){outcome ? 0 : USUAL_WEIGHT, outcome ? USUAL_WEIGHT : 0}, 2);
    ir_move_to(gen, trap);
    IrValues args = {};
    VEC_PUSH(gen->arena, &args, trap_position(gen));
    VEC_EACH (bound, bounds)
        VEC_PUSH(gen->arena, &args, *bound);
    ir_call(gen, trap_function(gen, (TrapKind){gen->span.source, cause, bounds.len}), args);
    LLVMBuildUnreachable(gen->builder);
    ir_move_to(gen, next);
}

void trap_unless(Generator *gen, LLVMValueRef condition, Trap cause) {
    trap_on(gen, condition, false, cause, (IrValues){});
}

void trap_if(Generator *gen, LLVMValueRef condition, Trap cause) {
    trap_on(gen, condition, true, cause, (IrValues){});
}

void trap_unless_within(Generator *gen, LLVMValueRef condition, IrValues bounds) {
    bool is_shown = !gen->options.freestanding && !is_bare(gen);
    trap_on(gen, condition, false, bounds.len == 2 ? TRAP_INDEX : TRAP_CUT, is_shown ? bounds : (IrValues){});
}

void trap_with_message(Generator *gen, LLVMValueRef bytes, LLVMValueRef length) {
    if (!gen->options.freestanding) {
        call_trap(gen, "cinch_panic", IR_VALUES(bytes, length));
        return;
    }
    // `cinch_trap` takes a C string.
    Address message = ir_alloca(gen, FREESTANDING_MESSAGE_ROOM, 1);
    length = ir_intrinsic(gen, "llvm.umin", IR_TYPES(gen->i64),
                          IR_VALUES(length, ir_i64(gen, FREESTANDING_MESSAGE_ROOM - 1)));
    Repetition each = ir_repeat(gen, length);
    LLVMValueRef byte = ir_load(gen, gen->i8, ir_element(gen, (Address){bytes, 1}, 1, each.index));
    ir_store(gen, ir_element(gen, message, 1, each.index), byte);
    ir_end_repeat(gen, each);
    ir_store(gen, ir_element(gen, message, 1, length), LLVMConstNull(gen->i8));
    call_trap(gen, "cinch_trap", IR_VALUES(message.pointer));
}

void support_note_site(Generator *gen) {
    if (!gen->options.verify || !gen->span.source) return;
    ir_store(gen, (Address){support_variable(gen, "cinch_site", GRANULE).pointer, GRANULE},
             site_text(gen, gen->span));
}

Address support_own_variable(Generator *gen, const char *name, const Layout *layout) {
    LLVMValueRef global = LLVMGetNamedGlobal(gen->module, name);
    if (!global) {
        global = ir_global(gen, name, LLVMConstNull(LLVMArrayType2(gen->i8, layout->size)), layout->align);
        if (!gen->options.freestanding) support_make_thread_local(gen, global);
    }
    return (Address){global, layout->align};
}
