"""Edits a project at random. After each edit, a rebuild must give the bytes and the warnings of a cold build.

An edit that only moves lines must also compile no unit but the table of lines.
"""

import re
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tools.case import MAIN, CaseError, parse_case
from tools.large_project import GROUPS, write_project
from tools.programs.keep import keep
from tools.runner import Sandbox, sandbox_for

MODULES = 5
LEAST_UNITS = 4
EDITS = 4
MODES = [["-O0", "--verify"], ["-O2"], ["-O0", "-g"], ["-O0"]]


def replace_one(random: Random, text: str, pattern: str, replacement: str) -> str:
    match = random.choice(list(re.finditer(pattern, text, re.MULTILINE)))
    return text[: match.start()] + match.expand(replacement) + text[match.end() :]


def move_lines(random: Random, text: str) -> str:
    return replace_one(random, text, r"^pub ", "-- A comment.\n" * random.randint(1, 200) + "pub ")


def change_number(random: Random, text: str) -> str:
    return replace_one(random, text, r"(\[\] =|\[\] ->|item\.count >) \d+", rf"\1 {random.randrange(1000)}")


def change_lambda(random: Random, text: str) -> str:
    return replace_one(random, text, r"-> item\.count > n", rf"\g<0> + {random.randrange(9)}")


def add_call(random: Random, text: str) -> str:
    call = random.choice([f"step{random.randrange(GROUPS)} 0", "List.length (List.reverse larger)", "100 / n"])
    return replace_one(random, text, r"else extra", rf"\g<0> + {call}")


def add_field(random: Random, text: str) -> str:
    name = random.choice(re.findall(r"^pub record (\w+)", text, re.MULTILINE))
    field = f"field{len(text)}"
    text = text.replace(f"record {name} where\n", f"record {name} where\n  {field} :: U8\n")
    return text.replace(f"{name} {{ ", f"{name} {{ {field} = 1, ")


def add_warning(random: Random, text: str) -> str:
    name = f"idle{len(text)}"
    return replace_one(random, text, r"^pub ", rf"pub {name} :: Int -> Int\n{name} _ = 1\n{name} 0 = 2\n\npub ")


KINDS: list[Callable[[Random, str], str]] = [change_number, change_lambda, add_call, add_field, add_warning]


@dataclass(frozen=True)
class Built:
    program: bytes
    reports: str


def build(sandbox: Sandbox, files: dict[str, str], mode: list[str]) -> tuple[Built, int]:
    """Also gives the number of units that were compiled."""
    for name, text in files.items():
        (sandbox.folder / name).write_text(text)
    outcome = sandbox.run(["cinch", "build", MAIN, "-o", "app", "--timings", "--message-format=json", *mode], [])
    compiled = re.search(r"^units: (\d+) compiled", outcome.err, re.MULTILINE)
    if outcome.status or not compiled:
        raise CaseError(f"the build failed\n{outcome.out[-1000:]}{outcome.err[-1000:]}")
    return Built((sandbox.folder / "app").read_bytes(), outcome.out), int(compiled[1])


def check_rebuilds(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    """Counts the units, and keeps each version of a project that fails."""
    random, tally, mode = Random(f"rebuilds {seed}"), Counter[str](), MODES[(seed - 1) % len(MODES)]
    edits = [move_lines, *random.sample(KINDS, EDITS - 1)]
    random.shuffle(edits)
    with sandbox_for(parse_case(""), cinch) as warm, sandbox_for(parse_case(""), cinch) as cold:
        write_project(warm.folder, MODULES)
        versions = [{path.name: path.read_text() for path in warm.folder.glob("*.cinch")}]
        try:
            if build(warm, versions[0], mode)[1] < LEAST_UNITS:
                raise CaseError("the project is too small to be cut into units")
            for edit in edits:
                name = f"Part{random.randrange(MODULES)}.cinch"
                versions.append({**versions[-1], name: edit(random, versions[-1][name])})
                shutil.rmtree(cold.folder / "_build", ignore_errors=True)
                (rebuilt, compiled), (fresh, units) = build(warm, versions[-1], mode), build(cold, versions[-1], mode)
                if rebuilt != fresh:
                    raise CaseError("a rebuild differs from a cold build")
                if build(warm, versions[-1], mode) != (fresh, 0):
                    raise CaseError("a build with no change compiles something, or differs from a cold build")
                if edit is move_lines and "-g" not in mode and compiled > 1:
                    raise CaseError(f"{compiled} units were compiled after lines had moved")
                tally.update({"units compiled again": compiled, "units reused": units - compiled})
        except CaseError as error:
            files = {f"{n}/{name}": text for n, version in enumerate(versions) for name, text in version.items()}
            advice = f"Build each version in turn, in one folder, with {' '.join(mode)}."
            raise keep(files, f"rebuilds-{seed}", f"{error}\n{advice}") from None
    return tally
