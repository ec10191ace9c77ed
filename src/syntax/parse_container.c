// The grammar of `fsm`, `sup` and `app`.
#include "syntax/container.h"
#include "syntax/grammar.h"

enum { DEFAULT_INTENSITY = 3, DEFAULT_PERIOD = 5, DEFAULT_SHUTDOWN = 5, MAX_SETTING = 1000000000 };

// What a container has named so far, by symbol.
typedef struct {
    Map states, events;     // To one more than an index.
    Map settings, children; // To a token.
} Seen;

const char *container_keyword(ContainerKind kind) {
    return (const char *[]){"fsm", "sup", "app"}[kind];
}

const AstContainer *container_find(const AstModule *module, AstName name) {
    bool is_own = !name.qualifier || name.qualifier == module->name.symbol;
    return is_own ? map_get(&module->containers_by_name, name.symbol->id) : nullptr;
}

// State machines

static uint32_t number_name(Parser *p, Map *numbers, Symbol name) {
    uintptr_t known = (uintptr_t)map_get(numbers, name->id);
    if (!known) map_put(p->scratch, numbers, name->id, (void *)(known = numbers->len + 1));
    return (uint32_t)known - 1;
}

static uint32_t parse_state(Parser *p, AstMachine *machine, Seen *seen) {
    AstName name = expect_name(p, TOKEN_UPPER, "a state, which starts with a capital");
    uint32_t index = number_name(p, &seen->states, name.symbol);
    if (index == machine->states.len) VEC_PUSH(p->arena, &machine->states, (AstState){name});
    return index;
}

static uint32_t parse_event(Parser *p, AstMachine *machine, Seen *seen) {
    AstName name = expect_name(p, TOKEN_LOWER, "an event, which starts with a small letter");
    if (symbol_is(name.symbol, "step") || symbol_is(name.symbol, "initial")
        || symbol_is(name.symbol, "isTerminal"))
        diag_help(
            fail(p, "duplicate-name", name.span, "every `fsm` has a `%s` of its own", name.symbol->text),
            "give the event another name");
    uint32_t index = number_name(p, &seen->events, name.symbol);
    if (index == machine->events.len) VEC_PUSH(p->arena, &machine->events, name);
    return index;
}

// "terminal" Upper {"," Upper} | (Upper | "_") "on" lower "->" Upper
static void parse_machine_line(Parser *p, AstMachine *machine, Seen *seen) {
    if (accept_word(p, "terminal")) {
        do {
            uint32_t state = parse_state(p, machine, seen);
            machine->states.items[state].is_terminal = true;
        } while (accept(p, TOKEN_COMMA));
        return;
    }
    const Token *start = p->token;
    AstTransition transition = {accept(p, TOKEN_UNDERSCORE) ? ANY_STATE : parse_state(p, machine, seen)};
    outline_mark(p, ROLE_HEAD);
    if (!accept_word(p, "on")) fail_expected(p, "`on` and an event");
    transition.event = parse_event(p, machine, seen);
    outline_mark(p, ROLE_SEPARATOR);
    expect(p, TOKEN_ARROW);
    transition.to = parse_state(p, machine, seen);
    transition.span = span_from(p, start);
    if (transition.from == ANY_STATE)
        VEC_PUSH(p->arena, &machine->wildcards, machine->transitions.len);
    else
        VEC_PUSH(p->arena, &machine->states.items[transition.from].exits, machine->transitions.len);
    VEC_PUSH(p->arena, &machine->transitions, transition);
}

// Settings

// Takes a name that may be given only once.
static AstName take_first(Parser *p, Map *seen, const char *code, const char *what) {
    const Token *token = p->token;
    AstName name = expect_name(p, TOKEN_LOWER, "a name");
    const Token *first = map_get(seen, name.symbol->id);
    if (!first) {
        map_put(p->scratch, seen, name.symbol->id, token);
        return name;
    }
    Diag *diag =
        diag_error(parser_diags(p), code, name.span, "the %s `%s` is given twice", what, name.symbol->text);
    diag_label(diag, token_span(p, first), "first given here");
    diag_help(diag, "rename or remove one of them");
    return name;
}

// word "="
static bool accept_setting(Parser *p, Seen *seen, const char *word) {
    if (!at_word(p, word)) return false;
    take_first(p, &seen->settings, "duplicate-name", "setting");
    expect(p, TOKEN_EQUALS);
    return true;
}

static uint64_t parse_amount(Parser *p, uint64_t least, const char *what) {
    const char *expected = arena_format(p->scratch, "%s from %u to %d", what, (unsigned)least, MAX_SETTING);
    if (at(p, TOKEN_INTEGER) && (p->token->integer < least || p->token->integer > MAX_SETTING))
        fail_expected(p, expected);
    return expect_integer(p, expected);
}

// Supervisors

static const char *parse_strategy(Parser *p) {
    static const char *const STRATEGIES[] = {"OneForOne", "OneForAll", "RestForOne"};
    for (size_t i = 0; i < sizeof STRATEGIES / sizeof *STRATEGIES; i++)
        if (accept_word(p, STRATEGIES[i])) return STRATEGIES[i];
    fail_expected(p, "`OneForOne`, `OneForAll` or `RestForOne`");
    return STRATEGIES[0];
}

// ("permanent" | "transient" | "temporary") lower "=" ("sup" Upper | expr)
static AstChild parse_child(Parser *p, Seen *seen) {
    AstChild child = {take_name(p)};
    child.name = take_first(p, &seen->children, "duplicate-child", "child");
    expect(p, TOKEN_EQUALS);
    if (peek_ahead(p, 1) == TOKEN_UPPER && accept_word(p, "sup"))
        child.supervisor = take_name(p);
    else
        child.work = parse_expr(p);
    return child;
}

// child | "strategy" "=" Upper | ("intensity" | "period" | "shutdown") "=" integer
static void parse_supervisor_line(Parser *p, AstSupervisor *supervisor, Seen *seen) {
    if (at_word(p, "permanent") || at_word(p, "transient") || at_word(p, "temporary"))
        VEC_PUSH(p->arena, &supervisor->children, parse_child(p, seen));
    else if (accept_setting(p, seen, "strategy"))
        supervisor->strategy = parse_strategy(p);
    else if (accept_setting(p, seen, "intensity"))
        supervisor->intensity = parse_amount(p, 0, "a number of restarts");
    else if (accept_setting(p, seen, "period"))
        supervisor->period = parse_amount(p, 1, "a number of seconds");
    else if (accept_setting(p, seen, "shutdown"))
        supervisor->shutdown = parse_amount(p, 0, "a number of seconds");
    else
        diag_help(fail_expected(p, "a child or a setting"),
                  "a child starts with `permanent`, `transient` or `temporary`; the settings are `strategy`, "
                  "`intensity`, `period` and `shutdown`");
}

// Applications

// "[" [Upper {"," Upper}] "]"
static AstNameList parse_applications(Parser *p) {
    AstNameList names = {};
    if (!at(p, TOKEN_LEFT_BRACKET)) fail_expected(p, "a list of applications");
    Bracket bracket = bracket_open(p);
    for (bool more = !at(p, TOKEN_RIGHT_BRACKET); more; more = bracket_continues(p, TOKEN_RIGHT_BRACKET))
        VEC_PUSH(p->arena, &names, expect_qualified(p, TOKEN_UPPER, "the name of an application"));
    bracket_close(p, bracket, TOKEN_RIGHT_BRACKET);
    return names;
}

// "vsn" "=" string | "root" "=" Upper | "applications" "=" applications
static void parse_application_line(Parser *p, AstApplication *application, Seen *seen) {
    if (accept_setting(p, seen, "vsn")) {
        if (at(p, TOKEN_STRING))
            application->version = advance(p)->string;
        else
            fail_expected(p, "a version in quotes");
    } else if (accept_setting(p, seen, "root")) {
        application->root = expect_qualified(p, TOKEN_UPPER, "the name of a supervisor");
    } else if (accept_setting(p, seen, "applications")) {
        application->applications = parse_applications(p);
    } else {
        fail_expected(p, "`vsn`, `root` or `applications`");
    }
}

// Any of them

bool at_container(const Parser *p) {
    return (at_word(p, "fsm") || at_word(p, "sup") || at_word(p, "app")) && peek_ahead(p, 1) == TOKEN_UPPER
           && peek_ahead(p, 2) == TOKEN_WHERE;
}

static void parse_lines(Parser *p, AstContainer *container) {
    Seen seen = {};
    for (Block lines = block_open(p, BLOCK_PLAIN); block_next(p, &lines);) {
        if (container->kind == CONTAINER_FSM)
            parse_machine_line(p, &container->as.machine, &seen);
        else if (container->kind == CONTAINER_SUP)
            parse_supervisor_line(p, &container->as.supervisor, &seen);
        else
            parse_application_line(p, &container->as.application, &seen);
    }
    if (container->kind == CONTAINER_FSM && container->as.machine.transitions.len == 0)
        fail_expected(p, "a transition, such as `Shut on push -> Open`,");
}

// ("fsm" | "sup" | "app") Upper "where" block(line)
void parse_container(Parser *p, const Block *block, const Preamble *preamble) {
    decode_attributes(p, preamble->attributes, PLACE_OTHER);
    ContainerKind kind = at_word(p, "fsm")   ? CONTAINER_FSM
                         : at_word(p, "sup") ? CONTAINER_SUP
                                             : CONTAINER_APP;
    advance(p);
    AstContainer *container =
        ARENA_NEW(p->arena, AstContainer, kind, expect_name(p, TOKEN_UPPER, "a name without a dot"),
                  preamble->public.present);
    if (kind == CONTAINER_SUP)
        container->as.supervisor =
            (AstSupervisor){"OneForOne", DEFAULT_INTENSITY, DEFAULT_PERIOD, DEFAULT_SHUTDOWN};
    expect(p, TOKEN_WHERE);
    parse_lines(p, container);
    const AstContainer *first = container_find(p->module, container->name);
    if (!block_end_item(p, block)) {
        p->module->incomplete = true;
    } else if (first) {
        Diag *diag = diag_error(p->context->diags, "duplicate-name", container->name.span,
                                "`%s` is defined twice", first->name.symbol->text);
        diag_label(diag, first->name.span, "first defined here");
        diag_help(diag, "rename one of them");
        p->module->incomplete = true;
    } else {
        VEC_PUSH(p->arena, &p->module->containers, container);
        map_put(p->arena, &p->module->containers_by_name, container->name.symbol->id, container);
    }
}
