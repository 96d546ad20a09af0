"""The span of time that a person means by `2026-03`, `yesterday`, `last week` or `7d`. Days are the user's own."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from dotmem.notes import dates

_AGE = r"(?:(?:the )?(?:last|past) )?(\d{1,3}) ?(h|hours?|d|days?|w|weeks?|m|months?|y|years?)"
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# What dateparser does not know, in words that it does.
_REWORDED = {
    r"^(?:in |over |during )?the last (?=week$|month$|year$)": "1 ",
    **{rf"(?<=last |past ){word}(?= )": str(number) for number, word in enumerate(NUMBERS, 1)},
    r"(?<=last |past )(?:few|couple of)(?= )": "5",
    r"^(?:in|on|during|over) (?:the )?": "",
    r"^(?:early|mid|late)[ -]": "",
    r"^a (?:couple of|few) days ago$": "7d",
    r"^(?:the )?past (?=week|month|year)": "1 ",
}


class Span(NamedTuple):
    """Its first and last second, in the stored form."""

    first: str
    last: str


def read(text: str) -> Span:
    """Return the span that a text names, or raise ValueError with the cause. An age such as `7d` is a single moment."""
    words = " ".join(text.lower().split())
    for pattern, replacement in _REWORDED.items():
        words = re.sub(pattern, replacement, words)
    if age := re.fullmatch(_AGE, words):
        moment = dates.spell(datetime.now(UTC) - timedelta(days=int(age[1]) * _DAYS[age[2][0]]))
        return Span(moment, moment)
    if re.fullmatch("(?:last |the )?weekend", words):
        sunday = read("sunday")
        return Span(_stored(datetime.fromisoformat(day_of(sunday.first)) - timedelta(days=1)), sunday.last)
    try:
        first, last = (dates.read(text if words == text.lower() else words, end=end) for end in (False, True))
    except ValueError:
        if not re.search(r"[a-z]{3}|[日週月年]", words) or len(words) > 80 or not (span := _relative(words)):
            raise
        return span
    if ":" not in words and not last.tzinfo:
        last = datetime.combine(last, time.max)
    return Span(_stored(first), _stored(last))


def _relative(words: str) -> Span | None:
    """Return the whole day, week, month or year that some words name, counting back from now."""
    from dateparser.date import DateDataParser  # These take a fifth of a second to import.
    from dateutil.relativedelta import MO, relativedelta

    now = datetime.now()
    if re.match("last (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", words):  # That is never this month.
        words, now = words.removeprefix("last "), now - relativedelta(months=1)
    options = {"PREFER_DATES_FROM": "past", "RELATIVE_BASE": now, "TIMEZONE": "UTC"}  # `now` is local already
    found = DateDataParser(["en", "ja"], settings=options).get_date_data(words)
    if not found.date_obj or not 1 < found.date_obj.year < 9999:
        return None
    if re.search(r"now|hour|minute|:", words):
        return Span(_stored(found.date_obj), _stored(found.date_obj))
    start, length = {
        "week": (relativedelta(weekday=MO(-1)), relativedelta(weeks=1)),
        "month": (relativedelta(day=1), relativedelta(months=1)),
        "year": (relativedelta(month=1, day=1), relativedelta(years=1)),
    }.get(str(found.period), (relativedelta(), relativedelta(days=1)))
    first = datetime.combine(found.date_obj, time.min) + start
    return Span(_stored(first), _stored(first + length - timedelta(seconds=1)))


def _stored(moment: datetime) -> str:
    try:
        return dates.spell(moment.astimezone())
    except (OverflowError, OSError, ValueError):  # The system knows no zone for that year.
        return dates.spell(moment.replace(tzinfo=None))


def day_of(bound: str) -> str:
    """Return the user's own day of a span's end. Unlike a note's date, this is a moment even at midnight UTC."""
    return dates.day(bound.replace(dates.NO_TIME, "T00:00:01Z"))


def describe(first: str, last: str) -> str:
    """Return the days of a span, either end of which may be open."""
    start, end = day_of(first), day_of(last)
    if not (start and end):
        return f"from {start}" if start else f"up to {end}"
    return start if start == end else f"{start} to {end}"
