#include "types/advice/habits.h"

#include <string.h>

// `names` are separated by spaces.
static const struct {
    const char *names, *replacement, *advice;
} HABITS[] = {
    {"Double", "F64"},
    {"Float", "F32"},
    {"Int64 Long", "Int"},
    {"Int32", "I32"},
    {"Int16", "I16"},
    {"Int8", "I8"},
    {"Word Word64 UInt", "U64"},
    {"Word32", "U32"},
    {"Word16", "U16"},
    {"Word8 Byte", "U8"},
    {"Boolean", "Bool"},
    {"Text Str", "String"},
    {"ByteString", "Bytes"},
    {"Vector", "Array"},
    {"HashMap BTreeMap Dict", "Map"},
    {"HashSet BTreeSet", "Set"},
    {"IORef", "Cell"},
    {"Ptr", "RawPtr"},
    {"Unit", "()"},
    {"Option", "Maybe"},
    {"Some", "Just"},
    {"None", "Nothing"},
    {"Either", "Result"},
    {"Left", "Err"},
    {"Right", "Ok"},
    {"!=", "/="},
    {"<>", "++"},
    {"&", ".&."},
    {"and", "&&"},
    {"or", "||"},
    {"=== is", "=="},
    {"str toString", "show"},
    {"input", "Console.readLine"},
    {"puts", "putStrLn"},
    {"error raise throw", "panic"},
    {"println", "putStrLn"},
    {"head", "List.first"},
    {"null", "List.isEmpty"},
    {"elem", "List.contains"},
    {"mapM", "List.map"},
    {"fromMaybe", "Maybe.withDefault"},
    {"getLine", "Console.readLine"},
    {"getContents", "Console.readAll"},
    {"readFile", "File.readText"},
    {"writeFile", "File.write"},
    {"undefined todo", .advice = "`panic \"message\"` has any type"},
    {"when unless", .advice = "write `if condition then action`; it needs no `else`"},
    {"mapM_ forM_ traverse_ for_ foreach", .advice = "write a loop: `for x in xs do`"},
    {"fmap <$>", .advice = "each type has its own `map`, such as `List.map` and `Maybe.map`"},
    {">>= =<< <*>", .advice = "write the steps in a `do` block, where `try` passes a failure on"},
    {"Functor Applicative Monad",
     .advice = "`do`, `try` and `IO` are part of the language, and need no type class"},
    {"fromIntegral realToFrac toInteger",
     .advice = "name the type to convert to: `F64.from n`, `U8.wrapFrom n`"},
    {"minBound maxBound", .advice = "each number type has its own: `Int.minValue`, `U8.maxValue`"},
    {"read readMaybe", .advice = "`Int.parse` and `F64.parse` read a number"},
    {"printf format", .advice = "put the values in the string: `putStrLn \"\\{count} items\"`"},
    {"len", .advice = "each type has its own `length`, such as `Array.length` and `String.length`"},
    {"!! !", .advice = "`xs[i]` indexes an array or a slice, and `List.get i xs` a list"},
    {"**", .advice = "`x ^ n` raises to a whole power, and `F64.pow x y` to any"},
    {"..", .advice = "a range leaves out its end: `0 ..< n` for a loop, `List.range 0 n` for a list"},
    {"|>", .advice = "put the function first: `f $ g $ x`, or `(f . g) x`"},
    {"as", .advice = "name the type to convert to: `F64.from n`, `U8.wrapFrom n`"},
    {"int float", .advice = "`Int.from x` and `F64.from n` convert a number, and `Int.parse` reads one"},
    {"?", .advice = "write `if condition then a else b`"},
    {"//", .advice = "a comment starts with `--`, and `/` divides whole numbers too"},
    {"lambda", .advice = "a lambda is written `\\x -> e`"},
    {"range", .advice = "write `0 ..< n` for a loop, and `List.range 0 n` for a list"},
    {"pass", .advice = "`()` does nothing"},
    {"self this", .advice = "a method takes its value as an ordinary parameter"},
    {"NULL nullptr", .advice = "a value that may be absent is a `Maybe`; C's null is `RawPtr.null`"},
    {"malloc free new delete", .advice = "memory is managed for you: `Array.replicate n x` makes a buffer"},
    {"seq $!", .advice = "evaluation is strict, so nothing needs forcing"},
    {"<<= ^= &= |=", .advice = "write `x := x << n`; the updates of bits are `.&.=`, `.|.=` and `.^.=`"},
    {"xor", .advice = "exclusive or is `.^.` for bits, and `/=` for `Bool`"},
};

// In each row, any name may be written for any other.
static const char *const SYNONYMS[] = {
    "length size len count",
    "contains member elem has includes containsKey isInfixOf",
    "get lookup at nth index",
    "first head front peek top findMin",
    "last back findMax",
    "isEmpty null",
    "empty new",
    "push pushBack insert add put enqueue snoc",
    "pop popFront dequeue",
    "remove delete erase",
    "update insertWith alter",
    "foldl fold foldl' reduce",
    "concatMap flatMap",
    "concat flatten",
    "mapMaybe filterMap",
    "map mapIO mapM traverse",
    "generate generateIO",
    "indexed enumerate",
    "minimum min",
    "maximum max",
    "minimumOn minimumBy minBy",
    "maximumOn maximumBy maxBy",
    "values elems",
    "withDefault fromMaybe unwrapOr",
    "unwrap fromJust",
    "join intercalate",
    "split splitOn",
    "trim strip",
    "startsWith isPrefixOf",
    "endsWith isSuffixOf",
    "find indexOf elemIndex",
    "parse read fromString",
};

// What other languages call a type, in the small letters that make a type variable here.
static const struct {
    const char *names, *type;
} TYPES[] = {
    {"i8 int8_t", "I8"},       {"i16 int16_t", "I16"},  {"i32 int32_t", "I32"},
    {"i64 int64_t", "I64"},    {"u8 uint8_t", "U8"},    {"u16 uint16_t", "U16"},
    {"u32 uint32_t", "U32"},   {"u64 uint64_t", "U64"}, {"isize ssize_t", "Isize"},
    {"usize size_t", "Usize"}, {"f32", "F32"},          {"f64 float double", "F64"},
    {"int long", "Int"},       {"bool", "Bool"},        {"char", "Char"},
    {"str string", "String"},  {"void", "()"},
};

static bool lists(const char *names, Symbol name) {
    for (const char *at = names; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (length == name->len && memcmp(at, name->text, length) == 0) return true;
        at += length;
    }
    return false;
}

bool habits_advise(Diag *diag, Symbol name, Span span) {
    for (size_t i = 0; i < sizeof HABITS / sizeof *HABITS; i++) {
        if (!lists(HABITS[i].names, name)) continue;
        if (HABITS[i].advice) diag_help(diag, "%s", HABITS[i].advice);
        diag_suggest(diag, span, HABITS[i].replacement);
        return true;
    }
    return false;
}

const char *habits_type(Symbol name) {
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++)
        if (lists(TYPES[i].names, name)) return TYPES[i].type;
    return nullptr;
}

bool habits_is_infix(Symbol name) {
    return lists("as and or is", name);
}

const char *habits_synonym(Arena *arena, Symbol name, size_t index) {
    for (size_t i = 0; i < sizeof SYNONYMS / sizeof *SYNONYMS; i++)
        for (const char *at = lists(SYNONYMS[i], name) ? SYNONYMS[i] : ""; *at; at += strspn(at, " ")) {
            int length = (int)strcspn(at, " ");
            if (index-- == 0) return arena_format(arena, "%.*s", length, at);
            at += length;
        }
    return nullptr;
}
