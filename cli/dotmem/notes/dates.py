"""Times as notes store them, which is in UTC, and the days and hours that the user calls them by."""

import re
import time
from datetime import UTC, datetime

NO_TIME = "T00:00:00Z"  # how a date that was given with no time ends


def iso(seconds: float | None = None) -> str:
    return spell(datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC))


def spell(moment: datetime) -> str:
    """Return a time in its stored form. One with no time zone counts as UTC."""
    utc = moment.astimezone(UTC) if moment.tzinfo else moment
    return utc.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def epoch(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def local(stamp: str) -> datetime:
    """Return a time in the user's zone. A date with no time is the same day in every zone."""
    moment = datetime.fromisoformat(stamp)
    try:
        return moment if stamp.endswith(NO_TIME) else moment.astimezone()
    except (OverflowError, OSError, ValueError):  # The system knows no zone for that year.
        return moment


def day(stamp: str) -> str:
    """Return the user's own day of a time, as `2026-12-30`."""
    return local(stamp).date().isoformat() if stamp else ""


def minute(stamp: str) -> str:
    """Return a time as the user's clock showed it, as `2026-12-30 14:02`."""
    return local(stamp).isoformat(" ")[:16]


def parse(text: str) -> str:
    """Return any usual spelling of a date in its stored form. It is UTC unless it says otherwise."""
    try:
        return spell(read(text))
    except OverflowError:
        raise ValueError(f"`{text[:80]}` is not a date; write it as YYYY-MM-DD") from None


def read(text: str, *, end: bool = False) -> datetime:
    """Return the time that a text spells, with a zone only if it gives one. Raises ValueError with the cause.

    A month or a year stands for its first day, or with `end` for its last.
    """
    text = text.strip()
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", text):
        return datetime.fromtimestamp(float(text) / (1000 if text.isdigit() and len(text) == 13 else 1), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_loosely(text, datetime(1, 12, 31) if end else datetime(1, 1, 1))


def _parse_loosely(text: str, default: datetime) -> datetime:
    """Read a date with dateutil.

    `default` gives the parts that the text lacks. dateutil lowers its day to the last one that the month has.
    """
    from dateutil import parser

    if parts := re.match(r"(\d{1,2})([/-])(\d{1,2})\2\d{2,4}\b", text):
        first, second = int(parts[1]), int(parts[3])
        if first != second and max(first, second) <= 12:
            raise ValueError(f"`{text}` could be day first or month first; write it as YYYY-MM-DD")
    dotted = bool(re.match(r"\d{1,2}\.\d{1,2}\.", text))  # only ever written day first
    try:
        if len(text) > 80 or (text.isdigit() and len(text) != 4):
            raise ValueError
        moment = parser.parse(re.sub("[年月]", "-", text).replace("日", " "), default=default, dayfirst=dotted)
        if moment.year <= 2:  # The text names no year. A weekday alone may have moved it into the next.
            raise ValueError
        moment.utcoffset()  # raises for an offset that no zone has
        return moment
    except (ValueError, OverflowError):
        raise ValueError(f"`{text[:80]}` is not a date; write it as YYYY-MM-DD") from None
