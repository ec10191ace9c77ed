#include "core/print.h"

#include "core/build.h"
#include "core/weight.h"

#include <inttypes.h>

enum { MAX_CONSTANT_BYTES = 200 };

typedef struct {
    Buffer *out;
    const Function *function;
    Arena *scratch;
} Printer;

static const char *const OP_NAMES[] = {
    [OP_CONSTANT] = "constant",
    [OP_COPY] = "copy",
    [OP_CONSTRUCT] = "construct",
    [OP_FIELD] = "field",
    [OP_ELEMENTS] = "elements",
    [OP_INDEX] = "index",
    [OP_CUT] = "cut",
    [OP_END_LOAN] = "end-loan",
    [OP_PRIMITIVE] = "primitive",
    [OP_CALL] = "call",
    [OP_GLOBAL] = "global",
    [OP_CLOSURE] = "closure",
    [OP_APPLY] = "apply",
    [OP_FUN_PTR] = "fun-ptr",
    [OP_ASM] = "asm",
    [OP_SLOT] = "slot",
    [OP_STATIC] = "static",
    [OP_READ] = "read",
    [OP_WRITE] = "write",
    [OP_SHARE] = "share",
    [OP_DROP] = "drop",
    [OP_FORGET] = "forget",
    [OP_PIN] = "pin",
    [OP_ENTER] = "enter",
    [OP_LEAVE] = "leave",
    [OP_RETAIN] = "retain",
    [OP_RELEASE] = "release",
    [OP_UNSHARE] = "unshare",
    [OP_IS_UNIQUE] = "is-unique",
    [OP_DECREMENT] = "decrement",
    [OP_TOKEN] = "token",
    [OP_FREE] = "free",
    [OP_REUSE] = "reuse",
    [OP_FIELD_ADDRESS] = "field-address",
};

const char *op_name(Op op) {
    return OP_NAMES[op];
}

static const Type *type_of(const Printer *printer, VarId var) {
    return var < printer->function->vars.len ? core_var_type(printer->function, var) : nullptr;
}

static void print_type(const Printer *printer, const Type *type) {
    buffer_string(printer->out,
                  type ? type_show(printer->scratch, type, printer->function->type_params) : "?");
}

static void print_var(const Printer *printer, VarId var) {
    Symbol name = type_of(printer, var) ? core_var(printer->function, var)->name : nullptr;
    buffer_format(printer->out, "%s%%%u", name ? name->text : "", var);
}

// The verifier prints functions that are broken, so nothing here trusts a tag.
static void print_tag(const Printer *printer, const Type *type, uint64_t tag) {
    bool has_name = type && type->kind == TYPE_DATA && tag < type->data->constructors.len;
    if (has_name)
        buffer_string(printer->out, type->data->constructors.items[tag].name->text);
    else if (type && type_builtin(type) == BUILTIN_INTEGER && type->data->is_signed)
        buffer_format(printer->out, "%" PRId64, (int64_t)tag);
    else
        buffer_format(printer->out, "%" PRIu64, tag);
}

static void print_text(Buffer *out, Text text) {
    buffer_byte(out, '"');
    for (size_t i = 0; i < text.len && i < MAX_CONSTANT_BYTES; i++) {
        unsigned char byte = text.bytes[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            buffer_format(out, "\\x%02x", byte);
        else
            buffer_byte(out, (char)byte);
    }
    buffer_string(out, text.len > MAX_CONSTANT_BYTES ? "\"..." : "\"");
}

static void print_constant(const Printer *printer, const Constant *constant, size_t limit);

static void print_items(const Printer *printer, const Constant *constant, const char *brackets,
                        size_t limit) {
    buffer_byte(printer->out, brackets[0]);
    VEC_EACH (item, constant->items) {
        if (item != constant->items.items) buffer_string(printer->out, ", ");
        if (printer->out->len > limit) {
            buffer_string(printer->out, "...");
            break;
        }
        print_constant(printer, *item, limit);
    }
    buffer_byte(printer->out, brackets[1]);
}

static void print_constant(const Printer *printer, const Constant *constant, size_t limit) {
    switch (constant->kind) {
    case CONSTANT_BITS:
        print_tag(printer, constant->type, constant->value.bits);
        break;
    case CONSTANT_REAL:
        buffer_format(printer->out, "%.17g", constant->value.real);
        break;
    case CONSTANT_TEXT:
        print_text(printer->out, constant->value.text);
        break;
    case CONSTANT_CONSTRUCT:
        print_tag(printer, constant->type, constant->tag);
        if (constant->items.len > 0) print_items(printer, constant, "()", limit);
        break;
    case CONSTANT_ELEMENTS:
        print_items(printer, constant, "[]", limit);
        break;
    case CONSTANT_ZEROS:
        buffer_string(printer->out, "zeros");
        break;
    case CONSTANT_UNDEFINED:
        buffer_string(printer->out, "undefined");
        break;
    }
}

static void print_step(const Printer *printer, const Step *step) {
    if (step->kind == STEP_FIELD) {
        buffer_format(printer->out, step->tag ? ".%u@%u" : ".%u", step->field, step->tag);
        return;
    }
    buffer_byte(printer->out, '[');
    print_var(printer, step->index);
    if (step->kind == STEP_CUT) {
        buffer_string(printer->out, " ..< ");
        print_var(printer, step->end);
    }
    if (step->is_kept) buffer_string(printer->out, " kept");
    buffer_string(printer->out, step->unchecked ? " unchecked]" : "]");
}

static void print_operands(const Printer *printer, OperandList operands) {
    VEC_EACH (operand, operands) {
        buffer_string(printer->out, operand == operands.items ? " " : ", ");
        if (type_of(printer, operand->var) && core_var(printer->function, operand->var)->is_slot)
            buffer_byte(printer->out, '&');
        print_var(printer, operand->var);
        VEC_EACH (step, operand->steps)
            print_step(printer, step);
    }
}

static void print_definition(const Printer *printer, VarId var) {
    print_var(printer, var);
    buffer_string(printer->out, " :: ");
    print_type(printer, type_of(printer, var));
}

// What an instruction has beside its operands.
static void print_detail(const Printer *printer, const Instr *instr) {
    Buffer *out = printer->out;
    if (instr->callee) buffer_format(out, " %s", instr->callee->name->text);
    if (instr->op == OP_PRIMITIVE) buffer_format(out, " %s", primitive_info(instr->primitive)->name);
    if (instr->region) buffer_format(out, " %s", instr->region->name ? instr->region->name->text : "auto");
    if (instr->op == OP_PIN || instr->op == OP_FREE) buffer_format(out, " %u", instr->tag);
    if (instr->constant) {
        buffer_byte(out, ' ');
        print_constant(printer, instr->constant, out->len + MAX_CONSTANT_BYTES);
    }
    bool has_field = (instr->op == OP_FIELD || instr->op == OP_FIELD_ADDRESS) && instr->args.len > 0;
    if (has_field || instr->op == OP_CONSTRUCT || instr->op == OP_REUSE) {
        buffer_byte(out, ' ');
        print_tag(printer, type_of(printer, has_field ? instr->args.items[0].var : instr->result),
                  instr->tag);
        if (has_field) buffer_format(out, ".%u", instr->field);
    }
    VEC_EACH (type, instr->type_args) {
        buffer_string(out, " @(");
        print_type(printer, *type);
        buffer_byte(out, ')');
    }
}

static void print_instr(const Printer *printer, const Instr *instr) {
    Buffer *out = printer->out;
    buffer_string(out, "    ");
    print_definition(printer, instr->result);
    buffer_format(out, " = %s", op_name(instr->op));
    print_detail(printer, instr);
    print_operands(printer, instr->args);
    if (instr->home != HOME_HEAP) buffer_string(out, instr->home == HOME_STACK ? " on-stack" : " in-arena");
    if (instr->unchanged) buffer_format(out, " unchanged(%#" PRIx64 ")", instr->unchanged);
    if (instr->unchecked) buffer_string(out, " unchecked");
    if (instr->keeps_frame) buffer_string(out, " keeps-frame");
    buffer_byte(out, '\n');
}

static void print_arm(const Printer *printer, const Type *type, const Arm *arm) {
    buffer_string(printer->out, arm->keys.len ? "\n      " : "\n      _");
    VEC_EACH (key, arm->keys) {
        if (key != arm->keys.items) buffer_string(printer->out, " | ");
        print_tag(printer, type, *key);
    }
    buffer_format(printer->out, " -> b%u", arm->target);
    if (arm->weight.origin != WEIGHT_NONE)
        buffer_format(printer->out, " weight(%" PRIu64 ", %s)", arm->weight.value,
                      weight_origin_name(arm->weight.origin));
}

static void print_end(const Printer *printer, const Terminator *end) {
    static const char *const NAMES[] = {[END_UNREACHABLE] = "unreachable",
                                        [END_RETURN] = "return",
                                        [END_JUMP] = "jump",
                                        [END_SWITCH] = "switch"};
    buffer_format(printer->out, "    %s", NAMES[end->kind]);
    if (end->kind == END_JUMP) buffer_format(printer->out, " b%u", end->target);
    print_operands(printer, end->args);
    if (end->kind == END_SWITCH && end->args.len > 0)
        VEC_EACH (arm, end->arms)
            print_arm(printer, type_of(printer, end->args.items[0].var), arm);
    buffer_byte(printer->out, '\n');
}

static void print_params(const Printer *printer, VarList params) {
    static const char *const MODES[] = {
        [MODE_BORROW] = "", [MODE_REF] = "ref ", [MODE_INOUT] = "inout ", [MODE_SINK] = "sink "};
    buffer_byte(printer->out, '(');
    VEC_EACH (param, params) {
        const Var *var = core_var(printer->function, *param);
        buffer_format(printer->out, "%s%s%s", param == params.items ? "" : ", ", var->owned ? "owned " : "",
                      MODES[var->mode]);
        print_definition(printer, *param);
    }
    buffer_byte(printer->out, ')');
}

static void print_block(const Printer *printer, BlockId id) {
    const Block *block = core_block(printer->function, id);
    buffer_format(printer->out, "  b%u", id);
    if (block->params.len > 0) print_params(printer, block->params);
    buffer_string(printer->out, ":\n");
    VEC_EACH (instr, block->instrs)
        print_instr(printer, instr);
    print_end(printer, &block->end);
}

void core_print_function(Buffer *out, const CoreProgram *, const Function *function) {
    static const char *const KINDS[] = {[FUNCTION_BODY] = "function",    [FUNCTION_CONSTANT] = "constant",
                                        [FUNCTION_NAKED] = "naked",      [FUNCTION_STATIC] = "static",
                                        [FUNCTION_METHOD] = "method",    [FUNCTION_FOREIGN] = "foreign",
                                        [FUNCTION_REGISTER] = "register"};
    Printer printer = {out, function, arena_create()};
    buffer_format(out, "%s %s", KINDS[function->kind], function->name->text);
    print_params(&printer, function->params);
    buffer_string(out, " -> ");
    print_type(&printer, function->result);
    buffer_byte(out, '\n');
    for (BlockId id = 0; id < function->blocks.len; id++)
        print_block(&printer, id);
    arena_destroy(printer.scratch);
}

void core_print_program(Buffer *out, const CoreProgram *program) {
    const char *separator = "";
    VEC_EACH (function, program->functions) {
        if ((*function)->blocks.len == 0 && (*function)->kind != FUNCTION_FOREIGN) continue;
        buffer_string(out, separator);
        core_print_function(out, program, *function);
        separator = "\n";
    }
}
