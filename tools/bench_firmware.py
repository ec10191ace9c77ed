"""The example controller's work on each board, beside the same in C under clang -Os.

Both get the same start-up code and helpers, since `cinch build` links and measures both.
"""

import re
import shutil
import subprocess
from pathlib import Path

from tools.boards import BOARDS, Board
from tools.common import BUILD, ROOT, ToolError
from tools.table import Table, row

SOURCES = ROOT / "bench" / "firmware"
FOLDER = BUILD / "bench" / "firmware"
CONSOLE = ["-nic", "none", "-display", "none", "-monitor", "none", "-serial", "null", "-semihosting"]


def build(cinch: Path, board: Board, inputs: list[str], *flags: str) -> tuple[int, int]:
    """The flash, and the RAM of the statics and of the deepest stack."""
    command = [str(cinch), "build", *inputs, "--board", board.name, "-Os", "-o", "image.elf", *flags]
    result = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, check=False)
    summary = re.search(r"flash +(\d+).*\nRAM +(\d+).* heap of (\d+)\nstack +(\d+) of +(\d+)", result.stderr)
    if result.returncode or not summary:
        raise ToolError(result.stderr)
    flash, ram, heap, stack, reserved = map(int, summary.groups())
    return flash, ram - heap - reserved + stack


def count_instructions(board: Board) -> tuple[int, int]:
    """The exit status, which is a checksum, and the instructions run."""
    has_new_flag = "one-insn-per-tb" in subprocess.check_output([board.qemu[0], "-help"], text=True)
    singly = ["-accel", "tcg,one-insn-per-tb=on"] if has_new_flag else ["-singlestep"]
    command = [*board.qemu, *CONSOLE, *singly, "-d", "exec,nochain", "-D", "trace", "-kernel", "image.elf"]
    status = subprocess.run(command, cwd=FOLDER, capture_output=True, timeout=300, check=False).returncode
    return status, (FOLDER / "trace").read_text().count("Trace ")


def measure(cinch: Path, board: Board, *inputs: str) -> tuple[int, list[int]]:
    sizes = build(cinch, board, list(inputs))
    build(cinch, board, list(inputs), "--semihosting")
    status, instructions = count_instructions(board)
    return status, [*sizes, instructions]


def bench_firmware(cinch: Path, _runs: int) -> list[Table]:
    shutil.copytree(ROOT / "examples" / "controller" / "src", FOLDER, dirs_exist_ok=True)
    shutil.copytree(SOURCES, FOLDER, dirs_exist_ok=True)
    (FOLDER / "Nothing.cinch").write_text("")
    (FOLDER / "Empty.cinch").write_text("main :: IO ()\nmain = ()\n")
    rows = [["", "flash, bytes", "to C", "RAM, bytes", "to C", "instructions", "to C", "empty, bytes"]]
    for target, board in BOARDS.items():
        our_status, ours = measure(cinch, board, "Workload.cinch")
        their_status, theirs = measure(cinch, board, "Nothing.cinch", "workload.c")
        if our_status != their_status:
            raise ToolError(f"on {target}, the firmware and its peer give different checksums")
        cells = [cell for our, their in zip(ours, theirs, strict=True) for cell in (str(our), row("", our / their)[1])]
        rows.append([target, *cells, str(build(cinch, board, ["Empty.cinch"])[0])])
    return [Table("Firmware", rows)]
