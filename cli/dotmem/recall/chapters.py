"""Chooses the chapters that a model is shown whole. It needs no index, so it also sees edits that are not committed."""

from collections import Counter
from collections.abc import Sequence
from math import log, sqrt

from dotmem.cache.index.terms import terms
from dotmem.notes.chapter import Chapter

ROOM = 5_000  # bytes of lines. The nearest chapter is shown even if it is longer.
LIMIT = 3
SHARE = 0.6  # of the nearest chapter's score, which another needs
MIN_SHARED = 3  # terms
TITLE_WEIGHT = 3


def related(chapters: Sequence[Chapter], text: str, room: int = ROOM) -> list[Chapter]:
    """Return the chapters that share most with a text, nearest first."""
    said = Counter(terms(text))
    held = {each: Counter(_terms(each)) for each in chapters}
    holders = Counter(term for counts in held.values() for term in counts)
    scores = {}
    for chapter, counts in held.items():
        weights = {term: log(1 + count) * log(1 + len(held) / holders[term]) for term, count in counts.items()}
        shared = [weight * log(1 + said[term]) for term, weight in weights.items() if term in said]
        if len(shared) >= MIN_SHARED:
            scores[chapter] = sum(shared) / sqrt(sum(weight**2 for weight in weights.values()))
    chosen: list[Chapter] = []
    for chapter in sorted(scores, key=lambda each: -scores[each])[:LIMIT]:
        size = sum(len(line.text.encode()) for line in chapter.lines)
        if not chosen or (size <= room and scores[chapter] >= SHARE * scores[chosen[0]]):
            chosen.append(chapter)
            room -= size
    return chosen


def _terms(chapter: Chapter) -> list[str]:
    about = terms(f"{chapter.title} {chapter.read_when}")
    return [*about * TITLE_WEIGHT, *terms("\n".join(line.text for line in chapter.lines))]
