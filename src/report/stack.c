#include "report/stack.h"

#include "base/components.h"
#include "report/json.h"

#include <inttypes.h>
#include <string.h>

enum { NO_FRAME = UINT32_MAX };

// The deepest way on from a group of frames that call each other.
typedef struct {
    uint64_t bytes;
    uint32_t frame, next; // The member that it leaves from, and the frame that it goes to.
    uint64_t own_bytes;   // What stays on the stack of this group meanwhile.
    uint64_t times;
    bool is_unbounded;
} Worst;

typedef struct {
    Arena *arena;
    StackRequest request;
    uint32_t *group; // By frame.
    Worst *worst;    // By group.
} Stack;

static const Frame *frame_at(const Stack *stack, uint32_t index) {
    return &stack->request.frames.items[index];
}

static bool counts(const Stack *stack, const FrameCall *call) {
    return !frame_at(stack, call->callee)->is_trap;
}

static bool grows(const Stack *stack, const Component *group) {
    VEC_EACH (member, group->nodes)
        VEC_EACH (call, frame_at(stack, *member)->calls)
            if (!call->is_tail && stack->group[call->callee] == stack->group[*member]) return true;
    return false;
}

// The frames that the recursion of this function was proved to take at most, or 0.
static uint64_t proved_frames(const Stack *stack, const char *symbol) {
    VEC_EACH (fact, stack->request.facts) {
        if (fact->assertion.kind != ASSERT_RECURSION || !fact->measured || fact->local) continue;
        const char *name = definition_qualified_name(stack->arena, fact->definition);
        if (strcmp(name, symbol) == 0) return fact->measured;
    }
    return 0;
}

static Worst worst_of(const Stack *stack, const Component *group) {
    Worst worst = {.frame = group->nodes.items[0], .next = NO_FRAME, .times = 1};
    if (grows(stack, group)) {
        uint64_t frames =
            group->nodes.len == 1 ? proved_frames(stack, frame_at(stack, worst.frame)->name) : 0;
        worst.is_unbounded = frames == 0;
        worst.times = frames ? frames : 1;
    }
    VEC_EACH (member, group->nodes) {
        uint64_t one = frame_at(stack, *member)->bytes, all = one * worst.times;
        if (all > worst.bytes) worst = (Worst){all, *member, NO_FRAME, all, worst.times, worst.is_unbounded};
        VEC_EACH (call, frame_at(stack, *member)->calls) {
            if (!counts(stack, call) || stack->group[call->callee] == stack->group[*member]) continue;
            uint64_t kept = call->is_tail ? all - one : all,
                     total = kept + stack->worst[stack->group[call->callee]].bytes;
            if (total > worst.bytes)
                worst = (Worst){total, *member, call->callee, kept, worst.times, worst.is_unbounded};
        }
    }
    return worst;
}

static Stack measure(Arena *arena, StackRequest request) {
    uint32_t count = request.frames.len;
    Stack stack = {arena, request, ARENA_ARRAY(arena, uint32_t, count), ARENA_ARRAY(arena, Worst, count)};
    NodeList *edges = ARENA_ARRAY(arena, NodeList, count);
    for (uint32_t i = 0; i < count; i++)
        VEC_EACH (call, request.frames.items[i].calls)
            if (counts(&stack, call)) VEC_PUSH(arena, &edges[i], call->callee);
    ComponentList groups = components_find(arena, edges, count);
    for (uint32_t i = 0; i < groups.len; i++)
        VEC_EACH (member, groups.items[i].nodes)
            stack.group[*member] = i;
    for (uint32_t i = 0; i < groups.len; i++)
        stack.worst[i] = worst_of(&stack, &groups.items[i]);
    return stack;
}

static const char *reason_unbounded(const Stack *stack, uint32_t index) {
    const Frame *frame = frame_at(stack, index);
    if (frame->is_external) return "is outside the program";
    if (frame->is_dynamic) return "holds assembly";
    if (frame->calls_indirectly) return "calls through a pointer";
    return stack->worst[stack->group[index]].is_unbounded ? "recurses" : nullptr;
}

static void find_unbounded(const Stack *stack, uint32_t index, bool *seen, json_t *list) {
    if (seen[index]) return;
    seen[index] = true;
    const char *reason = reason_unbounded(stack, index);
    if (reason)
        json_array_append_new(list, json_pack("{s:o, s:s}", "function",
                                              json_text(frame_at(stack, index)->name), "reason", reason));
    VEC_EACH (call, frame_at(stack, index)->calls)
        if (counts(stack, call)) find_unbounded(stack, call->callee, seen, list);
}

static json_t *entry_json(const Stack *stack, uint32_t entry) {
    json_t *chain = json_array(), *unbounded = json_array();
    for (uint32_t index = entry; index != NO_FRAME; index = stack->worst[stack->group[index]].next) {
        const Worst *worst = &stack->worst[stack->group[index]];
        json_array_append_new(
            chain, json_pack("{s:o, s:I, s:I}", "function", json_text(frame_at(stack, worst->frame)->name),
                             "bytes", (json_int_t)worst->own_bytes, "frames", (json_int_t)worst->times));
    }
    find_unbounded(stack, entry, ARENA_ARRAY(stack->arena, bool, stack->request.frames.len), unbounded);
    return json_pack("{s:o, s:I, s:b, s:o, s:o}", "entry", json_text(frame_at(stack, entry)->name), "bytes",
                     (json_int_t)stack->worst[stack->group[entry]].bytes, "bounded",
                     json_array_size(unbounded) == 0, "chain", chain, "unbounded", unbounded);
}

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static int64_t number_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static void print_entry(Buffer *out, const json_t *entry) {
    const json_t *chain = json_object_get(entry, "chain"), *unbounded = json_object_get(entry, "unbounded");
    buffer_format(out, "%s: %s %" PRId64 " bytes\n", text_at(entry, "entry"),
                  json_array_size(unbounded) ? "not bounded; counted" : "at most", number_at(entry, "bytes"));
    for (size_t i = 0; i < json_array_size(chain); i++) {
        const json_t *link = json_array_get(chain, i);
        buffer_format(out, "  %8" PRId64 "  %s", number_at(link, "bytes"), text_at(link, "function"));
        if (number_at(link, "frames") > 1)
            buffer_format(out, ", %" PRId64 " frames", number_at(link, "frames"));
        buffer_byte(out, '\n');
    }
    for (size_t i = 0; i < json_array_size(unbounded); i++)
        buffer_format(out, "  %8s  %s %s\n", "?", text_at(json_array_get(unbounded, i), "function"),
                      text_at(json_array_get(unbounded, i), "reason"));
}

static json_t *entries_json(const Stack *stack) {
    const CoreProgram *program = stack->request.program;
    Map by_name = {};
    VEC_EACH (frame, stack->request.frames)
        map_put(stack->arena, &by_name, symbol_of(program->context->symbols, frame->name)->id, frame);
    json_t *entries = json_array();
    VEC_EACH (root, program->roots) {
        Symbol name =
            *root == program->main ? symbol_of(program->context->symbols, "main") : (*root)->export_symbol;
        const Frame *frame = map_get(&by_name, (name ? name : (*root)->name)->id);
        if (frame)
            json_array_append_new(entries,
                                  entry_json(stack, (uint32_t)(frame - stack->request.frames.items)));
    }
    return entries;
}

void stack_report(Buffer *out, StackRequest request) {
    Stack stack = measure(out->arena, request);
    json_t *entries = entries_json(&stack);
    if (request.json) {
        json_write(out, json_pack("{s:o}", "entries", entries), JSON_INDENT(2));
        return;
    }
    if (json_array_size(entries) == 0)
        buffer_string(out, "The program has no `main` and no function that C can call.\n");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        if (i > 0) buffer_byte(out, '\n');
        print_entry(out, json_array_get(entries, i));
    }
    json_decref(entries);
}
