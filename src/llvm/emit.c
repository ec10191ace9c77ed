#include "llvm/emit.h"

#include "llvm/body.h"
#include "llvm/census.h"
#include "llvm/contracts.h"
#include "llvm/cycles.h"
#include "llvm/debug.h"
#include "llvm/export.h"
#include "llvm/machine.h"
#include "llvm/routine.h"

#include <llvm-c/Analysis.h>

static Generator generator_create(const CoreProgram *program, EmitOptions options) {
    Generator gen = {
        .program = program, .options = options, .arena = arena_create(), .context = LLVMContextCreate()};
    const BuiltinTypes *builtin = types_builtin(program->types);
    gen.layouts = layouts_create(gen.arena, program->types, program->target);
    gen.address_layout =
        layout_of(gen.layouts, type_data_of(program->types, builtin->raw_ptr, builtin->unit));
    gen.graph = graph_build(gen.arena, program);
    LLVMContextSetDiscardValueNames(gen.context, true);
    gen.module = LLVMModuleCreateWithNameInContext(program->source->root->name->text, gen.context);
    gen.builder = LLVMCreateBuilderInContext(gen.context);
    gen.frame_builder = LLVMCreateBuilderInContext(gen.context);
    gen.i1 = LLVMInt1TypeInContext(gen.context);
    gen.i8 = LLVMInt8TypeInContext(gen.context);
    gen.i32 = LLVMInt32TypeInContext(gen.context);
    gen.i64 = LLVMInt64TypeInContext(gen.context);
    gen.pointer = LLVMPointerTypeInContext(gen.context, 0);
    gen.void_type = LLVMVoidTypeInContext(gen.context);
    return gen;
}

static void generator_destroy(Generator *gen) {
    LLVMDisposeBuilder(gen->builder);
    LLVMDisposeBuilder(gen->frame_builder);
    LLVMDisposeModule(gen->module);
    LLVMContextDispose(gen->context);
    arena_destroy(gen->arena);
}

static void define_helpers(Generator *gen) {
    while (gen->undefined_helpers.len) {
        Helper helper = VEC_POP(&gen->undefined_helpers);
        ir_begin_function(gen, helper.function);
        helper.define(gen, &helper);
    }
}

// False if it reported an error.
static bool write_module(Generator *gen) {
    uint32_t errors = gen->program->context->diags->errors;
    gen->census = census_take(gen);
    if (!gen->census) return false;
    gen->cycles = cycles_find(gen);
    debug_begin(gen);
    exports_declare(gen);
    routines_declare(gen);
    VEC_EACH (function, gen->program->functions)
        if (routine_of(gen, *function)->function) body_define(gen, *function);
    define_helpers(gen);
    debug_end(gen);
    if (gen->program->context->diags->errors > errors) return false;
    contracts_derive(gen);
    char *problem = nullptr;
    if (LLVMVerifyModule(gen->module, LLVMReturnStatusAction, &problem))
        internal_error("invalid LLVM IR: %s", problem);
    LLVMDisposeMessage(problem);
    return true;
}

static bool print_module(const Generator *gen, Text *output) {
    char *text = LLVMPrintModuleToString(gen->module);
    *output = text_of(arena_format(gen->program->context->arena, "%s", text));
    LLVMDisposeMessage(text);
    return true;
}

bool emit_program(const CoreProgram *program, EmitOptions options, Text *output) {
    Generator gen = generator_create(program, options);
    LLVMTargetMachineRef machine = machine_create(&gen);
    bool done = write_module(&gen)
                && (options.format == EMIT_LLVM ? print_module(&gen, output)
                                                : machine_compile(&gen, machine, output));
    LLVMDisposeTargetMachine(machine);
    generator_destroy(&gen);
    return done;
}
