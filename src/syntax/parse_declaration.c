// A module and its declarations, except for types and bindings.
#include "syntax/grammar.h"
#include "syntax/mistakes.h"

static void take_inert_attributes(Parser *p, const Preamble *preamble) {
    decode_attributes(p, preamble->attributes, PLACE_OTHER);
}

// Imports and fixities

static AstName parse_module_name(Parser *p) {
    AstName name = expect_qualified(p, TOKEN_UPPER, "the name of a module, which starts with a capital");
    if (name.qualifier)
        name.symbol = symbol_of(p->context->symbols,
                                arena_format(p->scratch, "%s.%s", name.qualifier->text, name.symbol->text));
    name.qualifier = nullptr;
    return name;
}

// variable | Upper ["(" (".." | [imported {"," imported}]) ")"]
static AstName parse_imported_name(Parser *p, AstImport *import) {
    if (!at_plain(p, TOKEN_UPPER)) return expect_variable(p, "a name to import");
    AstName name = take_name(p);
    if (!at(p, TOKEN_LEFT_PAREN)) return name;
    outline_mark(p, ROLE_TIGHT);
    Bracket bracket = bracket_open(p);
    for (bool more = !accept_word(p, "..") && !at(p, TOKEN_RIGHT_PAREN); more;
         more = bracket_continues(p, TOKEN_RIGHT_PAREN))
        VEC_PUSH(p->arena, &import->members,
                 (AstMember){name.symbol, at(p, TOKEN_UPPER)
                                              ? take_name(p)
                                              : expect_variable(p, "a constructor or a method")});
    bracket_close(p, bracket, TOKEN_RIGHT_PAREN);
    return name;
}

// "import" ["replaceable"] ["qualified"] module ["qualified"] ["as" module] [["hiding"] "(" [imported {","
// imported}] ")"]
static void parse_import(Parser *p, const Block *block, const Preamble *preamble) {
    take_inert_attributes(p, preamble);
    const Token *start = advance(p);
    AstImport import = {.replaceable = accept_word(p, "replaceable"), .is_public = preamble->public.present};
    import.qualified = accept_word(p, "qualified");
    import.module = parse_module_name(p);
    import.qualified |= accept_word(p, "qualified");
    if (accept_word(p, "as")) import.alias = parse_module_name(p);
    import.hiding = accept_word(p, "hiding");
    import.has_list = at(p, TOKEN_LEFT_PAREN);
    if (import.has_list) {
        Bracket bracket = bracket_open(p);
        for (bool more = !at(p, TOKEN_RIGHT_PAREN); more; more = bracket_continues(p, TOKEN_RIGHT_PAREN))
            VEC_PUSH(p->arena, &import.names, parse_imported_name(p, &import));
        bracket_close(p, bracket, TOKEN_RIGHT_PAREN);
    } else if (import.hiding) {
        fail_expected(p, "the names to hide, in parentheses");
    }
    import.span = span_from(p, start);
    if (import.is_public && (import.qualified || import.replaceable))
        diag_help(fail(p, "syntax", import.span, "a `%s` import cannot be `pub`",
                       import.qualified ? "qualified" : "replaceable"),
                  "list the names to offer, as in `pub import Kit.Stack (Stack, push)`");
    if (block_end_item(p, block))
        VEC_PUSH(p->arena, &p->module->imports, import);
    else
        p->module->incomplete = true;
}

static bool at_fixity(const Parser *p) {
    return (at_word(p, "infixl") || at_word(p, "infixr") || at_word(p, "infix"))
           && peek_ahead(p, 1) != TOKEN_HAS_TYPE && peek_ahead(p, 1) != TOKEN_EQUALS;
}

// ("infixl" | "infixr" | "infix") [digit] operator {"," operator}
static void parse_fixity(Parser *p, const Block *block, const Preamble *preamble) {
    enum { HIGHEST_PRECEDENCE = 9 };
    take_inert_attributes(p, preamble);
    refuse_public(p, preamble, "a fixity", "it goes wherever its operator does");
    AstFixity fixity = {at_word(p, "infixl")   ? AST_INFIX_LEFT
                        : at_word(p, "infixr") ? AST_INFIX_RIGHT
                                               : AST_INFIX_NONE,
                        HIGHEST_PRECEDENCE};
    advance(p);
    if (at(p, TOKEN_INTEGER)) {
        if (p->token->integer > HIGHEST_PRECEDENCE) fail_expected(p, "a precedence from 0 to 9");
        fixity.precedence = (uint8_t)advance(p)->integer;
    }
    do {
        AstName name = parse_operator(p).name;
        if (name.qualifier)
            fail(p, "syntax", name.span, "a fixity is declared in the module that defines the operator");
        if (!p->failed) VEC_PUSH(p->arena, &p->module->fixities, (AstFixityDecl){name, fixity});
    } while (accept(p, TOKEN_COMMA));
    block_end_item(p, block);
}

// Signatures and instances

// ["where" block(fixity | signature | equation)]. Whether any was lost is added to `broken`.
static AstBindingList parse_methods(Parser *p, BindingScope scope, bool *broken) {
    if (!accept(p, TOKEN_WHERE)) return (AstBindingList){};
    BindingParts parts = {};
    Block block = block_open(p, BLOCK_RECOVERING);
    while (block_next(p, &block)) {
        Preamble preamble = parse_preamble(p);
        if (scope == SCOPE_SIGNATURE && at_fixity(p))
            parse_fixity(p, &block, &preamble);
        else
            parse_binding_part(p, &block, scope, &preamble, &parts);
    }
    *broken |= block.damaged;
    return group_bindings(p, parts, scope);
}

static AstNameList parse_type_variables(Parser *p) {
    AstNameList names = {};
    do
        VEC_PUSH(p->arena, &names, expect_name(p, TOKEN_LOWER, "a type variable"));
    while (at(p, TOKEN_LOWER));
    return names;
}

// ["|" dependency {"," dependency}], where dependency = lower {lower} "->" lower {lower}
static void parse_dependencies(Parser *p, AstSignatureDecl *decl) {
    for (bool more = accept(p, TOKEN_BAR); more; more = accept(p, TOKEN_COMMA)) {
        AstDependency dependency = {.from = parse_type_variables(p)};
        expect(p, TOKEN_ARROW);
        dependency.to = parse_type_variables(p);
        VEC_PUSH(p->arena, &decl->dependencies, dependency);
    }
}

// "signature" [context "=>"] Upper lower {lower} dependencies methods
static void parse_signature_declaration(Parser *p, const Block *block, const Preamble *preamble) {
    take_inert_attributes(p, preamble);
    const Token *start = advance(p);
    AstSignatureDecl *decl = ARENA_NEW(p->arena, AstSignatureDecl, .is_public = preamble->public.present);
    AstConstraint head = parse_head(p, &decl->context);
    decl->name = head.signature;
    if (decl->name.qualifier)
        fail(p, "syntax", decl->name.span, "the name being defined cannot be qualified");
    VEC_EACH (argument, head.arguments) {
        if ((*argument)->kind == AST_TYPE_VARIABLE)
            VEC_PUSH(p->arena, &decl->parameters, (*argument)->as.name);
        else
            fail(p, "syntax", (*argument)->span, "the parameters of a type class are type variables");
    }
    parse_dependencies(p, decl);
    if (!p->failed) VEC_PUSH(p->arena, &p->module->signatures, decl);
    decl->methods = parse_methods(p, SCOPE_SIGNATURE, &decl->broken);
    decl->span = span_from(p, start);
    decl->broken |= !block_end_item(p, block);
    p->module->incomplete |= decl->broken;
}

// "instance" [context "=>"] constraint methods
static void parse_instance(Parser *p, const Block *block, const Preamble *preamble) {
    take_inert_attributes(p, preamble);
    refuse_public(p, preamble, "an instance", "instances are always public");
    const Token *start = advance(p);
    AstInstance *instance = ARENA_NEW(p->arena, AstInstance);
    instance->head = parse_head(p, &instance->context);
    if (p->failed)
        p->module->incomplete = true;
    else
        VEC_PUSH(p->arena, &p->module->instances, instance);
    instance->methods = parse_methods(p, SCOPE_INSTANCE, &instance->broken);
    instance->span = span_from(p, start);
    instance->broken |= !block_end_item(p, block);
}

// The outside world

// convention [string] variable "::" scheme
static AstForeign *parse_foreign_entity(Parser *p) {
    AstForeign *foreign = ARENA_NEW(p->arena, AstForeign);
    foreign->convention = expect_name(p, TOKEN_LOWER, "a calling convention, such as `ccall`");
    TokenKind next = peek_ahead(p, 1);
    if ((at_word(p, "unsafe") || at_word(p, "safe")) && (next == TOKEN_STRING || next == TOKEN_LOWER))
        advance(p);
    const Token *symbol = at(p, TOKEN_STRING) ? advance(p) : nullptr;
    foreign->name = expect_variable(p, "the function's name");
    foreign->symbol = symbol ? symbol->string : (Text){foreign->name.symbol->text, foreign->name.symbol->len};
    foreign->symbol_span = symbol ? token_span(p, symbol) : foreign->name.span;
    expect(p, TOKEN_HAS_TYPE);
    p->in_foreign = true;
    foreign->signature = parse_scheme(p);
    p->in_foreign = false;
    return foreign;
}

// "foreign" ("import" | "export") foreign_entity
static void parse_foreign(Parser *p, const Block *block, const Preamble *preamble, BindingParts *parts) {
    const Token *start = advance(p);
    bool imports = token_is(advance(p), "import");
    AstForeign *foreign = parse_foreign_entity(p);
    foreign->span = span_from(p, start);
    foreign->is_public = preamble->public.present;
    if (!block_end_item(p, block)) {
        p->module->incomplete = true;
    } else if (imports) {
        foreign->attributes = decode_attributes(p, preamble->attributes, PLACE_FOREIGN);
        VEC_PUSH(p->arena, &p->module->foreign_imports, foreign);
    } else {
        VEC_PUSH(p->arena, &p->module->foreign_exports, foreign);
        VEC_PUSH(p->scratch, parts,
                 (BindingPart){PART_EXPORT, foreign->name, .signature = foreign->signature,
                               .attributes = preamble->attributes, .is_public = foreign->is_public});
    }
}

// A type before a word that would pass for a type variable.
static AstType *parse_type_before(Parser *p, const char *word) {
    AstType *head = parse_type_atom(p);
    if (!at_type_atom(p) || at_word(p, word)) return head;
    if (head->kind == AST_TYPE_APPLY) fail_expected(p, arena_format(p->scratch, "`%s`", word));
    AstType *type = ARENA_NEW(p->arena, AstType, AST_TYPE_APPLY, head->span, .as.apply.head = head);
    while (at_type_atom(p) && !at_word(p, word)) {
        VEC_PUSH(p->arena, &type->as.apply.arguments, parse_type_atom(p));
        type->span = span_join(head->span, VEC_LAST(type->as.apply.arguments)->span);
    }
    return type;
}

// "register" lower "::" type "at" expr | "static" "var" lower "::" type "=" expr
static void parse_global(Parser *p, const Block *block, const Preamble *preamble) {
    const Token *start = advance(p);
    bool is_static = token_is(start, "static") && accept_word(p, "var");
    AstGlobal *global = ARENA_NEW(p->arena, AstGlobal, is_static ? AST_GLOBAL_STATIC : AST_GLOBAL_REGISTER,
                                  .is_public = preamble->public.present);
    global->attributes = decode_attributes(p, preamble->attributes, is_static ? PLACE_STATIC : PLACE_OTHER);
    global->name = expect_name(p, TOKEN_LOWER, "a name");
    expect(p, TOKEN_HAS_TYPE);
    if (is_static) {
        global->type = parse_type(p);
        if (!accept(p, TOKEN_EQUALS)) fail_expected(p, "`=` and the variable's first value");
        global->value = parse_expr(p);
    } else {
        global->type = parse_type_before(p, "at");
        if (!accept_word(p, "at")) fail_expected(p, "`at` and the register's address");
        global->value = parse_expr(p);
    }
    global->span = span_from(p, start);
    if (block_end_item(p, block))
        VEC_PUSH(p->arena, &p->module->globals, global);
    else
        p->module->incomplete = true;
}

// Upgrades

// With a `where` before any `=`, it cannot be an equation of a function named `upgrade`.
static bool at_upgrade(const Parser *p) {
    if (!at_word(p, "upgrade") || (peek_ahead(p, 1) != TOKEN_UPPER && peek_ahead(p, 1) != TOKEN_LEFT_PAREN))
        return false;
    const Token *token = p->token + 1;
    while (token->kind != TOKEN_WHERE && token->kind != TOKEN_EQUALS && token->kind != TOKEN_BAR
           && token->kind != TOKEN_END && !layout_cuts(p, token))
        token++;
    return token->kind == TOKEN_WHERE;
}

// "upgrade" type "to" type "where" block(equation)
static void parse_upgrade(Parser *p, const Block *block, const Preamble *preamble, BindingParts *parts) {
    refuse_public(p, preamble, "an upgrade", "it goes wherever its module does");
    const Token *start = advance(p);
    AstType *from = parse_type_before(p, "to");
    if (!accept_word(p, "to")) fail_expected(p, "`to` and the new type");
    AstType *to = parse_type(p);
    Span span = span_from(p, start);
    AstType *type = ARENA_NEW(p->arena, AstType, AST_TYPE_FUNCTION, span, .as.function = {from, to});
    AstName name = {.symbol =
                        symbol_of(p->context->symbols, arena_format(p->scratch, "upgrade'%u", ++p->upgrades)),
                    .span = span};
    BindingParts own = {};
    VEC_PUSH(p->scratch, &own,
             (BindingPart){PART_SIGNATURE, name,
                           .signature = ARENA_NEW(p->arena, AstScheme, .type = type, .span = span),
                           .attributes = preamble->attributes, .is_upgrade = true});
    expect(p, TOKEN_WHERE);
    for (Block equations = block_open(p, BLOCK_PLAIN); block_next(p, &equations);) {
        if (!at_word(p, "migrate") || peek_ahead(p, 1) == TOKEN_HAS_TYPE)
            fail_expected(p, "an equation of `migrate`");
        parse_binding_part(p, &equations, SCOPE_WHERE, &(Preamble){p->token}, &own);
    }
    if (own.len == 1) fail_expected(p, "an equation of `migrate`");
    if (!block_end_item(p, block)) return;
    VEC_EACH (part, own) {
        part->name.symbol = name.symbol;
        VEC_PUSH(p->scratch, parts, *part);
    }
}

// The module

static bool at_words(const Parser *p, const char *first, const char *second) {
    return at_word(p, first) && peek_ahead(p, 1) == TOKEN_LOWER && token_is(p->token + 1, second);
}

// A keyword starts its declaration unless it is being given a signature or a value.
static bool at_keyword(const Parser *p, const char *word) {
    TokenKind next = peek_ahead(p, 1);
    return at_word(p, word) && next != TOKEN_HAS_TYPE && next != TOKEN_EQUALS && next != TOKEN_COMMA;
}

static bool at_type_declaration(const Parser *p) {
    if (at_word(p, "abstract") && peek_ahead(p, 1) == TOKEN_LOWER)
        return peek_ahead(p, 2) == TOKEN_UPPER
               || (token_is(p->token + 1, "unique") && peek_ahead(p, 3) == TOKEN_UPPER);
    if (at_word(p, "record")) return peek_ahead(p, 1) == TOKEN_UPPER;
    // `union Empty s = s` is an equation.
    if (at_word(p, "union")) {
        uint32_t next = 2;
        while (peek_ahead(p, 1) == TOKEN_UPPER && peek_ahead(p, next) == TOKEN_LOWER)
            next++;
        return peek_ahead(p, 1) == TOKEN_UPPER && peek_ahead(p, next) == TOKEN_WHERE;
    }
    return at_keyword(p, "data") || at_keyword(p, "type") || at_words(p, "opaque", "type")
           || at_words(p, "unique", "data") || at_words(p, "unique", "record");
}

static bool at_rewrite(const Parser *p) {
    uint32_t name = at_words(p, "target", "rewrite") ? 2 : at_word(p, "rewrite");
    if (!name || peek_ahead(p, name) != TOKEN_LOWER) return false;
    TokenKind after = peek_ahead(p, name + 1);
    const Token *word = p->token + name + 1;
    return after == TOKEN_WHERE
           || (after == TOKEN_LOWER && (token_is(word, "forall") || token_is(word, "using")));
}

// After `record :: T`, a line that starts with `record` is one of its equations.
static bool continues_binding(const Parser *p, BindingParts parts) {
    if (!parts.len || !VEC_LAST(parts).name.symbol || !at_word(p, VEC_LAST(parts).name.symbol->text))
        return false;
    const Token *token = p->token;
    while (token->kind != TOKEN_EQUALS && token->kind != TOKEN_BAR) {
        token++;
        if (token->kind == TOKEN_WHERE || token->kind == TOKEN_END || layout_cuts(p, token)) return false;
    }
    return true;
}

static void parse_after_preamble(Parser *p, const Block *block, Preamble preamble, BindingParts *parts) {
    TokenKind next = peek_ahead(p, 1);
    if (continues_binding(p, *parts)) {
        parse_binding_part(p, block, SCOPE_MODULE, &preamble, parts);
        return;
    }
    if (at_keyword(p, "import"))
        parse_import(p, block, &preamble);
    else if (at_type_declaration(p))
        parse_type_declaration(p, block, &preamble);
    else if (at_word(p, "signature") && (next == TOKEN_UPPER || next == TOKEN_LEFT_PAREN))
        parse_signature_declaration(p, block, &preamble);
    else if (at_keyword(p, "instance"))
        parse_instance(p, block, &preamble);
    else if (at_words(p, "foreign", "import") || at_words(p, "foreign", "export"))
        parse_foreign(p, block, &preamble, parts);
    else if (at_words(p, "static", "var")
             || (at_word(p, "register") && next == TOKEN_LOWER && peek_ahead(p, 2) == TOKEN_HAS_TYPE))
        parse_global(p, block, &preamble);
    else if (at_upgrade(p))
        parse_upgrade(p, block, &preamble, parts);
    else if (at_macro(p))
        parse_macro(p, block, &preamble);
    else if (at_container(p))
        parse_container(p, block, &preamble);
    else if (at_rewrite(p))
        parse_rewrite(p, block, &preamble);
    else if (at_fixity(p))
        parse_fixity(p, block, &preamble);
    else if (!mistakes_refuse_declaration(p))
        parse_binding_part(p, block, SCOPE_MODULE, &preamble, parts);
}

static void describe_part(Declaration *declaration, const BindingPart *part) {
    if (part->proof || (part->kind != PART_SIGNATURE && part->kind != PART_EQUATION)) return;
    declaration->kind = part->kind == PART_SIGNATURE ? DECLARATION_SIGNATURE : DECLARATION_EQUATION;
    declaration->name = part->name;
    declaration->signature = part->signature;
    declaration->patterns = part->clause.patterns;
}

void parse_declaration(Parser *p, const Block *block, BindingParts *parts) {
    uint32_t part_count = parts->len, type_count = p->module->types.len;
    Preamble preamble = parse_preamble(p);
    bool is_public = preamble.public.present;
    const Token *body = p->token - is_public;
    parse_after_preamble(p, block, preamble, parts);
    if (!p->declarations || p->in_template) return;
    Declaration declaration = {DECLARATION_OTHER, preamble.start,      body,
                               p->token,          preamble.attributes, .is_public = is_public};
    if (!p->failed && parts->len == part_count + 1) describe_part(&declaration, &VEC_LAST(*parts));
    if (!p->failed && p->module->types.len > type_count) {
        declaration.kind = DECLARATION_TYPE;
        declaration.name = VEC_LAST(p->module->types)->name;
    }
    VEC_PUSH(p->scratch, &p->declarations->list, declaration);
}

// header = {attribute} "module" module "where"
static void parse_header(Parser *p) {
    const Token *keyword = skip_attributes(p->token);
    if (!token_is(keyword, "module") || keyword[1].kind == TOKEN_HAS_TYPE || keyword[1].kind == TOKEN_EQUALS)
        return;
    p->module->attributes = decode_attributes(p, parse_attributes(p), PLACE_MODULE);
    advance(p);
    AstName name = parse_module_name(p);
    if (!p->failed) p->module->name = name;
    if (at(p, TOKEN_LEFT_PAREN))
        diag_help(fail(p, "syntax", token_span(p, p->token), "a module has no list of exports"),
                  "put `pub` before the signatures and types that other modules may use");
    expect(p, TOKEN_WHERE);
    if (!p->failed) return;
    p->failed = false;
    p->module->incomplete = true;
    // Resume after the `where`, or failing that at the next line that is not indented.
    while (!accept(p, TOKEN_WHERE) && !at(p, TOKEN_END) && p->token->column != 1)
        advance(p);
}

// module = [header] block(declaration)
void parse_declarations(Parser *p) {
    parse_header(p);
    BindingParts parts = {};
    for (Block block = block_open(p, BLOCK_MODULE); block_next(p, &block);) {
        parse_declaration(p, &block, &parts);
        p->lost_definitions |= p->failed && mistakes_may_hide_definitions(p);
    }
    if (!at(p, TOKEN_END)) fail_expected(p, "the end of the file");
    p->lost_definitions |= p->failed;
    p->module->incomplete |= p->lost_definitions;
    p->failed = false;
    p->module->bindings = group_bindings(p, parts, SCOPE_MODULE);
}
