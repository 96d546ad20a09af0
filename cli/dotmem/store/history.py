"""Reading a store's git history."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dotmem import folders
from dotmem.notes.format import id_of
from dotmem.store import layout
from dotmem.store.git import Delta, Git, parse_deltas

ACTION = "Dotmem"  # the trailer on every commit that dotmem makes
AGING = ("summarize", "distill")


class Commit(NamedTuple):
    sha: str
    date: str
    author: str
    message: str
    deltas: list[Delta]

    @property
    def action(self) -> str:
        found = re.findall(rf"^{ACTION}: (\S+)$", self.message, re.MULTILINE)
        return found[-1] if found else ""


def log(git: Git, *options: str, paths: Sequence[str] = ()) -> list[Commit]:
    """Commits, newest first, with the files that each changed. A merge has no files of its own."""
    form = ["--format=%x00%H%x00%aI%x00%an%x00%B", "--raw", "-z", "--no-abbrev", "--full-history"]
    fields = git.text("log", *form, *options, "--", *paths).split("\0")
    commits, at = [], 1
    while at + 3 < len(fields):
        end = at + 4
        while end < len(fields) and fields[end].lstrip("\n").startswith(":"):
            end += 2
        sha, date, author, message = fields[at : at + 4]
        commits.append(Commit(sha, date, author, message.strip(), parse_deltas(fields[at + 4 : end])))
        at = end + 1
    return commits


def removed_versions(git: Git, tips: Sequence[str] = ("HEAD",), folder: str = "") -> Iterator[tuple[str, bytes]]:
    """Each file that was removed, as it was then, newest first."""
    commits = log(git, *tips, "--diff-filter=D", paths=[folder] if folder else [])
    deltas = [delta for commit in commits for delta in commit.deltas]
    for delta, data in zip(deltas, git.blobs([delta.old for delta in deltas]), strict=True):
        if data is not None:
            yield delta.path, data


def first_dates(git: Git, paths: set[str], tips: Sequence[str]) -> dict[str, str]:
    """When each path was first committed."""
    commits = log(git, *tips, "--diff-filter=A", paths=sorted(paths) if len(paths) < 100 else ())
    return {delta.path: commit.date for commit in commits for delta in commit.deltas if delta.path in paths}


@dataclass
class RemovedNotes:
    """The ids of notes whose file has ever left the store. Some have since come back, or only moved."""

    aged: set[str]
    removed: set[str]

    def __contains__(self, note_id: object) -> bool:
        return note_id in self.aged or note_id in self.removed


def removed_notes(git: Git, cache: str) -> RemovedNotes:
    """Read from history, so that a plain `git rm` or `git revert` counts. Only new commits are read each time."""
    state = folders.read_state(path := os.path.join(cache, "departures.json"))
    head, known = git.resolve("HEAD"), state.get("head", "")
    if not (known and git.is_ancestor(known, head)):
        state, known = {}, ""
    result = RemovedNotes(set(state.get("aged", ())), set(state.get("removed", ())))
    if head != known:
        span = [head, f"^{known}"] if known else [head]
        for commit in [*log(git, *span, "--diff-filter=D"), *_reverted_additions(git, span)]:
            notes = [delta for delta in commit.deltas if layout.is_note_path(delta.path)]
            contents = git.blobs([delta.old or delta.new for delta in notes])
            ids = (id_of(data or b"", delta.path) for delta, data in zip(notes, contents, strict=True))
            (result.aged if commit.action in AGING else result.removed).update(ids)
        folders.write_state(path, {"head": head, "aged": list(result.aged), "removed": list(result.removed)})
    return result


def _reverted_additions(git: Git, span: list[str]) -> list[Commit]:
    """A revert cannot delete the file of a note that has aged since, but it means to."""
    messages = git.text("log", "--format=%B", "--grep=^This reverts commit ", *span, "--")
    shas = [sha for sha in re.findall(r"(?m)^This reverts commit ([0-9a-f]{40,64})", messages) if git.resolve(sha)]
    commits = log(git, "--no-walk", "--diff-filter=A", *shas) if shas else []
    return [commit for commit in commits if commit.action in ("import", "observe", "save")]
