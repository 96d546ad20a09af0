"""Words and notes as vectors, through model2vec. A note's vector depends on nothing but the note and the model."""

import io
import json
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dotmem.cache.index.document import Document
from dotmem.cache.index.terms import NOTE_LIMIT, words

Floats = NDArray[np.float32]
Tokens = NDArray[np.int32]

TITLE_SHARE = 0.4  # of a note's vector
TOKEN_LIMIT = 128  # the first distinct tokens of a note that are compared word by word
NOISE_SAMPLE = 2_000
NOISE_QUANTILE = 0.999
NOISE_DEVIATIONS = 3.09  # where that quantile lies on a normal curve


def convert(source: Path) -> dict[str, bytes]:
    """The files of a prepared model: its tokenizer, one row a token however the model stores them, and its noise."""
    from model2vec import StaticModel

    model = StaticModel.from_pretrained(source, force_download=False)
    rows = np.asarray(model.embedding, np.float32)
    if model.token_mapping is not None:
        rows = rows[model.token_mapping]
    weights = np.linalg.norm(rows, axis=1) * (1 if model.weights is None else np.abs(model.weights))
    # Whitening takes out what all tokens share, which sharpens cosines and puts every model on one scale.
    rows = unit(rows)
    rows = unit((rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), 1e-6))
    directions = np.rint(rows * 127 / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-9))  # a byte is plenty
    # The model's weights serve to mute stop words, which never reach it here, so they are softened.
    scales = np.sqrt(weights) / np.maximum(np.linalg.norm(directions, axis=1), 1)
    return {
        "tokenizer.json": model.tokenizer.to_str().encode(),
        "tokens.npy": _npy(directions.astype(np.int8)),
        "weights.npy": _npy(scales.astype(np.float32)),
        "noise.json": json.dumps(_noise(rows[weights > 0])).encode(),
    }


def _npy(array: NDArray[np.generic]) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def _noise(directions: Floats) -> float:
    """The cosine that two tokens picked at random hardly ever reach."""
    sample = directions[:: max(1, len(directions) // NOISE_SAMPLE)]
    return float(np.quantile((sample @ sample.T)[np.triu_indices(len(sample), 1)], NOISE_QUANTILE))


class Embedder:
    """A prepared model on model2vec's own encoder, which maps the matrix and starts several times sooner."""

    def __init__(self, folder: Path) -> None:
        from model2vec_rs import StaticModel

        self._matrix: NDArray[np.int8] = np.asarray(np.load(folder / "tokens.npy", mmap_mode="r"))
        tokenizer = (folder / "tokenizer.json").read_text(encoding="utf-8")
        self._model = StaticModel.from_arrays(tokenizer, self._matrix, weights=np.load(folder / "weights.npy"))
        self.noise = float((folder / "noise.json").read_bytes())
        self.deviation = self.noise / NOISE_DEVIATIONS

    def words(self, content: list[str]) -> Floats:
        """A row for each word, the longer the more the model thinks of it."""
        return self._model.encode(content, batch_size=len(content) + 1).reshape(len(content), self._model.dim)

    def note(self, note: Document) -> tuple[Floats, Tokens]:
        """What the note means as a whole, and its distinct tokens."""
        title = words(note.title[:NOTE_LIMIT])
        whole = title + words(f"{note.labels[:NOTE_LIMIT]} {note.body[:NOTE_LIMIT]}")
        tokens = dict.fromkeys(self._model.tokenizer.tokenize(" ".join(whole))[0].tolist())
        vector = unit(TITLE_SHARE * self._pool(title) + (1 - TITLE_SHARE) * self._pool(whole))
        return vector.astype(np.float32), np.array(list(tokens)[:TOKEN_LIMIT], np.int32)

    def nearest(self, vectors: Floats, notes: list[Tokens]) -> Floats:
        """For each word (a row) and each note (a column), the cosine of the note's token that comes closest."""
        best = np.zeros((len(vectors), len(notes)), np.float32)
        sizes = np.array([len(tokens) for tokens in notes])
        if sizes.any():
            distinct, places = np.unique(np.concatenate(notes), return_inverse=True)
            rows = self._matrix[distinct].astype(np.float32)
            cosines = unit(vectors) @ rows.T / np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-9)
            best[:, sizes > 0] = np.maximum.reduceat(cosines[:, places], (sizes.cumsum() - sizes)[sizes > 0], axis=1)
        return best

    def _pool(self, content: list[str]) -> Floats:
        counts = Counter(content)
        return unit(np.einsum("w,wd", np.log1p(list(counts.values()), dtype=np.float32), self.words(list(counts))))


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
