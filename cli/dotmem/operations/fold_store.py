"""Folding a whole store into the handbook, once its cost is known."""

from collections.abc import Sequence
from typing import NamedTuple

from dotmem.errors import DotmemError, InputError
from dotmem.llm import budget
from dotmem.llm import client as models
from dotmem.notes.note import Note
from dotmem.operations import age, fold
from dotmem.recall.workspace import Workspace
from dotmem.text import count
from dotmem.writing.transaction import READ_ONLY, writing


class Plan(NamedTuple):
    notes: list[Note]
    model: models.Model | None = None
    account: str = ""
    calls: Sequence[list[Note]] = ()
    tokens: int = 0
    tokens_left: int = 0  # of today's budget


class Done(NamedTuple):
    folded: int = 0  # notes that got a line
    joined: int = 0  # summaries
    left: int = 0  # notes that the model has yet to read
    reason: str = ""  # why it has not


def plan(workspace: Workspace) -> Plan:
    with writing(workspace, index=False):  # Edits by hand come first.
        notes = fold.lasting(workspace)
    notes = fold.waiting(workspace, notes)
    if not notes:
        return Plan([])
    model, _, account = models.consider(workspace.settings, models.Origin(workspace.project))
    if not model:
        return Plan(fold.foreseen(workspace, notes, None))
    from dotmem.upkeep.folding import estimate  # It imports pydantic, which is slow.

    calls = fold.calls(workspace, notes)
    left = budget.left_for_upkeep(workspace.settings.daily_tokens)
    return Plan(notes, model, account, calls, sum(map(estimate, calls)), left)


def carry_out(workspace: Workspace, planned: Plan, *, dry_run: bool = False) -> Done:
    """Fold the notes in, and then rewrite the summaries that had them.

    Where the model fails, this stops. Rules do not take over, as a later run could not improve on their lines.
    """
    if workspace.settings.read_only and not dry_run:  # found out now, and not after a model has been paid
        raise InputError(READ_ONLY)
    folded, left = 0, len(planned.notes)
    if planned.model and not dry_run:
        for notes in planned.calls:
            try:
                folded += len(fold.by_model(workspace, models.Origin(workspace.project), notes, planned.model))
            except models.BudgetError as error:
                return Done(folded, left=left, reason=str(error))
            except models.ModelError as error:
                stopped = f"The model failed with {count(left, 'note')} left: {error}."
                raise DotmemError(f"{stopped} `dotmem fold` goes on from here.") from None
            left -= len(notes)
    elif planned.notes and not dry_run:
        folded = len(fold.by_rules(workspace, planned.notes))
    return Done(folded, sum(len(group.replaced) for group in age.join_summaries(workspace, dry_run=dry_run)))


def advice(workspace: Workspace, notes: Sequence[Note]) -> str:
    """Return a sentence that recommends `dotmem fold`, if it would take in any of some notes."""
    if notes := fold.waiting(workspace, notes):
        notes = fold.foreseen(workspace, notes, models.choose(workspace.settings, models.Origin(workspace.project)))
    if not notes:
        return ""
    return f"{count(len(notes), 'note')} could go into the handbook. `dotmem fold` does that, and shows any cost first."
