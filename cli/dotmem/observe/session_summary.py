"""Sums up a session by rules: what was read, learned and done, and what is still open.

The summary is shared with the team, so it never quotes a prompt. The conversation has those.
"""

from collections.abc import Sequence

from dotmem.events import event as kinds
from dotmem.notes.session import COMMITTED, EDITED, SessionSummary
from dotmem.observe import open_work, prose
from dotmem.observe.batch import Batch, Draft
from dotmem.observe.work_units import WorkUnit

_MAX_FILES = 6
_UNFINISHED = "Unfinished: "


def continued(
    so_far: SessionSummary, batch: Batch, units: list[WorkUnit], drafts: list[Draft], retracted: Sequence[str]
) -> SessionSummary:
    """Return a session's summary with a batch added, and without the titles that the batch has `retracted`."""
    read = [path for event in batch.new if event.action == kinds.READ and not event.failed for path in event.paths]
    # A commit's subject says better what was done than the answer did before it.
    outdated = {prose.as_title(unit.reported_change()) for unit in units if unit.commit and not unit.was_noted}
    kept = [line for line in so_far.completed if line not in outdated]
    so_far = so_far._replace(completed=tuple(kept))
    completed = []
    for unit in units:
        if unit.is_work() and not unit.was_noted and unit.outcome():
            completed.append(unit.outcome())
        if unit.commit and unit.subject not in completed:
            completed.append(f"{COMMITTED}{unit.subject}")
    learned = [draft.title for draft in drafts if draft.type in ("discovery", "decision") and not draft.amends]
    steps = _next_steps(units, so_far.next_steps)
    summary = so_far.continued(SessionSummary((), tuple(read), tuple(learned), tuple(completed), steps))
    told = [line for line in summary.completed if line not in retracted and not line.startswith(EDITED)]
    return summary._replace(
        learned=tuple(line for line in summary.learned if line not in retracted),
        completed=(*told, *_edited(so_far, units)),
    )


def _edited(so_far: SessionSummary, units: list[WorkUnit]) -> list[str]:
    """Return one line with the files that the session edited last, if it has edited any."""
    files = []
    for line in so_far.completed:
        if line.startswith(EDITED):
            files += line.removeprefix(EDITED).split(", ")
    files += [path for unit in units for path in unit.files]
    return [EDITED + ", ".join(list(dict.fromkeys(files))[-_MAX_FILES:])] if files else []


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
