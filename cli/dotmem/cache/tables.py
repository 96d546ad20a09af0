"""Adding notes to the catalog's tables, and removing them. The caller holds a transaction."""

import os

from dotmem.cache import records
from dotmem.cache.database import Database
from dotmem.notes.note import Note
from dotmem.project import authors


def insert(database: Database, note: Note, *, declared: str = "", order: str = "") -> int | None:
    """Add a note, and return its key.

    `declared` is the id in its file's frontmatter, and `order` what it sorts by, if those are not its own id and date.
    """
    updated = note.updated or note.created
    row = {
        "id": note.id,
        "declared": declared or note.id,
        "path": note.path,
        "aged": note.aged,
        "stamp": note.stamp,
        "type": note.type,
        "created": note.created,
        "updated": updated,
        "session": note.session,
        "branch": note.branch,
        "author": authors.key(note.author),
        "pinned": note.pinned,
        "problem": note.problem,
        "record": records.to_record(note),
        "created_order": order or records.sort_key(note, note.created),
        "updated_order": records.sort_key(note, updated),
    }
    statement = f"INSERT INTO notes ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    key = database.sql.execute(statement, tuple(row.values())).lastrowid
    database.sql.execute("INSERT INTO bodies VALUES (?, ?)", (key, note.body))
    tags = [(kind, value, row["created_order"], key) for kind, value in records.tags(note)]
    database.sql.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?, ?, ?)", tags)
    return key


def delete(database: Database, key: int) -> None:
    for table in ("notes", "bodies", "tags", "pending"):
        database.sql.execute(f"DELETE FROM {table} WHERE key = ?", (key,))


def start_generation(database: Database) -> None:
    """Record that notes have changed."""
    database.set_meta("generation", os.urandom(8).hex())
