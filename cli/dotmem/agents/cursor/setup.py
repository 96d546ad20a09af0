"""Cursor's set-up."""

from pathlib import Path

from dotmem import folders
from dotmem.agents import hook_commands
from dotmem.agents.registration import WORKSPACE, Registration, Setting, hook_settings, mcp_server

TITLE = "Cursor"
PROGRAM = "cursor"
ADVICE = "dotmem follows Cursor's documentation, but has not been tried with Cursor itself."


def home() -> Path:
    return Path(folders.agent_home("cursor"))


def registrations() -> list[Registration]:
    server = {"type": "stdio", **mcp_server(WORKSPACE)}  # Cursor does not start a server in the project's folder.
    return [
        *hook_settings(Path(hook_commands.hook_file("cursor")), "cursor", flat=True),
        Setting(home() / "mcp.json", ("mcpServers", "dotmem"), server, "the MCP server"),
    ]
