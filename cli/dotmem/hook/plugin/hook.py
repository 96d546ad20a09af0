"""A hook that came through the plugin, which Claude Code and Codex can both install."""

import os
import sys

from dotmem import folders, quickjson
from dotmem.hook import main as hook
from dotmem.hook.plugin import environment

# The variable that moves each agent's folder, its default, and the file in it where `init` registers hooks.
_HOOK_FILES = {
    "claude-code": ("CLAUDE_CONFIG_DIR", "~/.claude", "settings.json"),
    "codex": ("CODEX_HOME", "~/.codex", "hooks.json"),
}


class Plugin(hook.Installation):
    def __init__(self, agent: str, *, complete: bool) -> None:
        self.agent = agent
        self.complete = complete

    def command(self, *arguments: str) -> list[str]:
        return environment.plugin_command("background", *arguments)

    def at_start(self, context: str) -> tuple[str, str]:
        program = folders.resource_path("hooks", "bin", "dotmem")
        if context and self.agent == "codex":  # it has no way to add to its shell's PATH
            context += f"\nThe `dotmem` command is {program}"
        notice, first_time = environment.failure(), not environment.was_started()
        if not environment.is_current():
            environment.start_build()
        if not (self.complete or notice):
            notice = "setting up in the background. Work is recorded meanwhile; recall starts when it is done."
        if first_time:
            turn_on = f"`{program} init --agent none`" if self.agent == "codex" else "/dotmem:init"
            notice += f" {turn_on} turns memory on for a project."
        return context, notice


def main(*, complete: bool) -> None:
    # Codex sets Claude Code's variable for compatibility, and one of its own beside it.
    root = os.environ.get("PLUGIN_ROOT")
    agent = "codex" if root and root == os.environ.get("CLAUDE_PLUGIN_ROOT") else "claude-code"
    _add_to_path()
    if init_serves(agent):
        sys.stdin.buffer.read()  # the agent would fail on a closed pipe
        return
    hook.main([agent], Plugin(agent, complete=complete))


def _add_to_path() -> None:
    """Put `dotmem` on the agent's PATH.

    At a session's start, Claude Code names a script that it will run before each shell command.
    """
    if script := os.environ.get("CLAUDE_ENV_FILE"):
        folder = folders.resource_path("hooks", "bin").replace("'", "'\\''")
        with open(script, "a", encoding="utf-8") as file:
            file.write(f"export PATH=\"$PATH:$(cd '{folder}' && pwd)\"\n")  # `pwd` gives Git Bash's spelling of it


def init_serves(agent: str) -> bool:
    """Return True if `init` has registered hooks that still work. The plugin then leaves everything to them."""
    variable, default, name = _HOOK_FILES[agent]
    try:
        with open(os.path.join(os.environ.get(variable) or os.path.expanduser(default), name), "rb") as file:
            before, found, after = file.read().decode(errors="replace").partition("/hooks/entry.py")
        command = str(quickjson.loads(before.rpartition('"command"')[2].lstrip(" :\t\r\n") + found + after))
    except (OSError, ValueError):
        return False
    python, flags, script = command.rpartition(f" {agent} ")[0].partition(" -E -S ")
    return bool(flags) and all(os.path.exists(_unquoted(word)) for word in (python, script))


def _unquoted(word: str) -> str:
    """Undo `shlex.quote`, which is too slow to import."""
    return word[1:-1].replace("'\"'\"'", "'") if word.startswith("'") else word
