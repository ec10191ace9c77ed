// Parsing a header, and listing its declarations.
//
// clang gives a macro no value, so the header is parsed again, followed by two variables for each macro.
#include "cheader/clang.h"
#include "cheader/names.h"

#include <dlfcn.h>

#define LIBCLANG "libclang-22.so.1"
#define PROBE "cinch_probe_"
#define NO_CONSTANT "it is a macro that is no constant"

// The first lines of the file that is parsed. The variables of each macro have the next ones.
#define PREAMBLE "#include \"%s\"\n"
enum { FIRST_PROBE_LINE = 2, MOST_ERRORS_SHOWN = 3 };

typedef Vec(CDecl *) Macros;

typedef struct {
    CXFile from, to;
    bool is_part;
} Inclusion;

typedef struct {
    Reading reading;
    CHeaderRequest request;
    const char *path; // Of the file that includes the header.
    CHeader header;
    Map values, tags; // By name.
    Macros macros;
    Map macros_by_name;
    Map users;         // By a name: the Macros whose text has it.
    Macros unbalanced; // Those that could hide the probes after theirs.
    Vec(Inclusion) inclusions;
    Map own_files, files;
} Lister;

static bool load_clang(Diags *diags, Span span, Clang *clang) {
    // It would otherwise take over the signals that the compiler handles, and parse on a small stack.
    setenv("LIBCLANG_DISABLE_CRASH_RECOVERY", "1", false);
    setenv("LIBCLANG_NOTHREADS", "1", false);
    void *library = dlopen(LIBCLANG, RTLD_LAZY | RTLD_LOCAL);
    bool is_whole = library != nullptr;
// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a member.
#define X(name) is_whole = is_whole && (clang->name = (typeof(clang->name))dlsym(library, "clang_" #name));
    CLANG_FUNCTIONS(X)
#undef X
    if (is_whole) return true;
    Diag *diag = diag_error(diags, "missing-toolchain", span, "reading a C header needs `" LIBCLANG "`");
    diag_note(diag, "%s", dlerror());
    diag_help(diag, "on Debian: `sudo apt-get install libclang1-22 libclang-common-22-dev`");
    return false;
}

static const char *file_name(const Lister *lister, CXFile file) {
    return take_string(&lister->reading, lister->reading.clang.getFileName(file));
}

static bool is_in_probes(const Lister *lister, FilePlace place) {
    return place.file && strcmp(file_name(lister, place.file), lister->path) == 0;
}

static const char *show_place(const Lister *lister, FilePlace place) {
    const char *name = place.file ? file_name(lister, place.file) : "the flags";
    return arena_format(lister->reading.arena, "%s:%u", has_prefix(name, "./") ? name + 2 : name, place.line);
}

static bool parse(Lister *lister, CXIndex index, const char *text) {
    struct CXUnsavedFile file = {lister->path, text, strlen(text)};
    CWords flags = lister->request.flags;
    return lister->reading.clang.parseTranslationUnit2(
               index, lister->path, flags.items, (int)flags.len, &file, 1,
               CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_SkipFunctionBodies,
               &lister->reading.unit)
           == CXError_Success;
}

// An error among the probes only says that a macro is no constant. False if there was another.
static bool take_errors(Lister *lister, Diags *diags) {
    const Clang *clang = &lister->reading.clang;
    Diag *diag = nullptr;
    for (unsigned i = 0, count = clang->getNumDiagnostics(lister->reading.unit); i < count; i++) {
        CXDiagnostic found = clang->getDiagnostic(lister->reading.unit, i);
        bool is_error = clang->getDiagnosticSeverity(found) >= CXDiagnostic_Error;
        FilePlace place = place_of(&lister->reading, clang->getDiagnosticLocation(found));
        const char *message = take_string(&lister->reading, clang->getDiagnosticSpelling(found));
        clang->disposeDiagnostic(found);
        if (!is_error) continue;
        bool is_ours = is_in_probes(lister, place);
        if (is_ours && place.line >= FIRST_PROBE_LINE && lister->macros.len) {
            uint32_t macro = (place.line - FIRST_PROBE_LINE) / 2;
            if (macro < lister->macros.len && (place.line - FIRST_PROBE_LINE) % 2 == 0
                && !lister->macros.items[macro]->obstacle)
                lister->macros.items[macro]->obstacle = NO_CONSTANT;
            continue;
        }
        if (!diag)
            diag = diag_error(diags, "c-header", lister->request.span, "cannot read the header `%s`",
                              lister->request.name);
        if (diag->notes.len < MOST_ERRORS_SHOWN)
            diag_note(diag, "%s%s%s", is_ours ? "" : show_place(lister, place), is_ours ? "" : ": ", message);
    }
    if (diag)
        diag_help(diag, "give its folder with `-I` and its macros with `-D`, or under `[c]` in cinch.toml");
    return !diag;
}

// Files

// The C library keeps the parts of its headers in these folders.
static bool is_library_part(const char *name) {
    return has_prefix(name, "bits/") || has_prefix(name, "asm/") || has_prefix(name, "asm-generic/")
           || has_prefix(name, "linux/") || has_prefix(name, "__");
}

static enum CXChildVisitResult note_inclusion(CXCursor cursor, CXCursor, CXClientData user) {
    Lister *lister = user;
    Reading *reading = &lister->reading;
    const Clang *clang = &reading->clang;
    CXFile file = cursor.kind == CXCursor_InclusionDirective ? clang->getIncludedFile(cursor) : nullptr;
    if (!file) return CXChildVisit_Continue;
    FilePlace end = place_of(reading, clang->getRangeEnd(clang->getCursorExtent(cursor)));
    bool is_quoted = end.file && end.offset
                     && clang->getFileContents(reading->unit, end.file, nullptr)[end.offset - 1] == '"';
    bool is_part = is_quoted || is_library_part(take_string(reading, clang->getCursorSpelling(cursor)))
                   || !clang->Location_isInSystemHeader(clang->getLocationForOffset(reading->unit, file, 0));
    const char *name = file_name(lister, file);
    // A header may only lead on to another of its name, as clang's <stdint.h> does.
    is_part |= end.file && strcmp(basename(name), basename(file_name(lister, end.file))) == 0;
    void **seen = name_entry(reading->arena, &lister->files, name);
    if (!*seen) VEC_PUSH(reading->arena, &lister->header.files, name);
    *seen = lister;
    if (is_in_probes(lister, end)) *name_entry(reading->arena, &lister->own_files, name) = lister;
    if (end.file) VEC_PUSH(reading->arena, &lister->inclusions, (Inclusion){end.file, file, is_part});
    return CXChildVisit_Continue;
}

static void **own_mark(Lister *lister, CXFile file) {
    return name_entry(lister->reading.arena, &lister->own_files, file_name(lister, file));
}

static void find_own_files(Lister *lister) {
    const Clang *clang = &lister->reading.clang;
    clang->visitChildren(clang->getTranslationUnitCursor(lister->reading.unit), note_inclusion, lister);
    for (bool grew = true; grew;) {
        grew = false;
        VEC_EACH (inclusion, lister->inclusions) {
            if (!inclusion->is_part || *own_mark(lister, inclusion->to)
                || !*own_mark(lister, inclusion->from))
                continue;
            *own_mark(lister, inclusion->to) = lister;
            grew = true;
        }
    }
}

static void locate(Lister *lister, CDecl *decl, CXCursor cursor) {
    FilePlace place = place_of(&lister->reading, lister->reading.clang.getCursorLocation(cursor));
    if (!decl->place) decl->place = show_place(lister, place);
    decl->is_own |= place.file && *own_mark(lister, place.file);
    if (!decl->comment) decl->comment = read_comment(&lister->reading, cursor);
}

// Macros

// False if it stands for nothing.
static bool scan_macro(Lister *lister, CXCursor cursor, CDecl *macro) {
    const Reading *reading = &lister->reading;
    const Clang *clang = &reading->clang;
    CXToken *tokens = nullptr;
    unsigned count = 0;
    clang->tokenize(reading->unit, clang->getCursorExtent(cursor), &tokens, &count);
    int depth = 0;
    bool is_plain = true;
    for (unsigned i = 1; i < count; i++) {
        const char *word = take_string(reading, clang->getTokenSpelling(reading->unit, tokens[i]));
        depth += (word[0] == '(' || word[0] == '[') - (word[0] == ')' || word[0] == ']');
        is_plain &= depth >= 0 && !strchr("{};", word[0]) && strcmp(word, "_Pragma") != 0;
        void **users = name_entry(reading->arena, &lister->users, word);
        if (!*users) *users = ARENA_NEW(reading->arena, Macros);
        VEC_PUSH(reading->arena, (Macros *)*users, macro);
    }
    clang->disposeTokens(reading->unit, tokens, count);
    if (!is_plain || depth) VEC_PUSH(reading->arena, &lister->unbalanced, macro);
    return count > 1;
}

static enum CXChildVisitResult list_macro(CXCursor cursor, CXCursor, CXClientData user) {
    Lister *lister = user;
    Reading *reading = &lister->reading;
    if (cursor.kind != CXCursor_MacroDefinition
        || !place_of(reading, reading->clang.getCursorLocation(cursor)).file)
        return CXChildVisit_Continue;
    const char *name = take_string(reading, reading->clang.getCursorSpelling(cursor));
    void **known = name_entry(reading->arena, &lister->macros_by_name, name);
    CDecl *macro =
        *known ? *known : ARENA_NEW(reading->arena, CDecl, C_DECL_CONSTANT, name, .is_macro = true);
    if (reading->in_full && !scan_macro(lister, cursor, macro)) return CXChildVisit_Continue;
    if (!*known) VEC_PUSH(reading->arena, &lister->macros, *known = macro);
    macro->obstacle = reading->clang.Cursor_isMacroFunctionLike(cursor) ? "it is a macro with parameters"
                      : reading->in_full                                ? nullptr
                                                                        : "it is a macro";
    locate(lister, macro, cursor);
    return CXChildVisit_Continue;
}

static void rule_out_unbalanced(Lister *lister) {
    while (lister->unbalanced.len) {
        CDecl *macro = VEC_POP(&lister->unbalanced);
        if (!macro->obstacle) macro->obstacle = NO_CONSTANT;
        Macros *users = *name_entry(lister->reading.arena, &lister->users, macro->name);
        while (users && users->len)
            VEC_PUSH(lister->reading.arena, &lister->unbalanced, VEC_POP(users));
    }
}

// The second of each pair is for a pointer, which has a value only as an integer.
static const char *probe_text(const Lister *lister) {
    Buffer text = {.arena = lister->reading.arena};
    buffer_format(&text, PREAMBLE, lister->request.name);
    for (uint32_t i = 0; i < lister->macros.len; i++) {
        const CDecl *macro = lister->macros.items[i];
        if (macro->obstacle)
            buffer_string(&text, "\n\n");
        else
            buffer_format(&text,
                          "static const __typeof__((%s)) " PROBE "%u = %s;\nstatic const unsigned long " PROBE
                          "%u = (unsigned long)(%s);\n",
                          macro->name, 2 * i, macro->name, 2 * i + 1, macro->name);
    }
    return text.bytes;
}

static bool evaluate(const Reading *reading, CXCursor variable, CDecl *constant) {
    const Clang *clang = &reading->clang;
    CXEvalResult result = clang->Cursor_Evaluate(variable);
    if (!result) return false;
    const CType *type = constant->type;
    CXEvalResultKind kind = clang->EvalResult_getKind(result);
    bool is_known = false;
    if (kind == CXEval_Int) {
        constant->bits = (uint64_t)clang->EvalResult_getAsLongLong(result);
        is_known = type->kind == C_INTEGER || type->kind == C_BOOL || type->kind == C_POINTER;
    } else if (kind == CXEval_Float) {
        constant->real = clang->EvalResult_getAsDouble(result);
        is_known = type->kind == C_FLOAT;
    } else if (kind == CXEval_StrLiteral && type->kind == C_ARRAY && type->target->size == 1) {
        constant->text = arena_format(reading->arena, "%s", clang->EvalResult_getAsStr(result));
        is_known = strlen(constant->text) + 1 == type->length;
    }
    clang->EvalResult_dispose(result);
    return is_known;
}

static void take_probe(Lister *lister, CXCursor cursor, unsigned long number) {
    if (number / 2 >= lister->macros.len) return;
    CDecl *macro = lister->macros.items[number / 2];
    if (macro->obstacle || (number % 2 == 1 && !macro->type)) return;
    if (number % 2 == 0)
        macro->type = read_type(&lister->reading, lister->reading.clang.getCursorType(cursor));
    if ((number % 2 == 1) == (macro->type->kind == C_POINTER) && !evaluate(&lister->reading, cursor, macro))
        macro->obstacle = "it is a macro whose value has no form in Cinch";
}

// Declarations

// A name may be declared again, and then the last declaration says the most.
static CDecl *declare(Lister *lister, Map *space, CDeclKind kind, CXCursor cursor) {
    Reading *reading = &lister->reading;
    const char *name = take_string(reading, reading->clang.getCursorSpelling(cursor));
    void **known = name_entry(reading->arena, space, name);
    if (!*known) {
        *known = kind == C_DECL_TYPEDEF ? read_typedef(reading, cursor)
                                        : ARENA_NEW(reading->arena, CDecl, kind, name);
        VEC_PUSH(reading->arena, &lister->header.decls, *known);
    }
    locate(lister, *known, cursor);
    return *known;
}

static void declare_symbol(Lister *lister, CDeclKind kind, CXCursor cursor) {
    Reading *reading = &lister->reading;
    const Clang *clang = &reading->clang;
    CDecl *decl = declare(lister, &lister->values, kind, cursor);
    decl->type = read_type(reading, clang->getCursorType(cursor));
    const char *symbol = take_string(reading, clang->Cursor_getMangling(cursor));
    decl->symbol = *symbol ? symbol + (*symbol == '\1') : decl->name;
    if (clang->getCursorTLSKind(cursor) != CXTLS_None) decl->obstacle = "each thread has its own";
    if (clang->getCursorLinkage(cursor) == CXLinkage_External) return;
    if (kind == C_DECL_VARIABLE && decl->type->is_const && decl->type->kind != C_POINTER
        && evaluate(reading, cursor, decl))
        decl->kind = C_DECL_CONSTANT;
    else
        decl->obstacle = "it is `static`, so it has no symbol";
}

static enum CXChildVisitResult list_declaration(CXCursor cursor, CXCursor parent, CXClientData user) {
    Lister *lister = user;
    Reading *reading = &lister->reading;
    const Clang *clang = &reading->clang;
    if (cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_VarDecl) {
        const char *name = take_string(reading, clang->getCursorSpelling(cursor));
        if (has_prefix(name, PROBE))
            take_probe(lister, cursor, strtoul(name + strlen(PROBE), nullptr, 10));
        else
            declare_symbol(lister, cursor.kind == CXCursor_VarDecl ? C_DECL_VARIABLE : C_DECL_FUNCTION,
                           cursor);
    } else if (cursor.kind == CXCursor_TypedefDecl) {
        declare(lister, &lister->values, C_DECL_TYPEDEF, cursor);
    } else if (cursor.kind == CXCursor_EnumConstantDecl) {
        CDecl *decl = declare(lister, &lister->values, C_DECL_CONSTANT, cursor);
        decl->type = read_type(reading, clang->getCursorType(parent));
        decl->bits = decl->type->is_signed ? (uint64_t)clang->getEnumConstantDeclValue(cursor)
                                           : clang->getEnumConstantDeclUnsignedValue(cursor);
    } else if (cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl) {
        if (!clang->Cursor_isAnonymous(cursor))
            declare(lister, &lister->tags, C_DECL_TAG, cursor)->type =
                read_type(reading, clang->getCursorType(cursor));
        return CXChildVisit_Recurse;
    }
    return cursor.kind == CXCursor_EnumDecl ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

// A macro that has the name of a declaration only stands for that.
static void add_macros(Lister *lister) {
    Arena *arena = lister->reading.arena;
    CHeader header = {.files = lister->header.files};
    VEC_EACH (macro, lister->macros) {
        if (!(*macro)->type && !(*macro)->obstacle) (*macro)->obstacle = NO_CONSTANT;
        if (!*name_entry(arena, &lister->values, (*macro)->name)) VEC_PUSH(arena, &header.decls, *macro);
    }
    VEC_EACH (decl, lister->header.decls)
        VEC_PUSH(arena, &header.decls, *decl);
    lister->header = header;
}

static bool parse_or_report(Lister *lister, Diags *diags, CXIndex index, const char *text) {
    if (parse(lister, index, text)) return take_errors(lister, diags);
    diag_error(diags, "c-header", lister->request.span, "clang refused the flags for reading `%s`",
               lister->request.name);
    return false;
}

static bool list_all(Lister *lister, Diags *diags, CXIndex index) {
    Reading *reading = &lister->reading;
    const Clang *clang = &reading->clang;
    if (!parse_or_report(lister, diags, index, arena_format(reading->arena, PREAMBLE, lister->request.name)))
        return false;
    find_own_files(lister);
    clang->visitChildren(clang->getTranslationUnitCursor(reading->unit), list_macro, lister);
    if (reading->in_full) {
        rule_out_unbalanced(lister);
        clang->disposeTranslationUnit(reading->unit);
        reading->unit = nullptr;
        reading->comments = (Map){};
        if (!parse_or_report(lister, diags, index, probe_text(lister))) return false;
    }
    clang->visitChildren(clang->getTranslationUnitCursor(reading->unit), list_declaration, lister);
    add_macros(lister);
    return true;
}

const CHeader *cheader_read(Arena *arena, Diags *diags, CHeaderRequest request) {

    static const char *const FLAGS[] = {"-resource-dir=/usr/lib/llvm-22/lib/clang/22",
                                        "-xc",
                                        "-w",
                                        "-fno-builtin",
                                        "-ferror-limit=0",
                                        "-fno-spell-checking"};
    // Without these, a macro that uses them is no constant, and so the output is repeatable.
    static const char *const CHANGING[] = {"-U__DATE__", "-U__TIME__", "-U__TIMESTAMP__"};
    VEC_UNSHARE(arena, &request.flags);
    for (size_t i = 0; i < sizeof FLAGS / sizeof *FLAGS; i++)
        VEC_PUSH(arena, &request.flags, FLAGS[i]);
    for (size_t i = 0; request.in_full && i < sizeof CHANGING / sizeof *CHANGING; i++)
        VEC_PUSH(arena, &request.flags, CHANGING[i]);
    Lister lister = {
        {arena, .in_full = request.in_full, .pointer_size = request.pointer_size},
        request,
        arena_format(arena, "%s%scinch-header.c", request.folder[0] == '/' ? "" : "./", request.folder)};
    const Clang *clang = &lister.reading.clang;
    if (!load_clang(diags, request.span, &lister.reading.clang)) return nullptr;
    CXIndex index = clang->createIndex(false, false);
    bool is_read = list_all(&lister, diags, index);
    clang->disposeTranslationUnit(lister.reading.unit);
    clang->disposeIndex(index);
    return is_read ? arena_copy(arena, &lister.header, sizeof lister.header) : nullptr;
}
