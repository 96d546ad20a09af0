"""Reads OpenCode's database, which holds all sessions. A message is made of parts, and both are JSON."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from dotmem.agents.opencode import events as hook_events
from dotmem.agents.transcripts import Position, Reading, Row, Transcript
from dotmem.errors import InputError
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import string, table

_PARTS = """
    SELECT message.id, message.data, part.time_updated, part.data
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""


def home() -> Path:
    """Return the database."""
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "opencode", "opencode.db")


def sessions_in(path: Path) -> list[Transcript]:
    """Return the sessions in a database, or none if it is not OpenCode's."""
    tables = {name for (name,) in _rows(path, "SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not {"session", "message", "part"} <= tables:
        return []
    rows = _rows(path, "SELECT id, directory, time_created / 1000.0, parent_id FROM session")
    return [Transcript(path, session, cwd, began, bool(parent), began) for session, cwd, began, parent in rows]


def read(transcript: Transcript, start: Position) -> Reading:
    """Return all of a session's turns."""
    reading = Reading("opencode", transcript, start)
    prompt: Event | None = None
    prompted_in = ""  # The id of the message that `prompt` is of.
    for key, message_data, milliseconds, part_data in _rows(transcript.path, _PARTS, transcript.session):
        try:
            message, part = table(json.loads(message_data)), table(json.loads(part_data))
        except ValueError:
            reading.damaged += 1
            continue
        reading.time = max(reading.time, milliseconds / 1000)
        text = "" if part.get("synthetic") or part.get("type") != "text" else string(part.get("text"))
        if part.get("type") == "tool":
            _add_call(reading, part)
        elif message.get("role") == "assistant" and not message.get("summary"):  # A summary is compaction's.
            reading.agent_says(text)
        elif text and prompt and key == prompted_in:
            prompt.text += f"\n{text}"
        elif text and message.get("role") == "user":
            reading.open_turn(key)
            prompt, prompted_in = reading.add(Event(kinds.PROMPT, text=text)), key
    return reading


def _add_call(reading: Reading, part: Row) -> None:
    reading.agent_goes_on()
    state = table(part.get("state"))
    call = {"tool": part.get("tool"), "args": state.get("input"), "result": state, "error": state.get("error")}
    event = hook_events.read({"kind": kinds.TOOL, "cwd": reading.cwd, **call})
    if event and state.get("status") in ("completed", "error"):
        reading.add(event)


def _rows(path: Path, query: str, *values: str) -> Iterator[Any]:
    """Yield a query's rows. Unless OpenCode has its log open, SQLite is kept from making files beside the database."""
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
            yield from database.execute(query, values)
    except sqlite3.Error as error:
        raise InputError(f"the database is damaged ({error})") from None
