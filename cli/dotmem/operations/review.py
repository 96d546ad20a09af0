"""What is new since the user last looked over their memory. That is private to this machine, and no commit."""

import time
import zlib
from collections.abc import Iterable

from dotmem import folders
from dotmem.cache.catalog import Catalog, Heading
from dotmem.notes import dates
from dotmem.notes.note import CHAPTER, Note
from dotmem.notes.passage import Entry, Passage, origin_of
from dotmem.notes.scope import Limits, was_guessed
from dotmem.project.registry import Personal
from dotmem.recall.workspace import Workspace

FIRST_DAYS = 7  # The first review goes back this far, but has every rule.
_FIRST_TYPES = ("rule", CHAPTER, "lesson", "decision", "todo")


def waiting(workspace: Workspace) -> dict[int, str]:
    """Return the key and id of each note and line to review: those that agents are told of first, and then the newest.

    Notes are remembered one by one, and not by a date, since a sync or an import brings ones that are older.
    """
    notes: list[Entry | Heading] = []
    guessed = set()
    for catalog in workspace.library.of_rules:
        seen = _seen(workspace, catalog)
        rules = {rule.id: rule for rule in catalog.of_type("rule")}
        guessed |= {rule.id for rule in rules.values() if was_guessed(rule)}
        notes += [note for note in catalog.reviewable() if _mark(rules.get(note.id, note)) not in seen]
        notes += [line for line in _lines(workspace, catalog) if _mark(line) not in seen]
    notes.sort(key=lambda note: (note.id in guessed, note.created), reverse=True)
    notes.sort(key=lambda note: _FIRST_TYPES.index(note.type) if note.type in _FIRST_TYPES else len(_FIRST_TYPES))
    return {note.key: note.id for note in notes}


def set_reviewed(workspace: Workspace, notes: Iterable[Entry], *, is_reviewed: bool = True) -> list[Entry]:
    """Mark notes as reviewed, or as waiting again. Return those for which that is a change."""
    notes, changed = [note for note in notes if isinstance(note, Note) or note.is_line], []
    for catalog in workspace.library.of_rules:
        own = {_mark(note): note for note in notes if origin_of(note) == catalog.store.origin}
        seen = _seen(workspace, catalog) if own else set()
        if flipped := {mark for mark in own if (mark in seen) != is_reviewed}:
            folders.write_state(_file(catalog), {"seen": sorted(seen ^ flipped)})
            changed += [own[mark] for mark in flipped]
    return changed


def _lines(workspace: Workspace, catalog: Catalog) -> list[Passage]:
    """Return the handbook's lines, if it is in the store of this catalog."""
    return workspace.library.handbook.everything() if catalog is workspace.catalog else []


def _mark(note: Entry | Heading) -> str:
    """Return what is recorded when a note has been reviewed.

    A rule or a line is new again once it has been reworded, since the agent will follow the new words.

    One that an earlier dotmem guessed has a mark of its own, so that it is offered once more.
    """
    if isinstance(note, Passage):
        return f"{note.id} {zlib.crc32(note.body.encode()):08x}"
    if not (isinstance(note, Note) and note.type == "rule"):
        return note.id
    words = f"{note.text}{Limits.of(note).describe()}"
    return f"{note.id} {zlib.crc32(words.encode()):08x}{' guessed' if was_guessed(note) else ''}"


def _file(catalog: Catalog) -> str:
    """Return where the marks are. Those of personal memory are the same in every project."""
    return (Personal().state if catalog.store.origin else catalog.store.state).reviewed


def _seen(workspace: Workspace, catalog: Catalog) -> set[str]:
    state = folders.read_state(_file(catalog))
    if "seen" in state:
        return set(state["seen"])
    cutoff = dates.iso(time.time() - FIRST_DAYS * 86400)
    held: list[Passage | Heading] = [*catalog.reviewable(), *_lines(workspace, catalog)]
    return {_mark(note) for note in held if note.created < cutoff and note.type != "rule"}
