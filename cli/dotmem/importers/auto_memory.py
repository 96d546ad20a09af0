"""Claude Code's auto memory: a MEMORY.md that points to one file a memory."""

import re
from collections.abc import Iterator
from pathlib import Path

from dotmem import folders
from dotmem.agents.claude_code import setup, transcript
from dotmem.events.payload import string, table
from dotmem.importers import markdown
from dotmem.importers.source import Job, Record
from dotmem.project.registry import Project
from dotmem.store import layout

NAME = "Claude Code's auto memory"
_POINTER = re.compile(r"^\s*[-*] +\[[^\]\n]*\]\(([^)\n]+\.md)\).*\n?", re.MULTILINE)


def found(project: Project) -> Path | None:
    settings = (
        Path(project.root, ".claude", "settings.local.json"),
        setup.home() / "settings.json",
    )
    chosen = (Path(string(folders.read_state(file).get("autoMemoryDirectory"))).expanduser() for file in settings)
    usual = transcript.home() / transcript.slug(project.root) / "memory"
    return next((folder for folder in (*chosen, usual) if folder.is_absolute() and recognises(folder)), None)


def recognises(path: Path) -> bool:
    return (path / layout.INDEX_PAGE).is_file() and not (path / layout.FORMAT_FILE).exists()


def read(path: Path, job: Job) -> Iterator[Record]:
    for file, text in markdown.texts(path, job):
        if file.name == layout.INDEX_PAGE:
            text = _POINTER.sub(lambda line: "" if (path / line[1]).exists() else line[0], text)
            if all(line.startswith("#") for line in text.splitlines() if line.strip()):
                continue
        note = markdown.parse(file, text)
        metadata, description = table(note.extra.get("metadata")), string(note.extra.get("description"))
        if not (description and "name" in note.extra):
            yield markdown.record(file, note, job)
            continue
        kind = string(metadata.get("type")) or note.type
        yield markdown.record(
            file,
            note,
            job,
            type="lesson" if kind == "feedback" else "discovery",
            title=description,
            created=note.created or markdown.modified(file, metadata.get("modified")),
            aliases=[string(note.extra.get("name"))],
            extra={"category": kind},
        )
