#include "opt/loops/unroll.h"

#include "opt/loops/copy.h"

enum { MAX_ROUNDS = 8, MAX_UNROLLED_LENGTH = 400 };

static bool constant_start(const CountedLoop *loop, Whole *start) {
    const Function *function = loop->nest->function;
    BlockList entries = loop->nest->cfg.predecessors[loop->header];
    VarList params = core_block(function, loop->header)->params;
    for (uint32_t i = 0; i < params.len && entries.len == loop->latches.len + 1; i++)
        if (params.items[i] == loop->counter)
            return loop_constant(loop, core_block(function, entries.items[0])->end.args.items[i].var, start);
    return false;
}

// 0 unless they are few, and the counter cannot wrap.
static Whole constant_rounds(const CountedLoop *loop) {
    Whole start, step, limit;
    if (loop->offset || loop->descends || loop->includes_limit || loop->asks_if_last
        || !constant_start(loop, &start) || !loop_constant(loop, loop->step, &step) || step != 1
        || !loop_constant(loop, loop->limit, &limit))
        return 0;
    return limit > start && limit - start <= MAX_ROUNDS ? limit - start : 0;
}

static void copy_plainly(void *loop, Builder *builder, const Instr *instr) {
    copy_append(loop, builder, instr, copy_renamed(loop, instr));
}

bool unroll_loop(CountedLoop *loop) {
    Nest *nest = loop->nest;
    Whole rounds = constant_rounds(loop);
    if (!rounds || nest->loops.outer[loop->header] == NO_BLOCK || loop->has_side_exit
        || rounds * loop->instrs.len > MAX_UNROLLED_LENGTH)
        return false;
    Block *header = core_block(nest->function, loop->header);
    Builder builder = {nest->program, nest->function, .span = header->end.span};
    BlockId next = copy_header(loop, &builder);
    copy_redirect_entries(loop, next);
    for (Whole round = 1; round <= rounds; round++) {
        copy_bind(loop, builder.block = next);
        next = round == rounds ? loop->header : copy_header(loop, &builder);
        copy_round(loop, &builder, (Round){next, .copy = copy_plainly, .user = loop});
    }
    copy_forget_names(loop);
    header->end = (Terminator){END_JUMP, header->end.span, .target = loop->exit};
    return true;
}
