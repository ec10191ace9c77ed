"""Random formulas with bounded quantifiers over a slice `xs` and a number `n`, each beside the loops that it means.

Code cannot catch a trap, so the loops compute in `Maybe`, where `Nothing` stands for one.
"""

from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TypeVar

LOOPS = Path(__file__).with_name("loops.cinch").read_text()
DEPTH = 2
CHOICES = 200
Option = TypeVar("Option")


@dataclass(frozen=True)
class Formula:
    claim: str
    code: str


class Formulas:
    """Each choice is drawn beforehand, so that to change one gives a formula that is much alike."""

    def __init__(self, draws: list[int]) -> None:
        self.draws = iter(draws)

    def pick(self, *options: Option) -> Option:
        return options[next(self.draws, 0) % len(options)]

    def leaf(self, names: list[str]) -> Formula:
        text = self.pick(*names[-2:] * 3, "n", "0", "1", "2")
        return Formula(text, f"(Just {text})")

    def number(self, names: list[str]) -> Formula:
        left, right = self.leaf(names), self.leaf(names)
        form = self.pick("leaf", "read", "read", "next", "quotient", "count")
        if form == "read":
            return Formula(f"xs[{left.claim}]", f"(Slice.get {left.claim} xs)")
        if form == "next":
            index = f"{left.claim} {self.pick('+', '-')} {right.claim}"
            return Formula(f"xs[{index}]", f"(Slice.get ({index}) xs)")
        if form == "quotient":
            return Formula(f"({left.claim} / {right.claim})", f"(Int.checkedDiv {left.claim} {right.claim})")
        if form == "count":
            claim = f"(Slice.countOf {left.claim} xs[0 ..< {right.claim}])"
            return Formula(claim, f"(countBefore {right.claim} {left.claim} xs)")
        return left

    def comparison(self, names: list[str]) -> Formula:
        left, relation, right = self.number(names), self.pick("==", "/=", "<", "<=", ">="), self.number(names)
        return Formula(f"({left.claim} {relation} {right.claim})", f"(compared ({relation}) {left.code} {right.code})")

    def quantifier(self, names: list[str], depth: int) -> Formula:
        word, name, dots = self.pick("forall", "exists"), f"i{len(names)}", self.pick("..<", "..<", "..<", "..=")
        start = self.pick("0", "0", "0", "1", "n", *names)
        end = self.pick(*["(Slice.length xs)"] * 3, "(Slice.length xs - 1)", "n", "2", *names)
        body = self.of([*names, name], depth - 1)
        after = f"({end} + 1)" if dots == "..=" else end
        return Formula(
            f"({word} {name} in {start} {dots} {end} -> {body.claim})",
            f"({word}Loop {start} {after} (\\{name} -> {body.code}))",
        )

    def of(self, names: list[str], depth: int) -> Formula:
        form = self.pick("comparison", "comparison", "quantifier", "not", "joined") if names else "quantifier"
        if form == "quantifier" and depth > 0:
            return self.quantifier(names, depth)
        if form == "not" and depth >= 0:
            inner = self.quantifier(names, depth) if depth > 0 else self.comparison(names)
            return Formula(f"(not {inner.claim})", f"(compared (==) {inner.code} (Just False))")
        if form == "joined" and depth >= 0:
            left, right = self.comparison(names), self.of(names, depth if depth > 0 else -1)
            operator, code = self.pick(("&&", "andThen'"), ("||", "orElse'"), ("==>", "implies"))
            return Formula(f"({left.claim} {operator} {right.claim})", f"({code} {left.code} {right.code})")
        return self.comparison(names)


def draw(dice: Random) -> list[int]:
    return [dice.randrange(2**30) for _ in range(CHOICES)]


def formula(draws: list[int]) -> Formula:
    """A quantifier, which never traps itself, so its code is a `Bool`."""
    whole = Formulas(draws).of([], DEPTH)
    return Formula(whole.claim, f"({whole.code} == Just True)")


def formula_like(dice: Random, draws: list[int]) -> Formula:
    while True:
        changed = draws.copy()
        changed[dice.randrange(20)] = dice.randrange(2**30)
        if formula(changed) != formula(draws):
            return formula(changed)
