"""Adds each finished turn to its session's conversation. It needs no model, and goes before the observer.

A turn is read from the agent's transcript, as an import would read it, or else from the events that hooks spooled.
Its parts go to an outbox first, so a crash or a store that cannot be written to loses none of them.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from dotmem import folders
from dotmem.agents.transcripts import Position
from dotmem.events import event as kinds
from dotmem.events import off_record, spool
from dotmem.events.event import Event
from dotmem.events.spool import ABANDONED, LONG_TURN, Spool
from dotmem.notes.turn import Part
from dotmem.observe import backlog, conversation
from dotmem.observe.batch import carry_path
from dotmem.privacy.seen_secrets import SeenSecrets
from dotmem.project.background import log_and_skip_bugs, reported
from dotmem.project.secrets import redactor_for
from dotmem.recall.workspace import Workspace
from dotmem.store import locks
from dotmem.worker import live_transcript
from dotmem.worker.elsewhere import redactors_elsewhere
from dotmem.writing import conversations

NOT_KEPT = "What was said could not be added to its conversation"
_TIMEOUT = 300  # Seconds to wait for another process that is recording.
_TRANSCRIPT, _HOOKS = "transcript", "hooks"


class Mark(NamedTuple):
    """What the observer must know of a spooled event, once it is recorded."""

    part: str = ""  # The part of the conversation that it went into.
    off_record: bool = False


@dataclass
class _Progress:
    """How far a session has been recorded. It holds none of the session's text."""

    marks: dict[str, Any] = field(default_factory=dict)  # By name, the spool files that are done with.
    posts: int = 0  # Numbers the session's files in the outbox, which must be committed in order.
    seen_secrets: list[Any] = field(default_factory=list)
    off_record: bool = False  # Whether the latest turn is.
    agent: str = ""
    open_in: str = ""  # Where the turn under way is read from, if some of it has been.
    # The latest turn that was read from the transcript, and the ids of what has been recorded of it.
    transcript: str = ""
    position: Sequence[Any] = (0, 0)
    turn: str = ""
    recorded: list[str] = field(default_factory=list)
    # The same for the latest turn that was made of hooks' events.
    hook_turn: str = ""
    hook_recorded: list[str] = field(default_factory=list)
    keys_without_id: list[str] = field(default_factory=list)


def record_all(workspace: Workspace, *, everything: bool = False, index: bool = True) -> None:
    """Record the finished turns of every session, or `everything` that is waiting, in one commit."""
    for session in Spool(workspace.project.state.spool).sessions():
        with reported(workspace.project, NOT_KEPT):
            record(workspace, session, everything=everything)
    deliver(workspace, index=index)


def record(workspace: Workspace, session: str, *, everything: bool) -> dict[str, Mark]:
    """Put a session's new parts in the outbox. Return, in order, the spool files that the observer may now have."""
    state = workspace.project.state
    with locks.acquire(state.data, "recorder", _TIMEOUT):
        waiting = Spool(state.spool).waiting(session)
        path = os.path.join(state.recorded, session)
        progress = _load(path, carry_path(workspace.project, session))
        names = list(map(os.path.basename, waiting))
        progress.marks = {name: progress.marks[name] for name in names if name in progress.marks}
        new = [each for each in waiting if os.path.basename(each) not in progress.marks]
        is_urgent = everything or is_abandoned(new)
        if stretches := list(_stretches(new, is_urgent=is_urgent)):
            recorder = _Recorder(workspace, session, progress)
            for stretch in stretches:
                recorder.take(stretch, is_urgent=is_urgent and stretch is stretches[-1])
            progress.posts += 1
            recorder.post(os.path.join(state.outbox, f"{session}.{progress.posts:09}.{os.path.basename(new[0])}"))
            folders.write_state(path, asdict(progress))
    pairs = zip(waiting, names, strict=True)
    return {each: Mark(*progress.marks[name]) for each, name in pairs if name in progress.marks}


def deliver(workspace: Workspace, *, index: bool = True) -> None:
    """Commit the parts that are in the outbox. If that fails they stay there, and notes are written all the same."""
    project = workspace.project
    if not folders.list_dir(project.state.outbox):
        return
    with reported(project, NOT_KEPT), locks.acquire(project.state.data, "recorder", _TIMEOUT):
        paths = [os.path.join(project.state.outbox, name) for name in folders.list_dir(project.state.outbox)]
        sessions = []
        for posted in map(folders.read_state, paths):
            with suppress(KeyError, TypeError):  # A damaged file must not hold up the others.
                parts = [Part(*fields) for fields in posted["parts"]]
                sessions.append(conversations.Said(posted["session"], posted["agent"], parts))
        conversations.append(workspace, sessions, index=index)
        for path in paths:
            folders.remove(path)


def is_abandoned(waiting: Sequence[str]) -> bool:
    """Return True if a session's last spool file is so old that no more will follow."""
    return bool(waiting) and abs(time.time() - os.path.getmtime(waiting[-1])) > ABANDONED


def _load(path: str, carried: str) -> _Progress:
    state = folders.read_state(path)
    with suppress(TypeError):
        if state:
            return _Progress(**state)
    # The session may have begun under a release that kept no conversations, and met secrets then.
    return _Progress(seen_secrets=folders.read_state(carried).get("echoes", []))


def _stretches(paths: list[str], *, is_urgent: bool) -> Iterator[list[str]]:
    """Yield the spool files up to each boundary, and the rest too if the observer is about to want them."""
    stretch = []
    for path in paths:
        stretch.append(path)
        if spool.kind_of(path) in kinds.BOUNDARIES:
            yield stretch
            stretch = []
    if stretch and (is_urgent or len(stretch) >= LONG_TURN):
        yield stretch


class _Recorder:
    """Makes parts of one session's spooled events, and moves its progress on."""

    def __init__(self, workspace: Workspace, session: str, progress: _Progress) -> None:
        self._project = workspace.project
        self._is_on = workspace.settings.conversations
        self._session = session
        self._progress = progress
        self._redactor = redactor_for(workspace.project, workspace.settings)
        try:
            self._seen = SeenSecrets(self._redactor, progress.seen_secrets)
        except (TypeError, ValueError):
            self._seen = SeenSecrets(self._redactor)
        self._may_use_model = workspace.settings.may_use_model()
        self._parts: dict[str, list[Part]] = {}  # By the last spool file of the stretch that gave them.
        self._last_file = ""

    def take(self, paths: list[str], *, is_urgent: bool) -> None:
        """Record one stretch of spool files."""
        progress = self._progress
        self._last_file = paths[-1]
        progress.marks |= dict.fromkeys(map(os.path.basename, paths), Mark())
        loaded = {path: event for path in paths if (event := spool.load(path))}
        for path, event in loaded.items():
            self._session = event.session or self._session
            event.time = event.time or os.path.getmtime(path)
            progress.agent = event.agent or progress.agent
            progress.transcript = event.transcript or progress.transcript
        if not loaded:
            return
        events = list(loaded.values())
        if events[-1].kind == kinds.ANSWER and not events[-1].text:
            self._fill_answer(list(loaded)[-1], events[-1])
        is_prompted = any(event.kind == kinds.PROMPT for event in events)
        source, marks = _TRANSCRIPT, []
        if is_prompted or progress.open_in != _HOOKS:  # The two sources give other ids, so a turn keeps to one.
            marks = self._from_transcript(events, is_urgent=is_urgent)
        if not marks:
            source, marks = _HOOKS, self._from_hooks(events)
        if events[-1].kind in (kinds.ANSWER, kinds.ABORT, kinds.END):
            progress.open_in = ""
        elif is_prompted:
            progress.open_in = source
        progress.marks |= dict(zip(map(os.path.basename, loaded), marks, strict=True))

    def post(self, path: str) -> None:
        """Write the parts to a file in the outbox, and leave them for the observer's model too."""
        self._progress.seen_secrets = self._seen.state()
        if not self._parts:
            return
        redactors = redactors_elsewhere(self._project, spool.safe_name(self._session))
        posted = []
        for spool_file, parts in self._parts.items():
            for redact in redactors:
                parts = [part._replace(text=redact(part.text)) for part in parts]
            if self._may_use_model:
                folders.write_state(backlog.parts_path(self._project, spool_file), {"parts": parts})
            posted += parts
        if self._is_on:
            folders.write_state(path, {"session": self._session, "agent": self._progress.agent, "parts": posted})

    def _fill_answer(self, path: str, ending: Event) -> None:
        """Give a turn's end the answer that its hook was not told, in the spool too, where the observer reads it."""
        if text := live_transcript.late_answer(self._project, self._cursor(), ending):
            ending.text = text
            folders.write_state(path, vars(ending))

    def _cursor(self) -> live_transcript.Cursor:
        progress = self._progress
        position, is_known_open = Position(*progress.position), progress.open_in == _TRANSCRIPT
        return live_transcript.Cursor(progress.agent, progress.transcript, progress.turn, position, is_known_open)

    def _from_transcript(self, events: list[Event], *, is_urgent: bool) -> list[Mark]:
        """Record the transcript's turns that these events tell of, and return no marks if it has none of them."""
        progress = self._progress
        found = live_transcript.find(self._project, self._cursor(), events)
        if not found:
            return []
        # A long turn is written up in several batches, but is recorded whole when it ends.
        is_open = not is_urgent and (events[-1].kind == kinds.COMPACT or events[-1].kind not in kinds.BOUNDARIES)
        marks: dict[int, Mark] = {}
        for at, turn in enumerate(found.turns):
            recorded = progress.recorded if turn.key == progress.turn and at == 0 else []
            labelled = conversation.labelled(turn.events, turn.key)
            progress.off_record = off_record.applies(labelled, before=progress.off_record)
            new = conversation.remaining(labelled, set(recorded))
            if at in found.unannounced:
                new = [event.replace(part="") for event in new]
            for number, place in enumerate(found.places):
                if place == at:
                    marks[number] = self._mark(events[number], new, is_off_record=progress.off_record)
            if is_open and turn is found.turns[-1]:
                new = []
            progress.turn, progress.position = turn.key, turn.position
            progress.recorded = [*recorded, *_ids(new)]
            self._keep(new, is_off_record=progress.off_record, is_routed=False)
        return [marks[number] for number in range(len(events))]

    def _from_hooks(self, events: list[Event]) -> list[Mark]:
        progress = self._progress
        marks = []
        for turn in _hook_turns(events):
            key = self._hook_key(turn)
            was_off_record = progress.off_record
            is_same = key == progress.hook_turn
            if not is_same:
                progress.hook_turn, progress.hook_recorded = key, []
            labelled = conversation.labelled(turn, key, progress.hook_recorded)
            if turn[-1].role == kinds.IN_PART:  # What the agent said on the way may be about another project.
                labelled = [event for event in labelled if event.speaker != kinds.AGENT]
            progress.off_record = off_record.applies(labelled, before=was_off_record) or (is_same and was_off_record)
            is_off_record = progress.off_record or any(event.off_record for event in turn)
            new = conversation.remaining(labelled, set(progress.hook_recorded))
            marks += [self._mark(event, new, is_off_record=is_off_record) for event in turn]
            progress.hook_recorded += _ids(new)
            self._keep(new, is_off_record=is_off_record, is_routed=True)
        return marks

    def _hook_key(self, turn: list[Event]) -> str:
        """Return the key of a turn of hooks' events, which is the latest turn's if these carry on from it."""
        if key := turn[0].turn:
            return key
        if turn[0].kind != kinds.PROMPT and self._progress.hook_turn:
            return self._progress.hook_turn
        prompt = turn[0].text if turn[0].kind == kinds.PROMPT else ""
        return conversation.key_without_id(self._session, prompt, self._progress.keys_without_id)

    def _mark(self, event: Event, turn: list[Event], *, is_off_record: bool) -> Mark:
        if is_off_record or conversations.is_forgotten(self._project, self._session):
            return Mark("", off_record=True)
        if not self._is_on:
            return Mark()
        return Mark(conversation.part_for(event, turn))

    def _keep(self, turn: list[Event], *, is_off_record: bool, is_routed: bool) -> None:
        """Make parts of a turn. One that is not to be kept is still searched for secrets, which may come up again."""
        with log_and_skip_bugs(self._project, NOT_KEPT):
            kept = conversation.redacted(self._project, self._redactor, self._seen, turn, is_routed=is_routed)
            if (self._is_on or self._may_use_model) and not is_off_record and (parts := conversation.parts(kept)):
                self._parts.setdefault(self._last_file, []).extend(parts)


def _ids(turn: list[Event]) -> list[str]:
    return list(dict.fromkeys(each for event in turn for each in (event.id, event.part) if each))


def _hook_turns(events: list[Event]) -> list[list[Event]]:
    """Return events divided at each prompt that starts a turn. One that was queued has the id of the turn under way."""
    turns: list[list[Event]] = []
    for event in events:
        if not turns or (event.kind == kinds.PROMPT and not (event.turn and event.turn == turns[-1][0].turn)):
            turns.append([])
        turns[-1].append(event)
    return turns
