"""What is new since the user last looked over their memory. That is private to this machine, and no commit."""

import time
import zlib
from collections.abc import Iterable

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.notes import dates
from dotmem.notes.note import Note
from dotmem.recall.workspace import Workspace

FIRST_DAYS = 7  # The first review goes back this far, but has every rule.
_FIRST_TYPES = ("rule", "lesson", "decision", "todo")


def waiting(workspace: Workspace) -> dict[int, str]:
    """Return the key and id of each note to review: those that agents are told of first, and then the newest.

    Notes are remembered one by one, and not by a date, since a sync or an import brings ones that are older.
    """
    rows = []
    for catalog in _catalogs(workspace):
        seen = _seen(catalog)
        rows += [row for row in catalog.reviewable() if _mark(row[1], row[2], row[4]) not in seen]
    rows.sort(key=lambda row: row[3], reverse=True)
    rows.sort(key=lambda row: _FIRST_TYPES.index(row[2]) if row[2] in _FIRST_TYPES else len(_FIRST_TYPES))
    return {row[0]: row[1] for row in rows}


def set_reviewed(workspace: Workspace, notes: Iterable[Note], *, is_reviewed: bool = True) -> list[Note]:
    """Mark notes as reviewed, or as waiting again. Return those for which that is a change."""
    notes, changed = list(notes), []
    for catalog in _catalogs(workspace):
        own = {_mark(note.id, note.type, note.title): note for note in notes if note.origin == catalog.store.origin}
        seen = _seen(catalog) if own else set()
        if flipped := {mark for mark in own if (mark in seen) != is_reviewed}:
            folders.write_state(catalog.store.state.reviewed, {"seen": sorted(seen ^ flipped)})
            changed += [own[mark] for mark in flipped]
    return changed


def _catalogs(workspace: Workspace) -> list[Catalog]:
    return [catalog for catalog in (workspace.catalog, workspace.library.personal) if catalog]


def _mark(note_id: str, note_type: str, title: str) -> str:
    """A rule is new again once it has been reworded, since the agent will follow the new words."""
    return f"{note_id} {zlib.crc32(title.encode()):08x}" if note_type == "rule" else note_id


def _seen(catalog: Catalog) -> set[str]:
    state = folders.read_state(catalog.store.state.reviewed)
    if "seen" in state:
        return set(state["seen"])
    cutoff = dates.iso(time.time() - FIRST_DAYS * 86400)
    return {note_id for _, note_id, kind, created, _ in catalog.reviewable() if created < cutoff and kind != "rule"}
