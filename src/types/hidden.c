#include "types/hidden.h"

#include "types/instance.h"

enum { MAX_IMPLIED = 1000 };

void hidden_forget(Types *types, DataDecl *hidden) {
    const BuiltinTypes *builtin = types_builtin(types);
    Constructor unknown = {hidden->name, hidden->span, hidden};
    const Type *function = type_function(types, MODE_BORROW, builtin->unit, builtin->unit, builtin->pure);
    VEC_PUSH(types_arena(types), &unknown.fields, (Field){.span = hidden->span, .type = function});
    hidden->constructors = (typeof(hidden->constructors)){};
    VEC_PUSH(types_arena(types), &hidden->constructors, unknown);
}

static const Type *at_own_params(Types *types, const DataDecl *hidden) {
    return type_data(types, hidden, type_params(types, hidden->params.len));
}

static Diag *report(Checker *checker, const Constructor *constructor, Span span, const char *message) {
    ((DataDecl *)constructor->data)->broken = checker->has_broken_data = true;
    return diag_error(checker->diags, "hidden-type", span, "%s", message);
}

static bool is_variable(const AstType *written, Symbol name) {
    return written->kind == AST_TYPE_VARIABLE && written->as.name.symbol == name;
}

void hidden_declare(Checker *checker, Constructor *constructor, const AstConstructor *written) {
    const DataDecl *data = constructor->data;
    VEC_EACH (name, written->hidden) {
        bool is_held = false, is_new = true;
        VEC_EACH (field, written->fields)
            is_held |= is_variable(field->type, name->symbol);
        VEC_EACH (param, data->params)
            is_new &= *param != name->symbol;
        for (const AstName *earlier = written->hidden.items; earlier < name; earlier++)
            is_new &= earlier->symbol != name->symbol;
        if (!is_new)
            diag_help(report(checker, constructor, name->span, "this name is taken"),
                      "give the hidden type another");
        else if (!is_held)
            diag_help(report(checker, constructor, name->span, "no field has this hidden type"),
                      "give the constructor a field of type `%s`, with nothing around it",
                      name->symbol->text);
        const char *text = arena_format(checker->arena, "%s.%s", constructor->name->text, name->symbol->text);
        DataDecl *hidden = ARENA_NEW(
            checker->arena, DataDecl, checker_symbol(checker, text), name->span, data->module, data->params,
            data->arities, .is_public = data->is_public, .is_unique = data->is_unique, .boxed = true,
            .indirect_params = UINT64_MAX, .hider = constructor, .variable = name->symbol);
        hidden_forget(checker->types, hidden);
        VEC_PUSH(checker->arena, &constructor->hidden, hidden);
        VEC_PUSH(checker->arena, &checker->program->hidden, hidden);
    }
}

static bool mentions(const Type *type, uint32_t first, uint32_t end) {
    if (type->kind == TYPE_PARAM) return type->index >= first && type->index < end;
    VEC_EACH (arg, type->args)
        if ((*arg)->has_param && mentions(*arg, first, end)) return true;
    return false;
}

// The hidden types come after the parameters.
static TypeScope scope_with_hidden(Checker *checker, const Constructor *constructor) {
    const DataDecl *data = constructor->data;
    TypeScope scope = type_scope(checker, data->module, data->params, data->arities);
    VEC_EACH (hidden, constructor->hidden) {
        VEC_PUSH(checker->arena, &scope.names, (*hidden)->variable);
        VEC_PUSH(checker->arena, &scope.arities, 0);
    }
    return scope;
}

const Type *hidden_field(TypeScope *scope, const Constructor *constructor, const AstType *written) {
    Checker *checker = scope->checker;
    VEC_EACH (hidden, constructor->hidden)
        if (is_variable(written, (*hidden)->variable)) return at_own_params(checker->types, *hidden);
    TypeScope wider = scope_with_hidden(checker, constructor);
    wider.refinable = scope->refinable;
    wider.is_refined = scope->is_refined;
    const Type *type = written_type(&wider, written, 0);
    if (!mentions(type, constructor->data->params.len, wider.names.len)) return type;
    diag_help(report(checker, constructor, written->span, "a hidden type stands only as a whole field"),
              "hide this whole type instead, and put what you do with it in the methods of a type class");
    return checker->builtin->error;
}

bool method_has_whole(const Definition *method, uint32_t param) {
    const Type *type = method->scheme.type;
    for (uint32_t i = 0; i <= method->arity; i++) {
        const Type *part = i < method->arity ? function_param(type) : type;
        if (part->kind != TYPE_PARAM && mentions(part, param, param + 1)) return false;
        if (i < method->arity) type = function_result(type);
    }
    return true;
}

bool method_is_whole_at(const Definition *method, uint32_t position, uint32_t param) {
    const Type *type = method->scheme.type;
    for (uint32_t i = 0; i < position; i++)
        type = function_result(type);
    if (position < method->arity) type = function_param(type);
    return type->kind == TYPE_PARAM && type->index == param;
}

uint32_t method_deciding_position(const Definition *method, uint32_t param) {
    uint32_t position = 0;
    while (position < method->arity && !method_is_whole_at(method, position, param))
        position++;
    return position;
}

uint32_t types_count_witnesses(TypeList types) {
    uint32_t count = 0;
    VEC_EACH (type, types)
        if ((*type)->has_hidden) count += type_needs_witness(*type) + types_count_witnesses((*type)->args);
    return count;
}

bool definition_takes_witnesses(const Definition *definition) {
    return !definition->purpose && (definition->class || definition->scheme.constraints.len > 0);
}

static ConstraintList with_supers(Types *types, ConstraintList constraints) {
    for (uint32_t i = 0; i < constraints.len && constraints.len < MAX_IMPLIED; i++)
        VEC_EACH (super, constraints.items[i].class->supers) {
            Constraint implied = constraint_substitute(types, *super, constraints.items[i].args);
            VEC_PUSH(types_arena(types), &constraints, implied);
        }
    return constraints;
}

static void report_closed(Checker *checker, const Constructor *constructor, const Class *class, Span span) {
    Diag *diag =
        report(checker, constructor, span,
               arena_format(checker->arena, "`%s` cannot be asked of a hidden type", class->name->text));
    diag_note(diag, "it is a closed type class, whose operations are compiled for one known type");
    diag_help(diag, "ask for classes with methods, such as `Num`, `Ord` and `Show`, or for one of your own");
}

// The library's defaults only spare a call for each element, so one may serve in place of an instance's own.
static void check_dispatch(Checker *checker, const Constructor *constructor, DataDecl *subject,
                           Constraint constraint, Span span) {
    const Class *class = constraint.class;
    uint32_t first = constructor->data->params.len, count = 0;
    for (uint32_t i = 0; i < constraint.args.len; i++) {
        if (!mentions(constraint.args.items[i], first, UINT32_MAX)) continue;
        if (class->closed) {
            report_closed(checker, constructor, class, span);
            return;
        }
        if (constraint.args.items[i]->kind != TYPE_PARAM || count++ > 0 || class_determines(class, i)) {
            Diag *diag =
                report(checker, constructor, span,
                       arena_format(checker->arena, "`%s` cannot be asked of a hidden type in this way",
                                    class->name->text));
            diag_note(diag,
                      "the hidden type is one whole argument, which chooses among a type class's instances");
            return;
        }
        VEC_EACH (it, class->methods) {
            const Definition *method = *it;
            if (method->purpose || method->scheme.type->has_error) continue;
            bool is_whole = method_has_whole(method, i);
            subject->needs_witness |= is_whole && method_deciding_position(method, i) == method->arity;
            if (is_whole || (method->default_method && class->module->standard)) continue;
            Diag *diag = report(
                checker, constructor, span,
                arena_format(checker->arena, "`%s` cannot be called on a hidden type", method->name->text));
            diag_label(diag, method->span, "here `%s` stands within another type",
                       class->params.items[i]->text);
            diag_help(
                diag,
                "let it be a whole parameter or the whole result, or move the method to another type class");
            return;
        }
    }
}

static void declare_constraint(Checker *checker, const Constructor *constructor,
                               const AstConstraint *written) {
    TypeScope scope = scope_with_hidden(checker, constructor);
    Constraint constraint = written_constraint(&scope, written);
    uint32_t first = constructor->data->params.len;
    DataDecl *subject = nullptr;
    TypeList args = type_list_copy(checker->arena, type_params(checker->types, first));
    for (uint32_t i = 0; constraint.class && i < constructor->hidden.len; i++) {
        VEC_PUSH(checker->arena, &args, type_param(checker->types, first));
        VEC_EACH (arg, constraint.args)
            if (mentions(*arg, first + i, first + i + 1)) subject = constructor->hidden.items[i];
    }
    if (!constraint.class) ((DataDecl *)constructor->data)->broken = checker->has_broken_data = true;
    if (constraint.class && !subject)
        diag_help(report(checker, constructor, written->span, "this asks nothing of a hidden type"),
                  "put it on the functions that need it");
    if (!subject) return;
    ConstraintList implied = {};
    VEC_PUSH(checker->arena, &implied, constraint);
    implied = with_supers(checker->types, implied);
    for (uint32_t i = 0; i < implied.len && !constructor->data->broken; i++)
        check_dispatch(checker, constructor, subject, implied.items[i], written->span);
    VEC_PUSH(checker->arena, &subject->constraints, constraint_substitute(checker->types, constraint, args));
}

void hidden_declare_constraints(Checker *checker, const Module *module) {
    VEC_EACH (data, module->scope->data)
        for (uint32_t tag = 0; *data && tag < (*data)->constructors.len; tag++)
            VEC_EACH (written, (*data)->written->constructors.items[tag].context)
                declare_constraint(checker, &(*data)->constructors.items[tag], written);
}

ConstraintList hidden_constraints(Types *types, const Type *hidden, const Type *actual) {
    TypeList args = type_list_copy(types_arena(types), hidden->args);
    VEC_PUSH(types_arena(types), &args, actual);
    ConstraintList constraints = {};
    VEC_EACH (constraint, hidden->data->constraints)
        VEC_PUSH(types_arena(types), &constraints, constraint_substitute(types, *constraint, args));
    return with_supers(types, constraints);
}

const Type *hidden_provider(Types *types, Constraint constraint) {
    VEC_EACH (arg, constraint.args) {
        ConstraintList givens =
            type_is_hidden(*arg) ? hidden_constraints(types, *arg, *arg) : (ConstraintList){};
        VEC_EACH (given, givens) {
            bool same = given->class == constraint.class;
            for (uint32_t i = 0; same && i < constraint.args.len; i++)
                same = type_erase_effects(types, given->args.items[i])
                       == type_erase_effects(types, constraint.args.items[i]);
            if (same) return *arg;
        }
    }
    return nullptr;
}
