"""Finishing what plain git did to the handbook.

Git merges a chapter by keeping both sides' rows. That is never a conflict, but it may repeat a heading, bring back a
retired line, or leave a reverted one. So dotmem merges the same commits again, by lines. A merge driver would
avoid that, but it would be a command in the store's settings.
"""

from collections.abc import Iterator

from dotmem.notes import chapter_merge
from dotmem.notes.chapter import Chapter
from dotmem.store import chapters, history, layout
from dotmem.store.git import Commit, Git
from dotmem.store.merge import text_merger


def merged_again(git: Git, now: dict[str, Chapter], commits: list[Commit]) -> dict[str, Chapter]:
    """Return the chapters as they would be now if dotmem had made the merges and the reverts among some commits."""
    for commit in reversed(commits):
        for base, *sides in _sides(git, commit):
            changed = [{delta.path for delta in git.diff(base, tip)} for tip in sides]
            changed = [set(filter(layout.is_chapter_path, paths)) for paths in changed]
            if not all(changed):
                continue
            paths = set().union(*changed)
            was, ours, theirs, made = (chapters.at(git, each, paths) for each in (base, *sides, commit.sha))
            proper = chapter_merge.merge(was, ours, theirs, text_merger(git))
            if _texts(proper) <= _texts(made):  # Or else a person has settled a conflict.
                touched = {path: now[path] for path in paths if path in now}
                others = {path: now[path] for path in now if path not in paths}
                now = others | chapter_merge.merge(made, touched, proper, text_merger(git))
    return now


def _sides(git: Git, commit: Commit) -> Iterator[tuple[str, str, str]]:
    """Yield the base and the two sides, if plain git made a commit by merging. A revert is a merge too."""
    if commit.action or not commit.parents:
        return
    if len(commit.parents) == 2:
        yield git.ask("merge-base", *commit.parents), commit.parents[0], commit.parents[1]
    for reverted in history.reverted(git, [commit]):
        if len(reverted.parents) == 1:
            yield reverted.sha, commit.parents[0], reverted.parents[0]


def _texts(handbook: dict[str, Chapter]) -> set[str]:
    return {line.text for chapter in handbook.values() for line in chapter.lines}
