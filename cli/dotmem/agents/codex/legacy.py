"""Turns the rows of Codex's legacy history mode into the items that its newer rollouts hold.

What the person typed comes from `user_message` events. The model's own input is no guide, since AGENTS.md, skills and
the summary after a compaction speak there as the user too. Most tool calls have no event, and are read from the
model's call and the output that it was given.
"""

import json
import os
import shlex

from dotmem.agents.transcripts import Row
from dotmem.events.payload import flatten, string, table

_MESSAGES = {"user_message": "UserMessage", "agent_message": "AgentMessage"}
_ENDINGS = {"exec_command_end": "CommandExecution", "patch_apply_end": "FileChange", "mcp_tool_call_end": "McpToolCall"}
_SHELLS = ("exec_command", "shell_command", "shell")
_EXITED = ("Process exited with code ", "Exit code: ")
_RUNNING = "Process running with session ID "


class LegacyItems:
    def __init__(self) -> None:
        self._calls: dict[str, Row] = {}  # those that have not ended, by id
        self._running: dict[str, str] = {}  # the ids of the calls whose processes went on, by Codex's number for those

    def of(self, payload: Row, cwd: str) -> Row:
        """Return the item that a row completes, or an empty one."""
        kind, call_id = string(payload.get("type")), string(payload.get("call_id"))
        if kind in _MESSAGES and payload.get("kind") in (None, "plain"):
            return payload | {"type": _MESSAGES[kind], "content": [{"text": payload.get("message")}]}
        if kind in _ENDINGS:
            self._calls.pop(call_id, None)
            return _ended(payload) | {"type": _ENDINGS[kind]}
        if kind in ("function_call", "custom_tool_call"):
            self._calls[call_id] = payload
        elif kind in ("function_call_output", "custom_tool_call_output") and call_id in self._calls:
            return self._answered(self._calls.pop(call_id), flatten(payload.get("output")), cwd)
        return {}

    def _answered(self, call: Row, result: str, cwd: str) -> Row:
        name, given = string(call.get("name")), _parsed(call.get("arguments"))
        tool = "__".join(filter(None, (string(call.get("namespace")).removesuffix("__"), name)))
        if tool.startswith("mcp__"):
            server, _, name = tool.removeprefix("mcp__").partition("__")
            return {"type": "McpToolCall", "server": server, "tool": name, "arguments": given, "result": result}
        if name not in (*_SHELLS, "write_stdin", "apply_patch"):
            return {}
        output, code, process = _outcome(result)
        if name == "apply_patch":
            patch = call.get("input") or given.get("input")
            return {"type": "Patch", "patch": patch, "status": "completed" if code == 0 else "failed"}
        if name == "write_stdin":  # It gives the rest of an earlier command's output.
            call = self._calls.pop(self._running.pop(str(given.get("session_id")), ""), {})
            given, output = _parsed(call.get("arguments")), string(call.get("output")) + output
        if call and process:
            self._running[process] = string(call.get("call_id"))
            self._calls[self._running[process]] = call | {"output": output}
        if not call or code is None:  # It was refused, or it still runs.
            return {}
        script = _script(given.get("cmd") or given.get("command"))
        item = {"type": "CommandExecution", "command": [script], "exit_code": code, "aggregated_output": output}
        return item | {"cwd": os.path.normpath(os.path.join(cwd, string(given.get("workdir"))))}


def _ended(payload: Row) -> Row:
    """Return the fields of the item for an event that ends a tool call."""
    result = table(payload.get("result"))
    failed = payload.get("success") is False or "Err" in result
    outcome = {"result": result.get("Ok") or result.get("Err")}
    return {"status": "failed" if failed else "completed"} | payload | table(payload.get("invocation")) | outcome


def _outcome(result: str) -> tuple[str, int | None, str]:
    """Return what a command printed, its exit code if it has ended, and the number of its process if it has not."""
    if about := table(_parsed(result).get("metadata")):
        code = about.get("exit_code")
        return string(_parsed(result).get("output")), code if isinstance(code, int) else None, ""
    header, _, output = result.partition("\nOutput:")
    output = output.removeprefix("\n")
    for line in header.splitlines():
        number = line.rpartition(" ")[2]
        if line.startswith(_EXITED) and number.removeprefix("-").isdecimal():
            return output, int(number), ""
        if line.startswith(_RUNNING):
            return output, None, number
    return output, None, ""


def _script(command: object) -> str:
    """Return a command line, which may be given as the arguments of a program or of a shell."""
    if not isinstance(command, list):
        return string(command)
    words = [string(word) for word in command]
    return words[-1] if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") else shlex.join(words)


def _parsed(text: object) -> Row:
    try:
        return table(json.loads(string(text)))
    except (ValueError, RecursionError):
        return {}
