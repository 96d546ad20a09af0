"""What the user is told only once: that conversations are kept, who writes notes, and what could be personal."""

import os

from dotmem import folders, paths
from dotmem.project.registry import Project
from dotmem.settings import Settings

# These stand in the file of news, in place of a note's type.
WORTH_MOVING = "worth-moving"
WITHDRAWN = "withdrawn"
RETIRED = "retired"
SUGGESTED = "suggested"
_VENDORS = {
    "claude-code": ("Claude", "Claude Code", "Claude"),
    "codex": ("Codex", "Codex", "ChatGPT"),
    "gemini": ("Gemini", "Gemini CLI", "Google"),
}


def suggest_moving(note_id: str) -> str:
    command = f"dotmem move {note_id} --personal"
    return f"Another of your projects has a note like {note_id}. `{command}` makes it hold in all of them."


def how_to_share(note_id: str) -> str:
    return f"`dotmem move {note_id} --project` shares it with the team"


def describe(project: Project) -> str:
    return (
        f"What you and the agent say is kept, without secrets, in {project.state.conversations}. It is searchable, "
        "private to you, and never sent by `dotmem sync`. `dotmem import` fills in your past sessions without doubling "
        "their notes, and `dotmem config conversations false` turns it off."
    )


def mark_told(project: Project) -> None:
    folders.write_atomic(project.state.told_of_conversations, "")


def take(project: Project, settings: Settings) -> str:
    """Return the announcement if the user has not had it, as after an upgrade."""
    is_kept = settings.conversations and settings.observer != "off"
    if not is_kept or os.path.exists(project.state.told_of_conversations):
        return ""
    mark_told(project)
    return describe(project)


def take_of_observer(agent: str, settings: Settings) -> str:
    """Return what it costs that `auto` gives an agent's sessions to its vendor, if the user has not been told."""
    if settings.observer != "auto" or agent not in _VENDORS or os.path.exists(paths.told_of_observer(agent)):
        return ""
    folders.write_state(paths.told_of_observer(agent), {})
    writer, title, plan = _VENDORS[agent]
    return (
        f"{writer} writes the notes of {title} sessions (`observer` is `auto`). That draws on your {plan} plan, or on "
        f"the API key or gateway that the session uses, for up to {settings.daily_tokens:,} tokens a day in all. To "
        "turn that off, run `dotmem config observer rules`: notes are then written on this machine, with no model."
    )
