#include "report/diagram.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

// A deeper supervisor is named, and has its children in its own diagram.
enum { MAX_DEPTH = 16, LONGEST_WORK = 60 };

typedef struct {
    Buffer *out;
    const Sources *sources;
    const AstModule *module;
    Map drawn; // The supervisors whose children this diagram shows already.
    uint32_t nodes;
} Drawing;

static const char *full_name(const Drawing *drawing, AstName name) {
    if (!name.qualifier) return name.symbol->text;
    return arena_format(drawing->out->arena, "%s.%s", name.qualifier->text, name.symbol->text);
}

// On one line, and without control characters.
static const char *flattened(Arena *arena, Text text) {
    Buffer line = {.arena = arena};
    for (size_t i = 0; i < text.len; i++) {
        bool is_blank = text.bytes[i] == ' ' || iscntrl((unsigned char)text.bytes[i]);
        if (!is_blank || (line.len && line.bytes[line.len - 1] != ' '))
            buffer_byte(&line, is_blank ? ' ' : text.bytes[i]);
    }
    return buffer_text(&line).bytes;
}

static const char *work_of(const Drawing *drawing, const AstChild *child) {
    Arena *arena = drawing->out->arena;
    if (!child->work) return arena_format(arena, "sup %s", full_name(drawing, child->supervisor));
    const char *work = flattened(arena, span_text(drawing->sources, child->work->span));
    if (strlen(work) <= LONGEST_WORK) return work;
    int length = LONGEST_WORK;
    while ((work[length] & 0xC0) == 0x80)
        length--;
    return arena_format(arena, "%.*s...", length, work);
}

// The supervisor of that name, if it is the module's and is met for the first time.
static const AstSupervisor *unfold(Drawing *drawing, AstName name, uint32_t depth) {
    const AstContainer *container = name.symbol ? container_find(drawing->module, name) : nullptr;
    if (!container || depth > MAX_DEPTH || map_get(&drawing->drawn, map_key(container))) return nullptr;
    map_put(drawing->out->arena, &drawing->drawn, map_key(container), container);
    return &container->as.supervisor;
}

static const char *state_name(const AstMachine *machine, uint32_t state) {
    return state == ANY_STATE ? "_" : machine->states.items[state].name.symbol->text;
}

// Text

static void draw_machine(Buffer *out, const AstMachine *machine) {
    buffer_format(out, "  *──> %s\n\nstates:\n", state_name(machine, 0));
    VEC_EACH (state, machine->states)
        buffer_format(out, "  %s %s%s\n", state->is_terminal ? "▣" : "▢", state->name.symbol->text,
                      state->is_terminal ? " (terminal)" : "");
    buffer_string(out, "\ntransitions:\n");
    VEC_EACH (transition, machine->transitions)
        buffer_format(out, "  %s ──[%s]──> %s\n", state_name(machine, transition->from),
                      machine->events.items[transition->event].symbol->text,
                      state_name(machine, transition->to));
}

static void draw_children(Drawing *drawing, const AstSupervisor *supervisor, const char *margin,
                          uint32_t depth) {
    VEC_EACH (child, supervisor->children) {
        bool is_last = child == &VEC_LAST(supervisor->children);
        buffer_format(drawing->out, "%s%s── %s = %s (%s)\n", margin, is_last ? "└" : "├",
                      child->name.symbol->text, work_of(drawing, child), child->restart.symbol->text);
        const AstSupervisor *nested = unfold(drawing, child->supervisor, depth);
        if (nested)
            draw_children(drawing, nested,
                          arena_format(drawing->out->arena, "%s%s   ", margin, is_last ? " " : "│"),
                          depth + 1);
    }
}

static void draw_supervisor(Drawing *drawing, const AstContainer *container) {
    const AstSupervisor *supervisor = &container->as.supervisor;
    buffer_format(drawing->out, "%s (%s, at most %" PRIu64 " restart%s in %" PRIu64 " s)\n",
                  container->name.symbol->text, supervisor->strategy, supervisor->intensity,
                  plural(supervisor->intensity), supervisor->period);
    draw_children(drawing, supervisor, "", 0);
}

static void draw_application(Drawing *drawing, const AstApplication *application) {
    Buffer *out = drawing->out;
    buffer_format(out, "vsn:  %s\nroot: %s\napplications:%s\n",
                  application->version.bytes ? flattened(out->arena, application->version) : "none",
                  application->root.symbol ? full_name(drawing, application->root) : "none",
                  application->applications.len ? "" : " none");
    VEC_EACH (name, application->applications)
        buffer_format(out, "  %s── %s\n", name == &VEC_LAST(application->applications) ? "└" : "├",
                      full_name(drawing, *name));
}

void diagram_tree(Buffer *out, const Sources *sources, const AstModule *module,
                  const AstContainer *container) {
    Drawing drawing = {out, sources, module};
    if (container->kind == CONTAINER_SUP)
        draw_supervisor(&drawing, container);
    else
        draw_application(&drawing, &container->as.application);
}

static void draw_text(Drawing *drawing, const AstContainer *container) {
    Buffer *out = drawing->out;
    const char *title =
        arena_format(out->arena, "%s %s", container_keyword(container->kind), container->name.symbol->text);
    buffer_format(out, "%s\n", title);
    for (; *title; title++)
        if ((*title & 0xC0) != 0x80) buffer_byte(out, '=');
    buffer_string(out, "\n\n");
    if (container->kind == CONTAINER_FSM)
        draw_machine(out, &container->as.machine);
    else
        diagram_tree(out, drawing->sources, drawing->module, container);
}

// Mermaid

// Mermaid finds `direction LR` anywhere in a line, within quotes or across its end.
static bool starts_directive(const char *text) {
    return strncasecmp(text, "direction", strlen("direction")) == 0;
}

// With a numbered entity for each character that Mermaid or HTML could take for its own.
static const char *escaped(Arena *arena, const char *text) {
    Buffer safe = {.arena = arena};
    for (; *text; text++) {
        if (*text & 0x80 || (isalnum((unsigned char)*text) && !starts_directive(text)) || strchr(" .,", *text)
            || (*text == '_' && safe.len && isalnum((unsigned char)text[-1])
                && isalnum((unsigned char)text[1])))
            buffer_byte(&safe, *text);
        else
            buffer_format(&safe, "#%d;", *text);
    }
    return buffer_text(&safe).bytes;
}

// A state goes by its own name unless Mermaid would misread that.
static const char *state_id(Arena *arena, const AstMachine *machine, uint32_t state) {
    static const char *const KEYWORDS[] = {"State",        "Note",     "Class",   "ClassDef", "Style",
                                           "Scale",        "Default",  "Click",   "Href",     "As",
                                           "StateDiagram", "AccTitle", "AccDescr"};
    if (state == ANY_STATE) return "any";
    const char *name = state_name(machine, state);
    bool is_plain = true;
    for (const char *letter = name; *letter; letter++)
        is_plain &= isalnum((unsigned char)*letter) && !starts_directive(letter);
    for (size_t i = 0; i < sizeof KEYWORDS / sizeof *KEYWORDS; i++)
        is_plain &= strcasecmp(name, KEYWORDS[i]) != 0;
    return is_plain ? name : arena_format(arena, "s%u", state);
}

static void mermaid_machine(Buffer *out, const AstMachine *machine) {
    Arena *arena = out->arena;
    buffer_format(out, "stateDiagram-v2\n  [*] --> %s\n", state_id(arena, machine, 0));
    VEC_EACH (transition, machine->transitions)
        buffer_format(out, "  %s --> %s: %s\n", state_id(arena, machine, transition->from),
                      state_id(arena, machine, transition->to),
                      escaped(arena, machine->events.items[transition->event].symbol->text));
    for (uint32_t state = 0; state < machine->states.len; state++) {
        const char *id = state_id(arena, machine, state);
        if (machine->states.items[state].is_terminal) buffer_format(out, "  %s --> [*]\n", id);
        if (id != state_name(machine, state))
            buffer_format(out, "  %s: %s\n", id, escaped(arena, state_name(machine, state)));
    }
    if (machine->wildcards.len) buffer_string(out, "  any: any state\n");
}

static uint32_t mermaid_branch(Drawing *drawing, uint32_t parent, const char *edge, const char *label) {
    buffer_format(drawing->out, "  n%u -->|%s| n%u[\"%s\"]\n", parent, edge, ++drawing->nodes,
                  escaped(drawing->out->arena, label));
    return drawing->nodes;
}

static void mermaid_children(Drawing *drawing, const AstSupervisor *supervisor, uint32_t parent,
                             uint32_t depth) {
    VEC_EACH (child, supervisor->children) {
        const char *label =
            arena_format(drawing->out->arena, "%s, %s", child->name.symbol->text, work_of(drawing, child));
        uint32_t node = mermaid_branch(drawing, parent, child->restart.symbol->text, label);
        const AstSupervisor *nested = unfold(drawing, child->supervisor, depth);
        if (nested) mermaid_children(drawing, nested, node, depth + 1);
    }
}

static void draw_mermaid(Drawing *drawing, const AstContainer *container) {
    Buffer *out = drawing->out;
    Arena *arena = out->arena;
    const char *name = container->name.symbol->text;
    buffer_format(out, "---\ntitle: %s %s\n---\n", container_keyword(container->kind), name);
    if (container->kind == CONTAINER_FSM) {
        mermaid_machine(out, &container->as.machine);
        return;
    }
    const AstApplication *application = &container->as.application;
    bool is_supervisor = container->kind == CONTAINER_SUP;
    const char *detail =
        is_supervisor ? container->as.supervisor.strategy : flattened(arena, application->version);
    buffer_format(out, "flowchart TD\n  n0[\"%s%s%s\"]\n", escaped(arena, name), *detail ? ", " : "",
                  escaped(arena, detail));
    if (is_supervisor) {
        mermaid_children(drawing, &container->as.supervisor, 0, 0);
        return;
    }
    if (application->root.symbol) mermaid_branch(drawing, 0, "root", full_name(drawing, application->root));
    VEC_EACH (needed, application->applications)
        mermaid_branch(drawing, 0, "needs", full_name(drawing, *needed));
}

void diagram_report(Buffer *out, const Sources *sources, const AstModule *module, DiagramOptions options) {
    VEC_EACH (container, module->containers) {
        if (options.is_filtered && (*container)->kind != options.only) continue;
        if (out->len) buffer_byte(out, '\n');
        (options.mermaid ? draw_mermaid : draw_text)(&(Drawing){out, sources, module}, *container);
    }
}
