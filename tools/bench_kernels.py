"""The library's vector kernels, beside the hand-tuned libraries."""

import base64
from pathlib import Path

from tools.bench_targets import compare
from tools.benchmarks import build_c
from tools.common import BUILD, ROOT, call
from tools.table import Table, row
from tools.timing import least_cost, timed

SOURCES = ROOT / "bench" / "kernels"
FOLDER = BUILD / "bench" / "kernels"
TEXT_BYTES = 1 << 18
TEXTS = {"ascii": "The quick brown fox jumps over the lazy dog. ", "mixed": "A fox, un café, μια αλεπού, 一只狐狸 🦊. "}
ON_TEXT = [
    ("UTF-8, ASCII, beside simdjson", "utf8", "ascii", 200_000),
    ("UTF-8, mixed scripts, beside simdjson", "utf8", "mixed", 50_000),
    ("Adler-32, beside libdeflate", "adler32", "mixed", 100_000),
]
BASE64_ROUNDS = 1000
SAXPY = {"4 Ki": (4096, 3_000_000), "1 Mi": (1 << 20, 4000)}


def base64_rows(ours: Path, runs: int) -> list[list[str]]:
    """coreutils gets the text as often as we take it, in one file, and writes to nowhere."""
    text, whole = FOLDER / "ascii", FOLDER / "whole"
    plain = text.read_bytes() * BASE64_ROUNDS
    rows = []
    for kernel, flag, given in [("encode", "-w0", plain), ("decode", "-d", base64.b64encode(plain))]:
        whole.write_bytes(given)
        theirs = ["sh", "-c", f'exec base64 {flag} "$0" >/dev/null', str(whole)]
        commands = [str(ours), kernel, str(text), str(BASE64_ROUNDS)], theirs
        seconds = [least_cost([timed(command)[0] for _ in range(runs)]).seconds for command in commands]
        rows.append(row(f"base64, {kernel}, beside coreutils", seconds[0], seconds[0] / seconds[1]))
    whole.unlink()
    return rows


def saxpy_rows(cinch: Path, runs: int) -> list[list[str]]:
    call(cinch, "build", ROOT / "examples" / "saxpy.cinch", "-o", FOLDER / "saxpy")
    build_c(SOURCES / "saxpy.c", FOLDER / "blas", "-lopenblas")
    rows = []
    for name, numbers in SAXPY.items():
        ours, theirs = ([str(FOLDER / program), *map(str, numbers)] for program in ("saxpy", "blas"))
        rows.append(
            row(f"saxpy, {name}, beside OpenBLAS", *compare(ours, ["env", "OPENBLAS_NUM_THREADS=1", *theirs], runs))
        )
    return rows


def bench_kernels(cinch: Path, runs: int) -> list[Table]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    ours, peers = FOLDER / "kernels", FOLDER / "peers"
    call(cinch, "build", SOURCES / "Kernels.cinch", "-o", ours)
    call("g++", "-O2", SOURCES / "peers.cpp", "-lsimdjson", "-ldeflate", "-o", peers)
    for name, text in TEXTS.items():
        (FOLDER / name).write_bytes(text.encode() * (TEXT_BYTES // len(text.encode())))

    rows = [["", "Cinch, s", "to its peer"]]
    for title, kernel, name, rounds in ON_TEXT:
        words = [kernel, str(FOLDER / name), str(rounds)]
        rows.append(row(title, *compare([str(ours), *words], [str(peers), *words], runs)))
    return [Table("Kernels", rows + base64_rows(ours, runs) + saxpy_rows(cinch, runs))]
