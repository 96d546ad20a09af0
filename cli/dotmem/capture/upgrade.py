"""Moves the work that earlier releases left half done, in five folders, into each session's cursor.

Events that wait in the spool need no move. They are redacted when they are recorded.
"""

import os
from typing import Any

from dotmem import folders
from dotmem.capture import cursor as cursors
from dotmem.capture import secrets
from dotmem.capture.cursor import Cursor
from dotmem.events.event import Event
from dotmem.events.spool import Spool
from dotmem.notes.turn import Part
from dotmem.project.registry import Project
from dotmem.project.waiting import EARLIER_FOLDERS

_SAME_IN_A_CURSOR = (
    *("agent", "transcript", "position", "turn", "recorded"),
    *("hook_turn", "hook_recorded", "keys_without_id", "off_record"),
)
State = dict[str, Any]


def to_cursors(project: Project) -> None:
    """Move each session's files, and remove them. It is safe to repeat after a crash."""
    roots = [os.path.join(project.state.data, name) for name in EARLIER_FOLDERS]
    sessions = {name.partition(".")[0] for root in roots for name in folders.list_dir(root)}
    for session in sorted(sessions):
        with cursors.editing(project, session) as cursor:
            files = {folder: _files(root, session) for folder, root in zip(EARLIER_FOLDERS, roots, strict=True)}
            states = {folder: [folders.read_state(path) for path in paths] for folder, paths in files.items()}
            _move(project, session, cursor, states)
        for paths in files.values():
            for path in paths:
                folders.remove(path)
    for root in roots:
        folders.remove_tree(root)


def _files(root: str, session: str) -> list[str]:
    paths = [os.path.join(root, name) for name in folders.list_dir(root) if name.partition(".")[0] == session]
    if paths and os.path.isdir(paths[0]):
        return [os.path.join(paths[0], name) for name in folders.list_dir(paths[0])]
    return paths


def _move(project: Project, session: str, cursor: Cursor, states: dict[str, list[State]]) -> None:
    cursor.session = cursor.session or session
    for progress in states["recorded"]:
        vars(cursor).update({name: progress[name] for name in _SAME_IN_A_CURSOR if name in progress})
        secrets.remember(project, session, progress.get("seen_secrets", ()))
        _take_marked(project, session, cursor, progress.get("marks", {}))
    for posted in states["outbox"]:
        cursor.unsaved += [Part(*fields) for fields in posted.get("parts", ())]
    for folder in ("failed", "carried", "backlog"):
        for batch in states[folder]:
            secrets.remember(project, session, batch.get("echoes", ()))
            _take_batch(project, cursor, batch, for_model=folder == "backlog" and "events" in batch)
    cursor.for_model = list(dict.fromkeys(cursor.for_model))
    cursor.new = [each for each in dict.fromkeys(cursor.new) if each not in cursor.for_model]


def _take_marked(project: Project, session: str, cursor: Cursor, marks: State) -> None:
    """Take the spooled events that are in the conversation already, and only waited for the observer."""
    marked = [path for path in Spool(project.state.spool).waiting(session) if os.path.basename(path) in marks]
    parts = [marks[os.path.basename(path)][0] for path in marked]
    cursor.new += filter(None, parts)
    for path in marked:
        _note_origin(cursor, folders.read_state(path))
        is_off_record = marks[os.path.basename(path)][1]
        if any(parts) or is_off_record:  # Otherwise conversations were off, and the events are all that there is.
            cursor.taken.append(os.path.basename(path))


def _take_batch(project: Project, cursor: Cursor, batch: State, *, for_model: bool) -> None:
    """Take the part of a batch that was not written up. Its events go back to the spool if nothing else has them."""
    events = [*batch.get("events", ())[batch.get("start", 0) :], *batch.get("raw", ())]
    held = [Part(*fields) for fields in batch.get("parts", ())]
    cursor.private += held
    ids = [*(part.id for part in held), *(fields["part"] for fields in events if fields.get("part"))]
    if for_model:
        cursor.for_model += ids
    else:
        cursor.new += ids
    for fields in events:
        _note_origin(cursor, fields)
        if not (ids or for_model or fields.get("off_record")):
            Spool(project.state.spool).append(Event(**fields | {"transcript": ""}))


def _note_origin(cursor: Cursor, event: State) -> None:
    for name in ("session", "agent", "folder", "commit", "time"):
        setattr(cursor, name, event.get(name) or getattr(cursor, name))
    cursor.ending = event.get("kind", "")
