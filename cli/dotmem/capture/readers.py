"""The agents whose hooks dotmem understands.

A reader is a module with `read(payload) -> Event | None`, `reply(payload, context, notice)`, and `PROJECT_VARIABLE`:
the environment variable, if any, that names the folder where the agent was started.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

READERS = {
    "claude-code": "dotmem.capture.claude_code",
    "codex": "dotmem.capture.codex",
    "gemini": "dotmem.capture.gemini",
    "opencode": "dotmem.capture.opencode",
}


def reader(agent: str) -> "ModuleType":
    return __import__(READERS[agent], fromlist=["read"])  # importlib is slow to import
