"""Moves the work that earlier releases left half done, in five folders, into each session's cursor.

Events that wait in the spool and were never recorded need no move. They are redacted when they are recorded.
"""

import os
from collections.abc import Iterator
from typing import Any

from dotmem import folders
from dotmem.capture import cursor as cursors
from dotmem.capture import labels, secrets
from dotmem.capture.cursor import Cursor
from dotmem.capture.parts import parts
from dotmem.events import event as kinds
from dotmem.events import spool
from dotmem.events.event import Event
from dotmem.notes.turn import Part
from dotmem.project.background import log_and_skip_bugs
from dotmem.project.registry import Project
from dotmem.project.waiting import EARLIER_FOLDERS, has_earlier_folders
from dotmem.settings import Settings
from dotmem.store import locks

_SAME_IN_A_CURSOR = (
    *("agent", "transcript", "position", "turn", "recorded"),
    *("hook_turn", "hook_recorded", "keys_without_id", "off_record"),
)
_TIMEOUT = 300  # seconds
_DAMAGED = "Work that an earlier release left was damaged, and skipped"
State = dict[str, Any]


def to_cursors(project: Project, config: Settings) -> None:
    """Move each session's files, and remove them. It is safe to repeat after a crash."""
    if not has_earlier_folders(project):
        return
    roots = {folder: os.path.join(project.state.data, folder) for folder in EARLIER_FOLDERS}
    with locks.acquire(project.state.data, "upgrade", _TIMEOUT):
        for session in sorted({name.partition(".")[0] for root in roots.values() for name in folders.list_dir(root)}):
            files = {folder: _files(root, session) for folder, root in roots.items()}
            with cursors.editing(project, session) as cursor:
                spooled = _Move(project, config, session, cursor).take(files)
            for paths in (spooled, *files.values()):
                for path in paths:
                    folders.remove(path)
        for root in roots.values():
            folders.remove_tree(root)


def _files(root: str, session: str) -> list[str]:
    paths = [os.path.join(root, name) for name in folders.list_dir(root) if name.partition(".")[0] == session]
    if paths and os.path.isdir(paths[0]):
        return [os.path.join(paths[0], name) for name in folders.list_dir(paths[0])]
    return paths


class _Move:
    def __init__(self, project: Project, config: Settings, session: str, cursor: Cursor) -> None:
        self._project = project
        self._config = config
        self._session = session
        self._cursor = cursor

    def take(self, files: dict[str, list[str]]) -> list[str]:
        """Put what a session's files hold in its cursor, and return the spool files that this took along."""
        cursor = self._cursor
        cursor.session = cursor.session or self._session
        progress = folders.read_state(files["recorded"][0]) if files["recorded"] else {}
        vars(cursor).update({name: progress[name] for name in _SAME_IN_A_CURSOR if name in progress})
        secrets.remember(self._project, self._session, progress.get("seen_secrets", ()))
        for posted in map(folders.read_state, files["outbox"]):
            with log_and_skip_bugs(self._project, _DAMAGED):
                cursor.session = posted["session"]
                cursor.unsaved += _parts(posted)
        loose = [path for path in files["backlog"] if path.endswith(".parts")]  # those of the marked events
        for path in (*files["failed"], *files["carried"], *files["backlog"]):
            if path not in loose:
                with log_and_skip_bugs(self._project, _DAMAGED):
                    self._take_batch(folders.read_state(path), for_model=path in files["backlog"])
        marked = dict(self._marked(progress))
        with log_and_skip_bugs(self._project, _DAMAGED):
            held = [part for path in loose for part in _parts(folders.read_state(path))]
            self._take_batch({"raw": list(marked.values()), "parts": held}, for_model=False)
        cursor.unsaved = list(dict.fromkeys(cursor.unsaved))
        cursor.for_model = list(dict.fromkeys(cursor.for_model))
        cursor.new = [each for each in dict.fromkeys(cursor.new) if each not in cursor.for_model]
        return list(marked)

    def _marked(self, progress: State) -> Iterator[tuple[str, State]]:
        """Yield the spool files that were recorded, and only waited for the observer, each with its event.

        A turn that was under way had marks, but was to be read from the transcript at its end. It still will be.
        """
        marks = progress.get("marks", {})
        waiting = spool.Spool(self._project.state.spool).waiting(self._session)
        paths = [path for path in waiting if os.path.basename(path) in marks]
        if progress.get("open_in") == "transcript":
            while paths and spool.kind_of(paths[-1]) not in (kinds.ANSWER, kinds.ABORT, kinds.END):
                paths.pop()
        for path in paths:
            part, is_off_record = marks[os.path.basename(path)]
            yield path, folders.read_state(path) | {"part": part, "off_record": is_off_record}

    def _take_batch(self, batch: State, *, for_model: bool) -> None:
        """Take the turns of a batch that were not written up. The cursor holds those that no conversation has."""
        cursor = self._cursor
        secrets.remember(self._project, self._session, batch.get("echoes", ()))
        # The paths of events that were redacted are relative to the project already.
        events = [Event(**fields | {"cwd": ""}) for fields in batch.get("events", ())[batch.get("start", 0) :]]
        events += [Event(**fields) for fields in batch.get("raw", ())]
        for event in events:
            for name in ("session", "agent", "folder", "commit", "time"):
                setattr(cursor, name, getattr(event, name) or getattr(cursor, name))
            cursor.ending = event.kind
        events = [event for event in events if not event.off_record]
        held = _parts(batch)
        stored = [event.part for event in events if event.part]
        if not stored:
            held = held or self._made_of(events)
            cursor.private += held
        waiting = cursor.for_model if for_model else cursor.new
        waiting += [*stored, *(part.id for part in held)]

    def _made_of(self, events: list[Event]) -> list[Part]:
        if not events:
            return []
        session_secrets = secrets.SessionSecrets(self._project, self._config, self._session)
        made = []
        for turn in labels.hook_turns(events):
            labelled = labels.labelled(turn, f"{self._session} {turn[0].time}")
            made += parts(self._project, session_secrets.redact(labelled), is_routed=True)
        return made


def _parts(state: State) -> list[Part]:
    return [Part(*fields) for fields in state.get("parts", ())]
