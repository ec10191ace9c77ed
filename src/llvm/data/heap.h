// Taking and giving back memory. The usual cases are written in line, against the runtime's variables.
#pragma once

#include "llvm/ir.h"

// The count that a new object has there.
int32_t heap_first_count(Home home);

// A block for an object whose count lies at `count_offset`.
Address heap_allocate(Generator *gen, Home home, uint64_t size, uint64_t align, uint64_t count_offset);
void heap_free(Generator *gen, LLVMValueRef block, uint64_t size, uint64_t align);

// Frees one block of many, in the way that keeps the heap in order.
void heap_give_to_page(Generator *gen, LLVMValueRef block, uint64_t size, uint64_t align);

LLVMValueRef heap_enter_arena(Generator *gen, const Region *region);
void heap_leave_arena(Generator *gen, LLVMValueRef mark);

// Under --verify, checks before each way out of the finished function that its stack objects have ended.
void heap_check_frame(Generator *gen);

// Under --verify, checks that the object with this count has not ended.
void heap_check_alive(Generator *gen, Address count);

// Where there is no heap: a block of the innermost region, which has a budget.
LLVMValueRef heap_take_from_budget(Generator *gen, LLVMValueRef size, uint64_t align);
