"""Finds the words by which a question asks about a time, as in "what did we do last week".

`notes.spans` works out which days they mean. This only decides which words are a date at all, since in a query about
code most are not: `-march=native`, "this may fail", "port 2025", or the date in a pasted log line.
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
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?", r"20\d\d"
_NUMBER = rf"(?:\d{{1,3}}|a|{'|'.join(spans.NUMBERS)})"
_UNIT = "(?:day|week|month|year)"
_ALWAYS = rf"""
    (?:the\ day\ before\ )?yesterday(?:\ (?:morning|afternoon|evening))? | today | last\ night
  | (?:last|over\ the)\ weekend | a\ (?:couple\ of|few)\ days\ ago
  | this\ (?:morning|afternoon|evening|week|month|year) | (?<!the\ )last\ (?:week|month|year|{_WEEKDAY}|{_MONTH})
  | (?:the\ )?(?:last|past)\ (?:{_NUMBER}|few|couple\ of)\ (?:{_UNIT}|hour)s?(?!s?\ of\b)
  | (?:the\ last|(?:the\ )?past)\ (?:week|month|year)(?!\ (?:of|in)\b)
  | {_NUMBER}\ {_UNIT}s?\ ago
  | {_MONTH}\ {_DAY}(?:,?\ ?{_YEAR})? | (?:{_DAY}\ )?{_SHORT_MONTH},?\ {_YEAR} | {_DAY}\ (?!may){_MONTH}"""
_AFTER_LEAD_IN = rf"""
    {_SHORT_MONTH}\ {_DAY} | {_DAY}\ {_SHORT_MONTH} | (?:(?:early|mid|late)[ -])?{_MONTH} | {_WEEKDAY}
  | (?=(?-i:[A-Z][a-z])){_SHORT_MONTH}  # Without a capital, "in dec" and "in oct" are about numbers.
  | {_YEAR}(?:-\d\d){{1,2}} | (?<!on\ )(?<!of\ ){_YEAR}"""
_JAPANESE = r"""一昨日|昨日|今日|先週|今週|先月|今月|去年|今年 | \d{1,3}(?:日|週間|[かヶ]月)前
  | (?<![\d年])(?:20\d\d年)?1?\d月(?:\d\d?日)?"""
_PHRASE = rf"""(?xi)
    (?<![\w.:/=-]) (?: (?P<lead>in|on|during|from|of|since|after|before|until|between)\ )?
    (?: (?P<first_day>{_DAY}) (?:\ (?:and|to)\ |-) (?={_DAY}\ {_SHORT_MONTH}) )?
    (?P<date> {_ALWAYS} | (?(lead)(?:{_AFTER_LEAD_IN})|(?!)) )
    (?: \ (?P<link>(?:and|but)\ before|and|to|until|till|through)\ (?P<end> {_ALWAYS} | {_AFTER_LEAD_IN} )
      | (?:\ to\ |-)(?P<end_day>{_DAY}) )?
    (?:['’]s)? (?![\w=(]|[./-]\w|\ \d+:)
  | (?P<japanese> {_JAPANESE} ) (?P<postposition>以降|以来|から|以前|まで)? [のにはもで]*"""
_LEAD_OF = {"以降": "since", "以来": "since", "から": "since", "以前": "until", "まで": "until"}
_QUOTED = r"""(["`])[^"`]*\1|“[^”]*”|「[^」]*」"""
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
        return _says_something(re.sub(_ASKING, "", self.rest))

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
    found = re.search(_PHRASE, re.sub(_QUOTED, lambda quoted: "_" * len(quoted[0]), query))
    if not found or _means_currently(found[0], query):
        return None
    try:
        first, last = _span(found)
    except ValueError:
        return None
    names_month = re.search(rf"(?i)(?<!last )\b{_SHORT_MONTH}\b|\d月", found[0]) is not None
    lacks_year = names_month and bool(first and last) and not re.search(_YEAR, found[0])
    before, after = query[: found.start()], query[found.end() :]
    return TimePhrase(
        found[0], f"{before} {after}".strip(), first, last, found["japanese"] or found["date"], lacks_year
    )


def explain(query: str) -> str:
    """Return a sentence on the days that a query was taken to ask about, or nothing."""
    phrase = find(query)
    if not phrase:
        return ""
    days = spans.describe(phrase.first, phrase.last) + (", or else in an earlier year" if phrase.lacks_year else "")
    return f"“{phrase.words}” was read as a date: {days}. Leave it out to search all times."


def _says_something(words: str) -> bool:
    return not set(terms(words)) <= set(terms(" ".join([_ANYTHING, *_TYPES])))


def _means_currently(words: str, query: str) -> bool:
    """Return True for "today" as in "how does login work today"."""
    is_now = re.search(r"(?i)today|this", words) is not None
    return is_now and re.search(_ABOUT_THE_PRESENT, query) is not None and not re.search(_ABOUT_THE_PAST, query)


def _span(found: re.Match[str]) -> tuple[str, str]:
    first, last = spans.read(found["japanese"] or found["date"])
    lead = _LEAD_OF.get(found["postposition"]) or (found["lead"] or "").lower()
    if other_day := found["first_day"] or found["end_day"]:
        other = spans.read(re.sub(_DAY, other_day, found["date"], count=1))
        return min(first, other.first), max(last, other.last)
    if found["end"]:
        end = spans.read(found["end"])
        if not found["link"].lower().endswith("before"):
            return min(first, end.first), max(last, end.last)
        return _shifted(last, 1) if lead == "after" else first, _shifted(end.first, -1)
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
