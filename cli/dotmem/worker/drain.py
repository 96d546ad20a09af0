"""Has observers read the turns that wait at each session's cursor. Each batch becomes one commit.

If the session has a model, only what is urgent is committed at once, and the model later reads a whole stretch of
turns. A batch that fails is kept for a retry, and holds up no other.
"""

import os
import time
from collections.abc import Sequence
from dataclasses import replace

from dotmem.capture import cursor as cursors
from dotmem.capture.cursor import Cursor, Job
from dotmem.capture.secrets import SessionSecrets
from dotmem.errors import BusyError
from dotmem.events import event as kinds
from dotmem.events.spool import Spool
from dotmem.llm import client as models
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes.turn import Part, turns
from dotmem.observe import batch as batches
from dotmem.observe import observer, stretches, to_notes
from dotmem.observe.batch import LOOK_BACK, Batch, WriteUp
from dotmem.observe.documented import with_documents
from dotmem.observe.flags import Flags
from dotmem.observe.shown_handbook import with_handbook
from dotmem.operations import off_record
from dotmem.project import health, terminals
from dotmem.project.background import is_temporary, log_and_skip_bugs
from dotmem.project.waiting import due
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace
from dotmem.worker import recorder, retraction
from dotmem.worker.committing import commit_write_up
from dotmem.writing import conversations, handbook

IDLE = 1800  # Seconds without an event, after which a model reads what a session has waiting.
_KEPT = "A batch could not be written up, and is kept for `dotmem flush` to try again"
_FAILED_AFTER = "Notes were written, but the work after that failed"


def drain(workspace: Workspace, *, everything: bool = False, retry: bool = False) -> int:
    """Write up every batch that is ready, or `everything`, and return how many notes were written.

    A batch that met a bug would meet it again, so it waits for a `retry`. If the cause of a failure was the machine's,
    it is raised at the end.
    """
    project = workspace.project
    recorder.record_all(workspace, everything=everything)
    sessions = [_Session(workspace, name) for name in due(project)]
    for session in sorted(sessions, key=lambda session: session.cursor().time):
        if not session.retract():
            continue
        with log_and_skip_bugs(project, _KEPT):
            session.retry(bugs_too=everything or retry)
            session.read_new()
            session.read_by_model(everything=everything)
        session.retract()  # what the model has flagged, or the agent meanwhile
        with cursors.editing(project, session.name):  # It takes in any receipt that a crash left.
            pass
    for session in sessions:
        if session.temporary_error:
            raise session.temporary_error
    return sum(session.written for session in sessions)


class _Session:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace = workspace
        self._project = workspace.project
        self.name = name
        self.written = 0
        self.temporary_error: Exception | None = None  # The first fault of the machine, such as a full disk.

    def cursor(self) -> Cursor:
        return cursors.load(self._project, self.name)

    def retract(self) -> bool:
        """Take out what should not have been kept. If that fails, return False, as no observer may read on."""
        try:
            retraction.finish(self._workspace, self.name)
        except Exception as error:
            health.record(self._project, "Turns or secrets were not taken out of memory", error)
            if is_temporary(error):
                self.temporary_error = self.temporary_error or error
            return False
        return True

    def retry(self, *, bugs_too: bool) -> None:
        """Try kept batches again, with no model."""
        for failure in self.cursor().failed:
            if failure.temporary or bugs_too:
                self._write_up(failure)

    def read_new(self) -> None:
        """Have rules read the new turns. If a model will read them too, only what cannot wait is committed."""
        cursor = self.cursor()
        if cursor.new:
            has_model = bool(cursor.for_model) or self._model_or_rules(cursor).has_model()
            self._write_up(Job(cursor.new), for_model=has_model)

    def read_by_model(self, *, everything: bool) -> None:
        """Have the model read those stretches of waiting turns that are due."""
        cursor = self.cursor()
        if not cursor.for_model:
            return
        state = self._state(cursor)
        is_over = state != batches.GOES_ON or cursor.ending == kinds.COMPACT
        is_over = is_over or everything or not self._workspace.settings.may_use_model()
        waiting = turns(part for part in self._parts(cursor) if part.id in cursor.for_model)
        if not waiting:  # They were forgotten, or their conversation was deleted.
            self._write_up(Job(cursor.for_model))
        for group in stretches.grouped(waiting, is_over=is_over):
            withdrawn = set(self.cursor().withdrawn)  # The model may have flagged them in the stretch before.
            if any(part.id in withdrawn for turn in group for part in turn.parts):
                return
            ids = [part.id for turn in group for part in turn.parts]
            now = state if group[-1] is waiting[-1] else batches.GOES_ON
            self._write_up(Job(ids, has_waited=True), self._model_or_rules(cursor), state=now)

    def _state(self, cursor: Cursor) -> str:
        """Return whether a session has ended, has long been idle, or was found in mid-turn and is not running."""
        if cursor.ending == kinds.END:
            return batches.ENDED
        spooled = Spool(self._project.state.spool).waiting(self.name)
        is_cut_off = cursor.ending == kinds.CHECKPOINT and not spooled
        if is_cut_off and cursor.session not in terminals.running_elsewhere(self._project):
            return batches.KILLED
        if all(abs(time.time() - then) > IDLE for then in (cursor.time, *map(os.path.getmtime, spooled[-1:]))):
            return batches.LEFT if cursor.ending in (kinds.ANSWER, kinds.ABORT) else batches.KILLED
        return batches.GOES_ON

    def _write_up(
        self, job: Job, model: ModelOrRules | None = None, *, for_model: bool = False, state: str = batches.GOES_ON
    ) -> None:
        """Observe some parts and commit the result. If that fails, the `job` is kept in the cursor."""
        receipt = cursors.receipt(self._project, self.name, job.parts, for_model=for_model)
        try:
            batch = self._batch(job.parts, state)
            if batch.turns:
                self._observe_and_commit(batch, job, model, receipt, for_model=for_model)
            else:
                with cursors.editing(self._project, self.name) as cursor:
                    cursor.pass_over(job.parts)
        except Exception as error:
            self._keep(job, error)

    def _observe_and_commit(
        self, batch: Batch, job: Job, model: ModelOrRules | None, receipt: dict[str, str | None], *, for_model: bool
    ) -> None:
        """No lock is held while the observer reads, since a model may take minutes."""
        workspace = self._workspace
        so_far, known = to_notes.background(workspace, batch)
        by_rules = observer.write_up(batch, so_far, known, workspace.settings, has_waited=job.has_waited)
        result = WriteUp.from_json(job.paid_for) if job.paid_for else by_rules
        if model:
            known = mark_stale(self._project, known)
            batch = with_documents(workspace, batch)
            batch = with_handbook(batch, handbook.read(workspace.store), workspace.catalog.source.rules.redactor())
            result = observer.write_up(batch, so_far, known, workspace.settings, model, has_waited=True)
            off_record.by_observer(workspace, self.name, result.flags)
            result.flags = Flags()
            job.paid_for = result.as_json()
        if for_model:
            # With no conversation, only the session's note can tell the next session where this one stood.
            result = WriteUp(observer.urgent(result.drafts), None if batch.is_stored else result.summary)
        try:
            self.written += commit_write_up(workspace, batch, result, receipt)
        except Exception as error:
            if not job.paid_for or is_temporary(error) or self._is_committed(job):
                raise
            self.written += commit_write_up(workspace, batch, by_rules, receipt)  # The drafts may be the cause.
            self._report_fallback(error)

    def _is_committed(self, job: Job) -> bool:
        return set(job.parts).isdisjoint(self.cursor().unobserved)

    def _keep(self, job: Job, error: Exception) -> None:
        is_committed = self._is_committed(job)  # Then what failed was the mirror or the index.
        if not is_committed:
            with cursors.editing(self._project, self.name) as cursor:
                cursor.pass_over(job.parts)
                cursor.failed.append(replace(job, temporary=is_temporary(error)))
        if isinstance(error, BusyError):  # Every other batch would wait for the store in vain.
            raise error
        health.record(self._project, _FAILED_AFTER if is_committed else _KEPT, error)
        if is_temporary(error):
            self.temporary_error = self.temporary_error or error

    def _parts(self, cursor: Cursor) -> list[Part]:
        return conversations.session_parts(self._workspace, cursor)

    def _batch(self, ids: Sequence[str], state: str) -> Batch:
        cursor = self.cursor()
        parts = self._parts(cursor)
        first = next((at for at, part in enumerate(parts) if part.id in ids), 0)
        secrets = SessionSecrets(self._project, self._workspace.settings, self.name)
        new = [part._replace(text=secrets.remove(part.text)) for part in parts if part.id in ids]
        return Batch(
            turns(new),
            turns(parts[:first])[-LOOK_BACK:],
            session=cursor.session,
            agent=cursor.agent,
            folder=cursor.folder,
            commit=cursor.commit,
            state=state,
            is_stored=self._workspace.settings.conversations and not any(part.id in ids for part in cursor.private),
        )

    def _model_or_rules(self, cursor: Cursor) -> ModelOrRules:
        """Return the policy for one batch. The model is chosen anew, as a session's account may change."""
        origin = models.Origin(self._project, cursor.agent, cursor.session)
        return ModelOrRules(lambda: models.choose(self._workspace.settings, origin), self._report_fallback)

    def _report_fallback(self, error: Exception) -> None:
        health.record(self._project, "The model did not write a batch, so rules did", error)
