"""OpenCode's set-up: one plugin file, which also declares the MCP server. The user's own settings are not touched."""

import json
import os
import sys
from pathlib import Path

from dotmem import folders
from dotmem.agents.hook_commands import GONE
from dotmem.agents.registration import READING_TOOLS, OwnFile, Registration, mcp_command

TITLE = "OpenCode"
PROGRAM = "opencode"
ADVICE = ""


def home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")


def registrations() -> list[Registration]:
    installation = {
        "python": sys.executable,
        "entry": folders.resource_path("hooks", "entry.py"),
        "mcp": mcp_command(),
        "readingTools": READING_TOOLS,
        "gone": GONE,
    }
    source = Path(folders.resource_path("hooks", "opencode.js")).read_text(encoding="utf-8")
    text = source.replace("__INSTALLATION__", json.dumps(installation, indent=2))
    return [OwnFile(home() / "plugins" / "dotmem.js", text, "hooks and the MCP server")]
