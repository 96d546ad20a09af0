"""Words and documents as vectors, through model2vec. A document's vector depends only on it and on the model."""

import json
from collections import Counter
from functools import cached_property
from pathlib import Path

import model2vec_rs
import numpy as np
from numpy.typing import NDArray

from dotmem.cache.index import vocabulary
from dotmem.cache.index.terms import DocumentWords

Floats = NDArray[np.float32]
Tokens = NDArray[np.int32]

TITLE_SHARE = 0.4  # of a document's vector
TOKEN_LIMIT = 128  # the first distinct tokens of a document that are compared word by word
NOISE_DEVIATIONS = 3.09  # where `conversion.NOISE_QUANTILE` lies on a normal curve


class Embedder:
    """A prepared model. It runs on model2vec's Rust encoder, which starts several times sooner than the Python one."""

    def __init__(self, folder: Path) -> None:
        self._matrix: NDArray[np.int8] = np.asarray(np.load(folder / "tokens.npy", mmap_mode="r"))
        self._weights: Floats = np.load(folder / "weights.npy")
        self._tokenizer: vocabulary.Config = json.loads((folder / "tokenizer.json").read_bytes())
        pieces = folder / "pieces.npy"
        self._pieces: vocabulary.Pieces | None = np.load(pieces, mmap_mode="r") if pieces.exists() else None
        self._was_used = False
        self.dimensions: int = self._matrix.shape[1]
        self.noise = float((folder / "noise.json").read_bytes())
        self.deviation = self.noise / NOISE_DEVIATIONS

    @cached_property
    def _whole_model(self) -> model2vec_rs.StaticModel:
        return self._build(self._tokenizer)

    def _build(self, tokenizer: vocabulary.Config) -> model2vec_rs.StaticModel:
        return model2vec_rs.StaticModel.from_arrays(json.dumps(tokenizer), self._matrix, weights=self._weights)

    def _model_for(self, words: list[str], *, is_query: bool) -> tuple[model2vec_rs.StaticModel, Tokens | None]:
        """Return a model that knows these words, and the real id of each of its tokens if it numbers them anew."""
        if self._pieces is not None:
            tokenizer, ids = vocabulary.with_pieces(self._tokenizer, self._pieces, words)
            rows, weights = self._matrix[ids], self._weights[ids]
            return model2vec_rs.StaticModel.from_arrays(json.dumps(tokenizer), rows, weights=weights), ids
        # Most processes ask only once, and need not wait for the whole tokenizer.
        narrowed = vocabulary.narrow(self._tokenizer, words) if is_query and not self._was_used else None
        self._was_used = True
        return self._build(narrowed) if narrowed else self._whole_model, None

    def words(self, content: list[str]) -> Floats:
        """Return a vector for each word. Its length is the weight that the model gives the word."""
        return self._encode(self._model_for(content, is_query=True)[0], content)

    def _encode(self, model: model2vec_rs.StaticModel, content: list[str]) -> Floats:
        vectors = model.encode(content, batch_size=len(content) + 1)  # a single batch starts no threads
        return vectors.reshape(len(content), self.dimensions)

    def documents(self, documents: list[DocumentWords]) -> tuple[Floats, Tokens]:
        """Return each document's unit vector, and its first distinct tokens, padded with -1."""
        vectors = np.zeros((len(documents), self.dimensions), np.float32)
        tokens = np.full((len(documents), TOKEN_LIMIT), -1, np.int32)
        every_word = {word for title, rest in documents for word in (*title, *rest)}
        model, real_ids = self._model_for(list(every_word), is_query=False)
        for row, (title, rest) in enumerate(documents):
            counts = Counter(title + rest)
            distinct = list(counts)  # the title's words come first
            word_vectors = self._encode(model, distinct)
            title_vector = _pool(word_vectors, Counter(title))
            vectors[row] = TITLE_SHARE * title_vector + (1 - TITLE_SHARE) * _pool(word_vectors, counts)
            ids, _ = model.tokenizer.tokenize(" ".join(distinct))
            first_ids = list(dict.fromkeys((ids if real_ids is None else real_ids[ids]).tolist()))[:TOKEN_LIMIT]
            tokens[row, : len(first_ids)] = first_ids
        return unit(vectors), tokens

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


def _pool(vectors: Floats, counts: Counter[str]) -> Floats:
    """Return the unit sum of the counted words, whose vectors are the first rows. A repeat adds a little more."""
    weights = np.log1p(list(counts.values()), dtype=np.float32)
    return unit(np.einsum("w,wd", weights, vectors[: len(counts)]))


def unit(vectors: Floats) -> Floats:
    """Return the vectors scaled to length 1. A zero vector stays as it is."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
