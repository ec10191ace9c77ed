// Reads a function's instructions as events: what each uses, moves, lends and defines.
//
// A part of a value is a view, which stands for that part of its owner. But a name for a part that may be
// shared has a history of its own, since the part then simply gains an owner.
#include "check/ownership.h"
#include "core/build.h"

static Var *var_of(const Ownership *ownership, VarId var) {
    return core_var(ownership->function, var);
}

bool is_exclusive(const Ownership *ownership, const Type *type) {
    Traits *traits = ownership->checks->traits;
    return ownership->function->attributes.move_only.present ? type_is_movable(traits, type)
                                                             : type_is_move_only(traits, type);
}

Path *operand_path(Ownership *ownership, const Operand *operand) {
    Path *path = ownership->origins[operand->var].path;
    VEC_EACH (step, operand->steps)
        path = path_step(&ownership->history.paths, path, step, ownership->origins[step->index].definition);
    return path;
}

// What a local function captures is not written where it is named.
static bool is_capture(const Ownership *ownership, const Path *path, Span span) {
    const Instr *instr = ownership->current;
    for (uint32_t i = 0; instr && instr->callee && i < instr->callee->capture_count && i < instr->args.len;
         i++) {
        const Operand *capture = &instr->args.items[i];
        if (capture->span.start == span.start && ownership->origins[capture->var].path->var == path->var)
            return true;
    }
    return false;
}

static void record(Ownership *ownership, EventKind kind, Path *path, Span span) {
    history_record(&ownership->history, (Event){kind, .path = path, .span = span,
                                                .is_captured = is_capture(ownership, path, span)});
}

// A view of what may be shared was used when it was taken, and nothing that happens later can spoil it.
static void touch(Ownership *ownership, EventKind kind, const Operand *operand, Path *path) {
    const Var *var = var_of(ownership, operand->var);
    bool is_view = !var->is_slot && ownership->origins[operand->var].path->var != operand->var;
    record_lenders(ownership, operand);
    if (var->is_slot) record_alias(ownership, operand);
    if (is_view && !var->is_lent && !is_exclusive(ownership, var->type)) return;
    if (is_view) record_view(ownership, operand->var, operand->span);
    VEC_EACH (other, ownership->origins[operand->var].others)
        record_use(ownership, &(Operand){*other, operand->span});
    record(ownership, kind, path, operand->span);
}

void record_use(Ownership *ownership, const Operand *operand) {
    touch(ownership, EVENT_USE, operand, operand_path(ownership, operand));
}

static void define_root(Ownership *ownership, VarId var, Holding holding) {
    Origin *origin = &ownership->origins[var];
    History *history = &ownership->history;
    origin->path =
        history_add_root(history, path_root(&history->paths, var, var_of(ownership, var)->type), holding);
    VEC_PUSH(ownership->arena, &ownership->roots, history->roots[var]);
    record(ownership, EVENT_WRITE, origin->path, var_of(ownership, var)->span);
    origin->defined = ownership->history.now;
}

static void define_view(Ownership *ownership, VarId var, VarId whole, Path *path) {
    const Var *info = var_of(ownership, var);
    if (info->name && !info->is_lent && !is_exclusive(ownership, info->type)) {
        bool is_owned = history_root(&ownership->history, path)->holding == HOLDING_OWNED;
        define_root(ownership, var, is_owned ? HOLDING_OWNED : HOLDING_BORROWED);
        return;
    }
    Origin *origin = &ownership->origins[var];
    origin->pinned = origin->path = path;
    origin->others = ownership->origins[whole].others;
    VEC_UNSHARE(ownership->arena, &origin->others);
    origin->defined = history_tick(&ownership->history);
    origin->read_at =
        var_of(ownership, whole)->is_slot ? origin->defined.serial : ownership->origins[whole].read_at;
    origin->memo = history_new_memo(&ownership->history);
}

// The whole of a part is used only where nothing looks further into it.
static void record_projection(Ownership *ownership, const Instr *instr) {
    const Operand *whole = &instr->args.items[0];
    Paths *paths = &ownership->history.paths;
    Path *path = operand_path(ownership, whole);
    if (instr->op == OP_FIELD) path = path_field(paths, path, instr->tag, instr->field);
    if (instr->op == OP_INDEX || instr->op == OP_CUT) path = path_element(paths, path);
    bool stays_view = is_exclusive(ownership, var_of(ownership, instr->result)->type);
    Operand part = *whole;
    part.span = instr->span;
    touch(ownership, stays_view ? EVENT_INSPECT : EVENT_USE, &part, path);
    if (instr->op == OP_READ && instr->tag)
        map_put(ownership->arena, &ownership->loan_starts, instr->tag,
                (void *)(uintptr_t)history_tick(&ownership->history).serial);
    define_view(ownership, instr->result, whole->var, path);
    if (instr->op == OP_CUT && var_of(ownership, whole->var)->is_slot)
        ownership->origins[instr->result].pinned = pinned_by_cut(ownership, path->parent);
}

static bool is_lending_call(const Instr *instr) {
    return instr && instr->op == OP_CALL && instr->callee->lends;
}

// `let` takes over what can be moved, and only names what cannot.
static void record_copy(Ownership *ownership, const Instr *instr) {
    const Operand *source = &instr->args.items[0];
    const Var *var = var_of(ownership, instr->result);
    Path *path = operand_path(ownership, source);
    bool only_names =
        is_exclusive(ownership, var->type) && !var->is_slot && !var->is_unique && !can_move(ownership, path);
    if (var->is_slot && is_lending_call(ownership->origins[source->var].definition)) {
        define_root(ownership, instr->result, HOLDING_BORROWED); // The cursor of a `for`.
        return;
    }
    if (var->is_lent || var->is_view || only_names) {
        record_use(ownership, source);
        define_view(ownership, instr->result, source->var,
                    var->is_slot ? path_anywhere(&ownership->history.paths, path) : path);
        return;
    }
    record_move(ownership, source, var->is_unique ? MOVE_UNIQUE : MOVE_STORE);
    define_root(ownership, instr->result, HOLDING_OWNED);
}

static void record_write(Ownership *ownership, const Instr *instr) {
    const Operand *place = &instr->args.items[0];
    Path *path = operand_path(ownership, place);
    bool is_unique = place->steps.len == 0 && var_of(ownership, place->var)->is_unique;
    record_move(ownership, &instr->args.items[1], is_unique ? MOVE_UNIQUE : MOVE_STORE);
    if (path->parent) touch(ownership, EVENT_INSPECT, place, path->parent);
    ownership->origins[instr->result].before_write = history_tick(&ownership->history);
    record(ownership, EVENT_WRITE, path, place->span);
}

static void record_drop(Ownership *ownership, const Instr *instr) {
    const Operand *operand = &instr->args.items[0];
    ownership->origins[instr->result].before_write = history_tick(&ownership->history);
    if (instr->op == OP_FORGET || instr->tag != DROP_SCOPE_END) {
        record_move(ownership, operand, MOVE_DROP);
        return;
    }
    Path *path = operand_path(ownership, operand);
    if (path->var == operand->var && type_is_move_only(ownership->checks->traits, path->type))
        history_record(&ownership->history, (Event){EVENT_MOVE, MOVE_SCOPE_END, path, .span = instr->span});
}

static const Var *parameter_of(const Instr *instr, uint32_t index) {
    return core_param(instr->callee, index);
}

// Whether a callee that only borrows the value would make itself a second owner, where that is not allowed.
static bool is_kept(Ownership *ownership, const Instr *instr, uint32_t index) {
    const Checks *checks = ownership->checks;
    const Path *path = operand_path(ownership, &instr->args.items[index]);
    const Type *type = var_of(ownership, instr->args.items[index].var)->type;
    if (type_is_move_only(checks->traits, type) || !type_is_movable(checks->traits, type)) return false;
    bool is_unique =
        (!path->parent && var_of(ownership, path->var)->is_unique) || parameter_of(instr, index)->is_unique;
    if (!is_unique && !is_exclusive(ownership, type)) return false;
    if (instr->op == OP_CALL) return call_keeps(checks->escapes, ownership->function, instr, index);
    return escape_of(checks->escapes, ownership->function, instr->result).ways;
}

static bool gives_away(Ownership *ownership, const Instr *instr, uint32_t index, MoveCause *cause) {
    *cause = MOVE_STORE;
    if (instr->op == OP_CONSTRUCT || instr->op == OP_ELEMENTS) return true;
    Mode mode = core_argument_mode(ownership->function, instr, index);
    if (instr->op == OP_PRIMITIVE || mode == MODE_INOUT) return mode == MODE_SINK;
    if (mode == MODE_SINK) {
        *cause = instr->callee && parameter_of(instr, index)->is_taken_over ? MOVE_TAKEOVER : MOVE_TRANSFER;
        return true;
    }
    if (instr->op != OP_CALL && instr->op != OP_CLOSURE) return false;
    if (parameter_of(instr, index)->is_unique && index >= instr->callee->capture_count) *cause = MOVE_UNIQUE;
    return is_kept(ownership, instr, index);
}

static bool may_change(const Ownership *ownership, const Instr *instr, uint32_t index) {
    if (!var_of(ownership, instr->args.items[index].var)->is_slot || instr->op == OP_PIN
        || instr->op == OP_CLOSURE)
        return false;
    return instr->op != OP_CALL || capture_is_written(ownership->checks->escapes, instr->callee, index);
}

// Moves come first, so that a value both given away and lent by one call is found. What is given away takes
// its loans with it.
static void record_operands(Ownership *ownership, const Instr *instr) {
    bool *is_given = ARENA_ARRAY(ownership->arena, bool, instr->args.len);
    for (uint32_t i = 0; i < instr->args.len; i++) {
        MoveCause cause;
        is_given[i] = gives_away(ownership, instr, i, &cause) && !refuse_loan_to_thread(ownership, instr, i);
        if (is_given[i]) record_move(ownership, &instr->args.items[i], cause);
    }
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (is_given[i])
            record_lenders(ownership, &instr->args.items[i]);
        else
            record_use(ownership, &instr->args.items[i]);
    if (is_drop_call(instr))
        history_record(&ownership->history,
                       (Event){EVENT_MOVE, MOVE_SCOPE_END, operand_path(ownership, instr->args.items),
                               .span = instr->span});
    check_overlaps(ownership, instr);
    for (uint32_t i = 0; i < instr->args.len; i++)
        if (may_change(ownership, instr, i))
            record(ownership, EVENT_LEND, operand_path(ownership, &instr->args.items[i]),
                   instr->args.items[i].span);
    if (ownership->checks->statics
        && call_target(ownership->checks->sites, ownership->function, instr) != NO_NODE)
        history_record(&ownership->history, (Event){EVENT_RUN, .span = instr->span, .instr = instr});
}

static void record_static(Ownership *ownership, const Instr *instr) {
    History *history = &ownership->history;
    ownership->origins[instr->result].path = history_add_root(
        history, path_static(&history->paths, instr->callee, instr->result), HOLDING_BORROWED);
}

bool is_made_anew(const Function *constant) {
    return constant->definition->scheme.params.len > 0 || constant->definition->instance;
}

static void record_instr(Ownership *ownership, const Instr *instr) {
    Origin *origin = &ownership->origins[instr->result];
    ownership->current = origin->definition = instr;
    switch (instr->op) {
    case OP_FIELD:
    case OP_INDEX:
    case OP_CUT:
    case OP_READ:
        record_projection(ownership, instr);
        break;
    case OP_COPY:
    case OP_SLOT:
        record_copy(ownership, instr);
        break;
    case OP_WRITE:
        record_write(ownership, instr);
        break;
    case OP_DROP:
    case OP_FORGET:
        record_drop(ownership, instr);
        break;
    case OP_STATIC:
        record_static(ownership, instr);
        break;
    default:
        record_operands(ownership, instr);
    }
    if (is_lending_call(instr))
        define_view(ownership, instr->result, instr->args.items[0].var,
                    path_anywhere(&ownership->history.paths, operand_path(ownership, instr->args.items)));
    bool is_global = instr->op == OP_GLOBAL && !is_made_anew(instr->callee)
                     && type_is_move_only(ownership->checks->traits, var_of(ownership, instr->result)->type);
    if (!origin->path) define_root(ownership, instr->result, is_global ? HOLDING_BORROWED : HOLDING_OWNED);
    check_copies(ownership, instr);
    if (!ownership->checks->drops_are_calls) check_alignment(ownership, instr);
    start_loan(ownership, instr);
}

static void record_end(Ownership *ownership, const Terminator *end) {
    ownership->current = nullptr;
    for (uint32_t i = 0; i < end->args.len; i++) {
        const Operand *arg = &end->args.items[i];
        if (end->kind == END_SWITCH)
            touch(ownership, EVENT_INSPECT, arg, operand_path(ownership, arg));
        else if (end->kind == END_JUMP
                 && var_of(ownership, core_block(ownership->function, end->target)->params.items[i])->is_view)
            record_use(ownership, arg);
        else
            record_move(ownership, arg, MOVE_STORE);
    }
    history_tick(&ownership->history);
}

// It names what one of the blocks before it gives, or, round a loop, something within that.
static void define_joined_view(Ownership *ownership, BlockId id, uint32_t index) {
    const Cfg *cfg = &ownership->history.cfg;
    VarId view = core_block(ownership->function, id)->params.items[index];
    VEC_EACH (from, cfg->predecessors[id]) {
        const Operand *given = &core_block(ownership->function, *from)->end.args.items[index];
        if (from == cfg->predecessors[id].items)
            define_view(ownership, view, given->var,
                        path_anywhere(&ownership->history.paths, operand_path(ownership, given)));
        else if (cfg->position[*from] < cfg->position[id])
            VEC_PUSH(ownership->arena, &ownership->origins[view].others, given->var);
    }
}

static void record_block_params(Ownership *ownership, BlockId id) {
    VarList params = core_block(ownership->function, id)->params;
    for (uint32_t i = 0; i < params.len; i++)
        if (var_of(ownership, params.items[i])->is_view)
            define_joined_view(ownership, id, i);
        else
            define_root(ownership, params.items[i], HOLDING_OWNED);
}

static Holding holding_of(const Ownership *ownership, uint32_t index) {
    const Function *function = ownership->function;
    const Var *param = var_of(ownership, function->params.items[index]);
    if (param->mode == MODE_INOUT) return HOLDING_INOUT;
    bool is_only_owner = param->is_unique && index >= function->capture_count
                         && !type_is_move_only(ownership->checks->traits, param->type);
    return param->mode == MODE_SINK || is_only_owner ? HOLDING_OWNED : HOLDING_BORROWED;
}

Ownership *ownership_record(const Checks *checks, Function *function, Arena *arena, Diags *diags) {
    Ownership *ownership = ARENA_NEW(arena, Ownership, checks, function, arena, diags,
                                     history_new(arena, checks->program, function),
                                     ARENA_ARRAY(arena, Origin, function->vars.len));
    VEC_EACH (id, ownership->history.cfg.order) {
        history_enter(&ownership->history, *id);
        for (uint32_t i = 0; *id == 0 && i < function->params.len; i++)
            define_root(ownership, function->params.items[i], holding_of(ownership, i));
        record_block_params(ownership, *id);
        VEC_EACH (instr, core_block(function, *id)->instrs)
            record_instr(ownership, instr);
        record_end(ownership, &core_block(function, *id)->end);
    }
    return ownership;
}
