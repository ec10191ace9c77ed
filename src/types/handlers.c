#include "types/handlers.h"

enum {
    NMI = 2,
    HARD_FAULT = 3,
    USAGE_FAULT = 6,
    SV_CALL = 11,
    RESERVED = 13,
    LAST_EXCEPTION = 511,
    LAST_CAUSE = 31
};

uint32_t handler_level(const Target *target, AstInterrupt interrupt) {
    if (!target_is_cortex_m(target) || interrupt.number > USAGE_FAULT) return interrupt.priority;
    return FIRST_UNMASKABLE_LEVEL + (interrupt.number <= HARD_FAULT) + (interrupt.number == NMI);
}

bool program_has_handlers(const Program *program) {
    VEC_EACH (module, program->modules)
        VEC_EACH (definition, (*module)->definitions)
            if ((*definition)->attributes.interrupt.present || (*definition)->attributes.on_trap.present)
                return true;
    return false;
}

static void check_number(const Program *program, AstInterrupt interrupt) {
    Diags *diags = program->context->diags;
    uint32_t number = interrupt.number;
    bool is_fault = number >= NMI && number <= USAGE_FAULT;
    if (!target_is_cortex_m(program->target)) {
        if (program->target->is_bare && number > LAST_CAUSE)
            diag_help(diag_error(diags, "bad-handler", interrupt.span,
                                 "RISC-V has no interrupt with the cause %u", number),
                      "3 is the software interrupt, 7 the timer, and 11 every external device");
    } else if (!is_fault && (number < SV_CALL || number == RESERVED || number > LAST_EXCEPTION)) {
        diag_help(diag_error(diags, "bad-handler", interrupt.span, "Cortex-M has no exception %u to handle",
                             number),
                  "15 is SysTick, and a device's interrupt is 16 more than its IRQ number");
    } else if (is_fault && interrupt.priority) {
        diag_help(
            diag_error(diags, "bad-handler", interrupt.span, "NMI and the faults outrank every priority"),
            "write `#[interrupt(%u)]`", number);
    }
}

static bool check_type(const Program *program, const Definition *definition, Span attribute) {
    const Scheme *scheme = &definition->scheme;
    const BuiltinTypes *builtin = types_builtin(program->types);
    if (!scheme->type || scheme->type->has_error) return false;
    if (scheme->type == builtin->unit && scheme->effect->has_io && !definition->attributes.naked.present
        && !(definition->attributes.interrupt.present && definition->attributes.on_trap.present)
        && !symbol_is(definition->name, "main"))
        return true;
    Diag *diag = diag_error(program->context->diags, "bad-handler", definition->span,
                            "`%s` cannot be a handler", definition->name->text);
    diag_label(diag, attribute, "it is made one here");
    diag_help(diag, "a handler has the type `IO ()`, handles one thing, and is neither `main` nor naked");
    return false;
}

void handlers_declare(Program *program) {
    Arena *arena = program->context->arena;
    Map taken = {};
    VEC_EACH (module, program->modules)
        VEC_EACH (it, (*module)->definitions) {
            Definition *definition = *it;
            AstInterrupt interrupt = definition->attributes.interrupt;
            if (!interrupt.present && !definition->attributes.on_trap.present) continue;
            Span span = interrupt.present ? interrupt.span : definition->attributes.on_trap.span;
            if (!check_type(program, definition, span)) continue;
            if (interrupt.present) check_number(program, interrupt);
            uint64_t key = interrupt.present ? interrupt.number : UINT32_MAX;
            const Definition *rival = map_get(&taken, key);
            map_put(arena, &taken, key, definition);
            if (rival) {
                Diag *diag = diag_error(
                    program->context->diags, "bad-handler", span, "%s has two handlers",
                    interrupt.present ? arena_format(arena, "interrupt %u", interrupt.number) : "a trap");
                diag_label(diag, rival->span, "this is the other");
                diag_help(diag, "keep one, and call the other from it");
            } else if (!definition->symbol || definition->implicit_export) {
                program_export(program, definition,
                               interrupt.present ? arena_format(arena, "cinch_interrupt_%u", interrupt.number)
                                                 : "cinch_trap_handler");
            }
        }
}
