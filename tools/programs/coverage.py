"""Measures how many lines of the compiler the random programs reach, by clang's source-based coverage."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tools.build import build
from tools.common import BUILD, ROOT, call, shown
from tools.programs.kinds import fuzz_programs

# CMakeLists.txt counts the same ones.
FOLDERS = ["analysis", "check", "memory", "opt", "prove", "llvm"]
RESULTS = BUILD / "coverage"


def lines_by_file(counting: Path, profile: Path) -> dict[Path, tuple[int, int]]:
    """Those that ran, and all that have code."""
    command = ["llvm-cov-22", "export", str(counting), f"--instr-profile={profile}", "--summary-only"]
    exported = subprocess.run([*command, f"--compilation-dir={BUILD}"], capture_output=True, check=True).stdout
    lines = {
        Path(file["filename"]).resolve(): file["summary"]["lines"] for file in json.loads(exported)["data"][0]["files"]
    }
    return {path: (counts["covered"], counts["count"]) for path, counts in lines.items()}


def fuzz_coverage(count: int, seed: int, kinds: list[str]) -> int:
    counting = build("cinch-counting") / "cinch-counting"
    shutil.rmtree(RESULTS, ignore_errors=True)
    RESULTS.mkdir()
    # All processes count in one mapped file, so it does not matter how each ends.
    os.environ["LLVM_PROFILE_FILE"] = str(RESULTS / "%c%1m.profraw")
    status = fuzz_programs(count, seed, False, kinds, counting)
    profile, listings = RESULTS / "all.profdata", RESULTS / "lines"
    call("llvm-profdata-22", "merge", *RESULTS.glob("*.profraw"), "-o", profile)
    call("llvm-cov-22", "show", counting, f"--instr-profile={profile}", f"--compilation-dir={BUILD}", "-o", listings)
    files = lines_by_file(counting, profile)
    for folder in FOLDERS:
        within = [lines for path, lines in files.items() if path.is_relative_to(ROOT / "src" / folder)]
        reached, total = (sum(column) for column in zip(*within, strict=True))
        print(f"src/{folder:9} {reached:6} of {total:6} lines {reached / total:7.1%}")
    print(f"Each line's count is under {shown(listings)}.")
    return status
