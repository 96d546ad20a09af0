"""Putting a source's changes into its catalog. The caller holds a transaction."""

import os
from collections.abc import Iterable
from typing import Any

from dotmem.cache import records
from dotmem.cache.database import Database
from dotmem.cache.sources.source import Change
from dotmem.notes.passage import Entry, Passage

_CONTENT = "SELECT key, record, (SELECT body FROM bodies WHERE key = n.key), stamp FROM notes n WHERE path = ?"


def apply(database: Database, changes: Iterable[Change]) -> None:
    for change in changes:
        _replace(database, change)
        start_generation(database)


def _replace(database: Database, change: Change) -> None:
    """Replace what one path holds. Entries that are as before keep their keys, so that they are not indexed again."""
    held = database.rows(_CONTENT, change.path)
    keys = {(record, body, stamp): key for key, record, body, stamp in held}
    kept = set()
    for place, entry in enumerate(change.entries):
        row = records.row(entry, place)
        key = keys.get((row["record"], entry.body, row["stamp"]))
        if key is None:
            _insert(database, entry, row)
        else:
            kept.add(key)
            update = "UPDATE notes SET aged = ?, created_order = ? WHERE key = ?"
            database.sql.execute(update, (entry.aged, row["created_order"], key))
    for key, *_ in held:
        if key not in kept:
            delete(database, key)


def insert(database: Database, entry: Entry) -> int | None:
    """Add an entry beside whatever else has its path, and return its key."""
    return _insert(database, entry, records.row(entry, 0))


def _insert(database: Database, entry: Entry, row: dict[str, Any]) -> int | None:
    statement = f"INSERT INTO notes ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    key = database.sql.execute(statement, tuple(row.values())).lastrowid
    database.sql.execute("INSERT INTO bodies VALUES (?, ?)", (key, entry.body))
    created = entry.created if isinstance(entry, Passage) else row["created_order"]
    tags = [(kind, value, created, key) for kind, value in records.tags(entry)]
    database.sql.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?, ?, ?)", tags)
    return key


def delete(database: Database, key: int) -> None:
    for table in ("notes", "bodies", "tags", "pending"):
        database.sql.execute(f"DELETE FROM {table} WHERE key = ?", (key,))


def start_generation(database: Database) -> None:
    """Record that the catalog's entries have changed."""
    database.set_meta("generation", os.urandom(8).hex())
