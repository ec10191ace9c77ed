"""NaNs from every source, and the ways to see their bits. Each way must see one NaN, in every mode and in proofs."""

import re
from random import Random

from tools.programs.hazards.scenario import Scenario, entry, hint
from tools.programs.shrink import marked

# In the forms, `F` is the type, `Z` is zero, `N` is a NaN and `B` is the bits of one.
SOURCES = ["(Z / Z)", "(F.fromBits B)", "(F.fromBits B)", "(sqrt (Z - 1))", "(1 / Z - 1 / Z)", "(Z * (1 / Z))"]
OPERATIONS = ["(-N)", "(abs N)", "(N + N)", "(N * 1)", "(Z - N)", "(N / N)", "(sqrt N)", "(F.from (OTHER.from N))"]
OBSERVERS = [
    "U64.from (F.toBits $)",
    "hash $",
    "hash (Just $, 1)",
    "U64.from (through@ F.toBits $)",
    "List.foldl (\\sum x -> sum +% U64.from x) 0 (List.map F.toBits [$])",
]
LAYOUTS = {"F64": (64, 52, "F32"), "F32": (32, 23, "F64")}  # Its bits, those of its fraction, and the other type.


def nan(random: Random, type_: str, zeros: list[str], depth: int) -> str:
    width, fraction, other = LAYOUTS[type_]
    form = random.choice(OPERATIONS if depth else SOURCES).replace("OTHER", other).replace("F.", f"{type_}.")

    def part(letter: str) -> str:
        if letter == "N":
            return nan(random, type_, zeros, random.randrange(depth))
        if letter == "Z":
            return f"({random.choice(zeros)} :: {type_})".replace("F.", f"{type_}.")
        payload = random.choice([1, 9, 1 << (fraction - 1), (1 << (fraction - 1)) + random.randint(1, 99)])
        return hex(random.getrandbits(1) << (width - 1) | (1 << (width - 1)) - (1 << fraction) | payload)

    return re.sub(r"\b[NZB]\b", lambda match: part(match[0]), form)


def nan_bits(random: Random) -> Scenario:
    type_ = random.choice(list(LAYOUTS))
    observer = random.choice(OBSERVERS).replace("F.", f"{type_}.")
    declarations = [hint(random) + "through@ :: (a -> b) -> a -> b\nthrough@ f x = f x"]

    def seen(zeros: list[str], depth: int) -> str:
        return f"({observer.replace('$', nan(random, type_, zeros, depth))})"

    if random.random() < 0.2:
        claim = f"same@ :: () -> {{r :: U64 | r == 0}}\nsame@ () = {seen(['0'], 0)} -% {seen(['0'], 0)}"
        text = "\n\n".join([*declarations, claim, entry(["print (same@ ())"])])
        return Scenario("A claim that two NaNs look the same.", text, frozenset({"refinement"}), expected=("0",))
    zeros = ["0", "F.from zero"]
    statements = [f"let first = {seen(zeros, 0)}", "print first"]
    statements += [
        marked(f'if {seen(zeros, random.randrange(3))} /= first then putStrLn "broken NaNs differ"', "()")
        for _ in range(random.randint(0, 3))
    ]
    return Scenario("The bits of NaNs.", "\n\n".join([*declarations, entry(statements)]), frozenset())
