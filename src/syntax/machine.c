// A state machine: its faults, and its types and functions.
#include "syntax/contained.h"

static const char *state_name(const AstMachine *machine, uint32_t state) {
    return machine->states.items[state].name.symbol->text;
}

// From a state and an event to the first transition that has them.
static Map index_transitions(Arena *arena, const AstMachine *machine) {
    Map index = {};
    VEC_EACH (transition, machine->transitions) {
        uint64_t key = map_key_pair(transition->from, transition->event);
        if (!map_get(&index, key)) map_put(arena, &index, key, transition);
    }
    return index;
}

static bool is_first(const Map *index, const AstTransition *transition) {
    return map_get(index, map_key_pair(transition->from, transition->event)) == transition;
}

static void report_ambiguous(Diags *diags, const AstMachine *machine, const AstTransition *first,
                             const AstTransition *again) {
    Diag *diag = diag_error(diags, "fsm-ambiguous", again->span, "`%s` has two transitions on `%s`",
                            again->from == ANY_STATE ? "_" : state_name(machine, again->from),
                            machine->events.items[again->event].symbol->text);
    diag_label(diag, first->span, "this one goes to `%s`", state_name(machine, first->to));
    diag_help(diag, "remove one of them, or give it an event of its own");
}

// A wildcard leads on once it meets a state that does not override it, and need not be tried again.
static bool *find_reachable(Arena *arena, const AstMachine *machine, const Map *index) {
    bool *is_reached = ARENA_ARRAY(arena, bool, machine->states.len);
    AstIndexList untaken = machine->wildcards, waiting = {};
    VEC_UNSHARE(arena, &untaken);
    VEC_PUSH(arena, &waiting, 0);
    while (waiting.len > 0) {
        uint32_t state = VEC_POP(&waiting), kept = 0;
        if (is_reached[state]) continue;
        is_reached[state] = true;
        VEC_EACH (exit, machine->states.items[state].exits)
            VEC_PUSH(arena, &waiting, machine->transitions.items[*exit].to);
        VEC_EACH (wildcard, untaken) {
            const AstTransition *transition = &machine->transitions.items[*wildcard];
            if (map_get(index, map_key_pair(state, transition->event)))
                untaken.items[kept++] = *wildcard;
            else
                VEC_PUSH(arena, &waiting, transition->to);
        }
        untaken.len = kept;
    }
    return is_reached;
}

void machine_check(Diags *diags, Arena *scratch, const AstContainer *container) {
    const AstMachine *machine = &container->as.machine;
    Map index = index_transitions(scratch, machine);
    VEC_EACH (transition, machine->transitions)
        if (!is_first(&index, transition))
            report_ambiguous(diags, machine,
                             map_get(&index, map_key_pair(transition->from, transition->event)), transition);
    const bool *is_reached = find_reachable(scratch, machine, &index);
    VEC_EACH (state, machine->states) {
        const char *name = state->name.symbol->text;
        if (!is_reached[state - machine->states.items]) {
            Diag *diag = diag_error(diags, "fsm-unreachable", state->name.span,
                                    "no events lead to the state `%s`", name);
            diag_label(diag, machine->states.items[0].name.span,
                       "the machine starts in the first state that it names");
            diag_help(diag, "add a transition to it, or remove it");
        } else if (!state->is_terminal && state->exits.len + machine->wildcards.len == 0) {
            diag_help(diag_warning(diags, "fsm-dead-end", state->name.span,
                                   "no transition leaves the state `%s`", name),
                      "if that is meant, add the line `terminal %s`", name);
        }
    }
}

// Writing it out

typedef struct {
    Buffer out;
    const AstMachine *machine;
    const char *visibility;
    Map index;
} Writer;

static void write_type(Writer *writer, const char *type, AstNameList names) {
    Buffer *out = &writer->out;
    buffer_format(out, "%sdata Self.%s", writer->visibility, type);
    VEC_EACH (name, names)
        buffer_format(out, " %c Case.%s", name == names.items ? '=' : '|', name->symbol->text);
    buffer_format(out, " deriving (Eq, Ord, Hash)\ninstance Prelude.Show Self.%s where\n", type);
    VEC_EACH (name, names)
        buffer_format(out, "  showTo out _ Case.%s = Prelude.showText &out \"%s\"\n", name->symbol->text,
                      name->symbol->text);
}

static void write_signature(Writer *writer, const char *signature) {
    buffer_format(&writer->out, "#[no-alloc] #[stack(\"constant\")] #[no-raw-ptr]\n%s%s\n",
                  writer->visibility, signature);
}

static void write_arms(Writer *writer, AstIndexList transitions, const char *otherwise) {
    const AstMachine *machine = writer->machine;
    uint32_t written = 0;
    VEC_EACH (index, transitions) {
        const AstTransition *transition = &machine->transitions.items[*index];
        if (!is_first(&writer->index, transition)) continue;
        buffer_format(&writer->out, "    Case.%s -> Prelude.Just Case.%s\n",
                      machine->events.items[transition->event].symbol->text,
                      state_name(machine, transition->to));
        written++;
    }
    if (written < machine->events.len) buffer_format(&writer->out, "    _ -> %s\n", otherwise);
}

// The wildcards are written once, so the code is no larger than the declaration.
static void write_step(Writer *writer) {
    Buffer *out = &writer->out;
    write_signature(writer, "Self.step :: Self.State -> Self.Event -> Prelude.Maybe Self.State");
    buffer_string(out, "Self.step state event = case state of\n");
    VEC_EACH (state, writer->machine->states) {
        buffer_format(out, "  Case.%s -> case event of\n", state->name.symbol->text);
        write_arms(writer, state->exits, "Self.step' event");
    }
    buffer_string(out,
                  "Self.step' :: Self.Event -> Prelude.Maybe Self.State\nSelf.step' event = case event of\n");
    write_arms(writer, writer->machine->wildcards, "Prelude.Nothing");
}

Text machine_text(Arena *arena, const AstContainer *container) {
    const AstMachine *machine = &container->as.machine;
    Writer writer = {{arena}, machine, container->is_public ? "pub " : "", index_transitions(arena, machine)};
    AstNameList states = {};
    VEC_EACH (state, machine->states)
        VEC_PUSH(arena, &states, state->name);
    write_type(&writer, "State", states);
    write_type(&writer, "Event", machine->events);
    write_step(&writer);
    write_signature(&writer, "Self.initial :: Self.State");
    buffer_format(&writer.out, "Self.initial = Case.%s\n", state_name(machine, 0));
    write_signature(&writer, "Self.isTerminal :: Self.State -> Prelude.Bool");
    VEC_EACH (state, machine->states)
        buffer_format(&writer.out, "Self.isTerminal Case.%s = Prelude.%s\n", state->name.symbol->text,
                      state->is_terminal ? "True" : "False");
    return buffer_text(&writer.out);
}
