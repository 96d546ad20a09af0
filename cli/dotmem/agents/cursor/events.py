"""Reads Cursor's hook payloads."""

import os

from dotmem import quickjson
from dotmem.events import actions
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import Payload, change, flatten, relayed, string, table

PROJECT_VARIABLE = "CURSOR_PROJECT_DIR"
SHOWS_NOTICES = False
ONLY_ANNOUNCES_COMPACTION = True
DEAF_TO = (kinds.PROMPT, kinds.EDIT)

_EVENTS = {
    "sessionStart": (kinds.START, ""),
    "beforeSubmitPrompt": (kinds.PROMPT, "prompt"),
    "afterAgentResponse": (kinds.ANSWER, "text"),
    "preCompact": (kinds.COMPACT, ""),
    "sessionEnd": (kinds.END, ""),
}


def read(payload: Payload) -> Event | None:
    """Return the event that a payload reports, or None if it is not one to record."""
    name, tool = string(payload.get("hook_event_name")), string(payload.get("tool_name"))
    if name in ("postToolUse", "postToolUseFailure") and tool != "Task" and not payload.get("is_interrupt"):
        from dotmem.agents import hook_commands

        if (name, tool) == ("postToolUse", "Write") and hook_commands.has_own_hooks("cursor"):
            return None  # `afterFileEdit` tells of it, and says what changed.
        event = _tool_event(tool, table(payload.get("tool_input")), _parsed(payload.get("tool_output")))
        if name == "postToolUseFailure":
            event = event.replace(failed=True, output=string(payload.get("error_message")))
    elif name == "afterFileEdit":
        edits = map(table, payload["edits"] if isinstance(payload.get("edits"), list) else ())
        text = "\n".join(change(edit.get("old_string"), edit.get("new_string")) for edit in edits)
        event = Event(kinds.TOOL, tool="Edit", action=kinds.EDIT, paths=[string(payload.get("file_path"))], text=text)
    elif name == "stop":  # If only Claude Code's hooks are registered, nothing else tells of a turn's end.
        event = Event(kinds.ANSWER if payload.get("status") == "completed" else kinds.ABORT)
    elif name in _EVENTS:
        kind, field = _EVENTS[name]
        event = Event(kind, text=string(payload.get(field)))
    else:
        return None
    session = string(payload.get("conversation_id") or payload.get("session_id"))
    return event.replace(session=session, cwd=_folder(payload))


def reply(payload: Payload, context: str, notice: str) -> Payload:
    return {"additional_context": relayed(context, notice)}


def _folder(payload: Payload) -> str:
    """Return where the agent works. A user's hooks are run in Cursor's own folder, so ours is no guide."""
    roots = payload.get("workspace_roots")
    first = string(roots[0]) if isinstance(roots, list) and roots else ""
    folder = string(payload.get("cwd")) or os.environ.get(PROJECT_VARIABLE) or first
    return folder.removeprefix("/") if folder[2:3] == ":" else folder  # On Windows a root is written `/c:/shop`.


def _parsed(output: object) -> object:
    try:
        return quickjson.loads(output) if isinstance(output, str) else output
    except ValueError:
        return output


def _tool_event(tool: str, given: Payload, result: object) -> Event:
    if tool == "Shell":
        code = table(result).get("exitCode")
        output = flatten([table(result).get(name) for name in ("output", "stdout", "stderr")]) or string(result)
        return actions.command(tool, string(given.get("command")), output, code if isinstance(code, int) else None)
    path = string(given.get("file_path") or given.get("path"))
    event = Event(kinds.TOOL, tool=tool, paths=[path] if path else [], output=flatten(result))
    if tool == "Write":
        return event.replace(action=kinds.EDIT, text=change("", given.get("content")), output="")
    if tool == "Read":
        return event.replace(action=kinds.READ)
    if tool in ("Grep", "Glob"):
        return event.replace(action=kinds.SEARCH, text=string(given.get("pattern")))
    return event.replace(action=kinds.OTHER, text=flatten(given))
