"""Finds, in the transcript of a session that is under way, the turns that hooks have just told of."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from dotmem.agents import registry as agents
from dotmem.agents.transcripts import Position, RawTurn
from dotmem.capture.cursor import Cursor
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.importers import places
from dotmem.project import terminals
from dotmem.project.background import reported
from dotmem.project.registry import Project

_FLUSH_TIME = 2.0  # Seconds after a turn's end by which the agent has written its answer to the transcript.
_OF_A_TURN = (kinds.PROMPT, kinds.TOOL, kinds.ANSWER, kinds.ABORT)


class Found(NamedTuple):
    turns: list[RawTurn]  # From the one that was read last, to the last one that the events tell of.
    # The keys of those that hooks never told of. They were copied into a fork, or taken while capture was off.
    unannounced: set[str]
    rewound: list[RawTurn]


def find(project: Project, cursor: Cursor, events: list[Event]) -> Found | None:
    """Return the turns that spooled events belong to, or None if there is no transcript that has them."""
    if cursor.agent not in agents.WITH_TRANSCRIPTS or not os.path.isfile(cursor.transcript):
        return None
    with reported(project, "A transcript could not be read, so hooks' events were used"):
        return _find(project, cursor, events)
    return None


def _find(project: Project, cursor: Cursor, events: list[Event]) -> Found | None:
    ending = events[-1]
    while True:
        turns, rewound = _read(project, cursor, events[0].cwd)
        told = _told_of(turns, events, cursor.turn)
        lacks_answer = ending.kind == kinds.ANSWER and not (told and _has(turns[told[-1]], kinds.ANSWER))
        if not (lacks_answer and 0 <= time.time() - ending.time < _FLUSH_TIME):
            break
        time.sleep(0.2)
    if not told:
        return None
    _add_subagents(turns, told[-1], events)
    if lacks_answer:
        turns[told[-1]].events.append(ending)
    last = max(told[-1], _under_way(turns, ending.offset)) if ending.kind == kinds.END else told[-1]
    turns = turns[: last + 1]
    if terminals.is_shared(project, cursor.session):  # Each terminal's prompt passes over the other's turns.
        rewound = []
        for turn in turns:
            turn.rewound = False
    return Found(turns, _unannounced(turns, told, cursor.turn), rewound)


def _read(project: Project, cursor: Cursor, cwd: str) -> tuple[list[RawTurn], list[RawTurn]]:
    """Return the turns from the cursor's on, and any turn that was rewound."""
    reader = agents.transcript_of(cursor.agent)
    transcript = reader.identify(Path(cursor.transcript))
    if not transcript:
        return [], []
    transcript = transcript._replace(cwd=transcript.cwd or cwd)
    position = Position(*cursor.position)
    reading = reader.read(transcript, position)
    was_rewritten = not (reading.turns and reading.turns[0].key == cursor.turn)
    if position.offset and (was_rewritten or reading.rewinds_past_start):
        reading = reader.read(transcript, Position())
    keys = [turn.key for turn in reading.turns]
    turns = reading.turns[keys.index(cursor.turn) :] if cursor.turn in keys else reading.turns
    folder = places.own_folder(project, transcript.cwd) or project.root
    places.set_folders(project, folder, [event for turn in turns for event in turn.events])
    return turns, [turn for turn in reading.turns if turn.rewound]


def _told_of(turns: list[RawTurn], events: list[Event], last_read: str) -> range:
    """Return the indexes of the turns during which the hooks ran.

    A turn is known by its id, or else by how long the transcript was at the time. A prompt's hook may run before or
    after its row is written, so where a later event tells which turn is the last, that counts.
    """
    first_new = 1 if turns and turns[0].key == last_read else 0
    lowest = 0
    places_found: list[int] = []
    for event in events:
        if event.subagent or event.kind not in _OF_A_TURN:
            continue
        with_id = [at for at, turn in enumerate(turns) if event.turn and turn.hook_id == event.turn]
        current = _under_way(turns, event.offset)
        if event.kind == kinds.PROMPT:
            lowest = min(first_new, *with_id) if with_id else first_new
            following = current + 1 if current + 1 < len(turns) else current
            place = with_id[-1] if with_id else max(following, first_new)
        elif with_id and (current < with_id[-1] or turns[current].hook_id):
            place = with_id[-1]
        else:
            place = current
        if lowest <= place < len(turns):
            places_found.append(place)
    if places_found:
        return range(min(places_found), places_found[-1] + 1)
    starts_or_ends_one = any(event.kind in (kinds.PROMPT, kinds.ANSWER) for event in events)
    return range(0 if starts_or_ends_one else first_new)


def _under_way(turns: list[RawTurn], offset: int) -> int:
    """Return the index of the last turn that had begun when the transcript had this length, or -1."""
    return max((at for at, turn in enumerate(turns) if turn.start < offset), default=-1)


def _add_subagents(turns: list[RawTurn], last: int, events: list[Event]) -> None:
    """Add what hooks told of subagents and the transcript does not, since it may keep them in files of their own."""
    known = {(event.kind, event.subagent) for turn in turns for event in turn.events}
    turns[last].events += [event for event in events if event.subagent and (event.kind, event.subagent) not in known]


def _unannounced(turns: list[RawTurn], told: range, last_read: str) -> set[str]:
    """Return the keys of the turns that are not to be kept.

    No hook fires for a turn in which the agent has no part, such as a command that the person ran. Such a turn is
    kept, unless the next turn is not.
    """
    keys = set()
    is_kept = True
    for at, turn in reversed(list(enumerate(turns))):
        if _has(turn, kinds.PROMPT) or _has(turn, kinds.ANSWER):
            is_kept = at in told
        if not (is_kept or at in told or turn.key == last_read):
            keys.add(turn.key)
    return keys


def _has(turn: RawTurn, kind: str) -> bool:
    return any(event.kind == kind for event in turn.events)
