"""Gemini CLI's set-up."""

import os
from pathlib import Path

from dotmem import processes
from dotmem.agents.registration import READING_TOOLS, OwnFile, Registration, Setting, hook_settings, mcp_command

TITLE = "Gemini CLI"
OLDEST = ("gemini", (0, 72, 0))
WHEN_OLDER = "dotmem has not been tried with it, and some of its hooks may not run."
ADVICE = ""
_RULE = '[[rule]]\nmcpName = "dotmem"\ntoolName = "{}"\ndecision = "allow"\npriority = 100\n'


def home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def is_installed() -> bool:
    return bool(processes.which("gemini")) or (home() / "settings.json").is_file()  # other tools use that folder too


def registrations() -> list[Registration]:
    settings = home() / "settings.json"
    command, *arguments = mcp_command()
    policy = "\n".join(_RULE.format(tool) for tool in READING_TOOLS)
    return [
        *hook_settings(settings, "gemini"),
        Setting(settings, ("mcpServers", "dotmem"), {"command": command, "args": arguments}, "the MCP server"),
        OwnFile(home() / "policies" / "dotmem.toml", policy, "permission to read memory"),
    ]
