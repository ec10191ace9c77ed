"""Tables of figures, in Markdown that also reads well on a terminal."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[list[str]]  # The first is the heading.

    def text(self) -> str:
        widths = [max(3, *map(len, column)) for column in zip(*self.rows, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        lines = [
            [name.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))]
            for name, *cells in [self.rows[0], rule, *self.rows[1:]]
        ]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def row(name: str, *figures: float | None) -> list[str]:
    return [name, *("" if figure is None else f"{figure:.2f}" for figure in figures)]
