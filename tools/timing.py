"""What one run of a program costs."""

import resource
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools.common import ROOT, ToolError


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def timed(command: list[str], cwd: Path = ROOT) -> tuple[Cost, str]:
    """Also gives its output. GNU time starts the program, since a child of Python would inherit its peak memory."""
    with tempfile.NamedTemporaryFile("r") as peak:
        measured = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        result = subprocess.run(measured, stdout=subprocess.PIPE, text=True, check=False, cwd=cwd)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if result.returncode:
            raise ToolError(f"`{shlex.join(command)}` exited with {result.returncode}")
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Cost(seconds, int(peak.read()) / 1024), result.stdout


def least_cost(costs: list[Cost]) -> Cost:
    """Other work on the machine only ever adds to a run, so the least is the steadiest figure."""
    return Cost(min(cost.seconds for cost in costs), min(cost.mebibytes for cost in costs))
