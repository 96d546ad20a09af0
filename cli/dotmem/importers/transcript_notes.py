"""Turns the turns of past sessions into records to import, by the same steps as the worker takes for live ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from dotmem.capture import secrets
from dotmem.events.spool import safe_name
from dotmem.importers.source import ALREADY_THERE, OFF_RECORD, Job, Record, reworded
from dotmem.llm import budget
from dotmem.llm.client import Model
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes import scope, session
from dotmem.notes.note import FIELDS, OBSERVATION_TYPES, Note, derived_id
from dotmem.notes.turn import Turn
from dotmem.observe import observer, retelling, stretches, to_notes
from dotmem.observe.batch import ENDED, GOES_ON, LOOK_BACK, Batch, WriteUp
from dotmem.observe.documented import with_documents
from dotmem.observe.flags import Flags
from dotmem.observe.note_fields import summary_fields
from dotmem.observe.notebook import Notebook
from dotmem.observe.shown_handbook import with_handbook
from dotmem.project import health
from dotmem.settings import Settings
from dotmem.text import count
from dotmem.writing.handbook import Handbook
from dotmem.writing.sharing import Unshared

# Each imported note has this key. Its value is the time, in milliseconds, up to which its session has been imported.
MARK = "transcript_until"
_MAX_KNOWN = 20  # How many of the latest imported decisions and lessons an observer is shown.


class PastSession(NamedTuple):
    """The turns of a session that memory has no notes of."""

    session: str
    agent: str
    folder: str
    turns: Sequence[Turn]
    until: float  # the time of its last event
    is_stored: bool

    def batches(self, *, for_model: bool) -> list[Batch]:
        """Return the turns as the worker would have taken them: one at a time, or in stretches for a model."""
        groups = stretches.grouped(self.turns, is_over=True) if for_model else ([turn] for turn in self.turns)
        batches = []
        done = 0
        for group in groups:
            earlier = self.turns[max(0, done - LOOK_BACK) : done]
            done += len(group)
            state = ENDED if done == len(self.turns) else GOES_ON
            batches.append(
                Batch(group, earlier, self.session, self.agent, self.folder, state=state, is_stored=self.is_stored)
            )
        return batches


def estimate(batches: list[Batch], settings: Settings) -> str:
    """Return a sentence for the user on what it would cost to have a model read these stretches."""
    from dotmem.observe import llm_observer  # It imports pydantic, which is slow.

    calls = [tokens for batch in batches for tokens in llm_observer.estimate(batch)]
    total = sum(calls)
    left = max(0, settings.daily_tokens - sum(budget.spent_today().values()))
    cost = f"A model would take {count(len(calls), 'call')} and about {round(total, -3):,} tokens."
    if total > left:
        return f"{cost} Only {left:,} are left of today's `daily_tokens`, so rules would write the rest."
    return cost


class TranscriptObserver:
    """Writes up the sessions of one import, which it must be given oldest first.

    Nothing is committed until the import ends, as a later session may revise what an earlier one wrote.
    """

    def __init__(self, job: Job, model: Model | None, unshared: Unshared) -> None:
        self._workspace = workspace = job.workspace
        self._job = job
        self._models = ModelOrRules(lambda: model, self._tell_of_failure)
        self._notebook = Notebook(workspace, job.redactor, is_past=True)
        self._handbook = Handbook(workspace.store, job.redactor)  # as the model is to see it
        self._summaries: list[Record] = []
        self._unshared = unshared
        self._own_notebook = Notebook(workspace, job.redactor, is_past=True, is_own=True)  # It is never committed.

    def write_up(self, past: PastSession) -> None:
        """Write up one session."""
        held = to_notes.session_note(self._workspace.catalog, past.session)
        summary = before = session.parse(held.body if held else "")
        concepts = list(held.concepts) if held else []
        mark = {MARK: round(past.until * 1000)}
        flags = Flags()
        for batch in past.batches(for_model=self._models.has_model()):
            withdrawn = flags.among(past.turns) if flags.onward else []
            batch = replace(batch, turns=[turn for turn in batch.turns if turn not in withdrawn])
            if not batch.turns:
                continue
            known = self._known(past.session)
            if self._models.has_model():
                batch = with_documents(self._workspace, batch)
                batch = with_handbook(batch, self._handbook.chapters.values(), self._job.redactor)
            result = observer.write_up(batch, summary, known, self._workspace.settings, self._models)
            flags.add(result.flags)
            result = retelling.without_own(result, self._unshared.own.values())
            summary = result.summary or summary
            concepts += [name for draft in result.drafts for name in draft.concepts]
            self._keep_own_rules(batch, result)
            self._notebook.take(batch, result, partial(_own_fields, batch, mark))
            new_edits = self._notebook.edits[len(self._job.edits) :]
            self._handbook.apply(new_edits)
            self._job.edits += new_edits
        if flags.secrets:
            secrets.learn(self._job.project, safe_name(past.session), self._job.secrets[past.session], flags.secrets)
        if flags.parts:
            withdrawn = flags.among(past.turns)
            self._job.withdrawn[past.session] = [part for turn in withdrawn for part in turn.parts]
            self._job.left_out[OFF_RECORD] += len(withdrawn)
        elif summary != before:
            whole = Batch(past.turns, (), past.session, past.agent, past.folder, is_stored=past.is_stored)
            fields = summary_fields(self._workspace.project, whole, summary, concepts, held.passages if held else [])
            fields |= {"type": "session", "created": past.turns[0].parts[0].time, "updated": whole.time}
            fields["extra"] |= mark
            self._summaries.append(Record(past.session, ("transcript session", past.session), fields, reworded))

    def records(self) -> Iterator[Record]:
        """Yield every note that the sessions have written or revised, as it stands after the last of them."""
        self._job.left_out[ALREADY_THERE] += self._notebook.repeats
        for note in self._notebook.changed.values():
            fields = {name: getattr(note, name) for name in (*FIELDS, "body", "extra") if name != "digest"}
            supplants = _differs if note.updated else None
            yield Record(note.session, ("transcript", note.id), fields, supplants, revises=True)
        yield from self._summaries

    def _keep_own_rules(self, batch: Batch, result: WriteUp) -> None:
        """Leave the private and personal rules for the import to commit, and let later sessions see and name them."""
        if not (result.withdrawn or any(draft.scope != scope.PROJECT for draft in result.drafts)):
            return
        self._job.own_rules.append((batch, result))
        self._own_notebook.take(batch, result, lambda number: {"id": result.drafts[number].own_id})
        self._unshared.add_own(self._own_notebook.changed.values())

    def _known(self, session_id: str) -> list[Note]:
        written = self._notebook.written()
        rules = [*self._notebook.standing(), *self._own_notebook.written()]
        lasting = [note for note in written if note.type in ("decision", "lesson")]
        own = [note for note in written if note.session == session_id and note.type in OBSERVATION_TYPES]
        return list({note.id: note for note in (*rules, *lasting[-_MAX_KNOWN:], *own[-5:])}.values())

    def _tell_of_failure(self, error: Exception) -> None:
        share = "the rest" if self._models.has_given_up else "a stretch"
        self._job.tell(f"Rules write {share}: {health.describe(error).rstrip('.')}.")


def _own_fields(batch: Batch, mark: dict[str, int], number: int) -> dict[str, Any]:
    """Return the id and the mark of a batch's note. A fork has another session id, but the same turns."""
    return {"id": derived_id("transcript", batch.turns[0].id, str(number)), "extra": dict(mark)}


def _differs(new: Note, held: Note) -> bool:
    return new.digest != held.digest
