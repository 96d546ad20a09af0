"""Reads for a person who is looking around: pages of notes, what to narrow them by, and what each is linked to."""

from typing import NamedTuple

from dotmem.cache.catalog import Catalog
from dotmem.cache.filters import Filters
from dotmem.notes import session
from dotmem.notes.note import Note
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace

_TYPE_RANKS = {"rule": -1, "lesson": 0, "decision": 1, "session": 3, "summary": 3}


class SessionRow(NamedTuple):
    """A session's note, its five parts, and how many other notes the session left."""

    note: Note
    summary: session.SessionSummary
    others: int


def types(catalog: Catalog) -> dict[str, int]:
    """Return how many notes each type has: what lasts first, and then the commonest."""
    counts = catalog.type_counts()
    names = sorted(counts, key=lambda name: (_TYPE_RANKS.get(name, 2), -counts[name], name))
    return {name: counts[name] for name in names}


def sessions(catalog: Catalog, limit: int, offset: int) -> list[SessionRow]:
    rows = []
    for note in catalog.matching(Filters(types=("session",)), limit, offset):
        others = [other for other in catalog.of_session(note.session) if other.type != "session"]
        rows.append(SessionRow(note, session.parse(note.body), len(others)))
    return rows


def by_ids(workspace: Workspace, ids: tuple[str, ...]) -> list[Note]:
    """Return those of the notes that are still in memory."""
    return mark_stale(workspace.project, [note for note in map(workspace.catalog.get, ids) if note])


def relatives(workspace: Workspace, note: Note, limit: int) -> dict[str, list[Note]]:
    """Return the notes that this one rests on, replaces or was written with, under a heading each."""
    same_session = [other for other in reversed(workspace.catalog.of_session(note.session)) if other.id != note.id]
    passages = workspace.passages
    found = {
        "Rests on what was said": [each for part in note.passages[:limit] for each in passages.of_part(part)[:1]],
        "Evidence": by_ids(workspace, note.evidence[:limit]),
        "Supersedes": by_ids(workspace, note.supersedes[:limit]),
        "Disputes": by_ids(workspace, note.disputes[:limit]),
        "From the same session": mark_stale(workspace.project, same_session[:limit]),
    }
    return {heading: notes for heading, notes in found.items() if notes}
