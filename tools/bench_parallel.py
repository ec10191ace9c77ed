"""`Parallel` beside C with OpenMP, on the clock and on all cores."""

import subprocess
import time
from pathlib import Path
from statistics import geometric_mean

from tools.benchmarks import build_c
from tools.common import BUILD, ROOT, ToolError, call
from tools.table import Table, row

SOURCES = ROOT / "bench" / "parallel"
FOLDER = BUILD / "bench" / "parallel"
SIZES = {"fractal": 1500, "matrices": 600, "sorting": 12_000_000, "trees": 40_000}


def on_the_clock(program: Path, name: str) -> tuple[float, bytes]:
    start = time.perf_counter()
    output = subprocess.check_output([program, name, str(SIZES[name])])
    return time.perf_counter() - start, output


def bench_parallel(cinch: Path, runs: int) -> list[Table]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    ours, theirs = FOLDER / "cinch", FOLDER / "c"
    call(cinch, "build", SOURCES / "Programs.cinch", "-o", ours)
    build_c(SOURCES / "programs.c", theirs, "-fopenmp")
    rows, ratios = [["", "Cinch, s", "to C with OpenMP"]], []
    for name in SIZES:
        rounds = [(on_the_clock(ours, name), on_the_clock(theirs, name)) for _ in range(runs)]
        if any(our[1] != their[1] for our, their in rounds):
            raise ToolError(f"`{name}` and its peer print different things")
        seconds = [min(pair[side][0] for pair in rounds) for side in (0, 1)]
        ratios.append(seconds[0] / seconds[1])
        rows.append(row(name, seconds[0], ratios[-1]))
    return [Table("All cores", [*rows, row("geometric mean", None, geometric_mean(ratios))])]
