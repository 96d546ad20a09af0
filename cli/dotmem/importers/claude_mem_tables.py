"""Reads claude-mem's rows into one shape, from its database, an older one, or its JSON export."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from dotmem import folders
from dotmem.errors import BusyError, InputError
from dotmem.importers import files

Row = dict[str, Any]
SQLITE = b"SQLite format 3\0"
_RENAMED = {"sdk_session_id": "memory_session_id", "claude_session_id": "content_session_id"}
_WAL_HEADER = 32  # bytes, which change whenever the log starts over
_TRIES = 5


class Tables(NamedTuple):
    observations: list[Row]
    summaries: list[Row]
    sessions: list[Row]
    folders: list[Row]  # each session's `cwd`, where that was recorded
    prompts: list[Row]  # They are only counted.


def from_export(path: Path) -> Tables:
    export = files.first_json(path)
    lists = {name: export.get(name) or [] for name in Tables._fields}
    for name, rows in lists.items():
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise InputError(f"`{name}` must be a list of objects, as claude-mem exports it")
    return Tables(*map(_renamed, lists.values()))


def from_database(path: Path, scratch: str) -> Tables:
    """Read a copy of the database, since even a read-only connection changes the `-shm` and `-wal` files."""
    files.check_size(path, files.MAX_STREAMED)
    with tempfile.TemporaryDirectory(prefix="import-", dir=folders.private_dir(scratch)) as folder:
        copy = Path(folder, "copy.db")
        _copy(path.resolve(), copy)
        try:
            with closing(sqlite3.connect(copy)) as db:
                return _tables(db)
        except sqlite3.Error as error:
            raise InputError(f"the database is damaged ({error})") from None


def _copy(source: Path, target: Path) -> None:
    """Copy a database that may be in use. Rows added to its log do no harm, but a checkpoint means a new try."""

    def state() -> tuple[int, bytes]:
        with suppress(FileNotFoundError):
            return source.stat().st_mtime_ns, files.head(Path(f"{source}-wal"), _WAL_HEADER)
        return source.stat().st_mtime_ns, b""

    for _ in range(_TRIES):
        before = state()
        for suffix in ("", "-wal", "-journal"):
            folders.remove(f"{target}{suffix}")
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{source}{suffix}", f"{target}{suffix}")
        if state() == before:
            return
    raise BusyError(f"{source} kept changing while it was read. Let claude-mem go idle, and try again.")


def _tables(db: sqlite3.Connection) -> Tables:
    db.row_factory = sqlite3.Row
    db.text_factory = lambda data: data.decode(errors="replace")
    present = {row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def rows(table: str, columns: str = "*") -> list[Row]:
        return _renamed(map(dict, db.execute(f"SELECT {columns} FROM {table}"))) if table in present else []

    if not {"observations", "sdk_sessions"} <= present:
        raise InputError("it is a SQLite database, but lacks claude-mem's `observations` and `sdk_sessions` tables")
    places = rows("tool_uses", "DISTINCT memory_session_id, cwd")
    prompts = rows("user_prompts", "rowid")
    return Tables(rows("observations"), rows("session_summaries"), rows("sdk_sessions"), places, prompts)


def _renamed(rows: Iterable[Row]) -> list[Row]:
    return [{_RENAMED.get(name, name): value for name, value in row.items()} for row in rows]
