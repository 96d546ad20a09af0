"""Gemini CLI's set-up."""

from pathlib import Path

from dotmem import folders
from dotmem.agents.registration import READING_TOOLS, OwnFile, Registration, Setting, hook_settings, mcp_server

TITLE = "Gemini CLI"
PROGRAM = "gemini"
OWN_FILE = "settings.json"  # Other tools use its folder too.
OLDEST = (0, 72, 0)
ADVICE = ""
_RULE = '[[rule]]\nmcpName = "dotmem"\ntoolName = "{}"\ndecision = "allow"\npriority = 100\n'


def home() -> Path:
    return Path(folders.agent_home("gemini"))


def registrations() -> list[Registration]:
    settings = home() / "settings.json"
    policy = "\n".join(_RULE.format(tool) for tool in READING_TOOLS)
    return [
        *hook_settings(settings, "gemini"),
        Setting(settings, ("mcpServers", "dotmem"), mcp_server(), "the MCP server"),
        OwnFile(home() / "policies" / "dotmem.toml", policy, "permission to read memory"),
    ]
