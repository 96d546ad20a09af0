"""Loads a model with model2vec, and prepares it for search.

The Rust encoder then runs the prepared model. model2vec's Python class builds the tokenizer three times, which doubles
the time and memory that a multilingual model takes.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import model2vec_rs
import numpy as np
from model2vec import StaticModel
from numpy.typing import NDArray

from dotmem.cache.index import known_words, terms
from dotmem.cache.index.embedding import Floats, tokenize, unit

SLICE = 16_384  # tokens
NOISE_SAMPLE = 2_000  # tokens
NOISE_QUANTILE = 0.999


class _Vectors:
    """A model's vectors. If its vocabulary was quantized, several tokens share one."""

    def __init__(self, model: StaticModel) -> None:
        self._matrix = model.embedding
        self.count, self.dimensions = model.embedding.shape
        self.of_token = np.arange(self.count) if model.token_mapping is None else model.token_mapping
        self.token_weights = 1.0 if model.weights is None else np.abs(model.weights)

    def slices(self) -> Iterator[tuple[slice, Floats]]:
        """Yield the vectors a slice at a time, since each whole copy of a multilingual model takes 500 MB."""
        for start in range(0, self.count, SLICE):
            rows = slice(start, start + SLICE)
            yield rows, np.asarray(self._matrix[rows], np.float32)


def convert(source: Path, target: Path) -> None:
    """Write a prepared model: its tokenizer, the tokens of its own words, its vectors and its noise."""
    model = StaticModel.from_pretrained(source)
    _save_vectors(_Vectors(model), target)
    model.tokenizer.no_padding()
    model.tokenizer.no_truncation()
    config = model.tokenizer.to_str()
    (target / "tokenizer.json").write_text(config, encoding="utf-8")
    vocabulary = " ".join(model.tokenizer.decode([token]) for token in range(len(model.tokens)))
    del model  # a multilingual one takes a gigabyte, and so does the next tokenizer
    known_words.create(target)
    known_words.add(target, tokenize(model2vec_rs.Tokenizer.from_str(config), terms.words(vocabulary)))


def _save_vectors(vectors: _Vectors, target: Path) -> None:
    """Write a direction and a weight for each token, and the model's noise."""
    mean, deviation = _mean_and_deviation(vectors)
    directions = np.empty((vectors.count, vectors.dimensions), np.int8)  # a byte is plenty
    lengths, rounded_lengths = np.empty(vectors.count), np.empty(vectors.count)
    for rows, values in vectors.slices():
        # Whitening takes out what all tokens share, which sharpens cosines and puts every model on one scale.
        white = (unit(values) - mean) / np.maximum(deviation, 1e-6)
        rounded = np.rint(white * 127 / np.maximum(np.abs(white).max(axis=1, keepdims=True), 1e-9))
        directions[rows] = rounded
        lengths[rows], rounded_lengths[rows] = np.linalg.norm(values, axis=1), np.linalg.norm(rounded, axis=1)
    directions = directions[vectors.of_token]
    weights = lengths[vectors.of_token] * vectors.token_weights
    # The model's weights serve to mute stop words, which never reach it here, so they are softened.
    scales = np.sqrt(weights) / np.maximum(rounded_lengths[vectors.of_token], 1)
    np.save(target / "tokens.npy", directions)
    np.save(target / "weights.npy", scales.astype(np.float32))
    (target / "noise.json").write_text(json.dumps(_noise(directions, np.flatnonzero(weights))))


def _mean_and_deviation(vectors: _Vectors) -> tuple[Floats, Floats]:
    """Return those of each dimension, over all tokens' unit vectors."""
    shares = np.bincount(vectors.of_token, minlength=vectors.count) / len(vectors.of_token)
    mean, mean_square = np.zeros(vectors.dimensions), np.zeros(vectors.dimensions)
    for rows, values in vectors.slices():
        units = unit(values)
        mean += shares[rows] @ units
        mean_square += shares[rows] @ units**2
    return mean.astype(np.float32), np.sqrt(np.maximum(mean_square - mean**2, 0)).astype(np.float32)


def _noise(directions: NDArray[np.int8], tokens: NDArray[np.intp]) -> float:
    """Return the cosine that two of these tokens, picked at random, hardly ever reach."""
    sample = unit(directions[tokens[:: max(1, len(tokens) // NOISE_SAMPLE)]].astype(np.float32))
    cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    return float(np.quantile(cosines, NOISE_QUANTILE))
