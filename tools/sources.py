"""The texts of the file tests: those under tests/, the examples, the benchmarks and the docs' code blocks."""

import re
from collections.abc import Iterator
from pathlib import Path

from tools.benchmarks import Benchmark, benchmarks
from tools.case import Case, CaseError, parse_case
from tools.common import files, shown

CODE_BLOCK = re.compile(r"^```haskell\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape")


def benchmark_source(benchmark: Benchmark) -> str:
    lines = [read(benchmark.folder / "Main.cinch"), "-- native: it is long", f"-- run: {benchmark.argument('small')}"]
    lines[1:1] = ["-- slow: its input is large"] * benchmark.is_always_long
    return "\n".join(lines + [f"-- > {line}" for line in benchmark.output("small").splitlines()])


def sources() -> Iterator[tuple[str, str]]:
    """The name and the text of each file test."""
    for path in files("tests/*/*.cinch", "examples/*.cinch", "examples/verified/*.cinch"):
        yield shown(path), read(path)
    for benchmark in benchmarks():
        yield shown(benchmark.folder), benchmark_source(benchmark)
    for path in files("*.md", "docs/**/*.md"):
        text = read(path)
        for block in CODE_BLOCK.finditer(text):
            line = text.count("\n", 0, block.start()) + 1
            yield f"{shown(path)}:{line}", block[1]


def outline(source: str) -> Case:
    """One that does not parse fails when it runs."""
    try:
        return parse_case(source)
    except CaseError:
        return Case()
