"""Finds, in the transcript of a session that is under way, the turns that hooks have just told of."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from dotmem.agents import registry as agents
from dotmem.agents.transcripts import Position, Turn
from dotmem.events import event as kinds
from dotmem.events import wrappers
from dotmem.events.event import Event
from dotmem.importers import places
from dotmem.project.background import reported
from dotmem.project.registry import Project

_FLUSH_TIME = 2.0  # Seconds after a turn's end by which the agent has written its answer to the transcript.


class Found(NamedTuple):
    turns: list[Turn]  # From the one that was read last, to the last one that the events tell of.
    places: list[int]  # For each of the events, the index of its turn.
    # The turns that hooks never told of. They were copied into a fork, or taken while nothing was being recorded.
    unannounced: set[int]


class Cursor(NamedTuple):
    """Where a session's transcript is, and the turn that was read last. Nothing before that is read again."""

    agent: str
    path: str
    turn: str
    position: Position
    is_open: bool  # Whether hooks have yet to tell of that turn's end.


def find(project: Project, cursor: Cursor, events: list[Event]) -> Found | None:
    """Return the turns that spooled events belong to, or None if there is no transcript that has them."""
    if cursor.agent not in agents.WITH_TRANSCRIPTS or not os.path.isfile(cursor.path):
        return None
    with reported(project, "A transcript could not be read, so hooks' events were used"):
        return _find(project, cursor, events)
    return None


def late_answer(project: Project, cursor: Cursor, ending: Event) -> str:
    """Return the answer that ended a turn, for an agent that tells its hooks of none."""
    if ending.role == kinds.IN_PART:  # The whole answer may be about another project too.
        return ""
    reader = agents.transcript_of(cursor.agent) if cursor.agent in agents.WITH_TRANSCRIPTS else None
    if not (reader and cursor.path and getattr(reader, "ANSWERS_LATE", False)):
        return ""
    with reported(project, "A transcript could not be read, so an answer is missing"):
        while True:
            transcript = os.path.isfile(cursor.path) and reader.identify(Path(cursor.path))
            reading = transcript and reader.read(transcript, cursor.position)
            if reading and reading.time >= ending.time:
                said = [event for turn in reading.turns for event in turn.events if event.time <= ending.time]
                return str(said[-1].text) if said and said[-1].kind == kinds.ANSWER else ""
            if not _may_be_flushed_yet(ending):
                break
            time.sleep(0.2)
    return ""


def _may_be_flushed_yet(ending: Event) -> bool:
    return 0 <= time.time() - ending.time < _FLUSH_TIME


def _find(project: Project, cursor: Cursor, events: list[Event]) -> Found | None:
    last = events[-1]
    while True:
        turns = _read(project, cursor, events[0].cwd)
        is_known = bool(turns) and turns[0].key == cursor.turn
        matches = _match(events, turns, is_known)
        announced = {at for at in matches if at is not None}
        if is_known and (announced or _carries_on(cursor, events)):
            announced.add(0)
        final = max(announced, default=0)
        lacks_answer = last.kind == kinds.ANSWER and bool(last.text) and not (announced and _is_answered(turns[final]))
        if not (lacks_answer and _may_be_flushed_yet(last)):
            break
        time.sleep(0.2)
    if not announced:
        return None
    places_found = _places(matches, final)
    _add_subagents(turns, events, places_found)
    if lacks_answer:
        turns[final].events.append(last)
    if last.kind != kinds.END:
        turns = turns[: final + 1]
    return Found(turns, places_found, _unannounced(turns, announced))


def _read(project: Project, cursor: Cursor, cwd: str) -> list[Turn]:
    reader = agents.transcript_of(cursor.agent)
    transcript = reader.identify(Path(cursor.path))
    if not transcript:
        return []
    transcript = transcript._replace(cwd=transcript.cwd or cwd)
    turns: list[Turn] = reader.read(transcript, cursor.position).turns
    if cursor.position.offset and not (turns and turns[0].key == cursor.turn):  # The file was written anew.
        turns = reader.read(transcript, Position()).turns
        keys = [turn.key for turn in turns]
        turns = turns[keys.index(cursor.turn) :] if cursor.turn in keys else turns
    folder = places.own_folder(project, transcript.cwd) or project.root
    places.set_folders(project, folder, [event for turn in turns for event in turn.events])
    return turns


def _carries_on(cursor: Cursor, events: list[Event]) -> bool:
    """Return True if events that match no turn must belong to the one that was read last."""
    if any(event.kind == kinds.PROMPT for event in events):
        return False
    return cursor.is_open or not any(event.kind == kinds.ANSWER for event in events)


def _add_subagents(turns: list[Turn], events: list[Event], places_found: list[int]) -> None:
    """Add what hooks told of subagents and the transcript does not, since it may keep them in files of their own."""
    read = [event for turn in turns for event in turn.events]
    known = {(event.kind, event.subagent) for event in read}
    reports = {event.text.strip() for event in read if event.kind == kinds.REPORT}
    for event, at in zip(events, places_found, strict=True):
        if event.subagent and (event.kind, event.subagent) not in known and event.text.strip() not in reports:
            turns[at].events.append(event)


def _is_answered(turn: Turn) -> bool:
    return any(event.kind == kinds.ANSWER for event in turn.events)


def _match(events: list[Event], turns: list[Turn], is_known: bool) -> list[int | None]:
    """Return the index of each event's turn, where its words or the turn's id show it."""
    words = [{_words(event) for event in turn.events} - {None} for turn in turns]
    matches: list[int | None] = []
    current = 0
    is_taken = is_known  # Whether hooks have told of the current turn already.
    for event in events:
        later = range(current, len(turns))
        by_id = [at for at in later if event.turn and turns[at].hook_id == event.turn]
        by_words = [at for at in later if _words(event) in words[at]]
        if event.kind == kinds.PROMPT and by_id:
            candidates = [at for at in by_id if at in by_words][-1:] or by_id[-1:]
        elif event.kind == kinds.PROMPT:  # The person may say "yes" twice running.
            candidates = [at for at in by_words if at > current or not is_taken] or by_words
        else:
            by_id = [current] if is_taken and current in by_id else by_id[-1:]
            candidates = [at for at in by_words if at >= min(by_id, default=0)] or by_id
        if not candidates or event.subagent or event.kind in (kinds.COMPACT, kinds.END):
            matches.append(None)
            continue
        current, is_taken = candidates[0], True
        matches.append(current)
    return matches


def _words(event: Event) -> tuple[str, str] | None:
    """Return who spoke and what they said, in a form that is the same in a payload and in a transcript."""
    if event.is_by_person:
        return kinds.PERSON, " ".join(wrappers.own_words(event.text).split())
    if event.kind == kinds.ANSWER and event.text:
        return kinds.AGENT, " ".join(event.text.split())
    return None


def _places(matches: list[int | None], final: int) -> list[int]:
    """Return the matches, where an event that had none goes with the one before it."""
    current = next((at for at in matches if at is not None), final)
    filled = []
    for at in matches:
        current = current if at is None else at
        filled.append(current)
    return filled


def _unannounced(turns: list[Turn], announced: set[int]) -> set[int]:
    """Return the turns that are not to be kept.

    No hook fires for a turn in which the agent has no part, such as a command that the person ran. Such a turn is
    kept unless it comes before one that hooks missed.
    """
    missed = [
        at
        for at, turn in enumerate(turns)
        if at not in announced and any(event.kind in (kinds.PROMPT, kinds.ANSWER) for event in turn.events)
    ]
    return set(range(max(missed, default=-1) + 1)) - announced
