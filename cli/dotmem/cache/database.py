"""The catalog's SQLite file: its schema, opening it, and telling damage from other errors."""

import os
import sqlite3
from typing import Any

from dotmem import __version__, folders, quickjson
from dotmem.errors import BusyError, DotmemError
from dotmem.paths import StoreState

_SCHEMA = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE folders (folder TEXT PRIMARY KEY, listing BLOB);
CREATE TABLE unlisted (id TEXT, pending INTEGER, PRIMARY KEY (id, pending));
CREATE TABLE notes (
    key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT COLLATE NOCASE, declared TEXT COLLATE NOCASE, path TEXT,
    author_id TEXT DEFAULT '',
    aged INTEGER, stamp INTEGER, type TEXT COLLATE NOCASE, created TEXT, updated TEXT, session TEXT, branch TEXT,
    author TEXT DEFAULT '', pinned INTEGER DEFAULT 0, problem TEXT DEFAULT '', turn TEXT, episode TEXT,
    record TEXT, created_order TEXT, updated_order TEXT
);
CREATE TABLE bodies (key INTEGER PRIMARY KEY, body TEXT);
CREATE TABLE pending (key INTEGER PRIMARY KEY);
CREATE TABLE tags (
    kind TEXT, value TEXT COLLATE NOCASE, created TEXT, key INTEGER, PRIMARY KEY (kind, value, created, key)
) WITHOUT ROWID;
CREATE INDEX tags_by_key ON tags (key);
CREATE INDEX notes_by_id ON notes (id);
CREATE INDEX notes_by_declared ON notes (declared);
CREATE INDEX notes_by_path ON notes (path);
CREATE INDEX notes_by_created ON notes (created, id);
CREATE INDEX notes_by_type ON notes (type, updated_order, id);
CREATE INDEX notes_by_session ON notes (session) WHERE session != '';
CREATE INDEX notes_by_episode ON notes (episode, created_order) WHERE episode IS NOT NULL;
CREATE INDEX notes_by_branch ON notes (branch, created) WHERE episode IS NOT NULL;
CREATE INDEX notes_live ON notes (aged, created, id, type);
CREATE INDEX notes_recent ON notes (aged, created_order, id, type);
CREATE INDEX notes_by_author ON notes (author, aged, type, updated_order);
CREATE INDEX notes_pinned ON notes (updated_order, id) WHERE pinned;
CREATE INDEX notes_with_problems ON notes (path) WHERE problem != ''
"""


class DamagedError(sqlite3.DatabaseError):
    """The catalog holds something that dotmem did not write."""


class OutdatedError(DamagedError):
    """The catalog is missing, or was built by another version or under other privacy settings."""


class CacheError(DotmemError):
    """The cache cannot be used for now. Nothing is lost, since the store is the only truth."""


class CacheBusyError(CacheError, BusyError):
    """Another process is writing to the cache."""


def is_damage(error: sqlite3.Error) -> bool:
    """Return True if the file itself is at fault. Only then is a rebuild, which can take minutes, of any use."""
    if isinstance(error, DamagedError):
        return True
    code = getattr(error, "sqlite_errorcode", None)
    if code is None:  # raised by Python's module, as for stored text that is not UTF-8
        return isinstance(error, sqlite3.OperationalError)
    return code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or code == sqlite3.SQLITE_IOERR_SHORT_READ


def explain(state: StoreState, error: sqlite3.Error) -> Exception:
    """Return the exception to raise for an error that is not damage. One with no outside cause is a bug."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
        return CacheBusyError(f"Another process is writing to the cache in {state.cache}. Try again in a moment.")
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        return CacheError(f"The cache in {state.cache} cannot be used: {error}. Is the disk full or read-only?")
    return error


def discard(folder: str) -> None:
    """Delete a folder of the cache. It is moved aside first, so that nobody opens half of it."""
    parent, name = os.path.split(folder)
    try:
        folders.replace(folder, os.path.join(parent, f"discarded-{name}-{os.urandom(4).hex()}"))
    except FileNotFoundError:
        return
    for leftover in folders.list_dir(parent):
        if leftover.startswith("discarded-"):
            folders.sweep(os.path.join(parent, leftover))


class Database:
    """An open catalog file. Every method may raise `sqlite3.Error`; `Connection` deals with those."""

    def __init__(self, state: StoreState, privacy: object, *, first_key: int, create: bool, timeout: float) -> None:
        """Open the file.

        `privacy` describes the redaction rules. `timeout` is how many seconds to wait for another writer.
        """
        self._state = state
        self._privacy = privacy
        self._first_key = first_key
        if create:
            folders.private_dir(state.index)
        elif not os.path.exists(state.catalog):
            raise OutdatedError
        if os.path.lexists(state.catalog) and not (os.path.isfile(state.catalog) and os.access(state.catalog, os.R_OK)):
            raise DamagedError("the catalog is not a readable file")
        self.sql = sqlite3.connect(state.catalog, timeout=timeout, isolation_level=None, check_same_thread=False)
        try:
            self._inode = self._current_inode()
            self._check_version(create)
        except BaseException:
            self.sql.close()
            raise

    def _current_inode(self) -> int:
        try:
            return os.stat(self._state.catalog).st_ino
        except OSError:
            return 0

    def was_replaced(self) -> bool:
        """Return True if another process has discarded the file since it was opened."""
        return self._current_inode() != self._inode

    def _check_version(self, create: bool) -> None:
        self.sql.execute("PRAGMA synchronous = OFF")
        try:
            if create and not self.column("PRAGMA user_version")[0]:
                self._create()
            current = self.meta("version") == self._version()
        except sqlite3.OperationalError as error:
            # These statements never vary, so SQLite rejects them only if the file has other tables than ours.
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_ERROR:
                raise
            current = False
        if not current:
            raise OutdatedError

    def _version(self) -> str:
        """Describe all that the contents depend on. With the file's own schema in it, a lost table is noticed here."""
        tables = self.column("SELECT sql FROM sqlite_master ORDER BY name")
        return quickjson.dumps([__version__, _SCHEMA, tables, self._privacy])

    def _create(self) -> None:
        from dotmem.store import locks

        with locks.acquire(self._state.cache, "catalog", 60), self.sql:
            self.sql.execute("PRAGMA journal_mode = WAL")  # readers never wait for a writer
            self.sql.execute("BEGIN IMMEDIATE")
            if not self.column("PRAGMA user_version")[0]:
                for statement in (*_SCHEMA.split(";"), "PRAGMA user_version = 1"):
                    self.sql.execute(statement)
                self.sql.execute("INSERT INTO sqlite_sequence VALUES ('notes', ?)", (self._first_key,))
                self.set_meta("version", self._version())
                self.set_meta("epoch", os.urandom(4).hex())

    def compact(self) -> None:
        """Write the file anew and empty its log, so that neither has any bytes of deleted rows."""
        self.sql.execute("VACUUM")
        if self.column("PRAGMA wal_checkpoint(TRUNCATE)")[0]:
            raise CacheBusyError(f"Another process is reading the cache in {self._state.cache}. Try again in a moment.")

    def close(self) -> None:
        self.sql.close()

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self.sql.execute(query, parameters).fetchall()

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.sql.execute(query, parameters)]

    def data_version(self) -> int:
        """Return a number that changes when another connection commits."""
        return int(self.column("PRAGMA data_version")[0])

    def meta(self, name: str) -> str:
        return "".join(self.column("SELECT value FROM meta WHERE name = ?", name))

    def set_meta(self, name: str, value: str) -> None:
        self.sql.execute("REPLACE INTO meta VALUES (?, ?)", (name, value))
