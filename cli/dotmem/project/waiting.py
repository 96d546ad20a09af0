"""Tells which sessions have turns that the worker has yet to finish with, quickly enough for a hook."""

import os

from dotmem import folders
from dotmem.project.registry import Project

DUE = ".due"  # An empty file beside a cursor says that it has work, so that finding work reads none of the others.
EARLIER_FOLDERS = ("recorded", "outbox", "carried", "backlog", "failed")  # See `capture.upgrade`.


def due(project: Project) -> list[str]:
    """Return the sessions whose cursors have work, by their names in the spool."""
    return [name.removesuffix(DUE) for name in folders.list_dir(project.state.cursors) if name.endswith(DUE)]


def has_waiting_turns(project: Project) -> bool:
    return bool(due(project)) or has_earlier_folders(project)


def has_earlier_folders(project: Project) -> bool:
    return any(os.path.exists(os.path.join(project.state.data, name)) for name in EARLIER_FOLDERS)
