"""How notes are scored against a query. A score is the weighted sum of these signals:

keywords  BM25, as a share of the best note's
meaning   the cosine between the query and the note as wholes
date      the note is from the month or year that the query names
words     how much of the query the note has, word by word, counting near synonyms
phrase    the note has what the query quotes
moment    a better match was written within minutes of it, so most likely in the same piece of work

The first three are cheap enough for every note. They pick the candidates that get the rest.
"""

from collections.abc import Collection

import numpy as np

from dotmem.cache.index import relevance
from dotmem.cache.index.document import Fetch, Match
from dotmem.cache.index.embedding import Embedder
from dotmem.cache.index.query import parse
from dotmem.cache.index.signals import Signals, moment
from dotmem.cache.index.snapshot import Mask, Rows, Scores, Snapshot

WEIGHTS = {"keywords": 1.0, "meaning": 1.2, "date": 1.0, "words": 0.7, "phrase": 0.1, "moment": 0.4}
CANDIDATES = 60
PHRASE_READ_LIMIT = 2_000  # notes read in search of an exact phrase, besides as many as are asked for


def rank(
    index: Snapshot, embedder: Embedder | None, text: str, fetch: Fetch, allowed: Collection[int] | None, limit: int
) -> list[Match]:
    query = parse(text)
    eligible = index.live if allowed is None else index.among(allowed)
    signals = Signals(index, embedder, query)
    parts = {"keywords": signals.keywords(eligible), "meaning": signals.meaning(), "date": signals.date()}
    rough, wanted = _total(parts), max(limit, CANDIDATES)
    if query.exact:
        rows = _best(index, rough, eligible, PHRASE_READ_LIMIT + limit)
        rows = signals.with_every_phrase(rows, fetch, wanted)
    else:
        rows = _best(index, rough, eligible & (rough > 0), wanted)
    if not len(rows):
        return []

    has = signals.has(rows)
    parts = {name: values[rows] for name, values in parts.items()}
    parts["words"] = signals.words(rows, has)
    parts["phrase"] = np.ones(len(rows)) if query.exact else signals.phrase(rows, has, fetch)
    if not query.exact:
        keep = relevance.judge(signals, has, parts["meaning"], _total(parts), int(eligible.sum()))
        rows, parts = rows[keep], {name: values[keep] for name, values in parts.items()}
    parts["moment"] = moment(index.created[rows], _total(parts))

    scores = _total(parts)
    table = zip(*((WEIGHTS[name] * values).tolist() for name, values in parts.items()), strict=True)
    shares = [{name: value for name, value in zip(parts, row, strict=True) if value} for row in table]
    order = _order(index, rows, scores)[:limit].tolist()
    return [Match(int(index.keys[rows[at]]), float(scores[at]), shares[at]) for at in order]


def _total(parts: dict[str, Scores]) -> Scores:
    return np.asarray(sum(WEIGHTS[name] * values for name, values in parts.items()))


def _best(index: Snapshot, scores: Scores, eligible: Mask, count: int) -> Rows:
    rows = np.flatnonzero(eligible)
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[_order(index, rows, scores[rows])[:count]]


def _order(index: Snapshot, rows: Rows, scores: Scores) -> Rows:
    """Best first. Scores that differ only by rounding error are ties, and recent notes win those."""
    return np.lexsort((-index.keys[rows], -index.created[rows], -scores.round(5)))
