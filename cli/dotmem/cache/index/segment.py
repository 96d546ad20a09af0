"""One segment of the Whoosh index, and the table that is kept beside it.

Whoosh holds the terms and their postings. What ranking needs for every document at once (its key, time, length and
embedding) is in a numpy table with a row for each of the segment's documents, because Whoosh's own columns are read
one value at a time. The table's file is named after the segment, so Whoosh deletes it with the segment.
"""

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dotmem.cache.index.pairs import PAIR_LIMIT

TABLE_SUFFIX = ".table.npy"
TERMS_SUFFIX = ".terms.txt"  # a term on each line; reading them through Whoosh would take a hundred times as long
MIN_CACHED = 32  # postings; a longer list is worth keeping

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]
Scores = NDArray[np.float64]
Table = NDArray[np.void]
Postings = tuple[NDArray[np.int32], NDArray[np.float32]]  # rows, and the term's frequency in each


class PostingsReader(Protocol):
    """Reads one segment's postings, from Whoosh or from the hook's copy. What it gives may include deleted rows."""

    def terms(self) -> Iterator[str]: ...

    def postings(self, term: str) -> Postings: ...

    def document_frequency(self, term: str) -> int: ...


def row_type(dimensions: int, tokens: int) -> np.dtype[np.void]:
    """Return the columns of a segment's table. Without a model, `vector` and `tokens` are empty."""
    return np.dtype(
        [
            ("key", np.int64),
            ("created", np.float64),
            ("group", np.int64),
            ("length", np.int64),
            ("is_english", np.int64),  # a byte would put the vectors out of line, and make them slow
            ("pairs", np.uint16, (PAIR_LIMIT,)),
            ("vector", np.float32, (dimensions,)),
            ("tokens", np.int32, (tokens,)),
        ]
    )


class Segment:
    """An open segment. Its rows are Whoosh's document numbers, and `live` is False for the deleted ones."""

    def __init__(self, folder: Path, name: str, deleted: Rows, reader: PostingsReader) -> None:
        self.name = name
        self.reader = reader
        self.cache: dict[str, Postings] = {}  # of common terms; a later commit can only delete rows, so it stays valid
        self.table: Table = np.asarray(np.load(folder / f"{name}{TABLE_SUFFIX}", mmap_mode="r"))
        with open(folder / f"{name}{TERMS_SUFFIX}", "rb") as file:
            self._terms = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.live: Mask = np.ones(len(self.table), bool)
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
