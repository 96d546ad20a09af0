"""The commands that agents run for dotmem's hooks: how they are written for each shell, and read back.

Each exits 0 even when dotmem or its Python is gone, since a missing script exits 2, and that blocks every prompt. At a
session's start the command then tells the user itself, since nothing of dotmem's is left that could.
"""

from __future__ import annotations

import os
import sys

from dotmem import folders, quickjson
from dotmem.events.payload import relayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


POSIX, POWERSHELL, NO_SHELL = "posix", "powershell", "no shell"
NATIVE = POWERSHELL if sys.platform == "win32" else POSIX
GONE = (
    "dotmem: its hooks cannot run, so nothing is recorded or recalled. Its Python may have been moved or deleted."
    " Run dotmem doctor --fix, after installing dotmem again if need be."
)
_ENTRY = "/hooks/entry.py"
_FLAGS = " -E -S "
_PIPED = "& { "
# These agents show the user nothing of a hook's reply, so the model is asked to pass the warning on.
_CONTEXT_FIELDS = {"copilot": "additionalContext", "cursor": "additional_context"}
_POWERSHELL_QUOTES = "'‘’‚‛"
# With no shell, Python itself must stand in for a script that is gone.
_BOOT = (
    "import os, sys; __file__ = sys.argv.pop(1); "
    "exec(open(__file__, 'rb').read()) if os.path.exists(__file__) else print(*sys.argv[2:])"
)
# The file in each agent's folder where `init` registers hooks.
_HOOK_FILES = {
    "claude-code": "settings.json",
    "codex": "hooks.json",
    "copilot": "hooks/dotmem.json",
    "cursor": "hooks.json",
}

Hook = dict[str, "Any"]


class Parts:
    """What a hook runs. The plugin's hooks read these, and cannot afford to import `typing` for a named tuple."""

    def __init__(self, python: str, script: str, agent: str) -> None:
        self.python = python
        self.script = script
        self.agent = agent


def hook_file(agent: str) -> str:
    return os.path.join(folders.agent_home(agent), _HOOK_FILES[agent])


def fields(agent: str, shell: str = NATIVE, *, at_start: bool = False) -> Hook:
    """Return the `command` of a hook, and its `args` if it runs with no shell."""
    import json

    python = sys.executable.replace(os.sep, "/")
    script = folders.resource_path("hooks", "entry.py").replace(os.sep, "/")
    reply = {"systemMessage": GONE}
    if agent in _CONTEXT_FIELDS:
        reply[_CONTEXT_FIELDS[agent]] = relayed("", GONE)
    warning = json.dumps(reply)
    if shell == NO_SHELL:
        return {"command": python, "args": ["-E", "-S", "-P", "-c", _BOOT, script, agent, *[warning] * at_start]}
    if shell == POSIX:
        import shlex

        fallback = shlex.join(["echo", warning]) if at_start else "exit 0"
        return {"command": f"{shlex.join([python, '-E', '-S', script, agent])} || {fallback}"}
    # Windows PowerShell has no `||`, and loses double quotes on their way to it.
    table = "; ".join(f"{name}={_for_powershell(text)}" for name, text in reply.items())
    fallback = f"@{{{table}}} | ConvertTo-Json -Compress" if at_start else ""
    run = f"& {_for_powershell(python)}{_FLAGS}{_for_powershell(script)} {agent} ; if ($LASTEXITCODE) {{ throw }}"
    if agent == "cursor":  # It puts `$input |` before the command, and `try` cannot follow a pipe.
        return {"command": f"{_PIPED}try {{ $input | {run} }} catch {{ {fallback} }} }}; exit 0"}
    return {"command": f"try {{ {run} }} catch {{ {fallback} }}; exit 0"}


def _for_powershell(word: str) -> str:
    return "'" + "".join(char * 2 if char in _POWERSHELL_QUOTES else char for char in word) + "'"


def shell_of(command: str) -> str:
    return POWERSHELL if command.startswith(("try {", _PIPED)) else POSIX


def as_run(command: str) -> str:
    """Return a command as its agent hands it to the shell."""
    return f"$input | {command}" if command.startswith(_PIPED) else command


def parts(hook: object) -> Parts | None:
    """Return what a hook runs, if dotmem registered it, even from an installation that has since moved."""
    if not isinstance(hook, dict):
        return None
    command, arguments = str(hook.get("command")), hook.get("args")
    if isinstance(arguments, list) and len(arguments) > 6 and str(arguments[5]).endswith(_ENTRY):
        return Parts(command, arguments[5], arguments[6])
    before, _, after = command.partition(_FLAGS)
    start, found, rest = after.partition(_ENTRY)
    if not found:
        return None
    closing, _, rest = rest.partition(" ")
    python, script = (_last_word(text, shell_of(command)) for text in (before, start + found + closing))
    return Parts(python, script, rest.partition(" ")[0])


def _last_word(text: str, shell: str) -> str:
    """Return the value of the last word of some shell text. `shlex` is too slow for a hook to import."""
    if not text.endswith(("'", '"')):
        return os.path.expandvars(os.path.expanduser(text.rpartition(" ")[2]))
    word = text[text.index(text[-1]) + 1 : -1]
    if text.endswith('"'):  # The user has rewritten it.
        return os.path.expandvars(word)
    if shell == POSIX:
        return word.replace("'\"'\"'", "'")
    for quote in _POWERSHELL_QUOTES:
        word = word.replace(quote * 2, quote)
    return word


def ours_among(listed: object) -> list[tuple[list[int | str], Hook]]:
    """Return dotmem's hooks in an event's list, each with its keys. Some agents put their hooks in groups."""
    found: list[tuple[list[int | str], Hook]] = []
    for at, item in enumerate(listed if isinstance(listed, list) else ()):
        if parts(item):
            found.append(([at], item))
        elif isinstance(item, dict):
            found += [([at, "hooks", *keys], hook) for keys, hook in ours_among(item.get("hooks"))]
    return found


def _parse(text: str, agent: str) -> Any:
    if agent != "cursor":
        return quickjson.loads(text)
    from dotmem.agents import jsonc

    return jsonc.loads(text)  # An editor's settings may have comments.


def has_own_hooks(agent: str) -> bool:
    """Return True if `init` has registered hooks with an agent, and they still work."""
    try:
        with open(hook_file(agent), "rb") as file:
            text = file.read().decode("utf-8-sig", "replace")
        events = dict(_parse(text, agent)["hooks"])
    except (LookupError, OSError, TypeError, ValueError):
        return False
    runs = (parts(hook) for listed in events.values() for _, hook in ours_among(listed))
    return any(run and run.agent == agent and os.path.exists(run.python) and os.path.exists(run.script) for run in runs)
