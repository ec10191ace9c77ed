// Short ways to write common LLVM IR, at the generator's current position.
#pragma once

#include "llvm/generator.h"

// IR_VALUES(a, b) is a list that lasts as long as the enclosing C block.
#define IR_VALUES(...)                                  \
    ((IrValues){.items = (LLVMValueRef[]){__VA_ARGS__}, \
                .len = sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)})
#define IR_TYPES(...)                                 \
    ((IrTypes){.items = (LLVMTypeRef[]){__VA_ARGS__}, \
               .len = sizeof((LLVMTypeRef[]){__VA_ARGS__}) / sizeof(LLVMTypeRef)})

// Constants and arithmetic.

LLVMTypeRef ir_int_type(const Generator *gen, uint64_t bytes);
LLVMValueRef ir_i32(const Generator *gen, int64_t value);
LLVMValueRef ir_i64(const Generator *gen, int64_t value);
LLVMValueRef ir_size(const Generator *gen, uint64_t value);
LLVMValueRef ir_like(LLVMValueRef model, uint64_t value); // An integer or a pointer of the same type.
LLVMValueRef ir_binary(Generator *gen, LLVMOpcode opcode, LLVMValueRef left, LLVMValueRef right);
LLVMValueRef ir_exact(Generator *gen, LLVMOpcode opcode, LLVMValueRef left,
                      LLVMValueRef right); // Of lengths.
LLVMValueRef ir_compare(Generator *gen, LLVMIntPredicate predicate, LLVMValueRef left, LLVMValueRef right);
LLVMValueRef ir_compare_to(Generator *gen, LLVMIntPredicate predicate, LLVMValueRef left, uint64_t right);
LLVMValueRef ir_is(Generator *gen, LLVMValueRef integer, uint64_t value); // Sees through a widened i1.
LLVMValueRef ir_select(Generator *gen, LLVMValueRef condition, LLVMValueRef yes, LLVMValueRef no);
LLVMValueRef ir_resize(Generator *gen, LLVMValueRef integer, LLVMTypeRef type, bool is_signed);

// The same bits as another scalar type, cut or padded with zeros at the top.
LLVMValueRef ir_reinterpret(Generator *gen, LLVMValueRef scalar, LLVMTypeRef type);

// Memory.

// Accesses in two different regions never overlap. One in no region may overlap any.
typedef enum {
    REGION_COUNT,
    REGION_FIELD,
    REGION_HEADER,
    REGION_ALLOCATOR,
    REGION_CELLS,
    REGION_ELEMENTS
} RegionKind;

typedef struct {
    LLVMValueRef pointer;
    uint64_t align;
    LLVMValueRef region; // From ir_region, or null.
    bool is_volatile;
    bool is_atomic; // Other threads may write it, and a load acquires what they did before.
} Address;

// Elements have one region for each type, which `element` gives.
LLVMValueRef ir_region(Generator *gen, RegionKind kind, const Type *element);

Address ir_alloca(Generator *gen, uint64_t size, uint64_t align);
Address ir_offset(Generator *gen, Address base, int64_t offset);
Address ir_element(Generator *gen, Address first, uint64_t size, LLVMValueRef index);
LLVMValueRef ir_load(Generator *gen, LLVMTypeRef type, Address address);
void ir_store(Generator *gen, Address address, LLVMValueRef value);
LLVMValueRef ir_atomic_add(Generator *gen, Address address, LLVMValueRef amount,
                           LLVMAtomicOrdering ordering);                   // Gives the old value.
void ir_copy(Generator *gen, Address to, Address from, LLVMValueRef size); // They are the same, or apart.

// A variable of this program alone. Without a name, its address means nothing and it is constant.
LLVMValueRef ir_global(Generator *gen, const char *name, LLVMValueRef contents, uint64_t align);
LLVMValueRef ir_text(Generator *gen, Text text); // NUL-terminated.

// Lets the program's other units, and nothing else, name a function or a variable.
void ir_hide(LLVMValueRef global, LLVMLinkage linkage);

// Makes one of all the definitions that units have of it.
void ir_share(const Generator *gen, LLVMValueRef global);

// Functions and calls. A function that is added gets a name that C cannot spell, unless it is a helper for C
// to call.

LLVMValueRef ir_add_function(Generator *gen, const char *name, LLVMTypeRef result, IrTypes params);
void ir_use_target(const Generator *gen, LLVMValueRef function, const Target *target);
void ir_run_at_start(Generator *gen, LLVMValueRef function, int32_t priority); // The lowest runs first.
void ir_begin_function(Generator *gen, LLVMValueRef function);
LLVMValueRef ir_call(Generator *gen, LLVMValueRef function, IrValues args);
LLVMValueRef ir_intrinsic(Generator *gen, const char *name, IrTypes overloads, IrValues args);
void ir_return(Generator *gen, IrValues results);
IrTypes ir_types_of(Generator *gen, IrValues values);

// The helper of that kind for that subject, if it has been added.
LLVMValueRef ir_find_helper(const Generator *gen, Helper helper);
LLVMValueRef ir_add_helper(Generator *gen, Helper helper, const char *name, LLVMTypeRef result,
                           IrTypes params);

// `holder` is a function or a call; `index` is one of these, or one more than a parameter's position.
#define ON_FUNCTION ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)
#define ON_RESULT ((LLVMAttributeIndex)LLVMAttributeReturnIndex)
void ir_attribute(Generator *gen, LLVMValueRef holder, LLVMAttributeIndex index, const char *name,
                  uint64_t value);
void ir_attribute_type(Generator *gen, LLVMValueRef holder, LLVMAttributeIndex index, const char *name,
                       LLVMTypeRef type);
void ir_attribute_range(Generator *gen, LLVMValueRef holder, LLVMAttributeIndex index, LLVMTypeRef type,
                        uint64_t end);
void ir_setting(const Generator *gen, LLVMValueRef function, const char *key, const char *value);
void ir_metadata(Generator *gen, LLVMValueRef instruction, const char *kind, IrValues operands);

// The value of a `memory` attribute has two bits for each kind of location.
enum {
    MEMORY_READ = 1,
    MEMORY_WRITE = 2,
    MEMORY_ARGUMENTS = 1,
    MEMORY_INACCESSIBLE = 4,
    MEMORY_OTHER = 0x40,
    MEMORY_ANY = 0x555
};

// Control.

typedef enum { ODDS_UNKNOWN, ODDS_LIKELY, ODDS_UNLIKELY } Odds;

LLVMBasicBlockRef ir_block(Generator *gen);
LLVMBasicBlockRef ir_here(const Generator *gen);
void ir_move_to(Generator *gen, LLVMBasicBlockRef block);
void ir_jump(Generator *gen, LLVMBasicBlockRef target); // Unless the block has ended already.
LLVMValueRef ir_phi(Generator *gen, LLVMValueRef value, LLVMBasicBlockRef from);
void ir_branch(Generator *gen, LLVMValueRef condition, Odds odds, LLVMBasicBlockRef yes,
               LLVMBasicBlockRef no);
void ir_weights(Generator *gen, LLVMValueRef branch, const uint32_t *weights, uint32_t count);

// Goes on in a new block where the condition holds, and to `otherwise` where it does not.
void ir_guard(Generator *gen, LLVMValueRef condition, Odds odds, LLVMBasicBlockRef otherwise);

// What is written between ir_if and ir_end_if runs only where the condition holds.
typedef struct {
    LLVMBasicBlockRef before, inside, after;
} Conditional;

Conditional ir_if(Generator *gen, LLVMValueRef condition, Odds odds);
void ir_end_if(Generator *gen, Conditional *conditional);
LLVMValueRef ir_merge(Generator *gen, Conditional ended, LLVMValueRef if_taken, LLVMValueRef if_skipped);

// What is written between ir_repeat and ir_end_repeat runs for each `index` below the count.
typedef struct {
    LLVMValueRef index;
    LLVMBasicBlockRef test, after;
} Repetition;

Repetition ir_repeat(Generator *gen, LLVMValueRef count);
void ir_end_repeat(Generator *gen, Repetition repetition);

// If the jump that has just been written closes a loop, LLVM neither vectorises nor unrolls that.
void ir_keep_loop_scalar(Generator *gen);

void ir_assume(Generator *gen, LLVMValueRef condition);
void ir_assume_aligned(Generator *gen, Address address);
