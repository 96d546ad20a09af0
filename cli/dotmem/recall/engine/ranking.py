"""How notes are scored against a query."""

from collections.abc import Collection

import numpy as np

from dotmem.recall.engine import bm25
from dotmem.recall.engine.document import Fetch, Match
from dotmem.recall.engine.embedding import Embedder
from dotmem.recall.engine.snapshot import Snapshot
from dotmem.recall.engine.terms import shorten, stems, words


def rank(
    index: Snapshot, embedder: Embedder | None, text: str, fetch: Fetch, allowed: Collection[int] | None, limit: int
) -> list[Match]:
    content = words(shorten(text))
    keywords, covered, total = np.zeros(len(index.keys)), np.zeros(len(index.keys)), 1e-9
    for term in dict.fromkeys(stems(content)):
        rows, counts = index.postings(term)
        rarity = bm25.rarity(len(rows), index.size)
        keywords[rows] += rarity * bm25.strength(counts, index.lengths[rows] / index.mean_length)
        covered[rows] += rarity
        total += rarity
    signals = {"keywords": keywords / max(keywords.max(), 1e-9)}
    relevant = covered / total > 0.2
    if embedder:
        signals["meaning"] = np.maximum(index.cosines(embedder.text(content)), 0).astype(float)
        relevant |= signals["meaning"] > 0.5
    relevant &= index.live
    if allowed is not None:
        relevant &= np.isin(index.keys, np.fromiter(allowed, np.int64, len(allowed)))
    rows = np.flatnonzero(relevant)
    scores = np.sum(list(signals.values()), axis=0)
    best = rows[np.lexsort((-index.created[rows], -scores[rows]))][:limit]
    return [
        Match(int(index.keys[row]), float(scores[row]), {name: float(part[row]) for name, part in signals.items()})
        for row in best
    ]
