"""What a hook writes down of an event, and in which projects."""

from __future__ import annotations

import os

from dotmem import settings
from dotmem.agents.registry import WITH_TRANSCRIPTS
from dotmem.errors import DotmemError
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.own import is_own, opens_entries
from dotmem.events.spool import Spool, safe_name
from dotmem.project import registry as projects
from dotmem.project.registry import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def capture(project: Project, event: Event, command: Callable[..., list[str]]) -> None:
    """Spool an event in each project that it concerns. `command` turns dotmem's arguments into a command line."""
    if event.kind in (kinds.START, kinds.SUBAGENT_START):
        return
    if is_own(event):
        if opens_entries(event):  # The recorder logs which, and keeps nothing else of it.
            _spool(project, event.replace(output=""), command)
        return
    if _stays_in(project, event):
        _spool(project, event, command)
        return
    from dotmem.events import siblings

    for owner, share in siblings.route(project, event):
        if owner.key == project.key or _records(owner):
            _spool(owner, share, command)
        elif share.action == kinds.EDIT:  # the path alone, by which the answer about it is left out too
            _spool(project, share.replace(text="", output=""), command)


def list_if_left_out(project: Project, config: settings.Settings, event: Event) -> None:
    """List a turn that goes into no conversation, or an import would later bring it in from the transcript."""
    is_left_out = event.off_record or config.observer == "off" or not config.conversations
    if is_left_out and event.kind in (kinds.PROMPT, kinds.ANSWER) and event.agent in WITH_TRANSCRIPTS:
        from dotmem.events import unrecorded

        unrecorded.add_turn_of(project, event)


def _stays_in(project: Project, event: Event) -> bool:
    """Return True if the event cannot concern another project, which spares most tool hooks an import."""
    if event.action == kinds.EDIT:
        paths = [os.path.join(event.cwd, os.path.expanduser(path)) for path in event.paths if "\0" not in path]
        return all((projects.find(path) or project).key == project.key for path in paths)
    if event.action == kinds.RUN:
        return not event.text.startswith(("cd ", "git -C "))
    return event.kind not in kinds.BOUNDARIES


def _records(project: Project) -> bool:
    try:
        return settings.load(project.key).observer != "off"
    except DotmemError:  # its worker will wait for valid settings
        return True


def _spool(project: Project, event: Event, command: Callable[..., list[str]]) -> None:
    """Write down that something happened, and have its words added if the transcript cannot be counted on for them.

    That is so for all events if there is no transcript. A prompt and an answer are added in any case, so that a turn
    is not lost if the transcript turns out to be late or unreadable. Off the record, no words or paths are written.
    """
    branch, commit = project.checkout().head(seconds=0.5)
    event = event.replace(folder=project.here, branch=branch, commit=commit, offset=_transcript_size(event))
    needs_words = bool(event.text or event.output) and not (event.offset and event.kind == kinds.TOOL)
    mark = event.replace(text="", output="", paths=[] if event.off_record else event.paths)
    Spool(project.state.spool).append(mark, (lambda: _redacted(project, event)) if needs_words else None)
    if event.kind in kinds.BOUNDARIES:
        from dotmem.project import wake

        wake.wake_worker(project, command)


def _transcript_size(event: Event) -> int:
    if event.agent in WITH_TRANSCRIPTS and os.path.isfile(event.transcript):
        return os.path.getsize(event.transcript)
    return 0


def _redacted(project: Project, event: Event) -> Event | None:
    """Return the event with the words that may be written. Its secrets are learned in any case."""
    from dotmem.capture.secrets import SessionSecrets
    from dotmem.events.wrappers import outline
    from dotmem.project.background import reported

    with reported(project, "An event could not be redacted, so its words were not kept"):
        try:
            config = settings.load(project.key)
        except DotmemError:  # The worker waits until they are mended, and then applies the user's own patterns.
            config = settings.Settings()
        try:
            secrets = SessionSecrets(project, config, safe_name(event.session))
            [redacted] = secrets.redact([event], is_off_record=event.off_record)
        except ModuleNotFoundError:  # The plugin has yet to install the parser, without which no command is vetted.
            return None
        if event.off_record:
            return None
        if outline(event).partition(" ")[2] == outline(redacted).partition(" ")[2]:
            redacted.outline = outline(event)  # Otherwise the text starts with a secret.
        return redacted
    return None
