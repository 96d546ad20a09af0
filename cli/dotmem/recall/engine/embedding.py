"""Words and notes as vectors, through model2vec."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dotmem.recall.engine.document import Document
from dotmem.recall.engine.terms import NOTE_LIMIT, words

Floats = NDArray[np.float32]


def convert(source: Path) -> dict[str, bytes]:
    """The files of a prepared model: its tokenizer, and one row a token whichever way the model stores them."""
    from model2vec import StaticModel

    model = StaticModel.from_pretrained(source, force_download=False)
    rows = np.asarray(model.embedding, np.float32)
    if model.token_mapping is not None:
        rows = rows[model.token_mapping]
    if model.weights is not None:
        rows = rows * model.weights[:, None]
    matrix = io.BytesIO()
    np.save(matrix, rows.astype(np.float32))
    return {"tokenizer.json": model.tokenizer.to_str().encode(), "tokens.npy": matrix.getvalue()}


class Embedder:
    """A prepared model on model2vec's own encoder, which maps the matrix and starts several times sooner."""

    def __init__(self, folder: Path) -> None:
        from model2vec_rs import StaticModel

        tokenizer = (folder / "tokenizer.json").read_text(encoding="utf-8")
        self._model = StaticModel.from_arrays(tokenizer, np.load(folder / "tokens.npy", mmap_mode="r"))

    def text(self, content: Sequence[str]) -> Floats:
        return unit(self._model.encode(" ".join(content)))

    def note(self, note: Document) -> Floats:
        title = words(note.title[:NOTE_LIMIT])
        return (self.text(title) + self.text(title + words(note.body[:NOTE_LIMIT]))) / np.float32(2)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
