"""Chooses what a model is shown of the handbook. It needs no index, so it also sees edits that are not committed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import log, sqrt
from typing import TypeVar

from dotmem.cache.catalog import Catalog
from dotmem.cache.index.terms import terms
from dotmem.notes.chapter import Chapter

ROOM = 4_000  # bytes of lines. The nearest chapter is shown even if it is longer.
LIMIT = 3
SHARE = 0.6  # of the nearest one's score, which another chapter needs
LINE_SHARE = 0.4
NEAREST_LINES = 5
MIN_SHARED = 3  # terms
TITLE_WEIGHT = 3

T = TypeVar("T")


def to_show(chapters: Sequence[Chapter], texts: Sequence[str]) -> list[Chapter]:
    """Return the chapters that are related to some texts, and then others cut down to the lines nearest to each text.

    A text may bear on a fact outside its own subject, and a line that is not shown can be neither heeded nor corrected.
    """
    whole = _related(chapters, "\n".join(texts))
    held = {line.id: terms(line.text) for chapter in chapters for line in chapter.lines}
    near = {name for text in texts for name in _nearest(held, text, LINE_SHARE)[:NEAREST_LINES]}
    others = [each for each in chapters if each not in whole and any(line.id in near for line in each.lines)]
    return [*whole, *(each.without(held.keys() - near) for each in others)]


def rests_on_a_person(catalog: Catalog, cites: Sequence[str]) -> bool:
    """Return True if a line tells what a person noted or pinned. No model may change such a line either."""
    return any(note.by_person or note.pinned for note in filter(None, map(catalog.get, cites)))


def _related(chapters: Sequence[Chapter], text: str) -> list[Chapter]:
    """Return the chapters that share most with a text, nearest first."""
    chosen: list[Chapter] = []
    room = ROOM
    for chapter in _nearest({each: _terms(each) for each in chapters}, text, SHARE)[:LIMIT]:
        size = sum(len(line.text.encode()) for line in chapter.lines)
        if not chosen or size <= room:
            chosen.append(chapter)
            room -= size
    return chosen


def _nearest(held: Mapping[T, list[str]], text: str, share: float) -> list[T]:
    """Return those whose terms are nearest to a text, by the cosine of their tf-idf weights."""
    said = Counter(terms(text))
    holders = Counter(term for each in held.values() for term in set(each))
    scores = {}
    for key, own in held.items():
        weights = {term: log(1 + count) * log(1 + len(held) / holders[term]) for term, count in Counter(own).items()}
        shared = [weight * log(1 + said[term]) for term, weight in weights.items() if term in said]
        if len(shared) >= MIN_SHARED:
            scores[key] = sum(shared) / sqrt(sum(weight**2 for weight in weights.values()))
    bar = share * max(scores.values(), default=0)
    return sorted((key for key in scores if scores[key] >= bar), key=lambda key: -scores[key])


def _terms(chapter: Chapter) -> list[str]:
    about = terms(f"{chapter.title} {chapter.read_when}")
    return [*about * TITLE_WEIGHT, *terms("\n".join(line.text for line in chapter.lines))]
