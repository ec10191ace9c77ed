"""Threads and tasks over values that share their parts. The generator knows which scenarios race, and the compiler
must refuse just those. The rest must print what they print with no threads, also under ThreadSanitizer."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tools.case import MAIN, CaseError, parse_case
from tools.common import ROOT
from tools.programs.check import expect_success
from tools.programs.hazards.scenario import block, function
from tools.programs.keep import keep
from tools.runner import Sandbox, ledger_problems, sandbox_for

SCENARIOS = 4
VARIABLES = 4
BUILDS: list[list[str]] = [["--verify"], ["-O0", "--verify"], ["--no-monomorphise", "--verify"], []]

SUPPORT = """
data Tree = Leaf | Node Tree String Tree

grow :: Int -> Tree
grow n = if n <= 0 then Leaf else let below = grow (n - 1) in Node below (show n) below

weigh :: Tree -> Int
weigh Leaf = 0
weigh (Node left label right) = weigh left + String.length label + weigh right

mark :: Int -> Tree -> Tree
mark way Leaf = grow 1
mark way (Node left label right)
  | way == 0  = Node right (label ++ "!") left
  | even way  = Node (mark (way / 2) left) label right
  | otherwise = Node left label (mark (way / 2) right)

change :: inout a -> (a -> a) -> ()
change place f = place := f place

later :: Int -> (() -> IO ()) -> IO ()
later depth action = if depth == 0 then action () else later (depth - 1) action
"""


@dataclass(frozen=True)
class Kind:
    """In each form, `$` is a value of the type. `tree`, `text` and `texts` are shared by all that a scenario makes."""

    name: str
    empty: str
    first: str
    size: str
    changes: tuple[str, ...]


KINDS = [
    Kind("Tree", "Leaf", "tree", "weigh $", ("mark 5 $", "mark 2 $", "Node tree text (grow 1)")),
    Kind("String", '""', "text", "String.length $", ('$ ++ "x"', "text", '"\\{String.length $}"')),
    Kind(
        "Array String",
        "[]",
        "texts",
        "Array.sum (Array.map String.length $)",
        ("$ ++ [text]", 'Parallel.map (\\s -> s ++ "p") $', "Parallel.map (\\s -> s) $", "texts"),
    ),
    Kind(
        "List Tree",
        "[]",
        "[tree, tree]",
        "List.sum (List.map weigh $)",
        ("tree : $", "List.reverse $", "List.map (mark 3) $", "List.drop 1 $"),
    ),
]


def do(lines: list[str]) -> str:
    return block("", lines).lstrip()


class Scenario:
    def __init__(self, random: Random, number: int) -> None:
        self.random, self.number = random, number
        self.kinds = {f"{random.choice('vvs')}{i}_{number}": random.choice(KINDS) for i in range(VARIABLES)}
        # Party 0 is the thread that opens the block. A variable without an owner is only read.
        self.parties = random.randint(3, 4)
        self.owners = {name: random.choice([None, *range(self.parties)]) for name in self.kinds}
        self.uses: set[tuple[int, str, bool]] = set()
        self.text = self.write_function()

    @property
    def races(self) -> bool:
        return any(
            writes and name == other and party != rival
            for party, name, writes in self.uses
            for rival, other, _ in self.uses
        )

    def choose(self, party: int, writes: bool) -> str | None:
        allowed = [name for name, owner in self.owners.items() if owner == party or (owner is None and not writes)]
        names = list(self.kinds) if self.random.random() < 0.08 else allowed
        if not names:
            return None
        name = self.random.choice(names)
        self.uses.add((party, name, writes))
        return name

    def write(self, name: str) -> str:
        form = self.random.choice(self.kinds[name].changes)
        function_of = f"(\\old -> {form.replace('$', 'old')})"
        return self.random.choice([f"{name} := {form.replace('$', name)}", f"change &{name} {function_of}"])

    def read(self, name: str | None) -> str:
        kind = self.kinds[name] if name else self.random.choice(KINDS)
        changed = f"({self.random.choice(kind.changes).replace('$', 'seen')})"
        size = kind.size.replace("$", changed)
        each = kind.size.replace("$", "each")
        amount = self.random.choice(
            [
                size,
                f"Parallel.reduce (+) 0 (Parallel.generate 5 (\\_ -> {size}))",
                f"Array.sum (Array.map (\\each -> {each}) (Parallel.generate 4 (\\_ -> {changed})))",
                f"fst (Parallel.both (\\() -> {size}) (\\() -> {changed}))",
            ]
        )
        forms = [
            f"ignore (Atomic.add total ({amount}))",
            f"Mutex.with kept (\\(inout all) -> Array.push &all (Node tree (show ({amount})) Leaf))",
            f"Channel.send sent (mark ({amount}) tree, text)",
        ]
        return do([f"let seen = {name or kind.first}", self.random.choice(forms)])

    def action(self, party: int) -> str:
        target = self.choose(party, True) if self.random.random() < 0.5 else None
        plain = self.write(target) if target else self.read(self.choose(party, False))
        routes = [
            block("for _ in 0 ..< 5", [plain]),
            block("threads", [block("spawn", [plain])]),
            do(["let action = \\() -> " + do([plain]).replace("\n", "\n    "), "later 2 action"]),
        ]
        return self.random.choice([plain, *routes])

    def write_function(self) -> str:
        def actions(party: int) -> list[str]:
            return [self.action(party) for _ in range(self.random.randint(1, 3))]

        kinds = self.kinds.items()
        body = [
            "let tree = grow (3 + List.length getArgs)",
            "let text = show (weigh tree)",
            "let texts = Array.replicate 3 text",
            *(f"var {name} = {kind.first}" if name[0] == "v" else f"{name} := {kind.first}" for name, kind in kinds),
            "let total = Atomic.new 0",
            "let kept = Mutex.new (Array.empty :: Array Tree)",
            "let sent = Channel.new 1000 :: Channel (Tree, String)",
            block("threads", [*(block("spawn", actions(party)) for party in range(1, self.parties)), *actions(0)]),
            "Channel.close sent",
            block(
                "while True",
                ["let Just (got, _) = Channel.receive sent else break", "ignore (Atomic.add total (weigh got))"],
            ),
            "print (Atomic.get total, Mutex.with kept (\\(inout all) -> Array.sum (Array.map weigh all)))",
            *(f"print ({kind.size.replace('$', name)})" for name, kind in kinds),
        ]
        statics = [f"static var {name} :: {kind.name} = {kind.empty}" for name, kind in kinds if name[0] == "s"]
        return "\n".join([*statics, function(f"scenario{self.number}", "IO ()", "", body)])


def program_of(scenarios: list[Scenario]) -> str:
    main = function("main", "IO ()", "", [*(f"scenario{each.number}" for each in scenarios), "()"])
    return "\n\n".join([*(each.text for each in scenarios), SUPPORT, main]) + "\n"


def check_verdicts(sandbox: Sandbox, scenarios: list[Scenario]) -> None:
    outcome = sandbox.run(["cinch", "check", MAIN, "--message-format", "json"], [])
    expect_success(outcome, 1)
    errors = [error for error in map(json.loads, outcome.out.splitlines()) if error["severity"] == "error"]
    if others := [error for error in errors if error["code"] != "data-race"]:
        raise CaseError(f"line {others[0]['line']}: {others[0]['message']}")
    refused = {int(number) for error in errors for number in re.findall(r"_(\d+)`", error["message"])}
    if refused != (racy := {each.number for each in scenarios if each.races}):
        raise CaseError(f"the scenarios {sorted(racy)} race, but {sorted(refused)} are refused")


def check_runs(sandbox: Sandbox, text: str, flags: list[str]) -> None:
    (sandbox.folder / "Alone.cinch").write_text(re.sub(r"\b(threads|spawn) do\b", "do", text))
    expected = sandbox.run(["cinch", "run", "Alone.cinch", "--eval"], [])
    expect_success(expected)
    expect_success(sandbox.run(["cinch", "build", MAIN, *flags, "-o", "plain"], []))
    expect_success(sandbox.run([str(ROOT / "tools" / "build_with_tsan.sh"), MAIN, "watched"], []))
    for program in ("./plain", "./watched"):
        outcome = sandbox.run(["env", "CINCH_THREADS=3", "TSAN_OPTIONS=atexit_sleep_ms=0", program], [])
        is_verified = program == "./plain" and "--verify" in flags
        if outcome.status or outcome.out != expected.out or (is_verified and ledger_problems(outcome)):
            raise CaseError(f"{program} printed\n{outcome.out}{outcome.err[:2000]}and not\n{expected.out}")


def check_threads(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    """Each scenario is small already."""
    random = Random(f"threads {seed}")
    scenarios = [Scenario(random, number) for number in range(SCENARIOS)]
    text = program_of(scenarios)
    with sandbox_for(parse_case(""), cinch) as sandbox:
        try:
            (sandbox.folder / MAIN).write_text(text)
            check_verdicts(sandbox, scenarios)
            text = program_of([each for each in scenarios if not each.races])
            (sandbox.folder / MAIN).write_text(text)
            check_runs(sandbox, text, BUILDS[seed % len(BUILDS)])
        except CaseError as error:
            raise keep({MAIN: text}, f"threads-{seed}", str(error)) from None
    return Counter("threads refused" if each.races else "threads accepted" for each in scenarios)
