"""The benchmarks under Node, and the byte search beside glibc's."""

import shutil
from pathlib import Path
from statistics import geometric_mean

from tools.benchmarks import Benchmark, benchmarks, build_c
from tools.common import BUILD, ROOT, ToolError, call
from tools.table import Table, row
from tools.timing import least_cost, timed

WASI = ["--target=wasm32-wasip1", "-nostdlibinc", "-isystem/usr/include/wasm32-wasi", "-msimd128", "--no-wasm-opt"]
WASI_LINK = ["-L/usr/lib/wasm32-wasi", "-B/usr/lib/wasm32-wasi", "-Wl,-z,stack-size=8388608"]
SEARCHES = {"16 bytes": (16, 50_000_000), "4 KiB": (4096, 10_000_000), "1 MiB": (1 << 20, 30_000)}


def compare(ours: list[str], theirs: list[str], runs: int) -> tuple[float, float]:
    """Our seconds, and their ratio to the peer's. The two take turns, and must print the same."""
    rounds = [(timed(ours), timed(theirs)) for _ in range(runs)]
    if any(our[1] != their[1] for our, their in rounds):
        raise ToolError(f"`{' '.join(ours)}` and its peer print different things")
    seconds = [least_cost([pair[side][0] for pair in rounds]).seconds for side in (0, 1)]
    return seconds[0], seconds[0] / seconds[1]


def under_node(benchmark: Benchmark, cinch: Path, runs: int) -> tuple[float, float]:
    """C's module gets a copy of Cinch's loader."""
    ours, theirs = (BUILD / "bench" / benchmark.name / f"wasm-{name}" for name in ("cinch", "c"))
    ours.mkdir(parents=True, exist_ok=True)
    theirs.mkdir(exist_ok=True)
    call(cinch, "build", benchmark.folder / "Main.cinch", "--target", "wasm32-simd", "-o", ours / "main.wasm")
    source = benchmark.folder / "main.c"
    call("clang-22", "-O2", "-ffp-contract=off", *WASI, *WASI_LINK, source, "-o", theirs / "main.wasm")
    shutil.copy(ours / "main.loader.mjs", theirs)
    one, other = (["node", str(folder / "main.loader.mjs"), benchmark.argument("full")] for folder in (ours, theirs))
    return compare(one, other, runs)


def bench_wasm(cinch: Path, runs: int) -> list[Table]:
    chosen = [each for each in benchmarks() if not each.is_about_weights and (each.folder / "main.c").exists()]
    figures = {benchmark.name: under_node(benchmark, cinch, runs) for benchmark in chosen}
    rows = [["", "Cinch, s", "to C"], *(row(name, *pair) for name, pair in figures.items())]
    mean = geometric_mean(ratio for _, ratio in figures.values())
    return [Table("Under Node", [*rows, row("geometric mean", None, mean)])]


def bench_search(cinch: Path, runs: int) -> list[Table]:
    sources, folder = ROOT / "bench" / "search", BUILD / "bench" / "search"
    folder.mkdir(parents=True, exist_ok=True)
    call(cinch, "build", sources / "Search.cinch", "-o", folder / "cinch")
    build_c(sources / "search.c", folder / "c")
    rows = [["", "Cinch, ns", "to memchr"]]
    for name, (size, rounds) in SEARCHES.items():
        ours, theirs = ([str(folder / program), str(size), str(rounds)] for program in ("cinch", "c"))
        seconds, ratio = compare(ours, theirs, runs)
        rows.append(row(name, 1e9 * seconds / rounds, ratio))
    return [Table("Finding a byte", rows)]
