"""Claude Code's transcript files, read as the events that its hooks would have reported."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from dotmem.agents import claude_code
from dotmem.events import claude_code as hooks
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.own import is_own
from dotmem.events.payload import flatten, string, table
from dotmem.events.spool import cut
from dotmem.importers import files

Row = dict[str, Any]
_OPENING = 200  # lines within which a conversation begins
_NOT_SPEECH = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_INTERRUPTED = "[Request interrupted"
_COMMAND = re.compile(r"<command-name>(.*?)</command-name>(?:.*?<command-args>(.*?)</command-args>)?", re.DOTALL)
_NOT_PROMPTS = ("<bash-", "<ide_")


class Transcript(NamedTuple):
    path: Path
    session: str
    cwd: str
    began: float
    of_subagent: bool


def home() -> Path:
    return claude_code.home() / "projects"


def slug(folder: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", folder)


def _rows(path: Path) -> Iterator[Row | None]:
    """Line by line, since these run to hundreds of megabytes. None for a damaged line."""
    with path.open("rb") as file:
        for line in filter(bytes.strip, file):
            try:
                yield table(json.loads(line.decode("utf-8-sig", "replace")))
            except (ValueError, RecursionError):
                yield None


def _time(row: Row | None) -> float:
    """Zero for a row that is not part of the conversation."""
    with suppress(ValueError, OverflowError, OSError):
        if row and row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict):
            return datetime.fromisoformat(string(row.get("timestamp"))).timestamp()
    return 0


def opened(path: Path) -> Transcript | None:
    if not path.is_file() or not files.opening(path).startswith("{"):
        return None
    if path.stat().st_size > files.MAX_TEXT and b"\n" not in files.head(path, 10_000_000):
        return None
    for row in islice(_rows(path), _OPENING):
        if row and (began := _time(row)) and (session := string(row.get("sessionId"))):
            return Transcript(path, session, string(row.get("cwd")), began, bool(row.get("isSidechain")))
    return None


def events(transcript: Transcript) -> tuple[list[Event], int]:
    """The session's events and its subagents', in order, and the number of damaged lines."""
    found: list[Event] = []
    damaged = 0
    for path in (transcript.path, *sorted(transcript.path.with_suffix("").glob("subagents/*.jsonl"))):
        files.check_size(path, files.MAX_STREAMED)
        calls: dict[str, Row] = {}
        for row in _rows(path):
            damaged += row is None
            if row and (time := _time(row)) and not any(map(row.get, _NOT_SPEECH)):
                known = {"session": transcript.session, "agent": "claude-code", "time": time}
                known |= {"cwd": string(row.get("cwd")), "branch": string(row.get("gitBranch"))}
                known["subagent"] = (string(row.get("agentId")) or "subagent") if row.get("isSidechain") else ""
                read = (hooks.read(payload) for payload in _payloads(row, calls))
                found += (e.replace(**known, text=cut(e.text), output=cut(e.output)) for e in read if e)
    found.sort(key=lambda event: event.time)
    return [event for event in _last_words_only(found) if not is_own(event)], damaged


def _payloads(row: Row, calls: dict[str, Row]) -> Iterator[Row]:
    """`calls` holds the tool calls whose results are still to come."""
    content, subagent = row["message"].get("content"), row.get("isSidechain")
    blocks = list(map(table, content)) if isinstance(content, list) else [{"type": "text", "text": content}]
    texts = (string(block.get("text")).strip() for block in blocks if block.get("type") == "text")
    text = "\n".join(text for text in texts if not text.startswith(_NOT_PROMPTS))
    calls.update({string(block.get("id")): block for block in blocks if block.get("type") == "tool_use"})
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for result in results:
        if call := calls.pop(string(result.get("tool_use_id")), None):
            shown = flatten(result.get("content"))
            yield {
                "hook_event_name": "PostToolUseFailure" if result.get("is_error") else "PostToolUse",
                "tool_name": call.get("name"),
                "tool_input": call.get("input"),
                "tool_response": (len(results) == 1 and row.get("toolUseResult")) or shown,
                "error": shown,
                "is_interrupt": _was_refused(call, result, shown),
            }
    if not text or results:
        return
    if row["type"] == "assistant":
        if row["message"].get("stop_reason") != "tool_use" and row["message"].get("model") != "<synthetic>":
            name = "SubagentStop" if subagent else "Stop"
            yield {"hook_event_name": name, "agent_type": "subagent", "last_assistant_message": text}
    elif text.startswith(_INTERRUPTED):
        yield {"hook_event_name": "Interrupt"}
    elif not subagent:
        command = _COMMAND.search(text[:5000]) if text.startswith("<command-message>") else None
        yield {"hook_event_name": "UserPromptSubmit", "prompt": " ".join(command.groups("")) if command else text}


def _was_refused(call: Row, result: Row, shown: str) -> bool:
    """A command that never ran did not fail, and hooks are not told of it."""
    return bool(result.get("is_error")) and call.get("name") == "Bash" and not shown.startswith("Exit code")


def _last_words_only(found: list[Event]) -> list[Event]:
    """Older transcripts do not say which text ended a turn. It is the one after which that agent did nothing more."""
    kept = []
    following: dict[str, str] = {}
    for event in reversed(found):
        spoken = event.kind in (kinds.ANSWER, kinds.REPORT)
        if not (spoken and following.get(event.subagent) == kinds.TOOL):
            kept.append(event)
            following[event.subagent] = event.kind
    return kept[::-1]
