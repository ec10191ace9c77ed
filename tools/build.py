"""Builds the compiler with CMake and Ninja."""

import subprocess
import sys
from pathlib import Path

from tools import packages
from tools.common import BUILD, JOBS, ROOT, ToolError, call


def build(*targets: str, sanitize: bool = False, fuzz: bool = False) -> Path:
    """Returns the folder that holds the results. Says nothing where there is nothing to do."""
    folder = BUILD / "readers" if fuzz else BUILD / "sanitize" if sanitize else BUILD
    packages.install(packages.BUILD)
    if not (folder / "build.ninja").exists():
        options = [f"-DCINCH_SANITIZE={sanitize or fuzz}", f"-DCINCH_FUZZ={fuzz}"]
        call("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "--log-level=WARNING", *options)

    ninja = ["ninja", "-C", str(folder), f"-j{JOBS}", *targets]
    if sys.stderr.isatty() and not (folder / "cinch").exists():
        call(*ninja)
    elif (result := subprocess.run([*ninja, "--quiet"], capture_output=True, check=False)).returncode:
        sys.stderr.buffer.write(without_commands(result.stdout) + result.stderr)
        raise ToolError("the build failed")
    return folder


def without_commands(log: bytes) -> bytes:
    """Ninja follows each FAILED line with the whole command, which buries the compiler's message."""
    lines = log.splitlines(keepends=True)
    return b"".join(line for above, line in zip([b"", *lines], lines, strict=False) if b"FAILED: " not in above)


def compiler() -> Path:
    return build() / "cinch"
