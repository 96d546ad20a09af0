"""Reads Codex's hook payloads. They have Claude Code's fields, but other tools."""

import os

from dotmem.agents.claude_code.events import EVENTS
from dotmem.events import actions
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import Payload, context_reply, flatten, origin, string, table

PROJECT_VARIABLE = ""
reply = context_reply

QUESTION_TOOL = "request_user_input"
_TRANSCRIPT_TAIL = 1 << 20  # bytes


def read(payload: Payload) -> Event | None:
    """Return the event that a payload reports, or None if it is not one to record."""
    name = string(payload.get("hook_event_name"))
    if name == "PostToolUse":
        event = _reported_call(payload)
    elif name in EVENTS:
        kind, field = EVENTS[name]
        event = Event(kind, text=string(payload.get(field)))
    else:
        return None
    if payload.get("agent_id") and event.kind == kinds.PROMPT:  # the agent's words to its subagent, not the user's
        return None
    if event.kind == kinds.SUBAGENT_START and _is_fork(string(payload.get("transcript_path"))):
        event.text = "fork"
    return event.replace(**origin(payload, "turn_id"))


def _is_fork(transcript: str) -> bool:
    """Return True if a transcript's first row names a session whose history it has taken over."""
    if not os.path.isfile(transcript):
        return False
    with open(transcript, "rb") as file:
        return b'"forked_from_id":"' in file.readline(_TRANSCRIPT_TAIL)


def _reported_call(payload: Payload) -> Event:
    tool = string(payload.get("tool_name"))
    exit_code = None
    if tool == "Bash":
        exit_code = _exit_code(string(payload.get("transcript_path")), string(payload.get("tool_use_id")))
    return tool_event(tool, table(payload.get("tool_input")), payload.get("tool_response"), exit_code)


def tool_event(tool: str, given: Payload, response: object, exit_code: int | None = None) -> Event:
    output = flatten(table(response).get("content") or response)
    if tool == "Bash":
        return actions.command(tool, string(given.get("command")), output, exit_code)
    if tool == "apply_patch":
        failed = output.startswith("Exit code: ") and not output.startswith("Exit code: 0")
        return actions.patch(tool, string(given.get("command"))).replace(failed=failed)
    if tool == QUESTION_TOOL:
        return actions.questions(tool, given.get("questions"), [("", output)])
    failed = bool(table(response).get("isError"))
    return Event(kinds.TOOL, tool=tool, action=kinds.OTHER, text=flatten(given), output=output, failed=failed)


def _exit_code(transcript: str, call: str) -> int | None:
    """Return a command's exit code from the session's transcript, if there is one. The payload leaves it out."""
    if not (call and os.path.isfile(transcript)):
        return None
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript) - _TRANSCRIPT_TAIL))
            _, found, rest = file.read().rpartition(b'"id":"%s"' % call.encode())
        # Quotes are escaped inside JSON strings, so a command's output cannot pass for this key.
        code = rest.partition(b"\n")[0].partition(b'"exit_code":')[2]
        return int(code.replace(b"}", b",").partition(b",")[0]) if found else None
    except (OSError, ValueError):
        return None
