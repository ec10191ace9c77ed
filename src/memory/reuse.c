#include "memory/reuse.h"

enum { MAX_TOKENS = 16, WORD_BITS = 64 };

typedef struct {
    Vec(NodeSizes)
        ahead;        // What may yet be built: after its last node, after the one before, ..., at its start.
    TokenList tokens; // Those that are left at its end.
    BlockId end;      // Where its terminator now is.
    bool is_loop_header;
} Stretch;

struct Reuse {
    Arena *arena;
    const Lives *lives;
    Layouts *layouts;
    Builder *builder;
    Stretch *stretches; // By BlockId.
    Stretch *current;
};

static const Variant *node_of(const Reuse *reuse, const Type *type, uint32_t tag) {
    return layout_node(reuse->layouts, type, tag, true);
}

static void look_ahead(Reuse *reuse, BlockId id) {
    const Function *function = reuse->lives->function;
    const Block *block = core_block(function, id);
    NodeSizes sizes = 0;
    for (uint32_t i = 0; i < successor_count(&block->end); i++) {
        const Stretch *next = &reuse->stretches[successor_at(&block->end, i)];
        if (!next->is_loop_header) sizes |= VEC_LAST(next->ahead);
    }
    VEC_PUSH(reuse->arena, &reuse->stretches[id].ahead, sizes);
    for (uint32_t i = block->instrs.len; i-- > 0;) {
        const Instr *instr = &block->instrs.items[i];
        if (!builds_heap_node(function, instr)) continue;
        sizes |= node_size_bit(reuse->layouts, core_var_type(function, instr->result), instr->tag);
        VEC_PUSH(reuse->arena, &reuse->stretches[id].ahead, sizes);
    }
}

Reuse *reuse_create(Arena *arena, const Lives *lives, Layouts *layouts, Builder *builder) {
    Reuse *reuse =
        ARENA_NEW(arena, Reuse, .arena = arena, .lives = lives, .layouts = layouts, .builder = builder,
                  .stretches = ARENA_ARRAY(arena, Stretch, lives->function->blocks.len));
    VEC_EACH (id, lives->cfg.order)
        reuse->stretches[*id].is_loop_header = cfg_is_loop_header(&lives->cfg, *id);
    for (uint32_t i = lives->cfg.order.len; i-- > 0;)
        look_ahead(reuse, lives->cfg.order.items[i]);
    return reuse;
}

void build_free(Builder *builder, Token token, bool is_present) {
    Instr instr = {.op = OP_FREE, .tag = token.tag, .unchecked = is_present};
    instr.type_args = type_list_copy(builder->program->context->arena, TYPE_LIST(token.type));
    build_statement(builder, instr, CORE_VARS(token.memory));
}

static bool is_ahead(const Reuse *reuse, const Type *type, uint32_t tag) {
    return VEC_LAST(reuse->current->ahead) & node_size_bit(reuse->layouts, type, tag);
}

static void free_unwanted(Reuse *reuse) {
    TokenList *tokens = &reuse->current->tokens;
    uint32_t kept = 0;
    VEC_EACH (token, *tokens) {
        if (is_ahead(reuse, token->type, token->tag))
            tokens->items[kept++] = *token;
        else
            build_free(reuse->builder, *token, false);
    }
    tokens->len = kept;
}

static bool has_token(TokenList tokens, VarId memory) {
    VEC_EACH (token, tokens) {
        if (token->memory == memory) return true;
    }
    return false;
}

static bool all_have(const Reuse *reuse, BlockList blocks, VarId memory) {
    VEC_EACH (block, blocks) {
        if (!has_token(reuse->stretches[*block].tokens, memory)) return false;
    }
    return true;
}

static Token take_token(TokenList *tokens, Token *taken) {
    Token token = *taken;
    for (tokens->len--; taken < tokens->items + tokens->len; taken++)
        taken[0] = taken[1];
    return token;
}

static Builder builder_at_end(const Reuse *reuse, BlockId block) {
    Builder builder = *reuse->builder;
    builder.block = reuse->stretches[block].end;
    return builder;
}

// A token of the same constructor as `like` that only this edge brings, which it gives up; or else a null.
static VarId contribute(const Reuse *reuse, BlockId from, Token like) {
    TokenList *tokens = &reuse->stretches[from].tokens;
    VEC_EACH (token, *tokens) {
        if (token->type == like.type && token->tag == like.tag
            && !has_token(reuse->current->tokens, token->memory))
            return take_token(tokens, token).memory;
    }
    Builder builder = builder_at_end(reuse, from);
    return build_bits(&builder, core_var_type(builder.function, like.memory), 0);
}

static void merge(Reuse *reuse, BlockList before, Token like) {
    Builder *builder = reuse->builder;
    VEC_EACH (from, before) {
        Terminator *jump = &core_block(builder->function, reuse->stretches[*from].end)->end;
        VEC_PUSH(builder->program->context->arena, &jump->args,
                 core_operand(contribute(reuse, *from, like), jump->span));
    }
    VarId memory = build_block_param(builder, builder->block, core_var_type(builder->function, like.memory));
    reuse_offer(reuse, (Token){memory, like.type, like.tag, nullptr});
}

// A token that comes by every edge passes a join as it is. Others go in parameters, or are freed before the
// jump.
static void inherit(Reuse *reuse, BlockList before) {
    VEC_EACH (token, reuse->stretches[before.items[0]].tokens) {
        if (all_have(reuse, before, token->memory)) reuse_offer(reuse, *token);
    }
    VEC_EACH (from, before) {
        TokenList *tokens = &reuse->stretches[*from].tokens;
        Builder builder = builder_at_end(reuse, *from);
        for (uint32_t i = 0; i < tokens->len;) {
            Token token = tokens->items[i];
            if (has_token(reuse->current->tokens, token.memory))
                i++;
            else if (reuse_wants(reuse, token.type, token.tag))
                merge(reuse, before, token);
            else
                build_free(&builder, take_token(tokens, &tokens->items[i]), false);
        }
    }
}

void reuse_enter(Reuse *reuse, BlockId block) {
    reuse->current = &reuse->stretches[block];
    if (block == 0 || reuse->current->is_loop_header) return;
    inherit(reuse, reuse->lives->cfg.predecessors[block]);
    free_unwanted(reuse);
}

void reuse_leave(Reuse *reuse, BlockId block) {
    reuse->stretches[block].end = reuse->builder->block;
}

bool reuse_wants(const Reuse *reuse, const Type *type, uint32_t tag) {
    return reuse->current->tokens.len < MAX_TOKENS && is_ahead(reuse, type, tag);
}

void reuse_offer(Reuse *reuse, Token token) {
    VEC_PUSH(reuse->arena, &reuse->current->tokens, token);
}

static uint64_t unchanged_fields(const Token *token, const Type *type, const Instr *construct) {
    if (token->type != type || token->tag != construct->tag || !token->fields) return 0;
    uint64_t unchanged = 0;
    for (uint32_t i = 0; i < construct->args.len && i < WORD_BITS; i++)
        if (token->fields[i] == construct->args.items[i].var) unchanged |= (uint64_t)1 << i;
    return unchanged;
}

// Of equals, the newest: it is the likeliest to be in the cache.
static Token *best_token(const Reuse *reuse, const Type *type, const Instr *construct) {
    const Variant *wanted = node_of(reuse, type, construct->tag);
    Token *best = nullptr;
    int most = 0;
    VEC_EACH (token, reuse->current->tokens) {
        const Variant *node = node_of(reuse, token->type, token->tag);
        int unchanged = __builtin_popcountll(unchanged_fields(token, type, construct));
        if (node->size != wanted->size || node->align != wanted->align || unchanged < most) continue;
        best = token;
        most = unchanged;
    }
    return best;
}

Token reuse_build(Reuse *reuse, Instr construct) {
    const Type *type = core_var_type(reuse->lives->function, construct.result);
    Token *best = best_token(reuse, type, &construct);
    Token token = best ? take_token(&reuse->current->tokens, best) : (Token){};
    if (best) {
        Arena *arena = reuse->builder->program->context->arena;

        OperandList args = {};
        VEC_PUSH(arena, &args, core_operand(token.memory, construct.span));
        VEC_EACH (field, construct.args)
            VEC_PUSH(arena, &args, *field);
        construct.unchanged = unchanged_fields(&token, type, &construct);
        construct.op = OP_REUSE;
        construct.args = args;
    }
    build_append(reuse->builder, construct);
    reuse->current->ahead.len--;
    free_unwanted(reuse);
    return token;
}
