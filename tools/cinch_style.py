"""Checks that the project's Cinch is formatted: its modules, the files within tests, and the documentation."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools.common import BUILD, JOBS, ROOT, files, shown
from tools.sources import CODE_BLOCK

# These are about the ways in which a program may be written, or once was.
AS_WRITTEN = [ROOT / "tests/syntax", ROOT / "tests/format", ROOT / "tests/stored", ROOT / "docs/syntax.md"]
FILE_DIRECTIVE = re.compile(r"^([ \t]*-- file: .*\n)", re.MULTILINE)


def format_module(text: str) -> str:
    """Many tests do not parse, on purpose. They stay as they are."""
    command = [str(BUILD / "cinch"), "fmt", "-"]
    result = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    if result.returncode:
        return text
    # An empty line may stand before the next file of a test.
    return result.stdout.decode() + ("\n" if text.endswith("\n\n") and text.strip() else "")


def format_test(text: str) -> str:
    first, *rest = FILE_DIRECTIVE.split(text)
    parts = [format_module(first)]
    for directive, contents in zip(rest[::2], rest[1::2], strict=True):
        parts += [directive, format_module(contents) if directive.rstrip().endswith(".cinch") else contents]
    return "".join(parts)


def format_page(text: str) -> str:
    return CODE_BLOCK.sub(lambda block: f"```haskell\n{format_test(block[1])}```", text)


def is_formatted(path: Path, fix: bool) -> bool:
    text = path.read_bytes().decode()
    formatted = format_page(text) if path.suffix == ".md" else format_test(text)
    if formatted == text:
        return True
    if fix:
        path.write_bytes(formatted.encode())
    else:
        print(f"{shown(path)} is not formatted; run `./x lint --fix {shown(path)}`")
    return fix


def cinch_files() -> list[Path]:
    modules = (f"{folder}/**/*.cinch" for folder in ["std", "examples", "bench", "tests"])
    found = files(*modules, "*.md", "docs/**/*.md")
    return [path for path in found if not any(map(path.is_relative_to, AS_WRITTEN))]


def lint_cinch(paths: list[Path], fix: bool) -> bool:
    with ThreadPoolExecutor(JOBS) as pool:
        results = list(pool.map(partial(is_formatted, fix=fix), paths))
    return all(results)
