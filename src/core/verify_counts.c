#include "core/verify_counts.h"

#include "core/build.h"
#include "core/referents.h"

// What is spent on an allocation that is not there, such as the field of another constructor.
enum : int32_t { ANY = INT32_MIN };

// How many counts the rest of the function spends on an allocation, less those that it makes by retaining it.
typedef struct {
    Referent *allocation;
    int32_t count;
} Need;

typedef Vec(Need) NeedList;

typedef struct {
    NeedList needs; // Those that are not 0, in the order of their referents.
    bool may_run;
    bool returns; // Otherwise nothing is known of it.
} Entry;

typedef struct {
    Arena *arena;
    Referents all;
    Entry *entries;       // By BlockId.
    Vec(int32_t) needs;   // By the id of a referent, at the point in hand.
    ReferentList touched; // Those whose need may not be 0.
    BlockId block;
    const Instr *instr;
    bool checks_uses;
    const char *fault;
} Balance;

static void fail(Balance *balance, const Referent *referent, const char *what) {
    if (balance->fault) return;
    const Instr *instr = balance->instr;
    const char *place =
        arena_format(balance->arena, instr ? "%%%u" : "b%u", instr ? instr->result : balance->block);
    balance->fault = arena_format(balance->arena, "%s: %s%%%u %s", place, referent->whole ? "a part of " : "",
                                  referent->var, what);
}

// Needs

static int32_t need_of(const Balance *balance, const Referent *allocation) {
    return allocation->id < balance->needs.len ? balance->needs.items[allocation->id] : 0;
}

static void set_need(Balance *balance, Referent *allocation, int32_t count) {
    while (balance->needs.len <= allocation->id)
        VEC_PUSH(balance->arena, &balance->needs, 0);
    if (count && !need_of(balance, allocation)) VEC_PUSH(balance->arena, &balance->touched, allocation);
    balance->needs.items[allocation->id] = count;
}

// Adds to the need of each allocation that lies directly in the value.
static void spend(Balance *balance, Referent *value, int32_t count) {
    if (!value || !count) return;
    if (referent_is_allocation(value)) {
        int32_t before = need_of(balance, value);
        set_need(balance, value, before == ANY || count == ANY ? ANY : before + count);
        return;
    }
    for (uint32_t tag = 0; tag < value->layout->constructors; tag++)
        for (uint32_t i = 0; i < referent_field_count(value, tag); i++)
            spend(balance, referent_field(&balance->all, value, tag, i), count);
}

static void spend_on_fields(Balance *balance, Referent *whole, uint32_t tag, int32_t count) {
    for (uint32_t i = 0; i < referent_field_count(whole, tag); i++)
        spend(balance, referent_field(&balance->all, whole, tag, i), count);
}

static int by_referent(const void *left, const void *right) {
    uint32_t first = ((const Need *)left)->allocation->id, second = ((const Need *)right)->allocation->id;
    return (first > second) - (first < second);
}

// Leaves every need at 0.
static NeedList take_needs(Balance *balance) {
    NeedList needs = {};
    VEC_EACH (it, balance->touched) {
        if (need_of(balance, *it)) VEC_PUSH(balance->arena, &needs, (Need){*it, need_of(balance, *it)});
        balance->needs.items[(*it)->id] = 0;
    }
    balance->touched.len = 0;
    VEC_SORT(needs, by_referent);
    return needs;
}

static void add_needs(Balance *balance, NeedList needs) {
    VEC_EACH (need, needs)
        spend(balance, need->allocation, need->count);
}

// What is known of constructors

static bool is_absent(const Balance *balance, const Referent *allocation) {
    uint32_t tag = referent_tag(&balance->all, allocation, balance->block);
    if (tag != UNKNOWN_TAG && referent_field_count(allocation, tag) == 0) return true;
    for (const Referent *part = allocation; part->whole; part = part->whole) {
        tag = referent_tag(&balance->all, part->whole, balance->block);
        if (tag != UNKNOWN_TAG && tag != part->whole_tag) return true;
    }
    return false;
}

static void learn_tag(Balance *balance, Referent *value, uint32_t tag) {
    if (!value || tag == UNKNOWN_TAG) return;
    if (referent_is_allocation(value)) {
        if (referent_field_count(value, tag) == 0) spend(balance, value, ANY);
        return;
    }
    for (uint32_t other = 0; other < value->layout->constructors; other++)
        if (other != tag) spend_on_fields(balance, value, other, ANY);
}

// Uses

static bool is_alive(Balance *balance, Referent *referent);

static bool is_held(Balance *balance, const Referent *referent) {
    if (referent->is_borrowed) return true;
    VEC_EACH (holder, referent->holders)
        if (is_alive(balance, *holder)) return true;
    Referent *whole = referent->whole;
    return whole && (referent_is_allocation(whole) ? is_alive(balance, whole) : is_held(balance, whole));
}

// Of a flat value: whether any of it is.
static bool is_alive(Balance *balance, Referent *referent) {
    if (referent_is_allocation(referent)) {
        int32_t need = need_of(balance, referent);
        return need > 0 || need == ANY || is_held(balance, referent) || is_absent(balance, referent);
    }
    bool holds_any = false;
    for (uint32_t tag = 0; tag < referent->layout->constructors; tag++)
        for (uint32_t i = 0; i < referent_field_count(referent, tag); i++) {
            Referent *field = referent_field(&balance->all, referent, tag, i);
            if (field && is_alive(balance, field)) return true;
            holds_any |= field != nullptr;
        }
    return !holds_any || referent->built_fields;
}

static void use(Balance *balance, Referent *value) {
    if (!value || !balance->checks_uses) return;
    if (referent_is_allocation(value)) {
        if (!is_alive(balance, value)) fail(balance, value, "is used after its last release");
        return;
    }
    for (uint32_t tag = 0; tag < value->layout->constructors; tag++)
        for (uint32_t i = 0; i < referent_field_count(value, tag); i++)
            use(balance, referent_field(&balance->all, value, tag, i));
}

// Definitions

static void expect_nothing_needed(Balance *balance, const Referent *root) {
    VEC_EACH (it, root->within) {
        int32_t need = need_of(balance, *it);
        if (need != 0 && need != ANY && !is_absent(balance, *it))
            fail(balance, *it,
                 need > 0 ? "is released or given away more often than it is owned" : "is leaked");
        if (need) set_need(balance, *it, 0);
    }
}

static void define_owned(Balance *balance, Referent *root) {
    if (!root) return;
    spend(balance, root, -1);
    expect_nothing_needed(balance, root);
}

// Instructions

static bool consumes(const Instr *instr, uint32_t index) {
    switch (instr->op) {
    case OP_CALL:
        return core_param(instr->callee, index)->owned;
    case OP_PRIMITIVE:
        return primitive_info(instr->primitive)->params[index] == 'o' && instr_gives_count(instr);
    case OP_WRITE:
    case OP_LEAVE:
        return index > 0;
    case OP_CONSTRUCT:
    case OP_ELEMENTS:
    case OP_SLOT:
    case OP_RELEASE:
    case OP_DECREMENT:
    case OP_TOKEN:
    case OP_FREE:
    case OP_REUSE:
        return true;
    default:
        return false;
    }
}

// A raw pointer that is no token may go anywhere.
static Referent *counted_operand(const Balance *balance, const Instr *instr, uint32_t index) {
    Referent *referent = referent_of(&balance->all, &instr->args.items[index]);
    bool is_token = index == 0 && (instr->op == OP_FREE || instr->op == OP_REUSE);
    return referent && (referent->layout->counted || is_token) ? referent : nullptr;
}

// Writing to part of a slot, or to a static, hands the count of the old value to the read just before it.
static void take_old_value(Balance *balance, const Block *block, const Instr *write) {
    const Operand *place = write->args.items;
    const SlotChange *change = referent_change(&balance->all, place);
    const Type *type = core_var_type(balance->all.function, write->args.items[1].var);
    if (!layout_of(balance->all.layouts, type)->counted || (change && !change->before)) return;
    const Instr *read = write == block->instrs.items ? nullptr : write - 1;
    if (read && read->op == OP_READ && read->args.items->var == place->var
        && read->args.items->steps.len == place->steps.len)
        spend(balance, balance->all.of_var[read->result], -1);
    else
        fail(balance, &(Referent){.var = place->var}, "loses the value that it held");
}

static void take_fields(Balance *balance, Referent *node) {
    if (!node) return;
    uint32_t tag = referent_tag(&balance->all, node, balance->block);
    if (tag == UNKNOWN_TAG)
        fail(balance, node, "is taken apart, though its constructor is not known");
    else
        spend_on_fields(balance, node, tag, -1);
}

// These only name what is there. Of a flat value they read the bits alone, which outlast its allocations.
static bool reads_only_bits(const Instr *instr, const Operand *operand, const Referent *referent) {
    if (instr->op == OP_COPY || (instr->op == OP_READ && operand->steps.len == 0)) return true;
    return instr->op == OP_FIELD && !referent_is_allocation(referent);
}

static void step_back(Balance *balance, const Block *block, const Instr *instr) {
    balance->instr = instr;
    Referent *result = balance->all.of_var[instr->result];
    // A flat value is no more than its fields.
    if (instr->op == OP_CONSTRUCT && result && !referent_is_allocation(result)) return;
    if (instr_gives_count(instr))
        define_owned(balance, result);
    else if (result && result->var == instr->result && !result->whole)
        expect_nothing_needed(balance, result);

    if (instr->op == OP_WRITE) take_old_value(balance, block, instr);
    if (instr->op == OP_TOKEN) take_fields(balance, referent_of(&balance->all, instr->args.items));
    if (instr->op == OP_RETAIN) spend(balance, counted_operand(balance, instr, 0), -1);
    for (uint32_t i = instr->args.len; i-- > 0;) {
        const SlotChange *change = referent_change(&balance->all, &instr->args.items[i]);
        if (!change) continue;
        define_owned(balance, change->after);
        spend(balance, change->before, 1);
    }
    // What is borrowed must outlast what the same instruction consumes.
    for (uint32_t i = 0; i < instr->args.len; i++) {
        Referent *operand = counted_operand(balance, instr, i);
        bool is_changed = referent_change(&balance->all, &instr->args.items[i]);
        if (operand && !is_changed && !consumes(instr, i)
            && !reads_only_bits(instr, &instr->args.items[i], operand))
            use(balance, operand);
    }
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (consumes(instr, i) && !core_var(balance->all.function, instr->args.items[i].var)->is_slot)
            spend(balance, counted_operand(balance, instr, i), 1);
    if (instr->op == OP_FIELD) learn_tag(balance, referent_of(&balance->all, instr->args.items), instr->tag);
}

// Edges

// Where only one edge enters, they are other names for its arguments.
static VarList joined_params(const Referents *all, BlockId block) {
    return all->cfg->predecessors[block].len > 1 ? core_block(all->function, block)->params : (VarList){};
}

// Moves what is needed of a block's parameter into `passed`, as needs of its argument.
static void pass_back(Balance *balance, Referent *param, Referent *argument, NeedList *passed) {
    if (!param) return;
    if (referent_is_allocation(param)) {
        if (argument) VEC_PUSH(balance->arena, passed, (Need){argument, need_of(balance, param)});
        if (balance->checks_uses && need_of(balance, param) < 0 && need_of(balance, param) != ANY)
            fail(balance, param, "is leaked");
        set_need(balance, param, 0);
        return;
    }
    for (uint32_t tag = 0; tag < param->layout->constructors; tag++)
        for (uint32_t i = 0; i < referent_field_count(param, tag); i++)
            pass_back(balance, referent_field(&balance->all, param, tag, i),
                      referent_field(&balance->all, argument, tag, i), passed);
}

static void pass_whole_back(Balance *balance, Referent *param, Referent *argument, NeedList *passed) {
    pass_back(balance, param, argument, passed);
    if (param) expect_nothing_needed(balance, param);
}

static void cross_edge(Balance *balance, BlockId target, OperandList args) {
    const Referents *all = &balance->all;
    add_needs(balance, balance->entries[target].needs);
    NeedList passed = {};
    VarList params = joined_params(all, target);
    for (uint32_t i = 0; i < params.len; i++)
        pass_whole_back(balance, all->of_var[params.items[i]], referent_of(all, &args.items[i]), &passed);
    for (uint32_t slot = 0; slot < all->slots.len; slot++)
        pass_whole_back(balance, all->joined[target][slot], all->at_end[balance->block][slot], &passed);
    add_needs(balance, passed);
}

static int32_t agree(Balance *balance, const Referent *allocation, int32_t left, int32_t right) {
    if (left == ANY || right == ANY || left == right) return left == ANY ? right : left;
    if (!is_absent(balance, allocation)) fail(balance, allocation, "is owned on one arm and not on another");
    return ANY;
}

// Makes the needs in hand those that both they and `other` allow.
static void meet(Balance *balance, NeedList other) {
    NeedList own = take_needs(balance);
    for (uint32_t i = 0, j = 0; i < own.len || j < other.len;) {
        int order = i == own.len ? 1 : j == other.len ? -1 : by_referent(&own.items[i], &other.items[j]);
        Need left = order <= 0 ? own.items[i++] : (Need){}, right = order >= 0 ? other.items[j++] : (Need){};
        Referent *allocation = order <= 0 ? left.allocation : right.allocation;
        set_need(balance, allocation, agree(balance, allocation, left.count, right.count));
    }
}

static bool may_take(const Referents *all, BlockId block, const Arm *arm) {
    const Terminator *end = &core_block(all->function, block)->end;
    const Referent *subject = referent_of(all, end->args.items);
    if (!subject) return true;
    uint32_t known = referent_tag(all, subject, block), tag = arm_tag(end, arm, subject);
    return known == UNKNOWN_TAG || tag == UNKNOWN_TAG || tag == known;
}

static bool cross_switch(Balance *balance, const Terminator *end) {
    Referent *subject = referent_of(&balance->all, end->args.items);
    bool returns = false;
    VEC_EACH (arm, end->arms) {
        if (!balance->entries[arm->target].returns || !may_take(&balance->all, balance->block, arm)) continue;
        NeedList earlier = take_needs(balance);
        cross_edge(balance, arm->target, (OperandList){});
        if (subject) learn_tag(balance, subject, arm_tag(end, arm, subject));
        if (returns) meet(balance, earlier);
        returns = true;
    }
    if (returns && subject && referent_is_allocation(subject)) use(balance, subject);
    return returns;
}

// False if no return is known to follow.
static bool cross_end(Balance *balance, const Terminator *end) {
    const Referents *all = &balance->all;
    switch (end->kind) {
    case END_UNREACHABLE:
        return false;
    case END_RETURN:
        if (layout_of(all->layouts, all->function->result)->counted)
            spend(balance, referent_of(all, end->args.items), 1);
        VEC_EACH (param, all->function->params)
            if (all->slot_index[*param])
                spend(balance, all->at_end[balance->block][all->slot_index[*param] - 1], 1);
        return true;
    case END_JUMP:
        if (balance->entries[end->target].returns) cross_edge(balance, end->target, end->args);
        return balance->entries[end->target].returns;
    case END_SWITCH:
        break;
    }
    return cross_switch(balance, end);
}

// Blocks

static bool are_same_needs(NeedList left, NeedList right) {
    for (uint32_t i = 0; i < left.len && left.len == right.len; i++)
        if (left.items[i].allocation != right.items[i].allocation
            || left.items[i].count != right.items[i].count)
            return false;
    return left.len == right.len;
}

static void define_parameters(Balance *balance) {
    balance->instr = nullptr;
    VEC_EACH (param, balance->all.function->params) {
        Referent *referent = balance->all.of_var[*param];
        if (referent && referent->is_borrowed)
            expect_nothing_needed(balance, referent);
        else
            define_owned(balance, referent);
    }
}

// Whether it has learned more of the block.
static bool visit_block(Balance *balance, BlockId id) {
    const Block *block = core_block(balance->all.function, id);
    balance->block = id;
    balance->instr = nullptr;
    if (!balance->entries[id].may_run || !cross_end(balance, &block->end)) return false;
    for (uint32_t i = block->instrs.len; i-- > 0;)
        step_back(balance, block, &block->instrs.items[i]);
    if (id == 0) define_parameters(balance);
    Entry before = balance->entries[id];
    balance->entries[id] = (Entry){take_needs(balance), .may_run = true, .returns = true};
    return !before.returns || !are_same_needs(before.needs, balance->entries[id].needs);
}

static void find_runnable(Balance *balance) {
    balance->entries[0].may_run = true;
    VEC_EACH (id, balance->all.cfg->order) {
        const Terminator *end = &core_block(balance->all.function, *id)->end;
        for (uint32_t i = 0; balance->entries[*id].may_run && i < successor_count(end); i++)
            balance->entries[successor_at(end, i)].may_run |=
                end->kind != END_SWITCH || may_take(&balance->all, *id, &end->arms.items[i]);
    }
}

static bool visit_blocks(Balance *balance) {
    BlockList order = balance->all.cfg->order;
    bool loop_changed = false;
    for (uint32_t i = order.len; i-- > 0 && !balance->fault;)
        loop_changed |=
            visit_block(balance, order.items[i]) && cfg_is_loop_header(balance->all.cfg, order.items[i]);
    return loop_changed && !balance->fault;
}

// A block's parameter that gets no count is a view, and is taken to be alive.
static void mark_views(Balance *balance) {
    const Referents *all = &balance->all;
    VEC_EACH (id, all->cfg->order) {
        VarList params = joined_params(all, *id);
        if (params.len > 0) add_needs(balance, balance->entries[*id].needs);
        VEC_EACH (param, params) {
            Referent *referent = all->of_var[*param];
            if (!referent) continue;
            referent->is_borrowed = true;
            VEC_EACH (part, referent->within)
                referent->is_borrowed &= need_of(balance, *part) <= 0;
        }
        take_needs(balance);
    }
}

const char *counts_find_fault(Arena *arena, const CoreProgram *program, Layouts *layouts,
                              const Function *function, const Cfg *cfg) {
    Balance balance = {arena, referents_find(arena, program, layouts, function, cfg),
                       ARENA_ARRAY(arena, Entry, function->blocks.len)};
    find_runnable(&balance);
    // A need only ever goes from unknown to ANY to a number, so this ends.
    while (visit_blocks(&balance)) {
    }
    if (balance.fault) return balance.fault;
    mark_views(&balance);
    balance.checks_uses = true;
    visit_blocks(&balance);
    return balance.fault;
}
