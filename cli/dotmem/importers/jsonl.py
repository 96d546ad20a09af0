"""dotmem's own exchange format: one JSON object a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dotmem.cache.catalog import Catalog
from dotmem.cache.filters import Filters
from dotmem.cache.handbook_catalog import HandbookCatalog
from dotmem.errors import InputError
from dotmem.importers import files
from dotmem.importers.source import Job, Record
from dotmem.notes.chapter import Chapter
from dotmem.notes.format import field_name, normalize
from dotmem.notes.note import CHAPTER
from dotmem.store import layout
from dotmem.text import one_line, printable

NAME = "JSON Lines"


def recognises(path: Path) -> bool:
    return files.is_json(path)


def read(path: Path, job: Job) -> Iterator[Record]:
    for origin, row in files.json_objects(path):
        if row.get("type") == CHAPTER and "path" in row:
            job.chapters.append(_chapter(origin, row, job))
        else:
            yield _record(origin, row)


def _chapter(origin: str, row: dict[str, Any], job: Job) -> Chapter:
    path, body = str(row["path"]), row.get("body")
    is_plain = path.isprintable() and "\\" not in path and len(path.encode()) < 250 and not job.redactor.find(path)
    if not (is_plain and isinstance(body, str) and layout.is_chapter(path, body.encode(errors="replace"))):
        raise InputError(f"{origin}: a chapter needs a `path` such as handbook/payments.md, and its file as `body`")
    return Chapter(path, job.redactor.redact_and_report(printable(body), stored=True)[0])


def _record(origin: str, row: dict[str, Any]) -> Record:
    values: dict[str, Any] = {"extra": {}}
    for key, value in row.items():
        name = field_name(key) or key.strip().lower()
        if name not in ("body", "by_person") and not field_name(key):
            values["extra"][key] = value
        elif value is not None and value != "" and name != "digest":
            values[name] = value
    if not isinstance(body := values.setdefault("body", ""), str):
        raise InputError(f"{origin}: `body` must be text")
    values["by_person"] = values.get("by_person") is True
    try:
        note_id, title, created = (normalize(name, values.get(name, "")) for name in ("id", "title", "created"))
    except ValueError as error:
        raise InputError(f"{origin}: {error}") from None
    if not (title or body.strip()):
        keys = one_line(", ".join(row), 80) or "none"
        raise InputError(f"{origin} has neither `title` nor `body`; its keys are {keys}")
    return Record(origin, (note_id, title, created, one_line(body, len(body))), values)


def export(catalog: Catalog) -> Iterator[str]:
    """Yield a line of JSON for every note, aged ones too, oldest first."""
    for note in catalog.matching(Filters(), oldest=True):
        row = {name: value for name, value in note.frontmatter().items() if name not in ("digest", "by_person")}
        row |= {"body": note.body, **({"by_person": True} if note.by_person else {})}
        yield _as_line(row)


def export_chapters(handbook: HandbookCatalog) -> Iterator[str]:
    """Yield a line of JSON for every chapter, with its whole file."""
    for chapter in handbook.contents():
        text = handbook.source.text(chapter.path)
        yield _as_line({"type": CHAPTER, "title": chapter.title, "path": chapter.path, "body": text})


def _as_line(row: dict[str, Any]) -> str:
    line = json.dumps(row, ensure_ascii=False)
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")  # some readers end a line at these
