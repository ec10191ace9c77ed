#include "opt/relations.h"

#include "core/build.h"

// No machine has more bytes than this, which leaves room to add a few lengths.
static const Whole MAX_BYTES = (Whole)1 << 57;
static const Linear UNKNOWN = {.too_large = true};
enum { MAX_FORM_TERMS = 3, MAX_UNEQUAL_KEYS = 2 };

static bool is_measured(const Type *type) {
    return type_is_discrete(type) || type_element(type) || type_builtin(type) == BUILTIN_STRING;
}

static const Type *type_of(const Relations *relations, VarId var) {
    return core_var_type(relations->facts.function, var);
}

Interval relations_range_of_type(const Relations *relations, const Type *type) {
    Builtin builtin = type_builtin(type);
    if (type_is_discrete(type)) return range_of_type(type);
    if (builtin == BUILTIN_FIXED) return (Interval){type->args.items[0]->index, type->args.items[0]->index};
    bool takes_room = !type_element(type) || layout_of(relations->layouts, type_element(type))->size > 0;
    if (takes_room && relations->program->target->is_bare) return (Interval){0, INT32_MAX};
    return (Interval){0, takes_room ? MAX_BYTES : INT64_MAX};
}

static void start_atom(Relations *relations, Atom atom, const Type *type) {
    if (!is_measured(type)) return;
    Interval interval = relations->facts.intervals[atom] = relations_range_of_type(relations, type);
    if (interval.least == interval.most) relations->facts.forms[atom] = linear_constant(interval.least);
}

static Atom atom_of_path(const Relations *relations, const Path *path) {
    return relations->facts.function->vars.len + path->id;
}

Relations relations_create(Arena *arena, CoreProgram *program, Layouts *layouts, const Function *function) {
    Definitions definitions = definitions_locate(arena, function);
    Relations relations = {program, layouts, .places = steady_find(arena, program, function, &definitions),
                           .first_walk = true};
    relations.facts =
        facts_create(arena, function, definitions, function->vars.len + relations.places.all.len);
    for (VarId var = 1; var < function->vars.len; var++)
        start_atom(&relations, var, core_var_type(function, var));
    VEC_EACH (place, relations.places.all) {
        start_atom(&relations, atom_of_path(&relations, place->path), place->path->type);
        relations.facts.born[atom_of_path(&relations, place->path)] = place->path->var;
    }
    return relations;
}

static Linear form_of_place(const Relations *relations, const Path *path) {
    if (!path_is_steady(&relations->places, path)) return UNKNOWN;
    VarId first = relations->places.all.items[path->id].first_value;
    return relations->facts.forms[first != NO_VAR ? first : atom_of_path(relations, path)];
}

Linear relations_length(const Relations *relations, const Operand *operand, uint32_t steps) {
    const Function *function = relations->facts.function;
    if (!core_var(function, operand->var)->is_slot) return relations->facts.forms[operand->var];
    Operand sequence = *operand;
    sequence.steps.len = steps;
    Interval lengths =
        relations_range_of_type(relations, core_operand_type(relations->program, function, &sequence));
    if (lengths.least == lengths.most) return linear_constant(lengths.least);
    return form_of_place(relations, steady_path(&relations->places, operand, steps));
}

static Linear operand_form(const Relations *relations, const Instr *instr, uint32_t index) {
    return relations->facts.forms[instr->args.items[index].var];
}

static Interval operand_interval(const Relations *relations, const Instr *instr, uint32_t index,
                                 ProgramPoint point) {
    return facts_interval(&relations->facts, instr->args.items[index].var, point);
}

static Linear exact_form(Primitive primitive, Linear left, Linear right) {
    switch (primitive) {
    case PRIM_ADD:
    case PRIM_WRAPPING_ADD:
        return linear_combine(1, &left, 1, &right);
    case PRIM_MULTIPLY:
    case PRIM_WRAPPING_MULTIPLY:
        if (right.len == 0) return linear_combine(right.constant, &left, 0, &right);
        return left.len == 0 ? linear_combine(0, &left, left.constant, &right) : UNKNOWN;
    case PRIM_NEGATE:
        return linear_combine(-1, &left, 0, &left);
    case PRIM_CONVERT:
    case PRIM_WRAP:
        return left;
    default:
        return linear_combine(1, &left, -1, &right);
    }
}

Exact relations_exact(const Relations *relations, const Instr *instr, ProgramPoint point) {
    uint32_t last = instr->args.len - 1;
    Interval left = operand_interval(relations, instr, 0, point);
    Exact exact = {
        exact_form(instr->primitive, operand_form(relations, instr, 0), operand_form(relations, instr, last)),
        range_exact(instr->primitive, left, last ? operand_interval(relations, instr, last, point) : left)};
    bool is_square = (instr->primitive == PRIM_MULTIPLY || instr->primitive == PRIM_WRAPPING_MULTIPLY)
                     && instr->args.items[0].var == instr->args.items[1].var;
    if (is_square && exact.interval.least < 0) exact.interval.least = 0;
    return exact;
}

// The variable that is being defined.
typedef struct {
    Relations *relations;
    Facts *facts;
    const Instr *instr;
    VarId var;
    ProgramPoint point;
} Subject;

static void lies_in(const Subject *subject, Interval interval) {
    subject->facts->intervals[subject->var] =
        interval_meet(subject->facts->intervals[subject->var], interval);
}

// `factor * subject + gap <= limit`, or the reverse where the factor is negative.
static void is_bounded(const Subject *subject, Whole factor, Linear limit, Whole gap) {
    Linear self = linear_atom(subject->var);
    Linear excess = linear_combine(factor < 0 ? -1 : 1, &limit, -factor, &self);
    excess.constant -= gap;
    facts_bound(subject->facts, subject->var, excess);
}

static void equals(const Subject *subject, Linear form) {
    if (form.too_large) return;
    lies_in(subject, linear_interval(&form, subject->facts->intervals));
    if (subject->relations->first_walk && form.len <= MAX_FORM_TERMS) {
        subject->facts->forms[subject->var] = form;
    } else if (linear_factor(&subject->facts->forms[subject->var], subject->var) != 0) {
        is_bounded(subject, 1, form, 0);
        is_bounded(subject, -1, form, 0);
    }
}

// The operand's interval, which starts at 0 or 1 if the search can show that it does.
static Interval positive_part(const Subject *subject, uint32_t index, Whole least) {
    Interval interval = operand_interval(subject->relations, subject->instr, index, subject->point);
    Linear goal =
        linear_excess(operand_form(subject->relations, subject->instr, index), linear_constant(least), 0);
    if (interval.least < least && interval.most >= least && facts_prove(subject->facts, goal, subject->point))
        interval.least = least;
    return interval;
}

static bool cannot_wrap(const Subject *subject, Exact exact) {
    Interval type = relations_range_of_type(subject->relations, type_of(subject->relations, subject->var));
    return (exact.interval.least >= type.least
            || facts_prove(subject->facts, linear_excess(exact.form, linear_constant(type.least), 0),
                           subject->point))
           && (exact.interval.most <= type.most
               || facts_prove(subject->facts, linear_excess(linear_constant(type.most), exact.form, 0),
                              subject->point));
}

static void define_exactly(const Subject *subject, bool wraps) {
    Exact exact = relations_exact(subject->relations, subject->instr, subject->point);
    if (wraps && !cannot_wrap(subject, exact)) return;
    lies_in(subject, exact.interval);
    equals(subject, exact.form);
}

static void define_range(const Subject *subject, Interval left, Interval right) {
    lies_in(subject, range_of_result(subject->facts->function, subject->instr, left, right));
}

// Rounding down, by a divisor that is at least 1.
static void bound_quotient(const Subject *subject, Interval dividend, Interval divisor) {
    Linear form = operand_form(subject->relations, subject->instr, 0);
    if (dividend.least >= 0 || divisor.least == divisor.most) is_bounded(subject, divisor.least, form, 0);
    if (divisor.least == divisor.most) is_bounded(subject, -divisor.least, form, 1 - divisor.least);
}

static void define_division(const Subject *subject) {
    Interval dividend = positive_part(subject, 0, 0);
    Interval divisor = positive_part(subject, 1, 0);
    if (divisor.least < 0 || divisor.most == 0) return;
    if (divisor.least == 0) divisor.least = 1; // It would have trapped.
    define_range(subject, dividend, divisor);
    if (subject->instr->primitive == PRIM_REMAINDER) {
        is_bounded(subject, 1, operand_form(subject->relations, subject->instr, 1), 1);
        if (dividend.least >= 0)
            is_bounded(subject, 1, operand_form(subject->relations, subject->instr, 0), 0);
    } else if (dividend.least >= 0) {
        bound_quotient(subject, dividend, divisor);
    }
}

static void define_shift(const Subject *subject) {
    Interval counts = operand_interval(subject->relations, subject->instr, 1, subject->point);
    Interval powers = range_of_powers(type_of(subject->relations, subject->var), counts);
    Interval value = positive_part(subject, 0, 0);
    if (subject->instr->primitive == PRIM_SHIFT_RIGHT) {
        define_range(subject, value, counts);
        bound_quotient(subject, value, powers);
        return;
    }
    Linear form = operand_form(subject->relations, subject->instr, 0);
    Exact exact = {powers.least == powers.most ? linear_combine(powers.least, &form, 0, &form) : UNKNOWN,
                   range_exact(PRIM_SHIFT_LEFT, value, powers)};
    if (!cannot_wrap(subject, exact)) return;
    lies_in(subject, exact.interval);
    equals(subject, exact.form);
}

static void define_mask(const Subject *subject) {
    Interval masks[] = {positive_part(subject, 0, 0), positive_part(subject, 1, 0)};
    define_range(subject, masks[0], masks[1]);
    for (uint32_t i = 0; i < 2; i++)
        if (masks[i].least >= 0)
            is_bounded(subject, 1, operand_form(subject->relations, subject->instr, i), 0);
}

static void define_primitive(const Subject *subject) {
    const Instr *instr = subject->instr;
    if (instr->args.len == 0 || !is_measured(type_of(subject->relations, instr->args.items[0].var))) return;
    switch (instr->primitive) {
    case PRIM_ADD:
    case PRIM_SUBTRACT:
    case PRIM_MULTIPLY:
    case PRIM_NEGATE:
    case PRIM_CONVERT:
        define_exactly(subject, false);
        break;
    case PRIM_WRAPPING_ADD:
    case PRIM_WRAPPING_SUBTRACT:
    case PRIM_WRAPPING_MULTIPLY:
    case PRIM_WRAP:
        define_exactly(subject, true);
        break;
    case PRIM_DIVIDE:
    case PRIM_REMAINDER:
        define_division(subject);
        break;
    case PRIM_SHIFT_LEFT:
    case PRIM_SHIFT_RIGHT:
        define_shift(subject);
        break;
    case PRIM_AND:
        define_mask(subject);
        break;
    case PRIM_OR:
    case PRIM_XOR:
    case PRIM_COUNT_ONES:
    case PRIM_LEADING_ZEROS:
    case PRIM_TRAILING_ZEROS:
        define_range(subject, operand_interval(subject->relations, instr, 0, subject->point),
                     operand_interval(subject->relations, instr, instr->args.len - 1, subject->point));
        break;
    case PRIM_ARRAY_LENGTH:
    case PRIM_SLICE_LENGTH:
    case PRIM_FIXED_LENGTH:
    case PRIM_ARRAY_FILLED:
    case PRIM_ARRAY_FREEZE:
    case PRIM_SLICE_THAW:
    case PRIM_SLICE_COPY:
    case PRIM_STRING_BYTES:
    case PRIM_BYTES_STRING:
        lies_in(subject, operand_interval(subject->relations, instr, 0, subject->point));
        equals(subject, operand_form(subject->relations, instr, 0));
        break;
    default:
        break;
    }
}

static Linear key_form(const Type *type, uint64_t bits) {
    return linear_constant(range_key(type, bits));
}

static Linear constant_form(const Constant *constant) {
    if (!constant) return UNKNOWN;
    if (constant->kind == CONSTANT_BITS) return key_form(constant->type, constant->value.bits);
    if (constant->kind == CONSTANT_TEXT) return linear_constant(constant->value.text.len);
    return constant->kind == CONSTANT_ELEMENTS ? linear_constant(constant->items.len) : UNKNOWN;
}

void relations_define(Relations *relations, const Instr *instr, ProgramPoint point) {
    const Var *result = core_var(relations->facts.function, instr->result);
    if (result->is_slot || !is_measured(result->type)) return;
    Subject subject = {relations, &relations->facts, instr, instr->result, point};
    relations->facts.bounds[instr->result].len = 0;
    if (instr->op == OP_CONSTANT || instr->op == OP_GLOBAL)
        equals(&subject, constant_form(known_constant(instr)));
    if (instr->op == OP_COPY || instr->op == OP_SHARE) equals(&subject, operand_form(relations, instr, 0));
    if (instr->op == OP_READ || instr->op == OP_FIELD)
        equals(&subject, form_of_place(relations, relations->places.of_var[instr->result]));
    if (instr->op == OP_ELEMENTS) equals(&subject, linear_constant(instr->args.len));
    if (instr->op == OP_CUT)
        equals(&subject,
               linear_excess(operand_form(relations, instr, 2), operand_form(relations, instr, 1), 0));
    if (instr->op == OP_PRIMITIVE) define_primitive(&subject);
}

// `lower + gap <= upper`. A form forgets that it did not overflow, so the intervals are learned as well.
static void learn_order(Facts *facts, ProgramPoint since, VarId lower, VarId upper, Whole gap) {
    Linear below = facts->forms[lower];
    Linear above = facts->forms[upper];
    if (linear_interval(&above, facts->intervals).most > facts->intervals[upper].most)
        facts_learn(facts, since, linear_excess(linear_constant(facts->intervals[upper].most), below, gap),
                    false);
    if (linear_interval(&below, facts->intervals).least < facts->intervals[lower].least)
        facts_learn(facts, since, linear_excess(above, linear_constant(facts->intervals[lower].least), gap),
                    false);
    facts_learn(facts, since, linear_excess(above, below, gap), false);
}

static void learn_from_test(Relations *relations, ProgramPoint since, const Instr *test, bool holds) {
    if (!test || test->op != OP_PRIMITIVE || test->args.len != 2) return;
    Facts *facts = &relations->facts;
    VarId left = test->args.items[0].var;
    VarId right = test->args.items[1].var;
    if (!type_is_discrete(type_of(relations, left))) return;
    if (test->primitive == PRIM_LESS || test->primitive == PRIM_LESS_EQUAL) {
        bool strict = (test->primitive == PRIM_LESS) == holds;
        learn_order(facts, since, holds ? left : right, holds ? right : left, strict);
    } else if (test->primitive == PRIM_EQUAL && holds) {
        learn_order(facts, since, left, right, 0);
        learn_order(facts, since, right, left, 0);
    } else if (test->primitive == PRIM_EQUAL) {
        facts_learn(facts, since, linear_excess(facts->forms[left], facts->forms[right], 0), true);
    }
}

static void learn_from_keys(Relations *relations, ProgramPoint since, const Terminator *decision,
                            const Arm *taken) {
    VarId var = decision->args.items[0].var;
    const Type *type = type_of(relations, var);
    Linear form = relations->facts.forms[var];
    if (taken->keys.len == 1) {
        Linear key = key_form(type, taken->keys.items[0]);
        facts_learn(&relations->facts, since, linear_excess(form, key, 0), false);
        facts_learn(&relations->facts, since, linear_excess(key, form, 0), false);
    }
    if (taken->keys.len > 0 || decision->arms.len > MAX_UNEQUAL_KEYS + 1) return;
    VEC_EACH (arm, decision->arms)
        if (arm->keys.len == 1)
            facts_learn(&relations->facts, since, linear_excess(form, key_form(type, arm->keys.items[0]), 0),
                        true);
}

static void learn_from_entry(Relations *relations, BlockId block) {
    BlockList from = relations->facts.cfg.predecessors[block];
    const Terminator *decision =
        from.len == 1 ? &core_block(relations->facts.function, from.items[0])->end : nullptr;
    // The arms of a long decision say little, and finding each would be quadratic.
    if (!decision || decision->kind != END_SWITCH || decision->arms.len > 2 * MAX_UNEQUAL_KEYS) return;
    const Arm *taken = decision->arms.items;
    while (taken->target != block)
        taken++;
    VarId var = decision->args.items[0].var;
    ProgramPoint since = {block, BLOCK_START};
    if (type_is_discrete(type_of(relations, var))) {
        learn_from_keys(relations, since, decision, taken);
    } else if (relations->facts.definitions.instr[var] && decision->arms.len == 2
               && decision->arms.items[0].keys.len == 1) {
        bool first_holds = decision->arms.items[0].keys.items[0] == TAG_TRUE;
        learn_from_test(relations, since, relations->facts.definitions.instr[var],
                        first_holds == (taken == decision->arms.items));
    }
}

// A value that comes round a loop has not been visited yet, but its interval is right all the same.
static void define_parameter(Relations *relations, BlockId block, uint32_t index) {
    Facts *facts = &relations->facts;
    VarId param = core_block(facts->function, block)->params.items[index];
    if (!is_measured(type_of(relations, param))) return;
    Interval passed = {};
    VEC_EACH (from, facts->cfg.predecessors[block]) {
        VarId arg = core_block(facts->function, *from)->end.args.items[index].var;
        Interval one = facts_interval(facts, arg, (ProgramPoint){*from, BLOCK_END});
        passed = from == facts->cfg.predecessors[block].items ? one : interval_hull(passed, one);
    }
    Interval *interval = &facts->intervals[param];
    *interval = interval_meet(*interval, passed);
    if (relations->first_walk || !cfg_is_loop_header(&facts->cfg, block)) return;
    // Most that go round a loop are positions in a sequence, or one before its start.
    ProgramPoint start = {block, BLOCK_START};
    Linear form = linear_atom(param);
    for (Whole least = 0; least >= -1; least--)
        if (interval->least < least
            && facts_prove(facts, linear_excess(form, linear_constant(least), 0), start))
            *interval = interval_meet(*interval, (Interval){least, interval->most});
    if (interval->most > MAX_BYTES
        && facts_prove(facts, linear_excess(linear_constant(MAX_BYTES), form, 0), start))
        *interval = interval_meet(*interval, (Interval){interval->least, MAX_BYTES});
}

void relations_enter_block(Relations *relations, BlockId block) {
    if (relations->first_walk) learn_from_entry(relations, block);
    for (uint32_t i = 0; i < core_block(relations->facts.function, block)->params.len; i++)
        define_parameter(relations, block, i);
}
