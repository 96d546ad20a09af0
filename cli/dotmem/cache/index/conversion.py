"""Prepares a model2vec model for search. It is read a slice at a time, since a multilingual one takes 500 MB."""

import io
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from dotmem.cache.index import vocabulary
from dotmem.cache.index.embedding import Floats, unit

SLICE = 16_384  # tokens
NOISE_SAMPLE = 2_000  # tokens
NOISE_QUANTILE = 0.999


class _Vectors:
    """A model's vectors. If its vocabulary was quantized, several tokens share one."""

    def __init__(self, file: Path) -> None:
        self._file = file
        with safe_open(file, "numpy") as tensors:
            names = tensors.keys()
            self._name = "embedding.weight" if "embedding.weight" in names else "embeddings"
            self.count, self.dimensions = tensors.get_slice(self._name).get_shape()
            self.of_token = tensors.get_tensor("mapping") if "mapping" in names else np.arange(self.count)
            self.token_weights = np.abs(tensors.get_tensor("weights")) if "weights" in names else 1.0

    def slices(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, self.count, SLICE):
            rows = slice(start, min(start + SLICE, self.count))
            with safe_open(self._file, "numpy") as tensors:  # What has been read stays in memory until it is closed.
                yield rows, np.asarray(tensors.get_slice(self._name)[rows], np.float32)


def convert(source: Path) -> dict[str, bytes]:
    """Return the files of a prepared model: its tokenizer, a vector and a weight for each token, and its noise."""
    nested = source / "0_StaticEmbedding"  # where sentence-transformers saves it
    folder = nested if nested.is_dir() else source
    vectors = _Vectors(folder / "model.safetensors")
    files = _tokenizer_files(folder / "tokenizer.json", len(vectors.of_token))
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
    return files | {
        "tokens.npy": _npy(directions),
        "weights.npy": _npy(scales.astype(np.float32)),
        "noise.json": json.dumps(_noise(directions, np.flatnonzero(weights))).encode(),
    }


def _tokenizer_files(path: Path, size: int) -> dict[str, bytes]:
    config = json.loads(path.read_bytes()) | {"padding": None, "truncation": None}
    if size != max([len(config["model"]["vocab"]), *(token["id"] + 1 for token in config["added_tokens"])]):
        raise ValueError("its tokenizer and its vectors are for different numbers of tokens")
    config, pieces = vocabulary.split_off_pieces(config)
    return {"tokenizer.json": json.dumps(config).encode()} | ({} if pieces is None else {"pieces.npy": _npy(pieces)})


def _mean_and_deviation(vectors: _Vectors) -> tuple[Floats, Floats]:
    """Return those of each dimension, over all tokens' unit vectors."""
    shares = np.bincount(vectors.of_token, minlength=vectors.count) / len(vectors.of_token)
    mean, mean_square = np.zeros(vectors.dimensions), np.zeros(vectors.dimensions)
    for rows, values in vectors.slices():
        units = unit(values)
        mean += shares[rows] @ units
        mean_square += shares[rows] @ units**2
    return mean.astype(np.float32), np.sqrt(np.maximum(mean_square - mean**2, 0)).astype(np.float32)


def _npy(array: NDArray[np.generic]) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def _noise(directions: NDArray[np.int8], tokens: NDArray[np.intp]) -> float:
    """Return the cosine that two of these tokens, picked at random, hardly ever reach."""
    sample = unit(directions[tokens[:: max(1, len(tokens) // NOISE_SAMPLE)]].astype(np.float32))
    cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    return float(np.quantile(cosines, NOISE_QUANTILE))
