"""Finds the tests. docs/testing.md describes each kind."""

import subprocess
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools.abi.check import check_batch
from tools.boards import BOARDS
from tools.case import CaseError, parse_case
from tools.common import files, shown
from tools.logic.check import check_logic
from tools.programs.faults import check_places
from tools.programs.kinds import check_kinds
from tools.runner import STEP_SECONDS, run_case, run_on_board, run_on_target, run_under_valgrind, run_with_other_hints
from tools.sources import outline, sources

VALGRIND_PATHS = ("tests/memory/", "tests/ownership/", "tests/c/", "bench/")
ABI_BATCHES = 4
LOGIC_BATCHES = 3
# By kind: how many seeds, and how many of those --quick keeps.
RANDOM_PROGRAMS = {
    "general": (24, 2),
    "hazards": (40, 8),
    "mixed": (3, 0),
    "twins": (8, 2),
    "tiers": (2, 0),
    "reckless": (8, 2),
    "loops": (6, 1),
    "vectors": (3, 1),
    "firmware": (8, 2),
    "rebuilds": (2, 1),
    "threads": (3, 1),
    "components": (1, 0),
    "replacements": (1, 0),
}
# Each runs vector code as well: qemu has SVE.
CROSS_TARGETS = {"aarch64": "aarch64", "wasm32": "wasm32-simd"}
CROSS_SAMPLE = 12
BOARD_SAMPLE = 100


@dataclass(frozen=True)
class Test:
    name: str
    run: Callable[[Path], object]  # Takes the compiler; raises CaseError.
    target: str = "all"
    thorough: bool = False  # Left out by --quick, and not repeated with the sanitizers.
    in_sample: bool = True  # Otherwise it runs only under --all-targets, or when a pattern names its target.


def run_unit(program: str, cinch: Path) -> None:
    try:
        result = subprocess.run([cinch.with_name(program)], capture_output=True, timeout=STEP_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise CaseError(f"ran past {STEP_SECONDS} s") from None
    if result.returncode:
        raise CaseError(result.stderr.decode(errors="replace")[-3000:])


def file_tests(name: str, source: str) -> Iterator[Test]:
    case = outline(source)
    yield Test(name, lambda cinch: run_case(parse_case(source), cinch), thorough=case.slow)
    if case.runs() and not case.slow:
        yield Test(f"{name} (hints)", partial(run_with_other_hints, source), thorough=True)
        if name.startswith(VALGRIND_PATHS):
            yield Test(f"{name} (valgrind)", partial(run_under_valgrind, source), thorough=True)
        for architecture, target in CROSS_TARGETS.items():
            cross = f"{name} ({architecture})"
            in_sample = name.startswith("tests/targets/") or zlib.crc32(cross.encode()) % CROSS_SAMPLE == 0
            if architecture not in case.not_on:
                yield Test(cross, partial(run_on_target, source, target), thorough=True, in_sample=in_sample)
        # What Wasm cannot do, for its 32 bits or its lack of a system, a board cannot either.
        for target in BOARDS if "wasm32" not in case.not_on else []:
            cross = f"{name} ({target})"
            in_sample = name.startswith("tests/firmware/") or zlib.crc32(cross.encode()) % BOARD_SAMPLE == 0
            yield Test(cross, partial(run_on_board, source, target), thorough=True, in_sample=in_sample)


def all_tests() -> Iterator[Test]:
    for seed in range(1, ABI_BATCHES + 1):
        yield Test(f"fuzz/abi/{seed}", partial(check_batch, seed=seed), thorough=seed > 1)
        for target in [*CROSS_TARGETS, *BOARDS]:
            check = partial(check_batch, seed=seed, target=target)
            yield Test(f"fuzz/abi/{seed} ({target})", check, thorough=True, in_sample=seed == 1)
    for kind, (count, quick) in RANDOM_PROGRAMS.items():
        for seed in range(1, count + 1):
            yield Test(f"fuzz/{kind}/{seed}", partial(check_kinds, seed=seed, kinds=[kind]), thorough=seed > quick)
    # The first seed's quantifiers use up the solver's budget, which takes half a minute.
    yield Test("fuzz/claims/2", partial(check_kinds, seed=2, kinds=["claims"]), thorough=True)
    yield Test("fuzz/faults", check_places, thorough=True)
    for seed in range(1, LOGIC_BATCHES + 1):
        yield Test(f"fuzz/logic/{seed}", partial(check_logic, seed=seed), thorough=seed > 1)
    for path in files("tests/unit/*.c"):
        yield Test(shown(path), partial(run_unit, f"unit-{path.stem}"), f"unit-{path.stem}")
    for name, source in sources():
        yield from file_tests(name, source)
