"""Whether the remedy that a note advises still works, by how it ended when a session last ran it."""

from collections.abc import Sequence

from dotmem.notes import failures
from dotmem.notes.actions import STARTED, Action, Run
from dotmem.notes.note import REMEDY, Note
from dotmem.observe import runs


def has_failed(note: Note, actions: Sequence[Action]) -> bool | None:
    """Return whether a note's remedy failed when it was last tried, or None if the actions do not tell."""
    remedy = str(note.extra.get(REMEDY, ""))
    if not remedy:
        return None
    done = [action for action in actions if isinstance(action, Run) and action.outcome != STARTED]
    tried = [at for at, run in enumerate(done) if any(f" {remedy} " in step for step in _steps(run))]
    if not tried:
        return None
    run, following = done[tried[-1]], done[tried[-1] + 1 : tried[-1] + 2]
    if _steps(run) == [f" {remedy} "]:
        return run.failed or any(_has_error_of(note, each) for each in following)
    if not run.failed:
        return False
    # A command that does more than apply the remedy may have failed for a reason of its own, as tests do.
    error = failures.headline(run.output)
    is_missing = failures.is_about_set_up(error) and remedy.split()[0] in error.replace(":", " ").split()
    return True if is_missing or _has_error_of(note, run) else None


def _steps(run: Run) -> list[str]:
    return [f" {' '.join(step)} " for step in runs.steps(run.command)]


def _has_error_of(note: Note, run: Run) -> bool:
    known = failures.remembered(note.text)
    return run.failed and any(each in text for each in failures.signatures(run.output) for text in known)
