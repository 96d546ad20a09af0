"""Draining the spool: which events make a batch, and the one commit that each batch becomes."""

import os
import time

from dotmem.capture import event as kinds
from dotmem.capture import spool
from dotmem.capture.spool import LONG_TURN, Spool
from dotmem.notes.note import Note
from dotmem.observe import shell, writeup
from dotmem.observe.batch import Batch, WriteUp, assemble, carry_path
from dotmem.recall.memory import Memory
from dotmem.store import health
from dotmem.store.change import Change
from dotmem.store.secrets import gate_for
from dotmem.workflows import reflect
from dotmem.workflows.background import skipped_if_hopeless
from dotmem.workflows.writer import writing

MOST_EVENTS = 150  # in one batch
ABANDONED = 3600  # seconds of silence after which a session counts as over
_UNWRITTEN = "A batch could not be written up"


def drain(memory: Memory, *, everything: bool = False) -> int:
    """Write up every batch that is ready, or `everything`. Returns how many notes were written."""
    queue, written = Spool(memory.project.data), 0
    for session in sorted(queue.sessions(), key=lambda name: os.path.getmtime(os.path.join(queue.folder, name))):
        while (notes := _next_batch(memory, session, queue.waiting(session), everything)) is not None:
            written += notes
    return written


def _next_batch(memory: Memory, session: str, waiting: list[str], everything: bool) -> int | None:
    """None if no batch is ready."""
    abandoned = bool(waiting) and abs(time.time() - os.path.getmtime(waiting[-1])) > ABANDONED
    paths = waiting[:MOST_EVENTS]
    ends = [at + 1 for at, path in enumerate(paths) if spool.kind_of(path) in kinds.BOUNDARIES]
    if ends and (len(waiting) > MOST_EVENTS or not (everything or abandoned or len(paths) - ends[-1] >= LONG_TURN)):
        paths = paths[: ends[-1]]
    elif not (paths and (everything or abandoned or len(paths) >= LONG_TURN)):
        return None
    closing = abandoned or any(spool.kind_of(path) in (kinds.END, kinds.COMPACT) for path in paths)
    batch = _load(memory, session, paths)
    trivial = not batch or batch.is_trivial()
    if batch and trivial and not (closing or everything or len(waiting) >= LONG_TURN):
        return None
    result = None
    if batch:
        with skipped_if_hopeless(memory.project, _UNWRITTEN):
            result = _observe(memory, batch, use_model=not trivial or (closing and not batch.is_small_talk()))
    done: dict[str, str | None] = dict.fromkeys(paths)
    if batch and (abandoned or spool.kind_of(paths[-1]) == kinds.END):
        done[carry_path(memory.project, session)] = batch.carried_past_end()
    elif batch:
        written = closing or not trivial or bool(result and result.account)
        done[carry_path(memory.project, session)] = batch.carried(written=written)
    with writing(memory) as writer:
        notes, revised = [], []
        if batch and result:
            author = writer.repo.person[0]
            with skipped_if_hopeless(memory.project, _UNWRITTEN):
                notes = memory.read(lambda _: writeup.to_notes(memory, writer.gate, batch, result, author), quick=True)
                revised = writeup.now_committed(writer.catalog, writer.gate, batch)
                done |= _to_reflect_on(memory, batch)
        change = commit_for(notes or revised)
        for note in revised:
            change.put(note)
        change.afterwards = done
        writer.commit(change)
    return len(notes)


def _load(memory: Memory, session: str, paths: list[str]) -> Batch | None:
    project = memory.project
    events = [event for path in paths if (event := spool.load(path))]
    if len(events) < len(paths):
        health.record(project, "Capture", f"{len(paths) - len(events)} of the waiting events were damaged, and skipped")
    gate, carried = gate_for(project, memory.settings), carry_path(project, session)
    try:
        return assemble(project, gate, events, carried) if events else None
    except (ValueError, TypeError, LookupError, RecursionError) as error:  # one bad event must not hold up the rest
        health.record(project, "An event was skipped", error)
    usable = []
    for event in events:
        try:
            assemble(project, gate, [event])
            usable.append(event)
        except (ValueError, TypeError, LookupError, RecursionError):
            continue
    return assemble(project, gate, usable, carried) if usable else None


def _observe(memory: Memory, batch: Batch, *, use_model: bool) -> WriteUp:
    def report(error: Exception) -> None:
        health.record(memory.project, "The model did not write a batch, so rules did", error)

    return writeup.observe(memory, batch, use_model=use_model, on_failure=report)


def _to_reflect_on(memory: Memory, batch: Batch) -> dict[str, str | None]:
    commits = [(commit.sha, event) for event in batch.new if (commit := shell.commit(event)) and commit.sha]
    wanted = commits if memory.settings.auto_reflect else []
    return dict(reflect.queued(memory.project, sha, event.folder, event.agent, event.session) for sha, event in wanted)


def commit_for(notes: list[Note]) -> Change:
    """Its subject is the weightiest thing learned. Each line under a note cites it, so that a purge can find it."""
    if not notes:
        return Change("observe", "")
    lead = min(notes, key=lambda note: (note.type == "session", note.type not in ("decision", "bugfix")))
    change = Change("observe", f"{lead.type.capitalize()}: {lead.title}")
    change.trailers = {"Session": lead.session, "Code-Commit": lead.commit}
    for note in notes:
        change.put(note)
        change.list_notes([note])
        facts = [line for line in note.body.splitlines() if line.startswith("- ") and note.type != "session"]
        change.lines += [f"  {fact[:200]} [{note.id}]" for fact in facts[:3]]
    return change
