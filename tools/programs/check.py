"""Runs random programs in the evaluator, and holds the compiled code to what they print there."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.build import compiler
from tools.case import MAIN, CaseError, Step, parse_case
from tools.common import BUILD, JOBS, shown
from tools.programs.generator import Generator
from tools.runner import run_program, sandbox_for


def compare(source: str, cinch: Path) -> None:
    case = parse_case(source)
    with sandbox_for(case, cinch) as sandbox:
        reference = sandbox.run(["cinch", "run", MAIN, "--eval"], [])
        if reference.status:
            raise CaseError(f"the evaluator exited with {reference.status}\n{reference.err[-2000:]}")
        step = Step(stdout=reference.out.splitlines())
        for level in ["-O0", "-O2"]:
            run_program(case, step, sandbox, [level, "--verify"])


def check_program(cinch: Path, seed: int) -> None:
    """Keeps a program that fails."""
    source = Generator(seed).program()
    try:
        compare(source, cinch)
    except CaseError as error:
        kept = BUILD / "fuzz" / f"program-{seed}" / MAIN
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(source)
        raise CaseError(f"{str(error).strip()}\nThe program is {shown(kept)}.") from None


def fuzz_programs(count: int, seed: int) -> int:
    cinch = compiler()

    def agrees(program_seed: int) -> bool:
        try:
            check_program(cinch, program_seed)
        except CaseError as error:
            print(f"FAIL --seed {program_seed}: {error}", flush=True)
            return False
        return True

    with ThreadPoolExecutor(JOBS) as pool:
        failures = list(pool.map(agrees, range(seed, seed + count))).count(False)
    print(f"{count} programs against the evaluator: {failures or 'none'} with a mismatch")
    return 1 if failures else 0
