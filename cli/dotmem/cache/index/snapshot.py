"""The index as ranking sees it: the segments of one commit, as one table."""

from bisect import bisect_right
from collections.abc import Collection
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from dotmem.cache.index.document import reporting_damage
from dotmem.cache.index.embedding import Floats, Tokens
from dotmem.cache.index.pairs import Pairs
from dotmem.cache.index.segment import Mask, Rows, Scores, Segment

FORMAT = 9  # raise it with any change to the files, the terms or the vectors


def home(folder: Path, model: Path | None) -> Path:
    """Return where an engine's folder has the index of this format and model."""
    return folder / f"{FORMAT}-{model.name if model else 'keywords'}"


class Snapshot:
    """All segments as one table, whose rows are Whoosh's document numbers.

    Deleted rows count in no statistic, so an index that grew ranks just as one built afresh.
    """

    def __init__(self, folder: Path, segments: list[Segment]) -> None:
        self.folder = folder
        self.segments = segments
        self._starts = [0, *accumulate(len(segment.live) for segment in segments)][:-1]
        self.keys: Rows = self._column("key", np.int64)
        self.created: Scores = self._column("created", np.float64)
        self.lengths: Scores = self._column("length", np.float64)
        self.live: Mask = np.concatenate([np.empty(0, bool), *(segment.live for segment in self.segments)])
        self.size = int(self.live.sum())
        self.mean_length = max(float(self.lengths[self.live].sum()), 1) / max(self.size, 1)

    def _column(self, name: str, kind: DTypeLike) -> NDArray[Any]:
        return np.concatenate([np.empty(0, kind), *(segment.table[name] for segment in self.segments)], dtype=kind)

    @cached_property
    def is_english(self) -> Mask:
        return self._column("is_english", np.bool_)

    @cached_property
    def groups(self) -> Rows:
        return self._column("group", np.int64)

    def terms_with(self, part: str, *, at_start: bool = False) -> set[str]:
        """Return the terms that hold some letters. A few may be only in deleted rows."""
        with reporting_damage(self.folder):
            return {term for segment in self.segments for term in segment.terms_with(part, at_start=at_start)}

    @cached_property
    def live_keys(self) -> set[int]:
        return set(self.keys[self.live].tolist())

    def among(self, keys: Collection[int]) -> Mask:
        """Return which rows are live and have one of these keys."""
        wanted = np.sort(np.fromiter(keys, np.int64, len(keys)))  # `np.isin` would cost a hook a slow import.
        return np.asarray(self.live & (np.append(wanted, -1)[wanted.searchsorted(self.keys)] == self.keys))

    def min_document_frequency(self, term: str) -> int:
        """Return how many live rows have the term at the least, without reading its postings."""
        with reporting_damage(self.folder):
            return sum(segment.min_document_frequency(term) for segment in self.segments)

    def postings(self, term: str) -> tuple[Rows, Scores]:
        """Return the live rows that have the term, in order, and its frequency in each."""
        all_rows, all_frequencies = [], []
        with reporting_damage(self.folder):
            for start, segment in zip(self._starts, self.segments, strict=True):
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
        return self.segments[place].table[column][row - self._starts[place]]

    def cosines(self, vector: Floats, wanted: Mask) -> Floats:
        """Return the cosine between a unit vector and each wanted row's. The values of the other rows mean nothing."""
        found = np.zeros(len(self.keys), np.float32)
        for start, segment in zip(self._starts, self.segments, strict=True):
            vectors = segment.table["vector"]
            rows = np.flatnonzero(wanted[start : start + len(vectors)])
            # Unlike a matrix product, vecdot starts no threads, and gives equal documents exactly equal scores.
            if 3 * len(rows) < len(vectors):  # Picking rows copies them, which pays only if they are few.
                found[start + rows] = np.vecdot(vectors[rows], vector)
            else:
                found[start : start + len(vectors)] = np.vecdot(vectors, vector)
        return found
