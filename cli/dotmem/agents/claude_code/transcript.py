"""Reads Claude Code's transcript files as the events that its hooks would have reported."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from dotmem.agents.claude_code import events as hook_events
from dotmem.agents.claude_code import setup
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.own import is_own
from dotmem.events.payload import flatten, string, table
from dotmem.events.spool import cut

Row = dict[str, Any]  # One line of a transcript, or one block of a message.

_MAX_HEADER_LINES = 200  # A conversation begins within this many lines.
_NOT_SPEECH = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_NOT_PROMPTS = ("<bash-", "<ide_")
_INTERRUPTED = "[Request interrupted"
_SLASH_COMMAND = re.compile(r"<command-name>(.*?)</command-name>(?:.*?<command-args>(.*?)</command-args>)?", re.DOTALL)


class Transcript(NamedTuple):
    """A transcript file, and what its first message says about the session."""

    path: Path
    session: str
    cwd: str
    began: float
    of_subagent: bool

    def files(self) -> list[Path]:
        """Return the session's own file, followed by those of its subagents."""
        return [self.path, *sorted(self.path.with_suffix("").glob("subagents/*.jsonl"))]


def home() -> Path:
    """Return the folder that holds the transcripts of all projects."""
    return setup.home() / "projects"


def slug(folder: str) -> str:
    """Return the name under `home()` of the folder for a project's transcripts."""
    return re.sub(r"[^A-Za-z0-9]", "-", folder)


def identify(path: Path) -> Transcript | None:
    """Return what a file of JSON lines is a transcript of, or None if it is not a transcript."""
    for row in islice(_rows(path), _MAX_HEADER_LINES):
        if row is None:
            continue
        began = _message_time(row)
        session = string(row.get("sessionId"))
        if began and session:
            return Transcript(path, session, string(row.get("cwd")), began, bool(row.get("isSidechain")))
    return None


def read(transcript: Transcript) -> tuple[list[Event], int]:
    """Return the events of a session and its subagents in order, and the number of damaged lines."""
    events: list[Event] = []
    damaged = 0
    for path in transcript.files():
        open_calls: dict[str, Row] = {}
        for row in _rows(path):
            if row is None:
                damaged += 1
            else:
                events += _events(row, transcript.session, open_calls)
    events.sort(key=lambda event: event.time)
    return [event for event in _without_interim_answers(events) if not is_own(event)], damaged


def _rows(path: Path) -> Iterator[Row | None]:
    """Yield each line's object, or None for a damaged line. A transcript can be too large to read at once."""
    with path.open("rb") as file:
        for line in file:
            if not line.strip():
                continue
            try:
                yield table(json.loads(line.decode("utf-8-sig", "replace")))
            except (ValueError, RecursionError):
                yield None


def _message_time(row: Row) -> float:
    """Return when a message was written, or zero if the row is not a message."""
    if row.get("type") not in ("user", "assistant") or not isinstance(row.get("message"), dict):
        return 0
    try:
        return datetime.fromisoformat(string(row.get("timestamp"))).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0


def _events(row: Row, session: str, open_calls: dict[str, Row]) -> Iterator[Event]:
    """Yield the events in one row. `open_calls` holds the tool calls whose results are still to come."""
    time = _message_time(row)
    if not time or any(row.get(flag) for flag in _NOT_SPEECH):
        return
    subagent = ""
    if row.get("isSidechain"):
        subagent = string(row.get("agentId")) or "subagent"
    for payload in _payloads(row, open_calls):
        if event := hook_events.read(payload):
            yield event.replace(
                text=cut(event.text),
                output=cut(event.output),
                agent="claude-code",
                session=session,
                subagent=subagent,
                cwd=string(row.get("cwd")),
                branch=string(row.get("gitBranch")),
                time=time,
            )


def _payloads(row: Row, open_calls: dict[str, Row]) -> Iterator[Row]:
    """Yield what hooks would have been sent for one message."""
    blocks = _blocks(row["message"].get("content"))
    for block in blocks:
        if block.get("type") == "tool_use":
            open_calls[string(block.get("id"))] = block

    results = [block for block in blocks if block.get("type") == "tool_result"]
    for result in results:
        call = open_calls.pop(string(result.get("tool_use_id")), None)
        if call:
            # With several results in a row, there is no telling which of them its details belong to.
            details = row.get("toolUseResult") if len(results) == 1 else None
            yield _tool_payload(call, result, details)

    text = _spoken_text(blocks)
    if text and not results and (payload := _speech_payload(row, text)):
        yield payload


def _blocks(content: object) -> list[Row]:
    if isinstance(content, list):
        return [table(block) for block in content]
    return [{"type": "text", "text": content}]


def _spoken_text(blocks: list[Row]) -> str:
    texts = [string(block.get("text")).strip() for block in blocks if block.get("type") == "text"]
    return "\n".join(text for text in texts if not text.startswith(_NOT_PROMPTS))


def _tool_payload(call: Row, result: Row, details: object) -> Row:
    shown = flatten(result.get("content"))
    failed = bool(result.get("is_error"))
    # A command that was refused never ran, so it did not fail, and hooks are not told of it.
    refused = failed and call.get("name") == "Bash" and not shown.startswith("Exit code")
    return {
        "hook_event_name": "PostToolUseFailure" if failed else "PostToolUse",
        "tool_name": call.get("name"),
        "tool_input": call.get("input"),
        "tool_response": details or shown,
        "error": shown,
        "is_interrupt": refused,
    }


def _speech_payload(row: Row, text: str) -> Row | None:
    in_subagent = row.get("isSidechain")
    if row["type"] == "assistant":
        if row["message"].get("stop_reason") == "tool_use" or row["message"].get("model") == "<synthetic>":
            return None
        name = "SubagentStop" if in_subagent else "Stop"
        return {"hook_event_name": name, "agent_type": "subagent", "last_assistant_message": text}
    if text.startswith(_INTERRUPTED):
        return {"hook_event_name": "Interrupt"}
    if in_subagent:
        return None
    if text.startswith("<command-message>") and (command := _SLASH_COMMAND.search(text[:5000])):
        text = " ".join(command.groups(""))
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


def _without_interim_answers(events: list[Event]) -> list[Event]:
    """Drop each answer after which the same agent went on to call a tool.

    Older transcripts do not say which text ended a turn, so every text is read as an answer at first.
    """
    kept = []
    next_kind: dict[str, str] = {}  # By subagent, with "" for the main agent.
    for event in reversed(events):
        if event.kind in (kinds.ANSWER, kinds.REPORT) and next_kind.get(event.subagent) == kinds.TOOL:
            continue
        kept.append(event)
        next_kind[event.subagent] = event.kind
    kept.reverse()
    return kept
