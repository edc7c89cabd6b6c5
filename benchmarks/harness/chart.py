"""The speed-ups as an SVG bar chart, on a logarithmic axis where 1 is the peer."""

import math
from dataclasses import dataclass
from html import escape

from harness.measure import Measurement, Spread
from harness.report import with_unit
from harness.workload import Figure

WIDTH, LEFT, RIGHT, TOP, ROW = 860, 330, 790, 76, 28
INK, FAINT, FASTER, SLOWER = "#1f2933", "#dde2e7", "#5b9bd5", "#f0a04b"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def x(self, value: float) -> float:
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return round(LEFT + share * (RIGHT - LEFT), 1)

    def ticks(self) -> list[float]:
        steps = [1, 2, 5] if self.high / self.low < 200 else [1, 3]
        ticks = [step * 10.0**power for power in range(-3, 6) for step in steps]
        return [tick for tick in ticks if self.low <= tick <= self.high]


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    style = f'text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x}" y="{y + 4}" {style}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str = INK) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}"/>'


def bar(x1: float, x2: float, y: float, colour: str) -> str:
    return f'<path d="M{x1} {y}H{x2}" stroke="{colour}" stroke-width="14"/>'


def row(axis: Axis, y: float, name: str, figure: Figure, value: Spread) -> list[str]:
    return [
        text(16, y, name, weight="bold"),
        text(100, y, figure.name),
        bar(axis.x(1), axis.x(value.median), y, FASTER if value.median >= 1 else SLOWER),
        line(axis.x(value.low), y, axis.x(value.high), y),
        text(WIDTH - 16, y, with_unit(value.median, "x"), "end", "bold"),
    ]


def legend(y: float) -> list[str]:
    return [
        *(bar(16, 36, y, FASTER), text(42, y, "faster")),
        *(bar(116, 136, y, SLOWER), text(142, y, "slower")),
        *(line(216, y, 236, y), text(242, y, "quartiles")),
    ]


def chart(measurements: list[Measurement], title: str) -> str:
    rows = [
        (m.name, figure, value)
        for m in measurements
        for figure in m.workload.figures
        if figure.unit == "x" and (value := m.value(figure))
    ]
    marks = [mark for _, _, value in rows for mark in (value.low, value.high)]
    axis = Axis(min([1, *marks]) / 1.1, max([2, *marks]) * 1.1)
    bottom = TOP + ROW * len(rows)
    parts = [text(16, 22, title, weight="bold"), *legend(48)]
    for tick in axis.ticks():
        parts.append(line(axis.x(tick), TOP, axis.x(tick), bottom, INK if tick == 1 else FAINT))
        parts.append(text(axis.x(tick), bottom + 14, f"{tick:g}x", "middle"))
    for index, entry in enumerate(rows):
        parts += row(axis, TOP + ROW * (index + 0.5), *entry)
    size = f'width="{WIDTH}" height="{bottom + 36}" viewBox="0 0 {WIDTH} {bottom + 36}"'
    font = f'font-family="sans-serif" font-size="13" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join(
        [opening, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"]
    )
