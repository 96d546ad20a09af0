"""Turns the batches of past sessions into records to import, by the same steps as the worker takes for live ones."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from dotmem.importers.source import ALREADY_THERE, Job, Record, reworded
from dotmem.llm import budget
from dotmem.llm.client import Model
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes import dates, session
from dotmem.notes.note import FIELDS, OBSERVATION_TYPES, Note, derived_id
from dotmem.observe import citations, observer, to_notes
from dotmem.observe.batch import Batch
from dotmem.observe.note_fields import summary_fields
from dotmem.observe.notebook import Notebook
from dotmem.project import health
from dotmem.recall.workspace import Workspace
from dotmem.settings import Settings
from dotmem.text import count

# Each imported note has this key. Its value is the time, in milliseconds, up to which its session has been imported.
MARK = "transcript_until"
_MAX_KNOWN = 20  # How many of the latest imported decisions and lessons an observer is shown.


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

    def __init__(self, workspace: Workspace, job: Job, model: Model | None) -> None:
        self._workspace = workspace
        self._job = job
        self._models = ModelOrRules(lambda: model, self._tell_of_failure)
        self._notebook = Notebook(workspace, job.redactor, is_past=True)
        self._summaries: list[Record] = []

    def write_up(self, batches: list[Batch]) -> None:
        """Write up one session."""
        first = batches[0].new[0]
        held = to_notes.session_note(self._workspace.catalog, first.session)
        summary = before = session.parse(held.body if held else "")
        concepts = list(held.concepts) if held else []
        cited = held.passages if held else []
        for batch in batches:
            cited = citations.of_session(batch.new, cited)
            known = self._known(first.session)
            result = observer.write_up(batch, summary, known, self._workspace.settings, self._models)
            summary = result.summary or summary
            concepts += [name for draft in result.drafts for name in draft.concepts]
            self._notebook.take(batch, result, partial(_own_fields, batch))
            if any(draft.personal for draft in result.drafts):
                self._job.personal_rules.append((batch, result.drafts))
        if summary != before:
            fields = summary_fields(self._workspace.project, batches[-1], summary, concepts, cited)
            fields |= {"type": "session", "created": dates.iso(first.time)}
            fields["extra"] |= _mark(batches[-1])
            fields["updated"] = dates.iso(batches[-1].last.time)
            self._summaries.append(Record(first.session, ("transcript session", first.session), fields, reworded))

    def records(self) -> Iterator[Record]:
        """Yield every note that the sessions have written or revised, as it stands after the last of them."""
        self._job.left_out[ALREADY_THERE] += self._notebook.repeats
        for note in self._notebook.changed.values():
            fields = {name: getattr(note, name) for name in (*FIELDS, "body", "extra") if name != "digest"}
            supplants = _differs if note.updated else None
            yield Record(note.session, ("transcript", note.id), fields, supplants, revises=True)
        yield from self._summaries

    def _known(self, session_id: str) -> list[Note]:
        written = self._notebook.written()
        lasting = [note for note in written if note.type in ("decision", "lesson")]
        own = [note for note in written if note.session == session_id and note.type in OBSERVATION_TYPES]
        return list(
            {note.id: note for note in (*self._notebook.standing(), *lasting[-_MAX_KNOWN:], *own[-5:])}.values()
        )

    def _tell_of_failure(self, error: Exception) -> None:
        share = "the rest" if self._models.has_given_up else "a stretch"
        self._job.tell(f"Rules write {share}: {health.describe(error).rstrip('.')}.")


def _own_fields(batch: Batch, number: int) -> dict[str, Any]:
    """Return the id and the mark of a batch's note. A fork has another session id, but the same events."""
    opening = batch.new[0]
    return {"id": derived_id("transcript", str(opening.time), opening.text[:200], str(number)), "extra": _mark(batch)}


def _differs(new: Note, held: Note) -> bool:
    return new.digest != held.digest


def _mark(batch: Batch) -> dict[str, int]:
    return {MARK: round(batch.last.time * 1000)}
