#include "core/verify.h"

#include "core/build.h"
#include "core/cfg.h"
#include "core/print.h"
#include "core/verify_ownership.h"

// Where a variable is defined. Positions count from 1, and a parameter has the first.
typedef struct {
    BlockId block;
    uint32_t position;
} Site;

typedef struct {
    const CoreProgram *program;
    const Function *function;
    const BuiltinTypes *builtin;
    Arena *scratch;
    Cfg cfg;
    Site *definitions;
    Site here;
    const Instr *instr;
    const char *fault;
} Verifier;

// Records the first fault, and returns `holds`.
static bool require(Verifier *verifier, bool holds, const char *fault) {
    if (holds || verifier->fault) return holds;
    Arena *arena = verifier->program->context->arena;
    const Instr *instr = verifier->instr;
    verifier->fault = instr ? arena_format(arena, "%%%u (%s): %s", instr->result, op_name(instr->op), fault)
                            : arena_format(arena, "b%u: %s", verifier->here.block, fault);
    return false;
}

static const Type *type_of(const Verifier *verifier, const Operand *operand) {
    return core_operand_type(verifier->program, verifier->function, operand);
}

static bool is_place(const Verifier *verifier, const Operand *operand) {
    return core_var(verifier->function, operand->var)->is_slot;
}

static bool is_var(const Verifier *verifier, VarId var) {
    return var != NO_VAR && var < verifier->function->vars.len && core_var_type(verifier->function, var);
}

static bool has_field(const Type *type, uint32_t tag, uint32_t field) {
    return type->kind == TYPE_DATA && tag < type->data->constructors.len
           && field < type->data->constructors.items[tag].fields.len;
}

// Definitions and uses

static void define(Verifier *verifier, VarId var, bool is_slot) {
    if (!require(verifier, is_var(verifier, var), "it defines no variable")) return;
    require(verifier, verifier->definitions[var].position == 0, "a variable is defined twice");
    verifier->definitions[var] = verifier->here;
    const Var *defined = core_var(verifier->function, var);
    CoreStage stage = verifier->program->stage;
    require(verifier, defined->is_slot == is_slot, "a slot is taken for a value, or the reverse");
    require(verifier, !defined->type->has_io && !defined->type->has_unknown,
            "a type has an effect or an unknown");
    require(verifier, stage == STAGE_GENERIC || !defined->type->has_param, "a type parameter is left");
    require(verifier, stage < STAGE_FIRST_ORDER || defined->type->kind != TYPE_FUNCTION,
            "a function type is left");
}

static void define_all(Verifier *verifier) {
    const Function *function = verifier->function;
    verifier->here = (Site){0, 1};
    VEC_EACH (param, function->params)
        define(verifier, *param, is_var(verifier, *param) && core_var(function, *param)->mode == MODE_INOUT);
    VEC_EACH (id, verifier->cfg.order) {
        verifier->here = (Site){*id, 1};
        verifier->instr = nullptr;
        VEC_EACH (param, core_block(function, *id)->params)
            define(verifier, *param, false);
        VEC_EACH (instr, core_block(function, *id)->instrs) {
            verifier->here.position++;
            verifier->instr = instr;
            define(verifier, instr->result, instr->op == OP_SLOT || instr->op == OP_STATIC);
        }
    }
}

static VarId check_use(void *user, VarId use) {
    Verifier *verifier = user;
    if (!require(verifier, is_var(verifier, use), "an operand is no variable")) return use;
    Site site = verifier->definitions[use];
    bool dominates = site.position > 0
                     && (site.block == verifier->here.block
                             ? site.position < verifier->here.position
                             : cfg_dominates(&verifier->cfg, site.block, verifier->here.block));
    require(verifier, dominates, "a definition does not dominate its use");
    return use;
}

static void check_index(Verifier *verifier, VarId index) {
    const Var *var = core_var(verifier->function, index);
    require(verifier, var->type == verifier->builtin->integer && !var->is_slot, "an index is no Int");
}

static void check_steps(Verifier *verifier, const Operand *operand) {
    require(verifier, operand->steps.len == 0 || is_place(verifier, operand), "a value has steps");
    const Type *type = core_var_type(verifier->function, operand->var);
    VEC_EACH (step, operand->steps) {
        bool fits = step->kind == STEP_FIELD ? has_field(type, step->tag, step->field)
                                             : type_element(type) != nullptr;
        if (!require(verifier, fits, "a step does not fit its type")) return;
        if (step->kind != STEP_FIELD) check_index(verifier, step->index);
        if (step->kind == STEP_CUT) check_index(verifier, step->end);
        require(verifier, step->kind != STEP_CUT || step == &VEC_LAST(operand->steps),
                "a cut is not the last step");
        type = core_step_type(verifier->program, type, step);
    }
}

static bool check_operands(Verifier *verifier, OperandList operands) {
    operands_visit(operands, check_use, verifier);
    VEC_EACH (operand, operands)
        if (!verifier->fault) check_steps(verifier, operand);
    return !verifier->fault;
}

// Instructions

enum { ANY = -1 };

// How many operands an operation has, which may or must be a place, and when it exists.
typedef enum { FIRST_VALUE, FIRST_PLACE, FIRST_EITHER, SECOND_PLACE, BY_CALLEE } PlaceRule;

typedef struct {
    int operands;
    PlaceRule places;
    CoreStage first, last;
} OpRule;

static OpRule rule_of(Op op) {
    switch (op) {
    case OP_CONSTANT:
    case OP_GLOBAL:
    case OP_FUN_PTR:
    case OP_STATIC:
    case OP_ENTER:
        return (OpRule){0, FIRST_VALUE, STAGE_GENERIC, STAGE_COUNTED};
    case OP_COPY:
    case OP_FIELD:
    case OP_SLOT:
        return (OpRule){1, FIRST_VALUE, STAGE_GENERIC, STAGE_COUNTED};
    case OP_CONSTRUCT:
    case OP_ELEMENTS:
    case OP_ASM:
    case OP_LEAVE:
        return (OpRule){ANY, FIRST_VALUE, STAGE_GENERIC, STAGE_COUNTED};
    case OP_INDEX:
        return (OpRule){2, FIRST_VALUE, STAGE_GENERIC, STAGE_COUNTED};
    case OP_CUT:
        return (OpRule){3, FIRST_EITHER, STAGE_GENERIC, STAGE_COUNTED};
    case OP_PRIMITIVE:
    case OP_CALL:
        return (OpRule){ANY, BY_CALLEE, STAGE_GENERIC, STAGE_COUNTED};
    case OP_CLOSURE:
    case OP_APPLY:
        return (OpRule){ANY, BY_CALLEE, STAGE_GENERIC, STAGE_SPECIALISED};
    case OP_READ:
        return (OpRule){1, FIRST_PLACE, STAGE_GENERIC, STAGE_COUNTED};
    case OP_END_LOAN:
        return (OpRule){2, SECOND_PLACE, STAGE_SPECIALISED, STAGE_COUNTED};
    case OP_WRITE:
        return (OpRule){2, FIRST_PLACE, STAGE_GENERIC, STAGE_COUNTED};
    case OP_SHARE:
        return (OpRule){1, FIRST_VALUE, STAGE_GENERIC, STAGE_FIRST_ORDER};
    case OP_DROP:
    case OP_FORGET:
    case OP_PIN:
        return (OpRule){1, FIRST_EITHER, STAGE_GENERIC, STAGE_FIRST_ORDER};
    case OP_UNSHARE:
        return (OpRule){1, FIRST_PLACE, STAGE_COUNTED, STAGE_COUNTED};
    case OP_RETAIN:
    case OP_RELEASE:
    case OP_IS_UNIQUE:
    case OP_DECREMENT:
    case OP_TOKEN:
    case OP_FREE:
    case OP_FIELD_ADDRESS:
        return (OpRule){1, FIRST_VALUE, STAGE_COUNTED, STAGE_COUNTED};
    case OP_REUSE:
        return (OpRule){ANY, FIRST_VALUE, STAGE_COUNTED, STAGE_COUNTED};
    }
    internal_error("corrupt operation %d", (int)op);
}

static bool check_shape(Verifier *verifier, const Instr *instr) {
    OpRule rule = rule_of(instr->op);
    CoreStage stage = verifier->program->stage;
    require(verifier, rule.first <= stage && stage <= rule.last, "it does not belong to this stage");
    require(verifier, rule.operands == ANY || rule.operands == (int)instr->args.len,
            "wrong number of operands");
    for (uint32_t i = 0; i < instr->args.len && rule.places != BY_CALLEE; i++) {
        if (i == 0 && rule.places == FIRST_EITHER) continue;
        bool wants_place = rule.places == (i == 0 ? FIRST_PLACE : SECOND_PLACE);
        require(verifier, is_place(verifier, &instr->args.items[i]) == wants_place,
                "a place stands for a value, or the reverse");
    }
    return !verifier->fault;
}

static void require_type(Verifier *verifier, const Type *actual, const Type *expected, const char *what) {
    if (actual == expected) return;
    NameList names = verifier->function->type_params;
    require(verifier, false,
            arena_format(verifier->scratch, "%s is %s, not %s", what,
                         type_show(verifier->scratch, actual, names),
                         expected ? type_show(verifier->scratch, expected, names) : "nothing"));
}

static void check_argument(Verifier *verifier, const Operand *arg, Mode mode, const Type *type) {
    require(verifier, is_place(verifier, arg) == (mode == MODE_INOUT),
            "an argument is passed in the wrong way");
    if (type) require_type(verifier, type_of(verifier, arg), type, "an argument");
}

static void check_callee(Verifier *verifier, const Instr *instr, const Type *result) {
    const Function *callee = instr->callee;
    const CoreProgram *program = verifier->program;
    bool is_present =
        callee && callee->id < program->functions.len && program->functions.items[callee->id] == callee;
    if (!require(verifier, is_present, "its callee is not in the program")) return;
    require(verifier, instr->type_args.len == callee->type_params.len, "wrong number of type arguments");
    require(verifier, program->stage == STAGE_GENERIC || callee->kind != FUNCTION_METHOD, "a method is left");
    require(verifier, (instr->op == OP_GLOBAL) == (callee->kind == FUNCTION_CONSTANT),
            "only a constant is a global");
    if (instr->op == OP_FUN_PTR) return;
    bool fits = instr->op == OP_CLOSURE ? instr->args.len < callee->params.len
                                        : instr->args.len == callee->params.len;
    if (!require(verifier, fits, "wrong number of arguments")) return;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Var *param = core_param(callee, i);
        check_argument(verifier, &instr->args.items[i], param->mode,
                       type_substitute(program->types, param->type, instr->type_args));
    }
    const Type *rest = core_function_type(program, callee, instr->args.len);
    require_type(verifier, result, type_substitute(program->types, rest, instr->type_args), "the result");
}

static void check_application(Verifier *verifier, const Instr *instr, const Type *result) {
    if (!require(verifier, instr->args.len >= 2, "it has no argument")) return;
    check_argument(verifier, &instr->args.items[0], MODE_BORROW, nullptr);
    const Type *type = type_of(verifier, &instr->args.items[0]);
    for (uint32_t i = 1; i < instr->args.len; i++, type = function_result(type)) {
        if (!require(verifier, type->kind == TYPE_FUNCTION, "it applies what is no function")) return;
        check_argument(verifier, &instr->args.items[i], type->mode, function_param(type));
    }
    require_type(verifier, result, type, "the result");
}

static void check_primitive(Verifier *verifier, const Instr *instr) {
    size_t arity = text_of(primitive_info(instr->primitive)->params).len;
    if (!require(verifier, instr->args.len == arity, "wrong number of arguments")) return;
    for (uint32_t i = 0; i < instr->args.len; i++)
        check_argument(verifier, &instr->args.items[i], core_argument_mode(verifier->function, instr, i),
                       nullptr);
}

static void check_construction(Verifier *verifier, const Instr *instr, const Type *type) {
    uint32_t first = instr->op == OP_REUSE ? 1 : 0;
    bool fits = type->kind == TYPE_DATA && instr->tag < type->data->constructors.len
                && type->data->constructors.items[instr->tag].fields.len + first == instr->args.len;
    if (!require(verifier, fits, "it does not fit the constructor")) return;
    for (uint32_t i = first; i < instr->args.len; i++)
        require_type(verifier, type_of(verifier, &instr->args.items[i]),
                     type_field(verifier->program->types, type, instr->tag, i - first), "a field");
}

static void check_part(Verifier *verifier, const Instr *instr, const Type *result) {
    const Type *whole = type_of(verifier, &instr->args.items[0]);
    Step step = {instr->op == OP_FIELD   ? STEP_FIELD
                 : instr->op == OP_INDEX ? STEP_INDEX
                                         : STEP_CUT,
                 instr->tag, instr->field};
    bool fits =
        step.kind == STEP_FIELD ? has_field(whole, step.tag, step.field) : type_element(whole) != nullptr;
    if (!require(verifier, fits, "its operand has no such part")) return;
    for (uint32_t i = 1; i < instr->args.len; i++)
        check_index(verifier, instr->args.items[i].var);
    require_type(verifier, result, core_step_type(verifier->program, whole, &step), "the result");
}

static void check_types(Verifier *verifier, const Instr *instr) {
    const Type *result = core_var_type(verifier->function, instr->result);
    const Operand *args = instr->args.items;
    switch (instr->op) {
    case OP_CONSTANT:
        if (require(verifier, instr->constant, "it has no constant"))
            require_type(verifier, result, instr->constant->type, "the result");
        break;
    case OP_COPY:
    case OP_SLOT:
    case OP_READ:
    case OP_SHARE:
        require_type(verifier, result, type_of(verifier, &args[0]), "the result");
        break;
    case OP_CONSTRUCT:
    case OP_REUSE:
        check_construction(verifier, instr, result);
        break;
    case OP_FIELD:
    case OP_INDEX:
    case OP_CUT:
        check_part(verifier, instr, result);
        break;
    case OP_ELEMENTS:
        VEC_EACH (arg, instr->args)
            require_type(verifier, type_of(verifier, arg), type_element(result), "an element");
        break;
    case OP_PRIMITIVE:
        check_primitive(verifier, instr);
        break;
    case OP_CALL:
    case OP_GLOBAL:
    case OP_CLOSURE:
    case OP_FUN_PTR:
    case OP_STATIC:
        check_callee(verifier, instr, result);
        break;
    case OP_APPLY:
        check_application(verifier, instr, result);
        break;
    case OP_WRITE:
        require_type(verifier, type_of(verifier, &args[1]), type_of(verifier, &args[0]), "the value");
        break;
    default:
        break;
    }
}

// Terminators

static void check_switch(Verifier *verifier, const Terminator *end) {
    const Type *type = type_of(verifier, &end->args.items[0]);
    Builtin builtin = type_builtin(type);
    bool is_data = type->kind == TYPE_DATA && builtin == BUILTIN_NONE;
    bool is_switchable = is_data || builtin == BUILTIN_INTEGER || builtin == BUILTIN_CHAR;
    if (!require(verifier, is_switchable && end->arms.len > 0, "nothing can switch on that")) return;
    Map keys = {};
    VEC_EACH (arm, end->arms) {
        require(verifier, arm->keys.len > 0 || arm == &VEC_LAST(end->arms), "the default is not last");
        require(verifier, core_block(verifier->function, arm->target)->params.len == 0,
                "an arm's target has parameters");
        require(verifier,
                (arm->weight.origin == WEIGHT_NONE) == (end->arms.items[0].weight.origin == WEIGHT_NONE),
                "only some arms have weights");
        VEC_EACH (key, arm->keys) {
            require(verifier, !map_get(&keys, *key), "two arms have one key");
            require(verifier, !is_data || *key < type->data->constructors.len, "a key is no constructor");
            map_put(verifier->scratch, &keys, *key, arm);
        }
    }
    // Later on, a switch may leave out what an earlier one has excluded.
    if (verifier->program->stage == STAGE_GENERIC && is_data && VEC_LAST(end->arms).keys.len > 0)
        require(verifier, keys.len == type->data->constructors.len, "a constructor has no arm");
}

static void check_end(Verifier *verifier, const Terminator *end) {
    if (end->kind == END_UNREACHABLE || !check_operands(verifier, end->args)) return;
    VEC_EACH (arg, end->args)
        require(verifier, !is_place(verifier, arg), "a terminator takes a place");
    VarList params =
        end->kind == END_JUMP ? core_block(verifier->function, end->target)->params : (VarList){};
    if (!require(verifier, end->args.len == (end->kind == END_JUMP ? params.len : 1),
                 "wrong number of operands"))
        return;
    for (uint32_t i = 0; i < params.len; i++)
        require_type(verifier, type_of(verifier, &end->args.items[i]),
                     core_var_type(verifier->function, params.items[i]), "an argument of the jump");
    if (end->kind == END_RETURN)
        require_type(verifier, type_of(verifier, &end->args.items[0]), verifier->function->result,
                     "what is returned");
    if (end->kind == END_SWITCH) check_switch(verifier, end);
}

static void check_block(Verifier *verifier, BlockId id) {
    const Block *block = core_block(verifier->function, id);
    verifier->here = (Site){id, 1};
    VEC_EACH (instr, block->instrs) {
        verifier->here.position++;
        verifier->instr = instr;
        if (check_operands(verifier, instr->args) && check_shape(verifier, instr))
            check_types(verifier, instr);
    }
    verifier->here.position++;
    verifier->instr = nullptr;
    check_end(verifier, &block->end);
}

static bool check_edges(Verifier *verifier) {
    const Function *function = verifier->function;
    require(verifier, core_block(function, 0)->params.len == 0, "the entry has parameters");
    for (BlockId id = 0; id < function->blocks.len; id++) {
        const Terminator *end = &core_block(function, id)->end;
        verifier->here.block = id;
        for (uint32_t i = 0; i < successor_count(end); i++)
            require(verifier, successor_at(end, i) > 0 && successor_at(end, i) < function->blocks.len,
                    "an edge leads to the entry or nowhere");
    }
    return !verifier->fault;
}

// The first fault, or null if there is none.
static const char *core_find_fault(const CoreProgram *program, Layouts *layouts, const Function *function) {
    Verifier verifier = {program, function, types_builtin(program->types)};
    if (function->blocks.len == 0 || !check_edges(&verifier)) return verifier.fault;
    verifier.scratch = arena_create();
    verifier.cfg = cfg_build(verifier.scratch, function);
    verifier.definitions = ARENA_ARRAY(verifier.scratch, Site, function->vars.len);
    define_all(&verifier);
    VEC_EACH (id, verifier.cfg.order)
        if (!verifier.fault) check_block(&verifier, *id);
    const char *fault =
        verifier.fault ? nullptr
                       : ownership_find_fault(verifier.scratch, program, layouts, function, &verifier.cfg);
    if (fault) verifier.fault = arena_format(program->context->arena, "%s", fault);
    arena_destroy(verifier.scratch);
    return verifier.fault;
}

void core_verify(const CoreProgram *program, const char *pass) {
    Arena *scratch = arena_create();
    Layouts *layouts = layouts_create(scratch, program->types, program->target);
    VEC_EACH (function, program->functions) {
        const char *fault = core_find_fault(program, layouts, *function);
        if (!fault) continue;
        Buffer text = {.arena = program->context->arena};
        core_print_function(&text, program, *function);
        internal_error("broken Core after %s: %s\n%s", pass, fault, buffer_text(&text).bytes);
    }
    arena_destroy(scratch);
}
