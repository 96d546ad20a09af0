"""Sums up a session by rules: what was read, learned and done, and what is still open.

The summary is shared with the team, so it never quotes a prompt. The conversation has those.
"""

from collections.abc import Sequence

from dotmem.events import event as kinds
from dotmem.notes.session import EDITED, SessionSummary
from dotmem.observe import open_work
from dotmem.observe.batch import Batch, Draft
from dotmem.observe.work_units import WorkUnit

_UNFINISHED = "Unfinished: "


def continued(
    so_far: SessionSummary, batch: Batch, units: list[WorkUnit], drafts: list[Draft], retracted: Sequence[str]
) -> SessionSummary:
    """Return a session's summary with a batch added, and without the titles that the batch has `retracted`."""
    read = [path for event in batch.new if event.action == kinds.READ and not event.failed for path in event.paths]
    completed = [unit.outcome() for unit in units if unit.is_work() and not unit.was_noted]
    learned = [draft.title for draft in drafts if draft.type in ("discovery", "decision") and not draft.amends]
    steps = _next_steps(units, so_far.next_steps)
    summary = so_far.continued(SessionSummary((), tuple(read), tuple(learned), tuple(filter(None, completed)), steps))
    # A list of files is a last resort.
    told = [line for line in summary.completed if line not in retracted and not line.startswith(EDITED)]
    return summary._replace(
        learned=tuple(line for line in summary.learned if line not in retracted),
        completed=tuple(told or [line for line in summary.completed if line not in retracted][-1:]),
    )


def _next_steps(units: list[WorkUnit], earlier: Sequence[str]) -> tuple[str, ...]:
    """Return what is left to do: the steps that the agent stated and has not taken since, and a plan left halfway."""
    steps = list(earlier)
    for unit in units:
        if unit.is_work():
            steps = [step for step in steps if not step.startswith(_UNFINISHED)]
        if unit.has_acted:
            is_go_ahead = unit.is_go_ahead and len(steps) == 1
            steps = [step for step in steps if not (is_go_ahead or open_work.is_taken_up(step, unit.accounts()))]
        if unit.edits and unit.plan and unit.plan.heading and not unit.is_work():
            steps.append(f"{_UNFINISHED}{unit.plan.heading}")
        steps += open_work.next_steps(unit.answer)
    return tuple(dict.fromkeys(steps))[-8:]
