// What the prover needs to know of a function's shape: where its variables come from, and its loops.
#include "analysis/definitions.h"
#include "analysis/loops.h"
#include "core/build.h"
#include "prove/callable.h"

VarId outline_origin(const Outline *outline, VarId var) {
    while (outline->definition[var] && outline->definition[var]->op == OP_COPY)
        var = outline->definition[var]->args.items[0].var;
    return var;
}

const NaturalLoop *outline_loop(const Outline *outline, BlockId header) {
    if (outline->innermost[header] != header) return nullptr;
    VEC_EACH (loop, outline->loops)
        if (loop->header == header) return loop;
    return nullptr;
}

// Lowering counts a loop's rounds by an addition that it knows not to overflow, and walks a list by its tail.
static void find_progress(const Outline *outline, const Function *function, NaturalLoop *loop) {
    const Block *header = core_block(function, loop->header);
    if (header->params.len != 1) return;
    VarId state = header->params.items[0];
    bool counts = true, walks = true;
    VEC_EACH (from, outline->cfg.predecessors[loop->header]) {
        if (!cfg_dominates(&outline->cfg, loop->header, *from)) continue;
        const Instr *next = outline->definition[core_block(function, *from)->end.args.items[0].var];
        bool follows = next && next->args.len > 0 && next->args.items[0].var == state;
        counts &= follows && next->op == OP_PRIMITIVE && next->primitive == PRIM_ADD && next->unchecked;
        walks &= follows && next->op == OP_FIELD;
    }
    loop->is_bounded = counts || walks;
    if (!counts) return;
    loop->counter = state;
    const Instr *test = header->instrs.items;
    if (header->instrs.len == 1 && test->op == OP_PRIMITIVE
        && (test->primitive == PRIM_LESS || test->primitive == PRIM_LESS_EQUAL)
        && test->args.items[0].var == state)
        loop->limit = test->args.items[1].var;
    loop->includes_limit = loop->limit && test->primitive == PRIM_LESS_EQUAL;
}

static void note_statements(NaturalLoop *loop, const Block *block) {
    VEC_EACH (instr, block->instrs) {
        loop->has_invariant |= form_of(instr) == FORM_INVARIANT;
        if (form_of(instr) == FORM_MEASURE && !loop->measure) loop->measure = instr;
    }
}

// Outer loops come first, and a header before the rest of its loop.
static void find_loops(Arena *arena, Outline *outline, const Function *function) {
    Loops loops = loops_build(arena, function, &outline->cfg);
    outline->innermost = loops.innermost;
    VEC_EACH (block, outline->cfg.order) {
        if (loops.innermost[*block] == *block) {
            VEC_PUSH(arena, &outline->loops, (NaturalLoop){*block});
            find_progress(outline, function, &VEC_LAST(outline->loops));
        }
        for (BlockId header = loops.innermost[*block]; header != NO_BLOCK; header = loops.outer[header])
            VEC_PUSH(arena, &((NaturalLoop *)outline_loop(outline, header))->blocks, *block);
        if (loops.innermost[*block] != NO_BLOCK)
            note_statements((NaturalLoop *)outline_loop(outline, loops.innermost[*block]),
                            core_block(function, *block));
    }
}

Outline *outline_of(Callables *all, const Function *function) {
    Outline *outline = map_get(&all->outlines, map_key(function));
    if (outline) return outline;
    Arena *arena = all->arena;
    Definitions definitions = definitions_locate(arena, function);
    outline = ARENA_NEW(arena, Outline, cfg_build(arena, function), definitions.instr, definitions.block,
                        function_count_uses(arena, function),
                        ARENA_ARRAY(arena, uint32_t, function->vars.len), .size = function_length(function));
    map_put(arena, &all->outlines, map_key(function), outline);
    for (VarId var = 1; var < function->vars.len; var++)
        if (core_var(function, var)->is_slot) outline->slot[var] = outline->slot_count++;
    find_loops(arena, outline, function);
    return outline;
}

static void visit_if_refined(const Type *type, uint32_t tag, RefinedVisitor *visit, void *user) {
    if (type->data && type->data->is_refined) visit(user, type, tag);
}

static void visit_constant(const Constant *constant, RefinedVisitor *visit, void *user) {
    if (constant->kind == CONSTANT_CONSTRUCT) visit_if_refined(constant->type, constant->tag, visit, user);
    VEC_EACH (item, constant->items)
        visit_constant(*item, visit, user);
}

void instr_visit_refined(const CoreProgram *program, const Function *function, const Instr *instr,
                         RefinedVisitor *visit, void *user) {
    if (instr->op == OP_CONSTANT) visit_constant(instr->constant, visit, user);
    if (instr->op == OP_CONSTRUCT)
        visit_if_refined(core_var_type(function, instr->result), instr->tag, visit, user);
    if (instr->op == OP_FIELD)
        visit_if_refined(core_var_type(function, instr->args.items[0].var), instr->tag, visit, user);
    VEC_EACH (operand, instr->args) {
        const Type *type = core_var_type(function, operand->var);
        VEC_EACH (step, operand->steps) {
            if (step->kind == STEP_FIELD) visit_if_refined(type, step->tag, visit, user);
            type = core_step_type(program, type, step);
        }
    }
}
