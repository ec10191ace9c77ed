// The parser. WIT lets a name be used before its declaration, so a first pass only notes where each interface
// and each type starts, and they are read when they are first named.
#include "wit/wit.h"

#include "wit/lexical.h"

#include <ctype.h>
#include <setjmp.h>
#include <string.h>

enum { MOST_NODES = 2000, DEEPEST = 100 };

// An interface or the world.
typedef struct Scope {
    uint32_t body;     // Just after its brace.
    Map types;         // From a name to its Named.
    Vec(Symbol) names; // Of those, in order.
    Symbol name;       // Of an interface at the top of the file.
    bool is_checked, is_being_checked;
} Scope;

typedef struct {
    uint32_t start;          // At its keyword.
    Symbol origin, original; // Where it comes by `use`: the interface, and the name there.
    const WitType *type;
} Named;

typedef struct {
    Context *context;
    Arena *arena;
    const Source *source;
    uint32_t start, end; // Of the current token, which is empty at the end of the file.
    uint32_t depth;
    const char *package, *version;
    Map interfaces; // From a name to its Scope.
    jmp_buf failed;
} Parser;

static const WitType PRIMITIVES[] = {
    {WIT_BOOL, "bool", 0x7F, 1},   {WIT_INTEGER, "s8", 0x7E, 1, true},
    {WIT_INTEGER, "u8", 0x7D, 1},  {WIT_INTEGER, "s16", 0x7C, 2, true},
    {WIT_INTEGER, "u16", 0x7B, 2}, {WIT_INTEGER, "s32", 0x7A, 4, true},
    {WIT_INTEGER, "u32", 0x79, 4}, {WIT_INTEGER, "s64", 0x78, 8, true},
    {WIT_INTEGER, "u64", 0x77, 8}, {WIT_FLOAT, "f32", 0x76, 4},
    {WIT_FLOAT, "f64", 0x75, 8},   {WIT_CHAR, "char", 0x74, 4},
    {WIT_STRING, "string", 0x73},
};

// Tokens

static Span token_span(const Parser *p) {
    return (Span){p->source->id, p->start, p->end};
}

[[noreturn]] static void fail(Parser *p, const char *message) {
    diag_error(p->context->diags, "wit-syntax", token_span(p), "%s", message);
    longjmp(p->failed, 1);
}

static uint32_t after_comment(Parser *p, uint32_t at) {
    const char *text = p->source->text.bytes;
    p->start = at;
    p->end = at + 2;
    if (text[at + 1] == '/') {
        at += (uint32_t)strcspn(text + at, "\r\n");
        at += (uint32_t)strspn(text + at, "\r");
        if (text[at] == '\n' || !text[at]) return at;
        fail(p, "a carriage return does not end this comment; save the file with LF or CRLF line endings");
    }
    for (uint32_t depth = 0; text[at];) {
        int change = has_prefix(text + at, "/*") ? 1 : -has_prefix(text + at, "*/");
        at += change ? 2 : 1;
        if (change && (depth += change) == 0) return at;
    }
    fail(p, "this comment has no `*/`");
}

static bool is_in_word(const char *text) {
    return isalnum((unsigned char)*text) || *text == '%' || *text == '_' || (*text == '-' && text[1] != '>');
}

static void move_to(Parser *p, uint32_t at) {
    const char *text = p->source->text.bytes;
    for (at += strspn(text + at, " \t\r\n"); text[at] == '/' && (text[at + 1] == '/' || text[at + 1] == '*');
         at += strspn(text + at, " \t\r\n"))
        at = after_comment(p, at);
    p->start = at;
    while (is_in_word(text + at))
        at++;
    p->end = at > p->start || at == p->source->text.len ? at : at + 1 + (text[at] == '-');
    while ((text[p->end] & 0xC0) == 0x80)
        p->end++;
}

static Text token(const Parser *p) {
    return (Text){p->source->text.bytes + p->start, p->end - p->start};
}

static bool at(const Parser *p, const char *spelling) {
    return text_equal(token(p), text_of(spelling));
}

static bool accept(Parser *p, const char *spelling) {
    if (!at(p, spelling)) return false;
    move_to(p, p->end);
    return true;
}

static void expect(Parser *p, const char *spelling) {
    if (!accept(p, spelling)) fail(p, arena_format(p->arena, "expected `%s`", spelling));
}

static Symbol take_name(Parser *p) {
    Text name = token(p);
    if (wit_is_keyword(name))
        fail(p, arena_format(p->arena, "`%.*s` is a keyword; as a name, write `%%%.*s`", (int)name.len,
                             name.bytes, (int)name.len, name.bytes));
    if (name.len && name.bytes[0] == '%') name = (Text){name.bytes + 1, name.len - 1};
    if (!wit_is_label(name)) fail(p, "expected a name, such as `word-count`");
    move_to(p, p->end);
    return symbol_intern(p->context->symbols, name);
}

// Names that differ only in case are one name.
static uint64_t caseless_key(Symbol name) {
    uint64_t key = 1;
    for (const char *letter = name->text; *letter; letter++)
        key = hash_combine(key, (uint64_t)tolower((unsigned char)*letter));
    return key;
}

static Symbol take_new_name(Parser *p, Map *taken, const void *value) {
    uint32_t start = p->start;
    Symbol name = take_name(p);
    if (map_get(taken, caseless_key(name))) {
        move_to(p, start);
        fail(p, arena_format(p->arena, "`%s` is declared twice", name->text));
    }
    map_put(p->arena, taken, name->id, value);
    map_put(p->arena, taken, caseless_key(name), value);
    return name;
}

[[noreturn]] static void refuse(Parser *p, const char *feature, const char *instead) {
    diag_help(diag_error(p->context->diags, "wit-syntax", token_span(p), "Cinch does not support WIT's %s",
                         feature),
              "%s", instead);
    longjmp(p->failed, 1);
}

[[noreturn]] static void refuse_other_package(Parser *p) {
    refuse(p, "references to other packages",
           "declare the interface in this file, and name it without its package");
}

static void refuse_unsupported(Parser *p) {
    static const char HANDLE[] = "pass a number that stands for the object",
                      CALL[] = "use a plain `func`, and return a `list`";
    static const char *const WORDS[][2] = {
        {"resource", HANDLE},
        {"borrow", HANDLE},
        {"own", HANDLE},
        {"future", CALL},
        {"stream", CALL},
        {"async", CALL},
        {"flags", "use a record of `bool`s"},
        {"map", "use a `list` of `tuple`s"},
        {"error-context", "use a `string`"},
        {"include", "write the other world's items in this one"},
    };
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        if (at(p, WORDS[i][0])) refuse(p, arena_format(p->arena, "`%s`", WORDS[i][0]), WORDS[i][1]);
}

static const char *take_version(Parser *p) {
    int length =
        (int)strspn(token(p).bytes, "0123456789.+-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const char *version = arena_format(p->arena, "%.*s", length, token(p).bytes);
    if (length) p->end = p->start + (uint32_t)length;
    if (!wit_is_version(version))
        fail(p, "expected a version, such as `1.0.0`: three numbers, with no leading zeros");
    move_to(p, p->end);
    return version;
}

// A gate that only dates an item changes nothing.
static void pass_gates(Parser *p) {
    while (accept(p, "@")) {
        if (at(p, "unstable")) refuse(p, "`@unstable`", "remove the gate, or the item behind it");
        bool is_since = accept(p, "since");
        if (!is_since && !accept(p, "deprecated")) fail(p, "expected `since` or `deprecated`");
        expect(p, "(");
        expect(p, "version");
        expect(p, "=");
        const char *version = take_version(p);
        if (is_since && *p->version && wit_version_is_later(version, p->version + 1))
            fail(p, arena_format(p->arena, "`%s` is later than the package's own version", version));
        expect(p, ")");
    }
}

// An item ends with its semicolon, or with the brace that closes it.
static void skip_item(Parser *p) {
    for (uint32_t depth = 0;; move_to(p, p->end)) {
        if (token(p).len == 0 || (depth == 0 && at(p, "}"))) fail(p, depth ? "expected `}`" : "expected `;`");
        depth += at(p, "{");
        if (at(p, "}") ? --depth == 0 : depth == 0 && at(p, ";")) break;
    }
    move_to(p, p->end);
}

// Declarations

static Scope *find_interface(Parser *p, Symbol name) {
    Scope *scope = map_get(&p->interfaces, name->id);
    if (!scope) fail(p, arena_format(p->arena, "this file declares no interface `%s`", name->text));
    return scope;
}

// use = "use" name "." "{" name ["as" name] {"," ...} "}" ";"
static void note_use(Parser *p, Scope *scope) {
    Symbol origin = take_name(p);
    if (at(p, ":")) refuse_other_package(p);
    expect(p, ".");
    expect(p, "{");
    do {
        uint32_t start = p->start;
        Named *named = ARENA_NEW(p->arena, Named, start, origin, take_name(p));
        if (!accept(p, "as")) move_to(p, start);
        VEC_PUSH(p->arena, &scope->names, take_new_name(p, &scope->types, named));
    } while (accept(p, ",") && !at(p, "}"));
    expect(p, "}");
    expect(p, ";");
}

static bool at_type_declaration(const Parser *p) {
    return at(p, "type") || at(p, "record") || at(p, "variant") || at(p, "enum");
}

static void note_scope(Parser *p, Scope *scope) {
    expect(p, "{");
    scope->body = p->start;
    while (!accept(p, "}")) {
        pass_gates(p);
        if (p->source->text.bytes[p->end] != ':') refuse_unsupported(p);
        if (accept(p, "use")) {
            note_use(p, scope);
            continue;
        }
        if (at_type_declaration(p) && p->source->text.bytes[p->end] == ':') take_name(p);
        if (at_type_declaration(p)) {
            Named *named = ARENA_NEW(p->arena, Named, p->start);
            move_to(p, p->end);
            VEC_PUSH(p->arena, &scope->names, take_new_name(p, &scope->types, named));
        }
        skip_item(p);
    }
}

// Types

static const WitType *parse_type(Parser *p, const Scope *scope);

static WitType *new_type(Parser *p, WitKind kind, const char *name) {
    static const uint8_t CODES[] = {[WIT_LIST] = 0x70,    [WIT_RECORD] = 0x72, [WIT_TUPLE] = 0x6F,
                                    [WIT_VARIANT] = 0x71, [WIT_ENUM] = 0x6D,   [WIT_OPTION] = 0x6B,
                                    [WIT_RESULT] = 0x6A};
    return ARENA_NEW(p->arena, WitType, kind, name, CODES[kind]);
}

static void add_member(Parser *p, WitType *whole, const char *name, const WitType *type) {
    whole->nodes += 1 + (type ? type->nodes : 0);
    if (whole->nodes > MOST_NODES)
        fail(p, arena_format(p->arena, "this type has more than %d parts", MOST_NODES));
    VEC_PUSH(p->arena, &whole->members, (WitMember){name, type});
}

// members = name [":" type | "(" type ")"] {"," ...} [","]
static void parse_members(Parser *p, const Scope *scope, WitType *whole, const char *closer) {
    Map taken = {};
    do {
        Symbol name = take_new_name(p, &taken, whole);
        bool has_type = whole->kind == WIT_RECORD || (whole->kind == WIT_VARIANT && accept(p, "("));
        if (whole->kind == WIT_RECORD) expect(p, ":");
        add_member(p, whole, name->text, has_type ? parse_type(p, scope) : nullptr);
        if (has_type && whole->kind == WIT_VARIANT) expect(p, ")");
    } while (accept(p, ",") && !at(p, closer));
}

// declaration = "type" name "=" type ";" | ("record" | "variant" | "enum") name "{" members "}"
static const WitType *parse_declaration(Parser *p, const Scope *scope) {
    if (accept(p, "type")) {
        take_name(p);
        expect(p, "=");
        const WitType *aliased = parse_type(p, scope);
        expect(p, ";");
        return aliased;
    }
    WitKind kind = at(p, "record") ? WIT_RECORD : at(p, "variant") ? WIT_VARIANT : WIT_ENUM;
    move_to(p, p->end);
    WitType *type = new_type(p, kind, take_name(p)->text);
    expect(p, "{");
    parse_members(p, scope, type, "}");
    expect(p, "}");
    return type;
}

static void descend(Parser *p) {
    if (++p->depth > DEEPEST)
        fail(p, arena_format(p->arena, "this type holds itself, or is more than %d deep", DEEPEST));
}

static const WitType *resolve(Parser *p, const Scope *scope, Symbol name) {
    Named *named = map_get(&scope->types, name->id);
    if (!named) fail(p, arena_format(p->arena, "unknown type `%s`", name->text));
    if (named->type) return named->type;
    move_to(p, named->start);
    if (!named->origin) return named->type = parse_declaration(p, scope);
    descend(p);
    named->type = resolve(p, find_interface(p, named->origin), named->original);
    p->depth--;
    return named->type;
}

// "result" ["<" (type | "_") ["," type] ">"]
static const WitType *parse_result(Parser *p, const Scope *scope) {
    WitType *type = new_type(p, WIT_RESULT, nullptr);
    bool has_arguments = accept(p, "<");
    bool lacks_value = has_arguments && accept(p, "_");
    if (lacks_value && !at(p, ",")) fail(p, "expected `,`");
    add_member(p, type, "ok", has_arguments && !lacks_value ? parse_type(p, scope) : nullptr);
    add_member(p, type, "err", has_arguments && accept(p, ",") ? parse_type(p, scope) : nullptr);
    if (has_arguments) expect(p, ">");
    return type;
}

// ("list" | "option") "<" type ">" | "tuple" "<" type {"," type} ">"
static const WitType *parse_applied(Parser *p, const Scope *scope, WitKind kind) {
    WitType *type = new_type(p, kind, nullptr);
    expect(p, "<");
    if (kind == WIT_OPTION) add_member(p, type, "none", nullptr);
    do
        add_member(p, type, "some", parse_type(p, scope));
    while (kind == WIT_TUPLE && accept(p, ",") && !at(p, ">"));
    if (kind == WIT_LIST && at(p, ","))
        refuse(p, "lists of fixed length", "use a plain `list`, or a `tuple`");
    expect(p, ">");
    return type;
}

static const WitType *parse_named(Parser *p, const Scope *scope) {
    uint32_t start = p->start, end = p->end;
    Symbol name = take_name(p);
    move_to(p, start);
    const WitType *type = resolve(p, scope, name);
    move_to(p, end);
    return type;
}

static const WitType *parse_type(Parser *p, const Scope *scope) {
    for (size_t i = 0; i < sizeof PRIMITIVES / sizeof *PRIMITIVES; i++)
        if (accept(p, PRIMITIVES[i].name)) return &PRIMITIVES[i];
    if (!map_get(&scope->types, symbol_intern(p->context->symbols, token(p))->id)) refuse_unsupported(p);
    if (at(p, "(")) refuse(p, "named results", "return a `record` or a `tuple`");
    descend(p);
    const WitType *type = accept(p, "list")     ? parse_applied(p, scope, WIT_LIST)
                          : accept(p, "option") ? parse_applied(p, scope, WIT_OPTION)
                          : accept(p, "tuple")  ? parse_applied(p, scope, WIT_TUPLE)
                          : accept(p, "result") ? parse_result(p, scope)
                                                : parse_named(p, scope);
    p->depth--;
    return type;
}

// Functions, interfaces and the world

// function = "func" "(" [members] ")" ["->" type] ";"
static WitFunction parse_function(Parser *p, const Scope *scope, Symbol name, Span span) {
    refuse_unsupported(p);
    expect(p, "func");
    expect(p, "(");
    WitType *params = new_type(p, WIT_RECORD, nullptr);
    if (!at(p, ")")) parse_members(p, scope, params, ")");
    expect(p, ")");
    WitFunction function = {name->text, span, params, accept(p, "->") ? parse_type(p, scope) : nullptr};
    expect(p, ";");
    return function;
}

// Passes the gates of an item, and checks it if it is a `use` or a type.
static bool pass_declaration(Parser *p, const Scope *scope) {
    pass_gates(p);
    if (accept(p, "use")) {
        skip_item(p);
        expect(p, ";");
        return true;
    }
    if (!at_type_declaration(p)) return false;
    parse_declaration(p, scope);
    return true;
}

// A type shares its space of names with an interface's functions, and with a world's imports.
static Map names_of_types(Parser *p, const Scope *scope) {
    Map taken = {};
    VEC_EACH (name, scope->names)
        map_put(p->arena, &taken, caseless_key(*name), scope);
    return taken;
}

static WitItem parse_interface(Parser *p, const Scope *scope, Symbol name, const char *extern_name) {
    uint32_t resume = p->start;
    WitItem item = {name->text, extern_name};
    VEC_EACH (type, scope->names)
        VEC_PUSH(p->arena, &item.types, (WitMember){(*type)->text, resolve(p, scope, *type)});
    Map taken = names_of_types(p, scope);
    for (move_to(p, scope->body); !at(p, "}");) {
        if (pass_declaration(p, scope)) continue;
        Span span = token_span(p);
        Symbol function = take_new_name(p, &taken, scope);
        expect(p, ":");
        VEC_PUSH(p->arena, &item.functions, parse_function(p, scope, function, span));
    }
    move_to(p, resume);
    return item;
}

// An interface must be sound even if the world does not name it, and none may use itself, however indirectly.
static void check_interface(Parser *p, Scope *scope) {
    if (scope->is_checked) return;
    if (scope->is_being_checked)
        fail(p, arena_format(p->arena, "the interface `%s` uses itself", scope->name->text));
    scope->is_being_checked = true;
    descend(p);
    VEC_EACH (name, scope->names) {
        const Named *named = map_get(&scope->types, (*name)->id);
        move_to(p, named->start);
        if (named->origin) check_interface(p, find_interface(p, named->origin));
    }
    p->depth--;
    parse_interface(p, scope, scope->name, nullptr);
    scope->is_checked = true;
}

// item = name ";" | name ":" function | name ":" "interface" "{" ... "}"
static WitItem parse_item(Parser *p, const Scope *world, Map *taken, Map *interfaces) {
    Span span = token_span(p);
    take_name(p);
    // An interface of the package goes by its full name, which no plain one can be.
    bool is_of_package = at(p, ";");
    move_to(p, span.start);
    Symbol name = take_new_name(p, is_of_package ? interfaces : taken, world);
    if (is_of_package) {
        const Scope *interface = find_interface(p, name);
        if (!p->package) fail(p, "a named interface needs a first line such as `package example:app;`");
        move_to(p, p->end);
        return parse_interface(p, interface, name,
                               arena_format(p->arena, "%s/%s%s", p->package, name->text, p->version));
    }
    expect(p, ":");
    if (accept(p, "interface")) {
        Scope own = {};
        note_scope(p, &own);
        return parse_interface(p, &own, name, name->text);
    }
    if (!at(p, "func") && p->source->text.bytes[p->end] == '/') refuse_other_package(p);
    WitItem item = {.extern_name = name->text};
    VEC_PUSH(p->arena, &item.functions, parse_function(p, world, name, span));
    return item;
}

static void parse_world(Parser *p, const Scope *scope, World *world) {
    VEC_EACH (name, scope->names)
        resolve(p, scope, *name);
    Map taken[2] = {[true] = names_of_types(p, scope)}, interfaces[2] = {};
    for (move_to(p, scope->body); !at(p, "}");) {
        if (pass_declaration(p, scope)) continue;
        bool is_import = accept(p, "import");
        if (!is_import && !accept(p, "export")) fail(p, "expected `import`, `export` or a type");
        WitItem item = parse_item(p, scope, &taken[is_import], &interfaces[is_import]);
        VEC_PUSH(p->arena, is_import ? &world->imports : &world->exports, item);
    }
}

// package = "package" name ":" name ["@" version] ";"
static void parse_package(Parser *p) {
    uint32_t start = p->start;
    Symbol owner = take_name(p);
    expect(p, ":");
    p->package = arena_format(p->arena, "%s:%s", owner->text, take_name(p)->text);
    if (strpbrk(p->package, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
        move_to(p, start);
        fail(p, "a package's name is in lower case");
    }
    if (accept(p, "@")) p->version = arena_format(p->arena, "@%s", take_version(p));
    if (at(p, "{")) refuse(p, "nested packages", "end this line with `;`, and remove the braces");
    expect(p, ";");
}

static World *parse_file(Parser *p) {
    World *world = ARENA_NEW(p->arena, World);
    Scope world_scope = {};
    Map top_names = {};
    Vec(Scope *) interfaces = {};
    p->start = p->end = (uint32_t)wit_find_forbidden(p->source->text);
    if (p->start < p->source->text.len)
        fail(p,
             "a WIT file is UTF-8, without control codes, overrides of direction or deprecated characters");
    move_to(p, 0);
    if (accept(p, "package")) parse_package(p);
    while (token(p).len) {
        pass_gates(p);
        if (at(p, "package")) refuse(p, "nested packages", "move the interfaces into the first package");
        if (at(p, "use"))
            refuse(p, "`use` outside an interface or a world", "declare the interface in this file");
        if (accept(p, "interface")) {
            Scope *scope = ARENA_NEW(p->arena, Scope);
            scope->name = take_new_name(p, &top_names, scope);
            map_put(p->arena, &p->interfaces, scope->name->id, scope);
            VEC_PUSH(p->arena, &interfaces, scope);
            note_scope(p, scope);
            continue;
        }
        if (world->name && at(p, "world"))
            refuse(p, "files of several worlds", "keep only the world to build");
        if (!accept(p, "world")) fail(p, "expected `interface` or `world`");
        world->name = take_new_name(p, &top_names, world)->text;
        note_scope(p, &world_scope);
    }
    if (!world->name) fail(p, "this file declares no world");
    VEC_EACH (scope, interfaces)
        check_interface(p, *scope);
    parse_world(p, &world_scope, world);
    return world;
}

World *wit_parse(Context *context, const Source *source) {
    Parser parser = {context, context->arena, source, .version = ""};
    if (setjmp(parser.failed)) return nullptr;
    return parse_file(&parser);
}
