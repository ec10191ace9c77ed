"""Makes a failing program small, by putting simple text in the place of its parts."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

OPEN, DIVIDE, CLOSE = "\x01", "\x02", "\x03"


def marked(text: str, simple: str) -> str:
    """The text, as a part that `simple` may replace. Parts nest."""
    return f"{OPEN}{simple}{DIVIDE}{text}{CLOSE}"


@dataclass
class Part:
    simple: str = ""
    pieces: list[str | Part] = field(default_factory=list)
    replaced: bool = False

    def text(self) -> str:
        if self.replaced:
            return self.simple
        return "".join(piece if isinstance(piece, str) else piece.text() for piece in self.pieces)

    def children(self) -> list[Part]:
        return [piece for piece in self.pieces if isinstance(piece, Part)]


def parts_of(source: str) -> Part:
    stack = [Part()]
    for piece in re.split(f"({OPEN}[^{DIVIDE}]*{DIVIDE}|{CLOSE})", source):
        if piece.startswith(OPEN):
            stack.append(Part(simple=piece[1:-1]))
        elif piece == CLOSE:
            finished = stack.pop()
            stack[-1].pieces.append(finished)
        else:
            stack[-1].pieces.append(piece)
    return stack[0]


def shrink(program: Part, still_fails: Callable[[str], bool]) -> None:
    """Later parts go first, since they are the ones that use the others."""

    def reduce(part: Part) -> None:
        for child in reversed(part.children()):
            if len(child.text()) <= len(child.simple):
                continue
            child.replaced = True
            if not still_fails(program.text()):
                child.replaced = False
                reduce(child)

    for _ in range(2):
        reduce(program)
