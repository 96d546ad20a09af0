"""What a commit did to the lines of files, apart from their spacing."""

import codecs
import re
from typing import NamedTuple

from dotmem.project.checkout import Checkout

UNCOMMITTED = ""  # stands for the work tree, in place of a commit's sha
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Line(NamedTuple):
    path: str
    number: int
    text: str


class Hunk(NamedTuple):
    removed: list[Line]
    added: list[Line]


def hunks(checkout: Checkout, parent: str, sha: str, *paths: str) -> list[Hunk]:
    """Return the changes to some files, or to all, that `parent` had already."""
    command = ("diff-index", parent) if sha == UNCOMMITTED else ("diff-tree", "-r", parent, sha)
    patch = checkout.ask(*command, "-U0", "-w", "-M", "--diff-filter=DMR", "--no-prefix", "--", *paths, seconds=60)
    found = []
    old_path = new_path = ""
    rows = (row for row in patch.split("\n") if not row.startswith("\\"))  # as in "\ No newline at end of file"
    for row in rows:
        if row.startswith("--- "):
            old_path, new_path = unquoted(row[4:]), unquoted(next(rows)[4:])
        elif header := _HUNK.match(row):
            old_start, old_count, new_start, new_count = (int(number or 1) for number in header.groups())
            removed = [Line(old_path, old_start + at, next(rows)[1:]) for at in range(old_count)]
            added = [Line(new_path, new_start + at, next(rows)[1:]) for at in range(new_count)]
            found.append(Hunk(removed, added))
    return found


def unquoted(name: str) -> str:
    """Return a path as git printed it without the quotes and escapes that an unusual name gets."""
    name = name.removesuffix("\t")
    if not name.startswith('"'):
        return name
    return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
