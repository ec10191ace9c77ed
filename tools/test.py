"""Runs the tests on every core and counts the results."""

import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools import packages
from tools.boards import BOARDS
from tools.build import build
from tools.case import CaseError
from tools.common import JOBS, ToolError, shown
from tools.suite import CROSS_TARGETS, Test, all_tests

SANITIZED_SAMPLE = 3  # Without `--sanitize`, one test in so many is repeated, which keeps CI within its time.


def passes(test: Test, cinch: Path, verbose: bool) -> bool:
    start = time.monotonic()
    try:
        test.run(cinch)
    except CaseError as error:
        detail = str(error).strip().replace("\n", "\n    ")
        print(f"FAIL {test.name} ({shown(cinch)})\n    {detail}", flush=True)
        return False
    if verbose:
        print(f"ok   {time.monotonic() - start:6.2f} s  {test.name}", flush=True)
    return True


def run_tests(tests: list[Test], sanitized: bool, verbose: bool) -> list[bool]:
    cinch = build(*sorted({test.target for test in tests}), sanitize=sanitized) / "cinch"
    with ThreadPoolExecutor(JOBS) as pool:
        return list(pool.map(partial(passes, cinch=cinch, verbose=verbose), tests))


def test(patterns: list[str], sanitize: bool, quick: bool, all_targets: bool, verbose: bool) -> int:
    tests = [test for test in all_tests() if not patterns or any(word in test.name for word in patterns)]
    all_targets |= any(target in word for word in patterns for target in [*CROSS_TARGETS, *BOARDS])
    if not all_targets:
        tests = [test for test in tests if test.in_sample]
    basic = [test for test in tests if not test.thorough]
    if not (basic if quick or sanitize else tests):
        raise ToolError(f"no test's name contains {' or '.join(patterns)}")
    packages.install(packages.TEST + packages.ALL_TARGETS * all_targets)
    results = [] if sanitize else run_tests(basic if quick else tests, False, verbose)
    if sanitize or not (patterns or quick):
        sample = [test for test in basic if sanitize or zlib.crc32(test.name.encode()) % SANITIZED_SAMPLE == 0]
        results += run_tests(sample, True, verbose)
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1
