#include "memory/silent_copies.h"

#include "analysis/sharing.h"
#include "core/traits.h"
#include "memory/uses.h"

// How many calls deep a buffer is followed.
enum { CALL_LIMIT = 6 };

static uint64_t size_of_copy(const Counting *counting, const Type *type) {
    if (type_has_buffer(type))
        return layout_of(counting->layouts, buffer_element(counting->program->types, type))->size;
    uint64_t size = 0;
    for (uint32_t tag = 0; tag < type->data->constructors.len; tag++) {
        uint64_t own =
            type_field_count(type, tag) ? layout_node(counting->layouts, type, tag, true)->size : 0;
        if (own > size) size = own;
    }
    return size;
}

void note_copy(Counting *counting, SilentCopy copy) {
    copy.size = size_of_copy(counting, copy.type);
    VEC_PUSH(counting->program->context->arena, &counting->copies, copy);
}

void note_certain_writes(Counting *counting, const Function *function) {
    if (!counting->program->blames_callers) return;
    Arena *arena = arena_create();
    SharedWriteList writes = shared_writes_find(arena, counting->program, function);
    VEC_EACH (shared, writes)
        note_copy(counting, (SilentCopy){COPY_ON_WRITE, shared->write->span,
                                         core_var_type(function, shared->read->result), true});
    arena_destroy(arena);
}

static bool surely_changes(const Instr *instr, uint32_t index, uint32_t calls);

// Whether the rest of a block, from `first` on, changes the buffer of `var` in place.
static bool block_changes(const Function *function, InstrList instrs, const Instr *first, VarId var,
                          uint32_t calls) {
    for (const Instr *instr = first; instr < instrs.items + instrs.len; instr++) {
        for (uint32_t i = 0; i < instr->args.len; i++) {
            if (instr->args.items[i].var != var) continue;
            if (surely_changes(instr, i, calls)) return true;
            if (writes_whole(instr) && i == 0) return false;
            bool passes = instr->op == OP_SLOT || (passes_whole(function, instr) && instr->op != OP_CUT);
            if (passes && block_changes(function, instrs, instr + 1, instr->result, calls)) return true;
        }
    }
    return false;
}

static bool surely_changes(const Instr *instr, uint32_t index, uint32_t calls) {
    if (instr->op == OP_UNSHARE) return instr->args.items[0].steps.len == 0;
    if (is_primitive(instr, PRIM_SLICE_APPEND)) return index == 0;
    if (instr->op != OP_CALL || instr->callee->blocks.len == 0 || calls == 0) return false;
    InstrList entry = core_block(instr->callee, 0)->instrs;
    return use_of(instr, index) == USE_CONSUME && entry.len
           && block_changes(instr->callee, entry, entry.items, instr->callee->params.items[index], calls - 1);
}

void note_shared_operand(Counting *counting, const Function *function, InstrList instrs, const Instr *instr,
                         uint32_t index) {
    const Type *type = core_var_type(function, instr->args.items[index].var);
    if (!counting->program->blames_callers || !type_has_buffer(type)) return;
    bool is_certain = instr->op == OP_SLOT
                          ? block_changes(function, instrs, instr + 1, instr->result, CALL_LIMIT)
                          : surely_changes(instr, index, CALL_LIMIT);
    bool is_possible =
        instr->op == OP_CALL
        && borrows_is_rebuilt(counting->borrows, instr->callee, instr->callee->params.items[index]);
    if (is_certain || is_possible)
        note_copy(counting, (SilentCopy){COPY_HANDED_ON, instr->span, type, is_certain});
}

static void add_type(Arena *arena, TypeList *types, const Type *type) {
    VEC_EACH (known, *types)
        if (*known == type) return;
    VEC_PUSH(arena, types, type);
}

typedef struct {
    Arena *arena;
    Counting *counting;
    Traits *traits;
    TypeList *copied; // By the id of a standard function: what it, or the library under it, may copy.
    const Instr **definitions;
} Survey;

// Whether it is the library's own working storage, which starts empty and which the user never holds.
static bool is_scratch(const Survey *survey, const Function *function, VarId var) {
    const Instr *instr = survey->definitions[var];
    if (!instr) return false;
    if (instr->op == OP_SLOT) {
        const Var *slot = core_var(function, var);
        const Sources *sources = survey->counting->program->context->sources;
        if (slot->name && slot->span.source && !source_get(sources, slot->span.source)->standard)
            return false;
    }
    for (uint32_t i = 0; instr->op == OP_CALL && i < instr->args.len; i++)
        if (use_of(instr, i) != USE_BORROW) return false;
    if (instr->op == OP_CALL) return function_is_standard(survey->counting->program, instr->callee);
    bool wraps = instr->op == OP_SLOT || instr->op == OP_READ || instr->op == OP_CONSTRUCT;
    if (wraps && instr->args.len == 1) return is_scratch(survey, function, first_operand(instr));
    return is_primitive(instr, PRIM_ARRAY_EMPTY) || is_primitive(instr, PRIM_SLICE_ADOPT);
}

static bool is_given(const Survey *survey, const Function *function, const Instr *call, const Type *type) {
    for (uint32_t i = 0; i < call->args.len; i++) {
        const Operand *given = &call->args.items[i];
        if (use_of(call, i) != USE_BORROW
            && !(use_of(call, i) == USE_MUTATE && is_scratch(survey, function, given->var))
            && type_may_hold(survey->traits, core_operand_type(survey->counting->program, function, given),
                             type))
            return true;
    }
    return false;
}

static void visit_instr(Survey *survey, const Function *function, const Instr *instr) {
    Counting *counting = survey->counting;
    CoreProgram *program = counting->program;
    bool is_standard = function_is_standard(program, function);
    if (is_primitive(instr, PRIM_SLICE_COPY))
        note_copy(counting,
                  (SilentCopy){COPY_CUT, instr->span, core_var_type(function, instr->result), true});
    if (instr->op == OP_UNSHARE ? !is_scratch(survey, function, first_operand(instr))
                                : is_primitive(instr, PRIM_SLICE_APPEND)) {
        const Type *type = core_operand_type(program, function, &instr->args.items[0]);
        note_copy(counting,
                  (SilentCopy){instr->op == OP_UNSHARE ? COPY_ON_WRITE : COPY_HANDED_ON, instr->span, type});
        if (is_standard) add_type(survey->arena, &survey->copied[function->id], type);
    }
    if (instr->op != OP_CALL || instr->callee == function) return;
    VEC_EACH (type, survey->copied[instr->callee->id]) {
        if (!is_given(survey, function, instr, *type)) continue;
        if (is_standard)
            add_type(survey->arena, &survey->copied[function->id], *type);
        else
            note_copy(counting, (SilentCopy){COPY_HANDED_ON, instr->span, *type});
    }
}

void note_possible_writes(Counting *counting, const CallGraph *graph) {
    CoreProgram *program = counting->program;
    if (!program->blames_callers) return;
    Arena *arena = arena_create();
    Survey survey = {arena, counting, traits_create(arena, program->source),
                     ARENA_ARRAY(arena, TypeList, program->functions.len)};
    VEC_EACH (group, graph->groups)
        VEC_EACH (function, group->members) {
            survey.definitions = definitions_find(arena, *function);
            VEC_EACH (block, (*function)->blocks)
                VEC_EACH (instr, (*block)->instrs)
                    visit_instr(&survey, *function, instr);
        }
    arena_destroy(arena);
}
