#include "opt/aliasing.h"

#include "analysis/statics.h"
#include "core/build.h"
#include "core/traits.h"

typedef struct {
    const CoreProgram *program;
    Traits *traits;
    Statics *statics;
    FunctionList entries, handlers; // All that C can call; and those of them that it was expressly given.
    FunctionList interrupts;
} Marking;

static void mark_slot(const Function *function, VarId slot, Aliasing aliasing);

static void mark_receiver(const Instr *instr, uint32_t index, Aliasing aliasing) {
    if (instr->op == OP_CALL && !operand_cut(&instr->args.items[index]))
        mark_slot(instr->callee, instr->callee->params.items[index], aliasing);
}

static void mark_slot(const Function *function, VarId slot, Aliasing aliasing) {
    if (core_var(function, slot)->aliasing >= aliasing) return;
    core_var(function, slot)->aliasing = aliasing;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++)
                if (instr->args.items[i].var == slot) mark_receiver(instr, i, aliasing);
}

static bool reaches_other_than(const Marking *marking, FunctionList functions, const Function *other,
                               const Path *path) {
    VEC_EACH (function, functions)
        if (*function != other && statics_access(marking->statics, (*function)->id, path, ACCESS_ANY))
            return true;
    return false;
}

// Whether one of `writers`, run as the handler of a signal or an interrupt, could change it under other code.
static bool is_written_by(const Marking *marking, FunctionList writers, const Path *path) {
    VEC_EACH (writer, writers)
        if (!(*writer)->attributes.interrupt.present
            && statics_access(marking->statics, (*writer)->id, path, ACCESS_WRITE))
            if (reaches_other_than(marking, marking->program->roots, *writer, path)
                || reaches_other_than(marking, marking->entries, *writer, path))
                return true;
    return false;
}

static bool is_number_or_enumeration(const Type *type) {
    if (type_builtin(type) != BUILTIN_NONE)
        return type_builtin(type) == BUILTIN_INTEGER || type_builtin(type) == BUILTIN_FLOAT
               || type_builtin(type) == BUILTIN_CHAR;
    VEC_EACH (constructor, type->data->constructors)
        if (constructor->fields.len) return false;
    return true;
}

// No handler may allocate, and a slice is ordinary memory. Any `pub` function could be one, but a library's
// loops over its own tables should not pay for that.
static bool is_volatile(const Marking *marking, const StaticUse *use) {
    const Path *path = use->path;
    if (path->variable->kind == FUNCTION_REGISTER) return true;
    // The check of races lets only a word be shared with an interrupt outside `critical`.
    bool is_word = is_number_or_enumeration(path->variable->result);
    if (is_word && reaches_other_than(marking, marking->interrupts, nullptr, path)) return true;
    bool is_cut = use->instr->op == OP_CUT || operand_cut(&use->instr->args.items[use->index]);
    if (is_cut || type_is_movable(marking->traits, path->variable->result)) return false;
    bool is_table = path->within_element || type_holds_fixed(marking->traits, path->type);
    return is_written_by(marking, is_table ? marking->handlers : marking->entries, path);
}

void mark_aliasing(CoreProgram *program) {
    Arena *arena = arena_create();
    CallSites *sites = call_sites_create(arena, program);
    Marking marking = {program, traits_create(arena, program->source), statics_find(arena, program, sites),
                       call_entries(sites, true), call_entries(sites, false)};
    VEC_EACH (root, program->roots)
        if ((*root)->attributes.interrupt.present) VEC_PUSH(arena, &marking.interrupts, *root);
    StaticUseList uses = statics_uses(marking.statics);
    VEC_EACH (use, uses) {
        if (is_volatile(&marking, use)) {
            core_var(use->function, use->instr->args.items[use->index].var)->aliasing = ALIASING_VOLATILE;
            mark_receiver(use->instr, use->index, ALIASING_VOLATILE);
        } else if (statics_access(marking.statics, call_target(sites, use->function, use->instr), use->path,
                                  ACCESS_ANY)) {
            mark_receiver(use->instr, use->index, ALIASING_READ);
        }
    }
    arena_destroy(arena);
}
