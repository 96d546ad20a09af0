"""Ranks groups of documents, such as the passages of one episode, by how plainly each is about a text.

A search is given a few chosen words. Here the text is whatever was just said, and may run to pages. So a group's
strength is its BM25 score divided by the length of the text's own vector of term weights, which puts short and long
texts on one scale. The middling group is unrelated to the text, and shows what chance gives. So the model's cosine
counts only by how far it beats that group's, which holds for any model, whatever it gives to unrelated text.
"""

from math import log
from typing import NamedTuple

import numpy as np

from dotmem.cache.index.document import GroupMatch
from dotmem.cache.index.embedding import Embedder, unit
from dotmem.cache.index.query import Query, parse
from dotmem.cache.index.segment import Rows, Scores
from dotmem.cache.index.snapshot import Snapshot

TERM_LIMIT = 60  # the weightiest terms that count
K1 = 1.2
B = 0.5
# A small index says little of which words are common, or of how long a group usually is. So it is taken to hold some
# unrelated groups besides, and at least so many in all.
PRIOR_GROUPS = 10
MIN_SIZE = 40
USUAL_LENGTH = 500  # terms
BY_SHARED_TERMS = (1, 2, 4), (0, 0.75, 1)  # what a match counts for with so few terms in common
CHANCE_SHARE = 0.5  # of the middling group's score, which is taken off every score
USUAL_LEAD = 0.3  # of a related group's cosine over the middling one's; it stands in where that cannot be measured
MIN_GROUPS = 5  # for a middling one


class _Term(NamedTuple):
    text: str
    rows: Rows
    frequencies: Scores  # in each of the rows
    idf: float
    weight: float


def rank(index: Snapshot, embedder: Embedder | None, keys: range, text: str, limit: int) -> list[GroupMatch]:
    """Return the groups that share most with a text, the strongest first. Only those with `keys` are compared."""
    grouped = index.live & (index.groups > 0) & (index.keys >= keys.start) & (index.keys < keys.stop)
    names, of_grouped = np.unique(index.groups[grouped], return_inverse=True)
    size = len(names)
    if not size:
        return []
    group_of = np.full(len(index.keys), -1)
    group_of[grouped] = of_grouped
    query = parse(text)
    terms = _weightiest(index, query, group_of, size)
    if not any(len(term.rows) for term in terms):
        return []

    lengths = np.bincount(of_grouped, index.lengths[grouped], size)
    padding = max(MIN_SIZE - PRIOR_GROUPS - size, 0)
    mean_length = (lengths.sum() + padding * USUAL_LENGTH) / (size + padding)
    saturation = K1 * (1 - B + B * lengths / max(mean_length, 1))
    scores, shared, row_scores = np.zeros(size), np.zeros(size), np.zeros(len(index.keys))
    for term in terms:
        frequencies = np.bincount(group_of[term.rows], term.frequencies, size)
        scores += term.weight * term.idf * frequencies / (frequencies + saturation)
        shared += frequencies > 0
        row_scores[term.rows] += term.weight * term.idf * term.frequencies / (term.frequencies + K1)
    scale = np.linalg.norm([term.weight for term in terms]) * _idf(0, size)
    if size >= MIN_GROUPS:  # A long text shares something with every group.
        scores -= CHANCE_SHARE * np.sort(scores)[size // 2]
    strengths = scores / max(float(scale), 1e-9) * np.interp(shared, *BY_SHARED_TERMS)
    strengths *= 1 - USUAL_LEAD + _leads(index, embedder, query, terms, group_of, size)

    weights = {term.text: term.weight for term in terms if len(term.rows)}
    matches = []
    for group in np.argsort(-strengths, kind="stable")[:limit].tolist():
        if strengths[group] > 0:
            rows = np.flatnonzero(group_of == group)
            by_key = dict(zip(index.keys[rows].tolist(), row_scores[rows].tolist(), strict=True))
            matches.append(GroupMatch(by_key, strengths.item(group), weights))
    return matches


def _idf(groups_with_term: int, groups: int) -> float:
    return log((max(groups + PRIOR_GROUPS, MIN_SIZE) + 1) / (groups_with_term + 1))


def _weightiest(index: Snapshot, query: Query, group_of: Rows, size: int) -> list[_Term]:
    """Return the terms that count. Those that no group has are among them, and weaken every match."""
    terms = []
    for text, count in query.counts.items():
        rows, frequencies = index.postings(text)
        in_group = group_of[rows] >= 0
        rows = rows[in_group]
        idf = _idf(int(np.count_nonzero(np.bincount(group_of[rows], minlength=size))), size)
        terms.append(_Term(text, rows, frequencies[in_group], idf, idf * (1 + log(count))))
    known = sorted((term.weight for term in terms if len(term.rows)), reverse=True)
    lightest = known[TERM_LIMIT - 1] if len(known) > TERM_LIMIT else 0
    return [term for term in terms if term.weight >= lightest]


def _leads(
    index: Snapshot, embedder: Embedder | None, query: Query, terms: list[_Term], group_of: Rows, size: int
) -> Scores:
    """Return how far each group's best cosine is along the way from the middling group's to 1."""
    if not (embedder and terms) or size < MIN_GROUPS:
        return np.full(size, USUAL_LEAD)
    vectors = embedder.words([query.spelling[term.text] for term in terms])
    if np.mean(vectors.any(axis=1)) < 0.5:  # The model does not know the language.
        return np.full(size, USUAL_LEAD)
    grouped = group_of >= 0
    cosines = index.cosines(unit(np.sqrt([term.weight for term in terms], dtype=np.float32) @ vectors), grouped)
    best = np.full(size, -1.0)
    np.maximum.at(best, group_of[grouped], cosines[grouped].astype(float))
    middling = np.sort(best)[size // 2]
    return np.asarray(np.clip((best - middling) / max(1 - middling, 1e-9), -USUAL_LEAD, 1))
