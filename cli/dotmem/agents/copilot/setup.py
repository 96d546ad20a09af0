"""Copilot's set-up."""

import os
from pathlib import Path

import yaml

from dotmem import folders
from dotmem.agents import hook_commands
from dotmem.agents.registration import Registration, Setting, hook_settings, mcp_server

TITLE = "GitHub Copilot"
PROGRAM = "copilot"
OLDEST = (1, 0, 102)
ADVICE = ""


def home() -> Path:
    return Path(folders.agent_home("copilot"))


def registrations() -> list[Registration]:
    server = {"type": "local", **mcp_server(), "tools": ["*"]}
    return [
        *hook_settings(Path(hook_commands.hook_file("copilot")), "copilot", flat=True),
        Setting(home() / "mcp-config.json", ("mcpServers", "dotmem"), server, "the MCP server"),
    ]


def session_folder() -> str:
    """Return the folder of the session that started this process. A plugin's server starts in the plugin's own."""
    file = home() / "session-state" / os.environ.get("COPILOT_AGENT_SESSION_ID", "") / "workspace.yaml"
    if "COPILOT_PLUGIN_ROOT" not in os.environ or not file.is_file():
        return ""
    return str(yaml.safe_load(file.read_bytes()).get("cwd", ""))
