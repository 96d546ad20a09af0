"""Makes the parts of a conversation from a session's turns, by the same steps for live capture and for an import.

A turn is first labelled, which gives each event its id and its part, then redacted, and then made into parts.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from dotmem.events import event as kinds
from dotmem.events import siblings, wrappers
from dotmem.events.event import Event
from dotmem.events.own import is_own
from dotmem.notes import dates
from dotmem.notes.note import derived_id
from dotmem.notes.turn import ACTIONS, Part
from dotmem.observe import action_lines, shell
from dotmem.observe.batch import localized
from dotmem.observe.redaction import redact_events
from dotmem.privacy.redactor import Redactor
from dotmem.privacy.seen_secrets import SeenSecrets
from dotmem.project.registry import Project

_WORDS = (kinds.PROMPT, kinds.SAID, kinds.REPORT, kinds.ANSWER)
_MAX_INSTRUCTIONS = 600  # A skill or an expanded command is a file's text, and may hold what commands printed.


def labelled(turn: Sequence[Event], key: str, earlier: Collection[str] = ()) -> list[Event]:
    """Return a turn's events with their ids, and with the id of the part that each goes into, if it goes into one.

    `key` names the turn. `earlier` holds the ids of those of its events that came before these.
    """
    events = [each for event in turn for each in _with_its_words(event)]
    # The answer to one of dotmem's commands is memory, told again. A bare `/model` or `/clear` says nothing.
    is_kept = not any(event.kind == kinds.PROMPT and is_own(event) for event in events)
    is_kept = is_kept and not all(_is_bare_command(event) or not event.text for event in events)
    taken = set(earlier)
    counts: Counter[tuple[str, ...]] = Counter()  # How many events have had each identity.
    reports: set[str] = set()
    result = []
    for event in events:
        if is_own(event) or shell.uses_memory(event):
            continue
        if event.kind == kinds.REPORT:  # A transcript may tell of one report in several places.
            if event.text.strip() in reports:
                continue
            reports.add(event.text.strip())
        identity = _identity(event, key)
        while (event_id := derived_id(*identity, str(counts[identity]))) in taken:
            counts[identity] += 1
        taken.add(event_id)
        part = ""
        if is_kept and event.kind in _WORDS and event.text.strip():
            part = event_id
        elif is_kept and event.kind == kinds.TOOL and action_lines.is_action(event):
            part = derived_id(key, ACTIONS, event.speaker)
        result.append(event.replace(id=event_id, part=part))
    for at, event in enumerate(result):
        if event.kind == kinds.TOOL and event.role and not event.failed:  # It rests on the words that it brought.
            event.part = next((later.part for later in result[at:] if later.is_by_person), "")
    return result


def remaining(turn: Sequence[Event], recorded: Collection[str]) -> list[Event]:
    """Return the events of a labelled turn that are not among the `recorded` ids of events and parts.

    A part never changes. So if some of the turn's actions were recorded, the rest make a part of their own.
    """
    rest = [event for event in turn if event.id not in recorded]
    for at, event in enumerate(rest):
        if _is_listed(event) and event.part in recorded:
            rest[at] = event.replace(part=derived_id(event.part, str(len(recorded))))
    return rest


def part_for(event: Event, turn: Sequence[Event]) -> str:
    """Return the part that a hook's event went into, given its labelled turn."""
    if event.is_by_person:
        alike = [other for other in turn if other.is_by_person and not other.role]
    else:
        alike = [other for other in turn if other.kind == event.kind]
    same = [other for other in alike if other.text.strip() == event.text.strip()]
    if event.kind == kinds.TOOL:
        return next((other.part for other in same if (other.tool, other.failed) == (event.tool, event.failed)), "")
    return next((other.part for other in same or alike), "")


def redacted(
    project: Project, redactor: Redactor, seen: SeenSecrets, turn: Sequence[Event], *, is_routed: bool = False
) -> list[Event]:
    """Return as much of a turn as a project may keep. If it `is_routed`, it has nothing of other projects to lose."""
    events = redact_events(turn, redactor, seen)
    if not is_routed:
        events = siblings.share(project, events)
    return [localized(project, event) for event in events]


def key_without_id(session: str, prompt: str, earlier: list[str]) -> str:
    """Return a key for a turn that the agent gave no id, and add it to the session's `earlier` ones.

    An import can work out the same key, and so finds the parts that were captured without a transcript.
    """
    outline = _outline(wrappers.own_words(prompt))
    number = 0
    while (key := derived_id(session, outline, str(number))) in earlier:
        number += 1
    earlier.append(key)
    return key


def parts(turn: Sequence[Event]) -> list[Part]:
    """Return the parts of a labelled and redacted turn. Its actions make one list, where the last of them was."""
    actions: dict[str, list[Event]] = {}
    for event in turn:
        if _is_listed(event):
            actions.setdefault(event.part, []).append(event)
    made: list[Part] = []
    for event in turn:
        if not event.part:
            continue
        part = Part(event.part, event.speaker or kinds.AGENT, dates.iso(event.time), "", event.role, event.branch)
        if event.kind != kinds.TOOL:
            made += _spoken(event, part)
        elif _is_listed(event) and event is actions[event.part][-1]:
            made.append(part._replace(role=ACTIONS, text=action_lines.render(actions[event.part])))
    return [part for part in made if part.text.strip()]


def _is_listed(event: Event) -> bool:
    """Return True for a tool call that has a line among its turn's actions."""
    return event.kind == kinds.TOOL and bool(event.part) and not event.role


def _spoken(event: Event, part: Part) -> Iterator[Part]:
    if event.kind == kinds.REPORT:
        yield part._replace(speaker=kinds.HOST, role="subagent", text=event.text)
    elif event.role == kinds.INSTRUCTIONS:
        yield part._replace(text=_opening(event.text))
    elif event.role or not (event.is_by_person or event.speaker == kinds.HOST):
        yield part._replace(text=event.text)
    else:
        pieces = wrappers.split(event.text)
        for number, piece in enumerate(pieces):
            is_own_words = piece.speaker == kinds.PERSON
            yield part._replace(
                id=part.id if is_own_words or len(pieces) == 1 else derived_id(part.id, str(number)),
                speaker=(event.speaker or kinds.PERSON) if is_own_words else piece.speaker,
                role=piece.role,
                text=piece.text,
            )


def _opening(text: str) -> str:
    """Return the first lines of a long text, and none of its blocks of code or output."""
    kept = text.partition("```")[0]
    if len(kept) > _MAX_INSTRUCTIONS:
        kept = kept[:_MAX_INSTRUCTIONS].rpartition("\n")[0] or kept[:_MAX_INSTRUCTIONS]
    return text if kept == text else f"{kept.rstrip()}\n\n[…]"


def _with_its_words(event: Event) -> list[Event]:
    """Return an event, followed by what was said in it if it is a tool call that asked the person something."""
    if event.kind != kinds.TOOL or event.failed or not event.role:
        return [event]
    said = event.replace(kind=kinds.SAID, tool="", action="", paths=[], output="")
    if event.role == kinds.APPROVED_PLAN:
        return [event, said.replace(speaker=kinds.PERSON)]
    question = said.replace(speaker=kinds.AGENT, role="question")
    return [event, question, said.replace(speaker=kinds.PERSON, text=event.output)]


def _is_bare_command(event: Event) -> bool:
    return event.is_by_person and bool(re.fullmatch(r"/[\w:-]+", event.text.strip()))


def _identity(event: Event, key: str) -> tuple[str, ...]:
    """Return what an event's id is made from, which is the same whether it comes from a hook or from a transcript."""
    if event.is_by_person:
        return key, kinds.PERSON, _outline(wrappers.own_words(event.text))
    if event.kind == kinds.REPORT:  # It may be told of again in a later turn.
        return event.subagent or key, kinds.REPORT, _outline(event.text)
    if event.kind in _WORDS:
        return key, event.speaker or kinds.AGENT, _outline(event.text)
    return key, event.kind, _outline(event.text)


def _outline(text: str) -> str:
    """Return enough to tell a turn's texts apart. They are not redacted yet, so an id must not confirm a guess."""
    text = text.strip()
    return f"{len(text)} {text[:4]}"
