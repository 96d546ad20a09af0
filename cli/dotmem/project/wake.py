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
    job = ["autoinit"] if auto_init.is_pending(project) else ["work", "--checkout", project.here]
    processes.detach(command("-C", project.root, *job))


def read_history_meanwhile(project: Project) -> None:
    """Start a worker that only indexes the project's commits and documents."""
    processes.detach(processes.dotmem_command("-C", project.root, "work", "--checkout", project.here, "--history"))
