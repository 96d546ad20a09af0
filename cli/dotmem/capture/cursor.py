"""A live session's cursor: how far it has been recorded, and which of its parts observers have yet to read.

The recorder and the observer run side by side, so a cursor is only changed under a lock. The observer cannot hold
that while it commits. It leaves a receipt with its commit, exactly once, and the next reader takes the receipt in.
"""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from dotmem import folders
from dotmem.notes.turn import Part
from dotmem.project.registry import Project
from dotmem.project.waiting import DUE, due
from dotmem.store import locks

_TIMEOUT = 300  # seconds
_RECEIPT = ".receipt"


@dataclass
class Job:
    """Parts to write up together. One that fails is kept in the cursor for another try."""

    parts: list[str]
    temporary: bool = False  # It failed by a fault of the machine, and not of dotmem.
    has_waited: bool = False  # They had waited for a model, so what needs none was written then.
    paid_for: dict[str, Any] | None = None  # the model's write-up, so that it is not asked again


@dataclass
class Cursor:
    session: str = ""
    agent: str = ""
    folder: str = ""  # the worktree that it was last in
    commit: str = ""  # that worktree's HEAD
    ending: str = ""  # the kind of the last event that was recorded
    time: float = 0  # when that was recorded

    transcript: str = ""
    position: list[Any] = field(default_factory=lambda: [0, 0])  # where the transcript's latest turn starts
    turn: str = ""  # that turn's key
    recorded: list[str] = field(default_factory=list)  # the ids of what has been recorded of it
    hook_turn: str = ""  # the same two, for the latest turn that was made of hooks' events
    hook_recorded: list[str] = field(default_factory=list)
    keys_without_id: list[str] = field(default_factory=list)
    off_record: bool = False  # whether the latest turn is
    taken: list[str] = field(default_factory=list)  # the spool files last recorded, in case a crash left them

    unsaved: list[Part] = field(default_factory=list)  # parts on their way to the conversation
    private: list[Part] = field(default_factory=list)  # parts that go to no conversation, kept until they are observed
    new: list[str] = field(default_factory=list)  # the ids of the parts that no observer has read
    for_model: list[str] = field(default_factory=list)  # and of those that wait for a model
    failed: list[Job] = field(default_factory=list)
    rewound: list[str] = field(default_factory=list)  # stored parts that are to be taken back
    withdrawn: list[str] = field(default_factory=list)  # and those that are to be erased, as off the record
    withdrawn_since: str = ""  # when the first of them was said
    secrets_known: int = 0  # how much the session knew of secrets when that was last looked at
    has_new_secrets: bool = False  # whether its stored parts have yet to be searched for some

    @property
    def unobserved(self) -> list[str]:
        return [*self.new, *self.for_model, *(part for failure in self.failed for part in failure.parts)]

    def pass_over(self, ids: Collection[str]) -> None:
        """Take these parts off every list of what observers have yet to read."""
        self.new = [each for each in self.new if each not in ids]
        self.for_model = [each for each in self.for_model if each not in ids]
        for failure in self.failed:
            failure.parts = [each for each in failure.parts if each not in ids]
        self.failed = [failure for failure in self.failed if failure.parts]

    def drop(self, ids: Collection[str]) -> None:
        """Forget these parts altogether, along with any write-up that was made of them."""
        for failure in self.failed:
            if any(part in ids for part in failure.parts):
                failure.paid_for = None
        self.pass_over(ids)
        self.unsaved = [part for part in self.unsaved if part.id not in ids]

    def withdraw(self, ids: Collection[str], since: str) -> None:
        """Have the worker erase the turns that these parts belong to."""
        self.withdrawn += ids
        self.withdrawn_since = min(self.withdrawn_since or since, since)

    def add_copies(self, copies: dict[str, str]) -> None:
        """Have observers read the copies of those parts that they have yet to read. `copies` maps id to id."""
        for waiting in (self.new, self.for_model, *(failure.parts for failure in self.failed)):
            waiting += [copies[each] for each in waiting if each in copies]


def failures(project: Project) -> list[Job]:
    return [failure for session in due(project) for failure in load(project, session).failed]


def receipt(project: Project, session: str, ids: Collection[str], *, for_model: bool = False) -> dict[str, str | None]:
    """Return the file to write along with a commit, which says that parts were observed or now wait for a model.

    Each has a name of its own, since one that the journal writes after a crash may not have been taken in yet.
    """
    path = _path(project, session, f".{os.urandom(8).hex()}{_RECEIPT}")
    return {path: json.dumps({"parts": list(ids), "for_model": for_model})}


def _receipts(project: Project, session: str) -> list[str]:
    names = folders.list_dir(project.state.cursors)
    own = [name for name in names if name.startswith(f"{session}.") and name.endswith(_RECEIPT)]
    return [os.path.join(project.state.cursors, name) for name in own]


def load(project: Project, session: str) -> Cursor:
    """Return a session's cursor. A damaged one starts anew, which stores nothing twice, as parts have fixed ids."""
    receipts = list(map(folders.read_state, _receipts(project, session)))  # First, as an editor removes them last.
    state = folders.read_state(_path(project, session, ".json"))
    try:
        cursor = Cursor(**state)
        cursor.unsaved = [Part(*fields) for fields in state.get("unsaved", ())]
        cursor.private = [Part(*fields) for fields in state.get("private", ())]
        cursor.failed = [Job(**fields) for fields in state.get("failed", ())]
    except TypeError:
        cursor = Cursor()
    for observed in receipts:  # Their order makes no difference.
        ids = observed.get("parts", [])
        moving = [each for each in cursor.unobserved if each in ids]
        cursor.pass_over(ids)
        if observed.get("for_model"):
            cursor.for_model += moving
    return cursor


@contextmanager
def editing(project: Project, session: str) -> Iterator[Cursor]:
    """Yield a session's cursor, and save it unless there is an error."""
    due_path = _path(project, session, DUE)
    with locks.acquire(project.state.data, "recorder", _TIMEOUT):
        receipts = _receipts(project, session)  # One that comes while the lock is held is left for the next reader.
        cursor = load(project, session)
        yield cursor
        unobserved = set(cursor.unobserved)
        cursor.private = [part for part in cursor.private if part.id in unobserved]
        has_work = bool(unobserved or cursor.unsaved or cursor.rewound or cursor.withdrawn or cursor.has_new_secrets)
        if has_work:
            folders.write_state(due_path, {})
        folders.write_state(_path(project, session, ".json"), asdict(cursor))
        for path in receipts:
            folders.remove(path)
        if not has_work:
            folders.remove(due_path)


def sweep(project: Project, before: float) -> None:
    """Remove the files of the sessions that have no work, and have been silent since a time."""
    paths = [os.path.join(project.state.cursors, name) for name in folders.list_dir(project.state.cursors)]
    recent = [path for path in paths if path.endswith(DUE) or os.path.getmtime(path) >= before]
    alive = {os.path.basename(path).partition(".")[0] for path in recent}
    for path in paths:
        if os.path.basename(path).partition(".")[0] not in alive:
            folders.remove(path)


def _path(project: Project, session: str, suffix: str) -> str:
    return os.path.join(project.state.cursors, session + suffix)
