#include "opt/checks.h"

#include "core/build.h"
#include "core/vector.h"
#include "opt/relations.h"

enum { MAX_CONDITIONS = 4 };

typedef struct {
    Linear excess; // At least 0.
    const char *doubt;
} Condition;

// What must hold for an operation not to trap. Without conditions, it cannot.
typedef struct {
    Trap trap;
    Condition conditions[MAX_CONDITIONS];
    uint32_t count;
    bool is_exact; // The conditions hold whenever it does not trap.
} Demand;

typedef struct {
    Relations relations;
    Facts *facts;
    ProgramPoint point;
    Arena *report; // Where `remaining` lives; null if checks are being removed.
    CheckList remaining;
    Interval *intervals; // By variable, if they are wanted.
} Checks;

static const Linear UNKNOWN = {.too_large = true};

static Linear form_of(const Checks *pass, VarId var) {
    return pass->facts->forms[var];
}

static void demand(Demand *demand, Linear excess, const char *doubt) {
    demand->conditions[demand->count++] = (Condition){excess, doubt};
}

// A form forgets that it did not overflow, which the interval remembers.
static void demand_within(Demand *all, Exact value, Interval allowed, const char *below, const char *above) {
    if (value.interval.least < allowed.least)
        demand(all, linear_excess(value.form, linear_constant(allowed.least), 0), below);
    if (value.interval.most > allowed.most)
        demand(all, linear_excess(linear_constant(allowed.most), value.form, 0), above);
}

static Exact value_of(const Checks *pass, VarId var) {
    return (Exact){form_of(pass, var), facts_interval(pass->facts, var, pass->point)};
}

// The `width` elements from `index` on exist.
static void demand_index(const Checks *pass, Demand *all, VarId index, Linear length, Whole width) {
    Exact value = value_of(pass, index);
    if (value.interval.least < 0) demand(all, value.form, "the index may be negative");
    if (length.too_large
        || linear_interval(&length, pass->facts->intervals).least < value.interval.most + width)
        demand(all, linear_excess(length, value.form, width),
               length.too_large ? "the length may change here" : "the index may reach the length");
}

static Demand demand_of_cut(const Checks *pass, VarId start, VarId end, Linear length) {
    Demand all = {TRAP_CUT, .is_exact = true};
    if (value_of(pass, start).interval.least < 0)
        demand(&all, form_of(pass, start), "the start may be negative");
    demand(&all, linear_excess(form_of(pass, end), form_of(pass, start), 0), "the start may pass the end");
    demand(&all, linear_excess(length, form_of(pass, end), 0),
           length.too_large ? "the length may change here" : "the end may pass the length");
    return all;
}

static Demand demand_of_step(const Checks *pass, const Operand *place, uint32_t index) {
    const Step *step = &place->steps.items[index];
    Linear length = relations_length(&pass->relations, place, index);
    if (step->kind == STEP_CUT) return demand_of_cut(pass, step->index, step->end, length);
    Demand all = {TRAP_INDEX, .is_exact = true};
    demand_index(pass, &all, step->index, length, 1);
    return all;
}

static Demand demand_of_division(const Checks *pass, const Instr *instr) {
    Demand all = {TRAP_DIVISION};
    Exact divisor = value_of(pass, instr->args.items[1].var);
    if (divisor.interval.most < -1 || divisor.interval.least > 0) return all;
    demand(&all, linear_excess(divisor.form, linear_constant(1), 0),
           divisor.interval.least == 0 ? "the divisor may be 0" : "the divisor is not known to be above 0");
    all.is_exact = divisor.interval.least == 0;
    return all;
}

static Demand demand_of_conversion(const Checks *pass, const Instr *instr, const Type *from, const Type *to) {
    Demand all = {TRAP_CONVERSION};
    Interval allowed = relations_range_of_type(&pass->relations, to);
    if (type_builtin(to) == BUILTIN_CHAR && from != to) allowed.most = FIRST_SURROGATE - 1;
    all.is_exact = type_builtin(to) != BUILTIN_CHAR;
    if (type_is_float(from))
        demand(&all, UNKNOWN, "the float may be out of range");
    else
        demand_within(&all, value_of(pass, instr->args.items[0].var), allowed, "the value may be too small",
                      "the value may be too large");
    return all;
}

static Demand demand_of_access(const Checks *pass, const Instr *instr, const Type *result) {
    const Operand *args = instr->args.items;
    Demand all = {TRAP_INDEX, .is_exact = true};
    if (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_BYTES_LOAD) {
        demand_index(pass, &all, args[0].var, form_of(pass, args[1].var),
                     layout_of(pass->relations.layouts, result)->size);
        return all;
    }
    Linear length = relations_length(&pass->relations, &args[0], args[0].steps.len);
    if (instr->op == OP_CUT) return demand_of_cut(pass, args[1].var, args[2].var, length);
    for (uint32_t i = 1; i < instr->args.len; i++)
        demand_index(pass, &all, args[i].var, length, 1);
    return all;
}

static Demand demand_of(const Checks *pass, const Instr *instr) {
    const Function *function = pass->facts->function;
    const Type *result = core_var_type(function, instr->result);
    if (instr->op != OP_PRIMITIVE) return demand_of_access(pass, instr, result);
    Demand all = {};
    switch (instr->primitive) {
    case PRIM_BYTES_LOAD:
    case PRIM_ARRAY_SWAP:
        return demand_of_access(pass, instr, result);
    case PRIM_DIVIDE:
    case PRIM_REMAINDER:
        return demand_of_division(pass, instr);
    case PRIM_CONVERT:
        return demand_of_conversion(pass, instr, core_var_type(function, instr->args.items[0].var), result);
    case PRIM_SHIFT_LEFT:
    case PRIM_SHIFT_RIGHT:
        all = (Demand){TRAP_SHIFT, .is_exact = true};
        demand_within(&all, value_of(pass, instr->args.items[1].var), (Interval){0, result->data->bits - 1},
                      "the count may be negative", "the count may reach the width");
        return all;
    case PRIM_ARRAY_FILLED:
        all = (Demand){TRAP_NEGATIVE_LENGTH, .is_exact = true};
        demand(&all, form_of(pass, instr->args.items[0].var), "the length may be negative");
        return all;
    case PRIM_ADD:
    case PRIM_SUBTRACT:
    case PRIM_MULTIPLY:
    case PRIM_NEGATE:
        // That it did not overflow is seldom worth a place among the facts.
        all = (Demand){TRAP_OVERFLOW};
        demand_within(&all, relations_exact(&pass->relations, instr, pass->point),
                      relations_range_of_type(&pass->relations, result), "the result may be too small",
                      "the result may be too large");
        return all;
    default:
        all = (Demand){TRAP_EMPTY};
        demand(&all, UNKNOWN, "the array may be empty");
        return all;
    }
}

static bool has_check(const Function *function, const Instr *instr) {
    if (instr->op != OP_PRIMITIVE) return instr->op == OP_INDEX || instr->op == OP_CUT;
    if ((primitive_info(instr->primitive)->flags & (PRIM_TRAPS | PRIM_NO_RETURN | PRIM_EFFECT)) != PRIM_TRAPS)
        return false;
    if (primitive_is_vector(instr->primitive)) return false;
    return instr->primitive == PRIM_BYTES_LOAD || !type_is_float(core_var_type(function, instr->result));
}

static void settle(Checks *pass, Demand all, bool *unchecked, Span span) {
    for (uint32_t i = 0; i < all.count && all.is_exact && pass->relations.first_walk; i++)
        facts_learn(pass->facts, pass->point, all.conditions[i].excess, false);
    if (pass->relations.first_walk || *unchecked) return;
    uint32_t shown = 0;
    while (shown < all.count && facts_prove(pass->facts, all.conditions[shown].excess, pass->point))
        shown++;
    if (!pass->report) {
        *unchecked = shown == all.count;
        return;
    }
    const char *doubt = shown < all.count ? all.conditions[shown].doubt : "the optimiser did not remove it";
    VEC_PUSH(pass->report, &pass->remaining, (Check){all.trap, span, doubt});
}

static void visit_instr(Checks *pass, Instr *instr) {
    VEC_EACH (arg, instr->args)
        for (uint32_t i = 0; i < arg->steps.len; i++) {
            Step *step = &arg->steps.items[i];
            if (step->kind != STEP_FIELD)
                settle(pass, demand_of_step(pass, arg, i), &step->unchecked, step->span);
        }
    if (has_check(pass->facts->function, instr))
        settle(pass, demand_of(pass, instr), &instr->unchecked, instr->span);
    relations_define(&pass->relations, instr, pass->point);
    if (pass->intervals)
        pass->intervals[instr->result] = facts_interval(pass->facts, instr->result, pass->point);
}

static void walk(Checks *pass) {
    const Function *function = pass->facts->function;
    for (BlockId id = 0; id < function->blocks.len; id++) {
        relations_enter_block(&pass->relations, id);
        for (uint32_t i = 0; pass->intervals && i < core_block(function, id)->params.len; i++) {
            VarId param = core_block(function, id)->params.items[i];
            pass->intervals[param] = pass->facts->intervals[param];
        }
        VEC_EACH (instr, core_block(function, id)->instrs) {
            pass->point = (ProgramPoint){id, instr->result};
            visit_instr(pass, instr);
        }
    }
    pass->relations.first_walk = false;
}

static bool any_check_remains(const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (has_check(function, instr) && !instr->unchecked) return true;
            VEC_EACH (arg, instr->args)
                VEC_EACH (step, arg->steps)
                    if (step->kind != STEP_FIELD && !step->unchecked) return true;
        }
    return false;
}

CheckList checks_remaining(Arena *arena, CoreProgram *program, Layouts *layouts, Function *function) {
    if (!any_check_remains(function)) return (CheckList){};
    Arena *scratch = arena_create();
    Checks pass = {.relations = relations_create(scratch, program, layouts, function), .report = arena};
    pass.facts = &pass.relations.facts;
    walk(&pass);
    walk(&pass);
    arena_destroy(scratch);
    return pass.remaining;
}

const Interval *checks_find_intervals(Arena *arena, CoreProgram *program, Layouts *layouts,
                                      Function *function) {
    Arena *scratch = arena_create();
    Checks pass = {.relations = relations_create(scratch, program, layouts, function),
                   .intervals = ARENA_ARRAY(arena, Interval, function->vars.len)};
    pass.facts = &pass.relations.facts;
    VEC_EACH (param, function->params)
        pass.intervals[*param] = range_of_type(core_var_type(function, *param));
    walk(&pass);
    walk(&pass);
    arena_destroy(scratch);
    return pass.intervals;
}

void checks_remove(CoreProgram *program, Layouts *layouts, Function *function) {
    checks_remaining(nullptr, program, layouts, function);
}

void checks_mark_narrow(CoreProgram *program, Layouts *layouts, Function *function) {
    Arena *scratch = arena_create();
    Checks pass = {.relations = relations_create(scratch, program, layouts, function)};
    pass.facts = &pass.relations.facts;
    walk(&pass);
    walk(&pass);
    for (BlockId id = 0; id < function->blocks.len; id++)
        VEC_EACH (param, core_block(function, id)->params) {
            Var *var = core_var(function, *param);
            var->limit = 0;
            if (type_builtin(var->type) != BUILTIN_INTEGER || var->type->data->bits < 64) continue;
            ProgramPoint start = {id, VEC_LAST(core_block(function, id)->params) + 1};
            Linear form = form_of(&pass, *param);
            if (facts_prove(pass.facts, form, start)
                && facts_prove(pass.facts, linear_excess(linear_constant(INT32_MAX), form, 0), start))
                var->limit = 1U << 31;
        }
    arena_destroy(scratch);
}
