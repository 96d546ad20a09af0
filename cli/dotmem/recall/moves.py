"""Reads moves from a patch. A move is a rename, or lines that were taken out of one file and put into another."""

from collections import Counter, defaultdict
from typing import NamedTuple

# Options for git. With these indicators, no line of a file can be taken for a header.
PATCH = ("-p", "-U0", "-M", "--relative", "--no-prefix", "--output-indicator-old=<", "--output-indicator-new=>")
_MIN_LENGTH = 12  # characters; a shorter line could be in any file
_MIN_LINES = 4  # Fewer are a move only if they are most of what the file lost.
_MAX_LINES = 200_000  # of one patch


class Move(NamedTuple):
    old: str
    new: str
    is_whole: bool  # The old file is no more, and the new one took its place.


def moves_in(patch: str, untracked: dict[str, str]) -> list[Move]:
    """Return the moves in a patch. `untracked` has the text of new files that the patch does not show."""
    removed: dict[str, set[str]] = defaultdict(set)
    added = defaultdict(set, {path: set(map(str.strip, text.split("\n"))) for path, text in untracked.items()})
    moves, deleted, old, new = [], set(), "", ""
    for line in patch.split("\n", _MAX_LINES)[:_MAX_LINES]:
        if line.startswith("<"):
            removed[old].add(line[1:].strip())
        elif line.startswith(">"):
            added[new].add(line[1:].strip())
        elif line.startswith(("--- ", "rename from ")):
            old = line.removeprefix("--- ").removeprefix("rename from ").rstrip("\t")
        elif line.startswith("rename to "):
            moves.append(Move(old, line.removeprefix("rename to "), is_whole=True))
        elif line == "+++ /dev/null":
            deleted.add(old)
        elif line.startswith("+++ "):
            new = line[4:].rstrip("\t")
    for old, destinations in _destinations(removed, added).items():
        lost = sum(len(line) >= _MIN_LENGTH for line in removed[old])
        for new, count in destinations.items():
            is_most = 2 * count > lost
            if count >= _MIN_LINES or (is_most and (count > 1 or old in deleted)):
                moves.append(Move(old, new, is_whole=is_most and old in deleted))
    return sorted(moves, key=lambda move: (move.is_whole, move))  # Lines leave a file before it is renamed.


def _destinations(removed: dict[str, set[str]], added: dict[str, set[str]]) -> dict[str, Counter[str]]:
    """Count the lines that each file lost to each other. A line that several files lost says nothing."""
    sources = defaultdict(list)
    for path, lines in removed.items():
        for line in lines.difference(added.get(path, ())):
            sources[line].append(path)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for path, lines in added.items():
        for line in lines.difference(removed.get(path, ())):
            if len(line) >= _MIN_LENGTH and len(sources.get(line, ())) == 1:
                counts[sources[line][0]][path] += 1
    return counts
