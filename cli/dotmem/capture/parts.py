"""Makes the parts of a conversation from a labelled and redacted turn, and says whose words each holds."""

from collections.abc import Iterator, Sequence

from dotmem.capture.actions import actions
from dotmem.capture.local_paths import localized
from dotmem.events import event as kinds
from dotmem.events import siblings, wrappers
from dotmem.events.event import Event
from dotmem.notes import dates, turn
from dotmem.notes.actions import render
from dotmem.notes.note import derived_id
from dotmem.notes.turn import Part
from dotmem.project.registry import Project

_MAX_INSTRUCTIONS = 600  # A skill or an expanded command is a file's text, and may hold what commands printed.


def parts(project: Project, events: Sequence[Event], *, is_routed: bool) -> list[Part]:
    """Return a turn's parts. Its actions make one list, where the last of them was.

    Unless hooks have `is_routed` it already, what the turn did in other projects is left out here.
    """
    if not is_routed:
        events = siblings.share(project, list(events))
    events = [localized(project, event) for event in events if event.part]
    calls: dict[str, list[Event]] = {}
    for event in events:
        if event.kind == kinds.TOOL:
            calls.setdefault(event.part, []).append(event)
    made: list[Part] = []
    for event in events:
        part = Part(event.part, event.speaker or turn.AGENT, dates.iso(event.time), "", event.role, event.branch)
        if event.kind != kinds.TOOL:
            made += _spoken(event, part)
        elif event is calls[event.part][-1]:
            made.append(part._replace(role=turn.ACTIONS, text=render(actions(calls[event.part]))))
    return [part for part in made if part.text.strip()]


def _spoken(event: Event, part: Part) -> Iterator[Part]:
    if event.kind == kinds.REPORT:
        yield part._replace(speaker=turn.OTHER, role=turn.SUBAGENT, text=event.text)
    elif event.role == turn.INSTRUCTIONS:
        yield part._replace(text=_opening(event.text))
    elif event.role in ("", turn.MEANWHILE) and (event.is_by_person or event.speaker == turn.OTHER):
        for piece in _pieces(event, part):
            yield _attributed(event, piece)
    else:
        yield _attributed(event, part._replace(text=event.text))


def _pieces(event: Event, part: Part) -> Iterator[Part]:
    """Yield a part for each piece of a message. The first of the sender's own words keeps the message's id."""
    pieces = wrappers.split(event.text)
    main = next((number for number, piece in enumerate(pieces) if piece.speaker == turn.PERSON), 0)
    for number, piece in enumerate(pieces):
        piece_id = part.id if number == main else derived_id(part.id, str(number))
        if piece.speaker == turn.PERSON:
            yield part._replace(
                id=piece_id, speaker=event.speaker or turn.PERSON, role=piece.role or event.role, text=piece.text
            )
        else:
            yield part._replace(id=piece_id, speaker=piece.speaker, role=piece.role, text=piece.text)


def _attributed(event: Event, part: Part) -> Part:
    """Return the part as a script's, if a program runs the session in the person's place."""
    if event.scripted and part.is_own_words:
        return part._replace(speaker=turn.OTHER, role=part.role or turn.SCRIPT)
    return part


def _opening(text: str) -> str:
    """Return the first lines of a long text, and none of its blocks of code or output."""
    kept = text.partition("```")[0]
    if len(kept) > _MAX_INSTRUCTIONS:
        kept = kept[:_MAX_INSTRUCTIONS].rpartition("\n")[0] or kept[:_MAX_INSTRUCTIONS]
    return text if kept == text else f"{kept.rstrip()}\n\n[…]"
