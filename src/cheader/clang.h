// The functions of libclang, and one reading of a header with them.
#pragma once

#include "base/map.h"
#include "cheader/model.h"

#include <clang-c/Index.h>

// clang-format off
#define CLANG_FUNCTIONS(X) \
    X(createIndex) X(disposeIndex) X(parseTranslationUnit2) X(disposeTranslationUnit) X(getTranslationUnitCursor) \
    X(getNumDiagnostics) X(getDiagnostic) X(getDiagnosticSeverity) X(getDiagnosticLocation) X(getDiagnosticSpelling) \
    X(disposeDiagnostic) X(getCString) X(disposeString) X(visitChildren) X(getCursorSpelling) X(getCursorType) \
    X(getCursorLocation) X(getCursorExtent) X(getRangeStart) X(getRangeEnd) X(getRange) X(getExpansionLocation) \
    X(getLocationForOffset) X(Location_isInSystemHeader) X(getFileName) X(getFileContents) X(getIncludedFile) \
    X(tokenize) X(disposeTokens) X(getTokenKind) X(getTokenExtent) X(getTokenSpelling) X(getCanonicalCursor) \
    X(hashCursor) X(equalCursors) X(getCursorLinkage) X(getCursorTLSKind) X(Cursor_getMangling) X(Cursor_isAnonymous) \
    X(Cursor_isMacroFunctionLike) X(Cursor_isBitField) X(Cursor_getOffsetOfField) X(getFieldDeclBitWidth) \
    X(getCursorDefinition) X(isCursorDefinition) X(getCanonicalType) X(getTypeSpelling) X(getTypeDeclaration) \
    X(getTypedefDeclUnderlyingType) X(Type_getNamedType) X(Type_getSizeOf) X(Type_getAlignOf) X(Type_visitFields) \
    X(isConstQualifiedType) X(getPointeeType) X(getArrayElementType) X(getArraySize) X(getResultType) \
    X(getNumArgTypes) X(getArgType) X(isFunctionTypeVariadic) X(getFunctionTypeCallingConv) X(getEnumDeclIntegerType) \
    X(getEnumConstantDeclValue) X(getEnumConstantDeclUnsignedValue) X(Cursor_Evaluate) X(EvalResult_getKind) \
    X(EvalResult_getAsLongLong) X(EvalResult_getAsDouble) X(EvalResult_getAsStr) X(EvalResult_dispose)
// clang-format on

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define X(name) typeof(clang_##name) *name;
    CLANG_FUNCTIONS(X)
#undef X
} Clang;

typedef struct {
    Arena *arena;
    Clang clang;
    CXTranslationUnit unit;
    bool in_full;
    uint64_t pointer_size;
    Map records;  // By the hash of a cursor.
    Map typedefs; // By the hash of a name.
    Map comments; // By file.
} Reading;

typedef struct {
    CXFile file;
    unsigned line, offset;
} FilePlace;

static inline FilePlace place_of(const Reading *reading, CXSourceLocation location) {
    FilePlace place = {};
    reading->clang.getExpansionLocation(location, &place.file, &place.line, nullptr, &place.offset);
    return place;
}

static inline const char *take_string(const Reading *reading, CXString string) {
    const char *text = reading->clang.getCString(string);
    text = arena_format(reading->arena, "%s", text ? text : "");
    reading->clang.disposeString(string);
    return text;
}

// types.c

const CType *read_type(Reading *reading, CXType type);
CDecl *read_typedef(Reading *reading, CXCursor cursor);

// comments.c

// The comment that stands just before the declaration, at its end or just after it. May be null.
const char *read_comment(Reading *reading, CXCursor cursor);
