"""One segment of the Whoosh index, and the table that is kept beside it.

Whoosh holds the terms and their postings. What ranking needs for every document at once (its key, time, length and
embedding) is in a numpy table with a row for each of the segment's documents, because Whoosh's own columns are read
one value at a time. The table's file is named after the segment, so Whoosh deletes it with the segment. It is stored
a column at a time, so that reading one column touches no page of the others.
"""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from dotmem.cache.index.pairs import PAIR_LIMIT

TABLE_SUFFIX = ".table"
TERMS_SUFFIX = ".terms.txt"  # a term on each line; reading them through Whoosh would take a hundred times as long
MIN_CACHED = 32  # postings; a longer list is worth keeping

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]
Scores = NDArray[np.float64]
Table = dict[str, NDArray[Any]]  # its columns, by name
Postings = tuple[NDArray[np.int32], NDArray[np.float32]]  # rows, and the term's frequency in each


class PostingsReader(Protocol):
    """Reads one segment's postings, from Whoosh or from the hook's copy. What it gives may include deleted rows."""

    def terms(self) -> Iterator[str]: ...

    def postings(self, term: str) -> Postings: ...

    def document_frequency(self, term: str) -> int: ...


def _columns(rows: int, dimensions: int, tokens: int) -> dict[str, tuple[tuple[int, ...], type[np.generic]]]:
    """Return each column's shape and type. Wider types come first, so that every column of a file is aligned."""
    return {
        "key": ((rows,), np.int64),
        "created": ((rows,), np.float64),
        "group": ((rows,), np.int64),
        "length": ((rows,), np.float64),
        "vector": ((rows, dimensions), np.float32),
        "tokens": ((rows, tokens), np.int32),
        "pairs": ((rows, PAIR_LIMIT), np.uint16),
        "is_english": ((rows,), np.bool_),
    }


def new_table(rows: int, dimensions: int = 0, tokens: int = 0) -> Table:
    """Return a table of zeros. Without a model, `vector` and `tokens` are empty."""
    return {name: np.zeros(*column) for name, column in _columns(rows, dimensions, tokens).items()}


def save_table(path: Path, parts: list[Table]) -> None:
    """Write some tables as one: its three sizes, and then its columns."""
    sizes = [sum(len(part["key"]) for part in parts), parts[0]["vector"].shape[1], parts[0]["tokens"].shape[1]]
    with open(path, "wb") as file:
        file.write(np.array(sizes, np.int64).tobytes())
        file.writelines(part[name].tobytes() for name in _columns(*sizes) for part in parts)
        file.flush()
        os.fsync(file.fileno())  # Whoosh's files fail to load if a power cut zeroes them, but vectors would not


def _mapped_table(path: str) -> Table:
    data = _mapped(path)
    sizes = np.frombuffer(data, np.int64, 3)
    table: Table = {}
    offset = sizes.nbytes
    for name, (shape, kind) in _columns(*sizes.tolist()).items():
        table[name] = np.ndarray(shape, kind, data, offset)
        offset += table[name].nbytes
    return table


def _mapped(path: str) -> mmap.mmap:
    with open(path, "rb", buffering=0) as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class Segment:
    """An open segment. Its rows are Whoosh's document numbers, and `live` is False for the deleted ones."""

    def __init__(self, folder: Path, name: str, deleted: Rows, reader: PostingsReader) -> None:
        self.name = name
        self.reader = reader
        self.cache: dict[str, Postings] = {}  # of common terms; a later commit can only delete rows, so it stays valid
        path = os.path.join(folder, name)
        self.table = _mapped_table(path + TABLE_SUFFIX)
        self._terms = _mapped(path + TERMS_SUFFIX)
        self.live: Mask = np.ones(len(self.table["key"]), bool)
        self.live[deleted] = False
        self._deleted = len(deleted)

    def terms_with(self, part: str, *, at_start: bool) -> Iterator[str]:
        wanted = (f"\n{part}" if at_start else part).encode()
        end = 0
        while (found := self._terms.find(wanted, end)) >= 0:
            start = self._terms.rfind(b"\n", 0, found + 1) + 1
            end = self._terms.find(b"\n", found + 1)
            yield self._terms[start:end].decode()

    def min_document_frequency(self, term: str) -> int:
        """Return how many live rows have the term at the least. Whoosh's count includes the deleted ones."""
        return max(self.reader.document_frequency(term) - self._deleted, 0)

    def postings(self, term: str) -> Postings:
        """Return the live rows that have the term, in order, and its frequency in each."""
        rows, frequencies = self.cache.get(term) or self.reader.postings(term)
        if len(rows) >= MIN_CACHED:
            self.cache[term] = rows, frequencies
        if not self._deleted:
            return rows, frequencies
        live = self.live[rows]
        return rows[live], frequencies[live]
