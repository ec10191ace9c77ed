"""Random expressions over numbers, Maybe and slices, with parameters that favour the edges of their types."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

INTEGERS = ["U8", "I8", "U16", "I16", "U32", "I32", "U64", "Int"]
FLOAT = "F32"
FLOATS = ["0.0", "-0.0", "1.0", "-1.5", "2.5", "0.1", "255.9", "-128.5", "3.0e9", "3.0e38", "1.0e-40", "F32.infinity"]
OPERATORS = ["+", "-", "*", "/", "%", "+%", "-%", "*%", ".&.", ".|.", ".^.", "`div`", "`mod`", "`min`", "`max`"]
FUNCTIONS = ["saturatingAdd", "saturatingSub", "saturatingMul", "mulHigh"]
CHECKED = ["checkedAdd", "checkedSub", "checkedMul", "checkedDiv", "checkedRem"]
COMPARISONS = ["==", "/=", "<", "<=", ">", ">="]


def extremes(kind: str) -> tuple[int, int]:
    bits = 64 if kind == "Int" else int(kind[1:])
    return (0, 2**bits - 1) if kind[0] == "U" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    value: str
    pin: str  # A predicate that holds of the value alone, and that the prover cannot fold.


@dataclass
class Expression:
    """Its parameters are made as `of` needs them."""

    dice: random.Random
    parameters: list[Parameter] = field(default_factory=list)

    def literal(self, kind: str) -> str:
        low, high = extremes(kind)
        small = self.dice.randint(max(low, -9), 9)
        return f"({self.dice.choice([low, high, low + 1, high - 1, self.dice.randint(low, high), *[small] * 6])})"

    def parameter(self, kind: str, value: str, pin: str) -> str:
        name = f"x{len(self.parameters)}"
        self.parameters.append(Parameter(name, kind, value, pin.replace("@", name)))
        return name

    def leaf(self, kind: str) -> str:
        if kind != FLOAT:
            value = self.literal(kind)
            return self.parameter(kind, value, f"@ == {value}") if self.dice.random() < 0.8 else f"({value} :: {kind})"
        if self.dice.random() < 0.1:
            return self.parameter(kind, "F32.nan", "@ /= @")
        value = self.dice.choice(FLOATS)
        sign = f" && 1.0 / @ {'<' if value[0] == '-' else '>'} 0.0" if value.strip("-") == "0.0" else ""
        return self.parameter(kind, f"({value})", f"@ == ({value}){sign}")

    def position(self) -> str:
        value = f"({self.dice.choice([-1, 0, 0, 1, 1, 2, 3, 4])})"
        return self.parameter("Int", value, f"@ == {value}")

    def sequence(self, kind: str) -> str:
        items = [self.literal(kind) for _ in range(self.dice.randint(0, 4))]
        pins = [f"Slice.length @ == {len(items)}", *(f"@[{i}] == {item}" for i, item in enumerate(items))]
        whole = self.parameter(f"Slice {kind}", f"(Slice.fromList [{', '.join(items)}])", " && ".join(pins))
        forms: list[Callable[[], str]] = [
            lambda: whole,
            lambda: f"({whole}[{self.position()} ..< {self.position()}])",
            lambda: f"(Slice.drop {self.position()} {whole})",
            lambda: f"(stored {whole} {self.position()} {self.leaf(kind)})",
            lambda: f"(pushed {whole} {self.leaf(kind)})",
            lambda: f"(swapped {whole} {self.position()} {self.position()})",
        ]
        return self.dice.choice(forms)()

    def condition(self, depth: int) -> str:
        kind = self.dice.choice([*INTEGERS, FLOAT])
        test = f"({self.of(kind, depth)} {self.dice.choice(COMPARISONS)} {self.of(kind, depth)})"
        if self.dice.random() < 0.8:
            return test
        return f"({test} {self.dice.choice(['&&', '||'])} {self.condition(depth)})"

    def float_forms(self, depth: int) -> list[Callable[[], str]]:
        pick = self.dice.choice
        return [
            lambda: f"{self.of(FLOAT, depth)} {pick('+-*/')} {self.of(FLOAT, depth)}",
            lambda: f"F32.{pick(['abs', 'floor', 'ceil', 'trunc', 'round'])} {self.of(FLOAT, depth)}",
            lambda: f"negate {self.of(FLOAT, depth)}",
            lambda: f"F32.from {self.of(pick(INTEGERS), depth)}",
        ]

    def integer_forms(self, kind: str, depth: int) -> list[Callable[[], str]]:
        pick = self.dice.choice

        def same() -> str:
            return self.of(kind, depth)

        def other() -> str:
            return self.of(pick([*INTEGERS, FLOAT]), depth)

        return [
            *[lambda: f"{same()} {pick(OPERATORS)} {same()}"] * 6,
            lambda: f"{same()} {pick(['<<', '>>'])} {self.of(pick(INTEGERS), 0)}",
            lambda: f"{pick(['negate', 'abs', 'complement', kind + '.byteSwap', kind + '.wrappingNegate'])} {same()}",
            lambda: f"{kind}.{pick(FUNCTIONS)} {same()} {same()}",
            lambda: f"{kind}.{pick(['rotateLeft', 'rotateRight'])} {same()} {self.of('Int', 0)}",
            lambda: f"orElse {same()} ({kind}.{pick(CHECKED)} {same()} {same()})",
            lambda: f"{kind}.{pick(['from', 'saturatingFrom'])} {other()}",
            lambda: f"{kind}.from ({kind}.{pick(['countOnes', 'leadingZeros', 'trailingZeros'])} {same()})",
            lambda: f"{kind}.wrapFrom {self.of(pick(INTEGERS), depth)}",
            lambda: f"orElse {same()} ({kind}.tryFrom {other()})",
            lambda: f"{self.sequence(kind)}[{self.position()}]",
            lambda: f"orElse {same()} (Slice.get {self.position()} {self.sequence(kind)})",
            lambda: f"{kind}.from (Slice.length {self.sequence(kind)})",
            lambda: f"if {self.condition(depth)} then {same()} else {same()}",
        ]

    def of(self, kind: str, depth: int) -> str:
        if depth == 0:
            return self.leaf(kind)
        below = self.dice.randrange(depth)
        forms = self.float_forms(below) if kind == FLOAT else self.integer_forms(kind, below)
        return f"({self.dice.choice(forms)()})"
