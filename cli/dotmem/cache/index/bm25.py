"""The BM25 formula, which scores a document by the terms that it shares with a query."""

from math import log

from dotmem.cache.index.segment import Scores

K1 = 2.0
B = 0.95
PRIOR_DOCUMENTS = 50


def idf(document_frequency: int, documents: int) -> float:
    """Return a term's inverse document frequency. A term that no document has counts as one that a single one has."""
    having = max(document_frequency, 1)
    return log(1 + (documents - having + 0.5) / (having + 0.5))


def smoothed_idf(document_frequency: int, documents: int) -> float:
    """Return the idf that the term would have if the index also held some documents on other subjects.

    A small index says little about which words are common, and this keeps its idf from falling to nearly zero.
    """
    return idf(document_frequency, documents + PRIOR_DOCUMENTS)


def tf_weight(frequency: Scores, relative_length: Scores) -> Scores:
    """Return the weight of a term's frequency: 1 for one mention at average length, and less for each further one."""
    return frequency * (K1 + 1) / (frequency + K1 * (1 - B + B * relative_length))
