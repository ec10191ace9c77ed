#include "core/traits.h"

#include "types/instance.h"

// A data type can hold itself at ever larger types. Past this many, its arguments stand for its fields.
enum { MAX_EXPANSIONS = 256 };

typedef enum { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES } Answer;

typedef struct Question Question;

struct Question {
    bool (*is_wanted)(const Traits *traits, const Question *question, const Type *type);
    const Type *part;
    Map answers; // By Type.id.
};

struct Traits {
    Arena *arena;
    const Program *source;
    Question movable, move_only, droppable, raw, function, bound, fixed, refined, cell;
    Map holders, watchers; // To a Question, from its part.
};

typedef struct {
    Traits *traits;
    Question *question;
    Map seen, expansions;
    TypeList visited;
} Search;

static Answer answer_of(const Question *question, const Type *type) {
    return (Answer)(uintptr_t)map_get(&question->answers, type->id);
}

static void remember(Search *search, const Type *type, Answer answer) {
    map_put(search->traits->arena, &search->question->answers, type->id, (void *)(uintptr_t)answer);
}

static bool may_expand(Search *search, const Type *type) {
    if (type->kind != TYPE_DATA || type->data->builtin || type->data->broken
        || type->args.len < type->data->params.len)
        return false;
    uintptr_t count = (uintptr_t)map_get(&search->expansions, map_key(type->data)) + 1;
    map_put(search->traits->arena, &search->expansions, map_key(type->data), (void *)count);
    return count <= MAX_EXPANSIONS;
}

static bool reaches(Search *search, const Type *type);

static bool reaches_within(Search *search, const Type *type) {
    Builtin builtin = type_builtin(type);
    if (type->kind == TYPE_FUNCTION || builtin == BUILTIN_RAW_PTR || builtin == BUILTIN_FUN_PTR) return false;
    if (!may_expand(search, type)) {
        VEC_EACH (arg, type->args)
            if (reaches(search, *arg)) return true;
        return false;
    }
    VEC_EACH (constructor, type->data->constructors)
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            if (reaches(search, type_field(search->traits->source->types, type, constructor->tag, i)))
                return true;
    return false;
}

static bool reaches(Search *search, const Type *type) {
    Answer known = answer_of(search->question, type);
    if (known != ANSWER_UNKNOWN || map_get(&search->seen, type->id)) return known == ANSWER_YES;
    map_put(search->traits->arena, &search->seen, type->id, type);
    VEC_PUSH(search->traits->arena, &search->visited, type);
    bool found =
        search->question->is_wanted(search->traits, search->question, type) || reaches_within(search, type);
    if (found) remember(search, type, ANSWER_YES);
    return found;
}

// Within a cycle a type may seem to hold nothing, so only a search that finds nothing at all can tell.
static bool ask(Traits *traits, Question *question, const Type *type) {
    Answer known = answer_of(question, type);
    if (known != ANSWER_UNKNOWN) return known == ANSWER_YES;
    Search search = {traits, question};
    if (reaches(&search, type)) return true;
    VEC_EACH (visited, search.visited)
        remember(&search, *visited, ANSWER_NO);
    return false;
}

static bool is_unique(const Traits *, const Question *, const Type *type) {
    return type->kind == TYPE_DATA && type->data->is_unique;
}

static bool is_text(const Traits *traits, const Type *type) {
    const BuiltinTypes *builtin = types_builtin(traits->source->types);
    return type == builtin->string || type == builtin->bytes;
}

static bool is_movable(const Traits *, const Question *, const Type *type) {
    if (type->kind != TYPE_DATA) return type->kind == TYPE_FUNCTION || type->kind == TYPE_PARAM;
    Builtin builtin = type->data->builtin;
    return type->data->is_unique || type->data->boxed || builtin == BUILTIN_STRING || builtin == BUILTIN_ARRAY
           || builtin == BUILTIN_SLICE || builtin == BUILTIN_CELL;
}

static bool has_release(const Traits *traits, const Question *, const Type *type) {
    return type_release(traits->source, type).definition;
}

static bool is_raw(const Traits *, const Question *, const Type *type) {
    return type_builtin(type) == BUILTIN_RAW_PTR || type_builtin(type) == BUILTIN_OPAQUE;
}

static bool is_function(const Traits *, const Question *, const Type *type) {
    return type->kind == TYPE_FUNCTION;
}

static bool is_fixed(const Traits *, const Question *, const Type *type) {
    return type_builtin(type) == BUILTIN_FIXED;
}

static bool is_plain_cell(const Traits *, const Question *, const Type *type) {
    return type_builtin(type) == BUILTIN_CELL && !type->data->is_synchronised;
}

static bool is_refined(const Traits *, const Question *, const Type *type) {
    return type->kind == TYPE_DATA && type->data->is_refined;
}

static bool is_bound(const Traits *traits, const Question *question, const Type *type) {
    return type->kind == TYPE_FUNCTION || type_builtin(type) == BUILTIN_SLICE
           || type_builtin(type) == BUILTIN_CAPABILITY || is_unique(traits, question, type);
}

static bool shares_storage(const Traits *traits, const Question *question, const Type *type) {
    const Type *part = question->part;
    if (type == part || type->kind == TYPE_FUNCTION || (is_text(traits, type) && is_text(traits, part)))
        return true;
    // An array is frozen, and bytes become a string, without a copy.
    if (type_builtin(part) != BUILTIN_ARRAY) return false;
    return type_builtin(type) == BUILTIN_SLICE
               ? type_element(type) == type_element(part)
               : is_text(traits, type) && type_element(part) == types_builtin(traits->source->types)->u8;
}

Traits *traits_create(Arena *arena, const Program *source) {
    return ARENA_NEW(arena, Traits, arena, source, {is_movable}, {is_unique}, {has_release}, {is_raw},
                     {is_function}, {is_bound}, {is_fixed}, {is_refined}, {is_plain_cell});
}

bool declares_move_only(const Program *source) {
    VEC_EACH (module, source->modules)
        VEC_EACH (data, (*module)->data)
            if ((*data)->is_unique) return true;
    return false;
}

bool type_is_movable(Traits *traits, const Type *type) {
    return ask(traits, &traits->movable, type);
}

bool type_is_move_only(Traits *traits, const Type *type) {
    return ask(traits, &traits->move_only, type);
}

bool type_needs_drop(Traits *traits, const Type *type) {
    return ask(traits, &traits->droppable, type);
}

bool type_holds_raw_pointer(Traits *traits, const Type *type) {
    return ask(traits, &traits->raw, type);
}

bool type_holds_function(Traits *traits, const Type *type) {
    return ask(traits, &traits->function, type);
}

bool type_holds_fixed(Traits *traits, const Type *type) {
    return ask(traits, &traits->fixed, type);
}

bool type_holds_refined(Traits *traits, const Type *type) {
    return ask(traits, &traits->refined, type);
}

bool type_holds_cell(Traits *traits, const Type *type) {
    return ask(traits, &traits->cell, type);
}

bool type_is_plain_data(Traits *traits, const Type *type) {
    return !ask(traits, &traits->bound, type);
}

bool type_may_hold(Traits *traits, const Type *type, const Type *part) {
    Question *question = map_get(&traits->holders, part->id);
    if (!question) question = ARENA_NEW(traits->arena, Question, shares_storage, part);
    map_put(traits->arena, &traits->holders, part->id, question);
    return ask(traits, question, type);
}

static bool releases_holder(const Traits *traits, const Question *question, const Type *type) {
    return has_release(traits, question, type) && type_may_hold((Traits *)traits, type, question->part);
}

bool type_drop_may_see(Traits *traits, const Type *type, const Type *part) {
    Question *question = map_get(&traits->watchers, part->id);
    if (!question) question = ARENA_NEW(traits->arena, Question, releases_holder, part);
    map_put(traits->arena, &traits->watchers, part->id, question);
    return ask(traits, question, type);
}

Reference type_release(const Program *source, const Type *type) {
    TypeList instance_args = {};
    if (type->kind != TYPE_DATA || !type->data->is_unique || type->args.len < type->data->params.len
        || !instance_find(source->types, source->items.drop, TYPE_LIST(type), &instance_args))
        return (Reference){};
    TypeList args = type_list_copy(source->context->arena, TYPE_LIST(type));
    return instance_resolve(source->types, (Reference){source->items.release, args});
}
