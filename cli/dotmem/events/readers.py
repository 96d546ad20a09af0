"""The agents whose hooks dotmem understands.

A reader is a module with `read(payload) -> Event | None`, `reply(payload, context, notice)`, and `PROJECT_VARIABLE`:
the environment variable, if any, that names the folder where the agent was started.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from dotmem.events.payload import Payload

READERS = {
    "claude-code": "dotmem.events.claude_code",
    "codex": "dotmem.events.codex",
    "gemini": "dotmem.events.gemini",
    "opencode": "dotmem.events.opencode",
}


def sender(agent: str, payload: "Payload") -> str:
    """Codex can import Claude Code's hooks. Its events must not pass for Claude Code's, and so be sent to Claude."""
    transcript = str(payload.get("transcript_path")).replace("\\", "/").rpartition("/")[2]
    from_codex = transcript.startswith("rollout-") or ("turn_id" in payload and "model" in payload)
    return "codex" if agent == "claude-code" and from_codex else agent


def reader(agent: str) -> "ModuleType":
    return __import__(READERS[agent], fromlist=["read"])  # importlib is slow to import
