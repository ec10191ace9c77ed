"""Measures the verified examples: how much annotation they need, how long they take to check, and what it costs."""

import re
from pathlib import Path

from tools.bench_compiler import FOLDER, cold, output_of, source
from tools.common import ROOT
from tools.table import Table
from tools.timing import least_cost

BODY = r"\n(?:[^\n]+\n)*"
REFINEMENT = re.compile(r"\{\w+ :: ([^|{}]+?) \|(?:[^{}]|\{[^{}]*\})*\}")


def stripped(text: str) -> str:
    """Without its specification. The examples give each ghost function and each lemma a paragraph of its own."""
    for lemma in re.findall(r"(?m)^proof (\w+) ::", text):
        text = re.sub(rf"(?m)^ +{lemma} .*\n", "", text)
    text = re.sub(rf"(?m)^(?:#\[ghost\]|proof .*){BODY}", "", text)
    text = re.sub(r"(?m)^(?:#\[total\]| +(?:invariant|decreasing|prove) .*)\n", "", text)
    return re.sub(r"->\n +(?=\()", "-> ", REFINEMENT.sub(r"(\1)", text))


def lines_before_main(text: str) -> int:
    return len(re.findall(r"(?m)^ *(?!--)\S", text.partition("\nmain ::")[0]))


def core_size(cinch: Path, text: str) -> int:
    """Nothing is inlined, so that the constants of `main` fold nothing away."""
    program = source("Main.cinch", re.sub(r"(?m)^(?!main|proof)(?=\w+ ::)", "#[noinline]\n", text))
    core = output_of(cinch, "build", program, "-O2", "--emit", "core", "-o", "-")
    return len(re.findall(r"(?m)^ +\S", core))


def bench_verified(cinch: Path, runs: int) -> list[Table]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    rows = [["", "lines of code", "of annotation", "cold check, s", "size of Core, to stripped"]]
    totals = [0, 0]
    for path in sorted((ROOT / "examples" / "verified").glob("*.cinch")):
        text = path.read_text()
        code = lines_before_main(stripped(text))
        counts = [code, lines_before_main(text) - code]
        totals = [sum(pair) for pair in zip(totals, counts, strict=True)]
        check = least_cost([cold([str(cinch), "check", source("Main.cinch", text)]) for _ in range(runs)])
        ratio = core_size(cinch, text) / core_size(cinch, stripped(text))
        rows.append([path.stem, *map(str, counts), f"{check.seconds:.2f}", f"{ratio:.2f}"])
    return [Table("Verified algorithms", [*rows, ["all", *map(str, totals), "", ""]])]
