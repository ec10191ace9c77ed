#include "memory/count.h"

#include "memory/copy_on_write.h"
#include "memory/destination.h"
#include "memory/environments.h"
#include "memory/exclusive.h"
#include "memory/forward.h"
#include "memory/handover.h"
#include "memory/kept_closures.h"
#include "memory/lift.h"
#include "memory/owners.h"
#include "memory/read_only.h"
#include "memory/reread.h"
#include "memory/silent_copies.h"
#include "memory/uncounted_types.h"
#include "memory/unpack.h"
#include "memory/uses.h"

static FunctionList with_bodies(Arena *arena, const CoreProgram *program) {
    FunctionList bodies = {};
    VEC_EACH (function, program->functions) {
        if ((*function)->blocks.len) VEC_PUSH(arena, &bodies, *function);
    }
    return bodies;
}

static void note_off_heap(Arena *arena, Counting *counting, const Function *function) {
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs) {
            const Type *type = core_var_type(function, instr->result);
            if (instr->home != HOME_HEAP) map_put(arena, &counting->off_heap, type->id, type);
        }
    }
}

// Draining an array makes a demand on it, which may lead to the array that it lies in.
static const Borrows *settle_borrows(Arena *arena, const Counting *counting, const CallGraph *graph,
                                     const Map *environments) {
    CoreProgram *program = counting->program;
    for (;;) {
        const Borrows *borrows = infer_borrows(arena, program, counting->layouts, graph, environments);
        bool has_drained = false;
        VEC_EACH (function, program->functions)
            has_drained |= drain_arrays(program, counting->layouts, borrows, *function);
        if (!has_drained) return borrows;
    }
}

SilentCopies memory_count(CoreProgram *program) {
    Arena *arena = arena_create();
    Counting counting = {.program = program,
                         .layouts = layouts_create(arena, program->types, program->target)};
    FunctionList bodies = with_bodies(arena, program);
    VEC_EACH (function, bodies) {
        reread_fields(program, counting.layouts, *function);
        forward_reads(program, counting.layouts, *function);
        adopt_buffers(program, counting.layouts, *function);
        unpack_fields(program, counting.layouts, *function);
        detach_cuts(program, *function);
    }
    pass_destinations(program);
    lend_kept_closures(program, counting.layouts);

    bodies = with_bodies(arena, program);
    Map environments = {};
    lift_replaced_values(program, counting.layouts);
    VEC_EACH (function, bodies)
        separate_environments(arena, program, counting.layouts, *function, &environments);
    CallGraph graph = graph_build(arena, program);
    const Borrows *borrows = counting.borrows = settle_borrows(arena, &counting, &graph, &environments);
    VEC_EACH (function, bodies)
        note_off_heap(arena, &counting, *function);
    mark_read_only_params(program);
    VEC_EACH (function, bodies) {
        note_certain_writes(&counting, *function);
        insert_unshares(program, borrows, *function);
    }
    VEC_EACH (function, bodies)
        insert_counts(&counting, *function);
    remove_idle_unshares(program, borrows, &graph);
    VEC_EACH (function, bodies)
        function_compact(*function);
    note_possible_writes(&counting, &graph);
    find_unshared_types(&counting);
    program->stage = STAGE_COUNTED;
    arena_destroy(arena);
    return counting.copies;
}
