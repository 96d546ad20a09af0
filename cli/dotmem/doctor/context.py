"""What a check is given, and what it gives back."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from dotmem import settings
from dotmem.errors import BusyError
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace
from dotmem.settings import Settings
from dotmem.store import locks
from dotmem.store.repo import Repo


@dataclass(frozen=True)
class Finding:
    """`summary` goes into bug reports, so it holds only our own words and numbers. Paths and causes are `details`."""

    state: Literal["ok", "fixed", "skipped", "warning", "problem"]
    summary: str
    details: Sequence[str] = ()
    advice: str = ""
    repair: Callable[[], object] | None = None  # only if it can lose nothing
    check: str = ""


@dataclass
class CheckContext:
    cwd: str
    cleanup: ExitStack
    failed: set[str] = field(default_factory=set)  # checks on which no later one can build

    @property
    def project(self) -> Project:
        return projects.require(self.cwd)

    @property
    def settings(self) -> Settings:
        project = projects.find(self.cwd)
        return settings.load(project.key if project else "")

    @property
    def repo(self) -> Repo:
        return Repo(self.project.store)

    @cached_property
    def workspace(self) -> Workspace:
        return self.cleanup.enter_context(Workspace(self.project, self.settings))

    def is_held(self, lock: str) -> bool:
        try:
            with locks.acquire(self.project.state.data, lock, 0):
                return False
        except BusyError:
            return True
