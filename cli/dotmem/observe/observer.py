"""Writes up a batch of turns, by rules or by a model."""

from collections.abc import Sequence
from itertools import filterfalse

from dotmem.llm.client import Model
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes.note import Note
from dotmem.notes.session import SessionSummary
from dotmem.observe import novelty, rules, stretches
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.settings import Settings


def urgent(drafts: Sequence[Draft]) -> list[Draft]:
    """Return those of the rules' drafts that wait for no model: stated rules, and the workarounds that are counted."""
    return [draft for draft in drafts if draft.type == "rule" or draft.workaround]


def write_up(
    batch: Batch,
    so_far: SessionSummary,
    known: Sequence[Note],
    settings: Settings,
    models: ModelOrRules | None = None,
    *,
    has_waited: bool = False,
) -> WriteUp:
    """Return the drafts of a batch, and the session's summary with the batch added to `so_far`.

    `known` holds the notes that a draft may name. If the batch `has_waited` for a model, its urgent drafts were
    written then, and are left out. The user may have dropped one of them since.
    """
    by_rules = rules.observe(batch, so_far, known)
    taken = urgent(by_rules.drafts)
    if has_waited:
        by_rules.drafts = [draft for draft in by_rules.drafts if draft not in taken]

    def by_model(model: Model) -> WriteUp:
        from dotmem.observe import llm_observer  # It imports pydantic, which is slow.

        result = llm_observer.observe(model, batch, so_far, known, settings, taken)
        if not has_waited:
            result.drafts[:0] = taken
        return _without_retelling([draft for draft in (*taken, *result.drafts) if draft.personal], result)

    if models and stretches.is_worth_a_model(batch):
        return models.write(by_model, lambda: by_rules)
    return by_rules


def _without_retelling(personal: list[Draft], result: WriteUp) -> WriteUp:
    """Leave out what says a personal rule over again, since the rest of a write-up is shared."""

    def retells(text: str) -> bool:
        return any(novelty.retells(text, rule.title) for rule in personal)

    drafts = [draft for draft in result.drafts if draft.personal or not retells(draft.title)]
    summary = result.summary and SessionSummary(*(tuple(filterfalse(retells, part)) for part in result.summary))
    return WriteUp(drafts, summary if summary and any(summary) else None, result.closed)
