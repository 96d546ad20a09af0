"""Draining the spool: which events make a batch, and the one commit that each batch becomes."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from dotmem import folders, settings
from dotmem.errors import BusyError, DotmemError
from dotmem.events import event as kinds
from dotmem.events import spool
from dotmem.events.event import Event
from dotmem.events.spool import LONG_TURN, Spool
from dotmem.notes import dates
from dotmem.notes import session as sessions
from dotmem.notes.note import Note
from dotmem.observe import kept_batches, shell, to_notes
from dotmem.observe.batch import Batch, Draft, WriteUp, assemble, carry_path
from dotmem.operations import reflect
from dotmem.privacy.seen_secrets import SeenSecrets
from dotmem.project import health
from dotmem.project import registry as projects
from dotmem.project.background import is_temporary
from dotmem.project.registry import Project
from dotmem.project.secrets import redactor_for
from dotmem.recall.workspace import Workspace
from dotmem.store import change as changes
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.writing.transaction import Writer, writing

MOST_EVENTS = 150  # in one batch
ABANDONED = 3600  # seconds of silence after which a session counts as over
_KEPT = "A batch could not be written up, and is kept for `dotmem flush` to try again"
PrivateFiles = dict[str, str | None]  # to write once a batch is committed; None deletes


def drain(workspace: Workspace, *, everything: bool = False) -> int:
    """Write up every batch that is ready, or `everything`. Returns how many notes were written.

    A batch that fails is moved out of the way of the rest. If the cause was the machine's, it is raised at the end.
    """
    run = _Drain(workspace, everything)
    run.retry()
    queue = Spool(workspace.project.data)
    for session in sorted(queue.sessions(), key=lambda name: os.path.getmtime(os.path.join(queue.folder, name))):
        while run.next_batch(session, queue.waiting(session)):
            pass
    if run.trouble:
        raise run.trouble
    return run.written


def retry_failed(workspace: Workspace) -> None:
    """Try every kept batch again, in case dotmem has been upgraded since it failed."""
    _Drain(workspace, everything=True).retry()


class _Drain:
    def __init__(self, workspace: Workspace, everything: bool) -> None:
        self.workspace = workspace
        self.project = workspace.project
        self.everything = everything
        self.written = 0
        self.trouble: Exception | None = None  # the first temporary error, such as a full disk

    def next_batch(self, session: str, waiting: list[str]) -> bool:
        """Write up or set aside the session's next batch. Returns False if none is ready."""
        abandoned = bool(waiting) and abs(time.time() - os.path.getmtime(waiting[-1])) > ABANDONED
        paths = _ready(waiting, urgent=self.everything or abandoned)
        if not paths:
            return False
        closing = abandoned or any(spool.kind_of(path) in (kinds.END, kinds.COMPACT) for path in paths)
        carry, kept = carry_path(self.project, session), kept_batches.path_for(self.project, session, paths[0])
        batch, whole = self._load(paths, carry, kept)
        if not batch:
            _remove(paths)
            return True
        done: PrivateFiles = dict.fromkeys(paths)
        if whole:
            done[kept] = None  # in case the journal finishes this batch after it was set aside
        result = None
        try:
            trivial = batch.is_trivial()
            if trivial and whole and not (closing or self.everything or len(waiting) >= LONG_TURN):
                return False
            result = self._observe(batch, use_model=not trivial or (closing and not batch.is_small_talk()))
            if abandoned or spool.kind_of(paths[-1]) == kinds.END:
                carried = batch.carried_past_end()
            else:
                carried = batch.carried(written=closing or not trivial or bool(result.account))
            # Carried first, so that the secrets met so far are at all times either there or in the spool.
            self._write_or_use_rules(batch, result, {carry: carried, **done}, paths[0])
        except Exception as error:
            if not os.path.exists(paths[0]):  # it was committed, and what failed was the mirror or the index
                self._report("Notes were written, but the work after that failed", error)
                return True
            if whole:
                kept_batches.keep_redacted(self.project, kept, batch, result, temporary=is_temporary(error))
            with suppress(Exception):  # the next batch can do without it, and this may be the very bug
                folders.private_dir(os.path.dirname(carry))
                folders.write_atomic(carry, batch.carried(written=True))
            _remove(paths)
            self._report(_KEPT, error)
        return True

    def _load(self, paths: list[str], carry: str, kept: str) -> tuple[Batch | None, bool]:
        """Return the redacted batch, and whether it is whole. If it is not, all its events have been kept raw."""
        events = [event for path in paths if (event := spool.load(path))]
        if damaged := len(paths) - len(events):
            health.record(self.project, "Capture", f"{damaged} of the waiting events were damaged, and skipped")
        if not events:
            return None, True
        try:
            return self._assemble(events, carry), True
        except Exception as error:
            kept_batches.keep_raw(self.project, kept, events, carry, temporary=is_temporary(error))
            self._report(_KEPT, error)
        usable = []
        for event in events:  # one bad event must not hold up the rest
            with suppress(Exception):
                self._assemble([event])
                usable.append(event)
        if 0 < len(usable) < len(events):
            with suppress(Exception):
                return self._assemble(usable, carry), False
        return None, False

    def _assemble(self, events: list[Event], carried: str = "") -> Batch:
        batch = assemble(self.project, redactor_for(self.project, self.workspace.settings), events, carried)
        for session in {event.session for event in events if event.session}:
            for redact in _redactors_elsewhere(self.project, spool.safe_name(session)):
                batch.events = [
                    each.replace(text=redact(each.text), output=redact(each.output)) for each in batch.events
                ]
        return batch

    def retry(self) -> None:
        """Try kept batches again, with no model. Those that met a bug would meet it again, so they wait for a flush."""
        for path in kept_batches.kept(self.project):
            state = folders.read_state(path)
            if not (self.everything or state.get("temporary")):
                continue
            try:
                self._retry(path)
            except Exception as error:
                self._report(_KEPT, error)
            with suppress(OSError):
                os.rmdir(os.path.dirname(path))

    def _retry(self, path: str) -> None:
        with writing(self.workspace, index=False):  # the journal may hold this very batch
            pass
        if not os.path.exists(path):
            return
        state = folders.read_state(path)
        batch = self._assemble([Event(**fields) for fields in state.get("raw", ())], path)
        if not batch.events:
            folders.remove(path)
            health.record(self.project, "Capture", "a batch that was kept for a retry was damaged, and skipped")
            return
        result = self._by_rules(batch)
        if "drafts" in state:
            result.drafts = [Draft(**fields) for fields in state["drafts"]]
        self._write_or_use_rules(batch, result, {path: None}, path)

    def _by_rules(self, batch: Batch) -> WriteUp:
        """Use rules on a batch that the session's later turns may have overtaken. Their next steps then stand."""
        result = self._observe(batch, use_model=False)
        current = self.workspace.read(lambda catalog: to_notes.session_note(catalog, batch.last.session), quick=True)
        if result.account and current and dates.epoch(current.updated or current.created) > batch.last.time:
            result.account = result.account._replace(next_steps=sessions.parse(current.body).next_steps)
        return result

    def _observe(self, batch: Batch, *, use_model: bool) -> WriteUp:
        return to_notes.observe(self.workspace, batch, use_model=use_model, on_failure=self._report_fallback)

    def _write_or_use_rules(self, batch: Batch, result: WriteUp, done: PrivateFiles, source: str) -> None:
        """Commit an observer's result. If that fails, its drafts may be the cause, so commit what rules make.

        `source` is a file of the batch's own, which is gone once it is committed.
        """
        try:
            self._write(batch, result, done)
        except Exception as error:
            in_journal = os.path.exists(changes.Journal(self.project.data).path)
            if in_journal or not os.path.exists(source) or isinstance(error, BusyError):
                raise
            self._write(batch, self._by_rules(batch), done)
            self._report_fallback(error)

    def _write(self, batch: Batch, result: WriteUp, done: PrivateFiles) -> None:
        workspace = self.workspace
        with writing(workspace) as writer:
            author = writer.repo.person[0]
            notes = workspace.read(
                lambda _: to_notes.to_notes(workspace, writer.redactor, batch, result, author), quick=True
            )
            revised = to_notes.now_committed(writer.catalog, writer.redactor, batch)
            change = commit_for(notes or revised)
            for note in revised:
                change.put(note)
            change.state_writes = done | _to_reflect_on(workspace, batch)
            _commit_or_undo(writer, change)
            self.written += len(notes)

    def _report_fallback(self, error: Exception) -> None:
        health.record(self.project, "The model did not write a batch, so rules did", error)

    def _report(self, message: str, error: Exception) -> None:
        if isinstance(error, BusyError):  # every other batch would wait for the store in vain
            raise error
        health.record(self.project, message, error)
        if is_temporary(error) and not self.trouble:
            self.trouble = error


def _redactors_elsewhere(project: Project, session: str) -> list[Callable[[str], str]]:
    """Return what removes the secrets that the same session met in other projects, since it may repeat them here."""
    redactors: list[Callable[[str], str]] = []
    for other in projects.registered():
        if other.key == project.key:
            continue
        events = [event for path in Spool(other.data).waiting(session) if (event := spool.load(path))]
        carry = carry_path(other, session)
        if events or os.path.exists(carry):
            redactor = redactor_for(other, settings.load(other.key))
            redactors += [
                SeenSecrets(redactor, assemble(other, redactor, events, carry).echoes).remove,
                redactor.redact,
            ]
    return redactors


def _ready(waiting: list[str], *, urgent: bool) -> list[str]:
    """Return the spool files of the next batch: whole turns, unless it is `urgent` or a turn has grown long."""
    paths = waiting[:MOST_EVENTS]
    ends = [at + 1 for at, path in enumerate(paths) if spool.kind_of(path) in kinds.BOUNDARIES]
    if ends and (len(waiting) > MOST_EVENTS or not (urgent or len(paths) - ends[-1] >= LONG_TURN)):
        return paths[: ends[-1]]
    return paths if urgent or len(paths) >= LONG_TURN else []


def _remove(paths: list[str]) -> None:
    for path in paths:
        folders.remove(path)


def _commit_or_undo(writer: Writer, change: Change) -> None:
    """Take back a change that cannot be committed. Left in the journal, it would fail again before every later one."""
    store = writer.project.store
    before = {path: layout.read(store, path) for path in change.files}
    try:
        writer.commit(change)
    except Exception:
        with suppress(DotmemError, OSError):  # then the journal keeps it, for when the machine is well again
            if not writer.repo.has_committed(change):
                for path, data in before.items():
                    if layout.read(store, path) == change.files[path]:
                        changes.write_file(store, path, data)
                if before:
                    writer.repo.unstage(list(before))
                writer.journal.end()
        raise


def _to_reflect_on(workspace: Workspace, batch: Batch) -> dict[str, str | None]:
    commits = [(commit.sha, event) for event in batch.new if (commit := shell.commit(event)) and commit.sha]
    wanted = commits if workspace.settings.auto_reflect else []
    return dict(
        reflect.queued(workspace.project, sha, event.folder, event.agent, event.session) for sha, event in wanted
    )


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
