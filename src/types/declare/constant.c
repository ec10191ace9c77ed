#include "types/declare/constant.h"

#include "syntax/parse.h"
#include "syntax/skim.h"
#include "types/checker.h"

enum { MOST_STEPS = 1000 };

typedef struct {
    Checker *checker;
    const Module *module;
    uint32_t *steps; // It ends a constant that names itself.
} Folder;

static AstFixity fixity_of(void *user, const AstOperator *op) {
    const Folder *folder = user;
    const Entity *entity = names_find(folder->checker, folder->module, SPACE_VALUES, &op->name);
    return entity ? entity->fixity : DEFAULT_FIXITY;
}

static const Definition *definition_named(Folder folder, const AstName *name) {
    const Entity *entity = names_find(folder.checker, folder.module, SPACE_VALUES, name);
    return entity && entity->kind == ENTITY_DEFINITION ? entity->as.definition : nullptr;
}

static bool apply(Symbol op, uint64_t left, uint64_t right, uint64_t *value) {
    if (symbol_is(op, "+")) return !__builtin_add_overflow(left, right, value);
    if (symbol_is(op, "-")) return !__builtin_sub_overflow(left, right, value);
    if (symbol_is(op, "*")) return !__builtin_mul_overflow(left, right, value);
    if (symbol_is(op, "<<")) return right < 64 && !__builtin_mul_overflow(left, UINT64_C(1) << right, value);
    if (symbol_is(op, "/") && right)
        *value = left / right;
    else if (symbol_is(op, ">>") && right < 64)
        *value = left >> right;
    else if (symbol_is(op, ".|."))
        *value = left | right;
    else if (symbol_is(op, ".&."))
        *value = left & right;
    else
        return false;
    return true;
}

static bool fold(Folder folder, const AstExpr *written, uint64_t *value);

static bool fold_named(Folder folder, const AstName *name, uint64_t *value) {
    const Definition *definition = definition_named(folder, name);
    const AstBinding *binding =
        definition && definition->kind == DEFINITION_FUNCTION ? definition->state->binding : nullptr;
    if (binding && binding->is_skimmed)
        skim_complete(folder.checker->program->context, definition->module->scope->ast);
    const AstClause *clause = binding && binding->clauses.len == 1 ? binding->clauses.items : nullptr;
    if (!clause || clause->patterns.len || clause->where.len || clause->guards.items[0].condition)
        return false;
    program_note_read(folder.checker->program, definition);
    folder.module = definition->module;
    return fold(folder, clause->guards.items[0].body, value);
}

static bool fold(Folder folder, const AstExpr *written, uint64_t *value) {
    if (++*folder.steps > MOST_STEPS) return false;
    while (written->kind == AST_EXPR_CHAIN)
        written = ast_resolve_chain(folder.checker->program->context, written, fixity_of, &folder);
    if (written->kind == AST_EXPR_VARIABLE) return fold_named(folder, &written->as.name, value);
    if (written->kind == AST_EXPR_ANNOTATED) return fold(folder, written->as.annotated.expr, value);
    if (written->kind == AST_EXPR_LITERAL) {
        *value = written->as.literal.as.magnitude;
        return written->as.literal.kind == AST_LITERAL_INTEGER && !written->as.literal.negative;
    }
    if (written->kind != AST_EXPR_BINARY) return false;
    const AstName *op = &written->as.binary.op.name;
    const Definition *meaning = definition_named(folder, op);
    uint64_t left, right;
    return meaning && meaning->module->standard && fold(folder, written->as.binary.left, &left)
           && fold(folder, written->as.binary.right, &right) && apply(op->symbol, left, right, value);
}

bool constant_number(Checker *checker, const Module *module, const AstExpr *written, const char *what,
                     uint64_t *value) {
    if (fold((Folder){checker, module, &(uint32_t){0}}, written, value)) return true;
    Diag *diag = diag_error(checker->diags, "not-constant", written->span,
                            "%s must be a whole number that is constant, from 0 up", what);
    diag_help(diag, "use literals, top-level constants, and `+`, `-`, `*`, `/`, `<<`, `>>`, `.|.` and `.&.`");
    return false;
}
