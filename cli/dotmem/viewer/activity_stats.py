"""How memory grew: the notes written in each period, by type and by how far aging has taken them."""

import calendar
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import NamedTuple

from dotmem.cache.catalog import Catalog

LAYERS = ("detailed", "summarized", "distilled")
MAX_PERIODS = 48


class Period(NamedTuple):
    first: date
    last: date
    label: str


class Growth(NamedTuple):
    unit: str
    by_type: dict[Period, Counter[str]]
    by_layer: dict[Period, Counter[str]]


def period_of(day: date, unit: str) -> Period:
    if unit == "year":
        return Period(day.replace(month=1, day=1), day.replace(month=12, day=31), str(day.year))
    if unit == "month":
        return Period(day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1]), f"{day:%b %Y}")
    first = day - timedelta(day.weekday()) if unit == "week" else day
    return Period(first, first + timedelta(6) if unit == "week" else day, f"{first.day} {first:%b}")


def periods(first: date, last: date, unit: str) -> list[Period]:
    """Return the periods between two days, oldest first, with none left out between them."""
    found = [period_of(last, unit)]
    while found[-1].first > first and len(found) < MAX_PERIODS:
        found.append(period_of(found[-1].first - timedelta(1), unit))
    return found[::-1]


def growth(catalogs: list[Catalog], today: date, days: int = 0) -> Growth:
    """Count notes over the last `days`, or since the first note. Summaries stand for notes that are counted already."""
    rows = [row for catalog in catalogs for row in catalog.daily_counts() if "0002" < (row[0] or "") < "9999"]
    first = today - timedelta((days or 14) - 1)
    if not days:
        first = min([first, *(date.fromisoformat(row[0]) for row in rows)])
    lengths = {"day": 1, "week": 7, "month": 30}
    unit = next((unit for unit, size in lengths.items() if (today - first).days < size * (MAX_PERIODS - 2)), "year")
    shown = periods(first, today, unit)
    by_type: dict[Period, Counter[str]] = defaultdict(Counter)
    by_layer: dict[Period, Counter[str]] = defaultdict(Counter)
    for written, kind, layer, number in rows:
        if date.fromisoformat(written) > shown[-1].last:
            continue
        period = period_of(date.fromisoformat(written), unit)
        by_type[period][kind] += number
        by_layer[period][layer] += number
    return Growth(unit, {period: by_type[period] for period in shown}, {period: by_layer[period] for period in shown})
