"""Makes the .deb and the tarball that cmake/Install.cmake describes."""

import shutil
import tempfile
from pathlib import Path

from tools import packages
from tools.build import build
from tools.common import call


def package(output: Path) -> int:
    packages.install(packages.PACKAGE)
    configuration = build() / "CPackConfig.cmake"
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as staging:
        call("cpack", "--config", configuration, "-B", Path(staging).resolve())
        for made in sorted(Path(staging).glob("cinch*")):
            print(shutil.move(made, output / made.name))
    return 0
