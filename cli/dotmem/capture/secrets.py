"""The secrets that a live session has met, kept as salted digests so that they are removed when they come up again."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from dotmem import folders, settings
from dotmem.capture import private_words
from dotmem.capture.redaction import map_texts, redact_events
from dotmem.events.event import Event
from dotmem.privacy.redactor import Finding, Redactor
from dotmem.privacy.seen_secrets import SeenSecrets
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.project.secrets import redactor_for
from dotmem.settings import Settings

_SUFFIX = ".secrets"
_RECENT_SESSIONS = 10


class SessionSecrets:
    """Redacts one session's events. `session` is its name in the spool."""

    def __init__(self, project: Project, config: Settings, session: str) -> None:
        self._project = project
        self._session = session
        self._redactor = redactor_for(project, config)
        self._seen = load(project, self._redactor, session)

    def redact(self, events: Sequence[Event], *, is_off_record: bool = False) -> list[Event]:
        """Return the events redacted, and remember the secrets and the private words that were in them."""
        private_words.remember(
            self._project, self._session, private_words.of_events(events, is_off_record=is_off_record)
        )
        events = redact_events(events, self._redactor, self._seen)
        remember(self._project, self._session, self._seen.take_learned())
        for remove in self._of_other_projects():
            events = [map_texts(event, remove) for event in events]
        return events

    def learn(self, values: Sequence[str]) -> None:
        """Remember values that the observer has pointed out."""
        secret = [value for value in values if not self._redactor.is_allowed(value)]
        learn(self._project, self._session, self._seen, secret)

    def known(self) -> int:
        """Return a number that grows whenever the session, or one of its hooks, learns of a secret."""
        return len(folders.read_lines(_path(self._project, self._session)))

    def remove_known(self, text: str) -> str:
        """Return a text without the values that the session knows to be secrets."""
        return self._seen.remove(text)

    def remove(self, text: str) -> str:
        """Return a stored text without what has since turned out to be a secret."""
        return self._redactor.redact(self._seen.remove(text))

    def _of_other_projects(self) -> list[Callable[[str], str]]:
        """Return what removes the secrets of the other projects that the session has worked in."""
        removers: list[Callable[[str], str]] = []
        for other in projects.registered():
            if other.key != self._project.key and os.path.isdir(os.path.join(other.state.spool, self._session)):
                redactor = redactor_for(other, settings.load(other.key))
                removers += [load(other, redactor, self._session).remove, redactor.redact]
        return removers


def remember(project: Project, session: str, state: Sequence[Any]) -> None:
    """Store what a `SeenSecrets` has learned. Lines are only appended, since hooks run side by side."""
    if state:
        folders.private_dir(project.state.cursors)
        folders.append_lines(_path(project, session), [json.dumps(state)])


def learn(project: Project, session: str, seen: SeenSecrets, values: Sequence[str]) -> None:
    seen.add_findings(Finding("password", 1, value) for value in values)
    remember(project, session, seen.take_learned())


def redactor_with_seen_secrets(project: Project, config: Settings) -> Redactor:
    """Return a redactor that also removes the secrets of recent sessions, which an agent may repeat in a commit."""
    redactor = redactor_for(project, config)
    names = folders.list_dir(project.state.cursors)
    sessions = [name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX)]
    sessions.sort(key=lambda session: os.path.getmtime(_path(project, session)))
    redactor.extra_passes += [load(project, redactor, session).remove for session in sessions[-_RECENT_SESSIONS:]]
    return redactor


def _path(project: Project, session: str) -> str:
    return os.path.join(project.state.cursors, session + _SUFFIX)


def load(project: Project, redactor: Redactor, session: str) -> SeenSecrets:
    """Return what a session knows. Its name is the salt, so that all its hooks use the same."""
    states = []
    for line in folders.read_lines(_path(project, session)):
        with suppress(ValueError):
            states.append(json.loads(line))
    return SeenSecrets(redactor, *states, salt=session)
