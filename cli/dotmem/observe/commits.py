"""Ties a note of some work to the commit that holds it."""

from collections.abc import Sequence

from dotmem.cache.index.terms import terms
from dotmem.notes.actions import Commit, Run
from dotmem.notes.turn import Turn


def with_files(turns: Sequence[Turn]) -> dict[Commit, set[str]]:
    """Return each commit that the turns made, with the files that they changed since the one before."""
    made = {}
    changed: set[str] = set()
    for turn in turns:
        for action in turn.actions:
            changed.update(action.paths)
            if isinstance(action, Run) and action.commit and action.commit.sha:
                made[action.commit] = changed
                changed = set()
    return made


def likeliest(made: dict[Commit, set[str]], title: str, files: Sequence[str]) -> str:
    """Return the commit of some of these files whose message has most in common with a title, or nothing."""
    wanted = set(terms(title))
    candidates = [commit for commit, changed in made.items() if changed.intersection(files)]
    if not candidates:
        return ""
    return max(candidates, key=lambda commit: len(wanted.intersection(terms(f"{commit.subject} {commit.body}")))).sha
