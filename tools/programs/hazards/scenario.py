"""A scenario is a few declarations that share nothing with the others, so that one build can hold many."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from tools.case import MAIN
from tools.programs.shrink import parts_of

SUPPORT = Path(__file__).with_name("support.cinch").read_text()
C_FILE = "host.c"
OWNERSHIP = frozenset({"use-after-move", "move-from-borrow", "not-unique", "escaping-borrow", "overlapping-borrow"})
TRAP = "trap"  # The last line of a scenario that ends in one.


@dataclass(frozen=True)
class Scenario:
    """Its texts have `@` where a name takes the scenario's number. It starts at `run@ :: Int -> IO ()`, which is
    given 0 in a way that the optimiser cannot see."""

    about: str
    text: str
    codes: frozenset[str]  # Those that may refuse it. None may, if it is known to be sound.
    c: str = ""
    expected: tuple[str, ...] | None = None  # What it prints, where the generator knows.
    must_be_refused: bool = False
    allocates_nothing: bool = False  # A greater argument, which makes it call more often, allocates no more.
    number: int = 0

    def numbered(self, number: int) -> "Scenario":
        text, c = (part.replace("@", f"_{number}") for part in (self.text, self.c))
        return replace(self, text=text, c=c, number=number)


def block(head: str, statements: list[str]) -> str:
    return "\n  ".join([f"{head} do", *(statement.replace("\n", "\n  ") for statement in statements or ["()"])])


def function(name: str, type_: str, params: str, statements: list[str]) -> str:
    return f"{name} :: {type_}\n" + block(f"{name} {params}".strip() + " =", statements)


def entry(statements: list[str]) -> str:
    return function("run@", "Int -> IO ()", "zero", statements)


def hint(random: Random) -> str:
    return random.choice(["", "", "#[noinline]\n", "#[noinline]\n", "#[inline]\n"])


@dataclass(frozen=True)
class Program:
    """Runs the scenarios whose numbers are its arguments. With the argument `more`, each is given 1."""

    files: dict[str, str]
    owners: list[Scenario]  # Of each line of the root, up to the end of the last scenario.


def program_of(scenarios: list[Scenario]) -> Program:
    texts = [f"-- {scenario.about}\n{parts_of(scenario.text).text()}\n\n" for scenario in scenarios]
    arms = "".join(f'      "{scenario.number}" -> run_{scenario.number} zero\n' for scenario in scenarios)
    main = f"""
main :: IO ()
main = do
  let zero = if List.any (== "more") getArgs then 1 else 0
  for name in getArgs do
    putStrLn "scenario"
    case name of
{arms}      _ -> ()
"""
    files = {MAIN: "".join(texts) + SUPPORT + main}
    if any(scenario.c for scenario in scenarios):
        files[C_FILE] = "typedef __INT64_TYPE__ Int;\n" + "".join(scenario.c for scenario in scenarios)
    owners = [scenario for scenario, text in zip(scenarios, texts, strict=True) for _ in range(text.count("\n"))]
    return Program(files, owners)
