"""Builds and runs batches of random signatures."""

import json
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools.abi import c_side, cinch_side
from tools.abi.model import Generator
from tools.boards import BOARDS
from tools.build import compiler
from tools.case import CaseError
from tools.common import BUILD, JOBS, shown

BATCH_SIGNATURES = 50
BATCH_STRUCTS = 40
C_COMPILERS = ["gcc", "clang-22"]
LEVELS = ["-O0", "-O2"]
WARNINGS = ["-Wall", "-Werror", "-Wno-unknown-warning-option", "-Wno-packed-not-aligned"]
PRINTER = """
foreign export ccall "put_byte" putByte :: U8 -> IO ()
putByte byte = putStr (String.fromBytesLossy (Array.freeze [byte]))
"""


def output_of(folder: Path, *command: str | Path) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode:
        words = " ".join(map(str, command))
        raise CaseError(f"`{words}` exited with {result.returncode}\n{(result.stdout + result.stderr)[:2000]}")
    return result.stdout


def check_in(folder: Path, cinch: Path, seed: int, count: int, target: str) -> None:
    generator = Generator(seed, BATCH_STRUCTS, 32 if target == "wasm32" or target in BOARDS else 64)
    signatures = [generator.signature(number) for number in range(count)]
    run = partial(output_of, folder)

    (folder / "Main.cinch").write_text(cinch_side.program(generator.structs, signatures) + PRINTER * (target in BOARDS))
    report = json.loads(run(cinch, "layout", "Main.cinch", "--json", "--target", target))
    layouts = {entry["name"]: entry for entry in report["types"]}
    (folder / "host.c").write_text(c_side.program(generator.structs, signatures, layouts))
    expected = f"{2 * sum(len(signature.arguments) + 1 for signature in signatures)} checked, 0 wrong\n"
    host, peer = "host.c", "clang"
    if target in BOARDS:
        host, peer = "host.o", "gcc"
        run(*BOARDS[target].gcc, "-ffreestanding", "-O1", "-c", "host.c", "-o", host)
    if target != "x86-64":
        for level in LEVELS:
            if (printed := run(cinch, "run", "Main.cinch", host, level, "--target", target)) != expected:
                raise CaseError(f"Cinch at {level} disagrees with {peer} on {target}\n{printed}")
        return

    run(cinch, "build", "Main.cinch", "--emit", "header", "-o", "Main.h")
    for level in LEVELS:
        run(cinch, "build", "Main.cinch", "--emit", "obj", level, "-o", f"cinch{level}.o")
    for cc in C_COMPILERS:
        run(cc, "-fsyntax-only", *WARNINGS, "-include", "Main.h", "-xc", "/dev/null")
        run(cc, "-O1", "-c", "host.c", "-o", f"{cc}.o")
        for level in LEVELS:
            run(cc, f"{cc}.o", f"cinch{level}.o", "-lm", "-o", f"{cc}{level}")
            if (printed := run(f"./{cc}{level}")) != expected:
                raise CaseError(f"Cinch at {level} disagrees with {cc}\n{printed}")


def check_batch(cinch: Path, seed: int, count: int = BATCH_SIGNATURES, target: str = "x86-64") -> None:
    """Keeps the files of a batch that fails."""
    with tempfile.TemporaryDirectory(prefix="cinch-abi-") as scratch:
        try:
            check_in(Path(scratch), cinch, seed, count, target)
        except CaseError as error:
            kept = shutil.copytree(scratch, BUILD / "fuzz" / f"abi-{target}-{seed}", dirs_exist_ok=True)
            raise CaseError(f"{str(error).strip()}\nThe files are in {shown(kept)}.") from None


def fuzz_abi(count: int, seed: int, target: str) -> int:
    cinch = compiler()

    def agrees(first: int) -> bool:
        batch_seed = seed + first // BATCH_SIGNATURES
        try:
            check_batch(cinch, batch_seed, min(BATCH_SIGNATURES, count - first), target)
        except CaseError as error:
            print(f"FAIL --seed {batch_seed}: {error}", flush=True)
            return False
        return True

    with ThreadPoolExecutor(JOBS) as pool:
        failures = list(pool.map(agrees, range(0, count, BATCH_SIGNATURES))).count(False)
    peers = " and ".join(
        C_COMPILERS if target == "x86-64" else C_COMPILERS[:1] if target in BOARDS else C_COMPILERS[1:]
    )
    print(f"{count} signatures against {peers}: {failures or 'no'} batches with a mismatch")
    return 1 if failures else 0
