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
    wanted = hook_settings(settings, "claude-code")
    for tool in READING_TOOLS:
        rule = f"mcp__dotmem__{tool}"
        wanted.append(Setting(settings, ("permissions", "allow"), rule, "permission to read memory", listed=True))
    server = {"type": "stdio", "command": command, "args": arguments}
    wanted.append(Setting(servers, ("mcpServers", "dotmem"), server, "the MCP server"))
    for name in _templates("skills/*/SKILL.md"):
        wanted.append(OwnFile(home() / name, folders.template(str(name)), f"the {name.parent.name} skill"))
    for name in _templates("commands/*.md"):
        wanted.append(OwnFile(home() / name, folders.template(str(name)), f"/{name.stem}"))
    return wanted


def _templates(pattern: str) -> list[Path]:
    folder = Path(folders.resource_path("templates"))
    return [file.relative_to(folder) for file in sorted(folder.glob(pattern))]
