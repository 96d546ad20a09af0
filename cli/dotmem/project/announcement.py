"""What the user is told only once: that their conversations are kept, and that a note could be personal."""

import os

from dotmem import folders
from dotmem.project.registry import Project
from dotmem.settings import Settings

WORTH_MOVING = "worth-moving"  # in the file of news, in place of a note's type


def suggest_moving(note_id: str) -> str:
    return (
        f"You have {note_id} in another project too. `dotmem move {note_id} --personal` makes it hold in all of them."
    )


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
