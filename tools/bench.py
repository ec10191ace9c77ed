"""Measures the benchmarks beside their peers. docs/performance.md gives the method."""

import resource
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from tools import packages
from tools.benchmarks import BASELINE, CINCH, PEERS, Benchmark, benchmarks, build_versions
from tools.build import compiler
from tools.common import BUILD, ToolError, shown


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


Costs = dict[str, Cost]  # By version.


def run_once(benchmark: Benchmark, program: Path) -> Cost:
    """GNU time starts the program, since a child of Python would inherit Python's peak memory."""
    with tempfile.NamedTemporaryFile("r") as peak:
        command = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", str(program), benchmark.argument("full")]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if result.returncode or result.stdout != benchmark.output("full"):
            raise ToolError(f"{shown(program)} is wrong: it exited with {result.returncode} after\n{result.stdout}")
        return Cost(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, int(peak.read()) / 1024)


def measure(benchmark: Benchmark, versions: dict[str, Path], runs: int) -> Costs:
    """The versions take turns, so that a busy moment on the machine falls on all of them."""
    rounds = [{name: run_once(benchmark, program) for name, program in versions.items()} for _ in range(runs)]
    return {
        name: Cost(median(costs[name].seconds for costs in rounds), median(costs[name].mebibytes for costs in rounds))
        for name in versions
    }


def print_table(title: str, rows: list[list[str]]) -> None:
    """As Markdown, so that it can go into the documentation as it stands."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    print(f"\n{title}\n")
    for first, *others in [rows[0], rule, *rows[1:]]:
        print(f"| {first.ljust(widths[0])} | {' | '.join(map(str.rjust, others, widths[1:]))} |")


def ratio_rows(figures: dict[str, dict[str, float]], unit: str) -> list[list[str]]:
    peers = [peer.name for peer in PEERS if any(peer.name in row for row in figures.values())]
    ratios = {peer: {name: row[CINCH] / row[peer] for name, row in figures.items() if peer in row} for peer in peers}
    rows = [["", f"Cinch, {unit}", *(f"to {peer}" for peer in peers)]]
    for name, row in figures.items():
        rows.append([name, f"{row[CINCH]:.2f}", *(f"{r[name]:.2f}" if name in r else "" for r in ratios.values())])
    return [*rows, ["geometric mean", "", *(f"{geometric_mean(r.values()):.2f}" for r in ratios.values())]]


def print_variants(name: str, costs: Costs) -> None:
    variants = sorted(version for version in costs if version.partition(",")[0] in (BASELINE, CINCH))
    if variants != sorted([BASELINE, CINCH]):
        rows = [[version, f"{costs[version].seconds / costs[BASELINE].seconds:.2f}"] for version in variants]
        print_table(f"CPU time of the versions of {name}", [["", f"to {BASELINE}"], *rows])


def bench(names: list[str], runs: int, only_c: bool) -> int:
    known = {benchmark.name: benchmark for benchmark in benchmarks()}
    if unknown := [name for name in names if name not in known]:
        raise ToolError(f"there is no benchmark `{unknown[0]}`; there are {', '.join(known)}")
    packages.install(packages.BENCH)
    cinch = compiler()
    peers = [peer for peer in PEERS if shutil.which(peer.compiler) and (peer.name == BASELINE or not only_c)]

    results: dict[str, Costs] = {}
    for name in names or known:
        print(f"measuring {name}", file=sys.stderr)
        results[name] = measure(known[name], build_versions(known[name], cinch, peers, BUILD / "bench" / name), runs)

    seconds = {name: {version: cost.seconds for version, cost in costs.items()} for name, costs in results.items()}
    memory = {name: {version: cost.mebibytes for version, cost in costs.items()} for name, costs in results.items()}
    print(f"Every output is right. Medians of {runs} runs; below 1, Cinch is ahead. C uses mimalloc.")
    print_table("CPU time", ratio_rows(seconds, "s"))
    print_table("Peak memory", ratio_rows(memory, "MiB"))
    for name, costs in results.items():
        print_variants(name, costs)
    return 0
