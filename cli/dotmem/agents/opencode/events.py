"""Reads what `hooks/opencode.js` sends. OpenCode has no hook commands, so that plugin stands in for them."""

import os

from dotmem.events import actions
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import Payload, change, flatten, string, table

PROJECT_VARIABLE = ""

_KINDS = (kinds.START, kinds.PROMPT, kinds.ANSWER, kinds.ABORT, kinds.COMPACT, kinds.END)
_IN_SUBAGENT = {kinds.START: kinds.SUBAGENT_START, kinds.ANSWER: kinds.REPORT}
_IGNORED_TOOLS = ("task", "skill")  # a subagent's answer comes from its own session


def read(payload: Payload) -> Event | None:
    """Return the event that a payload reports, or None if it is not one to record."""
    kind, tool, session, subagent = (string(payload.get(field)) for field in ("kind", "tool", "session", "subagent"))
    cwd = string(payload.get("cwd"))
    if subfolder := string(table(payload.get("args")).get("workdir")):
        cwd = os.path.join(cwd, subfolder)
    if kind == kinds.TOOL and tool not in _IGNORED_TOOLS:
        event = _tool_event(tool, table(payload.get("args")), table(payload.get("result")))
        if error := string(payload.get("error")):
            event = event.replace(failed=True, output=error)
    elif subagent and kind in _IN_SUBAGENT:
        event = Event(_IN_SUBAGENT[kind], text=string(payload.get("text")))
    elif not subagent and kind == kinds.SAID:
        event = Event(kind, speaker=kinds.AGENT, text=string(payload.get("text")))
    elif not subagent and kind in _KINDS:
        event = Event(kind, text=string(payload.get("text")))
    else:
        return None
    return event.replace(session=session, subagent=subagent, cwd=cwd)


def reply(payload: Payload, context: str, notice: str) -> Payload:
    return {"context": context, "notice": notice}


def _tool_event(tool: str, given: Payload, result: Payload) -> Event:
    details, path = table(result.get("metadata")), string(given.get("filePath") or given.get("path"))
    output = flatten(result.get("output") or result.get("content"))
    event = Event(kinds.TOOL, tool=tool, paths=[path] if path else [], output=output)
    if tool == "bash":
        code = details.get("exit")
        if not isinstance(code, int):  # refused, stopped or out of time: it has neither passed nor failed
            return event.replace(action=kinds.OTHER, text=string(given.get("command")))
        return actions.command(tool, string(given.get("command")), output, code)
    if tool == "read":
        return event.replace(action=kinds.READ, output=string(table(details.get("display")).get("text")) or output)
    if tool in ("edit", "write"):
        text = change(given.get("oldString"), given.get("newString") or given.get("content"))
        return event.replace(action=kinds.EDIT, text=text, output="")
    if tool == "apply_patch":
        return actions.patch(tool, string(given.get("patchText")))
    if tool == "question":
        return actions.questions(tool, given.get("questions"), [("", output)])
    if tool in ("grep", "glob"):
        return event.replace(action=kinds.SEARCH, text=string(given.get("pattern")))
    return event.replace(action=kinds.OTHER, text=flatten(given))
