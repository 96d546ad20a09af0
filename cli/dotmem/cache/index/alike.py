"""Groups short texts that say much the same.

A text is placed by those before it, so later ones never regroup earlier ones. It is compared with a fixed number of
groups, so the time grows only as the number of texts does.
"""

import hashlib
from collections.abc import Sequence

import numpy as np

from dotmem.cache.index.embedding import Embedder, Floats, unit
from dotmem.cache.index.terms import is_gram, stems

# A text's mean cosine with those of a group, above which it joins them. Unrelated words are closer in a model.
_BY_MEANING = 0.57
_BY_TERMS = 0.45
_OPEN_GROUPS = 600  # When one more is needed, the one that has waited longest is closed. Lone texts go first.
_DIMENSIONS = 512  # with no model


def grouped(texts: Sequence[list[str]], embedder: Embedder | None) -> list[list[int]]:
    """Return the places of each group's texts, which are given as their words. Its most typical text comes first."""
    vectors = _vectors(texts, embedder)
    bar = _BY_MEANING if embedder else _BY_TERMS
    groups: list[list[int]] = []
    open_groups: dict[int, list[int]] = {}  # by their row in `means`
    means = np.zeros((_OPEN_GROUPS, vectors.shape[1]), np.float32)
    claims = np.zeros(_OPEN_GROUPS)  # of each group to its row
    placed: dict[frozenset[str], list[int]] = {}  # The same words always go to the same group, even a closed one.
    for at, vector in enumerate(vectors):
        if group := placed.get(frozenset(texts[at])):
            group.append(at)
            continue
        cosines = np.vecdot(means, vector)
        row = int(cosines.argmax())
        if cosines[row] < bar:
            row = int(claims.argmin())
            open_groups[row] = []
            groups.append(open_groups[row])
        group = placed[frozenset(texts[at])] = open_groups[row]
        group.append(at)
        means[row] += (vector - means[row]) / len(group)
        claims[row] = at + min(len(group), 5) ** 2 * _OPEN_GROUPS
    for group in groups:
        if len(group) > 1:
            group.insert(0, group.pop(int((vectors[group] @ vectors[group].sum(axis=0)).argmax())))
    return groups


def _vectors(texts: Sequence[list[str]], embedder: Embedder | None) -> Floats:
    """Return each text's unit vector. A word that no model gives a meaning to is like only its own stem."""
    words = list({word for text in texts for word in text})
    size = embedder.dimensions if embedder else _DIMENSIONS
    of_words = embedder.words(words) if embedder else np.zeros((len(words), size), np.float32)
    for row, (word, stem) in enumerate(zip(words, stems(words), strict=True)):
        if is_gram(word) or not of_words[row].any():
            of_words[row] = np.frombuffer(hashlib.shake_128(stem.encode()).digest(size), np.int8) + 0.5
    of_words = unit(of_words)  # A model weighs rare words up, and those are what differs from one task to the next.
    rows = {word: row for row, word in enumerate(words)}
    vectors = np.zeros((len(texts), size), np.float32)
    for at, text in enumerate(texts):
        vectors[at] = of_words[[rows[word] for word in dict.fromkeys(text)]].sum(axis=0)
    return unit(vectors)
