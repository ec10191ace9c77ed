"""Has gdb show Cinch's values as `show` does.

The compiler names each type by two typedefs. The inner is named `cinch:`, a kind, and the constructors or bit-fields.
"""

import math
import struct
from collections.abc import Iterable, Iterator

import gdb  # type: ignore[import]

# A variable that is not yet set, or is already freed, may seem to hold anything.
DEEPEST = 40
MOST_PARTS = 5000
CONTROLS = "NUL SOH STX ETX EOT ENQ ACK a b t n v f r SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC FS GS RS US"


def description(of: gdb.Type) -> list[str]:
    while of.code == gdb.TYPE_CODE_TYPEDEF:
        if of.name.startswith("cinch:"):
            return str(of.name).removeprefix("cinch:").split(" ")
        of = of.target()
    return []


def quoted(text: str, quote: str) -> str:
    pieces = []
    for character, following in zip(text, text[1:] + quote, strict=False):
        code = ord(character)
        if character in (quote, "\\"):
            pieces.append("\\" + character)
        elif code < 32 or code == 127:
            name = "DEL" if code == 127 else CONTROLS.split()[code]
            pieces.append("\\" + name + ("\\&" if name + following == "SOH" != name else ""))
        elif code > 127:
            pieces.append(f"\\{code}" + ("\\&" if "0" <= following <= "9" else ""))
        else:
            pieces.append(character)
    return quote + "".join(pieces) + quote


def real(number: float, size: int) -> str:
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    form = "f" if size == 4 else "d"
    texts = (f"{number:.{digits}e}" for digits in range(17))
    shortest = next(
        text
        for text in texts
        if abs(float(text)) <= 3.4028235e38 or form == "d"
        if struct.pack(form, float(text)) == struct.pack(form, number)
    )
    if number == 0 or 0.1 <= abs(number) < 1e7:
        return repr(float(shortest))
    digits, exponent = shortest.split("e")
    return f"{digits if '.' in digits else digits + '.0'}e{int(exponent)}"


def fields(value: gdb.Value) -> list[tuple[str, gdb.Value]]:
    return [(field.name, value[field]) for field in value.type.strip_typedefs().fields()]


def constructor(value: gdb.Value, cases: list[str]) -> tuple[str, list[tuple[str, gdb.Value]]]:
    """Each case is a name, with `=` and its tag unless the fields' own bits tell it."""
    names = {tag: name for name, _, tag in (case.rpartition("=") if "=" in case else (case, "", "") for case in cases)}
    kind = value.type.strip_typedefs().code
    if kind == gdb.TYPE_CODE_ENUM:
        return names.get(str(int(value))) or names[""], []
    if kind == gdb.TYPE_CODE_PTR and "" in names:
        name = names.get(str(int(value)))
        return (name, []) if name else (names[""], fields(value.dereference()))
    if kind == gdb.TYPE_CODE_PTR:
        value = value.dereference()
    if list(names) == [""]:
        return names[""], fields(value)
    name = names.get(str(int(value["tag"]))) or names[""]
    parts = dict(fields(value))
    return name, fields(parts[name]) if name in parts else []


def element(sequence: gdb.Value, index: int) -> gdb.Value:
    """gdb does no arithmetic on a pointer to what has no size."""
    first = sequence["data"].dereference()
    return sequence["data"][index] if first.type.sizeof else first


def elements(sequence: gdb.Value) -> Iterator[gdb.Value]:
    return (element(sequence, i) for i in range(int(sequence["length"])))


def links(rest: gdb.Value) -> Iterator[gdb.Value]:
    while parts := constructor(rest, description(rest.type)[1:])[1]:
        yield parts[0][1]
        rest = parts[1][1]


def tree_entries(tree: gdb.Value, depth: int = 0) -> Iterator[tuple[gdb.Value, gdb.Value]]:
    children = elements(tree["children"]) if depth < DEEPEST else iter(())
    for entry in zip(elements(tree["keys"]), elements(tree["values"]), strict=False):
        if (child := next(children, None)) is not None:
            yield from tree_entries(child, depth + 1)
        yield entry
    if (child := next(children, None)) is not None:
        yield from tree_entries(child, depth + 1)


def entries(table: gdb.Value) -> Iterator[tuple[gdb.Value, gdb.Value]]:
    if description(table.type)[1] == "OrderedMap":
        return tree_entries(table["root"])
    return ((entry["key"], entry["value"]) for entry in elements(table["entries"]))


def queued(queue: gdb.Value) -> Iterator[gdb.Value]:
    front = queue["front"]
    yield from (element(front, i) for i in reversed(range(int(front["length"]))))
    yield from elements(queue["back"])


def bit_field(word: int, text: str) -> str:
    name, first, count, kind = text.split(":")
    bits = word >> int(first) & (1 << int(count)) - 1
    if kind == "signed":
        bits -= bits >> int(count) - 1 << int(count)
    names = {tag: name for name, _, tag in (case.partition("=") for case in kind.split(","))}
    return f"{name} = {names.get(str(bits), bits)}"


class Printer:
    def __init__(self, value: gdb.Value) -> None:
        self.value = value
        self.parts = 0
        self.longest = gdb.parameter("print elements") or MOST_PARTS

    def to_string(self) -> str:
        self.parts = 0
        return self.show(self.value, 0)

    def show(self, value: gdb.Value, depth: int, is_argument: bool = False) -> str:
        self.parts += 1
        if depth > DEEPEST or self.parts > MOST_PARTS:
            return "..."
        try:
            text, is_atom = self.plain(value, depth + 1)
        except (gdb.error, KeyError, ValueError):
            return "<optimized out>" if "optimized out" in value.format_string(raw=True) else "<no value>"
        return f"({text})" if is_argument and not is_atom else text

    def listed(self, items: Iterable[str]) -> str:
        shown: list[str] = []
        for item in items:
            if len(shown) == self.longest or self.parts > MOST_PARTS:
                shown.append("...")
                break
            shown.append(item)
        return f"[{', '.join(shown)}]"

    def text(self, value: gdb.Value) -> str:
        length = int(value["length"])
        size = min(length, self.longest)
        data = bytes(gdb.selected_inferior().read_memory(value["data"], size)) if size > 0 else b""
        return quoted(data.decode(errors="ignore" if size < length else "replace"), '"') + (
            "..." if size < length else ""
        )

    def collection(self, value: gdb.Value, name: str, depth: int) -> str | None:
        """The library's own, which do not show their fields."""
        if name in ("Map", "OrderedMap"):
            return self.listed(f"({self.show(key, depth)}, {self.show(item, depth)})" for key, item in entries(value))
        if name in ("Set", "OrderedSet"):
            return self.listed(self.show(key, depth) for key, _ in entries(value["members"]))
        return self.listed(self.show(item, depth) for item in queued(value)) if name == "Queue" else None

    def plain(self, value: gdb.Value, depth: int) -> tuple[str, bool]:
        """The text, and whether it needs no parentheses as an argument."""
        kind, *rest = description(value.type) or [""]
        bare = value.type.strip_typedefs()
        if kind == "text":
            return self.text(value), True
        if kind == "char":
            return quoted(chr(int(value)), "'"), True
        if kind == "bool":
            return str(bool(value)), True
        if kind in ("sequence", "list"):
            return self.listed(self.show(item, depth) for item in (links if kind == "list" else elements)(value)), True
        if kind == "tuple":
            return f"({', '.join(self.show(part, depth) for _, part in fields(value))})", True
        if kind == "bits":
            return f"{rest[0]} {{{', '.join(bit_field(int(value['bits']), field) for field in rest[1:])}}}", False
        if kind == "library" and (items := self.collection(value, rest[0], depth)):
            return f"fromList {items}", False
        if kind in ("data", "library"):
            name, parts = constructor(value, rest)
            if parts and parts[0][0] != "_0":
                return f"{name} {{{', '.join(f'{field} = {self.show(part, depth)}' for field, part in parts)}}}", False
            return " ".join([name, *(self.show(part, depth, True) for _, part in parts)]), not parts
        if bare.code == gdb.TYPE_CODE_ARRAY:
            return self.listed(self.show(value[i], depth) for i in range(bare.range()[1] + 1)), True
        if bare.code == gdb.TYPE_CODE_PTR:
            return hex(int(value)), True
        number = real(float(value), bare.sizeof) if bare.code == gdb.TYPE_CODE_FLT else str(int(value))
        return number, not number.startswith("-")


def find_printer(value: gdb.Value) -> Printer | None:
    return Printer(value) if description(value.type) else None


gdb.pretty_printers.append(find_printer)
