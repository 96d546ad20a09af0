"""Reads what `why` is asked about: a file, some of its lines, or a symbol."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dotmem.errors import InputError, NotFoundError
from dotmem.project import patches
from dotmem.project.registry import Project
from dotmem.project.source import read_source
from dotmem.text import count, decode, one_line

_USAGE = "Give a file, as in cart.py, cart.py:12, cart.py:10-20 or cart.py:total."
_LINES = re.compile(r"L?(\d{1,9})(?:[-,]L?(\d{1,9})|:\d+)?")  # A compiler adds the column.
_SYMBOL = re.compile(r"(?!\d)[\w$]+(?:\.[\w$]+)*")
# Definitions that no keyword marks: a method as in Java or JavaScript, and a field.
_MEMBER = r"\s*(?:[\w<>\[\],*&]+ +)*NAME\s*(?:\(.*\{\s*$|:|=(?!=))"


class Place(NamedTuple):
    path: str  # as notes spell it
    lines: range = range(0)  # counted from 1, and empty for the whole file
    symbol: str = ""
    code: Sequence[str] = ()  # the text of those lines

    def __str__(self) -> str:
        if self.symbol or not self.lines:
            return f"{self.path}:{self.symbol}".removesuffix(":")
        if len(self.lines) == 1:
            return f"{self.path}:{self.lines[0]}"
        return f"{self.path}:{self.lines[0]}-{self.lines[-1]}"


def find(project: Project, target: str, folder: str = "") -> Place:
    """Return the place that a target names. A path may start at `folder` or at the project's own."""
    target = target.strip()
    name, part = target, ""
    if not existing_path(project, target, folder):
        drive, rest = os.path.splitdrive(target)
        name, part = re.split(r"[:#]+|$", rest, maxsplit=1)
        name = drive + name
    if not name:
        raise InputError(_USAGE)
    path = existing_path(project, name, folder) or _deleted(project, name, folder)
    if not path and not part and _SYMBOL.fullmatch(name):
        path, part = _defining_file(project, name), name
    if not path:
        raise NotFoundError(f"This project has no file or symbol `{one_line(name, 200)}`. {_USAGE}")
    if os.path.isdir(os.path.join(project.here, path)):
        raise InputError(f"{path} is a folder. {_USAGE}")
    return _within(project, path, part) if part else Place(path)


def _spellings(project: Project, name: str, folder: str) -> list[str]:
    """Return the project's paths that a name may stand for. A link stands for the file that it leads to."""
    if not name.isprintable():
        raise InputError(_USAGE)
    full = [os.path.realpath(os.path.join(start, name.replace("\\", "/"))) for start in (folder, project.here) if start]
    paths = ["." if path == os.path.realpath(project.here) else project.relative(path) for path in full]
    if not any(paths):
        raise InputError(f"{one_line(name, 200)} is outside this project, which is in {project.here}.")
    return [path for path in paths if path]


def existing_path(project: Project, name: str, folder: str = "") -> str:
    paths = _spellings(project, name, folder)
    return next((path for path in paths if os.path.exists(os.path.join(project.here, path))), "")


def _deleted(project: Project, name: str, folder: str) -> str:
    paths = _spellings(project, name, folder)
    return next((path for path in paths if project.checkout().git("rev-list", "-1", "HEAD", "--", path)), "")


def _within(project: Project, path: str, part: str) -> Place:
    file = Path(project.here, path)
    if not file.is_file():
        raise NotFoundError(f"{path} is gone, so it has no lines. Ask about the whole file.")
    text = decode(file.read_bytes())
    rows = text.removesuffix("\n").split("\n") if text else []
    symbol = ""
    if numbers := _LINES.fullmatch(part):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        if not 1 <= first <= min(last, len(rows)):
            raise InputError(f"{path} has {count(len(rows), 'line')}, so `{part}` names none of them.")
        lines = range(first, min(last, len(rows)) + 1)
    else:
        symbol = part.replace("::", ".").removesuffix("()")
        if not _SYMBOL.fullmatch(symbol):
            raise InputError(f"`{one_line(part, 80)}` is not a line, a range or a name. {_USAGE}")
        lines = _definition(rows, symbol)
        if not lines:
            raise NotFoundError(f"No definition of `{symbol}` was found in {path}. Give its lines, as in {path}:10-20.")
    return Place(path, lines, symbol, rows[lines.start - 1 : lines.stop - 1])


def _sureness(rows: list[str], number: int, name: str) -> int:
    """Return how surely a line defines a name, and 0 if it does not."""
    row = rows[number - 1].rstrip()
    if len(row) > 500:
        return 0
    if name in patches.defined(row):
        return 2
    if row.endswith("("):  # Only the line that closes the brackets tells a signature from a call.
        row += next((each for each in rows[number:] if each.strip() and _indent(each) <= _indent(row)), "")[:500]
    return 1 if re.match(_MEMBER.replace("NAME", re.escape(name)), row) else 0


def _definition(rows: list[str], symbol: str) -> range:
    """Return the lines of a symbol. In Go and C++, a method is outside its type and names that on its first line."""
    outer, _, name = symbol.rpartition(".")
    numbers = [number for number, row in enumerate(rows, 1) if name in row]
    if outer:
        inside = _definition(rows, outer)[1:]
        naming = [number for number in numbers if re.search(rf"\b{re.escape(outer)}\b.*\(", rows[number - 1])]
        numbers = [*(number for number in numbers if number in inside), *naming]
    first = max(numbers, key=lambda number: (_sureness(rows, number, name), -_indent(rows[number - 1])), default=0)
    if not first or not _sureness(rows, first, name):
        return range(0)
    last = first
    for number, row in enumerate(rows[first:], first + 1):
        if not row.strip():
            continue
        if _indent(row) <= _indent(rows[first - 1]):
            is_bracket = re.match(r"\s*(?:[)\]{}]|end\b)", row)
            if not is_bracket or _indent(row) < _indent(rows[first - 1]):
                break
        last = number
    return range(first, last + 1)


def _indent(row: str) -> int:
    return len(row) - len(row.lstrip())


def _defining_file(project: Project, symbol: str) -> str:
    """Return the one file that defines a symbol, or nothing."""
    words = [option for word in symbol.split(".") for option in ("-e", word)]
    found = project.checkout().git("grep", "--untracked", "--no-full-name", "--all-match", "-lzIwF", *words)
    sureness = {}
    for path in filter(None, found.split("\0")):
        rows = read_source(project, path).split("\n")
        if lines := _definition(rows, symbol):
            sureness[path] = _sureness(rows, lines[0], symbol.rpartition(".")[2])
    surest = max(sureness.values(), default=0)
    paths = sorted(path for path in sureness if sureness[path] == surest)
    if len(paths) > 1:
        choices = ", ".join(f"{path}:{symbol}" for path in paths[:5])
        raise InputError(f"{len(paths)} files define `{symbol}`. Name one, such as {choices}.")
    return "".join(paths)
