"""Words and documents as vectors, through model2vec. A document's vector depends only on it and on the model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from dotmem.cache.index import known_words
from dotmem.cache.index.document import IndexDamagedError
from dotmem.cache.index.terms import DocumentWords
from dotmem.errors import DotmemError

if TYPE_CHECKING:
    import model2vec_rs


Floats = NDArray[np.float32]
Tokens = NDArray[np.int32]

TITLE_SHARE = 0.4  # of a document's vector
TOKEN_LIMIT = 128  # the first distinct tokens of a document that are compared word by word
NOISE_DEVIATIONS = 3.09  # where `conversion.NOISE_QUANTILE` lies on a normal curve


class Embedder:
    """A prepared model, at work on the index in a folder.

    It runs on model2vec's Rust encoder, which is loaded only for documents and for words that are not yet known.
    With `known_words_only` it is never loaded, and a word that is neither in a document nor in the model's vocabulary
    has no vector.
    """

    def __init__(self, folder: Path, index_folder: Path, *, known_words_only: bool = False) -> None:
        self._folder = folder
        self._index_folder = index_folder
        self._known_words_only = known_words_only
        with self._reporting_damage():
            self._matrix: NDArray[np.int8] = np.asarray(np.load(folder / "tokens.npy", mmap_mode="r"))
            self._weights: Floats = np.asarray(np.load(folder / "weights.npy", mmap_mode="r"))
            self.noise = float((folder / "noise.json").read_bytes())
        self.dimensions: int = self._matrix.shape[1]
        self.deviation = self.noise / NOISE_DEVIATIONS

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, TypeError, EOFError, IndexDamagedError) as error:
            message = f"The embedding model is damaged. Delete {self._folder}, and run `dotmem init`."
            raise DotmemError(message) from error

    @cached_property
    def _model(self) -> model2vec_rs.StaticModel:
        import model2vec_rs

        with self._reporting_damage():
            tokenizer = (self._folder / "tokenizer.json").read_text(encoding="utf-8")
            return model2vec_rs.StaticModel.from_arrays(tokenizer, self._matrix, weights=self._weights)

    def words(self, content: list[str]) -> Floats:
        """Return a vector for each word. Its length is the weight that the model gives the word."""
        with self._reporting_damage():
            tokens = known_words.look_up(self._folder, content)
        tokens |= known_words.look_up(self._index_folder, content)
        unknown = [word for word in content if word not in tokens]
        if unknown and not self._known_words_only:
            tokens |= tokenize(self._model.tokenizer, unknown)
        vectors = np.zeros((len(content), self.dimensions), np.float32)
        for row, word in enumerate(content):
            if ids := tokens.get(word):
                vectors[row] = self._weights[ids] @ self._matrix[ids] / len(ids)  # as model2vec's `encode` does
        return vectors

    def documents(self, documents: list[DocumentWords]) -> tuple[Floats, Tokens]:
        """Return each document's unit vector, and its first distinct tokens, padded with -1.

        Their words are known to the index from now on.
        """
        titles, wholes = np.zeros((2, len(documents), self.dimensions), np.float32)
        tokens = np.full((len(documents), TOKEN_LIMIT), -1, np.int32)
        every_word = list({word for title, rest in documents for word in (*title, *rest)})
        word_tokens = tokenize(self._model.tokenizer, every_word)
        known_words.add(self._index_folder, word_tokens)
        encoded = self._model.encode(every_word, batch_size=len(every_word) + 1)  # one batch starts no threads
        encoded = encoded.reshape(len(every_word), self.dimensions)
        places = {word: place for place, word in enumerate(every_word)}
        for row, (title, rest) in enumerate(documents):
            counts = Counter(title + rest)
            word_vectors = encoded[[places[word] for word in counts]]  # the title's words come first
            titles[row], wholes[row] = _pool(word_vectors, Counter(title)), _pool(word_vectors, counts)
            first_ids = list(dict.fromkeys(chain.from_iterable(map(word_tokens.__getitem__, counts))))[:TOKEN_LIMIT]
            tokens[row, : len(first_ids)] = first_ids
        return unit(TITLE_SHARE * unit(titles) + (1 - TITLE_SHARE) * unit(wholes)), tokens

    def nearest(self, vectors: Floats, documents: list[Tokens]) -> Floats:
        """Return, for each word (a row) and each document (a column), the cosine of the document's closest token."""
        best = np.zeros((len(vectors), len(documents)), np.float32)
        sizes = np.array([len(tokens) for tokens in documents])
        if sizes.any():
            distinct, places = np.unique(np.concatenate(documents), return_inverse=True)
            rows = self._matrix[distinct].astype(np.float32)
            cosines = unit(vectors) @ rows.T / np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-9)
            starts = sizes.cumsum() - sizes
            best[:, sizes > 0] = np.maximum.reduceat(cosines[:, places], starts[sizes > 0], axis=1)
        return best


def tokenize(tokenizer: model2vec_rs.Tokenizer, words: list[str]) -> dict[str, list[int]]:
    """Return the ids of each word's tokens."""
    return {word: tokenizer.tokenize(word)[0].tolist() for word in words}


def _pool(vectors: Floats, counts: Counter[str]) -> Floats:
    """Return the sum of the counted words, whose vectors are the first rows. A repeat adds a little more."""
    weights = np.log1p(list(counts.values()), dtype=np.float32)
    return np.asarray(np.einsum("w,wd", weights, vectors[: len(counts)]))


def unit(vectors: Floats) -> Floats:
    """Return the vectors scaled to length 1. A zero vector stays as it is."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
