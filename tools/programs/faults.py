"""Plants faults in a copy of the compiler, one at a time, to show that the random programs and the tests find them."""

import json
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from tools.abi.check import check_batch
from tools.build import compiler
from tools.case import CaseError, parse_case
from tools.common import BUILD, JOBS, ROOT, ToolError, call
from tools.programs.kinds import check_kinds
from tools.programs.planted import FAULTS, Fault
from tools.runner import run_case
from tools.sources import sources

Trial = Callable[[Path], object]  # Takes the compiler; raises CaseError.


def check_places(_: Path) -> None:
    """That each fault can still be planted."""
    for fault in FAULTS:
        fault.planted()


def build_with(fault: Fault, folder: Path) -> Path:
    """Compiles the one file as the build does, and links it ahead of the library that holds the sound one."""
    source, part, cinch = folder / "faulty.c", folder / "faulty.o", folder / "cinch"
    source.write_text(fault.planted())
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    words = shlex.split(next(entry["command"] for entry in entries if entry["file"] == str(ROOT / fault.file)))
    call(*words[: words.index("-o")], "-w", "-c", source, "-o", part, cwd=BUILD)
    steps = subprocess.check_output(["ninja", "-C", BUILD, "-t", "commands", "-s", "cinch"], text=True)
    linker, *inputs = shlex.split(steps.split("&&")[1])
    call(linker, part, *inputs, "-o", cinch, cwd=BUILD)
    return cinch


def trials(fault: Fault, count: int) -> Iterator[tuple[str, Trial]]:
    for name, source in sources():
        if any(fnmatch(name, finder) for finder in fault.finders if "/" in finder):
            yield name, partial(run_case, parse_case(source))
    for seed in range(1, count + 1):
        for kind in (finder for finder in fault.finders if "/" not in finder):
            trial = partial(check_batch, seed=seed) if kind == "abi" else partial(check_kinds, seed=seed, kinds=[kind])
            yield f"{kind} {seed}", trial


def passes(trial: Trial, cinch: Path) -> bool:
    try:
        trial(cinch)
    except CaseError:
        return False
    return True


def is_caught(sound: Path, count: int, fault: Fault) -> bool:
    with tempfile.TemporaryDirectory(prefix="cinch-fault-") as folder:
        cinch = build_with(fault, Path(folder))
        for name, trial in trials(fault, count):
            if passes(trial, cinch):
                continue
            if not passes(trial, sound):
                raise ToolError(f"{name} fails without any planted fault")
            print(f"{fault.name}: caught by {name}", flush=True)
            return True
    print(f"FAIL {fault.name}: nothing caught it", flush=True)
    return False


def fuzz_faults(patterns: list[str], count: int) -> int:
    faults = [fault for fault in FAULTS if not patterns or any(word in fault.name for word in patterns)]
    if not faults:
        raise ToolError(f"no fault's name contains {' or '.join(patterns)}")
    with ThreadPoolExecutor(JOBS) as pool:
        missed = list(pool.map(partial(is_caught, compiler(), count), faults)).count(False)
    print(f"{len(faults)} faults: {missed or 'none'} missed")
    return 1 if missed else 0
