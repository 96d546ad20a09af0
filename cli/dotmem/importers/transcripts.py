"""Claude Code's past sessions: which are this project's, and what of each is not in memory yet."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dotmem import settings
from dotmem.agents.claude_code import transcript as transcript_files
from dotmem.agents.claude_code.transcript import Transcript
from dotmem.errors import InputError
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import Spool, safe_name
from dotmem.importers import files, places
from dotmem.importers.source import Job, Record
from dotmem.importers.transcript_notes import MARK, TranscriptObserver, batches, estimate
from dotmem.llm import client as models
from dotmem.observe.batch import Batch, assemble
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace
from dotmem.store.git import Git

NAME = "Claude Code's transcripts"
STILL_RUNNING = 3600  # seconds since a transcript's last event within which its open turn may yet finish


def found(project: Project) -> Path | None:
    home = transcript_files.home()
    near = (_identify(path) for path in home.glob(f"{transcript_files.slug(project.root)}*/*.jsonl"))
    return home if any(each and places.own_folder(project, each.cwd) for each in near) else None


def _identify(path: Path) -> Transcript | None:
    """Return what a file is a transcript of, or None. A huge file with no line ends is not read."""
    if not path.is_file() or not files.opening(path).startswith("{"):
        return None
    if path.stat().st_size > files.MAX_TEXT and b"\n" not in files.head(path, 10_000_000):
        return None
    return transcript_files.identify(path)


def _transcripts(path: Path) -> Iterator[Transcript]:
    """Of one file, of one project's folder, or of the folder of all projects."""
    paths = [path] if path.is_file() else sorted([*path.glob("*.jsonl"), *path.glob("*/*.jsonl")])
    return filter(None, map(_identify, paths))


def recognises(path: Path) -> bool:
    return any(_transcripts(path))


def read(path: Path, job: Job) -> Iterator[Record]:
    with Workspace(job.project, settings.load(job.project.key)) as workspace:
        sessions = _unwritten(_of_project(path, job), workspace, job)
        model = None
        if job.approve:
            waiting = list(sessions)
            sessions, model = iter(waiting), _approved(workspace, job, [batch for each in waiting for batch in each])
        scribe = TranscriptObserver(workspace, job, model)
        for session in sessions:
            yield from scribe.write_up(session)


def _of_project(path: Path, job: Job) -> list[tuple[Transcript, str]]:
    """Each with the folder that was the project's in that session, oldest first."""
    chosen, others = [], Counter[str]()
    if not (sessions := [each for each in _transcripts(path) if not each.of_subagent]):
        raise InputError("it is a subagent's transcript, which is read along with its session's")
    for each in sorted(sessions, key=lambda each: each.began):
        # A folder that is gone may have been this project's, but only if the user pointed at its transcripts.
        moved = path in (each.path, each.path.parent) and not os.path.isdir(each.cwd)
        names = job.names or (job.project.name,) * moved
        named = next(iter(places.folders_named(each.cwd, names)), "")
        if folder := places.own_folder(job.project, each.cwd) or each.cwd[: len(named)]:
            chosen.append((each, folder))
        else:
            others[places.slashed(each.cwd).rpartition("/")[2]] += 1
    if not chosen:
        listing = ", ".join(f"{name} ({number:,})" for name, number in others.most_common(20))
        raise InputError(f"it holds no session of this project. Choose with --project from: {listing}")
    job.left_out["sessions of other projects"] += others.total()
    return chosen


def _unwritten(chosen: list[tuple[Transcript, str]], workspace: Workspace, job: Job) -> Iterator[list[Batch]]:
    captured, seen = _captured(job.project), set[tuple[float, str]]()
    for number, (transcript, folder) in enumerate(chosen, 1):
        if number % 10 == 0:
            job.tell(f"{number:,} of {len(chosen):,} sessions")
        held = workspace.refresh(quick=True).select("n.session = ? AND n.session != ''", transcript.session)
        marks = [entry.extra.get(MARK) for entry in held]
        if safe_name(transcript.session) in captured or not all(isinstance(mark, int) for mark in marks):
            job.left_out["sessions that memory has already"] += 1
            continue
        for path in transcript.files():
            files.check_size(path, files.MAX_STREAMED)
        events, damaged = transcript_files.read(transcript)
        job.left_out["damaged lines"] += damaged
        events = _finished([event.replace(folder=folder) for event in events])
        done = max((mark for mark in marks if isinstance(mark, int)), default=0)
        # A forked session starts with a copy of the one that it came from.
        old = [round(event.time * 1000) <= done or (event.time, event.text[:200]) in seen for event in events]
        seen.update((event.time, event.text[:200]) for event in events)
        if not all(old):
            yield list(batches(assemble(job.project, job.redactor, events).events, old.index(False)))
        elif events:
            job.left_out["sessions that memory has already"] += 1


def _captured(project: Project) -> set[str]:
    """From history, so that a session whose notes were all deleted does not come back."""
    written = Git.of(project.store).text("log", "--format=%(trailers:key=Session,valueonly)")
    return {*map(safe_name, written.split()), *Spool(project.data).sessions()}


def _finished(events: list[Event]) -> list[Event]:
    if events and time.time() - events[-1].time < STILL_RUNNING:
        return events[: max((at for at, event in enumerate(events, 1) if event.kind in kinds.BOUNDARIES), default=0)]
    return events


def _approved(workspace: Workspace, job: Job, waiting: list[Batch]) -> models.Model | None:
    origin = models.Origin(workspace.project)
    if not (model := models.choose(workspace.settings, origin)):
        raise InputError(f"--model needs a model, and the observer is {models.describe(workspace.settings, origin)}")
    asked = [batch for batch in waiting if not batch.is_small_talk()]
    return model if asked and job.approve and job.approve(estimate(asked, workspace.settings)) else None
