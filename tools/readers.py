"""Runs libFuzzer on each reader of files. tests/fuzz/readers.c has the entries, and this their first inputs."""

import json
import os
import re
import resource
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools.build import build, compiler
from tools.common import BUILD, JOBS, ROOT, ToolError, shown
from tools.example_parsers import PARSERS, build_parser
from tools.sources import outline, sources

FOLDER = BUILD / "fuzz" / "readers"
LONGEST_INPUT = 8192
STACK_BYTES = 1 << 30

SAMPLE = """\
data Shape = Dot | Square Int

pub area :: Shape -> Int
area Dot = 0
area (Square side) = side * side
area _ = 1

main :: Int
main = area Dot + area (Square 0)
"""

Seeds = Callable[[Path, Path], Iterator[bytes]]  # Takes the compiler, and a folder with the sample as Main.cinch.


def printed(folder: Path, *command: str | Path) -> bytes:
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout


def programs(_cinch: Path, _folder: Path) -> Iterator[bytes]:
    for _, source in sources():
        text = re.sub(r"(?m)^ *--.*\n", "", outline(source).text("Main.cinch"))
        if len(text) < LONGEST_INPUT // 4:
            yield text.encode(errors="surrogateescape")


def interfaces(cinch: Path, folder: Path) -> Iterator[bytes]:
    yield printed(folder, cinch, "iface", "Main.cinch")


def cached_warnings(cinch: Path, folder: Path) -> Iterator[bytes]:
    printed(folder, cinch, "check", "Main.cinch")
    record = json.loads((folder / "_build/cinch/x86-64/Main.cinchif").read_text().splitlines()[1])
    yield json.dumps(record[-1]).encode()
    yield json.dumps([[1, "code", "message", [[kind, kind, 12, "text"] for kind in range(5)]]]).encode()


def profiles(cinch: Path, folder: Path) -> Iterator[bytes]:
    printed(folder, cinch, "run", "Main.cinch", "--record-profile")
    yield from (path.read_bytes() for path in folder.glob("_build/cinch/pgo/*"))


def artifacts(cinch: Path, folder: Path) -> Iterator[bytes]:
    (folder / "Small.cinch").write_text("pub twice :: U8 -> U8\ntwice n = n +% n\n")
    for options in (["--emit", "obj"], ["--emit", "staticlib"], ["--emit", "obj", "--target", "wasm32"]):
        yield printed(folder, cinch, "build", "Small.cinch", *options, "-o", "-")


def certificates(cinch: Path, folder: Path) -> Iterator[bytes]:
    (folder / "Claim.cinch").write_text("pub larger :: (x :: Int) -> {y :: Int | y >= x}\nlarger x = max x 0\n")
    printed(folder, cinch, "prove", "Claim.cinch", "--certificate", "certificate")
    yield (folder / "certificate").read_bytes()


def projects(_cinch: Path, _folder: Path) -> Iterator[bytes]:
    page = "".join((ROOT / "docs" / f"{name}.md").read_text() for name in ("projects", "firmware"))
    yield from (block.encode() for block in re.findall(r"(?s)```toml\n(.*?)```", page))


def boards(_cinch: Path, _folder: Path) -> Iterator[bytes]:
    yield b"flash = { origin = 0x08000000, size = 65536 }\nram = { origin = 0x20000000, size = 20480 }\nheap = 512\n"


def damage(_cinch: Path, _folder: Path) -> Iterator[bytes]:
    yield from (bytes([entry, lost, flipped]) for entry in range(3) for lost in (0, 9) for flipped in (0, 1))


def locks(_cinch: Path, _folder: Path) -> Iterator[bytes]:
    yield from (path.read_bytes() for path in sorted((ROOT / "tests" / "stored").glob("*.lock")))


def worlds(_cinch: Path, _folder: Path) -> Iterator[bytes]:
    for _, source in sources():
        case = outline(source)
        yield from (case.text(name).encode() for name in case.files if name.endswith(".wit"))


def sessions(_cinch: Path, folder: Path) -> Iterator[bytes]:
    document: dict[str, object] = {"uri": (folder / "Main.cinch").as_uri(), "version": 1}
    place = {"line": 4, "character": 22}
    span = {"start": place, "end": {"line": 5, "character": 1}}
    opening: list[tuple[str, object]] = [
        ("initialize", {"capabilities": {}}),
        ("textDocument/didOpen", {"textDocument": document | {"text": SAMPLE}}),
    ]
    edit = {"textDocument": document, "contentChanges": [{"range": span, "text": "é😀\r\n"}]}
    asking = {"textDocument": document, "position": place, "range": span}
    for method in ("hover", "definition", "completion", "documentSymbol", "formatting", "codeAction", "didClose"):
        steps = [*opening, (f"textDocument/{method}", asking), ("textDocument/didChange", edit), ("shutdown", {})]
        messages = (
            {"method": name, "params": params, **({} if "/did" in name else {"id": number})}
            for number, (name, params) in enumerate(steps)
        )
        yield "\n".join(json.dumps({"jsonrpc": "2.0", **message}) for message in messages).encode()


READERS: dict[str, Seeds] = {
    "program": programs,
    "format": programs,
    "interface": interfaces,
    "cache": cached_warnings,
    "profile": profiles,
    "manifest": artifacts,
    "certificate": certificates,
    "project": projects,
    "lock": locks,
    "board": boards,
    "objects": damage,
    "world": worlds,
    "messages": sessions,
}


def run_fuzzer(fuzzer: Path, name: str, folder: Path, arguments: list[str]) -> subprocess.CompletedProcess[str]:
    """Only the symboliser is on its path, so that no input starts a solver or a C compiler. `objects` must link."""
    environment = {
        "CINCH_READER": name,
        "CINCH_VERIFY_CORE": "1",
        "PATH": os.environ["PATH"] if name == "objects" else str(folder),
        "XDG_STATE_HOME": str(folder / "state"),
        "ASAN_SYMBOLIZER_PATH": shutil.which("llvm-symbolizer-22") or "",
    }
    return subprocess.run(
        [fuzzer, *arguments], cwd=folder, env=environment, capture_output=True, text=True, errors="replace", check=False
    )


def fuzz_reader(cinch: Path, entries: Path, seconds: int, name: str) -> bool:
    """The inputs that reach new code are kept, so each run goes on from the last."""
    corpus = FOLDER / name
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "Main.cinch").write_text(SAMPLE)
        is_example = name in PARSERS
        fuzzer = build_parser(cinch, name, folder) if is_example else entries
        for number, seed in enumerate(PARSERS[name].samples if is_example else READERS[name](cinch, folder)):
            (corpus / f"seed-{number}").write_bytes(seed)
        limits = [f"-max_total_time={seconds}", f"-max_len={LONGEST_INPUT}", "-timeout=60", "-rss_limit_mb=3000"]
        limits.append("-report_slow_units=60")  # It would keep one of ten seconds as it does a fault.
        quiet = ["-close_fd_mask=3", "-print_final_stats=1", f"-artifact_prefix={corpus}-"]
        result = run_fuzzer(fuzzer, name, folder, [*limits, *quiet, str(corpus)])
        if kept := re.search(r"Test unit written to (.*)", result.stderr):
            again = run_fuzzer(fuzzer, name, folder, ["-timeout=60", kept[1]])
            print((again if again.returncode else result).stderr.partition("SUMMARY")[0][-6000:])
            print(f"{name}: fails on {shown(Path(kept[1]))}", flush=True)
            return False
    runs = re.search(r"number_of_executed_units: (\d+)", result.stderr)
    if result.returncode or not runs:
        raise ToolError(f"libFuzzer failed on `{name}`:\n{result.stderr[-3000:]}")
    print(f"{name}: {runs[1]} inputs, no fault", flush=True)
    return True


def fuzz_readers(names: list[str], seconds: int) -> int:
    known = [*READERS, *PARSERS]
    if unknown := [name for name in names if name not in known]:
        raise ToolError(f"there is no reader `{unknown[0]}`; there are {', '.join(known)}")
    fuzz = partial(fuzz_reader, compiler(), build("readers", fuzz=True) / "readers", seconds)
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    with ThreadPoolExecutor(JOBS) as pool:
        passed = list(pool.map(fuzz, names or known))
    return 0 if all(passed) else 1
