"""Finds the words by which a question asks about a time, as in "what did we do last week".

`notes.spans` works out which days they mean. This only decides which words are a date at all, since in a query about
code most are not: `-march=native`, "this may fail", "port 2025", or the date in a pasted log line.
"""

import re
from typing import NamedTuple

from dotmem.cache.index.terms import terms
from dotmem.notes import spans

MAX_QUESTION = 300  # characters; more than that, or several lines, was pasted

_MONTH = "(?:january|february|march|april|may|june|july|august|september|october|november|december)"
_SHORT_MONTH = f"(?:{_MONTH}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?", r"20\d\d"
_NUMBER = r"(?:\d{1,3}|a|one|two|three|four|five|six|seven|eight|nine|ten)"
_UNIT = "(?:day|week|month|year)"
_ALWAYS = rf"""
    (?:the\ day\ before\ )?yesterday(?:\ (?:morning|afternoon|evening))? | today | last\ night
  | this\ (?:morning|afternoon|evening|week|month|year) | (?<!the\ )last\ (?:week|month|year|{_WEEKDAY}|{_MONTH})
  | (?:the\ )?(?:last|past)\ \d{{1,3}}\ (?:{_UNIT}|hour)s? | (?:the\ )?past\ (?:week|month|year)
  | {_NUMBER}\ {_UNIT}s?\ ago
  | {_MONTH}\ {_DAY}(?:,?\ ?{_YEAR})? | (?:{_DAY}\ )?{_SHORT_MONTH},?\ {_YEAR} | {_DAY}\ (?!may){_MONTH}"""
_AFTER_LEAD_IN = rf"{_SHORT_MONTH}\ {_DAY} | {_DAY}\ {_SHORT_MONTH} | {_MONTH} | {_WEEKDAY} | {_YEAR}(?:-\d\d){{0,2}}"
_JAPANESE = r"一昨日|昨日|今日|先週|今週|先月|今月|去年|今年|(?<![\d年])(?:20\d\d年)?1?\d月(?:\d\d?日)?"
_PHRASE = rf"""(?xi)
    (?<![\w.:/=-]) (?: (?P<lead>in|on|during|from|of|since|after|before|until|between)\ )?
    (?P<date> {_ALWAYS} | (?(lead)(?:{_AFTER_LEAD_IN})|(?!)) )
    (?: \ (?:and|to)\ (?P<end> {_ALWAYS} | {_AFTER_LEAD_IN} ) )? (?:['’]s)? (?![\w=(]|[./-]\w|\ \d+:)
  | (?P<japanese> {_JAPANESE} ) [のにはもで]*"""
_QUOTED = r"""(["`])[^"`]*\1|“[^”]*”|「[^」]*」"""
_ABOUT_THE_PRESENT = r"(?i)\b(?:does|is|are|should|can|will|(?<=how )do)\b"
_ABOUT_THE_PAST = r"(?i)\b(?:did|was|were|have|has|had|\w{3,}ed)\b"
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
    neighbours: tuple[str, ...]  # the words together with the one before them, and with the one after

    @property
    def has_subject(self) -> bool:
        """Whether the rest of the question asks for more than what happened."""
        return not set(terms(self.rest)) <= set(terms(" ".join([_ANYTHING, *_TYPES])))

    @property
    def types(self) -> tuple[str, ...]:
        """The types of note that a question with no subject asks for, if it is not all."""
        asked = set(terms(self.rest))
        return tuple(kind for words, kinds in _TYPES.items() if asked.intersection(terms(words)) for kind in kinds)


def find(query: str) -> TimePhrase | None:
    """Return the first words of a query that ask about a time, if it has any."""
    if len(query) > MAX_QUESTION or "\n" in query.strip():
        return None
    query = " ".join(query.split())
    found = re.search(_PHRASE, re.sub(_QUOTED, lambda quoted: "_" * len(quoted[0]), query))
    if not found or _means_currently(found[0], query):
        return None
    try:
        first, last = _span(found)
    except ValueError:
        return None
    before, after = query[: found.start()], query[found.end() :]
    pairs = [f"{word} {found[0]}" for word in before.split()[-1:] if terms(word)]
    pairs += [f"{found[0]} {word}" for word in after.split()[:1] if terms(word)]
    return TimePhrase(found[0], f"{before} {after}".strip(), first, last, tuple(pairs))


def explain(query: str) -> str:
    """Return a sentence on the days that a query was taken to ask about, or nothing."""
    phrase = find(query)
    if not phrase:
        return ""
    return f"“{phrase.words}” was read as a date: {spans.describe(phrase.first, phrase.last)}. In quotes it is text."


def _means_currently(words: str, query: str) -> bool:
    """Return True for "today" as in "how does login work today"."""
    is_now = re.search(r"(?i)today|this", words) is not None
    return is_now and re.search(_ABOUT_THE_PRESENT, query) is not None and not re.search(_ABOUT_THE_PAST, query)


def _span(found: re.Match[str]) -> tuple[str, str]:
    first, last = spans.read(found["japanese"] or found["date"])
    lead = (found["lead"] or "").lower()
    if found["end"]:
        end = spans.read(found["end"])
        return min(first, end.first), max(last, end.last)
    if lead == "before":
        return "", first
    if lead == "until":
        return "", last
    if lead == "after":
        return last, ""
    return first, "" if lead == "since" or first == last else last  # An age reaches up to now.
