// Containers: the declarations `fsm`, `sup` and `app`, as written.
//
// The parser writes each one out as ordinary declarations, whose names start with the container's: the module
// of `fsm Door` defines a function whose whole name is `Door.step`. Only diagrams read what is here.
#pragma once

#include "syntax/ast.h"

enum { ANY_STATE = UINT32_MAX };

typedef Vec(uint32_t) AstIndexList;

typedef struct {
    uint32_t from, event, to; // `from` may be ANY_STATE.
    Span span;
} AstTransition;

typedef struct {
    AstName name; // Its first mention.
    bool is_terminal;
    AstIndexList exits; // Its own transitions, without the wildcards.
} AstState;

typedef struct {
    Vec(AstState) states; // The first is the initial one.
    AstNameList events;
    Vec(AstTransition) transitions;
    AstIndexList wildcards;
} AstMachine;

typedef struct {
    AstName restart; // `permanent`, `transient` or `temporary`.
    AstName name;
    AstExpr *work;      // Null for a supervisor.
    AstName supervisor; // Otherwise unset.
} AstChild;

typedef struct {
    const char *strategy;
    uint64_t intensity, period, shutdown;
    Vec(AstChild) children;
} AstSupervisor;

typedef struct {
    Text version; // Its bytes may be null.
    AstName root; // Its symbol may be null.
    AstNameList applications;
} AstApplication;

typedef enum { CONTAINER_FSM, CONTAINER_SUP, CONTAINER_APP } ContainerKind;

struct AstContainer {
    ContainerKind kind;
    AstName name;
    bool is_public;
    union {
        AstMachine machine;
        AstSupervisor supervisor;
        AstApplication application;
    } as;
};

const char *container_keyword(ContainerKind kind);

// The module's own container that the name means, or null.
const AstContainer *container_find(const AstModule *module, AstName name);
