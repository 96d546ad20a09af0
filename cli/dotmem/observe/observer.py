"""Writes up a batch, by a model or by rules."""

from collections.abc import Sequence

from dotmem.llm.client import Model
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes.note import Note
from dotmem.notes.session import SessionSummary
from dotmem.observe import rules
from dotmem.observe.batch import Batch, WriteUp


def write_up(batch: Batch, so_far: SessionSummary, known: Sequence[Note], models: ModelOrRules | None) -> WriteUp:
    """Return the observations in a batch, and the session's summary with the batch added to `so_far`.

    Every turn of every session, live or imported, passes here fully redacted, as `batch.new`. A batch that fails
    later on passes again when it is retried. `known` holds the notes that an observation may supersede.
    """

    def by_model(model: Model) -> WriteUp:
        from dotmem.observe import llm_observer  # It imports pydantic, which is slow.

        return llm_observer.observe(model, batch, so_far, known)

    def by_rules() -> WriteUp:
        return rules.observe(batch, so_far, known)

    if models and batch.is_worth_a_model():
        return models.write(by_model, by_rules)
    return by_rules()
