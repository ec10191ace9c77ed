#include "opt/witness.h"

#include "types/hidden.h"

static const Type *marked_as(Witnesses *all, const Type *hidden, uint32_t mark) {
    const DataDecl *original = hidden->data->opened ? hidden->data->opened : hidden->data;
    uint64_t key = map_key_pair(type_data(all->program->types, original, (TypeList){})->id, mark);
    DataDecl *copy = map_get(&all->copies, key);
    if (!copy) {
        copy = arena_copy(all->program->context->arena, original, sizeof *original);
        copy->opened = original;
        copy->birth = mark;
        map_put(all->scratch, &all->copies, key, copy);
    }
    return type_data(all->program->types, copy, hidden->args);
}

static const Type *unmark(void *types, const Type *type) {
    if (!type->has_opened) return type;
    if (type->data && type->data->opened) type = type_data(types, type->data->opened, type->args);
    return type_map_args(types, type, unmark, types);
}

const Type *without_marks(Types *types, const Type *type) {
    return unmark(types, type);
}

typedef struct {
    Witnesses *all;
    VarList vars;
    uint32_t next;
} Marking;

static const Type *number(void *user, const Type *type) {
    Marking *marking = user;
    if (!type->has_opened) return type;
    if (type->data && type->data->opened) {
        uint32_t position = 0;
        while (position < marking->vars.len && marking->vars.items[position] != type->data->birth)
            position++;
        if (position == marking->vars.len) VEC_PUSH(marking->all->scratch, &marking->vars, type->data->birth);
        type = marked_as(marking->all, type, position + 1);
    }
    return type_map_args(marking->all->program->types, type, number, user);
}

static const Type *by_parameter(void *user, const Type *type) {
    const Marking *marking = user;
    if (!type->has_opened) return type;
    if (type->data && type->data->opened)
        type = marked_as(marking->all, type, marking->vars.items[type->data->birth - 1]);
    return type_map_args(marking->all->program->types, type, by_parameter, user);
}

// In the order of PRIM_WITNESS. Those of erased calls may come before them.
static const Type *by_announcement(void *user, const Type *type) {
    Marking *marking = user;
    if (!type->has_hidden) return type;
    if (type_needs_witness(type)) type = marked_as(marking->all, type, marking->vars.items[marking->next++]);
    return type_map_args(marking->all->program->types, type, by_announcement, user);
}

static TypeList mapped(Witnesses *all, TypeList types, const Type *(*map)(void *, const Type *), void *user) {
    types = type_list_copy(all->program->context->arena, types);
    VEC_EACH (type, types)
        *type = map(user, *type);
    return types;
}

Passed witnesses_passed(Witnesses *all, const Function *callee, TypeList marked) {
    bool has_marks = false;
    VEC_EACH (type, marked)
        has_marks |= (*type)->has_opened;
    if (!has_marks) return (Passed){marked, marked};
    TypeList plain = mapped(all, marked, unmark, all->program->types);
    if (!function_takes_witnesses(callee)) return (Passed){plain, plain};
    Marking marking = {all};
    TypeList numbered = mapped(all, marked, number, &marking);
    return (Passed){numbered, plain, marking.vars};
}

static VarList add_params(Witnesses *all, Function *clone, uint32_t count) {
    if (count == 0) return (VarList){};
    VarList own = clone->params;
    clone->params = (VarList){};
    for (uint32_t i = 0; i < count; i++)
        core_add_param(all->program, clone,
                       (Var){.type = types_builtin(all->program->types)->integer, .span = clone->span});
    VEC_EACH (param, own)
        VEC_PUSH(all->program->context->arena, &clone->params, *param);
    clone->capture_count += count;
    if (clone->kind == FUNCTION_CONSTANT) clone->kind = FUNCTION_BODY;
    return (VarList){clone->params.items, count};
}

void witnesses_receive(Witnesses *all, Function *clone, Passed passed, bool is_open) {
    CoreProgram *program = all->program;
    if (program->source->hidden.len == 0) return;
    Marking params = {all, add_params(all, clone, passed.vars.len)}, announced = {all};
    TypeList own = mapped(all, passed.numbered, by_parameter, &params);
    VEC_EACH (block, clone->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_WITNESS) {
                VEC_PUSH(all->scratch, &announced.vars, instr->args.items[0].var);
                *instr = (Instr){OP_CONSTANT, instr->result, instr->span,
                                 .constant = constant_tag(program, types_builtin(program->types)->unit, 0)};
                continue;
            }
            uint32_t count = types_count_witnesses(instr->type_args), given = announced.vars.len;
            if (!is_open && instr->callee && instr->op != OP_FUN_PTR
                && function_takes_witnesses(instr->callee) && count <= given) {
                announced.next = given - count;
                instr->type_args = mapped(all, instr->type_args, by_announcement, &announced);
                VEC_EACH (type, instr->type_args)
                    *type = type_substitute(program->types, *type, own);
            }
            announced.vars.len = 0;
        }
}
