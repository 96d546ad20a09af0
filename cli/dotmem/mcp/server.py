"""The MCP server on stdio. Agents start it in every folder, so it looks for the store at each call."""

import os
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from dotmem import __version__, folders
from dotmem.agents.copilot import setup as copilot
from dotmem.api import Memories
from dotmem.errors import DotmemError, InputError
from dotmem.events.payload import string
from dotmem.mcp import access
from dotmem.mcp.tools import TOOLS, schema
from dotmem.project import health, terminals
from dotmem.project.registry import Project
from mcp import types


class Session:
    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.memories = Memories()

    def call(self, name: str, arguments: dict[str, Any], session: str = "") -> tuple[str, bool]:
        """Return the answer, and whether it is an error. `session` is the agent's, if the call names it."""
        try:
            if name not in TOOLS:
                raise InputError(f"There is no such tool. There are: {', '.join(TOOLS)}.")
            tool = TOOLS[name].model_validate({key: value for key, value in arguments.items() if value is not None})
            find = access.to_read if tool.reads_only else access.to_write
            memory = self.memories.of(find(copilot.session_folder() or self.cwd, tool.project))
            with memory.workspace():
                return tool.run(memory, session or _claude_codes_session(memory.project)), False
        except ValidationError as error:
            return "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors()), True
        except (DotmemError, OSError) as error:
            return str(error), True
        except Exception as error:
            return health.describe(error), True


def _claude_codes_session(project: Project) -> str:
    """Return the session that Claude Code is in now. It names only the first, and keeps its servers after `/clear`."""
    first = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    return first and (terminals.last_session(project, terminals.process_of_server()) or first)


def listed_tools() -> list[types.Tool]:
    return [
        types.Tool(
            name=name,
            description=tool.__doc__,
            input_schema=schema(tool),
            annotations=types.ToolAnnotations(read_only_hint=True) if tool.reads_only else None,
            _meta=tool.meta,
        )
        for name, tool in TOOLS.items()
    ]


def build(session: Session) -> Server[Any]:
    one_at_a_time = anyio.CapacityLimiter(1)

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed_tools())

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        named = string((params.meta or {}).get("sessionId"))  # by Codex
        text, failed = await anyio.to_thread.run_sync(
            session.call, params.name, params.arguments or {}, named, limiter=one_at_a_time
        )
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    instructions = folders.template("mcp-instructions.md").strip()
    return Server(
        "dotmem", version=__version__, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve(cwd: str) -> None:
    session = Session(cwd)

    async def run() -> None:
        server = build(session)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    try:
        anyio.run(run)
    finally:
        session.memories.close()
