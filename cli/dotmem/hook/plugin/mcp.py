"""The plugin's MCP server until the real one runs: it introduces that one, and then hands the client over.

Codex lists a server's tools only once, and waits only a second for them. So they are listed from a file.
"""

import json
import os
import subprocess
import sys
import threading
from typing import IO, Any

from dotmem import __version__, folders
from dotmem.agents.hook_commands import has_own_hooks
from dotmem.errors import DotmemError
from dotmem.hook.plugin import environment
from dotmem.project import terminals

PATIENCE = 20  # seconds for which a call waits for the real server


def is_redundant() -> bool:
    """Return True if `init` has given Claude Code the same tools. Elsewhere, its server replaces ours."""
    is_claude_code = "CLAUDE_PLUGIN_ROOT" in os.environ and "COPILOT_PLUGIN_ROOT" not in os.environ
    if not (is_claude_code and has_own_hooks("claude-code")):
        return False
    return "dotmem" in folders.read_state(folders.claude_state_file()).get("mcpServers", {})


def _write(stream: IO[bytes], line: bytes) -> None:
    stream.write(line)
    stream.flush()


def _line(**message: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


class WaitingServer:
    def __init__(self, *, waiting: bool) -> None:
        self.waiting = waiting
        self.server: IO[bytes] | None = None  # the real one's input
        self.turn = threading.Lock()
        self.is_settled = threading.Event()  # The real one runs, or will not.
        self.greeting = b""

    def serve(self) -> None:
        for line in sys.stdin.buffer:
            if not line.strip():
                continue
            if self.waiting and not self.server and json.loads(line).get("method") == "tools/call":
                self.is_settled.wait(PATIENCE)
            with self.turn:
                if self.server:
                    _write(self.server, line)
                else:
                    self._answer(line)

    def _answer(self, line: bytes) -> None:
        request = json.loads(line)
        method = request.get("method")
        tools = json.loads(folders.template("plugin/mcp-tools.json")) if self.waiting else []
        results: dict[str, Any] = {"tools/list": {"tools": tools}, "ping": {}}
        if method == "tools/call" and self.waiting:
            excuse = environment.failure() or folders.template("plugin/mcp-waiting.md")
            results[method] = {"content": [{"type": "text", "text": excuse}], "isError": True}
        if method == "initialize":
            self.greeting, results[method] = line, self._introduction(request["params"]["protocolVersion"])
        if method == "notifications/initialized" and self.waiting:
            threading.Thread(target=self._hand_over, args=(line,), daemon=True).start()
        elif "id" in request and method in results:
            _write(sys.stdout.buffer, _line(id=request["id"], result=results[method]))
        elif "id" in request and method:
            _write(sys.stdout.buffer, _line(id=request["id"], error={"code": -32601, "message": "Method not found"}))

    def _introduction(self, protocol: str) -> dict[str, Any]:
        return {
            "protocolVersion": protocol,
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "dotmem", "version": __version__},
            "instructions": folders.template("mcp-instructions.md") if self.waiting else "",
        }

    def _hand_over(self, initialized: bytes) -> None:
        try:
            environment.wait_for_build(retry=False)
        except DotmemError:  # the next session's start says why
            self.is_settled.set()
            return
        variables = {**os.environ, terminals.CLIENT: terminals.process_of_server()}
        command = environment.installed_command("mcp")
        server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)
        assert server.stdin and server.stdout
        _write(server.stdin, self.greeting)
        server.stdout.readline()  # the client has had its answer
        _write(server.stdin, initialized)
        with self.turn:
            self.server = server.stdin
        self.is_settled.set()
        _write(sys.stdout.buffer, _line(method="notifications/tools/list_changed"))
        for line in server.stdout:
            _write(sys.stdout.buffer, line)
        os._exit(server.wait())
