"""Rewrites the hints that are written in a program's text."""

import re
from collections import deque
from random import Random

WEIGHT = re.compile(r"#\[(?:weight\((?P<amount>[\d_]+)\)|(?P<wrapper>likely|unlikely))\] *")
OTHER_HINT = re.compile(r"#\[(?:cold|noinline|inline|inline\((?:always|never)\))\] *")
WRAPPERS = {"likely": 2000, "unlikely": 1}
EXTREMES = [1, 2, 2000, 2**31, 2**32 - 1]


def amount(weight: re.Match[str]) -> int:
    return WRAPPERS[weight["wrapper"]] if weight["wrapper"] else int(weight["amount"])


def has_weights(text: str) -> bool:
    return WEIGHT.search(text) is not None


def without_weights(text: str) -> str:
    return WEIGHT.sub("", text)


def without_hints(text: str) -> str:
    return OTHER_HINT.sub("", without_weights(text))


def with_wrong_weights(text: str) -> str:
    """The two halves of the list change places.

    Inverting them would not do: the lightest alternative is the default of a jump table, and so is reached by a
    direct branch, just as the heaviest is.
    """
    amounts = deque(map(amount, WEIGHT.finditer(text)))
    amounts.rotate(len(amounts) // 2)
    return WEIGHT.sub(lambda _: f"#[weight({amounts.popleft()})] ", text)


def with_random_weights(text: str, random: Random) -> str:
    return WEIGHT.sub(lambda _: f"#[weight({random.choice(EXTREMES)})] ", text)
