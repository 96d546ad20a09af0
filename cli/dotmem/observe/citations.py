"""Chooses the parts of the conversation that a note rests on, so that forgetting one can find the other."""

from collections.abc import Iterable, Sequence

from dotmem.cache.index.terms import terms
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.observe.batch import Batch, Draft

_MAX_PARTS = 6  # for one observation


def of_session(events: Iterable[Event], earlier: Sequence[str] = ()) -> list[str]:
    """Return the parts that a session's note rests on, once these events are written up in it too."""
    cited = [event.part for event in events if event.part and (event.text or event.paths)]
    return list(dict.fromkeys([*earlier, *cited]))


def of_observation(batch: Batch, draft: Draft) -> list[str]:
    """Return the parts of the new turn that has most in common with a draft, and of another that adds to it.

    An observer does not say what it drew on. The other turn may be the one that asked for the work, or did its edits.
    """
    if not any(event.part for event in batch.events):
        return []
    turns: list[list[Event]] = []
    first_new = 0
    for at, event in enumerate(batch.events):
        if not turns or event.kind == kinds.PROMPT:
            turns.append([])
        turns[-1].append(event)
        if at == batch.start:
            first_new = len(turns) - 1

    wanted = set(terms(" ".join([draft.title, draft.body, *draft.files])))
    shared = [wanted & _terms_of(turn) for turn in turns]
    best = max(reversed(range(first_new, len(turns))), key=lambda at: len(shared[at]))
    other = max(reversed(range(len(turns))), key=lambda at: len(shared[at] - shared[best]))
    chosen = turns[best] + (turns[other] if len(shared[other] - shared[best]) >= 3 else [])
    chosen.sort(key=lambda event: event.kind == kinds.REPORT)  # These are the first to go if there are too many.
    return of_session(chosen)[:_MAX_PARTS]


def _terms_of(turn: list[Event]) -> set[str]:
    texts = []
    for event in turn:
        if event.part:
            texts += event.paths if event.action == kinds.EDIT else [event.text[:8000], event.output]
    return set(terms(" ".join(texts)))
