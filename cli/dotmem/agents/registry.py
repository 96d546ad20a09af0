"""The agents that dotmem works with. Each has one folder beside this file, and one line in `AGENTS`.

An agent's folder holds these modules:

- `events` reads its hook payloads. It has `read(payload) -> Event | None`, `reply(payload, context, notice)`, and
  `PROJECT_VARIABLE`: the environment variable, if any, that names the folder where the agent was started. It may set
  `SHOWS_NOTICES` to False, and list in `DEAF_TO` the kinds of event, or the actions, at which it takes no context.
  If the agent sends no start after a compaction, it sets `ONLY_ANNOUNCES_COMPACTION`, or names in `COMPACTION_MARK`
  what is then written to the transcript.
- `setup` registers dotmem with it. It has `TITLE`, `PROGRAM`, `ADVICE` (what the user must still do), `home()` and
  `registrations()`. It may set `OWN_FILE` if its folder alone is no sign of it, `OLDEST` to the first version that
  fully works, and `WHEN_OLDER` to what is known to go wrong before that.
- `transcript` reads its transcripts, if the agent is in `WITH_TRANSCRIPTS`. It has `identify(path)` and
  `read(transcript, start)`, and finds files with `home()`, `within(folder)` and `likely_of(root)`.

Every hook imports this module, so an agent's modules are imported only when they are asked for.
"""

from __future__ import annotations

from dotmem import processes
from dotmem.events.payload import Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


AGENTS = {
    "claude-code": "dotmem.agents.claude_code",
    "codex": "dotmem.agents.codex",
    "gemini": "dotmem.agents.gemini",
    "opencode": "dotmem.agents.opencode",
    "copilot": "dotmem.agents.copilot",
    "cursor": "dotmem.agents.cursor",
}
DEFAULT = "claude-code"
WITH_TRANSCRIPTS = ("claude-code", "codex", "gemini", "copilot")


def events_of(agent: str) -> ModuleType:
    """Return the module that reads an agent's hook payloads."""
    return _import(agent, "events")


def setup_of(agent: str) -> ModuleType:
    """Return the module that registers dotmem with an agent."""
    return _import(agent, "setup")


def transcript_of(agent: str) -> ModuleType:
    """Return the module that reads an agent's transcripts."""
    return _import(agent, "transcript")


def installed() -> list[str]:
    """Return the names of the agents that are on this machine."""
    return [agent for agent in AGENTS if _is_installed(setup_of(agent))]


def _is_installed(setup: ModuleType) -> bool:
    return bool(processes.which(setup.PROGRAM) or (setup.home() / getattr(setup, "OWN_FILE", "")).exists())


def sender(agent: str, payload: Payload) -> str:
    """Return the agent that really sent a payload to a hook that was registered for `agent`.

    Other agents run the hooks and the plugin that are meant for Claude Code. If their events passed for Claude Code's,
    they would be sent to Claude. Only the payload can tell, since one agent may be started from another's shell.
    """
    if agent not in ("claude-code", "codex"):
        return agent
    *folders, name = str(payload.get("transcript_path")).replace("\\", "/").split("/")
    if "cursor_version" in payload or "conversation_id" in payload:
        return "cursor"
    if folders[-2:-1] == ["projects"]:
        return "claude-code"
    if name.startswith("rollout-") or ("turn_id" in payload and "model" in payload):
        return "codex"
    if "timestamp" in payload:
        return "gemini" if name.startswith("session-") else "copilot"
    return agent


def _import(agent: str, module: str) -> ModuleType:
    return __import__(f"{AGENTS[agent]}.{module}", fromlist=["__name__"])  # importlib is too slow to import in a hook
