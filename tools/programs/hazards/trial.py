"""Builds scenarios together, leaves out those that are refused, and holds the rest to what Cinch promises."""

import json
import re
import signal
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from tools.case import MAIN, CaseError, parse_case
from tools.programs.hazards.scenario import C_FILE, TRAP, Program, Scenario, program_of
from tools.programs.hazards.trace import loan_faults, resource_faults
from tools.programs.keep import keep
from tools.programs.shrink import parts_of, shrink
from tools.runner import TRAP_STATUS, Outcome, Report, Sandbox, ledger_problems, sandbox_for

# Seconds of CPU, after which a scenario is taken never to end. The evaluator's include the compiler's work.
NATIVE = ["prlimit", "--core=0", "--cpu=1:2"]
EVALUATOR = ["prlimit", "--core=0", "--cpu=30:31", "cinch", "run", MAIN, "--eval", "--"]
PLAIN = ["-O0", "--verify"]
OPTIMISED = [["-O2", "--verify"], ["-O2"], ["-O2", "--verify", "--no-monomorphise"]]

Refusal = tuple[Scenario, Report]


class BrokenPromiseError(CaseError):
    def __init__(self, symptom: str, detail: str) -> None:
        super().__init__(f"{symptom}: {detail.strip()}")
        self.symptom = symptom  # What must stay the same while the program shrinks.


def run(sandbox: Sandbox, command: list[str]) -> Outcome:
    try:
        return sandbox.run(command, [])
    except CaseError as error:
        raise BrokenPromiseError("the compiler failed", str(error)) from None


def owner_of(report: Report, program: Program) -> Scenario:
    """An error within shared or generic code has a label at its use."""
    for place in [report, *report["labels"]]:
        if place["file"] == MAIN and 0 < place["line"] <= len(program.owners):
            return program.owners[int(place["line"]) - 1]
    raise BrokenPromiseError(
        f"refused outside every scenario ({report['code']})", f"{report['file']}: {report['message']}"
    )


def build(sandbox: Sandbox, scenarios: list[Scenario], mode: list[str]) -> list[Refusal]:
    """If nothing is refused, `main` is built."""
    program = program_of(scenarios)
    for name, text in program.files.items():
        (sandbox.folder / name).write_text(text)
    outcome = run(sandbox, ["cinch", "build", *program.files, *mode, "--message-format=json", "-o", "main"])
    errors = [report for report in map(json.loads, outcome.out.splitlines()) if report["severity"] == "error"]
    if outcome.status != bool(errors):
        raise BrokenPromiseError("the compiler failed", f"exit status {outcome.status}\n{outcome.err[-1000:]}")
    return [(owner_of(report, program), report) for report in errors]


def build_accepted(sandbox: Sandbox, scenarios: list[Scenario]) -> tuple[list[Scenario], list[Refusal]]:
    """An early pass's error hides a later one's, so this may take several rounds."""
    refusals: list[Refusal] = []
    while scenarios and (found := build(sandbox, scenarios, PLAIN)):
        refusals += found
        scenarios = [scenario for scenario in scenarios if all(scenario is not refused for refused, _ in found)]
    return scenarios, refusals


def outputs(sandbox: Sandbox, scenarios: list[Scenario], command: list[str], mode: list[str]) -> Iterator[list[str]]:
    """What each prints. One process runs them all, and after a trap another runs the rest."""
    while scenarios:
        outcome = run(sandbox, [*command, *(str(scenario.number) for scenario in scenarios)])
        detail = f"with {' '.join(mode)}\n{outcome.err[-1000:]}"
        if outcome.status == -signal.SIGXCPU:
            raise BrokenPromiseError("it never ends", detail)
        printed = [part.splitlines() for part in outcome.out.split("scenario\n")[1:]]
        if "violation:" in outcome.err or ("--verify" in mode and ledger_problems(outcome)):
            raise BrokenPromiseError("the ledger is not clean", detail)
        if outcome.status not in (0, TRAP_STATUS) or not printed:
            raise BrokenPromiseError("it crashed", f"exit status {outcome.status} {detail}")
        if outcome.status:
            if TRAP not in (scenarios[len(printed) - 1].expected or ()):
                raise BrokenPromiseError("it trapped", detail)
            printed[-1].append(TRAP)
        yield from printed
        scenarios = scenarios[len(printed) :]


def compare(symptom: str, wanted: list[str], printed: list[str], mode: list[str]) -> None:
    for line, (one, other) in enumerate(zip([*wanted, "its end"], [*printed, "its end"], strict=False), 1):
        if one != other:
            raise BrokenPromiseError(symptom, f"with {' '.join(mode)}, line {line} is `{other}`, not `{one}`")


def check_allocations(sandbox: Sandbox, scenario: Scenario) -> None:
    runs = [run(sandbox, [*NATIVE, "./main", str(scenario.number), word]) for word in ("less", "more")]
    counts = [re.findall(r"^(\d+) allocated", outcome.err, re.MULTILINE) for outcome in runs]
    if not counts[0] or counts[0] != counts[1]:
        raise BrokenPromiseError("it allocates", f"it is accepted as no-alloc, but the ledger counts {counts}")


def check_runs(sandbox: Sandbox, accepted: list[Scenario], optimised: list[str]) -> None:
    plain = list(outputs(sandbox, accepted, [*NATIVE, "./main"], PLAIN))
    for scenario, printed in zip(accepted, plain, strict=True):
        if scenario.must_be_refused:
            raise BrokenPromiseError("accepted, though unsound", scenario.about)
        for fault in resource_faults(printed):
            raise BrokenPromiseError(*fault)
        if scenario.expected is not None:
            compare("a wrong result", list(scenario.expected), printed, PLAIN)
        if scenario.allocates_nothing:
            check_allocations(sandbox, scenario)
    if build(sandbox, accepted, optimised):
        raise BrokenPromiseError("the modes differ", f"only {' '.join(optimised)} refuses it")
    others = [([*NATIVE, "./main"], optimised)]
    if C_FILE not in program_of(accepted).files:
        others.append((EVALUATOR, ["--eval"]))
    for command, mode in others:
        for wanted, printed in zip(plain, outputs(sandbox, accepted, command, mode), strict=True):
            compare("the modes differ", wanted, printed, mode)
    # This comes last, since what such a write goes on to break tells more.
    for printed in plain:
        for fault in loan_faults(printed):
            raise BrokenPromiseError(*fault)


def try_scenarios(cinch: Path, scenarios: list[Scenario], optimised: list[str]) -> list[Scenario]:
    """Gives those that are accepted. A wrong refusal is the lesser fault, so it is judged after the runs."""
    with sandbox_for(parse_case(""), cinch) as sandbox:
        accepted, refusals = build_accepted(sandbox, scenarios)
        if accepted:
            check_runs(sandbox, accepted, optimised)
    for scenario, report in refusals:
        if report["code"] not in scenario.codes:
            symptom = "refused for the wrong reason" if scenario.codes else "refused, though sound"
            raise BrokenPromiseError(
                f"{symptom} ({report['code']})", f"scenario {scenario.number}: {report['message']}"
            )
    return accepted


def failure_of(cinch: Path, scenarios: list[Scenario], optimised: list[str]) -> BrokenPromiseError | None:
    try:
        try_scenarios(cinch, scenarios, optimised)
    except BrokenPromiseError as error:
        return error
    return None


def culprits(cinch: Path, scenarios: list[Scenario], optimised: list[str], symptom: str) -> list[Scenario]:
    """Halves the scenarios for as long as one half fails in the same way."""
    middle = len(scenarios) // 2
    for half in (scenarios[:middle], scenarios[middle:]) if middle else ():
        if (error := failure_of(cinch, half, optimised)) and error.symptom == symptom:
            return culprits(cinch, half, optimised, symptom)
    return scenarios


def shrunk(cinch: Path, scenario: Scenario, optimised: list[str], symptom: str) -> Scenario:
    def still_fails(text: str) -> bool:
        error = failure_of(cinch, [replace(scenario, text=text)], optimised)
        return error is not None and error.symptom == symptom

    parts = parts_of(scenario.text)
    shrink(parts, still_fails)
    return replace(scenario, text=parts.text())


@dataclass(frozen=True)
class Hazard:
    """A kind of program."""

    name: str
    generate: Callable[[Random], Scenario]
    size: int  # How many scenarios a program holds.

    def __call__(self, cinch: Path, seed: int, shrinks: bool = False) -> Counter[str]:
        """Counts the scenarios by their verdict, and keeps a program that fails."""
        random = Random(f"{self.name} {seed}")
        scenarios = [self.generate(random).numbered(number) for number in range(self.size)]
        optimised = OPTIMISED[0] if any(scenario.c for scenario in scenarios) else random.choice(OPTIMISED)
        try:
            accepted = try_scenarios(cinch, scenarios, optimised)
        except BrokenPromiseError as error:
            failure = error
        else:
            return Counter(f"{self.name} {verdict(scenario, scenario in accepted)}" for scenario in scenarios)
        if shrinks:
            scenarios = culprits(cinch, scenarios, optimised, failure.symptom)
            if len(scenarios) == 1:
                scenarios = [shrunk(cinch, scenarios[0], optimised, failure.symptom)]
            failure = failure_of(cinch, scenarios, optimised) or failure
        numbers = " ".join(str(scenario.number) for scenario in scenarios)
        raise keep(program_of(scenarios).files, f"{self.name}-{seed}", f"{failure}\nIts arguments are {numbers}.")


def verdict(scenario: Scenario, is_accepted: bool) -> str:
    if not is_accepted:
        return "refused"
    return "accepted, and might have been refused" if scenario.codes else "accepted, and known to be sound"
