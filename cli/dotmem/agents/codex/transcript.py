"""Reads Codex's transcripts, which it calls rollouts. Each message and tool call is an item, in a row of its own."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from dotmem.agents.codex import events as hook_events
from dotmem.agents.codex import setup
from dotmem.agents.codex.legacy import LegacyItems
from dotmem.agents.transcripts import Position, Reading, Row, Transcript, first_rows, seconds, tables
from dotmem.events import actions
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import flatten, string, table

_CURRENT, _ARCHIVED = "sessions", "archived_sessions"


def home() -> Path:
    """Return the folder that holds the transcripts of all projects."""
    current = setup.home() / _CURRENT
    return current if current.is_dir() else setup.home() / _ARCHIVED


def likely_of(root: str) -> Iterator[Path]:
    """Yield the files that may be transcripts of a project, newest first. Their names tell only their dates."""
    return reversed(within(home()))


def within(folder: Path) -> list[Path]:
    """Return the files that may be transcripts, in the folder of all of them or that of a year, a month or a day.

    The folder of all of them, and Codex's own folder, stand for the archived ones too.
    """
    tops = [folder, folder.with_name(_ARCHIVED) if folder.name == _CURRENT else folder / _CURRENT]
    found = {path for top in tops for depth in range(4) for path in top.glob("*/" * depth + "rollout-*.json*")}
    # Codex unpacks a compressed session when it is resumed.
    return sorted(path for path in found if path.with_suffix("") not in found)


def identify(path: Path) -> Transcript | None:
    """Return what a file of JSON lines is a transcript of, or None if it is not one of Codex's."""
    row = next(first_rows(path), {})
    about = table(row.get("payload"))
    began = seconds(row.get("timestamp"))
    if row.get("type") != "session_meta" or not began:
        return None
    of_subagent = "subagent" in table(about.get("source"))
    branch = string(table(about.get("git")).get("branch"))
    session, cwd = string(about.get("id")), string(about.get("cwd"))
    return Transcript(path, session, cwd, began, of_subagent, began, branch, scripted=about.get("source") == "exec")


def read(transcript: Transcript, start: Position) -> Reading:
    """Return a session's turns from `start` on."""
    reading = Reading("codex", transcript, start)
    questions: dict[str, str] = {}  # The arguments of the calls that wait for the person's answer, by id.
    is_legacy = table(next(first_rows(transcript.path), {}).get("payload")).get("history_mode") != "paginated"
    legacy = LegacyItems()
    is_prompted = False
    is_in_task = False  # The oldest rollouts mark no tasks, and there each prompt begins a turn.
    for row in reading.rows(transcript.path, start.offset):
        reading.time = seconds(row.get("timestamp")) or reading.time
        payload = table(row.get("payload"))
        kind, call = payload.get("type"), string(payload.get("call_id"))
        item = table(payload.get("item")) if kind == "item_completed" else {}
        if is_legacy and not item:
            item = legacy.of(payload, reading.cwd)
        if kind == "task_started":
            turn = string(payload.get("turn_id"))
            reading.open_turn(turn, hook_id=turn)
            is_prompted, is_in_task = False, True
        elif row.get("type") == "turn_context":
            reading.cwd = string(payload.get("cwd")) or reading.cwd
        elif kind == "thread_rolled_back" and isinstance(payload.get("num_turns"), int):
            reading.rewind(payload["num_turns"])
        elif kind == "turn_aborted":
            reading.agent_goes_on()
            reading.add(Event(kinds.ABORT))
        elif kind == "function_call" and payload.get("name") == hook_events.QUESTION_TOOL:
            questions[call] = string(payload.get("arguments"))
        elif kind == "function_call_output" and call in questions:
            with suppress(ValueError):
                given = table(json.loads(questions.pop(call)))
                reading.add(hook_events.tool_event(hook_events.QUESTION_TOOL, given, payload.get("output")))
        elif item.get("type") == "UserMessage":
            if not is_in_task:
                reading.open_turn("")
            if is_prompted and is_in_task:  # The person steered a turn that was under way.
                reading.say(kinds.PERSON, _text(item), kinds.MEANWHILE)
            else:
                reading.add(Event(kinds.PROMPT, text=_text(item)))
            is_prompted = True
        elif item.get("type") == "AgentMessage":
            reading.agent_says(_text(item), final=False if item.get("phase") == "commentary" else None)
        elif item.get("type") == "Plan":
            reading.say(kinds.AGENT, string(item.get("text")), "proposed plan")
        elif event := _tool_event(item):
            reading.agent_goes_on()
            reading.add(event)
    return reading


def _text(item: Row) -> str:
    return "\n".join(string(block.get("text")) for block in tables(item.get("content"))).strip()


def _tool_event(item: Row) -> Event | None:
    if item.get("status") == "declined":
        return None
    failed = item.get("status") == "failed"
    if item.get("type") == "CommandExecution":
        words = item.get("command")
        script = string(words[-1]) if isinstance(words, list) and words else ""  # It follows the shell and its `-c`.
        code = item.get("exit_code")
        output = string(item.get("aggregated_output"))
        event = actions.command("Bash", script, output, code if isinstance(code, int) else None)
        return event.replace(cwd=_folder(string(item.get("cwd"))))
    if item.get("type") == "FileChange":
        changes = {path: table(change) for path, change in table(item.get("changes")).items()}
        moved_to = [string(change.get("move_path")) for change in changes.values() if change.get("move_path")]
        text = "\n".join(map(_changed_lines, changes.values()))
        paths = [*changes, *moved_to]
        return Event(kinds.TOOL, tool="apply_patch", action=kinds.EDIT, paths=paths, text=text, failed=failed)
    if item.get("type") == "Patch":
        return actions.patch("apply_patch", string(item.get("patch"))).replace(failed=failed)
    if item.get("type") == "McpToolCall":
        tool = f"mcp__{flatten(item.get('server'))}__{flatten(item.get('tool'))}"
        event = hook_events.tool_event(tool, table(item.get("arguments")), item.get("result"))
        return event.replace(failed=failed or event.failed)
    return None


def _changed_lines(change: Row) -> str:
    lines = [line for line in string(change.get("unified_diff")).splitlines() if line.startswith(("-", "+"))]
    sign = "-" if change.get("type") == "delete" else "+"
    return "\n".join([*lines, *(sign + line for line in string(change.get("content")).splitlines())])


def _folder(address: str) -> str:
    """Return the folder that a `file:` address names."""
    if not address.startswith("file:///"):
        return address
    path = unquote(urlsplit(address).path)
    return os.path.normpath(path[1:]) if path[2:3] == ":" else path
