"""Reading a store's git history."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dotmem import folders
from dotmem.notes import chapter
from dotmem.notes.format import id_of
from dotmem.store import chapters, layout
from dotmem.store.git import Commit, Git, Key

AGING = ("summarize", "distill", "age")  # the actions that take files out of the work tree, but not out of memory


def removed_versions(git: Git, tips: Sequence[str] = ("HEAD",), folder: str = "") -> Iterator[tuple[str, bytes]]:
    """Yield the path and last content of each file that was removed, newest first."""
    removals = git.deltas(*tips, "--diff-filter=D", paths=[folder] if folder else [])
    for (path, _), data in git.files(delta.before for delta in removals):
        yield path, data


def first_commits(git: Git, paths: set[str], tips: Sequence[str]) -> dict[str, Commit]:
    """Return the commit that first added each path."""
    named = sorted(paths) if len(paths) < 100 else []  # with more, git is faster when it lists every file
    first = {}
    for commit in git.log(*tips, "--diff-filter=A", paths=named):
        for delta in commit.deltas:
            if delta.path in paths:
                first[delta.path] = commit
    return first


def ever_in_handbook(git: Git) -> set[str]:
    """Return the ids of the lines that any commit has put into a chapter, and of all that those cited."""
    if not git.head():
        return set()
    options = ("--format=", "--patch", "--unified=0", "--text", "--no-color", "--no-textconv", "--full-history")
    rows = git.text("log", *options, "HEAD", "--", layout.HANDBOOK).split("\n")
    return {name for row in rows if row.startswith("+") for name in chapter.ids_in(row)}


@dataclass
class RemovedNotes:
    """The ids of notes whose file has ever left the store, and of lines that a person removed.

    Some have since come back, or only moved.
    """

    aged: set[str]
    removed: set[str]

    def __contains__(self, note_id: object) -> bool:
        return note_id in self.aged or note_id in self.removed


def removed_notes(git: Git, path: str) -> RemovedNotes:
    """Return the notes that have left the store.

    They are read from history, so that a plain `git rm` or `git revert` counts. The file at `path` keeps what was
    read before, so that only new commits are read.
    """
    state = folders.read_state(path)
    head, known = git.head(), state.get("head", "")
    result = RemovedNotes(set(state.get("aged", ())), set(state.get("removed", ())))
    if head == known:
        return result
    commits = git.log("--ignore-missing", head, f"^{known}") if head and known else []
    if not any(known in commit.parents for commit in commits):  # nothing was read before, or history was rewritten
        result = RemovedNotes(set(), set())
        commits = git.log(head) if head else []
    aged: list[Key] = []
    removed: list[Key] = []
    for commit in commits:
        for delta in commit.deltas:
            if not delta.new and (commit.action in chapters.BY_PERSON or not layout.is_chapter_path(delta.path)):
                (aged if commit.action in AGING else removed).append(delta.before)
    undone = reverted(git, commits)
    for commit in undone:  # A revert means to remove a note even if it has aged since.
        if commit.action in ("import", "observe", "save"):
            removed += [delta.after for delta in commit.deltas if not delta.old]
    for ids, keys in ((result.aged, aged), (result.removed, removed)):
        files = git.files(key for key in keys if layout.is_note_path(key[0]))
        ids.update(id_of(data, path) for (path, _), data in files)
    by_people = [commit for commit in commits if commit.action in chapters.BY_PERSON]
    result.removed.update(change.id for change in chapters.changes(git, by_people) if not change.new)
    result.removed.update(change.id for change in chapters.changes(git, undone) if not change.old)
    folders.write_state(path, {"head": head, "aged": list(result.aged), "removed": list(result.removed)})
    return result


def reverted(git: Git, commits: list[Commit]) -> list[Commit]:
    """Return the commits that some commits revert."""
    messages = "\n".join(commit.message for commit in commits)
    shas = [sha for sha in re.findall(r"(?m)^This reverts commit ([0-9a-f]{40,64})", messages) if git.resolve(sha)]
    return git.log("--no-walk", *shas) if shas else []
