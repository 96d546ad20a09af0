"""Reads Copilot CLI's transcripts, which are a log of events in a folder for each session."""

from collections.abc import Iterator
from pathlib import Path

from dotmem.agents.copilot import events as hook_events
from dotmem.agents.copilot import setup
from dotmem.agents.transcripts import Position, Reading, Row, Transcript, first_rows, seconds
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import string, table


def home() -> Path:
    """Return the folder that holds the transcripts of all projects."""
    return setup.home() / "session-state"


def likely_of(root: str) -> Iterator[Path]:
    """Yield the files that may be transcripts of a project. Their names tell nothing."""
    return iter(within(home()))


def within(folder: Path) -> list[Path]:
    """Return the files that may be transcripts, in one session's folder or in the folder of all of them."""
    return sorted([*folder.glob("events.jsonl"), *folder.glob("*/events.jsonl")])


def identify(path: Path) -> Transcript | None:
    """Return what a file of JSON lines is a transcript of, or None if it is not one of Copilot's."""
    row = next(first_rows(path), {})
    about, began = table(row.get("data")), seconds(row.get("timestamp"))
    if row.get("type") != "session.start" or not began:
        return None
    cwd, branch = (string(table(about.get("context")).get(name)) for name in ("cwd", "branch"))
    return Transcript(path, string(about.get("sessionId")), cwd, began, False, began, branch)


def read(transcript: Transcript, start: Position) -> Reading:
    """Return a session's turns from `start` on."""
    reading = Reading("copilot", transcript, start)
    calls: dict[str, Row] = {}  # Those that have started, by id.
    for row in reading.rows(transcript.path, start.offset):
        reading.time = seconds(row.get("timestamp")) or reading.time
        kind, data, subagent = row.get("type"), table(row.get("data")), string(row.get("agentId"))
        call, text = string(data.get("toolCallId")), string(data.get("content"))
        if kind == "tool.execution_start":
            calls[call] = data
        elif kind == "tool.execution_complete" and call in calls:
            if event := _tool_event(calls.pop(call), data):
                reading.add(event.replace(subagent=subagent))
        elif subagent:
            continue
        elif kind == "user.message" and data.get("source") in (None, "user"):  # Skills and hooks speak as the user too.
            reading.open_turn(string(row.get("id")))
            reading.add(Event(kinds.PROMPT, text=text))
        elif kind == "assistant.message":
            reading.agent_says(text, final=False if data.get("toolRequests") else None)
        elif kind == "session.snapshot_rewind":
            reading.rewind_from(string(data.get("upToEventId")))
        elif kind == "abort":
            reading.agent_goes_on()
            reading.add(Event(kinds.ABORT))
    return reading


def _tool_event(call: Row, outcome: Row) -> Event | None:
    output = string(table(outcome.get("result")).get("content"))
    error = None if outcome.get("success") else string(table(outcome.get("error")).get("message"))
    return hook_events.tool_event(string(call.get("toolName")), call.get("arguments"), output, error)
