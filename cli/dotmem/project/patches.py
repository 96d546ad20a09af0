"""What commits did to each file: the lines that came and went, and the symbols that those are in."""

import re
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dotmem.project.checkout import Checkout
from dotmem.project.diffs import unquoted

MAX_LINES = 200  # fingerprints of one commit
_LAYOUT = str.maketrans("", "", " \t\r\"',;()")  # what formatters add and remove
_DEFINITION = (  # It is compiled when it is needed, since hooks load this module.
    r"(?m)^[ \t]*(?:\w+(?:\(\w+\))? +){0,4}?"
    r"(?:def|class|func|fn|fun|function|struct|enum|trait|interface|type|module|impl) +(?:\([^)\n]*\) *|self\.)?(\w+)"
    r"|^(?:export +)?(?:(?:const|let|var|static) +)?(\w+) *(?::[^=\n]+)?=(?!=)"
    r"|^\w[\w:<>*& ]*[ *&:](\w+)\([^;\n]*$"
)
_OPTIONS = ("--no-walk=unsorted", "--root", "--relative", "--no-notes", "--no-prefix", "-U0", "-M", "--submodule=short")


class FileChange(NamedTuple):
    path: str
    added: list[str]
    removed: list[str]
    places: list[str]  # the line that git names above each hunk, which is usually the start of its function

    @property
    def is_layout_only(self) -> bool:
        before, after = "".join(self.removed), "".join(self.added)
        return bool(self.places) and before.translate(_LAYOUT) == after.translate(_LAYOUT)

    @property
    def symbols(self) -> list[str]:
        lines = [line[:200] for line in (*self.places, *self.added[:MAX_LINES], *self.removed[:MAX_LINES])]
        return defined("\n".join(lines))


def defined(code: str) -> list[str]:
    """Return the names of the functions, classes and constants whose definitions begin in some code."""
    return ["".join(names) for names in re.findall(_DEFINITION, code)]


def read(checkout: Checkout, shas: Sequence[str], paths: Sequence[str] = ()) -> dict[str, list[FileChange]]:
    """Return each commit's changes. There are none for a large file, or in a partial clone that lacks the contents."""
    if not shas:
        return {}
    log = checkout.ask("log", *_OPTIONS, "--format=%x00%H", "--patch", *shas, "--", *paths, seconds=300)
    records = (record.partition("\n") for record in f"\n{log}".split("\n\0")[1:])
    return {sha: list(map(_parsed, patch.split("\ndiff --git ")[1:])) for sha, _, patch in records}


def _parsed(patch: str) -> FileChange:
    header, _, hunks = patch.partition("\n@@")
    change = FileChange(unquoted(header.rpartition("\n+++ ")[2]), [], [], [])
    for line in f"@@{hunks}".split("\n") if hunks else ():
        if line.startswith("+"):
            change.added.append(line[1:])
        elif line.startswith("-"):
            change.removed.append(line[1:])
        elif line.startswith("@@"):
            change.places.append(line[2:].partition("@@")[2].strip())
    return change


def fingerprint(line: str) -> str:
    """Return a short name for a line that is the same wherever it moves, and however it is indented."""
    return f"{zlib.crc32(line.translate(_LAYOUT).encode()) & 0xFFFFFF:06x}"


def fingerprints(lines: Iterable[str]) -> tuple[str, ...]:
    """Return those of the first lines that have more than punctuation."""
    found: dict[str, None] = {}
    for line in lines:
        if len(found) == MAX_LINES:
            break
        if any(map(str.isalnum, line)):
            found[fingerprint(line)] = None
    return tuple(found)
