// Structs and unions. Each is planned as members at the offsets that clang gave, with whatever `repr` and
// padding make Cinch put them there. A run of bit-fields becomes a record of its own, and what Cinch cannot
// name becomes bytes.
#include "cheader/writer.h"
#include "types/layout.h"

#include <inttypes.h>
#include <sys/param.h>

typedef enum { MEMBER_FIELD, MEMBER_WORD, MEMBER_BYTES } MemberKind;

typedef struct {
    MemberKind kind;
    const CField *fields; // None for padding, and several in a word.
    uint32_t count;
    uint64_t offset, size, align;
    uint64_t raised; // An alignment that is written on it, or 0.
} Member;

typedef Vec(Member) MemberList;

typedef struct {
    MemberList members;
    uint64_t packed, raised; // Each is 0 unless it is written.
    bool can_be_passed;
} Plan;

bool record_is_opaque(const CRecord *record) {
    return record->size == 0 || record->size > LAYOUT_MAX_SIZE;
}

static const CType *element_of(const CType *type) {
    while (type->kind == C_ARRAY)
        type = type->target;
    return type;
}

static bool holds_bool(const CType *type) {
    type = element_of(type);
    if (!type->record) return type->kind == C_BOOL;
    VEC_EACH (field, type->record->fields)
        if (!type->record->is_union && !field->is_bit_field && holds_bool(field->type)) return true;
    return false;
}

// How many of the bit-fields lie wholly in that word; 0 if its edge would cut one.
static uint32_t fields_in_word(const CField *fields, uint32_t count, uint64_t offset, uint64_t size) {
    uint32_t held = 0;
    while (held < count && fields[held].first_bit + fields[held].bit_count <= 8 * (offset + size))
        held++;
    return held < count && *fields[held].name && fields[held].first_bit < 8 * (offset + size) ? 0 : held;
}

// The word that holds the most of a run of bit-fields, between the bytes `from` and `to`; or else their
// bytes.
static Member plan_word(const CField *fields, uint32_t count, uint64_t from, uint64_t to) {
    Member best = {};
    // One that is misaligned makes the whole record packed, so it is the second choice.
    for (int is_misaligned = 0; is_misaligned <= 1 && !best.count; is_misaligned++) {
        for (uint64_t size = 1; size <= sizeof(uint64_t); size *= 2) {
            uint64_t offset = fields->first_bit / 8 / (is_misaligned ? 1 : size) * (is_misaligned ? 1 : size);
            uint32_t held =
                offset >= from && offset + size <= to ? fields_in_word(fields, count, offset, size) : 0;
            if (held > best.count) best = (Member){MEMBER_WORD, fields, held, offset, size, size};
        }
    }
    if (best.count) return best;
    uint64_t start = fields->first_bit / 8,
             end = align_up(fields[count - 1].first_bit + fields[count - 1].bit_count, 8) / 8;
    return (Member){MEMBER_BYTES, fields, count, start, end - start, 1};
}

static MemberList find_members(Writer *writer, const CRecord *record) {
    MemberList members = {};
    const CField *end = record->fields.items + record->fields.len;
    for (const CField *field = record->fields.items; field != end;) {
        Member member = {MEMBER_FIELD, field, 1, field->first_bit / 8, field->type->size, field->type->align};
        if (!field->bit_count || (field->is_bit_field && !*field->name)) {
            field++;
            continue;
        }
        if (field->is_bit_field) {
            const CField *next = field + 1;
            while (!record->is_union && next != end && next->is_bit_field)
                next++;
            uint64_t from =
                members.len && !record->is_union ? VEC_LAST(members).offset + VEC_LAST(members).size : 0;
            member = plan_word(field, (uint32_t)(next - field), from,
                               next == end || record->is_union ? record->size : next->first_bit / 8);
        } else if (element_of(field->type)->kind == C_OTHER
                   || (record->is_union && holds_bool(field->type))) {
            member.kind = MEMBER_BYTES;
            member.align = 1;
        }
        VEC_PUSH(writer->arena, &members, member);
        field += member.count;
    }
    return members;
}

static void pad(Writer *writer, Plan *plan, uint64_t from, uint64_t to) {
    VEC_PUSH(writer->arena, &plan->members,
             (Member){MEMBER_BYTES, .offset = from, .size = to - from, .align = 1});
}

// The largest alignment that the members may keep; 0 if each keeps its own.
static uint64_t find_packing(const CRecord *record, MemberList members) {
    uint64_t packed = 0;
    VEC_EACH (member, members) {
        uint64_t kept = MIN(member->align, record->align);
        while (member->offset % kept)
            kept /= 2;
        if (kept < member->align && (!packed || kept < packed)) packed = kept;
    }
    return packed;
}

// Bytes travel as integers do, which padding and floats do not; and a misaligned word travels in memory.
static bool is_passed_alike(Writer *writer, const Member *member, uint64_t packed) {
    if (!member->fields) return false;
    const CType *type = element_of(member->fields->type);
    if (member->kind == MEMBER_WORD) return !packed || packed >= member->align;
    if (member->kind == MEMBER_BYTES) return member->fields->is_bit_field || type->kind == C_BOOL;
    return !type->record || record_can_be_passed(writer, type->record);
}

static const Plan *plan_of(Writer *writer, const CRecord *record) {
    Plan *plan = map_get(&writer->records, map_key(record));
    if (plan) return plan;
    MemberList members = find_members(writer, record);
    plan = ARENA_NEW(writer->arena, Plan, .packed = find_packing(record, members), .can_be_passed = true);
    map_put(writer->arena, &writer->records, map_key(record), plan);
    uint64_t end = 0, largest = 1, most = plan->packed ? plan->packed : record->align;
    VEC_EACH (member, members) {
        uint64_t natural = MIN(member->align, most), align = natural;
        while (align < most && align_up(end, align) < member->offset)
            align *= 2;
        if (!record->is_union && align_up(end, align) != member->offset) {
            pad(writer, plan, end, member->offset);
            align = natural;
        }
        member->raised = align > natural ? align : 0;
        VEC_PUSH(writer->arena, &plan->members, *member);
        end = MAX(end, member->offset + member->size);
        largest = MAX(largest, align);
    }
    if (align_up(end, record->align) < record->size)
        pad(writer, plan, record->is_union ? 0 : end, record->size);
    plan->raised = record->align > largest ? record->align : 0;
    VEC_EACH (member, plan->members)
        plan->can_be_passed &= is_passed_alike(writer, member, plan->packed);
    return plan;
}

bool record_can_be_passed(Writer *writer, const CRecord *record) {
    return !record_is_opaque(record) && plan_of(writer, record)->can_be_passed;
}

const char *record_name(Writer *writer, const CRecord *record, const char *hint) {
    const char *name = map_get(&writer->names, map_key(record));
    if (name) return name;
    bool prefers_tag =
        !record->alias || (record->alias->name[0] == '_' && *record->tag && *record->tag != '_');
    name = claim_name(writer, &writer->types,
                      !prefers_tag   ? record->alias->name
                      : *record->tag ? record->tag
                                     : hint,
                      true);
    map_put(writer->arena, &writer->names, map_key(record), name);
    return name;
}

static const char *write_word(Writer *writer, Buffer *out, const Member *word, const char *wanted) {
    const char *name = claim_name(writer, &writer->types, wanted, true);
    buffer_format(out, "\n#[repr(bits(U%" PRIu64 "))]\npub record %s where\n", 8 * word->size, name);
    Map taken = {};
    uint64_t bit = 8 * word->offset;
    for (const CField *field = word->fields; field != word->fields + word->count; field++) {
        if (!*field->name) continue;
        if (field->first_bit > bit)
            buffer_format(out, "  #[bits(%" PRIu64 ")] %s :: U64\n", field->first_bit - bit,
                          claim_name(writer, &taken, "unnamed", false));
        write_comment(out, "  ", field->comment);
        buffer_format(out, "  #[bits(%" PRIu64 ")] %s :: %c%" PRIu64 "\n", field->bit_count,
                      claim_name(writer, &taken, field->name, false), field->type->is_signed ? 'I' : 'U',
                      8 * MIN(field->type->size, sizeof(uint64_t)));
        bit = field->first_bit + field->bit_count;
    }
    return name;
}

static void leave_field(Writer *writer, const char *record, const CField *field, const char *reason) {
    if (*field->name) leave_out(writer, arena_format(writer->arena, "%s.%s", record, field->name), reason);
}

static void write_member(Writer *writer, Buffer *words, Map *taken, const char *record,
                         const Member *member) {
    Arena *arena = writer->arena;
    const CField *field = member->fields;
    const char *name = claim_name(writer, taken,
                                  !field                ? "padding"
                                  : field->is_bit_field ? "bits"
                                  : *field->name        ? field->name
                                                        : "unnamed",
                                  false);
    const char *inner = arena_format(arena, "%s_%s", record, name),
               *type = arena_format(arena, "Fixed %" PRIu64 " U8", member->size);
    if (member->kind == MEMBER_WORD) {
        type = write_word(writer, words, member, inner);
    } else if (member->kind == MEMBER_FIELD) {
        const CType *held = field->type;
        while (held->kind == C_ARRAY || held->kind == C_POINTER)
            held = held->target;
        if (held->record) record_name(writer, held->record, inner);
        type = stored_type(writer, field->type);
    } else {
        for (uint32_t i = 0; i < member->count; i++)
            leave_field(writer, record, &field[i], "it is there only as bytes");
    }
    if (field && !field->is_bit_field) write_comment(&writer->out, "  ", field->comment);
    buffer_string(&writer->out, "  ");
    if (member->raised) buffer_format(&writer->out, "#[repr(align(%" PRIu64 "))] ", member->raised);
    buffer_format(&writer->out, "%s :: %s\n", name, type);
}

void write_record(Writer *writer, const CRecord *record) {
    Buffer *out = &writer->out, words = {.arena = writer->arena};
    const char *name = record_name(writer, record, "Unnamed");
    buffer_byte(out, '\n');
    write_comment(out, "", record->comment || !record->alias ? record->comment : record->alias->comment);
    if (record_is_opaque(record)) {
        buffer_format(out, "pub opaque type %s\n", name);
        return;
    }
    const Plan *plan = plan_of(writer, record);
    buffer_string(out, "#[repr(C");
    if (plan->packed) buffer_format(out, ", packed(%" PRIu64 ")", plan->packed);
    if (plan->raised) buffer_format(out, ", align(%" PRIu64 ")", plan->raised);
    buffer_format(out, ")]\npub %s %s where\n", record->is_union ? "union" : "record", name);
    Map taken = {};
    VEC_EACH (member, plan->members)
        write_member(writer, &words, &taken, name, member);
    buffer_append(out, buffer_text(&words));
    VEC_EACH (field, record->fields)
        if (!field->bit_count) leave_field(writer, name, field, "it has no size");
}
