// Capabilities: the `using` argument that a call leaves out, and the `case` that detects one.
#include "types/infer/infer.h"

static bool is_capability(Infer *infer, const Type *type) {
    return resolve(infer, type)->data == infer->builtin->capability;
}

bool passes_capability(Infer *infer, const AstExpr *first, uint32_t count, const Type *callee) {
    if (count >= type_arrows(callee)) return true;
    const Binding *binding =
        first && first->kind == AST_EXPR_VARIABLE ? find_local(infer, &first->as.name) : nullptr;
    return binding && is_capability(infer, binding->local->type);
}

Local *capability_in_scope(Infer *infer, Symbol callee, Span span) {
    for (uint32_t i = infer->in_scope.len; i-- > 0;) {
        const Binding *binding = infer->in_scope.items[i];
        // Naming a binding of a `let` would put it in the order in which they are computed.
        bool is_settled = !binding->group || !binding->group->uses;
        if (is_settled && binding->local->kind == LOCAL_VALUE && is_capability(infer, binding->local->type))
            return binding->local;
    }
    Diag *diag = INFER_ERROR(infer, "missing-capability", span,
                             "`%s` needs vector instructions, and nothing here "
                             "shows that the machine has them",
                             callee->text);
    diag_help(diag, "call it under `case Target.detectVecU32 () of Just vectors -> ...`, or start this "
                    "function's type with `using (vectors :: VecU32Target t w) =>`");
    return nullptr;
}

// Detection

Expr *report_misplaced_detection(Infer *infer, Span span) {
    Diag *diag = INFER_ERROR(infer, "misplaced-detection", span,
                             "a detection is a `case` of two alternatives, `Just` a name and `Nothing`");
    diag_help(diag,
              "write `case Target.detectVecU32 () of`, then `Just vectors -> ...` and `Nothing -> ...`");
    return expr_failed(infer, span);
}

bool is_detection(Infer *infer, const AstExpr *written) {
    written = group_operators(infer, written);
    if (written->kind != AST_EXPR_APPLY || written->as.apply.arguments.len != 1) return false;
    const AstExpr *head = written->as.apply.function, *argument = written->as.apply.arguments.items[0];
    const Entity *entity = head->kind == AST_EXPR_VARIABLE ? find_global(infer, &head->as.name) : nullptr;
    return entity && entity->kind == ENTITY_DEFINITION && entity->as.definition->is_detection
           && argument->kind == AST_EXPR_TUPLE && argument->as.items.len == 0;
}

static bool matches_maybe(Infer *infer, const AstClause *clause, uint32_t fields) {
    const AstPattern *pattern = clause->patterns.items[0];
    const Entity *entity = pattern->kind == AST_PATTERN_CONSTRUCTOR
                               ? find_global(infer, &pattern->as.constructor.name)
                               : nullptr;
    if (!entity || entity->kind != ENTITY_CONSTRUCTOR || entity->as.constructor->data != infer->items->maybe
        || entity->as.constructor->fields.len != fields || pattern->as.constructor.arguments.len != fields)
        return false;
    AstPatternKind inner = fields ? pattern->as.constructor.arguments.items[0]->kind : AST_PATTERN_WILDCARD;
    return inner == AST_PATTERN_VARIABLE || inner == AST_PATTERN_WILDCARD;
}

static Expr *target_primitive(Infer *infer, const char *name, Span span) {
    Checker *checker = infer->checker;
    const Module *module = module_standard(checker, checker_symbol(checker, "Target"));
    const Entity *entity = names_get(&module->scope->names, SPACE_VALUES, checker_symbol(checker, name));
    return infer_definition(infer, entity->as.definition, span);
}

// The clause without its pattern.
static Clause check_body(Infer *infer, AstClause written, const Type *expected) {
    written.patterns = (AstPatternList){};
    return check_clauses(infer, (AstClauseList){&written, 1, 1}, nullptr, LOCAL_VALUE, expected).items[0];
}

// Binds the name under `Just` to a capability at the arm's own two type parameters.
static Stmt bind_capability(Infer *infer, const AstPattern *written, uint32_t first_param) {
    TypeList args =
        TYPE_LIST(type_param(infer->types, first_param), type_param(infer->types, first_param + 1));
    const Type *type = type_data(infer->types, infer->builtin->capability, args);
    Symbol name = written->kind == AST_PATTERN_VARIABLE ? written->as.variable.symbol
                                                        : checker_symbol(infer->checker, "0");
    Local *local = local_new(infer, LOCAL_VALUE, name, written->span, type);
    scope_add(infer, name, local);
    return (Stmt){STMT_LET, written->span, pattern_bind(infer, local),
                  fit(infer, target_primitive(infer, "capability", written->span), type)};
}

// The `Just` alternative becomes a local function with the type parameters `t` and `w`, which nothing outside
// it can mention.
static LocalFunction outline_arm(Infer *infer, const AstClause *written, const Type *expected,
                                 bool *returns) {
    Checker *checker = infer->checker;
    const Generics *outer = infer->generics;
    Frame *frame = infer->frame;
    Local *local =
        local_new(infer, LOCAL_FUNCTION, checker_symbol(checker, "vectors"), written->span, expected);
    Generics inner = *outer;
    VEC_UNSHARE(infer->arena, &inner.names);
    VEC_UNSHARE(infer->arena, &inner.arities);
    for (int i = 0; i < 2; i++) {
        Symbol name = checker_symbol(checker, i == 0 ? "t" : "w");
        VEC_PUSH(infer->arena, &local->type_params, name);
        VEC_PUSH(infer->arena, &inner.names, name);
        VEC_PUSH(infer->arena, &inner.arities, 0);
    }
    infer->generics = arena_copy(infer->arena, &inner, sizeof inner);
    infer->frame = ARENA_NEW(infer->arena, Frame, frame->result, frame->effect, frame->name, frame->span,
                             .is_arm = true);

    uint32_t scope = infer->in_scope.len;
    StmtList where = {};
    VEC_PUSH(infer->arena, &where,
             bind_capability(infer, written->patterns.items[0]->as.constructor.arguments.items[0],
                             outer->names.len));
    Clause clause = check_body(infer, *written, expected);
    scope_leave(infer, scope);
    VEC_EACH (statement, clause.where)
        VEC_PUSH(infer->arena, &where, *statement);
    clause.where = where;
    clause.weight = (AstWeight){};

    frame->is_left |= *returns = infer->frame->is_left;
    infer->frame = frame;
    infer->generics = outer;
    Lambda *lambda =
        ARENA_NEW(infer->arena, Lambda, .span = written->span, .result = expected, .effect = frame->effect);
    VEC_PUSH(infer->arena, &lambda->clauses, clause);
    VEC_PUSH(infer->arena, &infer->lambdas, lambda);
    return (LocalFunction){local, lambda};
}

// `LEVEL -> arm`, at the target's own types.
static Clause run_arm(Infer *infer, LocalFunction arm, const Target *candidate, AstWeight weight) {
    Span span = arm.lambda->span;
    const Type *marker = type_of_target(infer->types, candidate);
    Expr *call = expr_local(infer, arm.local, span);
    call->as.local.type_args = type_list_copy(infer->arena, TYPE_LIST(marker, marker));
    Pattern *level = pattern_new(infer, PATTERN_LITERAL, span, infer->builtin->integer);
    level->literal.bits = candidate->level;
    Clause clause = {.span = span, .weight = weight};
    VEC_PUSH(infer->arena, &clause.patterns, level);
    VEC_PUSH(infer->arena, &clause.bodies, (Guarded){.body = call});
    return clause;
}

Expr *check_detection(Infer *infer, const AstExpr *written, const Type *expected) {
    AstClauseList alternatives = written->as.match.alternatives;
    Span subject = written->as.match.scrutinee->span;
    if (alternatives.len != 2) return report_misplaced_detection(infer, subject);
    bool fallback_first = matches_maybe(infer, alternatives.items, 0);
    const AstClause *found = &alternatives.items[fallback_first],
                    *fallback = &alternatives.items[!fallback_first];
    bool is_fallback =
        matches_maybe(infer, fallback, 0) || fallback->patterns.items[0]->kind == AST_PATTERN_WILDCARD;
    if (!matches_maybe(infer, found, 1) || !is_fallback) return report_misplaced_detection(infer, subject);

    bool returns = false;
    LocalFunction arm = outline_arm(infer, found, expected, &returns);
    Expr *choice = expr_new(infer, EXPR_MATCH, written->span, expected);
    choice->as.match.scrutinee = target_primitive(infer, "level", subject);
    const Target *target = infer->checker->program->target, *candidate;
    for (uint32_t level = 0; (candidate = target_at_level(target, level)); level++)
        if (target_dispatches_to(target, candidate))
            VEC_PUSH(infer->arena, &choice->as.match.clauses, run_arm(infer, arm, candidate, found->weight));
    Clause otherwise = check_body(infer, *fallback, expected);
    VEC_PUSH(infer->arena, &otherwise.patterns,
             pattern_new(infer, PATTERN_WILDCARD, fallback->span, infer->builtin->integer));
    VEC_PUSH(infer->arena, &choice->as.match.clauses, otherwise);

    StmtList statements = {};
    VEC_PUSH(infer->arena, &statements, (Stmt){STMT_FUNCTIONS, found->span});
    VEC_PUSH(infer->arena, &statements.items[0].functions, arm);
    Expr *block = expr_block(infer, statements, choice, written->span);
    block->as.block.must_be_last = returns;
    return block;
}
