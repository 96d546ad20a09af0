"""Decides which of a session's events are written up together, as one batch."""

from collections.abc import Iterator, Sequence

from dotmem.events.event import BOUNDARIES, Event
from dotmem.events.spool import LONG_TURN
from dotmem.observe import stated_rules
from dotmem.observe.batch import Batch

MAX_BATCH_EVENTS = 150


def batch_size(waiting: Sequence[str], *, urgent: bool) -> int:
    """Return how many of the waiting events, given by their kinds, make the next batch. Zero means that none is ready.

    A batch ends with a turn. It takes in an unfinished turn only if that has grown long, or if it is `urgent`.
    """
    size = min(len(waiting), MAX_BATCH_EVENTS)
    finished = max((end for end, kind in enumerate(waiting[:size], 1) if kind in BOUNDARIES), default=0)
    if finished and len(waiting) > size:  # Another batch follows, which can start with a whole turn.
        return finished
    if urgent or size - finished >= LONG_TURN:
        return size
    return finished


def can_wait(batch: Batch, waiting: int) -> bool:
    """Return True if a batch should be left to go with the next turn. `waiting` counts all events not written up."""
    if any(event.off_record for event in batch.new):  # Its words are to leave the spool now.
        return False
    if stated_rules.drafts(batch.new, ()):  # Another session, perhaps in another project, may be about to start.
        return False
    return batch.is_trivial() and not batch.closing and waiting < LONG_TURN


def replay(session: Batch) -> Iterator[Batch]:
    """Cut a past session's new events into batches, as the worker would have at the end of each turn."""
    earlier = session.events[: session.start]
    previous = Batch(earlier, len(earlier))
    waiting: list[Event] = []
    turns = _turns(session.new)
    for turn in turns:
        waiting += turn
        is_last = turn is turns[-1]
        while size := batch_size([event.kind for event in waiting], urgent=is_last):
            batch = previous.followed_by(waiting[:size])
            batch.closing = is_last and size == len(waiting)
            if can_wait(batch, len(waiting)):
                break
            yield batch
            previous = batch
            del waiting[:size]


def _turns(events: list[Event]) -> list[list[Event]]:
    turns: list[list[Event]] = []
    for event in events:
        if not turns or turns[-1][-1].kind in BOUNDARIES:
            turns.append([])
        turns[-1].append(event)
    return turns
