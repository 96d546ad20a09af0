"""What dotmem adds to an agent's set-up. It is data, so that one installer can add it and take exactly that back."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from dotmem import folders, processes
from dotmem.agents import hook_commands

READING_TOOLS = ("search", "why", "timeline", "get_observations", "recap")
WORKSPACE = "${workspaceFolder}"  # An editor puts the open project's folder in its place.


class Setting(NamedTuple):
    """A value in a settings file that belongs to the user."""

    file: Path
    keys: tuple[str, ...]
    value: Any
    what: str
    listed: bool = False  # one item of the list at `keys`, and not the whole value
    blank: str = "{}"  # what the file holds when it has no settings


class OwnFile(NamedTuple):
    """A file that dotmem writes whole."""

    file: Path
    text: str
    what: str


Registration = Setting | OwnFile


def is_our_server(value: object) -> bool:
    return isinstance(value, dict) and value.get("args") in (mcp_command()[1:], mcp_command(WORKSPACE)[1:])


def manifest(agent: str) -> dict[str, Any]:
    """Return the events that dotmem listens to in an agent, each with its hook's options."""
    return folders.read_state(folders.resource_path("hooks", f"{agent}.json"))


def hook_settings(
    file: Path, agent: str, *, shell: str = hook_commands.NATIVE, without: Collection[str] = (), flat: bool = False
) -> list[Registration]:
    """Return a setting for each event in the agent's manifest, but those in `without`.

    A `flat` file lists its hooks with no groups around them, and states its version.
    """
    settings: list[Registration] = []
    for event, options in manifest(agent).items():
        if event in without:
            continue
        hook = {"type": "command", **hook_commands.fields(agent, shell, at_start=event.lower() == "sessionstart")}
        setting = Setting(file, ("hooks", event), hook | options, "hooks", listed=True)
        if flat:
            settings.append(setting._replace(blank='{\n  "version": 1\n}'))
        else:
            settings.append(setting._replace(value={"hooks": [setting.value]}))
    return settings


def mcp_command(folder: str = "") -> list[str]:
    return processes.dotmem_command(*(("-C", folder) if folder else ()), "mcp")


def mcp_server(folder: str = "") -> dict[str, Any]:
    """Return the fields that every agent's entry for an MCP server has."""
    command, *arguments = mcp_command(folder)
    return {"command": command, "args": arguments}
