"""Runs one file test against a compiler."""

import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import unified_diff
from pathlib import Path
from random import Random
from typing import Any

from tools import hints, packages
from tools.case import MAIN, Case, CaseError, Expected, Step, parse_case
from tools.common import BUILD, ROOT

STEP_SECONDS = 300
TRAP_STATUS = 70
SANITIZER_STATUS = 99
LEDGER = re.compile(r"^\d+ allocated, \d+ released, (\d+) leaked, (\d+) violations?\n", re.MULTILINE)
CRASH = re.compile(r"^cinch: internal error|ERROR: \w+Sanitizer|: runtime error: |Assertion `.*' failed", re.MULTILINE)
BEYOND_A_BOARD = re.compile(
    r"^error\[(freestanding|undefined-symbol|c-error|image-too-large|stack-too-small|not-replaceable)\]"
    r"|^trap: (out of memory|stack overflow)",
    re.MULTILINE,
)

Report = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str


@dataclass(frozen=True)
class Sandbox:
    """A folder that holds a test's files, with the compiler under test on the path."""

    folder: Path
    cinch: Path
    builds: dict[tuple[str, ...], tuple[Path, Outcome]] = field(default_factory=dict)

    def build(self, arguments: list[str], *environment: str) -> tuple[Path, Outcome]:
        """An executable outside the folder, which is made once for all the runs up to the next command."""
        key = (*environment, *arguments)
        if key not in self.builds:
            program = self.folder.with_name(f"program{len(self.builds)}")
            command = ["env", *environment, "cinch", "build", MAIN, "--emit=exe", "-o", str(program), *arguments]
            self.builds[key] = program, self.run(command, [])
        return self.builds[key]

    def run_script(self, step: Step) -> Outcome:
        self.builds.clear()
        return self.run(["bash", "-o", "pipefail", "-c", str(step.command)], step.stdin)

    def run(self, command: list[str], stdin: list[str]) -> Outcome:
        environment = {
            **os.environ,
            "PATH": f"{self.cinch.parent}:{os.environ['PATH']}",
            "PROJECT": str(ROOT),
            "XDG_STATE_HOME": str(BUILD / "state"),
            "XDG_CACHE_HOME": str(BUILD / "cache"),
            "CINCH_CACHE_DIR": "",
            "NO_COLOR": "1",
            "CINCH_VERIFY_CORE": "1",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:detect_stack_use_after_return=0",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
        }
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=self.folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        ) as process:
            try:
                out, err = process.communicate("".join(f"{line}\n" for line in stdin).encode(), STEP_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise CaseError(f"`{shlex.join(command)}` ran past {STEP_SECONDS} s") from None
        outcome = Outcome(process.returncode, out.decode(errors="replace"), err.decode(errors="replace"))
        if CRASH.search(outcome.err):
            raise CaseError(f"`{shlex.join(command)}` crashed\n{outcome.err[:3000]}")
        return outcome


def matches(expected: Expected, report: Report) -> bool:
    place = (os.path.normpath(report["file"]), report["line"], report["severity"], report["code"])
    texts = [report["message"], *(label["message"] for label in report["labels"]), *report["notes"], *report["helps"]]
    wanted = (expected.file, expected.line, expected.severity, expected.code)
    return place == wanted and any(expected.text in text for text in texts)


def check_diagnostics(case: Case, sandbox: Sandbox) -> None:
    """Every annotation is reported, and every report is annotated."""
    outcome = sandbox.run(["cinch", "check", MAIN, "--message-format", "json", *case.flags], [])
    try:
        reports: list[Report] = [json.loads(line) for line in outcome.out.split("\n") if line]
    except ValueError:
        raise CaseError(f"the diagnostics are not lines of JSON: {outcome.out[:300]!r}") from None
    problems = [
        f"missing:    {e.file}:{e.line}: {e.severity} {e.code} {e.text}"
        for e in case.diagnostics
        if not any(matches(e, report) for report in reports)
    ]
    unjudged = {"unused"} - {expected.code for expected in case.diagnostics}
    problems += [
        f"unexpected: {r['file']}:{r['line']}: {r['severity']} {r['code']} {r['message']}"
        for r in reports
        if not any(matches(expected, r) for expected in case.diagnostics) and r["code"] not in unjudged
    ]
    if problems or outcome.status != any(e.severity == "error" for e in case.diagnostics):
        raise CaseError("\n".join([f"`cinch check` exited with {outcome.status}", *problems[:20], outcome.err[:1000]]))


def sorted_weights(weights: list[str]) -> list[int]:
    """Unsigned and without zeros, since a switch may have an unreachable default."""
    return sorted(int(weight) % 2**32 for weight in weights if int(weight))


def branch_weights(ir: str) -> list[list[int]]:
    nodes = re.findall(r'!"branch_weights"(, i32[^}]*)\}', ir)
    return [sorted_weights(re.findall(r"i32 (-?\d+)", node)) for node in nodes]


def output_problems(step: Step, outcome: Outcome) -> list[str]:
    both = f"{outcome.out}\n{outcome.err}"
    problems = [f"exit status {outcome.status}, not {step.status}"] if outcome.status != step.status else []
    printed = outcome.out.removesuffix("\n").split("\n") if outcome.out else []
    if (step.stdout or step.command is None) and printed != step.stdout:
        problems += list(unified_diff(step.stdout, printed, "expected", "printed", n=1, lineterm=""))[:40]
    problems += [f"nothing matches /{p}/" for p in step.present if not re.search(p, both, re.MULTILINE)]
    problems += [f"something matches /{p}/" for p in step.absent if re.search(p, both, re.MULTILINE)]
    problems += [
        f"no branch has the weights {ratio}"
        for ratio in step.weights
        if sorted_weights(ratio.split(":")) not in branch_weights(outcome.out)
    ]
    return problems


def ledger_problems(outcome: Outcome) -> list[str]:
    """A trap ends the program with its values still alive, so only then may it leak."""
    ledger = LEDGER.search(outcome.err)
    if not ledger:
        return ["no ledger"] if outcome.status == 0 else []
    leaked, violations = map(int, ledger.groups())
    return ["the ledger is not clean"] if violations or (leaked and outcome.status != TRAP_STATUS) else []


def fail_on(problems: list[str], command: str, outcome: Outcome) -> None:
    if problems:
        raise CaseError("\n".join([f"$ {command}", *problems, outcome.err[:1500]]))


def check_run(step: Step, sandbox: Sandbox, command: list[str], has_ledger: bool) -> None:
    check_outcome(step, sandbox.run(command, step.stdin), command, has_ledger)


def check_outcome(step: Step, outcome: Outcome, command: list[str], has_ledger: bool) -> None:
    problems = output_problems(step, replace(outcome, err=LEDGER.sub("", outcome.err)))
    fail_on(problems + (ledger_problems(outcome) if has_ledger else []), shlex.join(command), outcome)


def run_program(case: Case, step: Step, sandbox: Sandbox, mode: list[str], *environment: str) -> None:
    command = ["env", *environment, "cinch", "run", MAIN, *mode, *case.flags, "--", *step.arguments]
    # `cinch run` is the one that knows how to start another target's code.
    if len(case.runs()) == 1 or "--eval" in mode or any(word.startswith("--target") for word in case.flags + mode):
        outcome = sandbox.run(command, step.stdin)
    else:
        program, built = sandbox.build([*mode, *case.flags], *environment)
        if built.status:
            outcome = built
        else:
            outcome = sandbox.run(["env", *environment, str(program), *step.arguments], step.stdin)
            outcome = replace(outcome, err=built.err + outcome.err)
    check_outcome(step, outcome, command if environment else command[1:], "--verify" in mode)


def run_command(step: Step, sandbox: Sandbox) -> None:
    assert step.command is not None
    outcome = sandbox.run_script(step)
    fail_on(output_problems(step, outcome), step.command, outcome)


@contextmanager
def sandbox_for(case: Case, cinch: Path) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="cinch-test-") as scratch:
        sandbox = Sandbox(Path(scratch) / "test", cinch)
        for name in case.files:
            (sandbox.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (sandbox.folder / name).write_bytes(case.text(name).encode(errors="surrogateescape"))
        yield sandbox


def run_case(case: Case, cinch: Path) -> None:
    if any("tools/node/transpile" in (step.command or "") for step in case.steps):
        packages.install_from_npm()
    with sandbox_for(case, cinch) as sandbox:
        if case.diagnostics or not case.steps or case.runs():
            check_diagnostics(case, sandbox)
        for step in case.steps:
            if step.command is not None:
                run_command(step, sandbox)
                continue
            if not case.native:
                run_program(case, step, sandbox, ["--eval"])
            run_program(case, step, sandbox, ["-O0", "--verify"])
            run_program(case, step, sandbox, ["-O2", "--verify"])


def runs_of(case: Case, sandbox: Sandbox) -> Iterator[Step]:
    """Each run of the program, once the commands before it, which may make its inputs, are done.

    It keeps only its output and its status: warnings about hints, and columns, may differ.
    """
    waiting: list[Step] = []
    for step in case.steps:
        if step.command is not None:
            waiting.append(step)
            continue
        for command in waiting:
            sandbox.run_script(command)
        waiting = []
        yield replace(step, present=[], absent=[])


def run_with_other_hints(source: str, cinch: Path) -> None:
    """The hints are stripped, and then random: those in the text, and those of every function and decision in Core.

    Sharing generic code is a hint too, so the first run does that as well.
    """
    random = Random(source.encode(errors="surrogateescape"))
    variants: list[tuple[str, int, list[str]]] = [
        (hints.without_hints(source), 0, ["--no-monomorphise"]),
        (hints.with_random_weights(source, random), random.randrange(1, 10**6), []),
    ]
    for text, seed, flags in variants:
        case = parse_case(text)
        with sandbox_for(case, cinch) as sandbox:
            for step in runs_of(case, sandbox):
                run_program(case, step, sandbox, ["-O2", "--verify", *flags], f"CINCH_SCRAMBLE_HINTS={seed}")


def run_on_target(source: str, target: str, cinch: Path) -> None:
    """With the ledger, and then as the program ships, since only then does it allocate in line."""
    case = parse_case(source)
    with sandbox_for(case, cinch) as sandbox:
        for step in runs_of(case, sandbox):
            run_program(case, step, sandbox, ["--target", target, "-O0", "--verify"])
            run_program(case, step, sandbox, ["--target", target, "-O2"])


def run_on_board(source: str, target: str, cinch: Path) -> None:
    """A program is passed over if it needs an operating system, or more memory than the board has."""
    case = parse_case(source)
    with sandbox_for(case, cinch) as sandbox:
        for step in runs_of(case, sandbox):
            for level in "-O0", "-Os":
                command = ["cinch", "run", MAIN, "--target", target, level, *case.flags, "--", *step.arguments]
                outcome = sandbox.run(command, step.stdin)
                if outcome.status != step.status and BEYOND_A_BOARD.search(outcome.err):
                    return
                check_outcome(step, outcome, command, False)


def run_under_valgrind(source: str, cinch: Path) -> None:
    """Both as the program ships, and with --verify, where valgrind sees each allocation apart."""
    case = parse_case(source)
    valgrind = ["env", "CINCH_QUARANTINE=0", "valgrind", "--quiet", f"--error-exitcode={SANITIZER_STATUS}"]
    with sandbox_for(case, cinch) as sandbox:
        for step in runs_of(case, sandbox):
            for mode in ["-O2"], ["-O2", "--verify"]:
                program, built = sandbox.build([*mode, *case.flags])
                fail_on(["the build failed"] if built.status else [], "cinch build", built)
                check_run(step, sandbox, [*valgrind, str(program), *step.arguments], "--verify" in mode)
