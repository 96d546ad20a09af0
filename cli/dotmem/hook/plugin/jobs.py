"""The jobs that `hooks/bin/dotmem` and the plugin's hooks start, with or without the private environment."""

import os
import sys

from dotmem.errors import DotmemError
from dotmem.hook.plugin import environment, hook


def main(job: str, arguments: list[str]) -> int:
    try:
        if job == "hook":
            hook.main(complete=False)
        elif job == "allow":
            _allow_reading()
        elif job == "build":
            environment.build()
        elif job == "mcp":
            return _serve()
        else:
            return _command(arguments, asked=job == "command")
    except DotmemError as error:
        print(f"dotmem: {error}", file=sys.stderr)
        return error.exit_code
    return 0


def _allow_reading() -> None:
    """Allow a tool call if it only reads memory. The hook's matcher cannot be relied on, as VS Code ignores it."""
    import json

    from dotmem.agents import registration

    payload = json.load(sys.stdin.buffer)
    if payload.get("tool_name") in [f"mcp__plugin_dotmem_dotmem__{tool}" for tool in registration.READING_TOOLS]:
        print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}))


def _command(arguments: list[str], *, asked: bool) -> int:
    if not environment.is_current():
        if asked and not environment.is_ready():
            print("dotmem: installing, which takes a minute or two, once…", file=sys.stderr, flush=True)
        environment.wait_for_build(retry=asked)
    return _become(environment.installed_command(*arguments))


def _serve() -> int:
    from dotmem.hook.plugin.mcp import WaitingServer, is_redundant

    redundant = is_redundant()
    is_patient = "CLAUDE_PLUGIN_ROOT" in os.environ  # Codex, which does not set it, would not wait for the real server.
    if is_patient and not redundant and environment.is_current():
        return _become(environment.installed_command("mcp"))
    if redundant and environment.is_ready():  # `init` may have registered this very environment
        environment.start_build()
    WaitingServer(waiting=not redundant).serve()
    return 0


def _become(argv: list[str]) -> int:
    if sys.platform != "win32":
        os.execv(argv[0], argv)
    import subprocess

    return subprocess.run(argv).returncode
