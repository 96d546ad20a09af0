"""Reads Gemini CLI's transcripts. A message's row is written again whenever one of its tool calls makes progress."""

from collections.abc import Iterator
from pathlib import Path

from dotmem import folders
from dotmem.agents.gemini import events as hook_events
from dotmem.agents.gemini import setup
from dotmem.agents.transcripts import Position, Reading, Row, Transcript, first_rows, seconds, tables
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import string, table

# What the client itself says as the user: the setting of the session, and the summary after a compression.
_NOT_PROMPTS = ("<session_context>", "<state_snapshot>", "System: Please continue")
_FILES_FOLLOW = "--- Content from referenced files ---"


def home() -> Path:
    """Return the folder that holds the transcripts of all projects."""
    return setup.home() / "tmp"


def likely_of(root: str) -> Iterator[Path]:
    """Yield the files that may be transcripts of the project at `root`."""
    for marker in home().glob("*/.project_root"):
        if folders.read_line(marker).startswith(root):
            yield from within(marker.parent)


def within(folder: Path) -> list[Path]:
    """Return the files that may be transcripts, in one project's folder or in the folder of all projects."""
    return sorted(path for below in ("", "chats/", "*/chats/") for path in folder.glob(f"{below}session-*.jsonl"))


def identify(path: Path) -> Transcript | None:
    """Return what a file of JSON lines is a transcript of, or None if it is not one of Gemini CLI's."""
    row = next(first_rows(path), {})
    began = seconds(row.get("startTime"))
    if not (began and "projectHash" in row):
        return None
    cwd = folders.read_line(path.absolute().parent.parent / ".project_root")
    return Transcript(path, string(row.get("sessionId")), cwd, began, row.get("kind") == "subagent", began)


def read(transcript: Transcript, start: Position) -> Reading:
    """Return a session's turns from `start` on."""
    reading = Reading("gemini", transcript, start)
    done: set[str] = set()  # The ids of the messages and tool calls that have been added.
    for row in reading.rows(transcript.path, start.offset):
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
        if row.get("type") == "user" and text and not text.startswith(_NOT_PROMPTS):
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
