"""What a query asks for. Double quotes are its only syntax, and one without a partner is just text."""

import re
from collections import Counter
from typing import NamedTuple

from dotmem.cache.index.document import Document
from dotmem.cache.index.terms import fold, shorten, stems, terms, without_grammar, words

PHRASE_LIMIT = 8

_QUOTED = re.compile(r'["“„「]([^"“”„「」\n]*)["”“」]')


class Phrase(NamedTuple):
    """Words in this order, whatever their case, accents and the punctuation between them."""

    terms: frozenset[str]
    pattern: re.Pattern[str]


class Query(NamedTuple):
    """A parsed query."""

    terms: list[str]  # in order
    counts: Counter[str]  # of each term
    spelling: dict[str, str]  # each term as it was written, for the model
    phrases: list[Phrase]
    exact: bool  # the phrases are what is asked for, rather than names within a sentence
    text: str

    def count_phrases(self, document: Document) -> int:
        """Return how many of the quoted phrases the document has."""
        parts = [fold(part).casefold() for part in (document.title, document.labels, document.body)]
        return sum(any(phrase.pattern.search(part) for part in parts) for phrase in self.phrases)


def parse(text: str) -> Query:
    text = shorten(text)
    content = without_grammar(words(text))
    stemmed = stems(content)
    quoted = [found for found in dict.fromkeys(_QUOTED.findall(text)) if re.search(r"[^\W_]", fold(found))]
    return Query(
        terms=terms(text),
        counts=Counter(stemmed),
        spelling=dict(zip(stemmed, content, strict=True)),
        phrases=[_phrase(found) for found in quoted[:PHRASE_LIMIT]],
        exact=bool(quoted) and _quotes_are_meant(_QUOTED.sub(" ", text)),
        text=text,
    )


def _quotes_are_meant(unquoted: str) -> bool:
    """Return True if at most two words stand beside the quotes. In a sentence or JSON, they just came with the text."""
    return len(unquoted.split()) <= 2 and not re.search(r"[:=(){}\[\]]", unquoted)


def _phrase(text: str) -> Phrase:
    """Return the phrase that a quoted text asks for."""
    pieces = re.findall(r"[^\W_]+", fold(text).casefold()) or [""]
    first, last = pieces[0], pieces[-1]
    rest = "".join(rf"[\W_]+{piece}" for piece in pieces[1:])
    # Only spaced scripts have edges to their words. A pattern that opens with plain letters is searched far faster.
    start = rf"(?<![a-z0-9]{first})" if first.isascii() else ""
    end = r"(?![a-z0-9])" if last.isascii() else ""
    return Phrase(frozenset(terms(" ".join(pieces))), re.compile(first + start + rest + end))
