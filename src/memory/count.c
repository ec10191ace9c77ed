#include "memory/count.h"

#include "memory/copy_on_write.h"
#include "memory/destination.h"
#include "memory/environments.h"
#include "memory/exclusive.h"
#include "memory/lift.h"
#include "memory/owners.h"
#include "memory/reread.h"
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

static void note_copies_on_write(Counting *counting, const Function *function) {
    CoreProgram *program = counting->program;
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op != OP_UNSHARE) continue;
            const Type *type = core_operand_type(program, function, &instr->args.items[0]);
            VEC_PUSH(program->context->arena, &counting->copies,
                     (SilentCopy){COPY_ON_WRITE, instr->span, type});
        }
    }
}

SilentCopies memory_count(CoreProgram *program) {
    Arena *arena = arena_create();
    Counting counting = {.program = program,
                         .layouts = layouts_create(arena, program->types, program->target)};
    FunctionList bodies = with_bodies(arena, program);
    VEC_EACH (function, bodies) {
        reread_fields(program, counting.layouts, *function);
        unpack_fields(program, counting.layouts, *function);
    }
    pass_destinations(program);

    bodies = with_bodies(arena, program);
    Map environments = {};
    VEC_EACH (function, bodies) {
        lift_replaced_values(program, counting.layouts, *function);
        separate_environments(arena, program, counting.layouts, *function, &environments);
    }
    CallGraph graph = graph_build(arena, program);
    const Borrows *borrows = infer_borrows(arena, program, counting.layouts, &graph, &environments);
    VEC_EACH (function, bodies)
        note_off_heap(arena, &counting, *function);
    VEC_EACH (function, bodies) {
        insert_unshares(program, borrows, *function);
        insert_counts(&counting, *function);
    }
    remove_idle_unshares(program, borrows, &graph);
    VEC_EACH (function, bodies) {
        function_compact(*function);
        note_copies_on_write(&counting, *function);
    }
    find_unshared_types(&counting);
    program->stage = STAGE_COUNTED;
    arena_destroy(arena);
    return counting.copies;
}
