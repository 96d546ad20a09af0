"""The turns that were left out when they were said, so that an import leaves them out too.

The list holds none of their words. It has the ids of parts, and marks by which a transcript's turn is known again.
"""

from collections.abc import Iterable, Sequence

from dotmem import folders
from dotmem.events import event as kinds
from dotmem.events import wrappers
from dotmem.events.event import Event
from dotmem.notes.note import derived_id
from dotmem.project.registry import Project

_PERIOD = 10  # seconds within which a prompt's hook runs and its row is written


def add(project: Project, ids: Iterable[str]) -> None:
    folders.append_lines(project.state.unrecorded, sorted(ids))


def add_turn_of(project: Project, event: Event) -> None:
    """List the turn that a hook's prompt or answer belongs to."""
    marks = {derived_id(event.session, event.turn)} if event.turn else set()
    if event.kind == kinds.PROMPT:
        for time in (event.time - _PERIOD, event.time, event.time + _PERIOD):
            marks |= _prompt_marks(event.session, event, time)
    add(project, marks)


class Unrecorded:
    def __init__(self, project: Project) -> None:
        self._listed = set(folders.read_lines(project.state.unrecorded))

    def has(self, session: str, hook_id: str, turn: Sequence[Event]) -> bool:
        """Return True if a transcript's labelled turn is listed."""
        if not self._listed:
            return False
        marks = {derived_id(session, hook_id), *(event.part for event in turn if event.part)}
        for event in turn:
            if event.kind == kinds.PROMPT:
                marks |= _prompt_marks(session, event, event.time)
        return not self._listed.isdisjoint(marks)


def _prompt_marks(session: str, prompt: Event, time: float) -> set[str]:
    """A fork has the same prompt at the same time, under another session's id."""
    outline = wrappers.outline(prompt)
    return {derived_id(session, outline), derived_id(str(int(time // _PERIOD)), outline)}
