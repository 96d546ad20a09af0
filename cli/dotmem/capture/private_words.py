"""What was said in private spans and off the record, as digests, so that no shared note comes to repeat it."""

import os
from collections.abc import Iterable
from functools import cached_property

from dotmem import folders
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.lengths import bounded
from dotmem.notes.turn import ACTIONS, Part
from dotmem.privacy import tags, word_runs
from dotmem.project import registry as projects
from dotmem.project.registry import Project

_SUFFIX = ".words"  # The file lies beside the session's cursor, and is swept with it.
_SPOKEN = (kinds.PROMPT, kinds.SAID, kinds.REPORT, kinds.ANSWER)


def of_events(events: Iterable[Event], *, is_off_record: bool) -> set[str]:
    """Return the runs of words that are private in some events, which are not yet redacted."""
    runs: set[str] = set()
    for event in events:
        if event.role == kinds.REPLY and event.kind == kinds.TOOL:
            event = event.replace(kind=kinds.SAID, speaker=kinds.PERSON, text=event.output)
        if event.kind not in _SPOKEN:
            continue
        text = bounded(event.text)
        for start, end in tags.spans(text, "private"):
            if not tags.is_mention(text, start, end):
                runs |= word_runs.runs_of(text[start:end].replace("private>", ">"), word_runs.SPAN)
        if is_off_record:
            runs |= word_runs.runs_of(text, word_runs.SAID if event.is_by_person else word_runs.ANSWER)
    return runs


def of_parts(parts: Iterable[Part]) -> set[str]:
    """Return the runs of words in parts that are being taken back."""
    runs: set[str] = set()
    for part in parts:
        if part.role != ACTIONS:
            runs |= word_runs.runs_of(part.text, word_runs.SAID if part.is_own_words else word_runs.ANSWER)
    return runs


def remember(project: Project, session: str, runs: set[str]) -> None:
    """Store the digests of runs. `session` is its name in the spool, and their salt."""
    if runs:
        path = os.path.join(folders.private_dir(project.state.cursors), session + _SUFFIX)
        folders.append_lines(path, sorted(word_runs.digests(runs, session).difference(folders.read_lines(path))))


class PrivateWords:
    """All that a project's sessions are known to have said in private, also while they worked in another."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.runs: set[str] = set()  # more of them, which are only held in memory

    def are_in(self, sentence: str) -> bool:
        if not (self.runs or self._stored):
            return False
        runs = word_runs.runs_in(sentence)
        is_stored = any(known & word_runs.digests(runs, session) for session, known in self._stored.items())
        return is_stored or not self.runs.isdisjoint(runs)

    @cached_property
    def _stored(self) -> dict[str, set[str]]:
        sessions = {name.partition(".")[0] for name in folders.list_dir(self._project.state.cursors)}
        stored: dict[str, set[str]] = {}
        for folder in {project.state.cursors for project in (self._project, *projects.registered())}:
            for name in folders.list_dir(folder):
                session = name.removesuffix(_SUFFIX)
                if name.endswith(_SUFFIX) and session in sessions:
                    stored.setdefault(session, set()).update(folders.read_lines(os.path.join(folder, name)))
        return stored
