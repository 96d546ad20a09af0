"""Imports an agent's past sessions: finds those of this project, and the part of each that memory lacks."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dotmem.agents import registry as agents
from dotmem.agents.transcripts import COMPRESSED, Position, Transcript
from dotmem.errors import InputError
from dotmem.importers import files, places
from dotmem.importers.claude_mem_tables import SQLITE
from dotmem.importers.past_sessions import PastSessions
from dotmem.importers.source import Job, Record
from dotmem.importers.transcript_notes import PastSession, TranscriptObserver, estimate
from dotmem.llm import client as models
from dotmem.observe import stretches
from dotmem.observe.batch import Batch
from dotmem.project.registry import Project
from dotmem.writing.sharing import Unshared


class Transcripts:
    """The importer of one agent's transcripts."""

    def __init__(self, agent: str) -> None:
        self.NAME = f"{agents.setup_of(agent).TITLE}'s transcripts"
        self._agent = agent
        self._reader = agents.transcript_of(agent)

    def found(self, project: Project) -> Path | None:
        """Return the folder of all transcripts, if any of them is this project's."""
        for path in self._reader.likely_of(project.root):
            transcript = self._identify(path)
            if transcript and places.own_folder(project, transcript.cwd):
                return Path(self._reader.home())
        return None

    def recognises(self, path: Path) -> bool:
        return any(self._transcripts(path, []))

    def read(self, path: Path, job: Job) -> Iterator[Record]:
        """Yield the notes of the sessions at `path`, and add what was said in them to `job.conversations`."""
        unshared = Unshared(job.workspace)
        job.redactor.is_unshared = unshared.repeats
        reader = PastSessions(job, self._agent, unshared.said)
        unread: list[Path] = []
        sessions = self._unwritten(_of_project(list(self._transcripts(path, unread)), path, job), reader, job)
        job.leave_out("files that hold no conversation, or cannot be read", unread)
        model = None
        if job.approve:  # The estimate needs every session. Without it, only one at a time is held in memory.
            waiting = list(sessions)
            batches = [batch for past in waiting for batch in past.batches(for_model=True)]
            model = _approved_model(job, self._agent, batches)
            sessions = iter(waiting)
        observer = TranscriptObserver(job, model, unshared)
        for past in sessions:
            observer.write_up(past)
        yield from observer.records()

    def _unwritten(self, chosen: list[tuple[Transcript, str]], past: PastSessions, job: Job) -> Iterator[PastSession]:
        """Yield, for each session that has any, the turns that memory has no notes of yet."""
        for number, (transcript, folder) in enumerate(chosen, 1):
            if number % 10 == 0:
                job.tell(f"{number:,} of {len(chosen):,} sessions")
            if transcript.path.stat().st_size > files.MAX_STREAMED:
                job.leave_out(f"sessions in a file of more than {files.MAX_STREAMED:,} bytes", [transcript.path])
                continue
            reading = self._reader.read(transcript, Position())
            job.left_out["damaged lines"] += reading.damaged
            if unwritten := past.take(transcript.session, folder, reading.turns):
                yield unwritten

    def _transcripts(self, path: Path, unread: list[Path]) -> Iterator[Transcript]:
        """Yield the transcripts in a file or a folder, and add to `unread` the files that are only named like one."""
        for file in [path] if path.is_file() else self._reader.within(path):
            if transcript := self._identify(file):
                yield transcript
            else:
                unread.append(file)

    def _identify(self, path: Path) -> Transcript | None:
        """Return what a file is a transcript of, or None. A huge file with no line ends is not read."""
        if not (path.is_file() and os.access(path, os.R_OK)):
            return None
        if path.suffix != COMPRESSED and not files.opening(path).startswith("{"):
            return None
        if path.stat().st_size > files.MAX_TEXT and b"\n" not in files.head(path, 10_000_000):
            return None
        transcript: Transcript | None = self._reader.identify(path)
        return transcript


class OpenCodeSessions(Transcripts):
    """The importer of OpenCode's sessions, which are all in one database."""

    def __init__(self) -> None:
        super().__init__("opencode")

    def found(self, project: Project) -> Path | None:
        database = Path(self._reader.home())
        is_used = any(places.own_folder(project, session.cwd) for session in self._transcripts(database, []))
        return database if is_used else None

    def _transcripts(self, path: Path, unread: list[Path]) -> Iterator[Transcript]:
        database = path / self._reader.home().name if path.is_dir() else path
        if database.match("opencode*.db") and database.is_file() and files.head(database).startswith(SQLITE):
            yield from self._reader.sessions_in(database)


def _of_project(found: list[Transcript], path: Path, job: Job) -> list[tuple[Transcript, str]]:
    """Return this project's sessions, oldest first, each with the folder that the project had in it."""
    transcripts = [transcript for transcript in found if not transcript.of_subagent]
    if not transcripts:
        raise InputError("it is a subagent's transcript, which is read along with its session's")
    chosen = []
    others = Counter[str]()
    for transcript in sorted(transcripts, key=lambda transcript: (transcript.began, transcript.created)):
        if folder := _project_folder(transcript, path, job):
            chosen.append((transcript, folder))
        else:
            others[places.slashed(transcript.cwd).rpartition("/")[2]] += 1
    if not chosen:
        listing = ", ".join(f"{name} ({number:,})" for name, number in others.most_common(20))
        raise InputError(
            f"it holds no session of this project's folder. If that has moved, choose with --project from: {listing}"
        )
    job.left_out["sessions of other projects"] += others.total()
    job.left_out["sessions of subagents"] += len(found) - len(transcripts)
    return chosen


def _project_folder(transcript: Transcript, given: Path, job: Job) -> str:
    """Return the folder that the project had in a session, or nothing if the session is another project's."""
    if folder := places.own_folder(job.project, transcript.cwd):
        return folder
    names = job.names
    # A folder that is gone may have been this project's, but only if the user pointed at its transcripts.
    is_pointed_at = given in (transcript.path, transcript.path.parent) and transcript.path.suffix != ".db"
    moved = is_pointed_at and not os.path.isdir(transcript.cwd)
    if moved and not names:
        names = (job.project.name,)
    named = places.folders_named(transcript.cwd, names)
    return transcript.cwd[: len(named[0])] if named else ""


def _approved_model(job: Job, agent: str, batches: list[Batch]) -> models.Model | None:
    """Return the model, if there is work for it and the user agrees to the cost."""
    model, label, account = models.consider(job.workspace.settings, models.Origin(job.project, agent))
    if not model:
        raise InputError(f"--model needs a model, and the observer is {label}")
    worthwhile = [batch for batch in batches if stretches.is_worth_a_model(batch)]
    if not (worthwhile and job.approve):
        return None
    cost = estimate(worthwhile, job.workspace.settings)
    if job.approve(f"{cost} The sessions would be sent with {account}, whichever account they used themselves."):
        return model
    return None
