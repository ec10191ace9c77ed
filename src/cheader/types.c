// From clang's types to the model's.
#include "cheader/clang.h"
#include "cheader/names.h"

typedef struct {
    CXCursor cursor;
    CRecord record;
    Reading *reading;
} KnownRecord;

static uint64_t or_zero(long long amount) {
    return amount < 0 ? 0 : (uint64_t)amount;
}

static enum CXVisitorResult read_field(CXCursor cursor, CXClientData user) {
    KnownRecord *known = user;
    Reading *reading = known->reading;
    const Clang *clang = &reading->clang;
    CField field = {take_string(reading, clang->getCursorSpelling(cursor)), read_comment(reading, cursor),
                    read_type(reading, clang->getCursorType(cursor)),
                    or_zero(clang->Cursor_getOffsetOfField(cursor)),
                    .is_bit_field = clang->Cursor_isBitField(cursor)};
    // A member without a name is spelt as its type.
    if (strchr(field.name, ' ')) field.name = "";
    field.bit_count =
        field.is_bit_field ? or_zero(clang->getFieldDeclBitWidth(cursor)) : 8 * field.type->size;
    VEC_PUSH(reading->arena, &known->record.fields, field);
    return CXVisit_Continue;
}

static CRecord *read_record(Reading *reading, CXType type) {
    const Clang *clang = &reading->clang;
    CXCursor declaration = clang->getTypeDeclaration(type), cursor = clang->getCanonicalCursor(declaration);
    uint64_t key = clang->hashCursor(cursor);
    KnownRecord *known;
    for (; (known = map_get(&reading->records, key)); key++)
        if (clang->equalCursors(known->cursor, cursor)) return &known->record;
    known = ARENA_NEW(reading->arena, KnownRecord, cursor, .reading = reading);
    map_put(reading->arena, &reading->records, key, known);
    known->record = (CRecord){
        clang->Cursor_isAnonymous(cursor) ? "" : take_string(reading, clang->getCursorSpelling(cursor)),
        read_comment(reading, declaration), .is_union = cursor.kind == CXCursor_UnionDecl,
        .size = or_zero(clang->Type_getSizeOf(type)), .align = or_zero(clang->Type_getAlignOf(type))};
    clang->Type_visitFields(type, read_field, known);
    return &known->record;
}

CDecl *read_typedef(Reading *reading, CXCursor cursor) {
    const Clang *clang = &reading->clang;
    const char *name = take_string(reading, clang->getCursorSpelling(cursor));
    void **known = name_entry(reading->arena, &reading->typedefs, name);
    if (*known) return *known;
    CDecl *decl = *known =
        ARENA_NEW(reading->arena, CDecl, C_DECL_TYPEDEF, name, .comment = read_comment(reading, cursor));
    const CType *type = decl->type = read_type(reading, clang->getTypedefDeclUnderlyingType(cursor));
    if (type->record && (!type->record->alias || type->record->alias->name[0] == '_'))
        type->record->alias = decl;
    return decl;
}

typedef struct {
    const Clang *clang;
    bool passes_int;
} EnumRange;

static enum CXChildVisitResult widen_range(CXCursor cursor, CXCursor, CXClientData user) {
    EnumRange *range = user;
    range->passes_int |= cursor.kind == CXCursor_EnumConstantDecl
                         && range->clang->getEnumConstantDeclUnsignedValue(cursor) > INT32_MAX;
    return CXChildVisit_Continue;
}

// An enumerator is an `int`, so its type is taken for one wherever the two agree.
static void read_enum(Reading *reading, CType *read, CXType type) {
    const Clang *clang = &reading->clang;
    CXCursor declaration = clang->getTypeDeclaration(type);
    const CType *integer = read_type(reading, clang->getEnumDeclIntegerType(declaration));
    EnumRange range = {clang};
    clang->visitChildren(declaration, widen_range, &range);
    read->kind = integer->kind;
    read->is_enum = true;
    read->is_signed = integer->is_signed || (read->size == sizeof(int32_t) && !range.passes_int);
}

static const CType *read_parameter(Reading *reading, CXType type) {
    const CType *read = read_type(reading, type);
    if (read->kind != C_ARRAY && read->kind != C_FUNCTION) return read;
    return ARENA_NEW(reading->arena, CType, C_POINTER, read->spelling, .size = reading->pointer_size,
                     .align = reading->pointer_size, .is_va_list = read->is_va_list,
                     .target = read->kind == C_ARRAY ? read->target : read);
}

static void read_function(Reading *reading, CType *read, CXType type) {
    const Clang *clang = &reading->clang;
    enum CXCallingConv convention = clang->getFunctionTypeCallingConv(type);
    *read = (CType){convention == CXCallingConv_C ? C_FUNCTION : C_OTHER, read->spelling,
                    .target = read_type(reading, clang->getResultType(type)),
                    .lacks_prototype = clang->getCanonicalType(type).kind == CXType_FunctionNoProto};
    read->is_variadic = !read->lacks_prototype && clang->isFunctionTypeVariadic(type);
    for (int i = 0; i < clang->getNumArgTypes(type); i++)
        VEC_PUSH(reading->arena, &read->params,
                 read_parameter(reading, clang->getArgType(type, (unsigned)i)));
}

static void read_shape(Reading *reading, CType *read, CXType type) {
    const Clang *clang = &reading->clang;
    CXType canonical = clang->getCanonicalType(type);
    enum CXTypeKind kind = canonical.kind;
    // Such as `typeof`, through which the parts cannot be asked for.
    if (type.kind != kind) type = canonical;
    if (kind == CXType_Void || kind == CXType_Bool) {
        read->kind = kind == CXType_Void ? C_VOID : C_BOOL;
    } else if (kind >= CXType_Char_U && kind <= CXType_LongLong && kind != CXType_UInt128) {
        read->kind = C_INTEGER;
        read->is_signed = kind >= CXType_Char_S;
        read->is_char = kind == CXType_Char_S || kind == CXType_Char_U;
        read->is_long = kind == CXType_Long || kind == CXType_ULong;
    } else if (kind == CXType_Float || kind == CXType_Double) {
        read->kind = C_FLOAT;
    } else if (kind == CXType_Enum) {
        read_enum(reading, read, type);
    } else if (kind == CXType_Pointer) {
        read->kind = C_POINTER;
        read->target = read_type(reading, clang->getPointeeType(type));
    } else if (kind == CXType_ConstantArray || kind == CXType_IncompleteArray
               || kind == CXType_VariableArray) {
        CType *element =
            arena_copy(reading->arena, read_type(reading, clang->getArrayElementType(type)), sizeof(CType));
        element->is_const |= read->is_const;
        read->kind = C_ARRAY;
        read->target = element;
        read->length = or_zero(clang->getArraySize(type));
    } else if (kind == CXType_Record) {
        read->kind = C_RECORD;
        read->record = read_record(reading, type);
    } else if (kind == CXType_FunctionProto || kind == CXType_FunctionNoProto) {
        read_function(reading, read, type);
    }
}

const CType *read_type(Reading *reading, CXType type) {
    const Clang *clang = &reading->clang;
    CXType canonical = clang->getCanonicalType(type);
    CType *read =
        ARENA_NEW(reading->arena, CType, C_OTHER, take_string(reading, clang->getTypeSpelling(type)),
                  .is_const = clang->isConstQualifiedType(canonical));
    if (canonical.kind == CXType_Invalid) return read;
    if (canonical.kind != CXType_Void && canonical.kind != CXType_VariableArray) {
        read->size = or_zero(clang->Type_getSizeOf(canonical));
        read->align = or_zero(clang->Type_getAlignOf(canonical));
    }
    if (type.kind == CXType_Elaborated) type = clang->Type_getNamedType(type);
    // Its typedef may still be being read, since a struct can mention that, so the shape is read anew.
    for (; type.kind == CXType_Typedef;) {
        CXCursor declaration = clang->getTypeDeclaration(type);
        const CDecl *alias = read_typedef(reading, declaration);
        if (!read->alias) read->alias = alias;
        read->is_va_list |= strcmp(alias->name, "__builtin_va_list") == 0;
        type = clang->getTypedefDeclUnderlyingType(declaration);
        if (type.kind == CXType_Elaborated) type = clang->Type_getNamedType(type);
    }
    read_shape(reading, read, type);
    return read;
}
