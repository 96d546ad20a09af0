"""How documents are scored against a query. A score is the weighted sum of these signals:

keywords        BM25, as a share of the best document's
meaning         the cosine between the query and the document as wholes
words           how much of the query the document has, word by word, counting near synonyms
pairs           the document has the query's words side by side
phrase          the document has what the query quotes
time_proximity  a better match was written within minutes of it, so most likely in the same piece of work

The first two are cheap enough to compute for every document. They pick the candidates that get the rest.
"""

from collections.abc import Collection

import numpy as np

from dotmem.cache.index import relevance
from dotmem.cache.index.document import Fetch, Match
from dotmem.cache.index.embedding import Embedder
from dotmem.cache.index.query import parse
from dotmem.cache.index.segment import Mask, Rows, Scores
from dotmem.cache.index.signals import Signals, time_proximity
from dotmem.cache.index.snapshot import Snapshot

WEIGHTS = {
    "keywords": 1.0,
    "meaning": 1.2,
    "words": 0.7,
    "pairs": 1.3,
    "phrase": 0.1,
    "time_proximity": 0.4,
}
MIN_CANDIDATES = 60
PHRASE_READ_LIMIT = 2_000  # documents read in search of an exact phrase, besides as many as are asked for


def rank(
    index: Snapshot,
    embedder: Embedder | None,
    text: str,
    fetch: Fetch,
    *,
    limit: int,
    term_limit: int,
    other_forms: bool,
    allowed: Collection[int] | None = None,
    wanted: Collection[int] | None = None,
    leniency: float = 0,
    min_confidence: float = 0,
) -> list[Match]:
    """Return the documents that bear on the text, best first.

    Only the `allowed` documents are searched. Of those, only the `wanted` are returned, but they are judged among all,
    so that asking for a few does not make the best of them look like an answer.
    """
    if not index.size or limit < 1:
        return []
    query = parse(text)
    eligible = index.live if allowed is None else index.among(allowed)
    is_wanted = eligible if wanted is None else eligible & index.among(wanted)
    signals = Signals(index, embedder, query, term_limit, other_forms)
    parts = {"keywords": signals.keywords(eligible), "meaning": signals.meaning(eligible)}
    first_scores = _total(parts)
    candidates = max(limit, MIN_CANDIDATES)
    if query.exact:
        rows = _best(index, first_scores, is_wanted, PHRASE_READ_LIMIT + limit)
        rows = signals.with_every_phrase(rows, fetch, candidates)
    else:
        rows = _best(index, first_scores, is_wanted & (first_scores > 0), candidates)
        if wanted is not None:
            rivals = _best(index, first_scores, eligible & (first_scores > 0), MIN_CANDIDATES)
            rows = np.concatenate([rows, rivals[~is_wanted[rivals]]])
    if not len(rows):
        return []

    term_weights = signals.term_weights(rows)
    has_term = term_weights > 0
    searched = int(eligible.sum())
    parts = _select(parts, rows)
    confidence = relevance.confidence(signals, term_weights, parts["meaning"], index.size)
    if confidence.max() < min_confidence:
        return []
    parts["words"] = signals.words(rows, has_term)
    parts["pairs"] = signals.pairs(rows)
    if query.exact:
        parts["phrase"] = np.ones(len(rows))
    else:
        parts["phrase"] = signals.phrase(rows, has_term, fetch)
        keep = relevance.is_relevant(signals, term_weights, parts["meaning"], _total(parts), searched, leniency)
        keep &= is_wanted[rows]
        rows, confidence, parts = rows[keep], confidence[keep], _select(parts, keep)
    parts["time_proximity"] = time_proximity(index.created[rows], _total(parts))

    scores = _total(parts)
    idf = signals.idf_by_term()
    matches = []
    for place in _order(index, rows, scores)[:limit].tolist():
        shares = {name: WEIGHTS[name] * values.item(place) for name, values in parts.items() if values[place]}
        matches.append(Match(index.keys.item(rows[place]), scores.item(place), shares, confidence.item(place), idf))
    return [match for match in matches if match.confidence >= min_confidence]


def _total(parts: dict[str, Scores]) -> Scores:
    return np.asarray(sum(WEIGHTS[name] * values for name, values in parts.items()))


def _select(parts: dict[str, Scores], which: Rows | Mask) -> dict[str, Scores]:
    return {name: values[which] for name, values in parts.items()}


def _best(index: Snapshot, scores: Scores, eligible: Mask, limit: int) -> Rows:
    """Return the eligible rows that score highest, best first."""
    rows = np.flatnonzero(eligible)
    if len(rows) > limit:
        cutoff = np.partition(scores[rows], -limit)[-limit]
        rows = rows[scores[rows] >= cutoff]
    return rows[_order(index, rows, scores[rows])[:limit]]


def _order(index: Snapshot, rows: Rows, scores: Scores) -> Rows:
    """Return the places of the rows, best first. Scores that differ by rounding error tie, and the newest row wins."""
    return np.lexsort((-index.keys[rows], -index.created[rows], -scores.round(5)))
