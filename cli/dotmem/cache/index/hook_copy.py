"""A copy of the index's postings for the prompt hook, which cannot wait for Whoosh to be imported.

Whoosh's index is the original. After each commit the postings that Whoosh wrote are copied into SQLite, so the hook
ranks the same postings as a search does, with the same code.
"""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from dotmem.cache.index import sqlite_files
from dotmem.cache.index.document import reporting_damage
from dotmem.cache.index.segment import Postings, Segment
from dotmem.cache.index.snapshot import Snapshot

FILE = "postings.sqlite"
READ_TIMEOUT = 0.5  # seconds to wait for a writer
_TABLES = """
CREATE TABLE segments (name TEXT, deleted BLOB);
CREATE TABLE postings (segment TEXT, term TEXT, rows BLOB, frequencies BLOB, PRIMARY KEY (segment, term)) WITHOUT ROWID;
"""


class _CopiedPostings:
    """The `PostingsReader` of one segment's copy."""

    def __init__(self, sql: sqlite3.Connection, segment: str) -> None:
        self._sql = sql
        self._segment = segment

    def terms(self) -> Iterator[str]:
        for (term,) in self._sql.execute("SELECT term FROM postings WHERE segment = ?", [self._segment]):
            yield term

    def postings(self, term: str) -> Postings:
        query = "SELECT rows, frequencies FROM postings WHERE segment = ? AND term = ?"
        rows, frequencies = self._sql.execute(query, (self._segment, term)).fetchone() or (b"", b"")
        return np.frombuffer(rows, np.int32), np.frombuffer(frequencies, np.float32)

    def document_frequency(self, term: str) -> int:
        return len(self.postings(term)[0])


@contextmanager
def read(folder: Path) -> Iterator[Snapshot]:
    """Open the commit that was last copied. Raise IndexDamagedError if there is none, or a merge has replaced it."""
    with sqlite_files.transaction(folder / FILE, READ_TIMEOUT) as sql:
        segments = []
        with reporting_damage(folder):
            for name, deleted in _listed(sql):
                segments.append(Segment(folder, name, np.frombuffer(deleted, np.int64), _CopiedPostings(sql, name)))
        yield Snapshot(folder, segments)


def create(folder: Path) -> None:
    sqlite_files.create(folder / FILE, _TABLES)


def is_current(folder: Path, segments: Sequence[Segment]) -> bool:
    """Return True if the copy is of just these segments, with the same rows deleted."""
    with sqlite_files.transaction(folder / FILE) as sql:
        return _listed(sql) == _listing(segments)


def check(folder: Path) -> None:
    """Raise IndexDamagedError unless every page of the copy can be read."""
    with reporting_damage(folder), sqlite_files.transaction(folder / FILE) as sql:
        if sql.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
            raise ValueError(f"{FILE} is damaged")


def update(folder: Path, segments: Sequence[Segment], newest: str, written: Mapping[str, tuple[bytes, bytes]]) -> None:
    """Make it a copy of these segments, in one transaction. `written` has the postings of the one named `newest`."""
    with sqlite_files.transaction(folder / FILE) as sql:
        copied = {name for name, _ in _listed(sql)}
        added = []
        with reporting_damage(folder):
            for segment in segments:
                if segment.name == newest:
                    added += [(newest, term, *postings) for term, postings in written.items()]
                elif segment.name not in copied:  # Its writer was killed before it got here.
                    for term in segment.reader.terms():
                        rows, frequencies = segment.reader.postings(term)
                        added.append((segment.name, term, rows.tobytes(), frequencies.tobytes()))
        for name in copied - {segment.name for segment in segments}:
            sql.execute("DELETE FROM postings WHERE segment = ?", [name])
        sql.executemany("INSERT INTO postings VALUES (?, ?, ?, ?)", added)
        sql.execute("DELETE FROM segments")
        sql.executemany("INSERT INTO segments VALUES (?, ?)", _listing(segments))


def terms(folder: Path) -> set[str]:
    with sqlite_files.transaction(folder / FILE) as sql:
        return {term for (term,) in sql.execute("SELECT term FROM postings")}


def compact(folder: Path) -> None:
    sqlite_files.compact(folder / FILE)


def _listed(sql: sqlite3.Connection) -> list[tuple[str, bytes]]:
    return sql.execute("SELECT name, deleted FROM segments ORDER BY rowid").fetchall()


def _listing(segments: Sequence[Segment]) -> list[tuple[str, bytes]]:
    return [(segment.name, np.flatnonzero(~segment.live).astype(np.int64).tobytes()) for segment in segments]
