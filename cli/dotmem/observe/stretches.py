"""Decides which of a session's batches a model reads together, as one stretch, and divides a long one among calls."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from dotmem.events import event as kinds
from dotmem.notes.turn import ACTIONS, PERSON, Part
from dotmem.observe.batch import Batch
from dotmem.text import tokens

ENOUGH = 12_000  # Tokens of what was said, after which a model reads on without waiting for the session's end.
PER_CALL = 20_000  # Tokens of what was said.
_MIN_REPEATS = 8  # lines in a row
_MAX_EVENTS = 1000  # A stretch ends here too, however little was said.


def grouped(batches: Sequence[Batch], *, is_over: bool) -> Iterator[list[Batch]]:
    """Yield the runs of batches that are due to be read. Unless the session `is_over`, the last few may be left."""
    group: list[Batch] = []
    for batch in batches:
        group.append(batch)
        if batch.closing and batch.events[-1].kind != kinds.COMPACT:
            size = len(group)
        elif batch.closing or _is_enough(group):
            # A turn's words come with its last batch, so the batches of a turn under way have to wait.
            size = max((end for end, each in enumerate(group, 1) if each.parts), default=0)
        else:
            continue
        if size:
            yield group[:size]
            group = group[size:]
    if group and is_over:
        yield group


def _is_enough(group: list[Batch]) -> bool:
    said = sum(_said(part) for batch in group for part in batch.parts)
    return said >= ENOUGH or sum(len(batch.new) for batch in group) >= _MAX_EVENTS


def joined(group: Sequence[Batch]) -> Batch:
    """Return consecutive batches as one."""
    first, last = group[0], group[-1]
    events = [*first.events, *(event for batch in group[1:] for event in batch.new)]
    parts = {part.id: part for batch in group for part in batch.parts}  # After a crash one may be recorded twice.
    return Batch(events, first.start, last.seen_secrets, last.closing, list(parts.values()))


def is_worth_a_model(stretch: Batch) -> bool:
    """Return False for small talk, in which nothing was done and neither side said more than a few words."""
    if any(part.role == ACTIONS for part in stretch.parts):
        return True
    by_person = max((_said(part) for part in stretch.parts if part.speaker == PERSON), default=0)
    return by_person > 6 or sum(map(_said, stretch.parts)) >= 120


def calls(parts: Sequence[Part]) -> list[list[Part]]:
    """Return the parts divided among as few calls as will hold them. None of what was said is left out."""
    divided: list[list[Part]] = [[]]
    size = 0
    for part in parts:
        if part.role == ACTIONS:  # These have an allowance of their own.
            divided[-1].append(part)
            continue
        for piece in _pieces(_without_repeats(part.text)):
            if size + tokens(piece) > PER_CALL:
                divided.append([])
                size = 0
            divided[-1].append(part._replace(text=piece))
            size += tokens(piece)
    return divided


def _pieces(text: str) -> Iterator[str]:
    """Yield a text in pieces that each fit in a call, cut at the end of a line where there is one."""
    while tokens(text) > PER_CALL:
        head = text.encode(errors="replace")[: 4 * PER_CALL].decode(errors="ignore")
        end = head.rfind("\n", len(head) // 2) + 1 or len(head)
        yield text[:end]
        text = text[end:]
    yield text


def _without_repeats(text: str) -> str:
    """Return a message with a count in place of each long run of lines that it has had before, as a pasted log has."""
    seen: set[str] = set()

    def has_been_seen(line: str) -> bool:
        is_repeat = line in seen and "```" not in line  # A fence must stay, to show where a pasted block ends.
        seen.add(line)
        return is_repeat

    kept: list[str] = []
    for is_repeat, group in groupby(text.split("\n"), key=has_been_seen):
        lines = list(group)
        kept += [f"[{len(lines)} repeated lines]"] if is_repeat and len(lines) >= _MIN_REPEATS else lines
    return "\n".join(kept)


def _said(part: Part) -> int:
    """Return how many tokens of a part's words a model is shown."""
    return 0 if part.role == ACTIONS else tokens(_without_repeats(part.text))
