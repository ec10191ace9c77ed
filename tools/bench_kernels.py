"""The library's vector kernels, beside the hand-tuned libraries."""

from pathlib import Path

from tools.bench_targets import compare
from tools.common import BUILD, ROOT, call
from tools.table import Table, row

SOURCES = ROOT / "bench" / "kernels"
FOLDER = BUILD / "bench" / "kernels"
TEXT_BYTES = 1 << 18
TEXTS = {"ascii": "The quick brown fox jumps over the lazy dog. ", "mixed": "A fox, un café, μια αλεπού, 一只狐狸 🦊. "}
ON_TEXT = [
    ("UTF-8, ASCII, beside simdjson", "utf8", "ascii", 200_000),
    ("UTF-8, mixed scripts, beside simdjson", "utf8", "mixed", 50_000),
    ("Adler-32, beside libdeflate", "adler32", "mixed", 100_000),
]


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
    return [Table("Kernels", rows)]
