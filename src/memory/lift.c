#include "memory/lift.h"

#include "analysis/place.h"
#include "memory/uses.h"

// How many instructions are searched for the write, and how many values make up a stand-in.
enum { SEARCH_LIMIT = 400, STAND_IN_LIMIT = 32 };

typedef struct {
    Arena *arena;
    Builder builder;
    Layouts *layouts;
    Paths paths;
    Definitions definitions;
    bool *is_passed_on;    // By VarId: it, or a part of it, goes to something that could use its count.
    uint32_t *seen, stamp; // By BlockId.
} Lifting;

typedef enum { PLACES_APART, PLACES_OVERLAP, PLACES_EQUAL } Overlap;

static Path *path_of(Lifting *lifting, const Operand *place) {
    Path *path = path_root(&lifting->paths, place->var, nullptr);
    VEC_EACH (step, place->steps)
        path = path_step(&lifting->paths, path, step, nullptr);
    return path;
}

static bool have_same_indices(const Operand *left, const Operand *right) {
    for (uint32_t i = 0; i < left->steps.len; i++)
        if (left->steps.items[i].index != right->steps.items[i].index) return false;
    return true;
}

// Equal only if it writes the place.
static Overlap touches(Lifting *lifting, const Instr *instr, const Operand *place) {
    VEC_EACH (operand, instr->args) {
        if (operand->var != place->var) continue;
        const Path *touched = path_of(lifting, operand), *path = path_of(lifting, place);
        if (instr->op == OP_WRITE && touched == path && have_same_indices(operand, place))
            return PLACES_EQUAL;
        if (paths_overlap(touched, path)) return PLACES_OVERLAP;
    }
    return PLACES_APART;
}

// Whether every path from the read that goes on at all writes its place before it does anything else with it.
static bool is_replaced(Lifting *lifting, BlockId start, uint32_t index) {
    const Function *function = lifting->builder.function;
    const Operand *place = &core_block(function, start)->instrs.items[index].args.items[0];
    BlockList pending = {};
    uint32_t steps = 0, writes = 0;
    lifting->stamp++;
    VEC_PUSH(lifting->arena, &pending, start);
    for (uint32_t next = index + 1; pending.len; next = 0) {
        const Block *block = core_block(function, VEC_POP(&pending));
        Overlap overlap = PLACES_APART;
        for (; next < block->instrs.len && overlap == PLACES_APART && steps < SEARCH_LIMIT; next++, steps++)
            overlap = touches(lifting, &block->instrs.items[next], place);
        writes += overlap == PLACES_EQUAL;
        if (overlap == PLACES_EQUAL) continue;
        if (overlap == PLACES_OVERLAP || ++steps >= SEARCH_LIMIT || block->end.kind == END_RETURN)
            return false;
        for (uint32_t i = 0; i < successor_count(&block->end); i++) {
            BlockId successor = successor_at(&block->end, i);
            // Going round a loop that holds the read could give an index another value.
            if (successor <= start) return false;
            if (lifting->seen[successor] != lifting->stamp) VEC_PUSH(lifting->arena, &pending, successor);
            lifting->seen[successor] = lifting->stamp;
        }
    }
    return writes > 0;
}

static uint32_t empty_constructor(const Type *type) {
    for (uint32_t tag = 0; tag < type->data->constructors.len; tag++)
        if (type_field_count(type, tag) == 0) return tag;
    return NO_TAG;
}

static bool has_stand_in(const Lifting *lifting, const Type *type, uint32_t *size) {
    if (++*size > STAND_IN_LIMIT) return false;
    if (type_has_buffer(type) || !layout_of(lifting->layouts, type)->counted) return true;
    if (type_builtin(type) != BUILTIN_NONE) return false;
    if (empty_constructor(type) != NO_TAG) return true;
    if (type_is_boxed(type) || only_tag(type) == NO_TAG) return false;
    for (uint32_t i = 0; i < type_field_count(type, 0); i++)
        if (!has_stand_in(lifting, type_field(lifting->builder.program->types, type, 0, i), size))
            return false;
    return true;
}

// A value of the type that is safe to release.
static VarId build_stand_in(Lifting *lifting, const Type *type) {
    Builder *builder = &lifting->builder;
    CoreProgram *program = builder->program;
    if (!layout_of(lifting->layouts, type)->counted)
        return build_constant(builder, constant_undefined(program, type));
    if (type_builtin(type) == BUILTIN_ARRAY)
        return build_primitive(builder, PRIM_ARRAY_EMPTY, type_element(type), type, (VarList){});
    if (type_has_buffer(type)) {
        ConstantKind kind = type_element(type) ? CONSTANT_ELEMENTS : CONSTANT_TEXT;
        return build_constant(builder, ARENA_NEW(program->context->arena, Constant, .kind = kind,
                                                 .type = type, .value.text = text_of("")));
    }
    if (empty_constructor(type) != NO_TAG)
        return build_constant(builder, constant_tag(program, type, empty_constructor(type)));
    VarList fields = {};
    for (uint32_t i = 0; i < type_field_count(type, 0); i++)
        VEC_PUSH(lifting->arena, &fields, build_stand_in(lifting, type_field(program->types, type, 0, i)));
    return build_construct(builder, type, 0, fields);
}

static bool is_liftable(Lifting *lifting, BlockId block, uint32_t index) {
    const Function *function = lifting->builder.function;
    const Instr *read = &core_block(function, block)->instrs.items[index];
    if (read->op != OP_READ || read->args.items[0].steps.len == 0 || !lifting->is_passed_on[read->result])
        return false;
    const Instr *slot = lifting->definitions.instr[first_operand(read)];
    const Type *type = core_var_type(function, read->result);
    return !(slot && slot->op == OP_STATIC) && layout_of(lifting->layouts, type)->counted
           && has_stand_in(lifting, type, &(uint32_t){0}) && is_replaced(lifting, block, index);
}

static void build_lift(Lifting *lifting, Instr read) {
    Arena *arena = lifting->builder.program->context->arena;
    const Type *type = core_var_type(lifting->builder.function, read.result);
    lifting->builder.span = read.span;
    VEC_UNSHARE(arena, &read.args);
    VEC_PUSH(arena, &read.args, core_operand(build_stand_in(lifting, type), read.span));
    read.op = OP_PRIMITIVE;
    read.primitive = PRIM_EXCHANGE;
    read.type_args = type_list_copy(arena, TYPE_LIST(type));
    build_append(&lifting->builder, read);
}

static void lift_in_block(Lifting *lifting, BlockId id) {
    InstrList instrs = core_block(lifting->builder.function, id)->instrs;
    Vec(uint32_t) lifted = {};
    for (uint32_t i = 0; i < instrs.len; i++)
        if (is_liftable(lifting, id, i)) VEC_PUSH(lifting->arena, &lifted, i);
    if (lifted.len == 0) return;
    lifting->builder.block = id;
    builder_take_instrs(&lifting->builder);
    for (uint32_t i = 0, next = 0; i < instrs.len; i++) {
        if (next < lifted.len && lifted.items[next] == i) {
            build_lift(lifting, instrs.items[i]);
            next++;
        } else {
            build_append(&lifting->builder, instrs.items[i]);
        }
    }
}

static void find_passed_on(const Lifting *lifting, const Block *block) {
    const Function *function = lifting->builder.function;
    VEC_EACH (operand, block->end.args)
        lifting->is_passed_on[operand->var] = true;
    for (uint32_t i = block->instrs.len; i-- > 0;) {
        const Instr *instr = &block->instrs.items[i];
        bool passes_on = part_of(lifting->builder.program, function, instr) == PART_NONE
                             ? instr->op == OP_CALL
                             : lifting->is_passed_on[instr->result];
        for (uint32_t j = 0; j < instr->args.len; j++)
            lifting->is_passed_on[instr->args.items[j].var] |= passes_on || use_of(instr, j) == USE_CONSUME;
    }
}

void lift_replaced_values(CoreProgram *program, Layouts *layouts, Function *function) {
    Arena *arena = arena_create();
    Lifting lifting = {
        .arena = arena,
        .builder = {.program = program, .function = function},
        .layouts = layouts,
        .paths = {arena, program},
        .definitions = definitions_locate(arena, function),
        .is_passed_on = ARENA_ARRAY(arena, bool, function->vars.len),
        .seen = ARENA_ARRAY(arena, uint32_t, function->blocks.len),
    };
    for (BlockId id = function->blocks.len; id-- > 0;)
        find_passed_on(&lifting, core_block(function, id));
    for (BlockId id = 0; id < function->blocks.len; id++)
        lift_in_block(&lifting, id);
    arena_destroy(arena);
}
