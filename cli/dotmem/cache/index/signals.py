"""Each signal that `ranking` adds up. All lie between 0 and 1, except `moment`."""

from typing import NamedTuple

import numpy as np

from dotmem.cache.index import bm25
from dotmem.cache.index.document import Fetch
from dotmem.cache.index.embedding import Embedder, Floats, unit
from dotmem.cache.index.query import Query
from dotmem.cache.index.snapshot import Mask, Rows, Scores, Snapshot

TERM_LIMIT = 64  # the rarest terms of a query that count
MOMENT = 600  # seconds
LENDERS = 100
BATCH = 100
WEAK = 0.5  # of the score of a note that has each term once


class Term(NamedTuple):
    text: str
    rows: Rows
    frequencies: Floats


class Signals:
    """One query against one snapshot."""

    def __init__(self, index: Snapshot, embedder: Embedder | None, query: Query) -> None:
        self._index, self._query, self.embedder = index, query, embedder
        terms = [Term(term, *index.postings(term)) for term in query.counts]
        terms = [term for term in terms if len(term.rows) or term.text not in query.date_terms]
        self._terms = sorted(terms, key=lambda term: len(term.rows) or index.size + 1)[:TERM_LIMIT]
        self.importance = np.array([bm25.importance(len(term.rows), index.size) for term in self._terms])
        self.known = np.array([len(term.rows) > 0 for term in self._terms], bool)
        to_text = [query.spelling[term.text] for term in self._terms]
        self.vectors = embedder.words(to_text) if embedder else np.zeros((len(to_text), 0), np.float32)

    def keywords(self, eligible: Mask) -> Scores:
        index = self._index
        scores, ideal = np.zeros(len(index.keys)), 0.0
        for text, rows, frequencies in self._terms:
            weight = bm25.rarity(max(len(rows), 1), index.size) * self._query.counts[text] ** 0.5
            scores[rows] += weight * bm25.strength(frequencies, index.lengths[rows] / index.mean_length)
            ideal += weight
        # When even the best note shares only a stray word, it must not outrank a paraphrase.
        return scores / float(scores.max(where=eligible, initial=WEAK * ideal + 1e-9))

    def meaning(self) -> Scores:
        if not self.vectors.any():
            return np.zeros(len(self._index.keys))
        whole = unit(np.sqrt(self.importance, dtype=np.float32) @ self.vectors)
        return np.maximum(self._index.cosines(whole), 0, dtype=float)

    def date(self) -> Scores:
        months, years = self._query.months, self._query.years
        if not months and not years:
            return np.zeros(len(self._index.keys))
        year, month = np.divmod(self._index.created.astype("datetime64[s]").astype("datetime64[M]").astype(int), 12)
        return ((np.isin(month, months) | (not months)) & (np.isin(year + 1970, years) | (not years))).astype(float)

    def has(self, rows: Rows) -> Mask:
        """For each term (a row of the result) and each note (a column), whether the note has the term."""
        found = np.zeros((len(self._terms), len(rows)), bool)
        for at, term in enumerate(self._terms):
            if len(term.rows):
                found[at] = term.rows.take(term.rows.searchsorted(rows), mode="clip") == rows
        return found

    def words(self, rows: Rows, has: Mask) -> Scores:
        near = has.astype(float)
        if self.embedder and self.vectors.any():
            synonym = (1 + self.embedder.noise) / 2  # halfway from chance to identity counts as the same word
            for start in range(0, len(rows), BATCH):
                tokens = [self._index.tokens(row) for row in rows[start : start + BATCH].tolist()]
                near[:, start : start + BATCH] += np.maximum(self.embedder.nearest(self.vectors, tokens), 0) / synonym
        return np.asarray(self.importance @ np.minimum(near, 1) / max(self.importance.sum(), 1e-9))

    def phrase(self, rows: Rows, has: Mask, fetch: Fetch) -> Scores:
        """The share of the quoted phrases that each note has."""
        phrases, keys = self._query.phrases, self._index.keys[rows]
        if not phrases:
            return np.zeros(len(rows))
        needed = [[term.text in phrase.terms for term in self._terms] for phrase in phrases]
        possible = np.any([has[np.array(terms, bool)].all(axis=0) for terms in needed], axis=0)
        found = {note.key: self._query.phrases_in(note) for note in fetch(keys[possible].tolist())}
        return np.array([found.get(key, 0) / len(phrases) for key in keys.tolist()])

    def with_every_phrase(self, rows: Rows, fetch: Fetch, wanted: int) -> Rows:
        """The first rows that have all the quoted phrases. Notes are read only until there are enough."""
        found = rows[:0]
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            found = np.append(found, batch[self.phrase(batch, self.has(batch), fetch) == 1])
            if len(found) >= wanted:
                break
        return found


def moment(created: Scores, scores: Scores) -> Scores:
    """How far each note is behind the best one written at about the same time."""
    together = np.abs(created[:, None] - created[:LENDERS]) <= MOMENT
    best: Scores = np.where(together, scores[:LENDERS], 0).max(axis=1, initial=0)
    return np.maximum(best - scores, 0)
