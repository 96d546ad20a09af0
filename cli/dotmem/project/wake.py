"""Starting the worker in the background."""

from __future__ import annotations

from dotmem import processes
from dotmem.project import auto_init
from dotmem.project.registry import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def wake_worker(project: Project, command: Callable[..., list[str]] = processes.dotmem_command) -> None:
    """Start a worker and do not wait for it. `command` turns dotmem's arguments into a command line."""
    job = "autoinit" if auto_init.is_pending(project) else "work"
    processes.detach(command("-C", project.root, job))
