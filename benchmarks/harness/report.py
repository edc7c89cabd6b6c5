"""The results as Markdown."""

from harness.measure import Measurement, Spread
from harness.workload import Figure

ABSENT = "not installed"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def with_unit(value: float, unit: str) -> str:
    return number(value) + (unit if unit == "x" else f" {unit}")


def spread_cells(spread: Spread, unit: str, scale: float = 1) -> list[str]:
    return [
        with_unit(spread.median * scale, unit),
        f"{number(spread.low * scale)} to {number(spread.high * scale)}",
    ]


def time_cells(seconds: Spread | None) -> list[str]:
    if seconds is None:
        return [ABSENT, ""]
    units = [("s", 1.0), ("ms", 1e3), ("µs", 1e6)]
    unit, scale = next((u for u in units if seconds.median * u[1] >= 1), ("ns", 1e9))
    return spread_cells(seconds, unit, scale)


def reaches(figure: Figure, value: float, goal: float) -> bool:
    return value <= goal if figure.lower_is_better else value >= goal


def goal_cell(figure: Figure, value: Spread | None, goal: float | None) -> str:
    if goal is None:
        return ""
    text = ("at most " if figure.lower_is_better else "") + with_unit(goal, figure.unit)
    if value is None:
        return text
    return f"{text}: {'met' if reaches(figure, value.median, goal) else 'missed'}"


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def markdown(measurements: list[Measurement], conditions: dict[str, str]) -> str:
    figures, times, works = [], [], []
    for m in measurements:
        for figure in m.workload.figures:
            value = m.value(figure)
            cells = spread_cells(value, figure.unit) if value else [ABSENT, ""]
            goals = [goal_cell(figure, value, goal) for goal in (figure.target, figure.aim)]
            figures.append([m.name, figure.name, *cells, *goals])
        for side, program in m.workload.sides.items():
            times.append([m.name, side, program.language, *time_cells(m.seconds(side))])
        works.append([m.name, m.workload.work, f"{m.difference:.0e}"])
        conditions = conditions | m.descriptions
    tables = [
        table(["Workload", "Figure", "Median", "Quartiles", "Target", "Aim"], figures),
        table(["Workload", "Side", "Driven from", "Median step", "Quartiles"], times),
        table(["Workload", "One step", "Largest disagreement"], works),
        table(["Condition", "Value"], [list(item) for item in conditions.items()]),
    ]
    return "\n\n".join(tables) + "\n"
