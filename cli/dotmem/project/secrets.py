"""What counts as a secret in a project: its settings, its `.env` files, and the false matches that were allowed."""

from __future__ import annotations

import os

from dotmem import folders
from dotmem.project.registry import Project
from dotmem.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dotmem.privacy.redactor import Redactor


class Rules:
    """A project's rules for redaction. Making the redactor takes a while, so it is left until one is needed."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self.project = project
        self.settings = settings

    def describe(self) -> object:
        """Return a value that changes when text that was redacted earlier would now be redacted differently."""
        return [self.settings.secret_patterns, allowed(self.project)]

    def redactor(self) -> Redactor:
        return redactor_for(self.project, self.settings)


def allowed(project: Project) -> list[str]:
    return folders.read_line(project.state.allowed).split()


def allow(project: Project, fingerprints: list[str]) -> None:
    folders.write_atomic(project.state.allowed, " ".join(sorted({*allowed(project), *fingerprints})))


def redactor_for(project: Project, settings: Settings) -> Redactor:
    from dotmem.privacy import env_files
    from dotmem.privacy.redactor import Redactor

    env = env_files.EnvValues(lambda: _working_folders(project))
    return Redactor(settings.secret_patterns, settings.secret_files, allowed(project), env)


def _working_folders(project: Project) -> list[str]:
    """Return the folders that may hold the project's `.env` files: its own, and the top of every worktree."""
    found = [project.here, project.root]
    checkout = project.checkout()
    if checkout.top:
        found.append(checkout.top)
        worktrees = os.path.join(checkout.common_dir, "worktrees")
        for name in folders.list_dir(worktrees):
            if pointer := folders.read_line(os.path.join(worktrees, name, "gitdir")):
                found.append(os.path.dirname(os.path.normpath(os.path.join(worktrees, name, pointer))))
    return list(dict.fromkeys(found))
