#!/usr/bin/env python3
"""Builds, runs, tests, lints and measures Cinch. `./x --help` lists the commands."""

import sys

from tools.main import main

sys.exit(main())
