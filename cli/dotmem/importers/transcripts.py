"""Imports Claude Code's past sessions: finds those of this project, and the part of each that memory lacks."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dotmem import settings
from dotmem.agents.claude_code import transcript as reader
from dotmem.agents.claude_code.transcript import Transcript
from dotmem.errors import InputError
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import ABANDONED, Spool, safe_name
from dotmem.importers import files, places
from dotmem.importers.source import Job, Record
from dotmem.importers.transcript_notes import MARK, TranscriptObserver, estimate
from dotmem.llm import client as models
from dotmem.observe import cutting
from dotmem.observe.batch import Batch, assemble
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace
from dotmem.store.git import Git

NAME = "Claude Code's transcripts"
_ALREADY_THERE = "sessions that memory has already"


def found(project: Project) -> Path | None:
    """Return the folder of all transcripts, if any of them is this project's."""
    for path in reader.home().glob(f"{reader.slug(project.root)}*/*.jsonl"):
        transcript = _identify(path)
        if transcript and places.own_folder(project, transcript.cwd):
            return reader.home()
    return None


def recognises(path: Path) -> bool:
    return any(_transcripts(path))


def read(path: Path, job: Job) -> Iterator[Record]:
    with Workspace(job.project, settings.load(job.project.key)) as workspace:
        sessions = _unwritten(_of_project(path, job), workspace, job)
        model = None
        if job.approve:  # The estimate needs every session. Without it, only one at a time is held in memory.
            waiting = list(sessions)
            model = _approved_model(workspace, job, [batch for batches in waiting for batch in batches])
            sessions = iter(waiting)
        observer = TranscriptObserver(workspace, job, model)
        for batches in sessions:
            yield from observer.write_up(batches)


def _identify(path: Path) -> Transcript | None:
    """Return what a file is a transcript of, or None. A huge file with no line ends is not read."""
    if not path.is_file() or not files.opening(path).startswith("{"):
        return None
    if path.stat().st_size > files.MAX_TEXT and b"\n" not in files.head(path, 10_000_000):
        return None
    return reader.identify(path)


def _transcripts(path: Path) -> Iterator[Transcript]:
    """Yield the transcripts in one file, in one project's folder, or in the folder of all projects."""
    paths = [path] if path.is_file() else sorted([*path.glob("*.jsonl"), *path.glob("*/*.jsonl")])
    return filter(None, map(_identify, paths))


def _of_project(path: Path, job: Job) -> list[tuple[Transcript, str]]:
    """Return this project's sessions, oldest first, each with the folder that the project had in it."""
    transcripts = [transcript for transcript in _transcripts(path) if not transcript.of_subagent]
    if not transcripts:
        raise InputError("it is a subagent's transcript, which is read along with its session's")
    chosen = []
    others = Counter[str]()
    for transcript in sorted(transcripts, key=lambda transcript: transcript.began):
        if folder := _project_folder(transcript, path, job):
            chosen.append((transcript, folder))
        else:
            others[places.slashed(transcript.cwd).rpartition("/")[2]] += 1
    if not chosen:
        listing = ", ".join(f"{name} ({number:,})" for name, number in others.most_common(20))
        raise InputError(f"it holds no session of this project. Choose with --project from: {listing}")
    job.left_out["sessions of other projects"] += others.total()
    return chosen


def _project_folder(transcript: Transcript, given: Path, job: Job) -> str:
    """Return the folder that the project had in a session, or nothing if the session is another project's."""
    if folder := places.own_folder(job.project, transcript.cwd):
        return folder
    names = job.names
    # A folder that is gone may have been this project's, but only if the user pointed at its transcripts.
    moved = given in (transcript.path, transcript.path.parent) and not os.path.isdir(transcript.cwd)
    if moved and not names:
        names = (job.project.name,)
    named = places.folders_named(transcript.cwd, names)
    return transcript.cwd[: len(named[0])] if named else ""


def _unwritten(chosen: list[tuple[Transcript, str]], workspace: Workspace, job: Job) -> Iterator[list[Batch]]:
    """Yield, for each session that has any, the batches that memory does not have yet."""
    captured = _captured(job.project)
    seen: set[tuple[float, str]] = set()  # A forked session starts with a copy of the one that it came from.
    for number, (transcript, folder) in enumerate(chosen, 1):
        if number % 10 == 0:
            job.tell(f"{number:,} of {len(chosen):,} sessions")
        held = workspace.catalog.of_session(transcript.session)
        marks = [entry.extra.get(MARK) for entry in held]
        if safe_name(transcript.session) in captured or not all(isinstance(mark, int) for mark in marks):
            job.left_out[_ALREADY_THERE] += 1
            continue
        imported_until = max((mark for mark in marks if isinstance(mark, int)), default=0)
        events = _finished_events(transcript, folder, job)
        new = [event for event in events if round(event.time * 1000) > imported_until and _key(event) not in seen]
        seen.update(map(_key, events))
        if new:
            # Earlier events are redacted too, since a new one may repeat a secret from them.
            session = assemble(job.project, job.redactor, events)
            session.start = sum(event.time < new[0].time for event in session.events)
            if session.new:
                yield list(cutting.replay(session))
        elif events:
            job.left_out[_ALREADY_THERE] += 1


def _key(event: Event) -> tuple[float, str]:
    return event.time, event.text[:200]


def _captured(project: Project) -> set[str]:
    """Return the sessions that hooks captured. History is asked, so that one whose notes were deleted stays away."""
    written = Git.of(project.store.path).text("log", "--format=%(trailers:key=Session,valueonly)")
    return {*map(safe_name, written.split()), *Spool(project.state.spool).sessions()}


def _finished_events(transcript: Transcript, folder: str, job: Job) -> list[Event]:
    """Return a session's events, without a last turn that may still be running."""
    for path in transcript.files():
        files.check_size(path, files.MAX_STREAMED)
    events, damaged = reader.read(transcript)
    job.left_out["damaged lines"] += damaged
    if events and time.time() - events[-1].time < ABANDONED:
        while events and events[-1].kind not in kinds.BOUNDARIES:
            events.pop()
    return [event.replace(folder=folder) for event in events]


def _approved_model(workspace: Workspace, job: Job, batches: list[Batch]) -> models.Model | None:
    """Return the model, if there is work for it and the user agrees to the cost."""
    origin = models.Origin(workspace.project)
    model = models.choose(workspace.settings, origin)
    if not model:
        raise InputError(f"--model needs a model, and the observer is {models.describe(workspace.settings, origin)}")
    worthwhile = [batch for batch in batches if batch.is_worth_a_model()]
    if worthwhile and job.approve and job.approve(estimate(worthwhile, workspace.settings)):
        return model
    return None
