"""The notes that a person should look at: those that the code, or another note, speaks against."""

from dotmem.notes.note import Note
from dotmem.recall import stances
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace


def doubtful(workspace: Workspace) -> list[Note]:
    """Return the pairs that contradict each other, and then the stale and disputed notes. This waits for git."""
    claims = [note for note in workspace.catalog.current() if note.type != "session"]  # A record needs no mending.
    notes = mark_stale(workspace.project, claims, seconds=3600)
    personal = workspace.library.personal.current() if workspace.library.personal else []
    found: dict[str, Note] = {}
    for first, second in (*stances.contradictions(notes), *stances.contradictions(personal)):
        found.setdefault(first.id, first._replace(contradicts=second.id))
        found.setdefault(second.id, second._replace(contradicts=first.id))
    return [*found.values(), *(note for note in notes if (note.stale or note.disputed_by) and note.id not in found)]
