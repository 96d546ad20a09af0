"""What dotmem adds to an agent's set-up. It is data, so that one installer can add it and take exactly that back."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

from dotmem import folders, processes

READING_TOOLS = ("search", "timeline", "get_observations", "recap")
GONE = (
    "dotmem: its hooks cannot run, so nothing is recorded or recalled. Its Python may have been moved or deleted."
    " Run dotmem doctor --fix, after installing dotmem again if need be."
)


class Setting(NamedTuple):
    """A value in a settings file that belongs to the user."""

    file: Path
    keys: tuple[str, ...]
    value: Any
    what: str
    listed: bool = False  # one item of the list at `keys`, and not the whole value


class OwnFile(NamedTuple):
    """A file that dotmem writes whole."""

    file: Path
    text: str
    what: str


Registration = Setting | OwnFile


def hook_command(agent: str, *, at_start: bool = False) -> str:
    """Return the shell command that an agent runs for a hook.

    It exits 0 even when dotmem or its Python is gone, since a missing script exits 2, and that blocks every prompt. At
    a session's start the shell then tells the user, since nothing of dotmem's is left that could.
    """
    words = (
        Path(sys.executable).as_posix(),
        "-E",
        "-S",
        Path(folders.resource_path("hooks", "entry.py")).as_posix(),
        agent,
    )
    fallback = shlex.join(["echo", json.dumps({"systemMessage": GONE})]) if at_start else "exit 0"
    return f"{shlex.join(words)} || {fallback}"


def is_our_hook(value: object) -> bool:
    """Return True for a hook that dotmem registered, even from an installation that has since moved."""
    command = str(value.get("command")) if isinstance(value, dict) else ""
    return " -E -S " in command and "/hooks/entry.py" in command


def is_our_server(value: object) -> bool:
    return isinstance(value, dict) and value.get("args") == mcp_command()[1:]


def hook_settings(file: Path, agent: str) -> list[Registration]:
    """Return a setting for each event in the agent's manifest in `hooks/`, with the options given there."""
    manifest = folders.read_state(folders.resource_path("hooks", f"{agent}.json"))
    settings: list[Registration] = []
    for event, options in manifest.items():
        hook = {"type": "command", "command": hook_command(agent, at_start=event == "SessionStart")}
        settings.append(Setting(file, ("hooks", event), {"hooks": [hook | options]}, "hooks", listed=True))
    return settings


def mcp_command() -> list[str]:
    return processes.dotmem_command("mcp")
