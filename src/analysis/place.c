#include "analysis/place.h"

#include "core/build.h"

static Path *add_path(Paths *paths, Path path) {
    path.id = paths->count++;
    return arena_copy(paths->arena, &path, sizeof path);
}

static Path *root_at(Paths *paths, uint64_t key, Path root) {
    Path *known = map_get(&paths->roots, key);
    if (!known) map_put(paths->arena, &paths->roots, key, known = add_path(paths, root));
    return known;
}

Path *path_root(Paths *paths, VarId var, const Type *type) {
    return root_at(paths, var, (Path){.var = var, .type = type});
}

Path *path_static(Paths *paths, const Function *variable, VarId mention) {
    return root_at(paths, map_key_pair(1, variable->id),
                   (Path){.var = mention, .variable = variable, .type = variable->result});
}

static const Type *part_type(const Paths *paths, const Type *whole, PathKind kind, uint32_t tag,
                             uint64_t index) {
    if (!whole || kind == PATH_ANYWHERE) return nullptr;
    return kind == PATH_FIELD ? type_field(paths->program->types, whole, tag, (uint32_t)index)
                              : type_element(whole);
}

static Path *child_of(Paths *paths, Path *whole, PathKind kind, uint32_t tag, uint64_t index) {
    if (whole->kind == PATH_ANYWHERE) return whole;
    uint64_t key = hash_combine(hash_combine(map_key_pair(whole->id, tag), kind), index);
    Path *child;
    for (; (child = map_get(&paths->steps, key)); key++)
        if (child->parent == whole && child->kind == kind && child->tag == tag && child->index == index)
            return child;
    child = add_path(paths, (Path){kind, tag, index, whole, whole->var, whole->variable,
                                   part_type(paths, whole->type, kind, tag, index), whole->depth + 1,
                                   .within_element = whole->within_element || kind != PATH_FIELD});
    map_put(paths->arena, &paths->steps, key, child);
    VEC_PUSH(paths->arena, &whole->children, child);
    return child;
}

Path *path_field(Paths *paths, Path *whole, uint32_t tag, uint32_t field) {
    return child_of(paths, whole, PATH_FIELD, tag, field);
}

Path *path_element(Paths *paths, Path *whole) {
    return child_of(paths, whole, PATH_ELEMENT, 0, 0);
}

Path *path_anywhere(Paths *paths, Path *whole) {
    return child_of(paths, whole, PATH_ANYWHERE, 0, 0);
}

Path *path_step(Paths *paths, Path *whole, const Step *step, const Instr *index) {
    if (step->kind == STEP_FIELD) return path_field(paths, whole, step->tag, step->field);
    if (step->kind == STEP_CUT || !index || index->op != OP_CONSTANT) return path_element(paths, whole);
    return child_of(paths, whole, PATH_LITERAL, 0, index->constant->value.bits);
}

Path *path_move(Paths *paths, const Path *path, const Path *from, Path *to) {
    if (path->depth == from->depth) return to;
    return child_of(paths, path_move(paths, path->parent, from, to), path->kind, path->tag, path->index);
}

const Path *path_prefix(const Path *path, uint32_t depth) {
    while (path->depth > depth)
        path = path->parent;
    return path;
}

static bool steps_may_agree(const Path *left, const Path *right) {
    if (left->kind >= PATH_ELEMENT || right->kind >= PATH_ELEMENT) return true;
    return left->tag == right->tag && left->index == right->index;
}

bool paths_overlap(const Path *left, const Path *right) {
    if (left->variable != right->variable || (!left->variable && left->var != right->var)) return false;
    left = path_prefix(left, right->depth);
    for (right = path_prefix(right, left->depth); left != right && left->parent;
         left = left->parent, right = right->parent)
        if (!steps_may_agree(left, right)) return false;
    return true;
}

bool path_contains(const Path *outer, const Path *inner) {
    return (outer->depth <= inner->depth || inner->kind == PATH_ANYWHERE) && paths_overlap(outer, inner);
}

bool type_is_storage(const Type *type) {
    Builtin builtin = type_builtin(type);
    return builtin == BUILTIN_ARRAY || builtin == BUILTIN_SLICE || builtin == BUILTIN_STRING
           || type_is_boxed(type);
}

bool changes_place(const Function *function, const Instr *instr, uint32_t index) {
    Op op = instr->op;
    return (op == OP_WRITE || op == OP_CALL || op == OP_APPLY || op == OP_PRIMITIVE || op == OP_UNSHARE)
           && core_var(function, instr->args.items[index].var)->is_slot;
}

bool changes_buffer(const Instr *instr) {
    return instr->op == OP_PRIMITIVE && primitive_info(instr->primitive)->params[0] == 'i'
           && instr->primitive != PRIM_EXCHANGE && instr->primitive != PRIM_RAW_ADDRESS
           && instr->primitive != PRIM_ARRAY_TAKE && instr->primitive != PRIM_SLICE_INITIALISE;
}

// A cut is exclusive once what it is cut from is.
bool write_needs_exclusive(const Instr *instr, const Operand *place, uint32_t depth, const Type *type) {
    if (depth < place->exclusive) return false;
    if (depth < place->steps.len) return type_is_storage(type);
    if (type_builtin(type) == BUILTIN_ARRAY)
        return instr->op == OP_CALL || instr->op == OP_APPLY || changes_buffer(instr);
    return type_builtin(type) == BUILTIN_SLICE && core_overwrites_slice(instr) && !operand_cut(place);
}
