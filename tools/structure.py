"""Checks the shape of the compiler's source against docs/architecture.md, whose table of folders is the authority."""

import re
from collections.abc import Iterator
from pathlib import Path

ARCHITECTURE = "docs/architecture.md"
LONGEST_FILE = 800
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]*)')


def folders_from_the_top(root: Path) -> list[str]:
    table = (root / ARCHITECTURE).read_text().partition("| Folder of `src/` |")[2].partition("\n\n")[0]
    return re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)


def include_fault(folders: list[str], own: str, line: str) -> str | None:
    include = INCLUDE.match(line)
    if not include:
        return None
    header = include[1]
    folder = header.partition("/")[0]
    if {".", ".."} & set(header.split("/")):
        return f"write `{header}` as a path from `src/`"
    if folder in folders[: folders.index(own)]:
        return f"`{own}` includes `{header}`, but lies below `{folder}` in {ARCHITECTURE}"
    return None


def structure_faults(root: Path) -> Iterator[str]:
    folders = folders_from_the_top(root)
    present = {path.name for path in (root / "src").iterdir()}
    for folder in sorted(present.symmetric_difference(folders)):
        yield f"`{folder}` must be both in src/ and in the table of folders in {ARCHITECTURE}"
    for folder in folders:
        for path in sorted(filter(Path.is_file, (root / "src" / folder).rglob("*"))):
            name, lines = path.relative_to(root), path.read_text().splitlines()
            if len(lines) > LONGEST_FILE:
                yield f"{name} is longer than {LONGEST_FILE} lines: give each of its jobs a file"
            for number, line in enumerate(lines, 1):
                if fault := include_fault(folders, folder, line):
                    yield f"{name}:{number}: {fault}"
