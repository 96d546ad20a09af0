"""A batch's events, divided into the pieces of work that each may become an observation."""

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
    unfixed: bool = False  # what failed before its edits still fails after them
    commit: shell.Commit | None = None
    looks: int = 0
    end: int = -1  # of the last event that gave it anything to tell

    @property
    def files(self) -> list[str]:
        edited = (path for event in self.edits for path in event.paths)
        return list(dict.fromkeys([*(path for fix in self.fixes for path in fix.files), *edited]))

    def tells_of_work(self) -> bool:
        return bool(self.commit or self.fixes or (self.edits and prose.statements(self.answer)))


def divide(batch: Batch, runs: list[Failure]) -> list[WorkUnit]:
    """Those with something to tell that is not yet written up."""
    stretches = [WorkUnit()]
    for at, event in enumerate(batch.events):
        current = stretches[-1]
        if event.kind == kinds.PROMPT:
            # "yes" and "go on" carry on with the request before them
            stretches.append(WorkUnit(event.text if tokens(event.text) > 3 or not current.request else current.request))
        elif event.kind == kinds.ANSWER:
            if len(stretches) > 1 and stretches[-2].commit and not stretches[-2].answer and not current.edits:
                current = stretches[-2]  # the answer tells of the work just committed
            current.answer, current.end = event.text, at
            stretches.append(WorkUnit(current.request))
        elif event.action == kinds.EDIT and event.paths and not event.failed:
            current.edits.append(event)
            current.end = at
        elif event.kind == kinds.TOOL:
            current.looks += 1
            for each in stretches if shell.discards(event) else ():
                each.edits = [edit for edit in each.edits if each.commit or edit.paths[0] not in event.text]
            _note_runs(current, runs, at, is_new=at >= batch.start)
            if commit := shell.commit(event):
                _note_commit(stretches, event, commit, at)
                stretches.append(WorkUnit(current.request))
    return [stretch for stretch in stretches if stretch.end >= batch.start]


def _note_runs(stretch: WorkUnit, runs: list[Failure], at: int, *, is_new: bool) -> None:
    for run in (run for run in runs if run.files):
        if run.passed_at == at:
            stretch.fixes += [run] if is_new else []
            stretch.end = at
        elif run.at == at and not run.passed:
            stretch.unfixed = True


def _note_commit(stretches: list[WorkUnit], event: Event, commit: shell.Commit, at: int) -> None:
    """A commit in a turn of its own belongs to edits before it, which may have their note already."""
    owner = stretches[-1]
    if not owner.edits:
        worked = [each for each in stretches if each.edits]
        fits = {id(each): shell.fit(event, f"{each.request} {each.answer} {' '.join(each.files)}") for each in worked}
        waiting = [each for each in reversed(worked) if not each.commit and (fits[id(each)] or each is worked[-1])]
        owner = max(waiting, key=lambda each: fits[id(each)], default=owner)
    if owner is stretches[-1] or not owner.tells_of_work():
        owner.end = at
    owner.commit = commit
