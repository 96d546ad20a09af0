"""For a front end that runs for long: one project's memory, kept open between requests and lent to one at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dotmem import settings
from dotmem.operations.reading import open_workspace, take_in_pages
from dotmem.project import secrets
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace


class Keeper:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._memory: Workspace | None = None
        self._opened_for: object = None

    @contextmanager
    def lend(self, project: Project) -> Iterator[Workspace]:
        """Opens it afresh when the project has moved, or its settings or allowed matches have changed."""
        with self._turn:
            wanted = (vars(project), vars(settings.load(project.key)), secrets.allowed(project))
            if not self._memory or wanted != self._opened_for:
                self._close()
                self._memory, self._opened_for = open_workspace(project, watch=True), wanted
            take_in_pages(self._memory)
            yield self._memory

    def _close(self) -> None:
        if self._memory:
            self._memory.close()
            self._memory = None

    def close(self) -> None:
        """Does not wait for a borrower, who may be waiting for a lock: the process is about to end."""
        if self._turn.acquire(blocking=False):
            self._close()
            self._turn.release()
