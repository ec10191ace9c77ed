"""Prints the report of `cinch weights Main.cinch` with one line for each decision, for tests to compare."""

import json
import subprocess
import sys

command = ["cinch", "weights", "Main.cinch", "--json", *sys.argv[1:]]
for function in json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["functions"]:
    for decision in function["decisions"]:
        arms = sorted(decision["alternatives"], key=lambda arm: (not arm["matches"], arm["matches"]))
        names = ["|".join(arm["matches"]) or "_" for arm in arms]
        weights = ["" if arm["weight"] is None else f"={arm['weight']}" for arm in arms]
        origins = "/".join(sorted({arm["origin"] for arm in arms}))
        print(f"{function['name'].removeprefix('Main.')}:", *map(str.__add__, names, weights), origins)
