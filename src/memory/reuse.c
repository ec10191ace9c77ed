#include "memory/reuse.h"

enum { MAX_TOKENS = 16, WORD_BITS = 64, SIZE_STEP = 4 };

// A bit for each size of node. The last stands for all the large ones.
typedef uint64_t Sizes;

typedef struct {
    Vec(Sizes) ahead; // What may yet be built: after its last node, after the one before, ..., at its start.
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

static Sizes size_bit(const Reuse *reuse, const Type *type, uint32_t tag) {
    uint64_t bit = node_of(reuse, type, tag)->size / SIZE_STEP;
    return (Sizes)1 << (bit < WORD_BITS ? bit : WORD_BITS - 1);
}

static void look_ahead(Reuse *reuse, BlockId id) {
    const Function *function = reuse->lives->function;
    const Block *block = core_block(function, id);
    Sizes sizes = 0;
    for (uint32_t i = 0; i < successor_count(&block->end); i++) {
        const Stretch *next = &reuse->stretches[successor_at(&block->end, i)];
        if (!next->is_loop_header) sizes |= VEC_LAST(next->ahead);
    }
    VEC_PUSH(reuse->arena, &reuse->stretches[id].ahead, sizes);
    for (uint32_t i = block->instrs.len; i-- > 0;) {
        const Instr *instr = &block->instrs.items[i];
        if (!builds_heap_node(function, instr)) continue;
        sizes |= size_bit(reuse, core_var_type(function, instr->result), instr->tag);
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
    return VEC_LAST(reuse->current->ahead) & size_bit(reuse, type, tag);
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

// A token passes a join only if it comes by every edge. The others are freed before they jump.
static void inherit(Reuse *reuse, BlockList before) {
    VEC_EACH (token, reuse->stretches[before.items[0]].tokens) {
        if (all_have(reuse, before, token->memory)) VEC_PUSH(reuse->arena, &reuse->current->tokens, *token);
    }
    VEC_EACH (block, before) {
        Builder builder = *reuse->builder;
        builder.block = reuse->stretches[*block].end;
        VEC_EACH (token, reuse->stretches[*block].tokens) {
            if (!has_token(reuse->current->tokens, token->memory)) build_free(&builder, *token, false);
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

static Token take_token(TokenList *tokens, Token *taken) {
    Token token = *taken;
    for (tokens->len--; taken < tokens->items + tokens->len; taken++)
        taken[0] = taken[1];
    return token;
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
