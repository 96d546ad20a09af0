"""The backlog: redacted batches that wait, in the project's data folder, until a model is due to read them.

Each session has a folder. A `.batch` file in it is one batch, with the parts of the conversation that it completed.
A `.parts` file holds parts on their way from the recorder, and is named for the spool file whose batch will take them.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress

from dotmem import folders
from dotmem.errors import BusyError
from dotmem.events.event import Event
from dotmem.notes.turn import Part
from dotmem.observe.batch import Batch
from dotmem.project.registry import Project
from dotmem.store import locks

IDLE = 1800  # Seconds without an event, after which a session's backlog is read.


def folder(project: Project, session: str) -> str:
    return os.path.join(project.state.backlog, session)


def sessions(project: Project) -> list[str]:
    """Return the sessions that have batches waiting."""
    return [session for session in folders.list_dir(project.state.backlog) if waiting(project, session)]


def waiting(project: Project, session: str) -> list[str]:
    """Return the files of a session's batches, oldest first."""
    return [path for path in _files(project, session) if path.endswith(".batch")]


def every_file(project: Project) -> list[str]:
    return [path for session in folders.list_dir(project.state.backlog) for path in _files(project, session)]


def _files(project: Project, session: str) -> list[str]:
    return [os.path.join(folder(project, session), name) for name in folders.list_dir(folder(project, session))]


def is_idle(paths: Sequence[str]) -> bool:
    """Return True if none of a session's files is recent. One from the future counts as old."""
    return all(abs(time.time() - os.path.getmtime(path)) > IDLE for path in paths)


def parts_path(project: Project, spool_file: str) -> str:
    """Return the file for the parts that were recorded up to an event."""
    session = os.path.basename(os.path.dirname(spool_file))
    return os.path.join(folder(project, session), f"{os.path.basename(spool_file)}.parts")


def read_parts(path: str) -> list[Part]:
    try:
        return [Part(*fields) for fields in folders.read_state(path).get("parts", ())]
    except TypeError:
        return []


def entry(project: Project, session: str, batch: Batch) -> tuple[str, str]:
    """Return the path and the content of the file that adds a batch to a session's backlog."""
    numbers = [os.path.basename(path)[:9] for path in waiting(project, session)]
    number = max((int(each) + 1 for each in numbers if each.isdecimal()), default=0)
    path = os.path.join(folder(project, session), f"{number:09}-{os.urandom(4).hex()}.batch")
    state = {"events": [vars(event) for event in batch.events], "start": batch.start, "echoes": batch.seen_secrets}
    return path, json.dumps(state | {"closing": batch.closing, "parts": batch.parts})


def load(path: str) -> Batch | None:
    """Return the batch in a file, or None if the file is damaged."""
    state = folders.read_state(path)
    try:
        events = [Event(**fields) for fields in state["events"]]
        batch = Batch(events, int(state["start"]), state["echoes"], state["closing"], read_parts(path))
    except (KeyError, TypeError, ValueError):
        return None
    return batch if events else None


def drop_part(project: Project, part_id: str) -> None:
    """Take a part of a conversation out of all that waits, along with the words of the events that went into it."""
    for path in every_file(project):
        state = folders.read_state(path)
        parts = read_parts(path)
        events = [fields for fields in state.get("events", ()) if fields.get("part") == part_id]
        if events or any(part.id == part_id for part in parts):
            for fields in events:
                fields.update(text="", output="", paths=[], part="", action="")
            folders.write_state(path, state | {"parts": [part for part in parts if part.id != part_id]})


def remove_empty_folders(project: Project) -> None:
    """Leave no folder behind, since the start hook wakes the worker whenever it sees one."""
    with suppress(BusyError), locks.acquire(project.state.data, "recorder", 0):  # It may be about to fill one.
        for session in folders.list_dir(project.state.backlog):
            if not _files(project, session):
                folders.remove_tree(folder(project, session))
