"""What the readers of all agents' transcripts share."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.lengths import bounded
from dotmem.events.payload import string, table

Row = dict[str, Any]  # One line of a transcript, or one block of a message.
MAX_HEADER_LINES = 200  # A conversation begins within this many lines.
COMPRESSED = ".zst"  # the suffix that Codex gives its older transcripts
_LAST_TIME = 253402300799  # The end of the year 9999.


class Transcript(NamedTuple):
    """A transcript file, and what its first lines say about the session."""

    path: Path
    session: str
    cwd: str
    began: float
    of_subagent: bool = False
    created: float = 0  # When the file was started. A fork has the same `began` as its parent, but is younger.
    branch: str = ""
    scripted: bool = False  # A program runs the session.
    with_subagents: bool = True  # whether to read their files too, if they have any


class Position(NamedTuple):
    """The start of a turn, from which a transcript can be read without what came before."""

    offset: int = 0  # in bytes
    time: float = 0  # When the turn before it ended.


@dataclass
class RawTurn:
    """A request, and all that followed until the next one, as the transcript has it."""

    key: str  # The agent's own id for it, which stays the same in a fork.
    position: Position
    events: list[Event] = field(default_factory=list)
    hook_id: str = ""  # The id that hooks were told for it, if any. In a fork, the copied turns have the next one's.
    start: int = 0  # the offset of its first row
    rewound: bool = False  # The person went back to before it, and carried on from there.

    @property
    def end(self) -> float:
        """When the agent stopped working on it."""
        endings = [event for event in self.events if event.kind in kinds.BOUNDARIES]
        return (endings or self.events)[-1].time


class Reading:
    """The turns that have been read from a transcript so far."""

    def __init__(self, agent: str, transcript: Transcript, start: Position) -> None:
        self.turns: list[RawTurn] = []
        self.damaged = 0  # The number of lines that were not JSON.
        self.rewinds_past_start = False  # To tell which turns were rewound, the transcript must be read from its top.
        self.time = 0.0  # This and the next three are given to each event that is added.
        self.cwd = transcript.cwd
        self.branch = transcript.branch
        self.scripted = transcript.scripted
        self._agent = agent
        self._session = transcript.session
        self._next = RawTurn("", start, start=start.offset)  # It joins `turns` with its first event.
        self._row_offset = start.offset
        self._likely_answer: Event | None = None

    def rows(self, path: Path, offset: int = 0) -> Iterator[Row]:
        for row_offset, row in _lines(path, offset):
            self._row_offset = row_offset
            if row is None:
                self.damaged += 1
            else:
                yield row

    def open_turn(self, key: str, *, hook_id: str = "") -> None:
        """Start a turn at the current row."""
        position = Position(self._row_offset, self.turns[-1].end) if self.turns else self._next.position
        self._next = RawTurn(key or str(self.time), position, hook_id=hook_id, start=self._row_offset)
        self._likely_answer = None

    def rewind(self, number: int) -> None:
        """Mark the last few of the turns that still count as rewound."""
        counting = [turn for turn in self.turns if not turn.rewound]
        self.rewinds_past_start |= number > len(counting)
        for turn in counting[max(0, len(counting) - number) :]:
            turn.rewound = True

    def rewind_from(self, key: str) -> None:
        """Mark a turn as rewound, and all that came after it."""
        keys = [turn.key for turn in self.turns if not turn.rewound]
        if key in keys:
            self.rewind(len(keys) - keys.index(key))
        else:
            self.rewinds_past_start = True

    def add(self, event: Event) -> Event:
        if not self._next.events:
            self._next.key = self._next.key or str(self.time)
            self.turns.append(self._next)
        event = event.replace(
            text=bounded(event.text),
            output=bounded(event.output),
            agent=self._agent,
            session=self._session,
            cwd=event.cwd or self.cwd,
            branch=self.branch,
            time=self.time,
            scripted=self.scripted,
        )
        self._next.events.append(event)
        return event

    def say(self, speaker: str, text: str, role: str = "") -> None:
        if text.strip():
            self.add(Event(kinds.SAID, speaker=speaker, role=role, text=text))

    def agent_says(self, text: str, *, final: bool | None = None) -> None:
        """Add the agent's words. If the transcript does not say whether they are `final`, they are until it goes on."""
        if not text.strip():
            return
        self.agent_goes_on()
        if final is False:
            self.say(kinds.AGENT, text)
            return
        answer = self.add(Event(kinds.ANSWER, text=text))
        if final is None:
            self._likely_answer = answer

    def agent_goes_on(self) -> None:
        """Note that the agent's last words did not end the turn."""
        if self._likely_answer:
            self._likely_answer.kind = kinds.SAID
            self._likely_answer.speaker = kinds.AGENT
            self._likely_answer = None


def first_rows(path: Path) -> Iterator[Row]:
    """Yield the rows in which a transcript must say what it is."""
    for number, (_, row) in enumerate(_lines(path, 0)):
        if number >= MAX_HEADER_LINES:
            return
        if row is not None:
            yield row


def _lines(path: Path, offset: int) -> Iterator[tuple[int, Row | None]]:
    """Yield each line's offset and its object, or None if it is damaged. A file can be too large to read at once."""
    for line in _unpacked(path, offset) if path.suffix == COMPRESSED else _plain(path, offset):
        if line.strip():
            try:
                yield offset, table(json.loads(line.decode("utf-8-sig", "replace")))
            except (ValueError, RecursionError):
                yield offset, None
        offset += len(line)


def _plain(path: Path, offset: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(offset)
        yield from file


def _unpacked(path: Path, offset: int) -> Iterator[bytes]:
    """Yield the lines of a compressed file. What cannot be unpacked counts as one damaged line."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.open(path) as file:
            file.seek(offset)
            yield from file
    except (zstd.ZstdError, EOFError):
        yield b"\0"


def seconds(timestamp: object) -> float:
    """Return an ISO timestamp as seconds since 1970, or zero if it is not one."""
    try:
        time = datetime.fromisoformat(string(timestamp)).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
    return time if 0 < time <= _LAST_TIME else 0


def tables(value: object) -> list[Row]:
    """Return the objects in a JSON list, or none if the value is not a list."""
    return [table(item) for item in value] if isinstance(value, list) else []
