"""Measures the benchmarks beside their peers. docs/performance.md gives the method."""

import shutil
import sys
from pathlib import Path
from statistics import geometric_mean

from tools import packages
from tools.bench_examples import EXAMPLES, Example, measure_example
from tools.benchmarks import BASELINE, CINCH, PEERS, Benchmark, benchmarks, build_versions
from tools.build import compiler
from tools.common import BUILD, ToolError, shown
from tools.timing import Cost, median_cost, timed

Costs = dict[str, Cost]  # By version.


def run_once(benchmark: Benchmark, program: Path) -> Cost:
    cost, output = timed([str(program), benchmark.argument("full")])
    if output != benchmark.output("full"):
        raise ToolError(f"{shown(program)} is wrong: it printed\n{output}")
    return cost


def measure(benchmark: Benchmark, versions: dict[str, Path], runs: int) -> Costs:
    """The versions take turns, so that a busy moment on the machine falls on all of them."""
    rounds = [{name: run_once(benchmark, program) for name, program in versions.items()} for _ in range(runs)]
    return {name: median_cost([costs[name] for costs in rounds]) for name in versions}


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


def bench_programs(chosen: list[Benchmark], cinch: Path, runs: int, only_c: bool) -> None:
    peers = [peer for peer in PEERS if shutil.which(peer.compiler) and (peer.name == BASELINE or not only_c)]

    results: dict[str, Costs] = {}
    for benchmark in chosen:
        print(f"measuring {benchmark.name}", file=sys.stderr)
        versions = build_versions(benchmark, cinch, peers, BUILD / "bench" / benchmark.name)
        results[benchmark.name] = measure(benchmark, versions, runs)

    seconds = {name: {version: cost.seconds for version, cost in costs.items()} for name, costs in results.items()}
    memory = {name: {version: cost.mebibytes for version, cost in costs.items()} for name, costs in results.items()}
    print(f"Every output is right. Medians of {runs} runs; below 1, Cinch is ahead. C uses mimalloc.")
    print_table("CPU time", ratio_rows(seconds, "s"))
    print_table("Peak memory", ratio_rows(memory, "MiB"))
    for name, costs in results.items():
        print_variants(name, costs)


def bench_examples(chosen: list[Example], cinch: Path, runs: int) -> None:
    rows = [["", "peer", "Cinch, s", "to peer", "Cinch, MiB", "to peer"]]
    for example in chosen:
        print(f"measuring {example.name}", file=sys.stderr)
        ours, theirs = measure_example(example, cinch, runs)
        figures = ours.seconds, ours.seconds / theirs.seconds, ours.mebibytes, ours.mebibytes / theirs.mebibytes
        rows.append([example.name, example.peer, *(f"{figure:.2f}" for figure in figures)])
    print_table("The examples: CPU time and peak memory", rows)


def bench(names: list[str], runs: int, only_c: bool) -> int:
    known = [benchmark.name for benchmark in benchmarks()] + [example.name for example in EXAMPLES]
    if unknown := [name for name in names if name not in known]:
        raise ToolError(f"there is no benchmark `{unknown[0]}`; there are {', '.join(known)}")
    packages.install(packages.BENCH)
    cinch = compiler()
    if programs := [benchmark for benchmark in benchmarks() if benchmark.name in (names or known)]:
        bench_programs(programs, cinch, runs, only_c)
    if examples := [example for example in EXAMPLES if example.name in (names or known)]:
        bench_examples(examples, cinch, runs)
    return 0
