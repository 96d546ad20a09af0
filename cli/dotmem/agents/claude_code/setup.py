"""Claude Code's set-up."""

import os
from pathlib import Path

from dotmem import clients, folders
from dotmem.agents import hook_commands
from dotmem.agents.registration import READING_TOOLS, OwnFile, Registration, Setting, hook_settings, mcp_server

TITLE = "Claude Code"
PROGRAM = "claude"
ADVICE = ""
# Before this version, one hook event that Claude Code did not know made it ignore its whole settings file.
OLDEST = (2, 1, 101)
WHEN_OLDER = "It gets only the oldest hooks, so failed commands are not recorded and subagents are told nothing."
_LATER_EVENTS = ("SubagentStart", "PostToolUseFailure", "StopFailure", "Interrupt")
_RUNS_WITHOUT_SHELL = (2, 1, 139)


def home() -> Path:
    return Path(folders.agent_home("claude-code"))


def registrations() -> list[Registration]:
    settings = home() / "settings.json"
    servers = Path(folders.claude_state_file())
    wanted = _hooks(settings)
    for tool in READING_TOOLS:
        rule = f"mcp__dotmem__{tool}"
        wanted.append(Setting(settings, ("permissions", "allow"), rule, "permission to read memory", listed=True))
    server = {"type": "stdio", **mcp_server()}
    wanted.append(Setting(servers, ("mcpServers", "dotmem"), server, "the MCP server"))
    for name in _templates("skills/*/SKILL.md"):
        wanted.append(OwnFile(home() / name, folders.template(str(name)), f"the {name.parent.name} skill"))
    for name in _templates("commands/*.md"):
        wanted.append(OwnFile(home() / name, folders.template(str(name)), f"/{name.stem}"))
    return wanted


def _hooks(settings: Path) -> list[Registration]:
    """Return the hooks. On Windows they use no shell, since Claude Code may choose Git Bash or PowerShell."""
    version = clients.version(PROGRAM)
    needs_no_shell = os.name == "nt" and not clients.is_older(version, _RUNS_WITHOUT_SHELL)
    shell = hook_commands.NO_SHELL if needs_no_shell else hook_commands.POSIX
    unknown = _LATER_EVENTS if clients.is_older(version, OLDEST) else ()
    return hook_settings(settings, "claude-code", shell=shell, without=unknown)


def _templates(pattern: str) -> list[Path]:
    folder = Path(folders.resource_path("templates"))
    return [file.relative_to(folder) for file in sorted(folder.glob(pattern))]
