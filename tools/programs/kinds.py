"""The kinds of random program, and the command that tries them."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from random import Random

from tools import packages
from tools.abi.check import check_batch
from tools.boards import BOARDS
from tools.build import compiler
from tools.case import CaseError
from tools.common import JOBS, ToolError
from tools.programs.boundaries import check_component, check_replacement
from tools.programs.check import check_program, check_soundness, target_for
from tools.programs.firmware import check_firmware
from tools.programs.hazards import generics, nans, partials, rules, statics
from tools.programs.hazards.edits import check_edits
from tools.programs.hazards.trial import Hazard
from tools.programs.loops import check_loops
from tools.programs.mixed import check_mixed, check_tiers, check_twins
from tools.programs.mutants import check_mutants
from tools.programs.rebuilds import check_rebuilds
from tools.programs.reckless import check_reckless
from tools.programs.threads import check_threads
from tools.programs.vectors import check_vectors

# Takes the compiler, a seed, and whether to shrink a program that fails. Counts the verdicts, or raises a CaseError.
Check = Callable[[Path, int, bool], Counter[str]]

SIGNATURES = 6


def check_abi(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    """A few of the function types of `./x fuzz abi`."""
    target = Random(f"abi {seed}").choice([target_for(seed), "aarch64", "wasm32", *BOARDS])
    check_batch(cinch, seed, SIGNATURES, target)
    return Counter([f"abi on {target}"])


SCENARIOS = [
    Hazard("statics", statics.with_drops, 4),
    Hazard("lazy", statics.with_lazy_values, 3),
    Hazard("callbacks", statics.with_callbacks, 3),
    Hazard("partials", partials.partial_application, 6),
    Hazard("rules", rules.rule_at_instance, 3),
    Hazard("generics", generics.asserted_generic, 4),
    Hazard("nans", nans.nan_bits, 4),
]
HAZARDS: dict[str, Check] = {**{hazard.name: hazard for hazard in SCENARIOS}, "edits": check_edits}
KINDS: dict[str, Check] = {
    "general": check_program,
    "mixed": check_mixed,
    "twins": check_twins,
    "tiers": check_tiers,
    "vectors": check_vectors,
    "firmware": check_firmware,
    "components": check_component,
    "replacements": check_replacement,
    "abi": check_abi,
    "reckless": check_reckless,
    "mutants": check_mutants,
    "claims": check_soundness,
    "loops": check_loops,
    "rebuilds": check_rebuilds,
    "threads": check_threads,
    **HAZARDS,
}
IN_TURN = "hazards"  # Stands for one of the hazards, which the seed chooses.
# How many seeds of each round make each kind. The costly ones are rare. The sum is a prime, so that what a kind itself
# takes in turn does not fall in step with the rounds.
SHARES = {
    "general": 48,
    IN_TURN: 48,
    "mixed": 14,
    "twins": 16,
    "reckless": 14,
    "mutants": 10,
    "loops": 10,
    "firmware": 10,
    "vectors": 8,
    "tiers": 6,
    "threads": 4,
    "abi": 4,
    "replacements": 3,
    "components": 2,
    "rebuilds": 1,
    "claims": 1,
}
ROUND = [
    kind for _, kind in sorted(((turn + 0.5) / share, kind) for kind, share in SHARES.items() for turn in range(share))
]


def kinds_for(seed: int, chosen: list[str]) -> list[str]:
    chosen = chosen or [ROUND[seed % len(ROUND)]]
    return [list(HAZARDS)[seed % len(HAZARDS)] if kind == IN_TURN else kind for kind in chosen]


def check_kinds(cinch: Path, seed: int, kinds: list[str]) -> None:
    for kind in kinds_for(seed, kinds):
        KINDS[kind](cinch, seed, False)


@contextmanager
def under_test(cinch: Path | None) -> Iterator[Path]:
    """The compiler, under the name by which a sandbox runs it."""
    if cinch is None:
        yield compiler()
        return
    if not cinch.is_file() or not os.access(cinch, os.X_OK):
        raise ToolError(f"{cinch} is not a program; give --cinch the path of a compiler")
    with tempfile.TemporaryDirectory(prefix="cinch-fuzz-") as folder:
        link = Path(folder) / "cinch"
        link.symlink_to(cinch.resolve())
        yield link


def fuzz_programs(count: int, seed: int, shrinks: bool, kinds: list[str], cinch: Path | None) -> int:
    programs = [(kind, number) for number in range(seed, seed + count) for kind in kinds_for(number, kinds)]
    if any(kind == "components" for kind, _ in programs):
        packages.install_from_npm()
    with under_test(cinch) as tested, ThreadPoolExecutor(JOBS) as pool:

        def tally_of(program: tuple[str, int]) -> Counter[str] | None:
            kind, number = program
            try:
                return KINDS[kind](tested, number, shrinks)
            except CaseError as error:
                print(f"FAIL --kind {kind} --seed {number}: {error}", flush=True)
                return None

        tallies = list(pool.map(tally_of, programs))
    failures = tallies.count(None)
    print(f"{len(programs)} programs from {count} seeds: {failures or 'none'} failed")
    for verdict, number in sorted(sum(filter(None, tallies), Counter[str]()).items()):
        print(f"{number:8} {verdict}")
    return 1 if failures else 0
