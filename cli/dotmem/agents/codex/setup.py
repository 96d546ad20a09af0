"""Codex's set-up."""

from pathlib import Path

from dotmem import folders, settings
from dotmem.agents.registration import READING_TOOLS, Registration, Setting, hook_settings, mcp_server

TITLE = "Codex"
PROGRAM = "codex"
OLDEST = (0, 177, 0)
ADVICE = (
    "Codex skips new hooks until you trust them. Start `codex` and accept its review of dotmem's hooks, or run /hooks"
    " there. Until then it neither records nor recalls."
)
# Codex gives a server hardly any variables unless they are named. Without these it would look for another memory.
VARIABLES = [
    *("DOTMEM_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"),
    *("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE"),
    *(f"DOTMEM_{name.upper()}" for name in settings.HELP),
]
# Codex begins a turn without any server that takes over a second to start, as ours does. Marking ours as `required`
# would make it wait too, but then Codex would refuse to run whenever the server failed or its Python was gone.
STARTUP_GRACE_MS = 5000


def home() -> Path:
    return Path(folders.agent_home("codex"))


def registrations() -> list[Registration]:
    tools = {tool: {"approval_mode": "approve"} for tool in READING_TOOLS}
    server = {**mcp_server(), "env_vars": VARIABLES, "tools": tools}
    return [
        *hook_settings(home() / "hooks.json", "codex"),
        Setting(home() / "config.toml", ("mcp_servers", "dotmem"), server, "the MCP server"),
        Setting(home() / "config.toml", ("mcp_optional_startup_grace_ms",), STARTUP_GRACE_MS, "a wait for MCP"),
    ]
