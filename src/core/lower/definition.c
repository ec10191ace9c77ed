// Top-level definitions: one generic function for each, lowered when it is first needed.
#include "core/cfg.h"
#include "core/lower.h"
#include "core/lower/body.h"

typedef struct {
    Function *function;
    bool is_lowered, failed;
} Declared;

struct Lowering {
    Map declared; // From a Definition to its Declared.
    Traits *traits;
    Map names; // From a symbol to the number of functions that wanted it.
};

Symbol lower_unique_name(CoreProgram *program, const char *base) {
    Context *context = program->context;
    Symbol name = symbol_of(context->symbols, base);
    uintptr_t count = (uintptr_t)map_get(&program->lowering->names, name->id) + 1;
    map_put(context->arena, &program->lowering->names, name->id, (void *)count);
    if (count == 1) return name;
    return symbol_of(context->symbols, arena_format(context->arena, "%s.%u", base, (unsigned)count));
}

static FunctionKind kind_of(const CoreProgram *program, const Definition *definition) {
    switch (definition->kind) {
    case DEFINITION_FUNCTION:
        if (definition->attributes.naked.present) return FUNCTION_NAKED;
        if (definition->arity > 0 || definition == program->source->main) return FUNCTION_BODY;
        if (definition->scheme.effect && definition->scheme.effect->has_io) return FUNCTION_BODY;
        return definition->attributes.no_return.present ? FUNCTION_BODY : FUNCTION_CONSTANT;
    case DEFINITION_PRIMITIVE:
        return FUNCTION_BODY;
    case DEFINITION_METHOD:
        return FUNCTION_METHOD;
    case DEFINITION_FOREIGN:
        return FUNCTION_FOREIGN;
    case DEFINITION_STATIC:
        return FUNCTION_STATIC;
    case DEFINITION_REGISTER:
        return FUNCTION_REGISTER;
    }
    internal_error("corrupt definition kind %d", (int)definition->kind);
}

static void declare_params(CoreProgram *program, Function *function, const Definition *definition) {
    const Type *type = definition->scheme.type;
    if (!type) type = types_builtin(program->types)->error;
    bool has_equations = definition->kind == DEFINITION_FUNCTION || definition->kind == DEFINITION_STATIC;
    uint32_t arity = has_equations ? definition->arity : type_arrows(type);
    type = type_erase_effects(program->types, type);
    for (uint32_t i = 0; i < arity && type->kind == TYPE_FUNCTION; i++, type = function_result(type)) {
        Var param = {.type = function_param(type), .span = definition->span, .mode = type->mode};
        param.is_unique = i < 64 && (definition->unique_params >> i & 1);
        core_add_param(program, function, param);
    }
    function->result = type;
}

Function *lower_declare(CoreProgram *program, const Definition *definition) {
    Declared *declared = map_get(&program->lowering->declared, map_key(definition));
    if (declared) return declared->function;

    Arena *arena = program->context->arena;
    const char *name = definition_qualified_name(arena, definition);
    Function *function = core_add_function(program, kind_of(program, definition),
                                           lower_unique_name(program, name), definition->span);
    function->definition = definition;
    function->attributes = definition->attributes;
    function->attributes.track_caller.present |= definition->kind == DEFINITION_PRIMITIVE;
    if (definition->module->attributes.move_only.present)
        function->attributes.move_only = definition->module->attributes.move_only;
    function->type_params = definition->scheme.params;
    if (definition->kind == DEFINITION_FUNCTION) function->export_symbol = definition->symbol;
    declare_params(program, function, definition);
    map_put(arena, &program->lowering->declared, map_key(definition), ARENA_NEW(arena, Declared, function));
    return function;
}

static Body body_begin(Unit *unit, Function *function, Span span) {
    Body body = {.unit = unit, .builder = {.program = unit->program, .function = function, .span = span}};
    body.builder.block = build_block(&body.builder);
    return body;
}

void lower_function(Unit *unit, Function *function, LocalList captures, const Lambda *lambda) {
    Body body = body_begin(unit, function, lambda->span);
    body.scope = lambda->span;
    OperandList subjects = {};
    for (uint32_t i = 0; i < function->params.len; i++) {
        VarId param = function->params.items[i];
        if (i < captures.len) {
            // A thread has its own copy of a `var` that it does not borrow.
            if (captures.items[i]->kind == LOCAL_VAR && !body_var(&body, param)->is_slot)
                param = build_slot(&body.builder, param);
            body_bind(&body, captures.items[i], core_operand(param, captures.items[i]->span));
            continue;
        }
        Span span = body_var(&body, param)->span = lambda->params.items[i - captures.len].span;
        VEC_PUSH(unit->scratch, &subjects, core_operand(param, span));
    }
    Destination result = destination_new(&body, DESTINATION_RETURN);
    lower_clauses(&body, subjects, lambda->clauses, function->span, &result);
    function_compact(function);
}

static void wrap_primitive(Unit *unit, Function *function) {
    CoreProgram *program = unit->program;
    Body body = body_begin(unit, function, function->span);
    Expr callee = {.kind = EXPR_GLOBAL, .span = function->span};
    callee.as.global = (Reference){unit->definition, type_params(program->types, function->type_params.len)};
    OperandList args = core_operands(program, function->params, function->span);
    build_return(&body.builder, lower_application(&body, &callee, args, function->result, function->span));
    function_compact(function);
}

static void report_naked_body(Unit *unit, Span span) {
    Diag *diag =
        diag_error(unit->errors, "naked-body", span, "the naked function `%s` may hold only `asm` statements",
                   unit->definition->name->text);
    diag_primary(diag, "this would need code from the compiler");
    diag_label(diag, unit->definition->attributes.naked.span, "declared naked here");
    diag_help(diag, "take the arguments from the registers of the C convention, or remove `#[naked]`");
}

static bool lower_assembly(Body *body, const Expr *expr) {
    if (expr->kind == EXPR_ASM) {
        Expr statement = *expr;
        statement.type = builtins(body)->unit;
        lower_value(body, &statement);
        return true;
    }
    if (expr->kind == EXPR_NEVER) return lower_assembly(body, expr->as.operand);
    if (expr->kind != EXPR_BLOCK) {
        report_naked_body(body->unit, expr->span);
        return false;
    }
    VEC_EACH (statement, expr->as.block.statements) {
        if (statement->kind != STMT_EXPR) report_naked_body(body->unit, statement->span);
        if (statement->kind != STMT_EXPR || !lower_assembly(body, statement->value)) return false;
    }
    return lower_assembly(body, expr->as.block.result);
}

static bool is_plain_clause(const Clause *clause) {
    VEC_EACH (pattern, clause->patterns)
        if ((*pattern)->kind > PATTERN_BIND || (*pattern)->children.len > 0) return false;
    return clause->where.len == 0 && !clause->bodies.items[0].condition;
}

static void lower_naked(Unit *unit, Function *function, const Lambda *lambda) {
    Body body = body_begin(unit, function, lambda->span);
    const Clause *clause = &VEC_LAST(lambda->clauses);
    if (lambda->clauses.len > 1 || !is_plain_clause(clause))
        report_naked_body(unit, clause->span);
    else
        lower_assembly(&body, clause->bodies.items[0].body);
}

static bool lower_definition(Unit *unit, Function *function) {
    const Definition *definition = unit->definition;
    if (definition->kind == DEFINITION_PRIMITIVE) {
        wrap_primitive(unit, function);
        return true;
    }
    if (unit->program->omits_cached_bodies && definition->module->cached && definition->is_sealed) {
        core_add_block(unit->program, function);
        return true;
    }
    const Lambda *lambda = program_body(unit->program->source, definition);
    if (!lambda) {
        core_add_block(unit->program, function);
        return false;
    }
    uint32_t errors = unit->errors->errors;
    if (function->kind == FUNCTION_NAKED)
        lower_naked(unit, function, lambda);
    else
        lower_function(unit, function, (LocalList){}, lambda);
    return unit->errors->errors == errors;
}

bool lower_body(CoreProgram *program, Function *function) {
    const Definition *definition = function->definition;
    Declared *declared = map_get(&program->lowering->declared, map_key(definition));
    if (!declared || declared->function != function || function->kind >= FUNCTION_METHOD) return true;
    program_note_read(program->source, definition);
    if (declared->is_lowered) return !declared->failed;

    Context *context = program->context;
    Unit unit = {program,        definition,     context->arena,           arena_create(),
                 context->diags, context->diags, program->lowering->traits};
    Diags unheard = {.arena = unit.scratch};
    if (definition->instance && definition->instance->derived) unit.warnings = &unheard;
    declared->is_lowered = true;
    uint32_t first_lifted = program->functions.len;
    declared->failed = !lower_definition(&unit, function);
    if (program->is_erased) {
        lower_erase_proofs(program, function);
        for (uint32_t i = first_lifted; i < program->functions.len; i++)
            lower_erase_proofs(program, program->functions.items[i]);
    }
    arena_destroy(unit.scratch);
    return !declared->failed;
}

static bool is_root(const Program *source, const Definition *definition) {
    if (source->is_version && (definition->kind == DEFINITION_STATIC || definition->is_upgrade)) return true;
    if (definition->attributes.section) return definition->scheme.params.len == 0;
    if (definition->kind != DEFINITION_FUNCTION) return false;
    if (definition == source->main || definition->symbol) return true;
    return !source->main && definition->is_public && !definition->purpose
           && definition->module == source->root;
}

// The program's entry: `main`, unless that gives a Result, whose failure is then shown.
static Function *lower_entry(CoreProgram *program, Function *main) {
    const LanguageItems *items = &program->source->items;
    if (main->result->data != items->result) return main;
    Function *entry =
        core_add_function(program, FUNCTION_BODY, lower_unique_name(program, main->name->text), main->span);
    entry->definition = main->definition;
    entry->is_lifted = true;
    entry->result = types_builtin(program->types)->unit;
    Unit unit = {program, main->definition, program->context->arena, program->context->arena};
    Body body = body_begin(&unit, entry, main->span);
    Expr run = {EXPR_GLOBAL, main->span, .as.global = {main->definition}};
    Expr conclude = {EXPR_GLOBAL, main->span,
                     .as.global = {items->exit_on_failure, {main->result->args.items, 1}}};
    Operand result =
        core_operand(lower_application(&body, &run, (OperandList){}, main->result, main->span), main->span);
    build_return(&body.builder,
                 lower_application(&body, &conclude, (OperandList){&result, 1}, entry->result, main->span));
    function_compact(entry);
    return entry;
}

static void lower_module(CoreProgram *program, const Module *module) {
    for (uint32_t i = 0; i < module->definitions.len; i++) {
        const Definition *definition = module->definitions.items[i];
        if (definition->kind == DEFINITION_METHOD || definition->is_recalled) continue;
        Function *function = lower_declare(program, definition);
        lower_body(program, function);
        if (definition == program->source->main) program->main = function = lower_entry(program, function);
        if (is_root(program->source, definition))
            VEC_PUSH(program->context->arena, &program->roots, function);
    }
}

CoreProgram *lower_program_within(Program *source, Context *context) {
    Arena *arena = context->arena;
    CoreProgram *program =
        ARENA_NEW(arena, CoreProgram, .context = context, .source = source, .types = source->types,
                  .target = source->target, .lowering = ARENA_NEW(arena, struct Lowering));
    if (declares_move_only(source)) program->lowering->traits = traits_create(arena, source);
    for (uint32_t i = 0; i < source->modules.len; i++) {
        const Module *module = source->modules.items[i];
        source->reads.reader = module;
        if (module->standard ? module->examined : !module->cached) lower_module(program, module);
    }
    source->reads.reader = nullptr;
    return program;
}

CoreProgram *lower_program(Program *source) {
    return lower_program_within(source, source->context);
}
