"""Measures the examples beside the tools that they stand in for, on generated input."""

import json
import random
import string
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools.common import BUILD, ROOT, ToolError, call
from tools.timing import Cost, least_cost, timed

FOLDER = BUILD / "bench" / "examples"


def vocabulary(generator: random.Random) -> list[str]:
    return ["".join(generator.choices(string.ascii_lowercase, k=generator.randint(1, 10))) for _ in range(50_000)]


def prose(generator: random.Random) -> str:
    """About 100 MB, in lines of up to 20 words."""
    words = vocabulary(generator)
    return "".join(" ".join(generator.choices(words, k=generator.randint(0, 20))) + "\n" for _ in range(150_000)) * 10


def word_list(generator: random.Random) -> str:
    return "\n".join(generator.choices(vocabulary(generator), k=3_000_000)) + "\n"


def records(generator: random.Random) -> str:
    """About 20 MB of objects with strings, escapes, integers, short floats and full-length floats."""
    words = [*vocabulary(generator), *['naïve "quoted"\n'] * 2_000]
    return json.dumps(
        [
            {
                "id": generator.getrandbits(40),
                "text": " ".join(generator.choices(words, k=8)),
                "price": generator.randrange(100_000) / 100,
                "position": [generator.uniform(-90, 90), generator.uniform(-180, 180)],
                "owner": {"name": generator.choice(words), "active": generator.random() < 0.5, "parent": None},
            }
            for _ in range(90_000)
        ]
    )


def jansson() -> list[str]:
    call("clang-22", "-O2", ROOT / "bench/json/jansson.c", "-lmimalloc", "-ljansson", "-o", FOLDER / "jansson")
    return [str(FOLDER / "jansson")]


@dataclass(frozen=True)
class Example:
    name: str
    peer: str
    peer_command: Callable[[], list[str]]  # The input's path follows it.
    generate: Callable[[random.Random], str]
    meaning: Callable[[str], object] = str  # What two right outputs have in common.


EXAMPLES = [
    Example("json", "jansson", jansson, records, json.loads),
    Example("wc", "coreutils wc", lambda: ["env", "LC_ALL=C", "wc"], prose),
    Example("tally", "sort and uniq", lambda: ["env", "LC_ALL=C", "sh", "-c", 'sort "$0" | uniq -c'], word_list),
]


def measure_example(example: Example, cinch: Path, runs: int) -> tuple[Cost, Cost]:
    """The costs of the example and of its peer, which take turns."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    program, data = FOLDER / example.name, FOLDER / f"{example.name}.input"
    data.write_text(example.generate(random.Random(1)))
    call(cinch, "build", ROOT / "examples" / example.name / "Main.cinch", "-o", program)
    peer = example.peer_command()
    ours, theirs = [], []
    for _ in range(runs):
        our_cost, our_output = timed([str(program), str(data)])
        their_cost, their_output = timed([*peer, str(data)])
        if example.meaning(our_output) != example.meaning(their_output):
            raise ToolError(f"examples/{example.name} and {example.peer} disagree on {data}")
        ours.append(our_cost)
        theirs.append(their_cost)
    return least_cost(ours), least_cost(theirs)
