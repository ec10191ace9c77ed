"""Fills in the modules in features/, each of which uses one part of the language.

| In a template | Stands for |
|---|---|
| `«a¦b»`, `«1..9»` | one of these |
| `«t=a¦b»` | the same, under a name. Then `«t»` is that again, and `«t?x¦y»` is the one at the same position. |
| `«?Int n xs»`, `«!Int n»` | a random expression of that type, pure or in `IO`, over these variables |
| `«right✗wrong✗code»` | `right`; but a twin has `wrong` in one such place, and must be refused with that code |

A line `-- Int: FORM` adds a form to the grammar. One that starts with `native: ` is left out for the evaluator, and
one with `model: ` is left out for the builds. `-- not-on: TARGET` keeps the module from that target.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

INNERMOST = re.compile(r"«([^«»]*)»")
FORM = re.compile(r"(?m)^-- ([A-Z]\w+): (.*)\n")
WRONG = "✗"


@dataclass(frozen=True)
class Feature:
    name: str
    text: str

    def twins(self) -> int:
        return self.text.count(WRONG) // 2

    def runs_on(self, target: str) -> bool:
        return f"-- not-on: {target}\n" not in self.text


@cache
def features() -> list[Feature]:
    paths = sorted(Path(__file__).with_name("features").glob("*.template"))
    return [Feature(path.stem, path.read_text(encoding="utf-8")) for path in paths]


class Filled:
    def __init__(self, feature: Feature, random: Random, hole: Callable[[str], str], twin: int | None = None) -> None:
        self.random, self.hole, self.twin = random, hole, twin
        self.chosen: dict[str, tuple[int, str]] = {}
        self.places = 0
        self.code = ""  # With which the twin is refused.
        text = re.sub(r"(?m)^-- not-on: .*\n", "", feature.text)
        while place := INNERMOST.search(text):
            text = text[: place.start()] + self.expand(place[1]) + text[place.end() :]
        self.forms: list[tuple[str, str]] = FORM.findall(text)
        self.text = FORM.sub("", text)

    def expand(self, inside: str) -> str:
        if WRONG in inside:
            right, wrong, code = inside.split(WRONG)
            self.places += 1
            if self.places - 1 != self.twin:
                return right
            self.code = code
            return wrong
        if inside in self.chosen:
            return self.chosen[inside][1]
        if re.match(r"[?!][A-Z]", inside):
            return self.hole(inside)
        if parallel := re.fullmatch(r"(\w+)\?(.*)", inside, re.DOTALL):
            return parallel[2].split("¦")[self.chosen[parallel[1]][0]]
        name, listed = named.groups() if (named := re.fullmatch(r"(\w+)=(.*)", inside, re.DOTALL)) else ("", inside)
        ends = re.fullmatch(r"(\d+)\.\.(\d+)", listed)
        choices = [str(n) for n in range(int(ends[1]), int(ends[2]) + 1)] if ends else listed.split("¦")
        self.chosen[name] = self.random.choice(list(enumerate(choices)))
        return self.chosen.pop("")[1] if not name else self.chosen[name][1]


def version(source: str, kept: str) -> str:
    """`kept` is `native` or `model`. Every line keeps its number."""
    return re.sub(r"(?m)^(native|model): (.*)", lambda line: line[2] if line[1] == kept else "", source)
