// Diagrams of a module's state machines, supervisors and applications.
#pragma once

#include "syntax/container.h"

typedef struct {
    bool is_filtered;
    ContainerKind only;
    bool mermaid;
} DiagramOptions;

// Writes nothing if there is nothing to draw.
void diagram_report(Buffer *out, const Sources *sources, const AstModule *module, DiagramOptions options);

// One supervisor or application as text, without a title.
void diagram_tree(Buffer *out, const Sources *sources, const AstModule *module,
                  const AstContainer *container);
