"""The geometry of a stacked bar chart. In percentages, so that it fits any width and its text does not scale."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from dotmem.viewer.activity_stats import Period

OTHER = "other"
_GRID_LINES = 4
_LABELS = 6


class BarSection(NamedTuple):
    series: str
    value: int
    y: float
    height: float


class Bar(NamedTuple):
    period: Period
    x: float
    segments: list[BarSection]
    labelled: bool


class Chart(NamedTuple):
    bars: list[Bar]
    slot: float  # the width that each bar has
    grid: dict[str, float]  # each line's label and y
    totals: dict[str, int]  # of each series that has any
    limit_y: float | None


def _step(highest: int) -> int:
    """Return the smallest round number of which a few reach `highest`."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return next(int(step) for step in steps if step * _GRID_LINES >= highest)


def _short(number: int) -> str:
    size, suffix = (10**9, "B") if number >= 10**9 else (10**6, "M") if number >= 10**6 else (1000, "k")
    return f"{number / size:g}{suffix}" if number >= 1000 else str(number)


def stacked(data: Mapping[Period, Mapping[str, int]], series: Sequence[str], limit: int = 0) -> Chart:
    """Return a chart of stacked bars.

    `series` go from the bottom up, and any others on top as one. `limit` is drawn as a line.
    """
    highest = max(1, limit, *(sum(values.values()) for values in data.values()))
    step = _step(highest)
    top = -(-highest // step) * step
    bars, totals = [], Counter[str]()
    for place, (period, values) in enumerate(data.items()):
        parts = {name: values.get(name, 0) for name in series}
        parts[OTHER] = sum(values.values()) - sum(parts.values())
        segments, y = [], 100.0
        for name, value in parts.items():
            y -= 100 * value / top
            if value:
                segments.append(BarSection(name, value, round(y, 2), round(100 * value / top, 2)))
        labelled = (len(data) - 1 - place) % -(-len(data) // _LABELS) == 0
        bars.append(Bar(period, 100 * place / len(data), segments, labelled))
        totals.update(parts)
    grid = {_short(value): 100 - 100 * value / top for value in range(0, top + 1, step)}
    used = {name: total for name, total in totals.items() if total}
    return Chart(bars, 100 / len(data), grid, used, 100 - 100 * limit / top if limit else None)
