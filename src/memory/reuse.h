// Reuse: builds a node in the memory of one that has just died.
//
// The memory of a dead node is a token, which is null if the node turned out to be shared. A token is kept
// for as long as some path ahead builds a node of its size, and never round a loop. Each node takes the token
// that already holds most of its fields, and writes only the others.
#pragma once

#include "memory/lives.h"

typedef struct {
    VarId memory;
    const Type *type;
    uint32_t tag;
    const VarId *fields; // What it held, as in a Shape.
} Token;

typedef Vec(Token) TokenList;
typedef struct Reuse Reuse;

// Reads every block, so it comes before any edit. Frees and nodes go wherever `builder` then is.
Reuse *reuse_create(Arena *arena, const Lives *lives, Layouts *layouts, Builder *builder);

// A block is entered after those that have a forward edge to it.
void reuse_enter(Reuse *reuse, BlockId block);
void reuse_leave(Reuse *reuse, BlockId block);

// Whether a node ahead could be built in this one.
bool reuse_wants(const Reuse *reuse, const Type *type, uint32_t tag);
void reuse_offer(Reuse *reuse, Token token);

// Every instruction that builds a node on the heap comes here, in order. Appends it, and returns the token
// that it took, whose memory is NO_VAR if there was none.
Token reuse_build(Reuse *reuse, Instr construct);

void build_free(Builder *builder, Token token, bool is_present);
