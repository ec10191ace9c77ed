#include "llvm/emit.h"

#include "llvm/backend/frames.h"
#include "llvm/backend/machine.h"
#include "llvm/backend/runtime.h"
#include "llvm/backend/share.h"
#include "llvm/backend/sites.h"
#include "llvm/census.h"
#include "llvm/contracts.h"
#include "llvm/data/cycles.h"
#include "llvm/foreign/assembly.h"
#include "llvm/foreign/boundary.h"
#include "llvm/foreign/export.h"
#include "llvm/foreign/firmware.h"
#include "llvm/foreign/wasm.h"
#include "llvm/function/debug.h"
#include "llvm/function/global.h"
#include "llvm/function/routine.h"
#include "llvm/primitives/vector.h"
#include "llvm/profile.h"

// All of one program's code generation.
typedef struct {
    Generator common; // What every unit starts from.
    Plan plan;
    GeneratorList units;
} Emission;

static Generator *add_unit(Emission *emission, UnitRole role) {
    Arena *arena = arena_create();
    Generator *gen = arena_copy(arena, &emission->common, sizeof *gen);
    gen->arena = arena;
    gen->unit = emission->units.len;
    gen->role = role;
    gen->context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(gen->context, true);
    gen->module = LLVMModuleCreateWithNameInContext(gen->program->source->root->name->text, gen->context);
    gen->builder = LLVMCreateBuilderInContext(gen->context);
    gen->frame_builder = LLVMCreateBuilderInContext(gen->context);
    gen->i1 = LLVMInt1TypeInContext(gen->context);
    gen->i8 = LLVMInt8TypeInContext(gen->context);
    gen->i32 = LLVMInt32TypeInContext(gen->context);
    gen->i64 = LLVMInt64TypeInContext(gen->context);
    gen->usize = LLVMIntTypeInContext(gen->context, 8 * gen->program->target->pointer_size);
    gen->pointer = LLVMPointerTypeInContext(gen->context, 0);
    gen->void_type = LLVMVoidTypeInContext(gen->context);
    machine_create(gen);
    VEC_PUSH(emission->common.arena, &emission->units, gen);
    return gen;
}

static void define_helpers(Generator *gen) {
    while (gen->undefined_helpers.len) {
        Helper helper = VEC_POP(&gen->undefined_helpers);
        ir_begin_function(gen, helper.function);
        helper.define(gen, &helper);
    }
}

static void write_unit(Generator *gen) {
    heap_expect_growth();
    gen->cycles = cycles_find(gen);
    debug_begin(gen);
    profile_declare_cells(gen);
    globals_place(gen);
    exports_declare(gen);
    if (gen->unit == 0) firmware_declare(gen);
    routines_declare(gen);
    boundary_write_table(gen);
    if (gen->unit == 0) vector_add_admission(gen);
    if (gen->unit == 0 && is_wasm(gen)) wasm_declare_overflow(gen);
    define_helpers(gen);
    debug_end(gen);
    share_bodies(gen);
    profile_state_summary(gen);
    if (!gen->options.may_split && gen->options.manifest.len) assembly_embed_manifest(gen);
    if (gen->options.optimise) contracts_derive(gen);
    LLVMDisposeBuilder(gen->builder);
    LLVMDisposeBuilder(gen->frame_builder);
}

// With several units, the runtime is one more.
static void add_runtime_unit(Emission *emission) {
    GeneratorList users = emission->units;
    Generator *runtime = add_unit(emission, UNIT_RUNTIME);
    VEC_EACH (unit, users)
        runtime_gather(runtime, *unit);
    LLVMDisposeBuilder(runtime->builder);
    LLVMDisposeBuilder(runtime->frame_builder);
}

static void add_data_unit(Emission *emission) {
    GeneratorList users = emission->units;
    Generator *data = add_unit(emission, UNIT_DATA);
    VEC_EACH (unit, users)
        sites_define(data, *unit);
    if (data->options.manifest.len) assembly_embed_manifest(data);
    LLVMDisposeBuilder(data->builder);
    LLVMDisposeBuilder(data->frame_builder);
}

// False if it reported an error.
static bool write_units(Emission *emission, const CoreProgram *program, EmitOptions options) {
    const BuiltinTypes *builtin = types_builtin(program->types);
    uint32_t errors = program->context->diags->errors;
    Generator *common = &emission->common;
    *common =
        (Generator){.program = program, .options = options, .arena = arena_create(), .plan = &emission->plan};
    common->layouts = layouts_create(common->arena, program->types, program->target);
    common->address_layout =
        layout_of(common->layouts, type_data_of(program->types, builtin->raw_ptr, builtin->unit));
    common->census = census_take(common);
    emission->plan = plan_make(common->arena, program, options);
    while (emission->units.len < emission->plan.unit_count)
        write_unit(add_unit(emission, UNIT_CODE));
    if (emission->plan.unit_count > 1 && !options.freestanding && !options.links_runtime)
        add_runtime_unit(emission);
    return program->context->diags->errors == errors;
}

static void emission_destroy(Emission *emission) {
    VEC_EACH (unit, emission->units) {
        machine_release(*unit);
        arena_destroy((*unit)->arena);
    }
    arena_destroy(emission->common.arena);
}

static void note_times(Timings *timings, const Generator *gen) {
    timings->units++;
    timings->reused_units += gen->is_reused;
    VEC_EACH (function, gen->function_times)
        VEC_PUSH(timings->arena, &timings->functions,
                 (Timing){arena_format(timings->arena, "%s", function->name), function->seconds});
}

bool emit_program(const CoreProgram *program, EmitOptions options, TextList *outputs) {
    Emission emission = {};
    Arena *arena = program->context->arena;
    bool done = write_units(&emission, program, options);
    if (options.may_split) add_data_unit(&emission);
    timings_charge(options.timings, "writing LLVM IR");
    done = done && machine_compile(emission.units);
    for (uint32_t i = 0; done && i < emission.units.len; i++) {
        const Generator *gen = emission.units.items[i];
        VEC_PUSH(arena, outputs,
                 (Text){arena_copy(arena, gen->code.bytes, gen->code.len + 1), gen->code.len});
        if (gen->key) options.cache.keep(options.cache.user, gen->key, gen->code, !gen->is_reused);
        if (options.timings) note_times(options.timings, gen);
    }
    if (options.links_runtime) VEC_PUSH(arena, outputs, emit_runtime_object(program->target, options.verify));
    timings_charge(options.timings, "generating code");
    emission_destroy(&emission);
    return done;
}

bool emit_frames(const CoreProgram *program, EmitOptions options, FrameList *frames) {
    Emission emission = {};
    options.format = EMIT_ASSEMBLY;
    bool done = write_units(&emission, program, options);
    if (options.links_runtime) add_runtime_unit(&emission);
    VEC_EACH (unit, emission.units)
        (*unit)->measures_frames = true;
    done = done && machine_compile(emission.units);
    if (done) *frames = frames_read(emission.units);
    emission_destroy(&emission);
    return done;
}
