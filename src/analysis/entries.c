#include "analysis/entries.h"

#include "analysis/definitions.h"
#include "analysis/loops.h"
#include "analysis/place.h"
#include "core/build.h"

// How many operations deep two keys are compared.
enum { MAX_KEY_DEPTH = 6 };

typedef struct {
    Arena *arena;
    const CoreProgram *program;
    const Function *function;
    Cfg cfg;
    Definitions definitions;
    BlockId block;
    // By variable:
    CopiedEntry *entries; // What it holds, perhaps in a `Just`.
    BlockList *changes;   // Where it has been changed so far.
    uint32_t *known;      // Of an entry: how many of its collection's changes came before the lookup.
} Search;

static const Type *without_maybe(const Search *search, const Type *type) {
    bool is_maybe = type->kind == TYPE_DATA && type->data == search->program->source->items.maybe;
    return is_maybe ? type->args.items[0] : type;
}

static bool is_standard_call(const Instr *instr) {
    return instr->op == OP_CALL && instr->callee->definition && !instr->callee->is_lifted
           && instr->callee->definition->module->standard;
}

// As declared: of the parameter at that position, or past the last of the result.
static const Type *declared_type(const Instr *call, uint32_t position) {
    const Type *type = call->callee->definition->scheme.type;
    for (uint32_t i = 0; i < position && type->kind == TYPE_FUNCTION; i++)
        type = function_result(type);
    return position < call->args.len && type->kind == TYPE_FUNCTION ? function_param(type) : type;
}

static bool mentions(const Type *type, const Type *param) {
    VEC_EACH (arg, type->args)
        if (mentions(*arg, param)) return true;
    return type == param || type->kind == TYPE_FUNCTION;
}

// The read of the one argument that the call's result can come from, or null.
static const Instr *collection_of(const Search *search, const Instr *call) {
    const Type *param = without_maybe(search, declared_type(call, call->args.len));
    const Type *type = without_maybe(search, core_var_type(search->function, call->result));
    if (param->kind != TYPE_PARAM || !type_is_storage(type) || type_is_boxed(type)) return nullptr;
    uint32_t count = 0;
    VarId source = NO_VAR;
    for (uint32_t i = 0; i < call->args.len; i++)
        if (mentions(declared_type(call, i), param) && ++count) source = call->args.items[i].var;
    const Instr *read =
        count == 1 ? search->definitions.instr[definitions_original(&search->definitions, source)] : nullptr;
    return read && read->op == OP_READ ? read : nullptr;
}

static void pass_on(Search *search, VarId from, VarId to) {
    if (!search->entries[from].read) return;
    search->entries[to] = search->entries[from];
    search->known[to] = search->known[from];
}

static void note_change(Search *search, VarId var, const Instr *change) {
    CopiedEntry *entry = &search->entries[var];
    if (!entry->read || entry->change) return;
    entry->change = change;
    // The collection may have let go of it.
    BlockList changes = search->changes[entry->read->args.items[0].var];
    for (uint32_t i = search->known[var]; i < changes.len; i++)
        if (cfg_dominates(&search->cfg, changes.items[i], search->block)) *entry = (CopiedEntry){};
}

static void visit_call(Search *search, const Instr *call) {
    const LanguageItems *items = &search->program->source->items;
    const Definition *callee = call->callee->definition;
    if (callee == items->append || callee == items->text_begin || callee == items->text_end) {
        pass_on(search, call->args.items[0].var, call->result);
        note_change(search, call->result, call);
        return;
    }
    const Type *result = declared_type(call, call->args.len);
    for (uint32_t i = 0; result->kind == TYPE_PARAM && i < call->args.len; i++)
        if (without_maybe(search, declared_type(call, i)) == result)
            pass_on(search, call->args.items[i].var, call->result);
    const Instr *read = search->entries[call->result].read ? nullptr : collection_of(search, call);
    if (!read) return;
    search->entries[call->result] = (CopiedEntry){read, call};
    search->known[call->result] = search->changes[read->args.items[0].var].len;
}

// Unlike definitions_agree, this takes calls and reads to give the same again: a note needs no proof.
static bool are_written_alike(const Search *search, VarId left, VarId right, uint32_t depth) {
    const Definitions *definitions = &search->definitions;
    left = definitions_original(definitions, left);
    right = definitions_original(definitions, right);
    if (left == right || definitions_agree(definitions, left, right)) return true;
    const Instr *one = definitions->instr[left], *other = definitions->instr[right];
    if (!one || !other || depth == MAX_KEY_DEPTH || one->op != other->op || one->op == OP_SLOT) return false;
    if (one->op == OP_CONSTANT)
        return one->constant->kind == CONSTANT_TEXT && other->constant->kind == CONSTANT_TEXT
               && text_equal(one->constant->value.text, other->constant->value.text);
    if (one->op == OP_READ)
        return one->args.items[0].steps.len == other->args.items[0].steps.len
               && place_holds(definitions, &one->args.items[0], &other->args.items[0]);
    if (one->callee != other->callee || one->primitive != other->primitive || one->tag != other->tag
        || one->field != other->field || one->args.len != other->args.len)
        return false;
    for (uint32_t i = 0; i < one->args.len; i++)
        if (!are_written_alike(search, one->args.items[i].var, other->args.items[i].var, depth + 1))
            return false;
    return true;
}

static bool is_given(const Search *search, const Instr *store, VarId key) {
    VEC_EACH (arg, store->args) {
        if (are_written_alike(search, arg->var, key, 0)) return true;
        VEC_EACH (step, arg->steps)
            if (step->kind == STEP_INDEX && are_written_alike(search, step->index, key, 0)) return true;
    }
    return false;
}

// Under another key the changed value is a new entry beside the old, and must be a copy.
static bool has_same_key(const Search *search, const CopiedEntry *entry) {
    VEC_EACH (arg, entry->lookup->args)
        if (definitions_original(&search->definitions, arg->var) != entry->read->result
            && !is_given(search, entry->store, arg->var))
            return false;
    return true;
}

// The changed entry that the instruction puts back where it came from.
static CopiedEntry stored_by(const Search *search, const Instr *instr, const Operand *place) {
    VEC_EACH (arg, instr->args) {
        CopiedEntry entry = search->entries[arg->var];
        entry.store = instr;
        if (entry.change && place_holds(&search->definitions, &entry.read->args.items[0], place)
            && has_same_key(search, &entry))
            return entry;
    }
    return (CopiedEntry){};
}

static CopiedEntry visit_instr(Search *search, const Instr *instr) {
    CopiedEntry stored = {};
    if (instr->op == OP_COPY || instr->op == OP_FIELD || instr->op == OP_SLOT
        || (instr->op == OP_READ && instr->args.items[0].steps.len == 0))
        pass_on(search, instr->args.items[0].var, instr->result);
    if (is_standard_call(instr) && instr->args.len > 0) visit_call(search, instr);
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *place = &instr->args.items[i];
        if (!changes_place(search->function, instr, i)) continue;
        if (!stored.store) stored = stored_by(search, instr, place);
        if (instr->op == OP_WRITE && place->steps.len == 0) {
            search->entries[place->var] = (CopiedEntry){};
            pass_on(search, instr->args.items[1].var, place->var);
        } else {
            note_change(search, place->var, instr);
        }
        VEC_PUSH(search->arena, &search->changes[place->var], search->block);
    }
    return stored;
}

CopiedEntryList copied_entries_find(Arena *arena, const CoreProgram *program, const Function *function) {
    Cfg cfg = cfg_build(arena, function);
    Loops loops = loops_build(arena, function, &cfg);
    Search search = {arena,
                     program,
                     function,
                     cfg,
                     definitions_locate(arena, function),
                     0,
                     ARENA_ARRAY(arena, CopiedEntry, function->vars.len),
                     ARENA_ARRAY(arena, BlockList, function->vars.len),
                     ARENA_ARRAY(arena, uint32_t, function->vars.len)};
    CopiedEntryList found = {};
    VEC_EACH (id, cfg.order) {
        const Block *block = core_block(function, *id);
        if (loops.innermost[*id] == NO_BLOCK) continue;
        search.block = *id;
        VEC_EACH (instr, block->instrs) {
            CopiedEntry entry = visit_instr(&search, instr);
            if (entry.store) VEC_PUSH(arena, &found, entry);
        }
        for (uint32_t i = 0; block->end.kind == END_JUMP && i < block->end.args.len; i++)
            pass_on(&search, block->end.args.items[i].var,
                    core_block(function, block->end.target)->params.items[i]);
    }
    return found;
}
