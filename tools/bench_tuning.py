"""Measures what a profile gains, and what the budget for clones trades."""

import shutil
import sys
from pathlib import Path
from statistics import geometric_mean

from tools import hints
from tools.benchmarks import Benchmark, benchmarks, build_c
from tools.common import BUILD, ROOT, ToolError, call
from tools.table import Table, row
from tools.timing import least_cost, timed

FOLDER = BUILD / "bench" / "tuning"
GENERIC_PROGRAM = ROOT / "bench" / "generic.cinch"
BUDGETS = [64, 16, 4, 0]


def fresh_folder(name: str) -> Path:
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    (FOLDER / name).mkdir(parents=True)
    return FOLDER / name


def seconds_of(programs: list[Path], arguments: list[str], runs: int) -> list[float]:
    rounds = [[timed([str(program), *arguments]) for program in programs] for _ in range(runs)]
    if len({output for results in rounds for _, output in results}) > 1:
        raise ToolError(f"the programs in {programs[0].parent} print different things")
    return [least_cost([cost for cost, _ in results]).seconds for results in zip(*rounds, strict=True)]


def cinch_versions(benchmark: Benchmark, cinch: Path, folder: Path) -> list[Path]:
    """Plain, recording and guided, all without written weights."""
    plain, recording, guided = folder / "plain", folder / "recording", folder / "guided"
    (folder / "Main.cinch").write_text(hints.without_weights((benchmark.folder / "Main.cinch").read_text()))
    build: list[str | Path] = ["env", "-u", "CINCH_PROFILE_DIR", cinch, "build", "Main.cinch"]
    call(*build, "-o", plain, cwd=folder)
    call(*build, "--record-profile", "-o", recording, cwd=folder)
    timed(["env", "-u", "CINCH_PROFILE_DIR", str(recording), benchmark.argument("training")])
    call(*build, "--pgo", "-o", guided, cwd=folder)
    return [plain, recording, guided]


def c_versions(benchmark: Benchmark, folder: Path) -> list[Path]:
    """Plain and guided."""
    source, raw, profile = benchmark.folder / "main.c", folder / "c.profraw", folder / "c.profdata"
    plain, recording, guided = folder / "c-plain", folder / "c-recording", folder / "c-guided"
    build_c(source, plain)
    build_c(source, recording, "-fprofile-generate")
    timed(["env", f"LLVM_PROFILE_FILE={raw}", str(recording), benchmark.argument("training")])
    call("llvm-profdata-22", "merge", raw, "-o", profile)
    build_c(source, guided, f"-fprofile-use={profile}")
    return [plain, guided]


def profile_ratios(benchmark: Benchmark, cinch: Path, runs: int) -> list[float]:
    print(f"measuring {benchmark.name} with a profile", file=sys.stderr)
    folder = fresh_folder(benchmark.name)
    programs = cinch_versions(benchmark, cinch, folder) + c_versions(benchmark, folder)
    plain, recording, guided, c_plain, c_guided = seconds_of(programs, [benchmark.argument("full")], runs)
    return [recording / plain, guided / plain, c_guided / c_plain, guided / c_guided]


def bench_profiles(cinch: Path, runs: int) -> list[Table]:
    ratios = {each.name: profile_ratios(each, cinch, runs) for each in benchmarks()}
    rows = [["", "recording, to plain", "`--pgo`, to plain", "clang's PGO, to plain C", "`--pgo`, to clang's PGO"]]
    rows += [row(name, *figures) for name, figures in ratios.items()]
    means = map(geometric_mean, zip(*ratios.values(), strict=True))
    return [Table("Profiles", [*rows, row("geometric mean", *means)])]


def bench_budget(cinch: Path, runs: int) -> list[Table]:
    folder = fresh_folder("budget")
    programs = [folder / str(budget) for budget in BUDGETS]
    builds = [
        timed(
            [
                str(cinch),
                "build",
                str(GENERIC_PROGRAM),
                f"--monomorph-budget={budget}",
                "-o",
                str(program),
                "--message-format=json",
            ]
        )[0]
        for budget, program in zip(BUDGETS, programs, strict=True)
    ]
    seconds = seconds_of(programs, ["20000"], runs)
    rows = [["budget", "machine code, KB", "build, s", "run, to the first"]]
    for program, build, time in zip(programs, builds, seconds, strict=True):
        rows.append([program.name, f"{code_size(program) / 1000:.0f}", *row("", build.seconds, time / seconds[0])[1:]])
    return [Table("The budget for clones", rows)]


def code_size(program: Path) -> int:
    sections = map(str.split, timed(["size", "-A", str(program)])[1].splitlines())
    return sum(int(words[1]) for words in sections if words and words[0].startswith(".text"))
