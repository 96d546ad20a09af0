"""Whether the store holds an answer at all, and where the answers end. Some note always ranks first.

The evidence for a note is its cosine, its coverage (the share of the query's words that it has, by importance), and
the query's familiarity (the share that any note has). The best of n unrelated notes lies about sqrt(2 ln n)
deviations above the mean, so the bar rises with the store. The size of a deviation is measured on the model.
"""

from math import log, sqrt

import numpy as np

from dotmem.cache.index.signals import Signals
from dotmem.cache.index.snapshot import Mask, Scores

GIST = 8  # a long query, such as a stack trace, is covered by as much as its rarest terms weigh
MOST = 0.55  # coverage that is enough by itself
WORDS_AS_MEANING = 0.25  # what full coverage, or full familiarity, adds to a cosine
MARGIN = 1.17  # over chance
KEYWORD_DEVIATION = 0.155  # stands in for the model's where there is none, or it does not know the query's words
RELATED = 0.5  # of chance: enough to be listed, for a note that shares a word, once some note has convinced
TAIL = 0.3  # of the best score


def judge(signals: Signals, has: Mask, meaning: Scores, scores: Scores, searched: int) -> Mask:
    """Which candidates to show: none, unless one of them matches better than chance would."""
    importance = signals.importance
    if not len(importance):
        return np.zeros(len(scores), bool)
    coverage = importance @ has / np.sort(importance)[-GIST:].sum()
    familiarity = np.average(signals.known, weights=importance)
    chance = sqrt(2 * log(searched + 2))

    convincing = coverage >= MOST
    related = np.zeros(len(scores), bool)
    if signals.embedder:
        evidence, bar = meaning + WORDS_AS_MEANING * coverage, chance * signals.embedder.deviation
        convincing |= evidence + WORDS_AS_MEANING * familiarity >= MARGIN * bar
        related |= evidence >= np.where(coverage > 0, RELATED * bar, bar)
    if np.average(signals.vectors.any(axis=1), weights=importance) < 0.5:
        convincing |= coverage + familiarity / 2 >= chance * KEYWORD_DEVIATION
        related |= coverage > 0
    related &= convincing.any() & (scores >= TAIL * scores.max())
    return np.asarray(related | (coverage >= MOST))
