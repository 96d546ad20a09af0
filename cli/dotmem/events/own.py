"""Tells which events are memory itself being read or written. Recording them would feed memory back into memory."""

from dotmem.events import event as kinds
from dotmem.events.event import Event

STORE_NAME = ".memory"
# The subcommands of `dotmem` that print or save what memory holds.
SUBCOMMANDS = (
    "search",
    "show",
    "timeline",
    "context",
    "log",
    "export",
    "remember",
    "status",
    "check",
    "recap",
    "todo",
    "why",
    "promote",
    "stats",
    "noise",
)
OPENING_TOOL = "get_observations"
_TOOL_PREFIXES = ("mcp__dotmem__", "mcp__plugin_dotmem_", "mcp_dotmem_", "dotmem_", "dotmem-")
# Cursor names a tool without its server. `search` and `timeline` may well be another server's.
_BARE_TOOLS = ("MCP:get_observations", "MCP:save_observation", "MCP:off_the_record", "MCP:update_memory")
_SLASH_COMMANDS = ("/remember", "/reflect", "/tidy", "/mem-search")


def is_in_store(path: str) -> bool:
    return STORE_NAME in path.replace("\\", "/").split("/")


def opens_entries(event: Event) -> bool:
    """Return True if a use of memory reads whole notes or passages, which the log of use counts."""
    if event.action == kinds.RUN:
        return event.text.startswith("dotmem show ")
    return event.action == kinds.READ or event.tool.endswith(OPENING_TOOL)


def is_own(event: Event) -> bool:
    """Return True if an event is plainly a use of memory.

    The tool hook calls this, and cannot afford a shell parser. So a command counts here only if it starts as in
    `dotmem search`. The worker parses the others, with `capture.shell.uses_memory`.
    """
    if event.kind == kinds.PROMPT:
        words = event.text.split(None, 1)
        return bool(words) and (words[0] in _SLASH_COMMANDS or words[0].startswith("/dotmem:"))
    if event.kind != kinds.TOOL:
        return False
    if event.tool.startswith(_TOOL_PREFIXES) or event.tool in _BARE_TOOLS:
        return True
    if event.action == kinds.RUN and any(event.text.startswith(f"dotmem {name}") for name in SUBCOMMANDS):
        return True
    return any(map(is_in_store, event.paths or [event.cwd]))
