#include "llvm/backend/symbols.h"

#include "base/diag.h"

#include <llvm-c/Core.h>
#include <llvm-c/Object.h>

ObjectSymbols object_symbols(Arena *arena, Text object) {
    LLVMMemoryBufferRef bytes =
        LLVMCreateMemoryBufferWithMemoryRange(object.bytes, object.len, "object", false);
    char *problem = nullptr;
    LLVMBinaryRef binary = LLVMCreateBinary(bytes, nullptr, &problem);
    if (!binary) internal_error("the object cannot be read back: %s", problem);
    ObjectSymbols symbols = {};
    LLVMSymbolIteratorRef each = LLVMObjectFileCopySymbolIterator(binary);
    for (; each && !LLVMObjectFileIsSymbolIteratorAtEnd(binary, each); LLVMMoveToNextSymbol(each))
        if (LLVMGetSymbolSize(each) > 0)
            VEC_PUSH(
                arena, &symbols,
                (ObjectSymbol){arena_format(arena, "%s", LLVMGetSymbolName(each)), LLVMGetSymbolSize(each)});
    LLVMDisposeSymbolIterator(each);
    LLVMDisposeBinary(binary);
    LLVMDisposeMemoryBuffer(bytes);
    return symbols;
}
