"""Random types, values and signatures that both Cinch and C can spell."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

MAX_LEAVES = 12


@dataclass(frozen=True)
class Scalar:
    name: str
    c_name: str
    low: int
    high: int


@dataclass(frozen=True)
class Enumeration:
    name: str
    bits: int
    count: int


@dataclass(frozen=True)
class Fixed:
    length: int
    element: "Type"


@dataclass(frozen=True)
class Field:
    name: str
    type: "Type"
    align: int


@dataclass(frozen=True)
class Struct:
    name: str
    fields: tuple[Field, ...]
    packed: int = 0
    align: int = 0
    transparent: bool = False


Type = Scalar | Enumeration | Fixed | Struct

# A scalar's value is an integer; a float stands for a quarter of it, which it holds exactly.
Value = int | tuple["Value", ...]

INTEGERS = [Scalar(f"I{n}", f"int{n}_t", -(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32, 64)]
INTEGERS += [Scalar(f"U{n}", f"uint{n}_t", 0, 2**n - 1) for n in (8, 16, 32, 64)]
INTEGERS += [Scalar("Int", "int64_t", -(2**63), 2**63 - 1)]
FLOATS = [Scalar("F32", "float", -(2**23), 2**23), Scalar("F64", "double", -(2**52), 2**52)]
BOOL = Scalar("Bool", "bool", 0, 1)
ENUMERATIONS = [Enumeration(f"E{bits}", bits, 5) for bits in (8, 16, 32, 64)]


@dataclass(frozen=True)
class Datum:
    type: Type
    value: Value

    def parts(self) -> Iterator[tuple[str, "Datum"]]:
        """Each field or element, with the suffix that selects it in both languages."""
        assert isinstance(self.value, tuple)
        if isinstance(self.type, Struct):
            for field, value in zip(self.type.fields, self.value, strict=True):
                yield f".{field.name}", Datum(field.type, value)
        elif isinstance(self.type, Fixed):
            for index, value in enumerate(self.value):
                yield f"[{index}]", Datum(self.type.element, value)

    def leaves(self, path: str) -> Iterator[tuple[str, "Datum"]]:
        if isinstance(self.value, int):
            yield path, self
        else:
            for suffix, part in self.parts():
                yield from part.leaves(path + suffix)


@dataclass(frozen=True)
class Signature:
    """A function's type, together with the values that one call passes and returns."""

    number: int
    arguments: list[Datum]
    result: Datum


def leaf_count(type_: Type) -> int:
    if isinstance(type_, Struct):
        return sum(leaf_count(field.type) for field in type_.fields)
    return type_.length * leaf_count(type_.element) if isinstance(type_, Fixed) else 1


def alignment_bound(type_: Type) -> int:
    """No less than its alignment. `repr(align)` may only raise one, so it is chosen from here up."""
    if isinstance(type_, Struct):
        natural = max(max(alignment_bound(field.type), field.align) for field in type_.fields)
        return max(min(natural, type_.packed or natural), type_.align)
    if isinstance(type_, Fixed):
        return alignment_bound(type_.element)
    if isinstance(type_, Enumeration):
        return type_.bits // 8
    return int(type_.name[1:]) // 8 if type_.name[1:].isdigit() else 1 if type_ == BOOL else 8


class Generator:
    """Favours structs of 16 bytes or less and long parameter lists, where the ABI's rules are hardest."""

    def __init__(self, seed: int, struct_count: int, pointer_bits: int) -> None:
        self.random = Random(seed)
        self.size = Scalar("Usize", "size_t", 0, 2**pointer_bits - 1)
        self.structs: list[Struct] = []
        while len(self.structs) < struct_count:
            if leaf_count(struct := self.struct(f"S{len(self.structs)}")) <= MAX_LEAVES:
                self.structs.append(struct)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def scalar(self) -> Type:
        families: list[list[Type]] = [[*INTEGERS, self.size], [*FLOATS], [BOOL, *ENUMERATIONS]]
        return self.random.choice(self.random.choices(families, [5, 4, 1])[0])

    def passable(self, struct_chance: float) -> Type:
        return self.random.choice(self.structs) if self.structs and self.chance(struct_chance) else self.scalar()

    def raised_alignment(self, type_: Type) -> int:
        return min(alignment_bound(type_) << self.random.randrange(3), 64)

    def field(self, name: str, may_align: bool) -> Field:
        type_ = self.passable(0.25)
        while self.chance(0.2):
            type_ = Fixed(self.random.randint(1, 4), type_)
        return Field(name, type_, self.raised_alignment(type_) if may_align and self.chance(0.05) else 0)

    def struct(self, name: str) -> Struct:
        if self.chance(0.05):
            return Struct(name, (Field("f0", self.passable(0.5), 0),), transparent=True)
        packed = self.random.choice([1, 1, 2, 4]) if self.chance(0.2) else 0
        count = self.random.choice([1, 1, 2, 2, 2, 3, 3, 4, 6])
        plain = Struct(name, tuple(self.field(f"f{i}", not packed) for i in range(count)), packed)
        return Struct(name, plain.fields, 0, self.raised_alignment(plain)) if not packed and self.chance(0.1) else plain

    def value(self, type_: Type) -> Value:
        if isinstance(type_, Struct):
            return tuple(self.value(field.type) for field in type_.fields)
        if isinstance(type_, Fixed):
            return tuple(self.value(type_.element) for _ in range(type_.length))
        if isinstance(type_, Enumeration):
            return self.random.randrange(type_.count)
        extreme = self.random.choice([type_.low, type_.high])
        return extreme if self.chance(0.15) else self.random.randint(type_.low, type_.high)

    def datum(self, struct_chance: float) -> Datum:
        type_ = self.passable(struct_chance)
        return Datum(type_, self.value(type_))

    def signature(self, number: int) -> Signature:
        struct_chance = self.random.choice([0.2, 0.5, 0.9])
        arguments = [self.datum(struct_chance) for _ in range(self.random.randint(1, 14))]
        return Signature(number, arguments, self.datum(0.75))
