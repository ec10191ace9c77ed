"""Reads a file test: its files, the diagnostics that it expects and its steps. See docs/testing.md."""

import re
import shlex
from dataclasses import dataclass, field

MAIN = "Main.cinch"
DIRECTIVE = re.compile(r"-- ([$<>~!?]|(?:file|flags|native|not-on|run|slow|weights):)(?: (.*))?")
NEAR_MISS = re.compile(r"-- ?([$<>~!?]|(?:files?|flags?|native|not.on|run|slow|weights?):)")
ANNOTATION = re.compile(r"--(\^+) (error|warning|note) (\S+)(.*?)(?=\s*--\^|$)")


class CaseError(Exception):
    """The test fails, for this reason."""


@dataclass(frozen=True)
class Expected:
    """A diagnostic that `cinch check` must report."""

    file: str
    line: int
    severity: str
    code: str
    text: str


@dataclass
class Step:
    """A shell command or, where `command` is None, a run of the program in every mode."""

    command: str | None = None
    arguments: list[str] = field(default_factory=list)
    stdin: list[str] = field(default_factory=list)
    stdout: list[str] = field(default_factory=list)
    present: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    weights: list[str] = field(default_factory=list)
    status: int = 0


@dataclass
class Case:
    files: dict[str, list[str]] = field(default_factory=lambda: {MAIN: []})
    diagnostics: list[Expected] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    native: bool = False
    slow: bool = False
    not_on: list[str] = field(default_factory=list)

    def runs(self) -> list[Step]:
        return [step for step in self.steps if step.command is None]

    def text(self, name: str) -> str:
        return "\n".join(self.files[name]).rstrip("\n") + "\n"


def add_check(step: Step, kind: str, text: str) -> None:
    if kind == "?":
        if not text.isdigit():
            raise CaseError(f"`{text}` is not an exit status")
        step.status = int(text)
    else:
        lists = {"<": step.stdin, ">": step.stdout, "~": step.present, "!": step.absent, "weights:": step.weights}
        lists[kind].append(text)


def add_directive(case: Case, kind: str, text: str) -> None:
    if kind == "flags:":
        case.flags += shlex.split(text)
    elif kind == "native:":
        case.native = True
    elif kind == "slow:":
        case.slow = True
    elif kind == "not-on:":
        case.not_on += text.partition(":")[0].split()
    elif kind == "$":
        case.steps.append(Step(command=text))
    elif kind == "run:":
        case.steps.append(Step(arguments=shlex.split(text)))
    else:
        if not case.steps:
            case.steps.append(Step())
        add_check(case.steps[-1], kind, text)


def annotations(name: str, number: int, line: str) -> list[Expected]:
    found = ANNOTATION.findall(line)
    if len(found) != line.count("--^"):
        raise CaseError(f"this annotation would check nothing: {line}")
    return [
        Expected(name, number + 1 - len(carets), severity, code, text.strip()) for carets, severity, code, text in found
    ]


def parse_case(source: str) -> Case:
    case, name = Case(), MAIN
    for line in source.split("\n"):
        directive = DIRECTIVE.fullmatch(line.lstrip())
        # A directive leaves an empty line, so that what follows keeps its line number.
        case.files[name].append("" if directive else line)
        if not directive:
            if NEAR_MISS.match(line.lstrip()):
                raise CaseError(f"this directive would check nothing: {line}")
            case.diagnostics += annotations(name, len(case.files[name]), line)
        elif directive[1] == "file:":
            name = directive[2]
            case.files[name] = []
        else:
            add_directive(case, directive[1], directive[2] or "")
    return case
