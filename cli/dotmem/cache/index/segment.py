"""One segment of the Whoosh index, and the table that is kept beside it.

Whoosh holds the terms and their postings. What ranking needs for every document at once (its key, time, length and
embedding) is in a numpy table with a row for each of the segment's documents, because Whoosh's own columns are read
one value at a time. The table's file is named after the segment, so Whoosh deletes it with the segment.
"""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from whoosh.codec.whoosh3 import W3Codec, W3LeafMatcher, W3Segment
from whoosh.reading import SegmentReader, TermNotFound

from dotmem.cache.index.pairs import PAIR_LIMIT

FIELD = "text"
TABLE_SUFFIX = ".table.npy"
TERMS_SUFFIX = ".terms.txt"  # a term on each line; reading them through Whoosh would take a hundred times as long
BLOCK_SIZE = 10_000  # postings; a search reads all of a term's, so small blocks would only add overhead
MIN_CACHED = 32  # postings; a longer list is worth keeping

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]
Scores = NDArray[np.float64]
Table = NDArray[np.void]
Postings = tuple[NDArray[np.int32], NDArray[np.float32]]  # rows, and the term's frequency in each


class Codec(W3Codec):  # type: ignore[misc]
    """Whoosh's standard file format, with our settings. Whoosh pickles it into the index."""

    length_stats = False  # lengths are in the table, and Whoosh would look on disk for its own at every posting

    def __init__(self) -> None:
        super().__init__(blocklimit=BLOCK_SIZE, compression=1)

    def new_segment(self, storage: Any, indexname: str) -> W3Segment:
        # Whoosh draws names from `random`, so a program that seeds it would overwrite an earlier segment.
        return W3Segment(self, indexname, segid=os.urandom(8).hex())

    def postings_reader(self, dbfile: Any, terminfo: Any, format_: Any, term: Any = None, scorer: Any = None) -> Any:
        if terminfo.is_inlined():
            return super().postings_reader(dbfile, terminfo, format_, term, scorer)
        return BlockMatcher(dbfile, *terminfo.extent(), format_, term=term, scorer=scorer)


class BlockMatcher(W3LeafMatcher):  # type: ignore[misc]
    """Whoosh's reader of a term's postings, which can also give them all at once. That is many times faster."""

    def all_postings(self) -> Postings:
        # There may be none: Whoosh has already skipped the first rows, if they are deleted.
        rows, frequencies = [np.empty(0, np.int32)], [np.empty(0, np.float32)]
        while self.is_active():
            self._read_data()
            gaps, weights = self._data[:2]
            rows.append(np.array(gaps, np.int32).cumsum(dtype=np.int32))
            # Whoosh stores one weight if all are equal, and none if all are 1.
            frequencies.append(np.full(len(gaps), 1 if weights is None else weights, np.float32))
            self._next_block()
        return np.concatenate(rows), np.concatenate(frequencies)


def row_type(dimensions: int, tokens: int) -> np.dtype[np.void]:
    """Return the columns of a segment's table. Without a model, `vector` and `tokens` are empty."""
    return np.dtype(
        [
            ("key", np.int64),
            ("created", np.float64),
            ("length", np.int64),
            ("is_english", np.int64),  # a byte would put the vectors out of line, and make them slow
            ("pairs", np.uint16, (PAIR_LIMIT,)),
            ("vector", np.float32, (dimensions,)),
            ("tokens", np.int32, (tokens,)),
        ]
    )


class Segment:
    """An open segment. Its rows are Whoosh's document numbers, and `live` is False for the deleted ones."""

    def __init__(self, folder: Path, reader: SegmentReader) -> None:
        self._reader = reader
        self.cache: dict[str, Postings] = {}  # of common terms; a later commit can only delete rows, so it stays valid
        stored = reader.segment()
        self.name: str = stored.segment_id()
        self.table: Table = np.asarray(np.load(folder / stored.make_filename(TABLE_SUFFIX), mmap_mode="r"))
        with open(folder / stored.make_filename(TERMS_SUFFIX), "rb") as file:
            self._terms = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if len(self.table) != reader.doc_count_all():
            raise ValueError(f"the table of segment {self.name} has the wrong number of rows")
        self.live: Mask = np.ones(len(self.table), bool)
        self.live[list(stored.deleted_docs())] = False
        self._deleted: int = stored.deleted_count()

    def terms(self) -> list[str]:
        """Return all terms, some of which may be only in deleted rows."""
        return self._terms[:].decode().split()

    def terms_with(self, part: str, *, at_start: bool) -> Iterator[str]:
        wanted = (f"\n{part}" if at_start else part).encode()
        end = 0
        while (found := self._terms.find(wanted, end)) >= 0:
            start = self._terms.rfind(b"\n", 0, found + 1) + 1
            end = self._terms.find(b"\n", found + 1)
            yield self._terms[start:end].decode()

    def min_document_frequency(self, term: str) -> int:
        """Return how many live rows have the term at the least. Whoosh's count includes the deleted ones."""
        counted: int = self._reader.doc_frequency(FIELD, term)
        return max(counted - self._deleted, 0)

    def postings(self, term: str) -> Postings:
        """Return the live rows that have the term, in order, and its frequency in each."""
        rows, frequencies = self.cache.get(term) or self._read(term)
        if len(rows) >= MIN_CACHED:
            self.cache[term] = rows, frequencies
        if not self._deleted:
            return rows, frequencies
        live = self.live[rows]
        return rows[live], frequencies[live]

    def _read(self, term: str) -> Postings:
        """Return a term's postings from Whoosh. They may include deleted rows."""
        try:
            filtered = self._reader.postings(FIELD, term)
        except TermNotFound:
            return np.empty(0, np.int32), np.empty(0, np.float32)
        # Whoosh's filter for deleted documents takes longer than the reading itself, so `live` does its work.
        (matcher,) = filtered.term_matchers()
        if isinstance(matcher, BlockMatcher):
            return matcher.all_postings()
        rows, frequencies = [], []
        while matcher.is_active():
            rows.append(matcher.id())
            frequencies.append(matcher.weight())
            matcher.next()
        return np.array(rows, np.int32), np.array(frequencies, np.float32)
