"""The signals that `ranking` adds up. All lie between 0 and 1, except `time_proximity`."""

from bisect import insort
from typing import NamedTuple

import numpy as np

from dotmem.cache.index import bm25, forms, pairs
from dotmem.cache.index.document import Fetch
from dotmem.cache.index.embedding import Embedder, unit
from dotmem.cache.index.query import Query
from dotmem.cache.index.segment import Mask, Rows, Scores
from dotmem.cache.index.snapshot import Snapshot
from dotmem.cache.index.terms import is_gram

NEIGHBOUR_SECONDS = 600  # documents written this close together are neighbours
MAX_NEIGHBOURS = 100  # the best candidates that can raise their neighbours' scores
BATCH_SIZE = 100  # documents that are fetched, or compared word by word, together
MIN_KEYWORD_SCALE = 0.5  # of the score of a document that has each term once


class Term(NamedTuple):
    """A term of the query, with its postings."""

    text: str
    rows: Rows
    frequencies: Scores
    forms: tuple[str, ...] = ()  # the other terms that count as this one
    own_rows: int = 0  # how many documents have the term itself, if it has such forms

    @property
    def document_frequency(self) -> int:
        """A rare word stays rare, however common its other forms are."""
        return self.own_rows or len(self.rows)


class Signals:
    """The signals of one query against one snapshot."""

    def __init__(
        self, index: Snapshot, embedder: Embedder | None, query: Query, term_limit: int, other_forms: bool
    ) -> None:
        self._index = index
        self._query = query
        self.embedder = embedder
        self.query_length = len(query.counts)  # distinct terms, with those that do not count
        self._terms = _rarest_terms(index, query, term_limit)
        if other_forms:
            self._terms = [_with_forms(index, query, term) for term in self._terms]
        # Each of these has an item for each term.
        self.idf = np.array([bm25.smoothed_idf(term.document_frequency, index.size) for term in self._terms])
        self.is_gram = np.array([is_gram(term.text) for term in self._terms], bool)
        self.is_indexed = np.array([len(term.rows) > 0 for term in self._terms], bool)
        if embedder:
            self.vectors = embedder.words([query.spelling[term.text] for term in self._terms])
        else:
            self.vectors = np.zeros((len(self._terms), 0), np.float32)

    def idf_by_term(self) -> dict[str, float]:
        weighted = list(zip(self._terms, self.idf.tolist(), strict=True))
        return {form: idf for term, idf in weighted for form in term.forms} | {term.text: idf for term, idf in weighted}

    def keywords(self, eligible: Mask) -> Scores:
        """Return every row's BM25 score, as a share of the best eligible row's."""
        index = self._index
        scores = np.zeros(len(index.keys))
        total_weight = 0.0
        for term in self._terms:
            weight = bm25.idf(term.document_frequency, index.size) * self._query.counts[term.text] ** 0.5
            scores[term.rows] += weight * bm25.tf_weight(term.frequencies, index.lengths[term.rows] / index.mean_length)
            total_weight += weight
        # When even the best document shares only a stray word, it must not outrank a paraphrase.
        scale = scores.max(where=eligible, initial=MIN_KEYWORD_SCALE * total_weight + 1e-9)
        return scores / float(scale)

    def meaning(self, eligible: Mask) -> Scores:
        """Return the cosine between the query and each eligible row."""
        if not self.vectors.any():
            return np.zeros(len(self._index.keys))
        query_vector = unit(np.sqrt(self.idf, dtype=np.float32) @ self.vectors)
        return np.maximum(self._index.cosines(query_vector, eligible), 0, dtype=float)

    def term_weights(self, rows: Rows) -> Scores:
        """Return the `tf_weight` of each term (a row of the result) in each document (a column), 0 if absent."""
        frequencies = np.zeros((len(self._terms), len(rows)))
        for place, term in enumerate(self._terms):
            if len(term.rows):
                nearest = np.minimum(term.rows.searchsorted(rows), len(term.rows) - 1)
                frequencies[place] = np.where(term.rows[nearest] == rows, term.frequencies[nearest], 0)
        return bm25.tf_weight(frequencies, self._index.lengths[rows] / self._index.mean_length)

    def words(self, rows: Rows, has_term: Mask) -> Scores:
        """Return the share of the query's terms, by idf, that each document has. A near synonym counts in part."""
        found = has_term.astype(float)
        if self.embedder and self.vectors.any():
            same_word = (1 + self.embedder.noise) / 2  # a cosine halfway from noise to identity counts in full
            for start in range(0, len(rows), BATCH_SIZE):
                batch = slice(start, start + BATCH_SIZE)
                tokens = [self._index.tokens(row) for row in rows[batch].tolist()]
                cosines = self.embedder.nearest(self.vectors, tokens)
                found[:, batch] += np.maximum(cosines, 0) / same_word
        return np.asarray(self.idf @ np.minimum(found, 1) / max(self.idf.sum(), 1e-9))

    def pairs(self, rows: Rows) -> Scores:
        """Return the share of the query's pairs of adjacent terms that each document has."""
        asked = pairs.hashes(self._query.terms)
        is_asked = np.zeros(1 << 16, bool)
        is_asked[asked] = True
        return np.asarray(is_asked[self._index.pairs(rows)].sum(axis=1) / max(len(asked), 1))

    def phrase(self, rows: Rows, has_term: Mask, fetch: Fetch) -> Scores:
        """Return the share of the quoted phrases that each document has."""
        phrases = self._query.phrases
        if not phrases:
            return np.zeros(len(rows))
        # Only a document with all the terms of some phrase is worth reading.
        worth_reading = np.zeros(len(rows), bool)
        for phrase in phrases:
            needed = np.array([term.text in phrase.terms for term in self._terms], bool)
            worth_reading |= has_term[needed].all(axis=0)
        keys = self._index.keys[rows]
        counts = {document.key: self._query.count_phrases(document) for document in fetch(keys[worth_reading].tolist())}
        return np.array([counts.get(key, 0) / len(phrases) for key in keys.tolist()])

    def with_every_phrase(self, rows: Rows, fetch: Fetch, limit: int) -> Rows:
        """Return the first rows that have all the quoted phrases. Documents are read only until there are enough."""
        found = rows[:0]
        for start in range(0, len(rows), BATCH_SIZE):
            batch = rows[start : start + BATCH_SIZE]
            shares = self.phrase(batch, self.term_weights(batch) > 0, fetch)
            found = np.append(found, batch[shares == 1])
            if len(found) >= limit:
                break
        return found


def time_proximity(created: Scores, scores: Scores) -> Scores:
    """Return how far each candidate's score is behind that of the best one written at about the same time."""
    is_neighbour = np.abs(created[:, None] - created[:MAX_NEIGHBOURS]) <= NEIGHBOUR_SECONDS
    best: Scores = np.where(is_neighbour, scores[:MAX_NEIGHBOURS], 0).max(axis=1, initial=0)
    return np.maximum(best - scores, 0)


def _with_forms(index: Snapshot, query: Query, term: Term) -> Term:
    """Return a term whose postings take in those of its other forms, which count for less."""
    found = []
    for form in forms.find(index, query, term.text, is_indexed=bool(len(term.rows))):
        rows, frequencies = index.postings(form.term)
        counted = np.ones(len(rows), bool) if form.in_english else ~index.is_english[rows]
        if counted.any():
            found.append(Term(form.term, rows[counted], frequencies[counted] * forms.WEIGHT))
        if len(found) == forms.LIMIT:
            break
    if not found:
        return term
    rows, places = np.unique(np.concatenate([each.rows for each in (term, *found)]), return_inverse=True)
    summed = np.bincount(places, np.concatenate([each.frequencies for each in (term, *found)]))
    return Term(term.text, rows, summed.astype(np.float64), tuple(each.text for each in found), len(term.rows))


def _rarest_terms(index: Snapshot, query: Query, limit: int) -> list[Term]:
    """Return the query's terms that count: the rarest that are in the index, and then those that are not."""
    # Common terms take the longest to read, so a long query's are left unread once they cannot be among the rarest.
    at_least = dict.fromkeys(query.counts, 0)
    if len(at_least) > limit:
        at_least = {text: index.min_document_frequency(text) for text in query.counts}
    read = {}
    frequencies: list[int] = []
    for text in sorted(at_least, key=at_least.__getitem__):
        if len(frequencies) >= limit and at_least[text] > frequencies[limit - 1]:
            break
        read[text] = Term(text, *index.postings(text))
        if len(read[text].rows):
            insort(frequencies, len(read[text].rows))

    terms = [read[text] for text in query.counts if text in read]
    indexed = sorted((term for term in terms if len(term.rows)), key=lambda term: len(term.rows))
    missing = [term for term in terms if not len(term.rows)]
    return (indexed + missing)[:limit]
