"""Telling whether work on a branch has landed, also on a clone that never had the branch.

A commit's id says nothing there, and a squash or a rebase changes it anyway. So a note that is written on a branch
keeps checksums of a few lines that the branch added, and any clone can look for those.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence

from dotmem.notes.note import Note
from dotmem.project.registry import Project

BRANCH_LINES = "branch_lines"  # a frontmatter key; each item is a line's checksum, a space, and its file
_KEPT = 5
_MIN_LENGTH = 8  # characters; a shorter line could be in any file


def evidence(project: Project, branch: str, files: Sequence[str]) -> dict[str, list[str]]:
    """Return the frontmatter for a note on some files, or on all that the branch changed. On the trunk it is empty."""
    checkout = project.checkout()
    trunks = checkout.trunks()
    if not (branch and trunks) or checkout.is_trunk(branch):
        return {}
    tip = [] if checkout.head()[0] == branch else [f"refs/heads/{branch}"]
    if tip and not checkout.resolve(tip[0]):  # The branch of a past session is mostly gone.
        return {}
    patch = checkout.git("diff", "--relative", "--no-prefix", "-U0", "--merge-base", trunks[0], *tip, "--", *files[:20])
    added = [(path, line) for path, line in added_lines(patch) if len(line) >= _MIN_LENGTH and path != ".gitignore"]
    longest = sorted(set(added), key=lambda pair: (-len(pair[1]), pair))[:_KEPT]
    return {BRANCH_LINES: [mark_of(path, line) for path, line in longest]} if longest else {}


def marks(note: Note) -> list[str]:
    listed = note.extra.get(BRANCH_LINES)
    return [mark for mark in map(str, listed[:_KEPT]) if mark.isprintable()] if isinstance(listed, list) else []


def mark_of(path: str, line: str) -> str:
    """Return what stands for a line of a file. Spacing is left out, since a formatter may change it."""
    return f"{zlib.crc32(''.join(line.split()).encode(errors='replace')):08x} {path}"


def paths_of(marks: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(mark.partition(" ")[2] for mark in marks))


def added_lines(patch: str) -> Iterator[tuple[str, str]]:
    """Yield the file and the text of each line that a patch without prefixes adds."""
    path = ""
    for line in patch.split("\n")[:50_000]:
        if line.startswith("+++ "):
            path = line[4:].rstrip("\t")
        elif line.startswith("+"):
            yield path, line[1:].strip()
