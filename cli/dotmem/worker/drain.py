"""Drains the spool: each batch of waiting events becomes one commit, and a batch that fails is kept for a retry.

If the session has a model, only what is urgent is committed at once. The batch moves to the backlog, and the model
later reads a whole stretch of batches, which become one commit.
"""

import os
from contextlib import suppress

from dotmem import folders
from dotmem.errors import BusyError, DotmemError
from dotmem.events import event as kinds
from dotmem.events import spool
from dotmem.events.event import Event
from dotmem.events.spool import Spool
from dotmem.llm import client as models
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes import dates
from dotmem.notes import session as sessions
from dotmem.notes.format import render
from dotmem.notes.note import Note
from dotmem.observe import backlog, cutting, kept_batches, observer, shell, stretches, to_notes
from dotmem.observe.batch import Batch, Draft, WriteUp, assemble, carry_path
from dotmem.operations import personal, reflect
from dotmem.project import health, terminals
from dotmem.project.background import is_temporary
from dotmem.project.secrets import redactor_for
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace
from dotmem.store import change as changes
from dotmem.store.change import Change
from dotmem.upkeep.todos import closed_file
from dotmem.worker import recorder
from dotmem.worker.elsewhere import redactors_elsewhere
from dotmem.worker.recorder import Mark
from dotmem.writing.transaction import Writer, writing

_KEPT = "A batch could not be written up, and is kept for `dotmem flush` to try again"
_FAILED_AFTER = "Notes were written, but the work after that failed"
PrivateFiles = dict[str, str | None]  # What to write to each path once a batch is committed. None deletes the file.


def drain(workspace: Workspace, *, everything: bool = False) -> int:
    """Write up every batch that is ready, or `everything`, and return how many notes were written.

    A batch that fails is moved out of the way of the rest. If the cause was the machine's, it is raised at the end.
    """
    recorder.record_all(workspace, everything=everything)
    run = _Drain(workspace, everything)
    run.retry()
    queue = Spool(workspace.project.state.spool)
    for session in sorted(queue.sessions(), key=lambda name: os.path.getmtime(os.path.join(queue.folder, name))):
        while run.next_batch(session):
            pass
    for session in backlog.sessions(workspace.project):
        run.read_backlog(session)
    backlog.remove_empty_folders(workspace.project)
    if run.temporary_error:
        raise run.temporary_error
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
        self.temporary_error: Exception | None = None  # The first fault of the machine, such as a full disk.

    def next_batch(self, session: str) -> bool:
        """Write up or set aside the session's next batch. Return False if none is ready."""
        try:  # More turns may have ended while a model was writing the last batch.
            marks = recorder.record(self.workspace, session, everything=self.everything)
        except Exception as error:  # Only the recorder can tell what is off the record, so the events wait.
            self._report(recorder.NOT_KEPT, error)
            return False
        recorder.deliver(self.workspace)
        waiting = list(marks)
        abandoned = recorder.is_abandoned(Spool(self.project.state.spool).waiting(session))
        waiting_kinds = [spool.kind_of(path) for path in waiting]
        size = cutting.batch_size(waiting_kinds, urgent=self.everything or abandoned)
        if not size:
            return False
        paths = waiting[:size]
        carry = carry_path(self.project, session)
        kept = kept_batches.path_for(self.project, session, paths[0])
        batch, whole = self._load(paths, marks, carry, kept)
        parts_files = [backlog.parts_path(self.project, path) for path in paths]
        parts_files = list(filter(os.path.exists, parts_files))
        if not batch or not batch.events:
            _remove([*parts_files, *paths])
            return True
        batch.closing = abandoned or any(kind in (kinds.END, kinds.COMPACT) for kind in waiting_kinds[:size])
        done: PrivateFiles = dict.fromkeys([*parts_files, *paths])
        if whole:
            done[kept] = None  # in case the journal finishes this batch after it was set aside
        result = None
        try:
            is_for_model = bool(backlog.waiting(self.project, session)) or self._model_or_rules(batch).has_model()
            if whole and not (self.everything or is_for_model) and cutting.can_wait(batch, len(waiting)):
                return False
            result = now = self._observe(batch)
            if is_for_model:
                batch.parts = [part for path in parts_files for part in backlog.read_parts(path)]
                done.update([backlog.entry(self.project, session, batch)])
                # With no conversation, only the session's note can tell the next session where this one stood.
                summary = None if self.workspace.settings.conversations else result.summary
                now = WriteUp(observer.urgent(result.drafts), summary)
            if abandoned or spool.kind_of(paths[-1]) == kinds.END:
                carried = batch.carried_past_end()
            else:
                # A trivial batch that rules made nothing of is shown to the observer again, with the next one.
                is_written = is_for_model or batch.closing or not batch.is_trivial() or bool(result.summary)
                carried = batch.carried(written=is_written)
            # Carried first, so that the secrets met so far are at all times either there or in the spool.
            self._write(batch, now, {carry: carried, **done})
        except Exception as error:
            if not os.path.exists(paths[0]):  # it was committed, and what failed was the mirror or the index
                self._report(_FAILED_AFTER, error)
                return True
            if whole:
                kept_batches.keep_redacted(self.project, kept, batch, result, temporary=is_temporary(error))
            with suppress(Exception):  # the next batch can do without it, and this may be the very bug
                folders.private_dir(os.path.dirname(carry))
                folders.write_atomic(carry, batch.carried(written=True))
            _remove([*parts_files, *paths])
            self._report(_KEPT, error)
        return True

    def read_backlog(self, session: str) -> None:
        """Write up those of a session's waiting batches that are due."""
        paths, batches = [], []
        for path in backlog.waiting(self.project, session):
            if batch := backlog.load(path):
                paths.append(path)
                batches.append(batch)
            else:
                folders.remove(path)
                health.record(self.project, "Capture", "a turn that waited for the model was damaged, and skipped")
        if batches and self._is_left(session, batches[-1], paths[-1]):
            batches[-1].closing = True
        is_over = self.everything or not self.workspace.settings.may_use_model()
        for group in stretches.grouped(batches, is_over=is_over):
            stretch = stretches.joined(group)
            stretch.seen_secrets = batches[-1].seen_secrets
            self._read_stretch(session, stretch, paths[: len(group)])
            del paths[: len(group)]

    def _is_left(self, session: str, latest: Batch, path: str) -> bool:
        """Return True if a session has long been idle, or was found in mid-turn and is not known to be running."""
        spooled = Spool(self.project.state.spool).waiting(session)
        last = latest.events[-1]
        is_cut_off = last.kind == kinds.CHECKPOINT and not (last.off_record or spooled)
        if is_cut_off and latest.last.session not in terminals.running_elsewhere(self.project):
            return True
        return backlog.is_idle([path, *spooled[-1:]])

    def _read_stretch(self, session: str, stretch: Batch, paths: list[str]) -> None:
        kept = kept_batches.path_for(self.project, session, paths[0])
        result = None
        try:
            stretch.redact_again(redactor_for(self.project, self.workspace.settings))
            result = self._observe(stretch, self._model_or_rules(stretch), has_waited=True)
            self._write_or_use_rules(stretch, result, dict.fromkeys([*paths, kept]), paths[0], has_waited=True)
        except Exception as error:
            if not os.path.exists(paths[0]):
                self._report(_FAILED_AFTER, error)
                return
            kept_batches.keep_redacted(self.project, kept, stretch, result, temporary=is_temporary(error))
            _remove(paths)
            self._report(_KEPT, error)

    def _load(self, paths: list[str], marks: dict[str, Mark], carry: str, kept: str) -> tuple[Batch | None, bool]:
        """Return the redacted batch, and whether it is whole. If it is not, all its events have been kept raw."""
        events = [event.replace(**marks[path]._asdict()) for path in paths if (event := spool.load(path))]
        damaged = len(paths) - len(events)
        if damaged:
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
            for redact in redactors_elsewhere(self.project, spool.safe_name(session)):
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
        batch.parts = backlog.read_parts(path)
        result = self._by_rules(batch)
        if "drafts" in state:
            result.drafts = [Draft(**fields) for fields in state["drafts"]]
            result.closed = state.get("closed", {})
        self._write_or_use_rules(batch, result, {path: None}, path)

    def _by_rules(self, batch: Batch, *, has_waited: bool = False) -> WriteUp:
        """Use rules on a batch that the session's later turns may have overtaken. Their next steps then stand."""
        result = self._observe(batch, has_waited=has_waited)
        current = to_notes.session_note(self.workspace.catalog, batch.last.session)
        if result.summary and current and dates.epoch(current.updated or current.created) > batch.last.time:
            result.summary = result.summary._replace(next_steps=sessions.parse(current.body).next_steps)
        return result

    def _observe(self, batch: Batch, writers: ModelOrRules | None = None, *, has_waited: bool = False) -> WriteUp:
        """Write up a batch. No lock is held meanwhile, since a model may take minutes."""
        so_far, known = to_notes.background(self.workspace, batch)
        if writers:
            known = mark_stale(self.project, known)
        return observer.write_up(batch, so_far, known, self.workspace.settings, writers, has_waited=has_waited)

    def _model_or_rules(self, batch: Batch) -> ModelOrRules:
        """Return the policy for one batch. The model is chosen anew, as a session's account may change."""
        origin = models.Origin(self.project, batch.last.agent, batch.last.session)
        return ModelOrRules(lambda: models.choose(self.workspace.settings, origin), self._report_fallback)

    def _write_or_use_rules(
        self, batch: Batch, result: WriteUp, done: PrivateFiles, source: str, *, has_waited: bool = False
    ) -> None:
        """Commit an observer's result. If that fails, its drafts may be the cause, so commit what rules make.

        `source` is a file of the batch's own, which is gone once it is committed.
        """
        try:
            self._write(batch, result, done)
        except Exception as error:
            in_journal = os.path.exists(self.project.state.journal)
            if in_journal or not os.path.exists(source) or isinstance(error, BusyError):
                raise
            self._write(batch, self._by_rules(batch, has_waited=has_waited), done)
            self._report_fallback(error)

    def _write(self, batch: Batch, result: WriteUp, done: PrivateFiles) -> None:
        workspace = self.workspace
        personal.take_rules(workspace, batch, result.drafts)
        with writing(workspace) as writer:
            author = writer.repo.person[0]
            notes, to_close = to_notes.to_notes(workspace, writer.redactor, batch, result, author)
            revised = to_notes.now_committed(writer.catalog, writer.redactor, batch)
            change = commit_for(notes or revised or [note for note, _ in to_close])
            if change.trailers:  # The leading note may be an earlier session's.
                change.trailers["Session"] = batch.last.session
            for note in revised:
                change.files.setdefault(note.path, render(note).encode())  # It may have just been amended.
            for note, status in to_close:
                change.files[note.path] = closed_file(writer.store, writer.redactor, note, status)
            change.state_writes = done | _to_reflect_on(workspace, batch)
            _commit_or_undo(writer, change)
            self.written += len(notes)

    def _report_fallback(self, error: Exception) -> None:
        health.record(self.project, "The model did not write a batch, so rules did", error)

    def _report(self, message: str, error: Exception) -> None:
        if isinstance(error, BusyError):  # every other batch would wait for the store in vain
            raise error
        health.record(self.project, message, error)
        if is_temporary(error) and not self.temporary_error:
            self.temporary_error = error


def _remove(paths: list[str]) -> None:
    for path in paths:
        folders.remove(path)


def _commit_or_undo(writer: Writer, change: Change) -> None:
    """Take back a change that cannot be committed. Left in the journal, it would fail again before every later one."""
    store = writer.store
    before = {path: store.read(path) for path in change.files}
    try:
        writer.commit(change)
    except Exception:
        with suppress(DotmemError, OSError):  # then the journal keeps it, for when the machine is well again
            if not writer.repo.has_committed(change):
                for path, data in before.items():
                    if store.read(path) == change.files[path]:
                        changes.write_file(store.path, path, data)
                if before:
                    writer.repo.unstage(list(before))
                writer.journal.end()
        raise


def _to_reflect_on(workspace: Workspace, batch: Batch) -> PrivateFiles:
    """Return the files that queue the batch's commits for reflection."""
    requests: PrivateFiles = {}
    if not workspace.settings.auto_reflect:
        return requests
    for event in batch.new:
        commit = shell.commit(event)
        if commit and commit.sha:
            path, content = reflect.queued(workspace.project, commit.sha, event.folder, event.agent, event.session)
            requests[path] = content
    return requests


def commit_for(notes: list[Note]) -> Change:
    """Return the change that adds a batch's notes, with the most important one as its subject.

    Each line of the message cites its note, so that a purge can find it.
    """
    if not notes:
        return Change("observe", "")
    lead = min(notes, key=lambda note: (note.type == "session", note.type not in ("decision", "bugfix")))
    change = Change("observe", f"{lead.type.capitalize()}: {lead.title}")
    change.trailers = {"Session": lead.session, "Code-Commit": lead.commit}
    for note in notes:
        change.put(note)
        change.list_notes([note])
        if note.type != "session":
            facts = [line for line in note.body.splitlines() if line.startswith("- ")]
            change.lines += [f"  {fact[:200]} [{note.id}]" for fact in facts[:3]]
    return change
