"""Mutates the accepted programs among the file tests. Each mutant must be refused, or else run cleanly."""

import re
import signal
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from random import Random

from tools.case import MAIN, Case, CaseError, Step, parse_case
from tools.common import files
from tools.programs.keep import keep
from tools.runner import TRAP_STATUS, Outcome, Sandbox, ledger_problems, sandbox_for

FOLDERS = ("ownership", "memory", "core", "opt", "specialise", "types", "programs", "safety", "proofs", "std")
# These may do anything, or need not do the same twice.
UNRULY = re.compile(r"\b(unsafe|foreign|RawPtr|assume|File|Process|Clock|Env|Random|Net|spawn|Parallel)\b")
OWNERSHIP = re.compile(r"\b(unique|sink|borrow|static)\b|case &")
NAME = re.compile(r"(?<![.\w\\'])[a-z]\w*")
BINDER = re.compile(r"\b(?:let|var|for) (\w+)|\\(\w+) ->")
MUTANTS = 5  # Of one program, for each seed.
LIMITED = ["prlimit", "--core=0", "--cpu=2:3", "--fsize=10000000"]
OUT_OF_ROOM = re.compile(r"stack overflow|out of memory|too many steps|too deep")

Lines = list[str]
Mutation = Callable[[Lines, int, Random], Lines]


@cache
def corpus() -> list[Case]:
    texts = [path.read_text(errors="replace") for path in files(*(f"tests/{name}/*.cinch" for name in FOLDERS))]
    cases = [parse_case(text) for text in texts if not UNRULY.search(text)]
    return [
        case
        for case in cases
        if case.runs()
        and not (case.native or case.slow or case.flags)
        and all(expected.severity != "error" for expected in case.diagnostics)
    ]


def margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def definition_around(lines: Lines, at: int) -> range:
    """From the last line that starts at the margin, up to the next."""
    starts = [index for index, line in enumerate(lines) if line and not margin(line)]
    return range(
        max((start for start in starts if start <= at), default=0),
        min((start for start in starts if start > at), default=len(lines)),
    )


def variables(lines: Lines, at: int) -> list[str]:
    scope = definition_around(lines, at)
    params = NAME.findall(lines[scope.start].partition("=")[0])[1:]
    bound = [one or other for line in lines[scope.start : at] for one, other in BINDER.findall(line)]
    return params + bound


def insert(lines: Lines, at: int, statement: str) -> Lines:
    return [*lines[:at], margin(lines[at]) + statement.lstrip(), *lines[at:]]


def repeat_statement(lines: Lines, at: int, random: Random) -> Lines:
    return insert(lines, at, lines[random.choice(definition_around(lines, at))])


def move_statement(lines: Lines, at: int, random: Random) -> Lines:
    source = random.choice(definition_around(lines, at))
    moved = insert(lines, at, lines[source])
    del moved[source + (source >= at)]
    return moved


def give_away(lines: Lines, at: int, random: Random) -> Lines:
    names = variables(lines, at) or ["_"]
    form = random.choice(["drop {0}", "let _kept = [{0}]", "{0} := {1}", "drop (exchange &{0} {1})", "let {1} = {0}"])
    return insert(lines, at, form.format(random.choice(names), random.choice(names)))


def confuse_names(lines: Lines, at: int, random: Random) -> Lines:
    names = variables(lines, at)
    uses = [use for use in NAME.finditer(lines[at]) if use[0] in names]
    if not uses:
        return lines
    use = random.choice(uses)
    return [*lines[:at], lines[at][: use.start()] + random.choice(names) + lines[at][use.end() :], *lines[at + 1 :]]


def change_mode(lines: Lines, at: int, random: Random) -> Lines:
    """Of a parameter in the signature above, or of an argument."""
    right, wrong = random.choice(
        [("sink ", ""), (":: ", ":: sink "), ("-> ", "-> sink "), ("share ", ""), ("borrow ", ""), ("= ", "= borrow ")]
    )
    scope = definition_around(lines, at)
    places = [index for index in range(max(scope.start - 1, 0), scope.stop) if right in lines[index]]
    if not places:
        return lines
    at = random.choice(places)
    return [*lines[:at], lines[at].replace(right, wrong, 1), *lines[at + 1 :]]


MUTATIONS: list[Mutation] = [repeat_statement, move_statement, give_away, confuse_names, change_mode]


def mutants(lines: Lines, random: Random) -> Iterator[Lines]:
    places = [index for index, line in enumerate(lines) if margin(line) and line.strip()] or [0]
    tries = (random.choice(MUTATIONS)(lines, random.choice(places), random) for _ in range(10 * MUTANTS))
    changed = (mutant for mutant in tries if mutant != lines)
    return (mutant for _, mutant in zip(range(MUTANTS), changed, strict=False))


def is_cut_short(outcome: Outcome) -> bool:
    """A mutant may well loop, or recurse, for ever."""
    return outcome.status in (-signal.SIGXCPU, -signal.SIGKILL) or bool(OUT_OF_ROOM.search(outcome.err))


def check_runs(sandbox: Sandbox, step: Step, level: str) -> str:
    wanted = sandbox.run([*LIMITED, "cinch", "run", MAIN, "--eval", "--", *step.arguments], step.stdin)
    if is_cut_short(wanted):
        return "accepted, and endless"
    if wanted.status < 0:
        raise CaseError(f"the evaluator ends with the status {wanted.status}\n{wanted.err[-1000:]}")
    program, built = sandbox.build([level, "--verify"])
    if built.status:
        raise CaseError(f"it is checked, but not built, at {level}\n{built.err[-1000:]}")
    outcome = sandbox.run([*LIMITED, str(program), *step.arguments], step.stdin)
    if is_cut_short(outcome):
        return "accepted, and endless"
    if (outcome.status, outcome.out) != (wanted.status, wanted.out) or ledger_problems(outcome):
        raise CaseError(f"at {level} it does not run as in the evaluator\n{outcome.err[-1000:]}")
    return "accepted, and traps" if wanted.status == TRAP_STATUS else "accepted"


def judge(case: Case, cinch: Path, step: Step, level: str) -> str:
    with sandbox_for(case, cinch) as sandbox:
        outcome = sandbox.run(["cinch", "check", MAIN], [])
        code = re.search(r"(?m)^error\[([\w-]+)\]", outcome.err)
        if outcome.status == 0:
            return check_runs(sandbox, step, level)
        if outcome.status != 1 or not code:
            raise CaseError(f"`cinch check` ends with the status {outcome.status}\n{outcome.err[-1000:]}")
        return f"refused: {code[1]}"


def check_mutants(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    random = Random(seed)
    owning = [case for case in corpus() if OWNERSHIP.search(case.text(MAIN))]
    original = random.choice(owning if seed % 4 else corpus())
    verdicts = Counter[str]()
    for lines in mutants([line.partition(" -- ")[0] for line in original.files[MAIN]], random):
        case = Case({**original.files, MAIN: lines})
        try:
            verdict = judge(case, cinch, random.choice(original.runs()), random.choice(["-O0", "-O0", "-O2"]))
        except CaseError as error:
            raise keep({name: case.text(name) for name in case.files}, f"mutant-{seed}", str(error)) from None
        verdicts[f"mutants {verdict}"] += 1
    return verdicts
