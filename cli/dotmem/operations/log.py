"""The store's history as a journal of what was learned."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dotmem.cache.filters import Filters
from dotmem.cache.records import parse_redacted
from dotmem.notes import dates
from dotmem.notes.note import Note
from dotmem.privacy.redactor import Redactor
from dotmem.recall.workspace import Workspace
from dotmem.store import lineage
from dotmem.store.git import Commit

_PAGE = 200  # commits read at a time
_NOTES_SHOWN = 20  # of one commit


def journal(workspace: Workspace, filters: Filters, limit: int) -> list[dict[str, Any]]:
    """Return, newest first, the commits in the filters' dates that touched a note of their types and files."""
    return list(islice(_entries(workspace, filters), limit))


def _entries(workspace: Workspace, filters: Filters) -> Iterator[dict[str, Any]]:
    git, redactor = workspace.git, workspace.redactor()
    since, until = filters.checked().span()
    skipped = 0
    while commits := git.log("HEAD", f"--skip={skipped}", f"--max-count={_PAGE}"):
        skipped += _PAGE
        for commit in commits:
            if not since <= (date := dates.parse(commit.date)) <= (until or date):
                continue
            notes = list(islice(_notes(workspace, redactor, commit, filters), _NOTES_SHOWN))
            if notes or not (filters.types or filters.files):
                trailers = dict(re.findall(r"(?m)^(Session|Code-Commit): (.*)$", commit.message.rpartition("\n\n")[2]))
                yield {
                    "commit": commit.sha,
                    "date": date,
                    "author": commit.author,
                    "subject": redactor.redact(commit.message.partition("\n")[0]),
                    "session": trailers.get("Session"),
                    "code_commit": trailers.get("Code-Commit"),
                    "notes": notes,
                }


def _notes(workspace: Workspace, redactor: Redactor, commit: Commit, filters: Filters) -> Iterator[dict[str, Any]]:
    deltas = {(delta.path, delta.new or delta.old): delta for delta in commit.deltas}
    for key, version in lineage.read(workspace.git, deltas):
        delta, note = deltas[key], parse_redacted(redactor, version.data, version.path)
        if _matches(note, filters):
            change = "removed" if not delta.new else "edited" if delta.old else "added"
            held = workspace.catalog.get(note.id)
            about = {"id": note.id, "type": note.type, "title": note.title, "path": note.path}
            yield about | {"change": change, "aged": bool(held and held.aged)}


def _matches(note: Note, filters: Filters) -> bool:
    if filters.types and note.type.lower() not in map(str.lower, filters.types):
        return False
    paths = [f"/{path}/".lower() for path in (*note.files, note.path)]
    return not filters.files or any(f"/{wanted}/".lower() in path for wanted in filters.paths() for path in paths)
