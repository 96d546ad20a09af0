"""Whether the index holds an answer at all, and where the answers end. Ranking alone always puts something first.

The evidence for a document is its cosine, its coverage (the share of the query's terms that it has, by idf), and the
query's familiarity (the share that any document has). The evidence must beat the noise floor, which is what the best
of the unrelated documents would reach. The best of n lies about sqrt(2 ln n) standard deviations above the mean, so
the floor rises with the size of the index. The standard deviation is measured on the model, but is never less than
unrelated sentences reach with any model, by the words that they happen to share.
"""

from math import log, sqrt

import numpy as np

from dotmem.cache.index import bm25
from dotmem.cache.index.segment import Mask, Scores
from dotmem.cache.index.signals import Signals

COVERAGE_TERMS = 8  # a long query, such as a stack trace, is fully covered by the idf of this many of its rarest terms
SUFFICIENT_COVERAGE = 0.55  # makes a document relevant with no other evidence
COVERAGE_WEIGHT = 0.25  # what full coverage, or full familiarity, adds to a cosine
MARGIN = 1.17  # a convincing document has this multiple of the noise floor
KEYWORD_DEVIATION = 0.155  # stands in for the model's where there is none, or it does not know the query's words
MIN_DEVIATION = 0.11  # found on unrelated questions, with a model whose tokens are hardly alike at all
SUBJECT_WEIGHT = 1.6  # the `tf_weight` of a term in a title, or of one that is repeated
SUBJECT_DOCUMENTS = 5  # that must be about some words for these to be one of the index's subjects
# Once any document convinces, others are shown if they share a query term and reach this share of the noise floor.
RELATED_SHARE = 0.5
MIN_SCORE_SHARE = 0.3  # of the best score
GRAM_SHARE = 0.5  # without spaces, each character is counted by itself and again in pairs
GRAMS_IN_WORD = 3  # two characters, and their pair
TYPICAL_COSINE = 0.5  # of a document that matches well; stands in where the model has nothing to say


def is_relevant(
    signals: Signals, term_weights: Scores, meaning: Scores, scores: Scores, searched: int, leniency: float
) -> Mask:
    """Return which candidates to show. That is none, unless one beats the noise floor or nearly has every word."""
    idf = signals.idf
    if not len(idf):
        return np.zeros(len(scores), bool)
    coverage = idf @ (term_weights > 0) / np.sort(idf)[-COVERAGE_TERMS:].sum()
    familiarity = np.average(signals.is_indexed, weights=idf)
    deviations = sqrt(2 * log(searched + 2))

    covered = coverage >= SUFFICIENT_COVERAGE
    convincing = covered.copy()
    related = np.zeros(len(scores), bool)
    if signals.embedder:
        noise_floor = deviations * max(signals.embedder.deviation, MIN_DEVIATION)
        evidence = meaning + COVERAGE_WEIGHT * coverage
        convincing |= evidence + COVERAGE_WEIGHT * familiarity >= (MARGIN - leniency) * noise_floor
        related |= evidence >= np.where(coverage > 0, RELATED_SHARE * noise_floor, noise_floor)
    if not _model_knows_query(signals):
        convincing |= coverage + familiarity / 2 >= deviations * KEYWORD_DEVIATION
        related |= coverage > 0
    related &= convincing.any() & (scores >= MIN_SCORE_SHARE * scores.max())
    shown = np.asarray(related | covered)
    return shown if shown.any() else _lack_only_stray_words(signals, term_weights)


def _lack_only_stray_words(signals: Signals, term_weights: Scores) -> Mask:
    """Return which candidates have all of the query but one word, so that one more word does not empty a search.

    Two words are forgiven if no document has them, and several are about the rest. Forgiving any two would answer most
    short questions on other subjects.
    """
    has_term = term_weights > 0
    share = np.where(signals.is_gram, 1, GRAMS_IN_WORD)  # of each term, in thirds of a word
    has_word = share @ has_term >= GRAMS_IN_WORD
    lacks_one = has_word & (share @ ~has_term <= GRAMS_IN_WORD)
    are_about_rest = has_word & (term_weights[signals.is_indexed] >= SUBJECT_WEIGHT).all(axis=0)
    if share[~signals.is_indexed].sum() <= 2 * GRAMS_IN_WORD and are_about_rest.sum() >= SUBJECT_DOCUMENTS:
        return np.asarray(lacks_one | are_about_rest)
    return np.asarray(lacks_one)


def confidence(signals: Signals, term_weights: Scores, meaning: Scores, size: int) -> Scores:
    """Return how plainly each candidate is about the query, on a scale that holds for any query and size of index.

    It is the BM25 score, in units of the index's rarest term, times the share of the query's terms that the document
    has, times one plus the cosine. A long query shares many terms with some document by chance, but not a large share
    of them. One shared term counts for nothing.
    """
    shared = np.count_nonzero(term_weights, axis=0)
    if not shared.any():
        return np.zeros(len(shared))
    idf = np.where(signals.is_gram, GRAM_SHARE, 1) * signals.idf
    keywords = idf @ term_weights / bm25.smoothed_idf(1, size)
    cosine = meaning if _model_knows_query(signals) else TYPICAL_COSINE
    return np.where(shared > 1, keywords * shared / signals.query_length * (1 + cosine), 0)


def _model_knows_query(signals: Signals) -> bool:
    """Return True if there is a model, and it has vectors for at least half of the query, by idf."""
    return bool(np.average(signals.vectors.any(axis=1), weights=signals.idf) >= 0.5)
