"""The catalog: every note, parsed and redacted, in SQLite. Only a cache: the files and their history can remake it.

Hooks read it, so this module imports little. `refresh` keeps it current.
"""

import os
import sqlite3

from dotmem import __version__, folders, quickjson
from dotmem.errors import BusyError, DotmemError, NotFoundError
from dotmem.project import secrets
from dotmem.project.registry import Project
from dotmem.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from typing import Any

_SCHEMA = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE folders (folder TEXT PRIMARY KEY, listing BLOB);
CREATE TABLE unlisted (id TEXT PRIMARY KEY);
CREATE TABLE notes (
    key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT COLLATE NOCASE, declared TEXT COLLATE NOCASE, path TEXT,
    aged INTEGER, stamp INTEGER, type TEXT COLLATE NOCASE, created TEXT, updated TEXT, session TEXT, branch TEXT,
    pinned INTEGER, problem TEXT, record TEXT, created_order TEXT, updated_order TEXT
);
CREATE TABLE bodies (key INTEGER PRIMARY KEY, body TEXT);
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
CREATE INDEX notes_live ON notes (aged, created, id, type);
CREATE INDEX notes_recent ON notes (aged, created_order, id, type);
CREATE INDEX notes_pinned ON notes (updated_order, id) WHERE pinned;
CREATE INDEX notes_with_problems ON notes (path) WHERE problem != ''
"""
_LINKED = """(SELECT {column} FROM tags t JOIN notes other ON other.key = t.key
    WHERE t.kind = '{kind}' AND t.value = n.id AND other.key != n.key ORDER BY t.created DESC, other.id DESC)"""
SUPERSEDED_BY = _LINKED.format(column="other.id", kind="supersedes")
_LINKS = {
    "superseded_by": SUPERSEDED_BY,
    "disputed_by": _LINKED.format(column="other.id", kind="disputes"),
    "summary": f"CASE WHEN n.aged THEN {_LINKED.format(column='other.id', kind='source')} END",
    "summary_path": f"CASE WHEN n.aged THEN {_LINKED.format(column='other.path', kind='source')} END",
}
_COLUMNS = {name: f"n.{name}" for name in ("key", "id", "path", "aged", "stamp", "problem")} | _LINKS
NEWEST = "n.created DESC, n.id DESC"


class Entry:
    """A note as the catalog has it: the fields of Note but its body, and what follows from them and from others."""

    key = stamp = tokens = 0
    id = type = title = created = updated = path = problem = ""
    period = subject = session = agent = branch = commit = author = digest = ""
    concepts: "Sequence[str]" = ()
    files: "Sequence[str]" = ()
    symbols: "Sequence[str]" = ()
    supersedes: "Sequence[str]" = ()
    disputes: "Sequence[str]" = ()
    evidence: "Sequence[str]" = ()
    sources: "Sequence[str]" = ()
    aliases: "Sequence[str]" = ()
    pinned = by_person = aged = False
    gist: "Sequence[str]" = ()  # its first facts, or a session's next steps
    named: "Sequence[str]" = ()  # identifiers in its text, for a note without `symbols`
    superseded_by = disputed_by = summary = summary_path = ""
    stale = ""  # set by a Checker

    def __init__(self, values: "dict[str, Any]") -> None:
        self.extra: dict[str, Any] = {}
        vars(self).update(values)


def folder_of(project: Project) -> str:
    return os.path.join(project.cache, "index")


def discard(project: Project) -> None:
    """Moved aside first, so that nobody opens half of it."""
    import shutil
    from contextlib import suppress

    with suppress(FileNotFoundError):
        os.rename(folder_of(project), f"{folder_of(project)}-{os.urandom(4).hex()}")
    for name in folders.list_dir(project.cache):
        if name.startswith("index-"):
            shutil.rmtree(os.path.join(project.cache, name), ignore_errors=True)


class DamagedError(sqlite3.DatabaseError):
    """The catalog holds something that dotmem did not write."""


class OutdatedError(DamagedError):
    """The catalog was built by another version, or under other privacy settings."""


def is_damage(error: sqlite3.Error) -> bool:
    """Return True if the file itself is at fault. Only then is a rebuild, which can take minutes, of any use."""
    if isinstance(error, DamagedError):
        return True
    code = getattr(error, "sqlite_errorcode", None)
    if code is None:  # raised by Python's module, as for stored text that is not UTF-8
        return isinstance(error, sqlite3.OperationalError)
    return code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or code == sqlite3.SQLITE_IOERR_SHORT_READ


def explain(project: Project, error: sqlite3.Error) -> Exception:
    """Return the exception to raise for an error that is not damage. One with no outside cause is a bug."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
        return BusyError(f"Another process is writing to the cache in {project.cache}. Try again in a moment.")
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        return DotmemError(f"The cache in {project.cache} cannot be used: {error}. Is the disk full or read-only?")
    return error


class Catalog:
    def __init__(self, project: Project, settings: Settings, *, create: bool = True, timeout: float = 600) -> None:
        """Raises sqlite3.Error if it is unusable. `patience` is how many seconds to wait for another writer."""
        self.project = project
        self.settings = settings
        self.folder = folder_of(project)
        self.path = os.path.join(folders.private_dir(self.folder) if create else self.folder, "catalog.db")
        if not create and not os.path.exists(self.path):
            raise OutdatedError
        if os.path.lexists(self.path) and not (os.path.isfile(self.path) and os.access(self.path, os.R_OK)):
            raise DamagedError("the catalog is not a readable file")
        self.db = sqlite3.connect(self.path, timeout=timeout, isolation_level=None, check_same_thread=False)
        try:
            self._check_version(create)
        except BaseException:
            self.db.close()
            raise

    def _check_version(self, create: bool) -> None:
        self.db.execute("PRAGMA synchronous = OFF")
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
        tables = self.column("SELECT sql FROM sqlite_master")
        privacy = [self.settings.secret_patterns, secrets.allowed(self.project)]
        return quickjson.dumps([__version__, _SCHEMA, tables, privacy])

    def _create(self) -> None:
        from dotmem.store import locks

        with locks.acquire(self.project.cache, "catalog", 60), self.db:
            self.db.execute("PRAGMA journal_mode = WAL")  # readers never wait for a writer
            self.db.execute("BEGIN IMMEDIATE")
            if not self.column("PRAGMA user_version")[0]:
                for statement in (*_SCHEMA.split(";"), "PRAGMA user_version = 1"):
                    self.db.execute(statement)
                self.set_meta("version", self._version())
                self.set_meta("epoch", os.urandom(4).hex())

    def close(self) -> None:
        self.db.close()

    def column(self, query: str, *parameters: object) -> "list[Any]":
        return [row[0] for row in self.db.execute(query, parameters)]

    def meta(self, name: str) -> str:
        return "".join(self.column("SELECT value FROM meta WHERE name = ?", name))

    def set_meta(self, name: str, value: str) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (name, value))

    def engine_folder(self) -> str:
        """Named for this catalog, whose keys mean nothing to another's search index."""
        return os.path.join(self.folder, f"engine-{self.meta('epoch')}")

    def select(
        self, where: str, *parameters: object, order: str = NEWEST, limit: int = -1, source: str = "notes n"
    ) -> list[Entry]:
        query = f"SELECT n.record, {', '.join(_COLUMNS.values())} FROM {source} WHERE {where} ORDER BY {order} LIMIT ?"
        return [
            Entry(_record(record) | {name: value for name, value in zip(_COLUMNS, row, strict=True) if value})
            for record, *row in self.db.execute(query, (*parameters, min(limit, 1 << 40)))
        ]

    def by_keys(self, keys: "Collection[int]") -> dict[int, Entry]:
        return {entry.key: entry for entry in self.select(f"n.key IN ({', '.join(map(str, keys))})")}

    def tagged(self, kind: str, value: str, where: str = "1", *parameters: object, limit: int = -1) -> list[Entry]:
        source = "tags tag CROSS JOIN notes n ON n.key = tag.key"
        condition, order = f"tag.kind = ? AND tag.value = ? AND {where}", "tag.created DESC, n.id DESC"
        return self.select(condition, kind, value, *parameters, order=order, limit=limit, source=source)

    def body(self, entry: Entry) -> str:
        return "".join(self.column("SELECT body FROM bodies WHERE key = ?", entry.key))

    def get(self, note_id: str) -> Entry | None:
        return next(iter(self.select("n.id = ?", note_id)), None)

    def resolve(self, name: str) -> Entry:
        """The note that an id, a unique prefix of one, an imported citation such as `#123`, or a path names."""
        name = name.strip().strip("[]").encode(errors="replace").decode()
        bare = name.removeprefix("#")
        found = bare and (
            self.select("n.id = ?", bare)
            or self.tagged("alias", bare, limit=6)
            or self.tagged("alias", f"#{bare}", limit=6)
            or self.select("n.path = ? AND NOT n.aged", name.replace("\\", "/").rpartition(".memory/")[2])
            or self.select("n.id > ? AND n.id < ?", bare, bare + "\x7f", limit=6)
        )
        if not found:
            raise NotFoundError(f"No note has the id `{name[:80]}`. Search to find its id.")
        if len(found) > 1:
            raise NotFoundError(f"`{name}` could be any of {', '.join(entry.id for entry in found)}. Give more of it.")
        return found[0]


def _record(text: str) -> "dict[str, Any]":
    try:
        return dict(quickjson.loads(text))
    except (ValueError, TypeError, AttributeError):
        raise DamagedError("damaged record") from None
