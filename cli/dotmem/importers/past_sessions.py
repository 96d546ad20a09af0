"""Works out what memory lacks of each past session: parts of its conversation, and turns to make notes of."""

import time
from typing import NamedTuple

from dotmem.agents.transcripts import RawTurn
from dotmem.capture import labels, private_words, secrets
from dotmem.capture.parts import parts as parts_of
from dotmem.capture.private_words import PrivateWords
from dotmem.capture.redaction import redact_events
from dotmem.events import event as kinds
from dotmem.events import siblings
from dotmem.events.event import Event
from dotmem.events.off_record import Record
from dotmem.events.spool import ABANDONED, Spool, safe_name
from dotmem.events.unrecorded import Unrecorded
from dotmem.events.wrappers import outline
from dotmem.importers import places
from dotmem.importers.source import OFF_RECORD, Job
from dotmem.importers.transcript_notes import MARK, PastSession
from dotmem.notes import dates, passages
from dotmem.notes.conversation import id_for
from dotmem.notes.turn import Part, turns
from dotmem.project.waiting import due
from dotmem.store import layout
from dotmem.writing.conversations import Said, retention_cutoff, stored_parts

_ALREADY_THERE = "sessions that memory has already"
_UNRECORDED = "turns that were said while capture was off, or were taken back"


class _Labelled(NamedTuple):
    events: list[Event]
    counts: bool  # False if it was rewound or is off the record. It is then only searched for secrets.
    is_off_record: bool
    to_store: set[str]  # the ids of its parts that the conversation lacks
    is_unwritten: bool  # Whether memory has no notes of it.


class PastSessions:
    """Takes the sessions of one import, which it must be given oldest first."""

    def __init__(self, job: Job, agent: str, private: PrivateWords) -> None:
        self._workspace = job.workspace
        self._job = job
        self._agent = agent
        # History is asked which sessions hooks captured, so that one whose notes were deleted stays away.
        written = job.workspace.git.text("log", "--format=%(trailers:key=Session,valueonly)")
        self._captured = {*map(safe_name, written.split()), *Spool(job.project.state.spool).sessions()}
        self._captured.update(due(job.project))
        self._forgotten = job.project.conversations.ledger(layout.FORGOTTEN)
        self._unrecorded = Unrecorded(job.project)
        self._forgotten |= job.project.store.ledger(layout.PURGED_SOURCES)  # perhaps on another of the user's machines
        self._private = private
        # A forked session starts with a copy of the one that it came from, which Codex dates anew.
        self._seen_turns: set[tuple[str, str]] = set()
        self._seen_parts: set[str] = set()

    def take(self, session: str, folder: str, read: list[RawTurn]) -> PastSession | None:
        """Add a session's new parts to the job, and return those of its turns that have no notes yet, if any."""
        if id_for(session) in self._forgotten:
            self._job.left_out["sessions that were forgotten"] += 1
            return None
        finished = _finished(read)
        self._job.left_out["turns that may still be running"] += len(read) - len(finished)
        read = finished
        places.set_folders(self._job.project, folder, [event for turn in read for event in turn.events])
        self._note_rewound(session, read)
        labelled = self._labelled(session, read)
        if not any(turn.to_store or turn.is_unwritten for turn in labelled):
            if not read:
                self._job.left_out["sessions with no finished turn"] += 1
            elif any(turn.counts for turn in labelled):
                self._job.left_out[_ALREADY_THERE] += 1
            return None
        to_store, unwritten = self._parts(session, folder, labelled)
        if to_store:
            self._job.conversations.append(Said(session, self._agent, to_store))
        if not unwritten:
            return None
        if not self._is_stored(read):
            self._job.left_out["conversations that your settings do not keep; their notes are imported"] += 1
        last = read[-1].events[-1]
        return PastSession(session, self._agent, last.folder, turns(unwritten), last.time, self._is_stored(read))

    def _is_stored(self, read: list[RawTurn]) -> bool:
        settings = self._workspace.settings
        return settings.conversations and bool(read) and dates.iso(read[-1].end) >= retention_cutoff(settings)

    def _note_rewound(self, session: str, read: list[RawTurn]) -> None:
        """Have the job take back the turns that were stored, and have been rewound since."""
        ids = {event.part for turn in read if turn.rewound for event in labels.labelled(turn.events, turn.key)}
        self._job.left_out["turns that were rewound"] += sum(turn.rewound for turn in read)
        for turn in turns(stored_parts(self._workspace, session)) if ids else ():
            if any(part.id in ids for part in turn.parts):
                self._job.rewound.setdefault(session, set()).update(part.id for part in turn.parts)

    def _labelled(self, session: str, read: list[RawTurn]) -> list[_Labelled]:
        written_until = self._written_until(session)
        is_stored = self._is_stored(read)
        record = Record()
        reason = ""  # why the turn is left out, if it is
        keys_without_id: list[str] = []
        labelled = []
        for turn in read:
            key = self._key(session, turn, keys_without_id)
            events = labels.labelled(turn.events, key)
            if record.leaves_out(turn.events):
                reason = OFF_RECORD
            elif self._unrecorded.has(session, turn.hook_id, events):
                reason = _UNRECORDED
            elif any(event.kind == kinds.PROMPT for event in events):  # Any other goes with the turn before it.
                reason = ""
            if reason:
                self._job.left_out[reason] += 1
            counts = not (reason or turn.rewound)
            # An answer that came by a hook may have been worded otherwise.
            ids = {event.part for event in events if event.part and (key == turn.key or event.kind != kinds.ANSWER)}
            to_store = self._missing(ids) if counts and is_stored else set()
            self._seen_parts |= to_store
            began = turn.events[0].time
            identity = (turn.key, outline(turn.events[0]))
            is_unwritten = counts and round(began * 1000) > written_until and identity not in self._seen_turns
            self._seen_turns.add(identity)
            labelled.append(_Labelled(events, counts, reason == OFF_RECORD, to_store, is_unwritten))
        return labelled

    def _key(self, session: str, turn: RawTurn, keys_without_id: list[str]) -> str:
        """Return the turn's own key, unless it was captured with no transcript, under the key that hooks knew."""
        spoken = [event for event in turn.events if event.kind in (kinds.PROMPT, kinds.ANSWER)]
        keys = [turn.hook_id] if turn.hook_id else []
        if spoken and spoken[0].kind == kinds.PROMPT:
            keys.append(labels.key_without_id(session, spoken[0], keys_without_id))
        for key in keys:
            parts = {event.id for event in labels.labelled(spoken, key)}
            if self._missing(parts) != parts:
                return key
        return turn.key

    def _missing(self, parts: set[str]) -> set[str]:
        return parts - self._seen_parts - self._forgotten - self._workspace.passages.known_parts(parts)

    def _written_until(self, session: str) -> float:
        """Return the time, in milliseconds, up to which memory has notes of a session."""
        marks = [note.extra.get(MARK) for note in self._workspace.catalog.of_session(session)]
        if safe_name(session) in self._captured or not all(isinstance(mark, int) for mark in marks):
            return float("inf")
        return max((mark for mark in marks if isinstance(mark, int)), default=0)

    def _parts(self, session: str, folder: str, labelled: list[_Labelled]) -> tuple[list[Part], list[Part]]:
        """Return the parts to store, and those to make notes of.

        Every turn is redacted together, since any of them may repeat a secret that another one shows to be one.
        """
        project, redactor = self._job.project, self._job.redactor
        for turn in labelled:
            self._private.runs |= private_words.of_events(turn.events, is_off_record=turn.is_off_record)
        seen = self._job.secrets[session] = secrets.load(project, redactor, safe_name(session))
        redacted = iter(redact_events([event for turn in labelled for event in turn.events], redactor, seen))
        is_claimed = not places.own_folder(project, folder)  # by another project's name, so all of it is this one's
        forgotten = set(map(passages.part_id, self._forgotten))
        to_store, unwritten = [], []
        for turn in labelled:
            events = [next(redacted) for _ in turn.events]
            if not (turn.to_store or turn.is_unwritten):
                continue
            own = events if is_claimed else siblings.share(project, events)
            self._job.left_out["turns' work in other projects"] += own is not events
            made = parts_of(project, own, is_routed=True)
            if all(event.part in turn.to_store for event in events if event.part):
                to_store += made
            elif turn.to_store:
                lacking = [event if event.part in turn.to_store else event.replace(part="") for event in events]
                to_store += parts_of(project, lacking, is_routed=is_claimed)
            if turn.is_unwritten:
                unwritten += [part for part in made if part.id not in forgotten]
        return to_store, unwritten


def _finished(read: list[RawTurn]) -> list[RawTurn]:
    """Return a session's turns, without a last one that may still be running."""
    if not read or time.time() - read[-1].events[-1].time >= ABANDONED:
        return read
    work = [event for event in read[-1].events if not event.speaker and event.kind != kinds.REPORT]
    return read[:-1] if work and work[-1].kind not in kinds.BOUNDARIES else read
