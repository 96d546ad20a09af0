"""Reads Claude Code's hook payloads."""

from dotmem.events import actions
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import Payload, change, context_reply, flatten, origin, string, table

PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
reply = context_reply

# Each hook's kind of event, and the field that holds its text.
EVENTS = {
    "SessionStart": (kinds.START, "source"),
    "SubagentStart": (kinds.SUBAGENT_START, "agent_type"),
    "UserPromptSubmit": (kinds.PROMPT, "prompt"),
    "SubagentStop": (kinds.REPORT, "last_assistant_message"),
    "Stop": (kinds.ANSWER, "last_assistant_message"),
    "Interrupt": (kinds.ABORT, ""),
    "StopFailure": (kinds.ABORT, ""),  # its message is the API's error, which must not become a memory
    "PreCompact": (kinds.COMPACT, ""),
    "SessionEnd": (kinds.END, ""),
}
_MACHINE_PROMPTS = ("<task-notification>", "<command-name>", "<local-command-")
# A subagent's answer comes with SubagentStop; the others only steer the session.
_IGNORED_TOOLS = ("Agent", "Task", "Skill", "ToolSearch", "EnterWorktree", "ExitWorktree", "EnterPlanMode")


def read(payload: Payload) -> Event | None:
    """Return the event that a payload reports, or None if it is not one to record."""
    name = string(payload.get("hook_event_name"))
    if name in ("PostToolUse", "PostToolUseFailure"):
        event = _tool_event(payload, failed=name == "PostToolUseFailure")
    elif name in EVENTS:
        kind, field = EVENTS[name]
        event = Event(kind, text=string(payload.get(field)))
    else:
        return None
    if event is None or (event.kind == kinds.PROMPT and event.text.lstrip().startswith(_MACHINE_PROMPTS)):
        return None
    if event.kind == kinds.REPORT and not payload.get("agent_type"):  # compaction's summary, not a subagent's work
        return None
    return event.replace(**origin(payload, "prompt_id"))


def _tool_event(payload: Payload, *, failed: bool) -> Event | None:
    tool = string(payload.get("tool_name"))
    if tool in _IGNORED_TOOLS or payload.get("is_interrupt"):
        return None
    event = tool_event(tool, table(payload.get("tool_input")), payload.get("tool_response"))
    return event.replace(failed=True, output=string(payload.get("error"))) if failed else event


def tool_event(tool: str, given: Payload, response: object) -> Event:
    result = table(response)
    path = string(given.get("file_path") or given.get("notebook_path") or given.get("path"))
    event = Event(kinds.TOOL, tool=tool, paths=[path] if path else [])
    if tool in ("Bash", "PowerShell"):
        output = flatten([result.get("stdout"), result.get("stderr")] if result else response)
        failed = bool(result.get("hiddenRunFailure"))  # `pytest | tail` exits 0
        if result.get("backgroundTaskId") or result.get("interrupted"):  # it has neither passed nor failed
            return event.replace(action=kinds.OTHER, text=string(given.get("command")), output=output)
        return event.replace(action=kinds.RUN, text=string(given.get("command")), output=output, failed=failed)
    if tool == "Read":
        return event.replace(action=kinds.READ, output=string(table(result.get("file")).get("content") or response))
    if tool in ("Edit", "MultiEdit", "Write", "NotebookEdit"):
        edits = [table(edit) for edit in given["edits"]] if isinstance(given.get("edits"), list) else [given]
        changes = (
            change(edit.get("old_string"), edit.get("new_string") or edit.get("content") or edit.get("new_source"))
            for edit in edits
        )
        return event.replace(action=kinds.EDIT, text="\n".join(changes))
    if tool in ("Grep", "Glob"):
        matches = result.get("content") or result.get("filenames")
        output = flatten(matches if result else response)
        text = " ".join(string(given.get(field)) for field in ("pattern", "glob")).strip()
        return event.replace(action=kinds.SEARCH, text=text, output=output)
    if tool == "AskUserQuestion":
        return actions.questions(tool, given.get("questions"), _answers(response))
    if tool == "ExitPlanMode":  # The result has the plan as the person edited it.
        plan = string(result.get("plan") or given.get("plan")) or string(response).partition("## Approved Plan:")[2]
        return event.replace(action=kinds.OTHER, role=kinds.APPROVED_PLAN, text=plan)
    return event.replace(action=kinds.OTHER, text=flatten(given), output=flatten(response))


def _answers(response: object) -> list[tuple[str, str]]:
    """Return each question with the person's answer, and any note that they added to it."""
    if isinstance(response, str):
        return [("", response)]
    answers = []
    for question, chosen in table(table(response).get("answers")).items():
        answer = flatten(chosen).strip()
        note = string(table(table(table(response).get("annotations")).get(question)).get("notes")).strip()
        answers.append((question, answer if note in answer else f"{answer}\n\n{note}"))
    return answers
