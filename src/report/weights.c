#include "report/weights.h"

#include "core/build.h"
#include "core/cfg.h"
#include "core/weight.h"
#include "report/json.h"
#include "report/printable.h"

#include <inttypes.h>
#include <string.h>

// Deeper decisions are indented no further, so that a long chain does not make a huge report.
enum { MAX_INDENTED_DEPTH = 12 };
enum { MAX_KEYS_SHOWN = 8, MAX_NAME_COLUMNS = 32 };

typedef struct Decision Decision;
typedef Vec(Decision *) DecisionList;

struct Decision {
    const Terminator *end;
    const Type *type;
    uint32_t id, depth;
    const Decision *parent; // Null at the top.
    uint32_t parent_arm;
    double reach; // The chance of coming here from the top; below 0 if a decision above has no weights.
    DecisionList *below; // By arm.
};

typedef struct {
    const Function *function;
    DecisionList top, all;
} Forest;

typedef Vec(Forest) ForestList;

typedef struct {
    Arena *arena;
    const Sources *sources;
    Cfg cfg;
    Forest forest;
} Survey;

static bool is_users(const Sources *sources, Span span) {
    return span.source && !source_get(sources, span.source)->standard;
}

static bool is_shown(const Survey *survey, const Terminator *end) {
    return end->arms.len > 1 && end->span.source
           && (is_users(survey->sources, end->span) || switch_is_stated(end));
}

static double reach_of_arm(const Decision *decision, uint32_t arm) {
    if (decision->reach < 0 || !switch_is_weighted(decision->end)) return -1;
    return decision->reach * switch_probability(decision->end, arm);
}

static Decision *add_decision(Survey *survey, const Terminator *end, Decision *parent, uint32_t arm) {
    Decision *decision =
        ARENA_NEW(survey->arena, Decision, .end = end, .id = survey->forest.all.len,
                  .type = core_var_type(survey->forest.function, end->args.items[0].var), .parent = parent,
                  .parent_arm = arm, .depth = parent ? parent->depth + 1 : 0,
                  .reach = parent ? reach_of_arm(parent, arm) : 1,
                  .below = ARENA_ARRAY(survey->arena, DecisionList, end->arms.len));
    VEC_PUSH(survey->arena, &survey->forest.all, decision);
    VEC_PUSH(survey->arena, parent ? &parent->below[arm] : &survey->forest.top, decision);
    return decision;
}

static void survey_from(Survey *survey, BlockId block, Decision *parent, uint32_t arm) {
    const Terminator *end = &core_block(survey->forest.function, block)->end;
    Decision *decision = is_shown(survey, end) ? add_decision(survey, end, parent, arm) : nullptr;
    const BlockList *entries = survey->cfg.predecessors;
    for (uint32_t i = 0; decision && i < end->arms.len; i++)
        if (entries[end->arms.items[i].target].len == 1)
            survey_from(survey, end->arms.items[i].target, decision, i);
    VEC_EACH (child, survey->cfg.dominated[block])
        if (!decision || entries[*child].len > 1) survey_from(survey, *child, parent, arm);
}

static int compare_forests(const void *left, const void *right) {
    const Function *first = ((const Forest *)left)->function;
    const Function *second = ((const Forest *)right)->function;
    if (first->span.source != second->span.source) return first->span.source < second->span.source ? -1 : 1;
    if (first->span.start != second->span.start) return first->span.start < second->span.start ? -1 : 1;
    return strcmp(first->name->text, second->name->text);
}

// A clone of a standard function counts too, where a lambda of the user's has been inlined into it.
static bool holds_users_decision(const Survey *survey) {
    VEC_EACH (decision, survey->forest.all)
        if (is_users(survey->sources, (*decision)->end->span)) return true;
    return survey->forest.all.len > 0 && is_users(survey->sources, survey->forest.function->span);
}

static ForestList survey_program(Arena *arena, const CoreProgram *program) {
    ForestList forests = {};
    VEC_EACH (function, program->functions) {
        if ((*function)->blocks.len <= 1) continue;
        Survey survey = {arena, program->context->sources, cfg_build(arena, *function), {*function}};
        survey_from(&survey, 0, nullptr, 0);
        if (holds_users_decision(&survey)) VEC_PUSH(arena, &forests, survey.forest);
    }
    VEC_SORT(forests, compare_forests);
    return forests;
}

static void append_key(Buffer *out, const Type *type, uint64_t key) {
    if (type_builtin(type) == BUILTIN_NONE)
        buffer_string(out, type->data->constructors.items[key].name->text);
    else if (type_builtin(type) != BUILTIN_CHAR)
        buffer_format(out, type->data->is_signed ? "%" PRId64 : "%" PRIu64, key);
    else if (key >= ' ' && key <= '~')
        buffer_format(out, "'%s%c'", key == '\'' || key == '\\' ? "\\" : "", (char)key);
    else
        buffer_format(out, "U+%04" PRIX64, key);
}

static const char *arm_name(Arena *arena, const Decision *decision, const Arm *arm) {
    Buffer name = {.arena = arena};
    for (uint32_t i = 0; i < arm->keys.len && i < MAX_KEYS_SHOWN; i++) {
        if (i > 0) buffer_string(&name, " | ");
        append_key(&name, decision->type, arm->keys.items[i]);
    }
    if (arm->keys.len > MAX_KEYS_SHOWN) buffer_format(&name, " | %u more", arm->keys.len - MAX_KEYS_SHOWN);
    return arm->keys.len > 0 ? buffer_text(&name).bytes : "_";
}

typedef struct {
    Buffer *out;
    Arena *arena;
    const Sources *sources;
} Page;

// With enough digits that nothing possible reads as 0% or as 100%.
static const char *percentage(Arena *arena, double chance) {
    double margin = chance < 0.5 ? chance : 1 - chance;
    int digits = 1;
    for (uint64_t scale = 1000; margin > 0 && margin < 1.0 / (double)scale && digits < 9; scale *= 10)
        digits++;
    return arena_format(arena, "%.*f%%", digits, 100 * chance);
}

// Below 0 where no profile saw the decision made.
static double measured_chance(const Terminator *decision, uint32_t arm) {
    uint64_t total = 0;
    VEC_EACH (other, decision->arms)
        total += other->measured;
    return total > 0 ? (double)decision->arms.items[arm].measured / (double)total : -1;
}

// Whether the program's own weight is off by a quarter of all runs, or calls rare what happens once in
// twenty.
static bool is_contradicted(const Terminator *decision, uint32_t arm) {
    double measured = measured_chance(decision, arm);
    double stated = switch_probability(decision, arm);
    return measured >= 0
           && (measured > stated + 0.25 || measured < stated - 0.25 || (stated < 0.005 && measured >= 0.05));
}

static void print_measurement(const Page *page, const Terminator *decision, uint32_t arm) {
    double measured = measured_chance(decision, arm);
    if (measured < 0 || decision->arms.items[arm].weight.origin == WEIGHT_MEASURED) return;
    buffer_format(page->out,
                  is_contradicted(decision, arm) ? "; the profile contradicts this: measured %s"
                                                 : "; measured %s",
                  percentage(page->arena, measured));
}

static void print_arm(const Page *page, const Decision *decision, uint32_t index, size_t name_columns) {
    const Arm *arm = &decision->end->arms.items[index];
    size_t columns = printable_append(page->out, text_of(arm_name(page->arena, decision, arm)));
    if (arm->weight.origin != WEIGHT_NONE) {
        buffer_repeat(page->out, ' ', columns < name_columns ? name_columns - columns : 0);
        buffer_format(page->out, " %6" PRIu64 " %7s  %s", arm->weight.value,
                      percentage(page->arena, switch_probability(decision->end, index)),
                      weight_origin_name(arm->weight.origin));
        if (decision->parent && decision->reach >= 0)
            buffer_format(page->out, ", %s overall", percentage(page->arena, reach_of_arm(decision, index)));
        if (arm->weight.value == 0) buffer_string(page->out, ", cold");
        print_measurement(page, decision->end, index);
    }
    buffer_byte(page->out, '\n');
}

static size_t widest_name(const Page *page, const Decision *decision) {
    size_t widest = 0;
    VEC_EACH (arm, decision->end->arms) {
        size_t columns = printable_append(nullptr, text_of(arm_name(page->arena, decision, arm)));
        if (columns > widest && columns <= MAX_NAME_COLUMNS) widest = columns;
    }
    return widest;
}

static void print_decision(const Page *page, const Decision *decision, const char *margin) {
    const Terminator *end = decision->end;
    Position at = source_position(page->sources, end->span.source, end->span.start);
    buffer_format(page->out, "%s%s:%u:%u: %s%s\n", margin,
                  printable(page->arena, source_get(page->sources, end->span.source)->path), at.line,
                  at.column, printable(page->arena, type_show(page->arena, decision->type, (NameList){})),
                  switch_is_weighted(end) ? "" : ", no weights");
    size_t name_columns = widest_name(page, decision);
    for (uint32_t i = 0; i < end->arms.len; i++) {
        bool is_last = i + 1 == end->arms.len;
        buffer_format(page->out, "%s%s ", margin, is_last ? "└─" : "├─");
        print_arm(page, decision, i, name_columns);
        const char *step = decision->depth >= MAX_INDENTED_DEPTH ? "" : is_last ? "   " : "│  ";
        VEC_EACH (below, decision->below[i])
            print_decision(page, *below, arena_format(page->arena, "%s%s", margin, step));
    }
}

void weights_report(Buffer *out, const CoreProgram *program) {
    Page page = {out, arena_create(), program->context->sources};
    ForestList forests = survey_program(page.arena, program);
    if (forests.len == 0) buffer_string(out, "The program makes no decisions.\n");
    VEC_EACH (forest, forests) {
        buffer_format(out, "%s%s%s\n", forest == forests.items ? "" : "\n",
                      printable(page.arena, forest->function->name->text),
                      forest->function->attributes.cold.present ? ", cold" : "");
        VEC_EACH (decision, forest->top)
            print_decision(&page, *decision, "  ");
    }
    arena_destroy(page.arena);
}

static json_t *arm_json(Arena *arena, const Decision *decision, uint32_t index) {
    const Arm *arm = &decision->end->arms.items[index];
    json_t *matches = json_array();
    VEC_EACH (key, arm->keys) {
        Buffer name = {.arena = arena};
        append_key(&name, decision->type, *key);
        json_array_append_new(matches, json_text(buffer_text(&name).bytes));
    }
    bool weighted = arm->weight.origin != WEIGHT_NONE;
    json_t *weight = weighted ? json_integer((json_int_t)arm->weight.value) : json_null();
    json_t *probability = weighted ? json_real(switch_probability(decision->end, index)) : json_null();
    return json_pack("{so so so ss so sb}", "matches", matches, "weight", weight, "probability", probability,
                     "origin", weight_origin_name(arm->weight.origin), "measured",
                     measured_chance(decision->end, index) < 0 ? json_null()
                                                               : json_integer((json_int_t)arm->measured),
                     "contradicted", weighted && is_contradicted(decision->end, index));
}

static json_t *decision_json(Arena *arena, const Sources *sources, const Decision *decision) {
    json_t *object = json_object();
    json_set_place(object, sources, decision->end->span);
    json_object_set_new(object, "type", json_text(type_show(arena, decision->type, (NameList){})));
    json_t *under = decision->parent ? json_pack("{si si}", "decision", (int)decision->parent->id,
                                                 "alternative", (int)decision->parent_arm)
                                     : json_null();
    json_object_set_new(object, "under", under);
    json_t *alternatives = json_array();
    for (uint32_t i = 0; i < decision->end->arms.len; i++)
        json_array_append_new(alternatives, arm_json(arena, decision, i));
    json_object_set_new(object, "alternatives", alternatives);
    return object;
}

void weights_report_json(Buffer *out, const CoreProgram *program) {
    Arena *arena = arena_create();
    ForestList forests = survey_program(arena, program);
    json_t *functions = json_array();
    VEC_EACH (forest, forests) {
        json_t *decisions = json_array();
        VEC_EACH (decision, forest->all)
            json_array_append_new(decisions, decision_json(arena, program->context->sources, *decision));
        const Function *function = forest->function;
        json_array_append_new(functions,
                              json_pack("{so sb so}", "name", json_text(function->name->text), "cold",
                                        function->attributes.cold.present, "decisions", decisions));
    }
    json_write(out, json_pack("{so}", "functions", functions), JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    arena_destroy(arena);
}
