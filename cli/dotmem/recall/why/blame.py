"""Follows lines back through git's history, to every commit that changed them.

`git blame` names only the last such commit. So the lines that it replaced are found in its diff, and are blamed in
turn. Paths here start at the top of the checkout.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from dotmem.project import commit_log, diffs
from dotmem.project.checkout import Checkout
from dotmem.project.diffs import UNCOMMITTED, Hunk, Line

MAX_CHANGES = 60
RANGE_BLAMES = 12  # One line's blames share one walk of the history, but each of a range's may take a whole walk.
MAX_REMOVALS = 5
MAX_LOGGED = 300  # commits of a whole file
SECONDS = 120  # for one git command
FEW_LINES = 3  # If a hunk has no more on either side, its new lines replace its old ones, however unlike.
IN_PLACE = 0.4  # the likeness that an earlier version of a line needs in the same hunk
ELSEWHERE = 0.7  # and anywhere else in the commit


class Change(NamedTuple):
    """What one commit did to the lines."""

    sha: str
    path: str
    after: Sequence[Line] = ()
    before: Sequence[Line] = ()
    is_layout: bool = False  # whether it only moved or reformatted them


class _Blamed(NamedTuple):
    sha: str
    time: int
    path: str
    parent: str
    parent_path: str
    lines: list[Line]


def of_lines(checkout: Checkout, lines: list[Line], *, is_committed: bool) -> tuple[list[Change], bool]:
    """Return the changes to some adjacent lines of the work tree, and whether every line was followed to its start."""
    path, numbers = lines[0].path, [line.number for line in lines]
    waiting = _blame(checkout, UNCOMMITTED, path, numbers)
    if not (waiting or is_committed):  # Git does not know the file yet, but its lines may be from one that it does.
        waiting = [_Blamed(UNCOMMITTED, 0, path, "HEAD", path, lines)]
    waiting = [blamed for blamed in waiting if any(_words(line.text) for line in blamed.lines)] or waiting
    changes = _removals(checkout, path, numbers) if waiting else []
    for removal in changes:
        waiting += _blame_before(checkout, f"{removal.sha}^", removal)
    blames_left = RANGE_BLAMES if len(lines) > 1 else MAX_CHANGES
    while waiting and len(changes) < MAX_CHANGES:
        newest = max(waiting, key=lambda blamed: blamed.time)
        same = [blamed for blamed in waiting if (blamed.sha, blamed.path) == (newest.sha, newest.path)]
        waiting = [blamed for blamed in waiting if blamed not in same]
        together = sorted({line for blamed in same for line in blamed.lines})
        changes.append(_change(checkout, newest._replace(lines=together)))
        blames_left -= bool(changes[-1].before)
        if blames_left >= 0:
            waiting += _blame_before(checkout, newest.parent, changes[-1])
            for removal in _undone_removals(checkout, changes[-1], {change.sha for change in changes}):
                changes.append(removal)
                waiting += _blame_before(checkout, f"{removal.sha}^", removal)
    return changes, blames_left >= 0 and not waiting


def of_file(checkout: Checkout, path: str) -> list[Change]:
    """Return the commits that wrote a file's lines, wherever those were then, and the others that changed the file."""
    log = ("log", "--follow", "--name-status", "-z", "--format=%x01%H", f"-{MAX_LOGGED}", "--", path)
    finish_log = checkout.start_git(*log, seconds=SECONDS)
    changes = [Change(blamed.sha, blamed.path, blamed.lines) for blamed in _blame(checkout, UNCOMMITTED, path, ())]
    logged = []
    for record in finish_log().split("\x01")[1:]:
        sha, *names = record.rstrip("\0\n").split("\0")
        if names:
            logged.append(Change(sha, names[-1], is_layout=names[0].strip() == "R100"))
    return logged + changes


def _blame(checkout: Checkout, revision: str, path: str, numbers: Iterable[int]) -> list[_Blamed]:
    """Return the lines, or with no numbers all of the file's, by the commit that last changed each."""
    options = ["--line-porcelain", "-w", "-M", "-C", "--no-textconv", "--no-ignore-revs-file"]
    for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        adjacent = [number for _, number in run]
        options.append(f"-L{adjacent[0]},{adjacent[-1]}")
    output = checkout.ask("blame", *options, *filter(None, [revision]), "--", path, seconds=SECONDS)
    found: dict[tuple[str, str], _Blamed] = {}
    for sha, number, header, text in re.findall(r"(?m)^(\w+) (\d+) .*\n((?:[^\t].*\n)*)\t(.*)", output):
        fields = dict(row.partition(" ")[::2] for row in header.split("\n"))
        name = diffs.unquoted(fields["filename"])
        sha = sha if sha.strip("0") else UNCOMMITTED
        parent, _, parent_name = fields.get("previous", f"{sha}^" if sha else "HEAD").partition(" ")
        blamed = _Blamed(sha, int(fields["committer-time"]), name, parent, diffs.unquoted(parent_name) or name, [])
        found.setdefault((sha, name), blamed).lines.append(Line(name, int(number), text))
    return list(found.values())


def _blame_before(checkout: Checkout, parent: str, change: Change) -> list[_Blamed]:
    found = []
    for path, lines in groupby(change.before, key=lambda line: line.path):
        found += _blame(checkout, parent, path, [line.number for line in lines])
    return found


def _change(checkout: Checkout, blamed: _Blamed) -> Change:
    """Return what a commit made its lines from. One that is new in its place may have come from another file."""
    hunks = diffs.hunks(checkout, blamed.parent, blamed.sha, blamed.parent_path, blamed.path)
    hunk_at = {line.number: hunk for hunk in hunks for line in hunk.added if line.path == blamed.path}
    lines = [line for line in blamed.lines if _words(line.text)] or blamed.lines
    earlier = {line: _in_place(line, hunk_at.get(line.number, Hunk([], []))) for line in lines}
    if not all(earlier.values()):
        removed = [line for hunk in diffs.hunks(checkout, blamed.parent, blamed.sha) for line in hunk.removed]
        with_words = [(line, _words(line.text)) for line in removed]
        moved = {line: _moved_from(line, with_words) for line, found in earlier.items() if not found}
        from_file = Counter(old.path for old in moved.values() if old)
        is_block = len(moved) > FEW_LINES  # One line of a new block, such as `return True`, is elsewhere by chance.
        earlier |= {line: old for line, old in moved.items() if old and (from_file[old.path] > 1 or not is_block)}
    rewrapped = {line.number for hunk in hunks if _is_rewrapped(hunk) for line in hunk.added}
    is_layout = all(old and (new.number in rewrapped or _code([new]) == _code([old])) for new, old in earlier.items())
    before = sorted(set(filter(None, earlier.values())))
    return Change(blamed.sha, blamed.path, lines, before, is_layout)


def _in_place(line: Line, hunk: Hunk) -> Line | None:
    """Return what stood where a line stands now."""
    if not hunk.removed:
        return None
    words = _words(line.text)
    best = max(hunk.removed, key=lambda old: _likeness(words, _words(old.text)))
    if _likeness(words, _words(best.text)) >= IN_PLACE:
        return best
    if len(hunk.added) == len(hunk.removed) <= FEW_LINES:
        return hunk.removed[line.number - hunk.added[0].number]
    is_replacement = len(hunk.added) < len(hunk.removed) <= FEW_LINES
    return best if is_replacement or _is_rewrapped(hunk) else None


def _moved_from(line: Line, removed: list[tuple[Line, set[str]]]) -> Line | None:
    """Return the one removed line that is much like a line. If two are as like it, it is too common to follow."""
    words = _words(line.text)
    alike = sorted((_likeness(words, others), old) for old, others in removed if len(words & others) > 1)
    if not alike or alike[-1][0] < ELSEWHERE or (len(alike) > 1 and alike[-2][0] == alike[-1][0]):
        return None
    return alike[-1][1]


def _removals(checkout: Checkout, path: str, numbers: list[int]) -> list[Change]:
    """Return the commits that only took lines out from among these. Nothing is left of them to blame."""
    if len(numbers) < 2:
        return []
    shifts: Counter[int] = Counter()  # from a line of the work tree to the same one in HEAD
    for hunk in diffs.hunks(checkout, "HEAD", UNCOMMITTED, path):
        shifts[(hunk.added or hunk.removed)[0].number] += len(hunk.removed) - len(hunk.added)
    first, last = (end + sum(by for at, by in shifts.items() if at < end) for end in (numbers[0], numbers[-1]))
    log = checkout.ask("log", f"-L{first},{last}:{path}", "--format=%x01%H", f"-{MAX_LOGGED}", seconds=SECONDS)
    changes: list[Change] = []
    for record in log.split("\x01")[1:]:
        header, _, patch = record.partition("\n@@")
        sha, old_path = header.split()[0], header.partition("\n--- a/")[2].partition("\n")[0]
        rows = patch.split("\n")
        if len(changes) < MAX_REMOVALS and not any(row.startswith("+") for row in rows):
            removed = [
                line for hunk in diffs.hunks(checkout, f"{sha}^", sha, old_path or path) for line in hunk.removed
            ]
            if before := [line for line in removed if f"-{line.text}" in rows and _words(line.text)]:
                changes.append(Change(sha, old_path, before=before))
    return changes


def _undone_removals(checkout: Checkout, change: Change, known: set[str]) -> list[Change]:
    """Return the removals that a revert undid. To git, the lines that it put back are new."""
    if change.before or change.sha == UNCOMMITTED:
        return []
    [commit] = commit_log.read(checkout, [change.sha], with_changes=False)
    removals = []
    for name in commit.reverts:
        sha = checkout.ask("merge-base", name, change.sha, seconds=SECONDS).strip()
        if sha in known or not sha.startswith(name):  # After a rebase, it names a commit outside this history.
            continue
        removed = [line for hunk in diffs.hunks(checkout, f"{sha}^", sha, change.path) for line in hunk.removed]
        before = set()
        for line in change.after:
            same = [(abs(old.number - line.number), old) for old in removed if old.text == line.text]
            if same:
                before.add(min(same)[1])
        if before:
            removals.append(Change(sha, change.path, before=sorted(before)))
    return removals


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _likeness(words: set[str], others: set[str]) -> float:
    return 2 * len(words & others) / (len(words) + len(others) or 1)


def _code(lines: Iterable[Line]) -> str:
    """Return lines without what formatters change: spacing, the kind of quotes, and the mark at the end."""
    return "".join("".join(line.text.replace("'", '"').split()).rstrip(",;") for line in lines)


def _is_rewrapped(hunk: Hunk) -> bool:
    """Return True if a hunk has the same code on more or fewer lines, with the brackets and commas that this takes."""
    old, new = (re.sub(r"[(),\\]", "", _code(lines)) for lines in hunk)
    return len(hunk.removed) != len(hunk.added) and old == new
