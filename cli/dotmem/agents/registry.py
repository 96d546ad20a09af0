"""The agents that `init` can set up.

Each is a module with `TITLE`, `ADVICE` (what the user must still do), `is_installed()` and `registrations()`.
"""

from types import ModuleType

from dotmem.agents import claude_code, codex, gemini, opencode

AGENTS: dict[str, ModuleType] = {
    "claude-code": claude_code,
    "codex": codex,
    "gemini": gemini,
    "opencode": opencode,
}
DEFAULT = "claude-code"


def installed() -> list[str]:
    return [name for name, agent in AGENTS.items() if agent.is_installed()]
