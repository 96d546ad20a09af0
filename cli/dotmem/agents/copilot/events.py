"""Reads the hook payloads of Copilot CLI and of VS Code. They have Claude Code's events, but other tools."""

import os

from dotmem import folders
from dotmem.agents.claude_code.events import EVENTS
from dotmem.events import actions
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import Payload, change, context_reply, flatten, relayed, string, table

PROJECT_VARIABLE = "COPILOT_PROJECT_DIR"
SHOWS_NOTICES = False
ONLY_ANNOUNCES_COMPACTION = True

# Each tool has a name in the CLI's payloads, another in its transcripts, and a third in VS Code's Local harness.
_SHELLS = ("bash", "powershell", "run_in_terminal")
_READS = ("read", "view", "read_file")
_EDITS = ("edit", "write", "create", "create_file", "replace_string_in_file", "insert_edit_into_file")
_SEARCHES = ("grep", "glob", "rg", "grep_search", "file_search")
_IGNORED_TOOLS = ("agent", "task", "runsubagent", "skill", "report_intent")
_EXIT_CODE = " completed with exit code "


def read(payload: Payload) -> Event | None:
    """Return the event that a payload reports, or None if it is not one to record."""
    name = _event_name(payload)
    subagent = string(payload.get("agent_id"))
    event: Event | None = None
    if name in ("PostToolUse", "PostToolUseFailure"):
        result = table(payload.get("tool_result")).get("text_result_for_llm") or payload.get("tool_response")
        error = string(payload.get("error")) if name == "PostToolUseFailure" else None
        event = tool_event(string(payload.get("tool_name")), payload.get("tool_input"), flatten(result), error)
    elif name in EVENTS:
        kind, field = EVENTS[name]
        event = Event(kind, text=string(payload.get(field)))
    if event is None or (subagent and event.kind in (kinds.PROMPT, kinds.ANSWER, kinds.START, kinds.END)):
        return None  # A subagent runs as a session of its own, whose prompt is the agent's and not the user's.
    session = payload.get("parent_agent_id") or payload.get("session_id") or payload.get("sessionId")
    transcript = "" if subagent else string(payload.get("transcript_path"))
    if not (transcript or subagent):  # Only the hook at a turn's end names it.
        transcript = os.path.join(folders.agent_home("copilot"), "session-state", string(session), "events.jsonl")
    return event.replace(
        session=string(session), subagent=subagent, cwd=string(payload.get("cwd")), transcript=transcript
    )


def _event_name(payload: Payload) -> str:
    """Return the event's name, which the CLI leaves out for a subagent's start."""
    return string(payload.get("hook_event_name")) or ("SubagentStart" if "agentName" in payload else "")


def reply(payload: Payload, context: str, notice: str) -> Payload:
    """Return the answer twice: at the top for the CLI, and in Claude Code's form for VS Code's Local harness."""
    text = relayed(context, notice)
    return {"additionalContext": text, **context_reply({"hook_event_name": _event_name(payload)}, text, "")}


def tool_event(tool: str, arguments: object, output: str, error: str | None) -> Event | None:
    if tool.lower() in _IGNORED_TOOLS:
        return None
    given = table(arguments)
    path = string(given.get("path") or given.get("filePath"))
    event = Event(kinds.TOOL, tool=tool, paths=[path] if path else [], output=output)
    patch = string(arguments) or string(given.get("input"))
    if tool.lower() in _SHELLS:
        event = _command(tool, string(given.get("command")), output)
    elif tool.lower() in _READS:
        event = event.replace(action=kinds.READ)
    elif patch.startswith("*** Begin Patch"):
        event = actions.patch(tool, patch)
    elif tool.lower() in _EDITS:
        new = next(filter(None, map(given.get, ("new_str", "file_text", "newString", "content", "code"))), "")
        text = change(given.get("old_str") or given.get("oldString"), new)
        event = event.replace(action=kinds.EDIT, text=text, output="")
    elif tool.lower() in _SEARCHES:
        event = event.replace(action=kinds.SEARCH, text=string(given.get("pattern") or given.get("query")))
    elif tool.lower() in ("ask_user", "askuserquestion"):
        event = actions.questions(tool, [given], [("", output)])
    else:
        event = event.replace(action=kinds.OTHER, text=flatten(arguments))
    return event if error is None else event.replace(failed=True, output=error)


def _command(tool: str, text: str, result: str) -> Event:
    """Return the event for a shell command. In the CLI its last line is `<shellId: 0 completed with exit code 3>`."""
    output, _, last = result.rstrip().rpartition("\n")
    if not (last.startswith("<") and "shellId: " in last):
        return actions.command(tool, text, result, None)
    code = last.partition(_EXIT_CODE)[2].removesuffix(">")
    if not code.removeprefix("-").isdecimal():  # It is still running.
        return Event(kinds.TOOL, tool=tool, action=kinds.OTHER, text=text, output=output)
    return actions.command(tool, text, output, int(code))
