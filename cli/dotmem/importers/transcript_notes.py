"""Turns the batches of past sessions into records to import, by the same steps as the worker takes for live ones."""

from collections.abc import Iterator

from dotmem.importers.source import ALREADY_THERE, Job, Record, reworded
from dotmem.llm import budget
from dotmem.llm.client import Model
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes import dates, session
from dotmem.notes.note import Note, derived_id
from dotmem.observe import citations, observer, to_notes
from dotmem.observe.batch import Batch, Draft
from dotmem.project import health
from dotmem.recall.workspace import Workspace
from dotmem.settings import Settings
from dotmem.text import count

# Each imported note has this key. Its value is the time, in milliseconds, up to which its session has been imported.
MARK = "transcript_until"
_MAX_DECISIONS = 50  # How many of the latest imported decisions a later one may supersede.


def estimate(batches: list[Batch], settings: Settings) -> str:
    """Return a sentence for the user on what it would cost to have a model write up these batches."""
    from dotmem.observe import llm_observer  # It imports pydantic, which is slow.

    total = sum(map(llm_observer.estimate_tokens, batches))
    left = max(0, settings.daily_tokens - sum(budget.spent_today().values()))
    cost = f"A model would take {count(len(batches), 'call')} and about {round(total, -3):,} tokens."
    if total > left:
        return f"{cost} Only {left:,} are left of today's `daily_tokens`, so rules would write the rest."
    return cost


class TranscriptObserver:
    """Writes up the sessions of one import, which it must be given oldest first.

    Nothing is committed until the import ends, so it remembers what the worker would look up in the catalog.
    """

    def __init__(self, workspace: Workspace, job: Job, model: Model | None) -> None:
        self._workspace = workspace
        self._job = job
        self._models = ModelOrRules(lambda: model, self._tell_of_failure)
        self._written: set[tuple[str, str]] = set()
        # A past session may supersede only these. The decisions already in memory may be newer than it is.
        self._decisions: list[Note] = []

    def write_up(self, batches: list[Batch]) -> Iterator[Record]:
        """Yield the observations of one session, and then its summary if that has changed."""
        first = batches[0].new[0]
        held = to_notes.session_note(self._workspace.catalog, first.session)
        summary = before = session.parse(held.body if held else "")
        concepts = list(held.concepts) if held else []
        cited = held.passages if held else []
        for batch in batches:
            cited = citations.of_session(batch.new, cited)
            result = observer.write_up(batch, summary, self._decisions[-_MAX_DECISIONS:], self._models)
            summary = result.summary or summary
            for draft in self._new_drafts(result.drafts):
                concepts += draft.concepts
                yield self._observation(batch, draft, result.drafts.index(draft))
        if summary != before:
            fields = to_notes.summary_fields(batches[-1], summary, concepts, cited)
            fields |= {"type": "session", "created": dates.iso(first.time)}
            fields["extra"] |= _mark(batches[-1])
            fields["updated"] = dates.iso(batches[-1].last.time)
            yield Record(first.session, ("transcript session", first.session), fields, reworded)

    def _tell_of_failure(self, error: Exception) -> None:
        share = "the rest" if self._models.has_given_up else "a turn"
        self._job.tell(f"Rules write {share}: {health.describe(error).rstrip('.')}.")

    def _new_drafts(self, drafts: list[Draft]) -> list[Draft]:
        unwritten = [draft for draft in drafts if (draft.title, draft.body) not in self._written]
        self._written.update((draft.title, draft.body) for draft in drafts)
        new = to_notes.new_drafts(self._workspace, unwritten)
        self._job.left_out[ALREADY_THERE] += len(drafts) - len(new)
        return new

    def _observation(self, batch: Batch, draft: Draft, number: int) -> Record:
        opening = batch.new[0]  # A fork has another session id, but the same events.
        identity = ("transcript", str(opening.time), opening.text[:200], str(number))
        if draft.type == "decision":
            self._decisions.append(Note(derived_id(*identity), draft.type, draft.title))
        fields = to_notes.observation_fields(self._job.project, batch, draft)
        fields["created"] = dates.iso(batch.last.time)
        fields["extra"] |= _mark(batch)
        return Record(opening.session, identity, fields)


def _mark(batch: Batch) -> dict[str, int]:
    return {MARK: round(batch.last.time * 1000)}
