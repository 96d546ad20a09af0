"""When the worker last did each of its periodic jobs."""

import os
import time

from dotmem import folders
from dotmem.project.registry import Personal, Project, deleted_original
from dotmem.settings import Settings

DAY = 86400


def is_due(project: Project, job: str, seconds: float = DAY) -> bool:
    """Return True if the job last ran that long ago, or as far in the future, as when the clock was set back."""
    try:
        return abs(time.time() - os.path.getmtime(project.state.last_run(job))) >= seconds
    except FileNotFoundError:
        return True


def mark_done(project: Project, job: str) -> None:
    folders.write_atomic(project.state.last_run(job), "")


def anything_due(project: Project, settings: Settings) -> bool:
    states = (project.state, project.conversations.state, Personal().state)
    unfinished = any(os.path.exists(path) for state in states for path in (state.purging, state.to_purge))
    unfinished = unfinished or any(os.path.exists(state.journal) for state in states[:2])
    has_moved = not os.path.exists(project.state.taken_over) and _has_left_conversations(project)
    return unfinished or has_moved or settings.auto_sync or is_due(project, "upkeep")


def _has_left_conversations(project: Project) -> bool:
    original = deleted_original(project)
    return original is not None and original.conversations.exists()
