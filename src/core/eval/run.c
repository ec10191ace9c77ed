// Runs functions, one instruction at a time. A call recurses on the compiler's own stack, unless it is a tail
// call or stands directly under the constructor that is returned.
#include "core/build.h"
#include "core/cfg.h"
#include "core/eval/machine.h"
#include "core/eval/plan.h"

#include <string.h>

static const int64_t RUN_BYTES = INT64_C(8) << 30, CONSTANT_BYTES = INT64_C(1) << 30;
static const uintptr_t RUN_STACK = (uintptr_t)1 << 30, CONSTANT_STACK = (uintptr_t)1 << 26;

enum { STEPS_IN_TURN = 1 << 16 }; // Of a thread that waits for nothing.

// What is known of a function across its calls.
typedef struct {
    const VarId *last_uses;
    const Function **statics; // By slot: the one that it stands for, or null.
    Value value;              // Of a constant or a static.
    bool is_computed, is_being_computed;
} Plan;

// A function with some of its arguments, as a closure holds them.
typedef Value Call;

typedef struct {
    Machine *machine;
    const Function *function;
    const Plan *plan;
    Value *vars; // A slot's is a place. What a slot of this frame holds is in `held`.
    Value *held;
    Value *result; // Where the value that is returned goes.
    Call next;     // What runs in this frame's stead.
} Frame;

static Plan *plan_of(Machine *machine, const Function *function) {
    Plan *plan = map_get(&machine->plans, map_key(function));
    if (plan) return plan;
    plan = ARENA_NEW(machine->arena, Plan, plan_last_uses(machine->arena, function),
                     plan_statics(machine->arena, function));
    map_put(machine->arena, &machine->plans, map_key(function), plan);
    return plan;
}

static Value *global_value(Machine *machine, const Function *function) {
    if (function->kind == FUNCTION_REGISTER) machine_refuse(machine, "reach a register");
    Plan *plan = plan_of(machine, function);
    if (plan->is_computed) return &plan->value;
    if (plan->is_being_computed) {
        machine->span = function->span;
        machine_trap(machine, TRAP_CYCLIC_CONSTANT);
    }
    plan->is_being_computed = true;
    bool is_lazy = function != machine->program->main;
    machine->computing += is_lazy;
    plan->value = machine_run(machine, (Call){object_new(machine, 0), .function = function});
    machine->computing -= is_lazy;
    plan->is_computed = true;
    return &plan->value;
}

// Places

static Value *element_at(Frame *frame, Value sequence, VarId index) {
    if (frame->vars[index].bits >= sequence.length)
        machine_trap_index(frame->machine, frame->vars[index].bits, sequence.length);
    return sequence_items(sequence) + frame->vars[index].bits;
}

static Value cut(Frame *frame, Value sequence, VarId from, VarId to) {
    uint64_t start = frame->vars[from].bits, end = frame->vars[to].bits;
    if (start > end || end > sequence.length) machine_trap_cut(frame->machine, start, end, sequence.length);
    sequence.start += (uint32_t)start;
    sequence.length = (uint32_t)(end - start);
    return sequence;
}

// A `release` may copy a plain static while a part of it is lent, and the objects of its parts then move at
// the next write. So such a loan is the static's place with a path of positions, which each use follows.
static bool has_path(Value loan) {
    return loan.object && loan.place != loan.object->items;
}

static Value *place_of(Machine *machine, Value loan, bool for_writing) {
    Value *place = loan.place;
    for (uint32_t i = 0; has_path(loan) && i < loan.object->length; i += 2) {
        bool is_field = loan.object->items[i].bits == STEP_FIELD;
        if (for_writing && is_field) fields_unshare(machine, place);
        if (for_writing && !is_field) sequence_reserve(machine, place, 0);
        place = (is_field ? place->object->items : sequence_items(*place)) + loan.object->items[i + 1].bits;
    }
    return place;
}

static Value extend_path(Frame *frame, Value loan, const Operand *operand) {
    Object *path = object_new(frame->machine, loan.object->length + 2 * operand->steps.len);
    memcpy(path->items, loan.object->items, loan.object->length * sizeof(Value));
    Value *next = path->items + loan.object->length;
    VEC_EACH (step, operand->steps) {
        *next++ = value_of_bits(step->kind);
        *next++ = value_of_bits(step->kind == STEP_FIELD ? step->field : frame->vars[step->index].bits);
    }
    return (Value){path, .place = loan.place};
}

static Value static_place(Machine *machine, const Function *variable) {
    machine_host(machine);
    Value *place = global_value(machine, variable);
    if (!machine->traits) machine->traits = traits_create(machine->arena, machine->program->source);
    return (Value){type_is_movable(machine->traits, variable->result) ? nullptr : object_new(machine, 0),
                   .place = place};
}

static bool is_same_part(const Frame *frame, const Step *step, const StaticLoan *loan, const Step *lent) {
    if (step->kind == STEP_FIELD) return step->field == lent->field;
    return step->kind == STEP_CUT || lent->kind == STEP_CUT
           || frame->vars[step->index].bits == loan->vars[lent->index].bits;
}

// Whoever writes to a lent static by its name would leave the borrower with a dead loan.
static void stop_if_lent(const Frame *frame, const Operand *place) {
    const Function *variable = frame->machine->loans ? frame->plan->statics[place->var] : nullptr;
    for (const StaticLoan *loan = frame->machine->loans; variable && loan; loan = loan->outer) {
        bool overlaps = loan->variable == variable;
        for (uint32_t i = 0; overlaps && i < place->steps.len && i < loan->place->steps.len; i++)
            overlaps = is_same_part(frame, &place->steps.items[i], loan, &loan->place->steps.items[i]);
        if (overlaps) machine_trap(frame->machine, TRAP_DEAD_LOAN);
    }
}

// Stops before a cut.
static Value *locate(Frame *frame, const Operand *operand, bool for_writing) {
    Machine *machine = frame->machine;
    Span span = machine->span;
    Value *value = &frame->vars[operand->var];
    if (for_writing) stop_if_lent(frame, operand);
    if (core_var(frame->function, operand->var)->is_slot) value = place_of(machine, *value, for_writing);
    VEC_EACH (step, operand->steps) {
        if (step->kind == STEP_FIELD) {
            if (value->bits != step->tag) machine_trap(machine, TRAP_DEAD_LOAN);
            value = (for_writing ? fields_unshare(machine, value) : value->object->items) + step->field;
            continue;
        }
        if (for_writing) sequence_reserve(machine, value, 0);
        machine->span = step->span;
        if (step->kind == STEP_INDEX) value = element_at(frame, *value, step->index);
        if (step->kind == STEP_CUT) cut(frame, *value, step->index, step->end);
    }
    machine->span = span;
    return value;
}

static Value borrowed(Frame *frame, const Instr *instr, uint32_t index) {
    return *locate(frame, &instr->args.items[index], false);
}

static Value owned(Frame *frame, const Instr *instr, uint32_t index) {
    return value_retain(borrowed(frame, instr, index));
}

// A cut is lent as a copy, which the argument itself holds.
static Value lend(Frame *frame, const Instr *instr, const Operand *operand) {
    Value *place = locate(frame, operand, true), root = frame->vars[operand->var];
    const Step *step = operand_cut(operand);
    if (!step && has_path(root) && instr->op != OP_PRIMITIVE) return extend_path(frame, root, operand);
    if (!step) return (Value){.place = place};
    Object *holder = object_new(frame->machine, 1);
    holder->items[0] = value_retain(cut(frame, *place, step->index, step->end));
    sequence_reserve(frame->machine, holder->items, 0);
    return (Value){holder, .place = holder->items};
}

static void take_back(Frame *frame, const Operand *operand, Value lent) {
    const Step *step = operand_cut(operand);
    Value original = cut(frame, *locate(frame, operand, true), step->index, step->end);
    if (lent.length != original.length) machine_trap(frame->machine, TRAP_CUT_LENGTH);
    for (uint32_t i = 0; i < lent.length; i++)
        value_assign(frame->machine, sequence_items(original) + i, value_retain(sequence_items(lent)[i]));
}

static uint64_t lender_of(const Frame *frame, const Operand *operand) {
    Value value = frame->vars[operand->var];
    if (!core_var(frame->function, operand->var)->is_slot) return value.object ? value.object->lender : 0;
    return value.place == &frame->held[operand->var] || operand_cut(operand) ? frame->machine->depth : 0;
}

static void release_if_dead(Frame *frame, const Instr *instr, VarId var) {
    if (frame->plan->last_uses[var] == instr->result)
        value_assign(frame->machine, &frame->vars[var], (Value){});
}

static void release_dead_operands(Frame *frame, const Instr *instr) {
    VEC_EACH (arg, instr->args)
        release_if_dead(frame, instr, arg->var);
}

static Object *gather(Frame *frame, const Instr *instr) {
    Object *args = object_new(frame->machine, instr->args.len);
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *arg = &instr->args.items[i];
        bool is_place = core_var(frame->function, arg->var)->is_slot;
        args->items[i] = is_place ? lend(frame, instr, arg) : owned(frame, instr, i);
        if (lender_of(frame, arg) > args->lender) args->lender = lender_of(frame, arg);
    }
    return args;
}

// Calls

static Call supply(Machine *machine, Call closure, const Value *args, uint32_t count) {
    const Object *captures = closure.object;
    Object *all = object_new(machine, captures->length + count);
    for (uint32_t i = 0; i < all->length; i++)
        all->items[i] = value_retain(i < captures->length ? captures->items[i] : args[i - captures->length]);
    Call call = {all, .function = closure.function};
    value_release(machine, closure);
    return call;
}

// Runs all but the last of the calls that an application makes, and returns that.
static Call prepare(Machine *machine, const Instr *instr, Object *args) {
    if (instr->op == OP_CALL) return value_retain((Call){args, .function = instr->callee});
    Call call = value_retain(args->items[0]);
    for (uint32_t next = 1;;) {
        uint32_t count = call.function->params.len - call.object->length;
        if (count > args->length - next) count = args->length - next;
        call = supply(machine, call, args->items + next, count);
        call.object->lender = args->lender;
        next += count;
        if (next == args->length) return call;
        call = machine_run(machine, call);
    }
}

// Whether there is anything to do when the call returns.
static bool has_loan_to_end(const Frame *frame, const Instr *instr) {
    VEC_EACH (arg, instr->args)
        if (operand_cut(arg) || frame->plan->statics[arg->var]) return true;
    return false;
}

static void take_back_cuts(Frame *frame, const Instr *instr, Object *args) {
    frame->machine->span = instr->span;
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (operand_cut(&instr->args.items[i]))
            take_back(frame, &instr->args.items[i], *args->items[i].place);
    value_release(frame->machine, (Value){args});
}

// The OP_CONSTRUCT that ends the block, if the result of `call` is its last computed field.
static const Instr *enclosing_constructor(const Block *block, const Instr *call) {
    const Instr *last = &VEC_LAST(block->instrs);
    if (block->end.kind != END_RETURN || last != call + 1 || last->op != OP_CONSTRUCT) return nullptr;
    uint32_t uses = 0;
    VEC_EACH (field, last->args)
        uses += field->var == call->result;
    return uses == 1 && block->end.args.items[0].var == last->result ? last : nullptr;
}

// Returns the constructor at once, with a hole that the call will fill.
static void return_with_hole(Frame *frame, const Instr *constructor, VarId hole) {
    value_assign(frame->machine, &frame->vars[hole], (Value){});
    Object *fields = gather(frame, constructor);
    *frame->result = (Value){fields, .bits = constructor->tag};
    for (uint32_t i = 0; i < constructor->args.len; i++)
        if (constructor->args.items[i].var == hole) frame->result = &fields->items[i];
}

static Value finish_call(Machine *machine, Call call) {
    return call.object->length < call.function->params.len ? call : machine_run(machine, call);
}

static Value call_with_loans(Frame *frame, const Instr *instr, uint32_t index, Call call) {
    Machine *machine = frame->machine;
    if (index == instr->args.len) return finish_call(machine, call);
    const Operand *place = &instr->args.items[index];
    StaticLoan loan = {frame->plan->statics[place->var], place, frame->vars, machine->loans};
    if (loan.variable) machine->loans = &loan;
    Value result = call_with_loans(frame, instr, index + 1, call);
    machine->loans = loan.outer;
    return result;
}

// Sets `frame->next` instead, if the frame is not needed any more.
static Value run_call(Frame *frame, const Block *block, const Instr *instr) {
    Machine *machine = frame->machine;
    Object *args = gather(frame, instr);
    release_dead_operands(frame, instr);
    Call call = prepare(machine, instr, args);
    if (instr->op == OP_CALL && instr->callee->attributes.launch == LAUNCH_THREAD) {
        value_release(machine, (Value){args});
        machine_spawn(machine, call);
        return (Value){};
    }
    if (has_loan_to_end(frame, instr)) {
        Value result = call_with_loans(frame, instr, 0, call);
        take_back_cuts(frame, instr, args);
        return result;
    }
    value_release(machine, (Value){args});
    const Instr *constructor = enclosing_constructor(block, instr);
    bool is_last = constructor || instr == block_tail_call(block);
    if (!is_last || call.object->lender == machine->depth || call.object->length < call.function->params.len)
        return finish_call(machine, call);
    if (constructor) return_with_hole(frame, constructor, instr->result);
    frame->next = call;
    return (Value){};
}

// Instructions

static Value run_primitive(Frame *frame, const Instr *instr) {
    Object *args = gather(frame, instr);
    Value result = primitive_evaluate(frame->machine, frame->function, instr, args->items);
    take_back_cuts(frame, instr, args);
    return result;
}

static Value new_slot(Frame *frame, const Instr *instr) {
    value_assign(frame->machine, &frame->held[instr->result], owned(frame, instr, 0));
    return (Value){.place = &frame->held[instr->result]};
}

static Value run_instr(Frame *frame, const Block *block, const Instr *instr) {
    Machine *machine = frame->machine;
    const Operand *args = instr->args.items;
    switch (instr->op) {
    case OP_CONSTANT:
        return value_retain(value_of_constant(machine, instr->constant));
    case OP_COPY:
    case OP_SHARE:
    case OP_READ:
        return owned(frame, instr, 0);
    case OP_CONSTRUCT:
        return (Value){gather(frame, instr), .bits = instr->tag};
    case OP_ELEMENTS:
        return (Value){gather(frame, instr), .length = instr->args.len};
    case OP_CLOSURE:
        return (Value){gather(frame, instr), .function = instr->callee};
    case OP_FIELD:
        return value_retain(borrowed(frame, instr, 0).object->items[instr->field]);
    case OP_INDEX:
        return value_retain(*element_at(frame, borrowed(frame, instr, 0), args[1].var));
    case OP_CUT:
        return value_retain(cut(frame, borrowed(frame, instr, 0), args[1].var, args[2].var));
    case OP_PRIMITIVE:
        return run_primitive(frame, instr);
    case OP_CALL:
    case OP_APPLY:
        return run_call(frame, block, instr);
    case OP_GLOBAL:
        return value_retain(*global_value(machine, instr->callee));
    case OP_SLOT:
        return new_slot(frame, instr);
    case OP_STATIC:
        return static_place(machine, instr->callee);
    case OP_WRITE:
        value_assign(machine, locate(frame, &args[0], true), owned(frame, instr, 1));
        return (Value){};
    case OP_END_LOAN:
        // The slice shares the object of its Fixed, so any write has given the place another.
        if (borrowed(frame, instr, 0).object != borrowed(frame, instr, 1).object)
            machine_trap(machine, TRAP_DEAD_LOAN);
        return (Value){};
    case OP_FUN_PTR:
        machine_refuse(machine, "give a function to C");
    case OP_ASM:
        machine_refuse(machine, "run assembly");
    case OP_DROP:
    case OP_FORGET:
    case OP_PIN:
    case OP_ENTER:
    case OP_LEAVE:
        return (Value){};
    default:
        internal_error("the evaluator was given counted Core");
    }
}

static BlockId chosen_arm(const Terminator *end, uint64_t key) {
    VEC_EACH (arm, end->arms)
        VEC_EACH (candidate, arm->keys)
            if (*candidate == key) return arm->target;
    return VEC_LAST(end->arms).target;
}

static void pass_values(Frame *frame, Object *values, VarList params) {
    for (uint32_t i = 0; i < params.len; i++)
        value_assign(frame->machine, &frame->vars[params.items[i]], value_retain(values->items[i]));
    value_release(frame->machine, (Value){values});
}

// Returns the next block, or NO_BLOCK if the frame is finished.
static BlockId run_block(Frame *frame, const Block *block) {
    Machine *machine = frame->machine;
    machine_spend(machine, block->instrs.len + 1);
    if (machine->turns && machine->steps_left % STEPS_IN_TURN <= block->instrs.len) {
        Machine own = machine_yield(machine);
        machine_resume(machine, &own);
    }
    VEC_EACH (instr, block->instrs) {
        machine->span = instr->span;
        Value result = run_instr(frame, block, instr);
        if (frame->next.object) return NO_BLOCK;
        value_assign(machine, &frame->vars[instr->result], result);
        release_dead_operands(frame, instr);
        release_if_dead(frame, instr, instr->result);
    }
    const Terminator *end = &block->end;
    switch (end->kind) {
    case END_UNREACHABLE:
        break;
    case END_RETURN:
        *frame->result = value_retain(frame->vars[end->args.items[0].var]);
        return NO_BLOCK;
    case END_JUMP:
        pass_values(frame, gather(frame, &(Instr){.args = end->args}),
                    core_block(frame->function, end->target)->params);
        return end->target;
    case END_SWITCH:
        return chosen_arm(end, frame->vars[end->args.items[0].var].bits);
    }
    internal_error("`%s` reached code that is unreachable", frame->function->name->text);
}

static void run_frame(Frame *frame) {
    Machine *machine = frame->machine;
    Call call = frame->next;
    const Function *function = call.function;
    if (function->kind == FUNCTION_FOREIGN) machine_refuse(machine, "call C");
    size_t count = 2 * (size_t)function->vars.len;
    if ((uintptr_t)__builtin_frame_address(0) - count * sizeof(Value) < machine->stack_limit)
        machine_trap(machine, TRAP_STACK);

    Value values[count];
    memset(values, 0, sizeof values);
    *frame = (Frame){machine,      function, plan_of(machine, function), values, values + function->vars.len,
                     frame->result};
    pass_values(frame, call.object, function->params);
    for (BlockId block = 0; block != NO_BLOCK;)
        block = run_block(frame, core_block(function, block));
    for (size_t i = 0; i < count; i++)
        value_release(machine, values[i]);
    frame->vars = frame->held = nullptr;
}

Value machine_run(Machine *machine, Call call) {
    Value result = {};
    Frame frame = {.machine = machine, .result = &result, .next = call};
    machine->depth++;
    while (frame.next.object)
        run_frame(&frame);
    machine->depth--;
    return result;
}

static Machine *machine_create(CoreProgram *program, const EvalHost *host, int64_t steps) {
    Arena *arena = arena_create();
    return ARENA_NEW(arena, Machine, program, host, arena, .steps_left = steps,
                     .bytes_left = host ? RUN_BYTES : CONSTANT_BYTES,
                     .stack_limit =
                         (uintptr_t)__builtin_frame_address(0) - (host ? RUN_STACK : CONSTANT_STACK));
}

int eval_main(CoreProgram *program, const EvalHost *host) {
    Machine *machine = machine_create(program, host, INT64_MAX);
    jmp_buf stop;
    machine->stop = &stop;
    if (!setjmp(stop)) machine->status = exit_status((int64_t)global_value(machine, program->main)->bits);
    host->flush(host->user);
    if (machine_has_other_threads(machine)) host->end_process(machine->status);
    int status = machine->status;
    arena_destroy(machine->arena);
    return status;
}

const Constant *eval_constant(CoreProgram *program, const Function *function, uint64_t step_limit) {
    Machine *machine = machine_create(program, nullptr, (int64_t)step_limit);
    const Constant *volatile constant = nullptr;
    jmp_buf stop;
    machine->stop = &stop;
    machine->is_static = function->kind == FUNCTION_STATIC;
    if (!setjmp(stop))
        constant = value_to_constant(machine, *global_value(machine, function), function->result);
    arena_destroy(machine->arena);
    return constant;
}
