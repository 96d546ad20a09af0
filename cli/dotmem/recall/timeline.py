"""What happened just before and after a note or a date."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dotmem.cache.filters import Filters
from dotmem.notes.note import Note
from dotmem.recall.search import search
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace


class Timeline(NamedTuple):
    notes: list[Note]  # oldest first
    anchors: set[str]  # the ids of those that it is centred on


def timeline(
    workspace: Workspace, anchors: Sequence[str], query: str = "", before: int = 3, after: int = 3
) -> Timeline:
    """An anchor is an id or a date. With none, it is the query's best hit, or else the newest note."""
    catalog = workspace.catalog
    if not anchors:
        anchors = [hit.id for hit in search(workspace, query, limit=1)]
    notes: list[Note] = []
    marked = set()
    for anchor in anchors:
        if re.match(r"\d{4}-\d\d", anchor):
            created, note_id = Filters(since=anchor).span()[0], ""
        else:
            note = catalog.resolve(anchor)
            notes.append(note)
            marked.add(note.id)
            created, note_id = note.created, note.id
        notes += catalog.before(created, note_id, before)
        notes += catalog.after(created, note_id, after)
    unique = {note.id: note for note in notes}
    ordered = sorted(unique.values(), key=lambda note: (note.created, note.id))
    return Timeline(mark_stale(workspace.project, ordered), marked)
