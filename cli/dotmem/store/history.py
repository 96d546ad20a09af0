"""Reading a store's git history."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dotmem import folders
from dotmem.notes.format import id_of
from dotmem.store import layout
from dotmem.store.git import CommitInfo, Delta, Git

ACTION = "Dotmem"  # the trailer on every commit that dotmem makes
AGING = ("summarize", "distill", "age")  # the actions that take files out of the work tree, but not out of memory


class Commit(NamedTuple):
    sha: str
    date: str
    author: str
    message: str
    deltas: list[Delta]

    @property
    def action(self) -> str:
        """Return what dotmem did in this commit, or nothing if plain git made it.

        GitPython's `Commit.trailers_list` is not used, because it starts a process for each commit.
        """
        found = re.findall(rf"^{ACTION}: (\S+)$", self.message, re.MULTILINE)
        return found[-1] if found else ""


def log(git: Git, *options: str, paths: Sequence[str] = ()) -> list[Commit]:
    """Return commits, newest first, with the files that each changed. A merge has no files unless `-m` is given."""
    changes = git.changes(*options, paths=paths)
    infos = git.commits([sha for sha, _ in changes])
    commits = []
    for (sha, deltas), info in zip(changes, infos, strict=True):
        commits.append(Commit(sha, info.date, info.author, info.message, deltas))
    return commits


def removed_versions(git: Git, tips: Sequence[str] = ("HEAD",), folder: str = "") -> Iterator[tuple[str, bytes]]:
    """Yield the path and last content of each file that was removed, newest first."""
    removals: list[Delta] = []
    for _, deltas in git.changes(*tips, "--diff-filter=D", paths=[folder] if folder else []):
        removals += deltas
    for delta, data in zip(removals, git.blobs([delta.old for delta in removals]), strict=True):
        if data is not None:
            yield delta.path, data


def first_commits(git: Git, paths: set[str], tips: Sequence[str]) -> dict[str, CommitInfo]:
    """Return the commit that first added each path."""
    named = sorted(paths) if len(paths) < 100 else []  # with more, git is faster when it lists every file
    shas = {}
    for sha, deltas in git.changes(*tips, "--diff-filter=A", paths=named):
        for delta in deltas:
            if delta.path in paths:
                shas[delta.path] = sha
    distinct = list(set(shas.values()))
    infos = dict(zip(distinct, git.commits(distinct), strict=True))
    return {path: infos[sha] for path, sha in shas.items()}


@dataclass
class RemovedNotes:
    """The ids of notes whose file has ever left the store. Some have since come back, or only moved."""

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
    head, known = git.resolve("HEAD"), state.get("head", "")
    if not (known and git.is_ancestor(known, head)):
        state, known = {}, ""
    result = RemovedNotes(set(state.get("aged", ())), set(state.get("removed", ())))
    if head == known:
        return result
    span = [head, f"^{known}"] if known else [head]
    removals: list[tuple[Delta, bool]] = []  # each with whether aging made it
    for commit in [*log(git, *span, "--diff-filter=D"), *_reverted_additions(git, span)]:
        by_aging = commit.action in AGING
        removals += [(delta, by_aging) for delta in commit.deltas if layout.is_note_path(delta.path)]
    contents = git.blobs([delta.old or delta.new for delta, _ in removals])
    for (delta, by_aging), data in zip(removals, contents, strict=True):
        ids = result.aged if by_aging else result.removed
        ids.add(id_of(data or b"", delta.path))
    folders.write_state(path, {"head": head, "aged": list(result.aged), "removed": list(result.removed)})
    return result


def _reverted_additions(git: Git, span: list[str]) -> list[Commit]:
    """Return the reverted commits that added notes. A revert means to remove a note even if it has aged since."""
    messages = git.text("log", "--format=%B", "--grep=^This reverts commit ", *span, "--")
    reverted = re.findall(r"(?m)^This reverts commit ([0-9a-f]{40,64})", messages)
    shas = [sha for sha in reverted if git.resolve(sha)]
    if not shas:
        return []
    commits = log(git, "--no-walk", "--diff-filter=A", *shas)
    return [commit for commit in commits if commit.action in ("import", "observe", "save")]
