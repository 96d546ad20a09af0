"""Takes out what programs print from secret files, where they say which file it came from."""

import re
from collections.abc import Callable
from functools import cache
from itertools import islice

from dotmem.privacy.redactor import Redactor

DROPPED = "[contents of a secret file left out]"

# A line that starts one file's part of the output, and names the file.
_DIFF = re.compile(r"diff (?:--git|--cc|--combined|-\w+) (.+)|(?:---|\+\+\+) ([^\t]+)(?:\t.*)?$")
_BANNER = re.compile(
    r"==> (.+) <==$"  # head and tail
    r"|\*\*\* (?:Add|Update|Delete) File: (.+)"  # Codex's patches
    r"|(?:File:|={3,}|-{3,}) (\S+)(?: [=-]{3,})?$"  # === .env ===
)
_HUNK = r"[-+ @\\]|$|index |(?:new|deleted|old) (?:file )?mode |(?:dis)?similarity |(?:rename|copy) (?:from|to) "
# grep puts `path:` or `path:12:` before a match, and `path-12-` or `path-` before its context; git adds `revision:`.
_PREFIX_END = re.compile(r":|-\d+-|-(?=\w+ ?=)")
_NUMBERED = r"\d+[:-]|\s*Line \d+: |L\d+: "  # under a path on a line of its own


def drop_secret_files(redactor: Redactor, text: str) -> str:
    """Return the output of `grep -r`, `diff`, `git show`, `head` or their like, less what came from secret files."""
    return split_secret_files(redactor.is_secret_file, text)[0]


def split_secret_files(is_secret_file: Callable[[str], bool], text: str) -> tuple[str, str]:
    """Return the lines that are kept, and those that came from secret files."""
    if not text:
        return "", ""
    is_secret = cache(is_secret_file)
    kept: list[str] = []
    dropped: list[str] = []
    inside = ""  # a pattern for the lines that still belong to a secret file
    lines = text.split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        is_changed_line = inside == _HUNK and line.startswith(("--- ", "+++ "))
        header = None if is_changed_line else _header(line, following)
        if header:
            paths, extent = header
            inside = extent if any(map(is_secret, paths)) else ""
            kept += [line, DROPPED] if inside else [line]
        elif inside and re.match(inside, line):
            dropped.append(line)
        else:
            inside = ""
            if end := _secret_prefix(line, is_secret):
                dropped.append(line[end:])
                line = f"{line[:end]} {DROPPED}"
            kept.append(line)
    return "\n".join(kept), "\n".join(dropped)


def _header(line: str, following: str) -> tuple[list[str], str] | None:
    """Return the paths that `line` announces, and a pattern for the lines that belong to them."""
    if match := _BANNER.match(line):
        return [match[match.lastindex or 0]], r"(?!\*\*\* End Patch)"
    if match := _DIFF.match(line):
        paths = [re.sub(r"^[ab]/", "", word.strip('"')) for word in (match[1] or match[2]).split()]
        return paths, _HUNK if line.startswith(("-", "+", "diff --")) else rf"{_HUNK}|[<>\d]"
    is_one_word = 0 < len(line) <= 500 and " " not in line
    if is_one_word and re.match(_NUMBERED, following) and not re.match(_NUMBERED, line):
        return [line.removesuffix(":")], rf"{_NUMBERED}|--$"
    return None


def _secret_prefix(line: str, is_secret: Callable[[str], bool]) -> int:
    """Return where the name of a secret file ends at the start of `line`, or 0."""
    if ":" not in line and "-" not in line:
        return 0
    start = 0
    for match in islice(_PREFIX_END.finditer(line, 0, 300), 3):
        path = line[start : match.start()]
        is_path = " " not in path or "/" in path.rpartition(" ")[2]
        # A word follows the colon and one space in a message or in code: `.env: no such file`, `self.key: str`.
        if is_path and re.match(r"\S|\t|  ", line[match.end() :]) and is_secret(path):
            return match.end()
        start = match.end() if match.group() == ":" else start
    return 0
