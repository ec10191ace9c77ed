#include "types/interface/surface.h"

#include "syntax/macro.h"
#include "types/assertion.h"
#include "types/checker.h"
#include "types/contract.h"
#include "types/hidden.h"
#include "types/instance.h"

#include <inttypes.h>
#include <string.h>

enum { LETTERS = 26 };

typedef struct {
    Surface surface;
    Program *program;
    const Module *module;
    Buffer text;   // Of the row that is being written.
    Map mentioned; // The module's own types and signatures that have rows, or wait for them.
    Vec(const DataDecl *) waiting_data;
    Vec(const Class *) waiting_classes;
} Writer;

static void end_row(Writer *writer, const char *kind, const char *name, bool travels) {
    VEC_PUSH(writer->surface.arena, &writer->surface.rows,
             (SurfaceRow){kind, name, buffer_text(&writer->text).bytes, travels});
    writer->text = (Buffer){.arena = writer->surface.arena};
}

static void say(Writer *writer, const char *text) {
    buffer_string(&writer->text, text);
}

// A private declaration belongs to the surface from the moment that a row mentions it.
static bool is_first_mention(Writer *writer, const Module *owner, const void *declaration) {
    if (owner != writer->module || map_get(&writer->mentioned, map_key(declaration))) return false;
    map_put(writer->surface.arena, &writer->mentioned, map_key(declaration), declaration);
    return true;
}

static void mention_data(Writer *writer, const DataDecl *data) {
    if (is_first_mention(writer, data->module, data))
        VEC_PUSH(writer->surface.arena, &writer->waiting_data, data);
}

static void mention_class(Writer *writer, const Class *class) {
    if (is_first_mention(writer, class->module, class))
        VEC_PUSH(writer->surface.arena, &writer->waiting_classes, class);
}

// Types

// Only the library's names are bare, so no two declarations read alike.
static void write_name(Writer *writer, const Module *owner, Symbol name) {
    if (owner && !owner->standard) buffer_format(&writer->text, "%s.", owner->name->text);
    say(writer, name->text);
}

// Variables are lettered in order, so renaming one changes nothing.
static void write_variable(Writer *writer, uint64_t index) {
    if (index < LETTERS)
        buffer_byte(&writer->text, (char)('a' + index));
    else
        buffer_format(&writer->text, "t%" PRIu64, index);
}

static void write_type(Writer *writer, const Type *type, bool is_argument);

static void write_types(Writer *writer, TypeList types, const char *separator, bool are_arguments) {
    VEC_EACH (type, types) {
        if (type != types.items) say(writer, separator);
        write_type(writer, *type, are_arguments);
    }
}

static void write_result(Writer *writer, const Type *type, const Type *effect) {
    say(writer, effect_prefix(effect));
    write_type(writer, type, effect->has_io);
}

static void write_function(Writer *writer, const Type *type) {
    static const char *const MODES[] = {
        [MODE_BORROW] = "", [MODE_REF] = "Ref r ", [MODE_INOUT] = "inout ", [MODE_SINK] = "sink "};
    say(writer, MODES[type->mode]);
    write_type(writer, function_param(type),
               type->mode == MODE_REF || function_param(type)->kind == TYPE_FUNCTION);
    say(writer, " -> ");
    write_result(writer, function_result(type), function_effect(type));
}

static void write_type(Writer *writer, const Type *type, bool is_argument) {
    bool is_tuple = type->data && type->data->is_tuple && type->args.len == type->data->params.len;
    bool bracketed = is_tuple || (is_argument && type->args.len);
    if (bracketed) say(writer, "(");
    if (type->kind == TYPE_PARAM) write_variable(writer, type->index);
    if (type->kind == TYPE_NUMBER) buffer_format(&writer->text, "%" PRIu64, type->index);
    if (type_is_hidden(type)) {
        uint32_t index = 0;
        while (type->data->hider->hidden.items[index] != type->data)
            index++;
        buffer_format(&writer->text, "hidden/%u%s", index, type->args.len ? " " : "");
    } else if (type->kind == TYPE_DATA && !is_tuple) {
        mention_data(writer, type->data);
        write_name(writer, type->data->module, type->data->name);
        if (type->args.len) say(writer, " ");
    }
    if (type->kind == TYPE_FUNCTION)
        write_function(writer, type);
    else
        write_types(writer, type->args, is_tuple ? ", " : " ", !is_tuple);
    if (bracketed) say(writer, ")");
}

static void write_constraint(Writer *writer, Constraint constraint) {
    mention_class(writer, constraint.class);
    write_name(writer, constraint.class->module, constraint.class->name);
    say(writer, " ");
    write_types(writer, constraint.args, " ", true);
}

static void write_context(Writer *writer, ConstraintList context) {
    VEC_EACH (constraint, context) {
        say(writer, constraint == context.items ? "(" : ", ");
        write_constraint(writer, *constraint);
    }
    if (context.len) say(writer, ") => ");
}

// `f/1` takes one argument, and `n/#` is a number.
static void write_parameters(Writer *writer, ArityList arities) {
    for (uint32_t i = 0; i < arities.len; i++) {
        write_variable(writer, i);
        if (arities.items[i] == ARITY_NUMBER) say(writer, "/#");
        if (arities.items[i] > 0) buffer_format(&writer->text, "/%d", arities.items[i]);
        say(writer, " ");
    }
}

// Refinements

// On one line, however it was laid out.
static void write_source(Writer *writer, Span span) {
    const char *text = source_get(writer->program->context->sources, span.source)->text.bytes;
    bool is_line_break = false;
    for (uint32_t i = span.start; i < span.end; i++) {
        bool continues_break = is_line_break && text[i] == ' ';
        is_line_break = continues_break || text[i] == '\n' || text[i] == '\r';
        if (!continues_break && text[i] != '\r') buffer_byte(&writer->text, is_line_break ? ' ' : text[i]);
    }
}

static void write_subject(Writer *writer, const Contract *contract, Subject subject) {
    if (subject.kind == SUBJECT_NUMBER)
        write_type(writer, subject.number, false);
    else if (subject.kind == SUBJECT_OLD)
        buffer_format(&writer->text, "the first value of argument %u", subject.index + 1);
    else if (subject.kind == SUBJECT_INDEX)
        buffer_format(&writer->text, "index %u", subject.index + 1);
    else if (subject.index == contract->params)
        say(writer, "the result");
    else
        buffer_format(&writer->text, "argument %u", subject.index + 1);
}

static void add_refinements(Writer *writer, const Contract *contract, Symbol owner, bool travels) {
    if (!contract) return;
    uint32_t indices = 0;
    VEC_EACH (condition, contract->conditions) {
        if (condition->is_index) buffer_format(&writer->text, "index %u is ", ++indices);
        write_source(writer, condition->span);
        const AstClause *clause = condition->function.definition->state->binding->clauses.items;
        const char *separator = " where";
        for (uint32_t i = 0; i < condition->args.len; i++) {
            const AstPattern *pattern = clause->patterns.items[i];
            if (pattern->kind != AST_PATTERN_VARIABLE) continue;
            buffer_format(&writer->text, "%s %s is ", separator, pattern->as.variable.symbol->text);
            write_subject(writer, contract, condition->args.items[i]);
            separator = ",";
        }
        end_row(writer, "refinement", owner->text, travels);
    }
}

// Data

static void write_repr(Writer *writer, const AstRepr *repr) {
    if (repr->c) say(writer, " repr(C)");
    if (repr->transparent) say(writer, " repr(transparent)");
    if (repr->reorder) say(writer, " repr(reorder)");
    if (repr->packed) buffer_format(&writer->text, " repr(packed(%u))", repr->packed);
    if (repr->align) buffer_format(&writer->text, " repr(align(%u))", repr->align);
    if (repr->tag_bits) buffer_format(&writer->text, " repr(u%u)", repr->tag_bits);
}

static void write_constructor(Writer *writer, const Constructor *constructor) {
    Types *types = writer->program->types;
    VEC_EACH (it, constructor->hidden) {
        const Type *hidden = type_data(types, *it, type_params(types, (*it)->params.len));
        write_context(writer, hidden_constraints(types, hidden, hidden));
    }
    say(writer, constructor->name->text);
    if (constructor->value.present)
        buffer_format(&writer->text, " value(%" PRIu64 ")", constructor->value.value);
    VEC_EACH (field, constructor->fields) {
        say(writer, !field->name ? " " : field == constructor->fields.items ? " { " : ", ");
        if (field->name) buffer_format(&writer->text, "%s :: ", field->name->text);
        write_type(writer, field->type, !field->name);
        write_repr(writer, &field->attributes.repr);
        if (field->bit_count) buffer_format(&writer->text, " bits(%u)", field->bit_count);
    }
    if (constructor->fields.len && constructor->fields.items[0].name) say(writer, " }");
}

static void add_layout(Writer *writer, const DataDecl *data) {
    Types *types = writer->program->types;
    const Layout *layout = layout_of(writer->program->checker->layouts,
                                     type_data(types, data, type_params(types, data->params.len)));
    if (layout->kind != LAYOUT_FLAT) return;
    buffer_format(&writer->text, "size %" PRIu64 ", align %" PRIu64, layout->size, layout->align);
    if (layout->tagging != TAG_NONE)
        buffer_format(&writer->text, ", tag of %u at %" PRIu64, layout->tag_size, layout->tag_offset);
    VEC_EACH (constructor, data->constructors) {
        const Variant *variant = &layout->variants[constructor->tag];
        if (variant->fields.len) buffer_format(&writer->text, ", %s at", constructor->name->text);
        VEC_EACH (field, variant->fields)
            buffer_format(&writer->text, " %" PRIu64, field->offset);
    }
    end_row(writer, "layout", data->name->text, true);
}

static void add_data(Writer *writer, const DataDecl *data) {
    write_parameters(writer, data->arities);
    VEC_EACH (constructor, data->constructors) {
        say(writer, constructor->tag ? " | " : "= ");
        write_constructor(writer, constructor);
    }
    write_repr(writer, &data->attributes.repr);
    if (data->is_unique) say(writer, " unique");
    if (!data->is_public || data->is_abstract) say(writer, data->is_public ? " abstract" : " private");
    end_row(writer,
            data->builtin == BUILTIN_OPAQUE  ? "opaque"
            : data->attributes.repr.is_union ? "union"
            : data->is_record                ? "record"
                                             : "data",
            data->name->text, true);
    add_layout(writer, data);
    VEC_EACH (constructor, data->constructors)
        add_refinements(writer, contract_of_constructor(writer->program, constructor), constructor->name,
                        true);
}

// Functions

static void add_foreign(Writer *writer, const Definition *import) {
    static const char *const CONTRACTS[] = {"-", "borrow", "consume", "retain", "alias", "produce"};
    const ForeignSignature *foreign = &import->foreign;
    buffer_format(&writer->text, "\"%s%s\"", foreign->is_address ? "&" : "", import->symbol->text);
    for (uint32_t i = 0; i < foreign->params.len; i++)
        buffer_format(&writer->text, "%s %s", foreign->variadic && i == foreign->fixed_params ? " ..." : "",
                      CONTRACTS[foreign->params.items[i]]);
    buffer_format(&writer->text, " -> %s", CONTRACTS[foreign->result]);
    if (foreign->free_function) buffer_format(&writer->text, "(%s)", foreign->free_function->text);
    end_row(writer, "foreign", import->name->text, false);
}

static void add_fact(Writer *writer, const char *kind, const Definition *definition, const char *text) {
    say(writer, text);
    end_row(writer, kind, definition->name->text, definition->instance || definition->class);
}

static bool gives_result(const Writer *writer, const Type *type) {
    while (type->kind == TYPE_FUNCTION)
        type = function_result(type);
    return type->data == writer->program->items.result;
}

// What is known of a function beyond its type.
static void add_facts(Writer *writer, const Definition *definition) {
    Arena *arena = writer->surface.arena;
    if (definition->kind == DEFINITION_FUNCTION) {
        VEC_PUSH(arena, &writer->surface.functions, definition);
        if (definition->arity < type_arrows(definition->scheme.type))
            add_fact(writer, "arity", definition, arena_format(arena, "%u", definition->arity));
    }
    for (uint32_t i = 0; i < 64 && definition->unique_params >> i; i++)
        if (definition->unique_params >> i & 1)
            add_fact(writer, "ownership", definition, arena_format(arena, "argument %u is unique", i + 1));
    if (gives_result(writer, definition->scheme.type)) add_fact(writer, "must-use", definition, "");
    if (definition->attributes.no_return.present) add_fact(writer, "assertion", definition, "no-return");
    if (definition->attributes.no_callback.present) add_fact(writer, "assertion", definition, "no-callback");
    if (definition->attributes.total.present) add_fact(writer, "assertion", definition, "total");
    AstAssertionList assertions = assertions_of(arena, writer->program, definition);
    VEC_EACH (assertion, assertions)
        add_fact(writer, "assertion", definition, assertion_text(arena, assertion));
    if (definition->purpose == PURPOSE_ASSUMPTION) add_fact(writer, "assumed", definition, "");
    add_refinements(writer, contract_of(writer->program, definition), definition->name,
                    definition->instance || definition->class);
}

static void add_value(Writer *writer, const Definition *definition) {
    static const char *const KINDS[] = {[DEFINITION_FUNCTION] = "value",  [DEFINITION_METHOD] = "method",
                                        [DEFINITION_PRIMITIVE] = "value", [DEFINITION_FOREIGN] = "value",
                                        [DEFINITION_STATIC] = "static",   [DEFINITION_REGISTER] = "register"};
    say(writer, ":: ");
    write_context(writer, definition->scheme.constraints);
    if (definition->scheme.has_using) say(writer, "using ");
    write_result(writer, definition->scheme.type, definition->scheme.effect);
    if (definition->default_method) say(writer, " default");
    if (definition->address_symbol)
        buffer_format(&writer->text, " at \"%s\"", definition->address_symbol);
    else if (definition->kind == DEFINITION_REGISTER)
        buffer_format(&writer->text, " at 0x%" PRIx64, definition->address);
    end_row(writer, KINDS[definition->kind], definition->name->text, definition->class != nullptr);
    if (definition->kind == DEFINITION_FOREIGN) add_foreign(writer, definition);
    add_facts(writer, definition);
    if (definition->default_method) add_facts(writer, definition->default_method);
}

// Signatures and instances

static void add_class(Writer *writer, const Class *class) {
    write_context(writer, class->supers);
    write_parameters(writer, class->arities);
    for (uint32_t i = 0; i < class->params.len; i++) {
        if (!class_determines(class, i)) continue;
        say(writer, "determining ");
        write_variable(writer, i);
        say(writer, " ");
    }
    say(writer, class->is_public ? "where" : "private where");
    VEC_EACH (method, class->methods)
        buffer_format(&writer->text, " %s", (*method)->name->text);
    end_row(writer, "signature", class->name->text, true);
    VEC_EACH (method, class->methods)
        add_value(writer, *method);
}

typedef struct {
    bool own, hidden; // It mentions a declaration of this module; and one that is not in the surface.
} Mentions;

static void note_mention(const Writer *writer, const Module *owner, const void *declaration,
                         Mentions *mentions) {
    mentions->own |= owner == writer->module;
    mentions->hidden |= owner == writer->module && !map_get(&writer->mentioned, map_key(declaration));
}

static void note_mentions(const Writer *writer, TypeList types, Mentions *mentions) {
    VEC_EACH (type, types) {
        if ((*type)->data) note_mention(writer, (*type)->data->module, (*type)->data, mentions);
        note_mentions(writer, (*type)->args, mentions);
    }
}

// False while no other module can come to need it. The others determine some arguments, so those do not
// count.
static bool add_instance(Writer *writer, const Instance *instance) {
    const Class *class = instance->head.class;
    Mentions mentions = {};
    note_mention(writer, class->module, class, &mentions);
    for (uint32_t i = 0; i < instance->head.args.len; i++)
        if (!class_determines(class, i))
            note_mentions(writer, TYPE_LIST(instance->head.args.items[i]), &mentions);
    if (mentions.hidden) return false;
    writer->surface.has_orphans |= !mentions.own;

    write_name(writer, class->module, class->name);
    const char *name = buffer_text(&writer->text).bytes;
    writer->text = (Buffer){.arena = writer->surface.arena};
    write_types(writer, instance->head.args, " ", true);
    VEC_EACH (constraint, instance->context) {
        say(writer, constraint == instance->context.items ? " given " : ", ");
        write_constraint(writer, *constraint);
    }
    end_row(writer, "instance", name, true);
    VEC_EACH (method, instance->methods)
        if (*method) add_facts(writer, *method);
    return true;
}

// The whole

static void add_entity(Writer *writer, const Entity *entity) {
    static const char *const FIXITIES[] = {
        [AST_INFIX_LEFT] = "infixl", [AST_INFIX_RIGHT] = "infixr", [AST_INFIX_NONE] = "infix"};
    if (entity->kind == ENTITY_DATA) mention_data(writer, entity->as.data);
    if (entity->kind == ENTITY_CLASS) mention_class(writer, entity->as.class);
    if (entity->kind == ENTITY_DEFINITION && !entity->as.definition->class)
        add_value(writer, entity->as.definition);
    if (entity->kind == ENTITY_ALIAS) {
        write_parameters(writer, entity->as.alias->arities);
        say(writer, "= ");
        write_result(writer, entity->as.alias->type, entity->as.alias->effect);
        end_row(writer, "type", entity->name->text, true);
    }
    AstFixity fixity = entity->fixity;
    if (fixity.associativity == DEFAULT_FIXITY.associativity
        && fixity.precedence == DEFAULT_FIXITY.precedence)
        return;
    buffer_format(&writer->text, "%u", fixity.precedence);
    end_row(writer, FIXITIES[fixity.associativity], entity->name->text, false);
}

static void add_mentioned(Writer *writer) {
    InstanceList left = writer->module->scope->instances;
    VEC_UNSHARE(writer->surface.arena, &left);
    do {
        while (writer->waiting_data.len || writer->waiting_classes.len)
            if (writer->waiting_data.len)
                add_data(writer, VEC_POP(&writer->waiting_data));
            else
                add_class(writer, VEC_POP(&writer->waiting_classes));
        uint32_t kept = 0;
        VEC_EACH (instance, left)
            if (!add_instance(writer, *instance)) left.items[kept++] = *instance;
        left.len = kept;
    } while (writer->waiting_data.len || writer->waiting_classes.len);
}

Surface surface_of(Arena *arena, Program *program, const Module *module) {
    Writer writer = {{arena}, program, module, .text.arena = arena};
    for (int space = 0; space < SPACE_COUNT; space++)
        VEC_EACH (entity, module->scope->names.in_order[space])
            if ((*entity)->is_public) add_entity(&writer, *entity);
    for (int space = 0; space < SPACE_COUNT; space++)
        VEC_EACH (entity, module->scope->reexports.in_order[space]) {
            if (!(*entity)->is_public) continue;
            writer.surface.has_reexports = true;
            const Module *home = map_get(&program->checker->modules_by_source, (*entity)->span.source);
            buffer_format(&writer.text, "from %s", home ? home->name->text : "a macro");
            end_row(&writer, space == SPACE_TYPES ? "re-exported-type" : "re-export", (*entity)->name->text,
                    false);
        }
    VEC_EACH (relayed, module->scope->relayed) {
        writer.surface.has_reexports = true;
        buffer_format(&writer.text, "from %s", relayed->home->name->text);
        end_row(&writer, relayed->is_macro ? "re-exported-macro" : "re-exported-container",
                relayed->name->text, false);
    }
    VEC_EACH (macro, module->scope->ast->macros) {
        if (!(*macro)->is_public) continue;
        write_source(&writer, (*macro)->span);
        end_row(&writer, "macro", (*macro)->name, false);
    }
    add_mentioned(&writer);
    VEC_EACH (alias, module->scope->aliases) {
        if (!*alias || !(*alias)->is_refined) continue;
        write_source(&writer, (*alias)->written->span);
        say(&writer, "\n");
    }
    writer.surface.refined_aliases = buffer_text(&writer.text);
    return writer.surface;
}

static bool is_shared(const Instance *instance) {
    const Class *class = instance->head.class;
    VEC_EACH (arg, instance->head.args)
        if ((*arg)->kind == TYPE_FUNCTION) return true;
    const DataDecl *data = instance->head.args.items[class_deciding_param(class)]->data;
    return class->module != instance->module && !(data && data->module == instance->module);
}

Text surface_shared_instances(Arena *arena, Program *program, const Module *module) {
    Writer writer = {{arena}, program, module, .text.arena = arena};
    VEC_EACH (instance, module->scope->instances) {
        if (!is_shared(*instance)) continue;
        write_context(&writer, (*instance)->context);
        write_constraint(&writer, (*instance)->head);
        say(&writer, "\n");
    }
    return buffer_text(&writer.text);
}

// Any other row adds to the declaration of the same name.
static bool is_declaration(const SurfaceRow *row) {
    return strstr("data record opaque type signature value method static register", row->kind) != nullptr;
}

static int compare_rows(const void *first, const void *second) {
    const SurfaceRow *left = first, *right = second;
    int order = strcmp(left->name, right->name);
    if (!order) order = is_declaration(right) - is_declaration(left);
    if (!order) order = strcmp(left->kind, right->kind);
    return order ? order : strcmp(left->text, right->text);
}

Text surface_text(Surface *surface, bool travelling_only) {
    VEC_SORT(surface->rows, compare_rows);
    Buffer out = {.arena = surface->arena};
    VEC_EACH (row, surface->rows)
        if (row->travels || !travelling_only)
            buffer_format(&out, "%s %s%s%s\n", row->kind, row->name, row->text[0] ? " " : "", row->text);
    return buffer_text(&out);
}
