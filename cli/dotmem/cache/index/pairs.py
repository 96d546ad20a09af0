"""Pairs of terms that stand side by side. They tell "queue group" from a text that has both words far apart.

A document's pairs are kept as short hashes beside its vector. As terms in Whoosh, they would double the index.
"""

from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Pairs = NDArray[np.uint16]

PAIR_LIMIT = 160  # the first distinct pairs of a document that are kept


def hashes(terms: list[str]) -> Pairs:
    """Return a hash of each distinct pair, in order. None is zero, which pads a document's."""
    pairs = dict.fromkeys(pairwise(terms))
    return np.array([crc32(f"{first} {second}".encode()) % 0xFFFF + 1 for first, second in pairs], np.uint16)


def padded(terms: list[str]) -> Pairs:
    """Return a document's hashes as its row of the table."""
    row = np.zeros(PAIR_LIMIT, np.uint16)
    found = hashes(terms[: 2 * PAIR_LIMIT])[:PAIR_LIMIT]
    row[: len(found)] = found
    return row
