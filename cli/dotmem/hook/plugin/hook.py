"""A hook that came through the plugin, which Claude Code, Codex and Copilot can install."""

import os

from dotmem import folders
from dotmem.agents.hook_commands import has_own_hooks
from dotmem.hook import main as hook
from dotmem.hook.plugin import environment


class Plugin(hook.Installation):
    def __init__(self, *, complete: bool) -> None:
        self.complete = complete

    def is_covered(self, registered_for: str, agent: str) -> bool:
        """Cursor runs the hooks that are registered with Claude Code too."""
        return has_own_hooks(agent) or (agent == "cursor" and has_own_hooks("claude-code"))

    def command(self, *arguments: str) -> list[str]:
        return environment.plugin_command("background", *arguments)

    def at_start(self, agent: str, context: str) -> tuple[str, str]:
        program = folders.resource_path("hooks", "bin", "dotmem")
        if context and agent != "claude-code":  # no other has a way to add to its shell's PATH
            context += f"\nThe `dotmem` command is {program}"
        notice, first_time = environment.failure(), not environment.was_started()
        if not environment.is_current():
            environment.start_build()
        if not (self.complete or notice):
            notice = "setting up in the background. Work is recorded meanwhile; recall starts when it is done."
        if first_time:
            turn_on = "/dotmem:init" if agent == "claude-code" else f"`{program} init --agent none`"
            notice += f" {turn_on} turns memory on for a project."
        return context, notice


def main(*, complete: bool) -> None:
    # Other agents set Claude Code's variable for compatibility, and one more beside it. The payload has the last word.
    root = os.environ.get("PLUGIN_ROOT")
    agent = "codex" if root and root == os.environ.get("CLAUDE_PLUGIN_ROOT") else "claude-code"
    _add_to_path()
    hook.main([agent], Plugin(complete=complete))


def _add_to_path() -> None:
    """Put `dotmem` on the agent's PATH.

    At a session's start, Claude Code names a script that it will run before each shell command.
    """
    if script := os.environ.get("CLAUDE_ENV_FILE"):
        folder = folders.resource_path("hooks", "bin").replace("'", "'\\''")
        with open(script, "a", encoding="utf-8") as file:
            file.write(f"export PATH=\"$PATH:$(cd '{folder}' && pwd)\"\n")  # `pwd` gives Git Bash's spelling of it
