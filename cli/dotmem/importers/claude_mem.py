"""Imports claude-mem's database or its JSON export. A row has the same identity in both."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dotmem.errors import InputError
from dotmem.events.payload import table
from dotmem.importers import claude_mem_tables, files
from dotmem.importers.claude_mem_tables import SQLITE, Row, Tables
from dotmem.importers.places import Roots
from dotmem.importers.source import Job, Record
from dotmem.notes import dates
from dotmem.notes.note import MAX_BYTES, Note
from dotmem.project.registry import Project

NAME = "claude-mem"
_PARTS = ("request", "investigated", "learned", "completed", "next_steps", "notes")
_FILES = ("files_modified", "files_edited", "files_read")


def found(project: Project) -> Path | None:
    database = Path(os.environ.get("CLAUDE_MEM_DATA_DIR") or Path.home() / ".claude-mem", "claude-mem.db")
    return database if database.is_file() else None


def recognises(path: Path) -> bool:
    if path.is_file() and files.head(path).startswith(SQLITE):
        return True
    if path.is_file() and path.suffix.lower() in (".db", ".sqlite", ".sqlite3"):
        raise InputError("it is named like a database, but is not a SQLite file")
    first = table(files.first_json(path))
    return "observations" in first and not ("title" in first or "body" in first)


def read(path: Path, job: Job) -> Iterator[Record]:
    if files.head(path).startswith(SQLITE):
        tables = claude_mem_tables.from_database(path, job.project.state.cache)
    else:
        tables = claude_mem_tables.from_export(path)
    observations, summaries, roots = _of_project(tables, job)
    job.left_out["prompts of any project, with their raw tool calls"] += len(tables.prompts)
    sessions = {_session_key(row): row for row in tables.sessions}
    for row in observations:
        if _text(row, "type").lower() == "sensitive" and not job.sensitive:
            job.left_out["marked sensitive (--sensitive imports them)"] += 1
        else:
            yield _observation(row, _origin(row, sessions), roots)
    turns = defaultdict(list)
    for row in sorted(summaries, key=lambda row: (_created(row), _text(row, "id").zfill(12))):
        turns[_origin(row, sessions)["session"]].append(row)
    for rows in turns.values():
        yield _session(rows, _origin(rows[0], sessions), roots)


def _of_project(tables: Tables, job: Job) -> tuple[list[Row], list[Row], Roots]:
    """Return this project's observations and summaries, and the folders where it lay.

    claude-mem knows a project only by its folder's name, so the paths must tell two of one name apart.
    """
    names, rows = job.names or (job.project.name,), [*tables.observations, *tables.summaries]
    wanted = {name.casefold() for name in names}

    def is_wanted(row: Row) -> bool:
        project = _text(row, "project").casefold()  # a worktree's is `parent/worktree`
        return bool(wanted & {project, project.partition("/")[0], _text(row, "merged_into_project").casefold()})

    if rows and not any(map(is_wanted, rows)):
        held = Counter(_text(row, "project").partition("/")[0] or "unnamed" for row in rows).most_common(20)
        listing = ", ".join(f"{name} ({number:,})" for name, number in held)
        raise InputError(f"it holds nothing of `{'`, `'.join(names)}`. Choose with --project from: {listing}")
    paths: dict[str, set[str]] = defaultdict(set)
    for row in filter(is_wanted, rows):
        paths[_session_key(row)].update(_files(row))
    for row in tables.folders:
        if _session_key(row) in paths:
            paths[_session_key(row)].add(_text(row, "cwd"))
    folders = {_text(row, "project").rpartition("/")[2] for row in filter(is_wanted, rows)}
    roots = Roots(job.project, [*names, *filter(None, folders)], set().union(*paths.values()))
    namesakes = set() if job.names else roots.namesakes()
    places = {key: set(map(roots.of, seen)) - {""} for key, seen in paths.items()} if namesakes else {}
    strangers = {key for key, seen in places.items() if seen and seen <= namesakes}

    def kept(row: Row) -> bool:
        if not is_wanted(row):
            job.left_out["of other projects"] += 1
            return False
        if _session_key(row) in strangers:
            job.left_out[f"of another folder named {names[0]} (--project {names[0]} imports them)"] += 1
            return False
        return True

    return list(filter(kept, tables.observations)), list(filter(kept, tables.summaries)), roots


def _text(row: Row, column: str) -> str:
    value = row.get(column)
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return "" if value is None else str(value).strip()


def _list(row: Row, column: str) -> list[str]:
    """Return a column's list, which is JSON inside a string, except in rows where it is plain text."""
    value = row.get(column)
    if not isinstance(value, list):
        value = _text(row, column)
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    items = value if isinstance(value, list) else [value]
    return [text for item in items if item is not None and (text := str(item).strip())]


def _files(row: Row) -> list[str]:
    return [path for column in _FILES for path in _list(row, column)]


def _session_key(row: Row) -> str:
    return _text(row, "memory_session_id")


def _created(row: Row) -> str:
    try:
        return dates.parse(_text(row, "created_at") or _text(row, "created_at_epoch"))
    except ValueError as error:
        raise InputError(f"row {_text(row, 'id')}: `created_at`: {error}") from None


def _origin(row: Row, sessions: dict[str, Row]) -> dict[str, Any]:
    session = sessions.get(_session_key(row), {})
    agent = _text(session, "platform_source") or "claude"
    return {
        "session": _text(session, "content_session_id") or _session_key(row),
        "agent": "claude-code" if agent == "claude" else agent,
        "created": _created(row),
    }


def _observation(row: Row, origin: dict[str, Any], roots: Roots) -> Record:
    facts = "\n".join(f"- {' '.join(fact.removeprefix('- ').split())}" for fact in _list(row, "facts"))
    parts = (_text(row, "subtitle"), facts, _text(row, "narrative") or _text(row, "text"))
    number = _text(row, "id")
    values = {
        **origin,
        "type": _text(row, "type") or "discovery",
        "title": roots.shortened(_text(row, "title")),
        "body": roots.shortened("\n\n".join(filter(None, parts))),
        "concepts": _list(row, "concepts"),
        "files": list(map(roots.relative, _files(row))),
        "aliases": [f"#{number}"] if number else [],
    }
    return Record(f"observation {number}", ("claude-mem", number or str(parts), origin["created"]), values)


def _session(rows: list[Row], origin: dict[str, Any], roots: Roots) -> Record:
    """Return one note with every turn's summary. Only the last turn's next steps are still to do."""
    sections = []
    for part in _PARTS:
        turns = rows[-1:] if part == "next_steps" else rows
        texts = (" ".join(_text(row, part).split()) for row in turns)
        if items := [f"- {text.removeprefix('- ')}" for text in dict.fromkeys(texts) if text]:
            sections.append("\n".join([f"## {part.replace('_', ' ').capitalize()}", *items]))
    body = roots.shortened("\n\n".join(sections))
    if len(body.encode(errors="replace")) > MAX_BYTES * 0.9 and len(rows) > 1:
        return _session(rows[len(rows) // 4 or 1 :], origin, roots)
    title = next((text for row in rows for part in _PARTS if (text := _text(row, part))), "")
    values = {
        **origin,
        "type": "session",
        "title": roots.shortened(title),
        "updated": _created(rows[-1]),
        "body": body,
        "files": list(dict.fromkeys(roots.relative(path) for row in rows for path in _files(row)))[:50],
        "aliases": [f"#S{_text(row, 'id')}" for row in rows],
    }
    return Record(f"summary {_text(rows[0], 'id')}", ("claude-mem session", origin["session"]), values, _has_more_turns)


def _has_more_turns(new: Note, held: Note) -> bool:
    """Return True if the new note covers more turns. An export is a search's result, and may hold only some."""
    return len(new.aliases) > len(held.aliases)
