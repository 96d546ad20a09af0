"""Works out what memory lacks of each past session: parts of its conversation, and batches to make notes of."""

import time
from bisect import bisect_left

from dotmem.agents.transcripts import Turn
from dotmem.events import event as kinds
from dotmem.events import off_record
from dotmem.events.event import Event
from dotmem.events.spool import ABANDONED, Spool, safe_name
from dotmem.importers import places
from dotmem.importers.source import Job
from dotmem.importers.transcript_notes import MARK
from dotmem.notes import dates, passages
from dotmem.notes.conversation import id_for
from dotmem.notes.turn import Part
from dotmem.observe import backlog, conversation, cutting
from dotmem.observe.batch import Batch
from dotmem.observe.redaction import without_seen
from dotmem.privacy.seen_secrets import SeenSecrets
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.writing.conversations import Said, retention_cutoff

_ALREADY_THERE = "sessions that memory has already"


class PastSessions:
    """Takes the sessions of one import, which it must be given oldest first."""

    def __init__(self, workspace: Workspace, job: Job, agent: str) -> None:
        self._workspace = workspace
        self._job = job
        self._agent = agent
        # History is asked which sessions hooks captured, so that one whose notes were deleted stays away.
        written = workspace.git.text("log", "--format=%(trailers:key=Session,valueonly)")
        self._captured = {*map(safe_name, written.split()), *Spool(job.project.state.spool).sessions()}
        self._captured.update(backlog.sessions(job.project))
        self._forgotten = job.project.conversations.ledger(layout.FORGOTTEN)
        # A forked session starts with a copy of the one that it came from.
        self._seen_events: set[tuple[float, str]] = set()
        self._seen_parts: set[str] = set()

    def take(self, session: str, folder: str, read: list[Turn]) -> list[Batch]:
        """Add a session's new parts to the job, and return those of its batches that have no notes yet."""
        if id_for(session) in self._forgotten:
            self._job.left_out["sessions that were forgotten"] += 1
            return []
        turns, unkept = self._labelled(session, _finished(read))
        events = [event for turn in turns for event in turn]
        places.set_folders(self._job.project, folder, events)
        first_unwritten = self._first_unwritten(session, events)
        missing = self._missing({event.part for event in events if event.part} - unkept)
        parts: list[Part] = []
        batches: list[Batch] = []
        if missing or first_unwritten:
            # Earlier turns are redacted too, since a new one may repeat a secret from them.
            seen = SeenSecrets(self._job.redactor)
            # All of a session that the user has claimed by another project's name is this one's.
            is_claimed = not places.own_folder(self._job.project, folder)
            turns = [
                conversation.redacted(self._job.project, self._job.redactor, seen, turn, is_routed=is_claimed)
                for turn in turns
            ]
            for_model = self._for_model(turns, seen, first_unwritten) if self._job.approve else []
            for turn in turns:
                for event in turn:
                    event.part = "" if event.part in unkept else event.part
            parts = self._new_parts(turns)
            if first_unwritten:
                batches = self._batches(turns, seen, first_unwritten)
                _share_out(for_model, batches)
        if parts:
            self._job.conversations.append(Said(session, self._agent, parts))
        elif not events:
            self._job.left_out["sessions with no finished turn, or in an older format"] += 1
        elif not batches:
            self._job.left_out[_ALREADY_THERE] += 1
        return batches

    def _labelled(self, session: str, turns: list[Turn]) -> tuple[list[list[Event]], set[str]]:
        """Return the labelled turns, and the ids of the parts that a model may read but no conversation is to keep."""
        is_kept = self._workspace.settings.conversations
        is_kept = is_kept and bool(turns) and dates.iso(turns[-1].end) >= retention_cutoff(self._workspace.settings)
        is_off_record = False
        keys_without_id: list[str] = []
        labelled = []
        unkept = set()
        for turn in turns:
            key = self._key(session, turn, keys_without_id)
            events = conversation.labelled(turn.events, key)
            is_off_record = off_record.applies(events, before=is_off_record)
            for event in events:
                event.off_record = is_off_record
                came_by_hook = key != turn.key and event.kind == kinds.ANSWER  # It may have been worded otherwise.
                if is_off_record:
                    event.part = ""
                elif came_by_hook or not is_kept:
                    unkept.add(event.part)
            labelled.append(events)
        return labelled, unkept

    def _key(self, session: str, turn: Turn, keys_without_id: list[str]) -> str:
        """Return the turn's own key, unless it was captured with no transcript, under the key that hooks knew."""
        spoken = [event for event in turn.events if event.kind in (kinds.PROMPT, kinds.ANSWER)]
        keys = [turn.hook_id] if turn.hook_id else []
        if spoken and spoken[0].kind == kinds.PROMPT:
            keys.append(conversation.key_without_id(session, spoken[0].text, keys_without_id))
        for key in keys:
            parts = {event.id for event in conversation.labelled(spoken, key)}
            if self._missing(parts) != parts:
                return key
        return turn.key

    def _missing(self, parts: set[str]) -> set[str]:
        return parts - self._seen_parts - self._forgotten - self._workspace.passages.known_parts(parts)

    def _new_parts(self, turns: list[list[Event]]) -> list[Part]:
        parts = [part for turn in turns for part in conversation.parts(turn)]
        missing = self._missing({part.id for part in parts})
        self._seen_parts |= missing
        return [part for part in parts if part.id in missing]

    def _first_unwritten(self, session: str, events: list[Event]) -> float:
        """Return the time of the first event that memory has no notes of, or zero if there is none."""
        marks = [note.extra.get(MARK) for note in self._workspace.catalog.of_session(session)]
        if safe_name(session) in self._captured or not all(isinstance(mark, int) for mark in marks):
            return 0
        imported_until = max((mark for mark in marks if isinstance(mark, int)), default=0)
        keys = [(event.time, event.text[:200]) for event in _observed(events)]
        new = [key[0] for key in keys if round(key[0] * 1000) > imported_until and key not in self._seen_events]
        self._seen_events.update(keys)
        return min(new, default=0)

    def _for_model(self, turns: list[list[Event]], seen: SeenSecrets, start: float) -> list[Part]:
        """Return the parts from `start` on, less any of which something has been forgotten."""
        forgotten = set(map(passages.part_id, self._forgotten))
        parts = []
        for turn in turns:
            events = without_seen([event for event in turn if event.time >= start], self._job.redactor, seen)
            parts += [part for part in conversation.parts(events) if part.id not in forgotten]
        return parts

    def _batches(self, turns: list[list[Event]], seen: SeenSecrets, start: float) -> list[Batch]:
        events = _observed([event for turn in turns for event in turn])
        events = without_seen(events, self._job.redactor, seen)  # Notes travel, so what later turns showed counts too.
        session = Batch(events, sum(event.time < start for event in events))
        return list(cutting.replay(session))


def _share_out(parts: list[Part], batches: list[Batch]) -> None:
    """Give each part to the batch during which it was said."""
    ends = [dates.iso(batch.last.time) for batch in batches]
    for part in parts if batches else ():
        batches[min(bisect_left(ends, part.time), len(batches) - 1)].parts.append(part)


def _observed(events: list[Event]) -> list[Event]:
    """Return the events that an observer is shown, which are those that hooks report."""
    return [event for event in events if not (event.speaker or event.off_record)]


def _finished(turns: list[Turn]) -> list[Turn]:
    """Return a session's turns, without a last one that may still be running."""
    if not turns or time.time() - turns[-1].events[-1].time >= ABANDONED:
        return turns
    observed = _observed(turns[-1].events)
    work = [event for event in observed if event.kind != kinds.REPORT]
    return turns[:-1] if work and work[-1].kind not in kinds.BOUNDARIES else turns
