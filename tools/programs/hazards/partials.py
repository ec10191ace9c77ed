"""Partial applications: a function is reached in some way and given some of its arguments; the rest meets a fate."""

from dataclasses import dataclass
from random import Random

from tools.programs.hazards.scenario import OWNERSHIP, Scenario, block, entry, function, hint


@dataclass(frozen=True)
class Parameter:
    type: str
    value: str
    use: str


INT = Parameter("Int", "(serial + 1)", "print $")
TEXT = Parameter("String", '"text \\{serial}"', "putStrLn $")
LIST = Parameter("List Int", "(List.range serial (serial + 2))", "print $")
GIVEN_TEXT = Parameter("sink String", TEXT.value, TEXT.use)
LENT = Parameter("Res", "newRes", "useRes $")
LENT_WITHIN = Parameter("Maybe Res", "(Just newRes)", "useSlot $")
GIVEN = Parameter("sink Res", LENT.value, LENT.use)
PLAIN = [INT, TEXT, LIST]
PARAMETERS = [*PLAIN, GIVEN_TEXT, LENT, LENT, LENT_WITHIN, GIVEN, GIVEN]

# How `whole@` gets to where it is applied: the parameter's type, its argument, and the function.
ROUTES = [
    ("()", "()", "whole@"),
    ("({})", "whole@", "via"),
    ("({})", "whole@", "via"),
    ("Holder@", "(Holder@ { f = whole@ })", "via.f"),
    ("Cell ({})", "(Cell.new whole@)", "Cell.get via"),
]
# What becomes of `rest`. CALL gives it its other arguments.
STAYS: list[list[str]] = [
    [],
    ["rest CALL"],
    ["rest CALL", "rest CALL"],
    ["down@ rest"],
    [block("for _ in 0 ..< 2", ["rest CALL"])],
]
# The type of the result, how `rest` is put in it, and how it is called there.
ESCAPES = [
    ("({})", "rest", "out CALL"),
    ("Maybe ({})", "Just rest", "case out of { Just f -> f CALL; Nothing -> () }"),
    ("List ({})", "[rest, rest]", "for f in out do f CALL"),
    ("Cell ({})", "Cell.new rest", "case Cell.get out of { f -> f CALL }"),
    ("({})", "same@ rest", "down@ out"),
]


def type_of(parameters: list[Parameter]) -> str:
    return " -> ".join([*(parameter.type for parameter in parameters), "IO ()"])


def of_resources(random: Random) -> Scenario:
    is_plain = random.random() < 0.3
    first = random.choices(PLAIN if is_plain else PARAMETERS, k=random.choice([1, 1, 2]))
    later = random.choices(PARAMETERS, k=random.choice([1, 1, 2]))
    whole, rest, names = type_of(first + later), type_of(later), [f"p{n}" for n in range(len(first + later))]
    via, argument, callee = random.choice(ROUTES)
    body, given = [], []
    if " " in callee or random.random() < 0.2:
        body, callee = [f"let f = {callee}"], "f"
    for name, parameter in zip(names, first, strict=False):
        is_named = random.random() < 0.75
        body += [f"let {name} = {parameter.value}"] * is_named
        given.append(name if is_named else parameter.value)
    if len(given) == 2 and random.random() < 0.5:
        body.append(f"let half = {callee} {given[0]}")
        body.append(f"let rest = half {given[1]}")
    else:
        body.append(f"let rest = {callee} {' '.join(given)}")
    body += random.choice(STAYS)
    escapes = random.random() < (0.7 if is_plain else 0.35)
    result, value, use = random.choice(ESCAPES) if escapes else ("()", "()", "out")
    uses = [parameter.use.replace("$", name) for name, parameter in zip(names, first + later, strict=True)]
    declarations = [
        f"record Holder@ where\n  f :: {whole}",
        hint(random) + function("whole@", whole, " ".join(names), uses),
        hint(random) + function("down@", f"({rest}) -> IO ()", "f", ["f CALL"] * random.randint(1, 2)),
        "same@ :: a -> a\nsame@ x = x",
        hint(random) + function("part@", f"{via.format(whole)} -> IO ({result.format(rest)})", "via", [*body, value]),
        entry([f"let out = part@ {argument}", *[use] * random.randint(1, 2)]),
    ]
    text = "\n\n".join(declarations).replace("CALL", " ".join(parameter.value for parameter in later))
    is_sound = all(
        parameter in PLAIN or (parameter in (LENT, LENT_WITHIN) and word in names and not escapes)
        for parameter, word in zip(first, given, strict=True)
    )
    about = (
        f"A partial application that holds {', '.join(p.type for p in first)}, and {'leaves' if escapes else 'stays'}."
    )
    return Scenario(about, text, frozenset() if is_sound else OWNERSHIP)


def of_capability(random: Random) -> Scenario:
    """No run shows that a capability has left its alternative, so here the verdict is the test."""
    applied = random.choice(["lanes@ v", "part@ lanes@ v", "held@ (Holder@ { f = lanes@ }) v", "(\\k -> lanes@ v k)"])
    escapes = random.random() < 0.5
    use = f"Cell.set cell ({applied})" if escapes else f"assert (({applied}) zero > 0)"
    text = "\n\n".join(
        [
            "record Holder@ a where\n  f :: a -> Int -> Int",
            "lanes@ :: VecU32Target t w -> Int -> Int\nlanes@ v k = Simd.width v + k",
            hint(random) + "part@ :: (a -> Int -> Int) -> a -> (Int -> Int)\npart@ f x = f x",
            hint(random) + "held@ :: Holder@ a -> a -> (Int -> Int)\nheld@ holder x = holder.f x",
            entry(
                [
                    "let cell = Cell.new (\\(k :: Int) -> k + 1)",
                    f"case Target.detectVecU32 () of\n  Just v -> {use}\n  Nothing -> ()",
                    "print ((Cell.get cell) zero > 0)",
                ]
            ),
        ]
    )
    is_sound = not escapes and not applied.startswith(("part", "held"))
    codes = frozenset() if is_sound else OWNERSHIP | {"escaping-capability"}
    return Scenario("A partial application that holds a capability.", text, codes, must_be_refused=escapes)


def partial_application(random: Random) -> Scenario:
    return of_capability(random) if random.random() < 0.06 else of_resources(random)
