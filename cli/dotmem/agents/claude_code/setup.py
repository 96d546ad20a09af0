"""Claude Code's set-up."""

import os
import shutil
from pathlib import Path

from dotmem import folders
from dotmem.agents.registration import READING_TOOLS, OwnFile, Registration, Setting, hook_settings, mcp_command

TITLE = "Claude Code"
ADVICE = ""


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def is_installed() -> bool:
    return bool(shutil.which("claude")) or home().is_dir()


def registrations() -> list[Registration]:
    settings = home() / "settings.json"
    servers = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    command, *arguments = mcp_command()
    resource_path = Path(folders.resource_path("templates"))
    texts = [
        file.relative_to(resource_path)
        for pattern in ("skills/*/SKILL.md", "commands/*.md")
        for file in sorted(resource_path.glob(pattern))
    ]
    return [
        *hook_settings(settings, "claude-code"),
        *(
            Setting(settings, ("permissions", "allow"), f"mcp__dotmem__{tool}", "permission to read memory", True)
            for tool in READING_TOOLS
        ),
        Setting(
            servers,
            ("mcpServers", "dotmem"),
            {"type": "stdio", "command": command, "args": arguments},
            "the MCP server",
        ),
        *(
            OwnFile(
                home() / name,
                folders.template(str(name)),
                f"the {name.parent.name} skill" if name.stem == "SKILL" else f"/{name.stem}",
            )
            for name in texts
        ),
    ]
