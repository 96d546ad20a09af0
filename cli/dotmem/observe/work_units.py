"""Divides a batch's events into units of work, each of which may become an observation."""

from dataclasses import dataclass, field

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.observe import prose, shell
from dotmem.observe.batch import Batch
from dotmem.observe.fixes import Failure
from dotmem.text import tokens


@dataclass
class WorkUnit:
    """Work up to a commit or the end of a turn."""

    request: str = ""
    answer: str = ""
    edits: list[Event] = field(default_factory=list)
    fixes: list[Failure] = field(default_factory=list)
    unfixed: bool = False  # What failed before its edits still fails after them.
    commit: shell.MadeCommit | None = None
    looks: int = 0  # The number of tool calls other than edits.
    end: int = -1  # The index of the last event that gave it anything to tell.

    @property
    def files(self) -> list[str]:
        edited = (path for event in self.edits for path in event.paths)
        return list(dict.fromkeys([*(path for fix in self.fixes for path in fix.files), *edited]))

    def tells_of_work(self) -> bool:
        return bool(self.commit or self.fixes or (self.edits and prose.statements(self.answer)))


def divide(batch: Batch, runs: list[Failure]) -> list[WorkUnit]:
    """Return the units of work in a batch that have something to tell which is not yet written up."""
    units = [WorkUnit()]
    for at, event in enumerate(batch.events):
        current = units[-1]
        if event.kind == kinds.PROMPT:
            carries_on = current.request and tokens(event.text) <= 3  # As "yes" and "go on" do.
            units.append(WorkUnit(current.request if carries_on else event.text))
        elif event.kind == kinds.ANSWER:
            if len(units) > 1 and units[-2].commit and not units[-2].answer and not current.edits:
                current = units[-2]  # The answer tells of the work that was just committed.
            current.answer = event.text
            current.end = at
            units.append(WorkUnit(current.request))
        elif event.action == kinds.EDIT and event.paths and not event.failed:
            current.edits.append(event)
            current.end = at
        elif event.kind == kinds.TOOL:
            current.looks += 1
            if shell.discards(event):
                _discard_edits(units, event)
            _note_runs(current, runs, at, is_new=at >= batch.start)
            if commit := shell.commit(event):
                _note_commit(units, event, commit, at)
                units.append(WorkUnit(current.request))
    return [unit for unit in units if unit.end >= batch.start]


def _discard_edits(units: list[WorkUnit], command: Event) -> None:
    """Forget the uncommitted edits of the files that a command such as `git restore` names."""
    for unit in units:
        if not unit.commit:
            unit.edits = [edit for edit in unit.edits if edit.paths[0] not in command.text]


def _note_runs(unit: WorkUnit, runs: list[Failure], at: int, *, is_new: bool) -> None:
    """Record in the unit whether the command at `at` showed its edits to fix a failure, or not to."""
    for run in runs:
        if not run.files:
            continue
        if run.passed_at == at:
            unit.end = at
            if is_new:
                unit.fixes.append(run)
        elif run.at == at and not run.passed:
            unit.unfixed = True


def _note_commit(units: list[WorkUnit], event: Event, commit: shell.MadeCommit, at: int) -> None:
    """Give a commit to its unit. One in a turn of its own belongs to earlier edits, which may have a note already."""
    current = owner = units[-1]
    if not current.edits:
        owner = _best_uncommitted(units, event) or current
    if owner is current or not owner.tells_of_work():
        owner.end = at
    owner.commit = commit


def _best_uncommitted(units: list[WorkUnit], commit: Event) -> WorkUnit | None:
    """Return the uncommitted unit that shares most terms with a commit. Only the latest one need share none."""
    edited = [unit for unit in units if unit.edits]
    candidates = []
    for unit in reversed(edited):
        shared = shell.shared_terms(commit, f"{unit.request} {unit.answer} {' '.join(unit.files)}")
        if not unit.commit and (shared or unit is edited[-1]):
            candidates.append((shared, unit))
    if not candidates:
        return None
    return max(candidates, key=lambda candidate: candidate[0])[1]
