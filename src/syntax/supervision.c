// Supervisors and applications: what they name, and the values for std/Supervisor.cinch that they become.
#include "base/components.h"
#include "syntax/contained.h"

#include <ctype.h>
#include <inttypes.h>

typedef struct {
    AstName name;
    ContainerKind kind;
} Part;

typedef Vec(Part) PartList;

// The containers that starting this one starts.
static PartList parts_of(Arena *arena, const AstContainer *container) {
    PartList parts = {};
    if (container->kind == CONTAINER_SUP) {
        VEC_EACH (child, container->as.supervisor.children)
            if (!child->work) VEC_PUSH(arena, &parts, (Part){child->supervisor, CONTAINER_SUP});
    } else if (container->kind == CONTAINER_APP) {
        const AstApplication *application = &container->as.application;
        VEC_EACH (name, application->applications)
            VEC_PUSH(arena, &parts, (Part){*name, CONTAINER_APP});
        if (application->root.symbol) VEC_PUSH(arena, &parts, (Part){application->root, CONTAINER_SUP});
    }
    return parts;
}

// Imports have no cycles, so none passes through another module.
static void report_cycle(Diags *diags, Arena *scratch, const AstModule *module, const Component *cycle) {
    Map members = {};
    VEC_EACH (index, cycle->nodes)
        map_put(scratch, &members, map_key(module->containers.items[*index]), cycle);
    Diag *diag = nullptr;
    VEC_EACH (index, cycle->nodes) {
        const AstContainer *container = module->containers.items[*index];
        const char *name = container->name.symbol->text;
        PartList parts = parts_of(scratch, container);
        VEC_EACH (part, parts) {
            if (!map_get(&members, map_key(container_find(module, part->name)))) continue;
            if (diag) {
                diag_label(diag, part->name.span, "`%s` starts `%s`", name, part->name.symbol->text);
                continue;
            }
            diag =
                diag_error(diags, "start-cycle", part->name.span, "starting `%s` would start it again", name);
            diag_primary(diag, "`%s` starts `%s`", name, part->name.symbol->text);
            diag_help(diag, "move what both need into another `%s`", container_keyword(container->kind));
        }
    }
}

void supervision_check(Diags *diags, Arena *scratch, const AstModule *module) {
    uint32_t count = module->containers.len;
    Map slots = {};
    VEC_EACH (container, module->containers)
        map_put(scratch, &slots, map_key(*container), container);
    NodeList *edges = ARENA_ARRAY(scratch, NodeList, count);
    for (uint32_t i = 0; i < count; i++) {
        PartList parts = parts_of(scratch, module->containers.items[i]);
        VEC_EACH (part, parts) {
            AstContainer **slot = map_get(&slots, map_key(container_find(module, part->name)));
            if (slot && (*slot)->kind == part->kind)
                VEC_PUSH(scratch, &edges[i], (uint32_t)(slot - module->containers.items));
        }
    }
    ComponentList components = components_find(scratch, edges, count);
    VEC_EACH (component, components)
        if (component->cyclic) report_cycle(diags, scratch, module, component);
}

// Writing them out

static void write_hole(Buffer *out, uint32_t index, const char *type) {
    buffer_format(out, "Self.part'%u :: %s\nSelf.part'%u = ()\n", index, type, index);
}

static void write_child(Buffer *out, const AstChild *child, uint32_t index) {
    const char *restart = child->restart.symbol->text;
    buffer_format(out, "Supervisor.child \"%s\" Supervisor.%c%s ", child->name.symbol->text,
                  toupper(*restart), restart + 1);
    buffer_format(out,
                  child->work ? "(Supervisor.Worker (\\() -> Self.part'%u)), "
                              : "(Supervisor.Nested Self.part'%u), ",
                  index);
}

static void write_supervisor(Buffer *out, const char *name, const char *visibility,
                             const AstSupervisor *supervisor) {
    for (uint32_t i = 0; i < supervisor->children.len; i++)
        write_hole(out, i, supervisor->children.items[i].work ? "Prelude.IO ()" : "Supervisor.Tree");
    buffer_format(out, "%sSelf.sup :: Supervisor.Tree\nSelf.sup = Supervisor.tree \"%s\" Supervisor.%s",
                  visibility, name, supervisor->strategy);
    buffer_format(out, " %" PRIu64 " %" PRIu64 " %" PRIu64 " [", supervisor->intensity, supervisor->period,
                  supervisor->shutdown);
    for (uint32_t i = 0; i < supervisor->children.len; i++)
        write_child(out, &supervisor->children.items[i], i);
    buffer_format(out, "]\n%sSelf.run :: Prelude.IO ()\nSelf.run = Supervisor.runTree Self.sup\n",
                  visibility);
}

// Two modules may each have an application of one name, so its file tells it apart.
static void write_application(Buffer *out, const AstName *name, const char *visibility,
                              const AstApplication *application) {
    uint32_t count = application->applications.len;
    for (uint32_t i = 0; i < count; i++)
        write_hole(out, i, "Supervisor.Application");
    if (application->root.symbol) write_hole(out, count, "Supervisor.Tree");
    buffer_format(out,
                  "%sSelf.app :: Supervisor.Application\nSelf.app = Supervisor.Application (%u, \"%s\") [",
                  visibility, name->span.source, name->symbol->text);
    for (uint32_t i = 0; i < count; i++)
        buffer_format(out, "Self.part'%u, ", i);
    if (application->root.symbol)
        buffer_format(out, "] (Prelude.Just Self.part'%u)\n", count);
    else
        buffer_string(out, "] Prelude.Nothing\n");
    buffer_format(out, "%sSelf.run :: Prelude.IO ()\nSelf.run = Supervisor.runApplication Self.app\n",
                  visibility);
}

Text supervision_text(Arena *arena, const AstContainer *container) {
    Buffer out = {.arena = arena};
    const char *visibility = container->is_public ? "pub " : "";
    if (container->kind == CONTAINER_SUP)
        write_supervisor(&out, container->name.symbol->text, visibility, &container->as.supervisor);
    else
        write_application(&out, &container->name, visibility, &container->as.application);
    return buffer_text(&out);
}

// `Lib.Pool` is described by the value `Lib.Pool.sup`.
static AstExpr *description_of(Context *context, Part part) {
    AstName name = part.name;
    name.qualifier = name.qualifier
                         ? symbol_of(context->symbols, arena_format(context->arena, "%s.%s",
                                                                    name.qualifier->text, name.symbol->text))
                         : name.symbol;
    name.symbol = symbol_of(context->symbols, container_keyword(part.kind));
    return ARENA_NEW(context->arena, AstExpr, AST_EXPR_VARIABLE, name.span, .as.name = name);
}

static void fill(AstBinding *hole, AstExpr *body) {
    AstClause *clause = hole->clauses.items;
    clause->guards.items[0].body = body;
    hole->span = hole->name.span = clause->span = clause->guards.items[0].span = body->span;
}

void supervision_fill(Context *context, const AstContainer *container, AstBindingList bindings) {
    AstBinding **hole = bindings.items;
    if (container->kind == CONTAINER_SUP) {
        VEC_EACH (child, container->as.supervisor.children)
            fill(*hole++, child->work ? child->work
                                      : description_of(context, (Part){child->supervisor, CONTAINER_SUP}));
        return;
    }
    PartList parts = parts_of(context->arena, container);
    VEC_EACH (part, parts)
        fill(*hole++, description_of(context, *part));
}
