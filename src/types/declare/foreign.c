// The declarations that reach outside Cinch: imports, exports, registers and statics.
#include "types/contract.h"
#include "types/declare/constant.h"
#include "types/declare/written.h"
#include "types/ffi.h"
#include "types/instance.h"
#include "types/interface/boundary.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static bool is_c_identifier(Text name) {
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.bytes[i]) && name.bytes[i] != '_') return false;
    return name.len > 0 && !isdigit((unsigned char)name.bytes[0]);
}

// A freestanding program supplies `cinch_trap` itself.
static bool belongs_to_runtime(Text name) {
    static const char PREFIX[] = "cinch_";
    return name.len >= strlen(PREFIX) && memcmp(name.bytes, PREFIX, strlen(PREFIX)) == 0
           && !text_equal(name, text_of("cinch_trap"));
}

static void report_runtime_name(Diags *diags, Span span) {
    Diag *diag = diag_error(diags, "foreign-declaration", span,
                            "C symbols that start with `cinch_` belong to the runtime");
    diag_help(diag, "give the function another name");
}

// The C library has each under several names, which differ in their leading underscores.
bool ffi_returns_twice(const char *symbol) {
    static const char *const NAMES[] = {"setjmp",  "sigsetjmp",      "setjmpex", "setjmp_syscall",
                                        "qsetjmp", "builtin_setjmp", "savectx",  "getcontext",
                                        "vfork",   "libc_vfork"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (strcmp(symbol + strspn(symbol, "_"), NAMES[i]) == 0) return true;
    return false;
}

static void report_returns_twice(Diags *diags, Symbol symbol, Span span) {
    Diag *diag = diag_error(diags, "foreign-declaration", span, "`%s` returns twice", symbol->text);
    diag_note(diag, "the second time, the caller's values may have been changed or freed");
    diag_help(diag, "call it from a C function that returns once, and import that");
}

// entity = [header] ["&"] [symbol]. Gives the declaration with the symbol alone.
static const AstForeign *read_entity(Checker *checker, Definition *definition, const AstForeign *written) {
    if (!symbol_is(written->convention.symbol, "ccall")
        || memchr(written->symbol.bytes, 0, written->symbol.len))
        return written;
    const char *entity =
        arena_format(checker->arena, "%.*s", (int)written->symbol.len, written->symbol.bytes);
    const char *last = strrchr(entity, ' '), *symbol = last ? last + 1 : entity;
    size_t length = strlen(entity);
    if (length > 2 && strcmp(entity + length - 2, ".h") == 0) symbol = entity + length;
    size_t header = (size_t)(symbol - entity);
    while (header > 0 && entity[header - 1] == ' ')
        header--;
    // It will stand within the quotes of an `#include`.
    if (header && (header < 3 || memcmp(entity + header - 2, ".h", 2) != 0 || strpbrk(entity, "\"\\\n\r")))
        return written;
    if (header) definition->foreign.header = arena_format(checker->arena, "%.*s", (int)header, entity);
    definition->foreign.is_address = *symbol == '&';
    symbol += definition->foreign.is_address;
    AstForeign *bare = arena_copy(checker->arena, written, sizeof *written);
    bare->symbol = text_of(*symbol || !length ? symbol : written->name.symbol->text);
    return bare;
}

static bool check_linkage(Checker *checker, const AstForeign *written) {
    if (!symbol_is(written->convention.symbol, "ccall")) {
        Diag *diag = diag_error(checker->diags, "foreign-declaration", written->convention.span,
                                "unknown calling convention `%s`", written->convention.symbol->text);
        diag_suggest(diag, written->convention.span, "ccall");
        return false;
    }
    if (belongs_to_runtime(written->symbol)) {
        report_runtime_name(checker->diags, written->symbol_span);
        return false;
    }
    if (is_c_identifier(written->symbol)) return true;
    Diag *diag = diag_error(checker->diags, "foreign-declaration", written->symbol_span,
                            "this is not a name that C can have");
    diag_help(diag, "write the symbol in ASCII letters, digits and underscores: `ccall \"name\"`; an import "
                    "may put a header before it, as in `\"stdlib.h abs\"`");
    return false;
}

static bool check_crossing(Checker *checker, const Definition *definition, FfiDirection direction,
                           Span span) {
    const Scheme *scheme = &definition->scheme;
    if (scheme->constraints.len > 0 || (direction == FFI_EXPORT && scheme->params.len > 0)) {
        Diag *diag = diag_error(checker->diags, "ffi-type", span, "a generic function cannot cross to C");
        diag_help(diag, "declare one for each type that C needs");
        return false;
    }
    // An action of function type returns a closure.
    FfiProblem problem = scheme->effect->has_io && scheme->type->kind == TYPE_FUNCTION
                             ? ffi_check_stored(checker->types, scheme->type)
                             : ffi_check_signature(checker->types, scheme->type, direction);
    if (problem.type) ffi_report(checker->diags, problem, scheme->params, span);
    return !problem.type;
}

// Contracts

static ForeignContract written_contract(const AstType *written) {
    static const ForeignContract contracts[] = {[AST_MODE_BORROW] = FOREIGN_BORROW,
                                                [AST_MODE_CONSUME] = FOREIGN_CONSUME,
                                                [AST_MODE_RETAIN] = FOREIGN_RETAIN,
                                                [AST_MODE_ALIAS] = FOREIGN_ALIAS,
                                                [AST_MODE_PRODUCE] = FOREIGN_PRODUCE};
    return written->kind == AST_TYPE_MODE ? contracts[written->as.mode.mode] : FOREIGN_UNSTATED;
}

static ForeignContract read_contract(Checker *checker, const AstType *written, bool is_result) {
    ForeignContract contract = written_contract(written);
    bool for_result = contract == FOREIGN_ALIAS || contract == FOREIGN_PRODUCE;
    if (contract == FOREIGN_UNSTATED || for_result == is_result) return contract;
    Diag *diag = diag_error(checker->diags, "foreign-declaration", written->span,
                            "this contract does not apply to a %s", is_result ? "result" : "parameter");
    diag_help(diag,
              "a parameter takes `borrow`, `consume` or `retain`, and a result `alias` or `produce(freeFn)`");
    return FOREIGN_UNSTATED;
}

// `produce` names an import of this module, or else the C function itself.
static Symbol free_function(Checker *checker, const Module *module, const AstName *name) {
    const Entity *entity = names_find(checker, module, SPACE_VALUES, name);
    const AstForeign *import =
        entity && entity->kind == ENTITY_DEFINITION ? entity->as.definition->state->foreign : nullptr;
    if (import)
        return symbol_intern(checker->program->context->symbols,
                             read_entity(checker, &(Definition){}, import)->symbol);
    if (entity || name->qualifier || !is_c_identifier(text_of(name->symbol->text)))
        diag_error(checker->diags, "foreign-declaration", name->span,
                   "`produce` names the C function that frees the result");
    return name->symbol;
}

static void read_contracts(Checker *checker, Definition *definition, const AstType *written) {
    ForeignSignature *signature = &definition->foreign;
    for (; written->kind == AST_TYPE_FUNCTION; written = written->as.function.result) {
        const AstType *param = written->as.function.parameter;
        if (param->kind != AST_TYPE_ELLIPSIS) {
            VEC_PUSH(checker->arena, &signature->params, read_contract(checker, param, false));
        } else if (!signature->variadic) {
            signature->variadic = true;
            signature->fixed_params = signature->params.len;
        }
    }
    // An alias may have hidden some of the arrows.
    while (signature->params.len < definition->arity)
        VEC_PUSH(checker->arena, &signature->params, FOREIGN_UNSTATED);
    if (written->kind == AST_TYPE_APPLY) written = VEC_LAST(written->as.apply.arguments);
    signature->result = read_contract(checker, written, true);
    if (signature->result == FOREIGN_PRODUCE)
        signature->free_function = free_function(checker, definition->module, &written->as.mode.release);
}

// Its values are copied both ways. Its type is checked once the world is known.
static void declare_world_import(Checker *checker, Definition *definition) {
    ForeignSignature *signature = &definition->foreign;
    *signature = (ForeignSignature){.result = FOREIGN_PRODUCE, .is_from_world = true};
    while (signature->params.len < definition->arity)
        VEC_PUSH(checker->arena, &signature->params, FOREIGN_BORROW);
}

static bool check_address(Checker *checker, const Definition *definition, Span span) {
    const Scheme *scheme = &definition->scheme;
    if (scheme->type->has_error
        || (type_builtin(scheme->type) == BUILTIN_RAW_PTR && !scheme->effect->has_io
            && !scheme->constraints.len && !definition->is_refined))
        return true;
    Diag *diag = diag_error(checker->diags, "ffi-type", span, "the address of a symbol is a plain `RawPtr`");
    diag_help(diag, "for a variable, write `RawPtr` and its type; for a function, import it without `&`, and "
                    "use `FunPtr.of`");
    return false;
}

static ProverForm form_named(Symbol name) {
    static const char *const NAMES[] = {[FORM_SAME_OUTCOME] = "sameOutcome",
                                        [FORM_INVARIANT] = "invariant",
                                        [FORM_MEASURE] = "measure",
                                        [FORM_PROVE] = "prove",
                                        [FORM_VALUE] = "value",
                                        [FORM_OLD] = "old",
                                        [FORM_FORALL] = "forall",
                                        [FORM_EXISTS] = "exists",
                                        [FORM_COUNT] = "count",
                                        [FORM_ORDER] = "order"};
    ProverForm form = FORM_SAME_OUTCOME;
    while (form < FORM_UNBOUNDED && !symbol_is(name, NAMES[form]))
        form++;
    return form;
}

void declare_import(Checker *checker, Definition *definition) {
    const AstForeign *written = read_entity(checker, definition, definition->state->foreign);

    definition->attributes = written->attributes;
    definition->symbol = symbol_intern(checker->program->context->symbols, written->symbol);
    definition_set_scheme(
        definition, declare_signature(checker, definition, (NameList){}, (ArityList){}, written->signature));
    if (definition->module->standard && symbol_is(written->convention.symbol, "prover")) {
        definition->purpose = PURPOSE_PREDICATE;
        definition->form = form_named(definition->symbol);
        return;
    }
    definition->is_detection =
        definition->module->standard && symbol_is(written->convention.symbol, "detection");
    if (definition->is_detection) return;
    if (definition->module->standard && symbol_is(written->convention.symbol, "prim")) {
        definition->kind = DEFINITION_PRIMITIVE;
        return;
    }
    if (symbol_is(written->convention.symbol, "wit")) {
        declare_world_import(checker, definition);
        return;
    }
    read_contracts(checker, definition, written->signature->type);
    if (ffi_returns_twice(definition->symbol->text))
        report_returns_twice(checker->diags, definition->symbol, written->symbol_span);
    if (!check_linkage(checker, written)
        || !(definition->foreign.is_address
                 ? check_address(checker, definition, written->signature->span)
                 : check_crossing(checker, definition, FFI_IMPORT, written->signature->span)))
        definition->scheme.type = checker->builtin->error;
}

// Exports

static bool claim_symbol(Checker *checker, Map *taken, Definition *definition, Symbol symbol, Span span) {
    const Definition *first = map_get(taken, symbol->id);
    // The program's `main` has that symbol already.
    const Entity *entry = symbol_is(symbol, "main")
                              ? names_get(&checker->program->root->scope->names, SPACE_VALUES, symbol)
                              : nullptr;
    if (entry && entry->kind == ENTITY_DEFINITION && entry->as.definition != definition)
        first = entry->as.definition;
    if (first) {
        report_duplicate(checker->diags, "C symbol", symbol, first->span, span);
        return false;
    }
    map_put(checker->arena, taken, symbol->id, definition);
    definition->symbol = symbol;
    definition_widen(checker, definition, type_arrows(definition->scheme.type));
    return true;
}

static void declare_export(Checker *checker, const Module *module, const AstForeign *written, Map *taken) {
    const Entity *entity = names_get(&module->scope->names, SPACE_VALUES, written->name.symbol);
    Definition *definition = entity && entity->kind == ENTITY_DEFINITION ? entity->as.definition : nullptr;
    if (!definition || definition->kind != DEFINITION_FUNCTION || definition->purpose || definition->symbol) {
        if (!module->scope->ast->incomplete)
            diag_error(checker->diags, "foreign-declaration", written->name.span,
                       "an export names a function of this module, and each function is exported once");
        return;
    }
    const Scheme *scheme = &definition->scheme;
    if (scheme->type->has_error || !check_linkage(checker, written)) return;
    Definition restated = {.module = module, .state = &(DefinitionState){}};
    Scheme stated = declare_signature(checker, &restated, (NameList){}, (ArityList){}, written->signature);
    if (restated.is_refined && definition->state->signature
        && written->signature != definition->state->signature)
        diag_error(checker->diags, "misplaced-refinement", written->signature->span,
                   "a refinement belongs in the function's own signature, not in its export");
    if (stated.type->has_error) return;
    if (stated.type != scheme->type || stated.effect != scheme->effect) {
        diag_error(checker->diags, "type-mismatch", written->signature->span, "`%s` has the type `%s`",
                   definition->name->text, type_show(checker->arena, scheme->type, scheme->params));
    } else if (scheme->type->kind != TYPE_FUNCTION && !scheme->effect->has_io) {
        Diag *diag = diag_error(checker->diags, "ffi-type", written->signature->span,
                                "only a function can be exported");
        diag_help(diag, "give it a parameter of type `()`, which C does not see");
    } else if (check_crossing(checker, definition, FFI_EXPORT, written->signature->span)) {
        claim_symbol(checker, taken, definition,
                     symbol_intern(checker->program->context->symbols, written->symbol),
                     written->symbol_span);
    }
}

// Nothing holds C to a refined parameter, so only an explicit export assumes that it does.
static bool exports_itself(Checker *checker, const Definition *definition) {
    const Scheme *scheme = &definition->scheme;
    if (contract_has_precondition(contract_of(checker->program, definition))) return false;
    return definition->kind == DEFINITION_FUNCTION && !definition->purpose && definition->is_public
           && !definition->symbol && !symbol_is(definition->name, "main")
           && is_c_identifier(text_of(definition->name->text))
           && !belongs_to_runtime(text_of(definition->name->text))
           && (scheme->type->kind == TYPE_FUNCTION) != scheme->effect->has_io && scheme->params.len == 0
           && !type_is_broken(checker, scheme->type)
           && !ffi_check_signature(checker->types, scheme->type, FFI_EXPORT).type;
}

void declare_exports(Checker *checker, const Module *module, Map *taken_symbols) {
    VEC_EACH (written, module->scope->ast->foreign_exports)
        declare_export(checker, module, *written, taken_symbols);
    VEC_EACH (it, module->definitions) {
        Definition *definition = *it;
        if (module == checker->program->root && !checker->program->is_version
            && exports_itself(checker, definition))
            definition->implicit_export =
                claim_symbol(checker, taken_symbols, definition, definition->name, definition->span);
        // Its body is written for the C convention, whether or not C calls it.
        if (definition->attributes.naked.present && !definition->symbol
            && !definition->scheme.type->has_error)
            check_crossing(checker, definition, FFI_EXPORT, definition->span);
    }
}

// Registers and statics

// A read checks the enumerations among bit-fields. A union is accessed by bytes, which a device would see.
static bool suits_register(Types *types, const Type *type) {
    if (type->kind == TYPE_DATA && type->data->is_refined) return false;
    if (type_is_bits(type) || closed_admits(types, CLOSED_NUMERIC, type)) return true;
    if (type_builtin(type) == BUILTIN_FIXED) return suits_register(types, type_element(type));
    if (type->kind != TYPE_DATA || type_is_union(type)
        || !(type->data->attributes.repr.c || closed_admits(types, CLOSED_PLAIN, type)))
        return false;
    for (uint32_t i = 0; i < type->data->constructors.items[0].fields.len; i++)
        if (!suits_register(types, type_field(types, type, 0, i))) return false;
    return true;
}

static bool check_register(Checker *checker, Definition *definition, const Type *type, const Layout *layout) {
    const AstGlobal *written = definition->state->global;
    const AstExpr *address = written->value;
    if (!suits_register(checker->types, type)) {
        Diag *diag =
            diag_error(checker->diags, "global-type", written->type->span,
                       "a register's type must fit every bit pattern, and hold no union or refinement");
        diag_help(diag,
                  "use a number or a record of bit-fields, or a `Fixed` or a `#[repr(C)]` record of those");
        return false;
    }
    if (address->kind == AST_EXPR_LITERAL && address->as.literal.kind == AST_LITERAL_STRING
        && is_c_identifier(address->as.literal.as.string)) {
        definition->address_symbol = address->as.literal.as.string.bytes;
        return true;
    }
    if (!constant_number(checker, definition->module, address, "a register's address", &definition->address))
        return false;
    uint64_t highest = UINT64_MAX >> (64 - 8 * checker->program->target->pointer_size);
    if (definition->address % layout->align == 0 && definition->address <= highest) return true;
    diag_error(checker->diags, "global-type", written->span,
               "the address 0x%" PRIx64 " must be one that the target has, and a multiple of %" PRIu64,
               definition->address, layout->align);
    return false;
}

static bool check_global(Checker *checker, Definition *definition, const Type *type) {
    const AstGlobal *written = definition->state->global;
    if (type_is_broken(checker, type)
        || !layout_check(checker->layouts, checker->diags, type, written->type->span))
        return false;
    const Layout *layout = layout_of(checker->layouts, type_erase_effects(checker->types, type));
    if (written->kind == AST_GLOBAL_REGISTER) return check_register(checker, definition, type, layout);
    if (layout_is_sized(layout)) return true;
    diag_error(checker->diags, "global-type", written->type->span,
               "a `static var` needs a type of known size");
    return false;
}

// What holds allocations must be free to be released at any time, by code that runs nothing of the user's.
void check_static(Checker *checker, const Definition *variable) {
    const Type *type = variable->scheme.type;
    if (type->has_error) return;
    const char *section = variable->attributes.section;
    if (section && strcmp(section, ".noinit") == 0 && !fits_every_pattern(checker->types, type, false)) {
        Diag *diag = diag_error(checker->diags, "global-type", variable->state->global->type->span,
                                "a static in `.noinit` must fit every bit pattern");
        diag_note(diag, "it starts as whatever the memory holds");
        diag_help(diag, "use a number, or a `Fixed` or a record of numbers without refinements");
        return;
    }
    const Layout *layout = layout_of(checker->layouts, type_erase_effects(checker->types, type));
    if (!layout->counted && layout->kind != LAYOUT_CLOSURE) return;
    const char *obstacle = type_fingerprint(checker->program, type).obstacle;
    if (!obstacle) return;
    Diag *diag = diag_error(checker->diags, "global-type", variable->state->global->type->span,
                            "this `static var` would hold %s on the heap", obstacle);
    diag_help(diag, "keep plain data in it, such as numbers, strings, lists, arrays and maps");
}

void declare_global(Checker *checker, Definition *definition) {
    const AstGlobal *written = definition->state->global;
    const Type *type =
        written_type(&(TypeScope){.checker = checker, .module = definition->module}, written->type, 0);
    if (!check_global(checker, definition, type)) type = checker->builtin->error;
    definition->attributes = written->attributes;
    definition_set_scheme(definition, (Scheme){.type = type, .effect = checker->builtin->io});
}
