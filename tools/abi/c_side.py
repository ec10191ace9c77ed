"""The C half of a batch. It declares everything for itself, so that nothing rests on Cinch's header."""

from typing import Any

from tools.abi.model import FLOATS, Datum, Enumeration, Fixed, Scalar, Signature, Struct, Type

PREAMBLE = """\
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __STDC_HOSTED__
#include <stdio.h>
#else
// A board has no C library, so Cinch prints for C.
void put_byte(uint8_t byte);

static void put_number(int number) {
    if (number > 9) put_number(number / 10);
    put_byte('0' + number % 10);
}

static void printf(const char *format, ...) {
    __builtin_va_list rest;
    __builtin_va_start(rest, format);
    for (; *format; format++) {
        if (*format != '%') put_byte(*format);
        else if (*++format == 'd') put_number(__builtin_va_arg(rest, int));
        else for (const char *text = __builtin_va_arg(rest, const char *); *text; text++) put_byte(*text);
    }
}

#define fflush(stream)
#endif

static int checks, mismatches;

static void seen(const char *side, int signature, int position, bool same) {
    checks++;
    if (same) return;
    mismatches++;
    if (position < 0) printf("signature %d: %s got a wrong result\\n", signature, side);
    else printf("signature %d: %s got a wrong argument %d\\n", signature, side, position);
    fflush(stdout);
}

void seen_by_cinch(int signature, int position, bool same) { seen("Cinch", signature, position, same); }
"""


def unwrapped(type_: Type) -> Type:
    """C has no wrapper that is passed as its field is, so there a transparent record is the field."""
    return unwrapped(type_.fields[0].type) if isinstance(type_, Struct) and type_.transparent else type_


def declaration(type_: Type, name: str) -> str:
    if isinstance(type_, Fixed):
        return declaration(type_.element, f"{name}[{type_.length}]")
    if isinstance(type_, Enumeration):
        return f"uint{type_.bits}_t {name}"
    return f"{type_.c_name if isinstance(type_, Scalar) else type_.name} {name}"


def parts(datum: Datum) -> list[tuple[str, Datum]]:
    wrapper = isinstance(datum.type, Struct) and datum.type.transparent
    return [("" if wrapper else suffix, part) for suffix, part in datum.parts()]


def initialiser(datum: Datum) -> str:
    if isinstance(datum.value, int):
        number = f"{datum.value / 4:.2f}" if datum.type in FLOATS else f"{datum.value % 2**64}u"
        return f"({declaration(datum.type, '')}){number}"
    items = ", ".join(initialiser(part) for _, part in datum.parts())
    return items if unwrapped(datum.type) != datum.type else f"{{{items}}}"


def literal(datum: Datum) -> str:
    return f"({declaration(datum.type, '')}){initialiser(datum)}"


def equality(datum: Datum, path: str) -> str:
    """Integers are widened through memory, which shows a narrow one whose caller did not extend it."""
    if not isinstance(datum.value, int):
        return " && ".join(equality(part, path + suffix) for suffix, part in parts(datum))
    widened = path if datum.type in FLOATS else f"(volatile int64_t){{{path}}}"
    return f"{widened} == {initialiser(datum)}"


def typedef(struct: Struct) -> str:
    if struct.transparent:
        return f"typedef {declaration(struct.fields[0].type, struct.name)};"
    fields = "".join(f" _Alignas({field.align}) {declaration(field.type, field.name)};" for field in struct.fields)
    aligned = f"__attribute__((aligned({struct.align}))) " if struct.align else ""
    text = f"typedef struct {aligned}{{{fields.replace('_Alignas(0) ', '')} }} {struct.name};"
    return f"#pragma pack(push, {struct.packed})\n{text}\n#pragma pack(pop)" if struct.packed else text


def layout_assertions(struct: Struct, reported: dict[str, Any]) -> list[str]:
    claims = [f"sizeof({struct.name}) == {reported['size']}", f"_Alignof({struct.name}) == {reported['align']}"]
    if not struct.transparent:
        claims += [f"offsetof({struct.name}, {field['name']}) == {field['offset']}" for field in reported["fields"]]
    return [f'_Static_assert({claim}, "{claim}");' for claim in claims]


def functions(signature: Signature) -> str:
    n, arguments, result = signature.number, signature.arguments, signature.result
    parameters = ", ".join(declaration(argument.type, f"a{i}") for i, argument in enumerate(arguments))
    lines = [
        f"{declaration(result.type, f'in_c_{n}')}({parameters}) {{",
        *(f'    seen("C", {n}, {i}, {equality(argument, f"a{i}")});' for i, argument in enumerate(arguments)),
        f"    return {literal(result)};",
        "}",
        f"{declaration(result.type, f'in_cinch_{n}')}({parameters});",
        f"void call_c_{n}(void);",
        f"__attribute__((noinline)) static void check_{n}(void) {{",
        f"    call_c_{n}();",
        f"    {declaration(result.type, 'result')} = in_cinch_{n}({', '.join(map(literal, arguments))});",
        f'    seen("C", {n}, -1, {equality(result, "result")});',
        "}",
    ]
    return "\n".join(lines)


def program(structs: list[Struct], signatures: list[Signature], layouts: dict[str, Any]) -> str:
    """It prints how many values it compared and how many differed."""
    lines = [PREAMBLE]
    for struct in structs:
        lines += [typedef(struct), *layout_assertions(struct, layouts[struct.name])]
    lines += [*map(functions, signatures), "int main(void) {"]
    lines += [f"    check_{signature.number}();" for signature in signatures]
    return "\n".join([*lines, '    printf("%d checked, %d wrong\\n", checks, mismatches);', "}", ""])
