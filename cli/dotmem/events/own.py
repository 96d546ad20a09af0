"""Events that are memory itself being read or written. Recording them would feed memory back into memory."""

from dotmem.events import event as kinds
from dotmem.events.event import Event

_TOOL_PREFIXES = ("mcp__dotmem__", "mcp__plugin_dotmem_", "mcp_dotmem_", "dotmem_")
_COMMANDS = ("/remember", "/reflect", "/mem-search")
_RECALLING = frozenset(("search", "show", "timeline", "context", "log", "export", "remember", "status", "check"))


def _in_store(path: str) -> bool:
    return ".memory" in path.replace("\\", "/").split("/")


def is_own(event: Event) -> bool:
    if event.kind == kinds.PROMPT:
        first = (event.text.split(None, 1) or [""])[0]
        return first in _COMMANDS or first.startswith("/dotmem:")
    if event.kind != kinds.TOOL:
        return False
    if event.tool.startswith(_TOOL_PREFIXES) or any(map(_in_store, event.paths)):
        return True
    if event.action != kinds.RUN:
        return _in_store(event.cwd) and not event.paths
    words = [word.strip("\"';()&|") for word in event.text.partition("\n")[0].split()]
    calls = any(a.rpartition("/")[2] == "dotmem" and b in _RECALLING for a, b in zip(words, words[1:], strict=False))  # noqa: RUF007
    return calls or _in_store(event.cwd) or any(map(_in_store, words))
