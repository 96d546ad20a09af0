"""Notices that a session was compacted, in an agent that does not start it again afterwards.

Such an agent either announces a compaction to a hook that cannot answer, or only leaves a mark in its transcript.
"""

import os

from dotmem import folders
from dotmem.agents.registry import DEFAULT, events_of
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import safe_name
from dotmem.project.registry import Project


def is_newly_compacted(project: Project, event: Event, *, is_heard: bool) -> bool:
    """Return True at the first prompt or tool call after a compaction at which the agent takes context."""
    module = events_of(event.agent or DEFAULT)
    state = os.path.join(project.state.shown, f"{safe_name(event.session)}.compaction")
    can_tell = is_heard and event.kind in (kinds.PROMPT, kinds.TOOL) and not event.subagent
    if mark := getattr(module, "COMPACTION_MARK", b""):
        return can_tell and mark in _added_to(event.transcript, state)
    if not getattr(module, "ONLY_ANNOUNCES_COMPACTION", False):
        return False
    if event.kind == kinds.COMPACT and not event.subagent:
        _write(state, "")
    if not can_tell:
        return False
    try:
        os.remove(state)  # Of parallel hooks, only one succeeds.
    except FileNotFoundError:
        return False
    return True


def _added_to(transcript: str, state: str) -> bytes:
    """Return what was written to a transcript since the last look. The file `state` holds how far that went."""
    if not os.path.isfile(transcript):
        return b""
    offset = folders.read_line(state)
    with open(transcript, "rb") as file:
        file.seek(int(offset) if offset.isdecimal() else 0)
        added = file.read()
        _write(state, str(file.tell()))
    return added


def _write(state: str, text: str) -> None:
    folders.private_dir(os.path.dirname(state))
    folders.write_atomic(state, text)
