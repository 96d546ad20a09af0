"""The index as of one commit, read through Whoosh.

A writer adds files and then Whoosh replaces its table of contents, so a reader needs no lock, and a crash leaves
nothing half done.
"""

import os
from bisect import bisect_right
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from whoosh.index import open_dir

from dotmem import folders
from dotmem.cache.index.document import IndexDamagedError
from dotmem.cache.index.embedding import Floats, Tokens
from dotmem.cache.index.pairs import Pairs
from dotmem.cache.index.segment import Mask, Rows, Scores, Segment


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Turn an error in reading the index into IndexDamagedError. Given bad bytes, Whoosh can raise anything."""
    try:
        yield
    except Exception as error:
        raise IndexDamagedError(f"The search index in {folder} is damaged. Run `dotmem reindex`.") from error


def open_snapshot(folder: Path) -> "Snapshot | None":
    """Return the latest commit of the index in the folder, or None if there is none."""
    while True:
        names = folders.list_dir(folder)
        if not any(name.endswith(".toc") for name in names):
            return None
        try:
            with reporting_damage(folder):
                return Snapshot(folder)
        except IndexDamagedError:
            if folders.list_dir(folder) == names:
                raise
            # A writer has replaced the files meanwhile, so their successors are tried.


class Snapshot:
    """All segments as one table, whose rows are Whoosh's document numbers.

    Deleted rows count in no statistic, so an index that grew ranks just as one built afresh.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._index = open_dir(folder, readonly=True)
        self._reader = self._index.reader()
        self._committed = self._index.last_modified()
        leaves = [leaf for leaf, _ in self._reader.leaf_readers() if leaf.doc_count_all()]
        self._segments = [Segment(folder, leaf) for leaf in leaves]
        self._starts = [0, *accumulate(len(segment.table) for segment in self._segments)][:-1]

        names = {segment.name for segment in self._segments}
        files = [name for name in folders.list_dir(folder) if name.partition(".")[0] in names]
        self._stamps = {name: _stamp(folder / name) for name in files}
        # A segment never changes once it is committed. This notices any later write, for far less than a checksum.
        if any(modified > self._committed for _, modified in self._stamps.values()):
            raise ValueError("a segment has changed since it was committed")

        self.keys: Rows = self._column("key", np.int64)
        self.created: Scores = self._column("created", np.float64)
        self.lengths: Scores = self._column("length", np.float64)
        self.live: Mask = np.concatenate([np.empty(0, bool), *(segment.live for segment in self._segments)])
        self.size = int(self.live.sum())
        self.mean_length = max(float(self.lengths[self.live].sum()), 1) / max(self.size, 1)

    def _column(self, name: str, kind: DTypeLike) -> NDArray[Any]:
        return np.concatenate([np.empty(0, kind), *(segment.table[name] for segment in self._segments)], dtype=kind)

    def inherit_caches(self, earlier: "Snapshot") -> None:
        """Take over the postings that an earlier snapshot has read from the segments that both have."""
        caches = {segment.name: segment.cache for segment in earlier._segments}
        for segment in self._segments:
            segment.cache = caches.get(segment.name, {})

    def close(self) -> None:
        self._reader.close()

    def is_current(self) -> bool:
        """Return True if this is still the latest commit, and its files are as they were."""
        try:
            return (
                self._index.latest_generation() == self._reader.generation()
                and self._index.last_modified() == self._committed
                and all(_stamp(self._folder / name) == stamp for name, stamp in self._stamps.items())
            )
        except OSError:
            return False

    def check(self) -> None:
        """Raise IndexDamagedError if an open file was written to. Reading a map past its end kills the process."""
        with reporting_damage(self._folder):
            for name, stamp in self._stamps.items():
                try:
                    if _stamp(os.path.join(self._folder, name)) != stamp:
                        raise ValueError(f"{name} has changed since it was opened")
                except FileNotFoundError:
                    continue  # a writer has merged its segment into another, and what is open stays readable

    @cached_property
    def is_english(self) -> Mask:
        return self._column("is_english", np.int64) > 0

    def terms_with(self, part: str, *, at_start: bool = False) -> set[str]:
        """Return the terms that hold some letters. A few may be only in deleted rows."""
        with reporting_damage(self._folder):
            return {term for segment in self._segments for term in segment.terms_with(part, at_start=at_start)}

    @cached_property
    def live_keys(self) -> set[int]:
        return set(self.keys[self.live].tolist())

    def among(self, keys: Collection[int]) -> Mask:
        """Return which rows are live and have one of these keys."""
        return self.live & np.isin(self.keys, np.fromiter(keys, np.int64, len(keys)))

    def min_document_frequency(self, term: str) -> int:
        """Return how many live rows have the term at the least, without reading its postings."""
        with reporting_damage(self._folder):
            return sum(segment.min_document_frequency(term) for segment in self._segments)

    def postings(self, term: str) -> tuple[Rows, Scores]:
        """Return the live rows that have the term, in order, and its frequency in each."""
        all_rows, all_frequencies = [], []
        with reporting_damage(self._folder):
            for start, segment in zip(self._starts, self._segments, strict=True):
                rows, frequencies = segment.postings(term)
                all_rows.append(start + rows)
                all_frequencies.append(frequencies)
        return np.concatenate(all_rows, dtype=np.int64), np.concatenate(all_frequencies, dtype=np.float64)

    def tokens(self, row: int) -> Tokens:
        """Return the model's tokens for the first distinct words of a document."""
        padded: Tokens = self._cell("tokens", row)
        return padded[padded >= 0]

    def pairs(self, rows: Rows) -> Pairs:
        """Return the hashes of each document's pairs of terms, as a row for each."""
        return np.array([self._cell("pairs", row) for row in rows.tolist()])

    def _cell(self, column: str, row: int) -> Any:
        place = bisect_right(self._starts, row) - 1
        return self._segments[place].table[column][row - self._starts[place]]

    def cosines(self, vector: Floats) -> Floats:
        """Return the cosine between a unit vector and every row's."""
        # Unlike a matrix product, vecdot starts no threads, and gives equal documents exactly equal scores.
        return np.concatenate([np.vecdot(segment.table["vector"], vector) for segment in self._segments])


def _stamp(path: folders.StrPath) -> tuple[int, float]:
    state = os.stat(path)
    return state.st_size, state.st_mtime
