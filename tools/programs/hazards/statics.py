"""Loans of statics, with code inside them that may reach a static unseen: a callee, a `release`, a lazy value, a
function value, or C that calls back.

The generator follows which statics each piece of code may read and write. It does so coarsely, by whole statics, and
with any call of C or of a function value reaching all that the scenario has. So where it sees no conflict, there is
none that a compiler could fairly see.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from tools.programs.hazards.scenario import OWNERSHIP, Scenario, block, entry, function, hint
from tools.programs.shrink import marked

Effects = frozenset[str]  # `read NAME`, `write NAME`, and these two:
RUNS_C, RUNS_VALUE = "runs C", "runs a function value"


@dataclass(frozen=True)
class Code:
    text: str
    effects: Effects = frozenset()


@dataclass(frozen=True)
class Shape:
    """A type of place. In the forms, `$` is the place and `#` a number."""

    type: str
    first: str
    writes: list[str]
    read: str = "print $"
    is_move_only: bool = False


def holder_of(type_: str, new: str) -> Shape:
    read = 'case $ of { Just r -> putStrLn "use \\{r.id}"; Nothing -> () }'
    writes = ["$ := Nothing", f"$ := Just {new}", f"drop (exchange &$ (Just {new}))", f"$ := Just {new}"]
    return Shape(f"Maybe {type_}", "Nothing", writes, read, is_move_only=True)


INT = Shape("Int", "0", ["$ := $ +% 100000000000", "$ := -100000000000", "$ := #"])
LIST = Shape("List Int", "[]", ["$ := []", "$ := [serial, #]", "$ := serial : $", "$ := List.range 0 (2 + serial % 3)"])
FIXED = Shape("Fixed 4 Int", "[1, 2, 3, 4]", ["$ := Fixed.replicate #", "$[1] := #", "$ := [#, #, serial, #]"])
ARRAY = Shape("Array Int", "[1, 2, 3, 4]", ["Array.push &$ #", "$[1] := #", "$ := Array.replicate 4 serial"])
PARTS = Shape(
    "Parts",
    "Parts { count = 0, items = [], cells = [1, 2, 3, 4] }",
    ["$ := Parts { count = #, items = [serial, #], cells = Fixed.replicate # }"],
)
FIELDS = {"count": INT, "items": LIST, "cells": FIXED}
RESOURCES = Shape(
    "Fixed 2 (Maybe Res)",
    "[Nothing, Nothing]",
    ["$[1] := Nothing", "$[1] := Just newRes", "$ := [Just newRes, Just newRes]"],
    "for slot in $ do useSlot slot",
    is_move_only=True,
)
RESOURCE = holder_of("Res", "newRes")
SHAPES = [INT, INT, LIST, LIST, FIXED, ARRAY, PARTS, RESOURCE, RESOURCE, RESOURCES]


@dataclass(frozen=True)
class Place:
    text: str
    shape: Shape
    on_drop: Effects = frozenset()  # Of the `release` of what it holds.

    @property
    def root(self) -> str:
        return self.text.partition(".")[0]


@dataclass(frozen=True)
class Loan:
    root: str
    is_exclusive: bool
    within: Effects


def event(verb: str, place: str) -> str:
    return f'putStrLn "{verb} {place}"'


def union(codes: list[Code]) -> Effects:
    return frozenset().union(*(code.effects for code in codes))


def texts(codes: list[Code]) -> list[str]:
    return [code.text for code in codes]


@dataclass
class World:
    random: Random
    is_careful: bool  # It tries again where it has made a conflict. Otherwise it favours one static.
    is_lean: bool  # It makes one loan, so that a conflict which is easy to see hides no other.
    places: list[Place] = field(default_factory=list)
    actors: list[list[Code]] = field(default_factory=list)  # For each, the statements that run it.
    guards: list[tuple[str, Effects]] = field(default_factory=list)
    loans: list[Loan] = field(default_factory=list)
    reached: dict[str, Effects] = field(default_factory=dict)  # By `RUNS_C` and by `RUNS_VALUE`.
    declarations: list[str] = field(default_factory=list)
    c: list[str] = field(default_factory=list)
    start: list[str] = field(default_factory=list)  # What the scenario does first.
    names: int = 0

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}@"

    def fill(self, form: str, place: str) -> str:
        return re.sub("#", lambda _: str(self.random.randrange(4)), form).replace("$", place)

    def define(self, stem: str, type_: str, params: str, statements: list[str]) -> str:
        name = self.name(stem)
        self.declarations.append(hint(self.random) + function(name, type_, params, statements))
        return name

    def add_reach(self, way: str, effects: Effects) -> Effects:
        self.reached[way] = self.reached.get(way, frozenset()) | effects
        return frozenset({way})

    def conflicts(self, loan: Loan) -> bool:
        effects = loan.within
        for _ in self.reached:
            effects = effects.union(*(reached for way, reached in self.reached.items() if way in effects))
        return f"write {loan.root}" in effects or (loan.is_exclusive and f"read {loan.root}" in effects)

    # Statements

    def place(self) -> Place:
        is_aimed = not self.is_careful and self.random.random() < 0.6
        place = self.places[0] if is_aimed else self.random.choice(self.places)
        if place.shape is PARTS and self.random.random() < 0.7:
            name, shape = self.random.choice(list(FIELDS.items()))
            return Place(f"{place.text}.{name}", shape)
        return place

    def write(self, place: Place, form: str = "") -> Code:
        statement = self.fill(form or self.random.choice(place.shape.writes), place.text)
        self.loans.append(Loan(place.root, True, place.on_drop))
        return Code(f"{event('write', place.text)}\n{statement}", place.on_drop | {f"write {place.root}"})

    def read(self, place: Place) -> Code:
        return Code(self.fill(place.shape.read, place.text), frozenset({f"read {place.root}"}))

    def statement(self, depth: int) -> Code:
        choice = self.random.random()
        if depth and choice < 0.25 and not self.is_lean:
            return self.loan(depth - 1)
        if self.actors and choice < 0.6:
            return self.random.choice(self.random.choice(self.actors))
        return self.write(self.place()) if choice < 0.9 else self.read(self.place())

    def nested(self, code: Code) -> Code:
        head = self.random.choice([*[""] * 8, "if serial >= 0 then", "if serial < 0 then", "for _ in 0 ..< 2"])
        return Code(marked(block(head, [code.text]) if head else code.text, "()"), code.effects)

    def statements(self, depth: int) -> list[Code]:
        return [self.nested(self.statement(depth)) for _ in range(self.random.choice([1, 1, 2]))]

    # Loans

    def within(self, place: Place, is_exclusive: bool, depth: int) -> list[Code]:
        """What runs in a loan. It is mostly indirect, since a direct conflict is easy to see."""
        for _ in range(6):
            loans, declarations, reached = list(self.loans), list(self.declarations), dict(self.reached)
            body = (
                self.statements(depth) if not self.actors or (self.random.random() < 0.2 and not self.is_lean) else []
            )
            if self.actors:
                actor = (
                    self.actors[-1] if self.is_lean or self.random.random() < 0.5 else self.random.choice(self.actors)
                )
                body.append(self.nested(self.random.choice(actor)))
            if not self.is_careful or not self.conflicts(Loan(place.root, is_exclusive, union(body))):
                return body
            self.loans, self.declarations, self.reached = loans, declarations, reached
        return []

    def loan(self, depth: int) -> Code:
        place = self.place()
        forms = [form for form in FORMS if form.fits(place.shape)]
        form = self.random.choices(forms, [form.weight for form in forms])[0]
        body = self.within(place, form.is_exclusive, depth) if form.is_loan else self.statements(depth)
        inside, effects = texts(body), union(body)
        before, after = (self.fill(text or place.shape.read, "it") for text in (form.before, form.after))
        if form.is_exclusive and not form.after:
            after = self.fill(self.random.choice(place.shape.writes), "it")
            effects |= place.on_drop
        # `case &` lends the constructor alone, and its names write to fields.
        is_by_field = form.is_exclusive and bool(form.head)
        lent, written = (place.text + f".{part}" * is_by_field for part in ("constructor", "field"))
        if form.is_loan:
            inside = [event("lend", lent), *inside, event("end", lent)]
            self.loans.append(Loan(place.root, form.is_exclusive, effects))
        lines = [*[event("write", written)] * form.is_exclusive, before, *inside, after]
        subject = self.fill(form.subject, place.text)
        if form.parameter:
            type_ = form.parameter.replace("$", place.shape.type)
            text = f"{self.callee(type_, form, lines)} {subject}"
        elif form.other:
            text = f"case {subject} of\n  " + block(form.head, lines).replace("\n", "\n  ") + f"\n  {form.other} -> ()"
        else:
            text = block(f"for it in {subject}", lines)
        return Code(text, effects | {f"{'write' if form.is_exclusive else 'read'} {place.root}"})

    def callee(self, parameter: str, form: "Form", lines: list[str]) -> str:
        """A function that runs the lines, perhaps by passing the loan on to another."""
        name = self.define("lent", f"{parameter} -> IO ()", "it", lines)
        if not parameter.startswith("Ref") and self.random.random() < 0.3:
            return self.define("relay", f"{parameter} -> IO ()", "it", [f"{name} {'&' * form.is_exclusive}it"])
        return name

    # What runs unseen

    def add_static(self, shape: Shape, on_drop: Effects = frozenset(), name: str = "") -> None:
        name = name or self.name("state")
        self.declarations.append(f"static var {name} :: {shape.type} = {shape.first}")
        self.places.append(Place(name, shape, on_drop))

    def add_function(self) -> None:
        body = self.statements(1)
        name = self.define("act", "() -> IO ()", "()", texts(body))
        self.actors.append([Code(f"{name} ()", union(body))])

    def add_method(self) -> None:
        body, signature, method = self.statements(1), self.name("Acts"), self.name("method")
        self.declarations.append(f"signature {signature} a where\n  {method} :: a -> IO ()")
        definition = block(f"{method} _ =", texts(body)).replace("\n", "\n  ")
        self.declarations.append(f"instance {signature} Bool where\n  {definition}")
        generic = self.define("generic", f"{signature} a => a -> IO ()", "x", [f"{method} x"])
        self.actors.append([Code(f"{name} True", union(body)) for name in (method, generic)])

    def add_value(self) -> None:
        """Any function of a type may be the one that is called, so each scenario has a type of its own."""
        body = self.statements(1)
        name = self.define("act", "Turn@ -> IO ()", "_", texts(body))
        apply = self.define("apply", "(Turn@ -> IO ()) -> IO ()", "f", ["f Turn@"])
        forms = [
            f"{apply} {name}",
            f"{apply} (\\turn -> {name} turn)",
            f"for f in [{name}] do f Turn@",
            f"(Cell.get (Cell.new {name})) Turn@",
        ]
        effects = self.add_reach(RUNS_VALUE, union(body))
        self.actors.append([Code(form, effects) for form in forms])

    def add_guard(self) -> None:
        """A type with a `Drop`, and perhaps a static that holds one, which its `release` may replace."""
        body, type_, holder = self.statements(1), self.name("Guard"), self.name("held")
        new = f"({type_} {{ id = fresh }})"
        shape, is_held = holder_of(type_, new), self.random.random() < 0.4
        if is_held and not self.is_careful and self.random.random() < 0.5:
            again = self.write(Place(holder, shape))
            body.append(Code(marked(block("if fuel > 0 then", ["fuel -= 1", again.text]), "()"), again.effects))
        effects = union(body)
        release = block("release guard =", ['putStrLn "release \\{guard.id}"', *texts(body)]).replace("\n", "\n  ")
        self.declarations += [f"unique record {type_} where\n  id :: Int", f"instance Drop {type_} where\n  {release}"]
        if is_held:
            self.add_static(shape, effects, holder)
        forms = [
            f"drop {new}",
            f"drop (Just {new})",
            f"drop (1, [{new}])",
            f"print {new}.id",
            block("if serial >= 0 then", [f"let guard = {new}", 'putStrLn "use \\{guard.id}"']),
            block("if serial >= 0 then", [f"var guard = {new}", f"guard := {new}"]),
            f"print (Maybe.withDefault {new} (Just {new})).id",
        ]
        self.guards.append((type_, effects))
        self.actors.append([Code(form, effects) for form in forms])

    def add_lazy(self) -> None:
        if not self.guards:
            self.add_guard()
            self.actors.pop()
        type_, effects = self.random.choice(self.guards)
        id_ = -self.names
        statements = [f'note "new {id_}"', f"let guard = {type_} {{ id = {id_} }}"]
        result, value = self.random.choice([("Int", "guard.id"), ("List Int", "List.range guard.id (guard.id + 2)")])
        name = self.name("lazy")
        self.declarations.append(function(name, result, "", [*statements, value]))
        if self.random.random() < 0.3:
            inner, name = name, self.name("lazy")
            self.declarations.append(f"{name} :: {result}\n{name} = {inner}")
        reader = self.define("peek", f"() -> {result}", "()", [name])
        self.actors.append([Code(f"print {use}", effects) for use in (name, name, f"({reader} ())")])

    def add_callback(self) -> None:
        body, name, caller = self.statements(1), self.name("back"), self.name("through")
        definition = function(name, "Int -> IO ()", "_", texts(body))
        way = self.random.choice(["export", "pointer", "stored"])
        pointer = "FunPtr (Int -> IO ())"
        if way == "export":
            self.declarations += [
                f"foreign export ccall {definition}",
                f"foreign import ccall {caller} :: Int -> IO ()",
            ]
            self.c.append(f"void {name}(Int);\nvoid {caller}(Int n) {{ {name}(n); }}\n")
            call = f"{caller} 1"
        elif way == "pointer":
            self.declarations += [definition, f"foreign import ccall {caller} :: {pointer} -> IO ()"]
            self.c.append(f"void {caller}(void (*f)(Int)) {{ f(1); }}\n")
            call = f"{caller} (FunPtr.of {name})"
        else:
            self.declarations += [definition, f"foreign import ccall {caller} :: Int -> IO ()"]
            self.declarations.append(f"foreign import ccall store_{name} :: {pointer} -> IO ()")
            self.c.append(f"static void (*kept_{name})(Int);\nvoid {caller}(Int n) {{ kept_{name}(n); }}\n")
            self.c.append(f"void store_{name}(void (*f)(Int)) {{ kept_{name} = f; }}\n")
            self.start.append(f"store_{name} (FunPtr.of {name})")
            call = f"{caller} 1"
        self.actors.append([Code(call, self.add_reach(RUNS_C, union(body)))])


@dataclass(frozen=True)
class Form:
    """A way to give the name `it` to a place or a part of one: a call, a `case`, or else a `for`."""

    fits: Callable[[Shape], bool]
    subject: str
    parameter: str = ""
    head: str = ""
    other: str = ""  # The pattern of the other alternative.
    before: str = ""  # The uses of `it`. By default it is read, and at last written if the loan is exclusive.
    after: str = ""
    is_loan: bool = True  # Or else `it` is a value of its own, and anything may happen to the place.
    weight: int = 1

    @property
    def is_exclusive(self) -> bool:
        return self.subject.startswith("&")


def among(*shapes: Shape) -> Callable[[Shape], bool]:
    return lambda shape: shape in shapes


def is_holder(shape: Shape) -> bool:
    return shape.type.startswith("Maybe")


USE = 'putStrLn "use \\{$.id}"'
FORMS = [
    Form(lambda _: True, "&$", "inout $"),
    Form(lambda shape: not shape.is_move_only, "(borrow $)", "Ref r ($)"),
    Form(lambda shape: shape.is_move_only, "$", "$"),
    Form(among(LIST, ARRAY, FIXED, PARTS), "$", "$", is_loan=False),
    Form(among(INT), "&$", "inout $", before="if $ < 0 || $ >= 4 then return ()", after="$ := digits[$] % 4", weight=4),
    Form(among(FIXED, ARRAY), "&$[1 ..< 3]", "inout Slice Int", after="$[0] := $[1] +% 1"),
    Form(among(FIXED, ARRAY), "&$[1]", "inout Int", after="$ := $ +% 1"),
    Form(among(FIXED), "(borrow $[1 ..< 3])", "Slice Int"),
    Form(among(LIST), "&$", head="it : _ ->", other="[]", after="$ := $ +% 1", weight=3),
    Form(among(LIST), "&$", head="_ : it ->", other="[]", weight=2),
    Form(among(LIST), "$", head="_ : it ->", other="[]", is_loan=False),
    Form(among(LIST, FIXED), "$", is_loan=False),
    Form(is_holder, "$", head="Just it ->", other="Nothing", before=USE, after=USE, weight=3),
    Form(is_holder, "&$", head="Just it ->", other="Nothing", before=USE, after=USE),
    Form(among(RESOURCES), "$", before="useSlot $", after="useSlot $"),
    Form(among(RESOURCES), "$[1]", head="Just it ->", other="Nothing", before=USE, after=USE),
]


def scenario_with(random: Random, about: str, last: Callable[[World], None]) -> Scenario:
    style = random.random()
    world = World(random, is_careful=style < 0.55, is_lean=style > 0.7)
    world.declarations.append("data Turn@ = Turn@")
    for _ in range(random.randint(2, 3) if world.is_careful else random.randint(1, 2)):
        world.add_static(random.choice(SHAPES))
    for _ in range(random.choice([0, 1, 1 + world.is_careful])):
        random.choice([World.add_function, World.add_guard, World.add_guard, World.add_method, World.add_value])(world)
    last(world)
    body = [marked(world.write(place, place.shape.writes[-1]).text, "()") for place in world.places]
    body += [marked(world.loan(1).text, "()") for _ in range(random.randint(1, 1 + world.is_careful))]
    body += [] if world.is_lean else texts(world.statements(0))
    body += [marked(world.read(place).text, "()") for place in world.places]
    # A `release` writes only the statics that were declared before its own.
    ending = [world.write(p, f"$ := {p.shape.first}").text for p in reversed(world.places) if p.shape.is_move_only]
    text = "\n\n".join([*world.declarations, entry([*world.start, "fuel := 2", *body, "fuel := 0", *ending])])
    codes = OWNERSHIP if any(map(world.conflicts, world.loans)) else frozenset()
    return Scenario(about, text, codes, "".join(world.c))


def with_drops(random: Random) -> Scenario:
    return scenario_with(random, "Loans of statics, and a `release` that reaches one.", World.add_guard)


def with_lazy_values(random: Random) -> Scenario:
    return scenario_with(random, "Loans of statics, and a lazy value that runs a `release`.", World.add_lazy)


def with_callbacks(random: Random) -> Scenario:
    return scenario_with(random, "Loans of statics, and C that calls back.", World.add_callback)
