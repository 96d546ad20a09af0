"""Opening the small SQLite files that lie beside an index or a model."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dotmem.cache.index.document import reporting_damage

_DISK_TROUBLE = ("SQLITE_FULL", "SQLITE_IOERR")


def create(file: Path, tables: str) -> None:
    with _reporting_errors(file), closing(sqlite3.connect(file)) as sql:
        sql.executescript(f"BEGIN; {tables}; COMMIT")  # Each transaction waits for the disk.


def compact(file: Path) -> None:
    """Write a file anew, so that it has no bytes of deleted rows."""
    with _reporting_errors(file), closing(sqlite3.connect(file, 30)) as sql:
        sql.execute("VACUUM")


@contextmanager
def transaction(file: Path, timeout: float = 30) -> Iterator[sqlite3.Connection]:
    """Open a file for one transaction, waiting `timeout` seconds for others. A missing file counts as damaged."""
    address = f"{file.absolute().as_uri()}?mode=rw"
    with _reporting_errors(file), closing(sqlite3.connect(address, timeout, uri=True)) as sql, sql:
        sql.execute("BEGIN")
        yield sql


@contextmanager
def _reporting_errors(file: Path) -> Iterator[None]:
    """Raise OSError for trouble with the disk, which a rebuild would not mend, and else IndexDamagedError."""
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(_DISK_TROUBLE):
            raise OSError(f"{file}: {error}") from error
        with reporting_damage(file.parent):
            raise
