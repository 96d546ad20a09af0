"""A project's privacy gate, with the false matches that its user has allowed."""

import os

from dotmem import folders
from dotmem.project.registry import Project
from dotmem.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dotmem.privacy.redactor import Redactor


def _path(project: Project) -> str:
    return os.path.join(project.data, "allowed")


def allowed(project: Project) -> list[str]:
    return folders.read_line(_path(project)).split()


def allow(project: Project, fingerprints: list[str]) -> None:
    folders.write_atomic(_path(project), " ".join(sorted({*allowed(project), *fingerprints})))


def redactor_for(project: Project, settings: Settings) -> "Redactor":
    from dotmem.privacy.env_files import EnvValues
    from dotmem.privacy.redactor import Redactor

    env = EnvValues(lambda: _working_folders(project))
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
