"""Random programs that forget the rules of ownership here and there."""

import json
from collections import Counter
from pathlib import Path

from tools.case import MAIN, Case, parse_case
from tools.programs.check import find_mismatch
from tools.programs.generator import Generator
from tools.programs.keep import keep
from tools.programs.mutants import margin
from tools.runner import Report, sandbox_for

OWNERSHIP_CODES = {"use-after-move", "move-from-borrow", "overlapping-borrow", "escaping-borrow"}
MAX_ROUNDS = 12


def errors_of(case: Case, cinch: Path) -> list[Report]:
    with sandbox_for(case, cinch) as sandbox:
        outcome = sandbox.run(["cinch", "check", MAIN, "--message-format=json"], [])
    return [report for report in map(json.loads, outcome.out.splitlines()) if report["severity"] == "error"]


def blank_statement(lines: list[str], at: int) -> None:
    """With the lines that are nested in it. The others keep their numbers."""
    depth = len(margin(lines[at]))
    lines[at] = ""
    for index in range(at + 1, len(lines)):
        if lines[index] and len(margin(lines[index])) <= depth:
            return
        lines[index] = ""


def remove_refused(case: Case, errors: list[Report], cinch: Path) -> bool:
    """Whether a program is left. A name is lost with the statement that bound it, and so its uses go too."""
    for _ in range(MAX_ROUNDS):
        if not errors:
            return True
        for error in errors:
            if error["file"] not in case.files or error["code"] not in {*OWNERSHIP_CODES, "unknown-name"}:
                return False
            blank_statement(case.files[error["file"]], error["line"] - 1)
        errors = errors_of(case, cinch)
    return False


def check_reckless(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    """What is refused is taken out, so that no error hides a breach that the compiler has missed. The rest must run
    as cleanly as any other program.
    """
    case = parse_case(Generator(seed, is_reckless=True).program().text())
    errors = errors_of(case, cinch)
    codes = [error["code"] for error in errors]
    verdicts = Counter(f"reckless refused: {code}" for code in codes)
    if set(codes) <= OWNERSHIP_CODES and not remove_refused(case, errors, cinch):
        return verdicts
    source = "".join(f"-- file: {name}\n" * (name != MAIN) + case.text(name) for name in case.files)
    if mismatch := find_mismatch(source, cinch, [[f"-O{2 * (seed % 2)}", "--verify"]]):
        raise keep({name: case.text(name) for name in case.files}, f"reckless-{seed}", mismatch.report)
    return verdicts + Counter(["reckless accepted in the end"])
