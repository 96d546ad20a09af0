"""One note's git history, as differences that have passed the redactor."""

import difflib
import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from dotmem.notes import dates, format
from dotmem.notes.note import Note
from dotmem.privacy.redactor import Redactor
from dotmem.recall.workspace import Workspace
from dotmem.store import history, layout, lineage
from dotmem.store.eraser import Eraser
from dotmem.store.git import Commit, Delta, Git

MAX_LINES = 2000  # of each version; comparing them is quadratic at worst
_ERASING = ("forget", "purge")


class Line(NamedTuple):
    kind: str  # added, removed, kept or gap
    text: str
    changed: tuple[int, int] = (0, 0)  # the part that differs, where one line replaced another


class Revision(NamedTuple):
    commit: str
    date: str
    author: str
    subject: str
    lines: list[Line]
    withheld: bool  # its text held part of a note that has since been forgotten


def difference(redactor: Redactor, old: bytes, new: bytes) -> list[Line]:
    """Return the lines that differ between two versions.

    Each version is redacted whole: a few lines out of a private span or a key would not be recognised.
    """
    before, after = (redactor.redact(format.to_text(data)).splitlines() for data in (old, new))
    kinds = {"+": "added", "-": "removed", " ": "kept"}
    changes = islice(difflib.unified_diff(before[:MAX_LINES], after[:MAX_LINES], n=2), 3, None)  # past its header
    lines = [Line(kinds[line[0]], line[1:]) if line[0] in kinds else Line("gap", "⋯") for line in changes]
    for pair in re.finditer("(?<!r)ra(?!a)", "".join(line.kind[0] for line in lines)):  # one removed, one added
        lines[pair.start() : pair.end()] = _narrowed(*lines[pair.start() : pair.end()])
    if before[MAX_LINES:] != after[MAX_LINES:]:
        lines.append(Line("gap", f"Past line {MAX_LINES:,}, see git."))
    return lines


def _shared_start(one: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _narrowed(old: Line, new: Line) -> list[Line]:
    start = _shared_start(old.text, new.text)
    tail = _shared_start(old.text[start:][::-1], new.text[start:][::-1])
    return [line._replace(changed=(start, len(line.text) - tail)) for line in (old, new)]


def revisions(workspace: Workspace, note: Note, limit: int) -> list[Revision]:
    """Return a note's revisions, newest first."""
    git, redactor = workspace.git, workspace.redactor()
    changes = list(islice(_changes(git, note.path, limit), limit))
    blobs = git.blobs([blob for _, delta in changes for blob in (delta.old, delta.new) if blob])
    eraser = Eraser(workspace.store.ledger(layout.FORGOTTEN))  # a subject may be such a title
    found, withheld = [], False
    for commit, delta in changes:
        old, new = ((blob and next(blobs)) or b"" for blob in (delta.old, delta.new))
        if not delta.new and (commit.action in _ERASING or format.id_of(old, delta.path) != note.id):
            break  # another note had this path
        withheld = withheld or commit.action in _ERASING
        author, subject = map(redactor.redact, (commit.author, eraser.clean_message(commit.message).partition("\n")[0]))
        lines = [] if withheld else difference(redactor, old, new)
        found.append(Revision(commit.sha, dates.parse(commit.date), author, subject, lines, withheld))
    return found


def _changes(git: Git, path: str, limit: int, start: str = "HEAD") -> Iterator[tuple[Commit, Delta]]:
    """Yield the changes to a file, newest first, also under the names that it had before."""
    commits = git.log(start, "--no-merges", f"--max-count={limit}", paths=[path]) if git.resolve(start) else []
    for commit in commits:
        for delta in commit.deltas:
            if not delta.old and not _is_wholesale(commit) and (former := _moved_from(git, commit, delta)):
                yield commit, delta._replace(old=former.old)
                yield from _changes(git, former.path, limit, f"{commit.sha}^")
                return
            yield commit, delta


def _is_wholesale(commit: Commit) -> bool:
    """Return True for a commit that moves no note, and may list thousands."""
    return commit.action in (*history.AGING, "import")


def _moved_from(git: Git, commit: Commit, added: Delta) -> Delta | None:
    removals = git.log(f"{commit.sha}^!", "--diff-filter=D")
    gone = {delta.path: delta for found in removals for delta in found.deltas}
    for _, version in lineage.read(git, [(added.path, added.new)] if gone else []):
        if former := lineage.Counterparts.removed(git, gone.values()).of(version, version.resembles):
            return gone[former[0]]
    return None
