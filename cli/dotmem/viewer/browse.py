"""Reads for a person who is looking around: pages of notes, what to narrow them by, and what each is linked to."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from dotmem.cache.catalog import Catalog
from dotmem.notes import session
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry, Passage
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace
from dotmem.text import one_line
from dotmem.viewer.highlight import Highlighter

_TYPE_RANKS = {"rule": -1, "lesson": 0, "decision": 1, "session": 3, "summary": 3}


class SessionRow(NamedTuple):
    """A session's note, its five parts, and how many other notes the session left."""

    note: Note
    summary: session.SessionSummary
    others: int


def types(workspace: Workspace) -> dict[str, int]:
    """Return how many notes of each type a list would show: what lasts first, and then the commonest."""
    counts = sum((Counter(catalog.type_counts()) for catalog in workspace.library.of_notes), Counter[str]())
    names = sorted(counts, key=lambda name: (_TYPE_RANKS.get(name, 2), -counts[name], name))
    return {name: counts[name] for name in names}


def concepts(workspace: Workspace, limit: int) -> dict[str, int]:
    counts = (Counter(catalog.concept_counts()) for catalog in workspace.library.of_notes)
    return dict(sum(counts, Counter[str]()).most_common(limit))


def sessions(workspace: Workspace, limit: int, offset: int, since: str, until: str) -> list[SessionRow]:
    """Return one page of the sessions that were under way in a span, the one that was last at work first.

    One with no note goes by its first words.
    """
    catalog, passages = workspace.catalog, workspace.passages
    notes = catalog.last_worked_on(offset + limit, since, until)
    unnoted = set(passages.sessions_between(since, until)).difference(catalog.sessions_with_own_note())
    only_talked = [each for each in passages.conversations() if each.session in unnoted]
    for talk in only_talked[-(offset + limit) :]:
        for first in passages.of_session(talk.session, limit=1):
            notes.append(_in_place_of_note(first, talk.last_said))
    notes.sort(key=lambda note: (note.updated or note.created, note.id), reverse=True)
    page = notes[offset : offset + limit]
    return [SessionRow(note, session.parse(note.body), len(notes_of(catalog, note.session))) for note in page]


def _in_place_of_note(first: Passage, last_said: str) -> Note:
    """Return the session's note that a list shows for a conversation that has none."""
    title = one_line(first.body, 140)
    note = Note(first.id, "session", title, first.created, last_said, aged=first.aged)
    return note._replace(session=first.session, agent=first.agent, branch=first.branch)


def notes_of(catalog: Catalog, session_id: str) -> list[Note]:
    """Return the notes that came of a session, oldest first and without its own."""
    return [note for note in reversed(catalog.of_session(session_id)) if note.type != "session"]


def said(workspace: Workspace, note: Note) -> list[Passage]:
    """Return the passage that is most like a note, from each message that it rests on."""
    messages = filter(None, map(workspace.passages.of_part, note.passages[:40]))
    return list(map(Highlighter(note.text).best, messages))


def find(workspace: Workspace, note_id: str) -> Note | None:
    """Return a note of any scope."""
    return next(filter(None, (catalog.get(note_id) for catalog in workspace.library.of_notes)), None)


def by_ids(workspace: Workspace, ids: tuple[str, ...]) -> list[Note]:
    """Return those of the notes that are still in memory."""
    return mark_stale(workspace.project, [note for note in (find(workspace, each) for each in ids) if note])


def relatives(workspace: Workspace, note: Note, limit: int) -> dict[str, Sequence[Entry]]:
    """Return the lines that cite a note, and the notes that it rests on, replaces or came with, under headings."""
    same_session = [other for other in reversed(workspace.catalog.of_session(note.session)) if other.id != note.id]
    found: dict[str, Sequence[Entry]] = {
        "In the handbook": workspace.library.handbook.citing([note.id]),
        "Evidence": by_ids(workspace, note.evidence[:limit]),
        "Supersedes": by_ids(workspace, note.supersedes[:limit]),
        "Disputes": by_ids(workspace, note.disputes[:limit]),
        "From the same session": mark_stale(workspace.project, same_session[:limit]),
    }
    return {heading: notes for heading, notes in found.items() if notes}
