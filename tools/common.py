"""What every command needs: the project's folders, its files, and other programs."""

import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
JOBS = len(os.sched_getaffinity(0))


class ToolError(Exception):
    """Ends the command with this message and status 1."""


def call(*command: str | Path, cwd: Path = ROOT) -> None:
    """Runs a program that must succeed. Its output goes to standard error, which leaves ours clean."""
    words = [str(word) for word in command]
    try:
        status = subprocess.run(words, cwd=cwd, stdout=2, check=False).returncode
    except FileNotFoundError:
        raise ToolError(f"`{words[0]}` is not installed") from None
    if status:
        raise ToolError(f"`{shlex.join(words)}` exited with {status}")


def files(*patterns: str) -> list[Path]:
    return sorted(
        {
            path
            for pattern in patterns
            for path in ROOT.glob(pattern)
            if path.is_file() and "node_modules" not in path.parts
        }
    )


def shown(path: Path) -> str:
    return os.path.relpath(path, ROOT)
