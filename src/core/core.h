// Core: the typed form that every stage after type checking reads and writes.
//
// A function is a graph of blocks. A block with parameters is a join point. A variable is either a value,
// which never changes, or a slot, which is read and written through places. Each is defined once, by a
// parameter or an instruction that dominates its uses. Types have no effects: any call may trap, loop or do
// input and output.
//
// One form serves four stages, each of which promises more than the last: see CoreStage.
//
// A tail call is a call that ends a block whose terminator returns its result. No pass may take a call within
// a recursive group out of that position.
#pragma once

#include "core/primitive.h"
#include "types/program.h"

typedef enum {
    STAGE_GENERIC,     // As lowered: type parameters, methods and closures.
    STAGE_SPECIALISED, // Every type is ground and no callee is a method. The evaluator runs this or the next.
    STAGE_FIRST_ORDER, // No function types, OP_CLOSURE or OP_APPLY: closures are data.
    STAGE_COUNTED,     // Nothing is retained, released or unshared but by an instruction that says so.
} CoreStage;

typedef uint32_t VarId;   // Indexes Function.vars, from 1.
typedef uint32_t BlockId; // Indexes Function.blocks; 0 is the entry, which nothing jumps to.
enum { NO_VAR = 0 };

typedef Vec(VarId) VarList;
typedef struct Function Function;
typedef struct Constant Constant;

// What may reach a slot's memory by another way, while the slot is in use.
typedef enum : uint8_t {
    ALIASING_NONE,
    ALIASING_READ,     // It may be a static that a `release` or a call back from C looks at.
    ALIASING_VOLATILE, // It may be a register, or a static that a handler writes at any time.
} Aliasing;

// A name that the source gives a variable, for a debugger.
typedef struct VarName {
    Symbol name;
    Span span, scope;
    const struct VarName *next;
} VarName;

typedef struct {
    const Type *type;
    Symbol name; // Null for a temporary.
    Span span;
    Mode mode; // Of a parameter, as declared. An inout parameter is a slot.
    bool is_slot;
    Aliasing aliasing;
    bool is_unique;    // Declared `unique`.
    bool owned;        // Of a parameter, from counting on: the callee consumes it.
    bool is_only_read; // Of an inout parameter, from counting on: nothing writes through it.
    // These serve the ownership check.
    bool is_lent;    // Made by `borrow`.
    bool is_view;    // A block's parameter or a slot that names what it is given, and does not take it over.
    bool is_generic; // A parameter whose declared type mentions a type parameter.
    bool is_taken_over;   // Such a one, made a `sink` because its value is move-only and is kept.
    const VarName *names; // All of them: `let y = x` gives it a second.
    uint32_t limit; // Of an integer parameter, of a function or a block: it is proved to be at least 0 and
                    // below this. Or 0.
} Var;

typedef enum {
    CONSTANT_BITS,      // An integer extended by its sign, a Char, or an address.
    CONSTANT_REAL,      // An F32 is already rounded.
    CONSTANT_TEXT,      // A String or Bytes.
    CONSTANT_CONSTRUCT, // `tag` and `items`; Bool and () are these.
    CONSTANT_ELEMENTS,  // The `items` of a Fixed or a Slice.
    CONSTANT_ZEROS, // A long Fixed of its one item, whose bits are all 0. Only in the `value` of a static.
    CONSTANT_UNDEFINED, // A hole, filled before it is read.
} ConstantKind;

// Static data. Whatever it points to is immortal, and counts as shared.
struct Constant {
    ConstantKind kind;
    const Type *type;
    Literal value;
    uint32_t tag;
    Vec(const Constant *) items;
};

typedef enum {
    STEP_FIELD, // Field `field` of constructor `tag`, which the value is known to have. It may enter a node.
    STEP_INDEX, // Element `index` of an array, a slice or a fixed array.
    // Elements `index ..< end` of the same, as a slice. Only last, in an inout argument. If the callee leaves
    // another slice there, it is copied back, and traps if its length differs.
    STEP_CUT,
} StepKind;

typedef struct {
    StepKind kind;
    uint32_t tag, field;
    VarId index, end;
    Span span;
    bool unchecked; // The bounds are known to hold.
    bool is_kept;   // Of a cut: the callee may keep the slice, and so is lent a copy on the heap.
    // Of a field, in one of the writes of an update: its record's refinements need not hold before, or after.
    bool was_unfinished, stays_unfinished;
} Step;

// A value; or, where `var` is a slot, the place that `steps` lead to from it.
// Writing to a place, or lending it, first unshares each buffer and node on the way.
typedef struct {
    VarId var;
    Span span;
    Vec(Step) steps;
    uint32_t loan; // As lowered: which `case &place of` bound the name that this place starts from, or 0.
    uint32_t exclusive; // So many of the values on the way, from the slot's own on, are known to be unshared.
} Operand;

typedef Vec(Operand) OperandList;

// The STEP_CUT that it ends in, or null.
static inline Step *operand_cut(const Operand *operand) {
    bool is_cut = operand->steps.len > 0 && VEC_LAST(operand->steps).kind == STEP_CUT;
    return is_cut ? &VEC_LAST(operand->steps) : nullptr;
}

// Operands are values unless they are called places. Every instruction has a result, if only a ().
// Recorded profiles hold a hash of these numbers, so a new one goes last.
typedef enum {
    OP_CONSTANT,  // `constant`.
    OP_COPY,      // (value): another name for it.
    OP_CONSTRUCT, // (fields...) of constructor `tag`.
    OP_FIELD,     // (value): field `field` of constructor `tag`, which it is known to have.
    OP_ELEMENTS,  // (elements...): an Array or a Fixed.
    OP_INDEX,     // (array, slice or fixed array; index).
    // (array, slice or Fixed place; start; end): a slice. It shares a buffer. A Fixed has none, so there it
    // starts a loan: the slice points into the place, which nothing may change until the loan ends.
    OP_CUT,
    OP_PRIMITIVE, // (arguments...) of `primitive` at `type_args`; places for inout parameters.
    OP_CALL,      // (arguments...) of `callee` at `type_args`, exactly as many as it takes; likewise places.
    OP_GLOBAL,    // The value of the FUNCTION_CONSTANT `callee`, computed once.
    // (arguments...): `callee` with its first parameters supplied and at least one left. A place is a
    // captured slot: such a closure is only ever an argument that its callee does not keep, and specialising
    // removes it.
    OP_CLOSURE,
    OP_APPLY,   // (function; arguments...): one or more, whatever the function's arity.
    OP_FUN_PTR, // The address at which C can call `callee`; or that of its symbol, if it is `is_address`.
    OP_ASM,     // (inputs...): the text of `constant`. It gives its outputs, whose positions are the bits of
                // `tag`.

    OP_SLOT,   // (first value): its result is a new slot, each time that it runs.
    OP_STATIC, // Its result is a slot that stands for the FUNCTION_STATIC or FUNCTION_REGISTER `callee`.
    OP_READ,   // (place). As lowered, a `tag` that is not 0 is the loan that starts here.
    OP_WRITE,  // (place; value).

    OP_SHARE, // (value): a second owner, asked for.
    // (value or whole slot): its ownership ends here. Until Drop is made explicit, the `tag` DROP_SCOPE_END
    // marks the end of its scope instead, where it may have been moved already. A return ends every scope
    // unmarked.
    OP_DROP,
    OP_FORGET, // The same, without its Drop.

    // (value or whole slot): what was just bound to it is asked to have the tier `tag`, an AstPin. Tier
    // inference judges and removes it.
    OP_PIN,
    // Opens the arena of `region`. Its result, a Usize, is the mark that closing it goes back to. Arenas
    // close in reverse order, on every path that returns, and nothing moves or merges across either
    // instruction.
    OP_ENTER,
    // (mark; values...): closes it. The values lie wholly in the arena, so they end with it, unreleased.
    OP_LEAVE,

    // Only in STAGE_COUNTED. There the instructions above move bits and nothing else: OP_FIELD, OP_INDEX,
    // OP_CUT, OP_READ and OP_GLOBAL give borrowed views, and OP_WRITE leaves the old value alone.
    OP_RETAIN,    // (value of any type): a further count on each node and buffer directly in it.
    OP_RELEASE,   // (value of any type): the reverse, freeing in constant stack.
    OP_UNSHARE,   // (place of an array, a slice or a boxed value): copies its buffer or node if shared.
    OP_IS_UNIQUE, // (node): whether it is on the heap with one owner.
    OP_DECREMENT, // (node that is not unique): a release that cannot be the last.
    OP_TOKEN,     // (unique node): its memory, as a RawPtr (); its fields are now the code's to dispose of.
    OP_FREE,      // (token, or null): frees the memory of a node of constructor `tag` of type_args[0].
    OP_REUSE,     // (token, or null to allocate; fields...): OP_CONSTRUCT in memory of the same size.
    OP_FIELD_ADDRESS, // (node): a RawPtr to field `field` of constructor `tag`.

    // (the slice of an OP_CUT of a Fixed; its place): nothing that holds the slice is used after this, and
    // what the place holds lives until here. The ownership check of ground types puts one on every path.
    OP_END_LOAN,
} Op;

enum { DROP_SCOPE_END = 1 };

// The `tag` of a call of `start` or `next` that a `for` makes, until it is specialised.
enum { CALL_OF_FOR = 1 };

typedef struct {
    Symbol name; // Null for an automatic arena.
    AstAmount budget;
} Region;

// Where an instruction that allocates puts its node or buffer.
typedef enum {
    HOME_HEAP,
    HOME_STACK, // In the frame: OP_CONSTRUCT or OP_ELEMENTS, whose last result is dead when it runs again.
    HOME_ARENA, // In the innermost arena that is open when it runs.
} Home;

typedef struct {
    Op op;
    VarId result;
    Span span;
    OperandList args;
    const Constant *constant;
    Function *callee;
    TypeList type_args; // Of a callee, until it is specialised; of a primitive, always.
    Primitive primitive;
    uint32_t tag, field;
    Home home;
    const Region *region;
    uint64_t unchanged; // OP_REUSE: the fields that a token which is not null already holds, a bit each.
    bool unchecked;     // It is known not to trap. On OP_REUSE and OP_FREE: the token is not null.
    // OP_CALL, from tier inference on: it is no tail call, since its arguments may lie in the caller's frame.
    bool keeps_frame;
    bool is_pure_instance; // OP_CALL or OP_CLOSURE of a function with `IO?`: here that is known to be pure.
} Instr;

typedef enum {
    WEIGHT_NONE,
    WEIGHT_WRITTEN,
    WEIGHT_MARGINAL,
    WEIGHT_MERGED,
    WEIGHT_MEASURED,
    WEIGHT_INFERRED
} WeightOrigin;

// Relative within one switch, in which every arm has one or none has.
typedef struct {
    WeightOrigin origin;
    uint64_t value;
} Weight;

typedef struct {
    Vec(uint64_t) keys; // Tags, or bits as in CONSTANT_BITS. Empty for the default, which comes last.
    BlockId target;     // Has no parameters.
    Weight weight;      // Stored with its arm, so rewrites move both.
    Span span;
    uint64_t measured; // How often a profile saw it taken, whatever its weight.
} Arm;

typedef enum {
    END_UNREACHABLE, // After an instruction that does not return.
    END_RETURN,      // (value).
    END_JUMP,        // (one value for each parameter of `target`).
    END_SWITCH,      // (value): on a constructor, an integer or a Char. The arms cover all that it can be.
} EndKind;

typedef struct {
    EndKind kind;
    Span span;
    OperandList args;
    BlockId target;
    Vec(Arm) arms;
} Terminator;

typedef Vec(Instr) InstrList;

typedef struct {
    VarList params;
    InstrList instrs;
    Terminator end;
    AstAmount rounds;  // Of a loop's header, until it is optimised: the most times that the body can start.
    Span loop;         // Of a `while`'s header, as lowered, if the loop states neither a bound nor `forever`.
    bool is_remainder; // Of a loop's header: a copy that vectorises has done nearly all of its rounds.
} Block;

typedef enum {
    FUNCTION_BODY,
    FUNCTION_CONSTANT, // No parameters; reached by OP_GLOBAL. `value` is set if the compiler has computed it.
    FUNCTION_NAKED,    // Has the C convention, and nothing but OP_ASM.
    FUNCTION_STATIC,   // Its body computes `value`, at compile time.
    FUNCTION_METHOD,   // This and the rest have parameters but no blocks; `definition` tells of them.
    FUNCTION_FOREIGN,
    FUNCTION_REGISTER,
} FunctionKind;

typedef enum { HEAT_UNKNOWN, HEAT_COLD, HEAT_HOT } Heat;

// What a profile says of a function, or is to say.
typedef struct {
    Heat heat;
    uint64_t calls, cost;
    uint64_t definition_hash; // Of the user's definition that it comes from, as lowered.
    uint64_t solver_steps;    // Spent on that definition in this build.
} Usage;

struct Function {
    FunctionKind kind;
    Symbol name; // Qualified, and unique in its program: `List.map`, `Main.main.go`, `List.map__3fa90c`.
    Span span;
    uint32_t id;                  // Its index in CoreProgram.functions.
    const Definition *definition; // What it was written in or cloned from; null if the compiler made it.
    bool is_lifted;               // A lambda or a local function of `definition`, with its captures first.
    bool is_dropper;              // It runs the `release` of a value, and those of its parts.
    // It walks a collection of move-only values for a `for`. Neither it nor its caller owns what it gives.
    bool lends;
    bool is_ghost;      // Lifted from ghost code: only the prover reads it.
    bool takes_closure; // A clone for a known function argument.
    bool is_erased;
    bool is_audited; // By the prover, so what it does may rely on all that it did before.
    // Of the dispatcher of a closure type or of a hidden type's method: which parameter it decides on,
    // from 1.
    uint32_t dispatches_on;
    bool only_borrows;      // It does not own that parameter to change a part of it in place.
    uint32_t capture_count; // As lowered, less those that erasure has removed.
    Vec(bool) ghost_params; // By position before erasure, which removes them; it may end early.
    AstAttributes attributes;
    Symbol export_symbol; // Where C may call it by name.
    NameList type_params;
    TypeList type_args;   // What it is a clone at.
    bool is_shared;       // It is past the budget for clones, and gets no code of its own.
    const Target *target; // Of a kernel's copy for a higher target than the program's; otherwise null.
    Usage usage;
    VarList params;
    const Type *result;
    Vec(Var) vars;
    Vec(Block *) blocks;
    const Constant *value;
    const struct Rewritten *rewritten; // Of a generic function in which a rule has fired.
};

typedef Vec(Function *) FunctionList;

// An import of a symbol's address, which is named by an OP_FUN_PTR and never runs.
static inline bool core_is_address(const Function *function) {
    return function->kind == FUNCTION_FOREIGN && function->definition->foreign.is_address;
}

typedef struct {
    Context *context;
    Program *source;
    Types *types;
    const Target *target;
    CoreStage stage;
    FunctionList functions;
    Function *main;     // Null in a library. Its result is () or Int.
    FunctionList roots; // What must be kept: `main`, exports, and a library's `pub` functions.
    // From specialising until optimising: the user's functions that have no type parameters. They are kept
    // too, so that one which nothing calls still gets its verdicts.
    FunctionList written;
    // From counting on: the boxed types whose nodes are all on the heap with one owner, and need no count.
    TypeList unshared;
    Vec(const struct BoundaryRow *) boundary_rows; // See tables.h.
    // The program is only judged, so the closed functions of cached modules get bodies that are unreachable.
    bool omits_cached_bodies;
    bool blames_callers;               // For a report: inlined standard code takes the span of its call.
    bool trusts_totals;                // A function that is `#[total]` loses its checks as it is erased.
    bool is_erased;                    // What only the prover reads is gone.
    Vec(uint64_t) measured_counts;     // Every counter of the profile that guides it; empty without one.
    const struct Recording *recording; // Null unless it records a profile.
    struct Lowering *lowering;
} CoreProgram;
