"""Reads Gemini CLI's transcripts. A message's row is written again whenever one of its tool calls makes progress.

Older versions wrote a chat as one JSON object, whose `messages` are the same as those rows.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from dotmem import folders
from dotmem.agents.gemini import events as hook_events
from dotmem.agents.gemini import setup
from dotmem.agents.transcripts import Position, Reading, Row, Transcript, first_rows, seconds, tables
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import string, table
from dotmem.project import registry as projects
from dotmem.text import decode

# What the client itself says as the user: the setting of the session, and the summary after a compression.
_NOT_PROMPTS = ("<session_context>", "<state_snapshot>", "System: Please continue")
_SUMMARY_END = "</state_snapshot>"  # The model may have thought aloud before the summary.
_FILES_FOLLOW = "--- Content from referenced files ---"


def home() -> Path:
    """Return the folder that holds the transcripts of all projects."""
    return setup.home() / "tmp"


def likely_of(root: str) -> Iterator[Path]:
    """Yield the files that may be transcripts of the project at `root`."""
    for marker in home().glob("*/.project_root"):
        if folders.read_line(marker).startswith(root):
            yield from within(marker.parent)
    yield from within(home() / _hash(root))


def _hash(root: str) -> str:
    """Return the name by which older versions knew a project's folder."""
    return hashlib.sha256(root.encode(errors="replace")).hexdigest()


def within(folder: Path) -> list[Path]:
    """Return the files that may be transcripts, in one project's folder or in the folder of all projects."""
    found = {path for below in ("", "chats/", "*/chats/") for path in folder.glob(f"{below}session-*.json*")}
    # An old chat that was resumed goes on in a copy of the newer form.
    old = [path for path in found if path.suffix == ".json" and path.with_suffix(".jsonl") not in found]
    return sorted([*old, *(path for path in found if path.suffix == ".jsonl")])


def _old_chat(path: Path) -> Row:
    """Return a chat in the older form, or nothing if the file is not one."""
    if path.suffix != ".json":
        return {}
    with path.open("rb") as file:
        if '"projectHash"' not in decode(file.read(1000)):  # Other tools' exports may be huge.
            return {}
    try:
        return table(json.loads(decode(path.read_bytes())))
    except (ValueError, RecursionError):
        return {}


def identify(path: Path) -> Transcript | None:
    """Return what a file is a transcript of, or None if it is not one of Gemini CLI's."""
    row = _old_chat(path) or next(first_rows(path), {})
    began = seconds(row.get("startTime"))
    if not (began and "projectHash" in row):
        return None
    cwd = folders.read_line(path.absolute().parent.parent / ".project_root")
    if not cwd:  # The hash stands in for a folder that is not known, so that `--project` can still name it.
        known = {_hash(project.root): project.root for project in projects.all_projects()}
        cwd = known.get(string(row["projectHash"]), f"/{string(row['projectHash'])[:12]}")
    return Transcript(path, string(row.get("sessionId")), cwd, began, row.get("kind") == "subagent", began)


def read(transcript: Transcript, start: Position) -> Reading:
    """Return a session's turns from `start` on."""
    reading = Reading("gemini", transcript, start)
    done: set[str] = set()  # The ids of the messages and tool calls that have been added.
    for row in tables(_old_chat(transcript.path).get("messages")) or reading.rows(transcript.path, start.offset):
        time = seconds(row.get("timestamp"))
        message = string(row.get("id"))
        if "$rewindTo" in row:
            reading.rewind_from(string(row["$rewindTo"]))
        if not time or time < start.time:
            continue
        reading.time = time
        text = "" if message in done else _text(row)
        if text:
            done.add(message)
        if row.get("type") == "user" and text and not (text.startswith(_NOT_PROMPTS) or text.endswith(_SUMMARY_END)):
            reading.open_turn(message)
            reading.add(Event(kinds.PROMPT, text=text))
        elif row.get("type") == "gemini":
            reading.agent_says(text)
            _add_calls(reading, tables(row.get("toolCalls")), done)
    return reading


def _text(row: Row) -> str:
    """Return a message as it was typed, without the files that it mentions."""
    content = row.get("displayContent") or row.get("content")
    blocks = tables(content)
    if any("functionResponse" in block for block in blocks):
        return ""
    text = string(content) or "".join(string(block.get("text")) for block in blocks if not block.get("thought"))
    return hook_events.own_words(text).partition(_FILES_FOLLOW)[0].strip()


def _add_calls(reading: Reading, calls: list[Row], done: set[str]) -> None:
    for call in calls:
        if string(call.get("id")) in done:
            continue
        reading.agent_goes_on()
        if call.get("status") not in ("success", "error"):
            continue
        done.add(string(call.get("id")))
        responses = [table(table(each.get("functionResponse")).get("response")) for each in tables(call.get("result"))]
        response = next(iter(responses), {})
        error = {"message": response.get("error")} if call["status"] == "error" else None
        payload = {
            "hook_event_name": "AfterTool",
            "cwd": reading.cwd,
            "tool_name": call.get("name"),
            "tool_input": call.get("args"),
            "tool_response": {"llmContent": response.get("output"), "error": error},
        }
        if event := hook_events.read(payload):
            reading.time = seconds(call.get("timestamp")) or reading.time
            reading.add(event)
