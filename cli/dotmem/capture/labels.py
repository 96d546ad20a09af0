"""Gives each event of a turn an id, and the part of the conversation that it goes into.

An id is the same however often the turn is read, so nothing is stored twice and nothing forgotten comes back.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from dotmem.capture import actions, shell
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.own import is_own
from dotmem.events.wrappers import outline
from dotmem.notes.note import derived_id
from dotmem.notes.turn import ACTIONS

_WORDS = (kinds.PROMPT, kinds.SAID, kinds.REPORT, kinds.ANSWER)


def hook_turns(events: list[Event]) -> list[list[Event]]:
    """Return events divided at each prompt that starts a turn. One that was queued has the id of the turn under way."""
    turns: list[list[Event]] = []
    for event in events:
        if event.kind == kinds.PROMPT and event.turn and turns and event.turn == turns[-1][0].turn:
            event = event.replace(role=kinds.MEANWHILE)
        elif event.kind == kinds.PROMPT or not turns:
            turns.append([])
        turns[-1].append(event)
    return turns


def labelled(turn: Sequence[Event], key: str, earlier: Collection[str] = ()) -> list[Event]:
    """Return a turn's events with their ids, and with the id of the part that each goes into, if it goes into one.

    `key` names the turn. `earlier` holds the ids of those of its events that came before these.
    """
    events = [each for event in turn for each in _with_its_words(event)]
    # The answer to one of dotmem's commands is memory, told again. A bare `/model` or `/clear` says nothing.
    is_kept = not any(event.kind == kinds.PROMPT and is_own(event) for event in events)
    is_kept = is_kept and not all(_is_bare_command(event) or not (event.text or event.paths) for event in events)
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
        elif is_kept and event.kind == kinds.TOOL and not event.role and actions.is_action(event):
            part = derived_id(key, ACTIONS, event.speaker)
        result.append(event.replace(id=event_id, part=part))
    return result


def remaining(turn: Sequence[Event], recorded: Collection[str]) -> list[Event]:
    """Return the events of a labelled turn that are not among the `recorded` ids of events and parts.

    A part never changes. So if some of the turn's actions were recorded, the rest make a part of their own.
    """
    rest = [event for event in turn if event.id not in recorded]
    for at, event in enumerate(rest):
        if event.kind == kinds.TOOL and event.part in recorded:
            rest[at] = event.replace(part=derived_id(event.part, str(len(recorded))))
    return rest


def key_without_id(session: str, opening: Event, earlier: list[str]) -> str:
    """Return a key for a turn that the agent gave no id, and add it to the session's `earlier` ones.

    An import can work out the same key, and so finds the parts that were captured without a transcript.
    """
    prompt = outline(opening if opening.kind == kinds.PROMPT else Event(kinds.PROMPT))
    number = 0
    while (key := derived_id(session, prompt, str(number))) in earlier:
        number += 1
    earlier.append(key)
    return key


def _with_its_words(event: Event) -> list[Event]:
    """Return an event, followed by what was said in it if it is a tool call that asked the person something."""
    if event.kind != kinds.TOOL or event.failed or not event.role:
        return [event]
    said = event.replace(kind=kinds.SAID, tool="", action="", paths=[], output="", outline="")
    if event.role == kinds.APPROVED_PLAN:
        return [event, said.replace(speaker=kinds.PERSON)]
    question = said.replace(speaker=kinds.AGENT, role="question")
    return [event, question, said.replace(speaker=kinds.PERSON, text=event.output)]


def _is_bare_command(event: Event) -> bool:
    return event.is_by_person and bool(re.fullmatch(r"/[\w:-]+", event.text.strip()))


def _identity(event: Event, key: str) -> tuple[str, ...]:
    """Return what an event's id is made from, which is the same whether it comes from a hook or from a transcript."""
    if event.is_by_person:
        return key, kinds.PERSON, outline(event)
    if event.kind == kinds.REPORT:  # It may be told of again in a later turn.
        return event.subagent or key, kinds.REPORT, outline(event)
    if event.kind in _WORDS:
        return key, event.speaker or kinds.AGENT, outline(event)
    return key, event.kind, outline(event)
