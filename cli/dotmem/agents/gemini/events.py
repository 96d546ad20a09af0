"""Reads Gemini CLI's hook payloads."""

import os

from dotmem.events import actions
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import Payload, change, context_reply, flatten, origin, string, table

PROJECT_VARIABLE = "GEMINI_PROJECT_DIR"
reply = context_reply
AFTER_SUMMARY = "Got it. Thanks for the additional context!"  # what the client has the model say after a compression
COMPACTION_MARK = f'"text":"{AFTER_SUMMARY}"'.encode()

# PreCompress is not among them: it fires before every model request.
_EVENTS = {
    "SessionStart": (kinds.START, "source"),
    "BeforeAgent": (kinds.PROMPT, "prompt"),
    "AfterAgent": (kinds.ANSWER, "prompt_response"),
    "SessionEnd": (kinds.END, ""),
}
_IGNORED_TOOLS = ("activate_skill", "enter_plan_mode", "update_topic")
_TRAILERS = ("Exit Code", "Signal", "Background PIDs", "Process Group PGID")


def read(payload: Payload) -> Event | None:
    """Return the event that a payload reports, or None if it is not one to record."""
    name, tool = string(payload.get("hook_event_name")), string(payload.get("tool_name"))
    if name == "AfterTool" and tool not in _IGNORED_TOOLS:
        event = _tool_event(tool, table(payload.get("tool_input")), table(payload.get("tool_response")))
    elif name in _EVENTS:
        kind, field = _EVENTS[name]
        event = Event(kind, text=own_words(string(payload.get(field))))
    else:
        return None
    cwd = string(payload.get("cwd"))
    if subfolder := string(table(payload.get("tool_input")).get("dir_path")):
        cwd = os.path.join(cwd, subfolder)
    return event.replace(**origin(payload) | {"cwd": cwd})


def own_words(text: str) -> str:
    """Return a message without the hooks' context, which Gemini CLI puts in front of the first prompt."""
    while text.startswith("<hook_context>") and "</hook_context>" in text:
        text = text.partition("</hook_context>")[2].lstrip()
    return "" if text in ("[no response text]", AFTER_SUMMARY) else text


def _tool_event(tool: str, given: Payload, response: Payload) -> Event:
    output = flatten(response.get("llmContent"))
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    path = string(given.get("file_path"))
    event = Event(kinds.TOOL, tool=tool, paths=[path] if path else [], output=output)
    if tool == "run_shell_command":
        event = _command(tool, given, output)
    elif tool == "read_file":
        event = event.replace(action=kinds.READ)
    elif tool in ("replace", "write_file"):
        text = change(given.get("old_string"), given.get("new_string") or given.get("content"))
        event = event.replace(action=kinds.EDIT, text=text, output="")
    elif tool in ("grep_search", "glob"):
        event = event.replace(action=kinds.SEARCH, text=string(given.get("pattern")))
    elif tool == "ask_user":
        event = actions.questions(tool, given.get("questions"), [("", output)])
    else:
        event = event.replace(action=kinds.OTHER, text=flatten(given))
    if error := response.get("error"):
        return event.replace(failed=True, output=event.output or flatten(table(error).get("message")))
    return event


def _command(tool: str, given: Payload, result: str) -> Event:
    """Return the event for a shell command.

    Its result is `Output: …`, and then a line for each thing known of the process. A zero exit code gets no line.
    """
    text = string(given.get("command"))
    if given.get("is_background") or not result.startswith("Output: "):  # it has neither passed nor failed
        return Event(kinds.TOOL, tool=tool, action=kinds.OTHER, text=text, output=result)
    lines = result.removeprefix("Output: ").split("\n")
    trailers = {}
    while len(lines) > 1 and lines[-1].partition(": ")[0] in _TRAILERS:
        name, _, value = lines.pop().partition(": ")
        trailers[name] = value
    failed = trailers.get("Exit Code", "0") != "0" or "Signal" in trailers
    return actions.command(tool, text, "" if lines == ["(empty)"] else "\n".join(lines), int(failed))
