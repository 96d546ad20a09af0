"""Finds the words by which a question asks about a time, as in "what did we do last week".

dateparser, through `notes.spans`, decides whether some words are a date, and which days they mean. It cannot be given
the whole query: its own search reads "we" as Wednesday and a port as a year, and it is slow to import. So this module
only picks out the stretches that are worth asking it about.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from dotmem.cache.index.terms import terms
from dotmem.notes import dates, spans

MAX_QUESTION = 300  # characters; more than that, or several lines, was pasted
YEARS_BACK = 6  # in which a month with no year is looked for

_MONTH = "(?:january|february|march|april|may|june|july|august|september|october|november|december)"
_SHORT_MONTH = f"(?:{_MONTH}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_WEEKDAY = "(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend)"
_UNIT = "(?:hour|day|week|month|year)"
_DAY, _YEAR = r"\b[0-3]?\d(?:st|nd|rd|th)?\b", r"20\d\d"
_COUNT = r"(?:a\ few|(?:a\ )?couple\ of|\w+)"
_RELATIVE = rf"""(?:the\ day\ before\ )?yesterday(?:\ (?:morning|afternoon|evening))? | today | {_COUNT}\ {_UNIT}s?\ ago
  | (?:the\ )?(?:last|past)\ (?:{_COUNT}\ {_UNIT}s?|week|month|year)
  | this\ (?:week|month|year|morning|afternoon|evening) | last\ (?:night|{_WEEKDAY}|{_MONTH})"""
_NAMED = rf"""(?:the\ (?=\d|weekend)|early\ |mid[ -]|late\ )?
    (?: (?:{_DAY}\ (?:of\ )?)?{_SHORT_MONTH}(?:\ {_DAY})?(?:,?\ ?{_YEAR})? | {_WEEKDAY} | {_YEAR}(?:-\d\d){{0,2}} )"""
_ENGLISH = rf"""(?xi) (?<![\w.:/=-]) (?: (?P<lead>in|on|over|during|from|of|since|after|before|until|between)\ )?
    (?P<date> {_RELATIVE} | {_NAMED} | {_DAY}(?=(?:\ and\ |\ to\ |-){_DAY}\ {_SHORT_MONTH}\b) )
    (?: (?P<link>-|\ (?:and\ before|and|to|until|till|through)\ ) (?P<end> {_RELATIVE} | {_NAMED} | {_DAY} ) )?
    (?:['’]s)? (?![\w=(]|[./-]\w|\ \d+:)"""
_JAPANESE = r"""(?x) (?P<date> 一?昨日|今日|[今先][週月]|[今去]年 | \d{1,3}(?:日|週間|[かヶ]月)前
    | (?<![\d年])(?:20\d\d年)?1?\d月(?:\d\d?日)? ) (?P<lead>以降|以来|から|以前|まで)? [のにはもで]*"""
_LEAD_OF = {"以降": "since", "以来": "since", "から": "since", "以前": "until", "まで": "until"}
_QUOTED = r"""(["`])[^"`]*\1|“[^”]*”|「[^」]*」"""
_PART_OF_A_WHOLE = rf"(?i:\bthe last (?:\w+ )?{_UNIT}s? of\b)"  # as in "the last day of February"
_PASTED = r"(?i)(?:error|exception|fatal|warning)\w*:|(?<!\S)--?(?:since|until|after|before|date)\b"
_ASKING = r"(?i)\b(?:did|have|had|has|were|was) (?:we|i|you|they|everyone|the team) (?:been )?\w+|\bcatch me up"
_ABOUT_THE_PRESENT = r"(?i)\b(?:does|is|are|should|can|will|(?<=how )do)\b"
_ABOUT_THE_PAST = r"(?i)\b(?:did|was|were|have|has|had|(?<=what is )new|\w{3,}ed)\b"
# Words that ask for whatever happened, and the types that some of them ask for.
_ANYTHING = """work happen done change show list tell summary summarize recap get got go going accomplish anything
    everything thing new stuff session note progress made make touch talk discuss team
    何をした 何をやった しました やりました ましたか たっけ 作業は 何があった"""
_TYPES = {"decide decision": ("decision",), "fix bug": ("bugfix",), "learn learnt": ("lesson", "discovery")}


class TimePhrase(NamedTuple):
    words: str  # as they were typed
    rest: str  # the question without them
    first: str  # This and `last` are in the stored form. One may be empty.
    last: str
    date: str  # the words without one such as "in" before them
    lacks_year: bool  # as "in March" does

    def spans(self) -> Iterator[tuple[str, str]]:
        """Yield the spans that it may mean, the latest first."""
        for years in range(YEARS_BACK if self.lacks_year else 1):
            first, last = (_years_before(end, years) for end in (self.first, self.last))
            yield first, last

    @property
    def has_subject(self) -> bool:
        """Whether the rest of the question asks for more than what happened."""
        return has_subject(self.rest)

    @property
    def has_verb(self) -> bool:
        """Whether a question with no subject asks for a kind of work, as "what did we deploy" does."""
        return _says_something(self.rest)

    @property
    def types(self) -> tuple[str, ...]:
        """The types of note that a question with no subject asks for, if it is not all."""
        asked = set(terms(self.rest))
        return tuple(kind for words, kinds in _TYPES.items() if asked.intersection(terms(words)) for kind in kinds)


def find(query: str) -> TimePhrase | None:
    """Return the first words of a query that ask about a time, if it has any."""
    if len(query) > MAX_QUESTION or "\n" in query.strip() or re.search(_PASTED, query):
        return None
    query = " ".join(query.split())
    masked = re.sub(f"{_QUOTED}|{_PART_OF_A_WHOLE}", lambda text: "_" * len(text[0]), query)
    for found in [*filter(_is_about_time, re.finditer(_ENGLISH, masked)), *re.finditer(_JAPANESE, masked)]:
        if _means_currently(found[0], query):
            continue
        try:
            first, last = _span(**found.groupdict(""))
        except ValueError:
            continue
        names_month = re.search(rf"(?i)(?<!last )\b{_SHORT_MONTH}\b|\d月", found[0]) is not None
        lacks_year = names_month and bool(first and last) and not re.search(_YEAR, found[0])
        rest = f"{query[: found.start()]} {query[found.end() :]}".strip()
        return TimePhrase(found[0], rest, first, last, found["date"], lacks_year)
    return None


def explain(query: str) -> str:
    """Return a sentence on the days that a query was taken to ask about, or nothing."""
    phrase = find(query)
    if not phrase:
        return ""
    days = spans.describe(phrase.first, phrase.last) + (", or else in an earlier year" if phrase.lacks_year else "")
    return f"“{phrase.words}” was read as a date: {days}. Leave it out to search all times."


def has_subject(question: str) -> bool:
    """Return True if a question, with its time left out, asks for more than what happened."""
    return _says_something(re.sub(_ASKING, "", question))


def _says_something(words: str) -> bool:
    return not set(terms(words)) <= set(terms(" ".join([_ANYTHING, *_TYPES])))


def _means_currently(words: str, query: str) -> bool:
    """Return True for "today" as in "how does login work today"."""
    is_now = re.search(r"(?i)today|this", words) is not None
    return is_now and re.search(_ABOUT_THE_PRESENT, query) is not None and not re.search(_ABOUT_THE_PAST, query)


def _is_about_time(found: re.Match[str]) -> bool:
    """Return False for the name of a month, a day or a year that may as well be another word or number."""
    lead, date = (found["lead"] or "").lower(), found["date"]
    if re.fullmatch(f"(?xi){_RELATIVE}", date):
        return True
    if not lead:  # "March 2024" is a date, and "step 3 may fail" has none.
        return bool(re.search(rf"(?i){_MONTH} \d|\d (?!may){_MONTH}|{_SHORT_MONTH},? {_YEAR}", found[0]))
    if re.fullmatch(_YEAR, date):
        return lead not in ("on", "of", "over")
    is_short_month = len(date) <= 4 and date.isalpha() and not re.fullmatch(_MONTH, date)
    return not (is_short_month and date.islower())  # "in dec" and "in oct" are about numbers


def _span(lead: str, date: str, link: str = "", end: str = "") -> tuple[str, str]:
    """Return the first and the last second. A bare day at one end of a range is in the month of the other."""
    lead = _LEAD_OF.get(lead, lead.lower())
    if re.fullmatch(_DAY, date):
        date = re.sub(_DAY, date, end, count=1)
    elif re.fullmatch(_DAY, end):
        end = re.sub(_DAY, end, date, count=1) if re.fullmatch(f"(?i){_SHORT_MONTH} {_DAY}", date) else ""
    if "before" in link.lower():
        return _span(lead, date)[0], _span("before", end)[1]
    first, last = spans.read(date)
    if end:
        other = spans.read(end)
        return min(first, other.first), max(last, other.last)
    if lead == "before":
        return "", _shifted(first, -1)
    if lead == "until":
        return "", last
    if lead == "after":
        return _shifted(last, 1), ""
    return first, "" if lead == "since" or first == last else last  # An age reaches up to now.


def _shifted(stamp: str, seconds: int) -> str:
    return dates.iso(dates.epoch(stamp) + seconds)


def _years_before(stamp: str, years: int) -> str:
    return dates.spell(datetime.fromisoformat(stamp) - relativedelta(years=years)) if years else stamp
