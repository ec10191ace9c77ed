"""The command line of `./x`."""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from tools import packages
from tools.abi.check import fuzz_abi
from tools.bench import bench
from tools.boards import BOARDS
from tools.build import build, compiler
from tools.common import BUILD, ToolError
from tools.lint import lint
from tools.logic.check import fuzz_logic
from tools.package import package
from tools.programs.coverage import fuzz_coverage
from tools.programs.faults import fuzz_faults
from tools.programs.kinds import IN_TURN, KINDS, fuzz_programs
from tools.readers import fuzz_readers
from tools.test import test


def run_build(targets: list[str], sanitize: bool) -> int:
    build(*targets, sanitize=sanitize)
    return 0


def run_setup() -> int:
    packages.install([*packages.BUILD, *packages.LINT, *packages.TEST])
    return 0


def run_program(arguments: list[str]) -> NoReturn:
    cinch = compiler()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(cinch, [str(cinch), "run", *arguments])


def positive(word: str) -> int:
    if int(word) < 1:
        raise ValueError(word)
    return int(word)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./x", description="Each command first installs the packages it lacks.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("setup", help="install at once all that building, linting and testing need")
    command.set_defaults(action=run_setup)

    command = commands.add_parser("build", help="build the compiler, build/cinch")
    command.add_argument("targets", nargs="*", metavar="TARGET", help="Ninja targets")
    command.add_argument("--sanitize", action="store_true", help="build build/sanitize/cinch, with ASan and UBSan")
    command.set_defaults(action=run_build)

    commands.add_parser("run", help="build the compiler, then `cinch run` with these arguments")

    command = commands.add_parser("test", help="run the tests")
    command.add_argument("patterns", nargs="*", metavar="PATTERN", help="run only tests whose path contains one")
    command.add_argument("--sanitize", action="store_true", help="use only the compiler built with ASan and UBSan")
    command.add_argument("--quick", action="store_true", help="leave out sanitizers, valgrind and the other hints")
    command.add_argument("--all-targets", action="store_true", help="run every program on the other targets too")
    command.add_argument("-v", "--verbose", action="store_true", help="also list the tests that pass")
    command.set_defaults(action=test)

    command = commands.add_parser("lint", help="check formatting and style")
    command.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="check only these files or folders")
    command.add_argument("--fix", action="store_true", help="reformat the files")
    command.set_defaults(action=lint)

    command = commands.add_parser(
        "bench", help="measure the benchmarks beside C, Rust, OCaml and GHC, and the compiler"
    )
    command.add_argument("names", nargs="*", metavar="NAME", help="measure only these")
    command.add_argument("--runs", type=positive, default=5, help="how many runs to take the best of (5)")
    command.add_argument("--only-c", action="store_true", help="leave out the other peers")
    command.add_argument("--publish", dest="publishes", action="store_true", help="update docs/performance.md")
    command.set_defaults(action=bench)

    command = commands.add_parser("package", help="make a .deb and a tarball")
    command.add_argument("--output", type=Path, default=BUILD / "packages", help="the folder for them (build/packages)")
    command.set_defaults(action=package)

    fuzzers = commands.add_parser("fuzz", help="test on random programs").add_subparsers(required=True)
    command = fuzzers.add_parser("abi", help="compare layouts and calls with gcc and clang")
    command.add_argument("--count", type=positive, default=10000, help="how many signatures (10000)")
    command.add_argument("--seed", type=int, default=1, help="the seed of the first batch (1)")
    command.add_argument("--target", choices=["x86-64", "aarch64", "wasm32", *BOARDS], default="x86-64")
    command.set_defaults(action=fuzz_abi)
    command = fuzzers.add_parser("logic", help="compare the prover with the evaluator")
    command.add_argument("--count", type=positive, default=1000, help="how many expressions (1000)")
    command.add_argument("--seed", type=int, default=1, help="the seed of the first batch (1)")
    command.set_defaults(action=fuzz_logic)
    command = fuzzers.add_parser("programs", help="hold the compiler to its promises, in every mode")
    command.add_argument("--count", type=positive, default=1000, help="how many seeds (1000)")
    command.add_argument("--seed", type=int, default=1, help="the seed of the first (1)")
    command.add_argument(
        "--kind", dest="kinds", action="append", default=[], choices=[*KINDS, IN_TURN], help="make only these kinds"
    )
    command.add_argument("--cinch", type=Path, metavar="PATH", help="test this compiler, and build none")
    command.add_argument("--no-shrink", dest="shrinks", action="store_false", help="keep failing programs whole")
    command.set_defaults(action=fuzz_programs)
    command = fuzzers.add_parser("coverage", help="measure how much of the compiler those programs reach")
    command.add_argument("--count", type=positive, default=1000, help="how many seeds (1000)")
    command.add_argument("--seed", type=int, default=1, help="the seed of the first (1)")
    command.add_argument(
        "--kind", dest="kinds", action="append", default=[], choices=[*KINDS, IN_TURN], help="make only these kinds"
    )
    command.set_defaults(action=fuzz_coverage)
    command = fuzzers.add_parser("faults", help="plant faults in the compiler, which those programs must find")
    command.add_argument("patterns", nargs="*", metavar="PATTERN", help="plant only faults whose name contains one")
    command.add_argument("--count", type=positive, default=100, help="how many programs may try each (100)")
    command.set_defaults(action=fuzz_faults)
    command = fuzzers.add_parser("readers", help="run libFuzzer on each reader of files, under the sanitizers")
    command.add_argument("names", nargs="*", metavar="NAME", help="run it only on these")
    command.add_argument("--seconds", type=positive, default=600, help="how long each may take (600)")
    command.set_defaults(action=fuzz_readers)
    return parser


def main() -> int:
    try:
        if sys.argv[1:2] == ["run"]:
            run_program(sys.argv[2:])
        arguments = vars(make_parser().parse_args())
        status: int = arguments.pop("action")(**arguments)
    except ToolError as error:
        print(f"x: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status
