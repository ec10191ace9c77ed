"""Measures the language server: the wait for diagnostics after an edit, and its memory over many edits."""

import re
import time
from pathlib import Path
from statistics import median

from tools import equal_programs
from tools.bench_compiler import FOLDER, LINES
from tools.common import ToolError
from tools.large_project import MODULES, write_project
from tools.lsp_client import Client, replacement
from tools.table import Table

EDITS = 10_000
EDITS_IN_A_BURST = 100
TIMED_EDITS_IN_A_RUN = 10
WRONG = "wrong = nothing\n"


def resident_mebibytes(client: Client) -> str:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{client.process.pid}/status").read_text())
    assert found
    return f"{int(found[1]) / 1024:.1f}"


def edit(client: Client, path: Path, line: int, count: int) -> None:
    """Makes that many changes to the wrong line, and waits for the last one's diagnostics."""
    for _ in range(count):
        client.change(path, replacement(line, 0, len(WRONG), f"wrong = nothing{client.version % 10}"))
    if len(client.diagnostics(path, client.version)) != 1:
        raise ToolError(f"the server did not find the one error in {path.name}")


def session(cinch: Path, name: str, path: Path, runs: int) -> list[str]:
    client, text = Client(cinch), path.read_text()
    client.request("initialize", {})
    client.open(path, text + WRONG)
    waits = []
    for _ in range(runs * TIMED_EDITS_IN_A_RUN):
        start = time.perf_counter()
        edit(client, path, text.count("\n"), 1)
        waits.append(time.perf_counter() - start)
    before = resident_mebibytes(client)
    for _ in range(EDITS // EDITS_IN_A_BURST):
        edit(client, path, text.count("\n"), EDITS_IN_A_BURST)
    after = resident_mebibytes(client)
    client.finish()
    return [name, f"{1000 * median(waits):.0f}", before, after]


def bench_editor(cinch: Path, runs: int) -> list[Table]:
    modules = MODULES // 10
    project = write_project(FOLDER / f"{modules}-modules", modules).with_name(f"Part{modules - 1}.cinch")
    single = FOLDER / "large.cinch"
    single.write_text(equal_programs.cinch_program(LINES))
    rows = [
        ["10,000 lines", "diagnostics, ms", "server, MiB", f"after {EDITS:,} edits"],
        session(cinch, f"in {modules} modules", project, runs),
        session(cinch, "in one file", single, runs),
    ]
    return [Table("The language server", rows)]
