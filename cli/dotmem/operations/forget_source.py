"""Forgetting a session, or one passage of it, together with the notes that came of it.

The links that notes carry are followed: their `session`, and the `passages` that they cite.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

from dotmem import folders
from dotmem.capture import cursor as cursors
from dotmem.capture import upgrade
from dotmem.errors import AmbiguousError, InputError, NotFoundError
from dotmem.events.spool import safe_name
from dotmem.notes import conversation, format, passages
from dotmem.notes.note import CHAPTER, CONVERSATION, Note
from dotmem.notes.passage import Entry, Passage
from dotmem.operations import erase_said, forget, restore
from dotmem.project.registry import Project
from dotmem.project.waiting import due
from dotmem.recall.workspace import Workspace, open_personal
from dotmem.store import layout, locks, said


class Source(NamedTuple):
    """A session or a passage, and all that goes with it."""

    id: str  # of the conversation, or of the passage
    session: str  # set if it is a whole session
    passages: list[Passage]  # also those that are forgotten already
    notes: list[Note]  # the same


def find_session(workspace: Workspace, name: str) -> Source:
    """Return the session that an id, or a unique start of one, names. It may be forgotten already."""
    name = format.normalize("session", name)
    every_note, every_passage = _every_note(workspace), _every_passage(workspace, session_start=name)
    entries: list[Entry] = [*every_note, *every_passage]
    sessions = {each.session for each in entries if name and each.session.startswith(name)}
    is_purged = conversation.id_for(name) in workspace.passages.store.ledger(layout.PURGED)
    if name in sessions or is_purged or (name and _has_waiting_events(workspace.project, name)):
        sessions = {name}
    if not sessions:
        raise NotFoundError(f"No session has the id `{name[:80]}`. `dotmem show ID` gives the session of a passage.")
    if len(sessions) > 1:
        raise AmbiguousError(f"`{name}` could be any of {', '.join(sorted(sessions)[:6])}. Give more of it.")
    [session] = sessions
    notes = [note for note in every_note if note.session == session]
    ids = {note.id for note in notes}
    for lesson in workspace.catalog.of_type("lesson"):
        cited_notes = {each for each in lesson.evidence if each in ids or workspace.catalog.get(each)}
        if cited_notes and cited_notes <= ids and lesson.id not in ids and not (lesson.by_person or lesson.pinned):
            notes.append(lesson)
    own = [passage for passage in every_passage if passage.session == session]
    return Source(conversation.id_for(session), session, own, notes)


def find_passage(workspace: Workspace, name: str) -> Source | None:
    """Return the passage that a name stands for, even a forgotten one, or None if it does not stand for a passage."""
    try:
        found = workspace.resolve(name)
    except AmbiguousError:
        raise
    except NotFoundError:
        if name not in workspace.passages.store.ledger(layout.FORGOTTEN):
            return None
        found = Passage(name, CONVERSATION, "")
    if not isinstance(found, Passage):
        return None
    if found.type == CHAPTER:
        raise InputError(f"{found.id} has not been forgotten. It is in {found.path}.")
    if found.is_record:
        raise InputError(f"{found.id} is the project's own {found.type}. `dotmem forget {found.id}` can only hide it.")
    return of_passage(workspace, found.id, name)


def of_passage(workspace: Workspace, passage_id: str, name: str) -> Source:
    """Return a passage with the notes that rest on it, or its whole message if that is what `name` is the id of."""
    part_id = passages.part_id(passage_id)
    chosen = part_id if name == part_id else passage_id
    own = [each for each in _every_passage(workspace, holding={part_id}) if chosen in (each.id, each.part)]
    resting = [note for note in _every_note(workspace) if part_id in note.passages]
    return Source(chosen, "", own, [note for note in resting if not (note.by_person or note.pinned)])


def forgotten_passages(workspace: Workspace) -> list[Passage]:
    """Return the passages that were forgotten one by one, and can be restored."""
    store = workspace.passages.store
    ids = store.ledger(layout.FORGOTTEN) - store.ledger(layout.PURGED) - erase_said.gone_with_notes(store)
    if not ids:
        return []
    held = _every_passage(workspace, holding=set(map(passages.part_id, ids)))
    return [each for each in held if each.id in ids and each.document not in ids]


def forget_source(workspace: Workspace, source: Source) -> list[Note]:
    """Take it all out of recall, and return the notes that went."""
    drop_waiting(workspace, source)
    gone = []
    for holder in holders(workspace):
        # The session's own note goes first, while it is whole. Forgetting another takes that one's lines out of it.
        for note in sorted(source.notes, key=lambda note: note.type != "session"):
            if current := holder.catalog.get(note.id):
                gone += [current, *forget.forget(holder, note.id).derived]
    if source.id not in workspace.passages.store.ledger(layout.FORGOTTEN):
        erase_said.forget(workspace, source.id, [note.id for note in gone])
    return gone


def restore_source(workspace: Workspace, source_id: str) -> list[Note]:
    """Undo `forget_source`, and return the notes that came back."""
    if source_id not in workspace.passages.store.ledger(layout.FORGOTTEN):
        raise InputError("That has not been forgotten.")
    note_ids = erase_said.restore(workspace, source_id)
    restored: list[Note] = []
    for holder in holders(workspace):
        forgotten = holder.store.ledger(layout.FORGOTTEN) - holder.store.ledger(layout.PURGED)
        own = [note_id for note_id in reversed(note_ids) if note_id in forgotten]
        for note_id in own:
            if not holder.catalog.get(note_id):  # a lesson comes back with its note
                restore.restore(holder, note_id)
        restored += filter(None, map(holder.catalog.get, own))
    return restored


def holders(workspace: Workspace) -> Iterator[Workspace]:
    """Yield the workspace of each store that a session's notes may be in: the project's, and the personal one."""
    yield workspace
    if workspace.project.personal.exists() and not workspace.project.is_personal:
        with open_personal() as personal:
            yield personal


def _every_note(workspace: Workspace) -> list[Note]:
    return list({note.id: note for holder in holders(workspace) for note in notes_of(holder)}.values())


def notes_of(holder: Workspace) -> list[Note]:
    """Return the notes in one store, and the last version of those that were forgotten or deleted."""
    notes = {note.id: note for note in holder.catalog.everything()}
    for path, data in restore.departed_versions(holder):
        if layout.is_note_path(path) and format.id_of(data, path) not in notes:
            note = format.read(data, path)
            notes[note.id] = note._replace(origin=holder.store.origin)
    return list(notes.values())


def _every_passage(workspace: Workspace, session_start: str = "", holding: set[str] | None = None) -> list[Passage]:
    """Return the passages in any commit, of the sessions whose id starts so, or of those that hold some parts."""
    found: dict[str, Passage] = {}
    if workspace.passages.store.exists():
        for version in said.fullest_versions(workspace.conversations().git, holding):
            if version.about.session.startswith(session_start):
                found |= {passage.id: passage for passage in passages.passages(version)}
    return list(found.values())


def _has_waiting_events(project: Project, session: str) -> bool:
    name = safe_name(session)
    return bool(folders.list_dir(os.path.join(project.state.spool, name)) or name in due(project))


def drop_waiting(workspace: Workspace, source: Source) -> None:
    """Delete what the worker has yet to write up of a source."""
    project = workspace.project
    with locks.acquire(project.state.data, "worker", 300):
        upgrade.to_cursors(project, workspace.settings)
        if source.session:
            folders.remove_tree(os.path.join(project.state.spool, safe_name(source.session)))
        for name in due(project):
            with cursors.editing(project, name) as cursor:
                if name == safe_name(source.session):
                    cursor.drop({*cursor.unobserved, *(part.id for part in cursor.unsaved)})
                cursor.drop({passages.part_id(source.id)})
