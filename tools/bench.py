"""Measures the benchmarks beside their peers. docs/performance.md gives the method."""

import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from tools import packages
from tools.bench_compiler import bench_compiler, bench_growth
from tools.bench_editor import bench_editor
from tools.bench_examples import EXAMPLES, Example, measure_example
from tools.bench_firmware import bench_firmware
from tools.bench_kernels import bench_kernels
from tools.bench_parallel import bench_parallel
from tools.bench_services import bench_services
from tools.bench_targets import bench_search, bench_wasm
from tools.bench_tuning import bench_budget, bench_profiles
from tools.bench_verified import bench_verified
from tools.benchmarks import BASELINE, CINCH, PEERS, Benchmark, benchmarks, build_versions
from tools.build import compiler
from tools.chart import bar_chart
from tools.common import BUILD, ROOT, ToolError, shown
from tools.table import Table, row
from tools.timing import Cost, least_cost, timed

PAGE = ROOT / "docs" / "performance.md"
CHART = BUILD / "bench" / "performance.svg"
COMPILER_BENCHMARKS = {
    "firmware": bench_firmware,
    "compiler": bench_compiler,
    "growth": bench_growth,
    "pgo": bench_profiles,
    "budget": bench_budget,
    "editor": bench_editor,
    "services": bench_services,
    "search": bench_search,
    "kernels": bench_kernels,
    "parallel": bench_parallel,
    "verified": bench_verified,
    "wasm": bench_wasm,
}

Costs = dict[str, Cost]  # By version.
Figures = dict[str, dict[str, float]]  # By benchmark, then by version.


def run_once(benchmark: Benchmark, program: Path) -> Cost:
    cost, output = timed([str(program), benchmark.argument("full")])
    if output != benchmark.output("full"):
        raise ToolError(f"{shown(program)} is wrong: it printed\n{output}")
    return cost


def measure(benchmark: Benchmark, versions: dict[str, Path], runs: int) -> Costs:
    """The versions take turns, so that a busy moment on the machine falls on all of them."""
    rounds = [{name: run_once(benchmark, program) for name, program in versions.items()} for _ in range(runs)]
    return {name: least_cost([costs[name] for costs in rounds]) for name in versions}


def ratio_table(title: str, figures: Figures, unit: str) -> Table:
    """Cinch's figure for each benchmark, then its ratio to each peer's."""
    peers = [peer.name for peer in PEERS if any(peer.name in versions for versions in figures.values())]

    def ratios(names: list[str]) -> list[float | None]:
        columns = ([figures[n][CINCH] / figures[n][peer] for n in names if peer in figures[n]] for peer in peers)
        return [geometric_mean(column) if column else None for column in columns]

    rows = [["", f"Cinch, {unit}", *(f"to {peer}" for peer in peers)]]
    rows += [row(name, versions[CINCH], *ratios([name])) for name, versions in figures.items()]
    functional = [name for name, versions in figures.items() if "GHC" in versions]
    if 1 < len(functional) < len(figures):
        rows.append(row("mean of the functional", None, *ratios(functional)))
    return Table(title, [*rows, row("geometric mean", None, *ratios(list(figures)))])


def variant_tables(seconds: Figures) -> list[Table]:
    """Versions that differ from another in their hints or their instructions have a comma in their name."""
    tables = []
    for name, versions in seconds.items():
        if variants := [version for version in versions if "," in version]:
            rows = [row(version, versions[version] / versions[BASELINE]) for version in sorted([CINCH, *variants])]
            tables.append(Table(f"The versions of {name}", [["", f"to {BASELINE}"], *rows]))
    return tables


def draw_chart(seconds: Figures) -> None:
    shown_versions = [CINCH, *(peer.name for peer in PEERS if peer.name != BASELINE)]
    groups = {
        name: {version: versions[version] / versions[BASELINE] for version in shown_versions if version in versions}
        for name, versions in seconds.items()
    }
    CHART.write_text(bar_chart("CPU time as a ratio to C with mimalloc; shorter is faster", groups))


def bench_programs(chosen: list[Benchmark], cinch: Path, runs: int, only_c: bool) -> list[Table]:
    peers = [peer for peer in PEERS if shutil.which(peer.compiler) and (peer.name == BASELINE or not only_c)]
    results: dict[str, Costs] = {}
    for benchmark in chosen:
        print(f"measuring {benchmark.name}", file=sys.stderr)
        versions = build_versions(benchmark, cinch, peers, BUILD / "bench" / benchmark.name)
        results[benchmark.name] = measure(benchmark, versions, runs)

    seconds = {name: {version: cost.seconds for version, cost in costs.items()} for name, costs in results.items()}
    memory = {name: {version: cost.mebibytes for version, cost in costs.items()} for name, costs in results.items()}
    general = [benchmark.name for benchmark in chosen if not benchmark.is_about_weights]
    if not general:
        return variant_tables(seconds)
    draw_chart({name: seconds[name] for name in general})
    return [
        ratio_table("CPU time", {name: seconds[name] for name in general}, "s"),
        ratio_table("Peak memory", {name: memory[name] for name in general}, "MiB"),
        *variant_tables(seconds),
    ]


def bench_examples(chosen: list[Example], cinch: Path, runs: int) -> Table:
    rows = [["", "Cinch, s", "to its peer", "Cinch, MiB", "to its peer"]]
    for example in chosen:
        print(f"measuring {example.name}", file=sys.stderr)
        ours, theirs = measure_example(example, cinch, runs)
        figures = ours.seconds, ours.seconds / theirs.seconds, ours.mebibytes, ours.mebibytes / theirs.mebibytes
        rows.append(row(f"{example.name}, beside {example.peer}", *figures))
    return Table("The examples", rows)


def measured_tables(wanted: list[str], cinch: Path, runs: int, only_c: bool) -> Iterator[Table]:
    yield from bench_programs([each for each in benchmarks() if each.name in wanted], cinch, runs, only_c)
    if examples := [each for each in EXAMPLES if each.name in wanted]:
        yield bench_examples(examples, cinch, runs)
    for name, measured in COMPILER_BENCHMARKS.items():
        if name in wanted:
            print(f"measuring {name}", file=sys.stderr)
            yield from measured(cinch, runs)


def publish(table: Table) -> None:
    """It replaces the table that follows a comment with its title."""
    mark = f"<!-- {table.title} -->\n"
    before, found, after = PAGE.read_text().partition(mark)
    if not found:
        raise ToolError(f"{shown(PAGE)} has no line `{mark.strip()}`")
    PAGE.write_text(before + mark + table.text() + re.sub(r"\A(\|.*\n)*", "", after))


def bench(names: list[str], runs: int, only_c: bool, publishes: bool) -> int:
    groups = {"programs": [each.name for each in benchmarks()], "examples": [each.name for each in EXAMPLES]}
    wholes = [*groups, *COMPILER_BENCHMARKS]
    known = wholes + groups["programs"] + groups["examples"]
    if unknown := [name for name in names if name not in known]:
        raise ToolError(f"there is no benchmark `{unknown[0]}`; there are {', '.join(known)}")
    if publishes and (only_c or not set(names) <= set(wholes)):
        raise ToolError(f"--publish takes whole tables, with every peer: {', '.join(wholes)}")
    wanted = [member for name in names or wholes for member in groups.get(name, [name])]
    packages.install(packages.BENCH)
    print(f"The best of {runs} runs. A ratio below 1 has Cinch ahead.")
    for table in measured_tables(wanted, compiler(), runs, only_c):
        print(f"\n{table.title}\n\n{table.text()}", end="", flush=True)
        if publishes:
            publish(table)
    if publishes and set(groups["programs"]) <= set(wanted):
        shutil.copy(CHART, PAGE.parent)
    return 0
