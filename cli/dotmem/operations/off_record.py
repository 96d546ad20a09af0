"""Going off the record at a model's word: the agent's during a turn, or the observer's after it.

The turns are only listed in their session's cursor here. The worker erases them, with `take_back.erase`.
"""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from dotmem import folders
from dotmem.agents import registry as agents
from dotmem.agents.transcripts import Position
from dotmem.capture import cursor as cursors
from dotmem.capture import labels, private_words
from dotmem.capture.parts import parts
from dotmem.capture.secrets import SessionSecrets
from dotmem.errors import InputError
from dotmem.events import event as kinds
from dotmem.events import spool, unrecorded
from dotmem.events.event import Event
from dotmem.events.spool import ABANDONED, Spool, safe_name
from dotmem.events.switch_log import ERASED, OFF, SwitchLog
from dotmem.notes.turn import Part, Turn, turns
from dotmem.observe.flags import Flags
from dotmem.observe.quoted_rules import is_said_in
from dotmem.project import registry as projects
from dotmem.project import wake
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace, open_workspace
from dotmem.writing import conversations

_NOT_ASKED = (
    "Nothing was changed: `quote` is not in what the user typed in this turn. Copy a few of their words exactly, or "
    "tell them to type `dotmem:off`."
)


def by_agent(workspace: Workspace, session: str, request: str, earlier: Sequence[str]) -> None:
    """Take the session in which the person has just made a `request` off the record, and the turns quoted `earlier`.

    Few agents tell a server their session, and none tells it of a new one, so the quotation decides which it is.
    """
    running = [_Running(workspace, name) for name in _running(workspace.project, session)]
    # In a session that is off already, the request's own words may be nowhere.
    chosen = [each for each in running if each.has_asked(request)] or [each for each in running[:1] if each.is_off]
    if not chosen:
        raise InputError(_NOT_ASKED)
    found = {quote: chosen[0].turns_with(quote, request) for quote in earlier}
    chosen[0].go_off(request, [turn for each in found.values() for turn in each])
    for quote in (quote for quote in earlier if not found[quote]):
        raise InputError(
            f"The session is now off the record, but nothing that the user typed in it has “{quote[:200]}”, so that "
            "turn was not taken back. Call again with a few of their words, copied exactly."
        )


def holds_now(project: Project, session: str) -> bool:
    """Return True if the session that is calling a tool is off the record, or may be, since it is not known."""
    running = _running(project, session)
    if session and running[:1] == [safe_name(session)]:
        running = running[:1]
    return any(SwitchLog(name).is_off() for name in running)


def by_observer(workspace: Workspace, session: str, flags: Flags) -> None:
    """Act on what the observer has flagged in a session, which is named as in the spool."""
    project = workspace.project
    if flags.secrets:
        SessionSecrets(project, workspace.settings, session).learn(flags.secrets)
        with cursors.editing(project, session) as cursor:
            cursor.has_new_secrets = True
    if not flags.parts:
        return
    recorded = turns(_recorded(workspace, session))
    withdrawn = flags.among(recorded)
    _withdraw(workspace, session, withdrawn)
    log = SwitchLog(session)
    log.add(ERASED, time.time())
    if flags.onward and withdrawn[-1:] == list(recorded[-1:]):  # Otherwise the person has ended it since.
        log.add(OFF, cursors.load(project, session).time)


def _withdraw(workspace: Workspace, session: str, withdrawn: Sequence[Turn]) -> None:
    """List turns to be erased here, and in each other project in which the session worked at the time."""
    _list(workspace.project, session, [part for turn in withdrawn for part in turn.parts])
    spans = [(turn.parts[0].time, turn.parts[-1].time) for turn in withdrawn]
    for other in projects.registered():
        if other.key != workspace.project.key and cursors.load(other, session).session:
            with open_workspace(other) as there:
                held = _recorded(there, session)
            _list(other, session, [part for part in held if any(start <= part.time <= end for start, end in spans)])
            wake.wake_worker(other)


def _list(project: Project, session: str, withdrawn: list[Part]) -> None:
    if withdrawn:
        private_words.remember(project, session, private_words.of_parts(withdrawn))
        unrecorded.add(project, (part.id for part in withdrawn))
        with cursors.editing(project, session) as cursor:
            cursor.withdraw([part.id for part in withdrawn], min(part.time for part in withdrawn))


def _recorded(workspace: Workspace, session: str) -> list[Part]:
    return conversations.session_parts(workspace, cursors.load(workspace.project, session))


def _running(project: Project, told: str) -> list[str]:
    """Return the sessions that may have a turn under way, the likeliest first.

    That is the one that the server was `told` of, and then the latest to have done anything. Claude Code's word is out
    of date after `/clear`, and under `--continue` names a session that never runs.
    """
    last_active = {}
    for name in folders.list_dir(project.state.cursors):
        if name.endswith(".json") and time.time() - _modified(project.state.cursors, name) < ABANDONED:
            cursor = cursors.load(project, name.removesuffix(".json"))
            if cursor.ending not in (kinds.ANSWER, kinds.END):
                last_active[name.removesuffix(".json")] = cursor.time
    last_active |= {name: _modified(project.state.spool, name) for name in Spool(project.state.spool).sessions()}
    name = safe_name(told)
    has_run_hooks = bool(told) and name in folders.list_dir(project.state.routes)
    if has_run_hooks and (name in last_active or cursors.load(project, name).ending != kinds.END):
        last_active[name] = float("inf")
    return sorted(last_active, key=last_active.__getitem__, reverse=True)


def _modified(folder: str, name: str) -> float:
    return os.path.getmtime(os.path.join(folder, name))


class _Running:
    """What the person has said in a session, read where it lies. To record it first would put it into git."""

    def __init__(self, workspace: Workspace, session: str) -> None:
        self._workspace = workspace
        self._project = workspace.project
        self._session = session
        self._spool = Spool(self._project.state.spool)
        self._spool.await_redaction(session)
        self._secrets = SessionSecrets(self._project, workspace.settings, session)
        events = list(filter(None, map(spool.load, self._spool.waiting(session))))
        self._waiting = self._parts(events, "")
        self._accounts = [turns(_recorded(workspace, session)), self._from_transcript(events)]
        has_new_prompt = any(event.kind == kinds.PROMPT for event in events)
        self._current = self._accounts[1:] if has_new_prompt else self._accounts  # those that have the latest turn
        self.is_off = SwitchLog(session).is_off()

    def has_asked(self, request: str) -> bool:
        return bool(self._latest_with(request)) or self._holds(self._waiting, request)

    def turns_with(self, quote: str, request: str) -> list[Turn]:
        """Return the latest turn in which the person said something, as each account of the session has it.

        The `request` to forget it may well repeat it, so that turn counts only if there is no other.
        """
        asking = self._latest_with(request)
        found = []
        for account in self._accounts:
            holding = [turn for turn in account if self._holds(turn.parts, quote)]
            found += ([turn for turn in holding if turn not in asking] or holding)[-1:]
        return found

    def go_off(self, request: str, earlier: list[Turn]) -> None:
        now = time.time()
        log = SwitchLog(self._session)
        log.switch(OFF, now)
        if earlier:
            log.add(ERASED, now)
        _withdraw(self._workspace, self._session, [*earlier, *self._latest_with(request)])
        private_words.remember(self._project, self._session, private_words.of_parts(self._waiting))
        # These have the recorder drop at once what hooks have spooled of the turn.
        mark = Event(kinds.SAID, speaker=kinds.PERSON, session=self._session, time=now, off_record=True)
        session = cursors.load(self._project, self._session).session
        for event in (mark, mark.replace(kind=kinds.ABORT, speaker="")):
            self._spool.append(event.replace(session=session or self._session))
        wake.wake_worker(self._project)

    def _latest_with(self, quote: str) -> list[Turn]:
        """Return the person's latest turn, as each account has it, if that holds the quotation."""
        latest = [[turn for turn in account if turn.own_words][-1:] for account in self._current]
        return [turn for each in latest for turn in each if self._holds(turn.parts, quote)]

    def _holds(self, said: Sequence[Part], quote: str) -> bool:
        spellings = {quote, self._secrets.remove(quote)}
        return any(is_said_in(part, spelling) for part in said for spelling in spellings)

    def _from_transcript(self, spooled: list[Event]) -> tuple[Turn, ...]:
        """Return the transcript's turns. It alone has those that went into no conversation, or passed no hook."""
        cursor = cursors.load(self._project, self._session)
        named = [(event.agent, event.transcript) for event in spooled if event.transcript]
        agent, path = named[-1] if named else (cursor.agent, cursor.transcript)
        if agent not in agents.WITH_TRANSCRIPTS or not os.path.isfile(path):
            return ()
        reader = agents.transcript_of(agent)
        transcript = reader.identify(Path(path))
        read = reader.read(transcript, Position()).turns if transcript else []
        return tuple(Turn(said[0].id, said, ()) for turn in read if (said := self._parts(turn.events, turn.key)))

    def _parts(self, events: list[Event], key: str) -> tuple[Part, ...]:
        spoken = [event for event in events if event.kind != kinds.TOOL or event.role]
        return tuple(parts(self._project, labels.labelled(spoken, key), is_routed=True))
