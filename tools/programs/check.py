"""Runs random programs in the evaluator, and holds the compiled code to what they do there."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.build import compiler
from tools.case import MAIN, CaseError, Step, parse_case
from tools.common import BUILD, JOBS, shown
from tools.programs.generator import Generator
from tools.programs.shrink import shrink
from tools.runner import TRAP_STATUS, Sandbox, run_program, sandbox_for

Mode = list[str]

EVALUATOR: Mode = ["--eval"]
# `--verify` changes the code around every allocation, so what users run is tried too.
MODES: list[Mode] = [["-O0", "--verify"], ["-O2", "--verify"], ["-O2"]]


@dataclass(frozen=True)
class Mismatch:
    mode: Mode
    report: str

    def kind(self) -> tuple[str, ...]:
        """What must stay the same while the program shrinks."""
        signs = re.findall(
            r"^error\[[\w-]+\]|internal error|crashed|exit status -?\d+|ledger is", self.report, re.MULTILINE
        )
        return (*self.mode, *sorted(set(signs)))


def evaluate(sandbox: Sandbox) -> Step:
    """What every other run must do. A trap must have the same cause and place."""
    outcome = sandbox.run(["cinch", "run", MAIN, *EVALUATOR], [])
    if outcome.status not in (0, TRAP_STATUS):
        errors = re.findall(r"^error.*\n.*", outcome.err, re.MULTILINE)
        raise CaseError("\n".join([f"exit status {outcome.status} from the evaluator", *errors[:10]]))
    trap = [re.escape(outcome.err.splitlines()[-1])] if outcome.status else []
    return Step(stdout=outcome.out.splitlines(), status=outcome.status, present=trap)


def find_mismatch(source: str, cinch: Path, modes: list[Mode]) -> Mismatch | None:
    case, mode = parse_case(source), EVALUATOR
    with sandbox_for(case, cinch) as sandbox:
        try:
            step = evaluate(sandbox)
            for mode in modes:
                run_program(case, step, sandbox, mode)
        except CaseError as error:
            return Mismatch(mode, str(error).strip())
    return None


def check_program(cinch: Path, seed: int, shrinks: bool = False) -> None:
    """Keeps a program that fails."""
    program = Generator(seed).program()
    mismatch = find_mismatch(program.text(), cinch, MODES)
    if not mismatch:
        return
    kind, modes = mismatch.kind(), [mismatch.mode]

    def still_fails(source: str) -> bool:
        found = find_mismatch(source, cinch, modes)
        return found is not None and found.kind() == kind

    if shrinks:
        shrink(program, still_fails)
        mismatch = find_mismatch(program.text(), cinch, modes) or mismatch
    kept = BUILD / "fuzz" / f"program-{seed}" / MAIN
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_text(program.text())
    raise CaseError(f"{mismatch.report}\nThe program is {shown(kept)}.")


def fuzz_programs(count: int, seed: int, shrinks: bool) -> int:
    cinch = compiler()

    def agrees(program_seed: int) -> bool:
        try:
            check_program(cinch, program_seed, shrinks)
        except CaseError as error:
            print(f"FAIL --seed {program_seed}: {error}", flush=True)
            return False
        return True

    with ThreadPoolExecutor(JOBS) as pool:
        failures = list(pool.map(agrees, range(seed, seed + count))).count(False)
    print(f"{count} programs against the evaluator: {failures or 'none'} with a mismatch")
    return 1 if failures else 0
