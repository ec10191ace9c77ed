// What the files of the evaluator share: its values, and the state of one run.
//
// Every value that has parts keeps them in a counted object, whatever its layout in compiled code, and an
// object that is shared is copied before it changes.
#pragma once

#include "core/eval.h"
#include "core/eval/scalar.h"
#include "core/traits.h"
#include "types/layout.h"

#include <setjmp.h>

typedef struct Object Object;
typedef struct Value Value;

struct Value {
    Object *object; // The fields, elements or captures; null if there are none.
    union {
        uint64_t bits; // Or a constructor's tag.
        double real;
        struct {
            uint32_t start, length; // Of an array, a slice, a string or a Fixed, within the object.
        };
        const Function *function;
        Value *place; // Of an inout argument.
    };
};

struct Object {
    union {
        uint64_t count;
        Object *next; // Once it is dead.
    };
    uint32_t length;
    uint32_t size_class; // It has room for 2 to this power.
    uint64_t lender;     // Of a closure: the depth of the deepest frame in which it has captured a slot.
    Value items[];
};

// A part of a static that a call in progress has been lent.
typedef struct StaticLoan {
    const Function *variable;
    const Operand *place;
    const Value *vars; // Of the frame that lends it.
    const struct StaticLoan *outer;
} StaticLoan;

enum { SIZE_CLASSES = 32 };

typedef struct {
    CoreProgram *program;
    const EvalHost *host; // Null at compile time, where nothing may have an effect.
    Arena *arena;
    Layouts *layouts;
    Traits *traits; // Null until it is needed.
    Object *free_objects[SIZE_CLASSES];
    int64_t steps_left, bytes_left;
    Map constants; // From a Constant to its Value.
    Map plans;     // From a Function to its Plan.
    uintptr_t stack_limit;
    uint64_t depth;
    const StaticLoan *loans; // The innermost.
    Span span;               // Of what is running.
    bool is_static;          // It computes the first value of a static, however large.
    int status;
    jmp_buf *stop;
    struct Turns *turns; // Null until it starts a thread.
    uint32_t computing;  // How many lazy values are being computed. Meanwhile no other thread gets a turn.
} Machine;

// stop.c

[[noreturn]] void machine_exit(Machine *machine, int status);
[[noreturn]] void machine_panic(Machine *machine, Text cause, Span span);
[[noreturn]] void machine_trap(Machine *machine, Trap trap);
[[noreturn]] void machine_trap_index(Machine *machine, uint64_t index, uint64_t length);
[[noreturn]] void machine_trap_cut(Machine *machine, uint64_t start, uint64_t end, uint64_t length);
[[noreturn]] void machine_refuse(Machine *machine, const char *what);
void machine_spend(Machine *machine, uint64_t steps);
const EvalHost *machine_host(Machine *machine); // Stops where there is none.

// run.c

// Runs a function that has all its arguments, as a closure holds them.
Value machine_run(Machine *machine, Value call);

// threads.c

void machine_begin_threads(Machine *machine);
void machine_spawn(Machine *machine, Value call);
void machine_end_threads(Machine *machine, bool cancels);
bool machine_has_other_threads(const Machine *machine);

// Lets other threads run until machine_resume, which is given what this returns. Only it may be used
// meanwhile.
Machine machine_yield(Machine *machine);
void machine_resume(Machine *machine, const Machine *own);

// value.c

Object *object_new(Machine *machine, uint64_t length); // Its items are zero.
Value value_retain(Value value);
void value_release(Machine *machine, Value value);
void value_assign(Machine *machine, Value *place, Value value);
Value value_of_bits(uint64_t bits);

// The fields of a constructor, which no other value then shares.
Value *fields_unshare(Machine *machine, Value *value);

Value sequence_new(Machine *machine, uint64_t length);
Value *sequence_items(Value sequence);
// Makes it the whole of an object of its own, with room for `extra` more.
void sequence_reserve(Machine *machine, Value *sequence, uint64_t extra);
Value sequence_of_text(Machine *machine, Text text);
Text sequence_text(Arena *arena, Value bytes);

// The machine keeps the value, which is borrowed.
Value value_of_constant(Machine *machine, const Constant *constant);

const Constant *value_to_constant(Machine *machine, Value value, const Type *type);

// vector.c

Value vector_evaluate(Machine *machine, const Function *function, const Instr *instr, const Value *args);

// primitive.c

// The arguments are borrowed, and the result is owned.
Value primitive_evaluate(Machine *machine, const Function *function, const Instr *instr, const Value *args);
