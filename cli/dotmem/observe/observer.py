"""Writes up a batch of turns, by rules or by a model."""

from collections.abc import Sequence
from functools import partial

from dotmem.llm.client import Model
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes import error_values, failures
from dotmem.notes.actions import Run
from dotmem.notes.note import Note
from dotmem.notes.session import SessionSummary
from dotmem.observe import quoted_rules, rules, stretches
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.settings import Settings


def urgent(drafts: Sequence[Draft]) -> list[Draft]:
    """Return those of the rules' drafts that wait for no model: stated rules, and the errors that are counted."""
    return [draft for draft in drafts if draft.type == "rule" or draft.error]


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

        forms = [draft for draft in taken if draft.type == "rule"]
        errors = [draft for draft in taken if draft.error]
        workarounds = [draft for draft in errors if draft.workaround]
        result = llm_observer.observe(model, batch, so_far, known, settings, workarounds)
        result.drafts = quoted_rules.reconciled(forms, result.drafts, known if has_waited else None)
        if not has_waited:
            result.drafts[:0] = errors
        return result

    if models and stretches.is_worth_a_model(batch):
        return _without_error_values(batch, models.write(by_model, lambda: by_rules))
    return _without_error_values(batch, by_rules)


def _without_error_values(batch: Batch, result: WriteUp) -> WriteUp:
    """Mask the names, addresses and ids of the batch's errors wherever a write-up repeats them, as an answer may."""
    runs = [action for turn in batch.with_earlier for action in turn.actions if isinstance(action, Run)]
    errors = {line for run in runs for line in (failures.headline(run.output), *failures.error_lines(run.output))}
    mask = partial(error_values.without, values={value for error in errors for value in error_values.details(error)})
    for draft in result.drafts:
        if draft.type != "rule":
            draft.title, draft.narrative = mask(draft.title), mask(draft.narrative)
            draft.facts = list(map(mask, draft.facts))
            draft.lines = [line._replace(text=mask(line.text)) for line in draft.lines]
    result.summary = result.summary and SessionSummary(*(tuple(map(mask, part)) for part in result.summary))
    return result
