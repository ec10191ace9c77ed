"""The Cinch half of a batch: for each signature, a function that C calls and one that calls C."""

from tools.abi.model import BOOL, ENUMERATIONS, FLOATS, Datum, Enumeration, Fixed, Signature, Struct, Type


def type_text(type_: Type) -> str:
    return f"(Fixed {type_.length} {type_text(type_.element)})" if isinstance(type_, Fixed) else type_.name


def literal(datum: Datum) -> str:
    if isinstance(datum.type, Struct):
        fields = ", ".join(f"{suffix[1:]} = {literal(part)}" for suffix, part in datum.parts())
        return f"({datum.type.name} {{ {fields} }})"
    if isinstance(datum.type, Fixed):
        return f"[{', '.join(literal(part) for _, part in datum.parts())}]"
    assert isinstance(datum.value, int)
    if isinstance(datum.type, Enumeration):
        return f"{datum.type.name}v{datum.value}"
    if datum.type == BOOL:
        return str(bool(datum.value))
    return f"({datum.value / 4:.2f})" if datum.type in FLOATS else f"({datum.value})"


def enumeration(type_: Enumeration) -> str:
    constructors = " | ".join(literal(Datum(type_, value)) for value in range(type_.count))
    return f"#[repr(u{type_.bits})]\npub data {type_.name} = {constructors} deriving (Eq)\n"


def record(struct: Struct) -> str:
    reprs = ["transparent" if struct.transparent else "C"]
    reprs += [f"{name}({amount})" for name, amount in [("packed", struct.packed), ("align", struct.align)] if amount]
    lines = [f"#[repr({', '.join(reprs)})]", f"pub record {struct.name} where"]
    for field in struct.fields:
        lines += [f"  #[repr(align({field.align}))]"] if field.align else []
        lines.append(f"  {field.name} :: {type_text(field.type)}")
    return "\n".join(lines) + "\n"


def expectation(datum: Datum, name: str, number: int, position: int) -> str:
    same = " && ".join(f"{path} == {literal(leaf)}" for path, leaf in datum.leaves(name))
    return f"  expect {number} ({position}) ({same})"


def functions(signature: Signature) -> str:
    n, arguments, result = signature.number, signature.arguments, signature.result
    type_ = " -> ".join([*(type_text(argument.type) for argument in arguments), f"IO {type_text(result.type)}"])
    lines = [
        f'foreign export ccall "in_cinch_{n}" inCinch{n} :: {type_}',
        f"inCinch{n} {' '.join(f'a{i}' for i in range(len(arguments)))} = do",
        *(expectation(argument, f"a{i}", n, i) for i, argument in enumerate(arguments)),
        f"  {literal(result)}",
        f'foreign import ccall "in_c_{n}" inC{n} :: {type_}',
        f'foreign export ccall "call_c_{n}" callC{n} :: IO ()',
        f"callC{n} = do",
        f"  let result = inC{n} {' '.join(map(literal, arguments))}",
        expectation(result, "result", n, -1),
    ]
    return "\n".join(lines) + "\n"


def program(structs: list[Struct], signatures: list[Signature]) -> str:
    expect = 'foreign import ccall "seen_by_cinch" expect :: I32 -> I32 -> Bool -> IO ()\n'
    return "\n".join([expect, *map(enumeration, ENUMERATIONS), *map(record, structs), *map(functions, signatures)])
