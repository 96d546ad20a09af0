"""dotmem's own exchange format: one JSON object a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dotmem.errors import InputError
from dotmem.importers.source import Job, Record
from dotmem.notes.format import field_name
from dotmem.recall.catalog import Catalog
from dotmem.recall.ingest import to_note
from dotmem.text import decode, one_line

NAME = "notes, one JSON object a line"


def recognises(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in (".jsonl", ".ndjson")


def read(path: Path, job: Job) -> Iterator[Record]:
    lines = decode(path.read_bytes()).replace("\r", "\n" if b"\n" not in path.read_bytes() else "").split("\n")
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield _record(f"line {number}", line)


def _record(origin: str, line: str) -> Record:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not valid JSON: {getattr(error, 'msg', 'it is nested too deeply')}") from None
    if not isinstance(row, dict):
        raise InputError(f"{origin} is not a JSON object")
    values: dict[str, Any] = {"extra": {}}
    for key, value in row.items():
        name = field_name(key) or key.strip().lower()
        if name not in ("body", "by_person") and not field_name(key):
            values["extra"][key] = value
        elif value is not None and value != "" and name != "digest":
            values[name] = value
    if not isinstance(body := values.setdefault("body", ""), str):
        raise InputError(f"{origin}: `body` must be text")
    if not (values.get("title") or body.strip()):
        raise InputError(f"{origin} has neither `title` nor `body`")
    values["by_person"] = values.get("by_person") is True
    identity = (values.get("id", ""), values.get("title", ""), one_line(body, 10**6))
    return Record(origin, tuple(map(str, identity)), values)


def export(catalog: Catalog) -> Iterator[str]:
    """Every note, aged ones too, oldest first."""
    for entry in catalog.select("NOT (n.aged AND n.type = 'summary')", order="n.created, n.id"):
        note = to_note(catalog, entry)
        row = {name: value for name, value in note.frontmatter().items() if name != "digest"}
        yield json.dumps(
            {**row, "body": note.body, **({"by_person": True} if entry.by_person else {})}, ensure_ascii=False
        )
