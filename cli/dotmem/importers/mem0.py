"""Mem0's memories as JSON: what `get_all` returns, or `memories.json` from an OpenMemory backup."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dotmem.errors import InputError
from dotmem.events.payload import table
from dotmem.importers import files, ownership
from dotmem.importers.source import Job, Record
from dotmem.notes.note import Note

NAME = "a Mem0 export"
_WRAPPERS = ("results", "memories")
_DEFAULT_LIMIT = 20
_KEPT = ("user_id", "agent_id", "app_id", "run_id", "metadata")


def recognises(path: Path) -> bool:
    first = files.first_json(path)
    row = table(first[0] if isinstance(first, list) and first else first)
    own_format = "title" in row or "body" in row
    return not own_format and ("memory" in row or any(isinstance(row.get(key), list) for key in _WRAPPERS))


def read(path: Path, job: Job) -> Iterator[Record]:
    listed = map(table, _list(table(files.first_json(path)).get("categories")))
    names = {str(category.get("id")): category.get("name") for category in listed}
    rows = list(files.json_objects(path, *_WRAPPERS))
    if len(rows) == _DEFAULT_LIMIT:
        job.tell(f"This export holds {_DEFAULT_LIMIT} memories, which is where `get_all` stops unless given `top_k`.")
    for origin, row in rows:
        if not isinstance(text := row.get("memory", row.get("content")), str):
            raise InputError(f"{origin} has no text in `memory`")
        if row.get("state") == "deleted":
            job.left_out["deleted in Mem0"] += 1
            continue
        categories = row.get("categories") or table(row.get("metadata")).get("categories")
        categories = categories or [names.get(str(key)) for key in _list(row.get("category_ids"))]
        is_about_user = ownership.describes_person(_list(categories) or [categories])
        values = {
            "body": text,
            "concepts": categories,
            "created": row.get("created_at"),
            "updated": row.get("updated_at"),
            "aliases": [row.get("id")],
            "extra": {key: row[key] for key in _KEPT if row.get(key)},
        }
        given = {name: value for name, value in values.items() if value}
        yield Record(origin, ("mem0", str(row.get("id") or text)), given, _later, is_about_user=is_about_user)


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _later(new: Note, held: Note) -> bool:
    return new.updated > held.updated and (new.body, new.concepts) != (held.body, held.concepts)
