"""Measures the language server: its waits for diagnostics and for answers, and its memory over many edits."""

import re
import time
from pathlib import Path
from statistics import median

from tools import equal_programs
from tools.bench_compiler import FOLDER, LINES
from tools.common import ToolError
from tools.large_project import MODULES, write_project
from tools.lsp_client import Client, Json, replacement
from tools.table import Table

EDITS = 10_000
EDITS_IN_A_BURST = 100
TIMED_EDITS_IN_A_RUN = 10
SCREEN = 100  # Lines.
WRONG_FUNCTION, WRONG_TYPE = "wrong = nothing", "data Wrong = Wrong Nothing"


def resident_mebibytes(client: Client) -> str:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{client.process.pid}/status").read_text())
    assert found
    return f"{int(found[1]) / 1024:.1f}"


def edit(client: Client, path: Path, line: int, wrong: str, count: int) -> None:
    """Makes that many changes to the wrong line, and waits for the last one's diagnostics."""
    for _ in range(count):
        client.change(path, replacement(line, 0, len(wrong) + 1, f"{wrong}{client.version % 10}"))
    if len(client.diagnostics(path, client.version)) != 1:
        raise ToolError(f"the server did not find the one error in {path.name}")


def median_wait(client: Client, path: Path, wrong: str, runs: int) -> str:
    text = path.read_text()
    client.open(path, f"{text}{wrong}\n")
    waits = []
    for _ in range(runs * TIMED_EDITS_IN_A_RUN):
        start = time.perf_counter()
        edit(client, path, text.count("\n"), wrong, 1)
        waits.append(time.perf_counter() - start)
    return f"{1000 * median(waits):.0f}"


def session(cinch: Path, name: str, path: Path, runs: int) -> list[str]:
    client, last_line = Client(cinch), path.read_text().count("\n")
    client.request("initialize", {})
    after_type = median_wait(client, path, WRONG_TYPE, runs)
    after_function = median_wait(client, path, WRONG_FUNCTION, runs)
    before = resident_mebibytes(client)
    for _ in range(EDITS // EDITS_IN_A_BURST):
        edit(client, path, last_line, WRONG_FUNCTION, EDITS_IN_A_BURST)
    after = resident_mebibytes(client)
    client.finish()
    return [name, after_function, after_type, before, after]


def median_answer(client: Client, method: str, params: Json, runs: int) -> str:
    waits = []
    for _ in range(runs):
        start = time.perf_counter()
        if not client.request(method, params).get("result"):
            raise ToolError(f"the server gave no answer to {method}")
        waits.append(time.perf_counter() - start)
    return f"{1000 * median(waits):.0f}"


def requests(cinch: Path, name: str, path: Path, call: str, runs: int) -> list[str]:
    """Each is about the last call that matches, or about the screen of lines that ends there."""
    text = path.read_text()
    found = list(re.finditer(call, text))[-1]
    line, column = text.count("\n", 0, found.start()), found.start() - text.rfind("\n", 0, found.start()) - 1
    document: dict[str, Json] = {"textDocument": {"uri": path.as_uri()}}
    at_name: dict[str, Json] = {**document, "position": {"line": line, "character": column}}
    screen = {"start": {"line": max(0, line - SCREEN), "character": 0}, "end": {"line": line, "character": 0}}
    asked: dict[str, Json] = {
        "textDocument/references": {**at_name, "context": {"includeDeclaration": True}},
        "textDocument/rename": {**at_name, "newName": "renamed"},
        "textDocument/signatureHelp": {**document, "position": {"line": line, "character": column + len(found[0])}},
        "workspace/symbol": {"query": found[0].strip()},
        "textDocument/inlayHint": {**document, "range": screen},
    }
    client = Client(cinch)
    client.request("initialize", {"rootUri": path.parent.as_uri()})
    client.open(path, text)
    waits = [median_answer(client, method, params, runs) for method, params in asked.items()]
    client.finish()
    return [name, *waits]


def bench_editor(cinch: Path, runs: int) -> list[Table]:
    modules = MODULES // 10
    project = write_project(FOLDER / f"{modules}-modules", modules).with_name(f"Part{modules - 1}.cinch")
    single = FOLDER / "one-file" / "Main.cinch"
    single.parent.mkdir(exist_ok=True)
    single.write_text(equal_programs.cinch_program(LINES))
    rows = [
        ["10,000 lines", "a function edited, ms", "a type edited, ms", "server, MiB", f"after {EDITS:,} edits"],
        session(cinch, f"in {modules} modules", project, runs),
        session(cinch, "in one file", single, runs),
    ]
    answers = [
        ["10,000 lines, ms", "references", "rename", "signature help", "workspace symbols", "inlay hints"],
        requests(cinch, f"in {modules} modules", project, r"step\d+ ", runs),
        requests(cinch, "in one file", single, r"step\d+ ", runs),
    ]
    return [Table("The language server", rows), Table("The language server's answers", answers)]
