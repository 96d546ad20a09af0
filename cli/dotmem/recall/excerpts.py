"""Choosing the sentences of a text that answer a query."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from dotmem.cache.index.terms import terms
from dotmem.notes.passages import SENTENCE
from dotmem.recall.paragraphs import GAP

NEIGHBOUR_SHARE = 0.4  # of a sentence's match, which passes to the sentences on either side, and so on
_LIST_NUMBER = re.compile(r"[#*\s]*\d+\.")


class Sentence(NamedTuple):
    """A sentence or a line."""

    text: str  # with single spaces
    terms: tuple[str, ...]

    @property
    def is_question(self) -> bool:
        return self.text.endswith(("?", "？"))

    @property
    def wording(self) -> str:
        """The text without its markdown, case and last stop, so that a quotation equals its source."""
        return self.text.replace("**", "").replace("`", "").lstrip("-*#> ").rstrip(".:。 ").casefold()

    def match(self, query: Mapping[str, float]) -> float:
        """Return the total weight of the query's terms that the sentence has."""
        return sum(query[term] for term in query.keys() & self.terms)


@lru_cache(maxsize=128)
def sentences(text: str) -> Sequence[Sentence]:
    """Return the text's sentences. Lines of mere layout, such as rules and code fences, are not among them."""
    texts: list[str] = []
    for found in SENTENCE.findall(text):
        words = " ".join(found.split())
        if re.fullmatch(r"```\w*|[-=_*|: ]+", words):
            continue
        if texts and _LIST_NUMBER.fullmatch(texts[-1]):
            texts[-1] += f" {words}"
        else:
            texts.append(words)
    return [Sentence(words, tuple(terms(words))) for words in texts]


def terms_of(some: Iterable[Sentence]) -> set[str]:
    return {term for sentence in some for term in sentence.terms}


def excerpt(whole: Sequence[Sentence], query: Mapping[str, float], size: float, skipped: Container[Sentence]) -> str:
    """Return the best sentences that fit in `size` bytes, in their order and on one line. There is at least one."""
    scores = _with_neighbours([sentence.match(query) for sentence in whole])
    chosen: set[int] = set()
    for place in sorted(range(len(whole)), key=lambda place: -scores[place]):
        length = len(whole[place].text.encode()) + 1
        if whole[place] not in skipped and (length <= size or not chosen):
            chosen.add(place)
            size -= length
    words: list[str] = []
    for place, sentence in enumerate(whole):
        if place in chosen:
            words.append(sentence.text)
        elif words[-1:] != [GAP]:
            words.append(GAP)
    return " ".join(words)


def _with_neighbours(matches: list[float]) -> list[float]:
    """Return the matches, each raised by those around it. The answer often stands next to the question's words."""
    scores = list(matches)
    places = range(len(matches))
    for direction in (places, reversed(places)):
        carried = 0.0
        for place in direction:
            scores[place] += carried
            carried = NEIGHBOUR_SHARE * (carried + matches[place])
    return scores
