"""What goes into the engine, and what comes out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dotmem.errors import DotmemError


class Document(NamedTuple):
    """One version of a text to search, such as a note. A key is never reused: an edited note gets a new one."""

    key: int
    title: str
    body: str
    labels: str  # concepts and file paths, joined by spaces
    created: float  # seconds since the epoch
    group: int = 0  # the same for the documents that `groups` ranks together; 0 for a note, and -1 for one to leave out


class Match(NamedTuple):
    """A document that bears on a query."""

    key: int
    score: float  # comparable only with the scores of the same query
    signals: dict[str, float]  # the parts that add up to the score
    confidence: float = 0.0  # comparable between queries and indexes; see `relevance.confidence`
    query: Mapping[str, float] = {}  # the idf of each of the query's terms


class GroupMatch(NamedTuple):
    """A group of documents that bears on a text."""

    scores: Mapping[int, float]  # of each of its documents, by key
    strength: float  # comparable between texts and indexes
    query: Mapping[str, float]  # the weight of each of the text's terms


Fetch = Callable[[Sequence[int]], Iterable[Document]]  # may omit keys that are gone
Progress = Callable[[int, int], None]  # is given the number of documents that are done, and their total


class IndexDamagedError(DotmemError):
    """The index cannot be read. Deleting its folder and syncing again repairs it."""


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Turn an error in reading the index into IndexDamagedError. Given bad bytes, Whoosh can raise anything."""
    try:
        yield
    except Exception as error:
        raise IndexDamagedError(f"The search index in {folder} is damaged. Run `dotmem reindex`.") from error
