"""Draws ratios as bars, in SVG."""

from math import ceil
from xml.sax.saxutils import escape

COLOURS = ["#0b6bcb", "#d98032", "#8a8f98", "#7b5ea7"]
LEFT, TOP, PLOT_WIDTH, BAR, GAP = 120, 60, 560, 11, 10
LONGEST = 3  # A greater ratio is cut off there, and keeps its figure.


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 13) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-size="{size}">{escape(words)}</text>'


def rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>'


def bar_chart(title: str, groups: dict[str, dict[str, float]]) -> str:
    """Each group has a ratio for some of the series. A line marks 1."""
    series = dict(zip(dict.fromkeys(name for bars in groups.values() for name in bars), COLOURS, strict=False))
    scale = PLOT_WIDTH / min(LONGEST, ceil(max(1, *(max(bars.values()) for bars in groups.values()))))
    shapes = [text(LEFT, 20, title, size=15)]
    for i, (name, colour) in enumerate(series.items()):
        shapes += [rectangle(LEFT + 90 * i, 32, BAR, BAR, colour), text(LEFT + 90 * i + 16, 42, name)]
    y = TOP
    for group, bars in groups.items():
        shapes.append(text(LEFT - 8, y + BAR * len(bars) / 2 + 4, group, anchor="end"))
        for name, ratio in bars.items():
            length = min(ratio * scale, PLOT_WIDTH)
            shapes.append(rectangle(LEFT, y, length, BAR - 1, series[name]))
            shapes.append(text(LEFT + length + 4, y + BAR - 2, f"{ratio:.2f}", size=10))
            y += BAR
        y += GAP
    line = rectangle(LEFT + scale, TOP - 6, 1, y - TOP + 6, "#bbb")
    width = LEFT + PLOT_WIDTH + 40
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}" font-family="sans-serif">'
    return "\n".join([opening, rectangle(0, 0, width, y, "#fff"), line, *shapes, "</svg>\n"])
