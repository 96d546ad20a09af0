"""Adds each finished turn to its session's conversation. It needs no model, and goes before the observer.

A turn is read from the agent's transcript, as an import would read it, or else from the events that hooks spooled.
Its parts are in the session's cursor until they are committed, so a crash or a full disk loses none of them.
"""

import os
import time
from collections.abc import Iterator, Sequence

from dotmem import folders
from dotmem.capture import cursor as cursors
from dotmem.capture import labels, upgrade
from dotmem.capture.cursor import Cursor
from dotmem.capture.parts import parts
from dotmem.capture.secrets import SessionSecrets
from dotmem.events import event as kinds
from dotmem.events import spool, unrecorded
from dotmem.events.event import Event
from dotmem.events.off_record import TOOL_NAME, Record, switch_in
from dotmem.events.spool import ABANDONED, Spool
from dotmem.events.switch_log import OFF, ON, SwitchLog
from dotmem.notes import dates
from dotmem.project import health
from dotmem.project import registry as projects
from dotmem.project.background import is_temporary, reported
from dotmem.project.waiting import due
from dotmem.recall.workspace import Workspace
from dotmem.worker import live_transcript, uses
from dotmem.writing import conversations

NOT_KEPT = "What was said could not be added to its conversation"


def record_all(workspace: Workspace, *, everything: bool = False, index: bool = True) -> None:
    """Record the finished turns of every session, or `everything` that is waiting, in one commit."""
    project = workspace.project
    with reported(project, "The work that an earlier release left could not be taken over"):
        upgrade.to_cursors(project, workspace.settings)
    for session in Spool(project.state.spool).sessions():
        with reported(project, NOT_KEPT):
            try:
                _record(workspace, session, everything=everything)
            except Exception as error:
                if is_temporary(error):
                    raise
                _record(workspace, session, everything=everything, is_wary=True)
    with reported(project, NOT_KEPT):
        _save(workspace, index=index)


def _record(workspace: Workspace, session: str, *, everything: bool, is_wary: bool = False) -> None:
    """Move what is ready from the spool to the cursor. If that fails, the events stay for the next try.

    If it `is_wary`, each event is first tried alone, so that one which meets a bug does not hold up its session.
    """
    project = workspace.project
    with cursors.editing(project, session) as cursor:
        waiting = Spool(project.state.spool).waiting(session)
        left_over = [path for path in waiting if os.path.basename(path) in cursor.taken]
        new = [path for path in waiting if path not in left_over]
        stretches = list(_stretches(new, is_urgent=everything or _is_abandoned(new)))
        for other in (project, *projects.registered()):  # Secrets that it met in other projects count here too.
            Spool(other.state.spool).await_redaction(session)
        recorder = _Recorder(workspace, session, cursor, is_wary=is_wary)
        for stretch in stretches:
            recorder.take(stretch)
        taken = left_over + [path for stretch in stretches for path in stretch]
        cursor.taken = [os.path.basename(path) for path in taken]
    for path in taken:
        folders.remove(path)


def _save(workspace: Workspace, *, index: bool) -> None:
    """Commit the parts that cursors hold for their conversations."""
    project = workspace.project
    holding = {session: cursors.load(project, session) for session in due(project)}
    holding = {session: cursor for session, cursor in holding.items() if cursor.unsaved}
    said = [conversations.Said(cursor.session, cursor.agent, cursor.unsaved) for cursor in holding.values()]
    conversations.append(workspace, said, index=index)
    for session, saved in holding.items():
        with cursors.editing(project, session) as cursor:
            cursor.unsaved = [part for part in cursor.unsaved if part not in saved.unsaved]
            if not workspace.settings.conversations:  # They were turned off meanwhile.
                cursor.private += saved.unsaved


def _is_abandoned(waiting: Sequence[str]) -> bool:
    """Return True if a session's last spool file is so old that no more will follow."""
    return bool(waiting) and abs(time.time() - os.path.getmtime(waiting[-1])) > ABANDONED


def _stretches(paths: list[str], *, is_urgent: bool) -> Iterator[list[str]]:
    """Yield the spool files up to each boundary, and the rest too if they are not to wait for one."""
    stretch = []
    for path in paths:
        stretch.append(path)
        if spool.kind_of(path) in kinds.BOUNDARIES:
            yield stretch
            stretch = []
    if stretch and is_urgent:
        yield stretch


class _Recorder:
    """Makes parts of one session's turns, and moves its cursor on."""

    def __init__(self, workspace: Workspace, session: str, cursor: Cursor, *, is_wary: bool) -> None:
        self._is_wary = is_wary
        self._workspace = workspace
        self._project = workspace.project
        self._settings = workspace.settings
        self._cursor = cursor
        self._secrets = SessionSecrets(workspace.project, workspace.settings, session)
        self._log = SwitchLog(session)
        self._record = Record()

    def take(self, paths: list[str]) -> None:
        """Record one stretch of spool files."""
        cursor = self._cursor
        events = list(filter(None, map(spool.load, paths)))
        if damaged := len(paths) - len(events):
            health.record(self._project, "Capture", f"{damaged} of the waiting events were damaged, and skipped")
        if not events:
            return
        times = [event.time for event in events if event.time] or [time.time()]
        for event in events:
            # A conversation is in order of time, and the clock may jump.
            event.time = cursor.time = min(max(event.time or time.time(), cursor.time), time.time())
            cursor.session = event.session or cursor.session
            cursor.agent = event.agent or cursor.agent
            cursor.transcript = event.transcript or cursor.transcript
            cursor.folder = event.folder or cursor.folder
            cursor.commit = event.commit or cursor.commit
        cursor.ending = events[-1].kind
        was_off = self._log.is_off(before=times[0])
        self._record = Record(is_off=was_off)
        if found := live_transcript.find(self._project, cursor, events):
            self._from_transcript(found, ends_off=events[-1].off_record)
        else:
            self._from_hooks(events)
        self._log_switch(times[0], times[-1], was_off=was_off)
        self._apply_new_secrets()

    def _apply_new_secrets(self) -> None:
        """Take what the session has newly learned out of the cursor's parts, and have the stored ones searched."""
        cursor = self._cursor
        if self._secrets.known() != cursor.secrets_known:
            cursor.secrets_known, cursor.has_new_secrets = self._secrets.known(), True
            cursor.unsaved = [part._replace(text=self._secrets.remove_known(part.text)) for part in cursor.unsaved]

    def _log_switch(self, start: float, end: float, *, was_off: bool) -> None:
        """Log a switch that no hook saw, as in a message typed while the agent worked, or in a fork's first turns."""
        if self._record.is_off and not was_off and not self._log.is_off(before=end + 0.001):
            self._log.add(OFF, end)
        elif was_off and not self._record.is_off and not self._log.has_switched(since=start):
            self._log.add(ON, end)

    def _is_left_out(self, unread: list[Event], recorded: list[str], began: float, *, is_marked: bool) -> bool:
        """Return True if a turn is off the record. If it went off only now, what was `recorded` of it is withdrawn."""
        cursor = self._cursor
        was_left_out = bool(recorded) and cursor.off_record
        cursor.off_record = self._record.leaves_out(unread) or was_left_out or is_marked
        if recorded and OFF in self._record.switches and not was_left_out:
            cursor.withdraw(recorded, dates.iso(began))
        if cursor.off_record:
            unrecorded.add(self._project, {event.part for event in unread if event.part})
        return cursor.off_record

    def _from_transcript(self, found: live_transcript.Found, *, ends_off: bool) -> None:
        cursor = self._cursor
        for turn in found.turns:
            recorded = cursor.recorded if turn.key == cursor.turn else []
            labelled = labels.labelled(self._usable(turn.events), turn.key)
            new = labels.remaining(labelled, set(recorded))
            calls = [event for event in turn.events if event.tool.endswith(TOOL_NAME)]  # Labelling drops them.
            is_marked = ends_off and turn is found.turns[-1]
            is_left_out = self._is_left_out([*calls, *new], recorded, turn.events[0].time, is_marked=is_marked)
            cursor.turn, cursor.position = turn.key, list(turn.position)
            cursor.recorded = [*recorded, *_ids(new)]
            is_kept = not (is_left_out or turn.rewound or turn.key in found.unannounced)
            self._keep(new, turn.events, is_kept=is_kept, is_routed=False)
        for turn in found.rewound:
            labelled = labels.labelled(self._usable(turn.events), turn.key)
            cursor.rewound += [event.part for event in labelled if event.part]

    def _from_hooks(self, events: list[Event]) -> None:
        cursor = self._cursor
        for turn in labels.hook_turns(self._usable(events)):
            key = self._hook_key(turn[0])
            if key != cursor.hook_turn:
                cursor.hook_turn, cursor.hook_recorded = key, []
            labelled = labels.labelled(turn, key, cursor.hook_recorded)
            if turn[-1].role == kinds.IN_PART:  # What the agent said on the way may be about another project.
                labelled = [event for event in labelled if event.speaker != kinds.AGENT]
            new = labels.remaining(labelled, set(cursor.hook_recorded))
            is_marked = any(event.off_record for event in turn)
            is_left_out = self._is_left_out(new, cursor.hook_recorded, turn[0].time, is_marked=is_marked)
            cursor.hook_recorded += _ids(new)
            self._keep(new, turn, is_kept=not is_left_out, is_routed=True)

    def _usable(self, events: list[Event]) -> list[Event]:
        """Return the events, without the words of any that meets a bug. A bug that every event meets is raised."""
        if not self._is_wary:
            return events
        self._try(Event(kinds.PROMPT, text="Any words"))
        usable = []
        for event in events:
            try:
                self._try(event)
            except Exception as error:
                health.record(self._project, "An event could not be recorded, and was skipped", error)
                is_off_record = event.off_record or switch_in(event) == OFF
                event = event.replace(text="", output="", paths=[], off_record=is_off_record)
            usable.append(event)
        return usable

    def _try(self, event: Event) -> None:
        parts(self._project, self._secrets.redact(labels.labelled([event], "")), is_routed=True)

    def _hook_key(self, opening: Event) -> str:
        """Return the key of a turn of hooks' events, which is the latest turn's if these carry on from it."""
        if opening.turn:
            return opening.turn
        if opening.kind != kinds.PROMPT and self._cursor.hook_turn:
            return self._cursor.hook_turn
        return labels.key_without_id(self._cursor.session, opening, self._cursor.keys_without_id)

    def _keep(self, turn: list[Event], whole: list[Event], *, is_kept: bool, is_routed: bool) -> None:
        """Make parts of a turn, and log what it used. Only the `whole` of it still has its reads of memory.

        One that is not to be kept is still searched for secrets, which may come up again.
        """
        cursor = self._cursor
        redacted = self._secrets.redact(turn, is_off_record=cursor.off_record)
        if not is_kept or conversations.is_forgotten(self._project, cursor.session):
            return
        with reported(self._project, "What a turn used was not logged"):
            uses.record(self._workspace, cursor.session, whole)
        made = parts(self._project, redacted, is_routed=is_routed)
        # The user's own patterns may have changed since a hook redacted its words.
        made = [part._replace(text=self._secrets.remove(part.text)) for part in made] if is_routed else made
        cursor.new += [part.id for part in made]
        if self._settings.conversations:
            cursor.unsaved += made
        else:
            cursor.private += made
            unrecorded.add(self._project, (part.id for part in made))


def _ids(turn: list[Event]) -> list[str]:
    return list(dict.fromkeys(each for event in turn for each in (event.id, event.part) if each))
