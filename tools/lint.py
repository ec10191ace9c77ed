"""Checks the formatting and style of the project's C, Cinch, Python and shell."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import packages
from tools.build import build
from tools.cinch_style import cinch_files, lint_cinch
from tools.common import BUILD, JOBS, ROOT, ToolError, call, files, shown
from tools.structure import structure_faults

RUFF = "ruff=0.16"
BARE_FLAGS = ["-ffreestanding", "-nostdlibinc", "-isystemruntime/bare", "-Iruntime", "-DCINCH_BARE", "-Dthread_local="]
C_FOLDERS = ["src", "runtime", "tests", "examples"]


def ruff() -> str:
    """Debian 12 has no ruff, so it comes from conda-forge unless it is on the path."""
    if found := shutil.which("ruff"):
        return found
    prefix = BUILD / "ruff"
    if not (prefix / "bin/ruff").exists():
        if not shutil.which("micromamba"):
            raise ToolError("linting needs `ruff`, or `micromamba` to install it")
        call("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", RUFF)
    return str(prefix / "bin/ruff")


def passes(*command: str | Path) -> bool:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def tidy(source: Path) -> bool:
    """Skips a file that has passed since its object was last built."""
    if source.is_relative_to(ROOT / "runtime"):
        variant = ["-DCINCH_VERIFY"] if source.stem == "ledger" else []
        if source.stem == "backtrace":
            variant = [f"-isystem{BUILD}/runtime/borrowed"]
        if source.parent.name == "bare":
            variant = [*BARE_FLAGS, "--target=riscv32" if source.stem == "riscv" else "--target=thumbv7m-none-eabi"]
        # A processor's registers lie at fixed addresses.
        checks = ["--checks=-clang-analyzer-core.FixedAddressDereference"] * (source.parent.name == "bare")
        return passes("clang-tidy-22", "--quiet", *checks, source, "--", "-std=c23", "-D_GNU_SOURCE", "-Isrc", *variant)
    stamp = BUILD / "tidy" / shown(source)
    inputs = [source, ROOT / ".clang-tidy", *BUILD.glob(f"CMakeFiles/*.dir/{shown(source)}.o")]
    if stamp.exists() and all(path.stat().st_mtime < stamp.stat().st_mtime for path in inputs):
        return True
    if not passes("clang-tidy-22", "--quiet", "-p", BUILD, source):
        return False
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.touch()
    return True


def among(chosen: list[Path], paths: list[Path]) -> list[Path]:
    return [path for path in paths if not chosen or any(map(path.is_relative_to, chosen))]


def lint_c(chosen: list[Path], fix: bool) -> bool:
    formatted = among(chosen, files(*(f"{folder}/**/*.[ch]" for folder in C_FOLDERS)))
    if not formatted:
        return True
    results = [passes("clang-format-22", *(["-i"] if fix else ["--dry-run", "--Werror"]), *formatted)]
    build("all", "unit-tests")
    with ThreadPoolExecutor(JOBS) as pool:
        results += pool.map(tidy, among(chosen, files("src/**/*.c", "runtime/**/*.c", "tests/unit/*.c")))
    return all(results)


def lint_structure() -> bool:
    faults = list(structure_faults(ROOT))
    for fault in faults:
        print(fault, flush=True)
    return not faults


def lint_scripts(fix: bool) -> bool:
    python = [ROOT / "x", *files("tools/**/*.py", "editors/**/*.py", "tests/**/*.py", "bench/**/*.py")]
    packages.install_from_npm()
    results = [
        passes(packages.NODE_TOOLS / "node_modules/.bin/tsc", "--project", packages.NODE_TOOLS),
        passes(ruff(), "format", *([] if fix else ["--diff"]), *python),
        passes(ruff(), "check", *(["--fix"] if fix else []), *python),
        passes("mypy", *python),
        passes("shellcheck", *files(".ci/run", "tools/**/*.sh", "tests/**/*.sh", "examples/**/*.sh", "editors/*.sh")),
        passes("luacheck", "--quiet", "--std=luajit", "--globals=vim", "--", *files("editors/**/*.lua")),
    ]
    return all(results)


def lint(paths: list[Path], fix: bool) -> int:
    packages.install(packages.LINT)
    chosen = [path.resolve() for path in paths]
    scripts_pass = lint_scripts(fix) if not chosen or ROOT / "tools" in chosen else True
    if cinch := among(chosen, cinch_files()):
        build()
    if not all([lint_structure(), lint_cinch(cinch, fix), lint_c(chosen, fix), scripts_pass]):
        raise ToolError("lint found problems")
    print("lint: clean")
    return 0
