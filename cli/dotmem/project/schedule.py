"""When the worker last did each of its periodic jobs."""

import os
import time

from dotmem import folders
from dotmem.project.registry import Project
from dotmem.settings import Settings

DAY = 86400


def _path(project: Project, job: str) -> str:
    return os.path.join(project.data, f"last-{job}")


def is_due(project: Project, job: str, seconds: float = DAY) -> bool:
    """A time far in the future, after the clock was set back, must not put the job off until then."""
    try:
        return abs(time.time() - os.path.getmtime(_path(project, job))) >= seconds
    except FileNotFoundError:
        return True


def mark_done(project: Project, job: str) -> None:
    folders.write_atomic(_path(project, job), "")


def anything_due(project: Project, settings: Settings) -> bool:
    unfinished = any(os.path.exists(os.path.join(project.data, name)) for name in ("journal", "purging"))
    return unfinished or settings.auto_sync or is_due(project, "upkeep")
