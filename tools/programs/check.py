"""Runs random programs in the evaluator, and holds the compiled code to what they do there."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tools.case import MAIN, CaseError, Step, parse_case
from tools.programs.claims import check_claims
from tools.programs.generator import Generator
from tools.programs.keep import keep
from tools.programs.shrink import Part, shrink
from tools.programs.template import version
from tools.runner import TRAP_STATUS, Outcome, Sandbox, check_run, sandbox_for

Mode = list[str]

EVALUATOR: Mode = ["--eval"]
RECORDING: Mode = ["-O0", "--verify", "--record-profile"]
NATIVE = "x86-64"
TARGETS = [*[NATIVE] * 8, "aarch64", "wasm32"]
PLAIN: list[Mode] = [[], [], ["-g"], ["--no-monomorphise"]]
OPTIMISED = [*[["-O2"]] * 5, ["--pgo"], ["--pgo"], ["-O2", "--no-monomorphise"], ["-O2", "-g"], ["-Os"]]


def target_for(seed: int) -> str:
    return Random(f"target {seed}").choice(TARGETS)


def modes_for(seed: int) -> list[Mode]:
    """`--verify` changes the code around every allocation, so some optimised builds go without it."""
    random = Random(f"modes {seed}")
    verify = ["--verify"] * (random.random() < 0.6)
    if target_for(seed) != NATIVE:
        return [["--target", target_for(seed), random.choice(["-O0", "-O2", "-O2"]), *verify]]
    optimised = random.choice(OPTIMISED)
    plain = RECORDING if "--pgo" in optimised else ["-O0", "--verify", *random.choice(PLAIN)]
    return [plain, [*optimised, *verify]]


@dataclass(frozen=True)
class Mismatch:
    mode: Mode
    report: str

    def kind(self) -> tuple[str, ...]:
        """What must stay the same while the program shrinks."""
        signs = re.findall(
            r"^error\[[\w-]+\]|internal error|crashed|exit status -?\d+|ledger is|unbalanced", self.report, re.MULTILINE
        )
        return (*self.mode, *sorted(set(signs)))


def expect_success(outcome: Outcome, *others: int) -> None:
    if outcome.status not in (0, *others):
        errors = re.findall(r"^error.*\n.*", outcome.err, re.MULTILINE)[:10]
        raise CaseError("\n".join([f"exit status {outcome.status}", *(errors or [outcome.err[-500:]])]))


def check_guards(printed: list[str]) -> None:
    """The evaluator and the compiled code share the placing of drops, so their agreement proves nothing about it."""
    alive = Counter[str]()
    for event, guard in re.findall(r'(?m)^"?(acquire|use|release) (.*?)"?$', "\n".join(printed)):
        if event != "acquire" and not alive[guard]:
            raise CaseError(f"unbalanced guards: {event} {guard}, which is not there")
        alive[guard] += (event == "acquire") - (event == "release")
    if +alive:
        raise CaseError(f"unbalanced guards: never released {sorted(+alive)}")


def skipping(trials: int, *command: str) -> list[str]:
    return ["env", f"SKIPPED={'x' * trials}", *command]


def evaluate(sandbox: Sandbox) -> dict[int, Step]:
    """The runs that reach every trial, by the trials they skip. A trap has one cause and place in every mode."""
    steps: dict[int, Step] = {}
    skipped = 0
    while True:
        outcome = sandbox.run(skipping(skipped, "cinch", "run", MAIN, *EVALUATOR), [])
        gives_err = outcome.status == 1 and "error: Path" in outcome.err
        expect_success(outcome, TRAP_STATUS, *[1] * gives_err)
        printed = outcome.out.splitlines()
        # The line of an index and its length may follow that of the trap.
        report = re.search(r"(?m)^.*(\n  the .*)?\n?\Z", outcome.err)
        trap = [re.escape(report[0].rstrip())] if outcome.status and report else []
        steps[skipped] = Step(stdout=printed, status=outcome.status, present=trap)
        if outcome.status != TRAP_STATUS:
            check_guards(printed)
            return steps
        skipped += sum(line.startswith("trial") for line in printed)


def start(sandbox: Sandbox, mode: Mode) -> list[str]:
    """Gives the command that runs the program. Only `cinch run` knows how to start another target's code."""
    inputs = [MAIN, *(path.name for path in sandbox.folder.glob("*.c"))]
    if "--target" in mode:
        return ["cinch", "run", *inputs, *mode]
    expect_success(sandbox.run(["cinch", "build", *inputs, *mode, "-o", "main"], []))
    return ["./main"]


def find_mismatch(source: str, cinch: Path, modes: list[Mode]) -> Mismatch | None:
    """The builds follow the evaluator in one folder, so they meet its caches, and then each other's."""
    mode = EVALUATOR
    with sandbox_for(parse_case(version(source, "model")), cinch) as sandbox:
        try:
            steps = evaluate(sandbox)
            for name, text in files_of(source).items():
                (sandbox.folder / name).write_text(text)
            for mode in modes:
                command = start(sandbox, mode)
                for skipped, step in steps.items():
                    check_run(step, sandbox, skipping(skipped, *command), "--verify" in mode)
        except CaseError as error:
            return Mismatch(mode, f"with {' '.join(mode)}: {str(error).strip()}")
    return None


def files_of(source: str) -> dict[str, str]:
    case = parse_case(version(source, "native"))
    return {name: case.text(name) for name in case.files}


def check_generated(cinch: Path, program: Part, name: str, seed: int, shrinks: bool) -> Counter[str]:
    """Keeps a program that fails."""
    mismatch = find_mismatch(program.text(), cinch, modes_for(seed))
    if not mismatch:
        return Counter([f"{name} on {target_for(seed)}"])
    kind = mismatch.kind()
    modes = [RECORDING] * ("--pgo" in mismatch.mode) + [mismatch.mode] * (mismatch.mode != EVALUATOR)

    def still_fails(source: str) -> bool:
        found = find_mismatch(source, cinch, modes)
        return found is not None and found.kind() == kind

    if shrinks:
        shrink(program, still_fails)
        mismatch = find_mismatch(program.text(), cinch, modes) or mismatch
    raise keep(files_of(program.text()), f"{name}-{seed}", mismatch.report)


def check_program(cinch: Path, seed: int, shrinks: bool = False) -> Counter[str]:
    return check_generated(cinch, Generator(seed).program(), "general", seed, shrinks)


def check_soundness(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    """A claim is small already."""
    with sandbox_for(parse_case(""), cinch) as sandbox:
        try:
            return check_claims(sandbox, seed)
        except CaseError as error:
            raise keep({MAIN: (sandbox.folder / MAIN).read_text()}, f"claims-{seed}", str(error)) from None
