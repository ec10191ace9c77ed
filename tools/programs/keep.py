"""Keeps the files of a program that fails."""

import shutil

from tools.case import CaseError
from tools.common import BUILD, shown


def keep(files: dict[str, str], name: str, report: str) -> CaseError:
    folder = BUILD / "fuzz" / name
    shutil.rmtree(folder, ignore_errors=True)
    for file, text in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text)
    return CaseError(f"{report}\nThe program is in {shown(folder)}.")
