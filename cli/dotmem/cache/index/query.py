"""What a query asks for. Double quotes are its only syntax, and one without a partner is just text."""

import re
from collections import Counter
from typing import NamedTuple

from dotmem.cache.index.document import Document
from dotmem.cache.index.terms import NOTE_LIMIT, fold, shorten, stems, terms, words

PHRASE_LIMIT = 8

_QUOTED = re.compile(r'["“„「]([^"“”„「」\n]*)["”“」]')
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_VERB_MAY = r"(?<!\bin )(?<!\bof )(?<!\d )may\b(?! \d)"
_MONTH = re.compile(rf"\b(?!{_VERB_MAY})({'|'.join(_MONTHS)})\b")
_YEAR = re.compile(r"(?<![\w.:/-])20\d\d\b")


class Phrase(NamedTuple):
    """Words in this order, whatever their case, accents and the punctuation between them."""

    terms: frozenset[str]
    pattern: re.Pattern[str]


class Query(NamedTuple):
    counts: Counter[str]  # of each term
    spelling: dict[str, str]  # each term as it was written, for the model
    phrases: list[Phrase]
    exact: bool  # the phrases are what is asked for, rather than names within a sentence
    months: list[int]  # from 0
    years: list[int]
    date_terms: frozenset[str]  # the words that name them, which a note need not have

    def phrases_in(self, note: Document) -> int:
        parts = [fold(part[:NOTE_LIMIT]).casefold() for part in (note.title, note.labels, note.body)]
        return sum(any(map(phrase.pattern.search, parts)) for phrase in self.phrases)


def parse(text: str) -> Query:
    text = shorten(text)
    content = words(text)
    stemmed = stems(content)
    quoted = [found for found in dict.fromkeys(_QUOTED.findall(text)) if re.search(r"[^\W_]", fold(found))]
    months, years = _MONTH.findall(text.lower()), _YEAR.findall(text)
    return Query(
        counts=Counter(stemmed),
        spelling=dict(zip(stemmed, content, strict=True)),
        phrases=[_phrase(found) for found in quoted[:PHRASE_LIMIT]],
        exact=bool(quoted) and _is_aside(_QUOTED.sub(" ", text)),
        months=[_MONTHS.index(month) for month in months],
        years=[int(year) for year in years],
        date_terms=frozenset(stems(months + years)),
    )


def _is_aside(unquoted: str) -> bool:
    """Beside a word or two, quotes are meant. In a sentence, an error or JSON, they just came with the text."""
    return len(unquoted.split()) <= 2 and not re.search(r"[:=(){}\[\]]", unquoted)


def _phrase(text: str) -> Phrase:
    pieces = re.findall(r"[^\W_]+", fold(text).casefold()) or [""]
    first, last = pieces[0], pieces[-1]
    rest = "".join(rf"[\W_]+{piece}" for piece in pieces[1:])
    # Only spaced scripts have edges to their words. A pattern that opens with plain letters is searched far faster.
    start = rf"(?<![a-z0-9]{first})" if first.isascii() else ""
    end = r"(?![a-z0-9])" if last.isascii() else ""
    return Phrase(frozenset(terms(" ".join(pieces))), re.compile(first + start + rest + end))
