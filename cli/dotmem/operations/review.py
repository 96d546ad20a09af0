"""What is new since the user last looked over their memory. That is private to this machine, and no commit."""

import time
import zlib
from collections.abc import Iterable

from dotmem import folders
from dotmem.cache.catalog import Catalog, Heading
from dotmem.notes import dates
from dotmem.notes.note import Note
from dotmem.recall.workspace import Workspace

FIRST_DAYS = 7  # The first review goes back this far, but has every rule.
_FIRST_TYPES = ("rule", "lesson", "decision", "todo")


def waiting(workspace: Workspace) -> dict[int, str]:
    """Return the key and id of each note to review: those that agents are told of first, and then the newest.

    Notes are remembered one by one, and not by a date, since a sync or an import brings ones that are older.
    """
    notes = []
    for catalog in _catalogs(workspace):
        seen = _seen(catalog)
        notes += [note for note in catalog.reviewable() if _mark(note) not in seen]
    notes.sort(key=lambda note: note.created, reverse=True)
    notes.sort(key=lambda note: _FIRST_TYPES.index(note.type) if note.type in _FIRST_TYPES else len(_FIRST_TYPES))
    return {note.key: note.id for note in notes}


def set_reviewed(workspace: Workspace, notes: Iterable[Note], *, is_reviewed: bool = True) -> list[Note]:
    """Mark notes as reviewed, or as waiting again. Return those for which that is a change."""
    notes, changed = list(notes), []
    for catalog in _catalogs(workspace):
        own = {_mark(note): note for note in notes if note.origin == catalog.store.origin}
        seen = _seen(catalog) if own else set()
        if flipped := {mark for mark in own if (mark in seen) != is_reviewed}:
            folders.write_state(catalog.store.state.reviewed, {"seen": sorted(seen ^ flipped)})
            changed += [own[mark] for mark in flipped]
    return changed


def _catalogs(workspace: Workspace) -> list[Catalog]:
    return [catalog for catalog in (workspace.catalog, workspace.library.personal) if catalog]


def _mark(note: Note | Heading) -> str:
    """A rule is new again once it has been reworded, since the agent will follow the new words."""
    return f"{note.id} {zlib.crc32(note.title.encode()):08x}" if note.type == "rule" else note.id


def _seen(catalog: Catalog) -> set[str]:
    state = folders.read_state(catalog.store.state.reviewed)
    if "seen" in state:
        return set(state["seen"])
    cutoff = dates.iso(time.time() - FIRST_DAYS * 86400)
    return {note.id for note in catalog.reviewable() if note.created < cutoff and note.type != "rule"}
