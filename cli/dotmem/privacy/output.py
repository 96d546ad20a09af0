"""Takes out what programs print from secret files, where they say which file it came from."""

import re
from collections.abc import Callable
from functools import cache

from dotmem.privacy.redactor import Redactor

DROPPED = "[contents of a secret file left out]"

# A line that starts one file's part of the output, and names the file.
_DIFF = r"diff (?:--git|--cc|--combined|-\w+) (.+)|(?:---|\+\+\+) ([^\t]+)(?:\t.*)?$"
_BANNER = r"==> (.+) <==$|\*\*\* (?:Add|Update|Delete) File: (.+)|(?:File:|={3,}|-{3,}) (\S+)(?: [=-]{3,})?$"
_HUNK = r"[-+ @\\]|$|index |(?:new|deleted|old) (?:file )?mode |(?:dis)?similarity |(?:rename|copy) (?:from|to) "
# grep puts `path:` or `path:12:` before a match, and `path-12-` or `path-` before its context; git adds `revision:`.
_PREFIX_END = r":|-\d+-|-(?=\w+ ?=)"
_NUMBERED = r"\d+[:-]|\s*Line \d+: |L\d+: "  # under a path on a line of its own


def drop_secret_files(redactor: Redactor, text: str) -> str:
    """For the output of `grep -r`, `rg`, `diff`, `git diff`, `git show`, `head` and their like."""
    return split_secret_files(redactor.is_secret_file, text)[0]


def split_secret_files(is_secret_file: Callable[[str], bool], text: str) -> tuple[str, str]:
    """What is kept, and what is dropped."""
    is_secret = cache(is_secret_file)
    kept: list[str] = []
    dropped: list[str] = []
    inside = ""  # a pattern for the lines that still belong to a secret file
    lines = text.split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if not (inside == _HUNK and line.startswith(("--- ", "+++ "))) and (header := _header(line, following)):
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
    """The paths that `line` announces, and a pattern for the lines that belong to them."""
    if match := re.match(_BANNER, line):
        return [match[match.lastindex or 0]], r"(?!\*\*\* End Patch)"
    if match := re.match(_DIFF, line):
        paths = [re.sub(r"^[ab]/", "", word.strip('"')) for word in (match[1] or match[2]).split()]
        return paths, _HUNK if line.startswith(("-", "+", "diff --")) else rf"{_HUNK}|[<>\d]"
    if re.fullmatch(r"\S{1,500}", line) and re.match(_NUMBERED, following) and not re.match(_NUMBERED, line):
        return [line.removesuffix(":")], rf"{_NUMBERED}|--$"
    return None


def _secret_prefix(line: str, is_secret: Callable[[str], bool]) -> int:
    """Where the name of a secret file ends at the start of `line`, or 0."""
    start = 0
    for match in list(re.finditer(_PREFIX_END, line[:300]))[:3]:
        path = line[start : match.start()]
        is_path = " " not in path or "/" in path.rpartition(" ")[2]
        # A word follows the colon and one space in a message or in code: `.env: no such file`, `self.key: str`.
        if is_path and re.match(r"\S|\t|  ", line[match.end() :]) and is_secret(path):
            return match.end()
        start = match.end() if match.group() == ":" else start
    return 0
