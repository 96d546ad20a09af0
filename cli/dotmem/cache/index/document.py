"""What goes into the engine, and what comes out."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from dotmem.errors import DotmemError


class Document(NamedTuple):
    """One version of a note. A key is never reused: an edited note gets a new one."""

    key: int
    title: str
    body: str
    labels: str  # concepts and file paths, joined by spaces
    created: float  # seconds since the epoch


class Match(NamedTuple):
    key: int
    score: float
    signals: dict[str, float]  # the parts that add up to the score


Fetch = Callable[[Sequence[int]], Iterable[Document]]  # may omit keys that are gone


class IndexDamagedError(DotmemError):
    """The index cannot be read. Deleting its folder and syncing again repairs it."""
