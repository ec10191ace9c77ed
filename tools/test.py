"""Finds the tests, runs them on every core and counts the results."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools import packages
from tools.build import build
from tools.case import CaseError, parse_case
from tools.common import JOBS, ToolError, files, shown
from tools.runner import STEP_SECONDS, run_case

CODE_BLOCK = re.compile(r"^```haskell\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Test:
    name: str
    run: Callable[[Path], None]  # Takes the build folder; raises CaseError.
    target: str = "all"


def run_unit(program: str, folder: Path) -> None:
    try:
        result = subprocess.run([folder / program], capture_output=True, timeout=STEP_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise CaseError(f"ran past {STEP_SECONDS} s") from None
    if result.returncode:
        raise CaseError(result.stderr.decode(errors="replace")[-3000:])


def run_source(source: str, folder: Path) -> None:
    run_case(parse_case(source), folder / "cinch")


def read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape")


def all_tests() -> Iterator[Test]:
    for path in files("tests/unit/*.c"):
        yield Test(shown(path), partial(run_unit, f"unit-{path.stem}"), f"unit-{path.stem}")
    for path in files("tests/*/*.cinch", "examples/*.cinch"):
        yield Test(shown(path), partial(run_source, read(path)))
    for path in files("README.md", "docs/**/*.md"):
        text = read(path)
        for block in CODE_BLOCK.finditer(text):
            line = text.count("\n", 0, block.start()) + 1
            yield Test(f"{shown(path)}:{line}", partial(run_source, block[1]))


def passes(test: Test, folder: Path, verbose: bool) -> bool:
    start = time.monotonic()
    try:
        test.run(folder)
    except CaseError as error:
        detail = str(error).strip().replace("\n", "\n    ")
        print(f"FAIL {test.name} ({shown(folder)}/cinch)\n    {detail}", flush=True)
        return False
    if verbose:
        print(f"ok   {time.monotonic() - start:6.2f} s  {test.name}", flush=True)
    return True


def test(patterns: list[str], sanitize: bool, verbose: bool) -> int:
    """The whole suite runs against both compilers, and a chosen part of it against one."""
    tests = [test for test in all_tests() if not patterns or any(word in test.name for word in patterns)]
    if not tests:
        raise ToolError(f"no test's name contains {' or '.join(patterns)}")
    packages.install(packages.TEST)
    results: list[bool] = []
    for sanitized in [sanitize] if patterns or sanitize else [False, True]:
        folder = build(*sorted({test.target for test in tests}), sanitize=sanitized)
        with ThreadPoolExecutor(JOBS) as pool:
            results += pool.map(partial(passes, folder=folder, verbose=verbose), tests)
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1
