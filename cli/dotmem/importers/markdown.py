"""Imports any folder of markdown, such as basic-memory's or an Obsidian vault, as one note for each file."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from dotmem.errors import InputError
from dotmem.importers import ownership
from dotmem.importers.source import Job, Record, reworded
from dotmem.notes import dates, format
from dotmem.notes.note import FIELDS, MAX_BYTES, Note, derived_id
from dotmem.project.registry import Project
from dotmem.store import layout
from dotmem.text import encoding_problem, printable

NAME = "markdown files"
MAX_FILES = 100_000
MAX_FILE = MAX_BYTES - 10_000  # leaves room for the frontmatter
_NOT_NOTES = ("node_modules", "site-packages", "venv")
_BETWEEN_RULES = re.compile(r"\s*---+[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"[\"']?(\w[\w -]*)[\"']? *:(?!//)")


def recognises(path: Path) -> bool:
    return any(_walk(path, []))


def read(path: Path, job: Job) -> Iterator[Record]:
    for file, text in texts(path, job):
        yield record(file, parse(file, text), job)


class Folder:
    """The importer of the markdown that another tool keeps in a project."""

    read = staticmethod(read)

    def __init__(self, name: str, place: str) -> None:
        self.NAME = name
        self._place = place

    def found(self, project: Project) -> Path | None:
        folder = Path(project.root, self._place)
        return folder if self.recognises(folder) else None

    def recognises(self, path: Path) -> bool:
        return path.match(self._place) and recognises(path)


def _is_markdown(name: str) -> bool:
    return layout.is_note_name(name) and not name.lower().endswith(".txt")


def _walk(path: Path, others: list[Path]) -> Iterator[Path]:
    """Yield the markdown files, and add to `others` the files and the folders that are passed over."""
    if path.is_file() and _is_markdown(path.name):
        yield path
    for folder, subfolders, names in os.walk(path):
        passed = {name for name in subfolders if name.startswith(".") or name in _NOT_NOTES}
        passed |= {name for name in names if not _is_markdown(name)}
        others += [Path(folder, name) for name in sorted(passed)]
        subfolders[:] = sorted(set(subfolders) - passed)
        yield from (Path(folder, name) for name in sorted(set(names) - passed))


def texts(path: Path, job: Job) -> Iterator[tuple[Path, str]]:
    """Yield each file that can be a note, with its text. One that cannot is counted, or refused if it was named."""
    others: list[Path] = []
    found = list(islice(_walk(path, others), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise InputError(f"it holds more than {MAX_FILES:,} markdown files; import its folders one by one")
    job.leave_out("other kinds of file, and hidden or installed folders", others)
    left_out = defaultdict(list)
    is_store = (path / layout.FORMAT_FILE).exists()
    foreign = {folder: ownership.obstacle(folder, job) for folder in {file.parent for file in found}}
    for file in found:
        if file.is_symlink() and file != path:
            text, obstacle = "", "symlinked"
        elif foreign[file.parent]:
            text, obstacle = "", foreign[file.parent]
        else:
            text, obstacle = text_of(file)
        if obstacle and file == path:
            raise InputError(f"it is {obstacle}")
        if obstacle:
            left_out[f"files that are {obstacle}"].append(file)
        elif layout.PAGE_MARK in text or (is_store and file == path / "README.md"):
            left_out["pages that dotmem generated"].append(file)
        else:
            yield file, text
    for reason, files in left_out.items():
        job.leave_out(reason, files)


def text_of(file: Path) -> tuple[str, str]:
    """Return a file's text, and the reason why it cannot be a note, if there is one."""
    if not file.is_file() or not os.access(file, os.R_OK):
        return "", "unreadable"
    if file.stat().st_size > MAX_FILE:
        return "", f"longer than {MAX_FILE:,} bytes"
    data = file.read_bytes()
    if b"\0\0\0\0" in data:
        return "", "not text"
    if encoding_problem(data):
        return "", f"not UTF-8 (save {printable(file.name)} as UTF-8, and import it again)"
    text = format.to_text(data)
    return text, "" if text.strip() else "empty"


def parse(file: Path, text: str) -> Note:
    """Return a file's note. Logs put `---` between their entries, so one that opens a file may be no frontmatter."""
    if (opening := _BETWEEN_RULES.match(text)) and _is_entry(opening[1]):
        text = text[opening.start(1) :]
    return format.parse(text, f"{file.parent.name}/{file.name}")


def _is_entry(block: str) -> bool:
    """Return True if a block is markdown, or has keys only as prose has them, as in `Date: 2026-05-01`."""
    lines = [line for line in block.splitlines() if line.strip()]
    keys = [found[1] for line in lines if (found := _KEY.match(line))]
    if any(line.startswith(("## ", "### ", "**")) for line in lines):
        return True
    return not any(key[0].islower() or format.field_name(key) == "title" for key in keys)


def record(file: Path, note: Note, job: Job, **changes: Any) -> Record:
    """Return the record for a file. Its identity is its path, so that a later edit of the file updates the note."""
    values = {name: value for name in FIELDS if (value := getattr(note, name)) and name not in ("id", "digest")}
    if note.digest:  # from another dotmem memory
        values |= {"id": note.id, "by_person": note.by_person}
    elif note.id != derived_id(note.path):
        values["aliases"] = (*note.aliases, note.id)
    values |= {"body": note.body.removeprefix(f"# {note.title}\n"), "extra": note.extra}
    values["created"] = note.created or modified(file, note.updated or note.extra.get("modified"))
    identity, is_profile = ("markdown", _place(file, job)), ownership.is_profile(note)
    return Record(file.name, identity, values | changes, reworded, known_by_text=True, is_about_user=is_profile)


def modified(file: Path, stated: object) -> str:
    """Return the stated date if it is one, or else the time at which the file last changed."""
    with suppress(ValueError):
        return dates.parse(str(stated))
    return dates.iso(file.stat().st_mtime)


def _place(file: Path, job: Job) -> str:
    full = str(file.resolve())
    return job.project.relative(full) or full
