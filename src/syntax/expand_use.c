// One use of a macro: which macro its name means, and whether its arguments suit.
#include "syntax/expander.h"

#include <string.h>

static const AstMacro BROKEN = {.broken = true};

typedef struct {
    const AstMacro *found, *rival, *private;
    Map seen; // The modules whose `pub` imports were followed.
} Search;

static void search_module(const Expander *expander, Search *search, const AstModule *module, const char *name,
                          bool is_own) {
    const AstMacro *macro = module ? macro_declared(expander->context->symbols, module, name) : nullptr;
    if (!macro || macro == search->found) return;
    if (!is_own && !macro->is_public)
        search->private = macro;
    else
        *(search->found ? &search->rival : &search->found) = macro;
}

static bool brings(const AstImport *import, Symbol qualifier, const char *name) {
    if (qualifier) return import->module.symbol == qualifier || import->alias.symbol == qualifier;
    bool is_listed = false;
    VEC_EACH (listed, import->names)
        is_listed |= symbol_is(listed->symbol, name);
    return !import->qualified && (!import->has_list || is_listed != import->hiding);
}

static void search_import(const Expander *expander, Search *search, const AstModule *importer,
                          const AstImport *import, const char *name) {
    const AstModule *module = expander->host.load(expander->host.user, importer, import->module.symbol);
    if (!module || map_get(&search->seen, map_key(module))) return;
    map_put(expander->arena, &search->seen, map_key(module), module);
    search_module(expander, search, module, name, false);
    VEC_EACH (further, module->imports)
        if (further->is_public && brings(further, nullptr, name))
            search_import(expander, search, module, further, name);
}

// A name in a template is sought from the macro's module.
static Search search_for(Expander *expander, const char *name, Span span) {
    const AstMacro *writer = map_get(&expander->macros, span.source);
    const AstModule *home = writer ? writer->home : expander->draft;
    const char *dot = strrchr(name, '.');
    Symbol qualifier =
        dot ? symbol_intern(expander->context->symbols, (Text){name, (size_t)(dot - name)}) : nullptr;
    if (dot) name = dot + 1;
    Search search = {};
    if (!qualifier || qualifier == home->name.symbol) search_module(expander, &search, home, name, true);
    VEC_EACH (import, home->imports)
        if (expander->host.load && brings(import, qualifier, name))
            search_import(expander, &search, home, import, name);
    return search;
}

// Not even a module's own macro hides another: an attribute that changed its meaning would do so unseen.
const AstMacro *find_macro(Expander *expander, const char *name, Span span) {
    if (attribute_is_builtin(name)) return nullptr;
    Search search = search_for(expander, name, span);
    Diags *diags = expander->context->diags;
    if (search.rival) {
        Diag *diag = diag_error(diags, "ambiguous-name", span, "two macros are named `%s`", name);
        diag_label(diag, search.found->name_span, "this is one");
        diag_label(diag, search.rival->name_span, "this is the other");
        diag_help(diag, "put the module's name before it, as in `#[Module.%s]`", search.found->name);
        return &BROKEN;
    }
    if (search.found || !search.private) return search.found;
    Diag *diag = diag_error(diags, "private-name", span, "the macro `%s` is private to its module", name);
    diag_label(diag, search.private->name_span, "declared here without `pub`");
    return &BROKEN;
}

// Arguments

const MacroArgument *find_argument(const MacroUse *use, Symbol name) {
    for (uint32_t i = use->arguments.len; i-- > 0;)
        if (use->arguments.items[i].name == name) return &use->arguments.items[i];
    return nullptr;
}

static bool refuse(const MacroUse *use, Span span, const char *problem) {
    Buffer usage = {.arena = use->expander->arena};
    VEC_EACH (parameter, use->macro->parameters)
        buffer_format(&usage, "%s`%s :: %s`%s", usage.len ? ", " : "", parameter->name.symbol->text,
                      parameter_kind_name(parameter->kind), parameter->fallback ? " (optional)" : "");
    Diag *diag = diag_error(use->expander->context->diags, "attribute-argument", span, "`%s` %s",
                            use->macro->name, problem);
    diag_label(diag, use->macro->name_span, "declared here");
    diag_help(diag, "it takes %s", usage.len ? usage.bytes : "no arguments");
    return false;
}

static const MacroParameter *parameter_for(const AstMacro *macro, const Token *key, uint32_t position) {
    VEC_EACH (parameter, macro->parameters)
        if (key ? parameter->name.symbol == key->symbol : parameter - macro->parameters.items == position)
            return parameter;
    return nullptr;
}

static bool bind_argument(MacroUse *use, const AttributeArgument *argument, uint32_t position) {
    Arena *arena = use->expander->arena;
    TokenRun value = argument->tokens;
    const Token *key =
        value.first->kind == TOKEN_LOWER && value.first[1].kind == TOKEN_EQUALS ? value.first : nullptr;
    if (key) value.first += 2;
    const MacroParameter *parameter = parameter_for(use->macro, key, position);
    if (!parameter) return refuse(use, argument->span, "has no parameter for this argument");
    const char *name = parameter->name.symbol->text;
    if (find_argument(use, parameter->name.symbol))
        return refuse(use, argument->span, arena_format(arena, "is given `%s` twice", name));
    if (value.end != value.first + 1 || !parameter_admits(parameter->kind, value.first))
        return refuse(
            use, argument->span,
            arena_format(arena, "needs %s for `%s`",
                         (const char *[]){"a whole number from 0 up", "a string", "a name"}[parameter->kind],
                         name));
    VEC_PUSH(arena, &use->arguments, (MacroArgument){parameter->name.symbol, value});
    return true;
}

bool bind_arguments(MacroUse *use) {
    Arena *arena = use->expander->arena;
    for (uint32_t i = 0; i < use->attribute.arguments.len; i++)
        if (!bind_argument(use, &use->attribute.arguments.items[i], i)) return false;
    VEC_EACH (parameter, use->macro->parameters) {
        Symbol name = parameter->name.symbol;
        if (find_argument(use, name)) continue;
        if (!parameter->fallback)
            return refuse(use, use->attribute.span, arena_format(arena, "is not given `%s`", name->text));
        Token *value = arena_copy(arena, parameter->fallback, sizeof *value);
        value->source = use->source;
        VEC_PUSH(arena, &use->arguments, (MacroArgument){name, {value, value + 1}});
    }
    return true;
}

static const Token *value_of(const MacroUse *use, const Token *operand) {
    return operand->kind == TOKEN_LOWER ? find_argument(use, operand->symbol)->value.first : operand;
}

static bool holds(const MacroUse *use, const MacroComparison *comparison) {
    const Token *left = value_of(use, &comparison->left), *right = value_of(use, &comparison->right);
    const char *op = comparison->op.symbol->text;
    bool is_equal = left->kind == TOKEN_STRING ? text_equal(left->string, right->string)
                                               : left->integer == right->integer;
    if (*op == '=' || *op == '/') return is_equal == (*op == '=');
    return is_equal ? op[1] == '=' : (left->integer < right->integer) == (*op == '<');
}

bool meets_requirement(const MacroUse *use, const MacroStep *step) {
    VEC_EACH (conjunction, step->alternatives) {
        bool all_hold = true;
        VEC_EACH (comparison, *conjunction)
            all_hold &= holds(use, comparison);
        if (all_hold) return true;
    }
    Diag *diag = diag_error(use->expander->context->diags, "attribute-argument", use->attribute.span,
                            "`%s` refuses these arguments%s%s", use->macro->name,
                            step->message.bytes ? ": " : "", step->message.bytes ? step->message.bytes : "");
    diag_label(diag, step->span, "required here");
    return false;
}
