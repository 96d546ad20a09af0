"""Imports Claude Code's auto memory into the shared store. To be searched privately, it needs no import."""

from collections.abc import Iterator
from pathlib import Path

from dotmem.agents.claude_code import auto_memory
from dotmem.events.payload import string, table
from dotmem.importers import markdown
from dotmem.importers.source import Job, Record
from dotmem.project.registry import Project
from dotmem.store import layout

NAME = "Claude Code's auto memory"
recognises = auto_memory.is_auto_memory


def found(project: Project) -> Path | None:
    folder = Path(auto_memory.folder(project.root))
    return folder if recognises(folder) else None


def read(path: Path, job: Job) -> Iterator[Record]:
    for file, text in markdown.texts(path, job):
        if file.name == layout.INDEX_PAGE:
            text = auto_memory.own_words_of_index(text, path)
        if not text:
            continue
        note = markdown.parse(file, text)
        category = auto_memory.category(note)
        if not category:
            yield markdown.record(file, note, job)
            continue
        yield markdown.record(
            file,
            note,
            job,
            type=auto_memory.type_for(category),
            title=string(note.extra.get("description")),
            created=note.created or markdown.modified(file, table(note.extra.get("metadata")).get("modified")),
            aliases=[string(note.extra.get("name"))],
            extra={"category": category},
        )
