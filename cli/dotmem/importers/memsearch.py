"""Imports memsearch's daily logs, which are named `YYYY-MM-DD.md`. Each `### HH:MM` heading becomes a note."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from dotmem.errors import InputError
from dotmem.importers import files, markdown
from dotmem.importers.source import Job, Record
from dotmem.notes import dates
from dotmem.project.registry import Project

NAME = "memsearch's daily logs"
_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].[mM][dD]"
_TURN = re.compile(r"^### +(\d{1,2}):(\d\d)\b.*$", re.MULTILINE)
_HEADING = re.compile(r"^(?:###|## +Session) +\d{1,2}:\d\d\b", re.MULTILINE)
_FRAME = re.compile(r"^(?:## +Session \d.*|# +[\d-]+ *|<!-- session:.*--> *)$\n?", re.MULTILINE)
_SESSION = re.compile(r"<!-- session:(\S+)")


def found(project: Project) -> Path | None:
    folder = Path(project.root, ".memsearch", "memory")
    return folder if recognises(folder) else None


def recognises(path: Path) -> bool:
    days = [path] if path.match(_DAY) else [*path.glob(_DAY), *path.glob(f"memory/{_DAY}")]
    return any(day.is_file() and _HEADING.search(files.opening(day)) for day in days)


def read(path: Path, job: Job) -> Iterator[Record]:
    for file, text in markdown.texts(path, job):
        turns: list[str] = []
        if file.match(_DAY):
            preamble, *turns = _TURN.split(text)
            text = _FRAME.sub("", preamble)
        if _has_content(text):
            yield markdown.record(file, markdown.parse(file, text), job)
        for hour, minute, entry in zip(turns[::3], turns[1::3], turns[2::3], strict=True):
            if record := _turn(f"{file.stem} at {hour}:{minute}", entry):
                yield record


def _has_content(text: str) -> bool:
    return any(line.strip() and not line.startswith("#") for line in text.splitlines())


def _turn(origin: str, entry: str) -> Record | None:
    body = _FRAME.sub("", entry).strip()
    if not _has_content(body):
        return None
    try:  # The headings are in local time.
        created = dates.iso(datetime.strptime(origin, "%Y-%m-%d at %H:%M").timestamp())
    except ValueError:
        raise InputError(f"{origin} is not a date and a time") from None
    session = _SESSION.search(entry)
    values = {"body": body, "created": created, "session": session[1] if session else ""}
    return Record(origin, ("memsearch", origin, *body.split()), values)
