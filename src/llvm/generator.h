// The state of code generation, which the files of this folder share.
#pragma once

#include "base/map.h"
#include "types/layout.h"
#include "llvm/plan.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

typedef struct Generator Generator;
typedef Vec(Generator *) GeneratorList;
typedef Vec(LLVMValueRef) IrValues;
typedef Vec(LLVMTypeRef) IrTypes;

typedef enum {
    HELPER_ROUTINE,
    HELPER_TRAP,
    HELPER_CHECKED,
    HELPER_RETAIN,
    HELPER_RETAIN_FIELDS,
    HELPER_RELEASE,
    HELPER_FREE_NODE,
    HELPER_FREE_BUFFER,
    HELPER_COPY,
    HELPER_COPY_RECORD,
    HELPER_TRACE_NODE,
    HELPER_TRACE_BUFFER,
    HELPER_EMPTY_CELL,
    HELPER_COMPUTE,
    HELPER_FINALISE,
    HELPER_LOCATE,
    HELPER_ENTRY,
    HELPER_BOUNDARY,
    HELPER_MAIN,
    HELPER_ADMISSION,
    HELPER_OVERFLOW,
    HELPER_CANONICAL,
    HELPER_POST_RETURN,
    HELPER_LAUNCH,
} HelperKind;

// A function that has been declared, and gets its body once the current function has its own.
typedef struct Helper Helper;
struct Helper {
    HelperKind kind;
    const void *subject;
    void (*define)(Generator *gen, const Helper *helper);
    LLVMValueRef function;
};

// An object on the stack, which --verify watches.
typedef struct {
    LLVMValueRef count, site;
} FrameObject;

typedef enum {
    UNIT_CODE,
    UNIT_RUNTIME,
    UNIT_DATA, // What almost any edit changes: the tables of sites.h, and the manifest.
} UnitRole;

// There is one for each unit.
struct Generator {
    // The same in all of them.
    const CoreProgram *program;
    EmitOptions options;
    Layouts *layouts;
    const Layout *address_layout; // Of a RawPtr, as which an inout argument is passed.
    struct Census *census;
    Plan *plan;

    uint32_t unit;
    UnitRole role;
    Arena *arena;
    struct Cycles *cycles;
    struct Sites *sites;     // Null until its code names a place.
    struct DebugInfo *debug; // Null without -g.
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMTargetMachineRef machine;
    LLVMTypeRef i1, i8, i32, i64, usize, pointer, void_type;
    LLVMModuleRef runtime; // Null until runtime_signature reads it.
    Map routines, shapes, constants, texts, helpers, regions, traps, checked_operations;
    Map common_helpers;
    Map likenesses, descriptions; // See likeness.c.
    Map room_sizes;               // By recursive group: see routine.h.
    Vec(Helper) undefined_helpers;

    // What compiling the module gave. LLVM's warnings are kept only where it measures frames.
    bool measures_frames;
    Text code; // NUL-terminated.
    Vec(const char *) errors, warnings;
    const char *key; // Null without a cache.
    bool is_reused;
    TimingList function_times;

    // The function being written.
    LLVMValueRef function;
    bool optimised; // Otherwise its code is chosen to be quick to compile.
    LLVMBuilderRef builder;
    LLVMBuilderRef frame_builder; // Just after the newest ir_alloca, at the start of the function.
    Vec(FrameObject) frame_objects;
    Map rooms; // By recursive group.
    Span span; // Of the current instruction.
};
