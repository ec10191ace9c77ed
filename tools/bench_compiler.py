"""Measures the compiler: beside clang on equal programs, and as a project grows."""

import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

from tools import equal_programs
from tools.common import BUILD, ToolError
from tools.large_project import MODULES, write_project
from tools.shapes import SHAPES
from tools.table import Table, row
from tools.timing import Cost, least_cost, timed

FOLDER = BUILD / "bench" / "compiler"
LINES = 10_000
COLD = "nothing cached"
SHORT_RUNS = 4  # How many times as often a command is run if it takes well under a second.


def warm(command: list[str]) -> Cost:
    return timed(["env", "-u", "CINCH_CACHE_DIR", *command], cwd=FOLDER)[0]


def cold(command: list[str]) -> Cost:
    shutil.rmtree(FOLDER / "_build", ignore_errors=True)
    return warm(command)


def take_turns(commands: list[list[str]], runs: int) -> list[Cost]:
    rounds = [[cold(command) for command in commands] for _ in range(runs)]
    return [least_cost(list(costs)) for costs in zip(*rounds, strict=True)]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True, cwd=FOLDER).stdout


def source(name: str, text: str) -> str:
    (FOLDER / name).write_text(text)
    return str(FOLDER / name)


def beside_clang(cinch: str, runs: int) -> Table:
    large = source("large.cinch", equal_programs.cinch_program(LINES))
    large_c = source("large.c", equal_programs.c_program(LINES))
    hello, hello_c = source("hello.cinch", equal_programs.CINCH_HELLO), source("hello.c", equal_programs.C_HELLO)
    ours, theirs = str(FOLDER / "ours"), str(FOLDER / "theirs")
    often = runs * SHORT_RUNS

    def builds(level: str, cinch_source: str, c_source: str) -> list[Cost]:
        commands = [[cinch, "build", level, cinch_source, "-o", ours], ["clang-22", level, c_source, "-o", theirs]]
        costs = take_turns(commands, often)
        if output_of(ours) != output_of(theirs):
            raise ToolError(f"{cinch_source} and {c_source} print different things")
        return costs

    everyday = {
        "check": take_turns([[cinch, "check", large], ["clang-22", "-fsyntax-only", large_c]], often),
        "build at -O0": builds("-O0", large, large_c),
        "build hello world": builds("-O2", hello, hello_c),
    }

    def compared(name: str, our: Cost, their: Cost) -> list[str]:
        return [name, f"{1000 * our.seconds:.0f}", *row("", our.seconds / their.seconds)[1:], f"{our.mebibytes:.0f}"]

    mean = geometric_mean(our.seconds / their.seconds for our, their in everyday.values())
    rows = [["", "Cinch, ms", "to clang", "Cinch, MiB"], *(compared(name, *costs) for name, costs in everyday.items())]
    return Table("The compiler beside clang", [*rows, row("geometric mean", None, mean, None)])


def check_after_edit(cinch: str, root: str, runs: int) -> Cost:
    """The edit is to one body, in the module on which all the others depend."""
    first = Path(root).with_name("Part0.cinch")
    text = first.read_text()
    cold([cinch, "check", root])
    costs = []
    for run in range(runs):
        first.write_text(text.replace("total0 [] = 0", f"total0 [] = {run + 1}"))
        costs.append(warm([cinch, "check", root]))
    return least_cost(costs)


def rebuild_costs(build: list[str], root: str, runs: int) -> dict[str, Cost]:
    """Each edit is to the module on which all the others depend, and gives a text that was never built."""
    first = Path(root).with_name("Part0.cinch")
    text = first.read_text()
    edits: dict[str, Callable[[int], str]] = {
        "no change": lambda _: text,
        "one added comment": lambda run: "-- A comment.\n" * run + text,
        "one edited body": lambda run: text.replace("extra + sums[2]", f"extra + sums[2] + {run}", 1),
    }
    costs = {COLD: cold([*build, root])}
    for name, edit in edits.items():
        each = []
        for run in range(1, runs + 1):
            first.write_text(edit(run))
            each.append(warm([*build, root]))
        costs[name] = least_cost(each)
    first.write_text(text)
    return costs


def rebuilds(small: dict[str, Cost], large: dict[str, Cost]) -> Table:
    rows = [["", "10,000 lines, s", "to cold", "100,000 lines, s", "to cold"]]
    for name in small:
        figures = [(costs[name].seconds, costs[name].seconds / costs[COLD].seconds) for costs in (small, large)]
        rows.append([name, *(cell for seconds, share in figures for cell in (f"{seconds:.2f}", f"{share:.3f}"))])
    return Table("Building again at -O2", rows)


def growth_row(name: str, small: Cost, large: Cost) -> list[str]:
    times = row(name, small.seconds, large.seconds, large.seconds / small.seconds)
    return [*times, f"{large.mebibytes:.0f}", f"{large.mebibytes / small.mebibytes:.2f}"]


def growth(cinch: str, runs: int) -> list[Table]:
    roots = [str(write_project(FOLDER / f"{modules}-modules", modules)) for modules in (MODULES // 10, MODULES)]
    output = ["-o", str(FOLDER / "ours")]
    jobs = {"check": ["check"], "build at -O0": ["build", "-O0", *output]}
    rows = [["", "10,000 lines, s", "100,000 lines, s", "growth", "100,000 lines, MiB", "growth"]]
    for name, words in jobs.items():
        costs = take_turns([[cinch, *words, root] for root in roots], runs)
        rows.append(growth_row(name, *costs))
    small, large = (rebuild_costs([cinch, "build", "-O2", *output], root, runs) for root in roots)
    rows.append(growth_row("build at -O2", small[COLD], large[COLD]))
    rows.append(growth_row("check after one edit", *(check_after_edit(cinch, root, runs) for root in roots)))
    return [Table("The compiler as a project grows", rows), rebuilds(small, large)]


def shapes(cinch: str, runs: int) -> Table:
    rows = [["", "a tenth, s", "all, s", "growth", "all, MiB", "growth"]]
    for name, shape in SHAPES.items():
        files = [source(f"{name}{size}.cinch", shape.text(size)) for size in (shape.size // 10, shape.size)]
        costs = take_turns([[cinch, "build", "-O2", file, "-o", str(FOLDER / "ours")] for file in files], runs)
        rows.append(growth_row(f"{shape.size:,} {shape.counts}", *costs))
    return Table("The compiler as one thing grows", rows)


def hello_world(cinch: str) -> Table:
    program = FOLDER / "hello"
    output_of(cinch, "build", source("hello.cinch", equal_programs.CINCH_HELLO), "-o", program)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", program))
    figures = [f"{program.stat().st_size / 1000:.0f}", ", ".join(needed)]
    return Table("Hello world", [["", "KB", "needs"], ["the executable", *figures]])


def bench_compiler(cinch: Path, runs: int) -> list[Table]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    return [beside_clang(str(cinch), runs), hello_world(str(cinch))]


def bench_growth(cinch: Path, runs: int) -> list[Table]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    return [*growth(str(cinch), runs), shapes(str(cinch), runs)]
