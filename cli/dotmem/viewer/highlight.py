"""Where a query's words are in a text, by the same rules that the index matches them."""

import re
from collections.abc import Iterator, Sequence

from dotmem.cache.index.terms import shorten, terms
from dotmem.notes.passage import Passage
from dotmem.text import one_line

MIN_PART = 4  # letters of a word that is marked within another
Span = tuple[int, int]


class Highlighter:
    def __init__(self, query: str) -> None:
        self.wanted = frozenset(terms(shorten(query)))

    def spans(self, text: str) -> list[Span]:
        """Return where the matches are, in order, and none touching another."""
        if not self.wanted:
            return []
        merged: list[Span] = []
        for start, end in sorted(self._matches(text)):
            if merged and start <= merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return merged

    def _matches(self, text: str) -> Iterator[Span]:
        for word in re.finditer(r"[^\W_]+", text):
            own = set(terms(word[0]))
            if not (hits := own & self.wanted):
                if any(len(term) >= MIN_PART and term in each for term in self.wanted for each in own):
                    yield word.span()
                continue
            if own == hits:
                yield word.span()
                continue
            # A camelCase name, or a sentence in a script without spaces, has several terms: mark just those asked for.
            parts = {hit for hit in hits if len(hit) > 1} or hits
            inner = [found.span() for part in parts for found in re.finditer(re.escape(part), word[0], re.IGNORECASE)]
            yield from [(word.start() + start, word.start() + end) for start, end in inner] or [word.span()]

    def best(self, passages: Sequence[Passage]) -> Passage:
        """Return the passage that has the most of the query's terms, or else the first."""
        return max(passages, key=lambda passage: len(self.wanted.intersection(terms(passage.body))))

    def excerpt(self, body: str, width: int = 220) -> str:
        """Return the line with the most matches, from a little before the first. Empty if no line has one."""
        lines = [line.strip(" -*>") for line in body[:10_000].splitlines() if not line.startswith("#")]
        best = max(
            lines, key=lambda line: (len(self.wanted.intersection(terms(line))), bool(self.spans(line))), default=""
        )
        if not (spans := self.spans(best)):
            return ""
        if spans[0][1] < width // 2:
            return one_line(best, width)
        start = max(spans[0][0] - width // 5, 0)
        return "…" + one_line(best[best.find(" ", start, spans[0][0]) + 1 or start :], width)
