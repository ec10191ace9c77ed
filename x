#!/usr/bin/env python3
"""Builds the compiler: `./x build [TARGET...]`."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
if not (ROOT / "build/build.ninja").exists():
    subprocess.run(["cmake", "-S", ROOT, "-B", ROOT / "build", "-G", "Ninja", "--log-level=WARNING"], check=True)
sys.exit(subprocess.run(["ninja", "-C", ROOT / "build", "-j2", *sys.argv[2:]], check=False).returncode)
