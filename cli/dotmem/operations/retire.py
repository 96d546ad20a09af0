"""Retiring the notes that a model has found to be wrong. They are forgotten, so `restore` brings them back."""

from collections.abc import Iterable

from dotmem import folders
from dotmem.notes.note import OBSERVATION_TYPES, Note
from dotmem.operations import forget
from dotmem.project.announcement import RETIRED
from dotmem.recall.workspace import Workspace


def retire(workspace: Workspace, ids: Iterable[str], as_of: str) -> None:
    """Retire notes, and those that they had superseded, which would otherwise hold again. It is safe to repeat."""
    for note_id in ids:
        note = workspace.catalog.get(note_id)
        if note and not note.superseded_by and _may_retire(workspace, note, as_of):
            forget.forget(workspace, note.id, by_person=False)
            folders.append_lines(workspace.project.state.news, [f"{RETIRED} {note.id}"])
            retire(workspace, note.supersedes, as_of)


def _may_retire(workspace: Workspace, note: Note, as_of: str) -> bool:
    """Return True for a note that dotmem wrote for this user before a moment, and that no person has stood up for."""
    if note.type not in (*OBSERVATION_TYPES, "lesson") or (note.updated or note.created) > as_of:
        return False
    if note.by_person or note.pinned or note.teammate or note.aged or note.sources:
        return False
    was_restored = note.id in workspace.removed_notes()
    return not was_restored
