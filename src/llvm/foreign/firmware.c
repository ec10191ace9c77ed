#include "llvm/foreign/firmware.h"

#include "llvm/foreign/assembly.h"
#include "llvm/foreign/export.h"
#include "llvm/function/routine.h"
#include "llvm/support.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>
#include <sys/param.h>

// Armv7-M's exceptions and the registers that govern them.
enum { FIRST_WITH_PRIORITY = 4, FIRST_MASKABLE = 11, FIRST_EXTERNAL = 16, PRIORITY_SHIFT = 5 };
enum : uint32_t { NVIC_ISER = 0xE000E100, NVIC_IPR = 0xE000E400, SHPR = 0xE000ED18, SHCSR = 0xE000ED24 };
enum { SHCSR_FIRST_FAULT = 16 };

static FunctionList handlers_of(const Generator *gen) {
    FunctionList handlers = {};
    VEC_EACH (root, gen->program->roots)
        if ((*root)->attributes.interrupt.present) VEC_PUSH(gen->arena, &handlers, *root);
    return handlers;
}

static LLVMValueRef procedure(Generator *gen, const char *name) {
    return support_c_function(gen, name, LLVMFunctionType(gen->void_type, nullptr, 0, false));
}

static LLVMValueRef define_constant(Generator *gen, const char *name, LLVMValueRef contents) {
    LLVMValueRef global = ir_global(gen, name, contents, sizeof(uint32_t));
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMExternalLinkage);
    return global;
}

// Cortex-M

static void define_vectors(Generator *gen, FunctionList handlers) {
    uint32_t count = FIRST_EXTERNAL;
    VEC_EACH (handler, handlers)
        count = MAX(count, (*handler)->attributes.interrupt.number + 1);
    LLVMValueRef *entries = ARENA_ARRAY(gen->arena, LLVMValueRef, count);
    entries[0] = support_global(gen, "__stack_end", 0);
    for (uint32_t i = 1; i < count; i++)
        entries[i] = procedure(gen, i == 1 ? "cinch_reset" : "cinch_fault");
    VEC_EACH (handler, handlers)
        entries[(*handler)->attributes.interrupt.number] = export_address(gen, *handler);
    LLVMSetSection(define_constant(gen, "cinch_vectors", LLVMConstArray2(gen->pointer, entries, count)),
                   ".vectors");
}

static Address device(Generator *gen, uint32_t address, uint64_t size) {
    return (Address){LLVMConstIntToPtr(ir_i32(gen, address), gen->pointer), size, .is_volatile = true};
}

// A lower number is more urgent, and every processor has at least the top three bits of it.
static void enable_exception(Generator *gen, AstInterrupt interrupt) {
    uint32_t number = interrupt.number, line = number - FIRST_EXTERNAL;
    if (number < FIRST_WITH_PRIORITY) return;
    if (number < FIRST_MASKABLE) {
        Address control = device(gen, SHCSR, 4);
        LLVMValueRef bit = ir_i32(gen, 1 << (SHCSR_FIRST_FAULT + number - FIRST_WITH_PRIORITY));
        ir_store(gen, control, ir_binary(gen, LLVMOr, ir_load(gen, gen->i32, control), bit));
        return;
    }
    ir_store(gen,
             device(gen, number < FIRST_EXTERNAL ? SHPR + number - FIRST_WITH_PRIORITY : NVIC_IPR + line, 1),
             LLVMConstInt(gen->i8, (MOST_URGENT_PRIORITY - interrupt.priority) << PRIORITY_SHIFT, false));
    if (number >= FIRST_EXTERNAL)
        ir_store(gen, device(gen, NVIC_ISER + line / 32 * 4, 4), ir_i32(gen, 1LL << line % 32));
}

// RISC-V

// The bits of `mie` for the handlers whose priority is within the range.
static uint32_t lines_of(FunctionList handlers, uint32_t least, uint32_t most) {
    uint32_t lines = 0;
    VEC_EACH (handler, handlers) {
        AstInterrupt interrupt = (*handler)->attributes.interrupt;
        if (least <= interrupt.priority && interrupt.priority <= most) lines |= 1U << interrupt.number;
    }
    return lines;
}

// The processor knows no priorities. So a handler that others outrank saves what a second interrupt would
// overwrite, and lets only those in.
static void run_handler(Generator *gen, FunctionList handlers, const Function *handler) {
    uint32_t priority = handler->attributes.interrupt.priority;
    if (!lines_of(handlers, priority + 1, MOST_URGENT_PRIORITY)) {
        ir_call(gen, export_address(gen, handler), (IrValues){});
        return;
    }
    LLVMValueRef held = ir_i32(gen, lines_of(handlers, 0, priority));
    LLVMValueRef resume = assembly_call(gen, "csrr $0, mepc", "=r", gen->i32, (IrValues){});
    LLVMValueRef enabled = assembly_call(gen, "csrrc $0, mie, $1", "=r,r", gen->i32, IR_VALUES(held));
    LLVMValueRef status = assembly_call(gen, "csrrsi $0, mstatus, 8", "=r,~{memory}", gen->i32, (IrValues){});
    ir_call(gen, export_address(gen, handler), (IrValues){});
    assembly_call(gen, "csrw mstatus, $0\ncsrw mepc, $1\ncsrs mie, $2", "r,r,r,~{memory}", gen->void_type,
                  IR_VALUES(status, resume, ir_binary(gen, LLVMAnd, enabled, held)));
}

static void define_dispatch(Generator *gen, const Helper *) {
    FunctionList handlers = handlers_of(gen);
    VEC_EACH (handler, handlers) {
        LLVMBasicBlockRef next = ir_block(gen);
        ir_guard(gen, ir_is(gen, LLVMGetParam(gen->function, 0), (*handler)->attributes.interrupt.number),
                 ODDS_UNKNOWN, next);
        run_handler(gen, handlers, *handler);
        LLVMBuildRetVoid(gen->builder);
        ir_move_to(gen, next);
    }
    support_do(gen, "cinch_report_fault", IR_VALUES(ir_i32(gen, -1)));
    LLVMBuildUnreachable(gen->builder);
}

// Images

static void refuse_handlers(const Generator *gen, FunctionList handlers) {
    VEC_EACH (handler, handlers) {
        Diag *diag = diag_error(
            gen->program->context->diags, "unsupported-target", (*handler)->attributes.interrupt.span,
            "%s has no interrupts, so nothing would run this handler", gen->program->target->name);
        diag_help(diag, "name a board with `--board`, or under `[board]` in cinch.toml");
    }
}

void firmware_declare(Generator *gen) {
    FunctionList handlers = handlers_of(gen);
    if (!is_bare(gen) && !gen->options.freestanding) refuse_handlers(gen, handlers);
    if (!gen->options.is_image) return;
    LLVMValueRef on_trap = LLVMConstNull(gen->pointer);
    VEC_EACH (root, gen->program->roots)
        if ((*root)->attributes.on_trap.present) on_trap = export_address(gen, *root);
    define_constant(gen, "cinch_on_trap", on_trap);
    define_constant(gen, "cinch_semihosting", LLVMConstInt(gen->i8, gen->options.semihosting, false));
    if (target_is_cortex_m(gen->program->target)) {
        define_vectors(gen, handlers);
        return;
    }
    Helper dispatch = {HELPER_ENTRY, gen->program, define_dispatch};
    LLVMSetLinkage(ir_add_helper(gen, dispatch, "cinch_dispatch", gen->void_type, IR_TYPES(gen->i32)),
                   LLVMExternalLinkage);
}

void firmware_enable_interrupts(Generator *gen) {
    FunctionList handlers = handlers_of(gen);
    if (target_is_cortex_m(gen->program->target)) {
        VEC_EACH (handler, handlers)
            enable_exception(gen, (*handler)->attributes.interrupt);
    } else if (handlers.len) {
        assembly_call(gen, "csrs mie, $0", "r,~{memory}", gen->void_type,
                      IR_VALUES(ir_i32(gen, lines_of(handlers, 0, MOST_URGENT_PRIORITY))));
    }
}

LLVMValueRef firmware_mask(Generator *gen) {
    if (!is_bare(gen)) return LLVMConstNull(gen->usize);
    if (target_is_cortex_m(gen->program->target))
        return assembly_call(gen, "mrs $0, primask\ncpsid i", "=r,~{memory}", gen->usize, (IrValues){});
    LLVMValueRef status =
        assembly_call(gen, "csrrci $0, mstatus, 8", "=r,~{memory}", gen->usize, (IrValues){});
    return ir_binary(gen, LLVMAnd, status, ir_like(status, 8));
}

void firmware_unmask(Generator *gen, LLVMValueRef state) {
    if (!is_bare(gen)) return;
    assembly_call(gen, target_is_cortex_m(gen->program->target) ? "msr primask, $0" : "csrs mstatus, $0",
                  "r,~{memory}", gen->void_type, IR_VALUES(state));
}

// On RISC-V, a jump through a table looks like a call through a pointer to whoever bounds the stack.
void firmware_prepare_function(Generator *gen, LLVMValueRef function) {
    if (LLVMIsDeclaration(function)) return;
    if (!target_is_cortex_m(gen->program->target)) ir_setting(gen, function, "no-jump-tables", "true");
    routine_use_plain_convention(function);
    // Otherwise one that never returns does not save its return address, and a debugger cannot see past it.
    if (gen->options.debug_info && gen->options.is_image)
        ir_attribute(gen, function, ON_FUNCTION, "uwtable", 1);
    const char *section = LLVMGetSection(function), *name = LLVMGetValueName2(function, &(size_t){0});
    if (!section || !*section) LLVMSetSection(function, arena_format(gen->arena, ".text.%s", name));
}

// Only assembly or the linker names these.
void firmware_keep_entries(LLVMModuleRef runtime) {
    static const char *const ENTRIES[] = {"cinch_reset",        "cinch_boot",        "cinch_fault",
                                          "cinch_on_new_stack", "cinch_guard_stack", "cinch_guard_nothing"};
    for (size_t i = 0; i < sizeof ENTRIES / sizeof *ENTRIES; i++)
        LLVMSetLinkage(LLVMGetNamedFunction(runtime, ENTRIES[i]), LLVMExternalLinkage);
    static const char *const FOR_C[] = {"aligned_alloc", "malloc",       "calloc",
                                        "realloc",       "reallocarray", "free"};
    for (size_t i = 0; i < sizeof FOR_C / sizeof *FOR_C; i++)
        LLVMSetLinkage(LLVMGetNamedFunction(runtime, FOR_C[i]), LLVMWeakAnyLinkage);
}

// Even at -O0 a trap must not call through a pointer, or no stack would have a bound.
void firmware_seal(Generator *gen) {
    LLVMSetLinkage(LLVMGetNamedGlobal(gen->module, "cinch_on_trap"), LLVMInternalLinkage);
    LLVMSetLinkage(LLVMGetNamedGlobal(gen->module, "cinch_semihosting"), LLVMInternalLinkage);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    for (LLVMValueRef function = LLVMGetFirstFunction(gen->module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && has_prefix(LLVMGetValueName2(function, &(size_t){0}), "cinch_")
            && LLVMRunPassesOnFunction(function, "instsimplify,simplifycfg", gen->machine, options))
            internal_error("the runtime cannot be simplified");
    LLVMDisposePassBuilderOptions(options);
}

static bool is_zero(LLVMValueRef contents) {
    return LLVMIsNull(contents) || LLVMIsUndef(contents);
}

// So that the linker drops what only C could have used.
void firmware_part_sections(Generator *gen) {
    for (LLVMValueRef function = LLVMGetFirstFunction(gen->module); function;
         function = LLVMGetNextFunction(function))
        firmware_prepare_function(gen, function);
    for (LLVMValueRef global = LLVMGetFirstGlobal(gen->module); global; global = LLVMGetNextGlobal(global)) {
        const char *section = LLVMGetSection(global), *name = LLVMGetValueName2(global, &(size_t){0});
        if (LLVMIsDeclaration(global) || LLVMIsGlobalConstant(global) || (section && *section)) continue;
        LLVMSetSection(
            global,
            arena_format(gen->arena, is_zero(LLVMGetInitializer(global)) ? ".bss.%s" : ".data.%s", name));
    }
}
