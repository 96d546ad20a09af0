"""The segments of one moment as one table, with a row for each note."""

from bisect import bisect_right
from collections.abc import Collection
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from dotmem.cache.index.embedding import Floats, Tokens
from dotmem.cache.index.segment import Segment

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]
Scores = NDArray[np.float64]


class Snapshot:
    """Rows that are gone count in no statistic, so an index that grew ranks just as one built afresh."""

    def __init__(self, segments: list[Segment]) -> None:
        self.segments = segments
        self._starts = [0, *accumulate(segment.entry["size"] for segment in segments)][:-1]
        self.keys = np.frombuffer(b"".join(segment.keys for segment in segments), np.int64)
        self.created = np.frombuffer(b"".join(segment.created for segment in segments), np.float64)
        self.lengths = np.frombuffer(b"".join(segment.lengths for segment in segments), np.int64)
        self.live = np.ones(len(self.keys), bool)
        for start, segment in zip(self._starts, segments, strict=True):
            self.live[start:][segment.entry["gone"]] = False
        self.size = int(self.live.sum())
        self.mean_length = max(sum(segment.entry["length"] for segment in segments), 1) / max(self.size, 1)

    @cached_property
    def held(self) -> set[int]:
        return set(self.keys[self.live].tolist())

    def among(self, keys: Collection[int]) -> Mask:
        return self.live & np.isin(self.keys, np.fromiter(keys, np.int64, len(keys)))

    def postings(self, term: str) -> tuple[Rows, Floats]:
        """The rows that have a term, and how often."""
        found, counts = [np.empty(0, np.int64)], []
        for start, segment in zip(self._starts, self.segments, strict=True):
            gaps, frequencies = segment.postings.read(term)
            if gaps:
                found.append(np.fromiter(gaps, np.int64, len(gaps)).cumsum() + start)
                counts.append(frequencies)
        rows = np.concatenate(found)
        live = self.live[rows]
        return rows[live], np.frombuffer(b"".join(counts), ">u4")[live].astype(np.float32)

    def tokens(self, row: int) -> Tokens:
        at = bisect_right(self._starts, row) - 1
        return np.frombuffer(self.segments[at].tokens(row - self._starts[at]), np.int32)

    def cosines(self, vector: Floats) -> Floats:
        # Row by row, unlike a matrix product: it starts no threads, and equal notes score exactly alike.
        matrices = (np.frombuffer(segment.vectors, np.float32).reshape(-1, len(vector)) for segment in self.segments)
        return np.concatenate([np.vecdot(matrix, vector) for matrix in matrices])
