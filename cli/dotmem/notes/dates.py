"""Times, as notes store them and as people type them."""

import re
import time
from datetime import UTC, datetime, timedelta

_UNITS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}


def iso(seconds: float | None = None) -> str:
    return _spell(datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC))


def _spell(moment: datetime) -> str:
    utc = moment.astimezone(UTC) if moment.tzinfo else moment
    return utc.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def epoch(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def parse(text: str, *, end: bool = False) -> str:
    """Any usual spelling of a date, UTC unless it says otherwise. Raises ValueError with the cause.

    A month or a year stands for its first day, or with `end` for its last.
    """
    text = text.strip()
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", text):
        return iso(float(text) / (1000 if text.isdigit() and len(text) == 13 else 1))
    try:
        return _spell(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        return _parse_loosely(text, datetime(1, 12, 31) if end else datetime(1, 1, 1))


def _parse_loosely(text: str, default: datetime) -> str:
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
        if moment.year == 1:
            raise ValueError
        return _spell(moment)
    except (ValueError, OverflowError):
        raise ValueError(f"`{text[:80]}` is not a date; write it as YYYY-MM-DD") from None


def bound(text: str, *, end: bool = False) -> str:
    """Return one end of a range: a date, `today`, `yesterday`, or an age such as `7d`.

    An end includes its whole day.
    """
    text = text.strip()
    if age := re.fullmatch(r"(\d{1,3}) ?(h|hours?|d|days?|w|weeks?|m|months?|y|years?)( ago)?", text.lower()):
        return _spell(datetime.now(UTC) - timedelta(days=int(age[1]) * _UNITS[age[2][0]]))
    if text.lower() in ("today", "yesterday"):
        text = iso(time.time() - (86400 if text.lower() == "yesterday" else 0))[:10]
    stamp = parse(text, end=end)
    return f"{stamp[:10]}T23:59:59Z" if end and ":" not in text and stamp.endswith("T00:00:00Z") else stamp
